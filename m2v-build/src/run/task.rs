//! One translation of one function.

use std::borrow::Cow;
use std::path::PathBuf;

use m2v_core::Api;

use super::Scope;
use super::library::Library;
use super::survey::Function;
use crate::Diagnostic;
use crate::link::{BuildLinker, Links};
use crate::output::{Digest, Hasher, Record, is_our_module, is_our_reflection, is_vacant};
use crate::settings::{Choice, Settings, TABLE};

/// A translation that the settings ask for.
pub(super) struct Task<'a> {
    pub library: &'a Library<'a>,
    pub function: &'a Function,
    pub choice: Choice,
    /// The name of its files, without a suffix.
    pub stem: String,
    /// A hash of everything that decides the translation. For source, it covers the whole file and its includes.
    pub key: Digest,
    /// Where its varyings go, if it has any.
    pub links: Option<Links>,
    /// Why it cannot be linked with the other functions.
    pub refusal: Option<Diagnostic>,
    /// The records of earlier runs with this stem.
    pub recorded: Vec<&'a Record>,
    /// One of them that has this key, and whose files are intact.
    pub earlier: Option<&'a Record>,
}

/// A task whose files are in place.
pub(super) struct Done<'a> {
    pub record: Cow<'a, Record>,
    pub cached: bool,
    /// Its files that someone had changed since they were written.
    pub repaired: Vec<PathBuf>,
}

fn key_of(content: Digest, function: &Function, choice: &Choice, settings: &Settings) -> Digest {
    let mut hasher = Hasher::for_output();
    hasher.digest(content).text(&function.name).digest(choice.digest());
    // `spirv-val` can reject a module, and so decide which tier is adopted.
    hasher.number((settings.switches.spirv_val == Some(true)).into()).finish()
}

impl<'a> Task<'a> {
    pub fn new(
        library: &'a Library<'a>,
        function: &'a Function,
        mut choice: Choice,
        settings: &Settings,
        linker: &BuildLinker,
    ) -> Self {
        let refusal = linker.configure(&library.entry(function), &mut choice.options).err();
        let links = function.signature.clone().map(|mut signature| {
            signature.mark_per_primitive(&choice.options.per_primitive);
            if choice.options.api == Api::Wgpu {
                signature.forbid_packing();
            }
            Links::new(signature, linker.locations())
        });
        let stem = match &choice.variant {
            Some(variant) => format!("{}@{variant}", function.stem),
            None => function.stem.clone(),
        };
        let mut content = function.content;
        if library.input.is_source() {
            content = Hasher::default().digest(content).digest(choice.source.digest()).finish();
        }
        let key = key_of(content, function, &choice, settings);
        Self { library, function, choice, stem, key, links, refusal, recorded: Vec::new(), earlier: None }
    }

    /// The key of the translation of what the function has been compiled to.
    pub fn key_of_text(&self, text: &str, settings: &Settings) -> Digest {
        key_of(Digest::of(text.as_bytes()), self.function, &self.choice, settings)
    }

    /// The outcome, if nothing is left to do.
    pub fn current(&self) -> Option<Done<'a>> {
        self.earlier.filter(|record| record.links == self.links).map(|record| Done {
            record: Cow::Borrowed(record),
            cached: true,
            repaired: Vec::new(),
        })
    }

    /// Makes sure that writing the files of `record` destroys nothing of someone else's. It gives the paths of our
    /// own files that were changed since we wrote them.
    pub fn claim_files(&self, record: &Record) -> Result<Vec<PathBuf>, Diagnostic> {
        let directory = &self.library.directory;
        let mut known = Vec::new();
        for earlier in &self.recorded {
            known.append(&mut earlier.paths(directory));
        }
        let mut changed = Vec::new();
        for (path, new_stamp) in record.paths(directory) {
            let is_as_recorded = || known.iter().any(|(known, stamp)| *known == path && stamp.read(&path).is_some());
            if is_vacant(&path) || is_as_recorded() || new_stamp.read(&path).is_some() {
                continue;
            }
            if known.iter().any(|(known, _)| *known == path) {
                changed.push(path);
            } else if !is_our_module(&path) && !is_our_reflection(&path) {
                let message = format!("`{}` was not written by this tool, so it is not replaced", path.display());
                let error = Diagnostic::options(message).in_file(&self.library.input.label);
                let help = "remove it, or choose another output directory".to_owned();
                return Err(error.in_function(&self.function.name).with_help(help));
            }
        }
        Ok(changed)
    }

    /// Adds the place of a refusal, and what to do about it.
    pub fn explain(&self, scope: Scope, error: Diagnostic, missing_constants: &[String]) -> Diagnostic {
        let name = &self.function.name;
        let each = |spell: fn(&String) -> String| missing_constants.iter().map(spell).collect::<Vec<_>>();
        let mut help = match (scope, missing_constants) {
            (Scope::Package { .. }, []) => format!("to leave it out, set `exclude-entries = [{name:?}]` in {TABLE}"),
            (Scope::Package { .. }, _) => {
                format!("set `constants = {{ {} }}` in {TABLE}", each(|name| format!("{name:?} = VALUE")).join(", "))
            }
            (Scope::Files { .. }, []) => format!("to leave it out, pass `--exclude-entry '{name}'`"),
            (Scope::Files { .. }, _) => format!("pass `{}`", each(|name| format!("--constant {name}=VALUE")).join(" ")),
        };
        if let Some(variant) = &self.choice.variant {
            help = format!("this is the variant `{variant}`; {help}");
        }
        error.in_file(&self.library.input.label).in_function(name).with_help(help)
    }
}
