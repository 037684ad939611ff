//! What a physical device offers, and whether that is enough for a module.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use ash::vk;

use super::{failed, features};
use crate::description::{Form, LimitNeed, MatrixShape, Stage};
use crate::error::{ErrorKind, Result, within};
use crate::specialization::Values;

/// What a physical device offers of all that a shader can need, by the names in Vulkan's specification.
///
/// [`Needs::of`](super::Needs::of) asks for it itself. Take things out of one, or lower its limits, to keep the library
/// from using them, or to see how your shaders would fare on a lesser device.
#[derive(Clone, Debug)]
pub struct Support {
    /// Its `apiVersion`.
    pub version: u32,
    /// The features that it has.
    pub features: BTreeSet<String>,
    /// The properties that are true of it.
    pub properties: BTreeSet<String>,
    /// Its extensions.
    pub extensions: BTreeSet<String>,
    /// Its limits. Of a threadgroup's size it has the first axis, along which a module lays out all its threads.
    pub limits: BTreeMap<String, i64>,
    /// `maxComputeWorkGroupCount`.
    pub max_group_count: [u32; 3],
    /// `minSubgroupSize..=maxSubgroupSize`.
    pub subgroup_sizes: RangeInclusive<u32>,
    /// `subgroupSupportedOperations`.
    pub subgroup_operations: u32,
    /// `subgroupSupportedStages`.
    pub subgroup_stages: u32,
    /// `requiredSubgroupSizeStages`.
    pub subgroup_size_stages: u32,
    /// The products that its subgroups can do with cooperative matrices.
    pub matrix_shapes: Vec<MatrixShape>,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
}

/// The structs that extend `VkPhysicalDeviceProperties2`. One that the device does not know stays zero.
#[derive(Default)]
struct Properties {
    core: vk::PhysicalDeviceLimits,
    subgroups: vk::PhysicalDeviceSubgroupProperties<'static>,
    sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    mesh: vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>,
    rays: vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
}

impl Support {
    /// Asks a device.
    ///
    /// # Safety
    ///
    /// The instance came from `entry`, with an `apiVersion` of 1.1 or later, and `physical` is one of its devices.
    pub unsafe fn of(entry: &ash::Entry, instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: these are queries, each of a struct that the device's version or extensions show it to know.
        unsafe {
            let core = instance.get_physical_device_properties(physical);
            let minor = vk::api_version_minor(core.api_version);
            if minor < 1 {
                return Err(ErrorKind::MissingVersion { minor: 1 }.into());
            }
            let listed = instance.enumerate_device_extension_properties(physical);
            let listed = listed.map_err(failed("vkEnumerateDeviceExtensionProperties"))?;
            let names = listed.iter().filter_map(|extension| extension.extension_name_as_c_str().ok());
            let extensions: BTreeSet<String> = names.map(|name| name.to_string_lossy().into_owned()).collect();

            let features = features::all().filter(|feature| {
                (feature.is_core_in(minor) || feature.extension.is_some_and(|name| extensions.contains(name)))
                    && feature.is_offered(instance, physical)
            });
            let features: BTreeSet<String> = features.map(|feature| feature.name.to_owned()).collect();

            let mut all = Properties { core: core.limits, ..Properties::default() };
            let optional: [(bool, &mut dyn vk::ExtendsPhysicalDeviceProperties2); 5] = [
                (true, &mut all.subgroups),
                (minor >= 3 || extensions.contains("VK_EXT_subgroup_size_control"), &mut all.sizes),
                (minor >= 2 || extensions.contains("VK_KHR_shader_float_controls"), &mut all.floats),
                (extensions.contains("VK_EXT_mesh_shader"), &mut all.mesh),
                (extensions.contains("VK_KHR_acceleration_structure"), &mut all.rays),
            ];
            for (_, part) in optional.into_iter().filter(|(is_known, _)| *is_known) {
                let mut head = vk::PhysicalDeviceProperties2::default().push_next(part);
                instance.get_physical_device_properties2(physical, &mut head);
            }

            let mut matrix_shapes = Vec::new();
            if features.contains("cooperativeMatrix") {
                let listed = ash::khr::cooperative_matrix::Instance::new(entry, instance);
                let listed = listed.get_physical_device_cooperative_matrix_properties(physical);
                let listed = listed.map_err(failed("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"))?;
                matrix_shapes.extend(listed.iter().filter_map(matrix_shape));
            }
            Ok(Self {
                version: core.api_version,
                features,
                properties: all.flags(),
                extensions,
                limits: all.limits(),
                max_group_count: core.limits.max_compute_work_group_count,
                subgroup_sizes: all.sizes.min_subgroup_size..=all.sizes.max_subgroup_size,
                subgroup_operations: all.subgroups.supported_operations.as_raw(),
                subgroup_stages: all.subgroups.supported_stages.as_raw(),
                subgroup_size_stages: all.sizes.required_subgroup_size_stages.as_raw(),
                matrix_shapes,
                memory: instance.get_physical_device_memory_properties(physical),
                get_device_proc_addr: instance.fp_v1_0().get_device_proc_addr,
            })
        }
    }

    /// A maximum. One that is not listed is 0.
    pub(super) fn limit(&self, name: &str) -> u64 {
        self.limits.get(name).map_or(0, |&value| value.max(0) as u64)
    }

    fn check_limit(&self, name: &str, needed: u64) -> Result<()> {
        within(name, needed, self.limit(name))
    }

    fn check_need(&self, need: &LimitNeed, threads: u64) -> Result<()> {
        let times = need.per_threads.map_or(1, |step| threads.div_ceil(step.max(1).into()));
        let needed = need.value.saturating_mul(times as i64);
        let offered = self.limits.get(&need.limit).copied().unwrap_or(0);
        if if need.limit.starts_with("min") { offered <= needed } else { offered >= needed } {
            return Ok(());
        }
        Err(ErrorKind::Limit { limit: need.limit.clone(), needed, offered }.into())
    }

    /// Gives the first thing that the device lacks to run a form in any pipeline.
    pub(super) fn check(&self, form: &Form, stage: Stage) -> Result<()> {
        let requires = &form.requires;
        let absent = |needed: &[String], offered: &BTreeSet<String>| {
            needed.iter().find(|name| !offered.contains(*name)).cloned()
        };
        let minor = minor_version(form);
        let flags = [
            ("subgroupSupportedOperations", requires.subgroup_operations & !self.subgroup_operations),
            ("subgroupSupportedStages", requires.subgroup_stages & !self.subgroup_stages),
            ("requiredSubgroupSizeStages", requires.subgroup_size_stages & !self.subgroup_size_stages),
        ];
        let size = requires.subgroup_size.filter(|size| !self.subgroup_sizes.contains(size));
        let shape = requires.matrix_shapes.iter().find(|shape| !self.matrix_shapes.contains(shape));
        let lacks = [
            (vk::api_version_minor(self.version) < minor).then_some(ErrorKind::MissingVersion { minor }),
            size.map(ErrorKind::MissingSubgroupSize),
            absent(&requires.features, &self.features).map(ErrorKind::MissingFeature),
            absent(&requires.extensions, &self.extensions).map(ErrorKind::MissingExtension),
            absent(&requires.properties, &self.properties).map(ErrorKind::MissingProperty),
            flags.iter().find(|(_, lacking)| *lacking != 0).map(|&(name, _)| ErrorKind::MissingProperty(name.into())),
            shape.copied().map(ErrorKind::MissingMatrixShape),
        ];
        if let Some(lack) = lacks.into_iter().flatten().next() {
            return Err(lack.into());
        }
        requires.limits.iter().try_for_each(|need| self.check_need(need, 1))?;
        if let Some(groups) = &form.threadgroups {
            self.check_limit(group_limits(stage)[2], groups.total_shared_bytes(1, &Values::default()))?;
        }
        let Some(graphics) = &form.graphics else { return Ok(()) };
        let needed = [graphics.input_components, graphics.output_components];
        let mut limits = component_limits(stage).into_iter().zip(needed);
        limits.try_for_each(|(name, needed)| name.map_or(Ok(()), |name| self.check_limit(name, needed.into())))
    }

    /// Checks one pipeline of a form: that it is told all that it needs, and that its threadgroup can run.
    pub(super) fn check_specialized(&self, form: &Form, stage: Stage, values: &Values) -> Result<()> {
        values.check_state(form)?;
        let Some(groups) = &form.threadgroups else { return Ok(()) };
        let threads = groups.threads_in(values)?;
        let [invocations, size, shared] = group_limits(stage);
        self.check_limit(invocations, threads)?;
        self.check_limit(size, threads)?;
        self.check_limit(shared, groups.total_shared_bytes(threads, values))?;
        form.requires.limits.iter().try_for_each(|need| self.check_need(need, threads))
    }
}

/// That of the oldest Vulkan that accepts the module's version of SPIR-V.
fn minor_version(form: &Form) -> u32 {
    match form.words.get(1).map_or(0, |version| version >> 8 & 0xff) {
        0..=3 => 1,
        4 | 5 => 2,
        _ => 3,
    }
}

/// The limits on a threadgroup's threads, on its width and on its memory.
pub(super) fn group_limits(stage: Stage) -> [&'static str; 3] {
    match stage {
        Stage::Mesh => ["maxMeshWorkGroupInvocations", "maxMeshWorkGroupSize", "maxMeshSharedMemorySize"],
        Stage::Object => ["maxTaskWorkGroupInvocations", "maxTaskWorkGroupSize", "maxTaskSharedMemorySize"],
        _ => ["maxComputeWorkGroupInvocations", "maxComputeWorkGroupSize", "maxComputeSharedMemorySize"],
    }
}

/// The limits on a stage's inputs and on its outputs.
fn component_limits(stage: Stage) -> [Option<&'static str>; 2] {
    match stage {
        Stage::Vertex => [None, Some("maxVertexOutputComponents")],
        Stage::Fragment => [Some("maxFragmentInputComponents"), None],
        Stage::Mesh => [None, Some("maxMeshOutputComponents")],
        Stage::TessellationControl => {
            ["maxTessellationControlPerVertexInputComponents", "maxTessellationControlPerVertexOutputComponents"]
                .map(Some)
        }
        Stage::TessellationEvaluation => {
            ["maxTessellationEvaluationInputComponents", "maxTessellationEvaluationOutputComponents"].map(Some)
        }
        Stage::Kernel | Stage::Object => [None; 2],
    }
}

fn matrix_shape(listed: &vk::CooperativeMatrixPropertiesKHR) -> Option<MatrixShape> {
    let is_plain = listed.scope == vk::ScopeKHR::SUBGROUP && listed.saturating_accumulation == vk::FALSE;
    let (factors, sums) = (listed.a_type.as_raw(), listed.c_type.as_raw());
    let shape = MatrixShape { m: listed.m_size, n: listed.n_size, k: listed.k_size, factors, sums };
    (is_plain && listed.b_type == listed.a_type && listed.result_type == listed.c_type).then_some(shape)
}

impl Properties {
    fn flags(&self) -> BTreeSet<String> {
        let floats = &self.floats;
        // The struct of a device that does not know it is zero, which would read as independent.
        let is_independent = floats.shader_denorm_preserve_float16 == vk::TRUE
            && floats.denorm_behavior_independence != vk::ShaderFloatControlsIndependence::NONE;
        let flags = [
            ("shaderSignedZeroInfNanPreserveFloat16", floats.shader_signed_zero_inf_nan_preserve_float16),
            ("shaderSignedZeroInfNanPreserveFloat32", floats.shader_signed_zero_inf_nan_preserve_float32),
            ("shaderRoundingModeRTEFloat16", floats.shader_rounding_mode_rte_float16),
            ("shaderRoundingModeRTEFloat32", floats.shader_rounding_mode_rte_float32),
            ("shaderDenormPreserveFloat16", floats.shader_denorm_preserve_float16),
            ("denormBehaviorIndependence", is_independent.into()),
            ("subgroupQuadOperationsInAllStages", self.subgroups.quad_operations_in_all_stages),
        ];
        flags.into_iter().filter(|&(_, flag)| flag == vk::TRUE).map(|(name, _)| name.to_owned()).collect()
    }

    fn limits(&self) -> BTreeMap<String, i64> {
        let Self { core, sizes, mesh, rays, .. } = self;
        let maxima = [
            ("maxPushConstantsSize", core.max_push_constants_size),
            ("maxStorageBufferRange", core.max_storage_buffer_range),
            ("maxPerStageDescriptorSamplers", core.max_per_stage_descriptor_samplers),
            ("maxPerStageDescriptorStorageBuffers", core.max_per_stage_descriptor_storage_buffers),
            ("maxPerStageDescriptorSampledImages", core.max_per_stage_descriptor_sampled_images),
            ("maxPerStageDescriptorStorageImages", core.max_per_stage_descriptor_storage_images),
            ("maxPerStageDescriptorInputAttachments", core.max_per_stage_descriptor_input_attachments),
            ("maxPerStageDescriptorAccelerationStructures", rays.max_per_stage_descriptor_acceleration_structures),
            ("maxPerStageResources", core.max_per_stage_resources),
            ("maxVertexInputAttributes", core.max_vertex_input_attributes),
            ("maxVertexOutputComponents", core.max_vertex_output_components),
            ("maxFragmentInputComponents", core.max_fragment_input_components),
            ("maxFragmentOutputAttachments", core.max_fragment_output_attachments),
            ("maxFragmentCombinedOutputResources", core.max_fragment_combined_output_resources),
            (
                "maxTessellationControlPerVertexInputComponents",
                core.max_tessellation_control_per_vertex_input_components,
            ),
            (
                "maxTessellationControlPerVertexOutputComponents",
                core.max_tessellation_control_per_vertex_output_components,
            ),
            ("maxTessellationEvaluationInputComponents", core.max_tessellation_evaluation_input_components),
            ("maxTessellationEvaluationOutputComponents", core.max_tessellation_evaluation_output_components),
            ("maxTexelOffset", core.max_texel_offset),
            ("maxTexelGatherOffset", core.max_texel_gather_offset),
            ("maxComputeWorkGroupInvocations", core.max_compute_work_group_invocations),
            ("maxComputeWorkGroupSize", core.max_compute_work_group_size[0]),
            ("maxComputeSharedMemorySize", core.max_compute_shared_memory_size),
            ("maxComputeWorkgroupSubgroups", sizes.max_compute_workgroup_subgroups),
            ("maxMeshWorkGroupInvocations", mesh.max_mesh_work_group_invocations),
            ("maxMeshWorkGroupSize", mesh.max_mesh_work_group_size[0]),
            ("maxMeshSharedMemorySize", mesh.max_mesh_shared_memory_size),
            ("maxMeshOutputVertices", mesh.max_mesh_output_vertices),
            ("maxMeshOutputPrimitives", mesh.max_mesh_output_primitives),
            ("maxMeshOutputComponents", mesh.max_mesh_output_components),
            ("maxTaskWorkGroupInvocations", mesh.max_task_work_group_invocations),
            ("maxTaskWorkGroupSize", mesh.max_task_work_group_size[0]),
            ("maxTaskSharedMemorySize", mesh.max_task_shared_memory_size),
            ("maxTaskPayloadSize", mesh.max_task_payload_size),
        ];
        let minima = [
            ("minTexelOffset", core.min_texel_offset.into()),
            ("minTexelGatherOffset", core.min_texel_gather_offset.into()),
            ("minStorageBufferOffsetAlignment", core.min_storage_buffer_offset_alignment as i64),
        ];
        let all = maxima.into_iter().map(|(name, value)| (name, value.into())).chain(minima);
        all.map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

#[cfg(all(test, feature = "core"))]
#[test]
fn every_limit_of_reflection_is_known() {
    let limits = Properties::default().limits();
    for limit in m2v_core::reflect::Limit::ALL {
        assert!(limits.contains_key(limit.name()), "{limit:?}");
    }
}
