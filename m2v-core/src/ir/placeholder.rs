//! Operations that one pass makes and a later one removes. The writer never sees them.

use super::{Behaviour, GlobalId, Scan};

/// Operands are listed in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placeholder {
    /// The entry point's argument at this position. `interface`, `positions` or `pointers` lowers it, by its role.
    Argument(u32),
    /// (value). Keeps what a static initialiser computed, for the interface to look at.
    Probe(GlobalId),
    /// (i32 element). A pointer that stands for a texture or sampler, or for an element of an array
    /// of them. The number is its index among the referents in `state::Handles`.
    Handle(u32),
    /// The thread's index in its threadgroup, as an i32, until positions are lowered.
    ThreadIndex,
    /// One i32 component of the thread's position in the grid, until positions are lowered.
    GridPosition(u8),
    /// A pointer to the start of the function's payload or imageblock.
    StageMemory,
    /// (i32 words). The threads of an emulated SIMD group wait for each other here, and each brings these words. In the
    /// schedule of rounds it gives a mask with a bit for each active lane. In the linear one it gives nothing of use, and
    /// inactive lanes bring zeros.
    Meet,
    /// (lane). The given word of what that lane brought to the last `Meet`.
    Peek(u8),
    /// (i32 words). A meeting of the linear schedule, in which each word is combined over the active lanes.
    Combine(Combination, Scan),
    /// What the last `Combine` made of the given word, for this lane.
    Combined(u8, Scan),
    /// It starts the block in which the spare invocations of an edge group return. No thread of the grid comes here.
    Spare,
    /// These two enclose the code that goes in rounds, in a function whose schedule is otherwise linear.
    EnterRounds,
    LeaveRounds,
    /// (value). No thread will use what it last computed for the value.
    Expire,
}

/// How the words of several lanes become one. Floats travel as their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combination {
    Sum,
    Product,
    FloatSum,
    FloatProduct,
    /// Of unsigned integers.
    Max,
    Or,
    Xor,
}

impl Combination {
    /// The word that changes no result.
    pub fn neutral(self) -> u32 {
        match self {
            Self::Product => 1,
            Self::FloatProduct => 1f32.to_bits(),
            Self::Sum | Self::FloatSum | Self::Max | Self::Or | Self::Xor => 0,
        }
    }
}

impl Placeholder {
    pub fn behaviour(self) -> Behaviour {
        match self {
            Self::Argument(_) | Self::Handle(_) | Self::ThreadIndex | Self::GridPosition(_) | Self::StageMemory => {
                Behaviour::Pure
            }
            Self::Peek(_) | Self::Combined(..) => Behaviour::Reads,
            Self::Probe(_) | Self::Meet | Self::Combine(..) | Self::Spare | Self::Expire => Behaviour::Effect,
            Self::EnterRounds | Self::LeaveRounds => Behaviour::Effect,
        }
    }
}
