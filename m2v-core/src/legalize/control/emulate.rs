//! Runs SIMD groups without subgroups, by turning the function, or one stretch of it, into a loop of *rounds*.
//!
//! It is slower than [`linearize`](super::linearize), but lets each SIMD group go on while another waits.
//!
//! The emulated form has only workgroup barriers, which every thread must execute. Yet each SIMD group, and each lane
//! in it, may take its own path through the function. So a thread never waits where the source does. It notes where
//! it stands, goes to the one *meeting* block, which holds the only real barriers, and is resumed from a switch.
//!
//! A *sync point* is a barrier, or a `meet` that [`simd`](crate::legalize::simd) has left. A thread's *key* names the
//! point at which it waits. One round goes like this:
//!
//! 1. Each thread that may go on runs to its next sync point, and sets its key.
//! 2. In each SIMD group, the lanes with the lowest key are *chosen*. They write the words that they exchange.
//! 3. Chosen lanes at a SIMD point go on. Those at a threadgroup barrier go on only if no group is at a SIMD point.
//!
//! Finished threads keep coming to the meeting until all have finished.
//!
//! Keys follow a topological order in which each loop is contiguous. Choosing the lowest therefore lets lanes that
//! lag behind catch up, and lanes that have diverged run together again. A loop that holds a SIMD point gets an empty
//! one on its back edge, or the lanes that start the next iteration would have the lowest key and run ahead.
//!
//! **Needs** a reducible function without block parameters.
//! **Leaves** no `meet` or `peek`, and no barrier but one at the start and two in the meeting. A definition may no
//! longer dominate its uses.
//!
//! ```text
//! a()                        resume_at = START
//! active = meet x            loop {
//! y = peek lane        =>        switch resume_at {
//! b(y)                               START: a(); word = x; key = 2
//!                                    2:     y = exchanged[lane]; b(y); key = FINISHED
//!                                }
//!                                the meeting, which sets resume_at, or returns if all keys are FINISHED
//!                            }
//! ```

use spirv::BuiltIn;

use super::flatten::Region;
use super::variables::{get, numbered_edge, set, set_number};
use crate::analysis::loops::{Loops, OrderStep};
use crate::error::{Error, Result};
use crate::ir::{
    Atomic, BlockId, Builder, Cfg, Dominators, Edge, Function, IntCompare, LocalId, Machine, Memories, Op, Placeholder,
    Scope, Sign, Terminator, Type, Value, ViewId,
};
use crate::limits;
use crate::state::Memory;

// A key is twice the number of its sync point, plus `AT_BARRIER` if that is a threadgroup barrier.
const AT_BARRIER: u32 = 1;
const START: u32 = 0;
const FINISHED: u32 = u32::MAX;

/// The most SIMD groups in a threadgroup.
const MOST_GROUPS: u32 = 32;

// Threads agree through *control words* in shared memory. There are two sets of them, for odd and even rounds, so that
// one can be cleared while the other is in use. These are the positions within a set.
/// For each SIMD group, the lowest key of its lanes.
const EARLIEST: u32 = 0;
/// For each SIMD group, a bit for each chosen lane.
const ACTIVE: u32 = MOST_GROUPS;
/// Bit 0 says that some group is at a SIMD point, and bit 1 that some group is at a threadgroup barrier.
const WAITING: u32 = 2 * MOST_GROUPS;
const SET_WORDS: u32 = WAITING + 1;

/// Gives the region that threads run between meetings. It starts at the switch that resumes each thread.
pub fn emulate(f: &mut Function, memory: &mut Memory) -> Result<Region> {
    let body = f.add_block();
    f.blocks[body] = std::mem::take(&mut f.blocks[Function::ENTRY]);
    f.blocks[Function::ENTRY].terminator = Terminator::Jump(Edge::to(body));
    let end = f.add_block();
    f.blocks[end].terminator = Terminator::Return(None);
    go_in_rounds(f, memory, Function::ENTRY, body, end)
}

/// Takes only the code between `enterrounds` and `leaverounds`. The threads that reach the latter go on together once
/// all have finished the rounds. The function may then be irreducible.
pub fn emulate_stretch(f: &mut Function, memory: &mut Memory) -> Result<()> {
    let Some((start, body)) = split_at(f, Placeholder::EnterRounds) else { return Ok(()) };
    let [end, finished] = [(); 2].map(|()| f.add_block());
    f.blocks[finished].terminator = Terminator::Return(None);
    f.blocks[end].terminator = Terminator::Jump(Edge::to(finished));
    if let Some((last, rest)) = split_at(f, Placeholder::LeaveRounds) {
        let goes_on = memory.locals.push(Type::I32);
        set_number(f, start, goes_on, 0);
        set_number(f, last, goes_on, 1);
        f.blocks[last].terminator = Terminator::Return(None);
        let b = &mut Builder::new(f, end);
        let goes_on = get(b, goes_on, Type::I32);
        let goes_on = b.compare_const(IntCompare::Ne, goes_on, 0);
        b.finish(Terminator::Branch(goes_on, [Edge::to(rest), Edge::to(finished)]), rest);
    }
    go_in_rounds(f, memory, start, body, end).map(drop)
}

/// Replaces a marker by a jump to a new block. Gives the blocks on both sides.
fn split_at(f: &mut Function, marker: Placeholder) -> Option<(BlockId, BlockId)> {
    let find =
        |block| Some((block, f.blocks[block].insts.iter().position(|&value| f.op(value) == Op::Placeholder(marker))?));
    let (block, position) = f.block_order().into_iter().find_map(find)?;
    let rest = f.add_block();
    f.blocks[rest].insts = f.blocks[block].insts.split_off(position + 1);
    f.blocks[block].insts.pop();
    f.blocks[rest].terminator = std::mem::replace(&mut f.blocks[block].terminator, Terminator::Jump(Edge::to(rest)));
    Some((block, rest))
}

/// `start` jumps to `body`, which dominates all that it leads to. When every thread has returned, all go to `end`.
fn go_in_rounds(f: &mut Function, memory: &mut Memory, start: BlockId, body: BlockId, end: BlockId) -> Result<Region> {
    let order = order_with_latches(f, body);

    let mut word_count = 0;
    let mut memories = Memories::THREADGROUP;
    for &value in order.iter().flat_map(|&block| &f.blocks[block].insts) {
        match f.op(value) {
            Op::Placeholder(Placeholder::Meet) => word_count = word_count.max(f.args(value).len() as u32),
            // The real barriers stand in for all of these, so they order every memory that one of them names.
            Op::Barrier(_, more) | Op::Fence(_, more) => memories = memories.with(more),
            _ => {}
        }
    }
    let mut rounds = Rounds::new(f, memory, start, word_count, memories);
    let mut cases = vec![START.into()];
    // A thread that must wait takes the default edge, straight back to the meeting.
    let mut edges = vec![Edge::to(rounds.meeting), Edge::to(body)];
    for block in order {
        rounds.split(f, block, &mut cases, &mut edges);
    }
    if cases.len() > limits::SWITCH_CASES {
        return Err(Error::limit("SIMD operations and barriers in the emulated form", limits::SWITCH_CASES as u64));
    }
    let resume = f.add_block();
    let value = get(&mut Builder::new(f, resume), rounds.resume_at, Type::I32);
    f.blocks[resume].terminator = Terminator::Switch { value, cases, edges };
    rounds.start(&mut Builder::new(f, start), resume);
    rounds.meet(&mut Builder::new(f, rounds.meeting), resume, end);
    Ok(Region { start: resume, stop: Some(rounds.meeting) })
}

fn is_simd_point(op: Op) -> bool {
    matches!(op, Op::Placeholder(Placeholder::Meet) | Op::Barrier(Scope::SimdGroup, _))
}

/// The blocks from `body` on in topological order, with each loop contiguous. A loop that holds a SIMD point gets a
/// new last block, which all its back edges pass and which is a SIMD point too.
fn order_with_latches(f: &mut Function, body: BlockId) -> Vec<BlockId> {
    let cfg = Cfg::new(f);
    let loops = Loops::new(f, &cfg);
    let holds_simd_point =
        loops.holding(&cfg, |block| f.blocks[block].insts.iter().any(|&value| is_simd_point(f.op(value))));
    let dominators = Dominators::new(&cfg);
    let mut order = Vec::new();
    for step in loops.contiguous_order(&cfg) {
        match step {
            OrderStep::Block(block) | OrderStep::LoopEnd(block) if !dominators.dominates(body, block) => {}
            OrderStep::Block(block) => order.push(block),
            OrderStep::LoopEnd(header) if holds_simd_point[header] => {
                let latch = f.add_block();
                Builder::new(f, latch).effect(Op::Barrier(Scope::SimdGroup, Memories::THREADGROUP), &[]);
                f.blocks[latch].terminator = Terminator::Jump(Edge::to(header));
                for &source in cfg.predecessors(header) {
                    if cfg.rank(source.block) >= cfg.rank(header) {
                        f.edge_mut(source).target = latch;
                    }
                }
                order.push(latch);
            }
            OrderStep::LoopEnd(_) => {}
        }
    }
    order
}

/// The memory and the variables of the loop.
struct Rounds {
    meeting: BlockId,
    /// What the real barriers order.
    memories: Memories,
    /// Both sets of control words.
    control: ViewId,
    /// A copy of each thread's `words`, from the last round in which it was chosen.
    exchanged: ViewId,
    /// The thread's index in its threadgroup.
    thread: Value,
    /// The sync point at which the thread waits.
    key: LocalId,
    /// The operands of the `meet` at which it waits.
    words: Vec<LocalId>,
    /// Where this round's control words start: at 0 or at `SET_WORDS`.
    set_start: LocalId,
    /// The thread's key if it goes on in this round, and otherwise `FINISHED`.
    resume_at: LocalId,
    /// The lanes of its group that were chosen, which is the result of a `meet`.
    active: LocalId,
}

impl Rounds {
    fn new(f: &mut Function, memory: &mut Memory, start: BlockId, word_count: u32, memories: Memories) -> Self {
        let control = memory.shared_words(2 * SET_WORDS);
        let exchanged = memory.exchanged_words(word_count);
        let [key, set_start, resume_at, active] = [(); 4].map(|()| memory.locals.push(Type::I32));
        let words = (0..word_count).map(|_| memory.locals.push(Type::I32)).collect();
        let thread = Builder::new(f, start).builtin(BuiltIn::LocalInvocationIndex, 0);
        Self { meeting: f.add_block(), memories, control, exchanged, thread, key, words, set_start, resume_at, active }
    }

    /// The position of one of a thread's words in `exchanged`.
    fn word_index(&self, b: &mut Builder, thread: Value, word: u32) -> Value {
        let first = b.mul_const(thread, self.words.len() as u64);
        b.add_const(first, word.into())
    }

    /// Ends the block at each of its sync points. The code after one goes into a new block, which is added to the
    /// `cases` and `edges` of the switch that resumes threads.
    fn split(&mut self, f: &mut Function, block: BlockId, cases: &mut Vec<u64>, edges: &mut Vec<Edge>) {
        let insts = std::mem::take(&mut f.blocks[block].insts);
        let terminator = std::mem::take(&mut f.blocks[block].terminator);
        let b = &mut Builder::new(f, block);
        for value in insts {
            let op = b.f.op(value);
            if is_simd_point(op) || matches!(op, Op::Barrier(..)) {
                let key = 2 * cases.len() as u32 + if is_simd_point(op) { 0 } else { AT_BARRIER };
                for (position, &word) in self.words.iter().enumerate().take(b.f.args(value).len()) {
                    set(b, word, b.f.arg(value, position));
                }
                set_number(b.f, b.block, self.key, key);
                let resumed = b.f.add_block();
                b.finish(Terminator::Jump(Edge::to(self.meeting)), resumed);
                cases.push(key.into());
                edges.push(Edge::to(resumed));
            }
            match op {
                Op::Barrier(..) => continue,
                Op::Placeholder(Placeholder::Meet) => {
                    b.f.redefine(value, Op::Machine(Machine::Get(self.active)), Type::I32, &[], b.location)
                }
                Op::Placeholder(Placeholder::Peek(word)) => {
                    let first = b.and_const(self.thread, !31);
                    let thread = b.add(first, b.f.arg(value, 0));
                    let index = self.word_index(b, thread, word.into());
                    b.f.redefine(value, Op::Machine(Machine::Read(self.exchanged)), Type::I32, &[index], b.location);
                }
                _ => {}
            }
            b.f.blocks[b.block].insts.push(value);
        }
        b.f.blocks[b.block].terminator = match terminator {
            Terminator::Return(_) | Terminator::Unreachable => {
                Terminator::Jump(Edge::to(numbered_edge(b.f, self.key, FINISHED, self.meeting)))
            }
            terminator => terminator,
        };
    }

    /// The positions of this thread's `EARLIEST`, `ACTIVE` and `WAITING` words in one set.
    fn control_words(&self, b: &mut Builder, set_start: Value) -> [Value; 3] {
        let group = b.lshr_const(self.thread, 5);
        let own = b.add(set_start, group);
        [b.add_const(own, EARLIEST.into()), b.add_const(own, ACTIVE.into()), b.add_const(set_start, WAITING.into())]
    }

    /// Resets one set of control words. The first thread that shares a word writes it.
    fn clear(&self, b: &mut Builder, set_start: Value) {
        let lane = b.and_const(self.thread, 31);
        let [leads_group, leads_all] = [lane, self.thread].map(|index| b.compare_const(IntCompare::Eq, index, 0));
        let writes = [(FINISHED, leads_group), (0, leads_group), (0, leads_all)];
        for (index, (value, condition)) in self.control_words(b, set_start).into_iter().zip(writes) {
            let value = b.i32(value);
            b.write_word_if(condition, self.control, index, value);
        }
    }

    fn barrier(&self, b: &mut Builder) {
        b.effect(Op::Barrier(Scope::Threadgroup, self.memories), &[]);
    }

    /// Ends the block before the rounds.
    fn start(&self, b: &mut Builder, resume: BlockId) {
        let zero = b.i32(0);
        self.clear(b, zero);
        set(b, self.set_start, zero);
        set_number(b.f, b.block, self.resume_at, START);
        self.barrier(b);
        b.finish(Terminator::Jump(Edge::to(resume)), resume);
    }

    /// Fills the meeting block.
    fn meet(&self, b: &mut Builder, resume: BlockId, end: BlockId) {
        let atomic = |b: &mut Builder, op, index, value| {
            b.push(Op::Machine(Machine::Atomic(self.control, op)), Type::I32, &[index, value])
        };
        let key = get(b, self.key, Type::I32);
        let set_start = get(b, self.set_start, Type::I32);
        let one = b.i32(1);
        let [earliest_at, active_at, waiting_at] = self.control_words(b, set_start);

        // Find the lowest key of each group.
        atomic(b, Atomic::Min(Sign::Unsigned), earliest_at, key);
        self.barrier(b);

        // The lanes that have it publish their words, their bit and the kind of their sync point.
        let earliest = b.read_word(self.control, earliest_at);
        let is_earliest = b.compare(IntCompare::Eq, key, earliest);
        let unfinished = b.compare_const(IntCompare::Ne, key, FINISHED.into());
        let chosen = b.and(is_earliest, unfinished);
        let kind = b.and_const(key, AT_BARRIER.into());
        let flag = b.shl(one, kind);
        b.if_then(chosen, |b| {
            let always = b.bool(true);
            for (word, &local) in (0..).zip(&self.words) {
                let index = self.word_index(b, self.thread, word);
                let value = get(b, local, Type::I32);
                b.write_word_if(always, self.exchanged, index, value);
            }
            let lane = b.and_const(self.thread, 31);
            let bit = b.shl(one, lane);
            atomic(b, Atomic::Or, active_at, bit);
            atomic(b, Atomic::Or, waiting_at, flag);
        });
        let other_start = b.xor_const(set_start, SET_WORDS.into());
        self.clear(b, other_start);
        set(b, self.set_start, other_start);
        self.barrier(b);

        // Decide whether this thread goes on. If no lane at all was chosen, every thread has finished.
        let active = b.read_word(self.control, active_at);
        let waiting = b.read_word(self.control, waiting_at);
        set(b, self.active, active);
        let at_simd_point = b.compare_const(IntCompare::Eq, kind, 0);
        let all_alike = b.compare(IntCompare::Eq, waiting, flag);
        let released = b.or(at_simd_point, all_alike);
        let goes_on = b.and(chosen, released);
        let nowhere = b.i32(FINISHED);
        let resume_at = b.select(goes_on, key, nowhere);
        set(b, self.resume_at, resume_at);
        let again = b.compare_const(IntCompare::Ne, waiting, 0);
        b.finish(Terminator::Branch(again, [Edge::to(resume), Edge::to(end)]), end);
    }
}
