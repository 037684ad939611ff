//! The decoded program: scalar steps on numbered registers, each of which holds 32 lanes.

use std::ops::Range;

use m2v_core::ir::{
    Arithmetic, Atomic, Binary, FloatCompare, Group, IntCompare, IntFunction, Math, Memories, Packing, Precision,
    Scalar, Scope, Sign, SimdOp, Space, TileEdge, Volatility,
};

use super::cell::{Cell, Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u32);

/// A position in [`Code::blocks`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Default)]
pub struct Code {
    pub steps: Vec<Step>,
    pub blocks: Vec<Block>,
    pub registers: u32,
    pub constants: Vec<(Register, Cell)>,
    /// The size of each `alloca`. Each level of recursion has code of its own, so each is one region.
    pub allocas: Vec<u32>,
    pub initialisers: Vec<Label>,
    pub entry: Label,
    /// How many more blocks there would be with every call inlined.
    pub repeated_blocks: u32,
    /// The type and registers of each of the entry point's parameters.
    pub parameters: Vec<(Scalar, Vec<Register>)>,
}

pub struct Block {
    pub steps: Range<u32>,
    pub place: u32,
    pub terminator: Terminator,
    /// The instructions that it stands for.
    pub weight: u32,
}

pub enum Terminator {
    /// The first edge is the default, and `cases[n]` takes `edges[n + 1]`.
    Switch {
        value: Option<Register>,
        cases: Vec<u64>,
        edges: Vec<Edge>,
    },
    Return,
    Unreachable,
}

pub struct Edge {
    /// Steps that set the target's parameters.
    pub moves: Range<u32>,
    pub target: Label,
    pub wait_at: u32,
}

/// An operation on the values of one thread. Numbers are widths in bits.
#[derive(Clone, Copy, Debug)]
pub enum Local {
    Move,
    Binary(Binary, u32),
    Int(IntFunction, u32),
    Compare(IntCompare, u32),
    Resize { from: u32, to: u32, sign: Sign },
    Offset { stride: u64, width: u32 },
    Select(Scalar),
    Float(Arithmetic, Precision, Format),
    Math(Math, Precision, Format),
    FloatCompare(FloatCompare, Precision, Format),
    Convert { from: Format, to: Format },
    ToInt { from: Format, to: u32, sign: Sign, saturating: bool },
    FromInt { from: u32, sign: Sign, to: Format },
    ToBits(Scalar),
    FromBits(Scalar),
    Unpack(Packing, Format, u8),
}

/// An operation on any number of values of one thread.
#[derive(Clone, Copy, Debug)]
pub enum Gather {
    /// (index, components).
    Pick(Scalar),
    /// (components of one vector, then of the other).
    Dot(Format),
    Pack(Packing, Format),
}

/// Consecutive scalars in memory.
pub struct Access {
    pub pointer: Register,
    pub space: Space,
    pub offset: u32,
    pub align: u32,
    pub volatility: Volatility,
    pub scalar: Scalar,
    pub values: Box<[Register]>,
}

/// The two cells of a `simdgroup_matrix` that each lane holds.
pub type Pair = [Register; 2];

pub enum Step {
    /// Unused operands are zero.
    Local(Local, Register, [Register; 4]),
    Gather(Gather, Register, Box<[Register]>),
    Alloca(u32),
    Load(Box<Access>),
    Store(Box<Access>),
    /// (destination, source, length).
    Copy {
        operands: [Register; 3],
        spaces: [Space; 2],
        aligns: [u32; 2],
        volatility: Volatility,
    },
    /// (destination, byte, length).
    Fill {
        operands: [Register; 3],
        space: Space,
        align: u32,
        volatility: Volatility,
    },
    /// (pointer, operands). There is a result only if something uses it.
    Atomic {
        op: Atomic,
        scalar: Scalar,
        space: Space,
        result: Option<Register>,
        operands: [Register; 3],
    },
    Barrier(Scope, Memories),
    Trap,
    Simd {
        op: SimdOp,
        group: Group,
        scalar: Scalar,
        result: Register,
        operands: [Register; 4],
    },
    Lane(Register),
    /// Sets each lane's pair to its rows and columns.
    MatrixCells {
        row: Register,
        columns: Pair,
    },
    /// Faults unless all 32 lanes are active.
    WholeGroup,
    /// The result, then the three operands.
    MultiplyAccumulate(Box<[(Format, Pair); 4]>),
    TileCopy {
        operands: Box<[Register]>,
        spaces: [Space; 2],
        edge: TileEdge,
    },
    ConstantDefined(Register, Register),
    Call(Label),
    Unsupported(Box<str>),
}
