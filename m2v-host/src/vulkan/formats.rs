//! What a shader sees of a pixel format.

use ash::vk::Format as F;

use crate::description::Scalar;

fn is_among(format: F, ranges: &[(F, F)]) -> bool {
    ranges.iter().any(|&(first, last)| (first..=last).contains(&format))
}

/// The kind of texel of a colour or depth format: `F32`, `I32` or `U32`.
pub(super) fn scalar(format: F) -> Scalar {
    // Each run of formats repeats its kinds for every set of components, with the signed one after the unsigned.
    let runs = [
        (F::R8_UINT, F::A8B8G8R8_SINT_PACK32, 7),
        (F::A2R10G10B10_UINT_PACK32, F::A2B10G10R10_SINT_PACK32, 6),
        (F::R16_UINT, F::R16G16B16A16_SINT, 7),
        (F::R32_UINT, F::R64G64B64A64_SINT, 3),
    ];
    let run = runs.iter().find(|&&(first, last, _)| (first..=last).contains(&format));
    match run.map(|&(first, _, kinds)| (format.as_raw() - first.as_raw()) % kinds) {
        Some(0) => Scalar::U32,
        Some(1) => Scalar::I32,
        _ => Scalar::F32,
    }
}

pub(super) fn has_alpha(format: F) -> bool {
    let with_alpha = [
        (F::R4G4B4A4_UNORM_PACK16, F::B4G4R4A4_UNORM_PACK16),
        (F::R5G5B5A1_UNORM_PACK16, F::A1R5G5B5_UNORM_PACK16),
        (F::R8G8B8A8_UNORM, F::A2B10G10R10_SINT_PACK32),
        (F::R16G16B16A16_UNORM, F::R16G16B16A16_SFLOAT),
        (F::R32G32B32A32_UINT, F::R32G32B32A32_SFLOAT),
        (F::R64G64B64A64_UINT, F::R64G64B64A64_SFLOAT),
        (F::BC1_RGBA_UNORM_BLOCK, F::BC3_SRGB_BLOCK),
        (F::BC7_UNORM_BLOCK, F::BC7_SRGB_BLOCK),
        (F::ETC2_R8G8B8A1_UNORM_BLOCK, F::ETC2_R8G8B8A8_SRGB_BLOCK),
        (F::ASTC_4X4_UNORM_BLOCK, F::ASTC_12X12_SRGB_BLOCK),
        (F::PVRTC1_2BPP_UNORM_BLOCK_IMG, F::PVRTC2_4BPP_SRGB_BLOCK_IMG),
        (F::ASTC_4X4_SFLOAT_BLOCK, F::ASTC_12X12_SFLOAT_BLOCK),
        (F::A4R4G4B4_UNORM_PACK16, F::A4B4G4R4_UNORM_PACK16),
        (F::A1B5G5R5_UNORM_PACK16_KHR, F::A8_UNORM_KHR),
    ];
    is_among(format, &with_alpha)
}

#[test]
fn kinds_and_alphas_agree_with_the_names() {
    for format in (1..=F::E5B9G9R9_UFLOAT_PACK32.as_raw()).map(F::from_raw) {
        let name = format!("{format:?}");
        let (components, kind) = name.split_once('_').unwrap();
        let expected = match &kind[..4] {
            "UINT" => Scalar::U32,
            "SINT" => Scalar::I32,
            _ => Scalar::F32,
        };
        assert_eq!((scalar(format), has_alpha(format)), (expected, components.contains('A')), "{name}");
    }
}
