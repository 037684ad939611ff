//! Rewrites every value in one of the types that need no optional feature, or in f16 where the target has it.
//!
//! A *word* is an i32. An integer is *narrow* if it has fewer bits than that, and *wide* if it has more.
//!
//! | Type | Becomes |
//! |---|---|
//! | Narrow integer, other than bool | A word, zero-extended |
//! | Wide integer | Two words, zero-extended. The high one is built only if [something needs it](demand) |
//! | bfloat, and half without `shaderFloat16` | Its bits in a word. Arithmetic is in f32, rounded after each step |
//!
//! The pass also keeps drivers from changing the result of a conversion to or from half: see [`subnormal`] and
//! [`travel`].
//!
//! **Needs** a function without pointers or library calls, and without dead code, whose uses would demand high words.
//! **Leaves** bool, i32, f32 and f16. Bools keep only logic, equality and `Select`, and no `SRem` is left. An i64 that
//! an instruction of the machine takes or gives, such as an address, is joined or split beside that instruction.
//!
//! ```text
//! c: i8 = add a, b          =>    c = and (add a, b), 255
//! z: i64 = add x, y         =>    z.low = add x.low, y.low
//!                                 z.high = x.high + y.high + (z.low < y.low ? 1 : 0)
//! ```

mod casts;
mod demand;
mod division;
mod floats;
mod narrow;
mod subnormal;
mod travel;
mod wide;

use self::division::LastDivision;
use self::wide::Wide;
use crate::error::{Error, Result};
use crate::ir::formula::{Formula, Term, formula};
use crate::ir::{
    Arithmetic, Binary, Builder, Cast, Function, Glsl, IntCompare, LocationId, Lowering, Machine, Map, Op, Parts,
    Precision, Rewrite, Scalar, Sign, Table, Terminator, Type, Value,
};
use crate::state::{Memory, Plan, Storage};
use crate::target::{Feature, Target};

pub(crate) fn legalize(f: &mut Function, target: Target, plan: Plan, memory: &Memory) -> Result<()> {
    let has_half = target.allows(Feature::ShaderFloat16);
    let uses_halves = f.values.values().any(|inst| inst.ty == Type::F16);
    let guards_subnormals = uses_halves && has_half && !plan.is_faster_form;
    let has_thread_arrays = memory.storages.values().any(|storage| matches!(storage, Storage::Thread { .. }));
    let has_calls = || f.holds(|inst| matches!(inst.op, Op::Machine(Machine::Call(_) | Machine::Give)));
    let mut pass = Legalizer {
        has_half,
        guards_subnormals,
        rounds_halves: !target.profile.has_float_controls,
        parts: Parts::new(f),
        needs_high: demand::high_words(f),
        travels: if uses_halves {
            travel::travelling_halves(f, has_thread_arrays || has_calls())
        } else {
            Table::default()
        },
        is_kept: if guards_subnormals { subnormal::kept_halves(f) } else { Table::default() },
        guarded_sources: Map::default(),
        last_division: LastDivision::default(),
    };
    f.lower(&mut pass)
}

fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::Scalar(Scalar::Int(33..)))
}

/// What stands for a value.
#[derive(Clone, Copy)]
enum Lowered<'a> {
    /// Also the low word of a wide integer whose high word nothing needs.
    One(Term<'a>),
    Two(Wide<'a>),
}

struct Legalizer {
    /// Whether the target has `shaderFloat16`.
    has_half: bool,
    /// Whether conversions of native halves need [guards](subnormal).
    guards_subnormals: bool,
    /// Whether the module cannot say how halves round. It then rounds in f32 before each conversion, and does precise
    /// arithmetic there.
    rounds_halves: bool,
    /// The words of each value that is not native, the low one first. Bits above the value's width are always zero.
    parts: Parts,
    needs_high: Table<Value, bool>,
    /// The halves that [`travel`]. It is empty if the function has no halves.
    travels: Table<Value, bool>,
    /// The halves that must keep a subnormal value. It is empty without `guards_subnormals`.
    is_kept: Table<Value, bool>,
    /// The f32 that each guarded half was converted from.
    guarded_sources: Map<Value, Value>,
    last_division: LastDivision,
}

impl Legalizer {
    /// Whether the values of a type stay as they are. The others are held in one or two words.
    #[inline]
    fn is_native(&self, ty: Type) -> bool {
        match ty.scalar() {
            Some(Scalar::Int(2..=31 | 33..) | Scalar::BFloat) => false,
            Some(Scalar::Half) => self.has_half,
            _ => true,
        }
    }

    /// Whether the writer takes the instruction as it is.
    #[inline]
    fn is_legal(&self, f: &Function, value: Value) -> bool {
        let ty = f.ty(value);
        let operand = || f.ty(f.arg(value, 0));
        let is_word = |ty| ty == Type::I32 || ty == Type::F32;
        match f.op(value) {
            Op::Binary(Binary::And | Binary::Or | Binary::Xor) => ty == Type::I32 || ty == Type::BOOL,
            Op::Binary(op) => ty == Type::I32 && op != Binary::SRem,
            Op::Compare(IntCompare::Eq | IntCompare::Ne) => self.is_native(operand()),
            Op::Compare(_) => operand() == Type::I32,
            Op::Glsl(Glsl::UnpackHalf2x16, _) => false,
            Op::Float(Arithmetic::Neg, _) if self.is_native(ty) => true,
            Op::Float(_, precision) | Op::Glsl(Glsl::Fma, precision) if self.rounds_halves && ty == Type::F16 => {
                self.has_half && precision == Precision::Fast
            }
            Op::Cast(_) => is_word(ty) && is_word(operand()),
            _ => self.is_native(ty) && !f.takes(value, |ty| !self.is_native(ty)),
        }
    }

    /// The word at `position` among those that hold a value that is not native.
    fn part(&self, f: &mut Function, value: Value, position: usize) -> Value {
        match (self.parts.get(value).get(position), f.bits_of(value)) {
            (Some(&part), _) => part,
            (None, Some(bits)) => f.constant(Type::I32, bits >> (32 * position)),
            // An undefined value, which must still be zero-extended, or a high word that has no effect.
            (None, None) => f.constant(Type::I32, 0),
        }
    }

    /// A native value, or the only or low word of another.
    fn held<'a>(&self, formula: &'a Formula<'a>, value: Value) -> Term<'a> {
        let term = formula.term(value);
        if self.is_native(term.ty) { term } else { formula.term(formula.build(|b| self.part(b.f, value, 0))) }
    }

    /// The low 32 bits of any integer.
    fn word<'a>(&self, formula: &'a Formula<'a>, value: Value) -> Term<'a> {
        let term = self.held(formula, value);
        if term.ty == Type::BOOL { term.select(1, 0) } else { term }
    }

    fn wide<'a>(&self, formula: &'a Formula<'a>, value: Value) -> Wide<'a> {
        let [low, high] = [0, 1].map(|position| formula.term(formula.build(|b| self.part(b.f, value, position))));
        Wide { low, high }
    }

    /// Any integer, extended to 64 bits.
    fn extended<'a>(&self, formula: &'a Formula<'a>, value: Value, sign: Sign) -> Wide<'a> {
        match formula.term(value).ty.bits() {
            width @ 33.. => self.wide(formula, value).extend(width, sign),
            width => Wide::from_word(narrow::extend(self.word(formula, value), width, sign), sign),
        }
    }

    /// Any float, as the f32 that equals it. A subnormal half may be flushed.
    fn float<'a>(&self, formula: &'a Formula<'a>, value: Value) -> Term<'a> {
        match self.guarded_sources.get(&value) {
            Some(&source) => floats::nearest_half(formula.term(source)),
            None => floats::widen(self.held(formula, value), formula.term(value).ty),
        }
    }

    /// The same for a conversion, which must keep a subnormal half.
    fn exact_float<'a>(&self, formula: &'a Formula<'a>, value: Value) -> Term<'a> {
        let x = formula.term(value);
        let op = formula.build(|b| b.f.op(value));
        let is_narrowed = op == Op::Cast(Cast::Float) || self.guarded_sources.contains_key(&value);
        if self.guards_subnormals && x.ty == Type::F16 && !is_narrowed && !subnormal::may_flush(op) {
            subnormal::guarded_widening(x)
        } else {
            self.float(formula, value)
        }
    }

    /// Protects the native half that replaces `value` from what drivers do to conversions.
    fn protected<'a>(&mut self, value: Value, half: Term<'a>) -> Term<'a> {
        let Some(source) = floats::narrowed_from(half) else { return half };
        let must_round = self.rounds_halves || self.travels.get(value) == Some(&true);
        let rounded = if must_round { floats::rounded_for_certain(half) } else { half };
        let is_from_float = half.formula.build(|b| b.f.op(value) == Op::Cast(Cast::Float));
        if !is_from_float || self.is_kept.get(value) != Some(&true) {
            return rounded;
        }
        let guarded = subnormal::guarded_narrowing(source, rounded);
        self.guarded_sources.insert(guarded.value, source.value);
        guarded
    }

    /// An f32 rounded to `ty`.
    fn rounded<'a>(&self, x: Term<'a>, ty: Type) -> Term<'a> {
        if self.is_native(ty) { x.cast(Cast::Float, ty) } else { floats::round_to_bits(x, ty) }
    }

    fn binary<'a>(&mut self, formula: &'a Formula<'a>, op: Binary, value: Value, args: [Value; 2]) -> Lowered<'a> {
        let width = formula.term(value).ty.bits();
        if width <= 32 {
            let [left, right] = args.map(|arg| self.word(formula, arg));
            return narrow::result(narrow::binary(op, left, right, width), width);
        }
        let [left, right] = args.map(|arg| self.wide(formula, arg));
        if !self.needs_high[value] && demand::low_follows_low(op) {
            return Lowered::One(wide::low_word(op, left.low, right.low));
        }
        Lowered::Two(wide::binary(op, left, right, width, &mut self.last_division))
    }

    fn compare<'a>(&self, formula: &'a Formula<'a>, op: IntCompare, args: [Value; 2]) -> Term<'a> {
        let width = formula.term(args[0]).ty.bits();
        let sign = op.sign();
        if width <= 32 {
            let [left, right] = args.map(|arg| narrow::extend(self.word(formula, arg), width, sign));
            return left.compare(op, right);
        }
        let [left, right] = args.map(|arg| self.extended(formula, arg, sign));
        left.compare(op, right)
    }

    fn select<'a>(&self, formula: &'a Formula<'a>, value: Value, [condition, yes, no]: [Value; 3]) -> Lowered<'a> {
        let condition = formula.term(condition);
        if is_wide(formula.term(value).ty) && self.needs_high[value] {
            return Lowered::Two(Wide::select(condition, self.wide(formula, yes), self.wide(formula, no)));
        }
        Lowered::One(condition.select(self.held(formula, yes), self.held(formula, no)))
    }

    /// An instruction on floats that the device lacks, done in f32.
    fn in_float<'a>(&self, formula: &'a Formula<'a>, op: Op, ty: Type, args: &[Value]) -> Term<'a> {
        if let Op::Float(Arithmetic::Neg, _) = op {
            return self.held(formula, args[0]) ^ 0x8000;
        }
        let mut wide_args = [args[0]; 3];
        for (wide_arg, &arg) in wide_args.iter_mut().zip(args) {
            *wide_arg = self.float(formula, arg).value;
        }
        let result = formula.op(op, if ty.is_float() { Type::F32 } else { ty }, &wide_args[..args.len()]);
        if ty.is_float() { self.rounded(result, ty) } else { result }
    }

    /// An instruction of the machine that takes or gives an i64.
    fn with_native_i64<'a>(&self, formula: &'a Formula<'a>, op: Op, ty: Type, args: &[Value]) -> Result<Lowered<'a>> {
        let mut types = args.iter().map(|&arg| formula.term(arg).ty).chain([ty]);
        if let Some(ty) = types.find(|&ty| ty != Type::I64 && !self.is_native(ty)) {
            return Err(Error::internal(format!("{op:?} is left with the type {ty:?}")));
        }
        let native = |&arg| if formula.term(arg).ty == Type::I64 { self.wide(formula, arg).join().value } else { arg };
        let args: Vec<Value> = args.iter().map(native).collect();
        let result = formula.term(formula.build(|b| b.push(op, ty, &args)));
        Ok(if ty == Type::I64 { Lowered::Two(Wide::split(result)) } else { Lowered::One(result) })
    }

    /// Builds what stands for an instruction that is not legal.
    fn lower<'a>(&mut self, formula: &'a Formula<'a>, value: Value) -> Result<Lowered<'a>> {
        let (op, ty, count) = formula.build(|b| (b.f.op(value), b.ty(value), b.f.args(value).len()));
        let arg = |position| formula.build(|b| b.f.arg(value, position));
        let is_scalar = |value| matches!(formula.term(value).ty, Type::Scalar(_));
        let on_scalars = is_scalar(value) && count > 0 && is_scalar(arg(0));
        Ok(match op {
            Op::Binary(op) if on_scalars => self.binary(formula, op, value, [0, 1].map(arg)),
            Op::Compare(op) if on_scalars => Lowered::One(self.compare(formula, op, [0, 1].map(arg))),
            Op::Select if on_scalars => self.select(formula, value, [0, 1, 2].map(arg)),
            Op::Cast(Cast::Extend(sign)) if is_wide(ty) && !self.needs_high[value] => {
                Lowered::One(narrow::extend(self.word(formula, arg(0)), formula.term(arg(0)).ty.bits(), sign))
            }
            Op::Cast(cast) if on_scalars => self.cast(formula, cast, arg(0), ty)?,
            Op::Glsl(Glsl::UnpackHalf2x16, _) => Lowered::One(floats::unpack_halves(formula.term(arg(0)))),
            Op::Copy if is_wide(ty) => Lowered::Two(self.wide(formula, arg(0))),
            Op::Copy if on_scalars => Lowered::One(self.held(formula, arg(0))),
            Op::Float(..) | Op::FloatCompare(..) | Op::Glsl(..) | Op::Word(_) | Op::Coordinate(_)
                if on_scalars && count <= 3 && formula.term(arg(0)).ty.is_float() =>
            {
                let args = [0, 1, 2].map(|position: usize| arg(position.min(count - 1)));
                Lowered::One(self.in_float(formula, op, ty, &args[..count]))
            }
            _ => self.with_native_i64(formula, op, ty, &(0..count).map(arg).collect::<Vec<_>>())?,
        })
    }

    /// The low word of the commonest instructions on offsets, if their high word is not needed. This gives the same as
    /// [`Self::lower`], and is quicker.
    fn offset_arithmetic(&self, b: &mut Builder, value: Value) -> Option<Value> {
        let op = b.f.op(value);
        let ty = b.ty(value);
        let is_offset = matches!(ty, Type::I64) && !self.needs_high[value];
        match (op, b.f.args(value)) {
            (Op::Cast(Cast::Truncate), &[wide]) if ty == Type::I32 => Some(self.part(b.f, wide, 0)),
            (Op::Cast(Cast::Extend(_)), &[word]) if is_offset && b.ty(word) == Type::I32 => Some(word),
            (Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)), &[left, right]) if is_offset => {
                let left = self.part(b.f, left, 0);
                let right = self.part(b.f, right, 0);
                Some(b.binary(op, left, right))
            }
            _ => None,
        }
    }

    fn replace(&mut self, b: &mut Builder, value: Value) -> Result<Rewrite> {
        let is_native = self.is_native(b.ty(value));
        if let Some(word) = self.offset_arithmetic(b, value) {
            if is_native {
                return Ok(Rewrite::With(word));
            }
            self.parts.set(value, &[word]);
            return Ok(Rewrite::Remove);
        }
        // The float steps that this pass adds are exact, so they need no protection from the driver.
        formula(b, Precision::Fast, |formula| {
            match self.lower(formula, value)? {
                Lowered::One(half) if half.ty == Type::F16 => {
                    return Ok(Rewrite::With(self.protected(value, half).value));
                }
                Lowered::One(result) if is_native => {
                    return Ok(Rewrite::With(result.value));
                }
                Lowered::One(word) => self.parts.set(value, &[word.value]),
                Lowered::Two(wide) => self.parts.set(value, &[wide.low.value, wide.high.value]),
            }
            Ok(Rewrite::Remove)
        })
    }

    /// How many words hold a block parameter that is not native.
    fn word_count(&self, ty: Type, param: Value) -> usize {
        if is_wide(ty) && self.needs_high[param] { 2 } else { 1 }
    }
}

impl Lowering for Legalizer {
    type Error = Error;

    #[inline]
    fn inst(&mut self, b: &mut Builder, value: Value) -> Result<Rewrite> {
        if self.is_legal(b.f, value) { Ok(Rewrite::Keep) } else { self.replace(b, value) }
    }

    fn param(&mut self, f: &mut Function, param: Value, out: &mut Vec<Value>) {
        if self.is_native(f.ty(param)) {
            return out.push(param);
        }
        let start = out.len();
        for _ in 0..self.word_count(f.ty(param), param) {
            out.push(f.create(Op::Param, Type::I32, &[], LocationId::UNKNOWN));
        }
        self.parts.set(param, &out[start..]);
    }

    fn argument(&mut self, b: &mut Builder, arg: Value, param: Value, out: &mut Vec<Value>) -> Result<()> {
        if self.is_native(b.ty(param)) {
            out.push(arg);
        } else {
            out.extend((0..self.word_count(b.ty(param), param)).map(|position| self.part(b.f, arg, position)));
        }
        Ok(())
    }

    fn terminator(&mut self, b: &mut Builder, terminator: &mut Terminator) -> Result<()> {
        if let Terminator::Switch { value, cases, .. } = terminator {
            *value = formula(b, Precision::Fast, |formula| match formula.term(*value).ty.bits() {
                33.. => wide::switch_selector(self.wide(formula, *value), cases).value,
                _ => self.word(formula, *value).value,
            });
        }
        self.last_division = LastDivision::default();
        Ok(())
    }
}
