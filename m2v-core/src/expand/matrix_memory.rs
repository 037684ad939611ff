//! Lowers the `simdgroup_matrix` operations in which each lane works alone: all but the product.
//!
//! The 32 lanes of a SIMD group hold an 8x8 matrix together. Each has two *cells*, which are neighbours in one row.
//! So a lane loads, stores or fills just those two, at a row and column that follow from its number.
//!
//! **Needs** matrices that `scalarize` has cut down to those two cells.
//! **Leaves** no matrix operation but the product, which is for `simd`. The accesses are plain ones, so `threads` sees
//! them and orders them.
//!
//! ```text
//! m = matrix.load p, 1, 8    =>    first = p + (8 * row + column) elements
//!                                  m = compose (load first), (load first + 1 element)
//! ```

use crate::ir::{Builder, Function, IntCompare, MatrixOp, Op, Piece, Rewrite, Type, Value, Volatility};

pub fn lower(f: &mut Function) {
    if !f.values.values().any(|inst| matches!(inst.op, Op::Matrix(_))) {
        return;
    }
    f.rewrite(|b, value| {
        let Op::Matrix(op) = b.f.op(value) else { return Rewrite::Keep };
        let cell = b.ty(value).lane();
        let cells = match op {
            MatrixOp::MultiplyAccumulate | MatrixOp::PackedProduct(_) => return Rewrite::Keep,
            MatrixOp::Filled => [b.f.arg(value, 0); 2],
            MatrixOp::Diagonal => {
                let (row, columns) = own_cells(b);
                columns.map(|column| {
                    let on_diagonal = b.compare(IntCompare::Eq, row, column);
                    let zero = b.constant(cell, 0);
                    b.select(on_diagonal, b.f.arg(value, 0), zero)
                })
            }
            MatrixOp::Load => {
                addresses(b, cell, b.f.operands(value)).map(|address| b.load(cell, address, cell.store_size()))
            }
            MatrixOp::Store => {
                let [matrix, pointer, column_step, row_step] = b.f.operands(value);
                let cell = b.ty(matrix).lane();
                for (lane, address) in (0..).zip(addresses(b, cell, [pointer, column_step, row_step])) {
                    let stored = b.lane(matrix, lane);
                    let piece = Piece::at(lane as usize);
                    let store = Op::Store { align: cell.store_size(), volatility: Volatility::Plain, piece };
                    b.effect(store, &[address, stored]);
                }
                return Rewrite::Remove;
            }
        };
        Rewrite::With(b.vector(&cells))
    });
}

/// This lane's row, and its pair of columns from 0 to 3. From the highest down, the five bits of the lane's number are
/// worth 4 rows, 2 pairs, 2 rows, 1 row and 1 pair.
pub fn own_row_and_pair(b: &mut Builder) -> (Value, Value) {
    let lane = b.op(Op::SimdLane, Type::I32, &[]);
    (move_bits(b, [(lane, 1, 4, 2), (lane, 3, 1, 0)]), move_bits(b, [(lane, 1, 3, 1), (lane, 1, 0, 0)]))
}

/// The lane that holds a pair of columns in a row.
pub fn holder(b: &mut Builder, row: Value, pair: Value) -> Value {
    let of_row = move_bits(b, [(row, 1, 2, 4), (row, 3, 0, 1)]);
    let of_pair = move_bits(b, [(pair, 1, 1, 3), (pair, 1, 0, 0)]);
    b.or(of_row, of_pair)
}

/// Joins two fields. Each is a value, a mask, and the bits at which the field starts in that value and in the result.
fn move_bits(b: &mut Builder, fields: [(Value, u64, u64, u64); 2]) -> Value {
    let [high, low] = fields.map(|(value, mask, from, to)| {
        let field = b.lshr_const(value, from);
        let field = b.and_const(field, mask);
        b.shl_const(field, to)
    });
    b.or(high, low)
}

/// The row and the two columns that this lane holds.
fn own_cells(b: &mut Builder) -> (Value, [Value; 2]) {
    let (row, pair) = own_row_and_pair(b);
    let column = b.shl_const(pair, 1);
    (row, [column, b.add_const(column, 1)])
}

/// The addresses of this lane's two cells.
fn addresses(b: &mut Builder, cell: Type, [pointer, column_step, row_step]: [Value; 3]) -> [Value; 2] {
    let (row, [column, _]) = own_cells(b);
    let size = cell.store_size().into();
    let first = b.cell_address(pointer, size, [(row, row_step), (column, column_step)]);
    [first, b.offset(first, column_step, size)]
}
