//! A function body: values, and the blocks that order them.

use super::constants::Scalars;
use super::{LocationId, Map, Op, Table, Type, id};

id! {
    /// An instruction, a block parameter or a constant.
    Value
}

impl Value {
    /// No function has so many values, so a table can hold this for "none yet".
    pub const NONE: Self = Self(u32::MAX);
    /// Every function's first value, which is no more than a filler for the operands that an instruction lacks.
    pub const FILLER: Self = Self(0);
}

id! {
/// A block of a function.
BlockId
}

/// An instruction holds this many operands itself. A longer list lies in [`Function::far_args`].
const NEAR_ARGS: usize = 3;

/// The definition of a value. [`Function::args`] gives its operands.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub location: LocationId,
    arg_count: u32,
    /// The operands, padded with [`Value::FILLER`]. If there are too many, the first is the start of their list
    /// instead.
    args: [Value; NEAR_ARGS],
}

// Passes are as fast as this table is dense.
const _: () = assert!(size_of::<Inst>() <= 40);

impl Inst {
    #[inline]
    pub(super) fn constant(op: Op, ty: Type) -> Self {
        Self { op, ty, location: LocationId::UNKNOWN, arg_count: 0, args: [Value::FILLER; NEAR_ARGS] }
    }

    fn far_args(&self) -> std::ops::Range<usize> {
        self.args[0].0 as usize..(self.args[0].0 + self.arg_count) as usize
    }
}

/// What `llvm.loop.unroll.*` asks of the loop that an edge closes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unroll {
    #[default]
    Unspecified,
    Never,
    /// In full, or as far as the compiler sees fit.
    Yes,
}

/// A way from one block to another.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub target: BlockId,
    /// One for each parameter of the target.
    pub args: Vec<Value>,
    /// It means something only on a back edge.
    pub unroll: Unroll,
}

impl Edge {
    pub fn new(target: BlockId, args: Vec<Value>) -> Self {
        Self { target, args, unroll: Unroll::Unspecified }
    }

    pub fn to(target: BlockId) -> Self {
        Self::new(target, Vec::new())
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq)]
#[repr(u8)]
pub enum Terminator {
    Jump(Edge),
    /// The first edge is taken when the condition is true.
    Branch(Value, [Edge; 2]),
    /// `edges[0]` is the default, and `cases[n]`, zero-extended, takes `edges[n + 1]`.
    Switch {
        value: Value,
        cases: Vec<u64>,
        edges: Vec<Edge>,
    },
    Return(Option<Value>),
    #[default]
    Unreachable,
}

impl Terminator {
    #[inline(always)]
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    #[inline]
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &mut [],
        }
    }

    /// The condition, selector or result.
    #[inline]
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Self::Branch(value, _) | Self::Switch { value, .. } => Some(value),
            Self::Return(value) => value,
            Self::Jump(_) | Self::Unreachable => None,
        }
    }

    #[inline]
    pub fn operand_mut(&mut self) -> Option<&mut Value> {
        match self {
            Self::Branch(value, _) | Self::Switch { value, .. } => Some(value),
            Self::Return(value) => value.as_mut(),
            Self::Jump(_) | Self::Unreachable => None,
        }
    }

    /// Visits the operand and every edge argument.
    #[inline]
    pub fn for_each_value(&mut self, mut visit: impl FnMut(&mut Value)) {
        if let Some(value) = self.operand_mut() {
            visit(value);
        }
        for edge in self.edges_mut() {
            for arg in edge.args.as_mut_slice() {
                visit(arg);
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub terminator: Terminator,
}

/// The body of a function.
///
/// The tables also hold what passes have dropped. A block counts only if the entry reaches it, and a value only if it
/// is a constant or such a block holds it. Equal constants are one value, so they can be compared by their indices.
#[derive(Clone, Debug)]
pub struct Function {
    pub values: Table<Value, Inst>,
    pub blocks: Table<BlockId, Block>,
    pub(super) far_args: Vec<Value>,
    /// What counts against the budget besides the tables, in steps.
    pub(super) charged: usize,
    scalars: Scalars,
    other_constants: Map<(Op, Type), Value>,
}

impl Default for Function {
    /// A function with an empty entry block.
    fn default() -> Self {
        Self {
            values: Table::filled(1, Inst::constant(Op::Undef, Type::Void)),
            blocks: Table::filled(1, Block::default()),
            far_args: Vec::new(),
            charged: 0,
            scalars: Scalars::default(),
            other_constants: Map::default(),
        }
    }
}

impl Function {
    /// No edge leads here.
    pub const ENTRY: BlockId = BlockId(0);

    #[inline(always)]
    pub fn op(&self, value: Value) -> Op {
        self.values[value].op
    }

    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    #[inline(always)]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self.values[value];
        let count = inst.arg_count as usize;
        if count <= NEAR_ARGS { inst.args.split_at(count).0 } else { &self.far_args[inst.far_args()] }
    }

    #[inline(always)]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.values[value];
        let count = inst.arg_count as usize;
        if count <= NEAR_ARGS { inst.args.split_at_mut(count).0 } else { &mut self.far_args[inst.far_args()] }
    }

    #[inline(always)]
    pub fn arg(&self, value: Value, position: usize) -> Value {
        let inst = &self.values[value];
        if position < inst.arg_count as usize && inst.arg_count as usize <= NEAR_ARGS {
            inst.args[position]
        } else {
            self.args(value)[position]
        }
    }

    /// Visits the operands, and may visit [`Value::FILLER`]. That costs less than a branch on their number.
    #[inline]
    pub fn visit_args(&self, value: Value, mut visit: impl FnMut(Value)) {
        let inst = &self.values[value];
        if inst.arg_count as usize > NEAR_ARGS {
            for &arg in &self.far_args[inst.far_args()] {
                visit(arg);
            }
            return;
        }
        let [first, second, third] = inst.args;
        visit(first);
        visit(second);
        visit(third);
    }

    /// Whether any operand has such a type. `wanted` must not hold for void.
    #[inline]
    pub fn takes(&self, value: Value, wanted: impl Fn(Type) -> bool) -> bool {
        let mut any = false;
        self.visit_args(value, |arg| any |= wanted(self.ty(arg)));
        any
    }

    /// Replaces the operands, and gives whether any changed. `map` must leave [`Value::FILLER`] as it is.
    #[inline]
    pub fn map_args(&mut self, value: Value, mut map: impl FnMut(Value) -> Value) -> bool {
        let inst = &mut self.values[value];
        if inst.arg_count as usize > NEAR_ARGS {
            let mut changed = false;
            for arg in &mut self.far_args[inst.far_args()] {
                let new = map(*arg);
                changed |= new != *arg;
                *arg = new;
            }
            return changed;
        }
        let [first, second, third] = inst.args;
        inst.args = [map(first), map(second), map(third)];
        (inst.args[0].0 ^ first.0) | (inst.args[1].0 ^ second.0) | (inst.args[2].0 ^ third.0) != 0
    }

    /// A copy of the operands and their number, if they are few.
    #[inline(always)]
    pub(super) fn near_args(&self, value: Value) -> Option<([Value; NEAR_ARGS], usize)> {
        let inst = &self.values[value];
        if inst.arg_count as usize <= NEAR_ARGS { Some((inst.args, inst.arg_count as usize)) } else { None }
    }

    /// The first `N` operands.
    #[inline]
    pub fn operands<const N: usize>(&self, value: Value) -> [Value; N] {
        let args = self.args(value);
        std::array::from_fn(|position| args[position])
    }

    /// The bits of a scalar constant.
    #[inline(always)]
    pub fn bits_of(&self, value: Value) -> Option<u64> {
        match self.values[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// An integer constant, sign-extended.
    #[inline]
    pub fn signed_of(&self, value: Value) -> Option<i64> {
        Some(sign_extend(self.bits_of(value)?, self.ty(value).bits()))
    }

    /// Makes a value that no block holds yet.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value], location: LocationId) -> Value {
        let inst = self.inst(op, ty, args, location);
        self.values.push(inst)
    }

    /// Gives an existing value a new meaning, such as one that was used before its definition.
    pub fn redefine(&mut self, value: Value, op: Op, ty: Type, args: &[Value], location: LocationId) {
        self.values[value] = self.inst(op, ty, args, location);
    }

    #[inline(always)]
    fn inst(&mut self, op: Op, ty: Type, args: &[Value], location: LocationId) -> Inst {
        let near = match *args {
            [] => [Value::FILLER; NEAR_ARGS],
            [first] => [first, Value::FILLER, Value::FILLER],
            [first, second] => [first, second, Value::FILLER],
            [first, second, third] => [first, second, third],
            _ => {
                self.far_args.extend_from_slice(args);
                [Value((self.far_args.len() - args.len()) as u32); NEAR_ARGS]
            }
        };
        Inst { op, ty, location, arg_count: args.len() as u32, args: near }
    }

    /// The one value for an operation that [`Op::is_constant`].
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        match op {
            Op::Const(bits) => self.scalars.intern(&mut self.values, ty, bits),
            _ => *self.other_constants.entry((op, ty)).or_insert_with(|| self.values.push(Inst::constant(op, ty))),
        }
    }

    /// A scalar constant from the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.scalars.intern(&mut self.values, ty, bits & ty.mask())
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Op::Undef, ty)
    }

    /// Whether some block holds such an instruction. It is a quick test for a pass that may have nothing to do, so
    /// blocks that the entry does not reach count too.
    #[inline]
    pub fn holds(&self, wanted: impl Fn(&Inst) -> bool) -> bool {
        self.blocks.values().any(|block| block.insts.iter().any(|&value| wanted(&self.values[value])))
    }

    /// For each value, the instructions of these blocks that take it and the parameters that they pass it to.
    pub fn users(&self, blocks: &[BlockId]) -> Table<Value, Vec<Value>> {
        let mut users = Table::filled(self.values.len(), Vec::new());
        for block in blocks.iter().map(|&block| &self.blocks[block]) {
            for &value in &block.insts {
                for &arg in self.args(value) {
                    users[arg].push(value);
                }
            }
            for edge in block.terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&self.blocks[edge.target].params) {
                    users[arg].push(param);
                }
            }
        }
        users
    }

    /// A copy without the blocks and values that passes have dropped. Those still count against the copy's budget.
    pub fn compacted(&self) -> Self {
        let mut copy = Self { blocks: Table::default(), ..Self::default() };
        copy.append(self);
        copy.charge(self.spent().saturating_sub(copy.spent()));
        copy
    }

    /// Adds a copy of another function's blocks, and gives that of its entry.
    pub fn append(&mut self, other: &Self) -> BlockId {
        let order = other.block_order();
        let far_start = self.far_args.len() as u32;
        self.far_args.extend_from_slice(&other.far_args);
        self.reserve(order.iter().map(|&block| 4 * other.blocks[block].insts.len()).sum());
        self.blocks.reserve(2 * order.len());
        let entry = BlockId(self.blocks.len() as u32);
        let mut blocks = Table::filled(other.blocks.len(), entry);
        for (&block, index) in order.iter().zip(entry.0..) {
            blocks[block] = BlockId(index);
        }
        let mut values = Table::filled(other.values.len(), Value::NONE);
        values[Value::FILLER] = Value::FILLER;
        let copy_of = |copy: &mut Self, values: &mut Table<Value, Value>, value: Value| {
            if values[value] == Value::NONE {
                values[value] = copy.intern(other.op(value), other.ty(value));
            }
            values[value]
        };
        for &block in &order {
            let mut block = other.blocks[block].clone();
            for value in block.params.iter_mut().chain(&mut block.insts) {
                other.visit_args(*value, |arg| _ = copy_of(self, &mut values, arg));
                let mut inst = other.values[*value];
                if inst.arg_count as usize > NEAR_ARGS {
                    inst.args[0].0 += far_start;
                }
                values[*value] = self.values.push(inst);
                *value = values[*value];
                self.map_args(*value, |arg| values[arg]);
            }
            block.terminator.for_each_value(|value| *value = copy_of(self, &mut values, *value));
            for edge in block.terminator.edges_mut() {
                edge.target = blocks[edge.target];
            }
            self.blocks.push(block);
        }
        entry
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let param = self.create(Op::Param, ty, &[], LocationId::UNKNOWN);
        self.blocks[block].params.push(param);
        param
    }
}

#[inline]
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}
