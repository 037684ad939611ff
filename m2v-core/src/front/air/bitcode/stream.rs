//! LLVM's bitstream: nested blocks of records, which abbreviations compress.

use super::damaged;
use crate::error::Result;
use crate::front::air::{limits, slice, truncated};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// In the block-info block: the block that the next abbreviations are for.
const SET_BLOCK_ID: u64 = 1;
/// No block that is read has a higher id.
const BLOCK_IDS: usize = 32;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// Reads bits, lowest first. Past the end it gives zeros, so that callers check once per record.
#[derive(Clone)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: u64,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At least the next 57 bits.
    #[inline]
    fn peek(&self) -> u64 {
        let at = (self.position >> 3) as usize;
        let word = match self.bytes.get(at..at + 8) {
            Some(&[a, b, c, d, e, f, g, h]) => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            _ => last_word(self.bytes, at),
        };
        word >> (self.position & 7)
    }

    /// `width` is at most 32.
    #[inline]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as u64;
        value
    }

    /// A number in chunks of `width` bits, the top bit of each saying that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let word = self.peek();
        let flag = 1 << (width - 1);
        // Most numbers have one chunk or two, and which is too hard to predict for a branch.
        let more = word >> (width - 1) & 1;
        let second = word >> width;
        if width > 16 || (more != 0) & (second & flag != 0) {
            let value;
            (value, self.position) = self.clone().long_variable(width);
            return value;
        }
        self.position += width as u64 * (1 + more);
        (word & (flag - 1)) | ((second & (flag - 1)) * more) << (width - 1)
    }

    /// Also gives the position after it.
    fn long_variable(mut self, width: u32) -> (u64, u64) {
        let flag = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width);
            value |= (chunk & (flag - 1)) << shift;
            if chunk < flag {
                break;
            }
        }
        (value, self.position)
    }

    #[inline]
    fn overran(&self) -> bool {
        self.position > 8 * self.bytes.len() as u64
    }

    fn left(&self) -> u64 {
        (8 * self.bytes.len() as u64).saturating_sub(self.position)
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// Takes bytes that start and end on 32-bit boundaries.
    #[inline]
    fn bytes(&mut self, length: u64) -> Option<&'a [u8]> {
        self.align();
        let bytes = slice(self.bytes, self.position / 8, length)?;
        self.position += 8 * length;
        self.align();
        Some(bytes)
    }

    #[inline(always)]
    fn scalar(&mut self, encoding: Encoding) -> u64 {
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(width) => self.variable(width),
            Encoding::Char6 => CHAR6[self.fixed(6) as usize] as u64,
        }
    }

    /// The hottest loop of reading.
    #[inline(always)]
    fn append(&mut self, count: usize, encoding: Encoding, operands: &mut Vec<u64>) {
        match encoding {
            Encoding::Variable(6) => operands.extend((0..count).map(|_| self.variable(6))),
            _ => operands.extend((0..count).map(|_| self.scalar(encoding))),
        }
    }

    /// The length of a list whose elements take at least a bit each.
    #[inline(always)]
    fn count(&mut self) -> Result<u64> {
        /// No check is worth its time below this.
        const SHORT: u64 = 64;
        let count = self.variable(6);
        if count > SHORT {
            limits::RECORD_OPERANDS.check(count)?;
            if count > self.left() {
                return Err(damaged("a record is longer than its block"));
            }
        }
        Ok(count)
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        let wrong = || damaged("an abbreviation is invalid");
        let count = self.variable(5);
        let mut code = None;
        let mut scalars = Vec::with_capacity(count.min(16) as usize);
        let mut tail = Tail::None;
        let mut in_array = false;
        for left in (0..count).rev() {
            let encoding = match if self.fixed(1) == 1 { None } else { Some(self.fixed(3)) } {
                None => Encoding::Literal(self.variable(8)),
                Some(kind @ (1 | 2)) => match (kind, self.variable(5)) {
                    (_, 0) => Encoding::Literal(0),
                    (1, width @ ..=32) => Encoding::Fixed(width as u32),
                    (2, width @ 2..=32) => Encoding::Variable(width as u32),
                    _ => return Err(wrong()),
                },
                Some(3) if left == 1 => {
                    in_array = true;
                    continue;
                }
                Some(4) => Encoding::Char6,
                Some(5) if left == 0 && !in_array => {
                    tail = Tail::Blob;
                    continue;
                }
                Some(_) => return Err(wrong()),
            };
            match code {
                _ if in_array => tail = Tail::Array(encoding),
                None => code = Some(encoding),
                Some(_) => scalars.push(encoding),
            }
        }
        Ok(Abbreviation { code: code.ok_or_else(wrong)?, scalars, tail })
    }
}

/// The bytes from `at` on, of which there are under eight.
#[cold]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    bytes.iter().skip(at).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Encoding),
    Blob,
}

#[derive(Clone)]
struct Abbreviation {
    code: Encoding,
    /// The operands before the tail.
    scalars: Vec<Encoding>,
    tail: Tail,
}

/// A position in a block. A block inside is skipped by its length, and can be read at any time.
#[derive(Clone)]
pub(super) struct Block<'a> {
    pub id: u64,
    bits: Bits<'a>,
    /// The bits of an abbreviation id.
    width: u32,
    abbreviations: Vec<Abbreviation>,
}

impl<'a> Block<'a> {
    /// The blocks that follow the magic number, up to the first thing that is not one.
    pub fn top_level(bytes: &'a [u8]) -> impl Iterator<Item = Result<Self>> {
        let mut bits = Bits::new(bytes);
        std::iter::from_fn(move || (bits.fixed(2) == ENTER_BLOCK).then(|| Self::enter(&mut bits).ok_or_else(truncated)))
    }

    /// The bytes of the whole block.
    pub fn size(&self) -> usize {
        self.bits.bytes.len()
    }

    fn enter(bits: &mut Bits<'a>) -> Option<Self> {
        let id = bits.variable(8);
        let width = bits.variable(4);
        bits.align();
        let words = bits.fixed(32);
        let bits = Bits::new(bits.bytes(words * 4)?);
        (2..=32).contains(&width).then_some(Self { id, bits, width: width as u32, abbreviations: Vec::new() })
    }
}

pub(super) enum Entry<'a> {
    /// A record with this code. The stream holds its operands.
    Record(u64),
    Block(Block<'a>),
    End,
}

/// What all the blocks of a module share.
pub(super) struct Stream<'a> {
    /// The operands of the latest record.
    pub operands: Vec<u64>,
    /// The latest blob.
    pub blob: &'a [u8],
    /// By block id, the abbreviations of the block-info block.
    shared: [Vec<Abbreviation>; BLOCK_IDS],
    /// The operands that may still be read. Literals take no bits, so nothing else bounds them.
    allowance: usize,
}

impl<'a> Stream<'a> {
    pub fn new(input_bytes: usize) -> Self {
        let allowance = input_bytes.saturating_mul(8);
        Self { operands: Vec::with_capacity(64), blob: &[], shared: Default::default(), allowance }
    }

    #[inline(always)]
    pub fn next(&mut self, block: &mut Block<'a>) -> Result<Entry<'a>> {
        loop {
            let entry = match block.bits.fixed(block.width) {
                END_BLOCK => Entry::End,
                ENTER_BLOCK => {
                    Entry::Block(Block::enter(&mut block.bits).ok_or_else(|| damaged("a block has a bad header"))?)
                }
                DEFINE_ABBREVIATION => {
                    block.abbreviations.push(block.bits.abbreviation()?);
                    continue;
                }
                id => Entry::Record(self.record(block, id)?),
            };
            return if block.bits.overran() { Err(damaged("a block runs past its end")) } else { Ok(entry) };
        }
    }

    /// The code of the next record, passing over blocks.
    pub fn next_record(&mut self, block: &mut Block<'a>) -> Result<Option<u64>> {
        loop {
            match self.next(block)? {
                Entry::Record(code) => return Ok(Some(code)),
                Entry::Block(_) => {}
                Entry::End => return Ok(None),
            }
        }
    }

    fn record(&mut self, block: &mut Block<'a>, id: u64) -> Result<u64> {
        // Local copies stay in registers.
        let mut bits = block.bits.clone();
        let mut operands = std::mem::take(&mut self.operands);
        operands.clear();
        let (code, tail) = if id == UNABBREVIATED {
            (bits.variable(6), Tail::Array(Encoding::Variable(6)))
        } else {
            let shared = if block.id < BLOCK_IDS as u64 { self.shared[block.id as usize].as_slice() } else { &[] };
            let index = (id - FIRST_ABBREVIATION) as usize;
            let found =
                if index < shared.len() { Some(&shared[index]) } else { block.abbreviations.get(index - shared.len()) };
            let Some(abbreviation) = found else { return Err(damaged("a record uses an unknown abbreviation")) };
            let code = bits.scalar(abbreviation.code);
            let mut rest = abbreviation.scalars.as_slice();
            while let [encoding, others @ ..] = rest {
                operands.push(bits.scalar(*encoding));
                rest = others;
            }
            (code, abbreviation.tail)
        };
        match tail {
            Tail::None => {}
            Tail::Array(encoding) => {
                let count = bits.count()? as usize;
                bits.append(count, encoding, &mut operands);
            }
            Tail::Blob => {
                let length = bits.variable(6);
                self.blob = bits.bytes(length).ok_or_else(|| damaged("a blob is longer than its block"))?;
            }
        }
        if operands.len() > self.allowance {
            return Err(damaged("its records have more operands than it has bits"));
        }
        self.allowance -= operands.len();
        (block.bits, self.operands) = (bits, operands);
        Ok(code)
    }

    pub fn read_block_info(&mut self, mut block: Block<'a>) -> Result<()> {
        let mut target = None;
        loop {
            match block.bits.fixed(block.width) {
                END_BLOCK => return Ok(()),
                DEFINE_ABBREVIATION => {
                    let abbreviation = block.bits.abbreviation()?;
                    if let Some(list) = target.and_then(|id: u64| self.shared.get_mut(id as usize)) {
                        list.push(abbreviation);
                    }
                }
                UNABBREVIATED if self.record(&mut block, UNABBREVIATED)? == SET_BLOCK_ID => {
                    target = self.operands.first().copied();
                }
                UNABBREVIATED => {}
                _ => return Err(damaged("the block-info block is invalid")),
            }
        }
    }
}
