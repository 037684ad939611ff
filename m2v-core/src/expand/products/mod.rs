//! Lets each lane of a matrix product read the cells that it needs from threadgroup memory, rather than from other lanes.
//!
//! A lane holds two cells of each 8x8 operand, and needs a row of the left one and two columns of the right one. Where
//! all lanes loaded their cells from one [tile], and nothing has been stored since, those are still in that tile.
//! Operands from a buffer stay with their lanes: a thread may overwrite the buffer once its own product is done.
//!
//! | File | Job |
//! |---|---|
//! | [`trace`], with [`facts`], [`per_thread`] and [`variables`] | Finds the operands that lie in a tile |
//! | [`shadows`] | Tells each product which tile that is |
//! | [`tile`] | Reads the other cells |
//!
//! For matrix units, a product of halves or bfloats needs other cells, and becomes a [`MatrixOp::PackedProduct`].
//!
//! **Needs** matrix loads to be plain ones. It goes before `threads`, which orders the new reads against later stores.
//! **Leaves** products that also have the row or the columns, for `simd` to choose from. It leaves alone
//! a product that only some lanes may reach.
//!
//! ```text
//! p = tile + 32 * row + 8 * pair
//! a = compose (load p), (load p + 4)              row: f32x8 = load tile + 32 * row
//! c = matrix.multiplyaccumulate a, b, c     =>    c = matrix.multiplyaccumulate a, b, c, row, b
//! ```

mod facts;
mod per_thread;
mod shadows;
mod tile;
mod trace;
mod variables;

use self::shadows::Shadows;
pub(super) use self::shadows::variable_of;
use self::tile::Start;
use self::trace::{Source, Trace};
use super::matrix_memory::{holder, own_row_and_pair};
use super::units::unit_for;
use crate::ir::{Builder, Cast, Function, Group, Map, MatrixOp, Op, Rewrite, SimdOp, Type, Value, bits};
use crate::state::{Input, Products};

/// Gives whether anything changed.
pub fn read_operands(f: &mut Function, input: Input) -> bool {
    if !input.entry.stage.has_threadgroups() || !f.holds(|inst| inst.op == Op::Matrix(MatrixOp::MultiplyAccumulate)) {
        return false;
    }
    let Some(Trace { products, seen, formulas }) = trace::run(f, input) else { return false };
    let mut cells = Vec::new();
    for (&product, sources) in &products {
        for (source, &matrix) in sources.iter().zip(f.args(product)) {
            cells.extend(source.tile.map_or(&[][..], |tile| &f.args(matrix)[..tile.starts()]));
        }
    }
    let shadows = if cells.is_empty() { None } else { Shadows::build(f, seen, cells) };
    if shadows.is_none() && input.products == Products::InLanes {
        return false;
    }
    let rest = std::mem::take(&mut f.blocks[Function::ENTRY].insts);
    let origins = formulas.origins(&mut Builder::new(f, Function::ENTRY));
    f.blocks[Function::ENTRY].insts.extend(rest);
    let operand = |b: &mut Builder, matrix, source: Source| {
        let mut starts = Vec::new();
        let tile = source.tile.zip(shadows.as_ref()).map(|(tile, shadows)| {
            for cell in 0..tile.starts() {
                // This tells the driver how the origin is aligned.
                let origin =
                    b.and_const(origins[tile.formulas[cell]], formulas.origin_bits(tile.formulas[cell]).into());
                starts.push(Start { origin, shadow: shadows.of(b, b.f.arg(matrix, cell)) });
            }
            tile
        });
        Operand { matrix, source: Source { tile, ..source }, starts }
    };
    // What has been read for each left and each right operand in the block at hand.
    let mut read: Map<(Value, Side), Value> = Map::default();
    let mut block = Function::ENTRY;
    // The products are changed in place, so that their operands stay the values that the trace knows.
    f.rewrite(|b, product| {
        let Some(&[left, right]) = products.get(&product) else { return Rewrite::Keep };
        if std::mem::replace(&mut block, b.block) != b.block {
            read = Map::default();
        }
        let unit = left.narrow.filter(|&ty| right.narrow == Some(ty)).and_then(|ty| unit_for(ty, input));
        let given: [Value; 3] = b.f.operands(product);
        let mut args = given;
        let sides = if unit.is_some() { [Side::OwnWord, Side::TransposedWord] } else { [Side::Row, Side::Columns] };
        for (position, source) in [left, right].into_iter().enumerate() {
            let (matrix, side) = (args[position], sides[position]);
            if source.tile.is_some() || unit.is_some() {
                args[position] =
                    *read.entry((matrix, side)).or_insert_with(|| operand(b, matrix, source).read(b, side));
            }
        }
        let (op, args) = match unit {
            Some(unit) => (MatrixOp::PackedProduct(unit), args.to_vec()),
            None if args == given => return Rewrite::Keep,
            None => (MatrixOp::MultiplyAccumulate, [&given[..], &args[..2]].concat()),
        };
        b.f.redefine(product, Op::Matrix(op), b.ty(product), &args, b.location);
        Rewrite::Keep
    });
    true
}

/// The cells of an operand that a lane needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Row,
    Columns,
    OwnWord,
    TransposedWord,
}

struct Operand {
    matrix: Value,
    source: Source,
    starts: Vec<Start>,
}

impl Operand {
    fn read(&self, b: &mut Builder, side: Side) -> Value {
        let cells = match (side, self.source.tile, self.source.narrow) {
            (Side::Row, Some(tile), _) => tile.row(b, &self.starts),
            (Side::Columns, Some(tile), _) => tile.columns(b, &self.starts),
            (Side::OwnWord, _, Some(ty)) => return self.own_word(b, ty),
            (Side::TransposedWord, _, Some(ty)) => return self.transposed_word(b, ty),
            _ => return self.matrix,
        };
        b.vector(&cells)
    }

    fn own_word(&self, b: &mut Builder, ty: Type) -> Value {
        self.source.tile.and_then(|tile| tile.own_word(b, &self.starts)).unwrap_or_else(|| {
            let cells = [0, 1].map(|cell| {
                let cell = b.lane(self.matrix, cell);
                let is_widened = b.f.op(cell) == Op::Cast(Cast::Float) && b.ty(b.f.arg(cell, 0)) == ty;
                (if is_widened { b.f.arg(cell, 0) } else { b.cast(Cast::Float, cell, ty) }, 16)
            });
            bits::gather(b, cells, 0, Type::I32)
        })
    }

    fn transposed_word(&self, b: &mut Builder, ty: Type) -> Value {
        if let Some(tile) = self.source.tile {
            return tile.transposed_word(b, &self.starts);
        }
        // The lane wants the cells of column `row`, in the two rows that `pair` names.
        let word = self.own_word(b, ty);
        let (row, pair) = own_row_and_pair(b);
        let wanted_pair = b.lshr_const(row, 1);
        let half = b.and_const(row, 1);
        let shift = b.shl_const(half, 4);
        let cells = [0, 1].map(|cell| {
            let wanted_row = b.shl_const(pair, 1);
            let wanted_row = b.or_const(wanted_row, cell);
            let lane = holder(b, wanted_row, wanted_pair);
            let theirs = b.push(Op::Simd(SimdOp::Shuffle, Group::Simd), Type::I32, &[word, lane]);
            let theirs = b.lshr(theirs, shift);
            (b.resize_unsigned(theirs, Type::I16), 16)
        });
        bits::gather(b, cells, 0, Type::I32)
    }
}
