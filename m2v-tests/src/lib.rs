//! Helpers shared by the tests of this package. `docs/testing.md` shows how they fit together.

pub mod air;
mod case;
pub mod corpus;
pub mod float;
pub mod hosted;
mod kernel;
pub mod known;
pub mod metal;
pub mod published;
mod random;
mod render;
mod run;
pub mod tools;
mod uniformity;
pub mod wgpu;

pub use case::{Case, Expected, Source};
pub use kernel::Kernel;
pub use m2v_verify::device::{Grid, Launch, Outcome, from_bytes, to_bytes};
pub use random::Random;
pub use render::{Pair, draw_passes, save_picture};
pub use run::{
    Variant, can_launch, device, has_32_lanes, options, run, run_shader, save_seed, translate, translate_verified,
    try_translate, try_translate_entry, validate,
};
pub use tools::{cannot_run, spirv_val};
pub use uniformity::uniform_barriers;
