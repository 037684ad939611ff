//! What a module for wgpu needs of the device, in wgpu's own names.

use crate::macros::{named_enum, record};

record! {
    /// What `request_device` and the pipeline must be given.
    #[derive(Default)]
    Wgpu {
        /// The features to ask for.
        pub features: Vec<WgpuFeature>,
        /// The limits that must be above those of `Limits::default()`.
        pub limits: Vec<WgpuLimitNeed>,
        /// The ids of the module's overrides, in order. wgpu rejects a pipeline that sets any other.
        pub overrides: Vec<u32>,
    }
}

named_enum! {
    /// A flag of `wgpu::Features`.
    WgpuFeature {
        Immediates = "IMMEDIATES",
        ShaderF16 = "SHADER_F16",
        ShaderI16 = "SHADER_I16",
        ShaderInt64 = "SHADER_INT64",
        ShaderInt64AtomicAllOps = "SHADER_INT64_ATOMIC_ALL_OPS",
        MemoryDecorationCoherent = "MEMORY_DECORATION_COHERENT",
        VertexWritableStorage = "VERTEX_WRITABLE_STORAGE",
        ClipDistances = "CLIP_DISTANCES",
        PrimitiveIndex = "PRIMITIVE_INDEX",
        DualSourceBlending = "DUAL_SOURCE_BLENDING",
        ShaderBarycentrics = "SHADER_BARYCENTRICS",
        ShaderEarlyDepthTest = "SHADER_EARLY_DEPTH_TEST",
        Multiview = "MULTIVIEW",
        AddressModeClampToBorder = "ADDRESS_MODE_CLAMP_TO_BORDER",
        TextureFormat16bitNorm = "TEXTURE_FORMAT_16BIT_NORM",
        TextureAdapterSpecificFormatFeatures = "TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES",
    }
}

named_enum! {
    /// A field of `wgpu::Limits`.
    WgpuLimit {
        MaxImmediateSize = "max_immediate_size",
        MaxSamplersPerShaderStage = "max_samplers_per_shader_stage",
        MaxSampledTexturesPerShaderStage = "max_sampled_textures_per_shader_stage",
        MaxStorageTexturesPerShaderStage = "max_storage_textures_per_shader_stage",
        MaxStorageTexturesInVertexStage = "max_storage_textures_in_vertex_stage",
        MaxStorageTexturesInFragmentStage = "max_storage_textures_in_fragment_stage",
        MaxStorageBuffersPerShaderStage = "max_storage_buffers_per_shader_stage",
        MaxStorageBuffersInVertexStage = "max_storage_buffers_in_vertex_stage",
        MaxStorageBuffersInFragmentStage = "max_storage_buffers_in_fragment_stage",
        MaxBuffersAndAccelerationStructuresPerShaderStage = "max_buffers_and_acceleration_structures_per_shader_stage",
        MaxComputeWorkgroupStorageSize = "max_compute_workgroup_storage_size",
        MaxComputeInvocationsPerWorkgroup = "max_compute_invocations_per_workgroup",
        MaxComputeWorkgroupSizeX = "max_compute_workgroup_size_x",
        MaxVertexAttributes = "max_vertex_attributes",
        MaxInterStageShaderVariables = "max_inter_stage_shader_variables",
        MaxColorAttachments = "max_color_attachments",
    }
}

impl WgpuLimit {
    /// Its value in `Limits::default()`.
    pub fn default_value(self) -> u32 {
        use WgpuLimit::*;
        match self {
            MaxImmediateSize => 0,
            MaxStorageTexturesPerShaderStage | MaxStorageTexturesInVertexStage | MaxStorageTexturesInFragmentStage => 4,
            MaxStorageBuffersPerShaderStage
            | MaxStorageBuffersInVertexStage
            | MaxStorageBuffersInFragmentStage
            | MaxColorAttachments => 8,
            MaxSamplersPerShaderStage
            | MaxSampledTexturesPerShaderStage
            | MaxVertexAttributes
            | MaxInterStageShaderVariables => 16,
            MaxBuffersAndAccelerationStructuresPerShaderStage => 28,
            MaxComputeInvocationsPerWorkgroup | MaxComputeWorkgroupSizeX => 256,
            MaxComputeWorkgroupStorageSize => 16384,
        }
    }
}

record! {
    /// How far one of wgpu's limits must reach.
    WgpuLimitNeed {
        /// The limit.
        pub limit: WgpuLimit,
        /// It must be at least this.
        pub value: u32,
    }
}

named_enum! {
    /// How a module uses a texture or sampler, as wgpu's layout must state it.
    Access {
        /// A filterable texture, or a filtering sampler.
        Filter = "filter",
        /// A texture that need not be filterable, a sampler that does not filter, or a read-only storage texture.
        Read = "read",
        /// A write-only storage texture.
        Write = "write",
        /// A storage texture that is read and written.
        ReadWrite = "read_write",
    }
}
