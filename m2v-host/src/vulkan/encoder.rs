//! Records dispatches, with a barrier wherever one depends on another.

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};

use super::arguments::setters;
use super::hazards::{Hazards, Region};
use super::kernels::Kernels;
use super::resources::{Buffer, Resource, lacks_alpha};
use super::scratch::Scratch;
use crate::description::State;
use crate::error::{ErrorKind, Result, within};
use crate::grid::Grid;
use crate::numbers::{LACKS_ALPHA_ID, REGION_ORIGIN_AT, THREADGROUP_LENGTH_ID, THREADGROUP_SIZE_ID};
use crate::shader::{Shader, Takes};
use crate::specialization::Values;
use crate::table::Table;
use crate::window::INDIRECT_BYTES;

/// The memory that an encoder works in. It is kept between encoders, so that a dispatch allocates nothing.
#[derive(Default)]
pub(super) struct Recording {
    table: Table<Resource>,
    values: Values,
    hazards: Hazards,
}

/// What an encoder has recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The dispatches.
    pub dispatches: u64,
    /// The barriers between them. The two at the encoder's ends are not counted.
    pub barriers: u64,
}

/// Metal's `MTLComputeCommandEncoder`. Each dispatch sees what the commands before it wrote.
///
/// It cannot know what else is recorded, so one barrier goes before its first dispatch, and [`end`](Self::end) puts one
/// after its last. Between dispatches, a barrier goes only where one writes a slice or a texture that another reads or
/// writes. A kernel that follows addresses or uses the heap counts as writing everything.
#[must_use = "call `end` after the last dispatch"]
pub struct Encoder<'a> {
    kernels: &'a mut Kernels,
    commands: vk::CommandBuffer,
    scratch: &'a mut Scratch,
    counts: Counts,
    /// The stages that have run since the last barrier.
    unordered: Stages,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(kernels: &'a mut Kernels, commands: vk::CommandBuffer, scratch: &'a mut Scratch) -> Self {
        kernels.recording.hazards.order(true);
        Self { kernels, commands, scratch, counts: Counts::default(), unordered: Stages::empty() }
    }

    /// Chooses a kernel and its function constants, and starts an empty argument table for it.
    ///
    /// `constants` is `()` for none, the function's generated `Constants`, or a `Specialization`. It fails if one that
    /// Metal demands is missing, or if the device cannot run the kernel.
    pub fn kernel<S: Takes<C>, C>(&mut self, shader: S, constants: C) -> Result<Call<'_, 'a>> {
        let Kernels { cache, recording, .. } = self.kernels;
        let position = cache.position(&shader)?;
        let shader = &cache.kernels[position].shader;
        recording.table.reset([shader]);
        recording.values.reset::<S, C>(shader, constants)?;
        Ok(Call { encoder: self, position, region: None })
    }

    /// Makes later dispatches wait for earlier ones, where the library cannot see that their memory is the same.
    pub fn barrier(&mut self) {
        if !self.unordered.is_empty() {
            self.order(true);
        }
    }

    /// What has been recorded so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Metal's `endEncoding`. Later commands see what the dispatches wrote, and so does the host once it has waited.
    pub fn end(self) -> Counts {
        if self.counts.dispatches > 0 {
            let before = (Stages::COMPUTE_SHADER | Stages::DRAW_INDIRECT, Access::SHADER_WRITE);
            self.record_barrier(
                before,
                (Stages::ALL_COMMANDS | Stages::HOST, Access::MEMORY_READ | Access::MEMORY_WRITE),
            );
        }
        self.counts
    }

    /// Records the barrier that a dispatch needs, if any. `counts` are those of an indirect one.
    fn wait_for_hazards(&mut self, counts: Option<Region>) {
        let hazards = &self.kernels.recording.hazards;
        let needs_counts = counts.is_some_and(|counts| hazards.hide_from_commands(&counts));
        if self.counts.dispatches == 0 {
            self.record_barrier((Stages::ALL_COMMANDS, Access::MEMORY_WRITE), consumers(true));
        } else if needs_counts || hazards.conflict_with(&self.scratch.descriptors.accesses) {
            self.order(needs_counts);
        }
        self.kernels.recording.hazards.add(&self.scratch.descriptors.accesses);
        self.unordered |= consumers(counts.is_some()).0;
    }

    fn order(&mut self, for_commands: bool) {
        self.record_barrier((self.unordered | Stages::COMPUTE_SHADER, Access::SHADER_WRITE), consumers(for_commands));
        self.kernels.recording.hazards.order(for_commands);
        self.unordered = Stages::empty();
        self.counts.barriers += 1;
    }

    fn record_barrier(&self, before: (Stages, Access), after: (Stages, Access)) {
        let barrier = [vk::MemoryBarrier::default().src_access_mask(before.1).dst_access_mask(after.1)];
        let device = &self.kernels.context.device;
        // SAFETY: the contract of `Kernels::encoder` has the command buffer recording.
        unsafe {
            device.cmd_pipeline_barrier(self.commands, before.0, after.0, Default::default(), &barrier, &[], &[])
        };
    }
}

/// The stages and accesses of a dispatch.
fn consumers(is_indirect: bool) -> (Stages, Access) {
    let shaders = Access::SHADER_READ | Access::SHADER_WRITE;
    if is_indirect {
        (Stages::COMPUTE_SHADER | Stages::DRAW_INDIRECT, shaders | Access::INDIRECT_COMMAND_READ)
    } else {
        (Stages::COMPUTE_SHADER, shaders)
    }
}

/// A kernel and its arguments. They stay set after a dispatch, so you can change some and dispatch again.
///
/// A mistake in a setter is reported by the dispatch.
#[must_use = "nothing is recorded until a dispatch"]
pub struct Call<'e, 'a> {
    encoder: &'e mut Encoder<'a>,
    position: usize,
    region: Option<[[u32; 3]; 2]>,
}

impl Call<'_, '_> {
    fn table(&mut self) -> &mut Table<Resource> {
        &mut self.encoder.kernels.recording.table
    }

    fn shader(&self) -> &Shader {
        &self.encoder.kernels.cache.kernels[self.position].shader
    }

    setters!();

    /// Metal's `setThreadgroupMemoryLength`: the size in bytes of the argument `threadgroup(index)`.
    pub fn threadgroup_length(&mut self, index: u32, bytes: u32) -> &mut Self {
        let mut groups = self.shader().forms().iter().filter_map(|form| form.threadgroups.as_ref());
        if groups.any(|groups| groups.arguments.contains(&index)) {
            self.encoder.kernels.recording.values.set_words(THREADGROUP_LENGTH_ID + index, &[bytes]);
        }
        self
    }

    /// Metal's `setStageInRegion`.
    pub fn stage_in_region(&mut self, origin: [u32; 3], size: [u32; 3]) -> &mut Self {
        self.region = Some([origin, size]);
        self
    }

    /// Metal's `dispatchThreads`: a grid of `threads`, whose last threadgroups may be partial.
    pub fn dispatch_threads(&mut self, threads: [u32; 3], threads_per_threadgroup: [u32; 3]) -> Result<()> {
        self.dispatch(Grid::of_threads(threads, threads_per_threadgroup), None, threads_per_threadgroup)
    }

    /// Metal's `dispatchThreadgroups`: a grid of whole `threadgroups`.
    pub fn dispatch_threadgroups(&mut self, threadgroups: [u32; 3], threads_per_threadgroup: [u32; 3]) -> Result<()> {
        self.dispatch(Grid::of_threadgroups(threadgroups), None, threads_per_threadgroup)
    }

    /// Metal's `dispatchThreadgroupsWithIndirectBuffer`: the threadgroups are three `u32` at `offset` in a buffer.
    pub fn dispatch_threadgroups_indirect(
        &mut self,
        buffer: impl Into<Buffer>,
        offset: u64,
        threads_per_threadgroup: [u32; 3],
    ) -> Result<()> {
        self.dispatch(Grid::default(), Some((buffer.into(), offset)), threads_per_threadgroup)
    }

    fn dispatch(&mut self, grid: Grid, indirect: Option<(Buffer, u64)>, threadgroup: [u32; 3]) -> Result<()> {
        self.try_dispatch(grid, indirect, threadgroup).map_err(|error| error.of(self.shader().name()))
    }

    fn try_dispatch(&mut self, grid: Grid, indirect: Option<(Buffer, u64)>, threadgroup: [u32; 3]) -> Result<()> {
        let encoder = &mut *self.encoder;
        let Kernels { context, cache, recording: Recording { table, values, .. } } = encoder.kernels;
        let Scratch { memory, pools, descriptors } = encoder.scratch;
        let indirect = indirect.map(|(buffer, offset)| buffer.span.locate_counts(offset).map(|first| (buffer, first)));
        let indirect = indirect.transpose().map_err(ErrorKind::WrongIndirect)?;
        let counts = indirect.map(|(buffer, first)| buffer.region(first, INDIRECT_BYTES));

        values.set_words(THREADGROUP_SIZE_ID, &threadgroup);
        set_alpha_flags(&cache.kernels[self.position].shader, table, values);
        let mut choice = cache.choose(self.position, values, grid.is_partial)?;
        for (count, most) in grid.groups.into_iter().zip(context.needs.support().max_group_count) {
            within("maxComputeWorkGroupCount", count.into(), most.into())?;
        }
        descriptors.start(choice.layout);
        descriptors.push(0, &grid.threads);
        if choice.form.threadgroups.as_ref().is_some_and(|groups| groups.has_stage_in) {
            let region = self.region.ok_or(ErrorKind::MissingState(State::StageInRegion))?;
            descriptors.push(REGION_ORIGIN_AT, region.as_flattened());
        }
        descriptors.add(context, (choice.form, values), table, memory)?;
        descriptors.accesses.reads.extend(counts);
        let pipeline = choice.pipeline(values)?;
        descriptors.write(choice.layout, pools)?;

        // Nothing can fail from here on.
        let commands = encoder.commands;
        // SAFETY: the contract of `Kernels::encoder` has the command buffer recording, and the layout is the pipeline's.
        unsafe {
            context.device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            descriptors.bind(commands, vk::PipelineBindPoint::COMPUTE, choice.layout);
        }
        encoder.wait_for_hazards(counts);
        let device = &encoder.kernels.context.device;
        let [x, y, z] = grid.groups;
        // SAFETY: every descriptor is bound, and the grid is within the limits. The same contract covers the rest.
        unsafe {
            match indirect {
                Some((buffer, first)) => device.cmd_dispatch_indirect(commands, buffer.handle(), first),
                None => device.cmd_dispatch(commands, x, y, z),
            }
        }
        encoder.counts.dispatches += 1;
        Ok(())
    }
}

/// Tells a kernel that reads a texture's alpha whether the format has one.
fn set_alpha_flags(shader: &Shader, table: &Table<Resource>, values: &mut Values) {
    for state in shader.forms().iter().flat_map(|form| &form.state) {
        let &State::TextureLacksAlpha(index) = state else { continue };
        values.set_words(LACKS_ALPHA_ID + index, &[lacks_alpha(table, index).unwrap_or(false).into()]);
    }
}
