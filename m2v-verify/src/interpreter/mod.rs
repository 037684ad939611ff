//! An interpreter of kernels as read, before any pass. It shares no lowering or maths with the
//! translator.
//!
//! It computes the set of results that a correct device may give (see [`Cell`]), and gives up with
//! a [`Fault`] when the program has no one meaning on these inputs.

mod atomics;
mod bind;
mod cell;
mod decode;
mod execute;
mod float;
mod integer;
mod lanes;
mod machine;
mod math;
mod memory;
mod outcome;
mod places;
mod races;
mod region;
mod steps;

use std::fmt;

use m2v_core::ir::{EntryId, Interface, Module, Scalar};

use crate::device::Launch;

pub use cell::{Cell, Format, Range};
pub use outcome::{Buffer, Element, Mismatch, Outcome};

/// A kernel, decoded for any number of runs.
pub struct Program<'a> {
    module: &'a Module,
    interface: &'a Interface,
    code: steps::Code,
}

/// When a run counts as endless.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Scalar instructions of all SIMD groups together.
    pub steps: u64,
    /// Blocks and meetings of one SIMD group.
    pub turns: u32,
    /// The most turns that are added for the blocks that calls repeat, which need no loop.
    pub turns_for_calls: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 1 << 28, turns: u32::MAX, turns_for_calls: 0 }
    }
}

/// Makes up the contents of buffers as the kernel first reads them, so that even untyped bytes get
/// values that suit their use. It must answer a question in the same way each time.
pub trait Source {
    /// A value that covers the byte at `offset` of the entry point's argument at this position, or
    /// of a buffer that only a stored pointer reaches.
    /// `loaded` is the type that the kernel loads there, unless it is copying bytes.
    fn choose(&mut self, argument: Option<usize>, offset: u32, loaded: Option<Scalar>) -> Piece;
}

/// Up to eight bytes of a buffer.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u32,
    pub size: u32,
    pub bits: u64,
}

/// Why a run has no result to compare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Unsupported(String),
    /// These three name the argument or variable.
    OutOfBounds(String),
    Misaligned(String),
    Race(String),
    /// A branch or address depends on an undefined value, or on how a device rounds.
    Undecided,
    /// Not all threads take part in a barrier or matrix operation.
    Divergence,
    Unreachable,
    Endless,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported(what) => write!(f, "the interpreter does not support {what}"),
            Self::OutOfBounds(name) => write!(f, "an access to {name} is out of bounds"),
            Self::Misaligned(name) => write!(f, "an access to {name} is misaligned"),
            Self::Race(name) => write!(f, "threads race on {name}"),
            Self::Undecided => f.write_str("a branch or address depends on an undefined value or on rounding"),
            Self::Divergence => f.write_str("only some threads reach a barrier or matrix operation"),
            Self::Unreachable => f.write_str("a thread reaches `unreachable`"),
            Self::Endless => f.write_str("the run is too long"),
        }
    }
}

impl std::error::Error for Fault {}

/// How far a run got, whether or not it ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// The work done, in the units of [`Limits::steps`].
    pub steps: u64,
    /// The share of the kernel's instructions that some thread executed.
    pub coverage: f64,
}

impl<'a> Program<'a> {
    /// Instructions that the interpreter lacks fail only the runs that reach them.
    pub fn new(module: &'a Module, entry: EntryId) -> Result<Self, Fault> {
        let entry = &module.entries[entry];
        let interface =
            entry.interface.as_ref().map_err(|error| Fault::Unsupported(format!("an interface where {error}")))?;
        Ok(Self { module, interface, code: decode::decode(module, entry.function)? })
    }

    /// Runs a launch. A slot that it leaves out is nil.
    pub fn run(&self, launch: &Launch) -> Result<Outcome, Fault> {
        machine::run(self, launch, Limits::default(), None).0
    }

    /// Runs a launch, with `source` filling the buffers that it leaves out. Those, and `threadgroup`
    /// arguments of no given length, are as long as the kernel needs.
    pub fn explore(
        &self,
        launch: &Launch,
        limits: Limits,
        source: &mut dyn Source,
    ) -> (Result<Outcome, Fault>, Progress) {
        machine::run(self, launch, limits, Some(source))
    }
}
