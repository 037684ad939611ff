//! Blocks and their branches: that each block ends properly, and that definitions dominate their uses.

use spirv::Op;

use super::nesting::Nesting;
use crate::back::binary::grammar::{Inst, is_within};
use crate::back::binary::ids::{Ids, Shape, TypeClass};
use crate::back::binary::{Checked, Fault, ensure};
use crate::ir::{BlockId, Cfg, Dominators, Id};

#[derive(Clone, Copy)]
enum Header {
    Selection { merge: u32 },
    Loop { merge: u32, latch: u32 },
}

#[derive(Default)]
struct Block<'a> {
    header: Option<Header>,
    /// The labels that it branches to. In a switch those after the default alternate with literals.
    targets: &'a [u32],
    /// The words from one label to the next.
    stride: usize,
    is_switch: bool,
}

/// The blocks of one function that have been met so far. Their numbers count from 1, through all the functions.
pub(super) struct Flow<'a> {
    /// The number of the entry block.
    first: u32,
    blocks: Vec<Block<'a>>,
    open: Option<Block<'a>>,
    /// The blocks of a definition and of its use, where they differ.
    crossings: Vec<(u32, u32)>,
    current: u32,
}

impl<'a> Flow<'a> {
    /// Makes room for a typical module of this many words.
    pub fn new(words: usize) -> Self {
        Self {
            first: 1,
            blocks: Vec::with_capacity(words / 32),
            open: None,
            crossings: Vec::with_capacity(words / 8),
            current: 0,
        }
    }

    #[inline(always)]
    pub fn current(&self) -> u32 {
        self.current
    }

    /// Goes on to the next function.
    pub fn restart(&mut self) {
        self.first = self.current + 1;
        self.blocks.clear();
        self.crossings.clear();
    }

    pub fn is_between_blocks(&self) -> bool {
        self.open.is_none() && !self.blocks.is_empty()
    }

    #[inline(always)]
    pub fn note_use(&mut self, definition: u32, user: u32) {
        // The entry block dominates all others.
        if definition != 0 && definition != self.first && definition != user {
            self.crossings.push((definition, user));
        }
    }

    /// Takes an instruction of the function, and says whether it is one of control flow.
    #[inline(always)]
    pub fn takes(&mut self, inst: &Inst<'a>, ids: &Ids) -> Checked<bool> {
        let is_flow = is_within(inst.op, Op::LoopMerge, Op::Unreachable) || inst.op == Op::EmitMeshTasksEXT;
        if !is_flow && matches!(self.open, Some(Block { header: None, .. })) {
            return Ok(false);
        }
        if inst.op == Op::Label {
            self.current += 1;
            return ensure(self.open.replace(Block::default()).is_none(), "a block does not end").map(|()| true);
        }
        let block = self.open.as_mut().ok_or(Fault("an instruction is outside every block"))?;
        let operands = inst.operands;
        let follows = match block.header {
            None => inst.op != Op::Switch,
            Some(Header::Selection { .. }) => matches!(inst.op, Op::BranchConditional | Op::Switch),
            Some(Header::Loop { .. }) => matches!(inst.op, Op::BranchConditional | Op::Branch),
        };
        ensure(follows, "a merge instruction and its branch do not go together")?;
        block.stride = 1;
        match inst.op {
            Op::SelectionMerge | Op::LoopMerge => {
                let merge = operands[0];
                let latch = operands[1];
                let is_loop = inst.op == Op::LoopMerge;
                block.header = Some(if is_loop { Header::Loop { merge, latch } } else { Header::Selection { merge } });
                return Ok(true);
            }
            Op::Branch => block.targets = operands,
            Op::BranchConditional => {
                ensure(ids.value_shape(operands[0]) == Shape::BOOL, "a branch's condition is no bool")?;
                block.targets = &operands[1..3];
            }
            Op::Switch => {
                let selector = ids.value_shape(operands[0]);
                ensure(selector.kind == TypeClass::Int && selector.lanes == 1, "a switch's selector is no integer")?;
                block.targets = &operands[1..];
                block.is_switch = true;
                block.stride = if selector.bits == 64 { 3 } else { 2 };
                ensure(are_distinct_cases(&operands[2..], block.stride), "a switch's cases are wrong")?;
            }
            Op::Return | Op::ReturnValue | Op::Unreachable | Op::Kill | Op::EmitMeshTasksEXT => {}
            _ => return Ok(false),
        }
        if matches!(inst.op, Op::BranchConditional | Op::Switch | Op::ReturnValue) {
            self.note_use(ids.get(operands[0]).block, self.current);
        }
        if let Some(block) = self.open.take() {
            self.blocks.push(block);
        }
        Ok(true)
    }

    pub fn finish(&self, ids: &Ids) -> Checked {
        let position = |label: u32| match ids.operands_of(label, Op::Label) {
            Some(_) if ids.get(label).block >= self.first => Ok((ids.get(label).block - self.first) as usize),
            _ => Err(Fault("a branch leads to no label")),
        };
        let count = self.blocks.len();
        let mut nesting = Nesting::new(count);
        // The targets of all blocks in a row, and where each block's start.
        let mut targets = Vec::with_capacity(2 * count);
        let mut starts = Vec::with_capacity(count + 1);
        let mut reached = vec![false; count];
        let mut order = Vec::with_capacity(count);
        reached[0] = true;
        for (index, block) in self.blocks.iter().enumerate() {
            starts.push(targets.len());
            let mut at = 0;
            while at < block.targets.len() {
                let target = position(block.targets[at])?;
                targets.push(target);
                reached[target] |= reached[index];
                at += block.stride;
            }
            if reached[index] {
                order.push(BlockId::new(index));
            }
            let opens = match block.header {
                None => None,
                Some(Header::Selection { merge }) => Some((position(merge)?, None)),
                Some(Header::Loop { merge, latch }) => Some((position(merge)?, Some(position(latch)?))),
            };
            nesting.block(index, opens, block.is_switch, &targets[starts[index]..])?;
        }
        starts.push(targets.len());
        ensure(nesting.open_loops == 0, "a loop has no back edge")?;

        // An edge that leads backwards goes to the header of its own loop, so it reaches nothing new.
        let targets_of = |block: BlockId| &targets[starts[block.index()]..starts[block.index() + 1]];
        let cfg = Cfg::of_graph(count, order, targets_of, |&target| BlockId::new(target));
        let dominators = Dominators::new(&cfg);
        let dominated = self.crossings.iter().all(|&(definition, user)| {
            let Some(definition) = definition.checked_sub(self.first).map(BlockId) else { return false };
            let user = BlockId(user - self.first);
            !cfg.reaches(user) || cfg.reaches(definition) && dominators.dominates(definition, user)
        });
        ensure(dominated, "a definition does not dominate its use")
    }

    /// The rules that `SPV_KHR_maximal_reconvergence` adds. It follows [`finish`](Self::finish).
    pub fn check_reconvergence(&self, ids: &Ids) -> Checked {
        let position = |label: u32| (ids.get(label).block - self.first) as usize;
        let mut may_join = vec![false; self.blocks.len()];
        let mut is_entered = may_join.clone();
        for (index, block) in self.blocks.iter().enumerate() {
            match block.header {
                None => {}
                Some(Header::Selection { merge }) => may_join[position(merge)] = true,
                Some(Header::Loop { merge, latch }) => {
                    for join in [index, position(merge), position(latch)] {
                        may_join[join] = true;
                    }
                }
            }
            // The cases of a switch are constructs, which nothing else can enter.
            if block.is_switch {
                continue;
            }
            ensure(!matches!(block.targets, [yes, no] if yes == no), "both ways of a branch lead to one block")?;
            for target in block.targets.iter().map(|&label| position(label)) {
                let is_first = !std::mem::replace(&mut is_entered[target], true);
                ensure(is_first || may_join[target], "ways join at a block that no merge instruction names")?;
            }
        }
        Ok(())
    }
}

/// Each case is a literal and a label, in `stride` words.
fn are_distinct_cases(cases: &[u32], stride: usize) -> bool {
    let mut literals: Vec<_> = cases.chunks(stride).map(|case| &case[..case.len() - 1]).collect();
    literals.sort_unstable();
    cases.len().is_multiple_of(stride) && literals.windows(2).all(|pair| pair[0] != pair[1])
}
