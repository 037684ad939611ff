//! What an argument or a result is for. Each role stands for an attribute in Metal, such as `[[buffer(n)]]`.
//!
//! The reader does not check that a role suits the function's stage. The `interface` pass does, for those in use.

use super::{Argument, Number, Position};
use crate::ir::Space;
use crate::metal::{AccelerationStructure, DataType, ScalarType, Texture, Topology};

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// A `device`, `constant` or `threadgroup` pointer, argument buffers included.
    Buffer {
        slot: Number,
        space: Space,
        element: DataType,
        /// The bytes of a single value, which is an argument declared as a reference.
        size: Option<u32>,
        /// That of the widest number in the element, or else the element's own.
        alignment: u32,
        /// Whether the compiler takes it to overlap no other buffer that is written.
        no_alias: bool,
    },
    Position(Position),
    Handle(DeclaredHandle),
    /// `count` tables from `slot` on. Linking turns a single one into a buffer.
    VisibleFunctionTable {
        slot: Number,
        count: Number,
    },
    IntersectionFunctionTable,
    Input(BuiltInInput),
    Output(BuiltInOutput),
    /// A result of a vertex function, or an argument of a fragment function.
    Varying(DeclaredVarying),
    /// `[[attribute(location)]]`.
    Attribute {
        source: AttributeSource,
        location: Number,
    },
    /// `[[color(attachment), index(blend_index)]]`. As an argument it is what the attachment holds.
    Color {
        attachment: Number,
        blend_index: Number,
    },
    Mesh(DeclaredMesh),
    /// A varying among the members of a mesh. The code sets it by its slot, which vertices and primitives count apart.
    MeshData {
        rate: MeshRate,
        slot: Number,
        varying: DeclaredVarying,
    },
    /// The members of a patch's control points.
    ControlPoints(Vec<Argument>),
    /// What an object function hands to its mesh functions.
    Payload(DataType),
    /// A kernel's `imageblock`.
    Imageblock(ImageblockLayout),
    /// A fragment function's own pixel of an explicit imageblock, as an argument or a result.
    ImageblockData(DataType),
    Unknown,
}

/// A texture, sampler or acceleration structure, or an array of them.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredHandle {
    pub kind: HandleKind,
    pub slot: Number,
    pub count: Number,
    /// Whether its type is an array, which it can be with a count of 1.
    pub is_array: bool,
    /// Whether it is in a raster order group.
    pub is_ordered: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum HandleKind {
    Texture {
        /// It is `None` for a type of texture that the reader does not know.
        texture: Option<Texture>,
        is_writable: bool,
    },
    Sampler,
    AccelerationStructure(AccelerationStructure),
}

/// An argument that the pipeline supplies. Each is named after its Metal attribute, unless a comment gives that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltInInput {
    VertexId,
    InstanceId,
    BaseVertex,
    BaseInstance,
    AmplificationId,
    AmplificationCount,
    PatchId,
    PositionInPatch,
    GridOrigin,
    GridSize,
    /// `[[position]]`.
    FragmentPosition,
    PointCoord,
    BarycentricCoord(Interpolation),
    FrontFacing,
    PrimitiveId,
    SampleId,
    SampleMask,
    /// `[[render_target_array_index]]`.
    Layer,
    /// `[[viewport_array_index]]`.
    Viewport,
}

/// A result, or a member of a mesh, that the pipeline consumes. They are named as [`BuiltInInput`]s are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltInOutput {
    Position { is_invariant: bool },
    PointSize,
    ClipDistance { count: Number },
    Layer,
    Viewport,
    Depth(DepthPromise),
    Stencil,
    SampleMask,
    PrimitiveId,
    PrimitiveCulled,
}

/// How the depth that a fragment function gives compares with the rasterised one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthPromise {
    Any,
    Greater,
    Less,
}

/// A value that passes from a vertex or mesh function to a fragment function.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredVarying {
    /// What Metal matches an output and an input by, such as `user(uv)`.
    pub key: String,
    /// Only that of the fragment function counts.
    pub interpolation: Interpolation,
    /// Whether it is an `interpolant`, for which the code chooses where to interpolate.
    pub is_interpolant: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interpolation {
    pub sampling: Sampling,
    pub mode: InterpolationMode,
}

/// Where in the pixel a varying is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sampling {
    #[default]
    Centre,
    Centroid,
    Sample,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InterpolationMode {
    #[default]
    Perspective,
    NoPerspective,
    Flat,
}

/// What an attribute has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeSource {
    Vertex,
    /// A thread of a kernel with `[[stage_in]]`.
    Thread,
    Patch,
    ControlPoint,
}

/// The template arguments of a `mesh`.
#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredMesh {
    pub topology: Topology,
    pub max_vertices: u32,
    pub max_primitives: u32,
    /// The members of a vertex, and then those of a primitive.
    pub members: Vec<Argument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MeshRate {
    PerVertex,
    PerPrimitive,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ImageblockLayout {
    /// The imageblock is memory of its own, with pixels of this type.
    Explicit(DataType),
    /// The imageblock is these colour attachments.
    Implicit(Vec<ImageblockColor>),
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ImageblockColor {
    pub name: String,
    pub attachment: Number,
    pub scalar: ScalarType,
}
