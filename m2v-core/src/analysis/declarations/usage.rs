//! One walk of the finished code, which notes what it uses and how.

use std::ops::Range;

use super::reconvergence::is_subgroup_operation;
use crate::contract::constant_index;
use crate::error::{Error, Result};
use crate::ir::{
    Atomic, Cast, Function, GraphicsOp, ImageOp, Machine, Memories, Module, Op, Precision, RayOp, ResourceId, StageOp,
    StageVariableId, Structure, StructuredHelper, Table, Type, Value, ViewId,
};
use crate::state::{Resources, Storage};

/// What the code does with a view or a resource.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub used: bool,
    /// Whether texels are read as those of a storage image are. Sampling does not count, and a view is never marked.
    pub read: bool,
    pub written: bool,
}

#[derive(Default)]
pub struct Usage {
    pub views: Table<ViewId, Access>,
    pub resources: Table<ResourceId, Access>,
    pub variables: Table<StageVariableId, bool>,
    /// The `SpecId` and the type of each specialization constant that the code reads.
    spec_constants: Vec<(u32, Type)>,
    pub reads_push_constants: bool,
    pub reads_primitive_data: bool,
    /// Whether memory is reached through device addresses.
    pub follows_addresses: bool,
    /// Whether a barrier, a fence or raster order hands the contents of buffers to other threads.
    pub shares_buffers: bool,
    pub has_subgroup_operations: bool,
    pub has_halves: bool,
    pub converts_halves: bool,
    /// Whether some operation on halves must keep signed zeros, infinities and NaN.
    pub has_precise_halves: bool,
    pub has_precise_floats: bool,
}

impl Usage {
    pub(super) fn of(
        f: &Function,
        structure: &Structure,
        helpers: &[StructuredHelper],
        module: &Module,
        resources: &Resources,
    ) -> Result<Self> {
        let memory = &resources.memory;
        let mut usage = Self {
            views: Table::filled(memory.views.len(), Access::default()),
            resources: Table::filled(resources.handles.claimed.len(), Access::default()),
            variables: Table::filled(resources.variables.len(), false),
            shares_buffers: resources.stage.ordered,
            ..Self::default()
        };
        usage.note_function(f, structure, module, resources)?;
        for StructuredHelper { helper, structure, .. } in helpers {
            usage.note_function(&helper.f, structure, module, resources)?;
        }
        for &view in &memory.bound_for_offsets {
            usage.views[view].used = true;
        }
        // Vulkan shades each sample if the entry point's interface has this input (Vulkan, "Sample Shading").
        if let Some(sample_id) = resources.sample_id {
            usage.variables[sample_id] = true;
        }
        usage.follows_addresses = (memory.views.iter())
            .any(|(id, view)| usage.views[id].used && matches!(memory.storages[view.storage], Storage::Addressed));
        Ok(usage)
    }

    /// The `SpecId`s of the specialization constants that the code reads.
    pub fn spec_ids(&self) -> impl Iterator<Item = u32> {
        self.spec_constants.iter().map(|&(id, _)| id)
    }

    pub fn reads_constant_in(&self, ids: Range<u32>) -> bool {
        self.spec_ids().any(|id| ids.contains(&id))
    }

    fn note_function(
        &mut self,
        f: &Function,
        structure: &Structure,
        module: &Module,
        resources: &Resources,
    ) -> Result<()> {
        for &(block, _) in &structure.blocks {
            for &value in &f.blocks[block].insts {
                self.note(f, value, module, resources)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn note(&mut self, f: &Function, value: Value, module: &Module, resources: &Resources) -> Result<()> {
        let inst = &f.values[value];
        match inst.op {
            // These are the commonest operations, and they are all on integers.
            Op::Binary(_) | Op::Compare(_) => return Ok(()),
            Op::Float(_, Precision::Precise) | Op::Glsl(_, Precision::Precise) => self.note_precise(inst.ty),
            Op::FloatCompare(_, Precision::Precise) => self.note_precise(f.ty(f.arg(value, 0))),
            Op::Cast(Cast::Float) => self.converts_halves = true,
            Op::Barrier(_, memories) | Op::Fence(_, memories) => {
                self.shares_buffers |= memories.contains(Memories::DEVICE);
                self.has_subgroup_operations |= is_subgroup_operation(inst.op);
            }
            Op::Machine(Machine::SpecConstant(id)) => {
                self.note_constant(id, inst.ty, module).map_err(|error| error.at(module.source_line(inst.location)))?;
            }
            Op::Machine(Machine::PushConstant(_)) => self.reads_push_constants = true,
            Op::Machine(Machine::Subgroup(_)) => self.has_subgroup_operations = true,
            Op::Machine(Machine::Read(view) | Machine::Atomic(view, Atomic::Load)) => self.views[view].used = true,
            Op::Machine(Machine::Write(view) | Machine::Atomic(view, _)) => {
                self.views[view].used = true;
                self.views[view].written = true;
            }
            Op::Graphics(op) => self.note_graphics(op, resources),
            _ => {}
        }
        // A half that is no constant is the result of some instruction, but a constant is only ever an operand.
        let is_half = |ty: Type| matches!(ty.lane(), Type::F16);
        self.has_halves = self.has_halves || is_half(inst.ty) || f.takes(value, is_half);
        Ok(())
    }

    fn note_precise(&mut self, ty: Type) {
        self.has_precise_halves |= ty.lane() == Type::F16;
        self.has_precise_floats |= ty.lane() == Type::F32;
    }

    /// Function constants of different types may claim one index, and then the host has to choose between them.
    fn note_constant(&mut self, id: u32, ty: Type, module: &Module) -> Result<()> {
        match self.spec_constants.iter().find(|&&(known, _)| known == id) {
            None => self.spec_constants.push((id, ty)),
            Some(&(_, known)) if known == ty => {}
            Some(_) => {
                let constants = module.constants.iter().map(|constant| &constant.info);
                let rivals = constants.filter(|info| Some(info.index) == constant_index(id));
                return Err(Error::needs_constants(rivals.map(|info| info.name.clone()).collect(), "one index's type"));
            }
        }
        Ok(())
    }

    fn note_graphics(&mut self, op: GraphicsOp, resources: &Resources) {
        match op {
            GraphicsOp::Input(id) | GraphicsOp::InputAt(id, _) | GraphicsOp::Output(id) => self.variables[id] = true,
            GraphicsOp::Image(instruction) => {
                let image = &mut self.resources[instruction.image.unpack()];
                image.used = true;
                image.read |= instruction.is_atomic() || instruction.op == ImageOp::Read;
                image.written |= instruction.writes();
                if let Some(sampler) = instruction.sampler {
                    self.resources[sampler.unpack()].used = true;
                }
            }
            GraphicsOp::Ray(RayOp::StartIn(structure)) => self.resources[structure].used = true,
            GraphicsOp::Ray(RayOp::Geometry) => self.reads_primitive_data = true,
            // The instruction hands the payload to the mesh stage.
            GraphicsOp::Stage(StageOp::EmitMeshTasks) => {
                if let Some(payload) = resources.stage_view() {
                    self.views[payload].used = true;
                }
            }
            _ => {}
        }
    }
}
