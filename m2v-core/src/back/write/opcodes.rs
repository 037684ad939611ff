//! SPIR-V's opcodes for the IR's operations.

use spirv::{GlslStd450Op, GroupOperation, ImageOperands, Op as Spirv};

use crate::ir::{
    Atomic, CoordinateOp, Glsl, ImageOp, ImageOperand, RayProperty, RayStep, Reduction, Scan, Sign, SubgroupOp, Type,
};

pub fn coordinate(op: CoordinateOp) -> Spirv {
    match op {
        CoordinateOp::Add => Spirv::FAdd,
        CoordinateOp::Sub => Spirv::FSub,
        CoordinateOp::Mul => Spirv::FMul,
        CoordinateOp::Div => Spirv::FDiv,
        CoordinateOp::Negate => Spirv::FNegate,
        CoordinateOp::FromUnsigned => Spirv::ConvertUToF,
        CoordinateOp::FromSigned => Spirv::ConvertSToF,
        CoordinateOp::ToUnsigned => Spirv::ConvertFToU,
        CoordinateOp::Equal => Spirv::FOrdEqual,
        CoordinateOp::AtLeast => Spirv::FOrdGreaterThanEqual,
    }
}

pub fn glsl(op: Glsl) -> GlslStd450Op {
    match op {
        Glsl::Atanh => GlslStd450Op::Atanh,
        Glsl::Ceil => GlslStd450Op::Ceil,
        Glsl::Exp2 => GlslStd450Op::Exp2,
        Glsl::FAbs => GlslStd450Op::FAbs,
        Glsl::FClamp => GlslStd450Op::FClamp,
        Glsl::FMax => GlslStd450Op::FMax,
        Glsl::FMin => GlslStd450Op::FMin,
        Glsl::FMix => GlslStd450Op::FMix,
        Glsl::FSign => GlslStd450Op::FSign,
        Glsl::FindILsb => GlslStd450Op::FindILsb,
        Glsl::FindUMsb => GlslStd450Op::FindUMsb,
        Glsl::Floor => GlslStd450Op::Floor,
        Glsl::Fma => GlslStd450Op::Fma,
        Glsl::Fract => GlslStd450Op::Fract,
        Glsl::InverseSqrt => GlslStd450Op::InverseSqrt,
        Glsl::Log => GlslStd450Op::Log,
        Glsl::Log2 => GlslStd450Op::Log2,
        Glsl::NClamp => GlslStd450Op::NClamp,
        Glsl::NMax => GlslStd450Op::NMax,
        Glsl::NMin => GlslStd450Op::NMin,
        Glsl::Pow => GlslStd450Op::Pow,
        Glsl::RoundEven => GlslStd450Op::RoundEven,
        Glsl::Sqrt => GlslStd450Op::Sqrt,
        Glsl::Trunc => GlslStd450Op::Trunc,
        Glsl::UnpackHalf2x16 => GlslStd450Op::UnpackHalf2x16,
    }
}

/// `ty` is the type of the result.
pub fn subgroup(op: SubgroupOp, ty: Type) -> (Spirv, Option<GroupOperation>) {
    match op {
        SubgroupOp::Shuffle => (Spirv::GroupNonUniformShuffle, None),
        SubgroupOp::QuadBroadcast => (Spirv::GroupNonUniformQuadBroadcast, None),
        SubgroupOp::Ballot => (Spirv::GroupNonUniformBallot, None),
        SubgroupOp::MatrixProduct(_) => (Spirv::CooperativeMatrixMulAddKHR, None),
        SubgroupOp::Reduce(reduction, scan) => {
            let operation = match scan {
                Scan::Whole => GroupOperation::Reduce,
                Scan::Inclusive => GroupOperation::InclusiveScan,
                Scan::Exclusive => GroupOperation::ExclusiveScan,
            };
            (group_reduction(reduction, ty), Some(operation))
        }
    }
}

fn group_reduction(reduction: Reduction, ty: Type) -> Spirv {
    match reduction {
        Reduction::Sum if ty.is_float() => Spirv::GroupNonUniformFAdd,
        Reduction::Sum => Spirv::GroupNonUniformIAdd,
        Reduction::Product if ty.is_float() => Spirv::GroupNonUniformFMul,
        Reduction::Product => Spirv::GroupNonUniformIMul,
        Reduction::Min(Sign::Signed) => Spirv::GroupNonUniformSMin,
        Reduction::Min(Sign::Unsigned) => Spirv::GroupNonUniformUMin,
        Reduction::Max(Sign::Signed) => Spirv::GroupNonUniformSMax,
        Reduction::Max(Sign::Unsigned) => Spirv::GroupNonUniformUMax,
        Reduction::FloatMin => Spirv::GroupNonUniformFMin,
        Reduction::FloatMax => Spirv::GroupNonUniformFMax,
        Reduction::And => Spirv::GroupNonUniformBitwiseAnd,
        Reduction::Or => Spirv::GroupNonUniformBitwiseOr,
        Reduction::Xor => Spirv::GroupNonUniformBitwiseXor,
    }
}

pub fn image(op: ImageOp) -> Spirv {
    match op {
        ImageOp::SampleImplicitLod => Spirv::ImageSampleImplicitLod,
        ImageOp::SampleExplicitLod => Spirv::ImageSampleExplicitLod,
        ImageOp::SampleDrefImplicitLod => Spirv::ImageSampleDrefImplicitLod,
        ImageOp::SampleDrefExplicitLod => Spirv::ImageSampleDrefExplicitLod,
        ImageOp::Gather => Spirv::ImageGather,
        ImageOp::DrefGather => Spirv::ImageDrefGather,
        ImageOp::Fetch => Spirv::ImageFetch,
        ImageOp::Read => Spirv::ImageRead,
        ImageOp::Write => Spirv::ImageWrite,
        ImageOp::QuerySize => Spirv::ImageQuerySize,
        ImageOp::QuerySizeLod => Spirv::ImageQuerySizeLod,
        ImageOp::QueryLevels => Spirv::ImageQueryLevels,
        ImageOp::QuerySamples => Spirv::ImageQuerySamples,
        ImageOp::QueryLod => Spirv::ImageQueryLod,
        ImageOp::Atomic(op) => integer_atomic(op),
    }
}

pub fn image_operand(operand: ImageOperand) -> ImageOperands {
    match operand {
        ImageOperand::Bias => ImageOperands::BIAS,
        ImageOperand::MinLod => ImageOperands::MIN_LOD,
        ImageOperand::Lod => ImageOperands::LOD,
        ImageOperand::Grad => ImageOperands::GRAD,
        ImageOperand::ConstOffset => ImageOperands::CONST_OFFSET,
        ImageOperand::Offset => ImageOperands::OFFSET,
        ImageOperand::Sample => ImageOperands::SAMPLE,
    }
}

pub fn integer_atomic(op: Atomic) -> Spirv {
    match op {
        Atomic::Load => Spirv::AtomicLoad,
        Atomic::Store => Spirv::AtomicStore,
        Atomic::Exchange => Spirv::AtomicExchange,
        Atomic::CompareExchange => Spirv::AtomicCompareExchange,
        Atomic::Add => Spirv::AtomicIAdd,
        Atomic::Sub => Spirv::AtomicISub,
        Atomic::Min(Sign::Signed) => Spirv::AtomicSMin,
        Atomic::Min(Sign::Unsigned) => Spirv::AtomicUMin,
        Atomic::Max(Sign::Signed) => Spirv::AtomicSMax,
        Atomic::Max(Sign::Unsigned) => Spirv::AtomicUMax,
        Atomic::And => Spirv::AtomicAnd,
        Atomic::Or => Spirv::AtomicOr,
        Atomic::Xor => Spirv::AtomicXor,
    }
}

pub fn ray_step(step: RayStep) -> Spirv {
    match step {
        RayStep::Proceed => Spirv::RayQueryProceedKHR,
        RayStep::Confirm => Spirv::RayQueryConfirmIntersectionKHR,
        RayStep::Generate => Spirv::RayQueryGenerateIntersectionKHR,
    }
}

pub fn ray_property(property: RayProperty) -> Spirv {
    match property {
        RayProperty::Type => Spirv::RayQueryGetIntersectionTypeKHR,
        RayProperty::Distance => Spirv::RayQueryGetIntersectionTKHR,
        RayProperty::PrimitiveIndex => Spirv::RayQueryGetIntersectionPrimitiveIndexKHR,
        RayProperty::GeometryIndex => Spirv::RayQueryGetIntersectionGeometryIndexKHR,
        RayProperty::InstanceId => Spirv::RayQueryGetIntersectionInstanceIdKHR,
        RayProperty::InstanceCustomIndex => Spirv::RayQueryGetIntersectionInstanceCustomIndexKHR,
        RayProperty::Barycentrics => Spirv::RayQueryGetIntersectionBarycentricsKHR,
        RayProperty::ObjectRayOrigin => Spirv::RayQueryGetIntersectionObjectRayOriginKHR,
        RayProperty::ObjectRayDirection => Spirv::RayQueryGetIntersectionObjectRayDirectionKHR,
        RayProperty::FrontFace => Spirv::RayQueryGetIntersectionFrontFaceKHR,
        RayProperty::IsOpaqueBox => Spirv::RayQueryGetIntersectionCandidateAABBOpaqueKHR,
        RayProperty::RecordOffset => Spirv::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        RayProperty::WorldToObject => Spirv::RayQueryGetIntersectionWorldToObjectKHR,
        RayProperty::ObjectToWorld => Spirv::RayQueryGetIntersectionObjectToWorldKHR,
    }
}
