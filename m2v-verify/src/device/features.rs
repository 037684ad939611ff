//! Compares a module's requirements with the device, and enables exactly those.

use std::collections::BTreeSet;
use std::ffi::CString;

use ash::vk;
use m2v_core::reflect::{Limit, Property, Stage};
use m2v_core::{Feature, Shader};

use super::error::{During, Error, Unmet};
use super::instance::Instance;
use super::matrices::{self, BFloat16Features};
use super::stage::{self, Bindable};

const ROBUSTNESS_2: &str = "VK_EXT_robustness2";

/// What tells one logical device from another.
#[derive(PartialEq)]
pub(super) struct Needs {
    pub version: u32,
    pub features: BTreeSet<Feature>,
    extensions: BTreeSet<String>,
    /// The host's choice, which no reflection lists.
    null_descriptors: bool,
}

impl Needs {
    pub fn of(stages: &[Bindable]) -> Self {
        let requirements = || stages.iter().map(|stage| &stage.shader.reflection.requires);
        let null_descriptors = stages.iter().any(|stage| !stage.arguments.null_textures.is_empty());
        let extensions = requirements().flat_map(|requires| requires.extensions.iter().cloned());
        Self {
            version: stages.iter().map(|stage| vulkan_version(stage.shader)).fold(vk::API_VERSION_1_1, u32::max),
            features: requirements().flat_map(|requires| requires.features.iter().copied()).collect(),
            extensions: extensions.chain(null_descriptors.then(|| ROBUSTNESS_2.into())).collect(),
            null_descriptors,
        }
    }

    pub fn create_device(&self, instance: &Instance) -> Result<ash::Device, Error> {
        // SAFETY: a query.
        let offered = unsafe { instance.raw.get_physical_device_features(instance.physical) };
        // This serves a draw's own state, and lets no module do anything more.
        let mut core =
            vk::PhysicalDeviceFeatures { independent_blend: offered.independent_blend, ..Default::default() };
        let mut structs = feature_structs(self.version);
        for feature in &self.features {
            let extended = structs.iter_mut().find_map(|members| members.member(feature.name()));
            *core.member(feature.name()).or(extended).ok_or(Unmet::Feature(*feature))? = vk::TRUE;
        }
        structs.retain_mut(|members| self.features.iter().any(|feature| members.member(feature.name()).is_some()));
        if self.null_descriptors {
            if !has_feature(instance, "nullDescriptor") {
                return Err(Unmet::Extension(ROBUSTNESS_2.into()).into());
            }
            structs.push(Box::new(vk::PhysicalDeviceRobustness2FeaturesEXT::default().null_descriptor(true)));
        }

        let names: Vec<_> = self.extensions.iter().filter_map(|name| CString::new(name.as_str()).ok()).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let queues =
            [vk::DeviceQueueCreateInfo::default().queue_family_index(instance.queue_family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
        let info =
            structs.iter_mut().fold(info.enabled_features(&core), |info, members| info.push_next(&mut **members));
        // SAFETY: `info` and what it points to outlive the call.
        unsafe { instance.raw.create_device(instance.physical, &info, None) }.during("vkCreateDevice")
    }
}

/// The oldest Vulkan that accepts the module's version of SPIR-V.
pub(super) fn vulkan_version(shader: &Shader) -> u32 {
    match shader.words.get(1).map_or(0, |version| version >> 8 & 0xff) {
        0..=3 => vk::API_VERSION_1_1,
        4 | 5 => vk::API_VERSION_1_2,
        _ => vk::API_VERSION_1_3,
    }
}

/// The first requirement of the module that the device does not meet.
pub(super) fn check(instance: &Instance, shader: &Shader) -> Result<(), Unmet> {
    let requires = &shader.reflection.requires;
    if instance.properties.api_version < instance.version {
        return Err(Unmet::MinorVersion(vk::api_version_minor(instance.version)));
    }
    // What subgroups a device has says best why it cannot run a native form.
    check_subgroups(instance, shader.reflection.stage, requires.subgroup_operations, requires.subgroup_size)?;
    if let Some(name) = requires.extensions.iter().find(|name| !instance.extensions.contains(name)) {
        return Err(Unmet::Extension(name.clone()));
    }
    if let Some(&feature) = requires.features.iter().find(|feature| !has_feature(instance, feature.name())) {
        return Err(Unmet::Feature(feature));
    }
    if let Some(&property) = requires.properties.iter().find(|&&property| !has_property(instance, property)) {
        return Err(Unmet::Property(property));
    }
    matrices::check(instance, &requires.matrix_shapes)?;
    let is_met = |limit: Limit, value| offered(instance, limit).is_some_and(|offered| limit.allows(offered, value));
    match requires.limits.iter().find(|need| !is_met(need.limit, need.value)) {
        Some(need) => Err(Unmet::ReflectedLimit(need.limit, need.value)),
        None => Ok(()),
    }
}

fn has_property(instance: &Instance, property: Property) -> bool {
    let mut float_controls: vk::PhysicalDeviceFloatControlsProperties = instance.property();
    match property {
        Property::DenormBehaviorIndependence => {
            float_controls.denorm_behavior_independence != vk::ShaderFloatControlsIndependence::NONE
        }
        Property::SubgroupQuadOperationsInAllStages => {
            instance.property::<vk::PhysicalDeviceSubgroupProperties>().quad_operations_in_all_stages == vk::TRUE
        }
        _ => float_controls.has(property.name()),
    }
}

/// The device's value of a limit.
fn offered(instance: &Instance, limit: Limit) -> Option<i64> {
    let core = &instance.properties.limits;
    let mesh = || instance.property::<vk::PhysicalDeviceMeshShaderPropertiesEXT>();
    let rays = || instance.property::<vk::PhysicalDeviceAccelerationStructurePropertiesKHR>();
    let subgroups = || instance.property::<vk::PhysicalDeviceSubgroupSizeControlProperties>();
    Some(i64::from(match limit {
        Limit::MinTexelOffset => return Some(core.min_texel_offset.into()),
        Limit::MinTexelGatherOffset => return Some(core.min_texel_gather_offset.into()),
        Limit::MaxTexelOffset => core.max_texel_offset,
        Limit::MaxTexelGatherOffset => core.max_texel_gather_offset,
        Limit::MaxPushConstantsSize => core.max_push_constants_size,
        Limit::MaxPerStageDescriptorSamplers => core.max_per_stage_descriptor_samplers,
        Limit::MaxPerStageDescriptorStorageBuffers => core.max_per_stage_descriptor_storage_buffers,
        Limit::MaxPerStageDescriptorSampledImages => core.max_per_stage_descriptor_sampled_images,
        Limit::MaxPerStageDescriptorStorageImages => core.max_per_stage_descriptor_storage_images,
        Limit::MaxPerStageDescriptorInputAttachments => core.max_per_stage_descriptor_input_attachments,
        Limit::MaxPerStageDescriptorAccelerationStructures => rays().max_per_stage_descriptor_acceleration_structures,
        Limit::MaxPerStageResources => core.max_per_stage_resources,
        Limit::MaxVertexInputAttributes => core.max_vertex_input_attributes,
        Limit::MaxFragmentOutputAttachments => core.max_fragment_output_attachments,
        Limit::MaxFragmentCombinedOutputResources => core.max_fragment_combined_output_resources,
        Limit::MaxMeshOutputVertices => mesh().max_mesh_output_vertices,
        Limit::MaxMeshOutputPrimitives => mesh().max_mesh_output_primitives,
        Limit::MaxTaskPayloadSize => mesh().max_task_payload_size,
        Limit::MaxComputeWorkgroupSubgroups => subgroups().max_compute_workgroup_subgroups,
        _ => return None,
    }))
}

fn check_subgroups(instance: &Instance, stage: Stage, operations: u32, size: Option<u32>) -> Result<(), Unmet> {
    let stage = stage::flags(stage);
    let subgroup: vk::PhysicalDeviceSubgroupProperties = instance.property();
    let offered = if subgroup.supported_stages.contains(stage) { subgroup.supported_operations.as_raw() } else { 0 };
    if operations & !offered != 0 {
        return Err(Unmet::SubgroupOperations(operations & !offered));
    }
    let Some(size) = size else { return Ok(()) };
    let control: vk::PhysicalDeviceSubgroupSizeControlProperties = instance.property();
    let sizes = control.min_subgroup_size..=control.max_subgroup_size;
    if sizes.contains(&size) && control.required_subgroup_size_stages.contains(stage) {
        Ok(())
    } else {
        Err(Unmet::SubgroupSize(size))
    }
}

fn has_feature(instance: &Instance, name: &str) -> bool {
    let mut structs = feature_structs(instance.version);
    structs.retain_mut(|members| members.member(name).is_some());
    let mut chain =
        structs.iter_mut().fold(vk::PhysicalDeviceFeatures2::default(), |chain, next| chain.push_next(&mut **next));
    // SAFETY: the chain is valid, and Vulkan 1.1 has the command.
    unsafe { instance.raw.get_physical_device_features2(instance.physical, &mut chain) };
    chain.features.has(name) || structs.iter_mut().any(|members| members.has(name))
}

/// A struct of `VkBool32`s, which reflection names as the specification spells them.
trait Members {
    fn member(&mut self, name: &str) -> Option<&mut vk::Bool32>;

    fn has(&mut self, name: &str) -> bool {
        self.member(name).is_some_and(|value| *value == vk::TRUE)
    }
}

trait FeatureStruct: Members + vk::ExtendsDeviceCreateInfo + vk::ExtendsPhysicalDeviceFeatures2 {}
impl<T: Members + vk::ExtendsDeviceCreateInfo + vk::ExtendsPhysicalDeviceFeatures2> FeatureStruct for T {}

fn same_name(snake_case: &str, camel_case: &str) -> bool {
    snake_case.bytes().filter(|&byte| byte != b'_').eq(camel_case.bytes().map(|byte| byte.to_ascii_lowercase()))
}

macro_rules! members {
    ($($type:ty { $($field:ident)* })*) => {$(
        impl Members for $type {
            fn member(&mut self, name: &str) -> Option<&mut vk::Bool32> {
                $(if same_name(stringify!($field), name) {
                    return Some(&mut self.$field);
                })*
                None
            }
        }
    )*};
}

macro_rules! feature_structs {
    ($($function:ident: [$($type:ident { $($field:ident)* })*])*) => {$(
        members!($(vk::$type<'static> { $($field)* })*);

        fn $function() -> Vec<Box<dyn FeatureStruct>> {
            vec![$(Box::new(vk::$type::default())),*]
        }
    )*};
}

members! {
    vk::PhysicalDeviceFeatures {
        shader_int16 shader_int64 shader_clip_distance shader_cull_distance image_cube_array independent_blend
        geometry_shader sample_rate_shading dual_src_blend multi_viewport sampler_anisotropy large_points
        vertex_pipeline_stores_and_atomics fragment_stores_and_atomics shader_image_gather_extended
        shader_storage_image_extended_formats shader_storage_image_multisample shader_resource_min_lod
        shader_storage_image_read_without_format shader_storage_image_write_without_format
        shader_sampled_image_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
        shader_storage_buffer_array_dynamic_indexing tessellation_shader shader_tessellation_and_geometry_point_size
    }
    BFloat16Features { shader_bfloat16_type shader_bfloat16_cooperative_matrix }
    vk::PhysicalDeviceFloatControlsProperties<'static> {
        shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_flush_to_zero_float32
    }
}

feature_structs! {
    of_any_version: [
        PhysicalDevice16BitStorageFeatures { storage_buffer16_bit_access storage_input_output16 }
        PhysicalDeviceShaderDrawParametersFeatures { shader_draw_parameters }
        PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control compute_full_subgroups }
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures { shader_demote_to_helper_invocation }
        PhysicalDeviceImageRobustnessFeatures { robust_image_access }
        PhysicalDeviceMaintenance4Features { maintenance4 }
        PhysicalDeviceRobustness2FeaturesEXT { robust_image_access2 null_descriptor }
        PhysicalDeviceShaderAtomicFloatFeaturesEXT {
            shader_buffer_float32_atomics shader_buffer_float32_atomic_add
            shader_shared_float32_atomics shader_shared_float32_atomic_add
        }
        PhysicalDeviceShaderImageAtomicInt64FeaturesEXT { shader_image_int64_atomics }
        PhysicalDeviceFragmentShaderBarycentricFeaturesKHR { fragment_shader_barycentric }
        PhysicalDeviceFragmentShaderInterlockFeaturesEXT { fragment_shader_pixel_interlock fragment_shader_sample_interlock }
        PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT { rasterization_order_color_attachment_access }
        PhysicalDeviceMultiviewFeatures { multiview multiview_tessellation_shader }
        PhysicalDeviceMeshShaderFeaturesEXT { mesh_shader task_shader multiview_mesh_shader }
        PhysicalDeviceAccelerationStructureFeaturesKHR { acceleration_structure }
        PhysicalDeviceRayQueryFeaturesKHR { ray_query }
        PhysicalDeviceCooperativeMatrixFeaturesKHR { cooperative_matrix }
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR { shader_maximal_reconvergence }
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR {
            workgroup_memory_explicit_layout workgroup_memory_explicit_layout8_bit_access
            workgroup_memory_explicit_layout16_bit_access
        }
    ]
    of_vulkan_1_1: [
        PhysicalDeviceShaderFloat16Int8Features { shader_float16 shader_int8 }
        PhysicalDevice8BitStorageFeatures { storage_buffer8_bit_access }
        PhysicalDeviceBufferDeviceAddressFeatures { buffer_device_address }
        PhysicalDeviceShaderAtomicInt64Features { shader_buffer_int64_atomics shader_shared_int64_atomics }
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types }
        PhysicalDeviceDescriptorIndexingFeatures {
            shader_sampled_image_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_dynamic_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing shader_storage_texel_buffer_array_non_uniform_indexing
            runtime_descriptor_array descriptor_binding_partially_bound
        }
    ]
    of_vulkan_1_2: [
        PhysicalDeviceVulkan12Features {
            shader_float16 shader_int8 storage_buffer8_bit_access buffer_device_address
            shader_buffer_int64_atomics shader_shared_int64_atomics shader_subgroup_extended_types
            shader_sampled_image_array_non_uniform_indexing shader_storage_image_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_dynamic_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing shader_storage_texel_buffer_array_non_uniform_indexing
            vulkan_memory_model vulkan_memory_model_device_scope
            shader_output_layer shader_output_viewport_index sampler_filter_minmax sampler_mirror_clamp_to_edge
            subgroup_broadcast_dynamic_id runtime_descriptor_array descriptor_binding_partially_bound
        }
    ]
}

/// `VkPhysicalDeviceVulkan12Features` may not share a chain with the structs that it gathers.
fn feature_structs(version: u32) -> Vec<Box<dyn FeatureStruct>> {
    let mut structs = of_any_version();
    structs.push(Box::new(BFloat16Features::default()));
    structs.extend(if version < vk::API_VERSION_1_2 { of_vulkan_1_1() } else { of_vulkan_1_2() });
    structs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reflected_name_is_a_member_of_a_vulkan_struct() {
        for name in Feature::ALL.iter().map(|feature| feature.name()) {
            let in_core = vk::PhysicalDeviceFeatures::default().member(name).is_some();
            let extended =
                feature_structs(vk::API_VERSION_1_2).iter_mut().any(|members| members.member(name).is_some());
            assert!(in_core || extended, "{name}");
        }
        let others = [Property::DenormBehaviorIndependence, Property::SubgroupQuadOperationsInAllStages];
        for name in Property::ALL.iter().filter(|property| !others.contains(property)).map(|property| property.name()) {
            assert!(vk::PhysicalDeviceFloatControlsProperties::default().member(name).is_some(), "{name}");
        }
    }
}
