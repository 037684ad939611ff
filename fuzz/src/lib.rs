//! What the fuzz targets demand of any bytes.

mod mutator;
mod source;
mod tokens;
mod words;

use libfuzzer_sys::Corpus;
use m2v_core::ir::{Body, verify};
use m2v_core::{Api, ErrorKind, Feature, Library, Options, Simd, Tier, VulkanVersion};

pub use mutator::{mutate, mutate_source};
pub use source::{compile, preprocess};

/// A list can name one module many times over, which would only slow the search.
const MOST_FUNCTIONS: usize = 8;

/// The readers refuse a file, or give IR that verifies.
pub fn read(file: &[u8]) {
    Library::foreign_target(file);
    let Ok(library) = Library::parse(file) else { return };
    for index in 0..library.functions().len().min(MOST_FUNCTIONS) {
        let Ok((module, _)) = library.read(index) else { continue };
        for symbol in module.functions.values() {
            if let Body::Defined(function) = &symbol.body {
                verify::check(&module, function).unwrap();
            }
        }
    }
}

/// Translation returns, with a module or an error. Malformed files are not kept, since the other targets have those.
pub fn translate(file: &[u8]) -> Corpus {
    let Ok(library) = Library::parse(file) else { return Corpus::Reject };
    let mut options = options(file.len());
    options.linked = library.visible_functions();
    let stages = library.functions().iter().enumerate().filter(|(_, function)| function.stage.is_pipeline_stage());
    let outcomes = stages.take(MOST_FUNCTIONS).map(|(index, _)| library.translate(index, &options));
    let well_formed = outcomes.filter(|outcome| !matches!(outcome, Err(error) if error.kind() == ErrorKind::Malformed));
    if well_formed.count() > 0 { Corpus::Keep } else { Corpus::Reject }
}

/// The length picks the options, so that an input stays an ordinary shader file.
fn options(length: usize) -> Options {
    let mut options = Options::default();
    match length % 8 {
        0 => options.tier = Some(Tier::Raw),
        1 => options.tier = Some(Tier::Dispatch),
        2 => options.tier = Some(Tier::Address),
        3 => (options.vulkan, options.without) = (VulkanVersion::V1_1, Feature::ALL.to_vec()),
        4 => (options.simd, options.buffer_offsets) = (Simd::Emulated, true),
        5 => (options.api, options.threadgroup) = (Api::Wgpu, Some([32, 2, 1])),
        _ => {}
    }
    options
}
