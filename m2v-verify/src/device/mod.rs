//! Runs a module on a Vulkan device, bound from its reflection alone.
//!
//! Each run gets a logical device with exactly the features and extensions that reflection lists, on
//! the oldest Vulkan that accepts the module. With validation on, incomplete reflection is an error.
//!
//! With the feature `wgpu`, a module that was translated for wgpu runs through wgpu instead.

mod acceleration;
mod bind;
mod dispatch;
mod draw;
mod error;
mod features;
mod frame;
mod geometry;
mod handles;
mod heap;
mod image;
mod instance;
mod job;
mod launch;
mod matrices;
mod numbers;
mod pipeline;
mod render;
mod stage;
mod texture;
mod threadgroups;
mod timing;
#[cfg(feature = "wgpu")]
mod wgpu;
#[cfg(not(feature = "wgpu"))]
#[path = "without_wgpu.rs"]
mod wgpu;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use ash::vk;
use m2v_core::Shader;

pub use acceleration::{Geometry, StructureInstance};
pub use draw::{Blend, DepthTest, Draw, Pass, Picture, Primitive};
pub use error::{Error, LaunchError, Unmet};
pub use geometry::{FactorStep, Layout, Patches, Step};
pub use heap::Heap;
pub use launch::{Arguments, Buffers, Grid, Launch, Outcome, Place, Scalar, StoredPointer, from_bytes, to_bytes};
pub use texture::{AddressMode, Compare, Filter, PixelFormat, Sampler, Texture};
pub use timing::Timing;

use features::Needs;
use instance::Instance;
use job::{Job, Logical};
use stage::Bindable;

/// Drivers limit how many logical devices a process may hold.
const MAX_IDLE_DEVICES: usize = 12;

/// How to open a [`Device`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The Vulkan loader library, or `None` for the system's.
    pub loader: Option<PathBuf>,
    /// Turns on the Khronos validation layer, and makes each of its warnings and errors an [`Error`].
    pub validation: bool,
    /// How long one run may take on the device. Two minutes by default.
    pub timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self { loader: None, validation: false, timeout: Duration::from_secs(120) }
    }
}

/// The machine's best Vulkan device: a discrete GPU before an integrated one before a CPU.
/// Several threads can use it at once.
///
/// Accesses are not bounds-checked, so on a CPU device a shader that strays can crash the process.
pub struct Device {
    entry: ash::Entry,
    settings: Settings,
    /// One for each Vulkan version in use. The first is 1.1.
    instances: Mutex<Vec<Arc<Instance>>>,
    /// A run takes its logical device out, so that runs neither share a queue nor wait for each other.
    idle: Mutex<Vec<Logical>>,
    /// It is opened for the first module that needs it.
    wgpu: OnceLock<Result<wgpu::Adapter, Error>>,
}

impl Device {
    /// Loads Vulkan and picks the device.
    pub fn open(settings: Settings) -> Result<Self, Error> {
        // SAFETY: the library is a Vulkan loader, and every `Instance` keeps it loaded.
        let entry =
            unsafe { settings.loader.as_ref().map_or_else(|| ash::Entry::load(), |path| ash::Entry::load_from(path)) };
        let entry = entry.map_err(|error| Error::NoLoader(error.to_string()))?;
        let first = Instance::new(&entry, vk::API_VERSION_1_1, settings.validation)?;
        let instances = Mutex::new(vec![Arc::new(first)]);
        Ok(Self { entry, settings, instances, idle: Mutex::default(), wgpu: OnceLock::new() })
    }

    /// What it was opened with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The name that the driver gives.
    pub fn name(&self) -> String {
        let properties = lock(&self.instances)[0].properties;
        properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Whether the device offers all that a module requires. If not, the error is [`Error::Unmet`].
    pub fn supports(&self, shader: &Shader) -> Result<(), Error> {
        if let Some(adapter) = self.adapter_for(shader)? {
            return adapter.supports(shader);
        }
        let instance = self.instance(features::vulkan_version(shader))?;
        Ok(features::check(&instance, shader)?)
    }

    /// Dispatches a kernel once.
    pub fn run(&self, shader: &Shader, launch: &Launch) -> Result<Outcome, Error> {
        if let Some(adapter) = self.adapter_for(shader)? {
            return wgpu::run(adapter, shader, launch);
        }
        self.with_job(&[Bindable::launched(shader, launch)], |job| dispatch::run(job, shader, launch))
    }

    /// The median time of a dispatch by the device's clock, over `repeats` that follow an untimed one.
    /// Each sees the buffers as the one before left them.
    pub fn time(&self, shader: &Shader, launch: &Launch, repeats: u32) -> Result<Duration, Error> {
        Ok(self.profile(shader, launch, repeats)?.run)
    }

    /// [`time`](Self::time), and the time that the pipeline took to create.
    pub fn profile(&self, shader: &Shader, launch: &Launch, repeats: u32) -> Result<Timing, Error> {
        if let Some(adapter) = self.adapter_for(shader)? {
            return wgpu::profile(adapter, shader, launch, repeats);
        }
        self.with_job(&[Bindable::launched(shader, launch)], |job| dispatch::profile(job, shader, launch, repeats))
    }

    /// [`profile`](Self::profile) for a draw. Each run is a render pass that loads and stores the targets.
    pub fn profile_draw(&self, pass: &Pass, repeats: u32) -> Result<Timing, Error> {
        if pass.vertex.reflection.wgpu.is_some() {
            return Err(Unmet::Wgpu("a way to time a draw".to_owned()).into());
        }
        self.with_job(&Vec::from_iter(pass.stages()), |job| render::profile(job, pass, repeats))
    }

    /// Draws the passes in order, and gives what the last one leaves.
    pub fn draw(&self, passes: &[Pass]) -> Result<Picture, Error> {
        if let Some(first) = passes.first()
            && let Some(adapter) = self.adapter_for(first.vertex)?
        {
            return wgpu::draw(adapter, passes);
        }
        let stages: Vec<_> = passes.iter().flat_map(Pass::stages).collect();
        self.with_job(&stages, |job| render::run(job, passes))
    }

    /// Whether modules for wgpu can run. If not, the error says why.
    pub fn supports_wgpu(&self) -> Result<(), Error> {
        self.adapter().map(drop)
    }

    fn adapter(&self) -> Result<&wgpu::Adapter, Error> {
        self.wgpu.get_or_init(|| wgpu::Adapter::open(self.settings.timeout)).as_ref().map_err(Error::clone)
    }

    /// `None` for a module for Vulkan.
    fn adapter_for(&self, shader: &Shader) -> Result<Option<&wgpu::Adapter>, Error> {
        shader.reflection.wgpu.as_ref().map(|_| self.adapter()).transpose()
    }

    fn instance(&self, version: u32) -> Result<Arc<Instance>, Error> {
        let mut instances = lock(&self.instances);
        if let Some(instance) = instances.iter().find(|instance| instance.version == version) {
            return Ok(instance.clone());
        }
        let instance = Arc::new(Instance::new(&self.entry, version, self.settings.validation)?);
        instances.push(instance.clone());
        Ok(instance)
    }

    fn logical(&self, stages: &[Bindable]) -> Result<Logical, Error> {
        let needs = Needs::of(stages);
        let instance = self.instance(needs.version)?;
        stages.iter().try_for_each(|stage| features::check(&instance, stage.shader))?;
        let mut idle = lock(&self.idle);
        match idle.iter().rposition(|logical| logical.needs == needs) {
            Some(position) => Ok(idle.remove(position)),
            None => Logical::new(instance, needs),
        }
    }

    fn with_job<T>(&self, stages: &[Bindable], work: impl FnOnce(&mut Job) -> Result<T, Error>) -> Result<T, Error> {
        let logical = instance::validated(self.logical(stages))?;
        let result = Job::new(&logical, self.settings.timeout).and_then(|mut job| work(&mut job));
        match result {
            // Destroying a device that is still at work would block.
            Err(Error::Timeout(_)) => std::mem::forget(logical),
            Err(Error::Vulkan { .. }) => drop(logical),
            _ => {
                let mut idle = lock(&self.idle);
                idle.push(logical);
                if idle.len() > MAX_IDLE_DEVICES {
                    idle.remove(0);
                }
            }
        }
        instance::validated(result)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
