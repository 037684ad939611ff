//! Prints the IR as text, for people and for tests.
//!
//! Values and blocks are numbered in the order in which they are printed, so functions that differ only in their
//! indices or source locations print alike. Constants are shown where they are used.

use std::fmt::{self, Write};

use super::{
    BlockId, Edge, FloatCompare, Function, GraphicsOp, ImageInstruction, Machine, Memories, Merge, Module, Op, Piece,
    RayOp, Scalar, Structure, Table, Terminator, TextureOp, TextureShape, TextureUse, Type, Unroll, Value, Volatility,
};

/// The reachable blocks, one instruction a line.
pub fn function(module: &Module, f: &Function) -> String {
    Printer::new(module, f).to_string()
}

/// Like [`function`], with a line in each header block that names its merge block and its continue target.
pub fn structured(module: &Module, f: &Function, structure: &Structure) -> String {
    let mut printer = Printer::new(module, f);
    for &(block, merge) in &structure.blocks {
        printer.merges[block] = merge;
    }
    printer.number_unreached(structure);
    printer.to_string()
}

/// A type, such as `i32`, `f16x4`, `ptr1` or `{i32@0, f32@4}`.
pub fn ty(module: &Module, ty: Type) -> String {
    let scalar = |scalar| match scalar {
        Scalar::Int(bits) => format!("i{bits}"),
        Scalar::Half => "f16".to_owned(),
        Scalar::BFloat => "bf16".to_owned(),
        Scalar::Float => "f32".to_owned(),
        Scalar::Pointer(space) => format!("ptr{}", space.0),
    };
    match ty {
        Type::Void => "void".to_owned(),
        Type::Scalar(lane) => scalar(lane),
        Type::Vector(lane, lanes) => format!("{}x{lanes}", scalar(lane)),
        Type::Tuple(id) => {
            let members = module.tuples.members(id).iter();
            format!("{{{}}}", list(members.map(|member| format!("{}@{}", self::ty(module, member.ty), member.offset))))
        }
    }
}

/// An operation without its operands, such as `add`, `load.align.4` or `call @f`.
pub fn op(module: &Module, op: Op) -> String {
    match op {
        Op::Global(global) => format!("@{}", module.globals[global].name),
        Op::FunctionAddress(function) => format!("@{}", module.functions[function].name),
        Op::Call(callee) => format!("call @{}", module.functions[callee].name),
        Op::Shuffle(mask) => {
            let lanes = module.masks[mask].iter().map(|lane| lane.map_or("_".to_owned(), |lane| lane.to_string()));
            format!("shuffle [{}]", list(lanes))
        }
        Op::Load { align, volatility } => format!("load.align.{align}{}", volatile(volatility)),
        Op::Store { align, volatility, piece } => {
            let later = if piece == Piece::Later { ".later" } else { "" };
            format!("store.align.{align}{}{later}", volatile(volatility))
        }
        Op::MemCopy { to_align, from_align, overlapping, volatility } => {
            let name = if overlapping { "memmove" } else { "memcopy" };
            format!("{name}.align.{to_align}.{from_align}{}", volatile(volatility))
        }
        Op::MemSet { align, volatility } => format!("memset.align.{align}{}", volatile(volatility)),
        Op::Binary(binary) => dotted(binary),
        Op::Int(function) => dotted(function),
        Op::Math(function, precision) => dotted((function, precision)),
        Op::FloatCompare(outcomes, precision) => format!("floatcompare.{}.{}", predicate(outcomes), dotted(precision)),
        Op::Barrier(scope, memories) => format!("barrier.{} [{}]", dotted(scope), memory_kinds(memories)),
        Op::Fence(scope, memories) => format!("fence.{} [{}]", dotted(scope), memory_kinds(memories)),
        Op::Graphics(op) => graphics(op),
        Op::Placeholder(placeholder) => dotted(placeholder),
        Op::Word(word) => dotted(word),
        Op::Machine(op) => machine(op),
        other => dotted(other),
    }
}

fn machine(op: Machine) -> String {
    match op {
        Machine::Read(view) => format!("read.view{}", view.0),
        Machine::Write(view) => format!("write.view{}", view.0),
        Machine::Atomic(view, atomic) => format!("atomic.{}.view{}", dotted(atomic), view.0),
        Machine::Get(local) => format!("get.local{}", local.0),
        Machine::Set(local) => format!("set.local{}", local.0),
        Machine::Call(helper) => format!("call.helper{}", helper.0),
        Machine::Returned(_) | Machine::Parameter(_) | Machine::Give => dotted(op),
        Machine::Builtin(..) | Machine::SpecConstant(_) | Machine::PushConstant(_) | Machine::Subgroup(_) => dotted(op),
    }
}

fn graphics(op: GraphicsOp) -> String {
    match op {
        GraphicsOp::Interpolate { at, perspective } => {
            format!("interpolate.{}{}", dotted(at), flag(perspective, ".perspective"))
        }
        GraphicsOp::Texture(op, shape, usage) => texture(op, shape, usage),
        GraphicsOp::Input(variable) => format!("input.variable{}", variable.0),
        GraphicsOp::InputAt(variable, at) => format!("input.variable{}.{}", variable.0, dotted(at)),
        GraphicsOp::Output(variable) => format!("output.variable{}", variable.0),
        GraphicsOp::Image(instruction) => image(instruction),
        GraphicsOp::Ray(RayOp::StartIn(resource)) => format!("ray.start.resource{}", resource.0),
        GraphicsOp::Interlock { begin } => format!("interlock.{}", if begin { "begin" } else { "end" }),
        other => dotted(other),
    }
}

fn texture(op: TextureOp, shape: TextureShape, usage: TextureUse) -> String {
    let name = match op {
        TextureOp::Sample { compare } => format!("sample{}", flag(compare, ".compare")),
        TextureOp::SampleGradient { compare } => format!("samplegradient{}", flag(compare, ".compare")),
        TextureOp::Gather { compare } => format!("gather{}", flag(compare, ".compare")),
        TextureOp::Level { clamped } => format!("level{}", flag(clamped, ".clamped")),
        TextureOp::LevelGradient { clamped } => format!("levelgradient{}", flag(clamped, ".clamped")),
        other => dotted(other),
    };
    let flags = [
        flag(shape.multisampled, ".multisampled"),
        flag(shape.depth, ".depth"),
        flag(usage.sign == super::Sign::Signed, ".signed"),
        flag(usage.writable, ".writable"),
        flag(usage.coherent, ".coherent"),
    ];
    format!("texture.{name}.{}{}", shape.view.name(), flags.concat())
}

fn image(instruction: ImageInstruction) -> String {
    let mut name = format!("image.{}.resource{}", dotted(instruction.op), instruction.image.unpack().0);
    if let Some(sampler) = instruction.sampler {
        name += &format!(".resource{}", sampler.unpack().0);
    }
    let operands = list(instruction.image_operands().map(dotted));
    if !operands.is_empty() {
        name += &format!(" [{operands}]");
    }
    name
}

/// LLVM's name for a float comparison.
fn predicate(outcomes: FloatCompare) -> &'static str {
    const NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une",
        "true",
    ];
    NAMES.get(usize::from(outcomes.0)).unwrap_or(&"invalid")
}

fn memory_kinds(memories: Memories) -> String {
    let name = |bit: u8| match Memories(1 << bit) {
        Memories::DEVICE => "device".to_owned(),
        Memories::THREADGROUP => "threadgroup".to_owned(),
        Memories::TEXTURE => "texture".to_owned(),
        other => other.0.to_string(),
    };
    list((0..8).filter(|bit| memories.contains(Memories(1 << bit))).map(name))
}

fn hint(unroll: Unroll) -> &'static str {
    match unroll {
        Unroll::Unspecified => "",
        Unroll::Never => " nounroll",
        Unroll::Yes => " unroll",
    }
}

fn flag(is_set: bool, text: &str) -> &str {
    if is_set { text } else { "" }
}

fn volatile(volatility: Volatility) -> &'static str {
    flag(volatility == Volatility::Volatile, ".volatile")
}

/// The words of a value's `Debug` form, in lower case and joined by dots.
fn dotted(value: impl fmt::Debug) -> String {
    let text = format!("{value:?}").to_ascii_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(".")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

struct Printer<'a> {
    module: &'a Module,
    f: &'a Function,
    order: Vec<BlockId>,
    blocks: Table<BlockId, usize>,
    numbers: Table<Value, Option<u32>>,
    merges: Table<BlockId, Option<Merge>>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, f: &'a Function) -> Self {
        let order = f.block_order();
        let mut blocks = Table::filled(f.blocks.len(), 0);
        let mut numbers = Table::filled(f.values.len(), None);
        let mut next = 0..;
        for (position, &id) in order.iter().enumerate() {
            blocks[id] = position;
            for &value in f.blocks[id].params.iter().chain(&f.blocks[id].insts) {
                if f.ty(value) != Type::Void {
                    numbers[value] = next.next();
                }
            }
        }
        Self { module, f, order, blocks, numbers, merges: Table::filled(f.blocks.len(), None) }
    }

    /// Adds the merge blocks and continue targets that no edge leads to.
    fn number_unreached(&mut self, structure: &Structure) {
        for &(block, _) in &structure.blocks {
            if block != Function::ENTRY && self.blocks[block] == 0 {
                self.blocks[block] = self.order.len();
                self.order.push(block);
            }
        }
    }

    fn merge(&self, merge: Merge) -> String {
        match merge {
            Merge::Selection(merge) => format!("selection merge b{}", self.blocks[merge]),
            Merge::Loop { merge, latch, unroll } => {
                format!("loop merge b{}, continue b{}{}", self.blocks[merge], self.blocks[latch], hint(unroll))
            }
        }
    }

    fn value(&self, value: Value) -> String {
        let of = self.f.ty(value);
        match (self.numbers[value], self.f.op(value)) {
            (Some(number), _) => format!("%{number}"),
            (_, Op::Const(bits)) => match of {
                Type::BOOL => (bits != 0).to_string(),
                Type::F32 if !f32::from_bits(bits as u32).is_nan() => format!("{:?}", f32::from_bits(bits as u32)),
                _ if of.is_int() => format!("{}:{}", super::sign_extend(bits, of.bits()), ty(self.module, of)),
                _ => format!("{bits:#x}:{}", ty(self.module, of)),
            },
            (_, Op::Undef) => format!("undef:{}", ty(self.module, of)),
            (_, constant) if constant.is_constant() => op(self.module, constant),
            (_, other) => format!("<undefined {}>", op(self.module, other)),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn typed(&self, value: Value) -> String {
        format!("{}: {}", self.value(value), ty(self.module, self.f.ty(value)))
    }

    fn label(&self, block: BlockId, operands: String) -> String {
        let number = self.blocks[block];
        if operands.is_empty() { format!("b{number}") } else { format!("b{number}({operands})") }
    }

    fn edge(&self, edge: &Edge) -> String {
        self.label(edge.target, self.values(&edge.args)) + hint(edge.unroll)
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        match terminator {
            Terminator::Jump(edge) => format!("jump {}", self.edge(edge)),
            Terminator::Branch(condition, [yes, no]) => {
                format!("branch {}, {}, {}", self.value(*condition), self.edge(yes), self.edge(no))
            }
            Terminator::Switch { value, cases, edges } => {
                let names = std::iter::once("_".to_owned()).chain(cases.iter().map(u64::to_string));
                let arms = names.zip(edges).map(|(case, edge)| format!("{case} => {}", self.edge(edge)));
                format!("switch {}, {}", self.value(*value), list(arms))
            }
            Terminator::Return(Some(value)) => format!("return {}", self.value(*value)),
            Terminator::Return(None) => "return".to_owned(),
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &id in &self.order {
            let block = &self.f.blocks[id];
            writeln!(out, "{}:", self.label(id, list(block.params.iter().map(|&param| self.typed(param)))))?;
            for &value in &block.insts {
                out.write_str("  ")?;
                if self.numbers[value].is_some() {
                    write!(out, "{} = ", self.typed(value))?;
                }
                out.write_str(&op(self.module, self.f.op(value)))?;
                if !self.f.args(value).is_empty() {
                    write!(out, " {}", self.values(self.f.args(value)))?;
                }
                out.write_char('\n')?;
            }
            if let Some(merge) = self.merges[id] {
                writeln!(out, "  {}", self.merge(merge))?;
            }
            writeln!(out, "  {}", self.terminator(&block.terminator))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, IntCompare, Space};

    #[test]
    fn numbers_values_and_blocks_in_order() {
        let mut f = Function::default();
        f.add_block();
        let pointer = f.add_param(Function::ENTRY, Type::pointer(Space::DEVICE));
        let mut b = Builder::new(&mut f, Function::ENTRY);
        let start = b.load(Type::I32, pointer, 4);
        let [last] = b.repeat([start], |b, [index]| {
            let next = b.add_const(index, u64::MAX);
            (b.compare(IntCompare::Ne, next, start), [next])
        });
        b.finish(Terminator::Return(Some(last)), b.block);
        let expected = "\
b0(%0: ptr1):
  %1: i32 = load.align.4 %0
  jump b1(%1)
b1(%2: i32):
  %3: i32 = add %2, -1:i32
  %4: i1 = compare.ne %3, %1
  branch %4, b1(%3), b2
b2:
  return %3
";
        assert_eq!(function(&Module::default(), &f), expected);
    }
}
