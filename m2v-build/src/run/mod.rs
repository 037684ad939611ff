//! The flow that `build.rs` and the subcommand share. A run goes through these steps:
//!
//! 1. `inventory` reads each input as a `library`, lists its functions (`survey`), and chooses its `destination`.
//! 2. The settings are checked against those functions. If anything is wrong, the run ends here, having written nothing.
//! 3. Each translation that the settings ask for becomes a `task`, and the `executor` does those that are stale.
//! 4. Each `finished` input loses the files that it no longer needs, and its ledger is saved.
//! 5. Modules that earlier runs left (`residents`) are relinked, `pairs` are checked, and the `rust_file` is written.

mod destination;
mod executor;
mod finished;
mod inventory;
mod library;
mod pairs;
mod residents;
mod rust_file;
mod survey;
mod task;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use executor::Executor;
use finished::Finished;
use inventory::{Inventory, directories_of};
use library::Library;
pub(crate) use survey::Survey;
use task::Task;

use crate::Diagnostic;
use crate::code::{Contents, Reader};
use crate::input::Input;
use crate::jobs::Jobs;
use crate::link::BuildLinker;
use crate::output::{Ledger, Ledgers, OutputDirectory};
use crate::report::Report;
use crate::settings::{Name, Selector, Settings};

/// The generated Rust, in the output directory.
pub const RUST_FILE: &str = "metal2vulkan.rs";

/// Holds a package's modules and reflection, in the output directory.
pub const PACKAGE_DIRECTORY: &str = "metal2vulkan";

/// A run that translates this many functions has most likely been given a whole library by mistake.
const MANY_FUNCTIONS: usize = 1000;

/// An input, and its contents or why they cannot be read.
pub(crate) type Read<'a> = (&'a Input, Result<Contents, Diagnostic>);

/// Where the inputs of a run come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope<'a> {
    /// They are all of a package's shaders, so any other output is removed.
    Package {
        /// The package's root, if the user chose the output directory and so may have other things there.
        owner: Option<&'a Path>,
    },
    /// A command line names them, so the outputs of other files and functions stay.
    Files {
        /// Whether to generate Rust.
        rust: bool,
    },
}

/// One run of the translator over some files.
pub struct Run<'a> {
    /// The files to translate.
    pub inputs: &'a [Input],
    /// Where they come from.
    pub scope: Scope<'a>,
    /// What to translate of them, and how.
    pub settings: &'a Settings,
    /// Names in the settings that need not match anything here, since they do in another package.
    pub excused: &'a BTreeSet<Name>,
    /// Where the results go.
    pub out_dir: &'a Path,
    /// The threads to use.
    pub jobs: Jobs,
    /// Whether to time each pass.
    pub timings: bool,
    /// Told, from any thread, how many of how many stale functions are done.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
    /// Told of what cannot wait for the report.
    pub warn_at_once: &'a (dyn Fn(&Diagnostic) + Sync),
}

impl Scope<'_> {
    fn is_package(self) -> bool {
        matches!(self, Self::Package { .. })
    }

    /// Whether the output directory is one that Cargo keeps for the package, where no file can be the user's.
    fn is_in_target_directory(self) -> bool {
        matches!(self, Self::Package { owner: None })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Check,
    Write,
}

impl Run<'_> {
    /// Brings the output directory up to date. Failures of files and functions are in the report;
    /// an error means that the run could not go on. Settings that do not fit the inputs change nothing.
    pub fn execute(&self) -> Result<Report, Diagnostic> {
        self.pursue(Goal::Write)
    }

    /// Reports what would keep [`execute`](Self::execute) from changing anything.
    pub fn check(&self) -> Result<Report, Diagnostic> {
        self.pursue(Goal::Check)
    }

    fn pursue(&self, goal: Goal) -> Result<Report, Diagnostic> {
        self.settings.validate()?;
        loop {
            if let Some(report) = self.attempt(goal)? {
                return Ok(report);
            }
        }
    }

    /// It gives `None` if another run was the first to create the output directory, so that the inventory is out of date.
    /// The next attempt finds the directory, and waits for its lock.
    fn attempt(&self, goal: Goal) -> Result<Option<Report>, Diagnostic> {
        let is_package = self.scope.is_package();
        let root = if is_package { self.out_dir.join(PACKAGE_DIRECTORY) } else { self.out_dir.to_owned() };
        let output = OutputDirectory::open(&root)?;
        let ledgers = Ledgers::open(&output)?;
        let rust_file = self.claim_rust_file()?;
        let mut report = Report::default();
        for library in self.settings.linked() {
            report.sought.extend(library.sought.iter().map(|path| self.settings.root.join(path)));
        }

        #[cfg_attr(not(feature = "msl"), allow(unused_mut))]
        let mut contents = self.read_inputs(&mut report);
        #[cfg(feature = "msl")]
        let units = crate::msl::units::Units::choose(&mut contents, self, &output, &mut report);
        let inventory = Inventory::new(self, &contents, &output, &ledgers, rust_file.is_some());
        let entries = inventory.entries();
        let residents = inventory.residents(&ledgers);
        let linker = BuildLinker::beside(&residents, &entries, self.settings);
        inventory.check(&entries, &linker, &ledgers, &mut report);
        let names_no_file = !is_package && inventory.libraries.iter().all(|library| library.contents.is_err());
        if goal == Goal::Check || names_no_file || !report.failures().is_empty() {
            report.files = inventory.unreadable_files();
            return Ok(Some(report));
        }
        if !output.create()? {
            return Ok(None);
        }

        if is_package {
            ledgers.keep_only(&directories_of(&inventory.libraries))?;
        }
        let executor = Executor::new(self, &ledgers);
        let files = self.perform(&inventory.libraries, inventory.tasks(&linker), &executor);
        executor.finish(&mut report)?;
        let others = if is_package { &[][..] } else { &inventory.others };
        let settled = self.settle(&files, others, &linker, &ledgers, &mut report)?;
        let settled: Vec<&Ledger> = settled.iter().map(AsRef::as_ref).collect();
        if is_package {
            ledgers.remove_strays(&settled)?;
        }
        for &pair in linker.pairs() {
            if let Err(error) = pairs::check(pair, &files, &mut report) {
                report.errors.push(error);
            }
        }
        if let Some(path) = rust_file {
            self.rust_index(settled, &output).write(&output, &path)?;
        }
        output.save_stat_cache();
        #[cfg(feature = "msl")]
        units.save(&output);
        Ok(Some(report))
    }

    /// Tidies up after the tasks, and gives the ledgers of all that now stands in the output directory.
    fn settle<'a>(
        &self,
        files: &[Finished<'a>],
        others: &'a [Ledger],
        linker: &BuildLinker,
        ledgers: &Ledgers,
        report: &mut Report,
    ) -> Result<Vec<Cow<'a, Ledger>>, Diagnostic> {
        let selector = Selector::new(self.settings);
        let mut settled = Vec::new();
        for file in files {
            settled.push(file.settle(self.scope, &selector, ledgers)?);
            file.report(report);
        }
        settled.extend(others.iter().map(Cow::Borrowed));
        for ledger in &mut settled {
            if let Some(relinked) = residents::relink(ledger, linker.locations(), ledgers, &mut report.warnings)? {
                *ledger = Cow::Owned(relinked);
            }
        }
        ledgers.close_journal()?;
        Ok(settled)
    }

    fn read_inputs(&self, report: &mut Report) -> Vec<Read<'_>> {
        let reader = Reader::new(self.settings);
        let mut inputs = Vec::new();
        for input in self.inputs {
            let contents = reader.read(input);
            if let Ok(Contents::Compiled(bytes)) = &contents
                && let Some(note) = input.reason_to_pass_over(bytes)
            {
                report.warnings.push(note);
            } else {
                inputs.push((input, contents));
            }
        }
        inputs
    }

    /// Does the stale tasks, and gives the outcomes of all. `tasks` has a list for each library. If no task is
    /// stale, no thread starts.
    fn perform<'a>(
        &self,
        libraries: &'a [Library<'a>],
        tasks: Vec<Vec<Task<'a>>>,
        executor: &Executor,
    ) -> Vec<Finished<'a>> {
        let stale: Vec<&Task> = tasks.iter().flatten().filter(|task| task.current().is_none()).collect();
        let done_count = AtomicUsize::new(0);
        if stale.len() >= MANY_FUNCTIONS {
            let message = format!("translating {} functions, which may take minutes", stale.len());
            let help = "name those that you use in the setting `entries`, or with `--entry`".to_owned();
            (self.warn_at_once)(&Diagnostic::options(message).with_help(help));
        }
        let batches = self.jobs.map(&self.jobs.batches(&stale), |batch| {
            let outcomes = executor.perform(batch);
            (self.progress)(done_count.fetch_add(batch.len(), Ordering::Relaxed) + batch.len(), stale.len());
            outcomes
        });

        let mut fresh = batches.into_iter().flatten();
        let mut files = Vec::new();
        for (library, tasks) in libraries.iter().zip(tasks) {
            let mut outcomes = Vec::with_capacity(tasks.len());
            for task in &tasks {
                outcomes.push(match task.current() {
                    Some(done) => Ok(done),
                    None => fresh.next().expect("each stale task has an outcome"),
                });
            }
            files.push(Finished { library, tasks, outcomes });
        }
        files
    }
}
