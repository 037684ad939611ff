//! Gives varyings their locations.
//!
//! A *varying* is a value that a vertex or mesh function hands to a fragment function. Metal matches the two sides by a
//! *key*, such as `user(uv)`, when the host makes a pipeline. Vulkan matches them by the location and component that
//! each module states. So functions that may be drawn together must agree on a place for each key beforehand: a
//! [`Signature`] lists the varyings of one function, and [`Locations`] places those of several.

mod interpolation;
mod placement;
mod signature;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use self::signature::decorations;
pub use self::signature::{Declaration, Signature};
use crate::macros::record;
use crate::metal::Stage;

/// Whether the options mean this key by `name`.
pub fn is_named(key: &str, name: &str) -> bool {
    key == name || name_in(key) == Some(name)
}

/// The `x` of `user(x)`, or the member's name in a generated key.
fn name_in(key: &str) -> Option<&str> {
    if let Some(rest) = key.strip_prefix("user(") {
        return rest.strip_suffix(')');
    }
    let mangled = key.strip_prefix("generated(")?;
    let (length, rest) = mangled.split_at(mangled.find(|character: char| !character.is_ascii_digit())?);
    rest.get(..length.parse().ok()?)
}

record! {
    /// Where a varying starts.
    #[derive(Copy, Eq)]
    Place {
        /// The location.
        pub location: u32,
        /// The first of the location's four components that it takes.
        pub component: u32,
        /// Whether a pin or its key demands this location.
        pub pinned: bool,
    }
}

impl Place {
    /// A place that is not pinned.
    pub fn new(location: u32, component: u32) -> Self {
        Self { location, component, pinned: false }
    }
}

/// A place for each varying of a set of functions.
///
/// A function is translated without knowing its partner. So give both the same table as
/// [`Options::locations`](crate::Options::locations), or [`apply`](Self::apply) it to both afterwards.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Locations(Arc<BTreeMap<String, Place>>);

impl Locations {
    /// Places the varyings so that no two of one function overlap, whatever the functions' order. They are packed
    /// into components if they would otherwise not fit every device. An input that none of the functions gives
    /// shares no location with an output.
    ///
    /// `pinned` fixes locations, by whole key or by name (`uv` for `user(uv)` and for a member called `uv`).
    /// Otherwise `user(locnN)` is `N`. A varying with a fixed location has all of it.
    pub fn link(functions: &[&Signature], pinned: &[(String, u32)]) -> Self {
        Self::relink(functions, pinned, &BTreeMap::new())
    }

    /// Like [`link`](Self::link), where some keys have places from an earlier link. A key moves only if
    /// it must, and one that was pinned only if `pinned` says so.
    pub fn relink(functions: &[&Signature], pinned: &[(String, u32)], earlier: &BTreeMap<String, Place>) -> Self {
        Self(Arc::new(placement::place(functions, pinned, earlier)))
    }

    /// Like [`link`](Self::link), from each function's [`varying_keys`](crate::Library::varying_keys) alone.
    /// Keys show neither types nor stages, so nothing is packed, and only [`check_pair`](crate::check_pair) finds an
    /// input that is not given.
    pub fn assign(functions: &[Vec<String>], pinned: &[(String, u32)]) -> Self {
        let signature = |keys: &Vec<String>| Signature {
            varyings: keys.iter().map(|key| Declaration::of_key(key)).collect(),
            ..Signature::empty("", Stage::Vertex)
        };
        let signatures: Vec<Signature> = functions.iter().map(signature).collect();
        Self::link(&signatures.iter().collect::<Vec<_>>(), pinned)
    }

    /// The location of a key.
    pub fn get(&self, key: &str) -> Option<u32> {
        self.place(key).map(|place| place.location)
    }

    /// The location and component of a key.
    pub fn place(&self, key: &str) -> Option<Place> {
        self.0.get(key).copied()
    }
}

/// A table of places that the caller has chosen, by key.
impl FromIterator<(String, Place)> for Locations {
    fn from_iter<I: IntoIterator<Item = (String, Place)>>(places: I) -> Self {
        Self(Arc::new(places.into_iter().collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assign(functions: &[&[&str]], pinned: &[(&str, u32)]) -> Locations {
        let functions: Vec<Vec<String>> =
            functions.iter().map(|keys| keys.iter().map(|&key| key.into()).collect()).collect();
        Locations::assign(
            &functions,
            &pinned.iter().map(|&(name, location)| (name.into(), location)).collect::<Vec<_>>(),
        )
    }

    #[test]
    fn keys_share_a_location_only_if_they_never_meet() {
        let functions: [&[&str]; 3] = [&["a", "b"], &["c", "b"], &["d"]];
        let locations = assign(&functions, &[]);
        assert_eq!(["a", "b", "c", "d"].map(|key| locations.get(key)), [1, 0, 1, 0].map(Some));
        assert_eq!(locations, assign(&[functions[2], functions[1], functions[0], functions[2]], &[]));
    }

    #[test]
    fn fixed_locations_come_first() {
        let keys = ["a", "user(locn0)", "generated(2uvDv2_f)", "user(tint)", "user(locn2_1)"];
        let locations = assign(&[&keys], &[("uv", 1), ("user(tint)", 7)]);
        assert_eq!(keys.map(|key| locations.get(key)), [2, 0, 1, 7, 3].map(Some));
    }
}
