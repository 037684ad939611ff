//! Makes each table argument a buffer of 32-bit ids, and gives the lookup intrinsic a body that reads one.

use super::calls;
use crate::error::{Error, Result};
use crate::front::air::symbols;
use crate::ir::{Argument, Body, Builder, EntryId, Function, Module, Number, Role, Space, Terminator, Type};
use crate::metal::DataType;

const ID_BYTES: u32 = 4;

pub fn is_table(argument: &Argument) -> bool {
    matches!(argument.role, Role::VisibleFunctionTable { .. })
}

pub fn lower(module: &mut Module, entry: EntryId) -> Result<()> {
    let inputs = module.entries[entry].interface.iter_mut().flat_map(|interface| &mut interface.inputs);
    for argument in inputs {
        let Role::VisibleFunctionTable { slot, count } = argument.role else { continue };
        argument.check_understood()?;
        if count != Number::Literal(1) {
            return Err(Error::unsupported(format!("the array of visible function tables `{}`", argument.name)));
        }
        let element = DataType { name: "visible_function_table".to_owned(), size: ID_BYTES, fields: Vec::new() };
        // No code of Metal's can write to a table.
        argument.role = Role::Buffer { slot, space: Space::DEVICE, element, size: None, alignment: 4, no_alias: true };
    }
    for symbol in module.functions.values_mut().filter(|symbol| symbols::is_table_lookup(&symbol.name)) {
        if matches!(symbol.body, Body::Declared)
            && symbol.params == [Type::pointer(Space::DEVICE), Type::I32]
            && symbol.result.space().is_some()
        {
            symbol.body = Body::Defined(lookup(symbol.result));
        }
    }
    Ok(())
}

fn lookup(pointer: Type) -> Function {
    let mut f = Function::default();
    let [table, index] = [Type::pointer(Space::DEVICE), Type::I32].map(|ty| f.add_param(Function::ENTRY, ty));
    let b = &mut Builder::new(&mut f, Function::ENTRY);
    let place = b.offset(table, index, ID_BYTES.into());
    let id = b.load(Type::I32, place, ID_BYTES);
    f.blocks[Function::ENTRY].terminator = Terminator::Return(Some(calls::pointer_to(b, id, pointer)));
    f
}
