//! Reflection of mesh pipelines, tessellation, fetched attributes and imageblocks.

use super::Attribute;
use crate::macros::{named_enum, record};
use crate::metal::{DataType, PatchType, Topology};

record! {
    /// What one threadgroup of a mesh function can make.
    Mesh {
        /// The kind of primitive.
        pub topology: Topology,
        /// The device's `maxMeshOutputVertices` must be at least this.
        pub max_vertices: u32,
        /// The device's `maxMeshOutputPrimitives` must be at least this.
        pub max_primitives: u32,
    }
}

named_enum! {
    /// What stands for a `[[render_target_array_index]]`.
    LayerSource {
        /// Vulkan's layer, which a multiview pass forbids. To amplify such a function, draw once for each
        /// id, with specialization constant 11 one more than the id in every stage.
        Variable = "variable",
        /// The view of a multiview pass.
        View = "view",
    }
}

named_enum! {
    /// An `MTLTessellationPartitionMode`.
    Partition {
        Pow2 = "pow2",
        Integer = "integer",
        FractionalOdd = "fractional_odd",
        FractionalEven = "fractional_even",
    }
}

named_enum! {
    /// An `MTLWinding`.
    Winding {
        Clockwise = "clockwise",
        CounterClockwise = "counter_clockwise",
    }
}

record! {
    /// The patches of a post-tessellation vertex function.
    ///
    /// The control stage reads Metal's half-precision factors from binding 264. Its specialization
    /// constant 5 is `maxTessellationFactor` (0 means 16), and 6 is the `MTLTessellationFactorStepFunction`.
    /// The first three push constants are the draw's `patchStart`, the factors' `instanceStride` in
    /// bytes, and their scale as an `f32` (0 means none).
    Tessellation {
        /// The domain.
        pub patch: PatchType,
        /// The pipeline's `patchControlPoints`, unless the function leaves it to the draw.
        pub control_points: Option<u32>,
        /// The pipeline's `tessellationPartitionMode` in Metal.
        pub partition: Partition,
        /// The pipeline's `tessellationOutputWindingOrder` in Metal.
        pub winding: Winding,
    }
}

record! {
    /// Attributes that Vulkan has no input for, so that the module reads them from buffers: a kernel's
    /// `stage_in`, and per-patch data.
    ///
    /// Attribute `n` lies in the storage buffer at binding `232 + n`. Four specialization constants from
    /// `1048576 + 4 * n` on describe it: its `VkFormat`, offset, stride and `MTLStepFunction`.
    ///
    /// A kernel's indexed steps read binding 263, whose indices have as many bytes as specialization
    /// constant 7 says (0 means 2). Its push constants have the stage-in region after the grid: three
    /// `u32` for the origin and three for the size.
    StageIn {
        /// Those that the function reads.
        pub attributes: Vec<Attribute>,
    }
}

record! {
    /// An imageblock of explicit layout.
    ///
    /// In a kernel it is shared memory, whose width and height are specialization constants 8 and 9
    /// (0 means the threadgroup's). Tile functions and fragment functions keep it in the storage buffer
    /// at binding 265: the pixels of the whole render target, row by row. Specialization constant 10 is
    /// the pixels in a row, and 0 for a kernel that is no tile function.
    Imageblock {
        /// One pixel's data. A kernel needs its size for each pixel, besides `Kernel::shared_bytes`.
        pub pixel: DataType,
        /// Whether the host must decide on constant 10. It need not for a kernel that starts by reading its
        /// imageblock: that is a tile function, and its rows are by default as long as the dispatch is wide.
        #[json(optional)]
        pub needs_row: bool,
    }
}
