//! Describes a module to the host that runs it.
//!
//! Reflection is built from what the passes declared and from the facts of `analysis::declarations`. It does not look
//! at the writer's work, so the check can compare the two.

mod bindings;
mod graphics;
mod kernel;
mod wgpu;

use super::Program;
use crate::contract::{self, SIMD_LANES};
use crate::error::Result;
use crate::ir::Space;
use crate::metal::Stage;
use crate::reflect::{self, AddressTable, Binding, Handle, Limit, Reflection, Requirements};
use crate::state::Form;
use crate::target::{Feature, Simd};

/// `VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT`.
const REQUIRE_FULL_SUBGROUPS: u32 = 2;

/// `requires` is what the module's instructions need, and `history` is how the cascade came to this plan.
pub fn describe(program: Program, requires: Requirements, history: reflect::Plan) -> Result<Reflection> {
    let Program { input, resources, declarations, .. } = program;
    let stage = input.entry.stage;
    let bindings = bindings::list(program);
    let is_table =
        |binding: &Binding| binding.slot == Some(contract::ADDRESS_TABLE_BINDING) && binding.handle.is_none();
    let has_table = bindings.iter().any(is_table);
    let is_for_wgpu = input.profile().is_read_by_naga;
    // A Vulkan host may push a kernel's grid without asking, where wgpu would need a feature for that.
    let has_push_constants = !declarations.binds_push_constants()
        && (declarations.usage.reads_push_constants || stage == Stage::Kernel && !is_for_wgpu);
    let is_read = |index| declarations.usage.spec_ids().any(|id| contract::constant_index(id) == Some(index));
    let constants = input.module.constants.iter().map(|constant| &constant.info);
    let payload = resources.stage.memory.as_ref().filter(|memory| memory.space == Space::PAYLOAD);
    let mut reflection = Reflection {
        version: reflect::VERSION,
        entry: input.entry.name.clone(),
        stage,
        simd: match program.plan.form {
            Form::Plain => None,
            Form::Native => Some(Simd::Native),
            Form::Emulated => Some(Simd::Emulated),
        },
        address_table: resources.memory.address_table.filter(|_| has_table),
        push_constant_size: if has_push_constants { resources.memory.push_bytes } else { 0 },
        constants: constants.filter(|constant| is_read(constant.index)).cloned().collect(),
        linked_functions: Vec::new(),
        kernel: stage.has_threadgroups().then(|| kernel::describe(program)),
        graphics: (stage != Stage::Kernel).then(|| graphics::describe(program, &bindings)),
        bindings,
        mesh: resources.stage.mesh.as_ref().map(|staging| staging.mesh.clone()),
        payload: payload.map(|memory| memory.layout.clone()),
        tessellation: resources.stage.patch.as_ref().map(|patch| patch.tessellation.clone()),
        stage_in: resources.stage.stage_in.clone(),
        imageblock: resources.stage.imageblock(),
        requires,
        wgpu: None,
        plan: history,
    };
    require_subgroups(program, &mut reflection.requires)?;
    for feature in host_features(program, &reflection) {
        reflection.requires.require(feature, input.options.target())?;
    }
    reflection.require_interface_limits();
    if is_for_wgpu {
        wgpu::describe(program, &mut reflection)?;
    }
    Ok(reflection)
}

fn require_subgroups(program: Program, requires: &mut Requirements) -> Result<()> {
    let stage = program.input.entry.stage;
    let target = program.input.options.target();
    if requires.subgroup_operations != 0 && stage != Stage::Kernel {
        requires.subgroup_stages = stage_flag(stage);
    }
    if program.plan.form != Form::Native {
        return Ok(());
    }
    requires.subgroup_size = Some(SIMD_LANES);
    requires.subgroup_size_stages = stage_flag(stage);
    requires.require(Feature::SubgroupSizeControl, target)?;
    if stage.has_threadgroups() {
        requires.stage_flags = REQUIRE_FULL_SUBGROUPS;
        requires.require(Feature::ComputeFullSubgroups, target)?;
        // VUID-VkPipelineShaderStageCreateInfo-pNext-02756.
        requires.require_limit(Limit::MaxComputeWorkgroupSubgroups, 1, Some(SIMD_LANES));
    }
    Ok(())
}

/// The features that the host needs to set the module up, though no instruction shows them.
fn host_features(program: Program, reflection: &Reflection) -> Vec<Feature> {
    let mut features = Vec::new();
    for binding in &reflection.bindings {
        match &binding.handle {
            Some(Handle::StaticSampler(state)) => features.extend(state.features()),
            // Index 0 of the heap is nil, and has no descriptor.
            Some(Handle::Heap) => features.push(Feature::DescriptorBindingPartiallyBound),
            _ => {}
        }
    }
    features.extend(program.resources.stage.multiview_features(program.input.options));
    if program.resources.sizes_points {
        features.push(Feature::LargePoints);
    }
    if reflection.address_table == Some(AddressTable::Addresses) {
        features.push(Feature::BufferDeviceAddress);
    }
    features
}

/// The stage's `VkShaderStageFlagBits`.
fn stage_flag(stage: Stage) -> u32 {
    match stage {
        Stage::Vertex => 0x1,
        Stage::TessellationControl => 0x2,
        Stage::TessellationEvaluation => 0x4,
        Stage::Fragment => 0x10,
        Stage::Kernel => 0x20,
        Stage::Object => 0x40,
        Stage::Mesh => 0x80,
        Stage::Visible | Stage::Intersection | Stage::Extern => 0,
    }
}
