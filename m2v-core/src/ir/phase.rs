//! The phases that a function goes through, and the operations and types that each allows.
//!
//! One [`Op`] enum serves from the reader to the writer, so that passes such as `fold` can run at any point. A phase
//! says which part of that enum a pass has to expect. The verifier holds every pass to it.

use std::ops::RangeInclusive;

use super::{
    Binary, Cast, Glsl, GraphicsOp, Machine, MatrixOp, Op, Placeholder, RayOp, Scalar, StageOp, SubgroupOp, Type,
};

/// How far a function has been lowered. It stays in a phase until a pass takes it to a later one.
///
/// What a phase removes does not come back, except where [`Rearranged`](Self::Rearranged) says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// One function of a module, as the reader gives it. It has Metal's and LLVM's operations and types.
    Read,
    /// An entry point with its callees inlined. It has no parameters: its arguments are [placeholders](Placeholder).
    Inlined,
    /// Arithmetic works on scalars. Vectors and tuples are only composed, taken apart, and handed to operations that
    /// need them whole. The passes of `expand` work in this phase.
    Scalar,
    /// Calls, tuples, the maths library and Metal's stage interface are gone, and the function returns nothing.
    /// Every plan starts from here.
    Expanded,
    /// No value is a pointer, and memory is reached through views. SIMD operations and thread positions are gone.
    PointerFree,
    /// Numbers are bool, i32, f32 and f16, with an i64 only beside a machine operation that needs one. Operations on
    /// textures and rays are SPIR-V's.
    Legal,
    /// No block has parameters. Locals carry values between blocks in their place.
    Parameterless,
    /// Edges are being moved. A definition need not dominate its uses, and a use means the value that the thread
    /// computed last. A pass may add block parameters again, if `locals` follows it.
    Rearranged,
    /// Control flow is nested selections and loops, as a [`Structure`](super::Structure) lists them. Definitions
    /// dominate their uses again, and no placeholder is left. The writer takes this phase.
    Structured,
}

impl Phase {
    /// The name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Inlined => "inlined",
            Self::Scalar => "scalar",
            Self::Expanded => "expanded",
            Self::PointerFree => "pointer-free",
            Self::Legal => "legal",
            Self::Parameterless => "parameterless",
            Self::Rearranged => "rearranged",
            Self::Structured => "structured",
        }
    }

    /// Whether every definition must dominate its uses.
    pub fn has_dominance(self) -> bool {
        self != Self::Rearranged
    }

    /// Whether blocks other than the entry may have parameters.
    pub fn allows_params(self) -> bool {
        !matches!(self, Self::Parameterless | Self::Structured)
    }

    /// Whether an operation may occur at all.
    #[inline]
    pub fn allows_op(self, op: Op) -> bool {
        let phases = op.phases();
        *phases.start() as u8 <= self as u8 && self as u8 <= *phases.end() as u8
    }

    /// Whether `op` may take or give a value of this type.
    pub fn allows_type(self, op: Op, ty: Type) -> bool {
        let scalar = match ty {
            Type::Void => return true,
            Type::Tuple(_) => return self < Self::Expanded,
            Type::Vector(..) if self >= Self::Scalar && is_split_into_lanes(op) => return false,
            Type::Scalar(scalar) | Type::Vector(scalar, _) => scalar,
        };
        match scalar {
            Scalar::Pointer(_) => self < Self::PointerFree,
            Scalar::Int(1 | 32) | Scalar::Half | Scalar::Float => true,
            Scalar::Int(64) => self < Self::Legal || matches!(op, Op::Machine(_) | Op::Cast(Cast::Bits)),
            Scalar::Int(_) | Scalar::BFloat => self < Self::Legal,
        }
    }
}

/// Whether the operation takes only scalars from [`Phase::Scalar`] on.
fn is_split_into_lanes(op: Op) -> bool {
    match op {
        Op::Cast(Cast::Bits) | Op::Glsl(Glsl::UnpackHalf2x16, _) => false,
        Op::Graphics(op) => op.is_lanewise(),
        _ => matches!(
            op,
            Op::Binary(_)
                | Op::Int(_)
                | Op::Compare(_)
                | Op::Float(..)
                | Op::Math(..)
                | Op::FloatCompare(..)
                | Op::Cast(_)
                | Op::Select
                | Op::Glsl(..)
        ),
    }
}

impl Op {
    /// The first and the last phase in which a function may hold this operation.
    #[inline]
    pub fn phases(self) -> RangeInclusive<Phase> {
        use Phase::*;
        match self {
            Self::InsertLane | Self::Shuffle(_) | Self::InsertMember(_) | Self::Horizontal(_) => Read..=Inlined,

            Self::Int(_)
            | Self::Math(..)
            | Self::Cast(Cast::FloatToIntSaturating(_))
            | Self::Pack(_)
            | Self::Unpack(_)
            | Self::ExtractMember(_)
            | Self::MemCopy { .. }
            | Self::MemSet { .. }
            | Self::Matrix(MatrixOp::Load | MatrixOp::Store)
            | Self::TileCopy { .. }
            | Self::Trap
            | Self::ConstantDefined
            | Self::FunctionAddress(_)
            | Self::Call(_)
            | Self::CallIndirect => Read..=Scalar,

            Self::Global(_)
            | Self::Cast(Cast::PointerToInt | Cast::IntToPointer | Cast::Space)
            | Self::Alloca { .. }
            | Self::Offset { .. }
            | Self::Load { .. }
            | Self::Store { .. }
            | Self::Atomic(_)
            | Self::Simd(..)
            | Self::SimdLane
            | Self::Matrix(MatrixOp::Diagonal | MatrixOp::Filled | MatrixOp::MultiplyAccumulate) => Read..=Expanded,

            Self::Matrix(MatrixOp::PackedProduct(_)) => Scalar..=Scalar,

            // Vulkan leaves a signed remainder undefined for negative operands, and lets this unpacking flush.
            Self::Binary(Binary::SRem) => Read..=PointerFree,
            Self::Glsl(Glsl::UnpackHalf2x16, _) => Scalar..=PointerFree,

            Self::Const(_)
            | Self::Undef
            | Self::Param
            | Self::Copy
            | Self::Binary(_)
            | Self::Compare(_)
            | Self::Float(..)
            | Self::FloatCompare(..)
            | Self::Cast(_)
            | Self::Select
            | Self::Compose
            | Self::ExtractLane
            | Self::Barrier(..)
            | Self::Fence(..) => Read..=Structured,

            Self::Glsl(..) | Self::Word(_) => Scalar..=Structured,
            Self::Coordinate(_) => PointerFree..=Structured,
            Self::Graphics(op) => graphics_phases(op),
            Self::Placeholder(op) => placeholder_phases(op),
            Self::Machine(op) => first_machine_phase(op)..=Structured,
        }
    }
}

fn graphics_phases(op: GraphicsOp) -> RangeInclusive<Phase> {
    use Phase::*;
    match op {
        GraphicsOp::Discard | GraphicsOp::Derivative(_) => Read..=Structured,
        GraphicsOp::Texture(..) | GraphicsOp::Residency => Read..=PointerFree,
        GraphicsOp::Interlock { .. } | GraphicsOp::Stage(StageOp::SetMeshOutputs | StageOp::EmitMeshTasks) => {
            Rearranged..=Structured
        }
        GraphicsOp::Interpolate { .. } | GraphicsOp::Stage(_) => Read..=Scalar,
        GraphicsOp::Input(_) | GraphicsOp::InputAt(..) | GraphicsOp::Output(_) | GraphicsOp::Image(_) => {
            Scalar..=Structured
        }
        GraphicsOp::Ray(RayOp::Start | RayOp::IsNull) => Scalar..=PointerFree,
        GraphicsOp::Ray(RayOp::Step(_) | RayOp::Get(_) | RayOp::Column(..) | RayOp::Geometry) => Scalar..=Structured,
        GraphicsOp::Ray(RayOp::StartIn(_) | RayOp::StartAt) | GraphicsOp::Kill => PointerFree..=Structured,
    }
}

fn placeholder_phases(op: Placeholder) -> RangeInclusive<Phase> {
    use Phase::*;
    match op {
        Placeholder::Probe(_) => Inlined..=Scalar,
        Placeholder::Argument(_) => Inlined..=Expanded,
        Placeholder::Handle(_) | Placeholder::ThreadIndex | Placeholder::GridPosition(_) | Placeholder::StageMemory => {
            Scalar..=Expanded
        }
        Placeholder::Meet => Scalar..=Rearranged,
        Placeholder::Peek(_) | Placeholder::Combine(..) | Placeholder::Combined(..) | Placeholder::Spare => {
            Expanded..=Rearranged
        }
        Placeholder::EnterRounds | Placeholder::LeaveRounds => Expanded..=Rearranged,
        Placeholder::Expire => Rearranged..=Rearranged,
    }
}

fn first_machine_phase(op: Machine) -> Phase {
    match op {
        Machine::SpecConstant(_) => Phase::Inlined,
        Machine::Call(_) | Machine::Returned(_) | Machine::Parameter(_) | Machine::Give => Phase::Inlined,
        Machine::Builtin(..) | Machine::PushConstant(_) | Machine::Read(_) | Machine::Write(_) => Phase::Scalar,
        Machine::Subgroup(SubgroupOp::MatrixProduct(_)) => Phase::Scalar,
        Machine::Atomic(..) | Machine::Subgroup(_) => Phase::Expanded,
        Machine::Get(_) | Machine::Set(_) => Phase::Parameterless,
    }
}
