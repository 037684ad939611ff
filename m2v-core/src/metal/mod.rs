//! Metal's own notions: stages, types, constants, samplers, and the functions of its ray and tensor libraries.
//!
//! The reader describes a function in these terms, so that no other layer needs to know how AIR spells them.
//! Reflection hands the stages, types and constants on to the host unchanged.

mod formats;
mod handles;
pub mod rays;
pub mod sampler;
mod stage;
pub mod tensors;
mod types;

pub use formats::TextureFormat;
pub use handles::{AccelerationStructure, Texture, ViewType};
pub use stage::{FunctionInfo, PatchType, Stage, Topology};
pub use types::{Constant, DataType, Field, Indirect, ScalarType};
