//! Joins the packed products of a block into instructions of the matrix units.
//!
//! A *chain* is a row of products in which each is only the addend of the next. One instruction takes two steps of
//! each chain in a *patch*: two rows of chains, one or two wide. The chains of a row have the same left operands, and
//! those of a column the same right ones. Zeros fill what a patch lacks, and its results there are dropped.
//!
//! **Needs** the words of `products`, with one value for each operand of a block.
//! **Leaves** no [`MatrixOp::PackedProduct`]. Products wait for others to join them until something uses a result.
//!
//! ```text
//! x = packed a0, b0, c          s = unit a0, a1, a2, 0,  b0, b1,  c, d
//! y = packed a1, b1, x    =>    y = lanes 0 and 1 of s
//! z = packed a2, b0, d          ...
//! ```

use crate::ir::{BlockId, Builder, Cast, Function, Machine, MatrixOp, MatrixUnit, Op, SubgroupOp, Table, Type, Value};
use crate::simplify::dead_code;

/// The search for a patch compares the chains with each other.
const MOST_CHAINS: usize = 128;

/// Gives whether there was a product to join.
pub fn pack(f: &mut Function) -> bool {
    if !f.holds(|inst| matches!(inst.op, Op::Matrix(MatrixOp::PackedProduct(_)))) {
        return false;
    }
    link_addends(f);
    dead_code::remove(f);
    let order = f.block_order();
    let mut uses = Table::filled(f.values.len(), 0_u32);
    for &block in &order {
        for &inst in &f.blocks[block].insts {
            f.visit_args(inst, |arg| uses[arg] += 1);
        }
        f.blocks[block].terminator.for_each_value(|value| uses[*value] += 1);
    }
    let mut waiting = Waiting { chains: Vec::new(), lanes: Vec::new(), holds: Table::filled(f.values.len(), false) };
    for block in order {
        pack_block(f, block, &uses, &mut waiting);
    }
    true
}

/// Makes a product's addend the earlier product itself, where it is put together from that one's cells.
fn link_addends(f: &mut Function) {
    for product in f.values.ids() {
        if let (Op::Matrix(MatrixOp::PackedProduct(_)), &[_, _, addend]) = (f.op(product), f.args(product))
            && let (Op::Compose, &[first, second]) = (f.op(addend), f.args(addend))
            && f.op(first) == Op::ExtractLane
        {
            let whole = f.arg(first, 0);
            let is_cell = |cell, lane| {
                f.op(cell) == Op::ExtractLane && f.arg(cell, 0) == whole && f.bits_of(f.arg(cell, 1)) == Some(lane)
            };
            if is_cell(first, 0) && is_cell(second, 1) && f.ty(whole) == f.ty(addend) {
                f.args_mut(product)[2] = whole;
            }
        }
    }
}

fn pack_block(f: &mut Function, block: BlockId, uses: &Table<Value, u32>, waiting: &mut Waiting) {
    let insts = std::mem::take(&mut f.blocks[block].insts);
    let b = &mut Builder::new(f, block);
    for inst in insts {
        b.location = b.f.values[inst].location;
        let must_wait = b.f.args(inst).iter().any(|&arg| waiting.holds[arg]);
        match b.f.op(inst) {
            Op::Matrix(MatrixOp::PackedProduct(unit)) => waiting.add(b, inst, unit, uses),
            Op::ExtractLane if must_wait => {
                waiting.holds[inst] = true;
                waiting.lanes.push(inst);
            }
            _ => {
                if must_wait {
                    waiting.flush(b);
                }
                b.f.blocks[block].insts.push(inst);
            }
        }
    }
    waiting.flush(b);
}

struct Chain {
    unit: MatrixUnit,
    addend: Value,
    lefts: Vec<Value>,
    rights: Vec<Value>,
    last: Value,
}

/// What has been taken out of the block, and is not back yet.
struct Waiting {
    chains: Vec<Chain>,
    /// The instructions that take cells of their results.
    lanes: Vec<Value>,
    holds: Table<Value, bool>,
}

impl Waiting {
    fn add(&mut self, b: &mut Builder, product: Value, unit: MatrixUnit, uses: &Table<Value, u32>) {
        let [left, right, addend] = b.f.operands(product);
        // A narrower sum is rounded after each product.
        let can_go_on = uses[addend] == 1 && b.ty(addend).lane() == Type::F32;
        match self.chains.iter_mut().find(|chain| can_go_on && chain.last == addend && chain.unit == unit) {
            Some(chain) => {
                chain.lefts.push(left);
                chain.rights.push(right);
                chain.last = product;
            }
            None => {
                if self.holds[addend] || self.chains.len() == MOST_CHAINS {
                    self.flush(b);
                }
                self.chains.push(Chain { unit, addend, lefts: vec![left], rights: vec![right], last: product });
            }
        }
        self.holds[product] = true;
    }

    fn flush(&mut self, b: &mut Builder) {
        while !self.chains.is_empty() {
            let patch = self.take_patch();
            multiply(b, &patch);
            for chain in patch.iter().flatten() {
                self.holds[chain.last] = false;
            }
        }
        for lane in self.lanes.drain(..) {
            self.holds[lane] = false;
            b.f.blocks[b.block].insts.push(lane);
        }
    }

    /// The first chain and its neighbours, row by row.
    fn take_patch(&mut self) -> Vec<Option<Chain>> {
        let first = self.chains.remove(0);
        let mut take = |lefts: Option<&Chain>, rights: Option<&Chain>| {
            let fits = |chain: &Chain| {
                chain.unit == first.unit
                    && lefts.is_none_or(|row| row.lefts == chain.lefts)
                    && rights.is_none_or(|column| column.rights == chain.rights)
            };
            self.chains.iter().position(fits).map(|position| self.chains.remove(position))
        };
        let below = take(None, Some(&first));
        let beside = if first.unit.column_blocks() > 1 { take(Some(&first), None) } else { None };
        let across = if below.is_some() && beside.is_some() { take(below.as_ref(), beside.as_ref()) } else { None };
        if first.unit.column_blocks() > 1 { vec![Some(first), beside, below, across] } else { vec![Some(first), below] }
    }
}

fn multiply(b: &mut Builder, patch: &[Option<Chain>]) {
    let Some(Chain { unit, lefts: steps, .. }) = &patch[0] else { return };
    let (upper, lower) = patch.split_at(unit.column_blocks());
    let (zero, no_sum) = (b.i32(0), b.f32(0.0));
    let mut sums = Vec::new();
    for chain in patch {
        for cell in 0..2 {
            sums.push(chain.as_ref().map_or(no_sum, |chain| {
                let cell = b.lane(chain.addend, cell);
                b.cast(Cast::Float, cell, Type::F32)
            }));
        }
    }
    for step in (0..steps.len()).step_by(2) {
        let word = |words: Option<&Vec<Value>>, step: usize| *words.and_then(|words| words.get(step)).unwrap_or(&zero);
        let mut args = Vec::new();
        for row in [upper, lower] {
            let lefts = row[0].as_ref().map(|chain| &chain.lefts);
            args.extend([word(lefts, step), word(lefts, step + 1)]);
        }
        for column in upper {
            let rights = column.as_ref().map(|chain| &chain.rights);
            args.extend([word(rights, step), word(rights, step + 1)]);
        }
        args.extend(&sums);
        let op = Op::Machine(Machine::Subgroup(SubgroupOp::MatrixProduct(*unit)));
        let result = b.push(op, Type::F32.times(sums.len() as u32), &args);
        for (lane, sum) in (0..).zip(&mut sums) {
            *sum = b.lane(result, lane);
        }
    }
    for (chain, sums) in patch.iter().zip(sums.chunks(2)) {
        let Some(Chain { last, .. }) = *chain else { continue };
        let ty = b.ty(last);
        let cells = [sums[0], sums[1]].map(|sum| b.cast(Cast::Float, sum, ty.lane()));
        b.f.redefine(last, Op::Compose, ty, &cells, b.location);
        b.f.blocks[b.block].insts.push(last);
    }
}
