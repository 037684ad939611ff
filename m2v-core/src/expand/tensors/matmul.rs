//! Lowers `matmul2d`, and the methods of the cooperative tensors that are its three operands.

use super::blocks::{self, BlockProduct};
use super::call::TensorCall;
use super::cooperative::{self, Mode, Share};
use super::element::{Element, INT_CODE, accumulate, add_product};
use super::generation::{Generation, Mention, TensorShape};
use super::layout::{CooperativeLayout, Fragments, Scheme, place_of_lane, weigh};
use super::strided::Strided;
use crate::contract::SIMD_LANES;
use crate::ir::{Binary, Builder, Group, IntCompare, MatrixOp, Op, Rewrite, SimdOp, Type, Value};
use crate::metal::tensors::{CooperativeMethod, StridedType, TensorElement};
use crate::state::Products;

/// In the order of Apple's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    Left,
    Right,
    Destination,
}

/// An `m` by `k` matrix times a `k` by `n` one.
struct Product {
    m: u32,
    n: u32,
    /// It is all ones when the tensors' extents decide.
    k: u32,
    /// Whether each operand is transposed.
    transposed: [bool; 3],
    mode: Mode,
    scheme: Scheme,
}

/// The offset and size of each field of the descriptor, in the order that [`Product::new`] takes.
const FIELDS: [(i64, i64); 7] = [(0, 4), (4, 4), (8, 4), (12, 1), (13, 1), (14, 1), (16, 4)];

/// The side of a `simdgroup_matrix`.
const BLOCK: u32 = 8;

impl Product {
    /// Relaxed precision only permits a less exact result, so it is ignored.
    fn new([m, n, k, left, right, _relaxed, mode]: [u32; 7], scheme: Scheme) -> Option<Self> {
        let transposed = [left != 0, right != 0, false];
        (k != 0).then_some(Self { m, n, k, transposed, mode: Mode::coded(mode)?, scheme })
    }

    fn extents(&self, operand: Operand) -> [u32; 2] {
        [[self.k, self.m], [self.n, self.k], [self.n, self.m]][operand as usize]
    }

    /// The type of the factors, if they are to be multiplied on matrix units.
    fn unit_cell(&self, [left, right]: [Element; 2]) -> Option<Type> {
        (self.scheme.products == Products::OnUnits && left == right && matches!(left.ty, Type::F16 | Type::BF16))
            .then_some(left.ty)
    }

    fn layout(&self, operand: Operand, threads: u32) -> Option<CooperativeLayout> {
        CooperativeLayout::matrix(self.extents(operand), self.transposed[operand as usize], threads, self.scheme)
    }
}

/// Lowers a product of two tensors in memory.
pub fn lower_strided(
    call: &mut TensorCall,
    [left, right]: [StridedType; 2],
    destination: TensorElement,
    scheme: Scheme,
) -> Option<Rewrite> {
    let product = Product::new(call.descriptor(FIELDS)?, scheme)?;
    let left = Strided::take(call, left, 2)?.transposed_if(product.transposed[0]);
    let right = Strided::take(call, right, 2)?.transposed_if(product.transposed[1]);
    let destination = Share::take(call, destination)?;
    let threads = call.constant()?;
    multiply_tensors(call.b, &product, [left, right], destination, threads)?;
    call.done()
}

/// Lowers a product of two cooperative tensors.
pub fn lower_cooperative(
    call: &mut TensorCall,
    [left, right, destination]: [TensorElement; 3],
    scheme: Scheme,
) -> Option<Rewrite> {
    let product = Product::new(call.descriptor(FIELDS)?, scheme)?;
    let shares = [Share::take(call, left)?, Share::take(call, right)?, Share::take(call, destination)?];
    call.expect(SIMD_LANES)?;
    multiply_fragments(call.b, &product, shares)?;
    call.done()
}

/// The methods all start with an operand's number and the descriptor's fields.
fn take_operand(call: &mut TensorCall, scheme: Scheme) -> Option<(Operand, Product)> {
    let operand = *[Operand::Left, Operand::Right, Operand::Destination].get(call.constant()? as usize)?;
    let mut fields = [0; FIELDS.len()];
    for field in &mut fields {
        *field = call.constant()?;
    }
    Some((operand, Product::new(fields, scheme)?))
}

/// What a call of a method shows about how the kernel uses its tensor.
pub fn mention(call: &mut TensorCall, method: CooperativeMethod) -> Option<(TensorShape, Mention)> {
    // The shape is the same in every scheme.
    let (operand, product) =
        take_operand(call, Scheme { generation: Generation::Apple10, products: Products::InLanes })?;
    let array = call.variable()?;
    let mention = match method {
        CooperativeMethod::ElementPointer => Mention::Elements(array),
        CooperativeMethod::Coordinates => Mention::Coordinates,
        CooperativeMethod::Init => {
            call.skip(3);
            Mention::Threads(call.constant()?)
        }
        _ => return None,
    };
    let extents = product.extents(operand);
    let transposed = product.transposed[operand as usize];
    Some((TensorShape::Matrix { extents, transposed }, mention))
}

pub fn lower_method(call: &mut TensorCall, method: CooperativeMethod, scheme: Scheme) -> Option<Rewrite> {
    let (operand, product) = take_operand(call, scheme)?;
    let transposed = product.transposed[operand as usize];
    let element = |call: &mut TensorCall| {
        Element::coded([call.constant()?, call.constant()?, call.constant()?][operand as usize])
    };
    let layout = |call: &mut TensorCall| product.layout(operand, call.constant()?);

    if method == CooperativeMethod::DataSize {
        let element = element(call)?;
        let layout = layout(call)?;
        return cooperative::give_size(call, &layout, element);
    }
    let array = call.variable()?;
    match method {
        CooperativeMethod::Init => {
            let element = element(call)?;
            let layout = layout(call)?;
            Share { array, element }.clear(call.b, &layout);
            call.done()
        }
        CooperativeMethod::ElementCount => {
            call.skip(2);
            let layout = layout(call)?;
            call.gives_constant(Type::I16, layout.slots())
        }
        CooperativeMethod::ElementPointer => {
            let slot = cooperative::slot(call)?;
            let element = element(call)?;
            cooperative::give_element(call, Share { array, element }, slot)
        }
        CooperativeMethod::IsValidElement => {
            let slot = cooperative::slot(call)?;
            element(call)?;
            let layout = layout(call)?;
            let valid = layout.is_valid(call.b, slot);
            call.gives(valid)
        }
        CooperativeMethod::Coordinates => {
            let slot = cooperative::slot(call)?;
            let list = call.variable()?;
            call.expect(INT_CODE)?;
            let layout = layout(call)?;
            element(call)?;
            let mut coordinates = layout.coordinates(call.b, slot);
            // They follow the tensor that the operand would be loaded from.
            if transposed {
                coordinates.reverse();
            }
            cooperative::give_coordinates(call, coordinates, list)
        }
        CooperativeMethod::Load(ty) | CooperativeMethod::Store(ty) => {
            let is_load = matches!(method, CooperativeMethod::Load(_));
            let tensor = Strided::take(call, ty, 2)?.transposed_if(transposed);
            if is_load {
                // This operand is the tensor's rank.
                call.expect(2)?;
            }
            let element = element(call).filter(|&element| element == tensor.element)?;
            let layout = layout(call)?;
            let copy = if is_load { Share::copy_from } else { Share::copy_to };
            copy(Share { array, element }, call.b, &layout, &tensor);
            call.done()
        }
        CooperativeMethod::DataSize | CooperativeMethod::Destroy => None,
    }
}

/// Each thread works out its own elements. What lies outside a tensor adds nothing.
fn multiply_tensors(
    b: &mut Builder,
    product: &Product,
    [left, right]: [Strided; 2],
    destination: Share,
    threads: u32,
) -> Option<()> {
    let layout = product.layout(Operand::Destination, threads)?;
    let wide = destination.element.sum_type([left.element, right.element])?;
    let zero = b.i32(0);
    let tile = b.i32(product.k);
    let shared = b.binary(Binary::UMin, left.extents[0], right.extents[1]);
    let depth = b.binary(Binary::UMin, shared, tile);
    if let Some(fragments) = layout.fragments
        && product.unit_cell([left.element, right.element]).is_some()
        && layout.slots() <= blocks::MOST_SLOTS
    {
        BlockProduct { left: &left, right: &right, depth, layout: &layout, fragments }.multiply(
            b,
            destination,
            product.mode,
        );
        return Some(());
    }
    layout.each_slot(b, |b, slot| {
        let coordinates = layout.coordinates(b, slot);
        let column = coordinates[0];
        let row = coordinates[1];
        let has_row = left.contains(b, &[zero, row]);
        let has_column = right.contains(b, &[column, zero]);
        let inside = b.and(has_row, has_column);
        let terms = b.select(inside, depth, zero);
        let start = destination.start(b, slot, product.mode, wide);
        let [sum] = accumulate(b, terms, [start], |b, k, [sum]| {
            let factors = [left.load_as(b, &[k, row], wide), right.load_as(b, &[column, k], wide)];
            [add_product(b, sum, factors)]
        });
        destination.store(b, slot, sum);
    });
    Some(())
}

/// A lane's slots pair up as neighbours in a row, so each pair is its part of a `simdgroup_matrix`
/// that covers eight rows and some eight columns. The other two matrices are gathered to match.
fn multiply_fragments(b: &mut Builder, product: &Product, shares: [Share; 3]) -> Option<()> {
    let [left, right, destination] = shares;
    let fragments = |operand| product.layout(operand, SIMD_LANES)?.fragments;
    let of_left = fragments(Operand::Left)?;
    let of_right = fragments(Operand::Right)?;
    let of_destination = fragments(Operand::Destination)?;
    if !destination.element.ty.is_float() {
        return None;
    }
    let cell_type = product.unit_cell([left.element, right.element]).unwrap_or(Type::F32);
    let [zero, two, slots] = [0, 2, product.m * product.n / SIMD_LANES].map(|number| b.i32(number));
    b.count(zero, slots, two, |b, first| {
        let pair = [first, b.add_const(first, 1)];
        let start = pair.map(|slot| destination.start(b, slot, product.mode, Type::F32));
        let [_, sums @ ..] = b.repeat([zero, start[0], start[1]], |b, [block, sums @ ..]| {
            let from_left = [0, 1].map(|cell| {
                gather(b, (left, cell_type), of_left, [first, block], |b, lane, [slot, block]| {
                    let [k, _] = place_of_lane(b, lane, BLOCK);
                    let cell = b.i32(cell);
                    [weigh(b, [(block, BLOCK), (k, 1), (cell, 1)]), of_destination.coordinates(b, lane, slot)[1]]
                })
            });
            let from_right = pair.map(|slot| {
                gather(b, (right, cell_type), of_right, [slot, block], |b, lane, [slot, block]| {
                    let [_, k] = place_of_lane(b, lane, BLOCK);
                    [of_destination.coordinates(b, lane, slot)[0], weigh(b, [(block, BLOCK), (k, 1)])]
                })
            });
            let matrices = [from_left, from_right, sums].map(|cells| b.vector(&cells));
            let sums = b.push(Op::Matrix(MatrixOp::MultiplyAccumulate), Type::F32.times(2), &matrices);
            let next = b.add_const(block, 1);
            let more = b.compare_const(IntCompare::ULt, next, (product.k / BLOCK).into());
            (more, [next, b.lane(sums, 0), b.lane(sums, 1)])
        });
        for (slot, sum) in pair.into_iter().zip(sums) {
            destination.store(b, slot, sum);
        }
    });
    Some(())
}

/// Gives each lane the element that it `wants`, as a function of the lane and of `counters`, which
/// all lanes share.
///
/// In a shuffle every lane offers the same slot, so it takes one for each slot that some lane needs.
/// Each bit of the lane moves the wanted slot by a fixed distance, whatever the counters are.
fn gather(
    b: &mut Builder,
    (share, ty): (Share, Type),
    fragments: Fragments,
    counters: [Value; 2],
    wants: impl Fn(&mut Builder, Value, [Value; 2]) -> [Value; 2],
) -> Value {
    let holder = |b: &mut Builder, lane, counters| {
        let coordinates = wants(b, lane, counters);
        fragments.holder(b, coordinates)
    };
    let zero = b.i32(0);
    let [_, origin] = holder(b, zero, [zero; 2]);
    let mut distances = vec![zero];
    let mut stays = true;
    for bit in 0..SIMD_LANES.ilog2() {
        let lane = b.i32(1 << bit);
        let [source, slot] = holder(b, lane, [zero; 2]);
        stays &= source == lane;
        if slot != origin {
            let step = b.sub(slot, origin);
            let further: Vec<_> = distances.iter().map(|&distance| b.add(distance, step)).collect();
            distances.extend(further);
        }
    }

    let lane = b.op(Op::SimdLane, Type::I32, &[]);
    let [source, wanted] = holder(b, lane, counters);
    let [_, first] = holder(b, zero, counters);
    if stays {
        return share.load_as(b, wanted, ty);
    }
    distances.into_iter().fold(b.constant(ty, 0), |found, distance| {
        let slot = b.add(first, distance);
        let offered = share.load_as(b, slot, ty);
        let received = b.push(Op::Simd(SimdOp::Shuffle, Group::Simd), ty, &[offered, source]);
        let is_wanted = b.compare(IntCompare::Eq, slot, wanted);
        b.select(is_wanted, received, found)
    })
}
