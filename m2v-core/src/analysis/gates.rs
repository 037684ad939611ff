//! Finds the values of specialization constants under which an argument exists, so that a host can demand it then.
//!
//! It follows the logic of flags: `bool` constants, and whether a constant is defined. A case that turns on anything
//! else is left out, so each case that it gives is certain.

use crate::contract::{self, DEFINED_COMPONENT};
use crate::ir::{
    Binary, BlockId, Cast, Cfg, Dominators, Edge, Function, IntCompare, Machine, Module, Op, Sign, Terminator, Value,
};
use crate::metal::ScalarType;

/// The most values and blocks that the search of one gate looks at. It also bounds the depth of the calls.
const MOST_STEPS: u32 = 400;

/// Each case lists ids: as they are where the constant must be nonzero, and negated where it must be zero.
pub fn open_cases(f: &Function, module: &Module, cfg: &Cfg, gate: Value) -> Vec<Vec<i64>> {
    let mut search = Search { f, module, cfg, dominators: Dominators::new(cfg), case: Vec::new(), steps: 0 };
    let mut open = Vec::new();
    let mut pending = vec![Vec::new()];
    while let Some(case) = pending.pop() {
        search.case = case;
        match search.evaluate(gate) {
            Ok(0) | Err(Stuck::Unknown) => {}
            Ok(_) => open.push(search.case.clone()),
            Err(Stuck::Needs(id)) => {
                for literal in [-id, id] {
                    pending.push([&search.case[..], &[literal]].concat());
                }
            }
        }
    }
    open
}

enum Stuck {
    /// The case does not decide this flag yet.
    Needs(i64),
    Unknown,
}

struct Search<'a> {
    f: &'a Function,
    module: &'a Module,
    cfg: &'a Cfg,
    dominators: Dominators,
    case: Vec<i64>,
    steps: u32,
}

impl<'a> Search<'a> {
    fn step(&mut self) -> Result<(), Stuck> {
        self.steps += 1;
        if self.steps > MOST_STEPS { Err(Stuck::Unknown) } else { Ok(()) }
    }

    /// Every value that it gives is 0 or 1, or the bits of a constant.
    fn evaluate(&mut self, value: Value) -> Result<u64, Stuck> {
        self.step()?;
        let f = self.f;
        let mut operand = |position| self.evaluate(f.arg(value, position));
        Ok(match f.op(value) {
            Op::Const(bits) if f.ty(value).lanes() == 1 => bits,
            Op::Copy | Op::Cast(Cast::Extend(Sign::Unsigned)) => operand(0)?,
            Op::Cast(Cast::Truncate) => operand(0)? & ((1 << f.ty(value).bits().min(63)) - 1),
            Op::Compare(IntCompare::Eq) => (operand(0)? == operand(1)?).into(),
            Op::Compare(IntCompare::Ne) => (operand(0)? != operand(1)?).into(),
            Op::Binary(Binary::And) => operand(0)? & operand(1)?,
            Op::Binary(Binary::Or) => operand(0)? | operand(1)?,
            Op::Binary(Binary::Xor) => operand(0)? ^ operand(1)?,
            Op::Select => {
                let chosen = if operand(0)? != 0 { 1 } else { 2 };
                operand(chosen)?
            }
            Op::Machine(Machine::SpecConstant(id)) => self.flag(id)?,
            Op::Param => self.parameter(value)?,
            _ => return Err(Stuck::Unknown),
        })
    }

    fn flag(&self, id: u32) -> Result<u64, Stuck> {
        let index = contract::constant_index(id).ok_or(Stuck::Unknown)?;
        let is_bool =
            self.module.constants.iter().any(|it| it.info.index == index && it.info.scalar == ScalarType::Bool);
        if !is_bool && contract::constant_id(index, DEFINED_COMPONENT) != Some(id) {
            return Err(Stuck::Unknown);
        }
        let id = i64::from(id);
        self.case
            .iter()
            .find(|literal| literal.abs() == id)
            .map(|&literal| (literal > 0).into())
            .ok_or(Stuck::Needs(id))
    }

    /// Walks from the dominator of the parameter's block, to find the edge that gives its value.
    fn parameter(&mut self, value: Value) -> Result<u64, Stuck> {
        let f = self.f;
        for &owner in self.cfg.order.iter().take(MOST_STEPS as usize) {
            let Some(position) = f.blocks[owner].params.iter().position(|&param| param == value) else { continue };
            if owner == Function::ENTRY || self.cfg.heads_cycle(owner) {
                break;
            }
            let mut edge = self.edge_from(self.dominators.parent(owner))?;
            while edge.target != owner {
                edge = self.edge_from(edge.target)?;
            }
            return self.evaluate(edge.args[position]);
        }
        Err(Stuck::Unknown)
    }

    fn edge_from(&mut self, block: BlockId) -> Result<&'a Edge, Stuck> {
        self.step()?;
        match &self.f.blocks[block].terminator {
            Terminator::Jump(edge) => Ok(edge),
            Terminator::Branch(condition, edges) => Ok(&edges[usize::from(self.evaluate(*condition)? == 0)]),
            _ => Err(Stuck::Unknown),
        }
    }
}
