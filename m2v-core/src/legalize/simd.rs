//! Lowers SIMD, quad and matrix-product operations to what the form has.
//!
//! Nearly all are built from one primitive, the *meeting*: the active lanes of a SIMD group each *bring* some 32-bit
//! words, and then read the words of other lanes. A value of any type travels as such words.
//!
//! | Form | A meeting is | A read is | Reductions and ballots are |
//! |---|---|---|---|
//! | Native, or plain with quads | Nothing | A subgroup shuffle | Subgroup instructions, where Vulkan has one |
//! | Emulated, linear | `meet` | `peek` | `combine` and `combined` |
//! | Emulated, in rounds | `meet`, which gives the active lanes | `peek` | A read of each lane in turn |
//!
//! [`linearize`](super::control::linearize) or [`emulate`](super::control::emulate) later turns those into accesses to
//! shared memory.
//!
//! A read of an inactive lane gives zero on Apple's GPUs, and an undefined value in SPIR-V
//! (`OpGroupNonUniformShuffle`), so each read is checked against the mask of active lanes. In the linear schedule
//! inactive lanes bring zeros, and no mask is needed.
//!
//! **Needs** scalar operands, and no matrix operation but the product.
//! **Leaves** no `Op::Simd` or `Op::Matrix`. It asks for the thread's lane, which `positions` then supplies.
//!
//! ```text
//!                                  native                         emulated, in rounds
//! y = simd.shuffle x, i    =>      t = subgroup.shuffle x, i      active = meet x
//!                                  active = subgroup.ballot true  t = peek i
//!                                  y = active has i ? t : 0       y = active has i ? t : 0
//! ```

use std::convert::Infallible;

use spirv::BuiltIn;

use crate::analysis::divergence::Divergence;
use crate::ir::{
    Arithmetic, Binary, Builder, Cast, Cfg, Combination, Function, Glsl, Group, IntCompare, Machine, MatrixOp, Op,
    Placeholder, Precision, Reduction, Rewrite, Scan, Sign, SimdOp, Step, SubgroupOp, Table, Type, Value, bits,
    encode_float,
};
use crate::metal::Stage;
use crate::state::{Form, Input, Plan, Schedule};

pub fn lower(f: &mut Function, input: Input, mut plan: Plan) {
    let is_fragment = input.entry.stage == Stage::Fragment;
    let divergence = is_fragment.then(|| Divergence::of_threads(f, &Cfg::new(f), input.interface));
    let mut is_divergent = false;
    // The schedule at the start of each block, and at the instruction at hand.
    let mut schedules = Table::filled(f.blocks.len(), plan.schedule);
    let Ok(()) = f.walk(&f.block_order(), |b, step| {
        let value = match step {
            Step::Inst(value) => value,
            Step::Enter => {
                is_divergent = divergence.as_ref().is_some_and(|divergence| divergence.is_divergent(b.block));
                plan.schedule = schedules[b.block];
                return Ok::<_, Infallible>(Rewrite::Keep);
            }
            Step::Terminator(terminator) => {
                terminator.edges().iter().for_each(|edge| schedules[edge.target] = plan.schedule);
                return Ok(Rewrite::Keep);
            }
        };
        match b.f.op(value) {
            Op::Placeholder(Placeholder::EnterRounds) => plan.schedule = Schedule::Rounds,
            Op::Placeholder(Placeholder::LeaveRounds) => plan.schedule = Schedule::Linear,
            _ => {}
        }
        Ok(Rewrite::With(match b.f.op(value) {
            Op::Simd(op, Group::Quad) if is_fragment => Meeting::of_pixels(b, plan, is_divergent).simd(b, op, value),
            Op::Simd(op, group) => Meeting::new(b, plan, group).simd(b, op, value),
            Op::Matrix(MatrixOp::MultiplyAccumulate) => Meeting::new(b, plan, Group::Simd).product(b, value),
            _ => return Ok(Rewrite::Keep),
        }))
    });
}

/// Whether this pass has left any.
pub fn has_shuffles(f: &Function) -> bool {
    f.holds(|inst| inst.op == Op::Machine(Machine::Subgroup(SubgroupOp::Shuffle)))
}

/// Builds one operation. Its steps come in this order: `bring`, `meet`, and then any reads.
struct Meeting {
    form: Form,
    /// Inactive lanes bring zeros, and the meeting does not say which they are.
    is_linear: bool,
    /// The lanes that the operation spans. Lane numbers here still count within the whole SIMD group.
    group: Group,
    /// This thread's lane, from 0 to 31.
    lane: Value,
    /// What this thread has brought.
    words: Vec<Value>,
    /// A bit for each active lane of the SIMD group, once something has needed it.
    active: Option<Value>,
    /// The group is a fragment function's quad. Vulkan may leave its helper lanes out of any subgroup instruction but
    /// those for quads ("Helper Invocations", in the chapter on shaders).
    has_helpers: bool,
}

/// Where a value lies among the words of a meeting.
#[derive(Clone, Copy)]
struct Brought {
    first: usize,
    ty: Type,
}

impl Meeting {
    fn new(b: &mut Builder, plan: Plan, group: Group) -> Self {
        Self {
            form: plan.form,
            is_linear: plan.form == Form::Emulated && plan.schedule == Schedule::Linear,
            group,
            lane: b.op(Op::SimdLane, Type::I32, &[]),
            words: Vec::new(),
            active: None,
            has_helpers: false,
        }
    }

    /// For a fragment function's quad. All four of its lanes are active, unless the block is divergent.
    fn of_pixels(b: &mut Builder, plan: Plan, is_divergent: bool) -> Self {
        let active = (!is_divergent).then(|| b.i32(u32::MAX));
        Self { active, has_helpers: true, ..Self::new(b, plan, Group::Quad) }
    }

    fn bring(&mut self, b: &mut Builder, value: Value) -> Brought {
        let first = self.words.len();
        let ty = b.ty(value);
        for word in 0..ty.bits().div_ceil(32) {
            self.words.push(bits::gather(b, [(value, ty.bits())], 32 * word, Type::I32));
        }
        Brought { first, ty }
    }

    fn meet(&mut self, b: &mut Builder) {
        if self.form == Form::Emulated {
            let meeting = b.push(Op::Placeholder(Placeholder::Meet), Type::I32, &self.words);
            if !self.is_linear {
                self.active = Some(meeting);
            }
        }
    }

    /// The mask of active lanes. In rounds `meet` has set it already. In the linear schedule it takes a meeting of its own,
    /// which must come first.
    fn active(&mut self, b: &mut Builder) -> Value {
        *self.active.get_or_insert_with(|| {
            if self.is_linear {
                let one = b.i32(1);
                let bit = b.shl(one, self.lane);
                return combined(b, Combination::Or, Scan::Whole, bit);
            }
            let yes = b.bool(true);
            native_ballot(b, self.form, yes)
        })
    }

    fn is_active(&mut self, b: &mut Builder, lane: Value) -> Value {
        let active = self.active(b);
        let shifted = b.lshr(active, lane);
        let bit = b.and_const(shifted, 1);
        b.compare_const(IntCompare::Ne, bit, 0)
    }

    /// One word that another lane has brought. It is undefined if that lane is inactive.
    fn read_word(&self, b: &mut Builder, word: usize, lane: Value) -> Value {
        match self.form {
            Form::Emulated => b.push(Op::Placeholder(Placeholder::Peek(word as u8)), Type::I32, &[lane]),
            _ if self.has_helpers => {
                // The index of a quad broadcast must be the same in all lanes.
                let position = b.and_const(lane, 3);
                let first = self.broadcast_in_quad(b, word, 0);
                (1..4).fold(first, |chosen, index| {
                    let theirs = self.broadcast_in_quad(b, word, index);
                    let is_wanted = b.compare_const(IntCompare::Eq, position, index.into());
                    b.select(is_wanted, theirs, chosen)
                })
            }
            _ => {
                let first = first_invocation(b, self.form);
                let invocation = b.or(first, lane);
                subgroup(b, SubgroupOp::Shuffle, Type::I32, &[self.words[word], invocation])
            }
        }
    }

    fn broadcast_in_quad(&self, b: &mut Builder, word: usize, index: u32) -> Value {
        let index = b.i32(index);
        subgroup(b, SubgroupOp::QuadBroadcast, Type::I32, &[self.words[word], index])
    }

    fn read(&self, b: &mut Builder, Brought { first, ty }: Brought, lane: Value) -> Value {
        let words = first..first + ty.bits().div_ceil(32) as usize;
        let parts: Vec<(Value, u32)> = words.map(|word| (self.read_word(b, word, lane), 32)).collect();
        bits::gather(b, parts, 0, ty)
    }

    fn read_or_zero(&mut self, b: &mut Builder, brought: Brought, lane: Value) -> Value {
        // Metal leaves a read of an inactive lane undefined, so a helper that a ballot misses need not read as one.
        if self.has_helpers || self.is_linear {
            return self.read(b, brought, lane);
        }
        let value = self.read(b, brought, lane);
        let present = self.is_active(b, lane);
        let zero = b.constant(brought.ty, 0);
        b.select(present, value, zero)
    }

    /// The lane at `position`, modulo `last + 1`, within the aligned block of that many lanes that holds this one.
    fn in_block(&self, b: &mut Builder, position: Value, last: Value) -> Value {
        let above = b.not(last);
        let inside = b.and(position, last);
        let start = b.and(self.lane, above);
        let lane = b.or(start, inside);
        b.and_const(lane, 31)
    }

    fn simd(&mut self, b: &mut Builder, op: SimdOp, inst: Value) -> Value {
        let args = b.f.args(inst).to_vec();
        match op {
            SimdOp::Ballot => self.ballot(b, args[0]),
            SimdOp::Reduce(reduction, scan) => self.reduce(b, reduction, scan, args[0]),
            SimdOp::FillUp | SimdOp::FillDown => {
                let data = self.bring(b, args[0]);
                let filling = self.bring(b, args[1]);
                let distance = args[2];
                let modulo = args[3];
                self.meet(b);
                let last = b.sub_const(modulo, 1);
                let position = b.and(self.lane, last);
                let moved = b.binary(if op == SimdOp::FillUp { Binary::Sub } else { Binary::Add }, position, distance);
                let inside = b.compare(IntCompare::ULe, moved, last);
                let lane = self.in_block(b, moved, last);
                let data = self.read_or_zero(b, data, lane);
                let filling = self.read_or_zero(b, filling, lane);
                b.select(inside, data, filling)
            }
            _ => self.shuffle(b, op, &args),
        }
    }

    fn shuffle(&mut self, b: &mut Builder, op: SimdOp, args: &[Value]) -> Value {
        let data = self.bring(b, args[0]);
        if self.is_linear && op == SimdOp::BroadcastFirst {
            self.active(b);
        }
        self.meet(b);
        let last = b.i32(self.group.lanes() - 1);
        let position = b.and(self.lane, last);
        let moved = match op {
            SimdOp::ShuffleXor => b.xor(position, args[1]),
            SimdOp::ShuffleUp | SimdOp::RotateUp => b.sub(position, args[1]),
            SimdOp::ShuffleDown | SimdOp::RotateDown => b.add(position, args[1]),
            SimdOp::BroadcastFirst => {
                let active = self.active(b);
                let active = self.own_part(b, active);
                b.op(Op::Glsl(Glsl::FindILsb, Precision::Fast), Type::I32, &[active])
            }
            _ => args[1],
        };
        let mut lane = self.in_block(b, moved, last);
        if matches!(op, SimdOp::ShuffleUp | SimdOp::ShuffleDown) {
            // A lane whose source lies outside the group keeps its own value.
            let inside = b.compare(IntCompare::ULe, moved, last);
            lane = b.select(inside, lane, self.lane);
        }
        self.read_or_zero(b, data, lane)
    }

    /// The bits of a SIMD group's mask that belong to this lane's quad or SIMD group, moved down to bit 0.
    fn own_part(&self, b: &mut Builder, mask: Value) -> Value {
        let lanes = u64::from(self.group.lanes());
        let start = b.and_const(self.lane, !(lanes - 1));
        let shifted = b.lshr(mask, start);
        b.and_const(shifted, (1 << lanes) - 1)
    }

    fn ballot(&mut self, b: &mut Builder, condition: Value) -> Value {
        let mask = if self.form != Form::Emulated && !self.has_helpers {
            native_ballot(b, self.form, condition)
        } else if b.f.bits_of(condition) == Some(1) && !self.is_linear {
            self.meet(b);
            self.active(b)
        } else {
            let bit = b.resize_unsigned(condition, Type::I32);
            let bit = b.shl(bit, self.lane);
            self.reduce(b, Reduction::Or, Scan::Whole, bit)
        };
        self.own_part(b, mask)
    }

    /// Narrow types are combined at 32 bits, and rounded or truncated once.
    fn reduce(&mut self, b: &mut Builder, reduction: Reduction, scan: Scan, value: Value) -> Value {
        let ty = b.ty(value);
        let (wide, widen, narrow) = match reduction {
            _ if ty.is_float() => (Type::F32, Cast::Float, Cast::Float),
            Reduction::Min(sign) | Reduction::Max(sign) => (word_for(ty), Cast::Extend(sign), Cast::Truncate),
            _ => (word_for(ty), Cast::Extend(Sign::Unsigned), Cast::Truncate),
        };
        let value = b.cast(widen, value, wide);
        let is_whole_word = self.group == Group::Simd && wide != Type::I64;
        let total = if is_whole_word && self.form != Form::Emulated {
            subgroup(b, SubgroupOp::Reduce(reduction, scan), wide, &[value])
        } else if is_whole_word && self.is_linear {
            reduce_by_combining(b, reduction, scan, value)
        } else {
            self.reduce_by_reading(b, reduction, scan, value)
        };
        b.cast(narrow, total, ty)
    }

    /// Reads every lane of the group in order, and combines those that are active and count for the scan.
    fn reduce_by_reading(&mut self, b: &mut Builder, reduction: Reduction, scan: Scan, value: Value) -> Value {
        let ty = b.ty(value);
        // The zero that an inactive lane brings must read as the identity.
        let flipped = if self.is_linear { identity(reduction, ty) } else { 0 };
        let value = flip_bits(b, value, flipped);
        let brought = self.bring(b, value);
        self.meet(b);
        if !self.is_linear {
            // The ballot must stand before the loop, so that it dominates what follows.
            self.active(b);
        }
        let lanes = u64::from(self.group.lanes());
        let start = b.and_const(self.lane, !(lanes - 1));
        let identity = b.constant(brought.ty, identity(reduction, brought.ty));
        let step = |b: &mut Builder, meeting: &mut Self, position: Value, total: Value| {
            let lane = b.add(start, position);
            let term = meeting.read(b, brought, lane);
            let term = flip_bits(b, term, flipped);
            let present = if meeting.is_linear { b.bool(true) } else { meeting.is_active(b, lane) };
            let wanted = match scan {
                Scan::Whole => b.bool(true),
                Scan::Inclusive => b.compare(IntCompare::ULe, lane, meeting.lane),
                Scan::Exclusive => b.compare(IntCompare::ULt, lane, meeting.lane),
            };
            let counts = b.and(present, wanted);
            let combined = combine(b, reduction, total, term);
            b.select(counts, combined, total)
        };
        if self.group == Group::Quad {
            let mut total = identity;
            for position in 0..4 {
                let position = b.i32(position);
                total = step(b, self, position, total);
            }
            return total;
        }
        let zero = b.i32(0);
        let [_, total] = b.repeat([zero, identity], |b, [position, total]| {
            let total = step(b, self, position, total);
            let next = b.add_const(position, 1);
            (b.compare_const(IntCompare::ULt, next, lanes), [next, total])
        });
        total
    }

    /// Brings a lane's two cells of a matrix, in one word if they fit.
    fn bring_cells(&mut self, b: &mut Builder, matrix: Value) -> Brought {
        let first = self.words.len();
        let ty = b.ty(matrix).lane();
        let cells = [0, 1].map(|cell| (b.lane(matrix, cell), ty.bits()));
        self.words.extend((0..ty.bits() / 16).map(|word| bits::gather(b, cells, 32 * word, Type::I32)));
        Brought { first, ty }
    }

    /// The two cells of another lane, as f32.
    fn read_cells(&self, b: &mut Builder, Brought { first, ty }: Brought, lane: Value) -> [Value; 2] {
        let low = self.read_word(b, first, lane);
        let high = if ty == Type::F32 { self.read_word(b, first + 1, lane) } else { low };
        [0, 1].map(|cell| {
            let cell = bits::gather(b, [(low, 32), (high, 32)], cell * ty.bits(), ty);
            b.cast(Cast::Float, cell, Type::F32)
        })
    }

    /// The product of two 8x8 matrices, plus a third, summed in f32.
    ///
    /// Each lane holds two neighbouring cells of one row. Bits 4, 2 and 1 of its number give the row, and bits 3 and 0
    /// the pair of columns. So it reads its row of the left matrix from four lanes, and its columns of the right one
    /// from eight, unless `products` has read them from memory.
    fn product(&mut self, b: &mut Builder, inst: Value) -> Value {
        let addend = b.f.arg(inst, 2);
        let [left, right] = [0, 1].map(|side| {
            let own = b.f.arg(inst, side);
            // A shuffle moves two 16-bit cells at once, and is then as quick as a read.
            let pays = self.form == Form::Emulated || b.ty(own).lane() == Type::F32;
            b.f.args(inst).get(3 + side).copied().filter(|_| pays).unwrap_or(own)
        });
        let [by_rows, by_columns] =
            [left, right].map(|matrix| (b.ty(matrix).lanes() == 2).then(|| self.bring_cells(b, matrix)));
        if by_rows.is_some() || by_columns.is_some() {
            self.meet(b);
        }
        let same_row = b.and_const(self.lane, 0b10110);
        let same_columns = b.and_const(self.lane, 0b01001);
        let own_cells = |b: &mut Builder, matrix, first: u64| {
            [0, 1].map(|cell| {
                let cell = b.lane(matrix, first as u32 + cell);
                b.cast(Cast::Float, cell, Type::F32)
            })
        };
        // The cells from `first` on of an operand that the lane has read itself, or else those of their holder.
        let cells = |b: &mut Builder, matrix, brought, first, (lane, holder)| match brought {
            Some(brought) => {
                let holder = b.or_const(lane, holder);
                self.read_cells(b, brought, holder)
            }
            None => own_cells(b, matrix, first),
        };
        let mut sums = own_cells(b, addend, 0);
        for pair in 0..4 {
            let factors = cells(b, left, by_rows, 2 * pair, (same_row, (pair >> 1) << 3 | pair & 1));
            for (row, factor) in (2 * pair..).zip(factors) {
                let holder = (same_columns, (row >> 2) << 4 | (row & 3) << 1);
                for (sum, cell) in sums.iter_mut().zip(cells(b, right, by_columns, 2 * row, holder)) {
                    *sum = b.push(Op::Glsl(Glsl::Fma, Precision::Fast), Type::F32, &[factor, cell, *sum]);
                }
            }
        }
        let cells = sums.map(|sum| b.cast(Cast::Float, sum, b.ty(inst).lane()));
        b.vector(&cells)
    }
}

fn flip_bits(b: &mut Builder, value: Value, mask: u64) -> Value {
    if mask == 0 {
        return value;
    }
    let ty = b.ty(value);
    let bits = b.bitcast(value, word_for(ty));
    let flipped = b.xor_const(bits, mask);
    b.bitcast(flipped, ty)
}

fn combined(b: &mut Builder, combination: Combination, scan: Scan, word: Value) -> Value {
    b.effect(Op::Placeholder(Placeholder::Combine(combination, scan)), &[word]);
    b.push(Op::Placeholder(Placeholder::Combined(0, scan)), Type::I32, &[])
}

/// Reduces an i32 or an f32. Minima and maxima of every kind become an unsigned maximum, and `And` becomes `Or`.
fn reduce_by_combining(b: &mut Builder, reduction: Reduction, scan: Scan, value: Value) -> Value {
    const SIGN: u64 = 1 << 31;
    let ty = b.ty(value);
    let word = b.bitcast(value, Type::I32);
    let (combination, flipped) = match reduction {
        Reduction::Sum => (if ty.is_float() { Combination::FloatSum } else { Combination::Sum }, 0),
        Reduction::Product => (if ty.is_float() { Combination::FloatProduct } else { Combination::Product }, 0),
        Reduction::Min(_) | Reduction::Max(_) => (Combination::Max, identity(reduction, ty)),
        Reduction::FloatMax => (Combination::Max, SIGN),
        Reduction::FloatMin => (Combination::Max, !SIGN),
        Reduction::And | Reduction::Or => (Combination::Or, identity(reduction, ty)),
        Reduction::Xor => (Combination::Xor, 0),
    };
    // With the other bits of the negative ones flipped, floats are in the order of signed integers.
    let reorder = |b: &mut Builder, word| {
        let negative = b.ashr_const(word, 31);
        let others = b.lshr_const(negative, 1);
        b.xor(word, others)
    };
    let orders_floats = matches!(reduction, Reduction::FloatMin | Reduction::FloatMax);
    let ordered = if orders_floats { reorder(b, word) } else { word };
    let mut key = b.xor_const(ordered, flipped);
    if orders_floats {
        // Any number wins over a NaN, and the key zero reads back as one.
        let magnitude = b.and_const(word, !SIGN);
        let is_nan = b.compare_const(IntCompare::UGt, magnitude, f32::INFINITY.to_bits().into());
        let zero = b.i32(0);
        key = b.select(is_nan, zero, key);
    }
    let total = combined(b, combination, scan, key);
    let ordered = b.xor_const(total, flipped);
    let word = if orders_floats { reorder(b, ordered) } else { ordered };
    b.bitcast(word, ty)
}

fn word_for(ty: Type) -> Type {
    if ty.bits() > 32 { Type::I64 } else { Type::I32 }
}

fn subgroup(b: &mut Builder, op: SubgroupOp, ty: Type, args: &[Value]) -> Value {
    b.push(Op::Machine(Machine::Subgroup(op)), ty, args)
}

/// Where this thread's 32 lanes start in its subgroup. Only the plain form, which has quads at most, may run in a
/// subgroup of more than 32.
fn first_invocation(b: &mut Builder, form: Form) -> Value {
    if form != Form::Plain {
        return b.i32(0);
    }
    let invocation = b.builtin(BuiltIn::SubgroupLocalInvocationId, 0);
    b.and_const(invocation, !31)
}

/// The word of a subgroup ballot that covers this thread's 32 lanes.
fn native_ballot(b: &mut Builder, form: Form, condition: Value) -> Value {
    let words = subgroup(b, SubgroupOp::Ballot, Type::I32.times(4), &[condition]);
    let first = first_invocation(b, form);
    let lowest = b.lane(words, 0);
    let word_count = if form == Form::Plain { 4 } else { 1 };
    let mut chosen = lowest;
    for word in 1..word_count {
        let is_own = b.compare_const(IntCompare::Eq, first, 32 * u64::from(word));
        let own = b.lane(words, word);
        chosen = b.select(is_own, own, chosen);
    }
    chosen
}

/// The bits of the value that a reduction starts from.
fn identity(reduction: Reduction, ty: Type) -> u64 {
    match reduction {
        Reduction::Product if ty.is_float() => encode_float(ty, 1.0),
        Reduction::Product => 1,
        // `NMin` and `NMax` prefer the operand that is a number.
        Reduction::FloatMin | Reduction::FloatMax => encode_float(ty, f64::NAN),
        Reduction::Min(Sign::Signed) => ty.mask() >> 1,
        Reduction::Max(Sign::Signed) => !(ty.mask() >> 1),
        Reduction::Min(Sign::Unsigned) | Reduction::And => u64::MAX,
        Reduction::Sum | Reduction::Max(Sign::Unsigned) | Reduction::Or | Reduction::Xor => 0,
    }
}

fn combine(b: &mut Builder, reduction: Reduction, total: Value, term: Value) -> Value {
    let ty = b.ty(total);
    let op = match reduction {
        Reduction::Sum if ty.is_float() => Op::Float(Arithmetic::Add, Precision::Precise),
        Reduction::Product if ty.is_float() => Op::Float(Arithmetic::Mul, Precision::Precise),
        Reduction::FloatMin => Op::Glsl(Glsl::NMin, Precision::Precise),
        Reduction::FloatMax => Op::Glsl(Glsl::NMax, Precision::Precise),
        Reduction::Sum => Op::Binary(Binary::Add),
        Reduction::Product => Op::Binary(Binary::Mul),
        Reduction::Min(Sign::Signed) => Op::Binary(Binary::SMin),
        Reduction::Min(Sign::Unsigned) => Op::Binary(Binary::UMin),
        Reduction::Max(Sign::Signed) => Op::Binary(Binary::SMax),
        Reduction::Max(Sign::Unsigned) => Op::Binary(Binary::UMax),
        Reduction::And => Op::Binary(Binary::And),
        Reduction::Or => Op::Binary(Binary::Or),
        Reduction::Xor => Op::Binary(Binary::Xor),
    };
    b.op(op, ty, &[total, term])
}
