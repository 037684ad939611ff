//! Reflection of stage interfaces, textures and samplers.

use super::LayerSource;
use crate::macros::{named_enum, record};
use crate::metal::{AccelerationStructure, ScalarType, Stage, Texture};

record! {
    /// The inputs and outputs of a stage of a graphics pipeline.
    ///
    /// Scalar types are Metal's. The module itself has 32-bit ones of the same kind.
    #[derive(Default)]
    Graphics {
        /// The `[[attribute(n)]]` inputs that a vertex function reads.
        pub attributes: Vec<Attribute>,
        /// What a vertex function passes on, or what a fragment function reads of that.
        pub varyings: Vec<Varying>,
        /// The `[[color(n)]]` outputs of a fragment function.
        pub targets: Vec<Target>,
        /// False for a vertex function that returns nothing: its pipeline must set `rasterizerDiscardEnable`.
        /// Only the last stage before the fragment stage has a say.
        pub rasterizes: bool,
        /// Whether a fragment function has a `[[depth]]` output.
        pub writes_depth: bool,
        /// Whether a fragment function has a `[[stencil]]` output.
        pub writes_stencil: bool,
        /// Whether it reads `[[amplification_id]]`, which is the view of a multiview render pass, or
        /// `[[amplification_count]]`, which is specialization constant 4 (0 means 1).
        #[json(optional)]
        pub amplified: bool,
        /// Present if it gives or reads a `[[render_target_array_index]]`.
        #[json(optional)]
        pub layer: Option<LayerSource>,
        /// Whether its pipeline must write neither depth nor stencil: it has an `[[imageblock_data]]` result,
        /// for which the tests come first, and may then discard the fragment.
        #[json(optional)]
        pub forbids_depth_writes: bool,
        /// Whether a fragment function runs once for each sample. The module itself sees to that.
        #[json(optional)]
        pub runs_per_sample: bool,
        /// Whether it reads `[[amplification_count]]`, so that the host must give specialization constant 4.
        #[json(optional)]
        pub needs_amplification_count: bool,
        /// Whether it chooses a layer, so that the host must give the framebuffer's layers in specialization
        /// constant 12. A layer that does not exist is then layer 0, as in Metal.
        #[json(optional)]
        pub needs_layer_count: bool,
        /// The same for a viewport, and the pipeline's `viewportCount` in specialization constant 13.
        #[json(optional)]
        pub needs_viewport_count: bool,
        /// Whether it has a `[[color(n)]]` input, so that the host must order fragments that overlap: with
        /// `VK_EXT_rasterization_order_attachment_access`, or with a barrier between their primitives.
        #[json(optional)]
        pub needs_ordered_fetch: bool,
        /// The least that the device's limit on this stage's inputs must be, such as `maxFragmentInputComponents`.
        /// It counts four for each location up to the last in use, and the built-ins. It is 0 for a stage
        /// without such a limit.
        #[json(optional)]
        pub input_components: u32,
        /// The same for its outputs, such as `maxVertexOutputComponents` or `maxMeshOutputComponents`.
        #[json(optional)]
        pub output_components: u32,
    }
}

/// The 32-bit components of one location.
pub(crate) const LOCATION_COMPONENTS: u32 = 4;

impl Graphics {
    /// Gives each varying, in order, a new location and component. The stage's limit follows.
    pub(crate) fn move_varyings(&mut self, stage: Stage, places: impl IntoIterator<Item = (u32, u32)>) {
        let span = |varyings: &[Varying]| components_up_to(varyings.iter().map(|varying| varying.location));
        let limit = if stage == Stage::Fragment { &mut self.input_components } else { &mut self.output_components };
        let built_ins = limit.saturating_sub(span(&self.varyings));
        for (varying, place) in self.varyings.iter_mut().zip(places) {
            (varying.location, varying.component) = place;
        }
        *limit = built_ins.saturating_add(span(&self.varyings));
    }
}

/// The components of all locations from 0 to the last of these.
pub(crate) fn components_up_to(locations: impl Iterator<Item = u32>) -> u32 {
    locations.max().map_or(0, |last| last.saturating_add(1).saturating_mul(LOCATION_COMPONENTS))
}

record! {
    /// A vertex attribute.
    Attribute {
        /// The name in Metal.
        pub name: String,
        /// The `n` of `[[attribute(n)]]`.
        pub location: u32,
        /// The type of each component.
        pub scalar: ScalarType,
        /// From 1 to 4.
        pub components: u32,
    }
}

record! {
    /// A value that passes from the vertex stage to the fragment stage.
    Varying {
        /// The name in Metal.
        pub name: String,
        /// What the stages match on: `user(x)`, or `generated(..)` around the mangled name and type.
        pub key: String,
        /// It agrees with the other stage's only after [`Locations::apply`](crate::Locations::apply).
        pub location: u32,
        /// The first of the location's four components that it takes. It is 0 unless varyings are packed.
        #[json(optional)]
        pub component: u32,
        /// The type of each component.
        pub scalar: ScalarType,
        /// From 1 to 4.
        pub components: u32,
        /// Whether a mesh function gives it once for each primitive.
        #[json(optional)]
        pub per_primitive: bool,
        /// Present for wgpu, where both stages must agree in it.
        #[json(optional)]
        pub interpolation: Option<Interpolation>,
    }
}

named_enum! {
    /// How a varying is interpolated, by the name of Metal's attribute.
    Interpolation {
        CenterPerspective = "center_perspective",
        CentroidPerspective = "centroid_perspective",
        SamplePerspective = "sample_perspective",
        CenterNoPerspective = "center_no_perspective",
        CentroidNoPerspective = "centroid_no_perspective",
        SampleNoPerspective = "sample_no_perspective",
        Flat = "flat",
    }
}

record! {
    /// A colour output.
    Target {
        /// The name in Metal; empty for a plain result.
        pub name: String,
        /// The `n` of `[[color(n)]]`.
        pub location: u32,
        /// 1 for the second source of dual-source blending, otherwise 0.
        pub index: u32,
        /// The type of each component.
        pub scalar: ScalarType,
        /// From 1 to 4.
        pub components: u32,
    }
}

/// What a binding must hold, other than a `buffer(n)` or the address table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Handle {
    /// A `texture(n)` argument, at binding `32 + n`.
    Texture(Texture),
    /// A `sampler(n)` argument, at binding `160 + n`.
    Sampler(Sampler),
    /// A sampler that the shader itself defines, from binding 176 on. The host creates it with this state.
    StaticSampler(SamplerState),
    /// A `color(n)` input: input attachment `n`, at binding `224 + n`.
    Attachment(Attachment),
    /// An acceleration structure in `buffer(n)`, at binding `n`.
    AccelerationStructure(AccelerationStructure),
    /// An array of the heap in set 3, which argument buffers index. Its length is the host's to
    /// choose, so the binding's count is 0.
    Heap,
    /// The table of per-primitive data in set 3. For each geometry it has a `u64` address, a `u32`
    /// stride and four bytes of padding.
    PrimitiveData,
}

#[cfg(feature = "serde")]
crate::serial::tagged_enum! {
    Handle {
        Texture(fields) = "texture",
        Sampler(fields) = "sampler",
        StaticSampler(fields) = "static_sampler",
        Attachment(fields) = "attachment",
        AccelerationStructure(fields) = "acceleration_structure",
        Heap = "heap",
        PrimitiveData = "primitive_data",
    }
}

record! {
    /// The sampler that a sampler argument needs.
    Sampler {
        /// What its `compareEnable` must be.
        pub compares: bool,
    }
}

record! {
    /// The members of a `VkSamplerCreateInfo`, with Vulkan's numbers for the enums.
    SamplerState {
        /// A `VkFilter`.
        pub mag_filter: i32,
        /// A `VkFilter`.
        pub min_filter: i32,
        /// A `VkSamplerMipmapMode`.
        pub mipmap_mode: i32,
        /// A `VkSamplerAddressMode` for each of u, v and w.
        pub address_modes: [i32; 3],
        /// Added to every level of detail.
        pub mip_lod_bias: f32,
        /// `None` leaves `anisotropyEnable` false.
        pub max_anisotropy: Option<f32>,
        /// A `VkCompareOp`. `None` leaves `compareEnable` false.
        pub compare_op: Option<i32>,
        /// The lowest level of detail.
        pub min_lod: f32,
        /// The highest level of detail.
        pub max_lod: f32,
        /// A `VkBorderColor`.
        pub border_color: i32,
        /// Whether coordinates count pixels. A module divides pixel coordinates itself, and so needs this false.
        pub unnormalized_coordinates: bool,
        /// A `VkSamplerReductionMode`. All but 0 need a `VkSamplerReductionModeCreateInfo`.
        pub reduction_mode: i32,
    }
}

record! {
    /// A colour attachment that a fragment function reads. It has one sample.
    Attachment {
        /// The `n` of `[[color(n)]]`, which is also the input attachment's index.
        pub index: u32,
        /// The kind of texel that the format must have: `F32` (normalised too), `I32` or `U32`.
        pub scalar: ScalarType,
    }
}
