//! What the program that reads a module does with it. Passes and the writer ask for these facts, not for the API.
//!
//! wgpu does not hand a module to the driver. Its compiler, naga, reads the module into an IR that is modelled on WGSL,
//! and writes a new one for each back end. So SPIR-V that WGSL cannot say is rejected, or changes its meaning.

use super::Feature;
use crate::macros::named_enum;

named_enum! {
    /// The API that takes the module.
    Api {
        /// `vkCreateShaderModule`.
        Vulkan = "vulkan",
        /// wgpu's `ShaderSource::SpirV`.
        Wgpu = "wgpu",
    }
}

/// The facts in which the APIs differ.
pub struct Profile {
    /// The features that a device can have, if not all.
    pub features: Option<&'static [Feature]>,
    /// Whether the host can give the threadgroup's size and memory when it makes a pipeline.
    pub specializes_sizes: bool,
    /// Whether a pipeline can demand full subgroups of 32.
    pub has_native_form: bool,
    /// Whether clip-space y points down, unlike Metal's.
    pub is_upside_down: bool,
    /// Whether several variables may share a binding, and be decorated as aliases.
    pub has_aliases: bool,
    /// Whether an opcode says if its operands are signed. Otherwise their types do.
    pub has_signed_opcodes: bool,
    /// Whether `NoContraction`, and the modes for rounding and for special values, reach the driver.
    pub has_float_controls: bool,
    /// Whether `OpSwitch` keeps its meaning, whatever its cases do.
    pub has_switches: bool,
    /// Whether an array of textures or samplers can be one binding.
    pub has_binding_arrays: bool,
    /// Whether a query of an array texture's size gives its layers too.
    pub counts_layers: bool,
    /// Whether a vertex function's outputs must be interpolated as the fragment function's inputs are, and take whole
    /// locations.
    pub matches_varyings: bool,
    /// Whether a point has a size of 1 unless the module gives one.
    pub has_default_point_size: bool,
    /// Whether a pipeline can do without a position, and draw nothing.
    pub can_skip_rasterizer: bool,
    /// Whether the module must keep to the instructions, constants and bindings that naga reads.
    pub is_read_by_naga: bool,
}

const VULKAN: Profile = Profile {
    features: None,
    specializes_sizes: true,
    has_native_form: true,
    is_upside_down: true,
    has_aliases: true,
    has_signed_opcodes: true,
    has_float_controls: true,
    has_switches: true,
    has_binding_arrays: true,
    counts_layers: true,
    matches_varyings: false,
    has_default_point_size: false,
    can_skip_rasterizer: true,
    is_read_by_naga: false,
};

const WGPU: Profile = Profile {
    features: Some(&[
        Feature::ShaderInt16,
        Feature::ShaderInt64,
        Feature::ShaderFloat16,
        Feature::StorageBuffer16BitAccess,
        Feature::ShaderBufferInt64Atomics,
        Feature::VertexPipelineStoresAndAtomics,
        Feature::FragmentStoresAndAtomics,
        Feature::ShaderClipDistance,
        Feature::GeometryShader,
        Feature::SampleRateShading,
        Feature::DualSrcBlend,
        Feature::FragmentShaderBarycentric,
        Feature::ImageCubeArray,
        Feature::SamplerAnisotropy,
        Feature::Multiview,
        Feature::LargePoints,
    ]),
    specializes_sizes: false,
    has_native_form: false,
    is_upside_down: false,
    has_aliases: false,
    has_signed_opcodes: false,
    has_float_controls: false,
    has_switches: false,
    has_binding_arrays: false,
    counts_layers: false,
    matches_varyings: true,
    has_default_point_size: true,
    can_skip_rasterizer: false,
    is_read_by_naga: true,
};

impl Api {
    pub(crate) fn profile(self) -> &'static Profile {
        match self {
            Self::Vulkan => &VULKAN,
            Self::Wgpu => &WGPU,
        }
    }
}
