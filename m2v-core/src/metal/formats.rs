//! The formats that a writable texture can be declared with.

use spirv::ImageFormat;

use super::ScalarType;
use crate::macros::named_enum;

/// Each row has the variant, its name, its `VkFormat`, SPIR-V's name for it, its kind of texel and its channels.
macro_rules! formats {
    ($($variant:ident $name:literal $raw:literal $spirv:ident $scalar:ident $channels:literal,)*) => {
        named_enum! {
            /// The format of a writable texture, by its name in WebGPU.
            TextureFormat { $($variant = $name,)* }
        }

        const FACTS: &[(i32, ImageFormat, ScalarType, u32)] =
            &[$(($raw, ImageFormat::$spirv, ScalarType::$scalar, $channels)),*];
    };
}

formats! {
    R8Unorm "r8unorm" 9 R8 F32 1,
    R8Snorm "r8snorm" 10 R8Snorm F32 1,
    R8Uint "r8uint" 13 R8ui U32 1,
    R8Sint "r8sint" 14 R8i I32 1,
    Rg8Unorm "rg8unorm" 16 Rg8 F32 2,
    Rg8Snorm "rg8snorm" 17 Rg8Snorm F32 2,
    Rg8Uint "rg8uint" 20 Rg8ui U32 2,
    Rg8Sint "rg8sint" 21 Rg8i I32 2,
    Rgba8Unorm "rgba8unorm" 37 Rgba8 F32 4,
    Rgba8Snorm "rgba8snorm" 38 Rgba8Snorm F32 4,
    Rgba8Uint "rgba8uint" 41 Rgba8ui U32 4,
    Rgba8Sint "rgba8sint" 42 Rgba8i I32 4,
    Rgb10a2Unorm "rgb10a2unorm" 64 Rgb10A2 F32 4,
    Rgb10a2Uint "rgb10a2uint" 68 Rgb10a2ui U32 4,
    R16Unorm "r16unorm" 70 R16 F32 1,
    R16Snorm "r16snorm" 71 R16Snorm F32 1,
    R16Uint "r16uint" 74 R16ui U32 1,
    R16Sint "r16sint" 75 R16i I32 1,
    R16Float "r16float" 76 R16f F32 1,
    Rg16Unorm "rg16unorm" 77 Rg16 F32 2,
    Rg16Snorm "rg16snorm" 78 Rg16Snorm F32 2,
    Rg16Uint "rg16uint" 81 Rg16ui U32 2,
    Rg16Sint "rg16sint" 82 Rg16i I32 2,
    Rg16Float "rg16float" 83 Rg16f F32 2,
    Rgba16Unorm "rgba16unorm" 91 Rgba16 F32 4,
    Rgba16Snorm "rgba16snorm" 92 Rgba16Snorm F32 4,
    Rgba16Uint "rgba16uint" 95 Rgba16ui U32 4,
    Rgba16Sint "rgba16sint" 96 Rgba16i I32 4,
    Rgba16Float "rgba16float" 97 Rgba16f F32 4,
    R32Uint "r32uint" 98 R32ui U32 1,
    R32Sint "r32sint" 99 R32i I32 1,
    R32Float "r32float" 100 R32f F32 1,
    Rg32Uint "rg32uint" 101 Rg32ui U32 2,
    Rg32Sint "rg32sint" 102 Rg32i I32 2,
    Rg32Float "rg32float" 103 Rg32f F32 2,
    Rgba32Uint "rgba32uint" 107 Rgba32ui U32 4,
    Rgba32Sint "rgba32sint" 108 Rgba32i I32 4,
    Rgba32Float "rgba32float" 109 Rgba32f F32 4,
    Rg11b10Ufloat "rg11b10ufloat" 122 R11fG11fB10f F32 3,
}

impl TextureFormat {
    /// The `VkFormat`.
    pub fn raw(self) -> i32 {
        FACTS[self as usize].0
    }

    pub(crate) fn image_format(self) -> ImageFormat {
        FACTS[self as usize].1
    }

    /// The kind of its texels: `F32` (normalised too), `I32` or `U32`.
    pub fn scalar(self) -> ScalarType {
        FACTS[self as usize].2
    }

    pub(crate) fn has_alpha(self) -> bool {
        FACTS[self as usize].3 == 4
    }
}
