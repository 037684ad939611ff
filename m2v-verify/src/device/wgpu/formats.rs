//! wgpu's names for formats and comparisons.

use m2v_core::reflect::ViewType;
use wgpu::{CompareFunction, TextureFormat, TextureViewDimension, VertexFormat};

use super::lacks;
use crate::device::{Error, PixelFormat};

pub(super) fn texture(format: PixelFormat) -> Result<TextureFormat, Error> {
    macro_rules! same_names {
        ($($name:ident)*) => {
            match format {
                $(PixelFormat::$name => TextureFormat::$name,)*
                PixelFormat::Rg11b10Float => TextureFormat::Rg11b10Ufloat,
                PixelFormat::Rgb9e5Float => TextureFormat::Rgb9e5Ufloat,
                _ => return Err(lacks(format_args!("textures of the format {format:?}"))),
            }
        };
    }
    Ok(same_names!(
        R8Unorm Rg8Snorm Rgba8Unorm Rgba8Uint Rgba8Sint Bgra8Unorm Rgb10a2Unorm R16Unorm Rg16Snorm Rgba16Uint Rgba16Sint
        Rgba16Float R32Uint R32Sint R32Float Rg32Float Rgba32Uint Rgba32Sint Rgba32Float Depth32Float
    ))
}

pub(super) fn attribute(format: PixelFormat) -> Result<VertexFormat, Error> {
    Ok(match format {
        PixelFormat::R8Unorm => VertexFormat::Unorm8,
        PixelFormat::Rg8Snorm => VertexFormat::Snorm8x2,
        PixelFormat::Rgba8Unorm => VertexFormat::Unorm8x4,
        PixelFormat::Rgba8Uint => VertexFormat::Uint8x4,
        PixelFormat::Rgba8Sint => VertexFormat::Sint8x4,
        PixelFormat::Bgra8Unorm => VertexFormat::Unorm8x4Bgra,
        PixelFormat::Rgb10a2Unorm => VertexFormat::Unorm10_10_10_2,
        PixelFormat::R16Unorm => VertexFormat::Unorm16,
        PixelFormat::Rg16Snorm => VertexFormat::Snorm16x2,
        PixelFormat::Rgba16Uint => VertexFormat::Uint16x4,
        PixelFormat::Rgba16Sint => VertexFormat::Sint16x4,
        PixelFormat::Rgba16Float => VertexFormat::Float16x4,
        PixelFormat::R32Uint => VertexFormat::Uint32,
        PixelFormat::R32Sint => VertexFormat::Sint32,
        PixelFormat::R32Float => VertexFormat::Float32,
        PixelFormat::Rg32Float => VertexFormat::Float32x2,
        PixelFormat::Rgb32Float => VertexFormat::Float32x3,
        PixelFormat::Rgba32Uint => VertexFormat::Uint32x4,
        PixelFormat::Rgba32Sint => VertexFormat::Sint32x4,
        PixelFormat::Rgba32Float => VertexFormat::Float32x4,
        _ => return Err(lacks(format_args!("attributes of the format {format:?}"))),
    })
}

pub(super) fn view(view: ViewType) -> Result<TextureViewDimension, Error> {
    Ok(match view {
        ViewType::D1 => TextureViewDimension::D1,
        ViewType::D2 => TextureViewDimension::D2,
        ViewType::D3 => TextureViewDimension::D3,
        ViewType::Cube => TextureViewDimension::Cube,
        ViewType::D2Array => TextureViewDimension::D2Array,
        ViewType::CubeArray => TextureViewDimension::CubeArray,
        _ => return Err(lacks(format_args!("views of the type {}", view.name()))),
    })
}

/// From a `VkCompareOp`.
pub(super) fn comparison(raw: i32) -> CompareFunction {
    use CompareFunction::*;
    [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always][raw as usize]
}
