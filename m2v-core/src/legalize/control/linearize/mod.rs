//! Brings every thread of a threadgroup to every barrier and meeting, in a function in which some would skip one.
//!
//! In SPIR-V, all the invocations of a workgroup must execute the same `OpControlBarrier`. But Metal kernels return
//! early before a barrier, an edge group has spare invocations, and the SIMD groups of the emulated form exchange
//! values wherever they happen to be. So the function is cut at its *sync points*, which are its barriers and meetings,
//! into *segments*: regions without one, each with one entry. All threads go down one *spine*, which passes the sync
//! points and the segments in topological order. The variable `next` says which segment a thread runs next, and the
//! thread idles past the others. A thread that has returned idles to the end.
//!
//! Lanes that have diverged therefore run together again in the first block that their paths share, and the active
//! lanes of a meeting are those that run the segment after it.
//!
//! The spine has loops and *gates*, which skip a stretch that no thread will run. All threads must take them alike:
//!
//! | The source's branch depends on | The spine decides by |
//! |---|---|
//! | Constants, `constant` buffers, the group's position and loop counters | The same condition, which [`uniform`] repeats |
//! | Anything else | A vote |
//!
//! [`layout`] plans the spine, [`spine`] builds it, and [`exchange`] builds its meetings.
//!
//! **Needs** a reducible function without block parameters, whose barriers all have threadgroup scope.
//! **Leaves** every barrier on the spine, and no placeholder but `expire`. Branches and loops without a sync point stay
//! as they are, inside their segment. A definition may no longer dominate its uses.
//!
//! ```text
//! if id >= n { return }             if id >= n { next = FINISHED } else { a(); next = 1 }
//! a()                       =>      barrier
//! barrier                           if next == 1 { b(); next = FINISHED }
//! b()
//! ```

mod exchange;
mod expiry;
mod layout;
mod spine;
mod uniform;

use self::exchange::Exchange;
use self::layout::{Layout, SegmentEntry};
use super::variables::numbered_edge;
use crate::ir::{
    BlockId, Builder, Cfg, Dominators, Edge, Function, Interface, LocalId, Map, Op, Placeholder, Scope, Table,
    Terminator, Type, Value,
};
use crate::state::Memory;

/// The value of `next` in a thread that has returned. No segment has this number.
const FINISHED: u32 = u32::MAX;

/// For each block, the barrier or meeting that stood just before it.
type SyncPoints = Table<BlockId, Option<Value>>;

pub fn linearize(f: &mut Function, interface: &Interface, memory: &mut Memory) {
    let body = f.add_block();
    f.blocks[body] = std::mem::take(&mut f.blocks[Function::ENTRY]);
    f.blocks[Function::ENTRY].terminator = Terminator::Jump(Edge::to(body));
    let exchange = Exchange::new(f, memory);
    let sync_points = split_at_sync_points(f, exchange.as_ref());

    let cfg = Cfg::new(f);
    let dominators = Dominators::new(&cfg);
    let layout = Layout::new(f, &cfg, &dominators, &sync_points, interface, memory);
    let expiring = expiry::find(f, &dominators, &layout, &sync_points);

    let next = memory.locals.push(Type::I32);
    let ends = return_to_spine(f, &layout, next);
    spine::build(f, memory, layout, spine::Segments { next, ends, expiring }, exchange);
}

/// Takes each sync point out of its block, and starts a new block in its place.
fn split_at_sync_points(f: &mut Function, exchange: Option<&Exchange>) -> SyncPoints {
    let mut sync_points = SyncPoints::filled(f.blocks.len(), None);
    for block in f.block_order() {
        let insts = std::mem::take(&mut f.blocks[block].insts);
        let terminator = std::mem::take(&mut f.blocks[block].terminator);
        let b = &mut Builder::new(f, block);
        for value in insts {
            match (b.f.op(value), exchange) {
                // Lanes that have skipped a barrier wait for the others by idling.
                (Op::Placeholder(Placeholder::Meet), _) if b.f.args(value).is_empty() => {}
                (Op::Barrier(Scope::Threadgroup, _), _)
                | (Op::Placeholder(Placeholder::Meet | Placeholder::Combine(..)), _) => {
                    let after = b.f.add_block();
                    b.finish(Terminator::Jump(Edge::to(after)), after);
                    sync_points.push(Some(value));
                }
                (Op::Placeholder(Placeholder::Peek(_) | Placeholder::Combined(..)), Some(exchange)) => {
                    exchange.read(b, value);
                }
                _ => b.f.blocks[b.block].insts.push(value),
            }
        }
        b.f.blocks[b.block].terminator = terminator;
    }
    sync_points
}

/// Makes each edge that leaves a segment set `next`, and go back to the spine. Gives the block in which the spine goes
/// on after each segment.
fn return_to_spine(f: &mut Function, layout: &Layout, next: LocalId) -> Vec<BlockId> {
    let ends: Vec<BlockId> = layout.loop_of_segment.iter().map(|_| f.add_block()).collect();
    for &(block, segment) in &layout.blocks {
        let end = ends[segment as usize];
        if layout::is_for_spares(f, block) {
            f.blocks[block].insts.clear();
        }
        let mut terminator = std::mem::take(&mut f.blocks[block].terminator);
        if terminator.edges().is_empty() {
            terminator = Terminator::Jump(Edge::to(numbered_edge(f, next, FINISHED, end)));
        } else {
            // Edges to one segment share a block, so that their threads stay together.
            let mut leaving = Map::default();
            for edge in terminator.edges_mut() {
                let Some(SegmentEntry { number, heads_own_loop }) = layout.entries[edge.target] else { continue };
                if number != segment || !heads_own_loop {
                    *edge = Edge::to(*leaving.entry(number).or_insert_with(|| numbered_edge(f, next, number, end)));
                }
            }
        }
        f.blocks[block].terminator = terminator;
    }
    ends
}
