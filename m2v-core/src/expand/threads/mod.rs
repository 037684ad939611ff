//! Finds how a function's threads depend on each other, and makes explicit the order that Apple's GPUs give for free.
//!
//! Real kernels count on three things that Vulkan does not promise. Each has a file, with a function that finds the
//! places and one that edits them:
//!
//! | The code counts on | File | It gets |
//! |---|---|---|
//! | Other threads running while it waits in a loop | [`polls`] | A SIMD barrier and a fence before the read |
//! | Barriers that do not wait for finished threads | [`skipping`] | A `meet` where lanes that skipped one rejoin |
//! | The lanes of a SIMD group running in step | [`lockstep`] | SIMD barriers between conflicting accesses |
//!
//! Later, [`stretch`] marks the part of the function that its polls concern.
//!
//! **Needs** every access to shared memory to be a load, a store or an atomic, and every way out to be a return.
//! **Leaves** those barriers, and gives the [`Traits`] from which the cascade chooses forms. It changes no edge.
//!
//! ```text
//! store shared[lane], x              store shared[lane], x
//! y = load shared[lane ^ 1]    =>    barrier.simdgroup
//!                                    y = load shared[lane ^ 1]
//! ```

mod accesses;
mod cells;
mod lockstep;
mod polls;
mod skipping;
pub mod stretch;

use self::accesses::Accesses;
use self::stretch::Stretch;
use crate::analysis::divergence::Divergence;
use crate::error::Result;
use crate::ir::{Cfg, Function, Group, Machine, Op, Scope, SubgroupOp};
use crate::state::{Input, Lockstep, Probes, Skipping, Traits};

pub fn order_threads(f: &mut Function, input: Input, probes: &Probes) -> Result<Traits> {
    let cfg = Cfg::new(f);
    let (mut traits, shares_memory) = survey(f, &cfg);
    if !shares_memory && !traits.barriers {
        return Ok(traits);
    }

    let accesses = Accesses::new(f, &cfg);
    let polls = polls::find(f, &cfg, &accesses);
    polls::reread(f, &polls, input.entry.stage);
    // Metal does not say which vertices or fragments form a SIMD group, so they cannot count on each other.
    if !input.entry.stage.has_threadgroups() {
        return Ok(traits);
    }
    traits.polls = !polls.is_empty();

    let divergence = Divergence::of_threads(f, &cfg, input.interface);
    if traits.barriers {
        let skips = skipping::find(f, &cfg, &divergence, input.interface);
        skipping::insert_meetings(f, &skips.rejoins);
        traits.skipping = skips.skipping;
    }
    if shares_memory {
        let barriers = lockstep::find(f, &cfg, &accesses, &divergence, input, probes)?;
        lockstep::insert_barriers(f, &barriers);
        traits.lockstep = barriers.reliance;
        traits.lockstep_diverges =
            traits.lockstep != Lockstep::Unused && has_divergent_simd_barrier(f, &cfg, &divergence);
    }
    traits.polls_in_one_stretch =
        traits.polls && traits.skipping == Skipping::Never && Stretch::around(f, &cfg, &polls).leaves_out_sync_point;
    Ok(traits)
}

/// The traits that single instructions show, and whether there is a [shared access](accesses::is_shared).
fn survey(f: &Function, cfg: &Cfg) -> (Traits, bool) {
    let mut traits = Traits::default();
    let mut shares_memory = false;
    for &value in cfg.order.iter().flat_map(|&block| &f.blocks[block].insts) {
        match f.op(value) {
            Op::Simd(_, Group::Quad) => traits.exchanges = true,
            op @ (Op::Simd(..) | Op::Matrix(_)) => {
                traits.multiplies |= matches!(op, Op::Matrix(_));
                traits.exchanges = true;
                traits.spans_simd_group = true;
            }
            Op::Machine(Machine::Subgroup(SubgroupOp::MatrixProduct(_))) => traits.uses_units = true,
            Op::Barrier(Scope::SimdGroup, _) => {
                traits.simd_barriers = true;
                traits.spans_simd_group = true;
            }
            Op::Barrier(..) => traits.barriers = true,
            Op::Graphics(op) => traits.takes_derivatives |= op.needs_neighbours(),
            _ => shares_memory |= accesses::is_shared(f, value),
        }
    }
    (traits, shares_memory)
}

fn has_divergent_simd_barrier(f: &Function, cfg: &Cfg, divergence: &Divergence) -> bool {
    let is_simd_barrier = |&value| matches!(f.op(value), Op::Barrier(Scope::SimdGroup, _));
    cfg.order.iter().any(|&block| divergence.is_divergent(block) && f.blocks[block].insts.iter().any(is_simd_barrier))
}
