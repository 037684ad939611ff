//! Keeps naga from computing with constants.
//!
//! naga holds constant expressions to WGSL's rules: an overflow, an infinite result, a division by zero, a shift past
//! the width or an index past the end is an error, even in code that never runs. Once a pipeline is made, overrides
//! count as constants too. A value that is read from a variable is no constant to naga, and a driver still folds it.
//!
//! **Needs** a structured function. **Leaves** no arithmetic on constants or overrides alone, and none of those errors.
//! It changes no edge.
//!
//! ```text
//! n = specconstant.64          set v, specconstant.64;  n = get v
//! q = udiv x, n          =>    q = udiv x, n
//! ```

use super::prologue::Prologue;
use crate::ir::{Binary, Builder, Function, GraphicsOp, ImageOperand, Machine, Op, Rewrite, Value};
use crate::state::{Memory, SharedLength, Storage};

pub fn shield(f: &mut Function, memory: &mut Memory) {
    let mut prologue = Prologue::new(f);
    f.rewrite_verbatim(|b, value| {
        if let op @ Op::Machine(Machine::SpecConstant(_)) = b.f.op(value) {
            let constant = b.push(op, b.ty(value), &[]);
            return Rewrite::With(through_variable(b, memory, constant));
        }
        let Some(position) = offending_operand(b.f, memory, value) else { return Rewrite::Keep };
        let operand = b.f.arg(value, position);
        b.f.args_mut(value)[position] = if b.f.op(operand).is_constant() {
            prologue.stand_in(b, operand, &mut |b| through_variable(b, memory, operand))
        } else {
            through_variable(b, memory, operand)
        };
        Rewrite::Keep
    });
    prologue.finish(f);
}

fn through_variable(b: &mut Builder, memory: &mut Memory, value: Value) -> Value {
    let local = memory.locals.push(b.ty(value));
    b.effect(Op::Machine(Machine::Set(local)), &[value]);
    b.push(Op::Machine(Machine::Get(local)), b.ty(value), &[])
}

/// A scalar constant's bits. naga takes an undefined value for zero.
fn known(f: &Function, value: Value) -> Option<u64> {
    if f.op(value) == Op::Undef { Some(0) } else { f.bits_of(value) }
}

fn is_constant(f: &Function, value: Value) -> bool {
    match f.op(value) {
        Op::Compose => f.args(value).iter().all(|&lane| is_constant(f, lane)),
        op => op.is_constant(),
    }
}

/// The position of an operand that must not be a constant.
fn offending_operand(f: &Function, memory: &Memory, value: Value) -> Option<usize> {
    let args = f.args(value);
    match f.op(value) {
        Op::Binary(Binary::UDiv | Binary::SDiv | Binary::URem) if known(f, args[1]) == Some(0) => Some(1),
        Op::Binary(Binary::Shl | Binary::LShr | Binary::AShr) if known(f, args[1]) >= Some(32) => Some(1),
        Op::Machine(Machine::Read(view) | Machine::Write(view) | Machine::Atomic(view, _)) => {
            let length = match &memory.storages[memory.views[view].storage] {
                Storage::Thread { elements } | Storage::Shared(SharedLength::Elements(elements)) => *elements,
                Storage::Constants { words } => words.len() as u32,
                // Only the writer works these lengths out.
                Storage::Shared(_) => 1,
                _ => return None,
            };
            (known(f, args[0])? >= length.into()).then_some(0)
        }
        // naga takes a coordinate apart, and loses its place in the function if the parts are constants.
        Op::Graphics(GraphicsOp::Image(instruction)) => {
            let free = &args[..args.len() - usize::from(instruction.has(ImageOperand::ConstOffset))];
            free.iter().position(|&arg| f.ty(arg).lanes() > 1 && is_constant(f, arg))
        }
        Op::Compose | Op::Copy | Op::Machine(_) | Op::Graphics(_) => None,
        _ => (!args.is_empty() && args.iter().all(|&arg| is_constant(f, arg))).then_some(0),
    }
}
