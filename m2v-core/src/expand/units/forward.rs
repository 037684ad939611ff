//! Keeps a thread's variables in values for the length of each block that has a product.
//!
//! `promote` takes a variable only if all its offsets are constant, and the loops that store a kernel's results stay
//! rolled. Here each place is loaded at most once in the block, and stored once at its end.
//!
//! **Needs** folded offsets. It leaves alone a variable that the block reaches at a run-time offset or at several
//! widths, and a block with a thread pointer of unknown origin.
//!
//! ```text
//! store v + 8, x
//! y = load v + 8            =>      z = add x, 1
//! z = add y, 1                      store v + 8, z
//! store v + 8, z
//! ```

use std::convert::Infallible;

use crate::expand::products::variable_of;
use crate::ir::{BlockId, Function, Map, Op, Rewrite, Space, Step, Table, Type, Value};

/// No scalar is longer.
const WIDEST: i64 = 8;

/// A variable, and a constant offset.
type Place = (Value, i64);

pub fn forward(f: &mut Function) {
    let order = f.block_order();
    let mut is_forwarded = Table::filled(f.values.len(), false);
    for &block in &order {
        if f.blocks[block].insts.iter().any(|&inst| matches!(f.op(inst), Op::Matrix(_))) {
            mark_accesses(f, block, &mut is_forwarded);
        }
    }
    // The last access to each place, and the stores so far.
    let mut last: Map<Place, Value> = Map::default();
    let mut stores: Vec<Value> = Vec::new();
    let Ok(()) = f.walk(&order, |b, step| {
        let place = |f: &Function, access| f.split_offset(f.arg(access, 0));
        Ok::<_, Infallible>(match step {
            Step::Inst(inst) if is_forwarded[inst] && b.ty(inst) == Type::Void => {
                last.insert(place(b.f, inst), inst);
                stores.push(inst);
                Rewrite::Remove
            }
            Step::Inst(inst) if is_forwarded[inst] => match *last.entry(place(b.f, inst)).or_insert(inst) {
                earlier if earlier == inst => Rewrite::Keep,
                earlier => Rewrite::With(b.bitcast(moved(b.f, earlier), b.ty(inst))),
            },
            Step::Terminator(_) => {
                for store in stores.drain(..) {
                    if last[&place(b.f, store)] == store {
                        b.f.blocks[b.block].insts.push(store);
                    }
                }
                last = Map::default();
                Rewrite::Keep
            }
            Step::Enter | Step::Inst(_) => Rewrite::Keep,
        })
    });
}

/// The value that a load gives or a store takes.
fn moved(f: &Function, access: Value) -> Value {
    *f.args(access).get(1).unwrap_or(&access)
}

/// Marks the block's accesses to those variables in which two places are either the same or apart.
fn mark_accesses(f: &Function, block: BlockId, is_forwarded: &mut Table<Value, bool>) {
    let mut accesses = Vec::new();
    let mut sizes: Map<Place, Value> = Map::default();
    let mut irregular = Vec::new();
    for &inst in &f.blocks[block].insts {
        match (f.op(inst), f.args(inst)) {
            (Op::Offset { .. }, _) => {}
            (Op::Load { .. } | Op::Store { .. }, &[pointer, ..]) if f.ty(pointer).space() == Some(Space::THREAD) => {
                let Some(variable) = variable_of(f, pointer) else { return };
                let place = f.split_offset(pointer);
                let ty = f.ty(moved(f, inst));
                let first = f.ty(moved(f, *sizes.entry(place).or_insert(inst)));
                if place.0 != variable || ty.lanes() > 1 || ty.is_pointer() || ty.bits() != first.bits() {
                    irregular.push(variable);
                }
                accesses.push((inst, variable));
            }
            _ if f.takes(inst, |ty| ty.space() == Some(Space::THREAD)) => return,
            _ => {}
        }
    }
    for &(inst, variable) in &accesses {
        let (base, offset) = f.split_offset(f.arg(inst, 0));
        let size = i64::from(f.ty(moved(f, inst)).store_size()).min(WIDEST);
        if (1..size).any(|byte| sizes.contains_key(&(base, offset.wrapping_add(byte)))) {
            irregular.push(variable);
        }
    }
    irregular.sort_unstable();
    for (inst, variable) in accesses {
        is_forwarded[inst] = irregular.binary_search(&variable).is_err();
    }
}
