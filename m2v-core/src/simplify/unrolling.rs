//! Unrolls loops in full, for the passes that choose which.
//!
//! All iterations but the last are *peeled*: copied before the loop. The loop's own blocks run the last, so that its
//! values keep their uses. It takes loops whose one way out is their test at the bottom, and whose trip count follows from
//! constants.

use std::ops::Range;

use super::iterations::{BottomTestedLoop, Iteration};
use crate::analysis::loops::{Loops, OrderStep};
use crate::ir::{Block, BlockId, Builder, Cfg, Dominators, Edge, Function, Map, Predecessor, Table, Terminator, Value};

const MOST_COUNTERS: usize = 8;

/// Says whether to unroll a loop, which has these blocks.
pub type Filter<'a> = &'a dyn Fn(&Function, BottomTestedLoop, &[BlockId]) -> bool;

/// Takes the innermost of the wanted loops, while the function stays within `largest` instructions. Gives whether there
/// were any.
pub fn unroll_innermost(f: &mut Function, largest: usize, most_iterations: usize, is_wanted: Filter) -> bool {
    let cfg = Cfg::new(f);
    let size = |f: &Function, blocks: &[BlockId]| blocks.iter().map(|&block| f.blocks[block].insts.len() + 1).sum();
    let Some(mut room) = largest.checked_sub(size(f, &cfg.order)) else { return false };
    let dominators = Dominators::new(&cfg);
    let mut loops = BottomTestedLoop::all(f, &cfg, &dominators);
    if loops.is_empty() || !dominators.is_reducible() {
        return false;
    }
    let nest = Nest::new(f, &cfg);
    // An inner loop ends first.
    loops.sort_by_key(|found| (nest.ranges[found.header].end, nest.ranges[found.header].len()));
    let scratch = f.add_block();
    let mut unrolled: Vec<BottomTestedLoop> = Vec::new();
    for found in loops {
        let range = nest.ranges[found.header].clone();
        let body = &nest.order[range.clone()];
        let holds_unrolled = unrolled.last().is_some_and(|last| range.contains(&nest.ranges[last.header].start));
        f.charge_steps(body.len());
        if f.is_over_budget() || holds_unrolled || !is_wanted(f, found, body) || !nest.has_one_exit(f, found) {
            continue;
        }
        let Some(trips) = trip_count(f, scratch, found, most_iterations) else { continue };
        let Some(rest) = room.checked_sub((trips - 1) * size(f, body)) else { continue };
        room = rest;
        let mut entry = found.entry;
        for _ in 1..trips {
            entry = peel(f, found, body, entry);
        }
        unrolled.push(found);
    }
    // Only now, since one loop's way out may be the next one's way in.
    for found in &unrolled {
        found.remove_back_edge(f);
    }
    !unrolled.is_empty()
}

/// The blocks in an order in which each loop is a range that starts with its header.
struct Nest {
    order: Vec<BlockId>,
    /// For a header its loop. For any other block only the start means something, which is its position.
    ranges: Table<BlockId, Range<usize>>,
}

impl Nest {
    fn new(f: &Function, cfg: &Cfg) -> Self {
        let mut nest = Self { order: Vec::new(), ranges: Table::filled(f.blocks.len(), 0..0) };
        for step in Loops::new(f, cfg).contiguous_order(cfg) {
            match step {
                OrderStep::Block(block) => {
                    nest.ranges[block].start = nest.order.len();
                    nest.order.push(block);
                }
                OrderStep::LoopEnd(header) => nest.ranges[header].end = nest.order.len(),
            }
        }
        nest
    }

    /// Whether the loop is left at its test, and nowhere else.
    fn has_one_exit(&self, f: &Function, of: BottomTestedLoop) -> bool {
        let range = &self.ranges[of.header];
        // A block that peeling has made is not in the table.
        let is_inside = |edge: &Edge| self.ranges.get(edge.target).is_some_and(|own| range.contains(&own.start));
        self.order[range.clone()].iter().all(|&block| {
            let exits = f.blocks[block].terminator.edges().iter().filter(|edge| !is_inside(edge)).count();
            exits == usize::from(block == of.back.block)
        })
    }
}

/// How often the loop runs, if that follows from constants.
fn trip_count(f: &mut Function, scratch: BlockId, of: BottomTestedLoop, most: usize) -> Option<usize> {
    let params = &f.blocks[of.header].params;
    // Only the integers that start as constants can be counters.
    let is_counter =
        |&position: &usize| f.ty(params[position]).is_int() && f.bits_of(f.edge(of.entry).args[position]).is_some();
    let counters: Vec<usize> = (0..params.len()).filter(is_counter).take(MOST_COUNTERS).collect();
    let pairs = |edge: &Edge| Vec::from_iter(counters.iter().map(|&position| (params[position], edge.args[position])));
    let (mut known, next) = (pairs(f.edge(of.entry)), pairs(f.edge(of.back)));
    for trips in 1..=most {
        if !Iteration::new(f, scratch, &known).goes_on(of)? {
            return Some(trips);
        }
        let step = |&(param, next): &(Value, Value)| Some((param, Iteration::new(f, scratch, &known).constant(next)?));
        known = next.iter().filter_map(step).collect();
    }
    None
}

/// Puts a copy of one iteration on the edge `entry`, and gives the edge that now enters the loop.
fn peel(f: &mut Function, of: BottomTestedLoop, body: &[BlockId], entry: Predecessor) -> Predecessor {
    let blocks: Map<BlockId, BlockId> = body.iter().map(|&block| (block, f.add_block())).collect();
    let start = std::mem::replace(f.edge_mut(entry), Edge::to(blocks[&of.header])).args;
    let mut values: Map<Value, Value> = f.blocks[of.header].params.iter().copied().zip(start).collect();
    for &block in body {
        let Block { params, insts, mut terminator } = f.blocks[block].clone();
        if block != of.header {
            values.extend(params.into_iter().map(|param| (param, f.add_param(blocks[&block], f.ty(param)))));
        }
        let b = &mut Builder::new(f, blocks[&block]);
        for value in insts {
            let args: Vec<Value> = b.f.args(value).iter().map(|arg| *values.get(arg).unwrap_or(arg)).collect();
            b.location = b.f.values[value].location;
            values.insert(value, b.op(b.f.op(value), b.ty(value), &args));
        }
        terminator.for_each_value(|value| *value = *values.get(value).unwrap_or(value));
        if block == of.back.block {
            terminator = Terminator::Jump(Edge::new(of.header, terminator.edges()[of.back.edge as usize].args.clone()));
        } else {
            for edge in terminator.edges_mut() {
                edge.target = blocks[&edge.target];
            }
        }
        f.blocks[blocks[&block]].terminator = terminator;
    }
    Predecessor { block: blocks[&of.back.block], edge: 0 }
}
