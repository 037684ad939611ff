//! The capability that each opcode needs, and what each capability needs of the device and of SPIR-V itself.

use spirv::{Capability, Op};

use crate::back::binary::grammar::is_within;
use crate::back::binary::rays;
use crate::target::{Feature, VulkanVersion};

pub(super) const SUBGROUP_BASIC: u32 = 1;

/// The capability that an opcode needs whatever its operands, besides `Shader`.
pub(super) fn of_opcode(op: Op) -> Option<Capability> {
    use Op::*;
    use spirv::Capability as Needed;
    Some(match op {
        DPdxFine | DPdyFine | FwidthFine => Needed::DerivativeControl,
        ImageQuerySize | ImageQuerySizeLod | ImageQueryLod | ImageQueryLevels | ImageQuerySamples => Needed::ImageQuery,
        DemoteToHelperInvocation => Needed::DemoteToHelperInvocation,
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => Needed::FragmentShaderPixelInterlockEXT,
        SetMeshOutputsEXT | EmitMeshTasksEXT => Needed::MeshShadingEXT,
        TypeCooperativeMatrixKHR | CooperativeMatrixMulAddKHR => Needed::CooperativeMatrixKHR,
        AtomicFAddEXT => Needed::AtomicFloat32AddEXT,
        GroupNonUniformElect => Needed::GroupNonUniform,
        GroupNonUniformAll | GroupNonUniformAny => Needed::GroupNonUniformVote,
        GroupNonUniformBroadcast | GroupNonUniformBroadcastFirst | GroupNonUniformBallot => {
            Needed::GroupNonUniformBallot
        }
        GroupNonUniformShuffle | GroupNonUniformShuffleXor => Needed::GroupNonUniformShuffle,
        GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => Needed::GroupNonUniformShuffleRelative,
        GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => Needed::GroupNonUniformQuad,
        _ if is_within(op, GroupNonUniformIAdd, GroupNonUniformLogicalXor) => Needed::GroupNonUniformArithmetic,
        _ if rays::pattern(op).is_some() => Needed::RayQueryKHR,
        _ => return None,
    })
}

/// What lets a module declare a capability.
pub(super) enum Grant {
    /// Every device, or features and properties that depend on the use.
    Free,
    Feature(Feature),
    Extension(&'static str),
    /// A `VkSubgroupFeatureFlagBits`.
    Subgroup(u32),
}

pub(super) fn grant(capability: Capability) -> Option<Grant> {
    use Capability::*;
    Some(Grant::Feature(match capability {
        Shader
        | Sampled1D
        | Image1D
        | SampledBuffer
        | ImageBuffer
        | InputAttachment
        | ImageQuery
        | StorageImageExtendedFormats
        | DerivativeControl
        | Int64Atomics
        | AtomicFloat32AddEXT
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | DenormPreserve
        | ShaderNonUniform
        | RayTraversalPrimitiveCullingKHR
        | ShaderViewportIndexLayerEXT => return Some(Grant::Free),
        MeshShadingEXT => Feature::MeshShader,
        Tessellation => Feature::TessellationShader,
        TessellationPointSize => Feature::ShaderTessellationAndGeometryPointSize,
        MultiView => Feature::Multiview,
        StencilExportEXT => return Some(Grant::Extension("VK_EXT_shader_stencil_export")),
        // The flags come in the order of the capabilities.
        GroupNonUniform
        | GroupNonUniformVote
        | GroupNonUniformArithmetic
        | GroupNonUniformBallot
        | GroupNonUniformShuffle
        | GroupNonUniformShuffleRelative
        | GroupNonUniformClustered
        | GroupNonUniformQuad => {
            return Some(Grant::Subgroup(1 << (capability as u32 - GroupNonUniform as u32)));
        }
        CooperativeMatrixKHR => Feature::CooperativeMatrix,
        VulkanMemoryModel => Feature::VulkanMemoryModel,
        VulkanMemoryModelDeviceScope => Feature::VulkanMemoryModelDeviceScope,
        BFloat16TypeKHR => Feature::ShaderBFloat16Type,
        BFloat16CooperativeMatrixKHR => Feature::ShaderBFloat16CooperativeMatrix,
        WorkgroupMemoryExplicitLayoutKHR => Feature::WorkgroupMemoryExplicitLayout,
        WorkgroupMemoryExplicitLayout8BitAccessKHR => Feature::WorkgroupMemoryExplicitLayout8BitAccess,
        WorkgroupMemoryExplicitLayout16BitAccessKHR => Feature::WorkgroupMemoryExplicitLayout16BitAccess,
        RayQueryKHR => Feature::RayQuery,
        RuntimeDescriptorArray => Feature::RuntimeDescriptorArray,
        Int8 => Feature::ShaderInt8,
        Int16 => Feature::ShaderInt16,
        Int64 => Feature::ShaderInt64,
        Float16 => Feature::ShaderFloat16,
        StorageBuffer8BitAccess => Feature::StorageBuffer8BitAccess,
        StorageBuffer16BitAccess => Feature::StorageBuffer16BitAccess,
        PhysicalStorageBufferAddresses => Feature::BufferDeviceAddress,
        ClipDistance => Feature::ShaderClipDistance,
        DrawParameters => Feature::ShaderDrawParameters,
        ShaderLayer => Feature::ShaderOutputLayer,
        ShaderViewportIndex => Feature::ShaderOutputViewportIndex,
        MultiViewport => Feature::MultiViewport,
        Geometry => Feature::GeometryShader,
        SampleRateShading | InterpolationFunction => Feature::SampleRateShading,
        DemoteToHelperInvocation => Feature::ShaderDemoteToHelperInvocation,
        FragmentBarycentricKHR => Feature::FragmentShaderBarycentric,
        FragmentShaderPixelInterlockEXT => Feature::FragmentShaderPixelInterlock,
        SampledCubeArray | ImageCubeArray => Feature::ImageCubeArray,
        ImageGatherExtended => Feature::ShaderImageGatherExtended,
        MinLod => Feature::ShaderResourceMinLod,
        StorageImageReadWithoutFormat => Feature::ShaderStorageImageReadWithoutFormat,
        StorageImageWriteWithoutFormat => Feature::ShaderStorageImageWriteWithoutFormat,
        SampledImageArrayDynamicIndexing => Feature::ShaderSampledImageArrayDynamicIndexing,
        StorageImageArrayDynamicIndexing => Feature::ShaderStorageImageArrayDynamicIndexing,
        UniformTexelBufferArrayDynamicIndexing => Feature::ShaderUniformTexelBufferArrayDynamicIndexing,
        StorageTexelBufferArrayDynamicIndexing => Feature::ShaderStorageTexelBufferArrayDynamicIndexing,
        SampledImageArrayNonUniformIndexing => Feature::ShaderSampledImageArrayNonUniformIndexing,
        StorageImageArrayNonUniformIndexing => Feature::ShaderStorageImageArrayNonUniformIndexing,
        UniformTexelBufferArrayNonUniformIndexing => Feature::ShaderUniformTexelBufferArrayNonUniformIndexing,
        StorageTexelBufferArrayNonUniformIndexing => Feature::ShaderStorageTexelBufferArrayNonUniformIndexing,
        _ => return None,
    }))
}

/// The SPIR-V extension that brings a capability, unless the module's version of SPIR-V has it already.
pub(super) fn spirv_extension(capability: Capability, vulkan: VulkanVersion) -> Option<&'static str> {
    use Capability::*;
    let is_old = vulkan == VulkanVersion::V1_1;
    Some(match capability {
        StorageBuffer8BitAccess if is_old => "SPV_KHR_8bit_storage",
        PhysicalStorageBufferAddresses if is_old => "SPV_KHR_physical_storage_buffer",
        SignedZeroInfNanPreserve | RoundingModeRTE | DenormPreserve if is_old => "SPV_KHR_float_controls",
        ShaderNonUniform
        | RuntimeDescriptorArray
        | UniformTexelBufferArrayDynamicIndexing
        | StorageTexelBufferArrayDynamicIndexing
            if is_old =>
        {
            "SPV_EXT_descriptor_indexing"
        }
        CooperativeMatrixKHR => "SPV_KHR_cooperative_matrix",
        BFloat16TypeKHR => "SPV_KHR_bfloat16",
        WorkgroupMemoryExplicitLayoutKHR => "SPV_KHR_workgroup_memory_explicit_layout",
        RayQueryKHR => "SPV_KHR_ray_query",
        ShaderViewportIndexLayerEXT => "SPV_EXT_shader_viewport_index_layer",
        MeshShadingEXT => "SPV_EXT_mesh_shader",
        AtomicFloat32AddEXT => "SPV_EXT_shader_atomic_float_add",
        StencilExportEXT => "SPV_EXT_shader_stencil_export",
        DemoteToHelperInvocation => "SPV_EXT_demote_to_helper_invocation",
        FragmentBarycentricKHR => "SPV_KHR_fragment_shader_barycentric",
        FragmentShaderPixelInterlockEXT => "SPV_EXT_fragment_shader_interlock",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use rspirv::grammar::INSTRUCTION_TABLE;

    use super::*;
    use crate::back::binary::grammar::pattern;

    #[test]
    fn opcodes_need_what_the_specification_says() {
        for official in INSTRUCTION_TABLE.iter().filter(|official| pattern(official.opcode).is_some()) {
            let is_right = match of_opcode(official.opcode) {
                Some(capability) => official.capabilities.contains(&capability),
                // Every module has `Shader`, which brings `Matrix`.
                None => {
                    official.capabilities.iter().any(|any| matches!(any, Capability::Shader | Capability::Matrix))
                        || official.capabilities.is_empty()
                }
            };
            assert!(is_right, "{}", official.opname);
        }
    }
}
