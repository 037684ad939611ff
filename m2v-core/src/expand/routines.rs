//! Gives a long expansion a helper of its own, in a function that would have many copies of it.
//!
//! A *routine* is one precise function of the maths library, or one division of 64-bit integers, at one type. The sine
//! and the cosine are one routine, and so are the quotient and the remainder, since they share most of their work. A
//! driver drops the half that a call does not use.
//!
//! **Needs** scalar code. It counts the operations of the helpers too.
//! **Leaves** helpers of one or two instructions, which `maths` and `numbers` then expand. An operation with a constant
//! operand stays, since that often makes it short.
//!
//! ```text
//! s = sin.precise x        =>        s = call.helper0 x
//! c = cos.precise x                  c = returned.1 s
//! ```

use std::convert::Infallible;

use crate::ir::{
    Binary, Builder, Cast, Function, Helper, HelperId, Helpers, Math, Op, Precision, Rewrite, Step, Type, Value,
    word_count,
};

/// With fewer copies of a routine, a function keeps them.
const MANY: usize = 32;

#[derive(Clone, Copy, PartialEq)]
struct Routine {
    ops: [Option<Op>; 2],
    ty: Type,
    operands: usize,
}

impl Routine {
    #[inline]
    fn of(f: &Function, value: Value) -> Option<Self> {
        use Math::*;
        let op = f.op(value);
        let ty = f.ty(value);
        let ops = match op {
            Op::Math(Sin | Cos, Precision::Precise) => [Sin, Cos].map(|math| Some(Op::Math(math, Precision::Precise))),
            Op::Math(
                Tan | SinPi | CosPi | TanPi | Asin | Acos | Atan | Atan2 | Exp | Exp2 | Exp10 | Log | Log2 | Log10
                | Pow | Powr | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Fmod,
                Precision::Precise,
            ) => [Some(op), None],
            Op::Binary(Binary::UDiv | Binary::URem) if ty == Type::I64 => {
                [Binary::UDiv, Binary::URem].map(|binary| Some(Op::Binary(binary)))
            }
            Op::Binary(Binary::SDiv | Binary::SRem) if ty == Type::I64 => {
                [Binary::SDiv, Binary::SRem].map(|binary| Some(Op::Binary(binary)))
            }
            _ => return None,
        };
        let args = f.args(value);
        let divides_words = args.iter().all(|&arg| matches!(f.op(arg), Op::Cast(Cast::Extend(_))));
        let is_long = !divides_words && args.iter().all(|&arg| !f.op(arg).is_constant());
        is_long.then_some(Self { ops, ty, operands: args.len() })
    }

    fn results(self) -> u32 {
        word_count(self.ty) * self.ops.iter().flatten().count() as u32
    }

    fn helper(self) -> Helper {
        let mut f = Function::default();
        let b = &mut Builder::new(&mut f, Function::ENTRY);
        let parameters = word_count(self.ty) * self.operands as u32;
        let words = b.parameters(parameters);
        let words = &mut words.as_slice();
        let args: Vec<Value> = (0..self.operands).map(|_| b.join_words(words, self.ty)).collect();
        let mut results = Vec::new();
        for op in self.ops.into_iter().flatten() {
            let result = b.push(op, self.ty, &args);
            b.split_into_words(result, &mut results);
        }
        b.give(&results);
        Helper { f, parameters, results: self.results() }
    }
}

pub fn share(f: &mut Function, helpers: &mut Helpers) {
    let mut counts = Vec::new();
    count(f, &mut counts);
    for helper in helpers.values() {
        count(&helper.f, &mut counts);
    }
    counts.retain(|&(_, count)| count >= MANY);
    if counts.is_empty() {
        return;
    }
    let first = helpers.len() as u32;
    let shared: Vec<(Routine, HelperId)> =
        counts.iter().zip(first..).map(|(&(routine, _), id)| (routine, HelperId(id))).collect();
    call_routines(f, &shared);
    for helper in helpers.values_mut() {
        call_routines(&mut helper.f, &shared);
    }
    for (routine, _) in shared {
        helpers.push(routine.helper());
    }
}

fn count(f: &Function, counts: &mut Vec<(Routine, usize)>) {
    for block in f.blocks.values() {
        for &value in &block.insts {
            if !matches!(
                f.op(value),
                Op::Math(..) | Op::Binary(Binary::UDiv | Binary::URem | Binary::SDiv | Binary::SRem)
            ) {
                continue;
            }
            let Some(routine) = Routine::of(f, value) else { continue };
            match counts.iter_mut().find(|(known, _)| *known == routine) {
                Some((_, count)) => *count += 1,
                None => counts.push((routine, 1)),
            }
        }
    }
}

fn call_routines(f: &mut Function, shared: &[(Routine, HelperId)]) {
    // The latest call of the block, whose other half the next operation may want: its helper, operands and results.
    let mut latest: Option<(HelperId, Vec<Value>, Vec<Value>)> = None;
    let Ok(()) = f.walk(&f.block_order(), |b, step| {
        let Step::Inst(value) = step else {
            latest = None;
            return Ok::<_, Infallible>(Rewrite::Keep);
        };
        let wanted = Routine::of(b.f, value);
        let Some(&(routine, helper)) = shared.iter().find(|&&(routine, _)| Some(routine) == wanted) else {
            return Ok(Rewrite::Keep);
        };
        let args = b.f.args(value).to_vec();
        latest.take_if(|(called, operands, _)| *called != helper || *operands != args);
        let (.., results) = latest.get_or_insert_with(|| {
            let mut words = Vec::new();
            args.iter().for_each(|&arg| b.split_into_words(arg, &mut words));
            (helper, args, b.call_helper(helper, &words, routine.results()))
        });
        let skipped = if routine.ops[0] == Some(b.f.op(value)) { 0 } else { word_count(routine.ty) };
        Ok(Rewrite::With(b.join_words(&mut &results[skipped as usize..], routine.ty)))
    });
}
