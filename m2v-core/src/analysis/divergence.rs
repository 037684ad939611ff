//! Finds which values and branches can differ between threads.
//!
//! A value *varies* if it depends on a source of divergence, such as the thread's position, and is *uniform*
//! otherwise. A branch on a value that varies *splits* the threads. Its *join* is its immediate post-dominator, where
//! they all run together again. The blocks between the branch and its join are *divergent*: only some threads may run
//! them. A parameter of the join varies even if each of its arguments is uniform.
//!
//! The analysis sweeps the blocks until nothing changes. Where it cannot tell, it says that threads diverge.
//!
//! ```text
//! a: branch thread < 4, b, c       splits the threads, and its join is c
//! b: jump c                        is divergent
//! c: branch n < 4, d, e            is uniform, and so are d and e
//! ```

use std::ops::{BitOr, BitOrAssign};

use super::post_dominators::PostDominators;
use super::walk::successors;
use crate::ir::{
    BlockId, Cfg, Function, GraphicsOp, Group, Interface, Op, Placeholder, Position, Role, Scan, SimdOp, Space, Table,
    TextureOp, Value, Volatility,
};

/// A chain of parameters round a loop settles one link a sweep. After this many, every value is taken to vary.
const MOST_SWEEPS: usize = 32;

/// Between which threads something may differ. It is a set of the two [`AXES`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Varies(u8);

impl Varies {
    pub const NEVER: Self = Self(0);
    /// Between the lanes of one SIMD group.
    pub const BY_LANE: Self = Self(1);
    /// Between the same lane of two SIMD groups.
    pub const BY_GROUP: Self = Self(2);
    pub const FREELY: Self = Self(3);

    fn shares(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Varies {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Varies {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

const AXES: [Varies; 2] = [Varies::BY_LANE, Varies::BY_GROUP];

pub struct Divergence {
    post_dominators: PostDominators,
    /// Between which threads the terminator of each block may choose different edges.
    splits: Table<BlockId, Varies>,
    /// For each block and each of the [`AXES`] along which it is divergent, the join of a branch that makes it so.
    /// Where several do, it is the outermost join, so a later walk can skip to it.
    divergent_until: Table<BlockId, [Option<BlockId>; 2]>,
}

impl Divergence {
    /// Among the threads of a threadgroup, or of a draw.
    pub fn of_threads(f: &Function, cfg: &Cfg, interface: &Interface) -> Self {
        Self::new(f, cfg, |value| source(f, value, interface), |_| true)
    }

    /// Among the threads that remain. At a block for which `leaves` holds, the others go away for good, so its branch
    /// does not count as a split.
    pub fn of_remaining(f: &Function, cfg: &Cfg, interface: &Interface, leaves: impl Fn(BlockId) -> bool) -> Self {
        Self::new(f, cfg, |value| source(f, value, interface), |block| !leaves(block))
    }

    /// Takes these values alone to vary, so that the divergent blocks are those that are control dependent on them.
    pub fn caused_by(f: &Function, cfg: &Cfg, is_source: impl Fn(Value) -> bool) -> Self {
        Self::new(f, cfg, |value| if is_source(value) { Varies::BY_GROUP } else { Varies::NEVER }, |_| true)
    }

    fn new(f: &Function, cfg: &Cfg, source: impl Fn(Value) -> Varies, may_split: impl Fn(BlockId) -> bool) -> Self {
        let mut divergence = Self {
            post_dominators: PostDominators::new(f, cfg),
            splits: Table::filled(f.blocks.len(), Varies::NEVER),
            divergent_until: Table::filled(f.blocks.len(), [None; 2]),
        };
        let mut varies = Table::filled(f.values.len(), Varies::NEVER);
        for sweep in 1.. {
            let mut again = false;
            for &block in &cfg.order {
                divergence.visit_values(f, block, &mut varies, &source);
                again |= divergence.visit_terminator(f, cfg, block, &mut varies, may_split(block));
            }
            if !again {
                break;
            }
            if sweep == MOST_SWEEPS {
                varies = Table::filled(f.values.len(), Varies::FREELY);
            }
        }
        divergence
    }

    pub fn is_divergent(&self, block: BlockId) -> bool {
        self.divergent(block) != Varies::NEVER
    }

    pub fn is_divergent_between(&self, block: BlockId, between: Varies) -> bool {
        self.divergent(block).shares(between)
    }

    /// The join of the block's branch, if that splits such threads. It may be the end, which is no block of the
    /// function.
    pub fn join_of_split(&self, block: BlockId, between: Varies) -> Option<BlockId> {
        self.post_dominators.join(block).filter(|_| self.splits[block].shares(between))
    }

    fn divergent(&self, block: BlockId) -> Varies {
        let [lanes, groups] = self.divergent_until[block];
        lanes.map_or(Varies::NEVER, |_| Varies::BY_LANE) | groups.map_or(Varies::NEVER, |_| Varies::BY_GROUP)
    }

    fn visit_values(
        &self,
        f: &Function,
        block: BlockId,
        varies: &mut Table<Value, Varies>,
        source: impl Fn(Value) -> Varies,
    ) {
        let divergent = self.divergent(block);
        for &param in &f.blocks[block].params {
            varies[param] |= divergent;
        }
        for &value in &f.blocks[block].insts {
            let mut operands = Varies::NEVER;
            f.visit_args(value, |arg| operands |= varies[arg]);
            let result = match f.op(value) {
                // All the lanes that run these together get the same result.
                Op::Simd(SimdOp::Reduce(_, Scan::Whole) | SimdOp::Ballot | SimdOp::BroadcastFirst, Group::Simd) => {
                    operands.without(Varies::BY_LANE) | divergent
                }
                Op::Simd(SimdOp::Shuffle, Group::Simd) => {
                    operands.without(Varies::BY_LANE) | varies[f.arg(value, 1)] | divergent
                }
                Op::Simd(..) | Op::Matrix(_) => operands | Varies::BY_LANE | divergent,
                // Threads that have diverged may load at different times.
                Op::Load { .. } if f.ty(f.arg(value, 0)).space() != Some(Space::CONSTANT) => operands | divergent,
                _ => operands,
            };
            varies[value] |= result | source(value);
        }
    }

    /// Passes on what varies to the parameters of the block's successors, and notes a new split. Gives whether
    /// something changed in a block that the sweep has already visited.
    fn visit_terminator(
        &mut self,
        f: &Function,
        cfg: &Cfg,
        block: BlockId,
        varies: &mut Table<Value, Varies>,
        may_split: bool,
    ) -> bool {
        let terminator = &f.blocks[block].terminator;
        let divergent = self.divergent(block);
        let mut again = false;
        let mut pass = |varies: &mut Table<Value, Varies>, param, defining_block, more: Varies| {
            again |= varies[param] | more != varies[param] && cfg.rank(defining_block) <= cfg.rank(block);
            varies[param] |= more;
        };
        for edge in terminator.edges() {
            for (&arg, &param) in edge.args.iter().zip(&f.blocks[edge.target].params) {
                pass(varies, param, edge.target, varies[arg] | divergent);
            }
        }

        let Some(condition) = terminator.operand().filter(|_| may_split) else { return again };
        let Some(join) = self.post_dominators.join(block) else { return again };
        let newly = varies[condition].without(self.splits[block]);
        self.splits[block] |= newly;
        for &param in f.blocks.get(join).into_iter().flat_map(|join| &join.params) {
            pass(varies, param, join, newly);
        }
        // If this block is divergent along an axis, so are all those up to its join already.
        for axis in (0..AXES.len()).filter(|&axis| newly.without(divergent).shares(AXES[axis])) {
            again |= self.mark_divergent(f, cfg, block, join, axis);
        }
        again
    }

    /// Marks the blocks between a branch and its join, and gives whether one of them comes no later than the branch.
    fn mark_divergent(&mut self, f: &Function, cfg: &Cfg, branch: BlockId, join: BlockId, axis: usize) -> bool {
        let mut pending: Vec<BlockId> = successors(f, branch).collect();
        let mut goes_back = false;
        while let Some(block) = pending.pop() {
            // Threads are taken never to go where no return follows.
            if block == join || self.post_dominators.join(block).is_none() {
                continue;
            }
            match self.divergent_until[block][axis] {
                None => {
                    goes_back |= cfg.rank(block) <= cfg.rank(branch);
                    pending.extend(successors(f, block));
                }
                Some(other) if self.post_dominators.follows(other, join) => continue,
                Some(earlier_join) => pending.push(earlier_join),
            }
            self.divergent_until[block][axis] = Some(join);
        }
        goes_back
    }
}

/// How a value varies, whatever its operands do.
fn source(f: &Function, value: Value, interface: &Interface) -> Varies {
    match f.op(value) {
        Op::Placeholder(Placeholder::Argument(index)) => match interface.inputs[index as usize].role {
            Role::Position(Position::ThreadIndexInSimdgroup | Position::ThreadIndexInQuadgroup) => Varies::BY_LANE,
            Role::Position(Position::SimdgroupIndexInThreadgroup) => Varies::BY_GROUP,
            Role::Position(position) if position.is_per_thread() => Varies::FREELY,
            _ => Varies::NEVER,
        },
        Op::SimdLane => Varies::BY_LANE,
        Op::Load { volatility: Volatility::Volatile, .. } => Varies::FREELY,
        Op::Load { .. } if f.ty(f.arg(value, 0)).space() == Some(Space::THREAD) => Varies::FREELY,
        Op::Graphics(GraphicsOp::Texture(
            TextureOp::Size(_) | TextureOp::Layers | TextureOp::Levels | TextureOp::Samples | TextureOp::IsNull,
            ..,
        )) => Varies::NEVER,
        Op::Placeholder(Placeholder::ThreadIndex | Placeholder::GridPosition(_)) | Op::Atomic(_) | Op::Graphics(_) => {
            Varies::FREELY
        }
        _ => Varies::NEVER,
    }
}
