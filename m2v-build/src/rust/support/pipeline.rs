//! The part of the generated file's support that checks a pipeline's stage against its shader and its device.

use ::core::fmt;
use ::core::ops::RangeInclusive;

use super::{
    Constant, Dispatch, DispatchError, Kernel, Limit, MatrixShape, Shader, Specialization, SpecializationEntry,
    first_id_of,
};
use crate::rust::numbers::*;

// BEGIN GENERATED CODE

/// What a device offers. Start from [`MINIMUM`](Self::MINIMUM), and fill in what you have asked the device.
///
/// For a mesh or object function, the limits on threadgroups are those of its stage, such as `maxMeshWorkGroupSize`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceSupport<'a> {
    /// The name of each `Feature` and `Property` that it has.
    pub names: &'a [&'a str],
    /// `minSubgroupSize..=maxSubgroupSize`.
    pub subgroup_sizes: RangeInclusive<u32>,
    /// `subgroupSupportedOperations`.
    pub subgroup_operations: u32,
    /// `subgroupSupportedStages`.
    pub subgroup_stages: u32,
    /// `requiredSubgroupSizeStages`.
    pub subgroup_size_stages: u32,
    /// `maxComputeWorkGroupCount`.
    pub max_group_count: [u32; 3],
    /// `maxComputeWorkGroupSize`.
    pub max_group_size: [u32; 3],
    /// `maxComputeWorkGroupInvocations`.
    pub max_group_threads: u32,
    /// `maxComputeSharedMemorySize`.
    pub max_shared_bytes: u32,
    /// `maxStorageBufferRange`.
    pub max_buffer_range: u32,
    /// Its other limits. One that is not listed is not checked.
    pub limits: &'a [(Limit, i64)],
    /// The products of its cooperative matrices that have subgroup scope and no saturation.
    pub matrix_shapes: &'a [MatrixShape],
}

impl DeviceSupport<'_> {
    /// What every device offers, from the table "Required Limits" of Vulkan's specification.
    pub const MINIMUM: Self = Self {
        names: &[],
        subgroup_sizes: 0..=0,
        subgroup_operations: 0x1,
        subgroup_stages: 0x20,
        subgroup_size_stages: 0,
        max_group_count: [65535; 3],
        max_group_size: [128, 128, 64],
        max_group_threads: 128,
        max_shared_bytes: 16384,
        max_buffer_range: 1 << 27,
        limits: &[
            (Limit::MAX_PUSH_CONSTANTS_SIZE, 128),
            (Limit::MAX_PER_STAGE_DESCRIPTOR_STORAGE_BUFFERS, 4),
            (Limit::MAX_PER_STAGE_DESCRIPTOR_SAMPLED_IMAGES, 16),
            (Limit::MAX_PER_STAGE_DESCRIPTOR_STORAGE_IMAGES, 4),
            (Limit::MAX_PER_STAGE_DESCRIPTOR_SAMPLERS, 16),
        ],
        matrix_shapes: &[],
    };

    /// The range with which to bind `bytes` of a buffer: they are rounded up to 16, and a module reaches less than 2 GiB.
    pub fn buffer_range(&self, bytes: u64) -> Result<u64, LimitError> {
        let range = bytes.max(1).checked_next_multiple_of(BUFFER_ALIGNMENT.into()).unwrap_or(u64::MAX);
        within("maxStorageBufferRange", range, self.max_buffer_range.min(i32::MAX as u32)).map(|()| range)
    }
}

/// One of the device's limits does not reach far enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LimitError {
    /// Its name in Vulkan.
    pub limit: &'static str,
    /// What it would have to be.
    pub needed: i64,
    /// What it is.
    pub offered: i64,
}

fn within(limit: &'static str, needed: u64, offered: u32) -> Result<(), LimitError> {
    if needed <= u64::from(offered) {
        return Ok(());
    }
    Err(LimitError { limit, needed: needed.min(i64::MAX as u64) as i64, offered: offered.into() })
}

impl fmt::Display for LimitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { limit, needed, offered } = self;
        write!(
            f,
            "this needs `{limit}` to be {needed}, not {offered}",
            limit = limit,
            needed = needed,
            offered = offered
        )
    }
}

impl ::core::error::Error for LimitError {}

/// Something of a pipeline's state that only the host knows, and that a module takes from its [`Specialization`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PipelineState {
    /// Set by `threads_per_threadgroup`.
    ThreadsPerThreadgroup,
    /// Set by `threadgroup_length`, for this index.
    ThreadgroupLength(u32),
    /// Set by `amplification_count`.
    AmplificationCount,
    /// Set by `imageblock_row`, which is 0 for a kernel that is no tile function.
    ImageblockRow,
    /// Set by `layer_count`.
    LayerCount,
    /// Set by `viewport_count`.
    ViewportCount,
    /// Set by `attribute`, for this index.
    Attribute(u32),
    /// Set by `texture_lacks_alpha`, for this index.
    TextureLacksAlpha(u32),
}

impl PipelineState {
    /// Its first specialization constant, the method that sets it, and that method's index.
    fn describe(self) -> (u32, &'static str, Option<u32>) {
        match self {
            Self::ThreadsPerThreadgroup => (THREADGROUP_SIZE_ID, "threads_per_threadgroup", None),
            Self::ThreadgroupLength(index) => (THREADGROUP_LENGTH_ID + index, "threadgroup_length", Some(index)),
            Self::AmplificationCount => (AMPLIFICATION_COUNT_ID, "amplification_count", None),
            Self::ImageblockRow => (IMAGEBLOCK_ROW_ID, "imageblock_row", None),
            Self::LayerCount => (LAYER_COUNT_ID, "layer_count", None),
            Self::ViewportCount => (VIEWPORT_COUNT_ID, "viewport_count", None),
            Self::Attribute(index) => (ATTRIBUTE_LAYOUT_ID + 4 * index, "attribute", Some(index)),
            Self::TextureLacksAlpha(index) => (LACKS_ALPHA_ID + index, "texture_lacks_alpha", Some(index)),
        }
    }
}

/// Why a shader cannot be specialized as asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecializeError {
    /// The shader needs this, and it was not set.
    Unset(PipelineState),
    /// Metal demands a value for the function constant of this name.
    UnsetConstant(&'static str),
    /// The value for the function constant of this name has the wrong width or number of components.
    WrongConstant(&'static str),
    /// The settings fixed the `threadgroup` argument of this index at fewer bytes.
    FixedLength(u32),
    /// The kernel cannot run in such a threadgroup.
    Threadgroup(DispatchError),
    /// The device cannot run it.
    Limit(LimitError),
}

impl From<LimitError> for SpecializeError {
    fn from(error: LimitError) -> Self {
        Self::Limit(error)
    }
}

impl fmt::Display for SpecializeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unset(state) => {
                let (_, method, index) = state.describe();
                write!(f, "the shader needs `Specialization::{method}`", method = method)?;
                index.map_or(Ok(()), |index| write!(f, " for index {index}", index = index))
            }
            Self::UnsetConstant(name) => write!(f, "the function constant `{name}` needs a value", name = name),
            Self::WrongConstant(name) => write!(f, "the function constant `{name}` has another type", name = name),
            Self::FixedLength(index) => {
                write!(f, "the kernel was built with a shorter threadgroup({index})", index = index)
            }
            Self::Threadgroup(error) => fmt::Display::fmt(&error, f),
            Self::Limit(error) => fmt::Display::fmt(&error, f),
        }
    }
}

impl ::core::error::Error for SpecializeError {}

/// One stage of a pipeline: a shader, with all that it needs to be told. [`Shader::specialize`] makes it.
#[derive(Clone, Debug)]
pub struct Specialized<'a> {
    shader: &'a Shader,
    specialization: Specialization,
    max_group_count: [u32; 3],
}

impl Shader {
    /// The fastest form that a device can run.
    pub fn for_device(&self, device: &DeviceSupport<'_>) -> &Self {
        let suits = |form: &&Self| {
            let needs = &form.requires;
            let mut names = needs
                .features
                .iter()
                .map(|feature| feature.0)
                .chain(needs.properties.iter().map(|property| property.0));
            names.all(|name| device.names.contains(&name))
                && needs.subgroup_operations & !device.subgroup_operations == 0
                && needs.subgroup_stages & !device.subgroup_stages == 0
                && needs.subgroup_size_stages & !device.subgroup_size_stages == 0
                && device.subgroup_sizes.contains(&needs.subgroup_size.unwrap_or(SIMD_LANES))
                && needs.matrix_shapes.iter().all(|shape| device.matrix_shapes.contains(shape))
        };
        self.forms().find(suits).unwrap_or(self)
    }

    /// Checks that `specialization` sets all that the shader needs, and that the result is within the device's limits.
    pub fn specialize(
        &self,
        mut specialization: Specialization,
        device: &DeviceSupport<'_>,
    ) -> Result<Specialized<'_>, SpecializeError> {
        if let Some(kernel) = &self.kernel {
            specialization = specialization.with_fixed(kernel)?;
        }
        let lengths = self.kernel.iter().flat_map(|kernel| kernel.threadgroup_arguments);
        let of_kernel = self.kernel.iter().map(|_| PipelineState::ThreadsPerThreadgroup);
        let of_kernel = of_kernel.chain(lengths.map(|argument| PipelineState::ThreadgroupLength(argument.1)));
        let mut needed = of_kernel.chain(self.state.iter().copied());
        if let Some(state) = needed.find(|state| !specialization.sets(*state, self)) {
            return Err(SpecializeError::Unset(state));
        }
        self.constants.iter().try_for_each(|constant| specialization.check_constant(constant))?;
        let mut threads = 0;
        if let Some(kernel) = &self.kernel {
            self.kernel_for(specialization.threads()).map_err(SpecializeError::Threadgroup)?;
            threads = specialization.check_threadgroup(kernel, device)?;
        }
        for need in self.requires.limits {
            let needed = need.per_threads.map_or(need.value, |step| need.value * i64::from(threads.div_ceil(step)));
            for &(Limit(limit), offered) in device.limits.iter().filter(|known| known.0 == need.limit) {
                let is_minimum = limit.starts_with("min");
                if (is_minimum && offered > needed) || (!is_minimum && offered < needed) {
                    return Err(LimitError { limit, needed, offered }.into());
                }
            }
        }
        Ok(Specialized { shader: self, specialization, max_group_count: device.max_group_count })
    }
}

impl Specialization {
    /// Adds the sizes that the settings fixed.
    fn with_fixed(mut self, kernel: &Kernel) -> Result<Self, SpecializeError> {
        if let (Some(size), None) = (kernel.threadgroup, self.size_of(THREADGROUP_SIZE_ID)) {
            self = self.threads_per_threadgroup(size);
        }
        for &(index, bytes) in kernel.fixed_lengths {
            if self.word(THREADGROUP_LENGTH_ID + index) > bytes {
                return Err(SpecializeError::FixedLength(index));
            }
            self = self.threadgroup_length(index, bytes);
        }
        Ok(self)
    }

    fn size_of(&self, constant_id: u32) -> Option<usize> {
        self.entries().iter().find(|entry| entry.constant_id == constant_id).map(|entry| entry.size)
    }

    /// A module takes a count of zero for one that was not given. Only a kernel can do without an imageblock's row.
    fn sets(&self, state: PipelineState, shader: &Shader) -> bool {
        let (constant_id, ..) = state.describe();
        let may_be_zero = match state {
            PipelineState::AmplificationCount | PipelineState::LayerCount | PipelineState::ViewportCount => false,
            PipelineState::ImageblockRow => shader.kernel.is_some(),
            _ => true,
        };
        self.size_of(constant_id).is_some() && (may_be_zero || self.word(constant_id) != 0)
    }

    /// Zero if it is not set.
    fn word(&self, constant_id: u32) -> u32 {
        let slot = self.entries().iter().position(|entry| entry.constant_id == constant_id);
        slot.map_or(0, |slot| u32::from_ne_bytes(::core::array::from_fn(|byte| self.values[slot][byte])))
    }

    fn threads(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.word(THREADGROUP_SIZE_ID + axis))
    }

    fn check_constant(&self, constant: &Constant) -> Result<(), SpecializeError> {
        let first = first_id_of(constant.index);
        let bytes = if constant.scalar.0.ends_with("64") { 8 } else { 4 };
        let fits =
            |component: u32| self.size_of(first + component) == (component < constant.components).then_some(bytes);
        match self.word(first + DEFINED_COMPONENT) {
            0 if constant.required => Err(SpecializeError::UnsetConstant(constant.name)),
            1.. if !(0..4).all(fits) => Err(SpecializeError::WrongConstant(constant.name)),
            _ => Ok(()),
        }
    }

    /// Gives the number of threads.
    fn check_threadgroup(&self, kernel: &Kernel, device: &DeviceSupport<'_>) -> Result<u32, LimitError> {
        let size = self.threads().map(u64::from);
        (0..3).try_for_each(|axis| within("maxComputeWorkGroupSize", size[axis], device.max_group_size[axis]))?;
        let threads = (size[0] * size[1]).saturating_mul(size[2]);
        within("maxComputeWorkGroupInvocations", threads, device.max_group_threads)?;

        // An imageblock has the threadgroup's size unless it is given another.
        let side = |axis: usize| match self.word(IMAGEBLOCK_SIZE_ID + axis as u32) {
            0 => size[axis],
            given => u64::from(given),
        };
        let imageblock = (side(0) * side(1)).saturating_mul(kernel.shared_bytes_per_pixel.into());
        let per_thread =
            threads.next_multiple_of(SIMD_LANES.into()).saturating_mul(kernel.shared_bytes_per_thread.into());
        let lengths = kernel
            .threadgroup_arguments
            .iter()
            .map(|argument| u64::from(self.word(THREADGROUP_LENGTH_ID + argument.1)));
        let shared = lengths.chain([imageblock, per_thread]).fold(kernel.shared_bytes.into(), u64::saturating_add);
        within("maxComputeSharedMemorySize", shared, device.max_shared_bytes).map(|()| threads as u32)
    }
}

impl<'a> Specialized<'a> {
    /// The shader.
    pub fn shader(&self) -> &'a Shader {
        self.shader
    }

    /// For `pMapEntries`.
    pub fn entries(&self) -> &[SpecializationEntry] {
        self.specialization.entries()
    }

    /// For `pData`.
    pub fn data(&self) -> &[u8] {
        self.specialization.data()
    }

    /// Metal's `dispatchThreads`: a grid of `threads`, whose last threadgroups may be partial.
    pub fn dispatch_threads(&self, threads: [u32; 3]) -> Result<Dispatch, DispatchError> {
        self.limit(self.shader.dispatch_threads(threads, self.specialization.threads())?)
    }

    /// Metal's `dispatchThreadgroups`: a grid of whole `threadgroups`. For a mesh or object function it is
    /// `drawMeshThreadgroups`.
    pub fn dispatch_threadgroups(&self, threadgroups: [u32; 3]) -> Result<Dispatch, DispatchError> {
        self.limit(self.shader.dispatch_threadgroups(threadgroups, self.specialization.threads())?)
    }

    fn limit(&self, dispatch: Dispatch) -> Result<Dispatch, DispatchError> {
        let counts = dispatch.group_count;
        let most = self.max_group_count;
        let verdict = (0..3).try_for_each(|axis| within("maxComputeWorkGroupCount", counts[axis].into(), most[axis]));
        verdict.map(|()| dispatch).map_err(DispatchError::Limit)
    }
}
