//! What can go wrong.

use std::fmt;

use crate::description::{MatrixShape, Scalar, Slot, Stage, State};

/// A result of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// The result of checking what is bound to an argument.
pub(crate) type Suits<T> = std::result::Result<T, Fault>;

/// A failure, and the shader that it concerns. Nothing has been recorded for the call that gave it.
#[derive(Clone, PartialEq)]
pub struct Error(Box<(Option<String>, ErrorKind)>);

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.1
    }

    /// The function's name in Metal.
    pub fn shader(&self) -> Option<&str> {
        self.0.0.as_deref()
    }

    pub(crate) fn of(mut self, shader: &str) -> Self {
        self.0.0.get_or_insert_with(|| shader.to_owned());
        self
    }
}

/// The kinds of [`Error`]. Features, properties, extensions and limits have their names in the API's specification.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ErrorKind {
    /// The device's Vulkan is older than 1.`minor`.
    MissingVersion { minor: u32 },
    /// The device lacks this feature.
    MissingFeature(String),
    /// The device lacks this extension.
    MissingExtension(String),
    /// The device lacks this property, or some flags of it.
    MissingProperty(String),
    /// The device has no subgroups of this size.
    MissingSubgroupSize(u32),
    /// The device's matrix units lack this product.
    MissingMatrixShape(MatrixShape),
    /// The device has this feature or extension, but was not opened with it.
    NotEnabled(String),
    /// One of the device's limits does not reach far enough.
    Limit { limit: String, needed: i64, offered: i64 },

    /// Metal demands a value for the function constant of this name.
    MissingConstant(String),
    /// The value does not fit the function constant.
    WrongConstant { name: String, scalar: Scalar, components: u32 },
    /// The shader must be told this.
    MissingState(State),

    /// The function uses this argument, and nothing is bound to it.
    MissingArgument { name: String, slot: Slot },
    /// The function uses no argument of this name and kind.
    UnknownArgument(String),
    /// Metal's table is not that long.
    NoSuchSlot(Slot),
    /// What is bound does not suit the argument.
    WrongArgument { name: String, slot: Slot, fault: Fault },
    /// The function takes textures, samplers or per-primitive data from a heap, and none was set.
    MissingHeap,

    /// The shader was built for another `target`: for wgpu where Vulkan is used, or the reverse.
    WrongTarget,
    /// A shader of this stage does not belong here.
    WrongStage(Stage),
    /// The pipeline lacks this stage.
    MissingStage(Stage),
    /// The stage before the fragment function does not give the varying of this name.
    MissingVarying(String),

    /// The threadgroup has no threads.
    EmptyThreadgroup,
    /// The function allows at most this many threads in a threadgroup.
    TooManyThreads(u32),
    /// The threads of a threadgroup must be a multiple of this.
    NotAMultiple(u32),
    /// The settings fixed the threadgroup at this other size.
    FixedThreadgroup([u32; 3]),
    /// The settings fixed `threadgroup(index)` at this lesser length.
    FixedLength { index: u32, bytes: u32 },
    /// The grid ends in a partial threadgroup, and every form of the kernel needs whole ones.
    PartialThreadgroup,
    /// The counts of an indirect dispatch are not within their buffer, at a multiple of 4 bytes.
    WrongIndirect(Fault),

    /// Scratch memory in a buffer of yours has run out.
    ScratchFull,
    /// A call of Vulkan's failed.
    #[cfg(feature = "ash")]
    Vulkan { call: &'static str, result: ash::vk::Result },

    /// The library has no function of that name.
    NoSuchFunction,
    /// The library cannot be read, or the function cannot be translated.
    #[cfg(feature = "core")]
    Translation(m2v_core::Error),
    /// The source does not compile.
    #[cfg(feature = "msl")]
    Source(m2v_msl::Errors),
}

/// Why something does not suit the argument that it is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Fault {
    /// It is another kind of thing, such as a buffer for an acceleration structure.
    Kind,
    /// The argument is a single value of `expected` bytes.
    Size { expected: u64, given: u64 },
    /// The bytes are no whole number of the argument's elements.
    PartialElement { element: u64, given: u64 },
    /// The function writes to the argument, so it needs a buffer rather than bytes.
    Written,
    /// The offset or the slice lies past the end of the buffer.
    Outside,
    /// The offset is no multiple of the size of the argument's numbers.
    Misaligned { offset: u64, alignment: u64 },
    /// A descriptor cannot start at this offset, and the shader was built without `buffer-offsets`.
    NeedsBufferOffsets { offset: u64, alignment: u64 },
    /// More of the buffer follows the offset than one descriptor can reach.
    TooLong { bytes: u64, limit: u64 },
    /// The bound range, rounded up to a multiple, passes the end of the buffer.
    Unpadded { size: u64, multiple: u64 },
    /// The buffer or texture of wgpu's was made without this usage.
    Usage(&'static str),
    /// For wgpu, the buffer is also bound to another argument, and only one of the two is writable.
    Aliased,
    /// The function takes the addresses of its buffers, and this one has none.
    NeedsAddress,
    /// The texture has another type of view, or one sample where it needs several, or the reverse.
    ViewType,
    /// The format has another kind of texel than this, or is not the one that the function needs.
    Format(Scalar),
    /// The pipeline was told otherwise about the alpha of the texture's format.
    Alpha,
    /// A writable texture is not in the general layout.
    Layout,
    /// The sampler must compare exactly if this is true.
    Comparison(bool),
    /// The sampler has pixel coordinates.
    PixelCoordinates,
    /// It is nil or unset, and the device has no null descriptors.
    NeedsNullDescriptor,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Kind => f.write_str("it takes another kind of resource"),
            Self::Size { expected, given } => write!(f, "it takes {expected} bytes, and was given {given}"),
            Self::PartialElement { element, given } => {
                write!(f, "it takes elements of {element} bytes, and was given {given} bytes")
            }
            Self::Written => f.write_str("the function writes to it, so it needs a buffer rather than bytes"),
            Self::Outside => f.write_str("the offset or the slice lies past the end of the buffer"),
            Self::Misaligned { offset, alignment } => write!(f, "the offset {offset} is no multiple of {alignment}"),
            Self::NeedsBufferOffsets { offset, alignment } => {
                write!(f, "the offset {offset} is no multiple of {alignment}, which needs the setting `buffer-offsets`")
            }
            Self::TooLong { bytes, limit } => {
                write!(f, "it reaches {bytes} bytes, and one binding may reach {limit}: bind a slice of the buffer")
            }
            Self::Unpadded { size, multiple } => {
                write!(f, "the buffer's size, {size}, must be rounded up to a multiple of {multiple}")
            }
            Self::Usage(usage) => write!(f, "it needs the usage {usage}"),
            Self::Aliased => {
                f.write_str("wgpu binds one buffer as both writable and read-only only with the setting `in-place`")
            }
            Self::NeedsAddress => f.write_str("the function takes its address, so the buffer needs `with_address`"),
            Self::ViewType => f.write_str("the texture has another type of view, or another number of samples"),
            Self::Format(scalar) => write!(f, "the format is not one of the {} formats that it takes", scalar.name()),
            Self::Alpha => f.write_str("the texture's format contradicts `texture_lacks_alpha`"),
            Self::Layout => f.write_str("a writable texture must be in the layout GENERAL"),
            Self::Comparison(compares) => write!(f, "the sampler's `compareEnable` must be {compares}"),
            Self::PixelCoordinates => f.write_str("the sampler must have normalised coordinates"),
            Self::NeedsNullDescriptor => f.write_str("without `nullDescriptor`, something must be bound to it"),
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingVersion { minor } => write!(f, "the device lacks Vulkan 1.{minor}"),
            Self::MissingFeature(name) => write!(f, "the device lacks the feature {}", Name(name)),
            Self::MissingExtension(name) => write!(f, "the device lacks the extension {}", Name(name)),
            Self::MissingProperty(name) => write!(f, "the device lacks what is needed of the property {}", Name(name)),
            Self::MissingSubgroupSize(size) => {
                write!(f, "the device has no subgroups of {size}: see its `minSubgroupSize` and `maxSubgroupSize`")
            }
            Self::MissingMatrixShape(MatrixShape { m, n, k, factors, sums }) => write!(
                f,
                "the device has no cooperative matrices of {m}x{n}x{k} whose factors are of the `VkComponentTypeKHR` \
                 {factors} and whose sums are of {sums}"
            ),
            Self::NotEnabled(name) => {
                write!(f, "{} is not enabled: list this shader when the device is opened", Name(name))
            }
            Self::Limit { limit, needed, offered } => {
                write!(f, "this needs the device's {} to be {needed}, not {offered}", Name(limit))
            }
            Self::MissingConstant(name) => write!(f, "the function constant {} needs a value", Name(name)),
            Self::WrongConstant { name, scalar, components } => {
                write!(f, "the function constant {} takes {components} x {}", Name(name), scalar.name())
            }
            Self::MissingState(state) => write!(f, "it needs `{state}`"),
            Self::MissingArgument { name, slot } => write!(f, "nothing is bound to {}, which is {slot}", Name(name)),
            Self::UnknownArgument(name) => write!(f, "it uses no argument {} of that kind", Name(name)),
            Self::NoSuchSlot(slot) => write!(f, "Metal has no {slot}"),
            Self::WrongArgument { name, slot, fault } => write!(f, "{}, which is {slot}: {fault}", Name(name)),
            Self::MissingHeap => f.write_str("it uses the heap in descriptor set 3, which `set_heap` must give"),
            Self::WrongTarget => f.write_str("it was built with another setting of `target`"),
            Self::WrongStage(stage) => write!(f, "a shader of the stage {stage:?} does not belong here"),
            Self::MissingStage(stage) => write!(f, "the pipeline needs the stage {stage:?}"),
            Self::MissingVarying(name) => {
                write!(f, "the stage before it does not give {}, or the two were not linked together", Name(name))
            }
            Self::EmptyThreadgroup => f.write_str("the threadgroup has no threads"),
            Self::TooManyThreads(most) => write!(f, "it allows at most {most} threads per threadgroup"),
            Self::NotAMultiple(step) => write!(f, "the threads per threadgroup must be a multiple of {step}"),
            Self::FixedThreadgroup(size) => write!(f, "it was built for threadgroups of {size:?}"),
            Self::FixedLength { index, bytes } => write!(f, "it was built with {bytes} bytes for threadgroup({index})"),
            Self::PartialThreadgroup => {
                f.write_str("it needs a grid of whole threadgroups, unless it is built with `simd = \"emulated\"`")
            }
            Self::WrongIndirect(fault) => write!(f, "the counts of the indirect dispatch: {fault}"),
            Self::ScratchFull => f.write_str("the scratch buffer is full"),
            #[cfg(feature = "ash")]
            Self::Vulkan { call, result } => write!(f, "{call} failed with {result:?}"),
            Self::NoSuchFunction => f.write_str("the library has no such function"),
            #[cfg(feature = "core")]
            Self::Translation(error) => error.fmt(f),
            #[cfg(feature = "msl")]
            Self::Source(errors) => errors.fmt(f),
        }
    }
}

/// A name from a shader, which may hold anything.
struct Name<'a>(&'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.0.escape_debug())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(shader) = self.shader() {
            write!(f, "{}: ", Name(shader))?;
        }
        self.kind().fmt(f)
    }
}

/// `unwrap` and a failing `main` show this, so it has the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.kind())
    }
}

impl std::error::Error for Error {}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new((None, kind)))
    }
}

#[cfg(feature = "core")]
impl From<m2v_core::Error> for Error {
    fn from(error: m2v_core::Error) -> Self {
        Self(Box::new((error.function().map(str::to_owned), ErrorKind::Translation(error))))
    }
}

#[cfg(feature = "msl")]
impl From<m2v_msl::Errors> for Error {
    fn from(errors: m2v_msl::Errors) -> Self {
        ErrorKind::Source(errors).into()
    }
}

/// Fails unless a maximum is at least `needed`.
pub(crate) fn within(limit: &str, needed: u64, offered: u64) -> Result<()> {
    if needed <= offered {
        return Ok(());
    }
    let [needed, offered] = [needed, offered].map(|number| i64::try_from(number).unwrap_or(i64::MAX));
    Err(ErrorKind::Limit { limit: limit.to_owned(), needed, offered }.into())
}
