//! Why a run gave no result.

use std::fmt;
use std::time::Duration;

use ash::vk;
use m2v_core::Feature;
use m2v_core::reflect::{Limit, MatrixShape, Property, Stage};

use super::Place;

/// Why a device could not be opened, or a run gave no result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader could not be loaded, in the system's words.
    NoLoader(String),
    /// No driver offers a device that can compute.
    NoDevice,
    /// Validation was asked for, and the layer is not installed.
    NoValidationLayer,
    /// The module is for wgpu, and this crate was built without its feature `wgpu`.
    NoWgpu,
    /// What wgpu objects to.
    Wgpu(String),
    /// The device cannot run this module or launch.
    Unmet(Unmet),
    /// The launch does not fit the module's reflection.
    Launch(LaunchError),
    /// What the validation layer said.
    Validation(Vec<String>),
    /// The device was still at work after this long.
    Timeout(Duration),
    /// A Vulkan command failed.
    Vulkan {
        /// The command's name.
        command: &'static str,
        /// The `VkResult`.
        code: i32,
    },
}

/// Something that the device lacks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unmet {
    /// Vulkan 1.`n`.
    MinorVersion(u32),
    /// A feature.
    Feature(Feature),
    /// A device extension.
    Extension(String),
    /// A property.
    Property(Property),
    /// These `VkSubgroupFeatureFlags`, in the module's stage.
    SubgroupOperations(u32),
    /// Subgroups of this size.
    SubgroupSize(u32),
    /// A limit that reaches this value, which reflection lists.
    ReflectedLimit(Limit, i64),
    /// Something that wgpu or its adapter lacks, as a noun.
    Wgpu(String),
    /// A product of cooperative matrices.
    MatrixShape(MatrixShape),
    /// Timestamp queries.
    Timestamps,
    /// Room under one of its limits.
    Limit {
        /// The member of `VkPhysicalDeviceLimits`.
        name: &'static str,
        /// What the run needs.
        needed: u64,
        /// What the device allows.
        limit: u64,
    },
}

/// How a launch breaks the rules that reflection gives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaunchError {
    /// A function of this stage cannot stand here.
    Stage(Stage),
    /// The threadgroup is empty, too large for the kernel, not of its multiple, or not the one that is fixed in it.
    ThreadgroupSize([u32; 3]),
    /// The kernel demands whole threadgroups.
    PartialThreadgroups,
    /// `threadgroup(n)` has no length.
    NoThreadgroupLength(u32),
    /// This place is outside every buffer.
    Outside(Place),
    /// This slot's offset is one that only the `buffer_offsets` option allows.
    Misaligned(u32),
    /// The value does not fit the function constant with this name.
    Constant(String),
    /// Nothing is given for the binding with this name.
    Unbound(String),
    /// A texture's bytes do not fit its size and format.
    TextureLength {
        /// The length of its bytes.
        given: usize,
        /// The length that they must have.
        needed: usize,
    },
}

impl From<Unmet> for Error {
    fn from(unmet: Unmet) -> Self {
        Self::Unmet(unmet)
    }
}

impl From<LaunchError> for Error {
    fn from(error: LaunchError) -> Self {
        Self::Launch(error)
    }
}

impl Unmet {
    pub(super) fn unless_within(name: &'static str, needed: u64, limit: u32) -> Result<(), Self> {
        if needed > limit.into() { Err(Self::Limit { name, needed, limit: limit.into() }) } else { Ok(()) }
    }
}

/// Names the command that a `VkResult` came from.
pub(super) trait During<T> {
    fn during(self, command: &'static str) -> Result<T, Error>;
}

impl<T> During<T> for Result<T, vk::Result> {
    fn during(self, command: &'static str) -> Result<T, Error> {
        self.map_err(|result| Error::Vulkan { command, code: result.as_raw() })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoLoader(cause) => write!(f, "there is no Vulkan loader: {cause}"),
            Self::NoDevice => f.write_str("there is no Vulkan device"),
            Self::NoValidationLayer => f.write_str("the Khronos validation layer is not installed"),
            Self::NoWgpu => f.write_str("running a module for wgpu needs a build with the feature `wgpu`"),
            Self::Wgpu(message) => write!(f, "wgpu objects: {message}"),
            Self::Unmet(unmet) => write!(f, "the device lacks {unmet}"),
            Self::Launch(error) => error.fmt(f),
            Self::Validation(messages) => write!(f, "the validation layer objects: {}", messages.join("\n")),
            Self::Timeout(time) => write!(f, "the device gave no result in {time:?}"),
            Self::Vulkan { command, code } => write!(f, "{command} failed: {:?}", vk::Result::from_raw(*code)),
        }
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MinorVersion(minor) => write!(f, "Vulkan 1.{minor}"),
            Self::Feature(feature) => write!(f, "the feature {}", feature.name()),
            Self::Extension(name) => write!(f, "the extension {name}"),
            Self::Property(property) => write!(f, "the property {}", property.name()),
            Self::SubgroupOperations(flags) => {
                write!(f, "the subgroup operations {:?}", vk::SubgroupFeatureFlags::from_raw(*flags))
            }
            Self::SubgroupSize(size) => write!(f, "subgroups of {size} lanes"),
            Self::ReflectedLimit(limit, value) => write!(f, "a {} of {value}", limit.name()),
            Self::Wgpu(what) => write!(f, "{what}, through wgpu"),
            Self::MatrixShape(MatrixShape { m, n, k, factors, .. }) => {
                write!(f, "cooperative matrices of {m}x{n}x{k} {}", factors.name())
            }
            Self::Timestamps => f.write_str("timestamp queries"),
            Self::Limit { name, needed, limit } => write!(f, "a {name} of {needed}; it has {limit}"),
        }
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stage(stage) => write!(f, "a {} function cannot be run this way", stage.name()),
            Self::ThreadgroupSize([x, y, z]) => write!(f, "the kernel cannot run in threadgroups of {x}x{y}x{z}"),
            Self::PartialThreadgroups => f.write_str("the kernel needs a grid of whole threadgroups"),
            Self::NoThreadgroupLength(index) => write!(f, "threadgroup({index}) has no length"),
            Self::Outside(Place { buffer, offset }) => write!(f, "there is no byte {offset} of buffer {buffer}"),
            Self::Misaligned(slot) => write!(f, "the offset of buffer({slot}) needs the `buffer_offsets` option"),
            Self::Constant(name) => write!(f, "the value does not fit function constant `{name}`"),
            Self::TextureLength { given, needed } => write!(f, "a texture of {needed} bytes is given {given}"),
            Self::Unbound(name) => write!(f, "nothing is bound to `{name}`"),
        }
    }
}

impl std::error::Error for Error {}
