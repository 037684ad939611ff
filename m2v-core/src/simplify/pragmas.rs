//! Carries out `#pragma unroll` for loops that access a thread's variables, so that these can be promoted.
//!
//! A matrix product keeps its tiles in arrays, and counts on unrolling to turn them into registers. A driver gets the
//! hint too, but whether it frees the arrays depends on the shape of the code. NVIDIA's does for what Apple's optimiser
//! leaves. For the same product straight from source it did not, which took three times as long.
//!
//! **Needs** folded scalar code. One run takes the innermost of the loops that [can be unrolled](super::unrolling).
//! **Leaves** code that needs folding again, and the loops that would make the function too large.
//!
//! ```text
//!   jump loop(0)                                 store array[0]
//! loop(i):                                       jump loop(1)
//!   store array[i]                       =>    loop(i):
//!   branch i + 1 < 2, loop(i + 1), out           store array[i]
//!                                                jump out
//! ```

use super::unrolling::unroll_innermost;
use crate::ir::{BlockId, Function, Op, Space, Unroll};

/// The most instructions that the function may grow to.
const LARGEST_FUNCTION: usize = 12_000;
const MOST_ITERATIONS: usize = 256;

/// Gives whether anything was unrolled.
pub fn unroll(f: &mut Function) -> bool {
    unroll_innermost(f, LARGEST_FUNCTION, MOST_ITERATIONS, &|f, found, body| {
        f.edge(found.back).unroll == Unroll::Yes && accesses_variables(f, body)
    })
}

fn accesses_variables(f: &Function, body: &[BlockId]) -> bool {
    body.iter().flat_map(|&block| &f.blocks[block].insts).any(|&value| {
        matches!(f.op(value), Op::Load { .. } | Op::Store { .. })
            && f.ty(f.arg(value, 0)).space() == Some(Space::THREAD)
    })
}
