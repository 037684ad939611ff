//! The two passes that make one wide access of a thread's accesses to neighbouring bytes of a buffer.
//!
//! Drivers leave such accesses apart, since they cannot know how a binding is aligned, and a kernel that streams
//! through memory then runs at about half speed. [`unroll()`] brings the accesses of a short loop into one block, and
//! [`merge()`] joins those of a block.

mod merge;
mod unroll;
mod versions;

pub use merge::merge;
pub use unroll::unroll;

use crate::ir::{Function, Op, Space, Type, Value};
use crate::state::Traits;

/// A load or store of a number.
#[derive(Clone, Copy)]
struct Access {
    inst: Value,
    pointer: Value,
    ty: Type,
    /// As AIR states it.
    align: u32,
    writes: bool,
}

impl Access {
    #[inline]
    fn of(f: &Function, inst: Value) -> Option<Self> {
        Self::anywhere(f, inst).filter(|access| f.ty(access.pointer).points_to_buffer())
    }

    /// Products are bound by their reads of threadgroup memory, which can be only as wide as its narrowest store.
    #[inline]
    fn widenable(f: &Function, inst: Value, traits: Traits) -> Option<Self> {
        Self::anywhere(f, inst).filter(|access| {
            let ty = f.ty(access.pointer);
            ty.points_to_buffer() || traits.multiplies && ty.space() == Some(Space::THREADGROUP)
        })
    }

    #[inline]
    fn anywhere(f: &Function, inst: Value) -> Option<Self> {
        let (ty, align, writes) = match f.op(inst) {
            Op::Load { align, .. } => (f.ty(inst), align, false),
            Op::Store { align, .. } => (f.ty(f.arg(inst, 1)), align, true),
            _ => return None,
        };
        Some(Self { inst, pointer: f.arg(inst, 0), ty, align, writes })
    }

    /// Whether it moves one integer or float of 1, 2, 4 or 8 bytes.
    fn is_mergeable(self) -> bool {
        self.ty.lanes() == 1 && self.ty.space().is_none() && matches!(self.ty.bits(), 8 | 16 | 32 | 64)
    }
}
