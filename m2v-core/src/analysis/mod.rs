//! Analyses. Each reads a function and returns what it finds.

pub mod addresses;
pub mod alignment;
pub mod avoidance;
pub mod deciding_constants;
pub mod declarations;
pub mod divergence;
pub mod frontiers;
pub mod gates;
pub mod loops;
pub mod matrix_values;
pub mod post_dominators;
pub mod quads;
pub mod roots;
pub mod walk;
