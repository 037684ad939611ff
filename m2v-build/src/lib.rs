//! Translates a crate's Metal shaders to Vulkan SPIR-V from `build.rs`, with nothing but stable Rust.
//!
//! ```no_run
//! // In build.rs: every .metallib, .air and .ll file under the crate.
//! m2v_build::compile();
//! ```
//!
//! With the feature `msl`, that also compiles Metal source, from `.metal` files.
//!
//! The function `horizontal` of `shaders/blur.metal` or `shaders/blur.metallib` is then at hand as words, with its
//! interface:
//!
//! ```text
//! mod shaders {
//!     include!(concat!(env!("OUT_DIR"), "/metal2vulkan.rs"));
//! }
//!
//! let words: &[u32] = shaders::blur::horizontal::SPIRV;
//! let bindings = shaders::blur::horizontal::SHADER.bindings;
//! ```
//!
//! It is also in `OUT_DIR`, as `metal2vulkan/shaders/blur/horizontal.spv` and `horizontal.json`.
//!
//! Settings go in `[package.metadata.metal2vulkan]`, where `cargo metal2vulkan` reads them too, or in a [`Build`].

// One run, from the top: `builder` and `package` gather the `settings`, and `discover` finds the inputs. Then `run`
// plans the work, `code` gives the AIR of each function, through `msl` if that is source, `link` makes the stages agree,
// and the core translates on the threads of `jobs`. `artifacts` are the bytes of the results, `output` keeps them on
// disk, and `rust` generates the module that embeds them.
mod artifacts;
mod builder;
mod code;
mod diagnostic;
mod discover;
mod glob;
mod input;
mod jobs;
mod link;
#[cfg(feature = "msl")]
mod msl;
mod names;
mod observe;
mod output;
mod package;
mod report;
mod run;
mod rust;
mod settings;

pub use builder::{Build, Error};
pub use diagnostic::Diagnostic;
pub use m2v_core::reflect::{Interpolation, Partition, TextureFormat, Winding};
pub use m2v_core::{Api, Assumption, ErrorKind, Feature, Simd, TensorLayout, Tier, VulkanVersion};
pub use settings::{MetalVersion, Override, Value};

/// Changes whenever the same input could give other files, even between releases. It is part of every cache key.
const IDENTITY: [&str; 2] = [m2v_core::IDENTITY, env!("M2V_SOURCE_HASH")];

/// Translates the crate's shaders as its manifest says. It is short for `Build::new().compile()`.
///
/// On failure it reports every error to Cargo, and ends the build script.
pub fn compile() {
    Build::new().compile();
}

/// What `cargo-metal2vulkan` needs besides. It is no part of the stable interface.
#[doc(hidden)]
pub mod driver {
    pub use crate::artifacts::suffixes;
    pub use crate::code::{Code, Contents, Listed, Reader, ShaderFile};
    pub use crate::diagnostic::{Printable, Snippet, suggestion};
    pub use crate::discover::Discovery;
    pub use crate::glob::matches_name;
    pub use crate::input::Input;
    pub use crate::jobs::Jobs;
    pub use crate::link::BuildLinker;
    pub use crate::observe::guarded;
    pub use crate::output::{STATE_DIRECTORY, is_our_module};
    pub use crate::package::{Caller, Package};
    pub use crate::report::{FileReport, FunctionReport, Report, Written};
    pub use crate::run::{PACKAGE_DIRECTORY, RUST_FILE, Run, Scope};
    pub use crate::settings::{
        Choice, Declarations, Entry, Fixed, FixedOption, Name, OPTIONS, Pair, SWITCHES, Selector, Settings,
        SourceOptions, Spelling, Switches, Syntax,
    };
}
