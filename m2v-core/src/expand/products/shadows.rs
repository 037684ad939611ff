//! Carries the part of each loaded cell's address that all lanes share to the product that uses the cell.
//!
//! That part is the *shadow* of the cell, and of the pointer and the integers before it. It takes the same way as they do,
//! through selects, block parameters and a second copy of each variable. Once a driver has unrolled the loops, it is a
//! constant.
//!
//! ```text
//! x = load tile + lane + 8 * i          store shadows[i], 8 * i
//! store array[i], x               =>    ...
//! y = load array[j]                     shadow of y = load shadows[j]
//! ```

use std::convert::Infallible;

use super::facts::Fact;
use super::per_thread::Formula;
use crate::ir::{Binary, Builder, Cast, Cfg, Function, Op, Rewrite, Sign, Space, Step, Table, Type, Value};

/// No real index is a sum of more terms.
const MOST_OFFSETS: usize = 16;

/// What the trace has seen of a value's shadow. It passes over the times when the value was unknown, since it has shown that
/// those reach no product.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    /// The shadow, if it was always the same.
    constant: Option<u32>,
    /// Whether it ever had one.
    is_traced: bool,
    /// Whether the value was ever more than its shadow.
    has_rest: bool,
    is_cell: bool,
}

impl Seen {
    pub fn note(&mut self, fact: Fact) {
        let Some(sum) = fact.offset() else { return };
        self.constant = sum.common.filter(|_| !self.is_traced || self.constant == sum.common);
        self.is_traced = true;
        self.has_rest |= sum.per_thread != Formula::ZERO || matches!(fact, Fact::Pointer(..) | Fact::Cell(_));
        self.is_cell |= matches!(fact, Fact::Cell(_));
    }

    /// Whether the shadow has to be built from those of the operands.
    fn is_derived(self) -> bool {
        self.has_rest && self.constant.is_none()
    }
}

/// The variable that a pointer visibly leads into.
pub fn variable_of(f: &Function, mut pointer: Value) -> Option<Value> {
    for _ in 0..MOST_OFFSETS {
        match f.op(pointer) {
            Op::Offset { .. } => pointer = f.arg(pointer, 0),
            Op::Alloca { .. } => return Some(pointer),
            _ => break,
        }
    }
    None
}

pub struct Shadows {
    seen: Table<Value, Seen>,
    /// The shadows that have been built.
    derived: Table<Value, Value>,
    /// How many times longer each variable's shadow is, so that a word fits for its narrowest cell.
    scales: Table<Value, u8>,
}

impl Shadows {
    /// Builds what the shadows of `cells` need. It gives `None`, and changes nothing, if one of them cannot be followed.
    pub fn build(f: &mut Function, seen: Table<Value, Seen>, cells: Vec<Value>) -> Option<Self> {
        let count = f.values.len();
        let mut shadows = Self { seen, derived: Table::filled(count, Value::NONE), scales: Table::filled(count, 1) };
        let cfg = Cfg::new(f);
        let is_needed = shadows.needed(f, &cfg, cells)?;
        // The positions of the parameters that have shadows.
        let mut positions = Table::filled(f.blocks.len(), Vec::new());
        for &block in &cfg.order {
            for position in 0..f.blocks[block].params.len() {
                let param = f.blocks[block].params[position];
                if is_needed[param] {
                    shadows.derived[param] = f.add_param(block, Type::I32);
                    positions[block].push(position);
                }
            }
        }
        let Ok(()) = f.walk(&cfg.order, |b, step| {
            match step {
                Step::Inst(value) if is_needed[value] => shadows.derived[value] = shadows.derive(b, value),
                Step::Terminator(terminator) => {
                    for edge in terminator.edges_mut() {
                        for &position in &positions[edge.target] {
                            edge.args.push(shadows.of(b, edge.args[position]));
                        }
                    }
                }
                Step::Enter | Step::Inst(_) => {}
            }
            Ok::<_, Infallible>(Rewrite::Keep)
        });
        Some(shadows)
    }

    /// An i32.
    pub fn of(&self, b: &mut Builder, value: Value) -> Value {
        let seen = self.seen[value];
        match seen.constant {
            None if seen.has_rest => self.derived[value],
            None if seen.is_traced => b.resize(value, Type::I32, Sign::Signed),
            constant => b.i32(constant.unwrap_or(0)),
        }
    }

    /// The values whose shadows must be derived, the variables that cells pass through, and the stores of cells to those.
    fn needed(&mut self, f: &Function, cfg: &Cfg, mut pending: Vec<Value>) -> Option<Table<Value, bool>> {
        // What flows into each parameter, and the stores to each variable.
        let mut inflows: Table<Value, Vec<Value>> = Table::filled(f.values.len(), Vec::new());
        for block in cfg.order.iter().map(|&block| &f.blocks[block]) {
            for edge in block.terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&f.blocks[edge.target].params) {
                    inflows[param].extend(self.seen[param].is_derived().then_some(arg));
                }
            }
            for &inst in &block.insts {
                if let (Op::Store { .. }, &[pointer, stored]) = (f.op(inst), f.args(inst))
                    && let (true, Some(variable)) = (self.seen[stored].is_cell, variable_of(f, pointer))
                {
                    self.scales[variable] = self.scales[variable].max(4 / f.ty(stored).store_size() as u8);
                    inflows[variable].push(inst);
                }
            }
        }
        let mut is_needed = Table::filled(f.values.len(), false);
        while let Some(value) = pending.pop() {
            let is_memory = matches!(f.op(value), Op::Alloca { .. } | Op::Store { .. });
            if !is_memory && !self.seen[value].is_derived() || std::mem::replace(&mut is_needed[value], true) {
                continue;
            }
            let is_word = |value| f.ty(value).bits() >= 32;
            match (f.op(value), f.args(value)) {
                (Op::Param | Op::Alloca { .. }, _) => pending.append(&mut inflows[value]),
                (Op::Store { .. }, &[_, stored]) => pending.push(stored),
                (Op::Load { .. }, &[pointer]) if f.ty(pointer).space() != Some(Space::THREAD) => pending.push(pointer),
                (Op::Load { .. }, &[pointer]) if self.seen[value].is_cell => pending.push(variable_of(f, pointer)?),
                (Op::Select, &[_, yes, no]) => pending.extend([yes, no]),
                (Op::Copy | Op::Cast(Cast::Bits | Cast::Float), &[source]) => pending.push(source),
                (Op::Cast(Cast::Extend(_) | Cast::Truncate), &[source]) if is_word(source) => pending.push(source),
                (Op::Offset { .. }, &[pointer, index]) if is_word(index) || !self.seen[index].has_rest => {
                    pending.extend([pointer, index])
                }
                (Op::Binary(Binary::Add | Binary::Sub), &[left, right]) => pending.extend([left, right]),
                (Op::Binary(Binary::Mul), &[left, right]) if f.bits_of(right).is_some() => pending.push(left),
                (Op::Binary(Binary::Shl), &[left, right]) if f.bits_of(right).is_some_and(|by| by < 32) => {
                    pending.push(left)
                }
                _ => return None,
            }
        }
        Some(is_needed)
    }

    fn derive(&self, b: &mut Builder, value: Value) -> Value {
        let first = b.f.arg(value, 0);
        let operand = |b: &mut Builder, position| self.of(b, b.f.arg(value, position));
        match b.f.op(value) {
            Op::Alloca { size, .. } => {
                let count = b.mul_const(first, self.scales[value].into());
                b.push(Op::Alloca { size, align: 4 }, b.ty(value), &[count])
            }
            Op::Load { .. } if b.ty(first).space() == Some(Space::THREAD) => {
                let pointer = self.pointer(b, first);
                b.load(Type::I32, pointer, 4)
            }
            Op::Store { .. } => {
                let (pointer, shadow) = (self.pointer(b, first), operand(b, 1));
                b.store(pointer, shadow, 4);
                shadow
            }
            Op::Select => {
                let (yes, no) = (operand(b, 1), operand(b, 2));
                b.select(first, yes, no)
            }
            Op::Offset { stride } => {
                let (start, index) = (operand(b, 0), b.f.arg(value, 1));
                // A narrow index is extended as a whole.
                let index =
                    if b.ty(index).bits() < 32 { b.resize(index, Type::I32, Sign::Signed) } else { operand(b, 1) };
                let bytes = b.mul_const(index, stride);
                b.add(start, bytes)
            }
            Op::Binary(op) => {
                let (left, right) = (operand(b, 0), operand(b, 1));
                b.binary(op, left, right)
            }
            _ => operand(b, 0),
        }
    }

    /// The place in a variable's shadow for a pointer into the variable.
    fn pointer(&self, b: &mut Builder, pointer: Value) -> Value {
        let (Op::Offset { stride }, Some(variable)) = (b.f.op(pointer), variable_of(b.f, pointer)) else {
            return self.derived[pointer];
        };
        let base = self.pointer(b, b.f.arg(pointer, 0));
        b.offset(base, b.f.arg(pointer, 1), stride.wrapping_mul(self.scales[variable].into()))
    }
}
