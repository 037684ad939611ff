//! Removes the SIMD barriers that order nothing. Kernels have many that are only hints to Apple's compiler.
//!
//! A barrier goes if it names no memory but the threadgroup's, and no access before it conflicts with one after it,
//! short of the next places where the whole threadgroup waits. Accesses to one buffer count too, although such a barrier
//! promises nothing of them: on a Mac, kernels that forget the flag still work.

use super::meetings::is_meeting;
use crate::ir::{BlockId, Cfg, Function, Machine, Memories, Op, Scope, Table, ViewId};
use crate::state::{Memory, Storage};

/// The storages that some code reads and writes, as a bit for each. Storages may share a bit.
#[derive(Clone, Copy, Default, PartialEq)]
struct Touched {
    read: u64,
    written: u64,
}

impl Touched {
    fn with(self, other: Self) -> Self {
        Self { read: self.read | other.read, written: self.written | other.written }
    }

    fn conflicts_with(self, other: Self) -> bool {
        self.written & (other.read | other.written) | self.read & other.written != 0
    }
}

#[derive(Clone, Copy)]
enum Event {
    Accesses(Touched),
    /// A barrier that stays, or a meeting.
    Wait,
    /// A barrier that may go, at this position in its block.
    Candidate(usize),
}

/// What has been touched since the last wait, once `event` has followed.
fn and_then(so_far: Touched, event: &Event) -> Touched {
    match *event {
        Event::Accesses(touched) => so_far.with(touched),
        Event::Wait => Touched::default(),
        Event::Candidate(_) => so_far,
    }
}

fn is_candidate(op: Op) -> bool {
    matches!(op, Op::Barrier(Scope::SimdGroup, memories) if Memories::THREADGROUP.contains(memories))
}

pub(super) fn remove(f: &mut Function, memory: &Memory) {
    if !f.holds(|inst| is_candidate(inst.op)) {
        return;
    }
    let cfg = Cfg::new(f);
    let events = events(f, &cfg, memory);
    let (before, after) = spread(f, &cfg, &events);
    for &block in &cfg.order {
        // What follows each candidate, the last one first.
        let mut following = Vec::new();
        let mut later = after[block];
        for event in events[block].iter().rev() {
            if let Event::Candidate(_) = event {
                following.push(later);
            }
            later = and_then(later, event);
        }
        let mut needless = Vec::new();
        let mut earlier = before[block];
        for event in &events[block] {
            earlier = and_then(earlier, event);
            let Event::Candidate(position) = *event else { continue };
            if following.pop().is_some_and(|later| earlier.conflicts_with(later)) {
                earlier = Touched::default();
            } else {
                needless.push(position);
            }
        }
        if !needless.is_empty() {
            let mut positions = 0..;
            f.blocks[block]
                .insts
                .retain(|_| positions.next().is_some_and(|position| needless.binary_search(&position).is_err()));
        }
    }
}

fn events(f: &Function, cfg: &Cfg, memory: &Memory) -> Table<BlockId, Vec<Event>> {
    let mut last_bit = 1u64;
    let mut bit_of_storage = Table::filled(memory.storages.len(), 0);
    for (id, storage) in memory.storages.iter() {
        if !matches!(storage, Storage::Thread { .. } | Storage::Constants { .. }) {
            last_bit = last_bit.rotate_left(1);
            bit_of_storage[id] = last_bit;
        }
    }
    let bit = |view: ViewId| bit_of_storage[memory.views[view].storage];

    let mut events = Table::filled(f.blocks.len(), Vec::new());
    for &block in &cfg.order {
        let mut touched = Touched::default();
        for (position, &value) in f.blocks[block].insts.iter().enumerate() {
            let event = match f.op(value) {
                Op::Machine(Machine::Read(view)) => {
                    touched.read |= bit(view);
                    continue;
                }
                Op::Machine(Machine::Write(view) | Machine::Atomic(view, _)) => {
                    touched.written |= bit(view);
                    continue;
                }
                op @ Op::Barrier(..) if is_candidate(op) => Event::Candidate(position),
                Op::Barrier(..) => Event::Wait,
                Op::Placeholder(_) if is_meeting(f, value) => Event::Wait,
                _ => continue,
            };
            events[block].extend([Event::Accesses(std::mem::take(&mut touched)), event]);
        }
        if touched != Touched::default() {
            events[block].push(Event::Accesses(touched));
        }
    }
    events
}

/// What may be touched on the way to the start of each block, and on the way from its end.
fn spread(
    f: &Function,
    cfg: &Cfg,
    events: &Table<BlockId, Vec<Event>>,
) -> (Table<BlockId, Touched>, Table<BlockId, Touched>) {
    let [mut before, mut after] = [(); 2].map(|()| Table::filled(f.blocks.len(), Touched::default()));
    // A block comes up again only when its set has grown, which happens at most once for each bit.
    let add = |sets: &mut Table<BlockId, Touched>, block, more: Touched, pending: &mut Vec<BlockId>| {
        if sets[block].with(more) != sets[block] {
            sets[block] = sets[block].with(more);
            pending.push(block);
        }
    };
    let mut pending: Vec<BlockId> = cfg.order.iter().rev().copied().collect();
    while let Some(block) = pending.pop() {
        let at_end = events[block].iter().fold(before[block], and_then);
        for edge in f.blocks[block].terminator.edges() {
            add(&mut before, edge.target, at_end, &mut pending);
        }
    }
    pending.clone_from(&cfg.order);
    while let Some(block) = pending.pop() {
        let at_start = events[block].iter().rfold(after[block], and_then);
        for source in cfg.predecessors(block) {
            add(&mut after, source.block, at_start, &mut pending);
        }
    }
    (before, after)
}
