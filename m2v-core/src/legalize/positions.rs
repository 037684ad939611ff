//! Computes Metal's thread positions from Vulkan's built-ins, and ends the threads that lie outside the grid.
//!
//! Metal can dispatch a grid that is no whole number of threadgroups. The groups at its far sides, the *edge groups*,
//! are then smaller. Vulkan dispatches only whole workgroups, so the host gives the grid's size in push constants, and
//! the spare invocations return at once.
//!
//! A workgroup is one row of invocations, since Vulkan ties subgroup lanes to no order of threads and limits the other
//! two dimensions. A thread's *index* is its place in that row. Where the code can see the index, the row is
//! unflattened by the group's true size, so that the threads of an edge group come first, as on a Mac.
//!
//! **Needs** to follow `simd`, which asks for the thread's lane.
//! **Leaves** no position argument, `Op::SimdLane`, `ThreadIndex` or `GridPosition`. A stage without threadgroups has
//! only the positions within a SIMD group, and the pass refuses any other there.
//!
//! ```text
//! id = thread_position_in_grid    =>    local = the index, unflattened
//!                                       if local lies outside the grid { return }
//!                                       id = WorkgroupId * size + local
//! ```

use spirv::BuiltIn;

use crate::contract::{SIMD_LANES, THREADGROUP_SIZE_IDS};
use crate::error::{Error, Result};
use crate::ir::{
    Binary, Builder, Edge, Function, IntCompare, Machine, Op, Placeholder, Position, Rewrite, Role, Terminator, Type,
    Value,
};
use crate::limits;
use crate::metal::Stage;
use crate::state::{Form, Input, Plan, Schedule};

pub fn lower(f: &mut Function, input: Input, plan: Plan) -> Result<()> {
    check_threadgroup(input)?;
    let is_index_visible = plan.form != Form::Plain || uses_index(f, input);
    let body = f.add_block();
    f.blocks[body] = std::mem::take(&mut f.blocks[Function::ENTRY]);
    let b = &mut Builder::new(f, Function::ENTRY);
    let thread = input.entry.stage.has_threadgroups().then(|| Thread::locate(b, input, plan, is_index_visible));
    let (index, terminator) = match &thread {
        Some(thread) => {
            let outside = b.f.add_block();
            if plan.schedule == Schedule::Linear {
                Builder::new(b.f, outside).effect(Op::Placeholder(Placeholder::Spare), &[]);
            }
            b.f.blocks[outside].terminator = Terminator::Return(None);
            (thread.index, Terminator::Branch(thread.is_in_grid, [Edge::to(body), Edge::to(outside)]))
        }
        None => (b.builtin(BuiltIn::SubgroupLocalInvocationId, 0), Terminator::Jump(Edge::to(body))),
    };
    let lane = b.and_const(index, u64::from(SIMD_LANES) - 1);
    b.finish(terminator, body);

    f.try_rewrite(|b, value| {
        Ok(Rewrite::With(match (b.f.op(value), &thread) {
            (Op::SimdLane, _) => lane,
            (Op::Placeholder(Placeholder::ThreadIndex), Some(thread)) => thread.index,
            (Op::Placeholder(Placeholder::ThreadIndex), None) => {
                return Err(Error::unsupported("a threadgroup outside a kernel"));
            }
            (Op::Placeholder(Placeholder::GridPosition(axis)), Some(thread)) => {
                thread.get(b, Position::ThreadPositionInGrid, axis.into())
            }
            (op, _) => {
                let Some((position, name)) = position_argument(op, input) else { return Ok(Rewrite::Keep) };
                let refusal = || Error::unsupported(format!("the argument `{name}` in this stage or of this type"));
                build_position(b, position, b.ty(value), thread.as_ref(), lane).ok_or_else(refusal)?
            }
        }))
    })
}

/// Checks the size that the options give the threadgroup, or that the host can give one later.
fn check_threadgroup(input: Input) -> Result<()> {
    let Some([x, y, z]) = input.fixed_threadgroup() else {
        if input.entry.stage == Stage::Kernel && !input.profile().specializes_sizes {
            return Err(Error::bad_option(
                "wgpu must know the size of the threadgroup: give it in `threadgroup` (`--threadgroup X,Y,Z`)",
            ));
        }
        return Ok(());
    };
    let most = input.interface.max_threads.map_or(limits::THREADS, |most| most.min(limits::THREADS));
    if (1..=most).contains(&x.saturating_mul(y).saturating_mul(z)) {
        return Ok(());
    }
    Err(Error::bad_option(format!("`threadgroup` is {x},{y},{z}, but the function takes from 1 to {most} threads")))
}

/// If the operation is an argument that holds a position, that position and the argument's name.
fn position_argument<'a>(op: Op, input: Input<'a>) -> Option<(Position, &'a str)> {
    let Op::Placeholder(Placeholder::Argument(index)) = op else { return None };
    let argument = &input.interface.inputs[index as usize];
    let Role::Position(position) = argument.role else { return None };
    Some((position, &argument.name))
}

/// Whether the code asks for the thread's index, or for something that follows from it.
fn uses_index(f: &Function, input: Input) -> bool {
    f.block_order().into_iter().flat_map(|block| &f.blocks[block].insts).any(|&value| match f.op(value) {
        Op::SimdLane | Op::Placeholder(Placeholder::ThreadIndex) => true,
        op => position_argument(op, input).is_some_and(|(position, _)| position.counts_linearly()),
    })
}

/// A position as a value of type `ty`, or `None` if the stage lacks it or the type cannot hold it.
fn build_position(
    b: &mut Builder,
    position: Position,
    ty: Type,
    thread: Option<&Thread>,
    lane: Value,
) -> Option<Value> {
    if !ty.is_int() || ty.lanes() > 3 {
        return None;
    }
    let mut components = Vec::new();
    for axis in 0..ty.lanes() as usize {
        let component = match position {
            Position::ThreadIndexInSimdgroup | Position::ThreadIndexInQuadgroup | Position::ThreadsPerSimdgroup
                if thread.is_none() =>
            {
                in_simd_group(b, position, lane)
            }
            _ => thread?.get(b, position, axis),
        };
        components.push(b.resize_unsigned(component, ty.lane()));
    }
    Some(b.vector(&components))
}

/// A value for each axis.
type Triple = [Value; 3];

/// The values from which every position follows. They are built in the entry block, and the unused ones are dead code.
struct Thread {
    index: Value,
    /// A bool, which is false for a spare invocation.
    is_in_grid: Value,
    /// The size of the grid in threads, or zero if the host dispatches whole groups.
    grid: Triple,
    /// The position of the threadgroup.
    group: Triple,
    /// The position in the grid of the group's first thread.
    origin: Triple,
    dispatched_size: Triple,
    /// Smaller than `dispatched_size` in an edge group.
    size: Triple,
    /// The thread's position in its group.
    local: Triple,
}

impl Thread {
    /// Unless `is_index_visible`, nothing can tell which invocation a thread is. The row is then unflattened by the
    /// dispatched size, which is a constant to the driver and so cheaper to divide by.
    fn locate(b: &mut Builder, input: Input, plan: Plan, is_index_visible: bool) -> Self {
        let axes = [0, 1, 2];
        let dispatched_size = match input.fixed_threadgroup() {
            Some(size) => size.map(|threads| b.i32(threads)),
            None => THREADGROUP_SIZE_IDS.map(|id| b.spec_constant(id)),
        };
        let grid = axes.map(|axis| match input.entry.stage {
            Stage::Kernel => b.op(Op::Machine(Machine::PushConstant(4 * axis as u32)), Type::I32, &[]),
            _ => b.i32(0),
        });
        let group = axes.map(|axis| b.builtin(BuiltIn::WorkgroupId, axis));
        let origin = axes.map(|axis| b.mul(group[axis], dispatched_size[axis]));
        // How many threads of the grid follow the group's first. A grid of zero wraps round to a number that no group
        // reaches.
        let remaining = axes.map(|axis| {
            let last = b.sub_const(grid[axis], 1);
            b.sub(last, origin[axis])
        });
        // No thread may return before a barrier here, so reflection demands that the host dispatch whole groups.
        let whole_groups = plan.needs_every_thread && plan.form == Form::Native;
        let size = axes.map(|axis| {
            if whole_groups {
                return dispatched_size[axis];
            }
            let last = b.sub_const(dispatched_size[axis], 1);
            let last = b.binary(Binary::UMin, last, remaining[axis]);
            b.add_const(last, 1)
        });

        let index = if plan.form == Form::Native {
            let subgroup = b.builtin(BuiltIn::SubgroupId, 0);
            let lane = b.builtin(BuiltIn::SubgroupLocalInvocationId, 0);
            let lanes = b.builtin(BuiltIn::SubgroupSize, 0);
            let first = b.mul(subgroup, lanes);
            b.add(first, lane)
        } else {
            b.builtin(BuiltIn::LocalInvocationIndex, 0)
        };
        let divisors = if is_index_visible { size } else { dispatched_size };
        let mut local = [index; 3];
        let mut rest = index;
        for (axis, stride) in [(2, b.mul(divisors[0], divisors[1])), (1, divisors[0])] {
            // The driver folds this test, which spares a flat group the division.
            let flat = b.compare_const(IntCompare::Eq, dispatched_size[axis], 1);
            let zero = b.i32(0);
            let quotient = b.binary(Binary::UDiv, rest, stride);
            local[axis] = b.select(flat, zero, quotient);
            let before = b.mul(local[axis], stride);
            rest = b.sub(rest, before);
        }
        local[0] = rest;

        let is_in_grid = if is_index_visible {
            let threads = product(b, size);
            let mut inside = b.compare(IntCompare::ULt, index, threads);
            if whole_groups {
                // The driver folds this test, and so drops the other.
                let spare = b.and_const(threads, u64::from(SIMD_LANES) - 1);
                let no_padding = b.compare_const(IntCompare::Eq, spare, 0);
                inside = b.or(no_padding, inside);
            }
            inside
        } else {
            let [x, y, z] = axes.map(|axis| b.compare(IntCompare::ULe, local[axis], remaining[axis]));
            let xy = b.and(x, y);
            b.and(xy, z)
        };
        Self { index, is_in_grid, grid, group, origin, dispatched_size, size, local }
    }

    /// One component of a position.
    fn get(&self, b: &mut Builder, position: Position, axis: usize) -> Value {
        let groups_of = |b: &mut Builder, size, lanes: u64| {
            let threads = product(b, size);
            let rounded = b.add_const(threads, lanes - 1);
            b.lshr_const(rounded, lanes.ilog2().into())
        };
        match position {
            Position::ThreadPositionInGrid => b.add(self.origin[axis], self.local[axis]),
            Position::ThreadPositionInThreadgroup => self.local[axis],
            Position::ThreadgroupPositionInGrid => self.group[axis],
            Position::ThreadsPerGrid => {
                let groups = b.builtin(BuiltIn::NumWorkgroups, axis);
                let whole_groups = b.mul(groups, self.dispatched_size[axis]);
                let is_zero = b.compare_const(IntCompare::Eq, self.grid[axis], 0);
                b.select(is_zero, whole_groups, self.grid[axis])
            }
            Position::ThreadsPerThreadgroup => self.size[axis],
            Position::DispatchThreadsPerThreadgroup => self.dispatched_size[axis],
            Position::ThreadgroupsPerGrid => b.builtin(BuiltIn::NumWorkgroups, axis),
            Position::ThreadIndexInThreadgroup => self.index,
            Position::ThreadIndexInSimdgroup | Position::ThreadIndexInQuadgroup | Position::ThreadsPerSimdgroup => {
                in_simd_group(b, position, self.index)
            }
            Position::SimdgroupIndexInThreadgroup => b.lshr_const(self.index, 5),
            Position::QuadgroupIndexInThreadgroup => b.lshr_const(self.index, 2),
            Position::SimdgroupsPerThreadgroup => groups_of(b, self.size, 32),
            Position::QuadgroupsPerThreadgroup => groups_of(b, self.size, 4),
            Position::DispatchSimdgroupsPerThreadgroup => groups_of(b, self.dispatched_size, 32),
            Position::DispatchQuadgroupsPerThreadgroup => groups_of(b, self.dispatched_size, 4),
        }
    }
}

/// The positions that a stage without threadgroups has too.
fn in_simd_group(b: &mut Builder, position: Position, index: Value) -> Value {
    match position {
        Position::ThreadIndexInSimdgroup => b.and_const(index, u64::from(SIMD_LANES) - 1),
        Position::ThreadIndexInQuadgroup => b.and_const(index, 3),
        _ => b.i32(SIMD_LANES),
    }
}

fn product(b: &mut Builder, [x, y, z]: Triple) -> Value {
    let area = b.mul(x, y);
    b.mul(area, z)
}
