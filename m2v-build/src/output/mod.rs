//! The output directory, which is also the cache.
//!
//! A [`Ledger`] for each input holds a [`Record`] for each translation, with the hash of every file written for it.
//! A file is reused only if it still has that hash, and deleted only if it still has that hash. So damage is
//! repaired, and files that are someone else's stay. The [`StatCache`] spares most files from being hashed again.
//!
//! Users may commit the directory to Git, and three rules allow for that. A hash ignores the line ends of text.
//! A ledger that Git has merged has the records of both sides. A file that no ledger records is recognised as ours
//! by its first bytes.

mod digest;
mod ledger;
mod origin;
mod record;
mod shared;
mod staging;
mod stat_cache;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use digest::{Digest, Hasher};
pub(crate) use ledger::{Ledger, Ledgers};
pub use origin::is_our_module;
pub(crate) use origin::{Anchor, Origin, head, is_our_reflection, is_vacant};
pub(crate) use record::Record;
pub(crate) use shared::SharedCache;
pub(crate) use staging::Staging;

use self::stat_cache::StatCache;
use crate::Diagnostic;

/// Holds the ledgers, the lock, and files that are still being written.
pub const STATE_DIRECTORY: &str = ".metal2vulkan";

const STAT_CACHE_FILE: &str = "seen";
/// Holds what each source file includes.
#[cfg(feature = "msl")]
const UNITS_FILE: &str = "units";
/// Holds the key and the stamp of the generated Rust.
const DERIVED_FILE: &str = "derived";

/// What is about this machine stays out of Git. The rest never conflicts, since a merge keeps the lines of both sides.
const GIT_FILES: [(&str, &str); 2] =
    [(".gitignore", "/seen\n/units\n/awaited\n/journal\n/*.draft\n"), (".gitattributes", "* merge=union\n")];

m2v_core::stored_struct! {
    /// Identifies the contents of a file.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Stamp {
        pub length: usize,
        pub digest: Digest,
    }
}

impl Stamp {
    pub fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len(), digest: Digest::of(bytes) }
    }

    /// The file's contents, if they are the stamped ones.
    pub fn read(self, path: &Path) -> Option<Vec<u8>> {
        let bytes = read_sized(path, self.length).or_else(|| read_crlf_text(path, self.length))?;
        (Digest::of(&bytes) == self.digest).then_some(bytes)
    }
}

/// A text that had `length` bytes before Git checked it out with CRLF, as it was then.
fn read_crlf_text(path: &Path, length: usize) -> Option<Vec<u8>> {
    let mut text = String::new();
    File::open(path).ok()?.take((length as u64).saturating_mul(2) + 1).read_to_string(&mut text).ok()?;
    Some(text.replace("\r\n", "\n").into_bytes())
}

/// The key and the stamp of the last file that was [derived](OutputDirectory::derive) from the output in `root`.
fn last_derived(root: &Path) -> Option<(Digest, Stamp)> {
    serde_json::from_slice(&fs::read(root.join(STATE_DIRECTORY).join(DERIVED_FILE)).ok()?).ok()
}

/// Whether the file at `path` was derived from the output in `root`.
pub(crate) fn was_derived(root: &Path, path: &Path) -> bool {
    last_derived(root).is_some_and(|(_, stamp)| stamp.read(path).is_some())
}

/// A file's contents, if it has `length` bytes. For a small file this takes one read, and no other query.
fn read_sized(path: &Path, length: usize) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    if length > 1 << 20 && file.metadata().ok()?.len() != length as u64 {
        return None;
    }
    // The spare byte shows whether the file is longer.
    let mut bytes = vec![0; length + 1];
    let mut filled = 0;
    while filled < length {
        filled += file.read(&mut bytes[filled..]).ok().filter(|&count| count > 0)?;
    }
    bytes.pop();
    (filled == length).then_some(bytes)
}

/// An output directory. Once it exists, it is locked against other runs.
pub(crate) struct OutputDirectory {
    root: PathBuf,
    state: PathBuf,
    /// How many temporary paths have been handed out.
    drafts: AtomicU64,
    stat_cache: StatCache,
    lock: OnceLock<File>,
}

impl OutputDirectory {
    /// Waits for any other run that uses the directory. It creates nothing, so that a run can still be called off.
    pub fn open(root: &Path) -> Result<Self, Diagnostic> {
        let mut directory = Self {
            root: root.to_owned(),
            state: root.join(STATE_DIRECTORY),
            drafts: AtomicU64::new(0),
            stat_cache: StatCache::default(),
            lock: OnceLock::new(),
        };
        if directory.state.is_dir() {
            directory.take_lock()?;
            directory.stat_cache = StatCache::load(&directory.state.join(STAT_CACHE_FILE));
        }
        Ok(directory)
    }

    /// Creates the directory if need be. It gives false if another run has used it since it was opened.
    pub fn create(&self) -> Result<bool, Diagnostic> {
        if self.lock.get().is_none() {
            fs::create_dir_all(&self.state).map_err(|error| Diagnostic::io("create", &self.root, &error))?;
            self.take_lock()?;
            if self.state.join(GIT_FILES[0].0).exists() {
                return Ok(false);
            }
        }
        for (name, text) in GIT_FILES {
            let path = self.state.join(name);
            let text = text.as_bytes();
            if Stamp::of(text).read(&path).is_none() {
                self.write(&path, text)?;
            }
        }
        Ok(true)
    }

    fn take_lock(&self) -> Result<(), Diagnostic> {
        let path = self.state.join("lock");
        let lock = File::options().create(true).append(true).read(true).open(&path);
        let lock = lock.and_then(|file| match file.lock() {
            // Like Cargo, go on where the file system has no locks.
            Err(error) if error.kind() != io::ErrorKind::Unsupported => Err(error),
            _ => Ok(file),
        });
        _ = self.lock.set(lock.map_err(|error| Diagnostic::io("lock", &path, &error))?);
        for draft in self.state_files("draft") {
            let removed = if draft.is_dir() { fs::remove_dir_all(&draft) } else { fs::remove_file(&draft) };
            removed.map_err(|error| Diagnostic::io("remove", &draft, &error))?;
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Gives `path` these contents, all at once. A file that already has them is left untouched.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
        if read_sized(path, bytes.len()).is_some_and(|old| old == bytes) {
            return Ok(());
        }
        replace(path, &self.draft(), bytes).map_err(|error| Diagnostic::io("write", path, &error))
    }

    /// Whether the file has the stamped contents.
    pub fn holds(&self, path: &Path, stamp: Stamp) -> bool {
        self.stat_cache.holds(path, stamp)
    }

    /// Writes a file that a later run will ask [`holds`](Self::holds) about, into `staging` if there is one.
    pub fn write_stamped(
        &self,
        path: &Path,
        staging: Option<&Staging>,
        bytes: &[u8],
        stamp: Stamp,
    ) -> Result<(), Diagnostic> {
        let metadata = match staging {
            Some(staging) => Some(staging.write(path, bytes)?),
            None => self.write(path, bytes).map(|()| fs::metadata(path).ok())?,
        };
        if let Some(metadata) = metadata {
            self.stat_cache.note(&metadata, stamp);
        }
        Ok(())
    }

    /// Spares the next run from reading the files that this one has read or written.
    pub fn save_stat_cache(&self) {
        if let Some(news) = self.stat_cache.news() {
            // Without the note, the next run is only slower.
            _ = replace(&self.state.join(STAT_CACHE_FILE), &self.draft(), &news);
        }
    }

    /// What [`save_units`](Self::save_units) was last given, or nothing.
    #[cfg(feature = "msl")]
    pub fn read_units(&self) -> Vec<u8> {
        let sealed = fs::read(self.state.join(UNITS_FILE)).unwrap_or_default();
        digest::unseal(&sealed).unwrap_or_default().to_vec()
    }

    #[cfg(feature = "msl")]
    pub fn save_units(&self, units: &[u8]) {
        // Without them, the next run is only slower.
        _ = self.write(&self.state.join(UNITS_FILE), &digest::seal(units));
    }

    /// A place to write the files of `directory`, if that does not exist yet.
    pub fn stage(&self, directory: &Path) -> Option<Staging> {
        fs::symlink_metadata(directory).is_err().then(|| Staging::new(self.draft(), directory))
    }

    /// A path that nothing uses, and that the next run clears.
    fn draft(&self) -> PathBuf {
        self.state.join(format!("{}.draft", self.drafts.fetch_add(1, Ordering::Relaxed)))
    }

    /// Writes what `generate` gives to `path`, unless the file is still the one that it gave under the same `key`.
    pub fn derive(
        &self,
        path: &Path,
        key: Digest,
        generate: impl FnOnce() -> Result<String, Diagnostic>,
    ) -> Result<(), Diagnostic> {
        if last_derived(&self.root).is_some_and(|(last_key, stamp)| last_key == key && stamp.read(path).is_some()) {
            return Ok(());
        }
        let bytes = generate()?.into_bytes();
        self.write(path, &bytes)?;
        self.write(
            &self.state.join(DERIVED_FILE),
            &serde_json::to_vec(&(key, Stamp::of(&bytes))).expect("a stamp is plain data"),
        )
    }

    /// Removes a file, and the directories that this leaves empty.
    fn remove(&self, path: &Path) -> Result<(), Diagnostic> {
        fs::remove_file(path).map_err(|error| Diagnostic::io("remove", path, &error))?;
        for directory in path.ancestors().skip(1).take_while(|&directory| directory != self.root) {
            if fs::remove_dir(directory).is_err() {
                break;
            }
        }
        Ok(())
    }

    /// The files of the state that have this extension. Without the lock there are none, since another run may be
    /// making them.
    fn state_files(&self, extension: &str) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if self.lock.get().is_some()
            && let Ok(entries) = fs::read_dir(&self.state)
        {
            for entry in entries.flatten() {
                let path = entry.path();
                if path.extension().is_some_and(|found| found == extension) {
                    paths.push(path);
                }
            }
        }
        paths
    }
}

/// Writes `draft` and renames it to `path`, so that no reader ever sees a part of the file.
fn replace(path: &Path, draft: &Path, bytes: &[u8]) -> io::Result<()> {
    let outcome = fs::write(draft, bytes).and_then(|()| in_directory_of(path, || fs::rename(draft, path)));
    // The first error is the one to report.
    outcome.inspect_err(|_| drop(fs::remove_file(draft)))
}

/// Runs `create`, which makes `path`. If its directory is missing, makes that and tries again.
fn in_directory_of<T>(path: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match (create(), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(parent).and_then(|()| create())
        }
        (outcome, _) => outcome,
    }
}
