//! Chooses the functions that stay functions, so that all their calls share one copy.
//!
//! Inlined code is the better code, since constants reach into it. So an entry point shares nothing unless it would be
//! large, and most of it would be copies.

use super::outline::Outlines;
use super::purity::{Purity, origin};
use crate::ir::{
    Body, Cast, Contents, Function, FunctionId, GlobalId, Machine, Map, Module, Op, Placeholder, Space, Table, Value,
};
use crate::limits;

/// An entry point that is no larger once inlined shares nothing.
const LARGE_ENTRY: u64 = 20_000;
/// A smaller function is hardly more than its call.
const SMALLEST_HELPER: u64 = 100;
const CALL_SIZE: u64 = 16;
/// Each sweep follows an address once more round a loop. After these, it is taken to reach a call.
const MOST_SWEEPS: usize = 8;

#[derive(Clone, Copy)]
pub enum Sharing {
    Never,
    WhereItPays,
}

/// Marks the functions to share. Gives the size of the entry point with its helpers, which is `inlined_size` if it has none.
pub(super) fn choose(
    module: &Module,
    entry: FunctionId,
    inlined_size: u64,
    outlines: &mut Outlines,
    variables: &Map<GlobalId, Value>,
) -> u64 {
    if inlined_size <= LARGE_ENTRY {
        return inlined_size;
    }
    let callees_first = std::mem::take(&mut outlines.callees_first);
    count_copies(entry, &callees_first, outlines);
    let mut total = 0;
    for &id in &callees_first {
        let outline = &outlines.of[&id];
        let Body::Defined(f) = &module.functions[id].body else { continue };
        let purity = Purity::of(module, f, outline, outlines, variables);
        let mut size = outline.size;
        for callee in outline.callees.iter().filter_map(|callee| outlines.of.get(callee)) {
            size += if callee.is_shared { CALL_SIZE } else { callee.kept_size };
        }
        let Some(outline) = outlines.of.get_mut(&id) else { continue };
        outline.kept_size = size.min(limits::INLINED_SIZE + 1);
        outline.is_shared = purity.is_some() && outline.copies > 1 && size >= SMALLEST_HELPER;
        outline.purity = purity;
        if outline.is_shared || id == entry {
            total += outline.kept_size;
        }
    }
    if total <= inlined_size / 2 || inlined_size > limits::INLINED_SIZE {
        return total;
    }
    outlines.of.values_mut().for_each(|outline| outline.is_shared = false);
    inlined_size
}

fn count_copies(entry: FunctionId, callees_first: &[FunctionId], outlines: &mut Outlines) {
    for id in callees_first.iter().rev() {
        let Some(outline) = outlines.of.get_mut(id) else { continue };
        outline.copies = outline.copies.max((*id == entry).into());
        let copies = outline.copies;
        for callee in outline.callees.clone() {
            if let Some(callee) = outlines.of.get_mut(&callee) {
                callee.copies = callee.copies.saturating_add(copies);
            }
        }
    }
}

/// Whether the bits of a pointer may reach a helper. A pointer's root cannot be traced through a call, so the entry point
/// must then do without helpers.
pub fn passes_address(f: &Function, module: &Module) -> bool {
    let order = f.block_order();
    // The values that may hold such bits. For a variable, it says so of the contents.
    let mut holds_bits = Table::filled(f.values.len(), false);
    let mut some_variable_does = false;
    let points_elsewhere =
        |global| matches!(&module.globals[global].contents, Contents::Bytes { pointers, .. } if !pointers.is_empty());
    let mut any_variable_may =
        f.values.values().any(|inst| matches!(inst.op, Op::Global(global) if points_elsewhere(global)));
    let is_variable = |value| matches!(f.op(value), Op::Alloca { .. });
    // What goes to a buffer is a real address.
    let is_in_buffer = |pointer| match f.ty(pointer).space() {
        Some(Space::CONSTANT) => matches!(f.op(origin(f, pointer)), Op::Placeholder(Placeholder::Argument(_))),
        space => space == Some(Space::DEVICE),
    };
    for _ in 0..MOST_SWEEPS {
        let mut changed = false;
        let mut set = |flag: &mut bool, is_set: bool| changed |= is_set && !std::mem::replace(flag, true);
        for block in order.iter().map(|&block| &f.blocks[block]) {
            for &value in &block.insts {
                let takes_bits = f.args(value).iter().any(|&arg| holds_bits[arg] && !f.ty(arg).is_pointer());
                match f.op(value) {
                    Op::Machine(Machine::Call(_)) if takes_bits => return true,
                    Op::Cast(Cast::PointerToInt) => set(&mut holds_bits[value], true),
                    Op::Store { .. } if !is_in_buffer(f.arg(value, 0)) => {
                        let stores_bits = takes_bits || f.ty(f.arg(value, 1)).is_pointer();
                        let target = origin(f, f.arg(value, 0));
                        set(&mut some_variable_does, stores_bits);
                        set(
                            if is_variable(target) { &mut holds_bits[target] } else { &mut any_variable_may },
                            stores_bits,
                        );
                    }
                    Op::Load { .. } if !is_in_buffer(f.arg(value, 0)) => {
                        let source = origin(f, f.arg(value, 0));
                        let loads_bits = if is_variable(source) { holds_bits[source] } else { some_variable_does };
                        set(&mut holds_bits[value], loads_bits || any_variable_may);
                    }
                    Op::Load { .. } | Op::Alloca { .. } | Op::Compare(_) => {}
                    _ => set(&mut holds_bits[value], takes_bits),
                }
            }
            for edge in block.terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&f.blocks[edge.target].params) {
                    let passes_bits = holds_bits[arg];
                    set(&mut holds_bits[param], passes_bits);
                }
            }
        }
        if !changed {
            return false;
        }
    }
    true
}
