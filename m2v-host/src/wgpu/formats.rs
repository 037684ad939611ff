//! wgpu's words for what reflection gives in Vulkan's numbers and WebGPU's names.

use wgpu::{TextureFormat, TextureSampleType, TextureViewDimension};

use crate::description::{SamplerState, Scalar, TextureType};

/// The format of a storage texture. Its name in WebGPU is its variant's, in lower case.
pub(super) fn storage_format(name: &str) -> Option<TextureFormat> {
    macro_rules! formats {
        ($($variant:ident)*) => { [$((stringify!($variant), TextureFormat::$variant)),*] };
    }
    let all = formats! {
        R8Unorm R8Snorm R8Uint R8Sint Rg8Unorm Rg8Snorm Rg8Uint Rg8Sint Rgba8Unorm Rgba8Snorm Rgba8Uint Rgba8Sint
        Rgb10a2Unorm Rgb10a2Uint R16Unorm R16Snorm R16Uint R16Sint R16Float Rg16Unorm Rg16Snorm Rg16Uint Rg16Sint
        Rg16Float Rgba16Unorm Rgba16Snorm Rgba16Uint Rgba16Sint Rgba16Float R32Uint R32Sint R32Float Rg32Uint Rg32Sint
        Rg32Float Rgba32Uint Rgba32Sint Rgba32Float Rg11b10Ufloat
    };
    all.into_iter().find(|(variant, _)| variant.eq_ignore_ascii_case(name)).map(|(_, format)| format)
}

/// From a `VkImageViewType`.
pub(super) fn view_dimension(texture: &TextureType) -> Option<TextureViewDimension> {
    use TextureViewDimension::*;
    *[Some(D1), Some(D2), Some(D3), Some(Cube), None, Some(D2Array), Some(CubeArray)]
        .get(texture.view_type? as usize)?
}

pub(super) fn sample_type(texture: &TextureType, filterable: bool) -> TextureSampleType {
    match texture.scalar {
        _ if texture.depth => TextureSampleType::Depth,
        Scalar::I32 => TextureSampleType::Sint,
        Scalar::U32 => TextureSampleType::Uint,
        _ => TextureSampleType::Float { filterable },
    }
}

pub(super) fn sampler(state: &SamplerState) -> wgpu::SamplerDescriptor<'static> {
    use wgpu::AddressMode::*;
    use wgpu::CompareFunction::*;
    use wgpu::SamplerBorderColor::*;
    let filter = |raw| if raw == 0 { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
    let [u, v, w] = state.address_modes.map(|raw| [Repeat, MirrorRepeat, ClampToEdge, ClampToBorder][raw as usize]);
    let comparisons = [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always];
    // Vulkan has each colour twice, for floats and for integers.
    let border = [TransparentBlack, OpaqueBlack, OpaqueWhite][state.border_color as usize / 2];
    wgpu::SamplerDescriptor {
        label: None,
        address_mode_u: u,
        address_mode_v: v,
        address_mode_w: w,
        mag_filter: filter(state.mag_filter),
        min_filter: filter(state.min_filter),
        mipmap_filter: if state.mipmap_mode == 0 {
            wgpu::MipmapFilterMode::Nearest
        } else {
            wgpu::MipmapFilterMode::Linear
        },
        lod_min_clamp: state.min_lod,
        lod_max_clamp: state.max_lod,
        compare: state.compare_op.map(|raw| comparisons[raw as usize]),
        anisotropy_clamp: state.max_anisotropy.map_or(1, |most| most as u16),
        border_color: [u, v, w].contains(&ClampToBorder).then_some(border),
    }
}

#[cfg(all(test, feature = "core"))]
#[test]
fn every_storage_format_of_reflection_is_known() {
    assert!(m2v_core::reflect::TextureFormat::ALL.iter().all(|format| storage_format(format.name()).is_some()));
}
