//! Dispatches a kernel, and times it.

use std::time::{Duration, Instant};

use m2v_core::Shader;
use m2v_core::reflect::Stage;
use wgpu::{BufferUsages, Features};

use super::bind::{Bound, borrowed};
use super::{Adapter, Gpu};
use crate::device::stage::Bindable;
use crate::device::{Error, Grid, Launch, LaunchError, Outcome, Timing, Unmet, from_bytes, threadgroups};

/// A kernel with its arguments in place.
struct Prepared<'a> {
    bound: Bound<'a>,
    group: wgpu::BindGroup,
    pipeline: wgpu::ComputePipeline,
    immediates: usize,
    threadgroups: [u32; 3],
    compiling: Duration,
}

pub fn run(adapter: &Adapter, shader: &Shader, launch: &Launch) -> Result<Outcome, Error> {
    adapter.with_gpu(&[Bindable::launched(shader, launch)], Features::empty(), |gpu| {
        let prepared = Prepared::new(gpu, shader, launch)?;
        gpu.submit(|encoder| prepared.record(encoder, None));
        prepared.bound.outcome(gpu)
    })
}

/// Each run is a pass of its own, and the time between the ends of two passes is that of one run.
pub fn profile(adapter: &Adapter, shader: &Shader, launch: &Launch, repeats: u32) -> Result<Timing, Error> {
    adapter.with_gpu(&[Bindable::launched(shader, launch)], Features::TIMESTAMP_QUERY, |gpu| {
        let prepared = Prepared::new(gpu, shader, launch)?;
        let count = repeats.clamp(1, wgpu::QUERY_SET_MAX_QUERIES - 1) + 1;
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let query_set = &gpu.device.create_query_set(&descriptor);
        let stamps = gpu.empty_buffer(8 * u64::from(count), BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        gpu.submit(|encoder| {
            for query in 0..count {
                let (beginning_of_pass_write_index, end_of_pass_write_index) = (None, Some(query));
                let writes = wgpu::ComputePassTimestampWrites {
                    query_set,
                    beginning_of_pass_write_index,
                    end_of_pass_write_index,
                };
                prepared.record(encoder, Some(writes));
            }
            encoder.resolve_query_set(query_set, 0..count, &stamps, 0);
        });
        let stamps: Vec<u64> = from_bytes(&gpu.read(&stamps)?);
        Ok(Timing::of(prepared.compiling, &stamps, gpu.queue.get_timestamp_period()))
    })
}

impl<'a> Prepared<'a> {
    fn new(gpu: &Gpu, shader: &'a Shader, launch: &'a Launch) -> Result<Self, Error> {
        let reflection = &shader.reflection;
        if reflection.stage != Stage::Kernel {
            return Err(LaunchError::Stage(reflection.stage).into());
        }
        threadgroups::check_size(reflection, launch)?;
        let threadgroups = launch.threadgroups();
        let most = gpu.device.limits().max_compute_workgroups_per_dimension;
        for count in threadgroups {
            Unmet::unless_within("max_compute_workgroups_per_dimension", count.into(), most)?;
        }
        let grid = match launch.grid {
            Grid::Threads(threads) => threads,
            Grid::Threadgroups(_) => [0; 3],
        };
        let [origin, size] = launch.stage_in_region;
        let pushed = if reflection.stage_in.is_some() { &[grid, origin, size][..] } else { &[grid] };
        let mut bound = Bound::upload(gpu, reflection, &launch.arguments, pushed.as_flattened())?;
        let (group_layout, group) = bound.group(gpu, &[])?;
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&group_layout)],
            immediate_size: reflection.push_constant_size,
        });
        let overrides = bound.overrides(&[])?;
        let started = Instant::now();
        let pipeline = gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &gpu.module(shader),
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &borrowed(&overrides),
                ..Default::default()
            },
            cache: None,
        });
        let immediates = reflection.push_constant_size as usize;
        Ok(Self { bound, group, pipeline, immediates, threadgroups, compiling: started.elapsed() })
    }

    fn record(&self, encoder: &mut wgpu::CommandEncoder, timestamp_writes: Option<wgpu::ComputePassTimestampWrites>) {
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        if self.immediates > 0 {
            pass.set_immediates(0, &self.bound.pushed[..self.immediates]);
        }
        let [x, y, z] = self.threadgroups;
        pass.dispatch_workgroups(x, y, z);
    }
}
