//! Runs shaders that were built with `target = "wgpu"` on your own wgpu device, in safe Rust.
//!
//! | Step | With |
//! |---|---|
//! | Request the device | [`Needs`] |
//! | Dispatch | [`Kernels`], in a compute pass of yours |
//! | Draw | A [`Program`], which makes a render pipeline and its bind groups |
//!
//! The manual is `docs/host-wgpu.md` in the repository.

#![forbid(unsafe_code)]

mod arguments;
mod formats;
mod groups;
mod kernels;
mod module;
mod needs;
mod program;
mod vertices;

pub use arguments::{Arguments, Slice};
pub use kernels::{Call, Kernels};
pub use module::Module;
pub use needs::Needs;
pub use program::{BindGroups, Program, ProgramBuilder, RenderArguments};
pub use vertices::VertexLayout;
