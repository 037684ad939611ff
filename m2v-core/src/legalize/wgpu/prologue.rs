//! Values that a pass makes as it goes, and that must stand at the function's start.

use crate::ir::{BlockId, Builder, Function, Map, Value};

pub struct Prologue {
    /// It holds the instructions until the pass is done. No edge leads to it.
    block: BlockId,
    stand_ins: Map<Value, Value>,
}

impl Prologue {
    pub fn new(f: &mut Function) -> Self {
        Self { block: f.add_block(), stand_ins: Map::default() }
    }

    /// Runs `build` with the builder at the prologue's end.
    pub fn append(&self, b: &mut Builder, build: &mut dyn FnMut(&mut Builder) -> Value) -> Value {
        let place = std::mem::replace(&mut b.block, self.block);
        let value = build(b);
        b.block = place;
        value
    }

    /// The value that stands for a constant, which is built when it is first asked for.
    pub fn stand_in(
        &mut self,
        b: &mut Builder,
        constant: Value,
        build: &mut dyn FnMut(&mut Builder) -> Value,
    ) -> Value {
        if let Some(&known) = self.stand_ins.get(&constant) {
            return known;
        }
        let value = self.append(b, build);
        self.stand_ins.insert(constant, value);
        value
    }

    pub fn finish(self, f: &mut Function) {
        let mut insts = std::mem::take(&mut f.blocks[self.block].insts);
        insts.append(&mut f.blocks[Function::ENTRY].insts);
        f.blocks[Function::ENTRY].insts = insts;
    }
}
