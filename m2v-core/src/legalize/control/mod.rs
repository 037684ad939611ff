//! The passes that bring every thread to every barrier, and give a function the structured control flow that SPIR-V
//! demands (section 2.11 of its specification, "Structured Control Flow").
//!
//! [`locals`] runs first and replaces block parameters by variables, so the other passes can move edges freely. After
//! that a definition may no longer dominate its uses, until [`repair`] mends it with more variables. Drivers promote
//! them all to values again.

pub mod emulate;
pub mod flatten;
pub mod linearize;
pub mod locals;
pub mod meetings;
mod needless_barriers;
pub mod reducible;
pub mod repair;
pub mod scopes;
pub mod selectors;
pub mod structurize;
mod variables;
