//! Finds where the operands of each product come from, by running the function on [facts](super::facts).
//!
//! Kernels load their matrices into arrays in one loop, and multiply them in another. Unrolling would show which load
//! feeds which product, but would multiply the size of the module. So the trace *follows* a loop round while constants
//! decide its exit. It takes any other loop, and both arms of any other branch, until their facts settle.
//!
//! Blocks run in an order in which each loop is contiguous, so that all paths to a block have arrived when it runs.

use super::facts::{Arithmetic, Cell, Choice, Fact, Sum};
use super::per_thread::{Formula, Formulas};
use super::shadows::{Seen, variable_of};
use super::tile::Tile;
use super::variables::Variables;
use crate::analysis::divergence::{Divergence, Varies};
use crate::analysis::loops::{Loops, OrderStep};
use crate::contract::MOST_THREADS;
use crate::ir::{
    Behaviour, BlockId, Cast, Cfg, Dominators, Edge, Function, Map, MatrixOp, Op, Scope, Space, Table, Terminator,
    Type, Value, Volatility,
};
use crate::state::Input;

const MOST_TRIPS: u32 = 64;
/// The trace gives up after this many steps for each instruction, besides the allowance.
const STEPS_PER_INST: usize = 64;
const ALLOWANCE: usize = 50_000;

/// What holds of an operand each time that its product runs.
#[derive(Clone, Copy, Default)]
pub struct Source {
    /// Where it still lies in threadgroup memory.
    pub tile: Option<Tile>,
    /// The 16-bit type that holds its cells exactly.
    pub narrow: Option<Type>,
}

pub struct Trace {
    /// The left and right operands of the products that all lanes of a SIMD group run together.
    pub products: Map<Value, [Source; 2]>,
    pub seen: Table<Value, Seen>,
    pub formulas: Formulas,
}

/// `None` if the function is too hard to follow.
pub fn run(f: &Function, input: Input) -> Option<Trace> {
    let cfg = Cfg::new(f);
    if !Dominators::new(&cfg).is_reducible() || f.holds(|inst| inst.op == Op::Cast(Cast::Space)) {
        return None;
    }
    let loops = Loops::new(f, &cfg);
    let mut order = vec![OrderStep::Block(Function::ENTRY)];
    order.extend(loops.contiguous_order(&cfg));
    let holds = |block: BlockId, wanted: fn(&Function, Value) -> bool| {
        f.blocks[block].insts.iter().any(|&inst| wanted(f, inst))
    };
    let has_barrier = loops.holding(&cfg, |block| holds(block, is_barrier));
    let may_move_cells = loops.holding(&cfg, |block| holds(block, may_move_cell));
    let mut leads_to_product = Table::filled(f.blocks.len(), false);
    let mut pending = Vec::from_iter(cfg.order.iter().copied().filter(|&block| holds(block, is_product)));
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut leads_to_product[block], true) {
            pending.extend(cfg.predecessors(block).iter().map(|source| source.block));
        }
    }

    let mut positions = Table::filled(f.blocks.len(), 0..0);
    for (position, &step) in order.iter().enumerate() {
        let (OrderStep::Block(block) | OrderStep::LoopEnd(block)) = step;
        positions[block].end = position;
        if let OrderStep::Block(_) = step {
            positions[block].start = position;
        }
    }
    let formulas = Formulas::new(input.interface.max_threads.unwrap_or(MOST_THREADS).min(MOST_THREADS));
    let mut tracer = Tracer {
        f,
        cfg: &cfg,
        arithmetic: Arithmetic { f, interface: input.interface, formulas },
        divergence: Divergence::of_threads(f, &cfg, input.interface),
        positions,
        leads_to_product,
        facts: Table::filled(f.values.len(), Fact::Unknown),
        arrived: Table::filled(f.blocks.len(), None),
        open_loops: Vec::new(),
        spare_lists: Vec::new(),
        epoch: 0,
        steps: 0,
        products: Map::default(),
        seen: Table::filled(f.values.len(), Seen::default()),
    };
    for value in f.values.ids().filter(|&value| f.op(value).is_constant()) {
        tracer.set(value, constant(f, value));
    }
    tracer.arrived[Function::ENTRY] = Some(State::default());
    let size: usize = cfg.order.iter().map(|&block| f.blocks[block].insts.len()).sum();
    let mut next = 0;
    while next < order.len() {
        if tracer.steps + tracer.arithmetic.formulas.work / 16 > ALLOWANCE + STEPS_PER_INST * size {
            return None;
        }
        next += 1;
        match order[next - 1] {
            OrderStep::Block(block) => {
                let is_open = tracer.open_loops.last().is_some_and(|open| open.header == block);
                if loops.is_header(block) && !is_open {
                    // A loop with a barrier is the kernel's long one, and nothing stays in memory from trip to trip.
                    tracer.epoch += u32::from(has_barrier[block]);
                    tracer.open(block, if has_barrier[block] || !may_move_cells[block] { 0 } else { MOST_TRIPS });
                }
                tracer.run_block(block);
            }
            OrderStep::LoopEnd(header) if tracer.goes_round(header) => next = tracer.positions[header].start,
            OrderStep::LoopEnd(_) => drop(tracer.open_loops.pop()),
        }
    }
    Some(Trace { products: tracer.products, seen: tracer.seen, formulas: tracer.arithmetic.formulas })
}

fn is_product(f: &Function, inst: Value) -> bool {
    f.op(inst) == Op::Matrix(MatrixOp::MultiplyAccumulate)
}

fn is_barrier(f: &Function, inst: Value) -> bool {
    matches!(f.op(inst), Op::Barrier(Scope::Threadgroup | Scope::Device, _))
}

fn may_move_cell(f: &Function, inst: Value) -> bool {
    match (f.op(inst), f.args(inst).first().and_then(|&pointer| f.ty(pointer).space())) {
        (Op::Load { .. }, Some(Space::THREADGROUP)) | (Op::Store { .. }, Some(Space::THREAD)) => true,
        _ => is_product(f, inst),
    }
}

fn constant(f: &Function, value: Value) -> Fact {
    match f.op(value) {
        Op::Const(bits) if f.ty(value).is_int() => Fact::Constant(bits),
        Op::Global(_) if f.ty(value).space() == Some(Space::THREADGROUP) => Fact::Pointer(value, Sum::ZERO),
        _ => Fact::Unknown,
    }
}

/// What a thread brings to a block.
#[derive(Clone, Default, PartialEq)]
struct State {
    params: Vec<Fact>,
    variables: Variables,
}

impl State {
    fn join(&mut self, other: &Self, choice: Choice) {
        for (param, &theirs) in self.params.iter_mut().zip(&other.params) {
            *param = param.either(theirs, choice);
        }
        self.variables.join(&other.variables, choice);
    }
}

struct OpenLoop {
    header: BlockId,
    /// What the present trip started from.
    entry: State,
    /// How many more trips may be followed one by one. It is zero once a way out has been taken.
    trips_left: u32,
    /// Whether `entry` stands for several trips, and a product has seen the stores that follow it.
    is_settling: bool,
}

struct Tracer<'a> {
    f: &'a Function,
    cfg: &'a Cfg,
    arithmetic: Arithmetic<'a>,
    divergence: Divergence,
    /// Where each block stands in the order. A header's range reaches to the end of its loop.
    positions: Table<BlockId, std::ops::Range<usize>>,
    leads_to_product: Table<BlockId, bool>,
    /// What each value was when it last ran.
    facts: Table<Value, Fact>,
    /// What waits at each block that is still to run.
    arrived: Table<BlockId, Option<State>>,
    /// The outermost comes first.
    open_loops: Vec<OpenLoop>,
    /// Empty lists for the parameters of later edges.
    spare_lists: Vec<Vec<Fact>>,
    /// How often threadgroup memory may have changed. All paths from a load to a product run between the two.
    epoch: u32,
    steps: usize,
    products: Map<Value, [Source; 2]>,
    seen: Table<Value, Seen>,
}

impl Tracer<'_> {
    fn is_divergent(&self, block: BlockId) -> bool {
        self.divergence.is_divergent_between(block, Varies::BY_LANE)
    }

    /// Whether all lanes come to the block by the same edge.
    fn choice_at(&self, block: BlockId) -> Choice {
        let parts =
            |source| self.is_divergent(source) || self.divergence.join_of_split(source, Varies::BY_LANE).is_some();
        if self.cfg.predecessors(block).iter().any(|source| parts(source.block)) {
            Choice::ByLane
        } else {
            Choice::Shared
        }
    }

    /// Enters a loop. One that is not followed starts as if its parameters had moved on, so that one trip mostly settles it.
    fn open(&mut self, header: BlockId, trips_left: u32) {
        let choice = self.choice_at(header);
        let is_settling = trips_left == 0;
        for param in self.arrived[header].iter_mut().flat_map(|state| &mut state.params).filter(|_| is_settling) {
            *param = param.either(param.moved_on(), choice);
        }
        let entry = self.arrived[header].clone().unwrap_or_default();
        self.open_loops.push(OpenLoop { header, entry, trips_left, is_settling });
    }

    /// At the end of a loop's blocks, decides whether they run again.
    fn goes_round(&mut self, header: BlockId) -> bool {
        let choice = self.choice_at(header);
        let (Some(next), Some(open)) = (self.arrived[header].take(), self.open_loops.last_mut()) else { return false };
        if open.trips_left > 0 {
            open.trips_left -= 1;
            open.entry.params.clone_from(&next.params);
            open.entry.variables.copy_from(&next.variables);
            self.arrived[header] = Some(next);
        } else {
            let before = open.entry.clone();
            open.entry.join(&next, choice);
            if std::mem::replace(&mut open.is_settling, true) && open.entry == before {
                return false;
            }
            self.arrived[header] = Some(open.entry.clone());
        }
        true
    }

    fn run_block(&mut self, block: BlockId) {
        self.steps += 1;
        let Some(State { mut params, mut variables }) = self.arrived[block].take() else { return };
        let body = &self.f.blocks[block];
        for (&param, fact) in body.params.iter().zip(params.drain(..)) {
            self.set(param, fact);
        }
        self.spare_lists.push(params);
        let is_divergent = self.is_divergent(block);
        for &inst in &body.insts {
            let fact = self.run_inst(inst, &mut variables, is_divergent);
            self.set(inst, fact);
        }
        self.steps += body.insts.len();

        let edges = body.terminator.edges();
        let decided = match (&body.terminator, body.terminator.operand().map(|operand| self.facts[operand])) {
            (Terminator::Branch(..), Some(Fact::Constant(condition))) => Some(usize::from(condition == 0)),
            (Terminator::Switch { cases, .. }, Some(Fact::Constant(value))) => {
                Some(cases.iter().position(|&case| case == value).map_or(0, |case| case + 1))
            }
            _ => None,
        };
        if let [others @ .., last] = decided.map_or(edges, |edge| &edges[edge..=edge]) {
            for edge in others {
                let brought = if self.leads_to_product[edge.target] { variables.clone() } else { Variables::default() };
                self.take(edge, brought);
            }
            self.take(last, variables);
        }
    }

    fn take(&mut self, edge: &Edge, variables: Variables) {
        self.steps += edge.args.len() + variables.len() / 4 + self.open_loops.len();
        for open in &mut self.open_loops {
            if self.positions[edge.target].start > self.positions[open.header].end
                || self.positions[edge.target].start < self.positions[open.header].start
            {
                open.trips_left = 0;
            }
        }
        if !self.leads_to_product[edge.target] {
            return;
        }
        let mut params = self.spare_lists.pop().unwrap_or_default();
        params.extend(edge.args.iter().map(|&arg| self.facts[arg]));
        let state = State { params, variables };
        if let Some(mut earlier) = self.arrived[edge.target].take() {
            self.steps += self.cfg.predecessors(edge.target).len();
            earlier.join(&state, self.choice_at(edge.target));
            self.arrived[edge.target] = Some(earlier);
        } else {
            self.arrived[edge.target] = Some(state);
        }
    }

    fn set(&mut self, value: Value, fact: Fact) {
        self.seen[value].note(fact);
        self.facts[value] = match (fact, self.f.ty(value)) {
            (Fact::Unknown, ty @ (Type::F16 | Type::BF16)) => Fact::Narrow(ty),
            _ => fact,
        };
    }

    fn run_inst(&mut self, inst: Value, variables: &mut Variables, is_divergent: bool) -> Fact {
        let f = self.f;
        let args = f.args(inst);
        let space = args.first().and_then(|&pointer| f.ty(pointer).space());
        match (f.op(inst), space) {
            (Op::Alloca { .. }, _) => return Fact::Pointer(inst, Sum::ZERO),
            (Op::Matrix(MatrixOp::MultiplyAccumulate), _) if !is_divergent => self.note_product(inst),
            (Op::Load { align, .. }, Some(Space::THREAD)) => {
                let Some((variable, offset)) = fixed_place(self.facts[args[0]]) else { return Fact::Unknown };
                return self.through_variable(args[0], align, inst, variables.load(variable, offset, f.ty(inst)));
            }
            (Op::Store { align, .. }, Some(Space::THREAD)) => {
                let stored = if is_divergent { Fact::Unknown } else { self.facts[args[1]] };
                let fact = self.through_variable(args[0], align, args[1], stored);
                match (fixed_place(self.facts[args[0]]), self.facts[args[0]]) {
                    (Some((variable, offset)), _) => variables.store(variable, offset, f.ty(args[1]), fact),
                    (None, Fact::Pointer(variable, _)) => variables.forget(Some(variable)),
                    (None, _) => variables.forget(None),
                }
            }
            (Op::Load { volatility: Volatility::Plain, align }, _) => return self.load(inst, align, is_divergent),
            (Op::Store { volatility: Volatility::Plain, .. }, Some(Space::DEVICE))
            | (Op::Barrier(Scope::SimdGroup, _), _) => {}
            (op, _) if op.behaviour() == Behaviour::Effect || matches!(op, Op::Load { .. }) => {
                self.epoch += 1;
                if args.iter().any(|&arg| f.ty(arg).space() == Some(Space::THREAD)) {
                    variables.forget(None);
                }
            }
            (op, _) if op.behaviour() == Behaviour::Pure => {
                let fact = |position: usize| args.get(position).map_or(Fact::Unknown, |&arg| self.facts[arg]);
                let facts = [fact(0), fact(1), fact(2)];
                return self.arithmetic.result(inst, facts);
            }
            _ => {}
        }
        Fact::Unknown
    }

    /// A cell stays one in a variable only if its [shadow](super::shadows) can go along, to an aligned word.
    fn through_variable(&self, pointer: Value, align: u32, value: Value, fact: Fact) -> Fact {
        let has_place = || align >= self.f.ty(value).store_size() && variable_of(self.f, pointer).is_some();
        match fact {
            Fact::Cell(_) if !has_place() => fact.without_origin(),
            _ => fact,
        }
    }

    fn load(&self, inst: Value, align: u32, is_divergent: bool) -> Fact {
        let format = self.f.ty(inst);
        let can_be_cell = format.lanes() == 1 && matches!(format.bits(), 16 | 32) && align >= format.store_size();
        let pointer = self.f.arg(inst, 0);
        match self.facts[pointer] {
            Fact::Pointer(root, offset) if can_be_cell && !is_divergent => {
                Fact::Cell(Cell { root, offset, format, epoch: self.epoch })
            }
            _ if format.is_int() && self.f.ty(pointer).space() == Some(Space::CONSTANT) => {
                let is_argument = matches!(self.f.op(self.f.split_offset(pointer).0), Op::Placeholder(_));
                if is_argument { Fact::Integer(Sum::UNIFORM) } else { Fact::Unknown }
            }
            _ => Fact::Unknown,
        }
    }

    fn note_product(&mut self, inst: Value) {
        let now = [self.source(self.f.arg(inst, 0)), self.source(self.f.arg(inst, 1))];
        for (always, now) in self.products.entry(inst).or_insert(now).iter_mut().zip(now) {
            always.tile = always.tile.zip(now.tile).and_then(|(earlier, now)| earlier.either(now));
            always.narrow = always.narrow.filter(|&ty| now.narrow == Some(ty));
        }
    }

    fn source(&mut self, matrix: Value) -> Source {
        let (Op::Compose, &[first, second]) = (self.f.op(matrix), self.f.args(matrix)) else {
            return Source::default();
        };
        let (first, second) = (self.facts[first], self.facts[second]);
        let tile = match (first, second) {
            (Fact::Cell(first), Fact::Cell(second)) if first.epoch == self.epoch => {
                Tile::of(first, second, &mut self.arithmetic.formulas)
            }
            _ => None,
        };
        Source { tile, narrow: first.narrow().filter(|&ty| second.narrow() == Some(ty)) }
    }
}

/// The variable and the offset, if all threads have the same.
fn fixed_place(pointer: Fact) -> Option<(Value, u32)> {
    match pointer {
        Fact::Pointer(variable, Sum { per_thread: Formula::ZERO, common }) => Some((variable, common?)),
        _ => None,
    }
}
