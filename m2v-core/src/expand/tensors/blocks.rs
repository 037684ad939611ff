//! Lowers a `matmul2d` of two tensors in memory to products of 8x8 matrices, for the matrix units.
//!
//! A thread's slots pair up as neighbours in a row, so each pair is its part of a `simdgroup_matrix`. A SIMD group keeps
//! all of its own in values, and goes through the terms 16 at a time.

use super::cooperative::{Mode, Share};
use super::layout::{CooperativeLayout, Fragments};
use super::strided::Strided;
use crate::expand::matrix_memory::own_row_and_pair;
use crate::ir::{Binary, Builder, Edge, IntCompare, MatrixOp, Op, Terminator, Type, Value};

/// More would not fit the registers.
pub const MOST_SLOTS: u32 = 128;
const TERMS_PER_TRIP: u64 = 16;

pub struct BlockProduct<'a> {
    pub left: &'a Strided,
    pub right: &'a Strided,
    /// How many terms each sum has.
    pub depth: Value,
    pub layout: &'a CooperativeLayout,
    pub fragments: Fragments,
}

impl BlockProduct<'_> {
    /// What lies outside a tensor adds nothing.
    pub fn multiply(&self, b: &mut Builder, destination: Share, mode: Mode) {
        let slots: Vec<Value> = (0..self.layout.slots()).map(|slot| b.i32(slot)).collect();
        let starts: Vec<Value> = slots.iter().map(|&slot| destination.start(b, slot, mode, Type::F32)).collect();
        let zero = b.i32(0);
        let area = b.binary(Binary::UMin, self.left.extents[1], self.right.extents[0]);
        let is_empty = b.compare(IntCompare::Eq, area, zero);
        let depth = b.select(is_empty, zero, self.depth);

        let [header, body, after] = [(); 3].map(|()| b.f.add_block());
        let done = b.f.add_param(header, Type::I32);
        let sums: Vec<Value> = slots.iter().map(|_| b.f.add_param(header, Type::F32)).collect();
        b.finish(Terminator::Jump(Edge::new(header, [&[zero], &starts[..]].concat())), header);
        let more = b.compare(IntCompare::ULt, done, depth);
        b.finish(Terminator::Branch(more, [Edge::to(body), Edge::to(after)]), body);
        let mut next = sums.clone();
        for first in (0..TERMS_PER_TRIP).step_by(8) {
            let first = b.add_const(done, first);
            self.step(b, first, &slots, &mut next);
        }
        next.insert(0, b.add_const(done, TERMS_PER_TRIP));
        b.finish(Terminator::Jump(Edge::new(header, next)), after);

        for ((&slot, sum), start) in slots.iter().zip(sums).zip(starts) {
            let coordinates = self.layout.coordinates(b, slot);
            let has_column = b.compare(IntCompare::ULt, coordinates[0], self.right.extents[0]);
            let has_row = b.compare(IntCompare::ULt, coordinates[1], self.left.extents[1]);
            let is_inside = b.and(has_row, has_column);
            let sum = b.select(is_inside, sum, start);
            destination.store(b, slot, sum);
        }
    }

    /// Adds the eight terms from `first` on.
    fn step(&self, b: &mut Builder, first: Value, slots: &[Value], sums: &mut [Value]) {
        let (own_row, own_pair) = own_row_and_pair(b);
        let along = b.shl_const(own_pair, 1);
        let along = b.add(first, along);
        let left_terms = [along, b.add_const(along, 1)];
        let right_term = b.add(first, own_row);
        // Blocks whose first cells lie in one row share the left operand, and those in one column the right one.
        let (mut lefts, mut rights) = (Vec::new(), Vec::new());
        for (pair, sums) in slots.chunks(2).zip(sums.chunks_mut(2)) {
            let zero = b.i32(0);
            let [first_column, first_row] = self.fragments.coordinates(b, zero, pair[0]);
            let left = shared(&mut lefts, first_row, || {
                let row = self.layout.coordinates(b, pair[0])[1];
                let cells = left_terms.map(|term| self.factor(b, self.left, [term, row], term));
                b.vector(&cells)
            });
            let right = shared(&mut rights, first_column, || {
                let cells = [pair[0], pair[1]].map(|slot| {
                    let column = self.layout.coordinates(b, slot)[0];
                    self.factor(b, self.right, [column, right_term], right_term)
                });
                b.vector(&cells)
            });
            let addend = b.vector(sums);
            let product = b.push(Op::Matrix(MatrixOp::MultiplyAccumulate), b.ty(addend), &[left, right, addend]);
            sums.copy_from_slice(&[b.lane(product, 0), b.lane(product, 1)]);
        }
    }

    /// The nearest element of the tensor, or zero for a term past the last.
    fn factor(&self, b: &mut Builder, tensor: &Strided, coordinates: [Value; 2], term: Value) -> Value {
        let nearest = [0, 1].map(|axis| {
            let last = b.sub_const(tensor.extents[axis], 1);
            b.binary(Binary::UMin, coordinates[axis], last)
        });
        let element = tensor.load_as(b, &nearest, tensor.element.ty);
        let counts = b.compare(IntCompare::ULt, term, self.depth);
        let zero = b.constant(tensor.element.ty, 0);
        b.select(counts, element, zero)
    }
}

fn shared(known: &mut Vec<(Value, Value)>, key: Value, make: impl FnOnce() -> Value) -> Value {
    if let Some(&(_, value)) = known.iter().find(|&&(other, _)| other == key) {
        return value;
    }
    let value = make();
    known.push((key, value));
    value
}
