//! What a module needs of wgpu: features, limits, overrides, and how its layout must describe each texture.

use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use crate::analysis::declarations::DescriptorSource;
use crate::back::Program;
use crate::contract::override_id;
use crate::error::{Error, Result};
use crate::ir::{GraphicsOp, Op, ResourceId};
use crate::metal::{Stage, TextureFormat};
use crate::reflect::{
    Access, Binding, DescriptorType, Handle, Reflection, SamplerState, Wgpu, WgpuFeature, WgpuLimit, WgpuLimitNeed,
};
use crate::state::{NumericKind, Purpose, Storage};
use crate::target::Feature;

/// `VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER`.
const CLAMP_TO_BORDER: i32 = 3;
/// wgpu rounds each variable of threadgroup memory up to this.
const SHARED_ALIGNMENT: u32 = 16;

/// Completes the reflection of a module for wgpu. It refuses a feature that the options rule out.
pub fn describe(program: Program, reflection: &mut Reflection) -> Result<()> {
    let Program { input, declarations, .. } = program;
    let filtered = filtered_resources(program);
    for (descriptor, binding) in declarations.descriptors.iter().zip(&mut reflection.bindings) {
        if let DescriptorSource::Resource(id) = descriptor.source {
            binding.access = Some(match (descriptor.written, declarations.usage.resources[id].read) {
                (true, true) => Access::ReadWrite,
                (true, false) => Access::Write,
                _ if filtered.contains(&id) => Access::Filter,
                _ => Access::Read,
            });
        }
    }
    let mut wgpu = Wgpu { limits: limits(program, reflection), ..Wgpu::default() };
    wgpu.features.extend(WgpuFeature::ALL.iter().filter(|&&feature| needs(program, reflection, feature)));
    if let Some(feature) = wgpu.features.first().filter(|_| !input.options.wgpu_features) {
        return Err(Error::unsupported(format!("doing without wgpu's feature `{}`", feature.name())));
    }
    wgpu.overrides.extend(declarations.usage.spec_ids().filter_map(override_id));
    wgpu.overrides.sort_unstable();
    reflection.wgpu = Some(wgpu);
    Ok(())
}

/// The textures and samplers that may filter. wgpu rejects a filtering sampler on a texture that cannot be filtered.
fn filtered_resources(Program { f, structure, resources, .. }: Program) -> Vec<ResourceId> {
    let claimed = &resources.handles.claimed;
    let mut pairs = Vec::new();
    for &(block, _) in &structure.blocks {
        for &value in &f.blocks[block].insts {
            if let Op::Graphics(GraphicsOp::Image(instruction)) = f.op(value)
                && let Some(pair) = instruction.sampler.map(|sampler| [instruction.image.unpack(), sampler.unpack()])
                && !pairs.contains(&pair)
            {
                pairs.push(pair);
            }
        }
    }
    let may_filter = |sampler: ResourceId| {
        let meets_integers =
            |&[image, its]: &[ResourceId; 2]| its == sampler && claimed[image].kind() != NumericKind::Float;
        match &claimed[sampler].handle {
            Handle::StaticSampler(state) => filters(state),
            _ => !claimed[sampler].must_not_filter && !pairs.iter().any(meets_integers),
        }
    };
    let mut filtered = Vec::new();
    for pair in pairs.iter().filter(|[_, sampler]| may_filter(*sampler)) {
        filtered.extend_from_slice(pair);
    }
    filtered
}

fn filters(state: &SamplerState) -> bool {
    [state.mag_filter, state.min_filter, state.mipmap_mode] != [0; 3]
}

fn needs(Program { declarations, .. }: Program, reflection: &Reflection, feature: WgpuFeature) -> bool {
    use TextureFormat::*;
    let requires = |feature| reflection.requires.features.contains(&feature);
    let any_format = |test: fn(TextureFormat, &Binding) -> bool| {
        reflection.bindings.iter().any(|binding| match &binding.handle {
            Some(Handle::Texture(texture)) => texture.storage_format.is_some_and(|format| test(format, binding)),
            _ => false,
        })
    };
    match feature {
        WgpuFeature::Immediates => reflection.push_constant_size > 0,
        WgpuFeature::ShaderF16 => requires(Feature::ShaderFloat16),
        WgpuFeature::ShaderI16 => requires(Feature::ShaderInt16) || requires(Feature::StorageBuffer16BitAccess),
        WgpuFeature::ShaderInt64 => requires(Feature::ShaderInt64),
        WgpuFeature::ShaderInt64AtomicAllOps => requires(Feature::ShaderBufferInt64Atomics),
        WgpuFeature::MemoryDecorationCoherent => {
            declarations.descriptors.iter().any(|descriptor| descriptor.decorations.contains(&Decoration::Coherent))
        }
        WgpuFeature::VertexWritableStorage => requires(Feature::VertexPipelineStoresAndAtomics),
        WgpuFeature::ClipDistances => requires(Feature::ShaderClipDistance),
        WgpuFeature::PrimitiveIndex => requires(Feature::GeometryShader),
        WgpuFeature::DualSourceBlending => requires(Feature::DualSrcBlend),
        WgpuFeature::ShaderBarycentrics => requires(Feature::FragmentShaderBarycentric),
        WgpuFeature::ShaderEarlyDepthTest => {
            declarations.modes.iter().any(|&(mode, _)| mode == ExecutionMode::EarlyFragmentTests)
        }
        WgpuFeature::Multiview => requires(Feature::Multiview),
        WgpuFeature::AddressModeClampToBorder => reflection.bindings.iter().any(|binding| {
            matches!(&binding.handle, Some(Handle::StaticSampler(state)) if state.address_modes.contains(&CLAMP_TO_BORDER))
        }),
        WgpuFeature::TextureFormat16bitNorm => any_format(|format, _| is_16_bit_norm(format)),
        WgpuFeature::TextureAdapterSpecificFormatFeatures => any_format(|format, binding| match format {
            R32Uint | R32Sint | R32Float => false,
            _ if binding.access == Some(Access::ReadWrite) => true,
            Rgba8Unorm | Rgba8Snorm | Rgba8Uint | Rgba8Sint | Rgba16Uint | Rgba16Sint | Rgba16Float => false,
            Rg32Uint | Rg32Sint | Rg32Float | Rgba32Uint | Rgba32Sint | Rgba32Float => false,
            _ => !is_16_bit_norm(format),
        }),
    }
}

fn is_16_bit_norm(format: TextureFormat) -> bool {
    use TextureFormat::*;
    matches!(format, R16Unorm | R16Snorm | Rg16Unorm | Rg16Snorm | Rgba16Unorm | Rgba16Snorm)
}

fn limits(program: Program, reflection: &Reflection) -> Vec<WgpuLimitNeed> {
    use WgpuLimit::*;
    let count = |ty| reflection.bindings.iter().filter(|binding| binding.descriptor == ty).count() as u32;
    let in_stage = |stage, value| if reflection.stage == stage { value } else { 0 };
    let [buffers, images] = [DescriptorType::StorageBuffer, DescriptorType::StorageImage].map(count);
    let mut limits = Vec::new();
    for &limit in WgpuLimit::ALL {
        let value = match limit {
            MaxImmediateSize => reflection.push_constant_size,
            MaxSamplersPerShaderStage => count(DescriptorType::Sampler),
            MaxSampledTexturesPerShaderStage => count(DescriptorType::SampledImage),
            MaxStorageTexturesPerShaderStage => images,
            MaxStorageTexturesInVertexStage => in_stage(Stage::Vertex, images),
            MaxStorageTexturesInFragmentStage => in_stage(Stage::Fragment, images),
            MaxStorageBuffersPerShaderStage => buffers,
            MaxStorageBuffersInVertexStage => in_stage(Stage::Vertex, buffers),
            MaxStorageBuffersInFragmentStage => in_stage(Stage::Fragment, buffers),
            MaxBuffersAndAccelerationStructuresPerShaderStage => buffers + count(DescriptorType::UniformBuffer),
            MaxComputeWorkgroupStorageSize => shared_bytes(program),
            MaxComputeInvocationsPerWorkgroup | MaxComputeWorkgroupSizeX => {
                program.input.fixed_invocations(program.plan.form).unwrap_or(0)
            }
            MaxVertexAttributes => locations(program, |purpose| matches!(purpose, Purpose::Attribute(_))),
            MaxColorAttachments => locations(program, |purpose| matches!(purpose, Purpose::Target(_))),
            MaxInterStageShaderVariables => inter_stage_variables(program),
        };
        if value > limit.default_value() {
            limits.push(WgpuLimitNeed { limit, value });
        }
    }
    limits
}

fn shared_bytes(Program { input, plan, resources, declarations, .. }: Program) -> u32 {
    let mut total = 0u32;
    for (_, view) in resources.memory.views.iter().filter(|&(id, _)| declarations.usage.views[id].used) {
        if let Storage::Shared(length) = resources.memory.storages[view.storage] {
            let unit = view.element.store_size();
            let elements = input.fixed_elements(length, unit, plan.form).unwrap_or(0);
            total = total.saturating_add((elements * unit).next_multiple_of(SHARED_ALIGNMENT));
        }
    }
    total
}

/// The number of locations up to the last of some variables.
fn locations(Program { resources, declarations, .. }: Program, is_wanted: fn(&Purpose) -> bool) -> u32 {
    let mut end = 0;
    for (id, variable) in resources.variables.iter() {
        if declarations.usage.variables[id] && is_wanted(&variable.purpose) {
            end = variable.place().1.saturating_add(1).max(end);
        }
    }
    end
}

/// Clip distances count against the limit too, and so does each built-in that a fragment function reads.
fn inter_stage_variables(program: Program) -> u32 {
    let Program { input, resources, declarations, .. } = program;
    let mut built_ins = 0;
    for (_, variable) in resources.variables.iter().filter(|&(id, _)| declarations.usage.variables[id]) {
        built_ins += match variable.purpose {
            Purpose::BuiltIn(BuiltIn::ClipDistance) => variable.lanes.div_ceil(4),
            Purpose::BuiltIn(BuiltIn::FragCoord) => 0,
            Purpose::BuiltIn(_) => {
                u32::from(input.entry.stage == Stage::Fragment && variable.class == StorageClass::Input)
            }
            _ => 0,
        };
    }
    locations(program, |purpose| matches!(purpose, Purpose::Varying(_))).saturating_add(built_ins)
}
