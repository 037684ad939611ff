//! What a run must know of an input before it translates any of it.

use std::collections::HashSet;

use m2v_core::reflect::Stage;
use m2v_core::{ErrorKind, Signature};

use crate::code::{Listed, ShaderFile};
use crate::observe::guarded;
use crate::output::Digest;
use crate::{Diagnostic, names};

m2v_core::stored_struct! {
    /// The functions of one file. Its ledger stores this, so that an unchanged file is not parsed.
    #[derive(Clone, Default)]
    pub(crate) struct Survey {
        /// The key of the file that was surveyed.
        pub key: Digest,
        /// The functions that are pipeline stages.
        pub functions: Vec<Function>,
        /// If the file has no pipeline stage, what its first function is instead.
        #[json(optional)]
        pub instead: Option<String>,
    }
}

m2v_core::stored_struct! {
    #[derive(Clone)]
    pub(crate) struct Function {
        /// The position in the library.
        pub index: usize,
        pub name: String,
        pub stage: Stage,
        /// The name of its output files.
        pub stem: String,
        /// A hash of the bytes that decide its translation. For source it is the key of the whole file.
        pub content: Digest,
        /// Present if it has varyings.
        #[json(optional)]
        pub signature: Option<Signature>,
    }
}

impl Survey {
    pub fn new(key: Digest, file: &ShaderFile) -> Result<Self, Diagnostic> {
        let mut stages: Vec<(usize, Listed)> = file.functions().into_iter().enumerate().collect();
        let first = stages.first().map(|(_, function)| function.stage);
        stages.retain(|(_, function)| function.stage.is_pipeline_stage());
        let names: Vec<&str> = stages.iter().map(|(_, function)| function.name.as_str()).collect();
        let mut seen = HashSet::with_capacity(names.len());
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(Diagnostic::new(ErrorKind::Malformed, format!("two functions are named `{name}`")));
        }
        let stems = names::function_stems(&names);
        let mut functions = Vec::with_capacity(stems.len());
        // The functions of a `.ll` or `.air` file all have the whole file as their content, which is hashed once.
        let mut last: Option<(&[u8], Digest)> = None;
        for ((index, Listed { name, stage, signature }), stem) in stages.into_iter().zip(stems) {
            let content = match (file.library().map(|library| library.content(index)), last) {
                (None, _) => key,
                (Some(bytes), Some((last_bytes, digest))) if std::ptr::eq(last_bytes, bytes) => digest,
                (Some(bytes), _) => last.insert((bytes, Digest::of(bytes))).1,
            };
            functions.push(Function { index, name, stage, stem, content, signature });
        }
        let instead = first.filter(|_| functions.is_empty()).and_then(|stage| match file.library() {
            Some(library) => Some(guarded(|| library.check_stage(0)).ok()?.err()?.to_string()),
            None => Some(format!("its {} functions are not translated by themselves", stage.name())),
        });
        Ok(Self { key, functions, instead })
    }
}
