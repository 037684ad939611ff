//! Builds the spine that [`layout`](super::layout) has planned.

use std::ops::Range;

use spirv::BuiltIn;

use super::exchange::Exchange;
use super::layout::{Condition, Layout, Part, Test, Trips};
use super::uniform::{Counter, Uniform};
use crate::ir::{
    Atomic, BlockId, Builder, Edge, Function, IntCompare, LocalId, Machine, Memories, Op, Placeholder, Scope, Table,
    Terminator, Type, Unroll, Value, ViewId,
};
use crate::legalize::control::variables::{get, set};
use crate::state::Memory;

/// What the spine needs to know of the segments, by their numbers.
pub struct Segments {
    pub next: LocalId,
    /// The blocks in which the spine goes on after them.
    pub ends: Vec<BlockId>,
    pub expiring: Vec<Vec<Value>>,
}

pub fn build(f: &mut Function, memory: &mut Memory, layout: Layout, segments: Segments, exchange: Option<Exchange>) {
    take_counters(f, memory, &layout);
    let b = &mut Builder::new(f, Function::ENTRY);
    let has_votes = (layout.spine.iter())
        .any(|part| matches!(part, Part::Gate(Test::Vote(_)) | Part::Loop { trips: Trips::Voted { .. }, .. }));
    let votes = has_votes.then(|| Votes::new(b, memory));
    let mut spine = Spine { segments, uniform: layout.uniform, votes, exchange, open: Vec::new(), unvoted: None };
    for part in layout.spine {
        spine.add(b, part);
    }
    b.f.blocks[b.block].terminator = Terminator::Return(None);
}

/// Takes the reads and writes of the counters out of the segments.
fn take_counters(f: &mut Function, memory: &Memory, layout: &Layout) {
    let mut is_taken = Table::filled(memory.locals.len(), false);
    for part in &layout.spine {
        if let Part::Loop { trips: Trips::Even { counters, .. }, .. } = part {
            counters.iter().for_each(|counter| is_taken[counter.local] = true);
        }
    }
    for &(block, _) in &layout.blocks {
        let mut insts = std::mem::take(&mut f.blocks[block].insts);
        insts.retain(
            |&value| !matches!(f.op(value), Op::Machine(Machine::Get(local) | Machine::Set(local)) if is_taken[local]),
        );
        f.blocks[block].insts = insts;
    }
}

/// A loop or a gate whose end has not been built yet.
struct Open {
    /// Where its end leads: to the loop's header, or on to `after`.
    way_on: Edge,
    after: BlockId,
    counters: Vec<Counter>,
}

struct Spine {
    segments: Segments,
    uniform: Uniform,
    /// `None` if the spine takes none.
    votes: Option<Votes>,
    /// `None` if it has no meeting.
    exchange: Option<Exchange>,
    /// The innermost is last.
    open: Vec<Open>,
    /// The segments of the innermost loop, while its vote waits for a barrier.
    unvoted: Option<Range<u32>>,
}

impl Spine {
    fn add(&mut self, b: &mut Builder, part: Part) {
        if !matches!(part, Part::Segment { .. } | Part::Sync { .. }) {
            // Some threads' votes would be missing from a barrier that can be skipped.
            if self.unvoted.is_some() {
                self.barrier(b, Memories::THREADGROUP);
            }
            if let Some(exchange) = &mut self.exchange {
                exchange.join_paths();
            }
        }
        match part {
            Part::Segment { entry, number } => self.segment(b, entry, number),
            Part::Sync { inst, segment } => match b.f.op(inst) {
                Op::Barrier(_, memories) => self.barrier(b, memories),
                _ => self.meeting(b, inst, segment),
            },
            Part::Gate(test) => {
                let after = b.f.add_block();
                self.open.push(Open { way_on: Edge::to(after), after, counters: Vec::new() });
                match test {
                    Test::Uniform(condition) => self.stay_if_uniform(b, condition),
                    Test::Vote(segments) => self.vote(b, segments),
                }
            }
            Part::Loop { trips, unroll } => self.start_loop(b, trips, unroll),
            Part::Stay(condition) => self.stay_if_uniform(b, condition),
            Part::End => {
                let Some(Open { way_on, after, counters }) = self.open.pop() else { return };
                for counter in counters {
                    let following = self.uniform.repeat(b, counter.following);
                    set(b, counter.local, following);
                }
                b.finish(Terminator::Jump(way_on), after);
            }
        }
    }

    fn runs_next(&self, b: &mut Builder, segment: u32) -> Value {
        let next = get(b, self.segments.next, Type::I32);
        b.compare_const(IntCompare::Eq, next, segment.into())
    }

    fn segment(&mut self, b: &mut Builder, entry: BlockId, number: u32) {
        for &value in &self.segments.expiring[number as usize] {
            b.effect(Op::Placeholder(Placeholder::Expire), &[value]);
        }
        let end = self.segments.ends[number as usize];
        let terminator = match number {
            0 => Terminator::Jump(Edge::to(entry)),
            _ => Terminator::Branch(self.runs_next(b, number), [Edge::to(entry), Edge::to(end)]),
        };
        b.finish(terminator, end);
    }

    fn meeting(&mut self, b: &mut Builder, inst: Value, segment: u32) {
        if self.exchange.as_ref().is_some_and(Exchange::is_being_read) {
            self.barrier(b, Memories::THREADGROUP);
        }
        let is_active = self.runs_next(b, segment);
        let Some(mut exchange) = self.exchange.take() else { return };
        exchange.meet(b, inst, is_active, |b| self.barrier(b, Memories::THREADGROUP));
        self.exchange = Some(exchange);
    }

    fn start_loop(&mut self, b: &mut Builder, trips: Trips, unroll: Unroll) {
        let [header, after] = [(); 2].map(|()| b.f.add_block());
        let (counters, vote) = match trips {
            Trips::Even { counters } => (counters, None),
            Trips::Voted { segments, at_start } => (Vec::new(), Some((segments, at_start))),
        };
        for counter in &counters {
            let first = self.uniform.repeat(b, counter.first);
            set(b, counter.local, first);
        }
        b.finish(Terminator::Jump(Edge::to(header)), header);
        b.f.blocks[header].insts.extend(counters.iter().map(|counter| counter.value));
        self.open.push(Open { way_on: Edge { unroll, ..Edge::to(header) }, after, counters });
        match vote {
            Some((segments, true)) => self.vote(b, segments),
            Some((segments, false)) => self.unvoted = Some(segments),
            None => {}
        }
    }

    /// Leaves the innermost loop or gate unless some thread runs one of these segments next.
    fn vote(&mut self, b: &mut Builder, segments: Range<u32>) {
        self.unvoted = Some(segments);
        self.barrier(b, Memories::THREADGROUP);
    }

    /// Adds a barrier, and takes the vote that waits for one.
    fn barrier(&mut self, b: &mut Builder, memories: Memories) {
        let barrier = Op::Barrier(Scope::Threadgroup, memories);
        if let Some(exchange) = &mut self.exchange {
            exchange.pass_barrier();
        }
        let Some((segments, votes)) = self.unvoted.take().zip(self.votes.as_ref()) else {
            return b.effect(barrier, &[]);
        };
        let next = get(b, self.segments.next, Type::I32);
        let position = b.sub_const(next, segments.start.into());
        let is_inside = b.compare_const(IntCompare::ULt, position, segments.len() as u64);
        let value = votes.any(b, is_inside, barrier);
        self.stay_if(b, Condition { value, is: true });
    }

    fn stay_if_uniform(&self, b: &mut Builder, condition: Condition) {
        let value = self.uniform.repeat(b, condition.value);
        self.stay_if(b, Condition { value, ..condition });
    }

    /// Leaves the innermost loop or gate unless the condition holds.
    fn stay_if(&self, b: &mut Builder, Condition { value, is }: Condition) {
        let Some(&Open { after, .. }) = self.open.last() else { return };
        let stay = b.f.add_block();
        let targets = if is { [stay, after] } else { [after, stay] };
        b.finish(Terminator::Branch(value, targets.map(Edge::to)), stay);
    }
}

/// Lets the threads of a threadgroup find out whether any of them says yes.
///
/// Votes are numbered from 1, and a thread says yes by writing the number, so nothing needs clearing. Odd and even
/// votes have a word each, since a thread may cast the next vote while another still reads the last.
struct Votes {
    words: ViewId,
    /// The number of the last vote, which is the same in every thread.
    count: LocalId,
}

impl Votes {
    fn new(b: &mut Builder, memory: &mut Memory) -> Self {
        let votes = Self { words: memory.shared_words(2), count: memory.locals.push(Type::I32) };
        let thread = b.builtin(BuiltIn::LocalInvocationIndex, 0);
        let leads = b.compare_const(IntCompare::Eq, thread, 0);
        let zero = b.i32(0);
        for word in 0..2 {
            let index = b.i32(word);
            b.write_word_if(leads, votes.words, index, zero);
        }
        set(b, votes.count, zero);
        b.effect(Op::Barrier(Scope::Threadgroup, Memories::THREADGROUP), &[]);
        votes
    }

    /// Whether any thread says yes. The threads pass `barrier` on the way.
    fn any(&self, b: &mut Builder, yes: Value, barrier: Op) -> Value {
        let earlier = get(b, self.count, Type::I32);
        let number = b.add_const(earlier, 1);
        set(b, self.count, number);
        let word = b.and_const(number, 1);
        b.if_then(yes, |b| b.effect(Op::Machine(Machine::Atomic(self.words, Atomic::Store)), &[word, number]));
        b.effect(barrier, &[]);
        let written = b.read_word(self.words, word);
        b.compare(IntCompare::Eq, written, number)
    }
}
