//! Threadgroups and grids, checked against what a module can run.

use crate::description::Threadgroups;
use crate::error::{ErrorKind, Result};
use crate::numbers::{IMAGEBLOCK_SIZE_ID, SIMD_LANES, THREADGROUP_LENGTH_ID, THREADGROUP_SIZE_ID};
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
    pub(crate) fn threads_in(&self, values: &Values) -> Result<u64> {
        let is_given = values.get(THREADGROUP_SIZE_ID).is_some();
        let threadgroup = self.fixed_size.filter(|_| !is_given).unwrap_or(values.threadgroup());
        if let Some(fixed) = self.fixed_size.filter(|&fixed| fixed != threadgroup) {
            return Err(ErrorKind::FixedThreadgroup(fixed).into());
        }
        let is_short = |&&(index, bytes): &&(u32, u32)| values.word(THREADGROUP_LENGTH_ID + index) > bytes;
        if let Some(&(index, bytes)) = self.fixed_lengths.iter().find(is_short) {
            return Err(ErrorKind::FixedLength { index, bytes }.into());
        }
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

    pub(crate) fn fixed_length(&self, index: u32) -> Option<u32> {
        self.fixed_lengths.iter().find(|fixed| fixed.0 == index).map(|fixed| fixed.1)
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
        let lengths = self
            .arguments
            .iter()
            .map(|&index| u64::from(self.fixed_length(index).unwrap_or(values.word(THREADGROUP_LENGTH_ID + index))));
        lengths.chain([imageblock, per_thread]).fold(self.shared_bytes.into(), u64::saturating_add)
    }
}
