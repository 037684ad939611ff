//! Tells whose a directory or a file is, so that nothing is replaced or removed that another made.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use serde_core::{Deserialize, Deserializer, Serialize, Serializer, de};

/// What the outputs of a ledger were made from. Paths start from the output directory, so that they
/// hold from any working directory and in any checkout.
#[derive(Clone, PartialEq)]
pub(crate) enum Origin {
    /// A file that a command line named.
    File(String),
    /// A shader of the package in this directory.
    Package(String),
}

m2v_core::stored_struct! {
    /// An [`Origin`] has one of these keys.
    struct StoredOrigin {
        #[json(optional)]
        file: Option<String>,
        #[json(optional)]
        package: Option<String>,
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (file, package) = match self.clone() {
            Self::File(path) => (Some(path), None),
            Self::Package(path) => (None, Some(path)),
        };
        StoredOrigin { file, package }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Origin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredOrigin { file, package } = StoredOrigin::deserialize(deserializer)?;
        file.map(Self::File).or(package.map(Self::Package)).ok_or_else(|| de::Error::missing_field("file"))
    }
}

/// The real path of an output directory, which need not exist yet. An [`Origin`] holds a path relative to it.
pub(crate) struct Anchor(PathBuf);

impl Anchor {
    pub fn new(directory: &Path) -> Self {
        let absolute = std::path::absolute(directory).unwrap_or_else(|_| directory.to_owned());
        let real = |ancestor: &Path| Some(fs::canonicalize(ancestor).ok()?.join(absolute.strip_prefix(ancestor).ok()?));
        Self(absolute.ancestors().find_map(real).unwrap_or_else(|| absolute.clone()))
    }

    /// `path` relative to the output directory, with `/` separators.
    pub fn relative(&self, path: &Path) -> String {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let common = self.0.components().zip(path.components()).take_while(|(ours, theirs)| ours == theirs).count();
        let up = self.0.components().skip(common).map(|_| Component::ParentDir);
        let relative: PathBuf = up.chain(path.components().skip(common)).collect();
        relative.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    /// The real path that a relative one leads to, if anything is still there.
    pub fn resolve(&self, relative: &str) -> Option<PathBuf> {
        fs::canonicalize(self.0.join(relative)).ok()
    }

    /// Whether two relative paths lead to one place.
    pub fn is_same_place(&self, relative: &str, other: &str) -> bool {
        relative == other || self.resolve(relative).is_some_and(|end| Some(end) == self.resolve(other))
    }
}

/// Enough of a file's start to tell what wrote it. A function's name may be long.
pub(crate) fn head(path: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path).and_then(|file| file.take(1 << 16).read_to_end(&mut head)).ok().map(|_| head)
}

/// Whether a write to `path` would destroy nothing.
pub(crate) fn is_vacant(path: &Path) -> bool {
    fs::symlink_metadata(path).map_or(true, |metadata| metadata.is_file() && metadata.len() == 0)
}

/// Whether the file starts as our reflection does. The rest may be anything, such as a conflict of Git's.
pub(crate) fn is_our_reflection(path: &Path) -> bool {
    let starts: [&[u8]; 4] = [b"{", b"  \"version\": ", b"  \"entry\": \"", b"  \"stage\": \""];
    head(path).is_some_and(|head| {
        let mut lines = head.split(|&byte| byte == b'\n');
        starts.into_iter().all(|start| lines.next().is_some_and(|line| line.starts_with(start)))
    })
}

/// Whether the file is a module with our header, beside our reflection. Other compilers give a generator's number.
pub fn is_our_module(path: &Path) -> bool {
    let has_our_header = |head: Vec<u8>| matches!(head[..], [0x03, 0x02, 0x23, 0x07, _, _, _, _, 0, 0, 0, 0, ..]);
    path.extension().is_some_and(|extension| extension == "spv")
        && head(path).is_some_and(has_our_header)
        && is_our_reflection(&path.with_extension("json"))
}
