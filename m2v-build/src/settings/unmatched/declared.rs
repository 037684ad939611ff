//! Finds the constants and textures that an override names and no function declares.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use m2v_core::ConstantKey;
use m2v_core::reflect::Constant;

use super::{Name, Unmatched, fixed_tables, scope_of};
use crate::diagnostic::{Diagnostic, suggestion};
use crate::jobs::Jobs;
use crate::settings::{Entry, Override, Selector, Settings, constant_name};

/// Tells what the functions of a build declare. A function is given by its position among the entries.
pub trait Declarations: Sync {
    /// Some of its constants, as the settings name them, if that is known without reading the function.
    fn recall_constants(&self, _position: usize) -> Vec<&str> {
        Vec::new()
    }

    /// The same for its writable textures.
    fn recall_textures(&self, _position: usize) -> Vec<&str> {
        Vec::new()
    }

    /// All its constants, or `None` if the function cannot be read.
    fn constants(&self, position: usize) -> Option<Vec<Constant>>;

    /// The same for the names of its writable textures.
    fn textures(&self, position: usize) -> Option<Vec<String>>;
}

/// For a build without functions.
impl Declarations for () {
    fn constants(&self, _: usize) -> Option<Vec<Constant>> {
        None
    }

    fn textures(&self, _: usize) -> Option<Vec<String>> {
        None
    }
}

/// Looks for what an override names inside the functions that it covers. That means parsing them, so it reads as few as
/// it can: none if an earlier run recalls each name, and all of them only after a slip.
pub(super) struct Search<'a> {
    pub settings: &'a Settings,
    pub rule: &'a Override,
    pub entries: &'a [Entry<'a>],
    pub source: &'a dyn Declarations,
    pub jobs: &'a Jobs,
}

impl Search<'_> {
    pub fn check_constants(&self, unmatched: &mut Unmatched) {
        let mut search = ConstantSearch::new(self.rule);
        self.strike_recalled(&mut search.missing, |position| self.source.recall_constants(position));
        let read = |position| self.source.constants(position);
        if search.missing.is_empty() || self.read_until(read, |constants| search.found(constants)).is_break() {
            return;
        }
        if !self.entries.is_empty() {
            for library in self.settings.linked() {
                _ = search.found(library.constants(self.settings));
            }
        }
        search.report(self.rule, unmatched);
    }

    /// An index is not checked, since function constants may decide it.
    pub fn check_textures(&self, unmatched: &mut Unmatched) {
        let mut missing = BTreeMap::new();
        for (name, _) in fixed_tables(self.rule).flat_map(|fixed| &fixed.texture_formats) {
            if name.parse::<u32>().is_err() {
                missing.insert(without_subscript(name).to_owned(), name);
            }
        }
        self.strike_recalled(&mut missing, |position| {
            self.source.recall_textures(position).into_iter().map(without_subscript).collect()
        });
        if missing.is_empty() {
            return;
        }
        let mut known = BTreeSet::new();
        let found = |names: Vec<String>| {
            missing.retain(|name, _| !names.contains(name));
            known.extend(names);
            if missing.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        if self.read_until(|position| self.source.textures(position), found).is_break() {
            return;
        }
        let known: Vec<&str> = known.iter().map(String::as_str).collect();
        for name in missing.into_values() {
            let message = format!("no function{} has the writable texture `{name}`", scope_of(self.rule));
            let error = Diagnostic::options(message).with_help(suggestion(name, &known));
            unmatched.insert(Name::Texture(name.clone()), error);
        }
    }

    fn strike_recalled<'n, T>(&self, missing: &mut BTreeMap<String, T>, recall: impl Fn(usize) -> Vec<&'n str>) {
        for (position, entry) in self.entries.iter().enumerate() {
            if missing.is_empty() {
                return;
            }
            let recalled = recall(position);
            if !recalled.is_empty() && self.rule.covers(entry) {
                for name in recalled {
                    missing.remove(name);
                }
            }
        }
    }

    /// Hands `found` what each function has, until it breaks. A selected function that cannot be read breaks too: it
    /// may be the one that has the name, and its own failure is reported.
    fn read_until<T: Send + Sync>(
        &self,
        read: impl Fn(usize) -> Option<T> + Sync,
        mut found: impl FnMut(T) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        // The selected functions come first, since they are the likeliest to have it.
        let selector = Selector::new(self.settings);
        let mut positions = Vec::new();
        let mut unselected = Vec::new();
        for (position, entry) in self.entries.iter().enumerate().filter(|(_, entry)| self.rule.covers(entry)) {
            if selector.selects(entry) { positions.push(position) } else { unselected.push(position) }
        }
        positions.append(&mut unselected);
        let mut unread = &positions[..];
        let mut batch_length = 1;
        while !unread.is_empty() {
            let (batch, rest) = unread.split_at(unread.len().min(batch_length));
            unread = rest;
            batch_length *= 2;
            for (&position, declared) in batch.iter().zip(self.jobs.map(batch, |&position| read(position))) {
                match declared {
                    Some(declared) => found(declared)?,
                    None if selector.selects(&self.entries[position]) => return ControlFlow::Break(()),
                    None => {}
                }
            }
        }
        ControlFlow::Continue(())
    }
}

/// The name of an array for that of one of its elements.
fn without_subscript(name: &str) -> &str {
    name.split_once('[').map_or(name, |(array, _)| array)
}

/// The search for the constants that one override gives.
struct ConstantSearch<'a> {
    /// Those that no function has been seen to have, by their spelling.
    missing: BTreeMap<String, &'a ConstantKey>,
    /// The names of the constants that were seen, for suggestions.
    known: BTreeSet<String>,
}

impl<'a> ConstantSearch<'a> {
    fn new(rule: &'a Override) -> Self {
        let mut missing = BTreeMap::new();
        for constants in [&rule.constants].into_iter().chain(rule.variants.values().map(|variant| &variant.constants)) {
            for (key, _) in constants {
                missing.insert(constant_name(key), key);
            }
        }
        Self { missing, known: BTreeSet::new() }
    }

    fn found(&mut self, constants: Vec<Constant>) -> ControlFlow<()> {
        for constant in constants {
            self.missing.retain(|_, key| !key.names(&constant));
            self.known.insert(constant.name);
        }
        if self.missing.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn report(&self, rule: &Override, unmatched: &mut Unmatched) {
        let known: Vec<&str> = self.known.iter().map(String::as_str).collect();
        for (name, key) in &self.missing {
            let near = if matches!(key, ConstantKey::Name(_)) { suggestion(name, &known) } else { None };
            let help = near.unwrap_or("`cargo metal2vulkan list FILE` shows each function's constants".to_owned());
            let error = Diagnostic::options(format!("no function{} has the constant `{name}`", scope_of(rule)));
            unmatched.insert(Name::Constant(name.clone()), error.with_help(help));
        }
    }
}
