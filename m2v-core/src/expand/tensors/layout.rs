//! Computes which thread holds which element of a cooperative tensor, and in which of its slots.
//!
//! A matrix in one SIMD group is cut into square *fragments*, as Apple's GPUs do it, since kernels count on that. The
//! elements of any other tensor are *dealt* to the threads in turn, like cards. For matrix units, each SIMD group gets a
//! *patch* of fragments instead, where the sizes allow.

use super::generation::Generation;
use crate::contract::{MOST_THREADS, SIMD_LANES};
use crate::ir::{Binary, Builder, IntCompare, Op, Placeholder, Type, Value};
use crate::state::Products;

/// Far above the registers of any GPU.
const MOST_SLOTS: u32 = 4096;

/// What decides a kernel's layouts.
#[derive(Clone, Copy)]
pub struct Scheme {
    pub generation: Generation,
    pub products: Products,
}

pub struct CooperativeLayout {
    /// The innermost comes first. A matrix is columns by rows, before any transposition.
    extents: Vec<u32>,
    threads: u32,
    elements: u32,
    /// Without these, the elements are dealt to the threads in turn.
    pub fragments: Option<Fragments>,
    /// The extents of each SIMD group's patch. Patches go row by row.
    patch: [u32; 2],
}

/// Apple's layout of a matrix in one SIMD group: squares in row order. In each square a lane holds
/// a quarter of every eighth row.
#[derive(Clone, Copy)]
pub struct Fragments {
    side: u32,
    /// The number of squares in a row.
    across: u32,
    /// Whether it is the transposed matrix that is cut up.
    transposed: bool,
}

impl CooperativeLayout {
    pub fn dealt(extents: &[u32], threads: u32) -> Option<Self> {
        let elements = extents.iter().try_fold(1u32, |product, &extent| product.checked_mul(extent))?;
        ((1..=MOST_THREADS).contains(&threads) && (1..=MOST_SLOTS * threads).contains(&elements)).then(|| Self {
            extents: extents.to_vec(),
            threads,
            elements,
            fragments: None,
            patch: [1; 2],
        })
    }

    pub fn matrix(extents: [u32; 2], transposed: bool, threads: u32, scheme: Scheme) -> Option<Self> {
        let dealt = Self::dealt(&extents, threads)?;
        let side = scheme.generation.fragment_side();
        if threads == SIMD_LANES && extents.iter().all(|extent| extent % side == 0) {
            // The older GPUs transpose as they load, and the newer ones as they multiply.
            let transposed = transposed && scheme.generation == Generation::Apple10;
            let fragments = Fragments { side, across: extents[usize::from(transposed)] / side, transposed };
            return Some(Self { fragments: Some(fragments), patch: extents, ..dealt });
        }
        Some(match squarest_patch(extents, threads).filter(|_| scheme.products == Products::OnUnits) {
            Some(patch) => {
                Self { fragments: Some(Fragments { side: 8, across: patch[0] / 8, transposed: false }), patch, ..dealt }
            }
            None => dealt,
        })
    }

    pub fn slots(&self) -> u32 {
        self.elements.div_ceil(self.threads)
    }

    pub fn each_slot(&self, b: &mut Builder, body: impl FnOnce(&mut Builder, Value)) {
        let [start, end, step] = [0, self.slots(), 1].map(|number| b.i32(number));
        b.count(start, end, step, body);
    }

    /// The thread's index in the execution scope.
    fn thread(&self, b: &mut Builder) -> Value {
        let source = if self.threads > SIMD_LANES { Op::Placeholder(Placeholder::ThreadIndex) } else { Op::SimdLane };
        let index = b.op(source, Type::I32, &[]);
        divide(b, index, self.threads).1
    }

    /// The position of this thread's slot among all elements, when they are dealt.
    fn turn(&self, b: &mut Builder, slot: Value) -> Value {
        let thread = self.thread(b);
        let before = b.mul_const(slot, self.threads.into());
        b.add(before, thread)
    }

    /// False only in the last slot, when the threads do not divide the elements.
    pub fn is_valid(&self, b: &mut Builder, slot: Value) -> Value {
        let turn = self.turn(b, slot);
        b.compare_const(IntCompare::ULt, turn, self.elements.into())
    }

    /// The coordinates of the element in this thread's slot. An invalid slot repeats some valid element.
    pub fn coordinates(&self, b: &mut Builder, slot: Value) -> Vec<Value> {
        if let Some(fragments) = self.fragments {
            let thread = self.thread(b);
            let (group, lane) = divide(b, thread, SIMD_LANES);
            let (down, along) = divide(b, group, self.extents[0] / self.patch[0]);
            let [x, y] = fragments.coordinates(b, lane, slot);
            return vec![weigh(b, [(along, self.patch[0]), (x, 1)]), weigh(b, [(down, self.patch[1]), (y, 1)])];
        }
        let mut rest = self.turn(b, slot);
        let coordinates = self.extents.iter().map(|&extent| {
            let coordinate;
            (rest, coordinate) = divide(b, rest, extent);
            coordinate
        });
        coordinates.collect()
    }
}

/// The extents of the patches into which a matrix is cut, one for each SIMD group. A square one loads least.
fn squarest_patch([columns, rows]: [u32; 2], threads: u32) -> Option<[u32; 2]> {
    let groups = threads / SIMD_LANES;
    let fits = |&across: &u32| {
        threads.is_multiple_of(across * SIMD_LANES)
            && columns.is_multiple_of(8 * across)
            && rows.is_multiple_of(8 * groups / across)
    };
    (1..=groups).filter(fits).map(|across| [columns / across, rows * across / groups]).min_by_key(|[x, y]| x + y)
}

impl Fragments {
    /// How many neighbours in a row a lane holds, and how many elements of a square.
    fn run_and_share(self) -> (u32, u32) {
        (self.side / 4, self.side * self.side / SIMD_LANES)
    }

    fn oriented(self, [x, y]: [Value; 2]) -> [Value; 2] {
        if self.transposed { [y, x] } else { [x, y] }
    }

    pub fn coordinates(self, b: &mut Builder, lane: Value, slot: Value) -> [Value; 2] {
        let (run, share) = self.run_and_share();
        let (square, inside) = divide(b, slot, share);
        let (down, along) = divide(b, square, self.across);
        let (band, column) = divide(b, inside, run);
        let [x, y] = place_of_lane(b, lane, self.side);
        let x = weigh(b, [(along, self.side), (x, 1), (column, 1)]);
        self.oriented([x, weigh(b, [(down, self.side), (band, 8), (y, 1)])])
    }

    /// The lane that holds an element, and the slot.
    pub fn holder(self, b: &mut Builder, coordinates: [Value; 2]) -> [Value; 2] {
        let (run, share) = self.run_and_share();
        let [(along, x), (down, y)] = self.oriented(coordinates).map(|coordinate| divide(b, coordinate, self.side));
        let (quarter, column) = divide(b, x, run);
        let (band, row) = divide(b, y, 8);
        let (right, odd) = divide(b, quarter, 2);
        let (lower, row) = divide(b, row, 4);
        [
            weigh(b, [(lower, 16), (right, 8), (row, 2), (odd, 1)]),
            weigh(b, [(down, self.across * share), (along, share), (band, run), (column, 1)]),
        ]
    }
}

/// The first column and row that a lane holds in a square with this side.
pub fn place_of_lane(b: &mut Builder, lane: Value, side: u32) -> [Value; 2] {
    let (rest, odd) = divide(b, lane, 2);
    let (rest, row) = divide(b, rest, 4);
    let (lower, right) = divide(b, rest, 2);
    [weigh(b, [(right, side / 2), (odd, side / 4)]), weigh(b, [(lower, 4), (row, 1)])]
}

/// The quotient and the remainder.
fn divide(b: &mut Builder, value: Value, divisor: u32) -> (Value, Value) {
    let divisor = b.i32(divisor);
    (b.binary(Binary::UDiv, value, divisor), b.binary(Binary::URem, value, divisor))
}

/// The sum of the values, each times its weight.
pub fn weigh<const N: usize>(b: &mut Builder, terms: [(Value, u32); N]) -> Value {
    terms.into_iter().fold(b.i32(0), |sum, (value, weight)| {
        let term = b.mul_const(value, weight.into());
        b.add(sum, term)
    })
}
