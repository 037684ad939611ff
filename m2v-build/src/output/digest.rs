//! Content hashes, cache keys, and the checksums that *seal* stored state against damage.

use std::fmt;

use serde_core::{Deserialize, Deserializer, Serialize, Serializer};

use crate::IDENTITY;

/// The first 128 bits of a BLAKE3 hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Digest(u128);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(u128::from_le_bytes(*blake3::hash(bytes).as_bytes().first_chunk().expect("a hash has 32 bytes")))
    }

    pub fn bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }

    /// Enough hexadecimal digits to tell apart the names of one library.
    pub fn short(self) -> String {
        format!("{:012x}", self.0 >> 80)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u128::deserialize(deserializer).map(Self)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// Builds a cache key. Each field of variable length goes in after its length, so no other split of the same bytes
/// gives the same key.
#[derive(Default)]
pub(crate) struct Hasher(Vec<u8>);

impl Hasher {
    /// For the key of something that this version of the translator makes.
    pub fn for_output() -> Self {
        let mut hasher = Self::default();
        for part in IDENTITY {
            hasher.text(part);
        }
        hasher
    }

    pub fn number(&mut self, number: u64) -> &mut Self {
        self.0.extend_from_slice(&number.to_le_bytes());
        self
    }

    pub fn digest(&mut self, digest: Digest) -> &mut Self {
        self.0.extend_from_slice(&digest.bytes());
        self
    }

    pub fn bytes(&mut self, field: &[u8]) -> &mut Self {
        self.number(field.len() as u64).0.extend_from_slice(field);
        self
    }

    pub fn text(&mut self, field: &str) -> &mut Self {
        self.bytes(field.as_bytes())
    }

    pub fn finish(&self) -> Digest {
        Digest::of(&self.0)
    }
}

/// Writes each field after its length.
pub(super) fn join_fields(fields: &[&[u8]]) -> Vec<u8> {
    let mut joined = Hasher::default();
    for field in fields {
        joined.bytes(field);
    }
    joined.0
}

/// Undoes [`join_fields`].
pub(super) fn split_fields(mut joined: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while let Some((length, rest)) = joined.split_first_chunk() {
        let (field, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        fields.push(field);
        joined = rest;
    }
    Some(fields)
}

/// Puts a checksum line before `body`.
pub(super) fn seal(body: &[u8]) -> Vec<u8> {
    [format!("{}\n", Digest::of(body)).as_bytes(), body].concat()
}

/// Each body of one line that was sealed in `text`. Git may have changed the line ends, or merged several texts.
pub(super) fn unseal_lines(text: &[u8]) -> Vec<&[u8]> {
    let mut bodies = Vec::new();
    let mut previous = "";
    for line in std::str::from_utf8(text).unwrap_or_default().lines() {
        if previous.len() == 32 && previous == Digest::of(line.as_bytes()).to_string() {
            bodies.push(line.as_bytes());
        }
        previous = line;
    }
    bodies
}

/// The body that [`seal`] was given, unless it has been damaged since.
pub(super) fn unseal(sealed: &[u8]) -> Option<&[u8]> {
    let (checksum, body) = sealed.split_at_checked(33)?;
    (checksum == format!("{}\n", Digest::of(body)).as_bytes()).then_some(body)
}
