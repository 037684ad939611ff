//! Runs translated Metal shaders on your own Vulkan device, in Metal's terms.
//!
//! | Step | With |
//! |---|---|
//! | Take shaders | [`adopt!`] for generated code, or `Library` at run time, with the feature `core` or `msl` |
//! | Open the device | [`Needs`], which chooses forms and lists what to enable |
//! | Dispatch | [`Kernels`], its [`Encoder`], and a [`Scratch`] for each command buffer in flight |
//! | Draw | A [`Program`], which has a pipeline's layout and stages, and binds its arguments |
//!
//! ```no_run
//! # use ash::vk;
//! # use m2v_host::{Buffer, Kernels, Needs, Scratch, Shader};
//! # unsafe fn run(entry: ash::Entry, instance: ash::Instance, physical: vk::PhysicalDevice, info: vk::DeviceCreateInfo,
//! #     commands: vk::CommandBuffer, data: vk::Buffer, scale: Shader) -> Result<(), Box<dyn std::error::Error>> { unsafe {
//! let needs = Needs::of(&entry, &instance, physical, [&scale])?;
//! let device = instance.create_device(physical, &needs.add_to(info), None)?;
//! let mut kernels = Kernels::new(&device, &needs);
//! let mut scratch = Scratch::new(&kernels);
//!
//! let mut encoder = kernels.encoder(commands, &mut scratch);
//! encoder
//!     .kernel(&scale, ())?
//!     .buffer(0, Buffer::new(data, 4096), 0)
//!     .bytes(1, &2.0_f32)
//!     .dispatch_threads([1000, 1, 1], [64, 1, 1])?;
//! encoder.end();
//! # Ok(()) } }
//! ```
//!
//! With the feature `wgpu`, the module of that name does the same for a wgpu device.
//!
//! A mistake is an [`Error`], before anything is recorded. The manual is `docs/host.md` in the repository.

#![warn(clippy::undocumented_unsafe_blocks, clippy::print_stdout, clippy::print_stderr)]
// The checks are shared by the APIs, and each uses a part of them.
#![cfg_attr(not(feature = "ash"), allow(dead_code, unused_imports, unused_macros))]

mod bytes;
pub mod description;
mod error;
mod generated;
mod grid;
#[cfg(feature = "core")]
mod library;
mod numbers;
mod pipeline;
mod shader;
mod specialization;
mod table;
#[cfg(feature = "core")]
mod translated;
#[cfg(feature = "ash")]
mod vulkan;
#[cfg(feature = "wgpu")]
pub mod wgpu;
mod window;

#[cfg(feature = "ash")]
pub use ash;
#[cfg(feature = "core")]
pub use m2v_core;
#[cfg(feature = "msl")]
pub use m2v_msl;

pub use bytes::Bytes;
pub use description::{Slot, Stage, State};
pub use error::{Error, ErrorKind, Fault, Result};
#[cfg(feature = "core")]
pub use library::Library;
pub use shader::{Shader, Source, Takes};
pub use specialization::{ConstantName, ConstantValue, FactorStep, Specialization, Step, Values};
pub use table::{Index, Key};
#[cfg(feature = "ash")]
pub use vulkan::*;
