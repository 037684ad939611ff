//! Runs a module for wgpu through wgpu's safe route, bound from its reflection alone.
//!
//! Each run gets a device with only the features and limits that reflection lists, besides those that its own textures
//! and buffers need. So incomplete reflection is an error.

mod bind;
mod dispatch;
mod formats;
mod render;
mod textures;

use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use m2v_core::Shader;
use m2v_core::reflect::WgpuLimit;
use wgpu::{BufferUsages, ErrorFilter, Features, Limits};

pub(super) use self::dispatch::{profile, run};
pub(super) use self::render::draw;
use super::error::{Error, Unmet};
use super::lock;
use super::stage::Bindable;
use super::texture::AddressMode;

/// The machine's best adapter.
pub(super) struct Adapter {
    raw: wgpu::Adapter,
    timeout: Duration,
    /// A run takes its device out, as it does on Vulkan.
    idle: Mutex<Vec<Gpu>>,
}

struct Gpu {
    needs: (Features, Limits),
    device: wgpu::Device,
    queue: wgpu::Queue,
    timeout: Duration,
}

/// wgpu's futures are ready at once on native back ends.
fn wait<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
}

fn lacks(what: impl ToString) -> Error {
    Unmet::Wgpu(what.to_string()).into()
}

impl Adapter {
    pub fn open(timeout: Duration) -> Result<Self, Error> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // wgpu's own checks are always on. These flags would add the Vulkan layer, which judges wgpu rather than us.
        descriptor.flags = wgpu::InstanceFlags::empty();
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let raw = wait(wgpu::Instance::new(descriptor).request_adapter(&options)).map_err(|_| Error::NoDevice)?;
        Ok(Self { raw, timeout, idle: Mutex::default() })
    }

    /// The features and limits to ask for. `extra` are features that the run itself needs.
    fn needs(&self, stages: &[Bindable], extra: Features) -> Result<(Features, Limits), Error> {
        let offered = self.raw.limits();
        let mut features = extra | self.raw.features() & Features::FLOAT32_FILTERABLE;
        let mut limits = Limits {
            max_buffer_size: offered.max_buffer_size,
            max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
            max_color_attachment_bytes_per_sample: offered.max_color_attachment_bytes_per_sample,
            max_multiview_view_count: offered.max_multiview_view_count,
            ..Limits::default().using_alignment(offered.clone())
        };
        for Bindable { shader, arguments, .. } in stages {
            let needs = shader.reflection.wgpu.as_ref().ok_or_else(|| lacks("a way to run a module for Vulkan"))?;
            for feature in &needs.features {
                features |= Features::from_name(feature.name()).ok_or_else(|| lacks(feature.name()))?;
            }
            for need in &needs.limits {
                let limit = field(&mut limits, need.limit).ok_or_else(|| lacks(need.limit.name()))?;
                *limit = need.value.max(*limit);
            }
            if arguments.samplers.values().any(|sampler| sampler.address == AddressMode::ClampToZero) {
                features |= Features::ADDRESS_MODE_CLAMP_TO_BORDER;
            }
            for texture in arguments.textures.values() {
                features |= formats::texture(texture.format)?.required_features();
            }
        }
        let missing = features - self.raw.features();
        if !missing.is_empty() {
            return Err(lacks(missing));
        }
        let mut short = None;
        limits.check_limits_with_fail_fn(&offered, true, |name, needed, limit| {
            short = Some(Unmet::Limit { name, needed, limit });
        });
        short.map_or(Ok((features, limits)), |unmet| Err(unmet.into()))
    }

    pub fn supports(&self, shader: &Shader) -> Result<(), Error> {
        self.needs(&[Bindable::new(shader, &Default::default())], Features::empty()).map(drop)
    }

    /// Runs `work` on a device for these stages. Whatever wgpu objects to is the error.
    fn with_gpu<T>(
        &self,
        stages: &[Bindable],
        extra: Features,
        work: impl FnOnce(&Gpu) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let needs = self.needs(stages, extra)?;
        let mut idle = lock(&self.idle);
        let reused = idle.iter().rposition(|gpu| gpu.needs == needs).map(|position| idle.remove(position));
        drop(idle);
        let gpu = reused.map_or_else(|| self.request(needs), Ok)?;
        let scopes = [ErrorFilter::Internal, ErrorFilter::Validation].map(|kind| gpu.device.push_error_scope(kind));
        let result = work(&gpu);
        let complaints: Vec<_> = scopes.into_iter().rev().filter_map(|scope| wait(scope.pop())).collect();
        if let Err(Error::Timeout(_)) = result {
            // Destroying a device that is still at work would block.
            std::mem::forget(gpu);
        } else {
            let mut idle = lock(&self.idle);
            idle.push(gpu);
            if idle.len() > super::MAX_IDLE_DEVICES {
                idle.remove(0);
            }
        }
        complaints.first().map_or(result, |complaint| Err(Error::Wgpu(complaint.to_string())))
    }

    fn request(&self, needs: (Features, Limits)) -> Result<Gpu, Error> {
        let (required_features, required_limits) = needs.clone();
        let descriptor = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = wait(self.raw.request_device(&descriptor)).map_err(|it| Error::Wgpu(it.to_string()))?;
        Ok(Gpu { needs, device, queue, timeout: self.timeout })
    }
}

fn field(limits: &mut Limits, limit: WgpuLimit) -> Option<&mut u32> {
    use WgpuLimit::*;
    Some(match limit {
        MaxImmediateSize => &mut limits.max_immediate_size,
        MaxSamplersPerShaderStage => &mut limits.max_samplers_per_shader_stage,
        MaxSampledTexturesPerShaderStage => &mut limits.max_sampled_textures_per_shader_stage,
        MaxStorageTexturesPerShaderStage => &mut limits.max_storage_textures_per_shader_stage,
        MaxStorageTexturesInVertexStage => &mut limits.max_storage_textures_in_vertex_stage,
        MaxStorageTexturesInFragmentStage => &mut limits.max_storage_textures_in_fragment_stage,
        MaxStorageBuffersPerShaderStage => &mut limits.max_storage_buffers_per_shader_stage,
        MaxStorageBuffersInVertexStage => &mut limits.max_storage_buffers_in_vertex_stage,
        MaxStorageBuffersInFragmentStage => &mut limits.max_storage_buffers_in_fragment_stage,
        MaxBuffersAndAccelerationStructuresPerShaderStage => {
            &mut limits.max_buffers_and_acceleration_structures_per_shader_stage
        }
        MaxComputeWorkgroupStorageSize => &mut limits.max_compute_workgroup_storage_size,
        MaxComputeInvocationsPerWorkgroup => &mut limits.max_compute_invocations_per_workgroup,
        MaxComputeWorkgroupSizeX => &mut limits.max_compute_workgroup_size_x,
        MaxVertexAttributes => &mut limits.max_vertex_attributes,
        MaxInterStageShaderVariables => &mut limits.max_inter_stage_shader_variables,
        MaxColorAttachments => &mut limits.max_color_attachments,
        _ => return None,
    })
}

impl Gpu {
    fn module(&self, shader: &Shader) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::SpirV(shader.words.as_slice().into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    fn empty_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    /// A buffer with these bytes, and up to three more.
    fn buffer(&self, bytes: &[u8], usage: BufferUsages) -> wgpu::Buffer {
        use wgpu::util::{BufferInitDescriptor, DeviceExt};
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents: bytes, usage })
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    /// Has `fill` copy into a new buffer of `size` bytes, and gives those.
    fn fetch(&self, size: u64, fill: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Result<Vec<u8>, Error> {
        let staging = self.empty_buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        self.submit(|encoder| fill(encoder, &staging));
        // A failure shows when the range is asked for.
        staging.slice(..).map_async(wgpu::MapMode::Read, drop);
        let until_idle = wgpu::PollType::Wait { submission_index: None, timeout: Some(self.timeout) };
        self.device.poll(until_idle).map_err(|_| Error::Timeout(self.timeout))?;
        let bytes = staging.slice(..).get_mapped_range().map_err(|error| Error::Wgpu(error.to_string()))?;
        Ok(bytes.to_vec())
    }

    fn read(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>, Error> {
        self.fetch(buffer.size(), |encoder, staging| encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, None))
    }
}
