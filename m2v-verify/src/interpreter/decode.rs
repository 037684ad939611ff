//! Turns IR into scalar steps. A vector or tuple is a list of registers, so composing, extracting
//! and shuffling cost nothing at run time.

use std::collections::HashMap;
use std::rc::Rc;

use m2v_core::ir::{
    self, Binary, Body, Cast, Function, FunctionId, Horizontal, IntCompare, MatrixOp, Module, Op, Scalar, Sign, Space,
    Table, Type, Value, Volatility,
};

use super::Fault;
use super::cell::{Cell, Format};
use super::memory::{alloca_address, global_address};
use super::places::Places;
use super::steps::{Access, Block, Code, Edge, Gather, Label, Local, Register, Step, Terminator};

const MAX_CALL_DEPTH: usize = 200;
const MAX_RECURSION: u8 = 3;
/// A register takes half a kibibyte for each SIMD group that waits at a barrier.
const MAX_REGISTERS: u32 = 1 << 20;

type Registers = Rc<[Register]>;

/// How to call a decoded function.
#[derive(Clone)]
struct Callee {
    entry: Label,
    parameters: Vec<Registers>,
    result: Registers,
}

struct Decoder<'a> {
    module: &'a Module,
    code: Code,
    constants: HashMap<(u64, u64), Register>,
    callees: Table<FunctionId, Option<Callee>>,
    /// A function that calls itself is decoded once for each level.
    copies: Table<FunctionId, u8>,
    /// How many blocks each function has with its calls inlined.
    inlined_blocks: Table<FunctionId, u32>,
}

pub fn decode(module: &Module, entry: FunctionId) -> Result<Code, Fault> {
    let callees = Table::filled(module.functions.len(), None);
    let copies = Table::filled(module.functions.len(), 0);
    let inlined_blocks = Table::filled(module.functions.len(), 0);
    let mut decoder =
        Decoder { module, code: Code::default(), constants: HashMap::new(), callees, copies, inlined_blocks };
    let bodiless = || Fault::Unsupported("a function without a readable body".into());
    for &initialiser in &module.initialisers {
        let callee = decoder.function(initialiser, 0)?.ok_or_else(bodiless)?;
        decoder.code.initialisers.push(callee.entry);
    }
    let callee = decoder.function(entry, 0)?.ok_or_else(bodiless)?;
    let scalars = module.functions[entry].params.iter().map(|&ty| scalar_of(ty));
    decoder.code.parameters = scalars.zip(callee.parameters.iter().map(|registers| registers.to_vec())).collect();
    decoder.code.entry = callee.entry;
    decoder.code.repeated_blocks = decoder.inlined_blocks[entry].saturating_sub(decoder.code.blocks.len() as u32);
    Ok(decoder.code)
}

fn scalar_of(ty: Type) -> Scalar {
    ty.scalar().unwrap_or(Scalar::Int(8))
}

impl Decoder<'_> {
    /// Decodes a function after those that it calls. `None` when it has no body.
    fn function(&mut self, id: FunctionId, depth: usize) -> Result<Option<Callee>, Fault> {
        let symbol = &self.module.functions[id];
        let Body::Defined(f) = &symbol.body else { return Ok(None) };
        if self.callees[id].is_some() || self.copies[id] == MAX_RECURSION {
            return Ok(self.callees[id].clone());
        }
        if depth > MAX_CALL_DEPTH {
            return Err(Fault::Unsupported(format!("calls more than {MAX_CALL_DEPTH} deep")));
        }
        self.copies[id] += 1;
        let places = Places::new(f);
        let mut used = Table::filled(f.values.len(), false);
        let mut inlined_blocks = places.blocks.len() as u32;
        for block in places.blocks.iter().map(|&block| &f.blocks[block]) {
            for &value in &block.insts {
                for &arg in f.args(value).iter() {
                    used[arg] = true;
                }
                if let Op::Call(callee) = f.op(value) {
                    self.function(callee, depth + 1)?;
                    // The caller's block goes on after the call.
                    inlined_blocks = inlined_blocks.saturating_add(self.inlined_blocks[callee]).saturating_add(1);
                }
            }
            let passed = block.terminator.edges().iter().flat_map(|edge| edge.args.iter().copied());
            for value in passed.chain(block.terminator.operand()) {
                used[value] = true;
            }
        }
        self.inlined_blocks[id] = inlined_blocks;
        let result = self.fresh(symbol.result);
        let body = BodyDecoder { values: Table::filled(f.values.len(), None), d: self, f, used, result };
        self.callees[id] = Some(body.decode(&places));
        if self.code.registers > MAX_REGISTERS {
            return Err(Fault::Unsupported(format!("more than {MAX_REGISTERS} values")));
        }
        Ok(self.callees[id].clone())
    }

    /// The scalars of a type, in order.
    fn scalars(&self, ty: Type) -> Vec<Scalar> {
        match ty {
            Type::Void => Vec::new(),
            Type::Scalar(scalar) | Type::Vector(scalar, _) => vec![scalar; ty.lanes() as usize],
            Type::Tuple(id) => {
                self.module.tuples.members(id).iter().flat_map(|member| self.scalars(member.ty)).collect()
            }
        }
    }

    fn register(&mut self) -> Register {
        self.code.registers += 1;
        Register(self.code.registers - 1)
    }

    fn fresh(&mut self, ty: Type) -> Registers {
        self.scalars(ty).iter().map(|_| self.register()).collect()
    }

    fn constant(&mut self, cell: Cell) -> Register {
        if let Some(&register) = self.constants.get(&(cell.bits, cell.spread)) {
            return register;
        }
        let register = self.register();
        self.constants.insert((cell.bits, cell.spread), register);
        self.code.constants.push((register, cell));
        register
    }

    fn number(&mut self, bits: u64) -> Register {
        self.constant(Cell::exact(bits))
    }

    fn undefined(&mut self, ty: Type) -> Vec<Register> {
        self.scalars(ty).iter().map(|scalar| self.constant(Cell::any(scalar.bits()))).collect()
    }

    fn padded<const N: usize>(&mut self, operands: &[Register]) -> [Register; N] {
        let zero = self.number(0);
        std::array::from_fn(|n| operands.get(n).copied().unwrap_or(zero))
    }

    fn local(&mut self, op: Local, operands: &[Register]) -> Register {
        let result = self.register();
        let operands = self.padded(operands);
        self.code.steps.push(Step::Local(op, result, operands));
        result
    }

    fn gather(&mut self, op: Gather, operands: Vec<Register>) -> Vec<Register> {
        let result = self.register();
        self.code.steps.push(Step::Gather(op, result, operands.into()));
        vec![result]
    }

    /// Copies as if all at once.
    fn moves(&mut self, to: &[Register], from: &[Register]) {
        let mut targets: Vec<u32> = to.iter().map(|register| register.0).collect();
        targets.sort_unstable();
        let pairs = to.iter().zip(from).filter(|(to, from)| to != from);
        let saved = |(&to, &from): (&Register, &Register)| match targets.binary_search(&from.0) {
            Ok(_) => (to, self.local(Local::Move, &[from])),
            Err(_) => (to, from),
        };
        for (to, from) in pairs.map(saved).collect::<Vec<_>>() {
            self.code.steps.push(Step::Local(Local::Move, to, [from; 4]));
        }
    }

    /// Regroups bits, the first lane lowest.
    fn bitcast(&mut self, from: Scalar, values: &[Register], to: Type) -> Vec<Register> {
        let from_bits = from.bits();
        let to_bits = to.bits();
        let mut convert =
            |op, scalar, value| if Format::of(scalar).is_some() { self.local(op, &[value]) } else { value };
        let integers: Vec<Register> = values.iter().map(|&value| convert(Local::ToBits(from), from, value)).collect();
        let lane = |lane: u32| {
            let start = lane * to_bits;
            let mut joined = None;
            for source in start / from_bits..(start + to_bits).div_ceil(from_bits) {
                let mut part = integers[source as usize];
                let at = source * from_bits;
                if at != start {
                    let distance = self.number(at.abs_diff(start).into());
                    part = self.local(
                        Local::Binary(if at > start { Binary::Shl } else { Binary::LShr }, 64),
                        &[part, distance],
                    );
                }
                if at + from_bits > start + to_bits {
                    part = self.local(Local::Resize { from: 64, to: to_bits, sign: Sign::Unsigned }, &[part]);
                }
                joined = Some(joined.map_or(part, |low| self.local(Local::Binary(Binary::Or, 64), &[low, part])));
            }
            joined.map(|bits| if to.is_float() { self.local(Local::FromBits(scalar_of(to)), &[bits]) } else { bits })
        };
        (0..to.lanes()).filter_map(lane).collect()
    }
}

struct BodyDecoder<'a, 'm> {
    d: &'a mut Decoder<'m>,
    f: &'m Function,
    values: Table<Value, Option<Registers>>,
    used: Table<Value, bool>,
    result: Registers,
}

impl BodyDecoder<'_, '_> {
    fn decode(mut self, places: &Places) -> Callee {
        let f = self.f;
        let first = self.d.code.blocks.len();
        let mut labels = Table::filled(f.blocks.len(), Label(0));
        for (position, &block) in places.blocks.iter().enumerate() {
            labels[block] = Label((first + position) as u32);
            for &param in f.blocks[block].params.iter() {
                self.values[param] = Some(self.d.fresh(f.ty(param)));
            }
        }
        // Definitions come before their uses in this order, but not in the order of places.
        let mut blocks: Vec<(Label, Block)> = Vec::new();
        for id in f.block_order() {
            let block = &f.blocks[id];
            let start = self.position();
            for &value in &block.insts {
                let registers = self.instruction(value).unwrap_or_else(|| {
                    let what = match f.op(value) {
                        Op::Call(callee) => format!("`{}`", self.d.module.functions[callee].name),
                        Op::Graphics(_) => "this use of textures, samplers or discard".into(),
                        op => format!("{op:?}"),
                    };
                    self.push(Step::Unsupported(what.into()));
                    self.d.undefined(f.ty(value))
                });
                self.values[value] = Some(registers.into());
            }
            if let ir::Terminator::Return(Some(value)) = block.terminator {
                let from = self.registers(value);
                self.d.moves(&self.result, &from);
            }
            let steps = start..self.position();
            let edge = |edge: &ir::Edge| {
                let to = self.all(&f.blocks[edge.target].params);
                let from = self.all(&edge.args);
                let start = self.position();
                self.d.moves(&to, &from);
                Edge {
                    moves: start..self.position(),
                    target: labels[edge.target],
                    wait_at: places.after(id, edge.target),
                }
            };
            let edges = block.terminator.edges().iter().map(edge).collect();
            let terminator = match &block.terminator {
                ir::Terminator::Return(_) => Terminator::Return,
                ir::Terminator::Unreachable => Terminator::Unreachable,
                ir::Terminator::Jump(_) => Terminator::Switch { value: None, cases: Vec::new(), edges },
                ir::Terminator::Branch(value, _) => {
                    Terminator::Switch { value: Some(self.registers(*value)[0]), cases: vec![0], edges }
                }
                ir::Terminator::Switch { value, cases, .. } => {
                    Terminator::Switch { value: Some(self.registers(*value)[0]), cases: cases.clone(), edges }
                }
            };
            blocks.push((
                labels[id],
                Block { steps, place: places.of(id), terminator, weight: block.insts.len() as u32 + 1 },
            ));
        }
        blocks.sort_by_key(|(label, _)| *label);
        self.d.code.blocks.extend(blocks.into_iter().map(|(_, block)| block));
        let parameters = f.blocks[Function::ENTRY].params.iter().map(|&param| self.registers(param)).collect();
        Callee { entry: labels[Function::ENTRY], parameters, result: self.result }
    }

    fn position(&self) -> u32 {
        self.d.code.steps.len() as u32
    }

    /// Adds a step that has no result.
    fn push(&mut self, step: Step) -> Vec<Register> {
        self.d.code.steps.push(step);
        Vec::new()
    }

    fn registers(&mut self, value: Value) -> Registers {
        if let Some(registers) = &self.values[value] {
            return registers.clone();
        }
        let registers: Registers = match self.f.op(value) {
            Op::Const(bits) => [self.d.number(bits)].into(),
            Op::Global(global) => [self.d.number(global_address(global))].into(),
            _ => self.d.undefined(self.f.ty(value)).into(),
        };
        self.values[value].insert(registers).clone()
    }

    fn all(&mut self, values: &[Value]) -> Vec<Register> {
        values.iter().flat_map(|&value| self.registers(value).to_vec()).collect()
    }

    /// Where a tuple's member starts among its registers.
    fn member_start(&self, tuple: Type, position: u32) -> Option<usize> {
        let Type::Tuple(id) = tuple else { return None };
        Some(
            self.d
                .module
                .tuples
                .members(id)
                .iter()
                .take(position as usize)
                .map(|member| member.ty.lanes() as usize)
                .sum(),
        )
    }

    /// The registers of the result, or `None` for an instruction that the interpreter lacks.
    fn instruction(&mut self, value: Value) -> Option<Vec<Register>> {
        let f = self.f;
        let ty = self.f.ty(value);
        let args: Vec<Registers> = f.args(value).iter().map(|&arg| self.registers(arg)).collect();
        let arg_type = |position: usize| f.args(value).get(position).map_or(Type::Void, |&arg| f.ty(arg));
        let first = arg_type(0);
        let flat = || args.concat();
        // A scalar operand goes with every lane.
        let lane = |lane: usize| args.iter().map(|arg| arg[lane.min(arg.len() - 1)]).collect::<Vec<_>>();
        let constant = |position: usize| f.bits_of(f.arg(value, position)).map(|bits| bits as usize);
        Some(match f.op(value) {
            Op::Copy | Op::Compose | Op::Cast(Cast::Space) => flat(),
            Op::Cast(Cast::Bits) if first == ty => flat(),
            Op::Cast(Cast::Bits) => self.d.bitcast(first.scalar()?, &args[0], ty),
            Op::Select => {
                let scalars = self.d.scalars(ty).into_iter().enumerate();
                scalars.map(|(n, scalar)| self.d.local(Local::Select(scalar), &lane(n))).collect()
            }
            Op::ExtractLane => match constant(1) {
                Some(index) if index < args[0].len() => vec![args[0][index]],
                _ => self.d.gather(Gather::Pick(ty.scalar()?), [&args[1][..], &args[0]].concat()),
            },
            Op::InsertLane => {
                let insert = |(n, &old): (usize, &Register)| match constant(2) {
                    Some(index) if index == n => args[1][0],
                    Some(_) => old,
                    None => {
                        let index = self.d.number(n as u64);
                        let here = self.d.local(Local::Compare(IntCompare::Eq, 64), &[args[2][0], index]);
                        self.d.local(Local::Select(scalar_of(ty)), &[here, args[1][0], old])
                    }
                };
                args[0].iter().enumerate().map(insert).collect()
            }
            Op::Shuffle(mask) => {
                let any = self.d.undefined(ty.lane())[0];
                let lanes = flat();
                self.d.module.masks[mask].iter().map(|pick| pick.map_or(any, |pick| lanes[usize::from(pick)])).collect()
            }
            Op::ExtractMember(position) => {
                args[0][self.member_start(first, position)?..][..self.d.scalars(ty).len()].to_vec()
            }
            Op::InsertMember(position) => {
                let mut registers = args[0].to_vec();
                registers[self.member_start(first, position)?..][..args[1].len()].copy_from_slice(&args[1]);
                registers
            }
            Op::Horizontal(Horizontal::Dot(_)) => self.d.gather(Gather::Dot(Format::of(ty.scalar()?)?), flat()),
            Op::Horizontal(op) => {
                let op = Local::Binary(if op == Horizontal::All { Binary::And } else { Binary::Or }, 1);
                vec![args[0].iter().copied().reduce(|a, b| self.d.local(op, &[a, b]))?]
            }
            Op::Pack(packing) => self.d.gather(Gather::Pack(packing, Format::of(first.scalar()?)?), flat()),
            Op::Unpack(packing) => {
                let format = Format::of(ty.scalar()?)?;
                (0..ty.lanes()).map(|n| self.d.local(Local::Unpack(packing, format, n as u8), &args[0])).collect()
            }
            Op::Alloca { size, .. } => {
                let index = self.d.code.allocas.len();
                let size = u32::try_from(constant(0)?).ok()?.checked_mul(size).filter(|&size| size <= 1 << 20)?;
                self.d.code.allocas.push(size);
                self.push(Step::Alloca(index as u32));
                vec![self.d.number(alloca_address(self.d.module.globals.len(), index))]
            }
            Op::Load { align, volatility } => {
                let values = self.d.fresh(ty);
                self.access(Step::Load, (args[0][0], first.space()?), (align, volatility), ty, &values)?;
                values.to_vec()
            }
            Op::Store { align, volatility, .. } => {
                self.access(Step::Store, (args[0][0], first.space()?), (align, volatility), arg_type(1), &args[1])?
            }
            Op::MemCopy { to_align, from_align, volatility, .. } => {
                let operands = self.d.padded(&flat());
                let spaces = [first.space()?, arg_type(1).space()?];
                self.push(Step::Copy { operands, spaces, aligns: [to_align, from_align], volatility })
            }
            Op::MemSet { align, volatility } => {
                let operands = self.d.padded(&flat());
                self.push(Step::Fill { operands, space: first.space()?, align, volatility })
            }
            Op::Atomic(op) => {
                let results = self.d.fresh(ty);
                let operands = self.d.padded(&flat());
                let scalar = ty.scalar().or(arg_type(1).scalar())?;
                let result = results.first().filter(|_| self.used[value]);
                self.push(Step::Atomic { op, scalar, space: first.space()?, result: result.copied(), operands });
                results.to_vec()
            }
            Op::Barrier(scope, memories) => self.push(Step::Barrier(scope, memories)),
            Op::Trap => self.push(Step::Trap),
            // Threads that communicate through fences count as racing.
            Op::Fence(..) => Vec::new(),
            Op::Simd(op, group) => {
                let results = self.d.fresh(ty);
                let scalar = ty.scalar()?;
                for (n, &result) in results.iter().enumerate() {
                    let operands = self.d.padded(&lane(n));
                    self.push(Step::Simd { op, group, scalar, result, operands });
                }
                results.to_vec()
            }
            Op::SimdLane => {
                let result = self.d.register();
                self.push(Step::Lane(result));
                vec![result]
            }
            Op::Matrix(op) => self.matrix(value, op, &args)?,
            Op::TileCopy { edge, .. } => self.push(Step::TileCopy {
                operands: flat().into(),
                spaces: [arg_type(1).space()?, arg_type(6).space()?],
                edge,
            }),
            Op::ConstantDefined => {
                let result = self.d.register();
                self.push(Step::ConstantDefined(result, args[0][0]));
                vec![result]
            }
            Op::Call(callee) => {
                let callee = self.d.callees[callee].clone()?;
                self.d.moves(&callee.parameters.concat(), &flat());
                self.push(Step::Call(callee.entry));
                callee.result.iter().map(|&result| self.d.local(Local::Move, &[result])).collect()
            }
            op => {
                let op = lanewise(op, first, arg_type(1), ty)?;
                (0..ty.lanes() as usize).map(|n| self.d.local(op, &lane(n))).collect()
            }
        })
    }

    fn access(
        &mut self,
        step: fn(Box<Access>) -> Step,
        (pointer, space): (Register, Space),
        (align, volatility): (u32, Volatility),
        ty: Type,
        mut values: &[Register],
    ) -> Option<Vec<Register>> {
        let whole = [ir::Member { offset: 0, ty }];
        let members = if let Type::Tuple(id) = ty { self.d.module.tuples.members(id) } else { &whole };
        for &ir::Member { offset, ty } in members {
            let scalar = ty.scalar().filter(|scalar| ty.lanes() == 1 || scalar.bits() % 8 == 0)?;
            let values = values.split_off(..ty.lanes() as usize)?.into();
            self.push(step(Box::new(Access { pointer, space, offset, align, volatility, scalar, values })));
        }
        Some(Vec::new())
    }

    fn matrix(&mut self, value: Value, op: MatrixOp, args: &[Registers]) -> Option<Vec<Register>> {
        let f = self.f;
        let ty = self.f.ty(value);
        let row = self.d.register();
        let columns = [self.d.register(), self.d.register()];
        let pair = match op {
            MatrixOp::PackedProduct(_) => return None,
            MatrixOp::Filled => [args[0][0]; 2],
            MatrixOp::Diagonal => {
                self.push(Step::MatrixCells { row, columns });
                columns.map(|column| {
                    let here = self.d.local(Local::Compare(IntCompare::Eq, 64), &[row, column]);
                    let zero = self.d.number(0);
                    self.d.local(Local::Select(scalar_of(ty)), &[here, args[0][0], zero])
                })
            }
            MatrixOp::Load | MatrixOp::Store => {
                let (step, at, pair): (fn(_) -> _, _, _) = match op {
                    MatrixOp::Load => (Step::Load, 0, [self.d.register(), self.d.register()]),
                    _ => (Step::Store, 1, [args[0][0], args[0][1]]),
                };
                let element = if op == MatrixOp::Load { ty } else { f.ty(f.arg(value, 0)) }.lane();
                let space = f.ty(f.arg(value, at)).space()?;
                let size = element.store_size();
                self.push(Step::WholeGroup);
                self.push(Step::MatrixCells { row, columns });
                let down = self.d.local(Local::Binary(Binary::Mul, 64), &[row, args[at + 2][0]]);
                for (column, cell) in columns.into_iter().zip(pair) {
                    let across = self.d.local(Local::Binary(Binary::Mul, 64), &[column, args[at + 1][0]]);
                    let index = self.d.local(Local::Binary(Binary::Add, 64), &[down, across]);
                    let pointer = self.d.local(Local::Offset { stride: size.into(), width: 64 }, &[args[at][0], index]);
                    self.access(step, (pointer, space), (size, Volatility::Plain), element, &[cell])?;
                }
                pair
            }
            MatrixOp::MultiplyAccumulate => {
                let format = |value| Format::of(f.ty(value).scalar()?);
                let operand = |n: usize| Some((format(f.arg(value, n))?, [args[n][0], args[n][1]]));
                self.push(Step::WholeGroup);
                self.push(Step::MultiplyAccumulate(Box::new([
                    (format(value)?, columns),
                    operand(0)?,
                    operand(1)?,
                    operand(2)?,
                ])));
                columns
            }
        };
        let mut registers = self.d.undefined(ty);
        for (register, cell) in registers.iter_mut().zip(pair) {
            *register = cell;
        }
        Some(registers)
    }
}

/// The scalar form of an operation that works lane by lane, from its first two operands' types.
fn lanewise(op: Op, first: Type, second: Type, result: Type) -> Option<Local> {
    let from = first.scalar().and_then(Format::of);
    let to = result.scalar().and_then(Format::of);
    let resize = |sign| Local::Resize { from: first.bits(), to: result.bits(), sign };
    let to_int = |sign, saturating| Some(Local::ToInt { from: from?, to: result.bits(), sign, saturating });
    Some(match op {
        Op::Binary(op) => Local::Binary(op, result.bits()),
        Op::Int(op) => Local::Int(op, result.bits()),
        Op::Compare(op) => Local::Compare(op, first.bits()),
        Op::Float(op, precision) => Local::Float(op, precision, from?),
        Op::Math(op, precision) => Local::Math(op, precision, from?),
        Op::FloatCompare(op, precision) => Local::FloatCompare(op, precision, from?),
        Op::Offset { stride } => Local::Offset { stride, width: second.bits() },
        Op::Cast(Cast::Truncate | Cast::PointerToInt | Cast::IntToPointer) => resize(Sign::Unsigned),
        Op::Cast(Cast::Extend(sign)) => resize(sign),
        Op::Cast(Cast::Float) => Local::Convert { from: from?, to: to? },
        Op::Cast(Cast::FloatToInt(sign)) => to_int(sign, false)?,
        Op::Cast(Cast::FloatToIntSaturating(sign)) => to_int(sign, true)?,
        Op::Cast(Cast::IntToFloat(sign)) => Local::FromInt { from: first.bits(), sign, to: to? },
        _ => return None,
    })
}
