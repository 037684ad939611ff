//! Refuses, by name, what wgpu cannot do or would do differently, and asks for what it cannot be told later.
//!
//! **Needs** a function whose textures are legal, and that has no dead code. It changes nothing.

use spirv::{BuiltIn, Decoration, StorageClass};

use crate::analysis::deciding_constants;
use crate::contract::{self, ATTACHMENT_BINDINGS};
use crate::error::{Error, Result};
use crate::ir::{
    Function, GraphicsOp, ImageInstruction, ImageOp, ImageOperand, Machine, Op, Table, Type, Value, ViewId,
};
use crate::legalize::textures::is_whole;
use crate::metal::{Stage, Texture, ViewType};
use crate::reflect::{Handle, SamplerState};
use crate::state::{Form, Input, NumericKind, Plan, Purpose, Resource, Resources, StageVariable, Storage, StorageId};

fn lacks(construct: &str) -> Error {
    Error::unsupported(format!("on wgpu, {construct}"))
}

pub fn refuse(f: &Function, input: Input, plan: Plan, resources: &Resources) -> Result<()> {
    let stage = input.entry.stage;
    match stage {
        Stage::Mesh | Stage::Object => return Err(lacks("a mesh or object function")),
        Stage::TessellationEvaluation => return Err(lacks("tessellation")),
        Stage::Kernel if plan.form == Form::Native => {
            return Err(Error::bad_option("wgpu cannot demand subgroups of 32, so `simd` must not be `native`"));
        }
        _ if resources.stage.memory.is_some() => return Err(lacks("an imageblock")),
        _ if resources.interlocks(stage) => return Err(lacks("a raster order group")),
        _ => check_second_source(resources)?,
    }
    let mut scan = Scan { f, input, resources, views: Table::filled(resources.memory.storages.len(), None) };
    let mut unfit_constants = Vec::new();
    for block in f.block_order() {
        for &value in &f.blocks[block].insts {
            if let Op::Machine(Machine::SpecConstant(id)) = f.op(value)
                && (f.ty(value) == Type::I64 || contract::override_id(id).is_none())
            {
                unfit_constants.extend(contract::constant_index(id));
            }
            scan.inst(value).map_err(|error| error.at(input.module.source_line(f.values[value].location)))?;
        }
    }
    if unfit_constants.is_empty() {
        return Ok(());
    }
    let names = deciding_constants::names(input.module, unfit_constants);
    Err(Error::needs_constants(names, "a value that no override can hold, for its 64 bits or its high index"))
}

struct Scan<'a> {
    f: &'a Function,
    input: Input<'a>,
    resources: &'a Resources,
    /// The view through which each storage has been reached.
    views: Table<StorageId, Option<ViewId>>,
}

impl Scan<'_> {
    fn inst(&mut self, value: Value) -> Result<()> {
        let is_kernel = self.input.entry.stage == Stage::Kernel;
        let construct = match self.f.op(value) {
            Op::Machine(Machine::Read(view) | Machine::Write(view) | Machine::Atomic(view, _)) => {
                return self.view(view);
            }
            Op::Machine(Machine::Subgroup(_) | Machine::Builtin(..)) if !is_kernel => {
                "a SIMD or quad operation outside a kernel"
            }
            Op::Barrier(..) | Op::Fence(..) if !is_kernel => "a barrier, a fence or a volatile access outside a kernel",
            Op::Graphics(GraphicsOp::Input(id) | GraphicsOp::Output(id)) => {
                return check_variable(&self.resources.variables[id]);
            }
            Op::Graphics(GraphicsOp::Image(instruction)) => return self.image(instruction, value),
            Op::Graphics(GraphicsOp::InputAt(..)) if self.resources.sample_id.is_some() => {
                "an input that is not taken at the sample, in a function that runs once for each sample,"
            }
            Op::Graphics(GraphicsOp::InputAt(..)) => "interpolating at a point that the code chooses",
            Op::Graphics(GraphicsOp::Discard) => "a discard before a derivative, in a function that writes to memory,",
            Op::Graphics(GraphicsOp::Ray(_)) => "ray tracing",
            _ => return Ok(()),
        };
        Err(lacks(construct))
    }

    fn view(&mut self, view: ViewId) -> Result<()> {
        let storage = self.resources.memory.views[view].storage;
        match self.resources.memory.storages[storage] {
            Storage::Addressed => Err(lacks("following a pointer that is kept in a buffer or made from an integer")),
            Storage::Buffer { argument, .. } if *self.views[storage].get_or_insert(view) != view => {
                let name = &self.input.interface.inputs[argument as usize].name;
                Err(lacks(&format!("a 64-bit atomic operation beside other accesses to `{name}`")))
            }
            _ => Ok(()),
        }
    }

    fn image(&self, instruction: ImageInstruction, value: Value) -> Result<()> {
        let claimed = &self.resources.handles.claimed;
        let image = &claimed[instruction.image.unpack()];
        let sampler = instruction.sampler.map(|sampler| &claimed[sampler.unpack()]);
        if image.is_in_heap() || sampler.is_some_and(Resource::is_in_heap) {
            return Err(lacks("a texture or sampler in an argument buffer"));
        }
        let name = &image.name;
        let Handle::Texture(texture) = &image.handle else {
            return Err(lacks(&format!("reading the colour attachment `{name}`")));
        };
        if ATTACHMENT_BINDINGS.contains(&image.binding) {
            return Err(lacks("an imageblock"));
        }
        let of_sampler = || match &sampler?.handle {
            Handle::StaticSampler(state) => lacking_sampler(state),
            _ => None,
        };
        let problem = lacking_type(image, texture).or_else(|| self.lacking_lookup(instruction, value, image, texture));
        if let Some(problem) = problem.or_else(of_sampler) {
            return Err(lacks(&format!("{problem} `{name}`")));
        }
        if image.is_storage() && texture.storage_format.is_none() {
            return Err(Error::bad_option(format!(
                "wgpu must know the format of the writable texture `{name}`: give it in `texture-formats` \
                 (`--texture-format {name}=FORMAT`)"
            )));
        }
        Ok(())
    }

    /// What is wrong with an instruction, as words that go before the texture's name.
    fn lacking_lookup(
        &self,
        instruction: ImageInstruction,
        value: Value,
        image: &Resource,
        texture: &Texture,
    ) -> Option<&'static str> {
        use ImageOp::*;
        let has = |operand| instruction.has(operand);
        // Only an offset can follow the level.
        let args = self.f.args(value);
        let level = args[args.len() - 1 - usize::from(has(ImageOperand::ConstOffset))];
        Some(match instruction.op {
            Atomic(_) => "an atomic operation on the texture",
            QueryLod => "the level of detail, or a run-time offset under mipmaps, of the texture",
            _ if has(ImageOperand::MinLod) => "`min_lod_clamp` on the texture",
            SampleImplicitLod | SampleExplicitLod if image.kind() != NumericKind::Float => {
                "other than in 2D on the first level with a `constexpr` sampler, sampling the integer texture"
            }
            _ if has(ImageOperand::Bias) && (texture.depth || texture.view == ViewType::D1) => "a bias on the texture",
            SampleDrefExplicitLod if has(ImageOperand::Grad) || self.f.bits_of(level) != Some(0) => {
                "comparing with gradients, or at a level other than 0, on the texture"
            }
            SampleExplicitLod if texture.depth && has(ImageOperand::Lod) && !is_whole(self.f, level) => {
                "blending two levels of the depth texture"
            }
            Gather if texture.depth => "other than in 2D with a `constexpr` sampler, gathering from the depth texture",
            _ => return None,
        })
    }
}

/// What is wrong with a texture's type, as words that go before its name.
fn lacking_type(image: &Resource, texture: &Texture) -> Option<&'static str> {
    Some(match texture.view {
        ViewType::Buffer => "the texture buffer",
        ViewType::D2Array if texture.multisampled => "the multisampled array",
        ViewType::Cube | ViewType::CubeArray if image.is_storage() => "the writable cube texture",
        _ if image.coherent => "the coherent texture",
        _ => return None,
    })
}

/// The same for a `constexpr` sampler.
fn lacking_sampler(state: &SamplerState) -> Option<&'static str> {
    let is_linear = [state.mag_filter, state.min_filter, state.mipmap_mode] == [1; 3];
    if state.mip_lod_bias != 0.0 {
        Some("a sampler with a bias on the texture")
    } else if state.reduction_mode != 0 {
        Some("a sampler that takes a minimum or maximum on the texture")
    } else if state.max_anisotropy.is_some() && !is_linear {
        Some("an anisotropic sampler whose filters are not all linear on the texture")
    } else {
        None
    }
}

fn check_variable(variable: &StageVariable) -> Result<()> {
    let attribute = match &variable.purpose {
        Purpose::BuiltIn(BuiltIn::BaseVertex) => "base_vertex",
        Purpose::BuiltIn(BuiltIn::BaseInstance) => "base_instance",
        Purpose::BuiltIn(BuiltIn::Layer) => "render_target_array_index",
        Purpose::BuiltIn(BuiltIn::ViewportIndex) => "viewport_array_index",
        Purpose::BuiltIn(BuiltIn::FragStencilRefEXT) => "stencil",
        // SPIR-V wants an array, and naga a scalar.
        Purpose::BuiltIn(BuiltIn::SampleMask) => "sample_mask",
        Purpose::BuiltIn(BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR) if !variable.decorations.is_empty() => {
            return Err(lacks("`[[barycentric_coord]]` away from the pixel's centre"));
        }
        Purpose::Varying(varying) if varying.per_primitive => return Err(lacks("an input for each primitive")),
        Purpose::Varying(varying) if varying.component != 0 => {
            let name = &varying.name;
            return Err(Error::bad_option(format!("`{name}` is packed with other varyings, which wgpu cannot read")));
        }
        // naga puts these two at the centre. It keeps the place of an input that has no perspective.
        Purpose::Varying(_) if variable.class == StorageClass::Input => match variable.decorations[..] {
            [Decoration::Centroid] => "centroid_perspective",
            [Decoration::Sample] => "sample_perspective",
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    Err(lacks(&format!("`[[{attribute}]]`")))
}

/// naga takes the two sources of dual-source blending only if they are alike, and are the only results.
fn check_second_source(resources: &Resources) -> Result<()> {
    if !resources.has_second_source() {
        return Ok(());
    }
    let outputs = resources.variables.values().filter(|variable| variable.class == StorageClass::Output);
    let describe = |output: &StageVariable| match &output.purpose {
        Purpose::Target(target) if target.location == 0 => Some((output.kind, output.lanes)),
        _ => None,
    };
    let mut sources = outputs.map(describe);
    match (sources.next(), sources.next(), sources.next()) {
        (Some(Some(first)), Some(Some(second)), None) if first == second => Ok(()),
        _ => Err(lacks("dual-source blending with other results, or with sources of two types,")),
    }
}
