//! Times a pipeline's creation by the host's clock, and its runs by the device's.

use std::time::Duration;

use ash::vk;

use super::error::{During, Error, Unmet};
use super::job::{Job, create};

/// What a dispatch or draw costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The wall time of creating the shader modules and the pipeline. A driver's own cache can shorten it.
    pub pipeline: Duration,
    /// The median time of one run.
    pub run: Duration,
}

/// Submits the job with an untimed `run`, and then `repeats` more.
pub(super) fn measure(job: &mut Job, repeats: u32, run: impl Fn(&Job)) -> Result<Timing, Error> {
    if job.limits().timestamp_compute_and_graphics == vk::FALSE {
        return Err(Unmet::Timestamps.into());
    }
    let runs = repeats.max(1).saturating_add(1);
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(runs);
    let queries = create!(job, create_query_pool, destroy_query_pool, &info)?;
    let mut stamps = vec![0u64; runs as usize];
    // SAFETY: the command buffer is recording, and each query is written once before it is read.
    unsafe {
        job.device.cmd_reset_query_pool(job.commands, queries, 0, runs);
        for query in 0..runs {
            run(job);
            job.device.cmd_write_timestamp(job.commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, queries, query);
        }
        job.submit()?;
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        job.device.get_query_pool_results(queries, 0, &mut stamps, flags).during("vkGetQueryPoolResults")?;
    }
    Ok(Timing::of(job.compiling, &stamps, job.limits().timestamp_period))
}

impl Timing {
    /// From the stamps at the end of each run, which count `period` nanoseconds.
    pub(super) fn of(pipeline: Duration, stamps: &[u64], period: f32) -> Self {
        let mut ticks: Vec<u64> = stamps.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
        ticks.sort_unstable();
        let nanoseconds = ticks[ticks.len() / 2] as f64 * f64::from(period);
        Self { pipeline, run: Duration::from_nanos(nanoseconds as u64) }
    }
}
