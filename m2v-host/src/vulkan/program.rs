//! The shaders' part of a graphics pipeline: its stages, its layout, and the binding of its arguments.

use std::sync::Arc;

use ash::vk;

use super::arguments::Arguments;
use super::context::Context;
use super::layout::{Heap, Layout};
use super::needs::passing;
use super::resources::lacks_alpha;
use super::scratch::Scratch;
use super::stage::PipelineStage;
use crate::description::{Form, Stage};
use crate::error::Result;
use crate::pipeline::{check_alphas, check_stages};
use crate::shader::{Shader, Takes};
use crate::specialization::Values;
use crate::table::Table;

/// A shader in the form that was chosen for it.
struct Specialized {
    shader: Shader,
    form: usize,
    values: Values,
}

impl Specialized {
    fn form(&self) -> &Form {
        &self.shader.forms()[self.form]
    }
}

/// Collects the stages of a [`Program`]. [`Kernels::program`](super::Kernels::program) starts one.
#[must_use]
pub struct ProgramBuilder {
    context: Arc<Context>,
    heap: Option<Heap>,
    stages: Vec<Specialized>,
}

impl ProgramBuilder {
    pub(super) fn new(context: &Arc<Context>, heap: Option<Heap>) -> Self {
        Self { context: context.clone(), heap, stages: Vec::new() }
    }

    /// Adds a stage, in the best form that the device can run.
    ///
    /// `constants` is `()` for none, the function's generated `Constants`, or a `Specialization`, which also holds what
    /// else a stage may need, such as a mesh function's threadgroup.
    pub fn stage<S: Takes<C>, C>(mut self, shader: S, constants: C) -> Result<Self> {
        let shader = shader.shader();
        let values = Values::of::<S, C>(&shader, constants)?;
        let needs = &self.context.needs;
        let check = |form: usize| needs.support().check_specialized(&shader.forms()[form], shader.stage(), &values);
        let forms = passing(needs.forms(&shader)?, check);
        let form = forms.map_err(|error| error.of(shader.name()))?[0];
        self.stages.push(Specialized { shader, form, values });
        Ok(self)
    }

    /// Checks that the stages make a pipeline and that their varyings meet, and creates the modules and layouts.
    pub fn build(self) -> Result<Program> {
        let Self { context, heap, stages } = self;
        check_stages(&stages.iter().map(|stage| (&stage.shader, stage.form())).collect::<Vec<_>>())?;
        let forms: Vec<_> = stages.iter().map(|stage| (stage.shader.stage(), stage.form())).collect();
        let layout = Layout::new(&context, &forms, heap)?;
        let module =
            |stage: &Specialized| PipelineStage::new(&context, stage.shader.stage(), stage.form(), &stage.values);
        let modules = stages.iter().map(module).collect::<Result<_>>()?;
        Ok(Program { stages, modules, layout })
    }
}

/// The stages and the layout of a graphics pipeline. You make the pipeline with them, and record the draws.
///
/// The `constexpr` samplers are immutable samplers of its layouts. It must outlive the commands that it has bound.
pub struct Program {
    stages: Vec<Specialized>,
    modules: Vec<PipelineStage>,
    layout: Layout,
}

/// The argument tables of a [`Program`], as a render command encoder has them in Metal.
#[derive(Clone)]
#[non_exhaustive]
pub struct RenderArguments {
    /// Those of the vertex, post-tessellation or mesh function. The buffers of ordinary attributes are not among them.
    pub vertex: Arguments,
    /// Those of the fragment function.
    pub fragment: Arguments,
    /// Those of the object function.
    pub object: Arguments,
    patches: [u32; 3],
}

impl RenderArguments {
    /// For tessellation: the draw's `patchStart`, and the factors' `instanceStride` and scale.
    pub fn patches(&mut self, patch_start: u32, instance_stride: u32, scale: Option<f32>) -> &mut Self {
        self.patches = [patch_start, instance_stride, scale.map_or(0, f32::to_bits)];
        self
    }
}

impl Program {
    /// For `pStages`.
    pub fn stages(&self) -> Vec<vk::PipelineShaderStageCreateInfo<'_>> {
        self.modules.iter().map(PipelineStage::info).collect()
    }

    /// The pipeline's layout.
    pub fn layout(&self) -> vk::PipelineLayout {
        self.layout.handle
    }

    /// The layouts of its sets, by number.
    pub fn set_layouts(&self) -> &[vk::DescriptorSetLayout] {
        &self.layout.set_layouts
    }

    /// The form that was chosen for a stage. It lists the attributes and the colour outputs.
    pub fn form(&self, stage: Stage) -> Option<&Form> {
        self.stages.iter().find(|known| known.shader.stage() == stage).map(Specialized::form)
    }

    /// Empty argument tables. Keep them, and change what differs from one draw to the next.
    pub fn arguments(&self) -> RenderArguments {
        let [vertex, fragment, object] = [0, 1, 2].map(|number| {
            let mut table = Table::default();
            table
                .reset(self.stages.iter().map(|stage| &stage.shader).filter(|shader| shader.stage().table() == number));
            Arguments(table)
        });
        RenderArguments { vertex, fragment, object, patches: [0; 3] }
    }

    /// Checks the arguments, and binds their descriptor sets and push constants for the draws that follow.
    ///
    /// It records no barrier, since a render pass allows none.
    ///
    /// # Safety
    ///
    /// - `commands` is recording, for a queue that can draw.
    /// - It, the scratch and all that is bound belong to this device, and live until the commands have run.
    /// - The functions stay within what is bound to them, and each texture is in the layout that it was described with.
    pub unsafe fn bind(
        &self,
        commands: vk::CommandBuffer,
        scratch: &mut Scratch,
        arguments: &RenderArguments,
    ) -> Result<()> {
        let Scratch { memory, pools, descriptors } = scratch;
        descriptors.start(&self.layout);
        if self.form(Stage::TessellationControl).is_some() {
            descriptors.push(0, &arguments.patches);
        }
        for stage in &self.stages {
            let Arguments(table) =
                [&arguments.vertex, &arguments.fragment, &arguments.object][stage.shader.stage().table()];
            (descriptors
                .add(&self.layout.context, (stage.form(), &stage.values), table, memory)
                .and_then(|()| check_alphas(stage.form(), &stage.values, |index| lacks_alpha(table, index))))
            .map_err(|error| error.of(stage.shader.name()))?;
        }
        descriptors.write(&self.layout, pools)?;
        // SAFETY: the caller promises that the command buffer is recording.
        unsafe { descriptors.bind(commands, vk::PipelineBindPoint::GRAPHICS, &self.layout) };
        Ok(())
    }
}
