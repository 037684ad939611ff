//! Finds the part of a function in which the emulated form must let each SIMD group go its own way.
//!
//! A thread that polls may wait for any code of another up to the next threadgroup barrier, but for none beyond it. A
//! *cut* is a barrier that all threads pass once, with the code before it on one side and the rest on the other. The
//! *stretch* runs from the last cut before the first poll to the first cut after the last one, or else to the
//! function's ends.
//!
//! **Needs** a function in which no thread skips a barrier.
//! **Leaves** `enterrounds` at the stretch's start and `leaverounds` at its end, if that is a cut. Every path from the
//! first reaches the second, or a return that no other code shares.
//!
//! ```text
//! a(); barrier                 a(); barrier; enterrounds
//! while !flag {}       =>      while !flag {}
//! barrier; b()                 leaverounds; barrier; b()
//! ```

use super::accesses::Accesses;
use super::polls;
use crate::ir::{BlockId, Cfg, Function, LocationId, Op, Placeholder, Scope, Terminator, Type, Value};

/// A place before an instruction.
#[derive(Clone, Copy)]
struct Place {
    block: BlockId,
    position: usize,
}

pub struct Stretch {
    start: Place,
    end: Option<Place>,
    /// Some SIMD operation or barrier lies outside it, besides the cuts at its ends.
    pub leaves_out_sync_point: bool,
}

fn only_returns(f: &Function, block: BlockId) -> bool {
    f.blocks[block].insts.is_empty() && f.blocks[block].terminator.edges().is_empty()
}

impl Stretch {
    /// `polls` are sorted.
    pub fn around(f: &Function, cfg: &Cfg, polls: &[Value]) -> Self {
        let mut stretch =
            Self { start: Place { block: Function::ENTRY, position: 0 }, end: None, leaves_out_sync_point: false };
        // The sync points so far, and how many of them came before the stretch's start and before its end.
        let (mut passed, mut before_start, mut before_end) = (0, 0, 0);
        let mut has_polled = false;
        // The rank of the first block that no edge so far leads past, or leads back from.
        let mut next_on_every_path = 0;
        for &block in &cfg.order {
            let rank = cfg.rank(block);
            if let Some(latch) = cfg.predecessors(block).last().filter(|_| cfg.heads_cycle(block)) {
                next_on_every_path = next_on_every_path.max(cfg.rank(latch.block) + 1);
            }
            for (position, &value) in f.blocks[block].insts.iter().enumerate() {
                let is_cut = next_on_every_path <= rank && matches!(f.op(value), Op::Barrier(Scope::Threadgroup, _));
                if polls.binary_search(&value).is_ok() {
                    (has_polled, stretch.end) = (true, None);
                } else if is_cut && !has_polled && !polls.is_empty() {
                    (stretch.start, before_start) = (Place { block, position: position + 1 }, passed);
                } else if is_cut && has_polled && stretch.end.is_none() {
                    (stretch.end, before_end) = (Some(Place { block, position }), passed + 1);
                }
                passed += u32::from(matches!(f.op(value), Op::Barrier(..) | Op::Simd(..) | Op::Matrix(_)));
            }
            for edge in f.blocks[block].terminator.edges().iter().filter(|edge| !only_returns(f, edge.target)) {
                next_on_every_path = next_on_every_path.max(cfg.rank(edge.target));
            }
        }
        stretch.leaves_out_sync_point = before_start > 0 || stretch.end.is_some() && passed > before_end;
        stretch
    }
}

pub fn mark(f: &mut Function) {
    let cfg = Cfg::new(f);
    let Stretch { start, end, .. } = Stretch::around(f, &cfg, &polls::find(f, &cfg, &Accesses::new(f, &cfg)));
    // The end comes first, since the two may share a block.
    for (place, marker) in [(end, Placeholder::LeaveRounds), (Some(start), Placeholder::EnterRounds)] {
        let Some(Place { block, position }) = place else { continue };
        let marker = f.create(Op::Placeholder(marker), Type::Void, &[], LocationId::UNKNOWN);
        f.blocks[block].insts.insert(position, marker);
    }

    let own_return = f.add_block();
    f.blocks[own_return].terminator = Terminator::Return(None);
    let ranks = cfg.rank(start.block) as usize..end.map_or(cfg.order.len(), |end| cfg.rank(end.block) as usize);
    for &block in &cfg.order[ranks] {
        let mut terminator = std::mem::take(&mut f.blocks[block].terminator);
        for edge in
            terminator.edges_mut().iter_mut().filter(|edge| edge.target != block && only_returns(f, edge.target))
        {
            (edge.target, edge.args) = (own_return, Vec::new());
        }
        f.blocks[block].terminator = terminator;
    }
}
