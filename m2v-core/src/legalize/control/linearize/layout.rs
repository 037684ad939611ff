//! Cuts a function into segments, and plans the spine's loops and gates.
//!
//! A block is *certain* if, whenever the spine passes it, at least one thread runs it. Only there may the spine repeat a
//! [uniform](super::uniform) condition. The function's first block is certain, and so is the first block behind a gate.
//! So is every later one that no edge leads round.

use std::ops::Range;

use super::SyncPoints;
use super::uniform::{Counter, Uniform};
use crate::analysis::loops::{Loops, OrderStep};
use crate::ir::{BlockId, Cfg, Dominators, Function, Interface, Op, Placeholder, Table, Terminator, Unroll, Value};
use crate::state::Memory;

/// A vote costs a barrier, so it is taken only to skip this many sync points.
const WORTH_A_VOTE: u32 = 4;
/// No gate opens within this many loops and gates, which leaves the segments room to nest.
const DEEPEST_GATE: usize = 16;

/// One step along the spine.
pub enum Part {
    Segment {
        entry: BlockId,
        number: u32,
    },
    /// A barrier or a meeting, and the segment that follows it.
    Sync {
        inst: Value,
        segment: u32,
    },
    /// The stretch up to the matching `End` is skipped unless the test holds.
    Gate(Test),
    /// The stretch up to the matching `End` is repeated.
    Loop {
        trips: Trips,
        unroll: Unroll,
    },
    /// An even loop goes on only if this holds.
    Stay(Condition),
    End,
}

/// It holds if a uniform bool has this value.
#[derive(Clone, Copy)]
pub struct Condition {
    pub value: Value,
    pub is: bool,
}

pub enum Test {
    Uniform(Condition),
    /// Some thread runs one of these segments next.
    Vote(Range<u32>),
}

/// How the threads agree to leave a loop.
pub enum Trips {
    /// By a [`Part::Stay`].
    Even { counters: Vec<Counter> },
    /// By a vote on these segments, at the start of each iteration or else along with its first barrier.
    Voted { segments: Range<u32>, at_start: bool },
}

/// The first block of a segment.
#[derive(Clone, Copy)]
pub struct SegmentEntry {
    pub number: u32,
    /// It is the header of a loop without a sync point, which lies within the segment.
    pub heads_own_loop: bool,
}

/// Segments are numbered in the order of the spine, so those of a loop or a gate are a range.
pub struct Layout {
    pub spine: Vec<Part>,
    pub entries: Table<BlockId, Option<SegmentEntry>>,
    /// Every block after the function's entry, with its segment.
    pub blocks: Vec<(BlockId, u32)>,
    /// For each segment, the header of the innermost loop of the spine around it.
    pub loop_of_segment: Vec<Option<BlockId>>,
    /// For the header of each such loop, its segments.
    pub segments_of_loop: Table<BlockId, Range<u32>>,
    pub uniform: Uniform,
}

impl Layout {
    pub fn new(
        f: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
        sync_points: &SyncPoints,
        interface: &Interface,
        memory: &Memory,
    ) -> Self {
        let loops = Loops::new(f, cfg);
        let order = loops.contiguous_order(cfg);
        let layout = Self {
            spine: Vec::new(),
            entries: Table::filled(f.blocks.len(), None),
            blocks: Vec::new(),
            loop_of_segment: Vec::new(),
            segments_of_loop: Table::filled(f.blocks.len(), 0..0),
            uniform: Uniform::new(f, interface, memory),
        };
        let mut planner = Planner {
            f,
            cfg,
            dominators,
            sync_points,
            places: survey(f, cfg, dominators, &loops, &order, sync_points),
            loops,
            layout,
            segment_of: Table::filled(f.blocks.len(), None),
            is_certain: Table::filled(f.blocks.len(), false),
            current: Stretch { end: usize::MAX, is_entered: true, ..Stretch::default() },
            outer: Vec::new(),
        };
        for (position, &step) in order.iter().enumerate() {
            while planner.current.end == position {
                planner.close();
            }
            if let OrderStep::Block(block) = step {
                planner.add(block);
            }
        }
        while !planner.outer.is_empty() {
            planner.close();
        }
        planner.layout
    }
}

/// Whether only the spare invocations of an edge group run the block.
pub fn is_for_spares(f: &Function, block: BlockId) -> bool {
    f.blocks[block].insts.first().is_some_and(|&first| f.op(first) == Op::Placeholder(Placeholder::Spare))
}

/// What the order of the blocks shows of one. Positions count the steps of that order.
#[derive(Clone, Default)]
struct Place {
    position: usize,
    /// Where the run of blocks ends that starts with this one, that it dominates, and that stays within its loop.
    run_end: usize,
    /// The sync points in that run.
    weight: u32,
    /// The rest is for headers. This is the position of the loop's end.
    loop_end: usize,
    is_spine_loop: bool,
    holds_spine_loop: bool,
    exits: Exits,
}

#[derive(Clone, Copy, Default)]
enum Exits {
    #[default]
    None,
    /// One edge leaves the loop, from this block, which lies in no inner loop.
    One(BlockId),
    Other,
}

fn survey(
    f: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
    order: &[OrderStep],
    sync_points: &SyncPoints,
) -> Table<BlockId, Place> {
    let mut places = Table::filled(f.blocks.len(), Place::default());
    let holds_sync_point = loops.holding(cfg, |block| sync_points[block].is_some());
    // The blocks whose runs have not ended, each with the number of sync points before it.
    let mut runs: Vec<(BlockId, u32)> = Vec::new();
    let mut passed = 0;
    for position in 0..=order.len() {
        let step = order.get(position).copied();
        while let Some(&(first, before)) = runs.last() {
            match step {
                Some(OrderStep::Block(block)) if dominators.dominates(first, block) => break,
                Some(OrderStep::LoopEnd(header)) if places[first].position <= places[header].position => break,
                _ => (places[first].run_end, places[first].weight) = (position, passed - before),
            }
            runs.pop();
        }
        match step {
            Some(OrderStep::Block(block)) => {
                places[block].position = position;
                runs.push((block, passed));
                passed += u32::from(sync_points[block].is_some());
            }
            Some(OrderStep::LoopEnd(header)) => {
                places[header].loop_end = position;
                places[header].is_spine_loop = holds_sync_point[header];
                if let Some(around) = loops.around(header) {
                    places[around].holds_spine_loop |= holds_sync_point[header];
                }
            }
            None => {}
        }
    }

    for &block in &cfg.order {
        for edge in f.blocks[block].terminator.edges() {
            let target = places[edge.target].position;
            let mut inside = loops.of(block);
            while let Some(header) =
                inside.filter(|&left| !(places[left].position..places[left].loop_end).contains(&target))
            {
                places[header].exits = match places[header].exits {
                    Exits::None if inside == loops.of(block) => Exits::One(block),
                    _ => Exits::Other,
                };
                inside = loops.around(header);
            }
        }
    }
    places
}

/// A loop or a gate of the spine that is being planned, or else the whole function.
#[derive(Default)]
struct Stretch {
    /// The position in the spine of the part that starts it.
    start: usize,
    /// The position in the order at which it ends.
    end: usize,
    /// The header of the innermost loop of the spine, which may be this one.
    spine_loop: Option<BlockId>,
    /// Some thread runs its first block.
    is_entered: bool,
    /// The furthest position to which an edge leads from its blocks so far.
    reach: usize,
    /// For an even loop, the block that tests whether to go on.
    exit: Option<(BlockId, Condition)>,
}

struct Planner<'a> {
    f: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    sync_points: &'a SyncPoints,
    loops: Loops,
    places: Table<BlockId, Place>,
    layout: Layout,
    segment_of: Table<BlockId, Option<u32>>,
    is_certain: Table<BlockId, bool>,
    current: Stretch,
    /// The stretches around the current one, the innermost last.
    outer: Vec<Stretch>,
}

impl Planner<'_> {
    fn add(&mut self, block: BlockId) {
        let place = self.places[block].clone();
        let mut is_certain = self.current.is_entered && self.current.reach <= place.position;
        let mut even = if place.is_spine_loop { self.as_even_loop(block) } else { None };
        let may_gate = self.loops.around(block) == self.current.spine_loop && self.outer.len() < DEEPEST_GATE;
        if !is_certain && may_gate && place.weight > 0 {
            // A loop that is voted on skips itself.
            let is_worth_a_vote = if place.is_spine_loop { even.is_some() } else { place.weight >= WORTH_A_VOTE };
            let first = self.segment_count();
            let test = self.uniform_way_to(block).map(Test::Uniform);
            if let Some(test) = test.or(is_worth_a_vote.then_some(Test::Vote(first..first))) {
                let gate = Stretch { end: place.run_end, spine_loop: self.current.spine_loop, ..Stretch::default() };
                self.open(Part::Gate(test), Stretch { is_entered: true, ..gate });
                is_certain = true;
            }
        }
        if place.is_spine_loop {
            if let Some((counters, _)) = even.take_if(|_| !is_certain) {
                self.layout.uniform.mark(&counters, false);
            }
            self.open_loop(block, even);
            is_certain = self.current.is_entered;
        }
        self.is_certain[block] = is_certain;
        self.place_in_segment(block);
        self.follow_edges(block);
    }

    fn segment_count(&self) -> u32 {
        self.layout.loop_of_segment.len() as u32
    }

    /// The condition under which threads go from a certain block to this one, if they have no other way.
    fn uniform_way_to(&self, block: BlockId) -> Option<Condition> {
        let mut sources = self.cfg.predecessors(block).iter();
        let source = sources.next()?;
        let is_only_way = sources.all(|other| self.cfg.rank(other.block) >= self.cfg.rank(block));
        let Terminator::Branch(value, _) = self.f.blocks[source.block].terminator else { return None };
        let is_beside = self.is_certain[source.block] && self.loops.of(source.block) == self.loops.around(block);
        (is_only_way && is_beside && self.layout.uniform.holds(self.f, value))
            .then_some(Condition { value, is: source.edge == 0 })
    }

    /// The counters and the exit of a loop that every thread leaves in the same iteration.
    fn as_even_loop(&mut self, header: BlockId) -> Option<(Vec<Counter>, (BlockId, Condition))> {
        let Place { exits: Exits::One(exit), position, loop_end, .. } = self.places[header] else { return None };
        let Terminator::Branch(value, [first, _]) = &self.f.blocks[exit].terminator else { return None };
        if !self.dominators.dominates(exit, self.cfg.predecessors(header).last()?.block) {
            return None;
        }
        let counters = self.layout.uniform.find_counters(self.f, self.cfg, header, *value)?;
        let is = (position..loop_end).contains(&self.places[first.target].position);
        Some((counters, (exit, Condition { value: *value, is })))
    }

    fn open_loop(&mut self, header: BlockId, even: Option<(Vec<Counter>, (BlockId, Condition))>) {
        let Place { loop_end, holds_spine_loop, .. } = self.places[header];
        let first = self.segment_count();
        self.layout.segments_of_loop[header] = first..first;
        let unroll = self.cfg.predecessors(header).last().map(|&back| self.f.edge(back).unroll).unwrap_or_default();
        let (trips, is_entered, exit) = match even {
            Some((counters, exit)) => (Trips::Even { counters }, true, Some(exit)),
            // A vote at the start makes the header certain, which spares the inner loops their gates.
            None => (Trips::Voted { segments: first..first, at_start: holds_spine_loop }, holds_spine_loop, None),
        };
        let stretch = Stretch { end: loop_end, spine_loop: Some(header), is_entered, exit, ..Stretch::default() };
        self.open(Part::Loop { trips, unroll }, stretch);
    }

    fn open(&mut self, part: Part, stretch: Stretch) {
        let start = self.layout.spine.len();
        self.layout.spine.push(part);
        self.outer.push(std::mem::replace(&mut self.current, Stretch { start, ..stretch }));
    }

    fn close(&mut self) {
        let around = self.outer.pop().unwrap_or_default();
        let closed = std::mem::replace(&mut self.current, around);
        self.current.reach = self.current.reach.max(closed.reach);
        let end = self.segment_count();
        if let Part::Gate(Test::Vote(segments)) | Part::Loop { trips: Trips::Voted { segments, .. }, .. } =
            &mut self.layout.spine[closed.start]
        {
            segments.end = end;
        }
        if let Some(header) = closed.spine_loop {
            self.layout.segments_of_loop[header].end = end;
        }
        self.layout.spine.push(Part::End);
    }

    /// A block stays in the segment of its predecessors, if they agree.
    fn place_in_segment(&mut self, block: BlockId) {
        let spine_loop = self.current.spine_loop;
        // The sources of back edges have no segment yet, and do not count.
        let mut sources = self.cfg.predecessors(block).iter().filter_map(|source| self.segment_of[source.block]);
        let inherited = sources.next().filter(|&first| {
            self.layout.loop_of_segment[first as usize] == spine_loop && sources.all(|other| other == first)
        });
        let segment = match inherited {
            Some(segment) if self.sync_points[block].is_none() => segment,
            _ => {
                let number = self.segment_count();
                if let Some(inst) = self.sync_points[block] {
                    self.layout.spine.push(Part::Sync { inst, segment: number });
                }
                let heads_own_loop = self.loops.is_header(block) && !self.places[block].is_spine_loop;
                self.layout.entries[block] = Some(SegmentEntry { number, heads_own_loop });
                self.layout.loop_of_segment.push(spine_loop);
                self.layout.spine.push(Part::Segment { entry: block, number });
                number
            }
        };
        self.segment_of[block] = Some(segment);
        self.layout.blocks.push((block, segment));
    }

    /// Notes how far the block's edges lead.
    fn follow_edges(&mut self, block: BlockId) {
        let edges = self.f.blocks[block].terminator.edges();
        if edges.is_empty() && !is_for_spares(self.f, block) {
            self.current.reach = usize::MAX;
        }
        let exit = self.current.exit.filter(|&(exit, _)| exit == block);
        if let Some((_, condition)) = exit {
            self.layout.spine.push(Part::Stay(condition));
        }
        for edge in edges.iter().filter(|edge| !is_for_spares(self.f, edge.target)) {
            let target = &self.places[edge.target];
            let goes_back = target.position <= self.places[block].position;
            let position = if goes_back { target.loop_end } else { target.position };
            let stretch = match self.outer.last_mut() {
                // The spine takes this edge too, so it leads round nothing in the loop.
                Some(around) if exit.is_some() && position > self.current.end => around,
                _ => &mut self.current,
            };
            stretch.reach = stretch.reach.max(position);
        }
    }
}
