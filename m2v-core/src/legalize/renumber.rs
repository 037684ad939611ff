//! Gives Metal's lanes to the invocations of a subgroup in the order that suits the matrix units.
//!
//! The five bits of a lane's number stand for its cells' place in an 8x8 matrix. From the highest down, they are worth 4
//! rows, 4 columns, 2 rows, 1 row and 2 columns. The units want the row in the high three bits of an invocation's number,
//! so bits 1 to 3 turn by one.
//!
//! **Needs** to follow `simd` and `positions`, in a kernel without prefix sums or quad instructions.
//! **Leaves** code in which only the shuffles and ballots know the invocations' own numbers.
//!
//! ```text
//! lane = SubgroupLocalInvocationId         lane = lane of (SubgroupLocalInvocationId)
//! y = subgroup.shuffle x, i          =>    y = subgroup.shuffle x, invocation of (i)
//! ```

use spirv::BuiltIn;

use crate::ir::{Builder, Function, Machine, Op, Rewrite, SubgroupOp, Value};

pub fn renumber(f: &mut Function) {
    f.rewrite(|b, value| {
        let op = b.f.op(value);
        Rewrite::With(match op {
            Op::Machine(Machine::Builtin(BuiltIn::SubgroupLocalInvocationId, _)) => {
                let invocation = b.push(op, b.ty(value), &[]);
                turn(b, invocation, 2)
            }
            Op::Machine(Machine::Subgroup(SubgroupOp::Shuffle)) => {
                let [word, lane] = b.f.operands(value);
                let invocation = turn(b, lane, 1);
                b.push(op, b.ty(value), &[word, invocation])
            }
            Op::Machine(Machine::Subgroup(SubgroupOp::Ballot)) => {
                let words = b.push(op, b.ty(value), &[b.f.arg(value, 0)]);
                let by_invocation = b.lane(words, 0);
                let halfway = swap(b, by_invocation, 0x0c0c_0c0c, 2);
                let by_lane = swap(b, halfway, 0x00f0_00f0, 4);
                let none = b.i32(0);
                b.vector(&[by_lane, none, none, none])
            }
            _ => return Rewrite::Keep,
        })
    });
}

/// Rotates bits 1 to 3 upwards.
fn turn(b: &mut Builder, number: Value, by: u64) -> Value {
    const TURNING: u64 = 0b01110;
    let turning = b.and_const(number, TURNING);
    let up = b.shl_const(turning, by);
    let round = b.lshr_const(turning, 3 - by);
    let turned = b.or(up, round);
    let turned = b.and_const(turned, TURNING);
    let rest = b.and_const(number, !TURNING);
    b.or(rest, turned)
}

/// Exchanges the bits of `mask` with those that lie `distance` above them.
fn swap(b: &mut Builder, word: Value, mask: u64, distance: u64) -> Value {
    let above = b.lshr_const(word, distance);
    let differ = b.xor(word, above);
    let low = b.and_const(differ, mask);
    let high = b.shl_const(low, distance);
    let both = b.or(low, high);
    b.xor(word, both)
}
