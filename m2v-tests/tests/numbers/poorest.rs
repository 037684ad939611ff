//! Rewrites a module so that it computes as the poorest device that Vulkan allows. lavapipe and NVIDIA are far
//! better than they must be, so a formula that counts on their luck shows only here.
//!
//! - `Fma` rounds its product.
//! - Division and `InverseSqrt` of floats are off by one or two ULP more.
//! - Conversions flush subnormal halves.

/// The direction in which inexact instructions err.
#[derive(Clone, Copy, Debug)]
pub enum Lean {
    Up,
    Down,
}

const HEADER_WORDS: usize = 5;
const ID_BOUND: usize = 3;

const EXT_INST: u32 = 12;
const TYPE_FLOAT: u32 = 22;
const CONSTANT: u32 = 43;
const FUNCTION: u32 = 54;
const DECORATE: u32 = 71;
const F_CONVERT: u32 = 115;
const F_ADD: u32 = 129;
const F_MUL: u32 = 133;
const F_DIV: u32 = 136;
const NO_CONTRACTION: u32 = 42;

// Instructions of `GLSL.std.450`.
const F_ABS: u32 = 4;
const INVERSE_SQRT: u32 = 32;
const STEP: u32 = 48;
pub const FMA: u32 = 50;

/// The opcode and operands of each instruction.
pub fn instructions(module: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = &module[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        Some((first & 0xffff, &rest.split_off(..(first >> 16) as usize)?[1..]))
    })
}

/// The number of each instruction of `GLSL.std.450` in the module.
pub fn glsl_instructions(module: &[u32]) -> Vec<u32> {
    instructions(module).filter(|&(opcode, _)| opcode == EXT_INST).map(|(_, operands)| operands[3]).collect()
}

fn push(words: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | opcode);
    words.extend(operands);
}

#[derive(Default)]
struct Rewriter {
    bound: u32,
    decorations: Vec<u32>,
    code: Vec<u32>,
}

impl Rewriter {
    fn id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// Appends an instruction that the driver must leave alone, and gives its result.
    fn compute(&mut self, opcode: u32, ty: u32, operands: &[u32]) -> u32 {
        let result = self.id();
        push(&mut self.decorations, DECORATE, &[result, NO_CONTRACTION]);
        push(&mut self.code, opcode, &[&[ty, result], operands].concat());
        result
    }
}

pub fn rewrite(module: &[u32], lean: Lean) -> Vec<u32> {
    let is_float = |&(opcode, operands): &(u32, &[u32])| opcode == TYPE_FLOAT && operands[1] == 32;
    let float = instructions(module).find(is_float).expect("the module has no floats").1[0];
    let glsl = instructions(module).find(|&(opcode, _)| opcode == EXT_INST).map_or(1, |(_, operands)| operands[2]);
    let mut r = Rewriter { bound: module[ID_BOUND], ..Rewriter::default() };
    let [error, smallest_half] = [r.id(), r.id()];
    // 0 for what would be a subnormal half, and otherwise 1.
    let survives = |r: &mut Rewriter, x| {
        let size = r.compute(EXT_INST, float, &[glsl, F_ABS, x]);
        r.compute(EXT_INST, float, &[glsl, STEP, smallest_half, size])
    };
    let mut has_declared = false;
    let mut decorations_at = None;
    for (opcode, operands) in instructions(module) {
        match (opcode, operands) {
            (EXT_INST, &[ty, result, _, FMA, x, y, z]) => {
                let product = r.compute(F_MUL, ty, &[x, y]);
                push(&mut r.code, F_ADD, &[ty, result, product, z]);
            }
            (F_DIV, &[ty, result, ..]) | (EXT_INST, &[ty, result, _, INVERSE_SQRT, _]) if ty == float => {
                let close = r.compute(opcode, ty, &operands[2..]);
                push(&mut r.code, F_MUL, &[ty, result, close, error]);
            }
            (F_CONVERT, &[ty, result, half]) if ty == float => {
                let exact = r.compute(opcode, ty, &[half]);
                let factor = survives(&mut r, exact);
                push(&mut r.code, F_MUL, &[ty, result, exact, factor]);
            }
            (F_CONVERT, &[ty, result, x]) => {
                let factor = survives(&mut r, x);
                let flushed = r.compute(F_MUL, float, &[x, factor]);
                push(&mut r.code, opcode, &[ty, result, flushed]);
            }
            _ => {
                if opcode == FUNCTION && !std::mem::replace(&mut has_declared, true) {
                    let factor = 1.0 + if matches!(lean, Lean::Up) { f32::EPSILON } else { -f32::EPSILON };
                    push(&mut r.code, CONSTANT, &[float, error, factor.to_bits()]);
                    push(&mut r.code, CONSTANT, &[float, smallest_half, 2f32.powi(-14).to_bits()]);
                } else if opcode == DECORATE {
                    decorations_at = Some(r.code.len());
                }
                push(&mut r.code, opcode, operands);
            }
        }
    }
    let (before, after) = r.code.split_at(decorations_at.expect("the module has no decorations"));
    let mut words = [&module[..HEADER_WORDS], before, &r.decorations, after].concat();
    words[ID_BOUND] = r.bound;
    words
}
