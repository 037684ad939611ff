//! Decides which functions are translated, and with which options.

use m2v_core::reflect::Stage;
use m2v_core::{Options, Signature};

use super::{Override, Pair, Settings, SourceOptions, link, options};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::glob::{NameSet, matches_name, matches_path};
use crate::output::Digest;

/// A function of a build, whether or not it is selected.
pub struct Entry<'a> {
    /// The label of its file.
    pub file: &'a str,
    /// The name in Metal.
    pub name: &'a str,
    /// What kind of function it is.
    pub stage: Stage,
    /// Present if it has varyings.
    pub signature: Option<&'a Signature>,
}

/// One translation of a function that the settings ask for.
pub struct Choice {
    /// The variant's name, if the function has variants.
    pub variant: Option<String>,
    /// Its options.
    pub options: Options,
    /// How it is compiled, if it is source.
    pub source: SourceOptions,
    /// A hash of the names and the code of the linked functions.
    linked: Digest,
}

impl Choice {
    /// Its part of the translation's cache key.
    pub(crate) fn digest(&self) -> Digest {
        options::digest(&self.options, self.linked)
    }
}

/// Applies [`Settings`] to functions.
pub struct Selector<'a> {
    settings: &'a Settings,
    entries: NameSet<'a>,
    only: NameSet<'a>,
    excluded: NameSet<'a>,
}

impl<'a> Selector<'a> {
    /// The selector that the settings describe.
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            entries: NameSet::new(&settings.entries),
            only: NameSet::new(&settings.only),
            excluded: NameSet::new(&settings.exclude_entries),
        }
    }

    /// Whether the function is to be translated.
    pub fn selects(&self, entry: &Entry) -> bool {
        let admits = |globs: &NameSet| globs.is_empty() || globs.matches(entry.name);
        admits(&self.entries) && admits(&self.only) && !self.excluded.matches(entry.name)
    }

    /// The translations wanted of a function: none, one, or one for each variant.
    pub fn choose(&self, entry: &Entry) -> Vec<Choice> {
        if !self.selects(entry) {
            return Vec::new();
        }
        let rules: Vec<&Override> = self.settings.overrides.iter().filter(|rule| rule.covers(entry)).collect();
        let mut options = Options::default();
        for rule in &rules {
            rule.apply(&mut options);
        }
        let (linked_functions, linked) = link::functions_of(&rules);
        options.linked = linked_functions;
        let mut choices = Vec::new();
        for (name, source) in SourceOptions::of_variants(&rules) {
            let mut options = options.clone();
            for variant in rules.iter().filter_map(|rule| rule.variants.get(name?)) {
                options.constants.extend_from_slice(&variant.constants);
                variant.fixed.apply(&mut options);
            }
            choices.push(Choice { variant: name.cloned(), options, source, linked });
        }
        choices
    }
}

impl Override {
    /// Whether it applies to a function.
    pub(super) fn covers(&self, entry: &Entry) -> bool {
        self.covers_function(entry.name) && self.covers_file(entry.file)
    }

    pub(super) fn covers_function(&self, name: &str) -> bool {
        self.entry.as_ref().is_none_or(|glob| matches_name(glob, name))
    }

    pub(super) fn covers_file(&self, label: &str) -> bool {
        self.file.as_ref().is_none_or(|glob| matches_path(glob, label))
    }
}

impl Pair {
    /// The vertex or mesh function, and the fragment function.
    pub(crate) fn find<'e>(&self, entries: &'e [Entry<'e>]) -> Result<[&'e Entry<'e>; 2], Diagnostic> {
        let producer = find(&self.vertex, &[Stage::Vertex, Stage::Mesh], entries)?;
        Ok([producer, find(&self.fragment, &[Stage::Fragment], entries)?])
    }
}

/// `given` is a function, perhaps after a glob for its file and a `/`.
fn find<'e>(given: &str, stages: &[Stage], entries: &'e [Entry<'e>]) -> Result<&'e Entry<'e>, Diagnostic> {
    let (glob, name) = given.rsplit_once('/').unwrap_or(("*", given));
    let mut names = Vec::new();
    let mut matching = Vec::new();
    let mut in_another_file = None;
    for entry in entries.iter().filter(|entry| stages.contains(&entry.stage)) {
        names.push(entry.name);
        if entry.name == name && matches_path(glob, entry.file) {
            matching.push(entry);
        } else if entry.name == name {
            in_another_file = in_another_file.or(Some(entry.file));
        }
    }
    let (problem, help) = match matching[..] {
        [entry] => return Ok(entry),
        [] => {
            let help = match in_another_file {
                Some(file) => Some(format!("did you mean `{file}/{name}`?")),
                None => suggestion(name, &names),
            };
            (format!("there is no such {} function", stages[0].name()), help)
        }
        [first, ..] => {
            let help = format!("add the file, as in `{}/{name}`", first.file);
            ("several files have such a function".to_owned(), Some(help))
        }
    };
    Err(Diagnostic::options(format!("a pair names `{given}`, but {problem}")).with_help(help))
}
