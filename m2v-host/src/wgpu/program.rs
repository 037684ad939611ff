//! The shaders' part of a render pipeline, and its bind groups.

use super::arguments::Arguments;
use super::groups::{lacks_alpha, texture_at};
use super::module::Module;
use super::vertices::{self, VertexLayout};
use crate::description::Stage;
use crate::error::Result;
use crate::pipeline::{check_alphas, check_stages};
use crate::shader::Takes;
use crate::specialization::Values;
use crate::table::Table;

struct Specialized {
    module: Module,
    values: Values,
    overrides: Vec<(&'static str, f64)>,
}

/// Collects the stages and the vertex buffers of a [`Program`]. [`Kernels::program`](super::Kernels::program) starts one.
#[must_use]
pub struct ProgramBuilder {
    device: wgpu::Device,
    stages: Vec<Specialized>,
    layouts: Vec<VertexLayout>,
}

impl ProgramBuilder {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), stages: Vec::new(), layouts: Vec::new() }
    }

    /// Adds the vertex or the fragment function.
    ///
    /// `constants` is `()` for none, the function's generated `Constants`, or a `Specialization`.
    pub fn stage<S: Takes<C>, C>(mut self, shader: S, constants: C) -> Result<Self> {
        let module = Module::new(&self.device, shader)?;
        let values = Values::of::<S, C>(&module.shader, constants)?;
        let overrides = module.overrides(&values).map_err(|error| error.of(module.shader.name()))?;
        self.stages.push(Specialized { module, values, overrides });
        Ok(self)
    }

    /// Adds a vertex buffer. Their slots in `set_vertex_buffer` count from 0, in this order.
    pub fn vertex_buffer(mut self, layout: VertexLayout) -> Self {
        self.layouts.push(layout);
        self
    }

    /// Checks that the varyings meet, and that each attribute that is read has a place.
    pub fn build(self) -> Result<Program> {
        let Self { device, mut stages, layouts } = self;
        check_stages(&stages.iter().map(|stage| (&stage.module.shader, stage.module.form())).collect::<Vec<_>>())?;
        stages.sort_by_key(|stage| stage.module.shader.stage().table());
        let vertex = &stages[0].module;
        let read = vertex.form().graphics.as_ref().map_or(&[][..], |graphics| &graphics.attributes);
        let attributes = vertices::place(read, &layouts).map_err(|error| error.of(vertex.shader.name()))?;
        let bind_group_layouts = &stages.iter().map(|stage| Some(stage.module.layout())).collect::<Vec<_>>();
        let layout =
            wgpu::PipelineLayoutDescriptor { label: Some(vertex.shader.name()), bind_group_layouts, immediate_size: 0 };
        Ok(Program { layout: device.create_pipeline_layout(&layout), stages, layouts, attributes })
    }
}

/// A vertex function, perhaps a fragment function, and their layouts.
pub struct Program {
    /// The vertex function comes first.
    stages: Vec<Specialized>,
    layout: wgpu::PipelineLayout,
    layouts: Vec<VertexLayout>,
    attributes: Vec<Vec<wgpu::VertexAttribute>>,
}

/// The argument tables of a [`Program`], as a render command encoder has them in Metal.
#[derive(Clone)]
#[non_exhaustive]
pub struct RenderArguments {
    /// Those of the vertex function. The buffers of its attributes are not among them.
    pub vertex: Arguments,
    /// Those of the fragment function.
    pub fragment: Arguments,
}

/// The bind groups of a draw, by their index. They hold their arguments, and can be set in any number of passes.
#[derive(Clone, Debug)]
pub struct BindGroups(pub Vec<wgpu::BindGroup>);

impl BindGroups {
    /// Sets them all.
    pub fn set(&self, pass: &mut wgpu::RenderPass) {
        for (index, group) in (0..).zip(&self.0) {
            pass.set_bind_group(index, group, &[]);
        }
    }
}

impl Program {
    /// Makes a pipeline that draws into these targets.
    ///
    /// `adjust` gets the descriptor, to set what is not the shaders' own, such as the depth test. It starts with wgpu's
    /// defaults and Metal's winding, which is clockwise.
    pub fn pipeline(
        &self,
        targets: &[Option<wgpu::ColorTargetState>],
        adjust: impl FnOnce(&mut wgpu::RenderPipelineDescriptor),
    ) -> wgpu::RenderPipeline {
        fn options(stage: &Specialized) -> wgpu::PipelineCompilationOptions<'_> {
            wgpu::PipelineCompilationOptions { constants: &stage.overrides, ..Default::default() }
        }
        let buffers = self.layouts.iter().zip(&self.attributes).map(|(layout, attributes)| {
            Some(wgpu::VertexBufferLayout { array_stride: layout.stride, step_mode: layout.step_mode, attributes })
        });
        let (vertex, buffers) = (&self.stages[0], &buffers.collect::<Vec<_>>());
        let entry_point = Some("main");
        let mut descriptor = wgpu::RenderPipelineDescriptor {
            label: Some(vertex.module.shader.name()),
            layout: Some(&self.layout),
            vertex: wgpu::VertexState {
                module: vertex.module.module(),
                entry_point,
                compilation_options: options(vertex),
                buffers,
            },
            primitive: wgpu::PrimitiveState { front_face: wgpu::FrontFace::Cw, ..Default::default() },
            depth_stencil: None,
            multisample: Default::default(),
            fragment: self.stages.get(1).map(|fragment| wgpu::FragmentState {
                module: fragment.module.module(),
                entry_point,
                compilation_options: options(fragment),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        };
        adjust(&mut descriptor);
        vertex.module.device.create_render_pipeline(&descriptor)
    }

    /// The pipeline's layout.
    pub fn layout(&self) -> &wgpu::PipelineLayout {
        &self.layout
    }

    /// The module of a stage, with the layout of its bind group.
    pub fn module(&self, stage: Stage) -> Option<&Module> {
        self.stages.iter().map(|known| &known.module).find(|module| module.shader.stage() == stage)
    }

    /// Empty argument tables.
    pub fn arguments(&self) -> RenderArguments {
        let [vertex, fragment] = [0, 1].map(|position| {
            let mut table = Table::default();
            table.reset(self.stages.get(position).map(|stage| &stage.module.shader));
            Arguments(table)
        });
        RenderArguments { vertex, fragment }
    }

    /// Checks the arguments, and makes their bind groups. Bytes are copied, so later changes need new groups.
    pub fn bind_groups(&self, arguments: &RenderArguments) -> Result<BindGroups> {
        let groups =
            self.stages.iter().zip([&arguments.vertex, &arguments.fragment]).map(|(stage, Arguments(table))| {
                let Specialized { module, values, .. } = stage;
                check_alphas(module.form(), values, |index| texture_at(table, index).map(lacks_alpha))
                    .and_then(|()| module.bind_group(table, values, &mut [0; _]))
                    .map_err(|error| error.of(module.shader.name()))
            });
        groups.collect::<Result<_>>().map(BindGroups)
    }
}
