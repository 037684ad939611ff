//! Finds out whether a module needs maximal reconvergence.
//!
//! A subgroup operation acts on the threads that run it together. Metal's threads that part at a branch meet again
//! where its arms join. Vulkan promises so only of uniform flow: that in which the whole workgroup, or the whole
//! draw, entered a construct together and left it through its merge block (SPIR-V, "Uniform Control Flow").
//! `SPV_KHR_maximal_reconvergence` promises it everywhere, so a module needs that extension if a subgroup operation
//! or a subgroup barrier may lie in flow that is not uniform.
//!
//! A value *varies* if threads may differ in it, and flow is *divergent* where only some of them may run. Where it
//! cannot tell, the analysis takes a value to vary and flow to be divergent.

use spirv::BuiltIn;

use crate::ir::{
    BlockId, Function, GraphicsOp, LocalId, Machine, Merge, Op, Scope, Structure, Table, Terminator, Value,
};
use crate::state::{Memory, Storage};

/// A chain of variables round a loop settles one link a sweep. A longer one counts as varying.
const MOST_SWEEPS: usize = 16;

pub fn is_subgroup_operation(op: Op) -> bool {
    matches!(op, Op::Machine(Machine::Subgroup(..)) | Op::Barrier(Scope::SimdGroup, _))
}

pub fn is_needed(f: &Function, structure: &Structure, memory: &Memory) -> bool {
    let mut analysis = Analysis {
        f,
        memory,
        varies: Table::filled(f.values.len(), false),
        variables: Table::filled(memory.locals.len(), Variable::Unread),
        divergent_loops: Table::filled(f.blocks.len(), false),
        depths: Table::filled(f.blocks.len(), None),
        open: Vec::new(),
        divergent_from: None,
        is_stale: false,
        has_fences: f.holds(|inst| matches!(inst.op, Op::Fence(..))),
    };
    for _ in 0..MOST_SWEEPS {
        analysis.divergent_from = None;
        analysis.is_stale = false;
        if structure.blocks.iter().any(|&(block, merge)| analysis.has_divergent_operation(block, merge)) {
            return true;
        }
        if !analysis.is_stale {
            return false;
        }
    }
    true
}

/// What is known of a local. If one that was read as uniform turns out to vary, another sweep is needed.
#[derive(Clone, Copy, PartialEq)]
enum Variable {
    Unread,
    TakenAsUniform,
    Varies,
}

struct Analysis<'a> {
    f: &'a Function,
    memory: &'a Memory,
    varies: Table<Value, bool>,
    variables: Table<LocalId, Variable>,
    /// By header: the loops that threads may leave, or go round, apart.
    divergent_loops: Table<BlockId, bool>,
    /// For a merge block or a latch: how many constructs are open inside its own.
    depths: Table<BlockId, Option<usize>>,
    /// The header of each open construct, the outermost first.
    open: Vec<(BlockId, Merge)>,
    /// Flow is divergent until fewer constructs than this are open.
    divergent_from: Option<usize>,
    /// Whether this sweep has learnt something of code that it had passed already.
    is_stale: bool,
    /// A fence marks memory that others change meanwhile, so threads may read different values at one place.
    has_fences: bool,
}

impl Analysis<'_> {
    /// Takes the next block of a sweep.
    fn has_divergent_operation(&mut self, block: BlockId, merge: Option<Merge>) -> bool {
        self.close_construct_at(block);
        let body = &self.f.blocks[block];
        for &value in &body.insts {
            match self.f.op(value) {
                op if self.divergent_from.is_some() && is_subgroup_operation(op) => return true,
                Op::Graphics(GraphicsOp::Kill) if self.divergent_from.is_some() => self.part_from(0),
                _ => self.note_value(value),
            }
        }
        if let Some(merge) = merge {
            self.open_construct(block, merge);
        }
        if self.divergent_loops[block] || body.terminator.operand().is_some_and(|condition| self.varies[condition]) {
            self.part_from(self.open.len());
        }
        if self.divergent_from.is_some() {
            // Threads that leave a construct early part all that lies between them and their target.
            match &body.terminator {
                Terminator::Return(_) => self.part_from(0),
                terminator => {
                    if let Some(outermost) = terminator.edges().iter().filter_map(|edge| self.depths[edge.target]).min()
                    {
                        self.part_from(outermost);
                    }
                }
            }
        }
        false
    }

    fn part_from(&mut self, depth: usize) {
        self.divergent_from = Some(self.divergent_from.map_or(depth, |earlier| earlier.min(depth)));
    }

    fn open_construct(&mut self, header: BlockId, merge: Merge) {
        self.open.push((header, merge));
        self.depths[merge_block(merge)] = Some(self.open.len());
        if let Merge::Loop { latch, .. } = merge {
            self.depths[latch] = Some(self.open.len());
        }
    }

    fn close_construct_at(&mut self, block: BlockId) {
        let Some((header, merge)) = self.open.pop_if(|(_, merge)| merge_block(*merge) == block) else { return };
        if matches!(merge, Merge::Loop { .. }) && self.divergent_from.is_some() {
            self.is_stale |= !std::mem::replace(&mut self.divergent_loops[header], true);
        }
        self.divergent_from = self.divergent_from.filter(|&depth| depth <= self.open.len());
    }

    fn note_value(&mut self, value: Value) {
        let mut varies = self.divergent_from.is_some();
        self.f.visit_args(value, |arg| varies |= self.varies[arg]);
        self.varies[value] = match self.f.op(value) {
            Op::Machine(Machine::Set(local)) if varies => {
                self.is_stale |= self.variables[local] == Variable::TakenAsUniform;
                self.variables[local] = Variable::Varies;
                true
            }
            Op::Machine(Machine::Get(local)) if self.variables[local] != Variable::Varies => {
                self.variables[local] = Variable::TakenAsUniform;
                varies
            }
            Op::Machine(Machine::Read(view)) => {
                let memory = &self.memory;
                varies
                    || self.has_fences
                    || matches!(memory.storages[memory.views[view].storage], Storage::Thread { .. })
            }
            Op::Machine(Machine::Builtin(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::NumSubgroups, _))
            | Op::Machine(Machine::SpecConstant(_) | Machine::PushConstant(_)) => varies,
            Op::Machine(Machine::Call(_) | Machine::Returned(_)) => varies,
            Op::Machine(_) | Op::Graphics(_) => true,
            _ => varies,
        };
    }
}

fn merge_block(merge: Merge) -> BlockId {
    match merge {
        Merge::Selection(merge) | Merge::Loop { merge, .. } => merge,
    }
}
