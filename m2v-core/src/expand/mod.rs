//! The passes that spell out what only Metal has. They run once for each function, whatever the plan.

pub mod gradients;
pub mod interface;
pub mod maths;
pub mod matrix_memory;
pub mod probes;
pub mod products;
pub mod rays;
pub mod refuse;
pub mod routines;
pub mod sparse_arrays;
pub mod stages;
pub mod tensors;
pub mod threads;
pub mod tile_copy;
pub mod traps;
pub mod units;
pub mod wide_accesses;
