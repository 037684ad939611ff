//! Chooses between Vulkan's two ways to discard a fragment.
//!
//! After Metal's `discard_fragment` a thread goes on as a helper, so that its neighbours still have derivatives.
//! That is `OpDemoteToHelperInvocation`, which needs a device feature. `OpKill` ends the thread and needs none, so it
//! is used wherever nothing that involves other threads can follow. Without the feature, a thread that writes nothing
//! can go on as it is, and be killed when it returns.

use crate::ir::{Atomic, Builder, Cfg, Function, GraphicsOp, IntCompare, Machine, Op, Rewrite, Table, Terminator};
use crate::state::{Memory, Storage};

/// Puts off each discard that is left until the thread returns. It leaves a function alone that writes to a buffer or a
/// texture, as a helper must not.
pub fn kill_at_the_end(f: &mut Function, memory: &mut Memory) {
    let is_visible_write = |op| match op {
        Op::Machine(Machine::Atomic(_, Atomic::Load)) => false,
        Op::Machine(Machine::Write(view) | Machine::Atomic(view, _)) => {
            memory.storages[memory.views[view].storage].is_device_memory()
        }
        Op::Graphics(GraphicsOp::Image(instruction)) => instruction.writes(),
        _ => false,
    };
    let blocks = f.block_order();
    let any =
        |test: &dyn Fn(Op) -> bool| blocks.iter().flat_map(|&block| &f.blocks[block].insts).any(|&it| test(f.op(it)));
    if !any(&|op| op == Op::Graphics(GraphicsOp::Discard)) || any(&is_visible_write) {
        return;
    }
    let flag = memory.words(Storage::Thread { elements: 1 });
    let body = std::mem::take(&mut f.blocks[Function::ENTRY].insts);
    let b = &mut Builder::new(f, Function::ENTRY);
    let [zero, one] = [0, 1].map(|number| b.i32(number));
    b.write_word(flag, zero, zero);
    f.blocks[Function::ENTRY].insts.extend(body);
    f.rewrite(|b, value| {
        if b.f.op(value) != Op::Graphics(GraphicsOp::Discard) {
            return Rewrite::Keep;
        }
        b.write_word(flag, zero, one);
        Rewrite::Remove
    });
    for block in blocks {
        if let Terminator::Return(_) = f.blocks[block].terminator {
            let b = &mut Builder::new(f, block);
            let state = b.read_word(flag, zero);
            let is_discarded = b.compare(IntCompare::Ne, state, zero);
            b.if_then(is_discarded, |b| b.effect(Op::Graphics(GraphicsOp::Kill), &[]));
            b.f.blocks[b.block].terminator = Terminator::Return(None);
        }
    }
}

pub fn kill_where_possible(f: &mut Function) {
    let cfg = Cfg::new(f);
    let mut pending = cfg.order.clone();
    pending.retain(|&block| f.blocks[block].insts.iter().any(|&value| involves_neighbours(f.op(value))));
    let mut is_needed_after = Table::filled(f.blocks.len(), false);
    while let Some(block) = pending.pop() {
        for source in cfg.predecessors(block) {
            if !std::mem::replace(&mut is_needed_after[source.block], true) {
                pending.push(source.block);
            }
        }
    }
    for &block in cfg.order.iter().filter(|&&block| !is_needed_after[block]) {
        for &value in f.blocks[block].insts.iter().rev() {
            let op = &mut f.values[value].op;
            if involves_neighbours(*op) {
                break;
            } else if *op == Op::Graphics(GraphicsOp::Discard) {
                *op = Op::Graphics(GraphicsOp::Kill);
            }
        }
    }
}

fn involves_neighbours(op: Op) -> bool {
    match op {
        Op::Graphics(op) => op.needs_neighbours(),
        _ => matches!(op, Op::Machine(Machine::Subgroup(..)) | Op::Barrier(..)),
    }
}
