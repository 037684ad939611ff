//! Builds the meetings of the spine, in which the lanes of each SIMD group exchange words through shared memory.
//!
//! Every thread has a *cell* for each word, and those of a SIMD group form a *row*. An idle thread writes zero to its
//! cells, or one for a product, so nobody needs to know which lanes are active.
//!
//! | Meeting | Steps |
//! |---|---|
//! | `meet` | All write; barrier; each lane reads the cells that it wants |
//! | `combine` | All write; barrier; one thread for each row combines it; barrier; each lane reads its result |
//!
//! The threads that combine are the first of the workgroup, so the others' subgroups have nothing to do. They would all
//! read the same bank of memory, so in a `combine` a lane's cell is at its number xor that of its group.
//!
//! No thread may write a cell while another still reads it. Where there is room, meetings use two sets of rows in turn.
//! Otherwise one more barrier comes between.

use spirv::BuiltIn;

use crate::contract::{SIMD_LANES, THREADGROUP_SIZE_IDS};
use crate::ir::{
    Arithmetic, Binary, Builder, Combination, Edge, Function, IntCompare, LocalId, Machine, Memories, Op, Placeholder,
    Precision, Scan, Scope, Terminator, Type, Value, ViewId,
};
use crate::legalize::control::meetings::{self, MOST_WORDS};
use crate::legalize::control::variables::{get, set};
use crate::state::Memory;

const ROW: u64 = SIMD_LANES as u64;
/// The most SIMD groups in a threadgroup.
const MOST_GROUPS: u32 = 32;
/// How many cells of a row are combined in one iteration.
const CELLS_AT_ONCE: u64 = 8;

pub struct Exchange {
    cells: ViewId,
    /// For each SIMD group and word, what its row combines to.
    totals: ViewId,
    /// The most words of a meeting.
    words: u32,
    /// How many sets of rows there are.
    sets: u32,
    thread: Value,
    group: Value,
    lane: Value,
    /// Where the rows of the last meeting start, among those of their group.
    set_start: LocalId,
    /// The state of the loop that combines a row.
    position: LocalId,
    total: LocalId,
    /// Some meeting leaves cells to be read after its last barrier.
    leaves_cells: bool,
    is_being_read: bool,
}

impl Exchange {
    /// `None` if the function has no meeting. It builds in the entry block.
    pub fn new(f: &mut Function, memory: &mut Memory) -> Option<Self> {
        let survey = meetings::Survey::of(f);
        let (words, leaves_cells) = (survey.widest, survey.leaves_cells);
        if words == 0 {
            return None;
        }
        let sets = if leaves_cells && 2 * words <= MOST_WORDS && meetings::has_room(memory) { 2 } else { 1 };
        let [set_start, position, total] = [(); 3].map(|()| memory.locals.push(Type::I32));
        let b = &mut Builder::new(f, Function::ENTRY);
        let zero = b.i32(0);
        set(b, set_start, zero);
        let thread = b.builtin(BuiltIn::LocalInvocationIndex, 0);
        Some(Self {
            cells: memory.exchanged_words(sets * words),
            totals: memory.shared_words(MOST_GROUPS * words),
            words,
            sets,
            thread,
            group: b.lshr_const(thread, ROW.ilog2().into()),
            lane: b.and_const(thread, ROW - 1),
            set_start,
            position,
            total,
            leaves_cells,
            is_being_read: false,
        })
    }

    /// Whether the next meeting must start with a barrier.
    pub fn is_being_read(&self) -> bool {
        self.is_being_read && self.sets == 1
    }

    pub fn pass_barrier(&mut self) {
        self.is_being_read = false;
    }

    /// Threads may have come here from any meeting.
    pub fn join_paths(&mut self) {
        self.is_being_read = self.leaves_cells;
    }

    /// The first cell of a group's first row in the last meeting.
    fn rows(&self, b: &mut Builder, group: Value) -> Value {
        let first = b.mul_const(group, u64::from(self.sets * self.words) * ROW);
        if self.sets == 1 {
            return first;
        }
        let set_start = get(b, self.set_start, Type::I32);
        b.add(first, set_start)
    }

    /// A cell in the first row of the thread's own group.
    fn cell(&self, b: &mut Builder, column: Value) -> Value {
        let rows = self.rows(b, self.group);
        b.add(rows, column)
    }

    /// Appends a `peek` or a `combined`, as a read.
    pub fn read(&self, b: &mut Builder, inst: Value) {
        let (view, first, distance) = match b.f.op(inst) {
            Op::Placeholder(Placeholder::Combined(word, Scan::Whole)) => {
                (self.totals, b.mul_const(self.group, self.words.into()), word.into())
            }
            Op::Placeholder(Placeholder::Combined(word, _)) => {
                let column = b.xor(self.lane, self.group);
                (self.cells, self.cell(b, column), u64::from(word) * ROW)
            }
            Op::Placeholder(Placeholder::Peek(word)) => {
                (self.cells, self.cell(b, b.f.arg(inst, 0)), u64::from(word) * ROW)
            }
            _ => return,
        };
        let index = b.add_const(first, distance);
        b.f.redefine(inst, Op::Machine(Machine::Read(view)), Type::I32, &[index], b.f.values[inst].location);
        b.f.blocks[b.block].insts.push(inst);
    }

    /// Builds a `meet` or a `combine`, of which `barrier` builds the first barrier.
    pub fn meet(&mut self, b: &mut Builder, inst: Value, is_active: Value, barrier: impl FnOnce(&mut Builder)) {
        if self.sets == 2 {
            let last = get(b, self.set_start, Type::I32);
            let other = b.xor_const(last, u64::from(self.words) * ROW);
            set(b, self.set_start, other);
        }
        let combining = match b.f.op(inst) {
            Op::Placeholder(Placeholder::Combine(combination, scan)) => Some((combination, scan)),
            _ => None,
        };
        let column = if combining.is_some() { b.xor(self.lane, self.group) } else { self.lane };
        let first = self.cell(b, column);
        let neutral = b.i32(combining.map_or(0, |(combination, _)| combination.neutral()));
        let words = b.f.args(inst).to_vec();
        for (row, &word) in (0..).zip(&words) {
            let index = b.add_const(first, row * ROW);
            let word = b.select(is_active, word, neutral);
            b.write_word(self.cells, index, word);
        }
        barrier(b);
        self.is_being_read = !matches!(combining, Some((_, Scan::Whole)));

        if let Some((combination, scan)) = combining {
            let count = b.i32(words.len() as u32);
            let group = b.binary(Binary::UDiv, self.thread, count);
            let word = b.binary(Binary::URem, self.thread, count);
            let [x, y, z] = THREADGROUP_SIZE_IDS.map(|id| b.spec_constant(id));
            let area = b.mul(x, y);
            let threads = b.mul(area, z);
            let first_thread = b.mul_const(group, ROW);
            let has_row = b.compare(IntCompare::ULt, first_thread, threads);
            b.if_then(has_row, |b| self.combine_row(b, group, word, combination, scan));
            b.effect(Op::Barrier(Scope::Threadgroup, Memories::THREADGROUP), &[]);
        }
    }

    /// A scan leaves each lane's result in its cell.
    fn combine_row(&self, b: &mut Builder, group: Value, word: Value, combination: Combination, scan: Scan) {
        let rows = self.rows(b, group);
        let distance = b.mul_const(word, ROW);
        let row = b.add(rows, distance);
        let first_cell = b.add(row, group);
        let [zero, neutral] = [0, combination.neutral()].map(|bits| b.i32(bits));
        set(b, self.position, zero);
        set(b, self.total, neutral);
        let [header, after] = [(); 2].map(|()| b.f.add_block());
        b.finish(Terminator::Jump(Edge::to(header)), header);

        let position = get(b, self.position, Type::I32);
        let mut total = get(b, self.total, Type::I32);
        let start = b.xor(first_cell, position);
        let indices: Vec<Value> = (0..CELLS_AT_ONCE).map(|step| b.xor_const(start, step)).collect();
        let mut terms: Vec<Value> = indices.iter().map(|&index| b.read_word(self.cells, index)).collect();
        if scan == Scan::Whole {
            while terms.len() > 1 {
                terms = terms.chunks(2).map(|pair| combine(b, combination, pair[0], pair[1])).collect();
            }
            total = combine(b, combination, total, terms[0]);
        } else {
            for (index, term) in indices.into_iter().zip(terms) {
                let before = total;
                total = combine(b, combination, before, term);
                b.write_word(self.cells, index, if scan == Scan::Inclusive { total } else { before });
            }
        }
        let following = b.add_const(position, CELLS_AT_ONCE);
        set(b, self.position, following);
        set(b, self.total, total);
        let again = b.compare_const(IntCompare::ULt, following, ROW);
        b.finish(Terminator::Branch(again, [Edge::to(header), Edge::to(after)]), after);

        if scan == Scan::Whole {
            let first = b.mul_const(group, self.words.into());
            let index = b.add(first, word);
            b.write_word(self.totals, index, total);
        }
    }
}

fn combine(b: &mut Builder, combination: Combination, left: Value, right: Value) -> Value {
    let in_floats = |b: &mut Builder, arithmetic| {
        let operands = [left, right].map(|word| b.bitcast(word, Type::F32));
        let result = b.op(Op::Float(arithmetic, Precision::Precise), Type::F32, &operands);
        b.bitcast(result, Type::I32)
    };
    match combination {
        Combination::FloatSum => in_floats(b, Arithmetic::Add),
        Combination::FloatProduct => in_floats(b, Arithmetic::Mul),
        Combination::Sum => b.add(left, right),
        Combination::Product => b.mul(left, right),
        Combination::Max => b.binary(Binary::UMax, left, right),
        Combination::Or => b.or(left, right),
        Combination::Xor => b.xor(left, right),
    }
}
