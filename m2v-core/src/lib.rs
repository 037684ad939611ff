//! Translates Apple Metal shader libraries (`.metallib`, `.air`, `.ll`) to Vulkan SPIR-V.
//!
//! Open a file's bytes as a [`Library`], then [`Library::translate`] each function. The result
//! depends on the bytes and the [`Options`] alone. A function is translated faithfully, or refused
//! with an [`Error`] that names the construct. A [`Linker`] makes the stages of a pipeline agree on their varyings.
//!
//! ```no_run
//! use m2v_core::{Library, Options};
//!
//! let bytes = std::fs::read("default.metallib")?;
//! let library = Library::parse(&bytes)?;
//! for (index, function) in library.functions().iter().enumerate() {
//!     if function.stage.is_pipeline_stage() {
//!         let shader = library.translate(index, &Options::default())?.shader;
//!         println!("{}: {} words, {} bindings", function.name, shader.words.len(), shader.reflection.bindings.len());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(clippy::print_stdout, clippy::print_stderr)]

mod analysis;
mod back;
mod cascade;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod contract;
mod error;
mod expand;
mod front;
#[doc(hidden)]
#[allow(missing_docs, rustdoc::private_intra_doc_links)]
pub mod ir;
mod legalize;
mod library;
mod limits;
mod link;
mod macros;
mod metal;
mod options;
mod pipeline;
pub mod reflect;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod serial;
mod simplify;
mod state;
mod target;
mod translation;
mod varyings;

pub use back::Shader;
pub use error::{Error, ErrorKind, SourceLine};
pub use library::Library;
pub use link::{Linker, check_pair};
pub use metal::FunctionInfo;
pub use options::{Assumption, ConstantKey, ConstantValue, Options, SourceMap, TensorLayout, VisibleFunction};
pub use pipeline::{Observer, Pass, PassText};
pub use target::{Api, Feature, Simd, Tier, VulkanVersion};
pub use translation::{Part, Translation};
pub use varyings::{Declaration, Locations, Place, Signature};

/// Tells translators apart that might give different output. It belongs in every cache key.
pub const IDENTITY: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("M2V_SOURCE_HASH"));
