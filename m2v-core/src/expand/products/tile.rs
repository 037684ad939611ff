//! An 8x8 matrix in threadgroup memory, and how a lane reads the cells that other lanes loaded from it.

use super::facts::Cell;
use super::per_thread::{Formula, Formulas, Steps};
use crate::contract::BUFFER_ALIGNMENT;
use crate::expand::matrix_memory::own_row_and_pair;
use crate::ir::{Builder, IntCompare, Type, Value, bits, lanes};

#[derive(Clone, Copy, PartialEq)]
pub struct Tile {
    root: Value,
    format: Type,
    /// The offsets of a lane's two cells, without their shadows.
    pub formulas: [Formula; 2],
    steps: Steps,
    /// The bytes from a lane's first cell to its second, if that is a constant.
    second: Option<u32>,
    /// The bits that may be set in the origins and the shadows.
    start_bits: u32,
}

/// Where the first lane's cell lies, as two i32 offsets to add: the formula's value for that lane, and the shadow.
#[derive(Clone, Copy)]
pub struct Start {
    pub origin: Value,
    pub shadow: Value,
}

/// An i32, and the bytes that each of its units is worth.
type Term = (Value, u32);

impl Tile {
    /// The tile of which every lane has loaded these two cells.
    pub fn of(first: Cell, second: Cell, all: &mut Formulas) -> Option<Self> {
        let Cell { root, offset, format, .. } = first;
        let formulas = [offset.per_thread, second.offset.per_thread];
        let steps = all.steps(formulas[0])?;
        let is_alike = first == Cell { offset, ..second } && all.steps(formulas[1])? == steps;
        let mut start_bits = all.origin_bits(formulas[0]) | all.origin_bits(formulas[1]);
        let mut distance = None;
        match (offset.common, second.offset.common, all.distance(formulas)) {
            (Some(first), Some(second), Some(apart)) => {
                start_bits = all.origin_bits(formulas[0]) | first;
                distance = Some(apart.wrapping_add(second).wrapping_sub(first));
            }
            // Each cell is aligned, so its shadow is if the rest of its offset is.
            _ => start_bits |= format.store_size(),
        }
        let is_aligned =
            (start_bits | steps.row | steps.pair | distance.unwrap_or(0)).is_multiple_of(format.store_size());
        (is_alike && is_aligned && format.is_float()).then_some(Self {
            root,
            format,
            formulas,
            steps,
            second: distance,
            start_bits,
        })
    }

    /// What holds of both.
    pub fn either(self, other: Self) -> Option<Self> {
        let Self { second, start_bits, .. } = self;
        (self == Self { second, start_bits, ..other }).then(|| Self {
            second: second.filter(|_| second == other.second),
            start_bits: start_bits | other.start_bits,
            ..self
        })
    }

    /// How many of a lane's cells need a [`Start`] of their own.
    pub fn starts(self) -> usize {
        if self.second.is_some() { 1 } else { 2 }
    }

    /// The eight cells of this lane's row.
    pub fn row(self, b: &mut Builder, starts: &[Start]) -> Vec<Value> {
        let (row, _) = own_row_and_pair(b);
        let down = [(row, self.steps.row)];
        if self.second == Some(self.size()) && self.steps.pair == 2 * self.size() {
            return self.read(b, starts, 0, &down, self.size(), 8);
        }
        interleave([0, 1].map(|cell| self.read(b, starts, cell, &down, self.steps.pair, 4)))
    }

    /// The sixteen cells of this lane's two columns, row by row.
    pub fn columns(self, b: &mut Builder, starts: &[Start]) -> Vec<Value> {
        let (_, pair) = own_row_and_pair(b);
        let along = [(pair, self.steps.pair)];
        if self.second != Some(self.size()) {
            return interleave([0, 1].map(|cell| self.read(b, starts, cell, &along, self.steps.row, 8)));
        }
        let (first, align) = self.pointer(b, starts, 0, &along, 2);
        let mut cells = Vec::new();
        for row in 0..8 {
            let bytes = self.steps.row.wrapping_mul(row);
            let pointer = offset_by(b, first, bytes);
            let pair = b.load(self.format.times(2), pointer, bits::align_at(align, bytes.into()));
            cells.extend(lanes::lanes(b, pair));
        }
        cells
    }

    /// This lane's own two 16-bit cells in a word, if they lie a constant apart.
    pub fn own_word(self, b: &mut Builder, starts: &[Start]) -> Option<Value> {
        let step = self.second?;
        let (row, pair) = own_row_and_pair(b);
        Some(self.read_word(b, starts, &[(row, self.steps.row), (pair, self.steps.pair)], step))
    }

    /// The two 16-bit cells that this lane would hold of the transposed matrix, in a word.
    pub fn transposed_word(self, b: &mut Builder, starts: &[Start]) -> Value {
        let (row, pair) = own_row_and_pair(b);
        let (wanted_pair, wanted_cell) = (b.lshr_const(row, 1), b.and_const(row, 1));
        let terms = [
            (pair, self.steps.row.wrapping_mul(2)),
            (wanted_pair, self.steps.pair),
            (wanted_cell, self.second.unwrap_or(0)),
        ];
        let mut start = starts[0];
        if let [_, second] = starts {
            let is_second = b.compare_const(IntCompare::Ne, wanted_cell, 0);
            start.origin = b.select(is_second, second.origin, start.origin);
            start.shadow = b.select(is_second, second.shadow, start.shadow);
        }
        self.read_word(b, &[start], &terms, self.steps.row)
    }

    fn size(self) -> u32 {
        self.format.store_size()
    }

    /// A pointer that lies `terms` after the first lane's `cell`, and its alignment for `count` neighbouring cells.
    fn pointer(self, b: &mut Builder, starts: &[Start], cell: usize, terms: &[Term], count: u32) -> (Value, u32) {
        let (Start { origin, shadow }, bytes) = match self.second {
            Some(second) => (starts[0], second * cell as u32),
            None => (starts[cell], 0),
        };
        let varying = terms.iter().fold(self.start_bits | bytes, |bits, &(_, step)| bits | step);
        let widest = if self.second.is_some() { (count * self.size()).min(BUFFER_ALIGNMENT) } else { self.size() };
        let align = bits::align_at(widest, varying.into());
        // Drivers merge reads of shared memory if they can see that these are aligned, so the index counts such runs.
        let shift = align.ilog2();
        let mut index = b.ashr_const(origin, shift.into());
        for &(value, step) in terms {
            let term = b.mul_const(value, (step as i32 >> shift) as u64);
            index = b.add(index, term);
        }
        let common = b.ashr_const(shadow, shift.into());
        let index = b.add(index, common);
        let pointer = b.offset(self.root, index, align.into());
        (offset_by(b, pointer, bytes), align)
    }

    /// Reads `count` cells that lie `step` bytes apart.
    fn read(self, b: &mut Builder, starts: &[Start], cell: usize, terms: &[Term], step: u32, count: u32) -> Vec<Value> {
        if step == self.size() {
            let (pointer, align) = self.pointer(b, starts, cell, terms, count);
            let cells = b.load(self.format.times(count), pointer, align);
            return lanes::lanes(b, cells);
        }
        let (first, align) = self.pointer(b, starts, cell, terms, 1);
        let load = |index| {
            let pointer = offset_by(b, first, step.wrapping_mul(index));
            b.load(self.format, pointer, align)
        };
        (0..count).map(load).collect()
    }

    fn read_word(self, b: &mut Builder, starts: &[Start], terms: &[Term], step: u32) -> Value {
        if step == self.size() {
            let (pointer, align) = self.pointer(b, starts, 0, terms, 2);
            return b.load(Type::I32, pointer, align);
        }
        let cells = Self { format: Type::I16, ..self }.read(b, starts, 0, terms, step, 2);
        bits::gather(b, [(cells[0], 16), (cells[1], 16)], 0, Type::I32)
    }
}

/// `bytes` may be negative.
fn offset_by(b: &mut Builder, pointer: Value, bytes: u32) -> Value {
    b.offset_bytes(pointer, i64::from(bytes as i32) as u64)
}

fn interleave([even, odd]: [Vec<Value>; 2]) -> Vec<Value> {
    let mut cells = Vec::new();
    for (&even, &odd) in even.iter().zip(&odd) {
        cells.extend([even, odd]);
    }
    cells
}
