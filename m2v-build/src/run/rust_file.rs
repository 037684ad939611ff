//! Keeps the generated Rust a true description of the whole output directory.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{PACKAGE_DIRECTORY, RUST_FILE, Run, Scope};
use crate::names::{Depth, library_names};
use crate::output::{Ledger, OutputDirectory, Record, head, is_vacant, was_derived};
use crate::{Diagnostic, rust};

impl Run<'_> {
    /// Where this run must write Rust, if anywhere. A file that an earlier run wrote embeds the modules, so it
    /// is brought up to date even unasked.
    pub(super) fn claim_rust_file(&self) -> Result<Option<PathBuf>, Diagnostic> {
        let path = self.out_dir.join(RUST_FILE);
        let (other_output, other_command) = match self.scope {
            Scope::Package { .. } => (self.out_dir.to_owned(), "convert"),
            Scope::Files { .. } => (self.out_dir.join(PACKAGE_DIRECTORY), "build"),
        };
        let is_asked_for = self.scope != Scope::Files { rust: false };
        let problem = if is_vacant(&path) || self.scope.is_in_target_directory() {
            return Ok(is_asked_for.then_some(path));
        } else if !head(&path).is_some_and(|head| rust::is_generated(&head)) {
            "was not written by this tool".to_owned()
        } else if was_derived(&other_output, &path) {
            format!("describes the output of `{other_command}`")
        } else {
            return Ok(Some(path));
        };
        let error = Diagnostic::options(format!("`{}` {problem}, so it is not replaced", path.display()));
        let help = "remove it, or choose another output directory".to_owned();
        if is_asked_for { Err(error.with_help(help)) } else { Ok(None) }
    }

    /// What the generated Rust must describe, given the ledgers of the whole output directory.
    pub(super) fn rust_index<'l>(&self, mut ledgers: Vec<&'l Ledger>, output: &OutputDirectory) -> rust::Index<'l> {
        ledgers.sort_by_key(|ledger| (ledger.label(), &ledger.directory));
        let is_package = self.scope.is_package();
        let names = if is_package {
            library_names(&ledgers.iter().map(|ledger| ledger.label()).collect::<Vec<_>>(), Depth::FileName)
        } else {
            ledgers.iter().map(|ledger| ledger.directory.clone()).collect()
        };
        let mut libraries = Vec::new();
        for (ledger, name) in ledgers.into_iter().zip(names) {
            // A package's records have all just been checked.
            let records = if is_package { ledger.records.iter().collect() } else { intact_records(ledger, output) };
            // A file without functions is still a library, but one whose outputs the user has removed is not.
            let is_gone = records.is_empty() && (ledger.label.is_none() || !ledger.records.is_empty());
            if !is_gone {
                libraries.push(rust::Library { name, label: ledger.label(), directory: &ledger.directory, records });
            }
        }
        rust::Index {
            libraries,
            subdirectory: is_package.then_some(PACKAGE_DIRECTORY),
            forbid_unsafe: self.settings.switches.forbid_unsafe == Some(true),
            bytemuck: self.settings.switches.bytemuck == Some(true),
            buffer_offsets: self.settings.has_buffer_offsets(),
        }
    }
}

/// For each stem, the first record whose files are as they were written.
fn intact_records<'l>(ledger: &'l Ledger, output: &OutputDirectory) -> Vec<&'l Record> {
    let directory = output.root().join(&ledger.directory);
    let mut stems = HashSet::new();
    let mut records = Vec::new();
    for record in &ledger.records {
        if record.is_intact(output, &directory) && stems.insert(record.stem.as_str()) {
            records.push(record);
        }
    }
    records
}
