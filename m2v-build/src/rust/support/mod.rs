//! The types and helpers of the generated file, which copies them from the mark onwards.
//!
//! They must suit `no_std` crates of edition 2018 and later. This crate compiles them only to test them.

mod bytes;
mod pipeline;
mod push_offsets;
mod stages;
mod tests;

use self::pipeline::{LimitError, PipelineState};
use self::push_offsets::PushConstants;
use super::numbers::*;

// The generator writes these, after the numbers of `super::numbers`.
const MOST_CONSTANT_ENTRIES: usize = 8;
const MOST_PUSH_BYTES: usize = 44;

impl Limit {
    const MAX_PUSH_CONSTANTS_SIZE: Self = Self("maxPushConstantsSize");
    const MAX_PER_STAGE_DESCRIPTOR_STORAGE_BUFFERS: Self = Self("maxPerStageDescriptorStorageBuffers");
    const MAX_PER_STAGE_DESCRIPTOR_SAMPLED_IMAGES: Self = Self("maxPerStageDescriptorSampledImages");
    const MAX_PER_STAGE_DESCRIPTOR_STORAGE_IMAGES: Self = Self("maxPerStageDescriptorStorageImages");
    const MAX_PER_STAGE_DESCRIPTOR_SAMPLERS: Self = Self("maxPerStageDescriptorSamplers");
}

// BEGIN GENERATED CODE

use ::core::ffi::CStr;
use ::core::fmt;
use ::core::ops::RangeInclusive;

/// The name of the entry point in every module.
pub const ENTRY_POINT: &CStr = c_string("main\0");

pub(super) const fn c_string(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(string) => string,
        Err(_) => panic!("the text must end at its first zero"),
    }
}

/// The translated functions of one shader file.
#[derive(Clone, Copy, Debug)]
pub struct Library {
    /// The file, relative to its package.
    pub path: &'static str,
    /// Its shaders, sorted by name and variant.
    pub shaders: &'static [&'static Shader],
}

impl Library {
    /// The shader with this name in Metal, unless it is built in variants.
    pub fn find(&self, name: &str) -> Option<&'static Shader> {
        self.search(name, None)
    }

    /// One variant of the shader with this name in Metal.
    pub fn find_variant(&self, name: &str, variant: &str) -> Option<&'static Shader> {
        self.search(name, Some(variant))
    }

    fn search(&self, name: &str, variant: Option<&str>) -> Option<&'static Shader> {
        let position = self.shaders.binary_search_by_key(&(name, variant), |shader| (shader.name, shader.variant));
        position.ok().map(|position| self.shaders[position])
    }
}

/// A SPIR-V module, and what a host must know to run it.
#[derive(Clone, Copy, Debug)]
pub struct Shader {
    /// The function's name in Metal.
    pub name: &'static str,
    /// The variant's name in the settings.
    pub variant: Option<&'static str>,
    /// The pipeline stage.
    pub stage: Stage,
    /// The module. Its entry point is [`ENTRY_POINT`].
    pub spirv: &'static [u32],
    /// Every descriptor, by set and binding.
    pub bindings: &'static [Binding],
    /// What the storage buffer at binding 31 must hold, if the module has one.
    pub address_table: Option<AddressTable>,
    /// The size of the push constant range that starts at offset 0.
    pub push_constant_size: u32,
    /// The function constants that are left to be specialized.
    pub constants: &'static [Constant],
    /// What it must be told besides its constants and its threadgroup.
    pub state: &'static [PipelineState],
    /// Present for kernels, and for mesh and object functions.
    pub kernel: Option<Kernel>,
    /// Present for all but kernels.
    pub graphics: Option<Graphics>,
    /// What the device must offer.
    pub requires: Requirements,
    /// A faster form for devices with subgroups of 32. [`for_device`](Self::for_device) chooses.
    pub native: Option<&'static Shader>,
    /// With `matrix-units`, a still faster form for devices that have its shapes of matrix.
    pub matrix: Option<&'static Shader>,
    /// Present if the module is for wgpu.
    pub wgpu: Option<&'static Wgpu>,
}

/// What a module for wgpu needs, in wgpu's own names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wgpu {
    /// The flags of `Features` to ask for.
    pub features: &'static [&'static str],
    /// The fields of `Limits` that must be above their defaults.
    pub limits: &'static [(&'static str, u32)],
    /// The ids of the module's overrides. A pipeline must set no other.
    pub overrides: &'static [u32],
    /// For each of the shader's bindings, what else its layout must state.
    pub layouts: &'static [WgpuLayout],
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

impl Shader {
    /// Its forms, the fastest first. The last is the shader itself.
    pub fn forms(&self) -> impl Iterator<Item = &Self> {
        self.matrix.into_iter().chain(self.native).chain(Some(self))
    }

    /// The fastest form that suits a device's subgroups. Unlike [`for_device`](Self::for_device), it takes
    /// the device to have that form's features, whose lack shows when they are enabled. The lack of a property
    /// would not show, so it never chooses a form that needs more of those, nor the one for matrix units.
    ///
    /// `sizes` is `minSubgroupSize..=maxSubgroupSize`, or `0..=0` if the device cannot require a size
    /// and full subgroups of compute shaders. `operations` is its `subgroupSupportedOperations`.
    pub fn for_subgroups(&self, sizes: RangeInclusive<u32>, operations: u32) -> &Self {
        let suits = |native: &&Self| {
            native.requires.subgroup_operations & !operations == 0
                && native.requires.properties.iter().all(|property| self.requires.properties.contains(property))
                && sizes.contains(&native.requires.subgroup_size.unwrap_or(SIMD_LANES))
        };
        self.native.filter(suits).unwrap_or(self)
    }

    /// The descriptor for the argument with this name in Metal. An unused argument has none.
    pub fn binding(&self, name: &str) -> Option<&'static Binding> {
        self.bindings.iter().find(|binding| binding.name == name)
    }

    /// Metal's `dispatchThreads`: a grid of `threads`, whose last threadgroups may be partial.
    ///
    /// The pipeline must have been specialized with the same `threads_per_threadgroup`, and the device's limits
    /// are not checked. [`specialize`](Self::specialize) sees to both.
    pub fn dispatch_threads(
        &self,
        threads: [u32; 3],
        threads_per_threadgroup: [u32; 3],
    ) -> Result<Dispatch, DispatchError> {
        let kernel = self.kernel_for(threads_per_threadgroup)?;
        if kernel.whole_groups && (0..3).any(|axis| !threads[axis].is_multiple_of(threads_per_threadgroup[axis])) {
            return Err(DispatchError::PartialThreadgroup);
        }
        let group_count = [0, 1, 2].map(|axis| threads[axis].div_ceil(threads_per_threadgroup[axis]));
        Ok(Dispatch::new(self, group_count, threads))
    }

    /// Metal's `dispatchThreadgroups`: a grid of whole `threadgroups`. For a mesh or object function it is
    /// `drawMeshThreadgroups`, and only buffer offsets are pushed.
    ///
    /// The pipeline must have been specialized with the same `threads_per_threadgroup`, and the device's limits
    /// are not checked. [`specialize`](Self::specialize) sees to both.
    pub fn dispatch_threadgroups(
        &self,
        threadgroups: [u32; 3],
        threads_per_threadgroup: [u32; 3],
    ) -> Result<Dispatch, DispatchError> {
        self.kernel_for(threads_per_threadgroup)?;
        Ok(Dispatch::new(self, threadgroups, [0; 3]))
    }

    fn kernel_for(&self, threads_per_threadgroup: [u32; 3]) -> Result<&Kernel, DispatchError> {
        let kernel = self.kernel.as_ref().ok_or(DispatchError::NotAKernel)?;
        if let Some(fixed) = kernel.threadgroup.filter(|&fixed| fixed != threads_per_threadgroup) {
            return Err(DispatchError::FixedThreadgroup(fixed));
        }
        let most = kernel.max_threads.unwrap_or(u32::MAX);
        match threads_per_threadgroup.iter().map(|&size| u128::from(size)).product::<u128>() {
            0 => Err(DispatchError::EmptyThreadgroup),
            threads if threads > u128::from(most) => Err(DispatchError::TooManyThreads(most)),
            threads if threads % u128::from(kernel.thread_multiple.max(1)) != 0 => {
                Err(DispatchError::NotAMultiple(kernel.thread_multiple))
            }
            _ => Ok(kernel),
        }
    }
}

/// A `VkShaderStageFlagBits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stage(pub u32);

impl Stage {
    /// A `vertex` function.
    pub const VERTEX: Self = Self(0x1);
    /// The stage that is generated to read tessellation factors.
    pub const TESSELLATION_CONTROL: Self = Self(0x2);
    /// A post-tessellation `vertex` function.
    pub const TESSELLATION_EVALUATION: Self = Self(0x4);
    /// A `fragment` function.
    pub const FRAGMENT: Self = Self(0x10);
    /// A `kernel` function.
    pub const COMPUTE: Self = Self(0x20);
    /// An `object` function.
    pub const TASK: Self = Self(0x40);
    /// A `mesh` function.
    pub const MESH: Self = Self(0x80);
}

/// A `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DescriptorType(pub i32);

impl DescriptorType {
    /// A sampler.
    pub const SAMPLER: Self = Self(0);
    /// A texture that is sampled or only read.
    pub const SAMPLED_IMAGE: Self = Self(2);
    /// A texture that is written.
    pub const STORAGE_IMAGE: Self = Self(3);
    /// A texture buffer that is only read.
    pub const UNIFORM_TEXEL_BUFFER: Self = Self(4);
    /// A texture buffer that is written.
    pub const STORAGE_TEXEL_BUFFER: Self = Self(5);
    /// For wgpu, a small `constant` argument, or the grid.
    pub const UNIFORM_BUFFER: Self = Self(6);
    /// A `device` or `constant` buffer.
    pub const STORAGE_BUFFER: Self = Self(7);
    /// A colour that a fragment function reads.
    pub const INPUT_ATTACHMENT: Self = Self(10);
    /// A top-level acceleration structure.
    pub const ACCELERATION_STRUCTURE: Self = Self(1_000_150_000);
}

/// One descriptor binding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binding {
    /// The argument's name in Metal.
    pub name: &'static str,
    /// The descriptor set.
    pub set: u32,
    /// The binding number.
    pub binding: u32,
    /// The `n` of `buffer(n)`, `texture(n)` or `sampler(n)`, or 31 for the address table.
    pub slot: Option<u32>,
    /// The descriptor type.
    pub descriptor_type: DescriptorType,
    /// The number of descriptors; 0 for an array of the heap.
    pub count: u32,
    /// Whether the module writes to it.
    pub written: bool,
    /// Whether a function constant gates it. It needs some descriptor even when off.
    pub optional: bool,
    /// Cases in which an optional argument is certain to exist. Each lists ids of specialization constants: as they
    /// are where the constant is nonzero, and negated where it is zero.
    pub needed_if: &'static [&'static [i64]],
    /// The bytes of a single value: a buffer that is declared as a reference, rather than as a pointer.
    pub size: Option<u32>,
    /// The bytes of one element of a buffer. It is 0 for other bindings, and where the library does not say.
    pub element_size: u32,
    /// What a buffer's offset must be a multiple of, even with `buffer-offsets`: the size of its widest number.
    pub alignment: u32,
    /// With `buffer-offsets`: where in the push constants a buffer's `u32` byte offset goes.
    pub offset_at: Option<u32>,
    /// Present for all but `buffer(n)` arguments and the address table.
    pub handle: Option<Handle>,
}

/// What a binding must hold, other than a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Handle {
    /// A `texture(n)` argument.
    Texture(Texture),
    /// A `sampler(n)` argument.
    Sampler {
        /// What its `compareEnable` must be.
        compares: bool,
    },
    /// A `constexpr sampler`. The host creates it with this state.
    StaticSampler(SamplerState),
    /// A `color(n)` input.
    Attachment {
        /// The `n`, which is also the input attachment's index.
        index: u32,
        /// The kind of texel that the format must have: `F32` (normalised too), `I32` or `U32`.
        scalar: Scalar,
    },
    /// An acceleration structure in `buffer(n)`.
    AccelerationStructure {
        /// False for a primitive acceleration structure, which must be the only instance of a top-level one.
        instanced: bool,
        /// Whether each instance's `userID` must fit 24 bits.
        needs_narrow_user_ids: bool,
    },
    /// An array of the heap in set 3, which argument buffers index. Its length is the host's to choose.
    Heap,
    /// The table of per-primitive data in set 3.
    PrimitiveData,
}

/// The view that a texture argument needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    /// A `VkImageViewType`, or `None` for a buffer view.
    pub view_type: Option<i32>,
    /// Whether the image has several samples.
    pub multisampled: bool,
    /// Whether the view is of a depth aspect.
    pub depth: bool,
    /// The kind of texel that the format must have: `F32` (normalised too), `I32` or `U32`.
    pub scalar: Scalar,
    /// The `VkFormat` that the view must have, if only one will do.
    pub format: Option<i32>,
}

/// The members of a `VkSamplerCreateInfo`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerState {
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
    /// Whether coordinates count pixels.
    pub unnormalized_coordinates: bool,
    /// A `VkSamplerReductionMode`. All but 0 need a `VkSamplerReductionModeCreateInfo`.
    pub reduction_mode: i32,
}

/// The inputs and outputs of a vertex or fragment function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Graphics {
    /// The `[[attribute(n)]]` inputs that a vertex function reads.
    pub attributes: &'static [Variable],
    /// What a vertex function passes on, or what a fragment function reads of that.
    pub varyings: &'static [Variable],
    /// The `[[color(n)]]` outputs of a fragment function.
    pub targets: &'static [Variable],
    /// False for a vertex function that returns nothing: its pipeline must set `rasterizerDiscardEnable`.
    pub rasterizes: bool,
    /// Whether a fragment function has a `[[depth]]` output.
    pub writes_depth: bool,
    /// Whether a fragment function has a `[[stencil]]` output.
    pub writes_stencil: bool,
    /// Whether a fragment function runs once for each sample. The module itself sees to that.
    pub runs_per_sample: bool,
    /// Whether it reads a colour attachment, so that the host must order fragments that overlap.
    pub needs_ordered_fetch: bool,
    /// The least that the stage's limit on inputs must be, such as `maxFragmentInputComponents`.
    pub input_components: u32,
    /// The same for its outputs, such as `maxVertexOutputComponents`.
    pub output_components: u32,
}

/// An attribute, varying or colour output. The module holds it as 32-bit components of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// The name in Metal.
    pub name: &'static str,
    /// The location.
    pub location: u32,
    /// The first of the location's components that it takes. It is 0 for all but packed varyings.
    pub component: u32,
    /// 1 for the second source of dual-source blending, otherwise 0.
    pub index: u32,
    /// The type of each component in Metal.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u32,
}

/// The type of a scalar, or of a vector's components, by its name in reflection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar(pub &'static str);

/// What element `n` of the address table, a `u64`, holds for `buffer(n)`. Zero is nil.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressTable {
    /// Any number, equal just where the same range is bound.
    Ids,
    /// The `VkDeviceAddress` of the bound range.
    Addresses,
}

/// A function constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Constant {
    /// The name in Metal.
    pub name: &'static str,
    /// The `n` of `[[function_constant(n)]]`.
    pub index: u32,
    /// The type of each component.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u32,
    /// Whether Metal demands a value.
    pub required: bool,
}

/// The limits of a kernel's dispatch, and the shared memory that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The kernel's `max_total_threads_per_threadgroup`.
    pub max_threads: Option<u32>,
    /// The threads per threadgroup, if the settings fixed them. The module then runs with no other size.
    pub threadgroup: Option<[u32; 3]>,
    /// The index and length of each `threadgroup` argument whose length the settings fixed.
    pub fixed_lengths: &'static [(u32, u32)],
    /// Whether the grid must be a whole number of threadgroups.
    pub whole_groups: bool,
    /// The threads per threadgroup must be a multiple of this.
    pub thread_multiple: u32,
    /// The name and index of each `threadgroup` argument. Its length must be specialized, unless it is fixed.
    pub threadgroup_arguments: &'static [(&'static str, u32)],
    /// Shared memory in bytes, besides the arguments and the two amounts below.
    pub shared_bytes: u32,
    /// Shared memory in bytes for each thread, their number rounded up to 32.
    pub shared_bytes_per_thread: u32,
    /// Shared memory in bytes for each pixel of an imageblock of explicit layout.
    pub shared_bytes_per_pixel: u32,
    /// Whether its push constants have the region of `stage_in`.
    pub has_stage_in: bool,
}

/// What the device must offer, and how the pipeline must be created.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Requirements {
    /// The features to enable.
    pub features: &'static [Feature],
    /// The device extensions to enable.
    pub extensions: &'static [&'static CStr],
    /// The properties that the device must have.
    pub properties: &'static [Property],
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
    /// The limits that must reach further than Vulkan promises, besides those on threadgroups and varyings.
    pub limits: &'static [LimitNeed],
    /// The products that `vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR` must list.
    pub matrix_shapes: &'static [MatrixShape],
}

/// A product of cooperative matrices at subgroup scope, without saturation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixShape {
    /// `MSize`.
    pub m: u32,
    /// `NSize`.
    pub n: u32,
    /// `KSize`.
    pub k: u32,
    /// `AType` and `BType`, a `VkComponentTypeKHR`.
    pub factors: i32,
    /// `CType` and `ResultType`, likewise.
    pub sums: i32,
}

impl Requirements {
    /// What any device of the target's Vulkan version offers.
    pub const NONE: Self = Self {
        features: &[],
        extensions: &[],
        properties: &[],
        subgroup_operations: 0,
        subgroup_size: None,
        stage_flags: 0,
        subgroup_stages: 0,
        subgroup_size_stages: 0,
        limits: &[],
        matrix_shapes: &[],
    };
}

/// A member of one of Vulkan's feature structs, by its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(pub &'static str);

/// A member of one of Vulkan's property structs, by its name there. It must be true, or for
/// `denormBehaviorIndependence` anything but none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Property(pub &'static str);

/// A numeric member of one of Vulkan's property structs, by its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Limit(pub &'static str);

/// How far one of the device's limits must reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LimitNeed {
    /// The limit.
    pub limit: Limit,
    /// A maximum must be at least this, and a minimum at most this.
    pub value: i64,
    /// If present, `value` is needed for every so many threads of a threadgroup, their number rounded up.
    pub per_threads: Option<u32>,
}

/// The arguments of one dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    /// For `vkCmdDispatch`.
    pub group_count: [u32; 3],
    /// For `vkCmdPushConstants`, at offset 0.
    pub push_constants: PushConstants,
}

/// Three words, as they lie in push constants.
fn to_bytes(words: &[u32; 3]) -> [u8; 12] {
    ::core::array::from_fn(|byte| words[byte / 4].to_ne_bytes()[byte % 4])
}

/// Why a shader cannot be dispatched as asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DispatchError {
    /// The shader is no kernel.
    NotAKernel,
    /// The threadgroup has no threads.
    EmptyThreadgroup,
    /// The threadgroup has more threads than this.
    TooManyThreads(u32),
    /// The threads per threadgroup are no multiple of this.
    NotAMultiple(u32),
    /// The grid ends in a partial threadgroup, and this form of the kernel needs whole ones.
    PartialThreadgroup,
    /// The grid is too large for the device.
    Limit(LimitError),
    /// The binding of this name takes no offset: it is no buffer, or the kernel was built without `buffer-offsets`.
    NoOffset(&'static str),
    /// The settings fixed the threadgroup at this other size.
    FixedThreadgroup([u32; 3]),
}

impl fmt::Display for DispatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotAKernel => f.write_str("the shader is no kernel"),
            Self::EmptyThreadgroup => f.write_str("the threadgroup has no threads"),
            Self::TooManyThreads(most) => {
                write!(f, "the kernel allows at most {most} threads per threadgroup", most = most)
            }
            Self::NotAMultiple(step) => {
                write!(f, "the threads per threadgroup must be a multiple of {step}", step = step)
            }
            Self::PartialThreadgroup => f.write_str("the kernel needs a grid of whole threadgroups"),
            Self::Limit(error) => fmt::Display::fmt(&error, f),
            Self::NoOffset(name) => write!(f, "the binding `{name}` takes no offset", name = name),
            Self::FixedThreadgroup(size) => write!(f, "the kernel was built for threadgroups of {size:?}", size = size),
        }
    }
}

impl ::core::error::Error for DispatchError {}

/// The members of a `VkSpecializationMapEntry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecializationEntry {
    /// The specialization constant.
    pub constant_id: u32,
    /// Where its value starts in the data.
    pub offset: u32,
    /// The value's size in bytes.
    pub size: usize,
}

/// Room for the pipeline's state and the lengths of threadgroup arguments, whose ids lie below those of function
/// constants, and for the function constants, attributes and textures.
const MOST_ENTRIES: usize =
    (VIEWPORT_COUNT_ID + 1 + FIRST_CONSTANT_ID - THREADGROUP_LENGTH_ID) as usize + MOST_CONSTANT_ENTRIES;

/// The specialization constant of a function constant's first component. The one that says whether it is defined
/// comes last.
const fn first_id_of(index: u32) -> u32 {
    FIRST_CONSTANT_ID + (DEFINED_COMPONENT + 1) * index
}

/// The contents of a `VkSpecializationInfo`. A value that is set again replaces the earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Specialization {
    entries: [SpecializationEntry; MOST_ENTRIES],
    values: [[u8; 8]; MOST_ENTRIES],
    count: usize,
}

impl Default for Specialization {
    fn default() -> Self {
        Self::new()
    }
}

impl From<()> for Specialization {
    fn from((): ()) -> Self {
        Self::new()
    }
}

impl Specialization {
    /// Sets nothing. A function with constants has a `Constants` struct that gives a better start.
    pub const fn new() -> Self {
        let unused = SpecializationEntry { constant_id: 0, offset: 0, size: 0 };
        Self { entries: [unused; MOST_ENTRIES], values: [[0; 8]; MOST_ENTRIES], count: 0 }
    }

    /// Sets the threads per threadgroup, in Metal's terms.
    pub fn threads_per_threadgroup(self, size: [u32; 3]) -> Self {
        self.set_words(THREADGROUP_SIZE_ID, &size)
    }

    /// Metal's `setThreadgroupMemoryLength`: sets the size in bytes of the argument `threadgroup(index)`.
    pub fn threadgroup_length(self, index: u32, bytes: u32) -> Self {
        self.set(THREADGROUP_LENGTH_ID + index, &bytes.to_ne_bytes())
    }

    /// Sets `function_constant(index)`. The value must have the constant's type, with `f32` for `half` and `bfloat`.
    ///
    /// # Panics
    ///
    /// May panic when given more constants than any of the shaders has.
    pub fn constant(self, index: u32, value: impl ConstantValue) -> Self {
        let first = first_id_of(index);
        value.set_in(self.set(first + DEFINED_COMPONENT, &1_u32.to_ne_bytes()), first)
    }

    /// For `pMapEntries`.
    pub fn entries(&self) -> &[SpecializationEntry] {
        &self.entries[..self.count]
    }

    /// For `pData`.
    pub fn data(&self) -> &[u8] {
        self.values[..self.count].as_flattened()
    }

    fn set_words(self, first_id: u32, words: &[u32]) -> Self {
        words.iter().zip(first_id..).fold(self, |so_far, (word, id)| so_far.set(id, &word.to_ne_bytes()))
    }

    fn set(mut self, constant_id: u32, value: &[u8]) -> Self {
        let slot = self.entries().iter().position(|entry| entry.constant_id == constant_id).unwrap_or(self.count);
        self.entries[slot] = SpecializationEntry { constant_id, offset: 8 * slot as u32, size: value.len() };
        self.values[slot][..value.len()].copy_from_slice(value);
        self.count = self.count.max(slot + 1);
        self
    }
}

/// A `bool`, a number, an array of those, or an `Option` of either, where `None` leaves the constant undefined.
pub trait ConstantValue {
    #[doc(hidden)]
    fn set_in(self, specialization: Specialization, first_id: u32) -> Specialization;
}

macro_rules! constant_values {
    ($($scalar:ty => $wide:ty),*) => {$(
        impl ConstantValue for $scalar {
            fn set_in(self, specialization: Specialization, first_id: u32) -> Specialization {
                specialization.set(first_id, &<$wide>::from(self).to_ne_bytes())
            }
        }
    )*};
}
constant_values!(bool => u32, u8 => u32, u16 => u32, u32 => u32, u64 => u64, i8 => i32, i16 => i32, i32 => i32, i64 => i64, f32 => f32);

impl<T: ConstantValue + Copy, const N: usize> ConstantValue for [T; N] {
    fn set_in(self, specialization: Specialization, first_id: u32) -> Specialization {
        self.iter().zip(first_id..).fold(specialization, |so_far, (&component, id)| component.set_in(so_far, id))
    }
}

impl<T: ConstantValue> ConstantValue for Option<T> {
    fn set_in(self, specialization: Specialization, first_id: u32) -> Specialization {
        match self {
            Some(value) => value.set_in(specialization, first_id),
            None => specialization.set(first_id + DEFINED_COMPONENT, &0_u32.to_ne_bytes()),
        }
    }
}
