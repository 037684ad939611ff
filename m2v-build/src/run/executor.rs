//! Gets the files of a translation into place, from a cache or from the translator.

use std::borrow::Cow;
use std::sync::{OnceLock, PoisonError};

use m2v_core::Observer;

use super::Run;
use super::task::{Done, Task};
use crate::Diagnostic;
use crate::artifacts::Artifacts;
use crate::code::Code;
use crate::observe::{StepObserver, Timings};
use crate::output::{Digest, Ledgers, Record, SharedCache};
use crate::report::Report;

/// The files of a task, before they are written.
struct Produced {
    artifacts: Artifacts,
    key: Digest,
    cached: bool,
}

/// Does the stale tasks of a run, on any thread.
pub(super) struct Executor<'a> {
    run: &'a Run<'a>,
    ledgers: &'a Ledgers<'a>,
    shared: Option<SharedCache>,
    timings: Timings,
    /// The first fault of the surroundings, such as a full disk. It ends the run, since it would fail every task.
    fatal: OnceLock<Diagnostic>,
}

impl<'a> Executor<'a> {
    pub fn new(run: &'a Run<'a>, ledgers: &'a Ledgers<'a>) -> Self {
        let shared = run.settings.cache_dir.as_deref().map(SharedCache::open);
        Self { run, ledgers, shared, timings: Timings::default(), fatal: OnceLock::new() }
    }

    /// Translates all the tasks before it writes any. Writing a file pushes the translator out of the
    /// processor's caches, and translating does the same to the file system.
    pub fn perform(&self, tasks: &[&Task]) -> Vec<Result<Done<'static>, Diagnostic>> {
        let produced: Vec<_> = tasks.iter().map(|task| self.produce(task)).collect();
        let mut observer = StepObserver::new(self.timings(), None);
        let mut outcomes = Vec::with_capacity(tasks.len());
        for (task, produced) in tasks.iter().zip(produced) {
            outcomes.push(produced.and_then(|produced| self.write(task, &produced)));
            observer.step("write files");
        }
        outcomes
    }

    fn timings(&self) -> Option<&Timings> {
        self.run.timings.then_some(&self.timings)
    }

    fn produce(&self, task: &Task) -> Result<Produced, Diagnostic> {
        if let Some(error) = self.fatal.get().or(task.refusal.as_ref()) {
            return Err(error.clone());
        }
        let known_key =
            if task.library.input.is_source() { task.earlier.map(|record| record.key) } else { Some(task.key) };
        if let Some(found) = known_key.and_then(|key| self.find_cached(task, key)) {
            return Ok(found);
        }
        let file = task.library.file()?;
        let mut observer = StepObserver::new(self.timings(), None);
        let code = file.code(task.function.index, &task.choice.source);
        let code = code.map_err(|error| task.explain(self.run.scope, error, &[]))?;
        let mut key = task.key;
        if let Some(text) = code.text() {
            observer.step("compile source");
            // With its source in it, a module depends on more than the text.
            if !task.choice.options.debug_info {
                key = task.key_of_text(text, self.run.settings);
            }
            if let Some(found) = self.find_cached(task, key) {
                return Ok(found);
            }
        }
        Ok(Produced { artifacts: self.translate(task, &code, key)?, key, cached: false })
    }

    /// The task's files from an earlier run or from the shared cache, with the locations of this run.
    fn find_cached(&self, task: &Task, key: Digest) -> Option<Produced> {
        let mut records = task.recorded.iter().filter(|record| record.key == key);
        let earlier = records.find_map(|record| record.read(&task.library.directory));
        let mut artifacts = earlier.or_else(|| self.shared.as_ref()?.get(key))?;
        if let Some(locations) = &task.choice.options.locations {
            // Where the locations do not fit, a fresh translation gives the error.
            artifacts = artifacts.relocate(locations).ok()?;
        }
        Some(Produced { artifacts, key, cached: true })
    }

    /// Reports the time that each step took and any fault of the cache, unless the run had to give up.
    pub fn finish(self, report: &mut Report) -> Result<(), Diagnostic> {
        report.timings.append(&mut self.timings.into_inner().unwrap_or_else(PoisonError::into_inner));
        report.warnings.extend(self.shared.and_then(SharedCache::into_warning));
        self.fatal.into_inner().map_or(Ok(()), Err)
    }

    fn translate(&self, task: &Task, code: &Code, key: Digest) -> Result<Artifacts, Diagnostic> {
        let validate_for = (self.run.settings.switches.spirv_val == Some(true)).then_some(task.choice.options.vulkan);
        let mut observer = StepObserver::new(self.timings(), validate_for);
        let options = code.options(&task.choice.options)?;
        let outcome = code.with_library(|library, index| library.translate_with(index, &options, &mut observer));
        if let Some(error) = &observer.broken_gate {
            let help = "install SPIRV-Tools, or do without the `spirv-val` setting".to_owned();
            return Err(self.give_up(Diagnostic::io("run", "spirv-val".as_ref(), error).with_help(help)));
        }
        let translation = outcome
            .map_err(|error| task.explain(self.run.scope, error, &[]))?
            .map_err(|error| task.explain(self.run.scope, code.explain(error.clone()), error.missing_constants()))?;
        let artifacts = Artifacts::new(&translation);
        observer.step("serialize");
        if let Some(shared) = &self.shared {
            shared.put(key, &artifacts);
        }
        Ok(artifacts)
    }

    fn write(&self, task: &Task, Produced { artifacts, key, cached }: &Produced) -> Result<Done<'static>, Diagnostic> {
        let mut record = Record::new(task.stem.clone(), *key, task.links.clone(), artifacts);
        record.source_key = task.library.input.is_source().then_some(task.key);
        let staging = task.library.staging.as_ref();
        // Neither a new directory nor one that Cargo keeps for the package can hold another's files.
        let is_all_ours = staging.is_some() || self.run.scope.is_in_target_directory();
        let repaired = if is_all_ours { Vec::new() } else { task.claim_files(&record)? };
        let written = self.ledgers.write_files(&task.library.ledger.directory, staging, &record, artifacts);
        written.map_err(|error| self.give_up(error))?;
        Ok(Done { record: Cow::Owned(record), cached: *cached, repaired })
    }

    fn give_up(&self, error: Diagnostic) -> Diagnostic {
        self.fatal.get_or_init(|| error).clone()
    }
}
