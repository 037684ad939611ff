//! Parses the names of Metal types, which AIR's metadata holds as text.

use crate::ir::{DeclaredType, NumericType, TextureShape};
use crate::metal::{DataType, ScalarType, Texture};

/// The scalar and the number of lanes of a type such as `packed_ushort3`.
pub(super) fn vector(name: &str) -> Option<(ScalarType, u32)> {
    let name = name.trim();
    let name = name.strip_prefix("packed_").unwrap_or(name);
    match name.as_bytes().last()? {
        digit @ b'2'..=b'4' => Some((scalar(&name[..name.len() - 1])?, u32::from(digit - b'0'))),
        _ => Some((scalar(name)?, 1)),
    }
}

fn scalar(name: &str) -> Option<ScalarType> {
    Some(match name {
        "float" => ScalarType::F32,
        "half" => ScalarType::F16,
        "bfloat" => ScalarType::BF16,
        "bool" => ScalarType::Bool,
        "int" => ScalarType::I32,
        "uint" | "unsigned int" => ScalarType::U32,
        "long" => ScalarType::I64,
        "ulong" => ScalarType::U64,
        "short" => ScalarType::I16,
        "ushort" | "unsigned short" => ScalarType::U16,
        "char" => ScalarType::I8,
        "uchar" | "unsigned char" => ScalarType::U8,
        _ => return None,
    })
}

pub(super) fn numeric(name: &str) -> Option<NumericType> {
    let (scalar, lanes) = vector(name)?;
    (scalar.bytes() <= 4).then_some(NumericType { scalar, lanes })
}

/// The type of an argument that is passed by value.
pub(super) fn declared(name: &str) -> DeclaredType {
    match vector(name) {
        Some((scalar, lanes)) if scalar.bytes() <= 4 => DeclaredType::Numeric(NumericType { scalar, lanes }),
        Some((scalar, _)) => DeclaredType::MadeOf(scalar),
        None if name == "void" => DeclaredType::Void,
        None => component(name).map_or(DeclaredType::Other, DeclaredType::MadeOf),
    }
}

/// The scalar of a matrix such as `float4x4`, or of a scalar or vector whose name is in a namespace.
fn component(name: &str) -> Option<ScalarType> {
    let unqualified = name.rsplit(':').next()?;
    let column = unqualified.rsplit_once('x').filter(|(_, rows)| matches!(*rows, "2" | "3" | "4"));
    vector(column.map_or(unqualified, |(column, _)| column)).map(|(scalar, _)| scalar)
}

/// The type of what lies in memory, with that of every field.
pub(super) fn of_layout(layout: &DataType) -> DeclaredType {
    if layout.fields.is_empty() {
        declared(&layout.name)
    } else {
        DeclaredType::Struct(layout.fields.iter().map(|field| of_layout(&field.element)).collect())
    }
}

/// The value that a type such as `interpolant<half4, perspective>` gives.
pub(super) fn interpolated(name: &str) -> Option<NumericType> {
    name.split(['<', ',', '>', ':']).find_map(numeric)
}

/// The texture of a type such as `array<texture2d_ms<half, read>, 4>`.
pub(super) fn texture(name: &str) -> Option<Texture> {
    let mut parts =
        name.split(['<', ',', '>']).map(|part| part.trim().trim_start_matches("const ").trim_start_matches("metal::"));
    let TextureShape { view, multisampled, depth } = parts.find_map(|part| match part.strip_prefix("texture") {
        Some(shape) => TextureShape::parse(shape, false),
        None => TextureShape::parse(part.strip_prefix("depth")?, true),
    })?;
    let scalar = numeric(parts.next()?)?.scalar.widened();
    Some(Texture {
        view,
        multisampled,
        depth,
        scalar,
        format: None,
        storage_format: None,
        needs_alpha_flag: false,
        needs_layer_count: false,
    })
}

pub(super) fn is_array(name: &str) -> bool {
    matches!(name.split('<').next(), Some("array" | "metal::array"))
}

/// The `Pixel` of a kernel's `imageblock<Pixel, layout>`, which is what a fragment function calls its argument.
pub(super) fn pixel(imageblock: &str) -> Option<&str> {
    let arguments = imageblock.strip_prefix("imageblock<")?.strip_suffix('>')?;
    let named = arguments.rsplit_once(',').filter(|(_, layout)| layout.ends_with("layout_explicit"));
    Some(named.map_or(arguments, |(name, _)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_vectors_from_other_types() {
        let numeric = |scalar, lanes| DeclaredType::Numeric(NumericType { scalar, lanes });
        assert_eq!(declared("packed_ushort3"), numeric(ScalarType::U16, 3));
        assert_eq!(declared("unsigned int"), numeric(ScalarType::U32, 1));
        assert_eq!(declared("long2"), DeclaredType::MadeOf(ScalarType::I64));
        assert_eq!(declared("metal::half3x4"), DeclaredType::MadeOf(ScalarType::F16));
        assert_eq!(declared("Vertex"), DeclaredType::Other);
        assert_eq!(declared(""), DeclaredType::Other);
    }

    #[test]
    fn finds_the_texture_in_an_array() {
        let found = texture("array<metal::texture2d_ms<short, read>, 4>").unwrap();
        assert_eq!((found.multisampled, found.depth, found.scalar), (true, false, ScalarType::I32));
        assert_eq!(texture("texture2d<ulong, read_write>"), None);
    }
}
