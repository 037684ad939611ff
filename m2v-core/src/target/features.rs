//! Vulkan's features, and the extensions that bring them.

use super::VulkanVersion;
use crate::macros::named_enum;

named_enum! {
    /// A member of one of Vulkan's feature structs.
    Feature {
        ShaderInt8 = "shaderInt8",
        ShaderInt16 = "shaderInt16",
        ShaderInt64 = "shaderInt64",
        ShaderFloat16 = "shaderFloat16",
        StorageBuffer8BitAccess = "storageBuffer8BitAccess",
        StorageBuffer16BitAccess = "storageBuffer16BitAccess",
        BufferDeviceAddress = "bufferDeviceAddress",
        ShaderBufferInt64Atomics = "shaderBufferInt64Atomics",
        ShaderSharedInt64Atomics = "shaderSharedInt64Atomics",
        ShaderBufferFloat32AtomicAdd = "shaderBufferFloat32AtomicAdd",
        SubgroupSizeControl = "subgroupSizeControl",
        ComputeFullSubgroups = "computeFullSubgroups",
        ShaderBufferFloat32Atomics = "shaderBufferFloat32Atomics",
        ShaderSharedFloat32Atomics = "shaderSharedFloat32Atomics",
        ShaderSharedFloat32AtomicAdd = "shaderSharedFloat32AtomicAdd",
        VertexPipelineStoresAndAtomics = "vertexPipelineStoresAndAtomics",
        FragmentStoresAndAtomics = "fragmentStoresAndAtomics",
        ShaderClipDistance = "shaderClipDistance",
        ShaderDrawParameters = "shaderDrawParameters",
        ShaderOutputLayer = "shaderOutputLayer",
        ShaderOutputViewportIndex = "shaderOutputViewportIndex",
        MultiViewport = "multiViewport",
        GeometryShader = "geometryShader",
        SampleRateShading = "sampleRateShading",
        DualSrcBlend = "dualSrcBlend",
        ShaderDemoteToHelperInvocation = "shaderDemoteToHelperInvocation",
        FragmentShaderBarycentric = "fragmentShaderBarycentric",
        FragmentShaderPixelInterlock = "fragmentShaderPixelInterlock",
        ImageCubeArray = "imageCubeArray",
        ShaderImageGatherExtended = "shaderImageGatherExtended",
        ShaderResourceMinLod = "shaderResourceMinLod",
        ShaderStorageImageReadWithoutFormat = "shaderStorageImageReadWithoutFormat",
        ShaderStorageImageWriteWithoutFormat = "shaderStorageImageWriteWithoutFormat",
        ShaderSampledImageArrayNonUniformIndexing = "shaderSampledImageArrayNonUniformIndexing",
        ShaderStorageImageArrayNonUniformIndexing = "shaderStorageImageArrayNonUniformIndexing",
        ShaderUniformTexelBufferArrayNonUniformIndexing = "shaderUniformTexelBufferArrayNonUniformIndexing",
        ShaderStorageTexelBufferArrayNonUniformIndexing = "shaderStorageTexelBufferArrayNonUniformIndexing",
        SamplerAnisotropy = "samplerAnisotropy",
        SamplerFilterMinmax = "samplerFilterMinmax",
        RuntimeDescriptorArray = "runtimeDescriptorArray",
        DescriptorBindingPartiallyBound = "descriptorBindingPartiallyBound",
        AccelerationStructure = "accelerationStructure",
        RayQuery = "rayQuery",
        MeshShader = "meshShader",
        TaskShader = "taskShader",
        TessellationShader = "tessellationShader",
        Multiview = "multiview",
        MultiviewMeshShader = "multiviewMeshShader",
        MultiviewTessellationShader = "multiviewTessellationShader",
        LargePoints = "largePoints",
        ShaderSampledImageArrayDynamicIndexing = "shaderSampledImageArrayDynamicIndexing",
        ShaderStorageImageArrayDynamicIndexing = "shaderStorageImageArrayDynamicIndexing",
        ShaderUniformTexelBufferArrayDynamicIndexing = "shaderUniformTexelBufferArrayDynamicIndexing",
        ShaderStorageTexelBufferArrayDynamicIndexing = "shaderStorageTexelBufferArrayDynamicIndexing",
        ShaderTessellationAndGeometryPointSize = "shaderTessellationAndGeometryPointSize",
        ShaderMaximalReconvergence = "shaderMaximalReconvergence",
        CooperativeMatrix = "cooperativeMatrix",
        VulkanMemoryModel = "vulkanMemoryModel",
        VulkanMemoryModelDeviceScope = "vulkanMemoryModelDeviceScope",
        ShaderBFloat16Type = "shaderBFloat16Type",
        ShaderBFloat16CooperativeMatrix = "shaderBFloat16CooperativeMatrix",
        WorkgroupMemoryExplicitLayout = "workgroupMemoryExplicitLayout",
        WorkgroupMemoryExplicitLayout8BitAccess = "workgroupMemoryExplicitLayout8BitAccess",
        WorkgroupMemoryExplicitLayout16BitAccess = "workgroupMemoryExplicitLayout16BitAccess",
    }
}

impl Feature {
    /// The device extension that provides the feature, and the first version that does without it.
    pub(crate) fn extension(self) -> Option<(&'static str, Option<VulkanVersion>)> {
        use Feature::*;
        let v1_2 = Some(VulkanVersion::V1_2);
        let v1_3 = Some(VulkanVersion::V1_3);
        Some(match self {
            ShaderInt8 | ShaderFloat16 => ("VK_KHR_shader_float16_int8", v1_2),
            StorageBuffer8BitAccess => ("VK_KHR_8bit_storage", v1_2),
            BufferDeviceAddress => ("VK_KHR_buffer_device_address", v1_2),
            ShaderBufferInt64Atomics | ShaderSharedInt64Atomics => ("VK_KHR_shader_atomic_int64", v1_2),
            ShaderBufferFloat32Atomics
            | ShaderBufferFloat32AtomicAdd
            | ShaderSharedFloat32Atomics
            | ShaderSharedFloat32AtomicAdd => ("VK_EXT_shader_atomic_float", None),
            SubgroupSizeControl | ComputeFullSubgroups => ("VK_EXT_subgroup_size_control", v1_3),
            ShaderOutputLayer | ShaderOutputViewportIndex => ("VK_EXT_shader_viewport_index_layer", v1_2),
            ShaderDemoteToHelperInvocation => ("VK_EXT_shader_demote_to_helper_invocation", v1_3),
            FragmentShaderBarycentric => ("VK_KHR_fragment_shader_barycentric", None),
            FragmentShaderPixelInterlock => ("VK_EXT_fragment_shader_interlock", None),
            AccelerationStructure => ("VK_KHR_acceleration_structure", None),
            RayQuery => ("VK_KHR_ray_query", None),
            RuntimeDescriptorArray
            | DescriptorBindingPartiallyBound
            | ShaderUniformTexelBufferArrayDynamicIndexing
            | ShaderStorageTexelBufferArrayDynamicIndexing
            | ShaderSampledImageArrayNonUniformIndexing
            | ShaderStorageImageArrayNonUniformIndexing
            | ShaderUniformTexelBufferArrayNonUniformIndexing
            | ShaderStorageTexelBufferArrayNonUniformIndexing => ("VK_EXT_descriptor_indexing", v1_2),
            MeshShader | TaskShader | MultiviewMeshShader => ("VK_EXT_mesh_shader", None),
            SamplerFilterMinmax => ("VK_EXT_sampler_filter_minmax", v1_2),
            ShaderMaximalReconvergence => ("VK_KHR_shader_maximal_reconvergence", None),
            CooperativeMatrix => ("VK_KHR_cooperative_matrix", None),
            VulkanMemoryModel | VulkanMemoryModelDeviceScope => ("VK_KHR_vulkan_memory_model", v1_2),
            ShaderBFloat16Type | ShaderBFloat16CooperativeMatrix => ("VK_KHR_shader_bfloat16", None),
            WorkgroupMemoryExplicitLayout
            | WorkgroupMemoryExplicitLayout8BitAccess
            | WorkgroupMemoryExplicitLayout16BitAccess => ("VK_KHR_workgroup_memory_explicit_layout", None),
            _ => return None,
        })
    }

    /// Whether Vulkan 1.1 has the extension alone, without a feature to enable.
    pub(crate) fn is_new_in_1_2(self) -> bool {
        matches!(self, Self::ShaderOutputLayer | Self::ShaderOutputViewportIndex | Self::SamplerFilterMinmax)
    }
}
