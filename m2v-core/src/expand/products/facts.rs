//! What the [trace](super::trace) knows of a value, and how that passes through arithmetic.

use super::per_thread::{Formula, Formulas, Node};
use crate::contract::SIMD_LANES;
use crate::ir::{
    Binary, Cast, Function, Interface, Machine, Op, Placeholder, Position, Role, Sign, Space, Type, Value, sign_extend,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Unknown,
    Constant(u64),
    Integer(Sum),
    /// A thread's variable or threadgroup memory, and the offset into it.
    Pointer(Value, Sum),
    Cell(Cell),
    /// A float that this 16-bit type holds exactly.
    Narrow(Type),
}

/// An integer as far as its low 32 bits go, or as far as its own if it has fewer. That is exact for an offset into
/// threadgroup memory.
#[derive(Clone, Copy, PartialEq)]
pub struct Sum {
    pub per_thread: Formula,
    /// What all lanes of a SIMD group add to that, if it is known.
    pub common: Option<u32>,
}

/// A number as it was loaded from threadgroup memory, but perhaps widened since.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell {
    pub root: Value,
    pub offset: Sum,
    pub format: Type,
    /// How often threadgroup memory had changed when it was loaded.
    pub epoch: u32,
}

/// Whether all the lanes of a SIMD group choose alike between two values.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Shared,
    ByLane,
}

impl Sum {
    pub const ZERO: Self = Self { per_thread: Formula::ZERO, common: Some(0) };
    /// The same in all lanes.
    pub const UNIFORM: Self = Self { per_thread: Formula::ZERO, common: None };

    fn either(self, other: Self, choice: Choice) -> Option<Self> {
        let common = self.common.filter(|_| self.common == other.common);
        (self.per_thread == other.per_thread && (common.is_some() || choice == Choice::Shared))
            .then_some(Self { common, ..self })
    }
}

impl Fact {
    fn sum(self) -> Option<Sum> {
        match self {
            Self::Constant(bits) => Some(Sum { per_thread: Formula::ZERO, common: Some(bits as u32) }),
            Self::Integer(sum) => Some(sum),
            _ => None,
        }
    }

    /// The integer itself, or the offset of a pointer or of a cell.
    pub fn offset(self) -> Option<Sum> {
        match self {
            Self::Pointer(_, offset) | Self::Cell(Cell { offset, .. }) => Some(offset),
            _ => self.sum(),
        }
    }

    /// The 16-bit float type that holds the value exactly.
    pub fn narrow(self) -> Option<Type> {
        match self {
            Self::Cell(Cell { format: ty @ (Type::F16 | Type::BF16), .. }) | Self::Narrow(ty) => Some(ty),
            _ => None,
        }
    }

    /// What still holds if nothing is known of where the value came from.
    pub fn without_origin(self) -> Self {
        self.narrow().map_or(Self::Unknown, Self::Narrow)
    }

    /// The same, but for an amount that all lanes add.
    pub fn moved_on(self) -> Self {
        match (self, self.sum()) {
            (Self::Pointer(root, offset), _) => Self::Pointer(root, Sum { common: None, ..offset }),
            (_, Some(sum)) => Self::Integer(Sum { common: None, ..sum }),
            _ => self,
        }
    }

    /// What holds of a choice between two values.
    pub fn either(self, other: Self, choice: Choice) -> Self {
        let joined = match (self, other) {
            (Self::Constant(left), Self::Constant(right)) if left == right => Some(self),
            (Self::Pointer(root, left), Self::Pointer(other_root, right)) if root == other_root => {
                left.either(right, choice).map(|offset| Self::Pointer(root, offset))
            }
            (Self::Cell(left), Self::Cell(right)) if left == (Cell { offset: left.offset, ..right }) => {
                left.offset.either(right.offset, choice).map(|offset| Self::Cell(Cell { offset, ..left }))
            }
            _ => self.sum().zip(other.sum()).and_then(|(left, right)| left.either(right, choice)).map(Self::Integer),
        };
        joined.unwrap_or(if self.narrow() == other.narrow() { self.without_origin() } else { Self::Unknown })
    }

    /// What holds of the same bits as another scalar of their size.
    pub fn reinterpreted(self, from: Type, to: Type) -> Self {
        match self {
            _ if from == to => self,
            Self::Cell(cell) if cell.format == from && to.lanes() == 1 && to.bits() == from.bits() => {
                Self::Cell(Cell { format: to, ..cell })
            }
            _ => Self::Unknown,
        }
    }
}

/// Works out the facts of pure instructions.
pub struct Arithmetic<'a> {
    pub f: &'a Function,
    pub interface: &'a Interface,
    pub formulas: Formulas,
}

impl Arithmetic<'_> {
    /// Whether all the lanes of a SIMD group have the same integer.
    pub fn is_uniform(&self, fact: Fact) -> bool {
        fact.sum().is_some_and(|sum| !self.formulas.differs_by_lane(sum.per_thread))
    }

    /// `args` are the facts of the first operands.
    pub fn result(&mut self, value: Value, args: [Fact; 3]) -> Fact {
        let f = self.f;
        let ty = f.ty(value);
        let from = || f.ty(f.arg(value, 0));
        let known = match (f.op(value), args) {
            (Op::Copy, [fact, ..]) => Some(fact),
            (Op::Select, [Fact::Constant(condition), yes, no]) => Some(if condition != 0 { yes } else { no }),
            (Op::Select, [condition, yes, no]) => {
                Some(yes.either(no, if self.is_uniform(condition) { Choice::Shared } else { Choice::ByLane }))
            }
            (Op::Binary(op), [Fact::Constant(left), Fact::Constant(right), _]) => {
                Some(Fact::Constant(op.apply(left, right, ty.bits()) & ty.mask()))
            }
            (Op::Binary(op), [left, right, _]) => self.binary(op, ty.bits(), left, right).map(Fact::Integer),
            (Op::Compare(op), [Fact::Constant(left), Fact::Constant(right), _]) => {
                Some(Fact::Constant(op.holds(left, right, from().bits()).into()))
            }
            (Op::Compare(op), [Fact::Pointer(root, left), Fact::Pointer(other, right), _]) if root == other => {
                let known = |sum: Sum| sum.common.filter(|_| sum.per_thread == Formula::ZERO).map(u64::from);
                known(left)
                    .zip(known(right))
                    .map(|(left, right)| Fact::Constant(op.signed().holds(left, right, 32).into()))
            }
            (Op::Cast(cast), [fact, ..]) => self.cast(cast, from(), ty, fact),
            (Op::Offset { stride }, [Fact::Pointer(root, start), index, _]) => {
                self.offset(start, index, f.ty(f.arg(value, 1)), stride).map(|offset| Fact::Pointer(root, offset))
            }
            (Op::Placeholder(Placeholder::Argument(index)), _) => Some(self.argument(value, index)),
            (Op::SimdLane, _) => Some(self.exactly(Node::Lane)),
            (Op::Placeholder(Placeholder::ThreadIndex), _) => Some(self.thread_index()),
            (Op::Machine(Machine::SpecConstant(_)), _) if ty.is_int() => Some(Fact::Integer(Sum::UNIFORM)),
            _ => None,
        };
        known.unwrap_or_else(|| {
            let count = f.args(value).len();
            let is_uniform = (1..=args.len()).contains(&count) && args[..count].iter().all(|&arg| self.is_uniform(arg));
            if is_uniform && ty.is_int() { Fact::Integer(Sum::UNIFORM) } else { Fact::Unknown }
        })
    }

    fn argument(&mut self, value: Value, index: u32) -> Fact {
        let ty = self.f.ty(value);
        // The index of a thread needs 10 bits.
        let holds_index = ty.lanes() == 1 && ty.bits() >= 16;
        match self.interface.inputs[index as usize].role {
            _ if ty.space() == Some(Space::THREADGROUP) => Fact::Pointer(value, Sum::ZERO),
            Role::Position(Position::ThreadIndexInSimdgroup) if holds_index => self.exactly(Node::Lane),
            Role::Position(Position::SimdgroupIndexInThreadgroup) if holds_index => self.exactly(Node::SimdGroup),
            Role::Position(Position::ThreadIndexInThreadgroup) if holds_index => self.thread_index(),
            Role::Position(position) if ty.is_int() && !position.is_per_thread() => Fact::Integer(Sum::UNIFORM),
            _ => Fact::Unknown,
        }
    }

    fn exactly(&mut self, node: Node) -> Fact {
        Fact::Integer(Sum { per_thread: self.formulas.of(node), common: Some(0) })
    }

    fn thread_index(&mut self) -> Fact {
        let [group, lanes, lane] = [Node::SimdGroup, Node::Constant(SIMD_LANES), Node::Lane];
        let (group, lanes, lane) = (self.formulas.of(group), self.formulas.of(lanes), self.formulas.of(lane));
        let first = self.formulas.of(Node::Binary(Binary::Mul, 32, group, lanes));
        self.exactly(Node::Binary(Binary::Add, 32, first, lane))
    }

    /// The whole of a sum as one formula.
    fn formula(&mut self, sum: Sum, bits: u32) -> Option<Formula> {
        let common = self.formulas.of(Node::Constant(sum.common?));
        Some(self.formulas.of(Node::Binary(Binary::Add, bits, sum.per_thread, common)))
    }

    fn binary(&mut self, op: Binary, bits: u32, left: Fact, right: Fact) -> Option<Sum> {
        let word_bits = bits.min(32);
        let is_linear = match (op, right) {
            (Binary::Add | Binary::Sub, _) | (Binary::Mul, Fact::Constant(_)) => true,
            (Binary::Shl, Fact::Constant(amount)) => amount < word_bits.into(),
            _ => false,
        };
        let (left, right) = (left.sum()?, right.sum()?);
        if is_linear {
            let operand = match op {
                Binary::Add | Binary::Sub => right.per_thread,
                _ => self.formula(right, word_bits)?,
            };
            let common =
                left.common.zip(right.common).map(|(left, right)| op.apply(left.into(), right.into(), 32) as u32);
            return Some(Sum {
                per_thread: self.formulas.of(Node::Binary(op, word_bits, left.per_thread, operand)),
                common,
            });
        }
        // Other operations on wide integers can move high bits into the low word.
        if bits > 32 && !matches!(op, Binary::And | Binary::Or | Binary::Xor | Binary::Mul) {
            return None;
        }
        let node = Node::Binary(op, word_bits, self.formula(left, word_bits)?, self.formula(right, word_bits)?);
        Some(Sum { per_thread: self.formulas.of(node), common: Some(0) })
    }

    fn extended(&mut self, sum: Sum, from: Type, sign: Sign) -> Option<Sum> {
        let bits = from.bits();
        if bits >= 32 {
            return Some(sum);
        }
        if sum.per_thread == Formula::ZERO {
            let extend = |common: u32| match sign {
                Sign::Signed => sign_extend(common.into(), bits) as u32,
                Sign::Unsigned => common & from.mask() as u32,
            };
            return Some(Sum { common: sum.common.map(extend), ..sum });
        }
        let narrow = self.formula(sum, bits)?;
        let node = match sign {
            Sign::Signed => Node::SignExtend(bits, narrow),
            Sign::Unsigned => Node::Binary(Binary::Or, bits, narrow, Formula::ZERO),
        };
        Some(Sum { per_thread: self.formulas.of(node), common: Some(0) })
    }

    fn cast(&mut self, cast: Cast, from: Type, to: Type, fact: Fact) -> Option<Fact> {
        Some(match (cast, fact) {
            (Cast::Extend(Sign::Signed), Fact::Constant(bits)) => {
                Fact::Constant(sign_extend(bits, from.bits()) as u64 & to.mask())
            }
            (Cast::Extend(_) | Cast::Truncate, Fact::Constant(bits)) => Fact::Constant(bits & to.mask()),
            (Cast::Extend(sign), Fact::Integer(sum)) => Fact::Integer(self.extended(sum, from, sign)?),
            (Cast::Truncate, Fact::Integer(_)) => fact,
            (Cast::Bits, _) => fact.reinterpreted(from, to),
            (Cast::Float, Fact::Cell(_)) if to == Type::F32 => fact,
            (Cast::Float, _) if to == Type::F32 => Fact::Narrow(from),
            _ => return None,
        })
    }

    fn offset(&mut self, start: Sum, index: Fact, ty: Type, stride: u64) -> Option<Sum> {
        let index = match index {
            Fact::Constant(bits) => {
                let bytes = (sign_extend(bits, ty.bits()) as u64).wrapping_mul(stride) as u32;
                return Some(Sum { common: start.common.map(|common| common.wrapping_add(bytes)), ..start });
            }
            _ => self.extended(index.sum()?, ty, Sign::Signed)?,
        };
        let bytes = self.binary(Binary::Mul, 32, Fact::Integer(index), Fact::Constant(stride))?;
        self.binary(Binary::Add, 32, Fact::Integer(start), Fact::Integer(bytes))
    }
}
