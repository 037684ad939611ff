//! Checks the threadgroups of a kernel, mesh or object function against its reflection and the device.

use ash::vk;
use m2v_core::reflect::{Reflection, Stage};

use super::error::{Error, LaunchError, Unmet};
use super::instance::Instance;
use super::launch::Launch;

const SIMD_LANES: u64 = 32;

/// The device's limits for one stage, each with its name.
struct Limits {
    threads: (&'static str, u32),
    groups: (&'static str, [u32; 3]),
    shared: (&'static str, u32),
}

impl Limits {
    fn of(stage: Stage, instance: &Instance) -> Self {
        let core = &instance.properties.limits;
        let mesh = || instance.property::<vk::PhysicalDeviceMeshShaderPropertiesEXT>();
        match stage {
            Stage::Mesh => Self {
                threads: ("maxMeshWorkGroupInvocations", mesh().max_mesh_work_group_invocations),
                groups: ("maxMeshWorkGroupCount", mesh().max_mesh_work_group_count),
                shared: ("maxMeshSharedMemorySize", mesh().max_mesh_shared_memory_size),
            },
            Stage::Object => Self {
                threads: ("maxTaskWorkGroupInvocations", mesh().max_task_work_group_invocations),
                groups: ("maxTaskWorkGroupCount", mesh().max_task_work_group_count),
                shared: ("maxTaskSharedMemorySize", mesh().max_task_shared_memory_size),
            },
            _ => Self {
                threads: ("maxComputeWorkGroupInvocations", core.max_compute_work_group_invocations),
                groups: ("maxComputeWorkGroupCount", core.max_compute_work_group_count),
                shared: ("maxComputeSharedMemorySize", core.max_compute_shared_memory_size),
            },
        }
    }
}

/// Checks the size against the module alone, and gives the number of threads.
pub(super) fn check_size(reflection: &Reflection, launch: &Launch) -> Result<u32, Error> {
    let kernel = reflection.kernel.as_ref().ok_or(LaunchError::Stage(reflection.stage))?;
    let threads = launch.threadgroup.iter().fold(1u32, |product, &size| product.saturating_mul(size));
    if threads == 0
        || kernel.threadgroup.is_some_and(|fixed| fixed != launch.threadgroup)
        || kernel.max_threads.is_some_and(|max| threads > max)
        || threads % kernel.thread_multiple.max(1) != 0
    {
        return Err(LaunchError::ThreadgroupSize(launch.threadgroup).into());
    }
    if kernel.whole_groups && launch.threads().iter().zip(launch.threadgroup).any(|(grid, size)| grid % size != 0) {
        return Err(LaunchError::PartialThreadgroups.into());
    }
    Ok(threads)
}

pub(super) fn check(reflection: &Reflection, launch: &Launch, instance: &Instance) -> Result<(), Error> {
    let threads = u64::from(check_size(reflection, launch)?);
    let kernel = reflection.kernel.as_ref().ok_or(LaunchError::Stage(reflection.stage))?;
    let limits = Limits::of(reflection.stage, instance);
    Unmet::unless_within(limits.threads.0, threads, limits.threads.1)?;
    for (count, limit) in launch.threadgroups().into_iter().zip(limits.groups.1) {
        Unmet::unless_within(limits.groups.0, count.into(), limit)?;
    }
    let mut shared = u64::from(kernel.shared_bytes);
    shared += u64::from(kernel.shared_bytes_per_thread) * threads.next_multiple_of(SIMD_LANES);
    for argument in &kernel.threadgroup_arguments {
        let length = launch.threadgroup_lengths.get(&argument.index);
        shared += u64::from(*length.ok_or(LaunchError::NoThreadgroupLength(argument.index))?);
    }
    if let Some(imageblock) = &reflection.imageblock {
        let side = |(&given, own): (&u32, u32)| u64::from(if given == 0 { own } else { given });
        let pixels: u64 = launch.imageblock_size.iter().zip(launch.threadgroup).map(side).product();
        shared = shared.saturating_add(pixels.saturating_mul(imageblock.pixel.size.into()));
    }
    Ok(Unmet::unless_within(limits.shared.0, shared, limits.shared.1)?)
}
