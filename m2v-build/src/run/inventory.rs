//! Takes stock of the inputs and of the output directory, and finds every reason not to run, before anything is written.

use std::collections::HashMap;

use m2v_core::reflect::Constant;

use super::library::Library;
use super::survey::Function;
use super::task::Task;
use super::{Read, Run, Scope, destination, residents};
use crate::artifacts::Summary;
use crate::input::Input;
use crate::link::{BuildLinker, Resident};
use crate::names::{Depth, library_names};
use crate::output::{Anchor, Ledger, Ledgers, Origin, OutputDirectory, Record};
use crate::report::{FileReport, Report};
use crate::settings::{Declarations, Entry, Name, Selector};

/// The inputs of a run, and what else is in its output directory.
pub(super) struct Inventory<'a> {
    run: &'a Run<'a>,
    anchor: Anchor,
    pub libraries: Vec<Library<'a>>,
    /// The other ledgers of the output directory. They are read only if the run has to describe them or agree with them.
    pub others: Vec<Ledger>,
}

impl<'a> Inventory<'a> {
    /// Lists the functions of each input, parsing only the files that have changed.
    pub fn new(
        run: &'a Run<'a>,
        contents: &'a [Read],
        output: &'a OutputDirectory,
        ledgers: &Ledgers,
        writes_rust: bool,
    ) -> Self {
        let anchor = Anchor::new(output.root());
        let inputs: Vec<&Input> = contents.iter().map(|&(input, _)| input).collect();
        let own: Vec<Ledger> = match run.scope {
            Scope::Package { .. } => {
                let labels: Vec<&str> = inputs.iter().map(|input| input.label.as_str()).collect();
                library_names(&labels, Depth::WholePath).iter().map(|name| ledgers.load(name)).collect()
            }
            Scope::Files { .. } => destination::ledgers_of_files(&inputs, &anchor, ledgers),
        };
        let mut libraries = Vec::new();
        for ((input, contents), ledger) in contents.iter().zip(own) {
            let origin = match run.scope {
                Scope::Package { owner } => owner.map(|root| Origin::Package(anchor.relative(root))),
                Scope::Files { .. } => Some(Origin::File(anchor.relative(&input.path))),
            };
            libraries.push(Library::new(input, contents.as_ref(), origin, ledger, output));
        }
        // A library keeps its survey, so this parses the changed files side by side, and nothing parses them again.
        let changed: Vec<&Library> = libraries.iter().filter(|library| library.has_changed()).collect();
        run.jobs.for_each_index(changed.len(), &|index| _ = changed[index].survey());

        let has_varyings = |library: &Library| library.functions().iter().any(|function| function.signature.is_some());
        let needs_others =
            writes_rust || libraries.iter().any(|library| library.contents.is_err() || has_varyings(library));
        let others = if needs_others { ledgers.load_all_but(&directories_of(&libraries)) } else { Vec::new() };
        Self { run, anchor, libraries, others }
    }

    /// Every function of every library, selected or not.
    fn functions(&self) -> Vec<(&Library<'a>, &Function)> {
        let mut functions = Vec::new();
        for library in &self.libraries {
            for function in library.functions() {
                functions.push((library, function));
            }
        }
        functions
    }

    pub fn entries(&self) -> Vec<Entry<'_>> {
        self.functions().iter().map(|(library, function)| library.entry(function)).collect()
    }

    /// The modules that stay although this run does not make them. A package has none.
    pub fn residents(&self, ledgers: &Ledgers) -> Vec<Resident> {
        let mut found = Vec::new();
        if self.run.scope.is_package() {
            return found;
        }
        let selector = Selector::new(self.run.settings);
        for library in &self.libraries {
            for record in library.spared_records(&selector) {
                found.extend(residents::of(record, &library.directory));
            }
        }
        for ledger in &self.others {
            let directory = ledgers.root().join(&ledger.directory);
            for record in &ledger.records {
                found.extend(residents::of(record, &directory));
            }
        }
        found
    }

    /// Reports each reason not to run.
    pub fn check(&self, entries: &[Entry], linker: &BuildLinker, ledgers: &Ledgers, report: &mut Report) {
        let Run { scope, settings, jobs, excused, .. } = self.run;
        report.unmatched = settings.unmatched(entries, &LibraryDeclarations::new(self), jobs);
        report.unmatched.retain(|name, _| match name {
            _ if excused.contains(name) => false,
            Name::Pin(pin) => !linker.resident_has(pin),
            _ => true,
        });
        report.errors.append(&mut linker.conflicts(&Selector::new(settings)));
        match scope {
            Scope::Files { .. } => {
                for library in &self.libraries {
                    if let Err(error) = destination::check_file(library, &self.anchor, ledgers) {
                        report.errors.push(error);
                    }
                }
            }
            Scope::Package { owner: Some(root) } => {
                let all: Vec<&Ledger> =
                    self.libraries.iter().map(|library| &library.ledger).chain(&self.others).collect();
                if let Err(error) = destination::check_package(root, &all, &self.anchor, ledgers) {
                    report.errors.push(error);
                }
            }
            Scope::Package { owner: None } => {}
        }
    }

    /// The files that cannot be read. A name that matches nothing may have been meant for one of them.
    pub fn unreadable_files(&self) -> Vec<FileReport> {
        let mut files = Vec::new();
        for library in &self.libraries {
            if let Err(error) = library.survey() {
                files.push(library.report(Err(error.clone())));
            }
        }
        files
    }

    /// The tasks of each library.
    pub fn tasks(&'a self, linker: &BuildLinker) -> Vec<Vec<Task<'a>>> {
        let selector = Selector::new(self.run.settings);
        self.libraries.iter().map(|library| library.tasks(self.run.settings, &selector, linker)).collect()
    }
}

/// The directory of each library, relative to the output directory.
pub(super) fn directories_of<'s>(libraries: &'s [Library]) -> Vec<&'s str> {
    libraries.iter().map(|library| library.ledger.directory.as_str()).collect()
}

/// What an inventory's functions declare, in the order of its entries.
struct LibraryDeclarations<'p, 'a> {
    functions: Vec<(&'p Library<'a>, &'p Function)>,
    /// By directory and function stem: what an earlier run found of the given names, in a file that has not changed.
    recalled: HashMap<(&'p str, &'p str), Vec<&'p Summary>>,
}

impl<'p, 'a> LibraryDeclarations<'p, 'a> {
    fn new(inventory: &'p Inventory<'a>) -> Self {
        let mut recalled: HashMap<_, Vec<&Summary>> = HashMap::new();
        for Library { ledger, .. } in inventory.libraries.iter().filter(|library| !library.has_changed()) {
            for record @ Record { summary, .. } in &ledger.records {
                if !summary.constants.is_empty() || !summary.textures.is_empty() {
                    recalled.entry((ledger.directory.as_str(), record.function_stem())).or_default().push(summary);
                }
            }
        }
        Self { functions: inventory.functions(), recalled }
    }

    fn recall(&self, position: usize, names: fn(&Summary) -> &[String]) -> Vec<&str> {
        let (library, function) = self.functions[position];
        let summaries = self.recalled.get(&(library.ledger.directory.as_str(), function.stem.as_str()));
        summaries.into_iter().flatten().flat_map(|summary| names(summary)).map(String::as_str).collect()
    }
}

impl Declarations for LibraryDeclarations<'_, '_> {
    fn recall_constants(&self, position: usize) -> Vec<&str> {
        self.recall(position, |summary| &summary.constants)
    }

    fn recall_textures(&self, position: usize) -> Vec<&str> {
        self.recall(position, |summary| &summary.textures)
    }

    fn constants(&self, position: usize) -> Option<Vec<Constant>> {
        let (library, function) = self.functions[position];
        library.file().ok()?.constants(function.index).ok()
    }

    fn textures(&self, position: usize) -> Option<Vec<String>> {
        let (library, function) = self.functions[position];
        library.file().ok()?.writable_textures(function.index).ok()
    }
}
