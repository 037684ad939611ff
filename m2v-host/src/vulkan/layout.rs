//! The layouts of a pipeline's descriptor sets, and its own.

use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::failed;
use crate::description::{Binding, Form, Holds, Stage};
use crate::error::{ErrorKind, Result};
use crate::numbers::HEAP_SET;

/// The host's descriptor set 3.
#[derive(Clone, Copy)]
pub(super) struct Heap {
    pub layout: vk::DescriptorSetLayout,
    pub set: vk::DescriptorSet,
}

pub(super) struct Layout {
    pub context: Arc<Context>,
    pub handle: vk::PipelineLayout,
    /// By number. The heap's is the host's.
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    /// The descriptors of each of the library's own sets, by type.
    pub set_sizes: Vec<Vec<vk::DescriptorPoolSize>>,
    pub heap: Option<vk::DescriptorSet>,
    pub push_constants: vk::PushConstantRange,
}

impl Layout {
    pub fn new(context: &Arc<Context>, stages: &[(Stage, &Form)], heap: Option<Heap>) -> Result<Self> {
        let mut layout = Self {
            context: context.clone(),
            handle: vk::PipelineLayout::null(),
            set_layouts: Vec::new(),
            set_sizes: Vec::new(),
            heap: None,
            push_constants: vk::PushConstantRange::default(),
        };
        // The stages of tessellation share a set.
        let mut bindings: Vec<(&Binding, vk::ShaderStageFlags)> = Vec::new();
        for &(stage, form) in stages {
            let flag = vk::ShaderStageFlags::from_raw(stage as u32);
            for binding in &form.bindings {
                match bindings
                    .iter_mut()
                    .find(|(known, _)| (known.set, known.binding) == (binding.set, binding.binding))
                {
                    Some((_, flags)) => *flags |= flag,
                    None => bindings.push((binding, flag)),
                }
            }
            if form.push_constant_size > 0 {
                layout.push_constants.stage_flags |= flag;
                layout.push_constants.size = layout.push_constants.size.max(form.push_constant_size);
            }
        }
        let sets = bindings.iter().map(|(binding, _)| binding.set + 1).max().unwrap_or(0);
        for set in 0..sets.min(HEAP_SET) {
            layout.add_set(bindings.iter().filter(|(binding, _)| binding.set == set))?;
        }
        if sets > HEAP_SET {
            let heap = heap.ok_or(ErrorKind::MissingHeap)?;
            layout.set_layouts.push(heap.layout);
            layout.heap = Some(heap.set);
        }
        let ranges = Some(layout.push_constants).filter(|range| range.size > 0);
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layout.set_layouts);
        // SAFETY: the forms' needs were checked against the device's limits.
        let handle =
            unsafe { context.device.create_pipeline_layout(&info.push_constant_ranges(ranges.as_slice()), None) };
        layout.handle = handle.map_err(failed("vkCreatePipelineLayout"))?;
        Ok(layout)
    }

    fn add_set<'a>(&mut self, bindings: impl Iterator<Item = &'a (&'a Binding, vk::ShaderStageFlags)>) -> Result<()> {
        let mut entries = Vec::new();
        let mut sizes: Vec<vk::DescriptorPoolSize> = Vec::new();
        for &(binding, stages) in bindings {
            let ty = vk::DescriptorType::from_raw(binding.descriptor_type);
            let entry = vk::DescriptorSetLayoutBinding::default().binding(binding.binding).stage_flags(stages);
            let sampler = match binding.holds {
                Holds::StaticSampler(state) => Some(self.context.sampler(state)?),
                _ => None,
            };
            entries.push((entry.descriptor_type(ty).descriptor_count(binding.count), sampler));
            match sizes.iter_mut().find(|size| size.ty == ty) {
                Some(size) => size.descriptor_count += binding.count,
                None => sizes.push(vk::DescriptorPoolSize { ty, descriptor_count: binding.count }),
            }
        }
        let entries = entries.iter().map(|(entry, sampler)| match sampler {
            Some(sampler) => entry.immutable_samplers(std::slice::from_ref(sampler)),
            None => *entry,
        });
        let entries: Vec<_> = entries.collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
        // SAFETY: the samplers live as long as the context.
        let created = unsafe { self.context.device.create_descriptor_set_layout(&info, None) };
        self.set_layouts.push(created.map_err(failed("vkCreateDescriptorSetLayout"))?);
        self.set_sizes.push(sizes);
        Ok(())
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        // SAFETY: the contract of `Kernels::new` keeps the device alive, and has no command use these.
        unsafe {
            self.context.device.destroy_pipeline_layout(self.handle, None);
            for &layout in &self.set_layouts[..self.set_sizes.len()] {
                self.context.device.destroy_descriptor_set_layout(layout, None);
            }
        }
    }
}
