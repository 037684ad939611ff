//! Dispatches kernels in a compute pass.

use std::collections::HashMap;

use super::arguments::{Resource, Slice, setters};
use super::groups::{Pushed, lacks_alpha, texture_at};
use super::module::Module;
use super::program::ProgramBuilder;
use crate::description::{Stage, State};
use crate::error::{Error, ErrorKind, Fault, Result, within};
use crate::grid::Grid;
use crate::numbers::{LACKS_ALPHA_ID, TEXTURE_LAYERS_ID};
use crate::shader::Takes;
use crate::specialization::Values;
use crate::table::Table;

/// The library's hold on a device. It keeps the modules and pipelines of kernels, and makes programs.
pub struct Kernels {
    device: wgpu::Device,
    /// By the address of the shader.
    kernels: HashMap<usize, Kernel>,
}

struct Kernel {
    module: Module,
    layout: wgpu::PipelineLayout,
    pipelines: HashMap<Values, wgpu::ComputePipeline>,
}

impl Kernels {
    /// The device must have been requested with the [`Needs`](super::Needs) of the shaders.
    pub fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), kernels: HashMap::new() }
    }

    /// Chooses a kernel and its function constants, and starts an empty argument table for it.
    ///
    /// `constants` is `()` for none, the function's generated `Constants`, or a `Specialization`. wgpu orders the
    /// dispatches of a pass itself.
    pub fn kernel<'a, 'pass, S: Takes<C>, C>(
        &'a mut self,
        pass: &'a mut wgpu::ComputePass<'pass>,
        shader: S,
        constants: C,
    ) -> Result<Call<'a, 'pass>> {
        use std::collections::hash_map::Entry;
        let kernel = match self.kernels.entry(shader.address()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(Kernel::new(Module::new(&self.device, shader)?)?),
        };
        let values = Values::of::<S, C>(&kernel.module.shader, constants)?;
        let mut table = Table::default();
        table.reset([&kernel.module.shader]);
        Ok(Call { kernel, pass, table, values, region: None })
    }

    /// Starts on the stages of a render pipeline.
    pub fn program(&self) -> ProgramBuilder {
        ProgramBuilder::new(&self.device)
    }

    /// How many compute pipelines have been made: one for each shader and set of constants.
    pub fn pipeline_count(&self) -> usize {
        self.kernels.values().map(|kernel| kernel.pipelines.len()).sum()
    }
}

impl Kernel {
    fn new(module: Module) -> Result<Self> {
        let shader = &module.shader;
        if shader.stage() != Stage::Kernel {
            return Err(Error::from(ErrorKind::WrongStage(shader.stage())).of(shader.name()));
        }
        let layout = module.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some(shader.name()),
            bind_group_layouts: &[Some(module.layout())],
            immediate_size: module.form().push_constant_size,
        });
        Ok(Self { module, layout, pipelines: HashMap::new() })
    }

    fn pipeline(&mut self, values: Values) -> Result<&wgpu::ComputePipeline> {
        use std::collections::hash_map::Entry;
        let vacant = match self.pipelines.entry(values) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let constants = &self.module.overrides(vacant.key())?;
        Ok(vacant.insert(self.module.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(self.module.shader.name()),
            layout: Some(&self.layout),
            module: self.module.module(),
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        })))
    }
}

/// A kernel and its arguments. They stay set after a dispatch, so you can change some and dispatch again.
///
/// A mistake in a setter is reported by the dispatch. The threadgroup is the one that the settings fixed.
#[must_use = "nothing is recorded until a dispatch"]
pub struct Call<'a, 'pass> {
    kernel: &'a mut Kernel,
    pass: &'a mut wgpu::ComputePass<'pass>,
    table: Table<Resource>,
    values: Values,
    region: Option<[[u32; 3]; 2]>,
}

impl Call<'_, '_> {
    fn table(&mut self) -> &mut Table<Resource> {
        &mut self.table
    }

    setters!();

    /// Metal's `setStageInRegion`.
    pub fn stage_in_region(&mut self, origin: [u32; 3], size: [u32; 3]) -> &mut Self {
        self.region = Some([origin, size]);
        self
    }

    /// The threads per threadgroup that the kernel was built for.
    pub fn threads_per_threadgroup(&self) -> [u32; 3] {
        self.kernel.module.form().threadgroups.as_ref().and_then(|groups| groups.fixed_size).unwrap_or([1; 3])
    }

    /// Metal's `dispatchThreads`: a grid of `threads`, whose last threadgroups may be partial.
    pub fn dispatch_threads(&mut self, threads: [u32; 3]) -> Result<()> {
        self.dispatch(Grid::of_threads(threads, self.threads_per_threadgroup()), None)
    }

    /// Metal's `dispatchThreadgroups`: a grid of whole `threadgroups`.
    pub fn dispatch_threadgroups(&mut self, threadgroups: [u32; 3]) -> Result<()> {
        self.dispatch(Grid::of_threadgroups(threadgroups), None)
    }

    /// Metal's `dispatchThreadgroupsWithIndirectBuffer`: the threadgroups are three `u32` at `offset` in a buffer.
    pub fn dispatch_threadgroups_indirect(&mut self, buffer: impl Into<Slice>, offset: u64) -> Result<()> {
        self.dispatch(Grid::default(), Some((buffer.into(), offset)))
    }

    fn dispatch(&mut self, grid: Grid, indirect: Option<(Slice, u64)>) -> Result<()> {
        self.try_dispatch(grid, indirect).map_err(|error| error.of(self.kernel.module.shader.name()))
    }

    fn try_dispatch(&mut self, grid: Grid, indirect: Option<(Slice, u64)>) -> Result<()> {
        let module = &self.kernel.module;
        let groups = module.form().threadgroups.as_ref();
        if grid.is_partial && groups.is_some_and(|groups| groups.whole_groups) {
            return Err(ErrorKind::PartialThreadgroup.into());
        }
        let most = module.limits.max_compute_workgroups_per_dimension;
        (grid.groups.iter())
            .try_for_each(|&count| within("max_compute_workgroups_per_dimension", count.into(), most.into()))?;
        let counts = indirect.map(|(Slice { buffer, span }, offset)| {
            match buffer.usage().contains(wgpu::BufferUsages::INDIRECT) {
                true => span.locate_counts(offset).map(|first| (buffer, first)),
                false => Err(Fault::Usage("INDIRECT")),
            }
        });
        let counts = counts.transpose().map_err(ErrorKind::WrongIndirect)?;

        let mut pushed: Pushed = [0; _];
        pushed[..3].copy_from_slice(&grid.threads);
        if groups.is_some_and(|groups| groups.has_stage_in) {
            pushed[3..9]
                .copy_from_slice(self.region.ok_or(ErrorKind::MissingState(State::StageInRegion))?.as_flattened());
        }
        let group = module.bind_group(&self.table, &self.values, &mut pushed)?;
        let immediates = pushed.map(u32::to_le_bytes);
        let immediates = &immediates.as_flattened()[..module.form().push_constant_size as usize];
        let values = self.with_facts_of_textures();
        self.pass.set_pipeline(self.kernel.pipeline(values)?);
        self.pass.set_bind_group(0, &group, &[]);
        if !immediates.is_empty() {
            self.pass.set_immediates(0, immediates);
        }
        let [x, y, z] = grid.groups;
        match counts {
            Some((buffer, first)) => self.pass.dispatch_workgroups_indirect(&buffer, first),
            None => self.pass.dispatch_workgroups(x, y, z),
        }
        Ok(())
    }

    /// Adds whether each format has an alpha, and the layers of each array unless they were given.
    fn with_facts_of_textures(&self) -> Values {
        let (module, mut values) = (&self.kernel.module, self.values.clone());
        for state in &module.form().state {
            if let &State::TextureLacksAlpha(index) = state {
                values.set_words(
                    LACKS_ALPHA_ID + index,
                    &[texture_at(&self.table, index).is_some_and(lacks_alpha).into()],
                );
            }
        }
        for index in module.layered_textures().filter(|index| self.values.get(TEXTURE_LAYERS_ID + index).is_none()) {
            let layers = texture_at(&self.table, index).map_or(0, wgpu::Texture::depth_or_array_layers);
            values.set_words(TEXTURE_LAYERS_ID + index, &[layers / module.faces_of(index)]);
        }
        values
    }
}
