//! Finds the names in the settings that match nothing. Each is most likely a slip that would change a module unseen.
//!
//! A name counts as matched by any function of the build, so that a narrower selection makes no new error.

mod declared;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use m2v_core::Declaration;
use m2v_core::reflect::Stage;

pub use self::declared::Declarations;
use self::declared::Search;
use super::{Entry, Fixed, Override, Settings};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::glob::{case_hint, file_name, is_literal, matches_name, matches_path};
use crate::jobs::Jobs;

/// Suggestions compare a name with every function, so only the first few misses get one.
const MAX_SUGGESTIONS: usize = 10;

/// Something that the settings name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Name {
    Function(String),
    /// By its globs for files and for functions.
    Override(String, String),
    Constant(String),
    Texture(String),
    Pin(String),
    PerPrimitive(String),
    Interpolation(String),
    Pair(String, String),
}

/// Each name that matches nothing, with its error.
pub type Unmatched = BTreeMap<Name, Diagnostic>;

impl Settings {
    /// Every name that has to match something.
    pub fn names(&self) -> BTreeSet<Name> {
        self.unmatched(&[], &(), &Jobs::new(1)).into_keys().collect()
    }

    /// Those that match nothing in a build of these functions.
    pub fn unmatched(&self, entries: &[Entry], source: &dyn Declarations, jobs: &Jobs) -> Unmatched {
        let mut unmatched = Unmatched::new();
        self.check_functions(entries, &mut unmatched);
        self.check_pins(entries, &mut unmatched);
        for pair in &self.pairs {
            if let Err(error) = pair.find(entries) {
                unmatched.insert(Name::Pair(pair.vertex.clone(), pair.fragment.clone()), error);
            }
        }
        for rule in &self.overrides {
            if (rule.entry.is_some() || rule.file.is_some()) && !entries.iter().any(|entry| rule.covers(entry)) {
                report_override(rule, entries, &mut unmatched);
            } else {
                check_per_primitive(rule, entries, &mut unmatched);
                check_interpolation(rule, entries, &mut unmatched);
                let search = Search { settings: self, rule, entries, source, jobs };
                search.check_constants(&mut unmatched);
                search.check_textures(&mut unmatched);
            }
        }
        unmatched
    }

    fn check_functions(&self, entries: &[Entry], unmatched: &mut Unmatched) {
        // A wildcard that leaves functions out may be meant for functions that do not exist yet.
        let excluded = self.exclude_entries.iter().filter(|glob| is_literal(glob));
        let globs: Vec<&String> = self.entries.iter().chain(&self.only).chain(excluded).collect();
        if globs.is_empty() {
            return;
        }
        let names = names_of(entries);
        let literal: HashSet<&str> = names.iter().copied().collect();
        for glob in globs {
            if literal.contains(glob.as_str()) || !is_literal(glob) && names.iter().any(|name| matches_name(glob, name))
            {
                continue;
            }
            let help = if unmatched.len() < MAX_SUGGESTIONS { suggest_name(glob, &names) } else { None };
            let error = Diagnostic::options(format!("no function matches `{glob}`")).with_help(help);
            unmatched.insert(Name::Function(glob.clone()), error);
        }
    }

    fn check_pins(&self, entries: &[Entry], unmatched: &mut Unmatched) {
        if self.varyings.is_empty() {
            return;
        }
        let varyings = varyings_of(entries, &|_| true);
        let mut pin_names = Vec::new();
        for varying in &varyings {
            pin_names.extend(varying.pin_names());
        }
        for (name, _) in &self.varyings {
            if pin_names.contains(&name.as_str()) {
                continue;
            }
            // A member's name is no pin name if its key is `user(..)` of another name.
            let help = match varyings.iter().find(|varying| varying.name == *name) {
                Some(namesake) => Some(format!("did you mean `{}`?", namesake.key)),
                None => suggestion(name, &pin_names),
            };
            let error = Diagnostic::options(format!("`{name}` is pinned, but no function has such a varying"));
            unmatched.insert(Name::Pin(name.clone()), error.with_help(help));
        }
    }
}

fn fixed_tables(rule: &Override) -> impl Iterator<Item = &Fixed> {
    rule.variants.values().map(|variant| &variant.fixed).chain([&rule.fixed])
}

fn suggest_name(glob: &str, names: &[&str]) -> Option<String> {
    case_hint(glob, names, matches_name).or_else(|| suggestion(glob, names))
}

fn names_of<'e>(entries: &[Entry<'e>]) -> Vec<&'e str> {
    entries.iter().map(|entry| entry.name).collect()
}

fn varyings_of<'e>(entries: &[Entry<'e>], is_wanted: &dyn Fn(&Entry) -> bool) -> Vec<&'e Declaration> {
    let mut varyings = Vec::new();
    for entry in entries {
        if let Some(signature) = entry.signature
            && is_wanted(entry)
        {
            varyings.extend(&signature.varyings);
        }
    }
    varyings
}

/// An override's glob for files, and its glob for functions.
fn globs_of(rule: &Override) -> [&str; 2] {
    [rule.file.as_deref().unwrap_or("*"), rule.entry.as_deref().unwrap_or("*")]
}

/// Follows "no function" in a message.
fn scope_of(rule: &Override) -> String {
    match globs_of(rule) {
        ["*", "*"] => String::new(),
        [file, entry] => format!(" of the override for `{entry}` in `{file}`"),
    }
}

/// Reports an override that covers no function. If its glob for functions matches some, the file is taken to be wrong.
fn report_override(rule: &Override, entries: &[Entry], unmatched: &mut Unmatched) {
    let [file, name] = globs_of(rule);
    let help = if entries.iter().any(|entry| matches_name(name, entry.name)) {
        let mut files = Vec::new();
        for entry in entries {
            // The functions of one file stand together.
            if files.last() != Some(&entry.file) {
                files.push(file_name(entry.file));
                files.push(entry.file);
            }
        }
        case_hint(file, &files, matches_path).or_else(|| suggestion(file, &files))
    } else {
        suggest_name(name, &names_of(entries))
    };
    let error = Diagnostic::options(format!("no function matches the override for `{name}` in `{file}`"));
    unmatched.insert(Name::Override(file.to_owned(), name.to_owned()), error.with_help(help));
}

fn check_interpolation(rule: &Override, entries: &[Entry], unmatched: &mut Unmatched) {
    for (name, _) in fixed_tables(rule).flat_map(|fixed| &fixed.interpolation) {
        let mut known = Vec::new();
        for output in varyings_of(entries, &|entry| entry.stage == Stage::Vertex && rule.covers(entry)) {
            known.extend(output.names());
        }
        if !known.contains(&name.as_str()) {
            let message = format!("`interpolation` names `{name}`, but no vertex function{} has it", scope_of(rule));
            let error = Diagnostic::options(message).with_help(suggestion(name, &known));
            unmatched.insert(Name::Interpolation(name.clone()), error);
        }
    }
}

fn check_per_primitive(rule: &Override, entries: &[Entry], unmatched: &mut Unmatched) {
    if rule.values.per_primitive.is_empty() {
        return;
    }
    let mut known = Vec::new();
    for input in varyings_of(entries, &|entry| entry.stage == Stage::Fragment && rule.covers(entry)) {
        known.extend(input.names());
    }
    for name in rule.values.per_primitive.iter().filter(|name| !known.contains(&name.as_str())) {
        let message = format!("`per-primitive` names `{name}`, but no fragment function{} has it", scope_of(rule));
        let error = Diagnostic::options(message).with_help(suggestion(name, &known));
        unmatched.insert(Name::PerPrimitive(name.clone()), error);
    }
}
