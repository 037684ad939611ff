//! The types of the operations that passes make: placeholders, machine operations and `GLSL.std.450`.

use super::types::{Typing, atomic_operands, is_scalar, reduces};
use crate::ir::{Atomic, CoordinateOp, Glsl, Machine, Op, Placeholder, SubgroupOp, Type};

const I32: Type = Type::I32;
const VOID: Type = Type::Void;

impl Typing<'_> {
    pub(super) fn placeholder(&self, op: Placeholder) -> bool {
        match op {
            Placeholder::Argument(_) => self.args.is_empty() && self.ty != VOID,
            Placeholder::Probe(_) => self.args.len() == 1 && self.ty == VOID,
            Placeholder::Handle(_) => self.takes(&[I32]) && self.ty.is_pointer(),
            Placeholder::ThreadIndex => self.is(&[], I32),
            Placeholder::GridPosition(axis) => axis < 3 && self.is(&[], I32),
            Placeholder::StageMemory => self.args.is_empty() && self.ty.is_pointer(),
            Placeholder::Meet => self.ty == I32 && self.all(self.args, I32),
            Placeholder::Peek(_) => self.is(&[I32], I32),
            Placeholder::Combine(..) => self.ty == Type::Void && self.all(self.args, I32),
            Placeholder::Combined(..) => self.is(&[], I32),
            Placeholder::Spare | Placeholder::EnterRounds | Placeholder::LeaveRounds => self.is(&[], Type::Void),
            Placeholder::Expire => self.ty == Type::Void && self.args.len() == 1,
        }
    }

    pub(super) fn machine(&self, op: Machine) -> bool {
        match op {
            Machine::Builtin(_, component) => component < 3 && self.is(&[], I32),
            Machine::SpecConstant(_) => self.args.is_empty() && matches!(self.ty, I32 | Type::I64 | Type::F32),
            Machine::PushConstant(offset) => offset.is_multiple_of(4) && self.is(&[], I32),
            Machine::Read(view) => {
                self.declared.view(view).is_some_and(|view| self.is(&[view.index], in_register(view.element)))
            }
            Machine::Write(view) => {
                let view = self.declared.view(view);
                view.is_some_and(|view| self.is(&[view.index, in_register(view.element), Type::BOOL], VOID))
            }
            Machine::Atomic(view, op) => self.declared.view(view).is_some_and(|view| {
                let is_word = is_scalar(view.element) && view.element.bits() >= 32;
                let operands = [view.index, view.element, view.element];
                let result = if op == Atomic::Store { VOID } else { view.element };
                is_word && atomic_operands(op, view.element).is_some_and(|count| self.is(&operands[..=count], result))
            }),
            Machine::Subgroup(op) => self.subgroup(op),
            Machine::Get(local) => self.declared.local(local).is_some_and(|ty| self.is(&[], ty)),
            Machine::Set(local) => self.declared.local(local).is_some_and(|ty| self.is(&[ty], VOID)),
            Machine::Call(_) => self.ty == I32 && self.all(self.args, I32),
            Machine::Returned(_) => {
                self.is(&[I32], I32) && matches!(self.f.op(self.args[0]), Op::Machine(Machine::Call(_)))
            }
            Machine::Parameter(_) => self.is(&[], I32),
            Machine::Give => self.ty == VOID && !self.args.is_empty() && self.all(self.args, I32),
        }
    }

    fn subgroup(&self, op: SubgroupOp) -> bool {
        match op {
            SubgroupOp::Shuffle => self.is(&[I32, I32], I32),
            SubgroupOp::QuadBroadcast => {
                self.is(&[I32, I32], I32) && self.f.bits_of(self.args[1]).is_some_and(|place| place < 4)
            }
            SubgroupOp::MatrixProduct(unit) => {
                let (words, sums) = (4 + 2 * unit.column_blocks(), 4 * unit.column_blocks());
                self.is(&[vec![I32; words], vec![Type::F32; sums]].concat(), Type::F32.times(sums as u32))
            }
            SubgroupOp::Ballot => self.is(&[Type::BOOL], I32.times(4)),
            SubgroupOp::Reduce(reduction, _) => {
                matches!(self.ty, I32 | Type::F32) && self.alike(1) && reduces(reduction, self.ty)
            }
        }
    }

    pub(super) fn glsl(&self, op: Glsl) -> bool {
        use Glsl::*;
        let floats = match op {
            FindILsb | FindUMsb => return self.is(&[I32], I32),
            UnpackHalf2x16 => return self.is(&[I32], Type::F32.times(2)),
            Atanh | Ceil | Exp2 | FAbs | FSign | Floor | Fract | InverseSqrt | Log | Log2 | RoundEven | Sqrt
            | Trunc => 1,
            FMax | FMin | NMax | NMin | Pow => 2,
            FClamp | FMix | Fma | NClamp => 3,
        };
        self.ty.is_float() && self.alike(floats)
    }

    pub(super) fn coordinate(&self, op: CoordinateOp) -> bool {
        use CoordinateOp::*;
        const F32: Type = Type::F32;
        match op {
            Add | Sub | Mul | Div => self.is(&[F32, F32], F32),
            Negate => self.is(&[F32], F32),
            Equal | AtLeast => self.is(&[F32, F32], Type::BOOL),
            FromUnsigned | FromSigned => self.is(&[I32], F32),
            ToUnsigned => self.is(&[F32], I32),
        }
    }
}

/// The type in which the code holds an element of a view.
fn in_register(element: Type) -> Type {
    if element.bits() < 32 { I32 } else { element }
}
