//! Measures the functions that an entry point reaches, before any of them is copied.

use super::purity::Purity;
use crate::error::{Error, Result};
use crate::ir::{BlockId, Body, Function, FunctionId, Map, Module, Op, Type};
use crate::limits;

/// What is worked out once for a function, however often it is copied.
#[derive(Default)]
pub struct Outline {
    /// Its blocks in reverse postorder.
    pub order: Vec<BlockId>,
    /// Its [`own_size`].
    pub size: u64,
    /// The function of each of its calls.
    pub callees: Vec<FunctionId>,
    inlined: InlinedSize,
    /// The rest is for [`sharing`](super::sharing). This is how often inlining would copy it.
    pub copies: u64,
    pub purity: Option<Purity>,
    /// Its size with only those calls inlined that are not shared.
    pub kept_size: u64,
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Outlines {
    pub of: Map<FunctionId, Outline>,
    /// Each function comes after those that it calls, unless it is recursive.
    pub callees_first: Vec<FunctionId>,
}

/// The measure of a body with all its calls inlined.
#[derive(Clone, Copy, Default)]
pub struct InlinedSize {
    pub size: u64,
    /// The longest chain of calls that starts with it.
    depth: u32,
}

pub fn too_deep() -> Error {
    Error::limit("nested calls", limits::CALL_DEPTH.into())
}

/// Roughly how many scalar instructions a body becomes, since that is what takes time and memory.
fn own_size(module: &Module, function: &Function) -> u64 {
    let lanes = |ty| match ty {
        Type::Tuple(id) => module.tuples.members(id).iter().map(|member| u64::from(member.ty.lanes())).sum(),
        ty => u64::from(Type::lanes(ty)),
    };
    let sizes = function.values.iter().map(|(value, inst)| match inst.op {
        Op::Math(..) | Op::Simd(..) => 16 * lanes(inst.ty),
        Op::MemCopy { .. } | Op::MemSet { .. } => 64,
        Op::Store { .. } | Op::ExtractLane => function.args(value).iter().map(|&arg| lanes(function.ty(arg))).sum(),
        _ => lanes(inst.ty),
    });
    sizes.sum::<u64>() + function.blocks.len() as u64
}

impl Outlines {
    /// Outlines a function and all that it calls. `above` is the depth of the call. This comes before any copying, so that
    /// a small file whose calls multiply is refused at no cost.
    pub fn measure(&mut self, module: &Module, id: FunctionId, above: u32) -> Result<InlinedSize> {
        let known = self.of.get(&id).map(|outline| outline.inlined);
        if above + known.map_or(1, |known| known.depth) > limits::CALL_DEPTH + 1 {
            return Err(too_deep());
        }
        let (None, Body::Defined(function)) = (known, &module.functions[id].body) else {
            return Ok(known.unwrap_or(InlinedSize { size: 0, depth: 1 }));
        };
        // A recursive call finds this empty outline, and adds nothing. Its copies are counted as they are made.
        self.of.insert(id, Outline::default());
        let order = function.block_order();
        let size = own_size(module, function);
        let mut inlined = InlinedSize { size, depth: 1 };
        let mut callees = Vec::new();
        for &block in &order {
            for &value in &function.blocks[block].insts {
                let Op::Call(callee) = function.op(value) else { continue };
                callees.push(callee);
                let callee = self.measure(module, callee, above + 1)?;
                inlined.size = (inlined.size + callee.size).min(limits::INLINED_SIZE + 1);
                inlined.depth = inlined.depth.max(callee.depth + 1);
            }
        }
        self.of.insert(id, Outline { order, size, callees, inlined, ..Outline::default() });
        self.callees_first.push(id);
        Ok(inlined)
    }
}
