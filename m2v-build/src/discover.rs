//! Finds a package's shader files, and the paths that Cargo must watch to notice a change.
//!
//! Cargo watches a directory recursively and skips nothing, so a directory that holds the target
//! directory would make every build dirty. Such a directory is split into its parts, at the cost
//! that a new entry directly in it goes unnoticed until something else reruns the script.
//! A missed shader is worse than a needless rerun, so a directory is split for no lesser reason.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::diagnostic::{Diagnostic, suggestion};
use crate::glob::{case_hint, file_name, matches_path};
use crate::input::Input;
use crate::settings::Settings;

const COMPILED_EXTENSIONS: [&str; 3] = ["metallib", "air", "ll"];

/// Files that mark a directory as Cargo's or some cache's.
const CACHE_MARKS: [&str; 3] = ["CACHEDIR.TAG", ".rustc_info.json", ".cargo-lock"];

/// What a search found.
#[derive(Debug, Default)]
pub struct Discovery {
    /// The shader files, sorted by label.
    pub inputs: Vec<Input>,
    /// The paths for `rerun-if-changed`.
    pub watched: Vec<PathBuf>,
    /// Whether those paths cover every place where a new shader could appear.
    pub watches_everything: bool,
    /// The error for a glob of `include` or `exclude` that seems mistyped.
    pub(crate) unmatched_glob: Option<Diagnostic>,
    /// What the user should know about the search.
    pub warnings: Vec<Diagnostic>,
    /// A `.metal` file, if there is one and source is not taken.
    pub metal_source: Option<String>,
}

/// One search of a package.
pub(crate) struct Search<'a> {
    root: PathBuf,
    settings: &'a Settings,
    takes_source: bool,
    /// The real paths of the directories that the build writes to.
    written: Vec<PathBuf>,
    inputs: BTreeMap<String, Input>,
    /// The directories that were searched, and the shader files that were taken.
    seen: BTreeSet<PathBuf>,
    /// The directories that cannot be watched as a whole.
    split: HashSet<PathBuf>,
    /// The real paths of the directories that a symbolic link has led to.
    linked_directories: HashSet<PathBuf>,
    /// The labels of the directories and shader files that the search came across, taken or not.
    met: Vec<String>,
    found: Discovery,
}

impl<'a> Search<'a> {
    /// `root` is a real path, and the `written` directories exist.
    pub fn new(root: &Path, settings: &'a Settings, takes_source: bool, written: &[&Path]) -> Self {
        Self {
            root: root.to_owned(),
            settings,
            takes_source,
            written: written.iter().filter_map(|path| fs::canonicalize(path).ok()).collect(),
            inputs: BTreeMap::new(),
            seen: BTreeSet::new(),
            split: HashSet::new(),
            linked_directories: HashSet::new(),
            met: Vec::new(),
            found: Discovery::default(),
        }
    }

    pub fn run(mut self) -> Result<Discovery, Diagnostic> {
        let whole_package = [PathBuf::new()];
        for start in if self.settings.paths.is_empty() { &whole_package } else { &self.settings.paths[..] } {
            self.walk(start)?;
        }
        // A path needs no line of its own if the directory above it is watched as a whole.
        let is_whole = |path: &Path| self.seen.contains(path) && !self.split.contains(path);
        self.found.watches_everything = true;
        for path in &self.seen {
            if !is_whole(path) {
                self.found.watches_everything = false;
            } else if !path.parent().is_some_and(is_whole) {
                self.found.watched.push(path.clone());
            }
        }
        self.found.unmatched_glob = self.unmatched_glob();
        self.found.inputs = self.inputs.into_values().collect();
        Ok(self.found)
    }

    /// The error for the first glob that matches nothing. What is excluded need not exist in every checkout, so there
    /// only a near miss counts.
    fn unmatched_glob(&self) -> Option<Diagnostic> {
        for (key, globs) in [("include", &self.settings.include), ("exclude", &self.settings.exclude)] {
            for glob in globs {
                let is_whole_kind =
                    glob.strip_prefix("*.").is_some_and(|kind| kind == "metal" || COMPILED_EXTENSIONS.contains(&kind));
                if is_whole_kind || self.met.iter().any(|label| matches_path(glob, label)) {
                    continue;
                }
                let help = self.suggest_path(glob);
                if key == "include" || help.is_some() {
                    let message = format!("`{key}` has `{glob}`, which matches no shader file or directory");
                    return Some(Diagnostic::options(message).with_help(help));
                }
            }
        }
        None
    }

    /// A path that is near to the part of a glob before its first star.
    fn suggest_path(&self, glob: &str) -> Option<String> {
        let stem = glob.split('*').next().unwrap_or(glob).trim_end_matches('/');
        let mut names = Vec::new();
        for label in &self.met {
            names.push(file_name(label));
            names.push(label);
        }
        let near = || if stem.len() > 3 && !names.contains(&stem) { suggestion(stem, &names) } else { None };
        case_hint(glob, &names, matches_path).or_else(near)
    }

    fn walk(&mut self, start: &Path) -> Result<(), Diagnostic> {
        let top: PathBuf = self.root.join(start).components().collect();
        fs::metadata(&top).map_err(|error| Diagnostic::io("find", start, &error))?;
        // Labels end up in the output, so they hold no more of an absolute path than its last part.
        let base =
            if top.starts_with(&self.root) { self.root.clone() } else { top.parent().unwrap_or(&top).to_owned() };
        let input = |path: &Path| Input::new(path.to_owned(), path.strip_prefix(&base).unwrap_or(path));

        let mut entries = WalkDir::new(&top).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if !self.enter(&entry, &input(entry.path()).label, top == self.root) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if entry.depth() == 0 => {
                    self.met.push(input(entry.path()).label);
                    self.add(input(entry.path()))?;
                }
                Ok(entry) => self.consider(input(entry.path()))?,
                Err(error) => match (error.path(), error.io_error()) {
                    // The link leads to a directory above itself. Cargo would follow it, and watch all that is there.
                    (Some(link), None) => self.split_around(link),
                    (Some(link), Some(_)) if link.is_symlink() && !link.exists() => self.consider(input(link))?,
                    (path, Some(cause)) => {
                        self.found.warnings.push(Diagnostic::io("search", path.unwrap_or(&top), cause))
                    }
                    (None, None) => {}
                },
            }
        }
        Ok(())
    }

    /// Notes a directory, and says whether to search it.
    fn enter(&mut self, entry: &DirEntry, label: &str, is_whole_package: bool) -> bool {
        self.met.push(label.to_owned());
        let path = entry.path();
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let is_written = real == self.root.join("target") || self.written.contains(&real);
        let leads_to_root = self.root.starts_with(&real);
        let is_skipped = entry.depth() > 0
            && (is_written || leads_to_root || is_hidden(path) || is_cache(path) || path.join("Cargo.toml").exists());
        // A search of the whole package does not watch busy directories. In a directory that is set aside for shaders
        // they are rare, and noticing a new shader matters more.
        if self.written.iter().any(|written| written.starts_with(&real)) {
            self.split.insert(path.to_owned());
            self.split_around(path);
        } else if is_skipped && (is_written || leads_to_root || is_whole_package && is_busy(path)) {
            self.split_around(path);
        }
        if is_skipped {
            return false;
        }
        // Following each link once keeps a web of links from multiplying the work.
        let repeated = entry.path_is_symlink() && !self.linked_directories.insert(real);
        let wanted = !repeated && !self.is_excluded(label);
        if wanted {
            self.seen.insert(path.to_owned());
        }
        wanted
    }

    /// Keeps Cargo from watching `path` through any directory above it.
    fn split_around(&mut self, path: &Path) {
        self.split.extend(path.ancestors().skip(1).map(Path::to_owned));
    }

    fn consider(&mut self, input: Input) -> Result<(), Diagnostic> {
        let has_extension =
            |wanted: &str| input.path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted));
        if input.is_source() && !self.takes_source {
            self.found.metal_source.get_or_insert_with(|| input.label.clone());
        }
        let include = &self.settings.include;
        let is_shader = COMPILED_EXTENSIONS.into_iter().any(has_extension) || self.takes_source && input.is_source();
        if is_shader {
            self.met.push(input.label.clone());
        }
        let wanted = is_shader
            && !is_hidden(&input.path)
            && (include.is_empty() || include.iter().any(|glob| matches_path(glob, &input.label)))
            && !self.is_excluded(&input.label);
        if wanted { self.add(Input { discovered: true, ..input }) } else { Ok(()) }
    }

    fn add(&mut self, input: Input) -> Result<(), Diagnostic> {
        self.seen.insert(input.path.clone());
        let path = input.path.clone();
        match self.inputs.insert(input.label.clone(), input) {
            Some(other) if fs::canonicalize(&other.path).ok() != fs::canonicalize(&path).ok() => {
                let (first, second) = (other.path.display(), path.display());
                Err(Diagnostic::options(format!("`{first}` and `{second}` would both be called `{}`", other.label)))
            }
            _ => Ok(()),
        }
    }

    fn is_excluded(&self, label: &str) -> bool {
        !label.is_empty() && self.settings.exclude.iter().any(|glob| matches_path(glob, label))
    }
}

fn is_cache(directory: &Path) -> bool {
    CACHE_MARKS.iter().any(|mark| directory.join(mark).exists())
}

/// Whether other tools change the directory all the time.
pub(crate) fn is_busy(directory: &Path) -> bool {
    directory.ends_with(".git") || is_cache(directory) || is_cache(&directory.join("target"))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
