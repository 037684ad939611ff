//! Helpers: the functions that a module keeps besides its entry point.
//!
//! A helper is pure. It takes i32 words and gives at least one, so a value of any type crosses a call as its bits, and no
//! pass has to know of the caller and the callee at once. [`Machine`] has the four operations.
//!
//! ```text
//! low = call.helper0 a, b              helper0:  x = parameter.0
//! high = returned.1 low                          y = parameter.1
//!                                                give (mul x, y), (umulhigh x, y)
//!                                                return
//! ```

use super::{Builder, Function, Machine, Op, Structure, Table, Terminator, Type, Value, bits, id};

id!(HelperId);

/// The most words that a helper takes, or gives. SPIR-V allows 255 parameters.
pub const MOST_HELPER_WORDS: u32 = 255;

#[derive(Clone, Default)]
pub struct Helper {
    pub f: Function,
    /// How many words it takes, and how many it gives.
    pub parameters: u32,
    pub results: u32,
}

pub type Helpers = Table<HelperId, Helper>;

/// A helper that the writer can take.
pub struct StructuredHelper {
    pub id: HelperId,
    pub helper: Helper,
    pub structure: Structure,
}

impl Function {
    /// The helper of each call.
    pub fn called_helpers(&self) -> Vec<HelperId> {
        let mut called = Vec::new();
        for block in self.block_order() {
            for &value in &self.blocks[block].insts {
                if let Op::Machine(Machine::Call(helper)) = self.op(value) {
                    called.push(helper);
                }
            }
        }
        called
    }
}

/// How many words hold a scalar or a vector. Each lane starts a word.
pub fn word_count(ty: Type) -> u32 {
    ty.lanes() * ty.bits().div_ceil(32)
}

impl Builder<'_> {
    /// Appends the words of a scalar or a vector.
    pub fn split_into_words(&mut self, value: Value, words: &mut Vec<Value>) {
        let ty = self.ty(value);
        for lane in 0..ty.lanes() {
            let lane = self.lane(value, lane);
            for word in 0..ty.bits().div_ceil(32) {
                words.push(bits::gather(self, [(lane, ty.bits())], 32 * word, Type::I32));
            }
        }
    }

    /// Takes the words of a scalar or a vector from the start of `words`.
    pub fn join_words(&mut self, words: &mut &[Value], ty: Type) -> Value {
        let mut lanes = Vec::new();
        for _ in 0..ty.lanes() {
            let own = words.split_off(..ty.bits().div_ceil(32) as usize).unwrap_or_default();
            lanes.push(bits::gather(self, own.iter().map(|&word| (word, 32)), 0, ty.lane()));
        }
        if let Type::Vector(..) = ty { self.op(Op::Compose, ty, &lanes) } else { lanes[0] }
    }

    /// Gives the words that the helper gives.
    pub fn call_helper(&mut self, helper: HelperId, words: &[Value], results: u32) -> Vec<Value> {
        let first = self.push(Op::Machine(Machine::Call(helper)), Type::I32, words);
        let mut results = vec![first; results as usize];
        for (position, result) in results.iter_mut().enumerate().skip(1) {
            *result = self.push(Op::Machine(Machine::Returned(position as u8)), Type::I32, &[first]);
        }
        results
    }

    /// The words that the helper being built takes.
    pub fn parameters(&mut self, count: u32) -> Vec<Value> {
        (0..count).map(|position| self.push(Op::Machine(Machine::Parameter(position as u8)), Type::I32, &[])).collect()
    }

    /// Ends the helper being built.
    pub fn give(&mut self, words: &[Value]) {
        self.effect(Op::Machine(Machine::Give), words);
        self.f.blocks[self.block].terminator = Terminator::Return(None);
    }
}
