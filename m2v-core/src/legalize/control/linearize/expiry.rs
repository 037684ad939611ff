//! Finds the values that pass from one segment to another within a single iteration of the spine.
//!
//! `repair` keeps such a value in a variable. A driver sees that a thread may skip the segment which sets it, and would
//! hold the old value in a register all round the loop. An `expire` before that segment tells it not to.

use super::SyncPoints;
use super::layout::Layout;
use crate::ir::{BlockId, Dominators, Function, Table, Value};

#[derive(Clone, Copy, PartialEq)]
enum Life {
    OneSegment,
    OneIteration,
    Longer,
}

/// The values to expire before each segment.
pub fn find(f: &Function, dominators: &Dominators, layout: &Layout, sync_points: &SyncPoints) -> Vec<Vec<Value>> {
    let mut expiring = vec![Vec::new(); layout.loop_of_segment.len()];
    let in_loops = || layout.blocks.iter().filter(|&&(_, segment)| layout.loop_of_segment[segment as usize].is_some());
    if in_loops().next().is_none() {
        return expiring;
    }
    let mut homes: Table<Value, Option<(BlockId, u32)>> = Table::filled(f.values.len(), None);
    for &(block, segment) in in_loops() {
        for &value in f.blocks[block].insts.iter().filter(|&&value| !layout.uniform.is_counter(value)) {
            homes[value] = Some((block, segment));
        }
    }

    let mut lives = Table::filled(f.values.len(), Life::OneSegment);
    for &(block, segment) in &layout.blocks {
        let mut note_use = |value: Value| {
            let Some((home, home_segment)) = homes[value] else { return };
            let Some(header) = layout.loop_of_segment[home_segment as usize] else { return };
            // `reducible` may have put an iteration between the two.
            if !layout.segments_of_loop[header].contains(&segment) || !dominators.dominates(home, block) {
                lives[value] = Life::Longer;
            } else if segment != home_segment && lives[value] == Life::OneSegment {
                lives[value] = Life::OneIteration;
            }
        };
        for &value in f.blocks[block].insts.iter().chain(&sync_points[block]) {
            f.visit_args(value, &mut note_use);
        }
        if let Some(operand) = f.blocks[block].terminator.operand() {
            note_use(operand);
        }
    }
    for &(block, segment) in in_loops() {
        let values = f.blocks[block].insts.iter().filter(|&&value| lives[value] == Life::OneIteration);
        expiring[segment as usize].extend(values);
    }
    expiring
}
