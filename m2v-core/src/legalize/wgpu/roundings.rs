//! Keeps precise arithmetic as it is written, where `NoContraction` and the float modes do not reach the driver.
//!
//! Without them a driver fuses products, takes `(x + y) - x` for `y`, and assumes that no value is infinite or NaN.
//! The precise formulas then lose the very errors that they compute. So this pass *hides* a value: it passes its bits
//! through an exclusive or with a zero that no compiler can prove to be zero. The driver must then round the value, and
//! knows nothing of it.
//!
//! **Needs** a structured function whose precise arithmetic is all in f32.
//! **Leaves** hidden each result and each computed operand of precise arithmetic, each zero that such arithmetic takes,
//! and every constant that is infinite or NaN, which naga rejects. A precise comparison takes hidden copies, so that a
//! driver learns nothing from it about the sign of a zero. It changes no edge.
//!
//! ```text
//! s = add.precise x, y          s = bitcast (bitcast (add x, y) ^ zero)
//! e = sub.precise s, x    =>    e = bitcast (bitcast (sub s, x) ^ zero)
//! ```

use spirv::{BuiltIn, StorageClass};

use super::prologue::Prologue;
use crate::ir::formula::{EXPONENT_BITS, SIGN_BIT};
use crate::ir::{Arithmetic, Binary, Builder, Function, Glsl, Op, Precision, Rewrite, Table, Type, Value};
use crate::metal::Stage;
use crate::state::{NumericKind, Purpose, Resources, StageVariable};

const HALF_EXPONENT_BITS: u64 = 0x7c00;

pub fn keep(f: &mut Function, stage: Stage, resources: &mut Resources) {
    let is_hidden = values_to_hide(f);
    let mut hider = Hider { prologue: Prologue::new(f), zero: None, stage, resources };
    f.rewrite_verbatim(|b, value| {
        let op = b.f.op(value);
        for position in 0..b.f.args(value).len() {
            let arg = b.f.arg(value, position);
            if b.f.bits_of(arg).is_some_and(|bits| is_special(b.ty(arg), bits, op)) {
                b.f.args_mut(value)[position] = hider.constant(b, arg);
            } else if matches!(op, Op::FloatCompare(_, Precision::Precise))
                && b.ty(arg) == Type::F32
                && !b.f.op(arg).is_constant()
            {
                // A second exclusive or would cancel the first.
                b.f.args_mut(value)[position] = hider.join(b, Binary::Or, arg);
            }
        }
        if !is_hidden[value] {
            return Rewrite::Keep;
        }
        let args = b.f.args(value).to_vec();
        let plain = b.push(op, Type::F32, &args);
        Rewrite::With(hider.join(b, Binary::Xor, plain))
    });
    hider.prologue.finish(f);
}

/// Whether the operation rounds, and a driver must not merge it with others.
fn is_precise_arithmetic(op: Op) -> bool {
    use Glsl::*;
    match op {
        Op::Float(Arithmetic::Neg, _) => false,
        Op::Float(_, precision) | Op::Glsl(Fma | Sqrt | InverseSqrt | Exp2 | Log | Log2 | Pow, precision) => {
            precision != Precision::Fast
        }
        _ => false,
    }
}

/// Whether a driver would reason about this constant operand of `op` as if special values did not exist.
fn is_special(ty: Type, bits: u64, op: Op) -> bool {
    match ty {
        Type::F16 => bits & HALF_EXPONENT_BITS == HALF_EXPONENT_BITS,
        Type::F32 if bits as u32 & !SIGN_BIT == 0 => is_precise_arithmetic(op),
        Type::F32 => bits as u32 & EXPONENT_BITS == EXPONENT_BITS,
        _ => false,
    }
}

fn values_to_hide(f: &Function) -> Table<Value, bool> {
    let mut is_hidden = Table::filled(f.values.len(), false);
    for block in f.block_order() {
        for &value in &f.blocks[block].insts {
            if !is_precise_arithmetic(f.op(value)) || f.ty(value) != Type::F32 {
                continue;
            }
            is_hidden[value] = true;
            for &arg in f.args(value) {
                // A sign changes nothing of what a driver can see.
                let mut source = arg;
                while let Op::Float(Arithmetic::Neg, _) | Op::Glsl(Glsl::FAbs, _) = f.op(source) {
                    source = f.arg(source, 0);
                }
                // What a conversion gives is rounded already.
                is_hidden[source] |= !f.op(source).is_constant() && !matches!(f.op(source), Op::Cast(_));
            }
        }
    }
    is_hidden
}

struct Hider<'r> {
    prologue: Prologue,
    zero: Option<Value>,
    stage: Stage,
    resources: &'r mut Resources,
}

impl Hider<'_> {
    /// The zero that no compiler can see. A square leaves 0, 1 or 4 when divided by 8, so it never has both of the
    /// bits that are joined here.
    fn zero(&mut self, b: &mut Builder) -> Value {
        let Self { prologue, zero, stage, resources } = self;
        *zero.get_or_insert_with(|| {
            prologue.append(b, &mut |b| {
                let unknown = unknown_word(b, *stage, resources);
                let square = b.mul(unknown, unknown);
                let shifted = b.lshr_const(square, 2);
                let both = b.and(square, shifted);
                b.and_const(both, 1)
            })
        })
    }

    fn join(&mut self, b: &mut Builder, op: Binary, float: Value) -> Value {
        let zero = self.zero(b);
        let bits = b.bitcast(float, Type::I32);
        let bits = b.binary(op, bits, zero);
        b.bitcast(bits, Type::F32)
    }

    fn constant(&mut self, b: &mut Builder, constant: Value) -> Value {
        let zero = self.zero(b);
        self.prologue.stand_in(b, constant, &mut |b| {
            let bits = b.xor_const(zero, b.f.bits_of(constant).unwrap_or(0));
            if b.ty(constant) == Type::F32 {
                return b.bitcast(bits, Type::F32);
            }
            let pair = b.bitcast(bits, Type::F16.times(2));
            b.lane(pair, 0)
        })
    }
}

/// An input that every function of the stage has.
fn unknown_word(b: &mut Builder, stage: Stage, resources: &mut Resources) -> Value {
    let (built_in, kind, lanes) = match stage {
        Stage::Vertex => (BuiltIn::VertexIndex, NumericKind::Unsigned, 1),
        Stage::Fragment => (BuiltIn::FragCoord, NumericKind::Float, 4),
        _ => return b.builtin(BuiltIn::WorkgroupId, 0),
    };
    let input = StageVariable::new(StorageClass::Input, Purpose::BuiltIn(built_in), kind, lanes);
    let input = input.load(b, resources, None);
    let first = b.lane(input, 0);
    b.bitcast(first, Type::I32)
}
