//! Enums that are stored as the fields of their struct, beside a `kind` that names the variant.

use std::fmt;

use serde_core::de::value::{self, MapDeserializer, SeqDeserializer};
use serde_core::de::{
    Deserialize, DeserializeOwned, Deserializer, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor,
};
use serde_core::forward_to_deserialize_any;

/// Takes each variant with its kind, and a name for its struct if it has one.
macro_rules! tagged_enum {
    ($name:ident { $($variant:ident $(($fields:ident))? = $kind:literal,)* }) => {
        impl serde_core::Serialize for $name {
            fn serialize<S: serde_core::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                use serde_core::ser::SerializeMap;
                let mut map = serializer.serialize_map(None)?;
                match self {
                    $(Self::$variant $(($fields))? => {
                        map.serialize_entry("kind", $kind)?;
                        $(crate::serial::Fields::serialize_fields($fields, &mut map)?;)?
                    })*
                }
                map.end()
            }
        }

        impl<'de> serde_core::Deserialize<'de> for $name {
            fn deserialize<D: serde_core::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                let tagged = crate::serial::Tagged::deserialize(deserializer)?;
                Ok(match tagged.kind()? {
                    $($kind => Self::$variant $(({ let $fields = tagged.fields()?; $fields }))?,)*
                    other => return Err(serde_core::de::Error::unknown_variant(other, &[$($kind),*])),
                })
            }
        }
    };
}

pub(crate) use tagged_enum;

/// A value that has been read ahead, since the `kind` that gives it a type may come last.
pub enum Tagged {
    Null,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(String),
    List(Vec<Self>),
    Map(Vec<(String, Self)>),
}

impl Tagged {
    pub fn kind<E: Error>(&self) -> Result<&str, E> {
        let entries = if let Self::Map(entries) = self { &entries[..] } else { &[] };
        match entries.iter().find(|(key, _)| key == "kind") {
            Some((_, Self::Text(kind))) => Ok(kind),
            _ => Err(E::missing_field("kind")),
        }
    }

    pub fn fields<T: DeserializeOwned, E: Error>(&self) -> Result<T, E> {
        T::deserialize(self).map_err(E::custom)
    }
}

impl<'de> Deserialize<'de> for Tagged {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! visit_scalars {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        fn $method<E>(self, value: $type) -> Result<Tagged, E> {
            Ok(Tagged::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Tagged;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    visit_scalars! {
        visit_bool(bool) => Bool,
        visit_u64(u64) => Unsigned,
        visit_i64(i64) => Signed,
        visit_f64(f64) => Float,
        visit_str(&str) => Text,
    }

    fn visit_unit<E>(self) -> Result<Tagged, E> {
        Ok(Tagged::Null)
    }

    fn visit_none<E>(self) -> Result<Tagged, E> {
        Ok(Tagged::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Tagged, D::Error> {
        Tagged::deserialize(deserializer)
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<Tagged, S::Error> {
        let mut elements = Vec::new();
        while let Some(element) = list.next_element()? {
            elements.push(element);
        }
        Ok(Tagged::List(elements))
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Tagged, M::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key()? {
            entries.push((key, map.next_value()?));
        }
        Ok(Tagged::Map(entries))
    }
}

fn entry((key, value): &(String, Tagged)) -> (&str, &Tagged) {
    (key, value)
}

impl<'de> Deserializer<'de> for &Tagged {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        match self {
            Tagged::Null => visitor.visit_unit(),
            Tagged::Bool(value) => visitor.visit_bool(*value),
            Tagged::Unsigned(value) => visitor.visit_u64(*value),
            Tagged::Signed(value) => visitor.visit_i64(*value),
            Tagged::Float(value) => visitor.visit_f64(*value),
            Tagged::Text(text) => visitor.visit_str(text),
            Tagged::List(elements) => visitor.visit_seq(SeqDeserializer::new(elements.iter())),
            Tagged::Map(entries) => visitor.visit_map(MapDeserializer::new(entries.iter().map(entry))),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        if let Tagged::Null = self { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_> for &Tagged {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
