//! Which bytes of a buffer a binding covers, for an argument at some offset.

use crate::error::{Fault, Suits};

/// A module reaches less than 2 GiB of a buffer.
pub(crate) const MOST_REACH: u64 = (1 << 31) - 16;

/// A slice of a buffer of `size` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub size: u64,
    pub start: u64,
    /// Before `start` if a slice did not fit, which is reported when it is bound.
    pub end: u64,
}

/// What a device allows of a binding.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// Its start is a multiple of this.
    pub alignment: u64,
    /// So is its length of this.
    pub padding: u64,
    pub bytes: u64,
}

/// Where a binding should start.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// With the whole buffer, so that a module can compare pointers into different slices.
    Buffer,
    /// With the slice, since Metal lets a function reach back before its offset.
    Slice,
    /// At the argument, since the module takes no offset.
    Argument,
}

impl Origin {
    pub fn of(offset_at: Option<u32>, is_compared: bool) -> Self {
        match offset_at {
            None => Self::Argument,
            Some(_) if is_compared => Self::Buffer,
            Some(_) => Self::Slice,
        }
    }
}

/// The bytes that a binding covers.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub start: u64,
    pub length: u64,
    /// From its start to the argument's first byte.
    pub offset: u32,
}

impl Span {
    /// The byte of the buffer that an offset into the slice means, and how many follow in the slice.
    pub fn locate(&self, offset: u64) -> Suits<(u64, u64)> {
        let first = self.start.checked_add(offset).filter(|&first| first <= self.end).ok_or(Fault::Outside)?;
        Ok((first, self.end - first))
    }

    /// The binding for an argument at byte `first` of the buffer. `size` is that of a single value.
    pub fn window(&self, first: u64, size: Option<u32>, origin: Origin, reach: Reach) -> Suits<Window> {
        let Reach { alignment, padding, bytes: limit } = reach;
        let nearest = first - first % alignment;
        if origin == Origin::Argument && nearest != first {
            return Err(Fault::NeedsBufferOffsets { offset: first, alignment });
        }
        let padded = |end: u64| end.checked_next_multiple_of(padding).unwrap_or(u64::MAX);
        let mut end = padded(self.end);
        // A later origin stands in for one from which the end is out of reach.
        let starts = [0, self.start - self.start % alignment, nearest];
        let start = starts[origin as usize..].iter().copied().find(|start| end - start <= limit).unwrap_or(nearest);
        if let Some(size) = size.filter(|_| end - start > limit || end > self.size) {
            end = padded(first + u64::from(size));
        }
        match end - start {
            bytes if bytes > limit => Err(Fault::TooLong { bytes, limit }),
            _ if end > self.size => Err(Fault::Unpadded { size: self.size, multiple: padding }),
            length => Ok(Window { start, length, offset: (first - start) as u32 }),
        }
    }

    /// The byte at which the three counts of an indirect dispatch lie.
    pub fn locate_counts(&self, offset: u64) -> Suits<u64> {
        match self.locate(offset)? {
            (first, _) if !first.is_multiple_of(4) => Err(Fault::Misaligned { offset: first, alignment: 4 }),
            (_, given) if given < INDIRECT_BYTES => Err(Fault::Size { expected: INDIRECT_BYTES, given }),
            (first, _) => Ok(first),
        }
    }
}

/// The size of the counts of an indirect dispatch.
pub(crate) const INDIRECT_BYTES: u64 = 12;
