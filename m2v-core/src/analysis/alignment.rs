//! Finds which buffer each pointer leads into, and in how many zero bits each offset and number ends.
//!
//! The alignment that AIR states is no proof: a cast to `float4*` claims 16 bytes, wherever it points. So this is a
//! forward data-flow analysis over the arithmetic. Block parameters start from the best answer, which each sweep can
//! only lower.
//!
//! ```text
//! offset.stride.4 buffer, (i << 2)      surely ends in 4 zero bits
//! offset.stride.4 buffer, (i * n)       surely in 2, and likely in 4 if `n` comes from constant memory
//! ```

use crate::contract::BUFFER_ALIGNMENT;
use crate::ir::{Binary, Cast, Cfg, Function, Inst, Op, Placeholder, Role, Space, Table, Value};
use crate::state::Input;

/// The zero bits at the end of a buffer's own address.
const ALIGNED: u8 = BUFFER_ALIGNMENT.ilog2() as u8;
const ALL_ZERO: u8 = 64;
/// A chain of parameters round a loop settles one link a sweep, so a long one is given up.
const MOST_SWEEPS: usize = 8;

/// The buffer that a pointer leads into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointee {
    /// Nothing has flowed here yet.
    Unseen,
    /// The entry point's argument at this position.
    Buffer(u32),
    /// This global or argument of threadgroup memory.
    Shared(Value),
    Unknown,
}

/// What is known of one value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Alignment {
    pub pointee: Pointee,
    /// How many of its lowest bits are proved to be zero.
    pub sure_zeros: u8,
    /// How many are zero if the sizes and strides that the host gives are round numbers.
    pub likely_zeros: u8,
}

impl Alignment {
    const UNSEEN: Self = Self { pointee: Pointee::Unseen, sure_zeros: ALL_ZERO, likely_zeros: ALL_ZERO };

    fn number(sure_zeros: u8, likely_zeros: u8) -> Self {
        Self { pointee: Pointee::Unknown, sure_zeros, likely_zeros }
    }

    fn of_shared(root: Value) -> Self {
        Self { pointee: Pointee::Shared(root), sure_zeros: ALIGNED, likely_zeros: ALIGNED }
    }

    fn of_constant(bits: u64) -> Self {
        Self::number(bits.trailing_zeros() as u8, bits.trailing_zeros() as u8)
    }

    /// What holds of both values, and so also of their sum or of a choice between them.
    fn either(self, other: Self) -> Self {
        let pointee = match (self.pointee, other.pointee) {
            (Pointee::Unseen, pointee) | (pointee, Pointee::Unseen) => pointee,
            (left, right) if left == right => left,
            _ => Pointee::Unknown,
        };
        let sure_zeros = self.sure_zeros.min(other.sure_zeros);
        let likely_zeros = self.likely_zeros.min(other.likely_zeros);
        Self { pointee, sure_zeros, likely_zeros }
    }

    fn times(self, other: Self) -> Self {
        let sum = |left: u8, right: u8| (left + right).min(ALIGNED);
        Self::number(sum(self.sure_zeros, other.sure_zeros), sum(self.likely_zeros, other.likely_zeros))
    }
}

pub fn find(f: &Function, cfg: &Cfg, input: Input) -> Table<Value, Alignment> {
    let initial = |(value, inst): (Value, &Inst)| match inst.op {
        Op::Global(_) if inst.ty.space() == Some(Space::THREADGROUP) => Alignment::of_shared(value),
        Op::Param => Alignment::UNSEEN,
        Op::Const(bits) => Alignment::of_constant(bits),
        _ => Alignment::number(0, 0),
    };
    let mut alignments: Table<Value, Alignment> = f.values.iter().map(initial).collect();
    for sweep in 0.. {
        if sweep == MOST_SWEEPS {
            for &param in cfg.order.iter().flat_map(|&block| &f.blocks[block].params) {
                alignments[param] = Alignment::number(0, 0);
            }
        }
        let mut settled = true;
        for &block in &cfg.order {
            for &value in &f.blocks[block].insts {
                alignments[value] = derive(f, value, &alignments, input);
            }
            for edge in f.blocks[block].terminator.edges() {
                let is_forward = cfg.rank(edge.target) > cfg.rank(block);
                for (&arg, &param) in edge.args.iter().zip(&f.blocks[edge.target].params) {
                    let alignment = alignments[param].either(alignments[arg]);
                    settled &= is_forward || alignments[param] == alignment;
                    alignments[param] = alignment;
                }
            }
        }
        if settled {
            break;
        }
    }
    alignments
}

/// What follows for an instruction from its operands.
fn derive(f: &Function, value: Value, alignments: &Table<Value, Alignment>, input: Input) -> Alignment {
    let operand = |position| alignments[f.arg(value, position)];
    match f.op(value) {
        Op::Placeholder(Placeholder::Argument(position)) => match input.interface.inputs[position as usize].role {
            Role::Buffer { .. } if f.ty(value).points_to_buffer() => {
                let sure_zeros = if input.options.buffer_offsets { 0 } else { ALIGNED };
                Alignment { pointee: Pointee::Buffer(position), sure_zeros, likely_zeros: ALIGNED }
            }
            _ if f.ty(value).space() == Some(Space::THREADGROUP) => Alignment::of_shared(value),
            _ => Alignment::number(0, 0),
        },
        Op::Offset { stride } => Alignment {
            pointee: operand(0).pointee,
            ..operand(0).either(operand(1).times(Alignment::of_constant(stride)))
        },
        Op::Select => operand(1).either(operand(2)),
        Op::Cast(Cast::Extend(_) | Cast::Truncate) => operand(0),
        Op::Binary(Binary::Add | Binary::Sub | Binary::Or | Binary::Xor) => operand(0).either(operand(1)),
        Op::Binary(Binary::Mul) => operand(0).times(operand(1)),
        Op::Binary(Binary::Shl) => {
            let amount = f.bits_of(f.arg(value, 1)).unwrap_or(0).min(ALIGNED.into());
            operand(0).times(Alignment::of_constant(1 << amount))
        }
        Op::Binary(Binary::And) => {
            let left = operand(0);
            let right = operand(1);
            Alignment::number(left.sure_zeros.max(right.sure_zeros), left.likely_zeros.max(right.likely_zeros))
        }
        // A round size stays round in bytes or in packs.
        Op::Binary(Binary::UDiv | Binary::SDiv | Binary::LShr | Binary::AShr) if operand(0).sure_zeros == 0 => {
            Alignment::number(0, operand(0).likely_zeros)
        }
        Op::Load { .. } if f.ty(f.arg(value, 0)).space() == Some(Space::CONSTANT) => Alignment::number(0, ALIGNED),
        _ => Alignment::number(0, 0),
    }
}
