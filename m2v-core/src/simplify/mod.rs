//! The passes that turn a module into one plain function, and keep it small. They know nothing of Vulkan.

pub mod copies;
pub mod dead_code;
pub mod fold;
mod function_constants;
pub mod inline;
pub mod iterations;
mod param_cycles;
pub mod pragmas;
pub mod promote;
pub mod recursion;
pub mod scalarize;
pub mod selects;
pub mod shared_loads;
pub mod single_trips;
pub mod unrolling;
