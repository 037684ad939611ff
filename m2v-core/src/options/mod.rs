//! What the caller can choose.

mod linked;

pub use linked::VisibleFunction;
pub(crate) use linked::{Linkage, Origin};

use crate::macros::named_enum;
use crate::metal::{Constant, TextureFormat};
use crate::reflect::{Interpolation, Partition, Winding};
use crate::target::{Api, Feature, Simd, Target, Tier, VulkanVersion};
use crate::varyings::Locations;

named_enum! {
    /// Which of Apple's GPUs lends its layout to the cooperative tensors of one SIMD group.
    TensorLayout {
        /// Apple9 and earlier: fragments of 8 by 8.
        Apple9 = "apple9",
        /// Fragments of 16 by 16.
        Apple10 = "apple10",
    }
}

named_enum! {
    /// A fact about the host, which a library does not hold and without which a function is refused.
    Assumption {
        /// No instance's mask has a bit above the low eight, although the rays have `extended_limits`.
        NarrowRayMasks = "narrow_ray_masks",
        /// A kernel with an imageblock passes nothing to or from other functions in its `threadgroup(n)` arguments.
        ScratchThreadgroupMemory = "scratch_threadgroup_memory",
        /// A fragment function that runs once for each sample may get its position's `z` and `w` at that sample.
        DepthAnywhereInPixel = "depth_anywhere_in_pixel",
    }
}

/// Names a function constant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ConstantKey {
    /// The `n` of `[[function_constant(n)]]`.
    Index(u32),
    /// The constant's name in the Metal source.
    Name(String),
}

impl ConstantKey {
    /// Whether it means this constant.
    pub fn names(&self, constant: &Constant) -> bool {
        match self {
            Self::Index(index) => *index == constant.index,
            Self::Name(name) => *name == constant.name,
        }
    }
}

/// A value for a function constant. It must fit the constant's type.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ConstantValue {
    /// For a `bool`.
    Bool(bool),
    /// For an integer or a float, or 0 or 1 for a `bool`.
    Integer(i128),
    /// For a `float`, `half` or `bfloat`.
    Float(f64),
    /// One scalar per component.
    Vector(Vec<ConstantValue>),
    /// The host leaves the constant unset: `is_function_constant_defined` is false.
    Unset,
}

/// Where the lines of AIR text came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceMap {
    /// The name and the text of each file.
    pub files: Vec<(String, String)>,
    /// For each line of the AIR, a position in `files` and a line there. Lines count from 1.
    pub lines: Vec<Option<(usize, u32)>>,
}

/// Everything besides the input that decides a translation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The API that takes the module. [`Api::Vulkan`] by default.
    pub api: Api,
    /// The oldest Vulkan that must accept the module. 1.2 by default.
    pub vulkan: VulkanVersion,
    /// Features that the module must do without.
    pub without: Vec<Feature>,
    /// [`Simd::Both`] by default.
    pub simd: Simd,
    /// Gives kernels that multiply matrices of halves or bfloats a form that uses `VK_KHR_cooperative_matrix`. With
    /// [`Simd::Native`] it takes the native form's place.
    pub matrix_units: bool,
    /// Constants to fold in; of two entries for one constant the later wins. Those that the
    /// function lacks are ignored, and the rest become specialization constants.
    pub constants: Vec<(ConstantKey, ConstantValue)>,
    /// Adds a byte offset per buffer to the push constants, for hosts that bind slices.
    pub buffer_offsets: bool,
    /// Negates clip-space y in the last stage before the rasteriser. On by default. wgpu never needs it.
    pub flip_y: bool,
    /// Forces a slower way of lowering, to diagnose the translator or a driver.
    pub tier: Option<Tier>,
    /// The functions that tables may hold, and that the code may call by name. Their ids count from 1, in this order.
    pub linked: Vec<VisibleFunction>,
    /// The inputs of a fragment function, by name or key, that a mesh function gives once for each primitive.
    pub per_primitive: Vec<String>,
    /// A tessellation pipeline's `tessellationPartitionMode`. [`Partition::Pow2`] by default.
    pub partition: Partition,
    /// Its `tessellationOutputWindingOrder`. [`Winding::Clockwise`] by default.
    pub winding: Winding,
    /// Whether the function is drawn in multiview passes, where a layer is the view and cannot be chosen. By default
    /// it is if it reads `amplification_id` and gives no other layer.
    pub multiview: Option<bool>,
    /// The layout that a kernel counts on when it places the elements of a cooperative tensor without asking for
    /// their coordinates. By default the kernel's own code must show which it is.
    pub tensor_layout: Option<TensorLayout>,
    /// What the host promises.
    pub assume: Vec<Assumption>,
    /// Where the function's varyings go; a [`Linker`](crate::Linker) sets it. By default they are placed as if it
    /// were the only function.
    pub locations: Option<Locations>,
    /// Gives the module names and source lines, for debuggers.
    pub debug_info: bool,
    /// With `debug_info`, the source that AIR text was compiled from.
    pub source_map: Option<SourceMap>,
    /// The threads per threadgroup, to fix in the module. A kernel for wgpu needs it.
    pub threadgroup: Option<[u32; 3]>,
    /// The index and the length in bytes of `threadgroup(n)` arguments, to fix in the module. wgpu needs each one.
    /// In this list and the next two, the later of two entries wins.
    pub threadgroup_memory: Vec<(u32, u32)>,
    /// The formats of writable textures, by the argument's name or index. wgpu needs each one.
    pub texture_formats: Vec<(String, TextureFormat)>,
    /// For wgpu, how the fragment function interpolates a vertex function's outputs, by name or key. A
    /// [`Linker`](crate::Linker) completes it.
    pub interpolation: Vec<(String, Interpolation)>,
    /// For wgpu, whether a kernel takes its grid as immediates rather than in a uniform buffer. On by default.
    pub immediates: bool,
    /// For wgpu, whether the module may need any of wgpu's features. On by default.
    pub wgpu_features: bool,
    /// For wgpu, makes every storage buffer writable if one is, so that one buffer can be bound to several.
    pub in_place: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            api: Api::Vulkan,
            vulkan: VulkanVersion::V1_2,
            without: Vec::new(),
            simd: Simd::Both,
            matrix_units: false,
            constants: Vec::new(),
            buffer_offsets: false,
            flip_y: true,
            tier: None,
            linked: Vec::new(),
            per_primitive: Vec::new(),
            partition: Partition::Pow2,
            winding: Winding::Clockwise,
            multiview: None,
            tensor_layout: None,
            assume: Vec::new(),
            locations: None,
            debug_info: false,
            source_map: None,
            threadgroup: None,
            threadgroup_memory: Vec::new(),
            texture_formats: Vec::new(),
            interpolation: Vec::new(),
            immediates: true,
            wgpu_features: true,
            in_place: false,
        }
    }
}

impl Options {
    pub(crate) fn target(&self) -> Target<'_> {
        let has_only_words = self.api == Api::Wgpu && !self.wgpu_features;
        Target { vulkan: self.vulkan, without: &self.without, profile: self.api.profile(), has_only_words }
    }

    /// The length in bytes that is given for `threadgroup(slot)`.
    pub(crate) fn threadgroup_bytes(&self, slot: u32) -> Option<u32> {
        self.threadgroup_memory.iter().rfind(|&&(given, _)| given == slot).map(|&(_, bytes)| bytes)
    }
}
