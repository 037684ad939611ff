//! How a function's threads depend on each other. `expand::threads` finds out, and plans are chosen by it.

/// The facts that decide which forms and schedules a function can take. The default is that of independent threads.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// It has SIMD, quad or matrix operations, through which lanes exchange values.
    pub exchanges: bool,
    /// The source has SIMD barriers.
    pub simd_barriers: bool,
    /// Some of those operations or barriers span more than a quad.
    pub spans_simd_group: bool,
    /// The source has threadgroup barriers.
    pub barriers: bool,
    /// Whether some threads may not reach those barriers.
    pub skipping: Skipping,
    /// How far the code counts on its lanes running in lockstep.
    pub lockstep: Lockstep,
    /// A SIMD barrier of a function that counts on lockstep stands in a divergent block.
    pub lockstep_diverges: bool,
    /// A thread may wait in a loop for another thread's write.
    pub polls: bool,
    /// Barriers part those loops from some of its other barriers or SIMD operations.
    pub polls_in_one_stretch: bool,
    /// It has products of matrices.
    pub multiplies: bool,
    /// It has instructions of the matrix units.
    pub uses_units: bool,
    /// It takes derivatives, and so needs the other fragments of its quad.
    pub takes_derivatives: bool,
}

impl Traits {
    /// Whether it matters which threads form a SIMD group.
    pub fn has_lanes(self) -> bool {
        self.exchanges || self.simd_barriers || self.polls || self.lockstep != Lockstep::Unused
    }

    /// Whether the emulated form must let each SIMD group go its own way throughout. Otherwise the whole threadgroup can
    /// pass its barriers and meetings in one order, but for those in the stretch around its polls.
    pub fn needs_rounds(self) -> bool {
        self.polls && !self.polls_in_one_stretch || self.skipping == Skipping::SeveralWays
    }
}

/// What a function's lanes may see of each other with no threadgroup barrier between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lockstep {
    /// No two accesses conflict.
    #[default]
    Unused,
    /// A lane may overwrite what another has read or written. Most such kernels keep their lanes apart by index.
    Overwrites,
    /// A lane may read what another has written.
    Reads,
}

/// Whether some threads may not reach a threadgroup barrier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Skipping {
    /// Every thread reaches every barrier.
    #[default]
    Never,
    /// Wherever threads diverge, those that go to a barrier go to the same one. The others can idle through it.
    OneWay,
    /// Threads may wait at different barriers, or the result can depend on when those that skip one run to their end.
    SeveralWays,
}
