//! Replaces each switch by a binary search on its selector.
//!
//! naga has WGSL's switch, in which `break` leaves only the switch. It turns a case's branch to the end of a loop into
//! such a break, and lets a case that shares the default's block fall through to the next case.
//!
//! **Needs** a reducible function without block parameters, since making it so adds switches. **Leaves** none.
//!
//! ```text
//! switch x, default d, 0 a, 1 b    =>    if x < 1 { a } else if x < 2 { b } else { d }
//! ```

use crate::ir::{BlockId, Builder, Edge, Function, IntCompare, Terminator, Value};

/// The selectors from `start` up to the next range's start take one edge.
struct Range<'e> {
    start: u64,
    edge: &'e Edge,
}

pub fn lower(f: &mut Function) {
    for block in f.block_order() {
        if let Terminator::Switch { value, cases, edges } = &f.blocks[block].terminator {
            let (selector, cases, edges) = (*value, cases.clone(), edges.clone());
            search(f, block, selector, &ranges(&cases, &edges));
        }
    }
}

/// Ranges that cover every selector, in order. The first edge is the default.
fn ranges<'e>(cases: &[u64], edges: &'e [Edge]) -> Vec<Range<'e>> {
    // A selector has 32 bits, which leaves room for the case's position.
    let mut sorted: Vec<u64> = (1..).zip(cases).map(|(position, case)| case << 32 | position).collect();
    sorted.sort_unstable();
    let mut ranges: Vec<Range> = Vec::new();
    let mut add = |start, edge: &'e Edge| {
        if ranges.last().is_none_or(|last| last.edge.target != edge.target) {
            ranges.push(Range { start, edge });
        }
    };
    let mut next = 0;
    for entry in sorted {
        let case = entry >> 32;
        if case > next {
            add(next, &edges[0]);
        }
        if case >= next {
            add(case, &edges[entry as u32 as usize]);
        }
        next = case + 1;
    }
    if next <= u32::MAX.into() {
        add(next, &edges[0]);
    }
    ranges
}

/// Ends `block` with the search among `ranges`.
fn search(f: &mut Function, block: BlockId, selector: Value, ranges: &[Range]) {
    if let [only] = ranges {
        f.blocks[block].terminator = Terminator::Jump(only.edge.clone());
        return;
    }
    let (lower, upper) = ranges.split_at(ranges.len() / 2);
    let is_lower = Builder::new(f, block).compare_const(IntCompare::ULt, selector, upper[0].start);
    let edges = [lower, upper].map(|half| match half {
        [only] => only.edge.clone(),
        _ => {
            let next = f.add_block();
            search(f, next, selector, half);
            Edge::to(next)
        }
    });
    f.blocks[block].terminator = Terminator::Branch(is_lower, edges);
}
