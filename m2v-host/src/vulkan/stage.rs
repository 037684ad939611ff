//! One stage of a pipeline: its module, specialization constants and subgroup size.

use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::failed;
use crate::description::{Form, Stage};
use crate::error::Result;
use crate::specialization::Values;

pub(super) struct PipelineStage {
    context: Arc<Context>,
    stage: Stage,
    flags: vk::PipelineShaderStageCreateFlags,
    module: vk::ShaderModule,
    /// It points into the heap memory of the two lists below, which never changes.
    specialization: vk::SpecializationInfo<'static>,
    _lists: (Vec<vk::SpecializationMapEntry>, Vec<u8>),
    subgroup_size: Option<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'static>>,
}

impl PipelineStage {
    pub fn new(context: &Arc<Context>, stage: Stage, form: &Form, values: &Values) -> Result<Self> {
        let data: Vec<u8> = values.0.iter().flat_map(|entry| entry.bytes).collect();
        let entries = values.0.iter().zip(0..).map(|(entry, position)| vk::SpecializationMapEntry {
            constant_id: entry.id,
            offset: 8 * position,
            size: entry.size as usize,
        });
        let entries: Vec<_> = entries.collect();
        let specialization = vk::SpecializationInfo {
            map_entry_count: entries.len() as u32,
            p_map_entries: entries.as_ptr(),
            data_size: data.len(),
            p_data: data.as_ptr().cast(),
            ..Default::default()
        };
        let size = |size| vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(size);
        // SAFETY: the contract of `Kernels::new` makes the words a valid module, and its requirements are enabled.
        let module = unsafe {
            context.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&form.words), None)
        };
        Ok(Self {
            context: context.clone(),
            stage,
            flags: vk::PipelineShaderStageCreateFlags::from_raw(form.requires.stage_flags),
            module: module.map_err(failed("vkCreateShaderModule"))?,
            specialization,
            _lists: (entries, data),
            subgroup_size: form.requires.subgroup_size.map(size),
        })
    }

    pub fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let mut info = vk::PipelineShaderStageCreateInfo::default()
            .flags(self.flags)
            .stage(vk::ShaderStageFlags::from_raw(self.stage as u32))
            .module(self.module)
            .name(c"main")
            .specialization_info(&self.specialization);
        if let Some(size) = &self.subgroup_size {
            info.p_next = std::ptr::from_ref(size).cast();
        }
        info
    }
}

impl Drop for PipelineStage {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not need its modules once it is made.
        unsafe { self.context.device.destroy_shader_module(self.module, None) };
    }
}
