//! Finds the values in which the four fragments of a quad may differ.
//!
//! A quad lies in one primitive, so its fragments agree on flat inputs, on buffer arguments, and on what they load
//! through those. They may differ in interpolated inputs, and in whatever is computed from these. A *split* is a branch
//! on a value that differs. After one, block parameters and variables may differ too, since the fragments took
//! different ways.
//!
//! The analysis sweeps the blocks until nothing changes, and errs towards "differs". It needs the stage's inputs to be
//! lowered, and pointers not to be.

use spirv::{BuiltIn, Decoration};

use crate::ir::{
    BlockId, Cfg, Dominators, Function, GraphicsOp, Interface, Machine, Op, Placeholder, Role, Space, Table, Value,
};
use crate::state::{Purpose, Resources};

/// A chain of values round a loop settles one link a sweep. After this many, every value counts as differing.
const MOST_SWEEPS: usize = 16;

/// Whether the fragments of a quad may differ in each value. A thread's variable stands for its contents.
pub fn differing_values(f: &Function, interface: &Interface, resources: &Resources) -> Table<Value, bool> {
    let cfg = Cfg::new(f);
    let mut analysis = Analysis {
        f,
        interface,
        resources,
        dominators: Dominators::new(&cfg),
        nests: loop_nests(f, &cfg),
        cfg: &cfg,
        differs: Table::filled(f.values.len(), false),
        variables: Table::filled(f.values.len(), None),
        split_nests: Table::filled(f.blocks.len(), false),
        all_variables_differ: false,
    };
    for _ in 0..MOST_SWEEPS {
        if !analysis.sweep() {
            return analysis.differs;
        }
    }
    Table::filled(f.values.len(), true)
}

/// For each block, the header of the outermost loop whose span of the block order holds it.
fn loop_nests(f: &Function, cfg: &Cfg) -> Table<BlockId, Option<BlockId>> {
    let mut nests = Table::filled(f.blocks.len(), None);
    let mut open: Option<(BlockId, u32)> = None;
    for &block in &cfg.order {
        let rank = cfg.rank(block);
        open = open.filter(|&(_, end)| rank <= end);
        let last_source = cfg.predecessors(block).iter().map(|source| cfg.rank(source.block)).max();
        if let Some(latch) = last_source.filter(|&source| source >= rank) {
            open = Some(open.map_or((block, latch), |(header, end)| (header, end.max(latch))));
        }
        nests[block] = open.map(|(header, _)| header);
    }
    nests
}

/// Flags only ever go from false to true, so the sweeps come to an end.
struct Analysis<'a> {
    f: &'a Function,
    interface: &'a Interface,
    resources: &'a Resources,
    cfg: &'a Cfg,
    dominators: Dominators,
    nests: Table<BlockId, Option<BlockId>>,
    differs: Table<Value, bool>,
    /// The variable that a pointer plainly points into.
    variables: Table<Value, Option<Value>>,
    /// Whether the loops that start at this header hold a split.
    split_nests: Table<BlockId, bool>,
    /// Whether something that differs is stored where no variable can be told.
    all_variables_differ: bool,
}

/// Sets a flag, and says whether it was clear.
fn raise(flag: &mut bool) -> bool {
    !std::mem::replace(flag, true)
}

impl Analysis<'_> {
    /// Says whether anything new was found.
    fn sweep(&mut self) -> bool {
        let f = self.f;
        let cfg = self.cfg;
        let mut changed = false;
        let mut last_split = None;
        for &block in &cfg.order {
            let body = &f.blocks[block];
            let nest = self.nests[block];
            let in_split_loop = nest.is_some_and(|header| self.split_nests[header]);
            // Fragments that went different ways bring different arguments.
            let rejoins = last_split.is_some_and(|split| split >= cfg.rank(self.dominators.parent(block)))
                || in_split_loop && cfg.heads_cycle(block);
            for (position, &param) in body.params.iter().enumerate() {
                let mut arguments = cfg.predecessors(block).iter().map(|&source| f.edge(source).args[position]);
                if rejoins || arguments.any(|argument| self.differs[argument]) {
                    changed |= raise(&mut self.differs[param]);
                }
            }
            for &value in &body.insts {
                changed |= self.visit(value, last_split.is_some() || in_split_loop);
            }
            if body.terminator.edges().len() > 1
                && body.terminator.operand().is_some_and(|operand| self.differs[operand])
            {
                last_split = Some(cfg.rank(block));
                changed |= nest.is_some_and(|header| raise(&mut self.split_nests[header]));
            }
        }
        changed
    }

    /// `may_be_skipped` says that only some of the quad may run the instruction.
    fn visit(&mut self, value: Value, may_be_skipped: bool) -> bool {
        let f = self.f;
        let operands_differ = f.args(value).iter().any(|&operand| self.differs[operand]);
        match f.op(value) {
            Op::Alloca { .. } => self.variables[value] = Some(value),
            Op::Offset { .. } | Op::Copy => self.variables[value] = self.variables[f.arg(value, 0)],
            Op::Store { .. } if f.ty(f.arg(value, 0)).space() == Some(Space::THREAD) => {
                let contents = match self.variables[f.arg(value, 0)] {
                    Some(variable) => &mut self.differs[variable],
                    None => &mut self.all_variables_differ,
                };
                return (operands_differ || may_be_skipped) && raise(contents);
            }
            _ => {}
        }
        (operands_differ || self.is_per_fragment(value)) && raise(&mut self.differs[value])
    }

    fn is_per_fragment(&self, value: Value) -> bool {
        match self.f.op(value) {
            Op::Alloca { .. } => self.all_variables_differ,
            Op::Graphics(GraphicsOp::Input(variable)) => {
                let variable = &self.resources.variables[variable];
                match variable.purpose {
                    Purpose::BuiltIn(BuiltIn::SampleId | BuiltIn::SampleMask) => true,
                    Purpose::BuiltIn(BuiltIn::FrontFacing) => false,
                    _ => !variable.decorations.contains(&Decoration::Flat),
                }
            }
            Op::Placeholder(Placeholder::Argument(position)) => {
                !matches!(self.interface.inputs[position as usize].role, Role::Buffer { .. })
            }
            Op::Placeholder(Placeholder::Handle(_))
            | Op::Machine(
                Machine::SpecConstant(_) | Machine::PushConstant(_) | Machine::Call(_) | Machine::Returned(_),
            ) => false,
            Op::Graphics(_)
            | Op::Machine(_)
            | Op::Placeholder(_)
            | Op::Atomic(_)
            | Op::Simd(..)
            | Op::SimdLane
            | Op::Matrix(_) => true,
            _ => false,
        }
    }
}
