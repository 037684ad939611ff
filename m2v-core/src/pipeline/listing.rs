//! The text of a function between passes: the views and stage variables that it names, and then its code.

use std::collections::BTreeSet;

use crate::ir::{Function, GraphicsOp, Machine, Module, Op, Structure, print};
use crate::state::{Purpose, Resources, SharedLength, StageVariable, Storage};

pub fn listing(module: &Module, f: &Function, resources: &Resources, structure: Option<&Structure>) -> String {
    let mut views = BTreeSet::new();
    let mut variables = BTreeSet::new();
    for block in f.block_order() {
        for &value in &f.blocks[block].insts {
            match f.op(value) {
                Op::Machine(Machine::Read(view) | Machine::Write(view) | Machine::Atomic(view, _)) => {
                    views.insert(view)
                }
                Op::Graphics(GraphicsOp::Input(id) | GraphicsOp::InputAt(id, _) | GraphicsOp::Output(id)) => {
                    variables.insert(id)
                }
                _ => continue,
            };
        }
    }

    let mut text = String::new();
    for id in views {
        let view = resources.memory.views[id];
        let storage = storage(&resources.memory.storages[view.storage]);
        text += &format!("view{} = {} in {storage}\n", id.0, print::ty(module, view.element));
    }
    for id in variables {
        text += &format!("variable{} = {}\n", id.0, variable(module, &resources.variables[id]));
    }
    match structure {
        Some(structure) => text + &print::structured(module, f, structure),
        None => text + &print::function(module, f),
    }
}

fn storage(storage: &Storage) -> String {
    match storage {
        Storage::Buffer { slot, .. } => format!("buffer({slot})"),
        Storage::AddressTable => "the address table".to_owned(),
        Storage::Fixed { name, .. } => format!("the buffer `{name}`"),
        Storage::Addressed => "addressed memory".to_owned(),
        Storage::Shared(SharedLength::Elements(count)) => format!("shared[{count}]"),
        Storage::Shared(SharedLength::Argument { slot, .. }) => format!("threadgroup({slot})"),
        Storage::Shared(SharedLength::Bytes(bytes)) => format!("shared, {bytes} bytes"),
        Storage::Shared(SharedLength::PerThread(count)) => format!("shared[{count} per thread]"),
        Storage::Shared(SharedLength::Stage) => "stage memory".to_owned(),
        Storage::Thread { elements } => format!("thread[{elements}]"),
        Storage::Constants { words } => format!("constants[{}]", words.len()),
    }
}

fn variable(module: &Module, variable: &StageVariable) -> String {
    let mut text = print::ty(module, variable.kind.ty().times(variable.lanes));
    if let Some(elements) = variable.elements {
        text += &format!("[{elements}]");
    }
    text += &match (&variable.purpose, variable.place()) {
        (Purpose::BuiltIn(built_in), _) => format!(" {built_in:?}"),
        (_, (_, location, None)) => format!(" Location {location}"),
        (_, (_, location, Some(index))) => format!(" Location {location} Index {index}"),
    };
    for decoration in &variable.decorations {
        text += &format!(" {decoration:?}");
    }
    text
}
