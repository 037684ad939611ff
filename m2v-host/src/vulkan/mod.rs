//! The part that speaks to Vulkan, through `ash`.

mod arguments;
mod context;
mod descriptors;
mod encoder;
mod features;
mod formats;
mod hazards;
mod kernels;
mod layout;
mod needs;
mod program;
mod resources;
mod scratch;
mod stage;
mod support;

pub use arguments::Arguments;
pub use encoder::{Call, Counts, Encoder};
pub use features::DeviceInfo;
pub use kernels::Kernels;
pub use needs::Needs;
pub use program::{Program, ProgramBuilder, RenderArguments};
pub use resources::{Buffer, Sampler, Texture};
pub use scratch::Scratch;
pub use support::Support;

use crate::error::{Error, ErrorKind};

/// Names the call that a result of Vulkan's came from.
fn failed(call: &'static str) -> impl Fn(ash::vk::Result) -> Error {
    move |result| ErrorKind::Vulkan { call, result }.into()
}

/// A host may hand these to other threads.
const _: () = {
    const fn is_shared<T: Send + Sync>() {}
    is_shared::<(Needs, Kernels, Scratch, Program, RenderArguments, Error)>();
};
