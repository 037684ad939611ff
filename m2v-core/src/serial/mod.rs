//! `serde`'s traits for the types that reflection and the build's records store.
//!
//! Its derive macro and the crates behind that would be a sixth of each user's cold build, so these macros stand in for it.
//! The module is public for `m2v-build` alone.
//!
//! | A field's mark | Means |
//! |---|---|
//! | `#[json(default)]` | It may be missing, as in the files of an earlier release |
//! | `#[json(optional)]` | The same, and it is left out while it is [empty](Empty) |
//! | `#[json(name = "...")]` | It has this key |

#[cfg(feature = "serde")]
mod tagged;

#[cfg(feature = "serde")]
pub use serde_core as serde;
#[cfg(feature = "serde")]
pub(crate) use tagged::{Tagged, tagged_enum};

/// A value that an optional field need not store.
pub trait Empty: Default {
    fn is_empty(&self) -> bool;
}

impl Empty for bool {
    fn is_empty(&self) -> bool {
        !self
    }
}

impl Empty for u32 {
    fn is_empty(&self) -> bool {
        *self == 0
    }
}

impl<T> Empty for Option<T> {
    fn is_empty(&self) -> bool {
        self.is_none()
    }
}

impl<T> Empty for Vec<T> {
    fn is_empty(&self) -> bool {
        self.is_empty()
    }
}

/// A struct, whose fields can also stand beside a tag.
#[cfg(feature = "serde")]
pub trait Fields {
    fn serialize_fields<M: serde::ser::SerializeMap>(&self, map: &mut M) -> Result<(), M::Error>;
}

/// Defines a struct that is stored as a map of its fields. Unknown keys are skipped.
#[doc(hidden)]
#[macro_export]
macro_rules! stored_struct {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $doc:literal])* $(#[json($($mark:tt)*)])? $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        $visibility struct $name {
            $($(#[doc = $doc])* $field_visibility $field: $type,)*
        }

        $crate::serde_for_struct! { $name { $($field: $type [$($($mark)*)?],)* } }
    };
}

#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! serde_for_struct {
    ($($anything:tt)*) => {};
}

#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! serde_for_struct {
    (@key $field:ident [name = $key:literal]) => { $key };
    (@key $field:ident $mark:tt) => { stringify!($field) };
    (@is_stored $value:expr, [optional]) => { !$crate::serial::Empty::is_empty($value) };
    (@is_stored $value:expr, $mark:tt) => { true };
    (@missing $field:ident [optional]) => { Default::default() };
    (@missing $field:ident [default]) => { Default::default() };
    (@missing $field:ident $mark:tt) => { return Err(Error::missing_field($crate::serde_for_struct!(@key $field $mark))) };

    ($name:ident { $($field:ident: $type:ty [$($mark:tt)*],)* }) => {
        const _: () = {
            use std::result::Result;

            use $crate::serial::Fields;
            use $crate::serial::serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, Visitor};
            use $crate::serial::serde::ser::{Serialize, SerializeMap, Serializer};

            impl Fields for $name {
                fn serialize_fields<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
                    $(if $crate::serde_for_struct!(@is_stored &self.$field, [$($mark)*]) {
                        map.serialize_entry($crate::serde_for_struct!(@key $field [$($mark)*]), &self.$field)?;
                    })*
                    Ok(())
                }
            }

            impl Serialize for $name {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    let stored = [$($crate::serde_for_struct!(@is_stored &self.$field, [$($mark)*]) as usize),*];
                    let mut map = serializer.serialize_map(Some(stored.iter().sum()))?;
                    self.serialize_fields(&mut map)?;
                    map.end()
                }
            }

            struct OfFields;

            impl<'de> Visitor<'de> for OfFields {
                type Value = $name;

                fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                    f.write_str(concat!("struct ", stringify!($name)))
                }

                fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<$name, M::Error> {
                    $(let mut $field: Option<$type> = None;)*
                    while let Some(key) = map.next_key::<String>()? {
                        match key.as_str() {
                            $($crate::serde_for_struct!(@key $field [$($mark)*]) => $field = Some(map.next_value()?),)*
                            _ => _ = map.next_value::<IgnoredAny>()?,
                        }
                    }
                    Ok($name {
                        $($field: match $field {
                            Some(value) => value,
                            None => $crate::serde_for_struct!(@missing $field [$($mark)*]),
                        },)*
                    })
                }
            }

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    deserializer.deserialize_map(OfFields)
                }
            }
        };
    };
}
