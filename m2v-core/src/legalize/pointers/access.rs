//! One load or store on one root, as reads and writes of its views.
//!
//! A value is cut into *pieces*, the widest that its size and alignment allow. The *unit* of a view is the number of
//! bytes in one element. A piece narrower than the unit is shifted out of its element, or merged into it.

use super::storage::{Elements, Placed, Placements, piece_width};
use crate::analysis::roots::RootId;
use crate::contract::BUFFER_ALIGNMENT;
use crate::error::{Error, Result};
use crate::ir::bits::gather;
use crate::ir::{
    Atomic, Binary, Builder, Edge, Function, IntCompare, Machine, Op, Sign, Terminator, Type, Value, ViewId,
};
use crate::state::{Memory, Storage};
use crate::target::{Feature, Target};

/// A constant part of an offset up to this size is added to the index, so that accesses share the rest.
const NEAR: u64 = 1 << 20;

/// The place in a root at which an access starts.
pub struct Cell<'a> {
    pub memory: &'a mut Memory,
    pub target: Target<'a>,
    pub placed: Placed,
    /// The byte offset is `base + near`, where `base` is an i64 and `near` is below [`NEAR`].
    base: Value,
    near: u64,
}

impl<'a> Cell<'a> {
    pub fn new(
        f: &Function,
        placements: &Placements,
        root: RootId,
        offset: Value,
        memory: &'a mut Memory,
        target: Target<'a>,
    ) -> Result<Self> {
        let placed = placements.placed[root].ok_or_else(|| Error::internal("a root has no storage"))?;
        let (base, near) = f.with_constant(offset, Binary::Add).filter(|&(_, near)| near < NEAR).unwrap_or((offset, 0));
        Ok(Self { memory, target, placed, base, near })
    }

    pub fn storage(&self) -> &Storage {
        &self.memory.storages[self.placed.storage]
    }

    /// The bytes in an element of the view that serves pieces of this width.
    fn unit(&self, width: u32) -> u32 {
        match self.placed.elements {
            Elements::Views => width,
            Elements::Shared { unit } | Elements::Private { unit } => unit,
            Elements::SharedWords { .. } => 4,
        }
    }

    fn view(&mut self, unit: u32) -> ViewId {
        let element = match self.placed.elements {
            Elements::Private { .. } => Type::I32,
            _ if unit < 4 => Type::int(8 * unit),
            _ => Type::I32.times(unit / 4),
        };
        self.memory.view(self.placed.storage, element)
    }

    /// The index, or the address, of the element that holds the byte `at` bytes on.
    pub fn element(&self, b: &mut Builder, at: u32, unit: u32) -> Value {
        let near = self.near + u64::from(at);
        let shift = u64::from(unit.ilog2());
        if let Storage::Addressed = self.storage() {
            let mut address = b.add_const(self.base, near);
            if let Elements::SharedWords { .. } = self.placed.elements {
                address = b.and_const(address, !3);
            }
            let words = [0, 32].map(|start| gather(b, [(address, 64)], start, Type::I32));
            return b.vector(&words);
        }
        let whole = near >> shift;
        let part = near & (u64::from(unit) - 1);
        let index = if part == 0 && is_multiple(b.f, self.base, shift, 4) {
            divided(b, self.base, shift)
        } else {
            let low = b.resize_unsigned(self.base, Type::I32);
            let low = b.add_const(low, part);
            // The base alone may be negative.
            b.ashr_const(low, shift)
        };
        b.add_const(index, whole)
    }

    /// The position in its element, in bits, of the byte `at` bytes on.
    fn shift(&self, b: &mut Builder, at: u32, unit: u32) -> Value {
        let low = b.resize_unsigned(self.base, Type::I32);
        let low = b.add_const(low, self.near + u64::from(at));
        let byte = b.and_const(low, u64::from(unit) - 1);
        b.shl_const(byte, 3)
    }

    /// A bool that is false when an offset into a buffer does not fit the 32 bits that index it.
    pub fn fits(&self, b: &mut Builder) -> Value {
        if !matches!(self.storage(), Storage::Buffer { .. }) || b.f.possible_bits(self.base) >> 31 == 0 {
            return b.bool(true);
        }
        let [low, high] = [0, 32].map(|start| gather(b, [(self.base, 64)], start, Type::I32));
        let sign = b.ashr_const(low, 31);
        b.compare(IntCompare::Eq, high, sign)
    }

    /// A vector may turn out to be aligned better than is known. This gives a bool that tests for that, and the width
    /// that its pieces can then have.
    fn alignment_test(&self, b: &mut Builder, ty: Type, align: u32) -> Option<(Value, u32)> {
        let wide = piece_width(ty, BUFFER_ALIGNMENT);
        (ty.lanes() > 1 && wide > align && matches!(self.placed.elements, Elements::Views)).then(|| {
            let low = b.resize_unsigned(self.base, Type::I32);
            let low = b.add_const(low, self.near % u64::from(wide));
            let rest = b.and_const(low, u64::from(wide) - 1);
            (b.compare_const(IntCompare::Eq, rest, 0), wide)
        })
    }

    pub fn load(&mut self, b: &mut Builder, ty: Type, align: u32) -> Value {
        // Most loads are of one piece, which needs no list of parts.
        let size = ty.store_size();
        if ty.lanes() == 1 && size <= 4 && self.read_width(ty, align) == size {
            let piece = self.read_piece(b, 0, size);
            let word = b.lane(piece, 0);
            return gather(b, [(word, 8 * size)], 0, ty);
        }
        let parts = match self.alignment_test(b, ty, align) {
            Some((aligned, wide)) => self.read_either_way(b, ty, aligned, [wide, align]),
            None => self.read(b, ty, align),
        };
        // Drivers read a pair of halves as it is, but would take a word apart for each of its halves alone.
        let is_shared_words = matches!(self.storage(), Storage::Shared(_)) && parts[0].1 == 32;
        if is_shared_words
            && ty.lane() == Type::F16
            && ty.lanes().is_multiple_of(2)
            && self.target.allows(Feature::ShaderFloat16)
        {
            let mut halves = Vec::new();
            for start in (0..16 * ty.lanes()).step_by(32) {
                let word = gather(b, parts.iter().copied(), start, Type::I32);
                let pair = b.bitcast(word, Type::F16.times(2));
                halves.extend([b.lane(pair, 0), b.lane(pair, 1)]);
            }
            return b.vector(&halves);
        }
        let lanes: Vec<Value> =
            (0..ty.lanes()).map(|lane| gather(b, parts.iter().copied(), lane * ty.bits(), ty.lane())).collect();
        b.vector(&lanes)
    }

    /// The bytes that each read takes of a value.
    fn read_width(&self, ty: Type, align: u32) -> u32 {
        piece_width(ty, align).min(self.unit(piece_width(ty, align)))
    }

    /// Gives the value in parts of at most a word, each with its number of bits.
    fn read(&mut self, b: &mut Builder, ty: Type, align: u32) -> Vec<(Value, u32)> {
        let width = self.read_width(ty, align);
        let mut parts = Vec::new();
        for at in (0..ty.store_size()).step_by(width as usize) {
            let piece = self.read_piece(b, at, width);
            parts.extend((0..width.div_ceil(4)).map(|word| (b.lane(piece, word), 8 * width.min(4))));
        }
        parts
    }

    fn read_piece(&mut self, b: &mut Builder, at: u32, width: u32) -> Value {
        let unit = self.unit(width);
        let op = match self.placed.elements {
            Elements::SharedWords { atomic: true } => Machine::Atomic(self.view(unit), Atomic::Load),
            _ => Machine::Read(self.view(unit)),
        };
        let index = self.element(b, at, unit);
        let mut element = b.push(Op::Machine(op), Type::I32.times(unit / 4), &[index]);
        if width < unit {
            let shift = self.shift(b, at, unit);
            element = b.lshr(element, shift);
        }
        // The 32-bit elements of thread memory hold anything above their bytes.
        if width < unit || width < 4 && matches!(self.placed.elements, Elements::Private { .. }) {
            element = b.and_const(element, Type::int(8 * width).mask());
        }
        element
    }

    /// Reads wide pieces, and reads narrow ones in their place if the address turns out not to be `aligned`.
    fn read_either_way(
        &mut self,
        b: &mut Builder,
        ty: Type,
        aligned: Value,
        [wide, narrow]: [u32; 2],
    ) -> Vec<(Value, u32)> {
        let starts = (0..ty.store_size()).step_by(wide as usize);
        let words = wide / 4;
        let [in_parts, join] = [(); 2].map(|()| b.f.add_block());
        // The wide reads need not wait for the test. Rounded down, they stay inside the binding.
        let pieces = starts.clone().map(|at| self.read_piece(b, at, wide)).collect();
        b.finish(Terminator::Branch(aligned, [Edge::new(join, pieces), Edge::to(in_parts)]), in_parts);
        let parts = self.read(b, ty, narrow);
        let pieces = starts.clone().map(|at| piece_of(b, &parts, at, wide)).collect();
        b.finish(Terminator::Jump(Edge::new(join, pieces)), join);
        let mut parts = Vec::new();
        for _ in starts {
            let piece = b.f.add_param(join, Type::I32.times(words));
            parts.extend((0..words).map(|word| (b.lane(piece, word), 32)));
        }
        parts
    }

    pub fn store(&mut self, b: &mut Builder, value: Value, align: u32) {
        let ty = b.ty(value);
        let fits = self.fits(b);
        if ty.lanes() == 1 {
            let only = b.lane(value, 0);
            return self.write(b, &[(only, 8 * ty.store_size())], ty, align, fits);
        }
        let lanes: Vec<(Value, u32)> =
            (0..ty.lanes()).map(|lane| (b.lane(value, lane), 8 * ty.lane().store_size())).collect();
        let Some((aligned, wide)) = self.alignment_test(b, ty, align) else {
            return self.write(b, &lanes, ty, align, fits);
        };
        let always = b.bool(true);
        b.if_then(fits, |b| {
            let [at_once, in_parts, join] = [(); 3].map(|()| b.f.add_block());
            b.finish(Terminator::Branch(aligned, [Edge::to(at_once), Edge::to(in_parts)]), at_once);
            for (align, next) in [(wide, in_parts), (align, join)] {
                self.write(b, &lanes, ty, align, always);
                b.finish(Terminator::Jump(Edge::to(join)), next);
            }
        });
    }

    fn write(&mut self, b: &mut Builder, lanes: &[(Value, u32)], ty: Type, align: u32, fits: Value) {
        let unit = self.unit(piece_width(ty, align));
        let width = piece_width(ty, align).min(unit);
        let view = self.view(unit);
        for at in (0..ty.store_size()).step_by(width as usize) {
            let piece = piece_of(b, lanes, at, width);
            let index = self.element(b, at, unit);
            if width < unit {
                let shift = self.shift(b, at, unit);
                self.store_part(b, (view, index, fits), piece, Type::int(8 * width).mask(), shift);
            } else if let Elements::SharedWords { atomic: true } = self.placed.elements {
                b.if_then(fits, |b| b.effect(Op::Machine(Machine::Atomic(view, Atomic::Store)), &[index, piece]));
            } else {
                b.effect(Op::Machine(Machine::Write(view)), &[index, piece, fits]);
            }
        }
    }

    /// Replaces some bytes of a word, and leaves its neighbours to whichever threads own them.
    fn store_part(
        &self,
        b: &mut Builder,
        (view, index, fits): (ViewId, Value, Value),
        piece: Value,
        mask: u64,
        shift: Value,
    ) {
        let piece = b.and_const(piece, mask);
        let mask = b.i32(mask as u32);
        let piece = b.shl(piece, shift);
        let mask = b.shl(mask, shift);
        let others = b.not(mask);
        if let Elements::Private { .. } = self.placed.elements {
            let old = b.push(Op::Machine(Machine::Read(view)), Type::I32, &[index]);
            let kept = b.and(old, others);
            let word = b.or(kept, piece);
            return b.effect(Op::Machine(Machine::Write(view)), &[index, word, fits]);
        }
        // Clearing only the bits that the piece lacks lets threads store the same value at once.
        let allowed = b.or(others, piece);
        b.if_then(fits, |b| {
            b.push(Op::Machine(Machine::Atomic(view, Atomic::And)), Type::I32, &[index, allowed]);
            b.push(Op::Machine(Machine::Atomic(view, Atomic::Or)), Type::I32, &[index, piece]);
        });
    }
}

/// The words that hold `width` bytes of the parts, from byte `at` on.
fn piece_of(b: &mut Builder, parts: &[(Value, u32)], at: u32, width: u32) -> Value {
    let mut words = [parts[0].0; BUFFER_ALIGNMENT as usize / 4];
    let words = &mut words[..width.div_ceil(4) as usize];
    for (word, start) in words.iter_mut().zip((8 * at..).step_by(32)) {
        // A narrow piece takes no bits of the next, which would only be cut off again.
        let part = gather(b, parts.iter().copied(), start, Type::int(8 * width.min(4)));
        *word = b.resize_unsigned(part, Type::I32);
    }
    b.vector(words)
}

/// Whether an offset is visibly a sum of multiples of `1 << shift`.
fn is_multiple(f: &Function, offset: Value, shift: u64, depth: u32) -> bool {
    let divides = |constant: u64| u64::from(constant.trailing_zeros()) >= shift;
    match f.op(offset) {
        Op::Const(constant) => divides(constant),
        Op::Binary(Binary::Shl) => f.with_constant(offset, Binary::Shl).is_some_and(|(_, amount)| amount >= shift),
        Op::Binary(Binary::Mul) => f.with_constant(offset, Binary::Mul).is_some_and(|(_, factor)| divides(factor)),
        Op::Binary(Binary::Add) => {
            depth > 0 && f.args(offset).iter().all(|&term| is_multiple(f, term, shift, depth - 1))
        }
        _ => false,
    }
}

/// Divides an offset that passes [`is_multiple`] term by term, and gives the quotient's low word.
fn divided(b: &mut Builder, offset: Value, shift: u64) -> Value {
    let Op::Binary(op) = b.f.op(offset) else {
        let quotient = b.ashr_const(offset, shift);
        return b.resize(quotient, Type::I32, Sign::Signed);
    };
    let [left, right] = b.f.operands(offset);
    if op == Binary::Add {
        let left = divided(b, left, shift);
        let right = divided(b, right, shift);
        return b.add(left, right);
    }
    let left = b.resize_unsigned(left, Type::I32);
    let constant = b.f.bits_of(right).unwrap_or(0);
    if op == Binary::Shl { b.shl_const(left, constant - shift) } else { b.mul_const(left, constant >> shift) }
}
