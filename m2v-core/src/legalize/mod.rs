//! The passes that leave only what SPIR-V has. They run on a copy of the function, once for each plan.

pub mod brackets;
pub mod control;
pub mod numbers;
pub mod pointers;
pub mod positions;
pub mod renumber;
pub mod simd;
pub mod textures;
pub mod wgpu;
