//! The types of operands and results. `graphics` and `lowered` have the rules for their own operations.

use super::declared::DeclaredTypes;
use crate::ir::{
    Arithmetic, Atomic, Cast, Function, Horizontal, IntFunction, Math, MatrixOp, Member, Module, Op, Packing, Phase,
    Reduction, Scalar, SimdOp, Symbol, Type, Value,
};

/// The operands and the result type of one instruction. Each rule is a method that says whether they fit.
#[derive(Clone, Copy)]
pub(super) struct Typing<'a> {
    pub module: &'a Module,
    pub f: &'a Function,
    pub declared: &'a dyn DeclaredTypes,
    pub phase: Phase,
    pub args: &'a [Value],
    pub ty: Type,
}

impl Typing<'_> {
    /// The type of an operand. A missing one reads as void, which no rule accepts.
    #[inline]
    pub fn at(&self, position: usize) -> Type {
        if position < self.args.len() { self.f.ty(self.args[position]) } else { Type::Void }
    }

    #[inline]
    pub fn all(&self, args: &[Value], ty: Type) -> bool {
        args.iter().all(|&arg| self.f.ty(arg) == ty)
    }

    /// Whether there are `count` operands, all of the result's type.
    #[inline]
    pub fn alike(&self, count: usize) -> bool {
        self.args.len() == count && self.all(self.args, self.ty)
    }

    /// Whether the operands have exactly these types.
    pub fn takes(&self, operands: &[Type]) -> bool {
        self.args.iter().map(|&arg| self.f.ty(arg)).eq(operands.iter().copied())
    }

    /// Whether the operands and the result have exactly these types.
    pub fn is(&self, operands: &[Type], result: Type) -> bool {
        self.ty == result && self.takes(operands)
    }

    #[inline]
    pub fn fits(&self, op: Op) -> bool {
        let Self { f, args, ty, .. } = *self;
        let count = args.len();
        let void = ty == Type::Void;
        match op {
            Op::Const(_) | Op::Undef | Op::Global(_) | Op::FunctionAddress(_) | Op::Param => false,
            Op::Copy => self.alike(1),
            Op::Binary(_) => ty.is_int() && self.alike(2),
            Op::Int(function) => {
                let (values, positions) = int_operands(function);
                ty.is_int()
                    && count == values + positions
                    && self.all(&args[..values], ty)
                    && self.all(&args[values..], Type::I32)
            }
            Op::Compare(_) => {
                count == 2
                    && (self.at(0).is_int() || self.at(0).space().is_some())
                    && compares(self.at(0), self.at(1), ty)
            }
            Op::FloatCompare(outcomes, _) => {
                count == 2 && outcomes.0 < 16 && self.at(0).is_float() && compares(self.at(0), self.at(1), ty)
            }
            Op::Float(operation, _) => ty.is_float() && self.alike(if operation == Arithmetic::Neg { 1 } else { 2 }),
            Op::Math(Math::Ldexp, _) => {
                count == 2 && ty.is_float() && self.at(0) == ty && self.at(1) == shaped(ty, Type::I32)
            }
            Op::Math(Math::FrexpExponent | Math::Ilogb, _) => {
                count == 1 && self.at(0).is_float() && ty == shaped(self.at(0), Type::I32)
            }
            Op::Math(function, _) => ty.is_float() && self.alike(math_operands(function)),
            Op::Cast(cast) => count == 1 && casts(cast, self.at(0), ty),
            Op::Select => {
                count == 3
                    && self.all(&args[1..], ty)
                    && (self.at(0) == Type::BOOL || self.at(0) == shaped(ty, Type::BOOL))
            }
            Op::Horizontal(Horizontal::Dot(_)) => {
                count == 2 && ty.is_float() && self.at(0).lane() == ty && self.at(0) == self.at(1)
            }
            Op::Horizontal(_) => count == 1 && ty == Type::BOOL && self.at(0).lane() == ty,
            Op::Pack(packing) => count == 1 && packs(packing, self.at(0), ty),
            Op::Unpack(packing) => count == 1 && packs(packing, ty, self.at(0)),

            Op::Compose => match ty {
                Type::Vector(_, lanes) => count == usize::from(lanes) && self.all(args, ty.lane()),
                Type::Tuple(id) => {
                    self.module.tuples.members(id).iter().map(|member| member.ty).eq(args.iter().map(|&arg| f.ty(arg)))
                }
                _ => false,
            },
            Op::ExtractLane => count == 2 && is_vector(self.at(0)) && self.at(0).lane() == ty && is_index(self.at(1)),
            Op::InsertLane => {
                count == 3 && is_vector(ty) && self.at(0) == ty && self.at(1) == ty.lane() && is_index(self.at(2))
            }
            Op::Shuffle(mask) => {
                let mask = &self.module.masks[mask];
                let shapes = count == 2 && is_vector(self.at(0)) && self.at(0) == self.at(1) && is_vector(ty);
                let lanes = ty.lane() == self.at(0).lane() && mask.len() == ty.lanes() as usize;
                shapes && lanes && mask.iter().flatten().all(|&lane| u32::from(lane) < 2 * self.at(0).lanes())
            }
            Op::ExtractMember(position) => count == 1 && self.holds(self.at(0), position, ty),
            Op::InsertMember(position) => count == 2 && self.at(0) == ty && self.holds(ty, position, self.at(1)),

            Op::Alloca { align, .. } => {
                count == 1 && align.is_power_of_two() && is_index(self.at(0)) && ty.is_pointer()
            }
            Op::Offset { .. } => count == 2 && ty.is_pointer() && self.at(0) == ty && is_index(self.at(1)),
            Op::Load { align, .. } => count == 1 && align.is_power_of_two() && self.at(0).is_pointer() && !void,
            Op::Store { align, .. } => count == 2 && align.is_power_of_two() && self.at(0).is_pointer() && void,
            Op::MemCopy { to_align, from_align, .. } => {
                let aligned = to_align.is_power_of_two() && from_align.is_power_of_two();
                count == 3
                    && aligned
                    && self.at(0).is_pointer()
                    && self.at(1).is_pointer()
                    && is_index(self.at(2))
                    && void
            }
            Op::MemSet { align, .. } => {
                let operands = count == 3 && self.at(0).is_pointer() && self.at(1) == Type::I8 && is_index(self.at(2));
                operands && align.is_power_of_two() && void
            }
            Op::Atomic(atomic) => {
                let held = if atomic == Atomic::Store { self.at(1) } else { ty };
                let is_counted = atomic_operands(atomic, held).is_some_and(|operands| count == 1 + operands);
                let has_result = void == (atomic == Atomic::Store);
                is_counted && has_result && is_scalar(held) && self.at(0).is_pointer() && self.all(&args[1..], held)
            }

            Op::Barrier(..) | Op::Fence(..) | Op::Trap => count == 0 && void,
            Op::Simd(SimdOp::Ballot, _) => count == 1 && self.at(0) == Type::BOOL && ty == Type::I32,
            Op::Simd(SimdOp::Reduce(reduction, _), _) => self.alike(1) && reduces(reduction, ty),
            Op::Simd(operation, _) => {
                let (values, lanes) = match operation {
                    SimdOp::BroadcastFirst => (1, 0),
                    SimdOp::FillUp | SimdOp::FillDown => (2, 2),
                    _ => (1, 1),
                };
                let counted = count == values + lanes && ty.scalar().is_some();
                counted && self.all(&args[..values], ty) && self.all(&args[values..], Type::I32)
            }
            Op::SimdLane => count == 0 && ty == Type::I32,
            Op::Matrix(MatrixOp::Diagonal | MatrixOp::Filled) => count == 1 && is_matrix(ty) && self.at(0) == ty.lane(),
            Op::Matrix(MatrixOp::Load) => {
                count == 3 && is_matrix(ty) && self.at(0).is_pointer() && self.all(&args[1..], Type::I64)
            }
            Op::Matrix(MatrixOp::Store) => {
                count == 4
                    && is_matrix(self.at(0))
                    && self.at(1).is_pointer()
                    && self.all(&args[2..], Type::I64)
                    && void
            }
            Op::Matrix(MatrixOp::MultiplyAccumulate) => {
                let is_read = |ty: Type, cells| is_matrix(ty) || ty.is_float() && ty.lanes() == cells;
                (count == 3 || count == 5 && is_read(self.at(3), 8) && is_read(self.at(4), 16))
                    && is_matrix(ty)
                    && args[..3].iter().all(|&arg| is_matrix(f.ty(arg)))
            }
            Op::Matrix(MatrixOp::PackedProduct(_)) => {
                count == 3 && is_matrix(ty) && self.all(&args[..2], Type::I32) && is_matrix(self.at(2))
            }
            Op::TileCopy { align, .. } => {
                let is_tile = |tile: &[Value]| f.ty(tile[0]).is_pointer() && self.all(&tile[1..], Type::I64);
                count == 11
                    && align.is_power_of_two()
                    && self.at(0) == Type::I64
                    && args[1..].chunks(5).all(is_tile)
                    && void
            }

            Op::ConstantDefined => count == 1 && self.at(0).is_pointer() && is_index(ty),
            Op::Call(callee) => self.calls(&self.module.functions[callee], ty, args),
            Op::CallIndirect => self.at(0).is_pointer(),
            Op::Graphics(op) => self.graphics(op),

            Op::Glsl(op, _) => self.glsl(op),
            Op::Word(_) => self.is(&[Type::I32], Type::I32),
            Op::Coordinate(op) => self.coordinate(op),
            Op::Placeholder(op) => self.placeholder(op),
            Op::Machine(op) => self.machine(op),
        }
    }

    /// Whether `part` is the member of `tuple` at `position`, or a run of members from there.
    fn holds(&self, tuple: Type, position: u32, part: Type) -> bool {
        let Type::Tuple(tuple) = tuple else { return false };
        let Some(members) = self.module.tuples.members(tuple).get(position as usize..) else { return false };
        match part {
            Type::Tuple(part) => {
                let part = self.module.tuples.members(part);
                part.len() <= members.len() && part.iter().zip(members).all(|(given, member)| given.ty == member.ty)
            }
            _ => matches!(members.first(), Some(Member { ty, .. }) if *ty == part),
        }
    }

    fn calls(&self, callee: &Symbol, ty: Type, args: &[Value]) -> bool {
        let exact = ty == callee.result && args.iter().map(|&arg| self.f.ty(arg)).eq(callee.params.iter().copied());
        // An intrinsic's decoder goes by the operands of each call, which may be variadic.
        exact || callee.is_intrinsic()
    }
}

/// How many values an atomic on memory of type `ty` takes, if it can work on that type.
pub(super) fn atomic_operands(op: Atomic, ty: Type) -> Option<usize> {
    match op {
        Atomic::Load => Some(0),
        Atomic::Store | Atomic::Exchange => Some(1),
        Atomic::CompareExchange => Some(2),
        Atomic::Add | Atomic::Sub => (ty.is_int() || ty.is_float()).then_some(1),
        Atomic::Min(_) | Atomic::Max(_) | Atomic::And | Atomic::Or | Atomic::Xor => ty.is_int().then_some(1),
    }
}

#[inline]
pub(super) fn is_scalar(ty: Type) -> bool {
    matches!(ty, Type::Scalar(_))
}

#[inline]
fn is_vector(ty: Type) -> bool {
    matches!(ty, Type::Vector(..))
}

#[inline]
pub(super) fn is_index(ty: Type) -> bool {
    matches!(ty, Type::Scalar(Scalar::Int(_)))
}

/// A `simdgroup_matrix` has 64 lanes as read, and `scalarize` leaves the two that a thread uses.
fn is_matrix(ty: Type) -> bool {
    matches!(ty.lanes(), 2 | 64)
}

/// The type `lane`, with as many lanes as `shape` has.
#[inline]
fn shaped(shape: Type, lane: Type) -> Type {
    match (shape, lane) {
        (Type::Vector(_, lanes), Type::Scalar(scalar)) => Type::Vector(scalar, lanes),
        _ => lane,
    }
}

#[inline]
fn compares(left: Type, right: Type, result: Type) -> bool {
    left == right && result == shaped(left, Type::BOOL)
}

fn casts(cast: Cast, from: Type, to: Type) -> bool {
    let lanewise = shaped(from, to.lane()) == to;
    let from_pointer = from.space().is_some();
    let to_pointer = to.space().is_some();
    match cast {
        Cast::Truncate => lanewise && from.is_int() && to.is_int() && from.bits() > to.bits(),
        Cast::Extend(_) => lanewise && from.is_int() && to.is_int() && from.bits() < to.bits(),
        Cast::Float => lanewise && from.is_float() && to.is_float(),
        Cast::FloatToInt(_) | Cast::FloatToIntSaturating(_) => lanewise && from.is_float() && to.is_int(),
        Cast::IntToFloat(_) => lanewise && from.is_int() && to.is_float(),
        Cast::Bits if from_pointer || to_pointer => from.space() == to.space() && from.lanes() == to.lanes(),
        Cast::Bits => from.bits() != 0 && from.bits() * from.lanes() == to.bits() * to.lanes(),
        Cast::PointerToInt => lanewise && from_pointer && to.is_int(),
        Cast::IntToPointer => lanewise && from.is_int() && to_pointer,
        Cast::Space => lanewise && from_pointer && to_pointer,
    }
}

fn packs(packing: Packing, unpacked: Type, packed: Type) -> bool {
    let (lanes, word) = match packing {
        Packing::Unorm2x16 | Packing::Snorm2x16 => (2, Type::I32),
        Packing::Unorm565 => (3, Type::I16),
        _ => (4, Type::I32),
    };
    unpacked.is_float() && unpacked.lanes() == lanes && packed == word
}

pub(super) fn reduces(reduction: Reduction, ty: Type) -> bool {
    match reduction {
        Reduction::Sum | Reduction::Product => ty.is_int() || ty.is_float(),
        Reduction::FloatMin | Reduction::FloatMax => ty.is_float(),
        _ => ty.is_int(),
    }
}

/// How many operands have the result's type, and how many scalar bit positions follow them.
fn int_operands(function: IntFunction) -> (usize, usize) {
    use IntFunction::*;
    match function {
        Abs | LeadingZeros | TrailingZeros | PopCount | ReverseBits | SwapBytes => (1, 0),
        AbsDiff(_) | AddSat(_) | SubSat(_) | HalfAdd(_) | RoundedHalfAdd(_) => (2, 0),
        MadSat(_) | FunnelLeft | FunnelRight => (3, 0),
        ExtractBits(_) => (1, 2),
        InsertBits => (2, 2),
    }
}

fn math_operands(function: Math) -> usize {
    use Math::*;
    match function {
        Median3 | Clamp | Mix | SmoothStep | Fma | MulAdd => 3,
        CopySign | Min | Max | Minimum | Maximum | Dim | Step | Fmod | Pow | Powr | Atan2 | NextAfter | Ldexp => 2,
        _ => 1,
    }
}
