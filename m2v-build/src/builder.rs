//! The interface for build scripts.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fmt, fs, process};

use crate::Diagnostic;
use crate::discover::Discovery;
use crate::input::Input;
use crate::jobs::Jobs;
use crate::output::STATE_DIRECTORY;
use crate::package::{Caller, Package};
use crate::run::{PACKAGE_DIRECTORY, Run, Scope};
use crate::settings::{Override, Pair, Settings, option_setters, option_table, switch_setters};

/// Translates a crate's shaders, with settings given in code.
///
/// They are laid over those in `[package.metadata.metal2vulkan]`: lists are added to, and single
/// values win. `cargo metal2vulkan` sees only the manifest. Relative paths start from the crate's root.
///
/// ```no_run
/// use m2v_build::{Build, Override, Simd};
///
/// Build::new()
///     .dir("shaders")
///     .simd(Simd::Native)
///     .with(Override::new().entry("blur_*").constant("radius", 4))
///     .compile();
/// ```
#[derive(Clone, Debug, Default)]
pub struct Build {
    settings: Settings,
    options: Override,
    out_dir: Option<PathBuf>,
    unwatched: bool,
}

impl Build {
    /// Starts from the manifest's settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a directory to search. Without any directory or file, the whole crate is searched.
    pub fn dir(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.settings.paths.push(path.into());
        self
    }

    /// Adds one file, whatever its extension and whatever [`include`](Self::include) and [`exclude`](Self::exclude) say.
    pub fn file(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.dir(path)
    }

    /// Takes only the files that match one of the globs given this way. They work as in `.gitignore`.
    pub fn include(&mut self, glob: impl Into<String>) -> &mut Self {
        self.settings.include.push(glob.into());
        self
    }

    /// Leaves out the files that match a glob.
    pub fn exclude(&mut self, glob: impl Into<String>) -> &mut Self {
        self.settings.exclude.push(glob.into());
        self
    }

    /// Takes only the functions that match one of the globs given this way. Each must match some function.
    pub fn entry(&mut self, glob: impl Into<String>) -> &mut Self {
        self.settings.entries.push(glob.into());
        self
    }

    /// Leaves out the functions that match a glob.
    pub fn exclude_entry(&mut self, glob: impl Into<String>) -> &mut Self {
        self.settings.exclude_entries.push(glob.into());
        self
    }

    option_table!(option_setters);

    /// Adds options for some files or functions. They win over this builder's own, and later ones over earlier ones.
    pub fn with(&mut self, rule: &Override) -> &mut Self {
        self.settings.overrides.push(rule.clone());
        self
    }

    /// Pins the location of a varying, given by its name or by its key in reflection.
    pub fn varying(&mut self, name: impl Into<String>, location: u32) -> &mut Self {
        self.settings.varyings.push((name.into(), location));
        self
    }

    /// Checks that a vertex function gives every varying that a fragment function reads.
    /// Where several files have the name, put the file first: `"quad.air/main0"`.
    pub fn pair(&mut self, vertex: impl Into<String>, fragment: impl Into<String>) -> &mut Self {
        self.settings.pairs.push(Pair { vertex: vertex.into(), fragment: fragment.into() });
        self
    }

    /// Shares translations with other builds through a directory, which outlives `cargo clean`.
    pub fn cache_dir(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.settings.cache_dir = Some(path.into());
        self
    }

    option_table!(switch_setters);

    /// Writes to another directory than `OUT_DIR`. Two builders in one script each need their own.
    pub fn out_dir(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.out_dir = Some(path.into());
        self
    }

    /// Sets whether to print `cargo::rerun-if-changed` lines, as is the default.
    ///
    /// The first such line turns off Cargo's own scan of the package for the whole script.
    pub fn rerun_if_changed(&mut self, on: bool) -> &mut Self {
        self.unwatched = !on;
        self
    }

    /// Translates the shaders. On failure it reports every error to Cargo, and ends the script.
    pub fn compile(&self) {
        if let Err(error) = self.try_compile() {
            tell_cargo("error", error.diagnostics());
            process::exit(1);
        }
    }

    /// Translates the shaders, and returns every error. A function that fails does not stop the others.
    pub fn try_compile(&self) -> Result<(), Error> {
        let root = cargo_path("CARGO_MANIFEST_DIR")?;
        let out_dir = match &self.out_dir {
            Some(path) => root.join(path),
            None => cargo_path("OUT_DIR")?,
        };
        let outputs = out_dir.join(PACKAGE_DIRECTORY);
        fs::create_dir_all(&outputs).map_err(|error| Diagnostic::io("create", &outputs, &error))?;
        let mut settings = self.settings.clone();
        settings.overrides.insert(0, self.options.clone());
        let package = Package::open(&root, settings, Caller::BuildScript)?;
        let found = package.discover(&[&outputs])?;
        if !self.unwatched {
            watch_inputs(&package.root, &found, &outputs)?;
        }

        let real_outputs = fs::canonicalize(&outputs).unwrap_or(outputs);
        let mut claim = Claim::new(real_outputs, &found.inputs, &package.settings);
        if claims().iter().any(|earlier| earlier.conflicts_with(&claim)) {
            let message = format!("another builder of this script has already written to `{}`", out_dir.display());
            let help = "add all the directories to one builder, or give each builder its own `out_dir`".to_owned();
            return Err(Diagnostic::options(message).with_help(help).into());
        }
        let run = Run {
            inputs: &found.inputs,
            scope: Scope::Package { owner: self.out_dir.is_some().then_some(&package.root) },
            settings: &package.settings,
            excused: &BTreeSet::new(),
            out_dir: &out_dir,
            jobs: Jobs::from_cargo(),
            timings: false,
            progress: &|_, _| (),
            warn_at_once: &warn_at_once,
        };
        let report = run.execute()?;
        #[cfg(feature = "msl")]
        if !self.unwatched {
            watch_includes(&package, &report.sought, &claim.directory)?;
        }
        tell_cargo("warning", &found.warnings);
        tell_cargo("warning", &report.warnings);
        let failures: Vec<Diagnostic> = report.failures().into_iter().cloned().collect();
        claim.succeeded = failures.is_empty();
        claim.register();
        if failures.is_empty() { Ok(()) } else { Err(Error(failures)) }
    }

    fn options(&mut self) -> &mut Override {
        &mut self.options
    }
}

/// The use of an output directory by a builder of this process. A run removes whatever it did not make there, so a
/// second builder would take the first one's modules away.
struct Claim {
    directory: PathBuf,
    inputs: BTreeSet<PathBuf>,
    /// As text, in which a constant that is NaN equals itself.
    settings: String,
    succeeded: bool,
}

/// The last claim to each directory.
fn claims() -> MutexGuard<'static, Vec<Claim>> {
    static CLAIMS: Mutex<Vec<Claim>> = Mutex::new(Vec::new());
    CLAIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Claim {
    fn new(directory: PathBuf, inputs: &[Input], settings: &Settings) -> Self {
        let mut claim =
            Self { directory, inputs: BTreeSet::new(), settings: format!("{settings:?}"), succeeded: false };
        for input in inputs {
            claim.inputs.insert(input.path.clone());
        }
        claim
    }

    /// A run may be repeated, and tried again with other settings after a failure.
    fn conflicts_with(&self, next: &Self) -> bool {
        let is_retry = !self.succeeded && !self.inputs.is_disjoint(&next.inputs);
        self.directory == next.directory && !self.inputs.is_empty() && !is_retry && self.settings != next.settings
    }

    fn register(self) {
        let mut claims = claims();
        match claims.iter_mut().find(|earlier| earlier.directory == self.directory) {
            Some(earlier) => *earlier = self,
            None => claims.push(self),
        }
    }
}

fn cargo_path(variable: &str) -> Result<PathBuf, Diagnostic> {
    let missing = || Diagnostic::options(format!("`{variable}` is not set; call this from a build script"));
    env::var_os(variable).map(PathBuf::from).ok_or_else(missing)
}

/// Tells Cargo which changes must run the script again.
fn watch_inputs(root: &Path, found: &Discovery, outputs: &Path) -> Result<(), Diagnostic> {
    watch("Cargo.toml".as_ref())?;
    for path in &found.watched {
        watch(path.strip_prefix(root).unwrap_or(path))?;
    }
    // Cargo reruns a script that watches a missing path at every build, and so the first shader is noticed.
    if found.inputs.is_empty() && !found.watches_everything {
        watch(&outputs.join(STATE_DIRECTORY).join("no-shader-yet"))?;
    }
    Ok(())
}

/// The same for what source has `sought`, which is known only after the run.
#[cfg(feature = "msl")]
fn watch_includes(package: &Package, sought: &[PathBuf], outputs: &Path) -> Result<(), Diagnostic> {
    for path in crate::msl::watch::paths(sought, outputs, package.settings.cache_dir.as_deref()) {
        watch(path.strip_prefix(&package.root).unwrap_or(&path))?;
    }
    Ok(())
}

fn watch(path: &Path) -> Result<(), Diagnostic> {
    // Cargo reads a directive as one trimmed line of UTF-8.
    let text = path.to_str().filter(|text| !text.contains(['\n', '\r']) && text.trim() == *text).ok_or_else(|| {
        let help = "rename it, or leave it out with the `dirs` or `exclude` setting".to_owned();
        Diagnostic::options(format!("Cargo cannot watch the path {path:?}")).with_help(help)
    })?;
    println!("cargo::rerun-if-changed={}", if text.is_empty() { "." } else { text });
    Ok(())
}

/// Cargo shows a script's warnings only when the script has ended, so this one also goes to the terminal, if there is one.
fn warn_at_once(warning: &Diagnostic) {
    tell_cargo("warning", std::slice::from_ref(warning));
    if let Ok(mut terminal) =
        fs::OpenOptions::new().write(true).open(if cfg!(windows) { "CONOUT$" } else { "/dev/tty" })
    {
        _ = writeln!(terminal, "\nwarning: metal2vulkan: {warning}");
    }
}

fn tell_cargo(level: &str, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        for line in diagnostic.to_string().lines() {
            println!("cargo::{level}={line}");
        }
    }
}

/// Why [`Build::try_compile`] failed. `Debug` gives the same text as `Display`, so `main` can return it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Vec<Diagnostic>);

impl Error {
    /// Every failure; there is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for diagnostic in &self.0 {
            write!(f, "{separator}{diagnostic}")?;
            separator = "\n\n";
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
