//! Runs a dispatch: schedules SIMD groups and their lanes.

use m2v_core::ir::{Memories, Position, Scope, Space};

use super::bind::Passed;
use super::cell::{Cell, mask};
use super::execute::{Registers, lanes};
use super::memory::{Memory, Stop};
use super::steps::{Code, Label, Step, Terminator};
use super::{Fault, Limits, Outcome, Program, Progress, Source};
use crate::device::Launch;

const MAX_THREADS: u32 = 1024;

/// Lanes that will run a block once no others wait at an earlier place.
#[derive(Clone, Copy)]
struct Waiting {
    place: u32,
    target: Label,
    lanes: u32,
}

/// A call in progress.
struct Frame {
    waiting: Vec<Waiting>,
    /// The lanes that a call or barrier interrupted, their block and their next step.
    interrupted: Option<(u32, Label, u32)>,
}

struct SimdGroup {
    index: u8,
    registers: Registers,
    frames: Vec<Frame>,
    /// The lanes that have reached every barrier so far. The others may meet no other.
    present: u32,
    turns: u32,
}

impl SimdGroup {
    fn call(&mut self, code: &Code, target: Label, lanes: u32) {
        let place = code.blocks[target.0 as usize].place;
        self.frames.push(Frame { waiting: vec![Waiting { place, target, lanes }], interrupted: None });
    }

    /// These lanes go back to none of their callers.
    fn end(&mut self, lanes: u32) {
        for frame in &mut self.frames {
            let left = frame.interrupted.map(|(callers, block, step)| (callers & !lanes, block, step));
            frame.interrupted = left.filter(|&(callers, ..)| callers != 0);
        }
    }
}

pub struct Machine<'a, 's> {
    code: &'a Code,
    pub memory: Memory<'s>,
    pub first_alloca: usize,
    limits: Limits,
    pub steps: u64,
    executed: Vec<bool>,
    spare: Vec<Registers>,
}

pub fn run(
    program: &Program,
    launch: &Launch,
    limits: Limits,
    mut source: Option<&mut dyn Source>,
) -> (Result<Outcome, Fault>, Progress) {
    let code = &program.code;
    let limits =
        Limits { turns: limits.turns.saturating_add(code.repeated_blocks.min(limits.turns_for_calls)), ..limits };
    let mut watched = Vec::new();
    let mut steps = 0;
    loop {
        let source = source.as_mut().map(|source| &mut **source as &mut dyn Source);
        let memory = Memory::new(program, launch, source, watched.clone());
        let executed = vec![false; code.blocks.len()];
        let first_alloca = program.module.globals.len();
        let mut machine = Machine { code, memory, first_alloca, limits, steps: 0, executed, spare: Vec::new() };
        let result = machine.dispatch(program, launch);
        steps += machine.steps;
        let weights = || program.code.blocks.iter().map(|block| f64::from(block.weight));
        let executed: f64 = weights().zip(&machine.executed).filter_map(|(weight, &ran)| ran.then_some(weight)).sum();
        let progress = Progress { steps, coverage: executed / weights().sum::<f64>() };
        match result {
            Ok(()) => return (Ok(Outcome::new(machine.memory, launch)), progress),
            Err(Stop::Fault(fault)) => return (Err(fault), progress),
            Err(Stop::Unwatched(object)) => watched.push(object),
        }
    }
}

/// One threadgroup of a dispatch.
struct Threadgroup<'a> {
    launch: &'a Launch,
    position: [u32; 3],
    /// Smaller than the dispatch's at the edge of the grid.
    size: [u32; 3],
}

impl Threadgroup<'_> {
    fn value(&self, position: Position, thread: u32, axis: usize) -> u32 {
        let grid = self.launch.threads();
        let full = self.launch.threadgroup;
        let size = self.size;
        let local = [thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]][axis];
        let threads = size.iter().product::<u32>();
        let dispatched = full.iter().product::<u32>();
        match position {
            Position::ThreadPositionInGrid => self.position[axis] * full[axis] + local,
            Position::ThreadPositionInThreadgroup => local,
            Position::ThreadgroupPositionInGrid => self.position[axis],
            Position::ThreadsPerGrid => grid[axis],
            Position::ThreadsPerThreadgroup => size[axis],
            Position::DispatchThreadsPerThreadgroup => full[axis],
            Position::ThreadgroupsPerGrid => grid[axis].div_ceil(full[axis]),
            Position::ThreadIndexInThreadgroup => thread,
            Position::ThreadIndexInSimdgroup => thread % 32,
            Position::SimdgroupIndexInThreadgroup => thread / 32,
            Position::SimdgroupsPerThreadgroup => threads.div_ceil(32),
            Position::DispatchSimdgroupsPerThreadgroup => dispatched.div_ceil(32),
            Position::ThreadsPerSimdgroup => 32,
            Position::ThreadIndexInQuadgroup => thread % 4,
            Position::QuadgroupIndexInThreadgroup => thread / 4,
            Position::QuadgroupsPerThreadgroup => threads.div_ceil(4),
            Position::DispatchQuadgroupsPerThreadgroup => dispatched.div_ceil(4),
        }
    }
}

impl Machine<'_, '_> {
    fn dispatch(&mut self, program: &Program, launch: &Launch) -> Result<(), Stop> {
        let threads = launch.threadgroup.iter().try_fold(1u32, |threads, &side| threads.checked_mul(side));
        if !threads.is_some_and(|threads| (1..=MAX_THREADS).contains(&threads)) {
            return Err(Fault::Unsupported(format!("threadgroups of {:?}", launch.threadgroup)).into());
        }
        for &initialiser in &self.code.initialisers {
            self.memory.order.start_threadgroup(1);
            let mut group = self.simd_group(0, initialiser, 1);
            self.advance(&mut group)?;
            self.spare.push(group.registers);
        }
        self.memory.initialising = false;
        let passed = self.memory.bind(program.interface, launch)?;
        let counts = launch.threadgroups();
        let grid = launch.threads();
        for (z, y) in (0..counts[2]).flat_map(|z| (0..counts[1]).map(move |y| (z, y))) {
            for position in (0..counts[0]).map(|x| [x, y, z]) {
                let full = launch.threadgroup;
                let size = std::array::from_fn(|axis| full[axis].min(grid[axis] - position[axis] * full[axis]));
                self.threadgroup(&Threadgroup { launch, position, size }, &passed)?;
            }
        }
        Ok(())
    }

    fn simd_group(&mut self, index: u8, entry: Label, lanes: u32) -> SimdGroup {
        let registers = self.spare.pop().unwrap_or_else(|| {
            self.steps += u64::from(self.code.registers);
            Registers::new(self.code)
        });
        let mut group = SimdGroup { index, registers, frames: Vec::new(), present: lanes, turns: 0 };
        group.call(self.code, entry, lanes);
        group
    }

    fn threadgroup(&mut self, threadgroup: &Threadgroup, passed: &[Passed]) -> Result<(), Stop> {
        let threads: u32 = threadgroup.size.iter().product();
        self.memory.order.start_threadgroup(threads.div_ceil(32) as usize);
        for object in self.memory.objects.iter_mut().filter(|object| object.space == Space::THREADGROUP) {
            object.bytes.clear();
        }
        let mut waiting = Vec::new();
        for first in (0..threads).step_by(32) {
            let live = mask((threads - first).min(32)) as u32;
            let mut group = self.simd_group((first / 32) as u8, self.code.entry, live);
            for ((scalar, registers), passed) in self.code.parameters.iter().zip(passed) {
                for ((axis, &register), lane) in
                    registers.iter().enumerate().flat_map(|register| lanes(live).map(move |lane| (register, lane)))
                {
                    let cell = match *passed {
                        Passed::Uniform(cell) => cell,
                        Passed::Position(position) => {
                            Cell::exact(threadgroup.value(position, first + lane as u32, axis.min(2)).into())
                        }
                    };
                    group.registers.set(register, lane, cell.moved(|bits| bits & mask(scalar.bits())));
                }
            }
            self.run_to_barrier(group, &mut waiting)?;
        }
        while let Some(&(barrier, _)) = waiting.first() {
            if waiting.iter().any(|(other, _)| *other != barrier) {
                return Err(Fault::Divergence.into());
            }
            self.memory.order.barrier(Scope::Threadgroup, barrier.1);
            for (_, group) in std::mem::take(&mut waiting) {
                self.run_to_barrier(group, &mut waiting)?;
            }
        }
        Ok(())
    }

    fn run_to_barrier(
        &mut self,
        mut group: SimdGroup,
        waiting: &mut Vec<((u32, Memories), SimdGroup)>,
    ) -> Result<(), Stop> {
        match self.advance(&mut group)? {
            Some(barrier) => waiting.push((barrier, group)),
            None => self.spare.push(group.registers),
        }
        Ok(())
    }

    /// Runs a SIMD group to its end, or to a threadgroup barrier, whose position it gives.
    fn advance(&mut self, group: &mut SimdGroup) -> Result<Option<(u32, Memories)>, Stop> {
        let code = self.code;
        'frames: while let Some(frame) = group.frames.last_mut() {
            let Some((active, label, start)) =
                frame.interrupted.take().or_else(|| next_block(code, &mut frame.waiting))
            else {
                group.frames.pop();
                continue;
            };
            let block = &code.blocks[label.0 as usize];
            self.executed[label.0 as usize] = true;
            self.memory.order.activate(group.index, active);
            self.memory.order.absent = active & !group.present;
            group.turns += 1;
            if self.steps > self.limits.steps || group.turns > self.limits.turns {
                return Err(Fault::Endless.into());
            }
            for position in start..block.steps.end {
                let step = &code.steps[position as usize];
                match *step {
                    Step::Call(callee) => {
                        frame.interrupted = Some((active, label, position + 1));
                        group.call(code, callee, active);
                        continue 'frames;
                    }
                    Step::Barrier(scope, memories) if scope != Scope::SimdGroup => {
                        if active & !group.present != 0 {
                            return Err(Fault::Divergence.into());
                        }
                        group.present = active;
                        frame.interrupted = Some((active, label, position + 1));
                        return Ok(Some((position, memories)));
                    }
                    Step::Trap => {
                        group.end(active);
                        continue 'frames;
                    }
                    Step::Simd { .. } | Step::WholeGroup | Step::Barrier(..) => group.turns += 1,
                    _ => {}
                }
                self.execute(step, &mut group.registers, active)?;
            }
            self.leave(&block.terminator, &mut group.registers, active, &mut frame.waiting)?;
        }
        Ok(None)
    }

    /// Sends each active lane along its edge.
    fn leave(
        &mut self,
        terminator: &Terminator,
        registers: &mut Registers,
        active: u32,
        waiting: &mut Vec<Waiting>,
    ) -> Result<(), Stop> {
        let (value, cases, edges) = match terminator {
            Terminator::Return => return Ok(()),
            Terminator::Unreachable => return Err(Fault::Unreachable.into()),
            Terminator::Switch { value, cases, edges } => (*value, cases, edges),
        };
        self.steps += 1;
        let mut rest = active;
        while rest != 0 {
            let mut edge = &edges[0];
            let mut together = rest;
            if let Some(value) = value {
                let selector = registers.get(value, rest.trailing_zeros() as usize);
                let bits = selector.known().ok_or(Fault::Undecided)?;
                edge = &edges[cases.iter().position(|&case| case == bits).map_or(0, |case| case + 1)];
                together =
                    lanes(rest).filter(|&lane| registers.get(value, lane) == selector).map(|lane| 1 << lane).sum();
            }
            rest &= !together;
            for step in &self.code.steps[edge.moves.start as usize..edge.moves.end as usize] {
                self.execute(step, registers, together)?;
            }
            wait(waiting, Waiting { place: edge.wait_at, target: edge.target, lanes: together });
        }
        Ok(())
    }
}

fn wait(waiting: &mut Vec<Waiting>, new: Waiting) {
    match waiting.iter_mut().find(|other| (other.place, other.target) == (new.place, new.target)) {
        Some(other) => other.lanes |= new.lanes,
        None => waiting.push(new),
    }
}

/// The lanes at the earliest place, their block and its first step.
fn next_block(code: &Code, waiting: &mut Vec<Waiting>) -> Option<(u32, Label, u32)> {
    loop {
        let earliest = (0..waiting.len()).min_by_key(|&n| waiting[n].place)?;
        let Waiting { place, target, lanes } = waiting[earliest];
        let block = &code.blocks[target.0 as usize];
        if place == block.place {
            waiting.swap_remove(earliest);
            return Some((lanes, target, block.steps.start));
        }
        // All the lanes of a loop have ended an iteration.
        for lanes in waiting.iter_mut().filter(|lanes| lanes.place == place) {
            lanes.place = code.blocks[lanes.target.0 as usize].place;
        }
    }
}
