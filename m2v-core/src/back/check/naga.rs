//! The rules of naga, wgpu's compiler: what it rejects, and what it would read as something else.
//!
//! `legalize/wgpu` and the writer see to each of them, so a module that breaks one is the translator's fault.

use spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, GlslStd450Op as Glsl, ImageFormat, ImageOperands, Op, Scope,
};

use crate::back::binary::grammar::{Inst, instructions, is_within};
use crate::back::binary::ids::{Ids, Shape, image_operands_at};
use crate::back::binary::{Checked, Fault, HEADER_WORDS, ensure};
use crate::error::Result;
use crate::ir::formula::EXPONENT_BITS;
use crate::reflect::Reflection;

/// `words` are the whole module, whose body has passed the check that made `ids`.
pub fn check(words: &[u32], ids: &Ids, reflection: &Reflection) -> Result<()> {
    let mut bound_variables = 0;
    for inst in instructions(&words[HEADER_WORDS..]) {
        let inst = inst?;
        bound_variables += usize::from(inst.op == Op::Decorate && inst.operands[1] == Decoration::Binding as u32);
        instruction(ids, &inst).map_err(|fault| fault.at(inst.op, inst.words))?;
    }
    ensure(bound_variables == reflection.bindings.len(), "two variables share a binding")?;
    let is_dense =
        (0..).zip(&reflection.bindings).all(|(number, binding)| (binding.binding, binding.count) == (number, 1));
    Ok(ensure(is_dense, "the bindings have a gap or an array")?)
}

fn instruction(ids: &Ids, inst: &Inst) -> Checked {
    let operands = inst.operands;
    let is_signed = |ty| ids.operands_of(ty, Op::TypeInt).is_some_and(|operands| operands[1] == 1);
    let signed = |ty| ensure(is_signed(ty), "a signed operation has an unsigned type");
    match inst.op {
        Op::Capability => {
            ensure(Capability::from_u32(operands[0]).is_some_and(has_capability), "naga lacks a capability")
        }
        Op::ExecutionMode => ensure(ExecutionMode::from_u32(operands[1]).is_some_and(has_mode), "naga lacks a mode"),
        Op::Decorate => decoration(operands[1], inst.operand(2)),
        Op::TypeInt => ensure(operands[0] != 8, "naga lacks 8-bit integers"),
        Op::TypeImage => {
            ensure(operands[5] != 2 || operands[6] != ImageFormat::Unknown as u32, "a storage image has no format")
        }
        Op::Constant | Op::SpecConstant => match ids.get(inst.ty).shape {
            Shape::FLOAT => ensure(operands[0] & EXPONENT_BITS != EXPONENT_BITS, "a constant is infinite or NaN"),
            shape => ensure(shape != Shape { bits: 16, ..Shape::WORD }, "naga lacks 16-bit integer constants"),
        },
        Op::SDiv | Op::UDiv | Op::UMod if ids.constant(operands[1]) == Some(0) => Err(Fault("a divisor is zero")),
        Op::SDiv | Op::ShiftRightArithmetic | Op::ConvertFToS | Op::AtomicSMin | Op::AtomicSMax => signed(inst.ty),
        Op::ConvertSToF | Op::SConvert => signed(ids.get(operands[0]).ty),
        Op::ExtInst => match Glsl::from_u32(operands[1]) {
            Some(Glsl::SMin | Glsl::SMax) => signed(inst.ty),
            Some(Glsl::NMin | Glsl::NMax | Glsl::NClamp) => Err(Fault("naga lets a minimum or maximum give NaN")),
            _ => Ok(()),
        },
        Op::ControlBarrier => ensure(ids.constant(operands[0]) == Some(Scope::Workgroup as u32), "a barrier is narrow"),
        Op::FUnordEqual
        | Op::FUnordNotEqual
        | Op::FOrdNotEqual
        | Op::FUnordLessThan
        | Op::FUnordLessThanEqual
        | Op::FUnordGreaterThan
        | Op::FUnordGreaterThanEqual => Err(Fault("naga changes what a comparison gives for NaN")),
        Op::Switch | Op::SpecConstantOp | Op::SpecConstantComposite | Op::UMulExtended | Op::SMulExtended => {
            Err(Fault("naga lacks an instruction"))
        }
        Op::Unreachable => Err(Fault("naga takes the end of a path for a return")),
        Op::IsNan | Op::ImageQueryLod | Op::ImageTexelPointer => Err(Fault("naga lacks an instruction")),
        op if is_within(op, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => {
            Err(Fault("the size of a subgroup is not known"))
        }
        op => {
            let dropped = (ImageOperands::OFFSET | ImageOperands::MIN_LOD).bits();
            ensure(
                image_operands_at(op).is_none_or(|at| inst.operand(at) & dropped == 0),
                "naga drops an image operand",
            )
        }
    }
}

fn has_capability(capability: Capability) -> bool {
    use Capability::*;
    matches!(capability, Shader | Int16 | Int64 | Int64Atomics | Float16 | StorageBuffer16BitAccess)
        || matches!(capability, ImageQuery | Sampled1D | Image1D | SampledCubeArray | StorageImageExtendedFormats)
        || matches!(capability, ClipDistance | SampleRateShading | DerivativeControl | Geometry | MultiView)
        || capability == FragmentBarycentricKHR
}

fn has_mode(mode: ExecutionMode) -> bool {
    use ExecutionMode::*;
    matches!(mode, LocalSize | OriginUpperLeft | EarlyFragmentTests | DepthReplacing)
}

fn decoration(decoration: u32, literal: u32) -> Checked {
    match Decoration::from_u32(decoration) {
        Some(Decoration::SpecId) => ensure(literal <= u16::MAX.into(), "the id of an override is too high"),
        Some(Decoration::BuiltIn) => {
            let is_unread =
                [BuiltIn::WorkgroupSize, BuiltIn::SampleMask].iter().any(|&unread| unread as u32 == literal);
            ensure(!is_unread, "naga misreads a built-in")
        }
        Some(Decoration::Component | Decoration::Aliased) => Err(Fault("naga drops a decoration")),
        _ => Ok(()),
    }
}
