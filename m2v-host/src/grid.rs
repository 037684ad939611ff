//! Threadgroups and grids, checked against what a module can run.

use crate::description::Threadgroups;
use crate::error::{ErrorKind, Result};
use crate::numbers::{IMAGEBLOCK_SIZE_ID, SIMD_LANES, THREADGROUP_LENGTH_ID};
use crate::specialization::Values;

/// A dispatch, as a module takes it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Grid {
    /// Zeros for an indirect dispatch.
    pub groups: [u32; 3],
    /// The grid in threads, or zeros if it was given in threadgroups.
    pub threads: [u32; 3],
    pub is_partial: bool,
}

impl Grid {
    pub fn of_threads(threads: [u32; 3], threadgroup: [u32; 3]) -> Self {
        let groups = [0, 1, 2].map(|axis| threads[axis].div_ceil(threadgroup[axis].max(1)));
        let is_ragged = (0..3).any(|axis| !threads[axis].is_multiple_of(threadgroup[axis]));
        Self { groups, threads, is_partial: is_ragged && !groups.contains(&0) }
    }

    pub fn of_threadgroups(groups: [u32; 3]) -> Self {
        Self { groups, ..Self::default() }
    }
}

impl Threadgroups {
    /// The number of threads, if the module can run in such a threadgroup.
    pub(crate) fn threads_in(&self, threadgroup: [u32; 3]) -> Result<u64> {
        let threads = threadgroup.iter().fold(1, |product: u64, &size| product.saturating_mul(size.into()));
        let fault = match self.max_threads {
            _ if threads == 0 => ErrorKind::EmptyThreadgroup,
            Some(most) if threads > most.into() => ErrorKind::TooManyThreads(most),
            _ if !threads.is_multiple_of(self.thread_multiple.max(1).into()) => {
                ErrorKind::NotAMultiple(self.thread_multiple)
            }
            _ => return Ok(threads),
        };
        Err(fault.into())
    }

    /// The shared memory of one threadgroup.
    pub(crate) fn total_shared_bytes(&self, threads: u64, values: &Values) -> u64 {
        // An imageblock has the threadgroup's size unless it is given another.
        let side = |axis: u32| match values.word(IMAGEBLOCK_SIZE_ID + axis) {
            0 => u64::from(values.threadgroup()[axis as usize]),
            given => given.into(),
        };
        let imageblock = (side(0) * side(1)).saturating_mul(self.shared_bytes_per_pixel.into());
        let lanes = threads.div_ceil(SIMD_LANES.into()).saturating_mul(SIMD_LANES.into());
        let per_thread = lanes.saturating_mul(self.shared_bytes_per_thread.into());
        let lengths = self.arguments.iter().map(|index| u64::from(values.word(THREADGROUP_LENGTH_ID + index)));
        lengths.chain([imageblock, per_thread]).fold(self.shared_bytes.into(), u64::saturating_add)
    }
}
