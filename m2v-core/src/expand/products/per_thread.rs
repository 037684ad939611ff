//! Integers that follow from a thread's index alone.
//!
//! Kernels compute a lane's place in a tile with shifts, masks and 16-bit arithmetic. A threadgroup has few threads, so
//! such a formula is understood by working it out for each of them. Most are never asked for, so that happens on demand.

use crate::contract::SIMD_LANES;
use crate::ir::{Binary, Builder, Map, Op, Placeholder, Sign, Table, Type, Value, id, sign_extend};

id! {
    /// A function from the thread's index to the low word of an integer.
    Formula
}

impl Formula {
    pub const ZERO: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u32),
    Lane,
    SimdGroup,
    /// The operands have this many bits, at most 32.
    Binary(Binary, u32, Formula, Formula),
    /// The operand has this many bits.
    SignExtend(u32, Formula),
}

/// How the addresses of the lanes of a SIMD group lie, if they are those of a matrix's cells.
#[derive(Clone, Copy, PartialEq)]
pub struct Steps {
    /// The bytes from one row to the next.
    pub row: u32,
    /// The bytes from one pair of columns to the next.
    pub pair: u32,
}

pub struct Formulas {
    threads: u32,
    nodes: Table<Formula, Node>,
    ids: Map<Node, Formula>,
    by_lane: Table<Formula, bool>,
    /// The value for each thread. It is empty until it is needed.
    values: Table<Formula, Vec<u32>>,
    steps: Table<Formula, Option<Option<Steps>>>,
    /// How many values have been worked out.
    pub work: usize,
}

impl Formulas {
    pub fn new(most_threads: u32) -> Self {
        let threads = most_threads.max(1).next_multiple_of(SIMD_LANES);
        Self {
            threads,
            nodes: Table::filled(1, Node::Constant(0)),
            ids: Map::default(),
            by_lane: Table::filled(1, false),
            values: Table::filled(1, vec![0; threads as usize]),
            steps: Table::filled(1, None),
            work: 0,
        }
    }

    pub fn of(&mut self, node: Node) -> Formula {
        match node {
            Node::Constant(0) => Formula::ZERO,
            Node::Binary(Binary::Add, _, only, Formula::ZERO) | Node::Binary(Binary::Add, _, Formula::ZERO, only) => {
                only
            }
            Node::Binary(Binary::Sub, _, only, Formula::ZERO) => only,
            Node::Binary(Binary::Mul | Binary::Shl, _, Formula::ZERO, _) => Formula::ZERO,
            _ => self.ids.get(&node).copied().unwrap_or_else(|| self.add(node)),
        }
    }

    fn add(&mut self, node: Node) -> Formula {
        let by_lane = node == Node::Lane || operands(node).iter().any(|&operand| self.by_lane[operand]);
        self.by_lane.push(by_lane);
        self.values.push(Vec::new());
        self.steps.push(None);
        let formula = self.nodes.push(node);
        self.ids.insert(node, formula);
        formula
    }

    pub fn differs_by_lane(&self, formula: Formula) -> bool {
        self.by_lane[formula]
    }

    /// `None` unless in each SIMD group the formula grows evenly with the lane's row and with its pair of columns.
    pub fn steps(&mut self, formula: Formula) -> Option<Steps> {
        if let Some(known) = self.steps[formula] {
            return known;
        }
        self.work_out(formula);
        let values = &self.values[formula];
        let steps = Steps { row: values[2].wrapping_sub(values[0]), pair: values[1].wrapping_sub(values[0]) };
        let is_even = values.chunks(SIMD_LANES as usize).all(|group| {
            (0..).zip(group).all(|(lane, &value): (u32, _)| {
                let (row, pair) = (lane >> 2 & 4 | lane >> 1 & 3, lane >> 2 & 2 | lane & 1);
                value.wrapping_sub(group[0]) == steps.row.wrapping_mul(row).wrapping_add(steps.pair.wrapping_mul(pair))
            })
        });
        *self.steps[formula].insert(is_even.then_some(steps))
    }

    /// By how much the second formula exceeds the first, if that is the same in all SIMD groups. Both must have the same
    /// [`Self::steps`].
    pub fn distance(&self, [from, to]: [Formula; 2]) -> Option<u32> {
        let (from, to) = (&self.values[from], &self.values[to]);
        let distance = to[0].wrapping_sub(from[0]);
        let mut first_lanes = (0..from.len()).step_by(SIMD_LANES as usize);
        first_lanes.all(|thread| to[thread].wrapping_sub(from[thread]) == distance).then_some(distance)
    }

    /// The bits that may be set in a formula's *origin*, which is its value for the first lane of a SIMD group. It must
    /// follow [`Self::steps`].
    pub fn origin_bits(&self, formula: Formula) -> u32 {
        self.values[formula].iter().step_by(SIMD_LANES as usize).fold(0, |bits, &origin| bits | origin)
    }

    /// Builds the origin of each formula that has been worked out, as an i32. Most are never used.
    pub fn origins(&self, b: &mut Builder) -> Table<Formula, Value> {
        let mut origins = Table::default();
        for (formula, &node) in self.nodes.iter() {
            let narrowed = |b: &mut Builder, operand, bits| b.resize_unsigned(origins[operand], Type::int(bits));
            let origin = match node {
                _ if self.values[formula].is_empty() => Value::FILLER,
                Node::Constant(value) => b.i32(value),
                Node::Lane => b.i32(0),
                Node::SimdGroup => {
                    let thread = b.op(Op::Placeholder(Placeholder::ThreadIndex), Type::I32, &[]);
                    b.lshr_const(thread, SIMD_LANES.ilog2().into())
                }
                Node::Binary(op, bits, left, right) => {
                    let (left, right) = (narrowed(b, left, bits), narrowed(b, right, bits));
                    let result = b.binary(op, left, right);
                    b.resize_unsigned(result, Type::I32)
                }
                Node::SignExtend(bits, operand) => {
                    let operand = narrowed(b, operand, bits);
                    b.resize(operand, Type::I32, Sign::Signed)
                }
            };
            origins.push(origin);
        }
        origins
    }

    fn work_out(&mut self, formula: Formula) {
        let mut pending = vec![formula];
        while let Some(&formula) = pending.last() {
            let node = self.nodes[formula];
            if let Some(operand) = operands(node).into_iter().find(|&operand| self.values[operand].is_empty()) {
                pending.push(operand);
                continue;
            }
            if self.values[formula].is_empty() {
                self.values[formula] = self.values_of(node);
                self.work += self.threads as usize;
            }
            pending.pop();
        }
    }

    /// The value for each thread, from those of the operands.
    fn values_of(&self, node: Node) -> Vec<u32> {
        let threads = 0..self.threads;
        match node {
            Node::Constant(value) => vec![value; threads.len()],
            Node::Lane => threads.map(|thread| thread % SIMD_LANES).collect(),
            Node::SimdGroup => threads.map(|thread| thread / SIMD_LANES).collect(),
            Node::Binary(op, bits, left, right) => {
                let mask = u32::MAX >> (32 - bits);
                let pairs = self.values[left].iter().zip(&self.values[right]);
                let apply = |left: u32, right: u32| op.apply((left & mask).into(), (right & mask).into(), bits) as u32;
                match op {
                    // Most are sums, which the compiler can then vectorise.
                    Binary::Add => pairs.map(|(left, &right)| left.wrapping_add(right) & mask).collect(),
                    _ => pairs.map(|(&left, &right)| apply(left, right) & mask).collect(),
                }
            }
            Node::SignExtend(bits, formula) => {
                self.values[formula].iter().map(|&value| sign_extend(value.into(), bits) as u32).collect()
            }
        }
    }
}

fn operands(node: Node) -> [Formula; 2] {
    match node {
        Node::Constant(_) | Node::Lane | Node::SimdGroup => [Formula::ZERO; 2],
        Node::Binary(_, _, left, right) => [left, right],
        Node::SignExtend(_, operand) => [operand; 2],
    }
}
