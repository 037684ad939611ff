//! The types of textures and acceleration structures.

use super::{ScalarType, TextureFormat};
use crate::macros::{named_enum, record};

named_enum! {
    /// A `VkImageViewType`, or a buffer view.
    ViewType {
        D1 = "1d",
        D2 = "2d",
        D3 = "3d",
        Cube = "cube",
        D1Array = "1d_array",
        D2Array = "2d_array",
        CubeArray = "cube_array",
        Buffer = "buffer",
    }
}

impl ViewType {
    /// Vulkan's number for an image view of this type.
    pub fn raw(self) -> Option<i32> {
        (self != Self::Buffer).then_some(self as i32)
    }
}

record! {
    /// The view that a texture argument needs.
    Texture {
        /// The type of view.
        pub view: ViewType,
        /// Whether the image has several samples.
        pub multisampled: bool,
        /// Whether the view is of a depth aspect.
        pub depth: bool,
        /// The kind of texel that the format must have: `F32` (normalised too), `I32` or `U32`.
        pub scalar: ScalarType,
        /// The `VkFormat` that the view must have, if only one will do.
        pub format: Option<i32>,
        /// The same format by name, if the options gave it.
        #[json(optional)]
        pub storage_format: Option<TextureFormat>,
        /// Whether the function uses the alpha of a `read`, which outside the texture is 1 if the format has no alpha.
        /// For such a format at `texture(n)`, the host must set specialization constant `1048704 + n` to 1. For
        /// wgpu that is override `65280 + n`.
        #[json(optional)]
        pub needs_alpha_flag: bool,
        /// For wgpu, whether the function reads or writes a layer of the array `texture(n)`. If that layer may not
        /// exist, the host must give the number of layers in override `65408 + n`.
        #[json(optional)]
        pub needs_layer_count: bool,
    }
}

record! {
    /// The top-level acceleration structure that stands for one of Metal's.
    AccelerationStructure {
        /// False for a primitive acceleration structure. Its stand-in has one instance of it, with
        /// the identity transform and a mask of `0xFF`.
        pub instanced: bool,
        /// Whether the function reads an instance's `userID`, which must then fit the 24 bits of
        /// `instanceCustomIndex`. It is set on bindings only.
        #[json(optional)]
        pub needs_narrow_user_ids: bool,
    }
}

impl AccelerationStructure {
    pub(crate) fn new(instanced: bool) -> Self {
        Self { instanced, needs_narrow_user_ids: false }
    }
}
