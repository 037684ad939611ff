//! The bytes of the files that one translation gives.

use m2v_core::reflect::{Binding, Handle, Reflection};
use m2v_core::{ErrorKind, Locations, Part, Tier, Translation};
use serde_core::Deserialize;

use crate::Diagnostic;
use crate::settings::constant_name;

/// What follows a function's stem in the names of a part's two files: its words, and its reflection.
pub fn suffixes(part: Part) -> [&'static str; 2] {
    match part {
        Part::Main => [".spv", ".json"],
        Part::Native => [".native.spv", ".native.json"],
        Part::Matrix => [".matrix.spv", ".matrix.json"],
        Part::Vertex => [".vertex.spv", ".vertex.json"],
        Part::Control => [".control.spv", ".control.json"],
        other => unreachable!("this crate pins the version of m2v-core, which has no {other:?}"),
    }
}

m2v_core::stored_struct! {
    /// What a run must know of a translation without reading its files. It is stored with them.
    #[derive(Clone)]
    pub(crate) struct Summary {
        /// Its modules, in the order of their files. Version 0.1.0 did not store them.
        #[json(default)]
        pub parts: Vec<Part>,
        pub tier: Tier,
        /// Why modules were rejected on the way.
        pub rejections: Vec<String>,
        /// Those of the given constants that the function has, as the settings name them.
        pub constants: Vec<String>,
        /// The textures that were given a format.
        #[json(optional)]
        pub textures: Vec<String>,
    }
}

/// A translation, ready to be written.
pub(crate) struct Artifacts {
    /// Two for each of the summary's parts, as [`suffixes`] names them.
    pub files: Vec<Vec<u8>>,
    pub summary: Summary,
}

impl Artifacts {
    pub fn new(translation: &Translation) -> Self {
        let tier = translation.shader.reflection.plan.tier;
        let mut summary = Summary {
            parts: Vec::new(),
            tier,
            rejections: Vec::new(),
            constants: Vec::new(),
            textures: formatted_textures(&translation.shader.reflection),
        };
        let mut files = Vec::new();
        for (part, shader) in translation.parts() {
            summary.parts.push(part);
            files.push(little_endian(&shader.words));
            files.push(print_reflection(&shader.reflection));
        }
        for rejection in &translation.rejections {
            summary.rejections.push(rejection.to_string());
        }
        for key in &translation.given_constants {
            summary.constants.push(constant_name(key));
        }
        Self { files, summary }
    }

    /// Gives the varyings of a cached function other locations.
    pub fn relocate(mut self, locations: &Locations) -> Result<Self, Diagnostic> {
        for ([module, json], part) in self.files.as_chunks_mut().0.iter_mut().zip(&self.summary.parts) {
            if !part.is_form() {
                continue;
            }
            let mut words: Vec<u32> = module.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
            let mut reflection =
                parse_reflection(json).map_err(|error| Diagnostic::new(ErrorKind::Malformed, error.to_string()))?;
            locations.relocate(&mut words, &mut reflection)?;
            *module = little_endian(&words);
            *json = print_reflection(&reflection);
        }
        Ok(self)
    }
}

fn formatted_textures(reflection: &Reflection) -> Vec<String> {
    let has_format = |binding: &&Binding| match &binding.handle {
        Some(Handle::Texture(texture)) => texture.storage_format.is_some(),
        _ => false,
    };
    reflection.bindings.iter().filter(has_format).map(|binding| binding.name.clone()).collect()
}

fn print_reflection(reflection: &Reflection) -> Vec<u8> {
    let mut json = Vec::with_capacity(4096);
    serde_json::to_writer_pretty(&mut json, reflection).expect("reflection is plain data");
    json.push(b'\n');
    json
}

/// Reads our own JSON back. Structs may nest deeper than `serde_json` allows by default; the readers bound them.
pub(crate) fn parse_reflection(json: &[u8]) -> serde_json::Result<Reflection> {
    let mut deserializer = serde_json::Deserializer::from_slice(json);
    deserializer.disable_recursion_limit();
    Reflection::deserialize(&mut deserializer)
}

pub(crate) fn little_endian(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}
