//! The passes that fit a function to what naga, wgpu's compiler, reads. The target's profile says which of them run.

pub mod constants;
pub mod instructions;
mod prologue;
pub mod refuse;
pub mod roundings;
pub mod switches;
