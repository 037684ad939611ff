//! Where each feature lies in Vulkan's structs, to ask a device for it and to enable it.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::mem::offset_of;
use std::ops::Deref;

use ash::vk::{self, TaggedStructure};

/// Those of `ash`, and one that is newer.
mod structs {
    pub use ash::vk::*;

    #[repr(C)]
    pub struct PhysicalDeviceShaderBfloat16FeaturesKHR {
        header: BaseOutStructure<'static>,
        pub shader_bfloat16_type: Bool32,
        shader_bfloat16_dot_product: Bool32,
        pub shader_bfloat16_cooperative_matrix: Bool32,
    }

    impl PhysicalDeviceShaderBfloat16FeaturesKHR {
        pub const STRUCTURE_TYPE: StructureType = StructureType::from_raw(1_000_141_000);
    }
}

/// A `VkBool32` in a struct of a chain.
#[derive(Clone, Copy)]
struct Member {
    s_type: vk::StructureType,
    struct_size: usize,
    offset: usize,
}

macro_rules! member {
    ($type:ident, $($field:ident).+) => {
        Member {
            s_type: structs::$type::STRUCTURE_TYPE,
            struct_size: size_of::<structs::$type>(),
            offset: offset_of!(structs::$type, $($field).+),
        }
    };
}

pub(super) struct Feature {
    pub name: &'static str,
    /// The extension that brings it, and the minor version of Vulkan that does without.
    pub extension: Option<&'static str>,
    core_since: u32,
    /// Its own struct first, then the one that gathers all of a version's features. A chain may hold only one of them.
    members: &'static [Member],
}

const NEVER: u32 = u32::MAX;

macro_rules! features {
    (
        core { $($core_name:literal $core_field:ident)* }
        $($type:ident $(or $gathered:ident)? ($extension:expr, $since:expr) $members:tt)*
    ) => {
        const GROUPS: &[&[Feature]] = &[
            &[$(Feature {
                name: $core_name,
                extension: None,
                core_since: 0,
                members: &[member!(PhysicalDeviceFeatures2, features.$core_field)],
            }),*],
            $(features!(@group [$type $($gathered)?] $extension, $since, $members)),*
        ];
    };
    (@group $types:tt $extension:expr, $since:expr, { $($name:literal $field:ident)* }) => {
        &[$(Feature { name: $name, extension: $extension, core_since: $since, members: features!(@members $types $field) }),*]
    };
    (@members [$($type:ident)*] $field:ident) => { &[$(member!($type, $field)),*] };
}

features! {
    core {
        "shaderInt16" shader_int16
        "shaderInt64" shader_int64
        "vertexPipelineStoresAndAtomics" vertex_pipeline_stores_and_atomics
        "fragmentStoresAndAtomics" fragment_stores_and_atomics
        "shaderClipDistance" shader_clip_distance
        "multiViewport" multi_viewport
        "geometryShader" geometry_shader
        "sampleRateShading" sample_rate_shading
        "dualSrcBlend" dual_src_blend
        "imageCubeArray" image_cube_array
        "shaderImageGatherExtended" shader_image_gather_extended
        "shaderResourceMinLod" shader_resource_min_lod
        "shaderStorageImageExtendedFormats" shader_storage_image_extended_formats
        "shaderStorageImageReadWithoutFormat" shader_storage_image_read_without_format
        "shaderStorageImageWriteWithoutFormat" shader_storage_image_write_without_format
        "samplerAnisotropy" sampler_anisotropy
        "tessellationShader" tessellation_shader
        "largePoints" large_points
        "shaderSampledImageArrayDynamicIndexing" shader_sampled_image_array_dynamic_indexing
        "shaderStorageImageArrayDynamicIndexing" shader_storage_image_array_dynamic_indexing
        "shaderTessellationAndGeometryPointSize" shader_tessellation_and_geometry_point_size
    }
    PhysicalDevice16BitStorageFeatures or PhysicalDeviceVulkan11Features (None, 1) {
        "storageBuffer16BitAccess" storage_buffer16_bit_access
    }
    PhysicalDeviceShaderDrawParametersFeatures or PhysicalDeviceVulkan11Features (None, 1) {
        "shaderDrawParameters" shader_draw_parameters
    }
    PhysicalDeviceMultiviewFeatures or PhysicalDeviceVulkan11Features (None, 1) {
        "multiview" multiview
        "multiviewTessellationShader" multiview_tessellation_shader
    }
    PhysicalDeviceShaderFloat16Int8Features or PhysicalDeviceVulkan12Features (Some("VK_KHR_shader_float16_int8"), 2) {
        "shaderInt8" shader_int8
        "shaderFloat16" shader_float16
    }
    PhysicalDevice8BitStorageFeatures or PhysicalDeviceVulkan12Features (Some("VK_KHR_8bit_storage"), 2) {
        "storageBuffer8BitAccess" storage_buffer8_bit_access
    }
    PhysicalDeviceBufferDeviceAddressFeatures or PhysicalDeviceVulkan12Features (Some("VK_KHR_buffer_device_address"), 2) {
        "bufferDeviceAddress" buffer_device_address
    }
    PhysicalDeviceShaderAtomicInt64Features or PhysicalDeviceVulkan12Features (Some("VK_KHR_shader_atomic_int64"), 2) {
        "shaderBufferInt64Atomics" shader_buffer_int64_atomics
        "shaderSharedInt64Atomics" shader_shared_int64_atomics
    }
    PhysicalDeviceVulkanMemoryModelFeatures or PhysicalDeviceVulkan12Features (Some("VK_KHR_vulkan_memory_model"), 2) {
        "vulkanMemoryModel" vulkan_memory_model
        "vulkanMemoryModelDeviceScope" vulkan_memory_model_device_scope
    }
    PhysicalDeviceDescriptorIndexingFeatures or PhysicalDeviceVulkan12Features (Some("VK_EXT_descriptor_indexing"), 2) {
        "shaderSampledImageArrayNonUniformIndexing" shader_sampled_image_array_non_uniform_indexing
        "shaderStorageImageArrayNonUniformIndexing" shader_storage_image_array_non_uniform_indexing
        "shaderUniformTexelBufferArrayNonUniformIndexing" shader_uniform_texel_buffer_array_non_uniform_indexing
        "shaderStorageTexelBufferArrayNonUniformIndexing" shader_storage_texel_buffer_array_non_uniform_indexing
        "shaderUniformTexelBufferArrayDynamicIndexing" shader_uniform_texel_buffer_array_dynamic_indexing
        "shaderStorageTexelBufferArrayDynamicIndexing" shader_storage_texel_buffer_array_dynamic_indexing
        "runtimeDescriptorArray" runtime_descriptor_array
        "descriptorBindingPartiallyBound" descriptor_binding_partially_bound
    }
    PhysicalDeviceVulkan12Features (None, 2) {
        "shaderOutputLayer" shader_output_layer
        "shaderOutputViewportIndex" shader_output_viewport_index
        "samplerFilterMinmax" sampler_filter_minmax
    }
    PhysicalDeviceSubgroupSizeControlFeatures or PhysicalDeviceVulkan13Features (Some("VK_EXT_subgroup_size_control"), 3) {
        "subgroupSizeControl" subgroup_size_control
        "computeFullSubgroups" compute_full_subgroups
    }
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures or PhysicalDeviceVulkan13Features
        (Some("VK_EXT_shader_demote_to_helper_invocation"), 3) {
        "shaderDemoteToHelperInvocation" shader_demote_to_helper_invocation
    }
    PhysicalDeviceShaderAtomicFloatFeaturesEXT (Some("VK_EXT_shader_atomic_float"), NEVER) {
        "shaderBufferFloat32Atomics" shader_buffer_float32_atomics
        "shaderBufferFloat32AtomicAdd" shader_buffer_float32_atomic_add
        "shaderSharedFloat32Atomics" shader_shared_float32_atomics
        "shaderSharedFloat32AtomicAdd" shader_shared_float32_atomic_add
    }
    PhysicalDeviceFragmentShaderBarycentricFeaturesKHR (Some("VK_KHR_fragment_shader_barycentric"), NEVER) {
        "fragmentShaderBarycentric" fragment_shader_barycentric
    }
    PhysicalDeviceFragmentShaderInterlockFeaturesEXT (Some("VK_EXT_fragment_shader_interlock"), NEVER) {
        "fragmentShaderPixelInterlock" fragment_shader_pixel_interlock
    }
    PhysicalDeviceAccelerationStructureFeaturesKHR (Some("VK_KHR_acceleration_structure"), NEVER) {
        "accelerationStructure" acceleration_structure
    }
    PhysicalDeviceRayQueryFeaturesKHR (Some("VK_KHR_ray_query"), NEVER) {
        "rayQuery" ray_query
    }
    PhysicalDeviceMeshShaderFeaturesEXT (Some("VK_EXT_mesh_shader"), NEVER) {
        "meshShader" mesh_shader
        "taskShader" task_shader
        "multiviewMeshShader" multiview_mesh_shader
    }
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR (Some("VK_KHR_shader_maximal_reconvergence"), NEVER) {
        "shaderMaximalReconvergence" shader_maximal_reconvergence
    }
    PhysicalDeviceCooperativeMatrixFeaturesKHR (Some("VK_KHR_cooperative_matrix"), NEVER) {
        "cooperativeMatrix" cooperative_matrix
    }
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR (Some("VK_KHR_workgroup_memory_explicit_layout"), NEVER) {
        "workgroupMemoryExplicitLayout" workgroup_memory_explicit_layout
        "workgroupMemoryExplicitLayout8BitAccess" workgroup_memory_explicit_layout8_bit_access
        "workgroupMemoryExplicitLayout16BitAccess" workgroup_memory_explicit_layout16_bit_access
    }
    PhysicalDeviceShaderBfloat16FeaturesKHR (Some("VK_KHR_shader_bfloat16"), NEVER) {
        "shaderBFloat16Type" shader_bfloat16_type
        "shaderBFloat16CooperativeMatrix" shader_bfloat16_cooperative_matrix
    }
    PhysicalDeviceRobustness2FeaturesEXT (Some("VK_EXT_robustness2"), NEVER) {
        "nullDescriptor" null_descriptor
    }
}

/// Every feature that a module or this library can need.
pub(super) fn all() -> impl Iterator<Item = &'static Feature> {
    GROUPS.iter().copied().flatten()
}

impl Feature {
    /// Whether every device of Vulkan 1.`minor` knows it without an extension.
    pub fn is_core_in(&self, minor: u32) -> bool {
        self.core_since <= minor
    }

    /// # Safety
    ///
    /// The device is the instance's, both have Vulkan 1.1, and the device knows the feature's struct.
    pub unsafe fn is_offered(&self, instance: &ash::Instance, physical: vk::PhysicalDevice) -> bool {
        let member = self.members[0];
        let mut own = Zeroed::new(member);
        let mut head = vk::PhysicalDeviceFeatures2::default();
        let is_in_head = member.s_type == head.s_type;
        if !is_in_head {
            head.p_next = own.as_ptr().cast();
        }
        // SAFETY: the chain is valid, and the member lies within the struct of its type.
        unsafe {
            instance.get_physical_device_features2(physical, &mut head);
            let holder = if is_in_head { (&raw mut head).cast() } else { own.as_ptr() };
            holder.byte_add(member.offset).cast::<vk::Bool32>().read() == vk::TRUE
        }
    }
}

/// A feature struct with nothing on. Its place does not change when it is moved.
struct Zeroed(Vec<u64>);

impl Zeroed {
    fn new(member: Member) -> Self {
        let mut zeroed = Self(vec![0; member.struct_size.div_ceil(8)]);
        // SAFETY: every struct of a chain starts with this header, and needs no alignment above 8.
        unsafe { (*zeroed.as_ptr()).s_type = member.s_type };
        zeroed
    }

    fn as_ptr(&mut self) -> *mut vk::BaseOutStructure<'static> {
        self.0.as_mut_ptr().cast()
    }
}

/// A `VkDeviceCreateInfo` with what the shaders need, to which it dereferences. It owns what was added.
pub struct DeviceInfo<'a> {
    info: vk::DeviceCreateInfo<'a>,
    structs: Vec<Zeroed>,
    _names: (Vec<CString>, Vec<*const c_char>),
}

impl<'a> Deref for DeviceInfo<'a> {
    type Target = vk::DeviceCreateInfo<'a>;

    fn deref(&self) -> &Self::Target {
        &self.info
    }
}

impl<'a> DeviceInfo<'a> {
    /// # Safety
    ///
    /// `info` is valid, and the structs of its chain may be written.
    pub(super) unsafe fn new(
        mut info: vk::DeviceCreateInfo<'a>,
        features: &BTreeSet<String>,
        extensions: &BTreeSet<String>,
    ) -> Self {
        // SAFETY: `info` has that many names.
        let given = |at| unsafe { CStr::from_ptr(info.pp_enabled_extension_names.add(at).read()) }.to_owned();
        let mut names: Vec<CString> = (0..info.enabled_extension_count as usize).map(given).collect();
        names.extend(extensions.iter().filter_map(|name| CString::new(name.as_str()).ok()));
        names.sort();
        names.dedup();
        let pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        info.enabled_extension_count = pointers.len() as u32;
        info.pp_enabled_extension_names = pointers.as_ptr();
        let mut this = Self { info, structs: Vec::new(), _names: (names, pointers) };

        // SAFETY: the caller vouches for the chain, and what is added to it is valid.
        unsafe {
            if let Some(&core) = this.info.p_enabled_features.as_ref() {
                this.info.p_enabled_features = std::ptr::null();
                (*this.push(GROUPS[0][0].members[0]).cast::<vk::PhysicalDeviceFeatures2>()).features = core;
            }
            // Those that only a gathering struct holds go first, so that the others then find it in the chain.
            let mut wanted: Vec<&Feature> = all().filter(|feature| features.contains(feature.name)).collect();
            wanted.sort_by_key(|feature| feature.members.len());
            for feature in wanted {
                let found = feature.members.iter().find_map(|member| Some((this.find(member.s_type)?, member.offset)));
                let (holder, offset) =
                    found.unwrap_or_else(|| (this.push(feature.members[0]), feature.members[0].offset));
                holder.byte_add(offset).cast::<vk::Bool32>().write(vk::TRUE);
            }
            // Beside this struct, Vulkan demands the features that these extensions became.
            if let Some(gathered) = this.find(vk::PhysicalDeviceVulkan12Features::STRUCTURE_TYPE) {
                let gathered = &mut *gathered.cast::<vk::PhysicalDeviceVulkan12Features>();
                let is_on = |extension: &str| vk::Bool32::from(extensions.contains(extension));
                gathered.descriptor_indexing |= is_on("VK_EXT_descriptor_indexing");
                gathered.sampler_filter_minmax |= is_on("VK_EXT_sampler_filter_minmax");
                gathered.shader_output_layer |= is_on("VK_EXT_shader_viewport_index_layer");
                gathered.shader_output_viewport_index |= is_on("VK_EXT_shader_viewport_index_layer");
            }
        }
        this
    }

    /// # Safety
    ///
    /// The chain is valid.
    unsafe fn find(&self, s_type: vk::StructureType) -> Option<*mut vk::BaseOutStructure<'static>> {
        let mut next = self.info.p_next.cast_mut().cast::<vk::BaseOutStructure>();
        // SAFETY: each struct of a chain starts with this header.
        unsafe {
            while !next.is_null() && (*next).s_type != s_type {
                next = (*next).p_next;
            }
        }
        (!next.is_null()).then_some(next)
    }

    fn push(&mut self, member: Member) -> *mut vk::BaseOutStructure<'static> {
        let mut added = Zeroed::new(member);
        let pointer = added.as_ptr();
        // SAFETY: it points to the new struct's header.
        unsafe { (*pointer).p_next = self.info.p_next.cast_mut().cast() };
        self.info.p_next = pointer.cast();
        self.structs.push(added);
        pointer
    }
}

#[cfg(all(test, feature = "core"))]
#[test]
fn every_feature_of_reflection_is_known() {
    for feature in m2v_core::Feature::ALL {
        assert!(all().any(|known| known.name == feature.name()), "{feature:?}");
    }
}
