//! Writes the operations that tell signed integers from unsigned ones.
//!
//! The IR's integers have no sign, and are written as unsigned. SPIR-V lets the opcode say how to take them. Where the
//! profile goes by the types instead, the operands are cast to signed ones, and the result is cast back.

use spirv::{GlslStd450Op as Glsl, Op as Spirv};

use super::Writer;
use super::assembler::GLSL;
use crate::ir::{Binary, Cast, CoordinateOp, Op, Sign, Type, Value};
use crate::state::NumericKind;

impl Writer<'_> {
    /// Writes the instruction on signed types. It gives `None` for one whose meaning has no sign.
    pub(super) fn on_signed_types(&mut self, value: Value, args: &[u32]) -> Option<u32> {
        let (opcode, function) = match self.f.op(value) {
            Op::Cast(Cast::IntToFloat(Sign::Signed)) | Op::Coordinate(CoordinateOp::FromSigned) => {
                let operand = self.signed_operand(value, 0);
                return Some(self.asm.typed(Spirv::ConvertSToF, self.f.ty(value), &[operand]));
            }
            Op::Cast(Cast::FloatToInt(Sign::Signed)) => (Spirv::ConvertFToS, None),
            Op::Binary(Binary::SDiv) => (Spirv::SDiv, None),
            Op::Binary(Binary::AShr) => (Spirv::ShiftRightArithmetic, None),
            Op::Binary(Binary::SMin) => (Spirv::ExtInst, Some(Glsl::SMin)),
            Op::Binary(Binary::SMax) => (Spirv::ExtInst, Some(Glsl::SMax)),
            _ => return None,
        };
        let mut operands = function.map_or(Vec::new(), |function| vec![GLSL, function as u32]);
        for (position, &arg) in args.iter().enumerate() {
            let stays = opcode == Spirv::ConvertFToS || (opcode, position) == (Spirv::ShiftRightArithmetic, 1);
            operands.push(if stays { arg } else { self.signed_operand(value, position) });
        }
        let signed = self.kind_type(NumericKind::Signed, 1);
        let result = self.asm.inst(opcode, signed, &operands);
        Some(self.without_sign(NumericKind::Signed, Type::I32, result))
    }

    fn signed_operand(&mut self, value: Value, position: usize) -> u32 {
        let operand = self.f.arg(value, position);
        let id = self.value(operand);
        self.with_sign(NumericKind::Signed, 1, id)
    }
}
