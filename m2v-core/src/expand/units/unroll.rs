//! Unrolls the short loops around products, and the loops within those.
//!
//! **Needs** folded scalar code. **Leaves** code that needs folding again. It leaves alone a loop with a threadgroup
//! barrier, which is the kernel's long one.
//!
//! ```text
//! loop(i):                                     c[0] = a[0] * b + c[0]
//!   c[i] = a[i] * b + c[i]            =>       c[1] = a[1] * b + c[1]
//!   branch i + 1 < 2, loop(i + 1), out
//! ```

use crate::analysis::loops::Loops;
use crate::ir::{BlockId, Cfg, Dominators, Function, MatrixOp, Op, Scope, Table};
use crate::simplify::unrolling;

/// The most instructions that the function may grow to.
const LARGEST_FUNCTION: usize = 40_000;
/// A longer loop has enough products in each trip, or gains too little for its size.
const MOST_ITERATIONS: usize = 64;

/// Takes the innermost of these loops, and gives whether there were any.
pub fn unroll(f: &mut Function) -> bool {
    let cfg = Cfg::new(f);
    if !Dominators::new(&cfg).is_reducible() {
        return false;
    }
    let loops = Loops::new(f, &cfg);
    let holding = |wanted: fn(Op) -> bool| {
        loops.holding(&cfg, |block: BlockId| f.blocks[block].insts.iter().any(|&inst| wanted(f.op(inst))))
    };
    let has_product = holding(|op| op == Op::Matrix(MatrixOp::MultiplyAccumulate));
    let has_barrier = holding(|op| matches!(op, Op::Barrier(Scope::Threadgroup | Scope::Device, _)));
    let mut is_wanted = Table::filled(f.blocks.len(), false);
    for &block in &cfg.order {
        is_wanted[block] =
            has_product[block] && !has_barrier[block] || loops.around(block).is_some_and(|around| is_wanted[around]);
    }
    unrolling::unroll_innermost(f, LARGEST_FUNCTION, MOST_ITERATIONS, &|_, found, _| is_wanted[found.header])
}
