//! Makes every definition dominate its uses again, after the other control passes have moved edges.
//!
//! Those passes keep the order in which each thread runs its instructions, so a value is still computed before it is
//! used. But the new graph has paths that no thread takes, and SPIR-V judges by the graph. A use is *stranded* if the
//! value's defining block does not dominate it. Such a value is written to a variable where it is defined, and read
//! back once in each block with a stranded use. An `expire` makes that variable undefined.
//!
//! **Needs** a function without block parameters.
//! **Leaves** valid SSA. It changes no edge, and no use that its definition still dominates.
//!
//! ```text
//! if p { x = a() }               if p { x = a(); set v, x }
//! if q { b(x) }          =>      if q { y = get v; b(y) }
//! ```

use super::variables::{get, set};
use crate::ir::{BlockId, Builder, Cfg, Dominators, Function, LocalId, Op, Placeholder, Table, Value};
use crate::state::Memory;

pub fn repair(f: &mut Function, memory: &mut Memory) {
    let cfg = Cfg::new(f);
    let definitions = Definitions::new(f, &cfg);
    let stranded = stranded_uses(f, &cfg, &definitions);
    if stranded.is_empty() {
        return;
    }

    let mut locals: Table<Value, Option<LocalId>> = Table::filled(f.values.len(), None);
    let mut blocks = Vec::new();
    for (value, using_block) in stranded {
        locals[value].get_or_insert_with(|| memory.locals.push(f.ty(value)));
        blocks.extend([definitions.blocks[value], using_block]);
    }
    blocks.sort_unstable();
    blocks.dedup();

    // The block in which each value was last read back, and the result of that read.
    let mut reloaded: Table<Value, Option<(BlockId, Value)>> = Table::filled(locals.len(), None);
    for block in blocks {
        let insts = std::mem::take(&mut f.blocks[block].insts);
        let mut terminator = std::mem::take(&mut f.blocks[block].terminator);
        let b = &mut Builder::new(f, block);
        let mut available = |b: &mut Builder, value: Value| match (locals[value], reloaded[value]) {
            (Some(_), Some((read_in, copy))) if read_in == block => copy,
            (Some(local), _) if !definitions.dominates(value, block) => {
                let copy = get(b, local, b.ty(value));
                reloaded[value] = Some((block, copy));
                copy
            }
            _ => value,
        };
        for value in insts {
            if b.f.op(value) == Op::Placeholder(Placeholder::Expire) {
                let expired = b.f.arg(value, 0);
                let nothing = b.f.undef(b.ty(expired));
                locals[expired].into_iter().for_each(|local| set(b, local, nothing));
                continue;
            }
            for position in 0..b.f.args(value).len() {
                b.f.args_mut(value)[position] = available(b, b.f.arg(value, position));
            }
            b.f.blocks[block].insts.push(value);
            if let Some(local) = locals[value] {
                set(b, local, value);
            }
        }
        terminator.for_each_value(|value| *value = available(b, *value));
        f.blocks[block].terminator = terminator;
    }
}

struct Definitions {
    /// The defining block of each value. For a constant it is the entry, which dominates everything.
    blocks: Table<Value, BlockId>,
    dominators: Dominators,
}

impl Definitions {
    fn new(f: &Function, cfg: &Cfg) -> Self {
        let mut blocks = Table::filled(f.values.len(), Function::ENTRY);
        for &block in &cfg.order {
            for &value in &f.blocks[block].insts {
                blocks[value] = block;
            }
        }
        Self { blocks, dominators: Dominators::new(cfg) }
    }

    #[inline(always)]
    fn dominates(&self, value: Value, block: BlockId) -> bool {
        self.dominators.dominates(self.blocks[value], block)
    }
}

/// Each stranded use, as the value and the block that uses it.
fn stranded_uses(f: &Function, cfg: &Cfg, definitions: &Definitions) -> Vec<(Value, BlockId)> {
    let mut stranded = Vec::new();
    for &block in &cfg.order {
        let mut check = |used: Value| {
            if !definitions.dominates(used, block) {
                stranded.push((used, block));
            }
        };
        for &value in &f.blocks[block].insts {
            f.visit_args(value, &mut check);
        }
        if let Some(operand) = f.blocks[block].terminator.operand() {
            check(operand);
        }
    }
    stranded
}
