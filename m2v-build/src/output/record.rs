//! What is remembered of the files of one translation.

use std::io;
use std::path::{Component, Path, PathBuf};

use m2v_core::Part;
use m2v_core::reflect::Reflection;

use super::{Digest, OutputDirectory, Stamp};
use crate::Diagnostic;
use crate::artifacts::{Artifacts, Summary, parse_reflection, suffixes};
use crate::link::Links;

m2v_core::stored_struct! {
    /// The files of one translation.
    #[derive(Clone)]
    pub(crate) struct Record {
        /// The files' name without a suffix, in the library's directory.
        pub stem: String,
        /// A hash of everything that decides the translation.
        pub key: Digest,
        /// Present if the function is from source: a hash of all that decides the key, which takes no compiling to check.
        #[json(optional)]
        pub source_key: Option<Digest>,
        /// Present if the function has varyings. Their places are patched in, so they are no part of the key.
        #[json(optional)]
        pub links: Option<Links>,
        /// What version 0.1.0 stored in place of `links`. It tells whether the reflection is worth reading for them.
        #[json(optional)]
        pub locations: Vec<Option<u32>>,
        /// Two for each of [`parts`](Self::parts).
        pub files: Vec<Stamp>,
        #[json(name = "remarks")]
        pub summary: Summary,
    }
}

impl Record {
    pub fn new(stem: String, key: Digest, links: Option<Links>, artifacts: &Artifacts) -> Self {
        let files = artifacts.files.iter().map(|file| Stamp::of(file)).collect();
        Self { stem, key, source_key: None, links, locations: Vec::new(), files, summary: artifacts.summary.clone() }
    }

    /// Gives its parts to a record that version 0.1.0 stored without them. That version wrote only these three sets
    /// of files.
    pub fn upgrade(&mut self) {
        if self.summary.parts.is_empty() {
            self.summary.parts = match self.files.len() {
                2 => vec![Part::Main],
                4 => vec![Part::Main, Part::Native],
                _ => vec![Part::Main, Part::Vertex, Part::Control],
            };
        }
    }

    /// The stem without the variant.
    pub fn function_stem(&self) -> &str {
        self.stem.split_once('@').map_or(&self.stem, |(function, _)| function)
    }

    pub fn variant(&self) -> Option<&str> {
        self.stem.split_once('@').map(|(_, variant)| variant)
    }

    /// A ledger may be checked in, so it is trusted no further than its own output directory.
    pub fn stays_inside(&self, directory: &str) -> bool {
        Path::new(directory).join(&self.stem).components().all(|part| matches!(part, Component::Normal(_)))
    }

    pub fn parts(&self) -> &[Part] {
        &self.summary.parts
    }

    /// The path of the main part's words.
    pub fn module_path(&self, directory: &Path) -> PathBuf {
        directory.join([self.stem.as_str(), suffixes(Part::Main)[0]].concat())
    }

    /// The path and stamp of each file: for each part its words, and then its reflection.
    pub fn paths(&self, directory: &Path) -> Vec<(PathBuf, Stamp)> {
        let mut paths = Vec::with_capacity(self.files.len());
        for (&part, stamps) in self.parts().iter().zip(self.files.as_chunks::<2>().0) {
            for (suffix, &stamp) in suffixes(part).into_iter().zip(stamps) {
                paths.push((directory.join([self.stem.as_str(), suffix].concat()), stamp));
            }
        }
        paths
    }

    /// Whether every file is as it was written.
    pub fn is_intact(&self, output: &OutputDirectory, directory: &Path) -> bool {
        self.paths(directory).iter().all(|(path, stamp)| output.holds(path, *stamp))
    }

    /// Reads back the files, if they are intact.
    pub fn read(&self, directory: &Path) -> Option<Artifacts> {
        let mut files = Vec::new();
        for (path, stamp) in self.paths(directory) {
            files.push(stamp.read(&path)?);
        }
        Some(Artifacts { files, summary: self.summary.clone() })
    }

    /// Reads back the reflection of the parts that are `wanted`.
    pub fn read_reflection(&self, directory: &Path, wanted: fn(Part) -> bool) -> Result<Vec<Reflection>, Diagnostic> {
        let mut reflections = Vec::new();
        for (&part, [_, (path, stamp)]) in self.parts().iter().zip(self.paths(directory).as_chunks().0) {
            if wanted(part) {
                let failure = |error| Diagnostic::io("read", path, &error);
                let json = stamp.read(path).ok_or_else(|| failure(io::Error::other("it changed during the build")))?;
                reflections.push(parse_reflection(&json).map_err(|error| failure(error.into()))?);
            }
        }
        Ok(reflections)
    }
}
