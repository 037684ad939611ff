//! Writes operations on values.

use spirv::{Decoration, GlslStd450Op as Glsl, Op as Spirv};

use super::assembler::GLSL;
use super::{Writer, opcodes};
use crate::ir::{Arithmetic, Binary, Cast, FloatCompare, IntCompare, Op, Precision, Sign, Type, Value, WordOp};

impl Writer<'_> {
    /// `args` are the operands' ids. It gives `None` for an operation that a pass should have removed.
    pub(super) fn arithmetic(&mut self, value: Value, args: &[u32]) -> Option<u32> {
        let f = self.f;
        let ty = f.ty(value);
        if !self.input.profile().has_signed_opcodes
            && let Some(id) = self.on_signed_types(value, args)
        {
            return Some(id);
        }
        let opcode = match f.op(value) {
            Op::Copy => return Some(args[0]),
            Op::Binary(op) => return self.binary(op, ty, args),
            Op::Compare(op) => comparison(op, f.ty(f.arg(value, 0)))?,
            Op::Float(op, precision) => {
                let id = self.asm.typed(float(op), ty, args);
                return Some(self.with_precision(id, precision));
            }
            Op::Glsl(op, precision) => {
                let id = self.glsl(opcodes::glsl(op), ty, args);
                return Some(if ty.is_float() { self.with_precision(id, precision) } else { id });
            }
            Op::FloatCompare(op, _) => return Some(self.float_comparison(op, args)),
            Op::Cast(Cast::Float) => {
                let id = self.asm.typed(Spirv::FConvert, ty, args);
                return Some(self.with_precision(id, Precision::AsWritten));
            }
            Op::Cast(Cast::Truncate | Cast::Extend(Sign::Unsigned)) => Spirv::UConvert,
            Op::Cast(Cast::Extend(Sign::Signed)) => Spirv::SConvert,
            Op::Cast(Cast::FloatToInt(Sign::Signed)) => Spirv::ConvertFToS,
            Op::Cast(Cast::FloatToInt(Sign::Unsigned)) => Spirv::ConvertFToU,
            Op::Cast(Cast::IntToFloat(Sign::Signed)) => Spirv::ConvertSToF,
            Op::Cast(Cast::IntToFloat(Sign::Unsigned)) => Spirv::ConvertUToF,
            Op::Cast(Cast::Bits) => Spirv::Bitcast,
            Op::Select => Spirv::Select,
            Op::Compose => Spirv::CompositeConstruct,
            Op::ExtractLane => {
                let lane = f.bits_of(f.arg(value, 1))? as u32;
                return Some(self.asm.typed(Spirv::CompositeExtract, ty, &[args[0], lane]));
            }
            Op::Word(WordOp::BitCount) => Spirv::BitCount,
            Op::Word(WordOp::BitReverse) => Spirv::BitReverse,
            Op::Coordinate(op) => opcodes::coordinate(op),
            _ => return None,
        };
        Some(self.asm.typed(opcode, ty, args))
    }

    pub(super) fn glsl(&mut self, op: Glsl, ty: Type, args: &[u32]) -> u32 {
        let ty = self.asm.ty(ty);
        let id = self.asm.id();
        self.asm.code.push_parts(Spirv::ExtInst, &[ty, id, GLSL, op as u32], args);
        id
    }

    /// Forbids the driver to fuse the operation with another, unless it is fast.
    fn with_precision(&mut self, id: u32, precision: Precision) -> u32 {
        if precision != Precision::Fast && self.input.profile().has_float_controls {
            self.asm.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    fn binary(&mut self, op: Binary, ty: Type, args: &[u32]) -> Option<u32> {
        let opcode = match op {
            Binary::And if ty == Type::BOOL => Spirv::LogicalAnd,
            Binary::Or if ty == Type::BOOL => Spirv::LogicalOr,
            Binary::Xor if ty == Type::BOOL => Spirv::LogicalNotEqual,
            Binary::Add => Spirv::IAdd,
            Binary::Sub => Spirv::ISub,
            Binary::Mul => Spirv::IMul,
            Binary::UDiv => Spirv::UDiv,
            Binary::SDiv => Spirv::SDiv,
            Binary::URem => Spirv::UMod,
            // Vulkan leaves `OpSRem` undefined for negative operands.
            Binary::SRem => return None,
            Binary::And => Spirv::BitwiseAnd,
            Binary::Or => Spirv::BitwiseOr,
            Binary::Xor => Spirv::BitwiseXor,
            Binary::Shl => Spirv::ShiftLeftLogical,
            Binary::LShr => Spirv::ShiftRightLogical,
            Binary::AShr => Spirv::ShiftRightArithmetic,
            Binary::UMin => return Some(self.glsl(Glsl::UMin, ty, args)),
            Binary::UMax => return Some(self.glsl(Glsl::UMax, ty, args)),
            Binary::SMin => return Some(self.glsl(Glsl::SMin, ty, args)),
            Binary::SMax => return Some(self.glsl(Glsl::SMax, ty, args)),
            Binary::UMulHigh | Binary::SMulHigh => {
                let half = self.asm.ty(ty);
                let pair = self.asm.shared_type(Spirv::TypeStruct, &[half, half]);
                let opcode = if op == Binary::UMulHigh { Spirv::UMulExtended } else { Spirv::SMulExtended };
                let product = self.asm.inst(opcode, pair, args);
                return Some(self.asm.inst(Spirv::CompositeExtract, half, &[product, 1]));
            }
        };
        Some(self.asm.typed(opcode, ty, args))
    }

    fn float_comparison(&mut self, op: FloatCompare, args: &[u32]) -> u32 {
        let opcode = match op.0 {
            1 => Spirv::FOrdEqual,
            2 => Spirv::FOrdGreaterThan,
            3 => Spirv::FOrdGreaterThanEqual,
            4 => Spirv::FOrdLessThan,
            5 => Spirv::FOrdLessThanEqual,
            6 => Spirv::FOrdNotEqual,
            9 => Spirv::FUnordEqual,
            10 => Spirv::FUnordGreaterThan,
            11 => Spirv::FUnordGreaterThanEqual,
            12 => Spirv::FUnordLessThan,
            13 => Spirv::FUnordLessThanEqual,
            14 => Spirv::FUnordNotEqual,
            // `OpOrdered` and `OpUnordered` are for OpenCL alone.
            7 | 8 => {
                let tests = [args[0], args[1]].map(|arg| self.asm.typed(Spirv::IsNan, Type::BOOL, &[arg]));
                let unordered = self.asm.typed(Spirv::LogicalOr, Type::BOOL, &tests);
                return match op {
                    FloatCompare::UNORDERED => unordered,
                    _ => self.asm.typed(Spirv::LogicalNot, Type::BOOL, &[unordered]),
                };
            }
            always => return self.asm.constant(Type::BOOL, (always != 0).into()),
        };
        self.asm.typed(opcode, Type::BOOL, args)
    }
}

fn float(op: Arithmetic) -> Spirv {
    match op {
        Arithmetic::Add => Spirv::FAdd,
        Arithmetic::Sub => Spirv::FSub,
        Arithmetic::Mul => Spirv::FMul,
        Arithmetic::Div => Spirv::FDiv,
        Arithmetic::Neg => Spirv::FNegate,
    }
}

fn comparison(op: IntCompare, ty: Type) -> Option<Spirv> {
    Some(match op {
        IntCompare::Eq if ty == Type::BOOL => Spirv::LogicalEqual,
        IntCompare::Ne if ty == Type::BOOL => Spirv::LogicalNotEqual,
        _ if ty == Type::BOOL => return None,
        IntCompare::Eq => Spirv::IEqual,
        IntCompare::Ne => Spirv::INotEqual,
        IntCompare::ULt => Spirv::ULessThan,
        IntCompare::ULe => Spirv::ULessThanEqual,
        IntCompare::UGt => Spirv::UGreaterThan,
        IntCompare::UGe => Spirv::UGreaterThanEqual,
        IntCompare::SLt => Spirv::SLessThan,
        IntCompare::SLe => Spirv::SLessThanEqual,
        IntCompare::SGt => Spirv::SGreaterThan,
        IntCompare::SGe => Spirv::SGreaterThanEqual,
    })
}
