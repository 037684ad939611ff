//! Spells out the instructions that naga lacks, or takes for others.
//!
//! | Instruction | naga | Becomes |
//! |---|---|---|
//! | The high half of a product | Rejects it | Four products of 16 bits |
//! | `NMin`, `NMax`, `NClamp` | Takes the form that may give NaN | That form, and a select on NaN |
//! | A comparison that holds for NaN | Takes the one that does not | The opposite one, negated |
//! | Ordered `!=` | Lets it hold for NaN on some back ends | `<` or `>` |
//! | A precise comparison | Drops the mode that makes it fail for NaN | It, and a test that neither operand is NaN |
//! | A test for NaN | Cannot write it as WGSL | A test of the bits |
//!
//! **Needs** a legal function, and no `fold` after it, which would undo some of this. It changes no edge.

use crate::ir::formula::{EXPONENT_BITS, SIGN_BIT, Term, formula};
use crate::ir::{Binary, Cast, FloatCompare, Function, Glsl, Op, Precision, Rewrite, Type};

pub fn lower(f: &mut Function) {
    f.rewrite_verbatim(|b, value| {
        let op = b.f.op(value);
        let precision = match op {
            Op::Binary(Binary::UMulHigh | Binary::SMulHigh) => Precision::Fast,
            Op::Glsl(Glsl::NMin | Glsl::NMax | Glsl::NClamp, precision) => precision,
            Op::FloatCompare(FloatCompare(6..=14), precision) => precision,
            Op::FloatCompare(FloatCompare(1..=5), Precision::Precise) => Precision::Precise,
            _ => return Rewrite::Keep,
        };
        let args = b.f.args(value);
        let args = [args[0], args[1], args[args.len() - 1]];
        Rewrite::With(formula(b, precision, |formula| {
            let [x, y, z] = args.map(|arg| formula.term(arg));
            let result = match op {
                Op::Binary(Binary::UMulHigh) => high_product(x, y),
                Op::Binary(_) => high_product(x, y) - (x.sign_fill() & y) - (y.sign_fill() & x),
                Op::Glsl(Glsl::NMin, _) => extreme(Glsl::FMin, x, y),
                Op::Glsl(Glsl::NMax, _) => extreme(Glsl::FMax, x, y),
                Op::FloatCompare(test, _) => compare(test, x, y),
                _ if nan_test(y).is_none() && nan_test(z).is_none() => extreme(Glsl::FMax, x, y).glsl2(Glsl::FMin, z),
                _ => extreme(Glsl::FMin, extreme(Glsl::FMax, x, y), z),
            };
            result.value
        }))
    });
}

fn high_product<'a>(x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let [[x_low, x_high], [y_low, y_high]] = [x, y].map(|word| match word.known_bits() {
        Some(bits) => [bits & 0xffff, bits >> 16].map(|half| word.like(half as u32)),
        None => [word & 0xffff, word >> 16],
    });
    let first = x_high * y_low + ((x_low * y_low) >> 16);
    let second = x_low * y_high + (first & 0xffff);
    x_high * y_high + (first >> 16) + (second >> 16)
}

/// A bool that says whether `x` is NaN, or `None` for a constant that is not. No driver can assume the test away.
fn nan_test(x: Term) -> Option<Term> {
    let (sign, infinity) = if x.ty == Type::F16 { (0x8000, 0x7c00) } else { (SIGN_BIT, EXPONENT_BITS) };
    match x.known_bits() {
        Some(bits) => (bits as u32 & !sign > infinity).then(|| x.formula.constant(Type::BOOL, 1)),
        None if x.ty == Type::F16 => nan_test(x.cast(Cast::Float, Type::F32)),
        None => Some((x.bits() & !sign).gt(infinity)),
    }
}

/// The minimum or maximum that prefers the operand that is a number.
fn extreme<'a>(op: Glsl, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let mut result = x.glsl2(op, y);
    for (operand, other) in [(y, x), (x, y)] {
        if let Some(is_nan) = nan_test(operand) {
            result = is_nan.select(other, result);
        }
    }
    result
}

fn compare<'a>(test: FloatCompare, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    const LESS_OR_GREATER: FloatCompare = FloatCompare(6);
    let is_one_value = x.value == y.value;
    let has_nan = || match (nan_test(x), if is_one_value { None } else { nan_test(y) }) {
        (Some(first), Some(second)) => first | second,
        (first, second) => first.or(second).unwrap_or_else(|| x.formula.constant(Type::BOOL, 0)),
    };
    let of_numbers = match test {
        FloatCompare::UNORDERED => return has_nan(),
        FloatCompare::NE if is_one_value => return has_nan(),
        // The bits of a test are its outcomes, so their complement is the opposite test.
        FloatCompare(outcomes @ 7..) => return !compare(FloatCompare(!outcomes & 15), x, y),
        LESS_OR_GREATER => x.compare_floats(FloatCompare::LT, y) | x.compare_floats(FloatCompare::GT, y),
        _ => x.compare_floats(test, y),
    };
    // NVIDIA's driver would make a minimum of `x > c ? c : x`, and so lose NaN.
    if x.formula.precision == Precision::Precise { of_numbers & !has_nan() } else { of_numbers }
}
