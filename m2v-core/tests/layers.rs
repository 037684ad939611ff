//! Keeps the shape of the source: layers import only downwards, and only the reader knows AIR's names.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The top-level modules, from the bottom up. One may import from the rows above its own, and not from its own row.
const LAYERS: &[&[&str]] = &[
    &["serial"],
    &["error", "limits", "macros"],
    &["metal"],
    &["ir", "target", "contract"],
    &["reflect"],
    &["varyings"],
    &["options"],
    &["front", "state"],
    &["analysis"],
    &["simplify", "back"],
    &["expand"],
    &["legalize"],
    &["pipeline", "translation", "link"],
    &["cascade"],
    &["library"],
];

/// Only these may import the reader and the writer, so that no pass depends on either format.
const DRIVERS: &[&str] = &["pipeline", "translation", "link", "cascade", "library"];

/// Rust puts an exported macro at the crate's root. These are `serial`'s.
const EXPORTED_MACROS: &[&str] = &["stored_struct", "serde_for_struct"];

/// Parts of the names that Apple's compiler writes.
const AIR_NAMES: &[&str] = &["air.", "llvm.", "__tensorops", ".MTL_", "addrspace("];

struct SourceFile {
    /// Relative to `src`.
    path: PathBuf,
    /// Without comment lines.
    code: String,
}

impl SourceFile {
    fn layer(&self) -> &str {
        self.path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs")
    }

    /// The first word after each `crate::`, or after as many `super::` as lead to the crate's root.
    fn imports(&self) -> BTreeSet<&str> {
        let depth = self.path.iter().count() - usize::from(self.path.ends_with("mod.rs"));
        // The tests at a file's end are one module deeper, so there `super::` is the file itself.
        let outside_tests = self.code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let mut paths: Vec<&str> = self.code.split("crate::").skip(1).collect();
        paths.extend(outside_tests.split(&"super::".repeat(depth)).skip(1));
        let words =
            paths.into_iter().map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap());
        words.map(|word| if EXPORTED_MACROS.contains(&word) { "serial" } else { word }).collect()
    }
}

fn source_files(package: &str) -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
    let mut pending = vec![root.clone()];
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let text = fs::read_to_string(&path).unwrap();
            let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            files.push(SourceFile { path: path.strip_prefix(&root).unwrap().to_owned(), code: lines.join("\n") });
        }
    }
    files
}

fn row_of(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&layer))
}

#[test]
fn layers_import_only_downwards() {
    let mut faults = Vec::new();
    for file in source_files("m2v-core").iter().filter(|file| file.layer() != "lib") {
        let layer = file.layer();
        let own_row = row_of(layer).unwrap_or_else(|| panic!("`{layer}` is not in the list of layers"));
        for imported in file.imports().into_iter().filter(|&imported| imported != layer) {
            // A name that `lib.rs` exports, or a list in braces, would hide its layer.
            let is_below = row_of(imported).is_some_and(|row| row < own_row);
            let is_format = ["front", "back"].contains(&imported);
            if !is_below || is_format && !DRIVERS.contains(&layer) {
                faults.push(format!("{} imports `crate::{imported}`", file.path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn only_the_reader_knows_the_names_of_air() {
    let names_air = |file: &SourceFile| {
        let mut starts = AIR_NAMES.iter().flat_map(|name| file.code.match_indices(name));
        // `pair.map` is no such name.
        starts.any(|(at, name)| name.starts_with('.') || !file.code[..at].ends_with(char::is_alphanumeric))
    };
    let (reader, others): (Vec<_>, Vec<_>) = ["m2v-core", "m2v-verify"]
        .into_iter()
        .flat_map(source_files)
        .filter(names_air)
        .map(|file| file.path)
        .partition(|path| path.starts_with("front/air"));
    assert!(!reader.is_empty(), "the search finds nothing even in the reader");
    assert!(others.is_empty(), "{others:?} hold names of AIR");
}
