//! Leaves as few meetings and SIMD barriers as it can. Outside the native form, each makes the whole threadgroup wait.
//!
//! Independent meetings of one kind in one block become one meeting. Then [`needless_barriers`] go.
//!
//! **Needs** memory to be reached through views, and a schedule other than the rounds.
//! **Leaves** no meeting of more than [`MOST_WORDS`] words. It changes no edge.
//!
//! ```text
//! meet a                       b = bitcast y
//! x = peek.0 lane              meet a, b
//! b = bitcast y         =>     x = peek.0 lane
//! meet b                       z = peek.1 lane
//! z = peek.0 lane
//! ```

use super::needless_barriers;
use crate::ir::{Behaviour, BlockId, Function, Machine, Op, Placeholder, Scan, Table, Value};
use crate::state::{Memory, SharedLength, Storage};

/// The most shared memory that meetings take for each thread.
pub const MOST_WORDS: u32 = 4;
/// What is left of the 16 KiB that every device has, once 256 threads have taken the most, and votes and totals theirs.
const ROOMY_BYTES: u32 = 16384 - 256 * 4 * MOST_WORDS - 520;

pub fn thin_out(f: &mut Function, memory: &Memory) {
    if f.holds(|inst| matches!(inst.op, Op::Placeholder(Placeholder::Meet | Placeholder::Combine(..)))) {
        merge_all_meetings(f, memory);
    }
    // Afterwards, since the meetings that remain order memory too.
    needless_barriers::remove(f, memory);
}

fn merge_all_meetings(f: &mut Function, memory: &Memory) {
    let Survey { widest, leaves_cells } = Survey::of(f);
    // Two sets of half the words cost no more barriers than one set of all.
    let wanted = if leaves_cells && widest <= MOST_WORDS / 2 { MOST_WORDS / 2 } else { MOST_WORDS };
    let most_words = if has_room(memory) { wanted } else { widest };
    let mut waits_for = Table::filled(f.values.len(), Value::NONE);
    let mut first_words = Table::filled(f.blocks.len(), 0);
    for block in f.block_order() {
        let first_word = merge_meetings(f, block, most_words as usize, first_words[block], &mut waits_for);
        // A meeting's reads may go on in the blocks after it.
        for edge in f.blocks[block].terminator.edges() {
            first_words[edge.target] = first_word;
        }
    }
}

/// What a function's meetings need.
pub struct Survey {
    /// The most words of one.
    pub widest: u32,
    /// After some of them, lanes read the cells that the next one writes.
    pub leaves_cells: bool,
}

impl Survey {
    pub fn of(f: &Function) -> Self {
        let mut survey = Self { widest: 0, leaves_cells: false };
        for block in f.block_order() {
            for &value in f.blocks[block].insts.iter().filter(|&&value| is_meeting(f, value)) {
                survey.widest = survey.widest.max(f.args(value).len() as u32);
                survey.leaves_cells |= !matches!(f.op(value), Op::Placeholder(Placeholder::Combine(_, Scan::Whole)));
            }
        }
        survey
    }
}

/// Whether the kernel's own threadgroup memory is so small that meetings may take more than they must.
pub fn has_room(memory: &Memory) -> bool {
    let mut bytes = 0u32;
    for view in memory.views.values() {
        match memory.storages[view.storage] {
            Storage::Shared(SharedLength::Elements(count)) => {
                bytes = bytes.saturating_add(count.saturating_mul(view.element.store_size()));
            }
            Storage::Shared(_) => return false,
            _ => {}
        }
    }
    bytes <= ROOMY_BYTES
}

/// A `meet` without words only marks a place for the rounds.
pub(super) fn is_meeting(f: &Function, value: Value) -> bool {
    matches!(f.op(value), Op::Placeholder(Placeholder::Meet | Placeholder::Combine(..))) && !f.args(value).is_empty()
}

/// `first_word` is where the words of the latest meeting lie in the one that it has joined, and the result is the same
/// at the block's end. `waits_for` has the meeting, if any, that each instruction must stay behind.
fn merge_meetings(
    f: &mut Function,
    block: BlockId,
    most_words: usize,
    mut first_word: u8,
    waits_for: &mut Table<Value, Value>,
) -> u8 {
    let mut insts: Vec<Value> = Vec::with_capacity(f.blocks[block].insts.len());
    // The position in `insts` of the meeting that others may join.
    let mut open: Option<usize> = None;
    let mut follows_effect = false;
    for value in std::mem::take(&mut f.blocks[block].insts) {
        let meeting = open.map_or(Value::FILLER, |position| insts[position]);
        let is_dependent = f.args(value).iter().any(|&arg| waits_for[arg] == meeting);
        if is_meeting(f, value) {
            let words = [f.args(meeting), f.args(value)].concat();
            let can_join = f.op(meeting) == f.op(value) && !is_dependent && words.len() <= most_words;
            if let Some(position) = open.filter(|_| can_join) {
                first_word = f.args(meeting).len() as u8;
                f.redefine(meeting, f.op(meeting), f.ty(meeting), &words, f.values[meeting].location);
                let since = insts.split_off(position);
                insts.extend(since.iter().filter(|&&other| waits_for[other] != meeting));
                open = Some(insts.len());
                insts.extend(since.iter().filter(|&&other| waits_for[other] == meeting));
            } else {
                (open, follows_effect, first_word) = (Some(insts.len()), false, 0);
                waits_for[value] = value;
                insts.push(value);
            }
            continue;
        }
        let can_move = match &mut f.values[value].op {
            Op::Placeholder(Placeholder::Peek(word) | Placeholder::Combined(word, _)) => {
                *word += first_word;
                false
            }
            Op::Barrier(..) => {
                open = None;
                false
            }
            Op::Machine(Machine::Read(_)) => !follows_effect,
            op => {
                follows_effect |= op.behaviour() == Behaviour::Effect;
                op.behaviour() == Behaviour::Pure
            }
        };
        if is_dependent || !can_move {
            waits_for[value] = meeting;
        }
        insts.push(value);
    }
    f.blocks[block].insts = insts;
    first_word
}
