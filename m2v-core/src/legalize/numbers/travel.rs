//! Finds the halves that *travel*: those that pass through a select, a block parameter or a variable.
//!
//! NVIDIA's driver drops a conversion to half and back, `NoContraction` or not, once it has seen through the selects
//! and variables between the two. The rounding is then lost. So such a half is rounded in f32 before it is converted.

use crate::ir::{Cast, Function, Op, Table, Type, Value};

/// With `as_bits`, a half's bits may also pass through memory that the driver promotes, or a call that it inlines.
pub(super) fn travelling_halves(f: &Function, as_bits: bool) -> Table<Value, bool> {
    let mut travels = Table::filled(f.values.len(), false);
    let carries = |op| matches!(op, Op::Select) || as_bits && matches!(op, Op::Cast(Cast::Bits));
    for block in f.block_order() {
        let block = &f.blocks[block];
        let carried = block.insts.iter().filter(|&&value| carries(f.op(value))).flat_map(|&value| f.args(value));
        for &value in carried.chain(block.terminator.edges().iter().flat_map(|edge| &edge.args)) {
            travels[value] = f.ty(value) == Type::F16;
        }
    }
    travels
}
