//! Finds the values that every invocation of a workgroup can work out for itself, whether or not it is idle.
//!
//! A *uniform* value is integer arithmetic on constants, `constant` buffers, the position of the group, and *counters*.
//! Floats do not count, since a driver may round two copies of one expression differently. Nor does a `device` buffer,
//! which may have changed by the time that it is read again.
//!
//! A loop is *even* if it has one exit, whose condition is uniform. Its counters are those of its variables that start
//! and go on with uniform values. The spine takes them over, so that a driver can still count the loop and unroll it.
//!
//! The spine repeats a value only where some thread has computed it already. It therefore reads no address, and divides
//! by no number, that the source does not.

use spirv::BuiltIn;

use crate::ir::{
    BlockId, Builder, Cfg, Function, Interface, LocalId, Machine, Map, Op, Role, Space, Table, Value, ViewId,
};
use crate::state::{Memory, Storage};

/// The most instructions that the spine repeats for one value.
const MOST_STEPS: usize = 64;
/// Each round rules out the counters that depend on those ruled out before.
const MOST_ROUNDS: usize = 4;

pub struct Uniform {
    is_constant: Table<ViewId, bool>,
    is_counter: Table<Value, bool>,
}

#[derive(Clone, Copy)]
pub struct Counter {
    /// The read of `local` at the start of the header.
    pub value: Value,
    pub local: LocalId,
    pub first: Value,
    pub following: Value,
}

impl Uniform {
    pub fn new(f: &Function, interface: &Interface, memory: &Memory) -> Self {
        let is_constant = memory.views.values().map(|view| match memory.storages[view.storage] {
            Storage::Buffer { argument, .. } => {
                matches!(interface.inputs[argument as usize].role, Role::Buffer { space: Space::CONSTANT, .. })
            }
            Storage::Constants { .. } => true,
            _ => false,
        });
        Self { is_constant: is_constant.collect(), is_counter: Table::filled(f.values.len(), false) }
    }

    pub fn holds(&self, f: &Function, value: Value) -> bool {
        self.collect_steps(f, value, &mut Vec::new(), 0)
    }

    /// Appends the instructions that make a uniform value, operands first. Gives false for any other value.
    fn collect_steps(&self, f: &Function, value: Value, steps: &mut Vec<Value>, depth: usize) -> bool {
        if f.bits_of(value).is_some() || self.is_counter[value] || steps.contains(&value) {
            return true;
        }
        let is_repeatable = match f.op(value) {
            Op::Binary(_) | Op::Compare(_) | Op::Select | Op::Cast(_) | Op::Word(_) | Op::Glsl(..) => true,
            Op::Compose | Op::ExtractLane => true,
            Op::Machine(Machine::SpecConstant(_) | Machine::PushConstant(_)) => true,
            Op::Machine(Machine::Builtin(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups, _)) => true,
            Op::Machine(Machine::Read(view)) => self.is_constant[view],
            _ => false,
        };
        if !is_repeatable || f.ty(value).lane().is_float() || depth + steps.len() >= MOST_STEPS {
            return false;
        }
        let is_uniform = f.args(value).iter().all(|&arg| self.collect_steps(f, arg, steps, depth + 1));
        steps.push(value);
        is_uniform
    }

    /// Builds a value for which [`Self::holds`] once more.
    pub fn repeat(&self, b: &mut Builder, value: Value) -> Value {
        let mut steps = Vec::new();
        self.collect_steps(b.f, value, &mut steps, 0);
        let mut copies: Vec<Value> = Vec::new();
        let copy_of =
            |copies: &[Value], value| steps.iter().position(|&step| step == value).map_or(value, |n| copies[n]);
        for &step in &steps {
            let args: Vec<Value> = b.f.args(step).iter().map(|&arg| copy_of(&copies, arg)).collect();
            copies.push(b.push(b.f.op(step), b.ty(step), &args));
        }
        copy_of(&copies, value)
    }

    /// The counters of a loop with one way in and one back edge, if they make its `condition` uniform. They are uniform
    /// from then on.
    pub fn find_counters(
        &mut self,
        f: &Function,
        cfg: &Cfg,
        header: BlockId,
        condition: Value,
    ) -> Option<Vec<Counter>> {
        let &[entry, back] = cfg.predecessors(header) else { return None };
        let [firsts, followings] = [entry.block, back.block].map(|block| assignments(f, block));
        let mut counters = Vec::new();
        for &value in &f.blocks[header].insts {
            if let Op::Machine(Machine::Get(local)) = f.op(value)
                && let (Some(&first), Some(&following)) = (firsts.get(&local.0), followings.get(&local.0))
                && self.holds(f, first)
            {
                counters.push(Counter { value, local, first, following });
            }
        }
        self.mark(&counters, true);
        for _ in 0..MOST_ROUNDS {
            let count = counters.len();
            counters.retain(|counter| {
                self.is_counter[counter.value] = self.holds(f, counter.following);
                self.is_counter[counter.value]
            });
            if counters.len() == count && self.holds(f, condition) {
                return Some(counters);
            }
        }
        self.mark(&counters, false);
        None
    }

    pub fn mark(&mut self, counters: &[Counter], is_counter: bool) {
        for counter in counters {
            self.is_counter[counter.value] = is_counter;
        }
    }

    pub fn is_counter(&self, value: Value) -> bool {
        self.is_counter.get(value) == Some(&true)
    }
}

/// What a block leaves in each variable that it sets, by the variable's number.
fn assignments(f: &Function, block: BlockId) -> Map<u32, Value> {
    let mut assigned = Map::default();
    for &value in &f.blocks[block].insts {
        if let Op::Machine(Machine::Set(local)) = f.op(value) {
            assigned.insert(local.0, f.arg(value, 0));
        }
    }
    assigned
}
