//! What earlier runs found in each input, and which files they wrote for it.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use m2v_core::Part;
use walkdir::{DirEntry, WalkDir};

use super::digest::{seal, unseal_lines};
use super::{Digest, Origin, OutputDirectory, Record, STATE_DIRECTORY, Staging, is_our_module};
use crate::Diagnostic;
use crate::artifacts::Artifacts;
use crate::run::Survey;

m2v_core::stored_struct! {
    /// The state of one input's directory.
    #[derive(Clone, Default)]
    pub(crate) struct Ledger {
        /// Relative to the output directory.
        pub directory: String,
        /// The input's label. Version 0.1.0 stored neither this nor an origin.
        #[json(default)]
        pub label: Option<String>,
        /// `None` in a directory that Cargo keeps for one package.
        #[json(default)]
        pub origin: Option<Origin>,
        /// Spares an unchanged input from being parsed.
        pub survey: Survey,
        /// After an interrupted run or a merge, a stem may have several.
        pub records: Vec<Record>,
    }
}

impl Ledger {
    pub fn label(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.directory)
    }
}

/// Loads and saves the ledgers of an output directory.
pub(crate) struct Ledgers<'a> {
    output: &'a OutputDirectory,
    /// Each record of this run is appended here before its files are written. So if the run is interrupted before
    /// it saves the ledgers, the next one still knows whose those files are.
    journal: OnceLock<io::Result<File>>,
    /// Whether the directory may hold files of ours that no ledger records.
    has_lost_track: AtomicBool,
}

impl<'a> Ledgers<'a> {
    /// Takes over the records of an interrupted run, so that its files are reused or removed like any others.
    pub fn open(output: &'a OutputDirectory) -> Result<Self, Diagnostic> {
        let has_files = || fs::read_dir(&output.root).is_ok_and(|mut entries| entries.next().is_some());
        let has_lost_track = AtomicBool::new(output.state_files("ledger").is_empty() && has_files());
        let ledgers = Self { output, journal: OnceLock::new(), has_lost_track };
        if output.lock.get().is_none() {
            return Ok(ledgers);
        }
        let mut recovered = BTreeMap::new();
        for line in fs::read(ledgers.journal_path()).unwrap_or_default().split(|&byte| byte == b'\n') {
            if let Ok((directory, record)) = serde_json::from_slice::<(String, Record)>(line) {
                recovered.entry(directory).or_insert_with_key(|directory| ledgers.load(directory)).records.push(record);
            }
        }
        for ledger in recovered.values() {
            ledgers.save(ledger)?;
        }
        ledgers.close_journal()?;
        Ok(ledgers)
    }

    /// A missing or damaged ledger reads as an empty one.
    pub fn load(&self, directory: &str) -> Ledger {
        let ledger = self.read(&self.path(directory)).filter(|ledger| ledger.directory == directory);
        ledger.unwrap_or_else(|| Ledger { directory: directory.to_owned(), ..Ledger::default() })
    }

    /// The ledger of every directory but these, sorted by directory.
    pub fn load_all_but(&self, directories: &[&str]) -> Vec<Ledger> {
        let mut ledgers = BTreeMap::new();
        for path in self.paths_but(directories) {
            if let Some(ledger) = self.read(&path) {
                ledgers.insert(ledger.directory.clone(), ledger);
            }
        }
        ledgers.into_values().collect()
    }

    fn paths_but(&self, directories: &[&str]) -> Vec<PathBuf> {
        let kept: HashSet<PathBuf> = directories.iter().map(|directory| self.path(directory)).collect();
        let mut paths = self.output.state_files("ledger");
        paths.retain(|path| !kept.contains(path));
        paths
    }

    /// After a merge in Git the file holds several ledgers. Then the records of all count, and the survey of none.
    fn read(&self, path: &Path) -> Option<Ledger> {
        let text = fs::read(path).ok()?;
        let mut merged: Option<Ledger> = None;
        for json in unseal_lines(&text) {
            let Ok(mut side) = serde_json::from_slice::<Ledger>(json) else { continue };
            for record in &mut side.records {
                record.upgrade();
            }
            match &mut merged {
                Some(merged) => {
                    merged.records.append(&mut side.records);
                    merged.survey = Survey::default();
                }
                None => merged = Some(side),
            }
        }
        self.has_lost_track.fetch_or(merged.is_none(), Ordering::Relaxed);
        merged
    }

    pub fn root(&self) -> &Path {
        &self.output.root
    }

    /// Whether any of the modules that it records is still there.
    pub fn has_files(&self, ledger: &Ledger) -> bool {
        let directory = self.root().join(&ledger.directory);
        ledger.records.iter().any(|record| record.module_path(&directory).exists())
    }

    pub fn save(&self, ledger: &Ledger) -> Result<(), Diagnostic> {
        let json = serde_json::to_vec(ledger).expect("a ledger is plain data");
        self.output.write(&self.path(&ledger.directory), &[&seal(&json), &b"\n"[..]].concat())
    }

    /// Writes the files of a record, into `staging` if there is one.
    pub fn write_files(
        &self,
        directory: &str,
        staging: Option<&Staging>,
        record: &Record,
        artifacts: &Artifacts,
    ) -> Result<(), Diagnostic> {
        if staging.is_none() {
            self.announce(directory, record)?;
        }
        let directory = self.root().join(directory);
        for ((path, stamp), bytes) in record.paths(&directory).iter().zip(&artifacts.files) {
            self.output.write_stamped(path, staging, bytes, *stamp)?;
        }
        Ok(())
    }

    /// Notes a record before its files are written.
    fn announce(&self, directory: &str, record: &Record) -> Result<(), Diagnostic> {
        let failure = |error: &io::Error| Diagnostic::io("write", &self.journal_path(), error);
        let journal = self.journal.get_or_init(|| File::options().create(true).append(true).open(self.journal_path()));
        let mut line = serde_json::to_vec(&(directory, record)).expect("a record is plain data");
        line.push(b'\n');
        journal.as_ref().map_err(failure)?.write_all(&line).map_err(|error| failure(&error))
    }

    /// Call once every announced record is in a saved ledger.
    pub fn close_journal(&self) -> Result<(), Diagnostic> {
        let path = self.journal_path();
        if path.exists() { self.output.remove(&path) } else { Ok(()) }
    }

    /// Removes those files of `record` that are still as they were written, except those of the `spared` parts.
    pub fn remove_files(&self, directory: &str, record: &Record, spared: &[Part]) -> Result<(), Diagnostic> {
        if !record.stays_inside(directory) {
            return Ok(());
        }
        let paths = record.paths(&self.output.root.join(directory));
        for (part, files) in record.parts().iter().zip(paths.as_chunks::<2>().0) {
            for (path, stamp) in files {
                if !spared.contains(part) && stamp.read(path).is_some() {
                    self.output.remove(path)?;
                }
            }
        }
        Ok(())
    }

    /// Removes the ledger and the files of every directory but these.
    pub fn keep_only(&self, directories: &[&str]) -> Result<(), Diagnostic> {
        for path in self.paths_but(directories) {
            let ledger = self.read(&path).unwrap_or_default();
            for record in &ledger.records {
                self.remove_files(&ledger.directory, record, &[])?;
            }
            self.output.remove(&path)?;
        }
        Ok(())
    }

    /// Removes the modules of ours that these ledgers do not record, if some ledger was missing or damaged.
    pub fn remove_strays(&self, ledgers: &[&Ledger]) -> Result<(), Diagnostic> {
        if !self.has_lost_track.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut recorded = HashSet::new();
        for ledger in ledgers {
            let directory = self.root().join(&ledger.directory);
            for record in &ledger.records {
                for (path, _) in record.paths(&directory) {
                    recorded.insert(path);
                }
            }
        }
        // A directory with a state of its own is the output of another run.
        let is_part_of_this = |entry: &DirEntry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || !entry.path().join(STATE_DIRECTORY).exists()
        };
        let paths = WalkDir::new(self.root()).into_iter().filter_entry(is_part_of_this).flatten();
        let strays = paths.map(DirEntry::into_path).filter(|path| !recorded.contains(path) && is_our_module(path));
        for module in strays.collect::<Vec<_>>() {
            self.output.remove(&module)?;
            self.output.remove(&module.with_extension("json"))?;
        }
        Ok(())
    }

    fn path(&self, directory: &str) -> PathBuf {
        self.output.state.join(format!("{}.ledger", Digest::of(directory.as_bytes())))
    }

    fn journal_path(&self) -> PathBuf {
        self.output.state.join("journal")
    }
}
