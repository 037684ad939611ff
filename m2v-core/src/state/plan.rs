//! A plan is one way to fit a function to Vulkan. It says how threads are arranged, and what is given up.

use super::{Skipping, Traits};
use crate::error::Error;
use crate::metal::Stage;
use crate::reflect::DeclineReason;
use crate::target::Tier;

/// What the passes of `legalize` follow. It does not change while they run.
#[derive(Clone, Copy)]
pub struct Plan {
    pub form: Form,
    pub relaxed: Relaxations,
    pub schedule: Schedule,
    /// Whether the code around the function's polls goes in rounds, within a linear schedule.
    pub has_stretch_of_rounds: bool,
    /// Whether the host must dispatch whole threadgroups. A thread outside the grid ends at once, and would skip a
    /// barrier.
    pub needs_every_thread: bool,
    /// Whether this is the native form of a function that also has an emulated one. Being there for speed, it takes
    /// the device's own conversions of halves, under `DenormPreserve`.
    pub is_faster_form: bool,
    /// Whether it has instructions of the matrix units, and so takes their order of lanes and the Vulkan memory model.
    pub uses_units: bool,
}

impl Plan {
    pub fn new(stage: Stage, traits: Traits, wanted: Form, relaxed: Relaxations) -> Self {
        // Threads that run blocks from a switch meet only where the emulated form makes them.
        let threads_meet = stage.has_threadgroups() && (traits.has_lanes() || traits.barriers);
        let form = if relaxed.dispatch && threads_meet { Form::Emulated } else { wanted };
        let schedule = match form {
            Form::Emulated if traits.needs_rounds() || relaxed.dispatch => Schedule::Rounds,
            Form::Emulated => Schedule::Linear,
            _ if traits.skipping != Skipping::Never => Schedule::Linear,
            Form::Plain if traits.lockstep_diverges => Schedule::Linear,
            Form::Plain | Form::Native => Schedule::AsWritten,
        };
        Self {
            form,
            relaxed,
            schedule,
            has_stretch_of_rounds: form == Form::Emulated && schedule == Schedule::Linear && traits.polls,
            // A SIMD group that lacks lanes would run the code without units, and wait at its barriers alone.
            needs_every_thread: traits.barriers && (schedule == Schedule::AsWritten || traits.uses_units),
            uses_units: traits.uses_units,
            is_faster_form: form == Form::Native && stage.has_threadgroups(),
        }
    }
}

/// How a module provides Metal's SIMD groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// No SIMD groups are needed.
    Plain,
    /// Each SIMD group is a subgroup.
    Native,
    /// SIMD groups meet at threadgroup barriers, and exchange values through shared memory.
    Emulated,
}

/// How a module brings all the threads of a threadgroup to each of its barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// The threads get there by themselves, as the shader is written.
    AsWritten,
    /// Threads idle past the code that is not theirs, in `control::linearize`.
    Linear,
    /// Threads go round one loop, in `control::emulate`.
    Rounds,
}

/// What a plan gives up, with one flag for each [`Tier`] after the first. They are independent of each other.
#[derive(Clone, Copy, Default)]
pub struct Relaxations {
    /// All memory is arrays of words.
    pub raw: bool,
    /// Pointers that lead to no known buffer are device addresses.
    pub addresses: bool,
    /// Blocks run from one switch in a loop.
    pub dispatch: bool,
}

impl Relaxations {
    /// Sets a tier's flag. It gives false if the flag was set already.
    pub fn relax(&mut self, tier: Tier) -> bool {
        let axis = match tier {
            Tier::Typed => return false,
            Tier::Raw => &mut self.raw,
            Tier::Address => &mut self.addresses,
            Tier::Dispatch => &mut self.dispatch,
        };
        !std::mem::replace(axis, true)
    }
}

/// Why a plan gave no module.
pub enum Stop {
    /// A plan that gives up more may succeed.
    Declined(DeclineReason),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
