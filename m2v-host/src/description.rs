//! What the library knows of a module. It is the part of reflection that a host acts on.
//!
//! Generated code and `m2v-core` both turn into these types. Later versions may add fields and variants.

use std::borrow::Cow;
use std::fmt;

use crate::numbers;

/// One module of a function. A function with SIMD operations has several, which give the same results.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// The SPIR-V. Its entry point is `main`.
    pub words: Cow<'static, [u32]>,
    /// Every descriptor, by set and binding.
    pub bindings: Vec<Binding>,
    /// What its address table holds, if it has one.
    pub address_table: Option<AddressTable>,
    /// The size of the push constant range that starts at offset 0.
    pub push_constant_size: u32,
    /// The function constants that were not folded in.
    pub constants: Vec<Constant>,
    /// What it must be told besides its constants and its threadgroup.
    pub state: Vec<State>,
    /// Present for kernels, and for mesh and object functions.
    pub threadgroups: Option<Threadgroups>,
    /// Present for all but kernels.
    pub graphics: Option<Graphics>,
    /// What the device must offer.
    pub requires: Requirements,
    /// Present if the module is for wgpu.
    pub wgpu: Option<Wgpu>,
}

impl Form {
    /// Gives a slot to each binding that a host fills and that has no index in Metal.
    pub(crate) fn complete_slots(&mut self) {
        // For wgpu the numbers are dense, but in the same order as for Vulkan.
        let attributes =
            self.state.iter().filter_map(|state| if let State::Attribute(at) = state { Some(*at) } else { None });
        let mut attributes: Vec<u32> = attributes.collect();
        attributes.sort_unstable();
        let mut fetched = attributes.into_iter().map(Slot::Attribute).chain([Slot::StageInIndices]);
        let mut is_table_next = self.address_table.is_some();
        for binding in self.bindings.iter_mut().filter(|binding| binding.slot.is_none()) {
            binding.slot = match self.wgpu {
                None => Slot::of_binding(binding.set, binding.binding),
                Some(_) if binding.descriptor_type != numbers::STORAGE_BUFFER || std::mem::take(&mut is_table_next) => {
                    None
                }
                Some(_) => fetched.next(),
            };
        }
    }

    /// Whether its SIMD groups are the device's subgroups.
    pub fn is_native(&self) -> bool {
        self.requires.subgroup_size.is_some()
    }

    /// Whether it multiplies matrices with the device's matrix units.
    pub fn uses_matrix_units(&self) -> bool {
        !self.requires.matrix_shapes.is_empty()
    }
}

/// A stage of a pipeline, with the number of its `VkShaderStageFlagBits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// An `object` function.
    Object = 0x40,
    /// A `mesh` function.
    Mesh = 0x80,
    /// A `vertex` function, or the stage that passes on control points.
    Vertex = 0x1,
    /// The stage that reads tessellation factors.
    TessellationControl = 0x2,
    /// A post-tessellation `vertex` function.
    TessellationEvaluation = 0x4,
    /// A `fragment` function.
    Fragment = 0x10,
    /// A `kernel` function.
    Kernel = 0x20,
}

impl Stage {
    /// The stage with this `VkShaderStageFlagBits`.
    pub fn from_raw(bit: u32) -> Option<Self> {
        use Stage::*;
        let all = [Object, Mesh, Vertex, TessellationControl, TessellationEvaluation, Fragment, Kernel];
        all.into_iter().find(|&stage| stage as u32 == bit)
    }
}

/// A place in one of Metal's argument tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Slot {
    /// `buffer(n)`, which may also be an acceleration structure.
    Buffer(u32),
    /// `texture(n)`.
    Texture(u32),
    /// `sampler(n)`.
    Sampler(u32),
    /// `color(n)`, as an input or in an imageblock.
    Color(u32),
    /// The buffer that holds `attribute(n)` of a kernel or a patch.
    Attribute(u32),
    /// The index buffer of a kernel's `stage_in`.
    StageInIndices,
    /// The tessellation factors.
    TessellationFactors,
    /// The imageblock of the whole render target.
    Imageblock,
}

impl Slot {
    /// The slot that reflection's `slot` means for a binding that holds this.
    #[doc(hidden)]
    pub fn of_index(index: u32, holds: &Holds) -> Option<Self> {
        match holds {
            Holds::Buffer(_) | Holds::AccelerationStructure if index < numbers::BUFFER_SLOTS => {
                Some(Self::Buffer(index))
            }
            Holds::Texture(_) => Some(Self::Texture(index)),
            Holds::Sampler { .. } => Some(Self::Sampler(index)),
            _ => None,
        }
    }

    /// The slot of a binding of a module for Vulkan, if a host fills it.
    pub(crate) fn of_binding(set: u32, binding: u32) -> Option<Self> {
        use numbers::*;
        Some(match binding {
            _ if set == HEAP_SET => return None,
            ADDRESS_TABLE_BINDING => return None,
            ..ADDRESS_TABLE_BINDING => Self::Buffer(binding),
            FIRST_TEXTURE..FIRST_SAMPLER => Self::Texture(binding - FIRST_TEXTURE),
            FIRST_SAMPLER..FIRST_STATIC_SAMPLER => Self::Sampler(binding - FIRST_SAMPLER),
            FIRST_COLOR..FIRST_ATTRIBUTE => Self::Color(binding - FIRST_COLOR),
            FIRST_ATTRIBUTE..INDEX_BINDING => Self::Attribute(binding - FIRST_ATTRIBUTE),
            INDEX_BINDING => Self::StageInIndices,
            FACTOR_BINDING => Self::TessellationFactors,
            IMAGEBLOCK_BINDING => Self::Imageblock,
            _ => return None,
        })
    }

    /// The slot of an element of the array that starts here.
    pub(crate) fn element(self, element: u32) -> Self {
        match self {
            Self::Buffer(first) => Self::Buffer(first + element),
            Self::Texture(first) => Self::Texture(first + element),
            Self::Sampler(first) => Self::Sampler(first + element),
            other => other,
        }
    }

    /// Whether Metal's table is long enough for it.
    pub(crate) fn exists(self) -> bool {
        use numbers::*;
        match self {
            Self::Buffer(index) | Self::Attribute(index) => index < BUFFER_SLOTS,
            Self::Texture(index) => index < FIRST_SAMPLER - FIRST_TEXTURE,
            Self::Sampler(index) => index < FIRST_STATIC_SAMPLER - FIRST_SAMPLER,
            Self::Color(index) => index < FIRST_ATTRIBUTE - FIRST_COLOR,
            _ => true,
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Buffer(index) => write!(f, "buffer({index})"),
            Self::Texture(index) => write!(f, "texture({index})"),
            Self::Sampler(index) => write!(f, "sampler({index})"),
            Self::Color(index) => write!(f, "color({index})"),
            Self::Attribute(index) => write!(f, "attribute({index})"),
            Self::StageInIndices => f.write_str("the indices of stage_in"),
            Self::TessellationFactors => f.write_str("the tessellation factors"),
            Self::Imageblock => f.write_str("the imageblock"),
        }
    }
}

/// One descriptor binding.
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    /// The argument's name in Metal.
    pub name: String,
    /// Where a host gives it, or the first element of an array. The library fills the others.
    pub slot: Option<Slot>,
    /// The descriptor set.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
    /// The `VkDescriptorType`.
    pub descriptor_type: i32,
    /// The number of descriptors; 0 for an array of the heap.
    pub count: u32,
    /// Whether the module writes to it.
    pub written: bool,
    /// Whether function constants decide if it exists.
    pub optional: bool,
    /// Cases in which an optional argument is certain to exist. Each lists ids of specialization constants: as they
    /// are where the constant is nonzero, and negated where it is zero.
    pub needed_if: Vec<Vec<i64>>,
    /// What it holds.
    pub holds: Holds,
}

/// What a binding holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Holds {
    /// A buffer, or the address table.
    Buffer(BufferType),
    /// A texture.
    Texture(TextureType),
    /// A `sampler(n)` argument.
    Sampler {
        /// Whether the sampler must compare.
        compares: bool,
    },
    /// A `constexpr sampler`.
    StaticSampler(SamplerState),
    /// A `color(n)` input, with its kind of texel.
    Attachment(Scalar),
    /// A top-level acceleration structure.
    AccelerationStructure,
    /// An array of the heap, or its table of per-primitive data.
    Heap,
}

/// What a function expects of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferType {
    /// The bytes of a single value: an argument that is declared as a reference.
    pub size: Option<u32>,
    /// The bytes of one element, or 0 if they are unknown.
    pub element_size: u32,
    /// What its offset must be a multiple of.
    pub alignment: u32,
    /// With `buffer-offsets`: where in the push constants its offset goes.
    pub offset_at: Option<u32>,
}

/// What a function expects of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureType {
    /// A `VkImageViewType`, or `None` for a buffer view.
    pub view_type: Option<i32>,
    /// Whether the image has several samples.
    pub multisampled: bool,
    /// Whether it is a depth texture.
    pub depth: bool,
    /// The kind of texel: `F32` (normalised too), `I32` or `U32`.
    pub scalar: Scalar,
    /// The `VkFormat`, if only one will do.
    pub format: Option<i32>,
}

/// The members of a `VkSamplerCreateInfo`, with Vulkan's numbers for the enums.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct SamplerState {
    pub mag_filter: i32,
    pub min_filter: i32,
    pub mipmap_mode: i32,
    pub address_modes: [i32; 3],
    pub mip_lod_bias: f32,
    pub max_anisotropy: Option<f32>,
    pub compare_op: Option<i32>,
    pub min_lod: f32,
    pub max_lod: f32,
    pub border_color: i32,
    pub unnormalized_coordinates: bool,
    pub reduction_mode: i32,
}

/// The type of a scalar, or of a vector's components.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    BF16,
    F32,
}

impl Scalar {
    /// The type with this name in reflection, such as `u32`.
    pub fn from_name(name: &str) -> Option<Self> {
        use Scalar::*;
        let all = [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32];
        all.into_iter().find(|scalar| scalar.name() == name)
    }

    /// Its name in reflection.
    pub fn name(self) -> &'static str {
        ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32"][self as usize]
    }
}

/// What element `n` of the address table, a `u64`, holds for `buffer(n)`. Zero is nil.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressTable {
    /// Any number, equal just where the same range is bound.
    Ids,
    /// The device address of the bound range.
    Addresses,
}

/// A function constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    /// The name in Metal.
    pub name: String,
    /// The `n` of `[[function_constant(n)]]`.
    pub index: u32,
    /// The type of each component.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u32,
    /// Whether Metal demands a value.
    pub required: bool,
}

/// Something that only the host knows. Each is named after the method that sets it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum State {
    ThreadsPerThreadgroup,
    ThreadgroupLength(u32),
    AmplificationCount,
    ImageblockRow,
    LayerCount,
    ViewportCount,
    Attribute(u32),
    TextureLacksAlpha(u32),
    TextureLayers(u32),
    StageInRegion,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ThreadsPerThreadgroup => f.write_str("threads_per_threadgroup"),
            Self::ThreadgroupLength(index) => write!(f, "threadgroup_length({index}, ..)"),
            Self::AmplificationCount => f.write_str("amplification_count"),
            Self::ImageblockRow => f.write_str("imageblock_row"),
            Self::LayerCount => f.write_str("layer_count"),
            Self::ViewportCount => f.write_str("viewport_count"),
            Self::Attribute(index) => write!(f, "attribute({index}, ..)"),
            Self::TextureLacksAlpha(index) => write!(f, "texture_lacks_alpha({index}, ..)"),
            Self::TextureLayers(index) => write!(f, "texture_layers({index}, ..)"),
            Self::StageInRegion => f.write_str("stage_in_region"),
        }
    }
}

/// The threadgroups that a module can run in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Threadgroups {
    /// The function's `max_total_threads_per_threadgroup`.
    pub max_threads: Option<u32>,
    /// The threads per threadgroup, if the settings fixed them.
    pub fixed_size: Option<[u32; 3]>,
    /// The index and length of each `threadgroup` argument whose length the settings fixed.
    pub fixed_lengths: Vec<(u32, u32)>,
    /// Whether the grid must be a whole number of threadgroups.
    pub whole_groups: bool,
    /// The threads per threadgroup must be a multiple of this.
    pub thread_multiple: u32,
    /// The index of each `threadgroup` argument.
    pub arguments: Vec<u32>,
    /// Shared memory in bytes, besides the arguments and the two amounts below.
    pub shared_bytes: u32,
    /// Shared memory in bytes for each thread, their number rounded up to 32.
    pub shared_bytes_per_thread: u32,
    /// Shared memory in bytes for each pixel of an imageblock.
    pub shared_bytes_per_pixel: u32,
    /// Whether a kernel takes the region of its `stage_in`.
    pub has_stage_in: bool,
}

/// The inputs and outputs of a stage of a graphics pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graphics {
    /// The `[[attribute(n)]]` inputs that a vertex function reads.
    pub attributes: Vec<Variable>,
    /// What a vertex function passes on, or what a fragment function reads of that.
    pub varyings: Vec<Variable>,
    /// The `[[color(n)]]` outputs of a fragment function.
    pub targets: Vec<Variable>,
    /// False for a vertex function that returns nothing: its pipeline must discard its primitives.
    pub rasterizes: bool,
    /// The least that the stage's limit on inputs must be.
    pub input_components: u32,
    /// The same for its outputs.
    pub output_components: u32,
}

/// An attribute, varying or colour output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// The name in Metal.
    pub name: String,
    /// What Metal matches a varying by. Generated code gives none, since its build has linked the stages.
    pub key: Option<String>,
    /// The location.
    pub location: u32,
    /// The first of the location's components that it takes.
    pub component: u32,
    /// The type of each component in Metal.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u32,
}

/// What the device must offer, by the names in Vulkan's specification.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    /// The features to enable.
    pub features: Vec<String>,
    /// The device extensions to enable.
    pub extensions: Vec<String>,
    /// The properties that the device must have.
    pub properties: Vec<String>,
    /// The `VkSubgroupFeatureFlags` that the device must support.
    pub subgroup_operations: u32,
    /// The subgroup size to require of the pipeline stage.
    pub subgroup_size: Option<u32>,
    /// The `VkPipelineShaderStageCreateFlags` to set.
    pub stage_flags: u32,
    /// The `VkShaderStageFlags` that `subgroupSupportedStages` must include.
    pub subgroup_stages: u32,
    /// The `VkShaderStageFlags` that `requiredSubgroupSizeStages` must include.
    pub subgroup_size_stages: u32,
    /// The limits that must reach further than Vulkan promises.
    pub limits: Vec<LimitNeed>,
    /// The products of cooperative matrices that the device must list.
    pub matrix_shapes: Vec<MatrixShape>,
}

/// How far one of the device's limits must reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LimitNeed {
    /// The limit's name.
    pub limit: String,
    /// A maximum must be at least this, and a minimum at most this.
    pub value: i64,
    /// If present, `value` is needed for every so many threads of a threadgroup, their number rounded up.
    pub per_threads: Option<u32>,
}

/// A product of a subgroup's matrices: `m` by `k` times `k` by `n`, added to `m` by `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct MatrixShape {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    /// The `VkComponentTypeKHR` of the two factors.
    pub factors: i32,
    /// That of the addend and of the result.
    pub sums: i32,
}

/// What a module for wgpu needs, in wgpu's own names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wgpu {
    /// The flags of `Features` to ask for.
    pub features: Vec<&'static str>,
    /// The fields of `Limits` that must be above their defaults.
    pub limits: Vec<(&'static str, u32)>,
    /// The ids of the module's overrides.
    pub overrides: Vec<u32>,
    /// For each of the form's bindings, what else its layout must state.
    pub layouts: Vec<WgpuLayout>,
}

/// What wgpu's layout must state of a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WgpuLayout {
    /// Of a texture or sampler: `filter`, `read`, `write` or `read_write`.
    pub access: Option<&'static str>,
    /// Of a uniform buffer, the fewest bytes that may be bound.
    pub min_size: Option<u32>,
    /// Of a storage texture, the format by its name in WebGPU.
    pub format: Option<&'static str>,
}
