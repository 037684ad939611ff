//! One `.metal` file, and the functions that are compiled from it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use m2v_core::reflect::{Constant, Stage};
use m2v_core::{ErrorKind, Library, Signature, SourceMap, VisibleFunction};
use m2v_msl::{Air, Unit};

use super::Shared;
use super::pool::Key;
use crate::Diagnostic;
use crate::code::{Code, Listed};
use crate::input::Input;
use crate::link::signature_of;
use crate::output::{Digest, Hasher};
use crate::settings::{Settings, SourceOptions, SourceRules};

/// A file of Metal source. It is parsed only if something needs that.
pub struct SourceFile {
    label: String,
    /// Its name for the front end, which is relative to the package if it lies there.
    path: PathBuf,
    bytes: Vec<u8>,
    rules: SourceRules,
    shared: Arc<Shared>,
    /// Every path that the front end has asked for.
    sought: Mutex<BTreeSet<PathBuf>>,
    /// Whether it was stopped by something that may not happen again, such as a lack of memory for its thread.
    was_cut_short: AtomicBool,
    functions: OnceLock<Result<Vec<Listed>, Diagnostic>>,
    dependencies: OnceLock<Dependencies>,
}

m2v_core::stored_struct! {
    /// What parsing a file has shown, and what it depended on.
    #[derive(Clone, PartialEq)]
    pub(crate) struct Dependencies {
        /// A hash of all that decides the code of its functions.
        pub key: Digest,
        /// The files that it includes, and the paths that were tried in vain.
        pub sought: BTreeSet<PathBuf>,
        /// Whether it can be read, and has no entry point.
        pub is_empty: bool,
    }
}

impl SourceFile {
    pub(crate) fn new(input: &Input, bytes: Vec<u8>, settings: &Settings, shared: Arc<Shared>) -> Self {
        Self {
            label: input.label.clone(),
            path: input.path.strip_prefix(shared.files.root()).unwrap_or(&input.path).to_owned(),
            bytes,
            rules: SourceRules::new(&settings.overrides, &input.label),
            shared,
            sought: Mutex::default(),
            was_cut_short: AtomicBool::new(false),
            functions: OnceLock::new(),
            dependencies: OnceLock::new(),
        }
    }

    /// Takes over what an earlier run found, and says whether that still holds.
    pub(crate) fn recall(&self, earlier: &Dependencies) -> bool {
        self.key(&earlier.sought) == earlier.key && self.dependencies.set(earlier.clone()).is_ok()
    }

    /// Parses the file, unless they were recalled.
    pub(crate) fn dependencies(&self) -> &Dependencies {
        self.dependencies.get_or_init(|| {
            let is_empty = self.check().is_ok() && self.functions().is_empty();
            let sought = self.sought.lock().unwrap_or_else(PoisonError::into_inner).clone();
            Dependencies { key: self.key(&sought), sought, is_empty }
        })
    }

    /// Whether a later run may [`recall`](Self::recall) the dependencies.
    pub(crate) fn is_repeatable(&self) -> bool {
        !self.was_cut_short.load(Ordering::Relaxed)
    }

    fn key(&self, sought: &BTreeSet<PathBuf>) -> Digest {
        let mut hasher = Hasher::for_output();
        hasher.text(m2v_msl::IDENTITY).digest(self.rules.digest());
        hasher.bytes(self.path.as_os_str().as_encoded_bytes()).digest(Digest::of(&self.bytes));
        for path in sought {
            self.shared.files.hash(path, &mut hasher);
        }
        hasher.finish()
    }

    /// Says why the file cannot be read, if so.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        self.functions.get_or_init(|| self.list()).as_ref().map(drop).map_err(Clone::clone)
    }

    /// There are none if the file cannot be read.
    pub(crate) fn functions(&self) -> &[Listed] {
        self.functions.get_or_init(|| self.list()).as_deref().unwrap_or_default()
    }

    fn list(&self) -> Result<Vec<Listed>, Diagnostic> {
        let common = self.rules.of_file();
        let entry_points = self.with_unit(&common, |unit| unit.entry_points().to_vec())?;
        let mut parsed = HashSet::from([common]);
        let mut functions = Vec::with_capacity(entry_points.len());
        for m2v_msl::EntryPoint { name, stage } in entry_points {
            let stage = Stage::from_name(stage.name()).expect("the two crates name stages alike");
            let mut signature: Option<Signature> = None;
            for options in self.rules.of_function(&name) {
                if matches!(stage, Stage::Vertex | Stage::Mesh | Stage::Fragment) {
                    match (&mut signature, self.signature(&name, &options)) {
                        (Some(known), Some(other)) => known.merge(&other),
                        (known, other) => *known = known.take().or(other),
                    }
                } else if parsed.insert(options.clone()) {
                    // Other options may include other files. An error is left for the functions that have them.
                    _ = self.with_unit(&options, |_| ());
                }
            }
            functions.push(Listed { name, stage, signature });
        }
        Ok(functions)
    }

    /// If the function does not compile, its translation says why.
    fn signature(&self, name: &str, options: &SourceOptions) -> Option<Signature> {
        Code::Compiled(self.compile_by_name(name, options).ok()?).with_library(signature_of).ok()?
    }

    pub(crate) fn compile(&self, index: usize, options: &SourceOptions) -> Result<Compiled<'_>, Diagnostic> {
        self.compile_by_name(&self.functions()[index].name, options)
    }

    fn compile_by_name(&self, name: &str, options: &SourceOptions) -> Result<Compiled<'_>, Diagnostic> {
        let compile = |unit: &mut Unit| {
            let air = unit.compile(name);
            let length = air.as_ref().map_or(0, |air| air.text().len());
            (air, length)
        };
        let air = self.with_growing_unit(options, compile).and_then(|air| Ok(air?));
        let air = air.map_err(|error| error.in_file(&self.label).in_function(name))?;
        Ok(Compiled { file: self, name: name.to_owned(), options: options.clone(), air })
    }

    pub(crate) fn constants(&self, index: usize) -> Result<Vec<Constant>, Diagnostic> {
        let mut constants: Vec<Constant> = Vec::new();
        for options in self.rules.of_function(&self.functions()[index].name) {
            if self.with_unit(&options, |unit| unit.may_have_function_constants())? {
                let code = Code::Compiled(self.compile(index, &options)?);
                let mut found = code.attempt(|library, index| library.constants(index))?;
                found.retain(|constant| !constants.contains(constant));
                constants.append(&mut found);
            }
        }
        Ok(constants)
    }

    pub(crate) fn writable_textures(&self, index: usize) -> Result<Vec<String>, Diagnostic> {
        let mut names = Vec::new();
        for options in self.rules.of_function(&self.functions()[index].name) {
            let code = Code::Compiled(self.compile(index, &options)?);
            names.append(&mut code.attempt(|library, index| library.writable_textures(index))?);
        }
        Ok(names)
    }

    pub(crate) fn visible_functions(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<VisibleFunction>, Diagnostic> {
        let mut visible = Vec::new();
        for Listed { name, stage, .. } in self.functions() {
            if *stage == Stage::Visible && wanted(name) {
                let code = Code::Compiled(self.compile_by_name(name, &self.rules.of_linked_function(name))?);
                visible.append(&mut code.with_library(|library, _| library.visible_functions())?);
            }
        }
        Ok(visible)
    }

    fn with_unit<T>(&self, options: &SourceOptions, work: impl FnOnce(&Unit) -> T) -> Result<T, Diagnostic> {
        self.with_growing_unit(options, |unit| (work(unit), 0))
    }

    fn with_growing_unit<T>(
        &self,
        options: &SourceOptions,
        work: impl FnOnce(&mut Unit) -> (T, usize),
    ) -> Result<T, Diagnostic> {
        let key = Key { path: self.path.clone(), options: options.clone() };
        self.shared.pool.with_unit(key, &|| self.parse(options), work).map_err(|error| {
            self.was_cut_short.fetch_or(error.kind() == ErrorKind::Limit, Ordering::Relaxed);
            error.in_file(&self.label)
        })
    }

    fn parse(&self, options: &SourceOptions) -> Result<Unit, Diagnostic> {
        let SourceOptions { version, fast_math, include_dirs, defines, prefix_headers } = options.clone();
        let version = version.name().parse().expect("the front end knows each version");
        let options =
            m2v_msl::Options { version, fast_math, include_directories: include_dirs, defines, prefix_headers };
        let mut read = |path: &Path| {
            self.sought.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned());
            self.shared.files.read(path)
        };
        Unit::parse(&self.path, &self.bytes, &options, &mut read).map_err(|unreadable| unreadable.errors.into())
    }
}

/// One function of a [`SourceFile`], as AIR text.
pub struct Compiled<'a> {
    file: &'a SourceFile,
    name: String,
    options: SourceOptions,
    air: Air,
}

impl Compiled<'_> {
    pub(crate) fn text(&self) -> &str {
        self.air.text()
    }

    pub(crate) fn source_map(&self) -> Result<SourceMap, Diagnostic> {
        let SourceFile { path, bytes, shared, .. } = self.file;
        let mut map = SourceMap::default();
        let mut paths = Vec::new();
        self.file.with_unit(&self.options, |unit| {
            for line in 1..=self.text().lines().count() {
                map.lines.push(unit.source_of(&self.air, line).map(|location| {
                    let known = paths.iter().position(|path| *path == location.file);
                    paths.extend(known.is_none().then_some(location.file));
                    (known.unwrap_or(paths.len() - 1), location.line)
                }));
            }
        })?;
        for file in paths {
            // A macro from the settings has a name, but no file.
            let text = if file == *path { bytes.clone() } else { shared.files.read(&file).unwrap_or_default() };
            map.files.push((file.to_string_lossy().replace('\\', "/"), String::from_utf8_lossy(&text).into_owned()));
        }
        Ok(map)
    }

    /// A library of this function alone.
    pub(crate) fn library(&self) -> Result<Library<'_>, Diagnostic> {
        Library::parse(self.text().as_bytes()).map_err(|error| self.explain(error))
    }

    /// Puts a line of source in the place of the error's line of AIR, or else the line that declares the function.
    pub(crate) fn explain(&self, error: m2v_core::Error) -> Diagnostic {
        let line = error.line().map(|line| line.line as usize);
        let location = self.file.with_unit(&self.options, |unit| {
            line.and_then(|line| unit.source_of(&self.air, line)).or_else(|| unit.declaration(&self.name))
        });
        Diagnostic::from(error).in_source(location.unwrap_or_default()).in_file(&self.file.label)
    }
}

#[cfg(test)]
mod tests {
    use crate::MetalVersion;

    #[test]
    fn the_front_end_has_the_same_versions() {
        for version in MetalVersion::ALL {
            assert_eq!(version.name().parse::<m2v_msl::Version>().unwrap().to_string(), version.name());
        }
        assert_eq!(MetalVersion::default().name(), m2v_msl::Version::default().to_string());
    }
}
