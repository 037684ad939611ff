//! Runs blocks one at a time from a switch in a loop, which is the `dispatch` tier.
//!
//! The result nests only two constructs deep, whatever the graph was, so it serves functions whose loops nest too
//! deeply for [`structurize`](super::structurize). The price is that threads which have diverged need not run
//! together again.
//!
//! **Needs** a function without block parameters.
//! **Leaves** one loop in place of all the edges that it takes. A definition may no longer dominate its uses.
//!
//! ```text
//! start: jump a                  start:  next = 0; jump header
//! a:     branch c, a, b    =>    header: switch next, default a, 1 b
//! b:     return                  a:      if c { next = 0 } else { next = 1 }; jump latch
//!                                b:      return
//!                                latch:  jump header
//! ```

use super::variables;
use crate::error::{Error, Result};
use crate::ir::{BlockId, Builder, Edge, Function, Table, Terminator, Type};
use crate::limits;
use crate::state::Memory;

/// The blocks that `start` leads to without passing `stop`.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: BlockId,
    /// Edges to it stay as they are, so that the loop of [`emulate`](super::emulate) survives around the new one.
    pub stop: Option<BlockId>,
}

impl Region {
    pub const WHOLE_FUNCTION: Self = Self { start: Function::ENTRY, stop: None };

    /// All of a helper but its return, so that its threads are together again when they get there.
    pub fn up_to_return(f: &Function) -> Self {
        let returns = |&block: &BlockId| matches!(f.blocks[block].terminator, Terminator::Return(_));
        Self { start: Function::ENTRY, stop: f.block_order().into_iter().find(returns) }
    }
}

pub fn flatten(f: &mut Function, memory: &mut Memory, Region { start, stop }: Region) -> Result<()> {
    let header = f.add_block();
    let latch = f.add_block();
    let next = memory.locals.push(Type::I32);
    let mut numbers: Table<BlockId, Option<u32>> = Table::filled(f.blocks.len(), None);
    let mut cases = Vec::new();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        let mut terminator = std::mem::take(&mut f.blocks[block].terminator);
        for edge in terminator.edges_mut().iter_mut().filter(|edge| Some(edge.target) != stop) {
            let number = *numbers[edge.target].get_or_insert_with(|| {
                pending.push(edge.target);
                cases.push(Edge::to(edge.target));
                cases.len() as u32 - 1
            });
            let way_in = if block == start { header } else { latch };
            *edge = Edge::to(variables::numbered_edge(f, next, number, way_in));
        }
        f.blocks[block].terminator = terminator;
    }
    if cases.len() > limits::SWITCH_CASES {
        return Err(Error::limit("blocks in the dispatch tier", limits::SWITCH_CASES as u64));
    }
    if !cases.is_empty() {
        let value = variables::get(&mut Builder::new(f, header), next, Type::I32);
        f.blocks[header].terminator =
            Terminator::Switch { value, cases: (1..cases.len() as u64).collect(), edges: cases };
        f.blocks[latch].terminator = Terminator::Jump(Edge::to(header));
    }
    Ok(())
}
