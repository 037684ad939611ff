//! One atomic operation on one root.

use super::access::Cell;
use crate::error::{Error, Result};
use crate::ir::{Arithmetic, Atomic, Binary, Builder, IntCompare, Machine, Op, Precision, Sign, Type, Value, ViewId};
use crate::state::Storage;
use crate::target::Feature;

impl Cell<'_> {
    /// Gives the old value, unless `result` is void. Floats are exchanged as integers, and added by the device only in
    /// a buffer and with the feature for it.
    pub fn atomic(&mut self, b: &mut Builder, op: Atomic, result: Type, operands: &[Value]) -> Result<Option<Value>> {
        let ty = operands.first().map_or(result, |&operand| b.ty(operand));
        let is_shared = match (self.storage(), ty) {
            (Storage::Buffer { .. } | Storage::Addressed, Type::I32 | Type::I64 | Type::F32) => false,
            (Storage::Shared(_), Type::I32 | Type::F32) => true,
            _ => {
                return Err(Error::unsupported(format!("a {}-bit atomic operation on this kind of memory", ty.bits())));
            }
        };
        let index = self.element(b, 0, ty.store_size());
        let fits = self.fits(b);
        let sums_floats = ty.is_float() && matches!(op, Atomic::Add | Atomic::Sub);
        let native_sum = sums_floats && !is_shared && self.target.allows(Feature::ShaderBufferFloat32AtomicAdd);
        let element = if native_sum { ty } else { Type::int(ty.bits()) };
        let view = self.memory.view(self.placed.storage, element);

        let perform = |b: &mut Builder| {
            if sums_floats {
                let negation = Op::Float(Arithmetic::Neg, Precision::Precise);
                let term = if op == Atomic::Sub { b.op(negation, ty, operands) } else { operands[0] };
                return if native_sum {
                    b.push(Op::Machine(Machine::Atomic(view, Atomic::Add)), ty, &[index, term])
                } else {
                    add_by_exchange(b, view, index, term)
                };
            }
            if let Some(extreme) =
                signed_extreme(op).filter(|_| ty == Type::I32 && !self.target.profile.has_signed_opcodes)
            {
                return update(b, view, index, &|b, old| b.binary(extreme, old, operands[0]));
            }
            let mut args = vec![index];
            args.extend(operands.iter().map(|&operand| b.bitcast(operand, element)));
            let instruction = Op::Machine(Machine::Atomic(view, op));
            if op == Atomic::Store {
                b.effect(instruction, &args);
                return b.f.undef(ty);
            }
            let old = b.push(instruction, element, &args);
            b.bitcast(old, ty)
        };
        // An exchange that is skipped reports success, so that a loop round it ends.
        let skipped = if op == Atomic::CompareExchange { operands[0] } else { b.f.undef(ty) };
        let [old] = b.if_else(fits, |b| [perform(b)], |_| [skipped]);
        Ok((result != Type::Void).then_some(old))
    }
}

fn signed_extreme(op: Atomic) -> Option<Binary> {
    match op {
        Atomic::Min(Sign::Signed) => Some(Binary::SMin),
        Atomic::Max(Sign::Signed) => Some(Binary::SMax),
        _ => None,
    }
}

fn add_by_exchange(b: &mut Builder, view: ViewId, index: Value, term: Value) -> Value {
    let old = update(b, view, index, &|b, bits| {
        let old = b.bitcast(bits, Type::F32);
        let sum = b.op(Op::Float(Arithmetic::Add, Precision::Precise), Type::F32, &[old, term]);
        b.bitcast(sum, Type::I32)
    });
    b.bitcast(old, Type::F32)
}

/// Changes a word with a loop that tries to exchange the old bits for new ones, and gives the old.
fn update(b: &mut Builder, view: ViewId, index: Value, change: &dyn Fn(&mut Builder, Value) -> Value) -> Value {
    let first = b.push(Op::Machine(Machine::Atomic(view, Atomic::Load)), Type::I32, &[index]);
    let [old] = b.repeat([first], |b, [expected]| {
        let new = change(b, expected);
        let found =
            b.push(Op::Machine(Machine::Atomic(view, Atomic::CompareExchange)), Type::I32, &[index, expected, new]);
        (b.compare(IntCompare::Ne, found, expected), [found])
    });
    old
}
