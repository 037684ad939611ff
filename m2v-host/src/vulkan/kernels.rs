//! The cache of compute pipelines.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;

use super::context::Context;
use super::encoder::{Encoder, Recording};
use super::failed;
use super::layout::{Heap, Layout};
use super::needs::{Needs, passing};
use super::program::ProgramBuilder;
use super::scratch::Scratch;
use super::stage::PipelineStage;
use super::support::group_limits;
use crate::description::{Form, Stage};
use crate::error::{Error, ErrorKind, Result};
use crate::numbers::SIMD_LANES;
use crate::shader::{Shader, Source};
use crate::specialization::Values;

/// The library's hold on a device. It keeps the layouts and pipelines of kernels, and makes encoders and programs.
///
/// A pipeline is made when it is first dispatched: one for each shader, set of constants and threadgroup. Threads that
/// record at the same time each need their own `Kernels`.
pub struct Kernels {
    pub(super) context: Arc<Context>,
    pub(super) cache: Cache,
    pub(super) recording: Recording,
}

impl Kernels {
    /// # Safety
    ///
    /// - The device was created from the physical device of `needs`, with its features and extensions.
    /// - The device outlives this, and every [`Scratch`] and [`Program`](super::Program) that is made with it. Drop
    ///   those before `destroy_device`, and only when the device has finished the commands that use them.
    /// - Every shader that it is given is the translator's output, with its own description.
    pub unsafe fn new(device: &ash::Device, needs: &Needs) -> Self {
        let context = Arc::new(Context::new(device, needs));
        let cache = Cache {
            context: context.clone(),
            positions: HashMap::new(),
            kernels: Vec::new(),
            driver_cache: vk::PipelineCache::null(),
            heap: None,
        };
        Self { context, cache, recording: Recording::default() }
    }

    /// Starts to record dispatches. Call [`end`](Encoder::end) before you record anything else.
    ///
    /// # Safety
    ///
    /// - `commands` is recording outside a render pass, for a queue that can compute, whenever the encoder is used.
    /// - It, the scratch and all that is bound belong to this device, and live until the commands have run.
    /// - Each texture is then in the layout that it was described with.
    /// - The kernels stay within what is bound to them, as they must in Metal.
    /// - The counts of an indirect dispatch are within `maxComputeWorkGroupCount`.
    pub unsafe fn encoder<'a>(&'a mut self, commands: vk::CommandBuffer, scratch: &'a mut Scratch) -> Encoder<'a> {
        Encoder::new(self, commands, scratch)
    }

    /// Starts on the stages of a graphics pipeline.
    pub fn program(&self) -> ProgramBuilder {
        ProgramBuilder::new(&self.context, self.cache.heap)
    }

    /// What the device was opened with.
    pub fn needs(&self) -> &Needs {
        &self.context.needs
    }

    /// Metal's `maxTotalThreadsPerThreadgroup`, for a kernel whose `threadgroup` arguments take this many bytes in all.
    pub fn max_threads_per_threadgroup(&mut self, shader: impl Source, threadgroup_bytes: u32) -> Result<u32> {
        let position = self.cache.position(&shader)?;
        let Kernel { shader, forms, .. } = &self.cache.kernels[position];
        let [invocations, size, shared] = group_limits(Stage::Kernel).map(|name| self.needs().support().limit(name));
        let most = forms.iter().filter_map(|&form| shader.forms()[form].threadgroups.as_ref()).map(|groups| {
            let room = shared.saturating_sub(u64::from(groups.shared_bytes) + u64::from(threadgroup_bytes));
            let lanes = room.checked_div(groups.shared_bytes_per_thread.into()).unwrap_or(u64::MAX);
            let most = invocations.min(size).min(lanes - lanes % u64::from(SIMD_LANES));
            let most = groups.max_threads.unwrap_or(u32::MAX).min(most as u32);
            groups.fixed_size.map_or(most - most % groups.thread_multiple.max(1), |size| size.iter().product())
        });
        Ok(most.max().unwrap_or(0))
    }

    /// How many compute pipelines have been made.
    pub fn pipeline_count(&self) -> usize {
        self.cache.pipelines().count()
    }

    /// Has later pipelines go through a `VkPipelineCache`, which you can keep between runs.
    ///
    /// # Safety
    ///
    /// The cache is this device's, and lives while pipelines are made.
    pub unsafe fn set_pipeline_cache(&mut self, cache: vk::PipelineCache) {
        self.cache.driver_cache = cache;
    }

    /// Gives descriptor set 3, the heap from which argument buffers take their textures and samplers. Each kernel and
    /// program keeps the heap that was set when it was first used.
    ///
    /// # Safety
    ///
    /// The set has this layout, and both outlive their uses. It has each binding that the shaders list in set 3, for their
    /// stages, and holds a descriptor at every index that they use.
    pub unsafe fn set_heap(&mut self, layout: vk::DescriptorSetLayout, set: vk::DescriptorSet) {
        self.cache.heap = Some(Heap { layout, set });
    }
}

pub(super) struct Cache {
    context: Arc<Context>,
    /// By the address of the shader.
    positions: HashMap<usize, usize>,
    pub kernels: Vec<Kernel>,
    driver_cache: vk::PipelineCache,
    heap: Option<Heap>,
}

pub(super) struct Kernel {
    pub shader: Shader,
    /// Those that the device can run, the best first.
    forms: Vec<usize>,
    /// For each of the shader's forms, once it is used.
    layouts: Vec<Option<Layout>>,
    /// Where in `pipelines` the forms that can run a specialization are.
    specializations: HashMap<Values, std::ops::Range<usize>>,
    /// A form, and its pipeline once it is used.
    pipelines: Vec<(usize, vk::Pipeline)>,
}

/// One of a kernel's pipelines, which may not be made yet.
pub(super) struct Choice<'a> {
    pub form: &'a Form,
    pub layout: &'a Layout,
    pipeline: &'a mut vk::Pipeline,
    driver_cache: vk::PipelineCache,
}

impl Cache {
    pub fn position(&mut self, source: &dyn Source) -> Result<usize> {
        if let Some(&position) = self.positions.get(&source.address()) {
            return Ok(position);
        }
        let shader = source.shader();
        if shader.stage() != Stage::Kernel {
            return Err(Error::from(ErrorKind::WrongStage(shader.stage())).of(shader.name()));
        }
        let forms = self.context.needs.forms(&shader)?;
        let layouts = shader.forms().iter().map(|_| None).collect();
        self.positions.insert(source.address(), self.kernels.len());
        self.kernels.push(Kernel { shader, forms, layouts, specializations: HashMap::new(), pipelines: Vec::new() });
        Ok(self.kernels.len() - 1)
    }

    /// The best form that can run with these values, in a grid that may end in a partial threadgroup.
    pub fn choose(&mut self, position: usize, values: &Values, is_partial: bool) -> Result<Choice<'_>> {
        let kernel = &mut self.kernels[position];
        let forms = kernel.shader.forms();
        let mut candidates = match kernel.specializations.get(values) {
            Some(known) => known.clone(),
            None => {
                let check =
                    |form: usize| self.context.needs.support().check_specialized(&forms[form], Stage::Kernel, values);
                let first = kernel.pipelines.len();
                let passed = passing(kernel.forms.iter().copied(), check)?;
                kernel.pipelines.extend(passed.into_iter().map(|form| (form, vk::Pipeline::null())));
                kernel.specializations.insert(values.clone(), first..kernel.pipelines.len());
                first..kernel.pipelines.len()
            }
        };
        let takes_grid = |&candidate: &usize| {
            let groups = forms[kernel.pipelines[candidate].0].threadgroups.as_ref();
            !(is_partial && groups.is_some_and(|groups| groups.whole_groups))
        };
        let chosen = candidates.find(takes_grid).ok_or(ErrorKind::PartialThreadgroup)?;
        let (form, pipeline) = &mut kernel.pipelines[chosen];
        let layout = match &mut kernel.layouts[*form] {
            Some(layout) => layout,
            vacant => vacant.insert(Layout::new(&self.context, &[(Stage::Kernel, &forms[*form])], self.heap)?),
        };
        Ok(Choice { form: &forms[*form], layout, pipeline, driver_cache: self.driver_cache })
    }

    fn pipelines(&self) -> impl Iterator<Item = vk::Pipeline> {
        let all = self.kernels.iter().flat_map(|kernel| &kernel.pipelines).map(|&(_, pipeline)| pipeline);
        all.filter(|&pipeline| pipeline != vk::Pipeline::null())
    }
}

impl Choice<'_> {
    /// `values` are those that it was chosen for.
    pub fn pipeline(&mut self, values: &Values) -> Result<vk::Pipeline> {
        if *self.pipeline == vk::Pipeline::null() {
            let context = &self.layout.context;
            let stage = PipelineStage::new(context, Stage::Kernel, self.form, values)?;
            let info = vk::ComputePipelineCreateInfo::default().stage(stage.info()).layout(self.layout.handle);
            // SAFETY: the layout is the form's, and the values were checked against the form and the device.
            let created = unsafe { context.device.create_compute_pipelines(self.driver_cache, &[info], None) };
            *self.pipeline = created.map_err(|(_, result)| failed("vkCreateComputePipelines")(result))?[0];
        }
        Ok(*self.pipeline)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        for pipeline in self.pipelines() {
            // SAFETY: the contract of `Kernels::new` keeps the device alive, and has no command use it.
            unsafe { self.context.device.destroy_pipeline(pipeline, None) };
        }
    }
}
