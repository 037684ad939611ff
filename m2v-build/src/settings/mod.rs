//! What to translate, and how. `Cargo.toml`, [`Build`](crate::Build) and flags all fill in one [`Settings`].

#[cfg(feature = "msl")]
mod feature;
mod fixed;
mod link;
mod manifest;
mod options;
mod select;
mod source;
mod table;
mod unmatched;
mod value;

use std::path::PathBuf;

use m2v_core::{Api, ConstantKey, ConstantValue};

#[cfg(feature = "msl")]
pub(crate) use feature::Dependency;
pub use fixed::{Fixed, FixedOption};
pub(crate) use manifest::Manifest;
pub use options::{OPTIONS, Override, SWITCHES, Spelling, Switches, Syntax};
pub use select::{Choice, Entry, Selector};
#[cfg(feature = "msl")]
pub(crate) use source::SourceRules;
pub use source::{MetalVersion, SourceOptions};
pub(crate) use table::{option_setters, option_table, switch_setters};
pub use unmatched::{Declarations, Name, Unmatched};
pub use value::Value;

use crate::{Diagnostic, names};

/// Where a manifest keeps the settings.
pub(crate) const TABLE: &str = "[package.metadata.metal2vulkan]";

/// Every setting. `docs/settings.md` describes them.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Settings {
    /// Where relative paths start. It is empty for the working directory.
    pub root: PathBuf,
    /// Both `dirs` and `files`.
    pub paths: Vec<PathBuf>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub entries: Vec<String>,
    pub exclude_entries: Vec<String>,
    /// The command line's `--entry` patterns, which narrow what the rest selects.
    pub only: Vec<String>,
    pub cache_dir: Option<PathBuf>,
    pub switches: Switches,
    pub varyings: Vec<(String, u32)>,
    pub pairs: Vec<Pair>,
    /// Applied in order. The options at the top of the table are an override that matches everything.
    pub overrides: Vec<Override>,
}

/// Two functions that share a pipeline. Each is a name, perhaps after a glob for its file and a `/`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Pair {
    pub vertex: String,
    pub fragment: String,
}

impl Settings {
    /// Lays `later` over these settings: its lists are added, and its single values win.
    pub fn merge(&mut self, mut later: Self) {
        self.paths.extend(later.paths);
        self.include.extend(later.include);
        self.exclude.extend(later.exclude);
        self.entries.extend(later.entries);
        self.exclude_entries.extend(later.exclude_entries);
        self.only.extend(later.only);
        self.cache_dir = later.cache_dir.or(self.cache_dir.take());
        for switch in SWITCHES {
            if let Some(on) = *(switch.field)(&mut later.switches) {
                *(switch.field)(&mut self.switches) = Some(on);
            }
        }
        self.varyings.extend(later.varyings);
        self.pairs.extend(later.pairs);
        self.overrides.extend(later.overrides);
    }

    /// Makes each path that starts from the working directory independent of [`root`](Self::root).
    pub fn make_paths_absolute(&mut self) {
        let mut paths: Vec<&mut PathBuf> = self.cache_dir.iter_mut().collect();
        for Override { values, .. } in &mut self.overrides {
            paths.extend(values.link.iter_mut().chain(&mut values.include_dirs).chain(&mut values.prefix_headers));
        }
        for path in paths {
            if let Ok(absolute) = std::path::absolute(&*path) {
                *path = absolute;
            }
        }
    }

    /// Every name that some `per-primitive` gives.
    pub(crate) fn per_primitive_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for rule in &self.overrides {
            names.extend_from_slice(&rule.values.per_primitive);
        }
        names
    }

    /// Whether `buffer-offsets` is on for any function.
    pub(crate) fn has_buffer_offsets(&self) -> bool {
        self.overrides.iter().any(|rule| rule.values.buffer_offsets == Some(true))
    }

    /// Whether any function may be translated for wgpu.
    pub(crate) fn has_wgpu_target(&self) -> bool {
        self.overrides.iter().any(|rule| rule.values.api == Some(Api::Wgpu))
    }

    pub(crate) fn validate(&self) -> Result<(), Diagnostic> {
        for rule in &self.overrides {
            for name in rule.variants.keys() {
                names::check_variant(name)?;
            }
        }
        Ok(())
    }
}

/// A constant's name or index, as the settings spell it.
pub(crate) fn constant_name(key: &ConstantKey) -> String {
    match key {
        ConstantKey::Index(index) => index.to_string(),
        ConstantKey::Name(name) => name.clone(),
        other => unreachable!("the settings give no {other:?}"),
    }
}

pub(crate) fn constant(name_or_index: impl ToString, value: impl Into<Value>) -> (ConstantKey, ConstantValue) {
    let key = name_or_index.to_string();
    (key.parse().map_or(ConstantKey::Name(key), ConstantKey::Index), value.into().0)
}
