//! Makes the kernel test the device's matrix units before it counts on their layout.
//!
//! Each thread starts by multiplying matrices of scrambled small integers, and the SIMD group adds up a scrambled sum of
//! the results. Only the layout that the code assumes gives the expected 32 bits. With any other, and in a SIMD group
//! that lacks some lanes, the threads run a second copy of the kernel that uses no units.
//!
//! **Needs** both copies at the same point of the pipeline. **Leaves** one function.
//!
//! ```text
//!                      branch all lanes are here, test, plain
//! body with      =>    test:   branch sum of (unit's results * weights) == expected, units, plain
//! units                units:  body with units
//!                      plain:  body without
//! ```

use crate::contract::SIMD_LANES;
use crate::expand::matrix_memory::own_row_and_pair;
use crate::ir::{
    Builder, Cast, Edge, Function, Group, IntCompare, Machine, MatrixUnit, Op, Reduction, Scan, Sign, SimdOp,
    SubgroupOp, Terminator, Type, Unroll, Value,
};

/// A cell is this plus seven scrambled bits. Both 16-bit types hold that exactly, and a float holds each sum.
const LEAST_CELL: u32 = 128;
/// How many words the left operand has.
const LEFT_WORDS: usize = 4;

pub fn guard(f: &mut Function, mut plain: Function) {
    // A driver sets registers aside for the greedier copy, so this one keeps its loops and arrays.
    for block in plain.blocks.values_mut() {
        for edge in block.terminator.edges_mut() {
            edge.unroll = Unroll::Never;
        }
    }
    let product = |unit| Op::Machine(Machine::Subgroup(SubgroupOp::MatrixProduct(unit)));
    let units =
        [MatrixUnit::Half, MatrixUnit::BFloat].map(|unit| f.holds(|inst| inst.op == product(unit)).then_some(unit));
    let with_units = f.add_block();
    f.blocks[with_units] = std::mem::take(&mut f.blocks[Function::ENTRY]);
    let without = f.append(&plain);

    let b = &mut Builder::new(f, Function::ENTRY);
    let yes = b.bool(true);
    let lanes = b.push(Op::Simd(SimdOp::Ballot, Group::Simd), Type::I32, &[yes]);
    let is_full = b.compare_const(IntCompare::Eq, lanes, u32::MAX.into());
    let test_all = |b: &mut Builder| {
        [units.into_iter().flatten().fold(yes, |all, unit| {
            let passes = test(b, unit);
            b.and(all, passes)
        })]
    };
    let [passes] = b.if_else(is_full, test_all, |b| [b.bool(false)]);
    b.finish(Terminator::Branch(passes, [Edge::to(with_units), Edge::to(without)]), with_units);
}

/// A bool that is the same in all lanes.
fn test(b: &mut Builder, unit: MatrixUnit) -> Value {
    let (row, pair) = own_row_and_pair(b);
    let first = b.shl_const(row, 2);
    let place = b.or(first, pair);
    let (words, cells) = (LEFT_WORDS + 2 * unit.column_blocks(), 4 * unit.column_blocks());
    let (shift, exponents) = match unit {
        MatrixUnit::Half => (3, 0x5800_5800),
        MatrixUnit::BFloat => (0, 0x4300_4300),
    };
    let mut args = Vec::new();
    for word in 0..words {
        let fractions = scrambled(b, place, word, 0x007f_007f);
        let fractions = b.shl_const(fractions, shift);
        args.push(b.or_const(fractions, exponents));
    }
    for cell in 0..cells {
        let addend = scrambled(b, place, words + cell, 0xffff);
        args.push(b.cast(Cast::IntToFloat(Sign::Signed), addend, Type::F32));
    }
    let op = Op::Machine(Machine::Subgroup(SubgroupOp::MatrixProduct(unit)));
    let results = b.push(op, Type::F32.times(cells as u32), &args);
    let mut sum = b.i32(0);
    for cell in 0..cells {
        let result = b.lane(results, cell as u32);
        let result = b.cast(Cast::FloatToInt(Sign::Signed), result, Type::I32);
        let weight = scrambled(b, place, words + cells + cell, u32::MAX);
        let term = b.mul(result, weight);
        sum = b.add(sum, term);
    }
    let sum = b.push(Op::Simd(SimdOp::Reduce(Reduction::Sum, Scan::Whole), Group::Simd), Type::I32, &[sum]);
    let expected = expected_sum(b, words, cells);
    b.compare_const(IntCompare::Eq, sum, expected.into())
}

/// Bits that have no pattern in a lane's place, from 0 to 31, or in `index`.
fn scrambled(b: &mut Builder, place: Value, index: usize, mask: u32) -> Value {
    let seed = b.mul_const(place, 0x9e37_79b1);
    let seed = b.add_const(seed, 0x7f4a_7c15 * (index as u64 + 1));
    let high = b.lshr_const(seed, 15);
    let mixed = b.xor(seed, high);
    let mixed = b.mul_const(mixed, 0x2c1b_3c6d);
    let high = b.lshr_const(mixed, 13);
    let mixed = b.xor(mixed, high);
    b.and_const(mixed, mask.into())
}

/// What [`test()`] adds up, if the operands lie as [`SubgroupOp::MatrixProduct`] says.
fn expected_sum(b: &mut Builder, words: usize, cells: usize) -> u32 {
    let mut numbers = Vec::new();
    for place in 0..SIMD_LANES {
        let place = b.i32(place);
        let row = (0..words + 2 * cells).map(|index| {
            let folded = scrambled(b, place, index, u32::MAX);
            b.f.bits_of(folded).unwrap_or(0) as u32
        });
        numbers.push(Vec::from_iter(row));
    }
    let factor = |word: usize, line: usize, k: usize| {
        LEAST_CELL + (numbers[4 * line + k % 8 / 2][word] >> (16 * (k % 2)) & 0x7f)
    };
    let mut sum = 0_u32;
    for (place, own) in numbers.iter().enumerate() {
        for cell in 0..cells {
            let (row, column) = (place / 4, place % 4 * 2 + cell % 2);
            let (row_block, column_block) = (cell / (cells / 2), cell % (cells / 2) / 2);
            let term =
                |k| factor(2 * row_block + k / 8, row, k) * factor(LEFT_WORDS + 2 * column_block + k / 8, column, k);
            let result = (own[words + cell] & 0xffff) + (0..16).map(term).sum::<u32>();
            sum = sum.wrapping_add(result.wrapping_mul(own[words + cells + cell]));
        }
    }
    sum
}
