//! Operations that SPIR-V has and Metal lacks, and how to build them. Passes make them, and the writer takes them.

use spirv::BuiltIn;

use super::{Atomic, Behaviour, Builder, HelperId, IntCompare, LocalId, Op, Reduction, Scan, Type, Value, ViewId};

/// Operands are listed in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    /// One i32 component of a Vulkan built-in.
    Builtin(BuiltIn, u8),
    /// The specialization constant with this `SpecId`.
    SpecConstant(u32),
    /// The i32 at this byte offset of the push constants.
    PushConstant(u32),
    /// (index or address). Elements narrower than 32 bits are zero-extended.
    Read(ViewId),
    /// (index or address, value, bool condition). It stores only if the condition holds. Most stores to buffers have
    /// such a guard, which as a branch would cost every later pass two blocks.
    Write(ViewId),
    /// (index or address, operands).
    Atomic(ViewId, Atomic),
    Subgroup(SubgroupOp),
    Get(LocalId),
    /// (value).
    Set(LocalId),
    /// (i32 words). It gives the helper's first word.
    Call(HelperId),
    /// (call). Another of its words. These follow the call at once.
    Returned(u8),
    /// One of the words that this helper takes.
    Parameter(u8),
    /// (i32 words). What this helper gives, just before its one return.
    Give,
}

impl Machine {
    pub fn behaviour(self) -> Behaviour {
        match self {
            Self::Builtin(..) | Self::SpecConstant(_) | Self::PushConstant(_) | Self::Parameter(_) => Behaviour::Pure,
            // A call may be long, or never end, so it must not move out of its branch.
            Self::Call(_) | Self::Returned(_) => Behaviour::Reads,
            Self::Read(_) | Self::Subgroup(_) | Self::Get(_) => Behaviour::Reads,
            Self::Write(_) | Self::Atomic(..) | Self::Set(_) | Self::Give => Behaviour::Effect,
        }
    }
}

/// An instruction at subgroup scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubgroupOp {
    /// (i32, invocation).
    Shuffle,
    /// (i32, constant place in the quad).
    QuadBroadcast,
    /// (bool), giving four words.
    Ballot,
    /// (i32 or f32).
    Reduce(Reduction, Scan),
    /// (4 words of the left operand, 2 of the right one for each block of columns, and as many pairs of f32 sums as those),
    /// giving the new sums. It multiplies 16 rows by 16 terms, in 8x8 blocks. Of each block, invocation `4 * i + j` has the
    /// cells `2 * j` and `2 * j + 1` of row `i`, or for the right operand of column `i`. Blocks go row by row, and those of
    /// the right operand column by column.
    MatrixProduct(MatrixUnit),
}

/// What a matrix unit multiplies. It sums in f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixUnit {
    Half,
    BFloat,
}

impl MatrixUnit {
    /// How many blocks of 8 columns a result has. These are the narrowest shapes that NVIDIA's driver offers.
    pub fn column_blocks(self) -> usize {
        match self {
            Self::Half => 1,
            Self::BFloat => 2,
        }
    }
}

/// An instruction of `GLSL.std.450`, under its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Glsl {
    Atanh,
    Ceil,
    Exp2,
    FAbs,
    FClamp,
    FMax,
    FMin,
    FMix,
    FSign,
    FindILsb,
    FindUMsb,
    Floor,
    Fma,
    Fract,
    InverseSqrt,
    Log,
    Log2,
    NClamp,
    NMax,
    NMin,
    Pow,
    RoundEven,
    Sqrt,
    Trunc,
    UnpackHalf2x16,
}

/// An operation on the bits of one i32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordOp {
    BitCount,
    BitReverse,
}

/// Arithmetic on the f32 coordinates and levels of a lookup. It is never folded, or merged with the shader's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CoordinateOp {
    Add,
    Sub,
    Mul,
    Div,
    Negate,
    FromUnsigned,
    FromSigned,
    ToUnsigned,
    Equal,
    AtLeast,
}

impl Builder<'_> {
    /// One i32 component of a Vulkan built-in.
    pub fn builtin(&mut self, builtin: BuiltIn, component: usize) -> Value {
        self.op(Op::Machine(Machine::Builtin(builtin, component as u8)), Type::I32, &[])
    }

    /// An i32 specialization constant of the shader interface.
    pub fn spec_constant(&mut self, id: u32) -> Value {
        self.op(Op::Machine(Machine::SpecConstant(id)), Type::I32, &[])
    }

    /// A specialization constant in which zero, which a host gets by saying nothing, stands for a default.
    pub fn spec_constant_or(&mut self, id: u32, default: Value) -> Value {
        let given = self.spec_constant(id);
        let unset = self.compare_const(IntCompare::Eq, given, 0);
        self.select(unset, default, given)
    }

    /// The i32 at a byte offset of the push constants.
    pub fn push_constant(&mut self, offset: u32) -> Value {
        self.op(Op::Machine(Machine::PushConstant(offset)), Type::I32, &[])
    }

    pub fn read_word(&mut self, view: ViewId, index: Value) -> Value {
        self.push(Op::Machine(Machine::Read(view)), Type::I32, &[index])
    }

    pub fn write_word(&mut self, view: ViewId, index: Value, word: Value) {
        let always = self.bool(true);
        self.write_word_if(always, view, index, word);
    }

    pub fn write_word_if(&mut self, condition: Value, view: ViewId, index: Value, word: Value) {
        self.effect(Op::Machine(Machine::Write(view)), &[index, word, condition]);
    }
}
