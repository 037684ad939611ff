//! What an instruction does.

use super::{
    Arithmetic, Binary, Cast, CoordinateOp, FloatCompare, FunctionId, GlobalId, Glsl, GraphicsOp, Horizontal,
    IntCompare, IntFunction, Machine, MaskId, Math, MatrixUnit, Packing, Placeholder, Precision, Sign, Space, WordOp,
    id,
};

id! {
    /// A piece of the module's memory, seen as an array of one type.
    ViewId
}

id! {
    /// A variable that carries a value between blocks, once they have no parameters.
    LocalId
}

/// An operation. Each variant's comment lists its operands in parentheses, and [`Op::phases`] says when it may occur.
///
/// The `repr` gives the enum a plain tag, which is the quickest for passes to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Op {
    // These belong to no block, and dominate everything.
    /// The bits of a scalar, zero-extended. Zero is the null pointer.
    Const(u64),
    /// Any value, of any type.
    Undef,
    Global(GlobalId),
    FunctionAddress(FunctionId),

    /// A parameter of a block. The entry block's are the function's.
    Param,
    /// (value). Gives the value. LLVM's `freeze` and its casts between pointee types become this.
    Copy,

    Binary(Binary),
    Int(IntFunction),
    /// (left, right), which are integers or pointers.
    Compare(IntCompare),
    Float(Arithmetic, Precision),
    Math(Math, Precision),
    FloatCompare(FloatCompare, Precision),
    Cast(Cast),
    /// (condition, if true, if false). The condition is one bool, or one per lane.
    Select,
    Horizontal(Horizontal),
    /// (vector of half or float), giving an integer.
    Pack(Packing),
    Unpack(Packing),

    /// A vector from its lanes, or a tuple from its members.
    Compose,
    /// (vector, integer index).
    ExtractLane,
    /// (vector, scalar, integer index).
    InsertLane,
    /// (vector, vector).
    Shuffle(MaskId),
    /// (tuple). The member at this position, or as many from there as a tuple result has.
    ExtractMember(u32),
    /// (tuple, member or tuple of members), replacing from this position on.
    InsertMember(u32),

    /// (count). Thread memory of `size * count` bytes.
    Alloca {
        size: u32,
        align: u32,
    },
    /// (pointer, integer index). Adds `stride` bytes times the sign-extended index.
    Offset {
        stride: u64,
    },
    /// (pointer). Alignments are in bytes, and powers of two.
    Load {
        align: u32,
        volatility: Volatility,
    },
    /// (pointer, value).
    Store {
        align: u32,
        volatility: Volatility,
        piece: Piece,
    },
    /// (destination, source, integer length). The two may overlap only if `overlapping`.
    MemCopy {
        to_align: u32,
        from_align: u32,
        overlapping: bool,
        volatility: Volatility,
    },
    /// (destination, i8, integer length).
    MemSet {
        align: u32,
        volatility: Volatility,
    },
    /// (pointer, operands). It has relaxed ordering. It gives the old value, except that `Store` gives nothing.
    Atomic(Atomic),

    /// Waits for the threads of the scope, and orders threadgroup memory as well as those named.
    Barrier(Scope, Memories),
    /// Orders memory as seen from the scope, without waiting.
    Fence(Scope, Memories),
    /// An exchange among the active threads of a SIMD group or a quad. A vector is exchanged one component at a time.
    Simd(SimdOp, Group),
    /// The thread's index in its SIMD group, as an i32.
    SimdLane,
    Matrix(MatrixOp),
    /// The active lanes copy a tile together. (i64 element size, then for the destination and then
    /// the source: pointer, i64 elements per row, i64 elements per column, i64 width, i64 height.)
    /// Cells of the destination outside the source tile are filled as `TileEdge` says.
    TileCopy {
        align: u32,
        edge: TileEdge,
    },

    /// Ends the thread, from however deep a call.
    Trap,

    /// (pointer to a function constant's global). Whether the host has given the constant a value.
    ConstantDefined,
    Call(FunctionId),
    /// (pointer, arguments).
    CallIndirect,
    Graphics(GraphicsOp),

    // The rest come from passes; no reader makes them.
    /// An instruction of `GLSL.std.450`, with the accuracy that Vulkan gives it.
    Glsl(Glsl, Precision),
    Word(WordOp),
    Coordinate(CoordinateOp),
    Placeholder(Placeholder),
    Machine(Machine),
}

/// Whether other threads may look at, or change, the memory of an access while the kernel runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Volatility {
    Plain,
    /// Metal's `volatile` or `coherent`.
    Volatile,
}

impl Volatility {
    /// The fence that goes before such a read of `space`, and after such a write. It makes the memory
    /// coherent between threads, and keeps a load in its loop.
    pub fn fence(self, space: Option<Space>) -> Option<Op> {
        match (self, space?) {
            (Self::Volatile, Space::DEVICE) => Some(Op::Fence(Scope::Device, Memories::DEVICE)),
            (Self::Volatile, space) if space.is_shared() => Some(Op::Fence(Scope::Threadgroup, Memories::THREADGROUP)),
            _ => None,
        }
    }
}

/// Which part of a larger store this is. Passes cut a copy, or a store of a vector, a struct or a matrix, into several
/// stores. Metal promises no order among those, so they need no barriers between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// The first piece, or the whole store.
    First,
    /// It belongs with the store before it.
    Later,
}

impl Piece {
    pub fn at(position: usize) -> Self {
        if position == 0 { Self::First } else { Self::Later }
    }
}

/// An atomic operation. Each takes one value besides the address, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// It takes no value.
    Load,
    Store,
    Exchange,
    /// (expected, new). It never fails spuriously, and compares bits.
    CompareExchange,
    /// `Add` and `Sub` take integers or floats.
    Add,
    Sub,
    Min(Sign),
    Max(Sign),
    And,
    Or,
    Xor,
}

/// The threads that a barrier or a fence concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    SimdGroup,
    Threadgroup,
    Device,
}

/// The kinds of memory that a barrier or a fence orders, with the bits of Metal's `mem_flags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memories(pub u8);

impl Memories {
    pub const DEVICE: Self = Self(1);
    pub const THREADGROUP: Self = Self(2);
    pub const TEXTURE: Self = Self(4);

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Simd,
    Quad,
}

impl Group {
    pub fn lanes(self) -> u32 {
        match self {
            Self::Simd => 32,
            Self::Quad => 4,
        }
    }
}

/// Lane numbers and distances are scalar i32, counted within the group. Reading an inactive lane
/// gives zero, as on Apple's GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SimdOp {
    /// (value, lane), the lane taken modulo the group's size.
    Shuffle,
    /// (value, mask), the lane taken modulo the group's size.
    ShuffleXor,
    /// (value, distance). A lane whose source is outside the group keeps its own value.
    ShuffleUp,
    ShuffleDown,
    /// (value, distance).
    RotateUp,
    RotateDown,
    /// (value, filling, distance, modulo).
    FillUp,
    FillDown,
    /// (value).
    BroadcastFirst,
    /// (bool). An i32 with a bit for each active lane of the group that passed true.
    Ballot,
    /// (value).
    Reduce(Reduction, Scan),
}

/// `Sum` and `Product` take integers or floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Product,
    Min(Sign),
    Max(Sign),
    FloatMin,
    FloatMax,
    And,
    Or,
    Xor,
}

/// Which threads' values a reduction takes: all, those up to the thread's own, or those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scan {
    Whole,
    Inclusive,
    Exclusive,
}

/// A `simdgroup_matrix` is a 64-lane vector of which each thread uses lanes 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixOp {
    /// (scalar).
    Diagonal,
    Filled,
    /// (pointer, i64 elements per column step, i64 elements per row step).
    Load,
    /// (matrix, then the operands of `Load`).
    Store,
    /// (a, b, c), giving `a * b + c`. Each has an element type of its own. `products` may add two operands: the 8
    /// cells of the lane's row of `a`, and the 16 of its columns of `b`, row by row. Each is `a` or `b` again if not known.
    MultiplyAccumulate,
    /// (i32, i32, c). The same, from the lane's two 16-bit cells of `a` and its two of the transposed `b`.
    PackedProduct(MatrixUnit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TileEdge {
    Zero,
    Clamp,
}

/// What passes may do with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// It depends on its operands alone. Two that are alike may be merged, and an unused one may be removed.
    Pure,
    /// It depends on memory or on other threads. It may only be removed when it is unused.
    Reads,
    /// It must stay, even if nothing uses its result.
    Effect,
}

impl Op {
    /// Whether the value belongs to no block.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef | Self::Global(_) | Self::FunctionAddress(_))
    }

    /// The match has no default, so that a new operation with an effect cannot be taken for pure and deleted.
    #[inline]
    pub fn behaviour(self) -> Behaviour {
        match self {
            Self::Const(_)
            | Self::Undef
            | Self::Global(_)
            | Self::FunctionAddress(_)
            | Self::Copy
            | Self::Binary(_)
            | Self::Int(_)
            | Self::Compare(_)
            | Self::Float(..)
            | Self::Math(..)
            | Self::FloatCompare(..)
            | Self::Cast(_)
            | Self::Select
            | Self::Horizontal(_)
            | Self::Pack(_)
            | Self::Unpack(_)
            | Self::Compose
            | Self::ExtractLane
            | Self::InsertLane
            | Self::Shuffle(_)
            | Self::ExtractMember(_)
            | Self::InsertMember(_)
            | Self::Offset { .. }
            | Self::SimdLane
            | Self::ConstantDefined
            | Self::Glsl(..)
            | Self::Word(_)
            | Self::Coordinate(_) => Behaviour::Pure,
            Self::Param
            | Self::Alloca { .. }
            | Self::Load { .. }
            | Self::Simd(..)
            | Self::Matrix(
                MatrixOp::Diagonal
                | MatrixOp::Filled
                | MatrixOp::Load
                | MatrixOp::MultiplyAccumulate
                | MatrixOp::PackedProduct(_),
            ) => Behaviour::Reads,
            Self::Store { .. }
            | Self::MemCopy { .. }
            | Self::MemSet { .. }
            | Self::Atomic(_)
            | Self::Barrier(..)
            | Self::Fence(..)
            | Self::Matrix(MatrixOp::Store)
            | Self::TileCopy { .. }
            | Self::Trap
            | Self::Call(_)
            | Self::CallIndirect => Behaviour::Effect,
            Self::Graphics(op) => op.behaviour(),
            Self::Placeholder(op) => op.behaviour(),
            Self::Machine(op) => op.behaviour(),
        }
    }
}
