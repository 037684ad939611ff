//! Writes a structured function as SPIR-V.
//!
//! The writer decides nothing. Each operation has one fixed sequence of instructions, and decorations and execution
//! modes come from `analysis::declarations`. A type, constant or variable is declared when the code first uses it, so
//! a module has no dead globals.
//!
//! Two operations take blocks of their own, which the IR does not show: a store with a condition, and `Kill`. Each
//! is a selection that starts and ends within the one operation, so it cannot disturb the function's structure.

mod arithmetic;
mod assembler;
mod graphics;
mod helpers;
mod inputs;
mod matrices;
mod memory;
mod opcodes;
mod rays;
mod signs;
mod stages;
mod textures;

use spirv::{
    AddressingModel, BuiltIn, Decoration, FunctionControl, LoopControl, MemoryModel, Op as Spirv, SelectionControl,
    StorageClass,
};

use self::assembler::{Assembler, GLSL, MAIN, Section};
use super::binary::{Body, literal_string};
use super::{Program, execution_model};
use crate::analysis::declarations::{BoundVariable, Declarations, Descriptor};
use crate::error::{Error, Result};
use crate::ir::{
    BlockId, Function, GraphicsOp, LocalId, Machine, Map, Merge, Op, ResourceId, Scope, StageOp, StageVariableId,
    Structure, SubgroupOp, Table, Terminator, Type, Unroll, Value, ViewId, print,
};
use crate::limits;
use crate::state::{Input, Plan, Resources};
use crate::target::VulkanVersion;

pub fn write(program: Program) -> Result<Body> {
    write_with_lines(program, 0)
}

/// The same with an `OpLine` wherever the line changes, unless `first_file`, the id of the first file's name, is 0.
pub fn write_with_lines(program: Program, first_file: u32) -> Result<Body> {
    let mut writer = Writer::new(program);
    writer.first_file = first_file;
    for helper in program.helpers {
        writer.helper(helper)?;
    }
    writer.body(program.f, program.structure)?;
    writer.declare_the_rest()?;
    let words = writer.assemble()?;
    if writer.asm.bound() > limits::IDS {
        return Err(Error::limit("values in the module", limits::IDS.into()));
    }
    Ok(Body { words, id_bound: writer.asm.bound() })
}

/// Besides its input, the writer holds only the SPIR-V ids that it has given to things. An id of 0 is not made yet.
struct Writer<'a> {
    f: &'a Function,
    input: Input<'a>,
    plan: Plan,
    resources: &'a Resources,
    declarations: &'a Declarations,
    asm: Assembler,
    ids: Table<Value, u32>,
    labels: Table<BlockId, u32>,
    locals: Table<LocalId, u32>,
    views: Table<ViewId, Option<memory::ViewIds>>,
    stage_variables: Map<StageVariableId, u32>,
    resource_variables: Map<ResourceId, u32>,
    /// The variable of each ray query, by the id of the query's number.
    queries: Map<u32, u32>,
    primitive_data: Option<u32>,
    /// The runtime array of each element type.
    buffer_arrays: Map<Type, u32>,
    builtins: Map<BuiltIn, u32>,
    /// Specialization constants, by their `SpecId`.
    spec_constants: Map<u32, u32>,
    push_constants: Option<u32>,
    invocations: Option<u32>,
    calls: helpers::Calls,
    /// Room for the operands of the instruction at hand.
    operands: Vec<u32>,
    first_file: u32,
}

impl<'a> Writer<'a> {
    fn new(Program { f, structure, input, plan, resources, declarations, .. }: Program<'a>) -> Self {
        let inst_count: usize = structure.blocks.iter().map(|&(block, _)| f.blocks[block].insts.len()).sum();
        let mut asm = Assembler::default();
        asm.code.0.reserve(6 * inst_count + 8 * structure.blocks.len());
        Self {
            f,
            input,
            plan,
            resources,
            declarations,
            asm,
            ids: Table::default(),
            labels: Table::default(),
            locals: Table::filled(resources.memory.locals.len(), 0),
            views: Table::filled(resources.memory.views.len(), None),
            stage_variables: Map::default(),
            resource_variables: Map::default(),
            queries: Map::default(),
            primitive_data: None,
            buffer_arrays: Map::default(),
            builtins: Map::default(),
            spec_constants: Map::default(),
            push_constants: None,
            invocations: None,
            calls: helpers::Calls::default(),
            operands: Vec::new(),
            first_file: 0,
        }
    }

    /// Writes a function's variables and code.
    fn body(&mut self, f: &'a Function, structure: &Structure) -> Result<()> {
        self.f = f;
        self.ids = Table::filled(f.values.len(), 0);
        self.labels = Table::filled(f.blocks.len(), 0);
        for &(block, merge) in &structure.blocks {
            self.code_block(block, merge)?;
        }
        Ok(())
    }

    /// The id of a value that is constant or already written.
    #[inline]
    fn value(&mut self, value: Value) -> u32 {
        if self.ids[value] == 0 {
            self.ids[value] = self.new_id(value);
        }
        self.ids[value]
    }

    #[inline(never)]
    fn new_id(&mut self, value: Value) -> u32 {
        let ty = self.f.ty(value);
        match self.f.op(value) {
            Op::Const(bits) => self.asm.constant(ty, bits),
            Op::Undef => {
                let ty = self.asm.ty(ty);
                self.asm.global(Spirv::Undef, ty, &[])
            }
            // The module check reports an id that nothing defines.
            _ => self.asm.id(),
        }
    }

    fn label(&mut self, block: BlockId) -> u32 {
        if self.labels[block] == 0 {
            self.labels[block] = self.asm.id();
        }
        self.labels[block]
    }

    fn local(&mut self, local: LocalId) -> u32 {
        if self.locals[local] == 0 {
            let ty = self.asm.ty(self.resources.memory.locals[local]);
            self.locals[local] = self.asm.variable(StorageClass::Function, ty, None);
        }
        self.locals[local]
    }

    fn code_block(&mut self, block: BlockId, merge: Option<Merge>) -> Result<()> {
        let f = self.f;
        // The entry's label goes before the variables.
        if block != Function::ENTRY {
            let label = self.label(block);
            self.asm.code.push(Spirv::Label, &[label]);
        }
        let mut last_line = None;
        for &value in &f.blocks[block].insts {
            if self.first_file != 0
                && let Some((file, line)) = super::debug::line_of(self.input, f.values[value].location)
                && last_line.replace((file, line)) != Some((file, line))
            {
                self.asm.code.push(Spirv::Line, &[self.first_file + file, line, 0]);
            }
            self.ids[value] =
                self.inst(value).map_err(|error| error.at(self.input.module.source_line(f.values[value].location)))?;
        }
        // `OpEmitMeshTasksEXT` ends its block itself.
        let launches = GraphicsOp::Stage(StageOp::EmitMeshTasks);
        if f.blocks[block].insts.last().is_some_and(|&last| matches!(f.op(last), Op::Graphics(op) if op == launches)) {
            return Ok(());
        }
        let terminator = &f.blocks[block].terminator;
        let mut operands = std::mem::take(&mut self.operands);
        operands.clear();
        if let Some(operand) = terminator.operand() {
            operands.push(self.value(operand));
        }
        let opcode = match terminator {
            Terminator::Switch { cases, .. } if cases.len() > limits::SWITCH_CASES => {
                return Err(Error::limit("cases in one switch", limits::SWITCH_CASES as u64));
            }
            Terminator::Switch { .. } => Spirv::Switch,
            Terminator::Jump(_) => Spirv::Branch,
            Terminator::Branch(..) => Spirv::BranchConditional,
            Terminator::Return(_) => self.leave(&mut operands),
            // naga wants a result on every path, even one that no thread takes.
            Terminator::Unreachable if self.input.profile().is_read_by_naga => self.leave(&mut operands),
            Terminator::Unreachable => Spirv::Unreachable,
        };
        for (position, edge) in terminator.edges().iter().enumerate() {
            if let (Terminator::Switch { cases, .. }, 1..) = (terminator, position) {
                operands.push(cases[position - 1] as u32);
            }
            operands.push(self.label(edge.target));
        }
        self.merge(merge);
        self.asm.code.push(opcode, &operands);
        self.operands = operands;
        Ok(())
    }

    fn merge(&mut self, merge: Option<Merge>) {
        match merge {
            None => {}
            Some(Merge::Selection(merge)) => {
                let merge = self.label(merge);
                self.asm.code.push(Spirv::SelectionMerge, &[merge, SelectionControl::NONE.bits()]);
            }
            Some(Merge::Loop { merge, latch, unroll }) => {
                let control = match unroll {
                    Unroll::Unspecified => LoopControl::NONE,
                    Unroll::Never => LoopControl::DONT_UNROLL,
                    Unroll::Yes => LoopControl::UNROLL,
                };
                let operands = [self.label(merge), self.label(latch), control.bits()];
                self.asm.code.push(Spirv::LoopMerge, &operands);
            }
        }
    }

    /// Writes one instruction. It gives the id of the result, or 0 if there is none.
    #[inline]
    fn inst(&mut self, value: Value) -> Result<u32> {
        let f = self.f;
        let op = f.op(value);
        if let Op::Graphics(op) = op {
            return self.graphics(op, value);
        }
        let mut args = std::mem::take(&mut self.operands);
        args.clear();
        let count = match op {
            // A lane's number is a literal, and a store's condition is dropped if it is true.
            Op::ExtractLane | Op::Machine(Machine::Write(_)) => f.args(value).len() - 1,
            _ => f.args(value).len(),
        };
        for &arg in &f.args(value)[..count] {
            args.push(self.value(arg));
        }
        let id = match op {
            Op::Machine(op) => Some(self.machine(op, value, &args)?),
            Op::Barrier(scope, memories) => {
                let operands = [self.scope(scope), self.scope(scope), self.semantics(memories)];
                self.asm.code.push(Spirv::ControlBarrier, &operands);
                Some(0)
            }
            Op::Fence(scope, memories) => {
                let operands = [self.scope(scope), self.semantics(memories)];
                self.asm.code.push(Spirv::MemoryBarrier, &operands);
                Some(0)
            }
            _ => self.arithmetic(value, &args),
        };
        self.operands = args;
        id.ok_or_else(|| Error::internal(format!("`{}` was not lowered", print::op(self.input.module, op))))
    }

    fn machine(&mut self, op: Machine, value: Value, args: &[u32]) -> Result<u32> {
        let ty = self.f.ty(value);
        Ok(match op {
            Machine::Builtin(builtin, component) => self.builtin(builtin, component),
            Machine::SpecConstant(id) => self.spec_constant(id, ty),
            Machine::PushConstant(offset) => self.push_constant(offset),
            Machine::Read(view) => self.read(view, args[0])?,
            Machine::Write(view) => {
                let condition = self.f.arg(value, 2);
                let condition = (self.f.bits_of(condition) != Some(1)).then(|| self.value(condition));
                self.write(view, args[0], args[1], condition)?;
                0
            }
            Machine::Atomic(view, op) => self.atomic(view, op, args)?,
            Machine::Subgroup(SubgroupOp::MatrixProduct(unit)) => self.matrix_product(unit, args),
            Machine::Subgroup(op) => {
                let (op, operation) = opcodes::subgroup(op, ty);
                let literal = operation.map_or(0, |operation| operation as u32);
                let head = [self.asm.ty(ty), self.asm.id(), self.scope(Scope::SimdGroup), literal];
                self.asm.code.push_parts(op, &head[..3 + usize::from(operation.is_some())], args);
                head[1]
            }
            Machine::Get(local) => {
                let variable = self.local(local);
                self.asm.typed(Spirv::Load, ty, &[variable])
            }
            Machine::Set(local) => {
                let variable = self.local(local);
                self.asm.code.push(Spirv::Store, &[variable, args[0]]);
                0
            }
            Machine::Call(helper) => self.call(helper, args),
            Machine::Returned(position) => self.returned(position),
            Machine::Parameter(position) => self.calls.parameter(position),
            Machine::Give => self.give(args),
        })
    }

    /// Writes what `analysis::declarations` has decided, and what no instruction names.
    fn declare_the_rest(&mut self) -> Result<()> {
        for descriptor in &self.declarations.descriptors {
            for &variable in &descriptor.variables {
                let variable = match variable {
                    BoundVariable::View(view) => self.variable_of(view)?,
                    BoundVariable::Resource(resource) => self.resource(resource).variable,
                    BoundVariable::PushConstants => self.push_constants(),
                };
                self.bind(variable, descriptor);
            }
        }
        if let Some(sample_id) = self.resources.sample_id {
            self.stage_variable(sample_id);
        }
        for (mode, operand) in &self.declarations.modes {
            self.asm.mode(*mode, operand.as_slice());
        }
        if self.input.entry.stage.has_threadgroups() {
            self.declare_workgroup_size();
        }
        Ok(())
    }

    fn bind(&mut self, variable: u32, descriptor: &Descriptor) {
        self.asm.decorate(variable, Decoration::DescriptorSet, &[descriptor.set]);
        self.asm.decorate(variable, Decoration::Binding, &[descriptor.binding]);
        if let Some(index) = descriptor.attachment_index {
            self.asm.decorate(variable, Decoration::InputAttachmentIndex, &[index]);
        }
        // In the Vulkan memory model each access says that it is coherent.
        let is_model_new = self.plan.uses_units;
        for &decoration in descriptor.decorations.iter().filter(|&&kind| !is_model_new || kind != Decoration::Coherent)
        {
            self.asm.decorate(variable, decoration, &[]);
        }
    }

    /// Joins the sections in the order of SPIR-V's "Logical Layout of a Module".
    fn assemble(&mut self) -> Result<Vec<u32>> {
        let stage = self.input.entry.stage;
        let model = execution_model(stage).ok_or_else(|| Error::unsupported(format!("the {} stage", stage.name())))?;
        let addressed = self.declarations.usage.follows_addresses;
        let addressing = if addressed { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        let memory_model = if self.plan.uses_units { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        let void = self.asm.ty(Type::Void);
        let signature = self.asm.shared_type(Spirv::TypeFunction, &[void]);
        let entry = self.asm.id();

        // SPIR-V 1.3 lists inputs and outputs alone, and later versions every variable.
        let lists_all = self.input.options.vulkan != VulkanVersion::V1_1;
        let is_listed = |class| lists_all || matches!(class, StorageClass::Input | StorageClass::Output);
        let mut interface = literal_string("main");
        interface.extend(self.asm.variables.iter().filter(|&&(_, class)| is_listed(class)).map(|&(id, _)| id));

        let asm = &self.asm;
        let mut out = Section(Vec::with_capacity(
            asm.decorations.0.len() + asm.globals.0.len() + asm.locals.0.len() + asm.code.0.len() + 256,
        ));
        out.push_parts(Spirv::ExtInstImport, &[GLSL], &literal_string("GLSL.std.450"));
        out.push(Spirv::MemoryModel, &[addressing as u32, memory_model as u32]);
        out.push_parts(Spirv::EntryPoint, &[model as u32, MAIN], &interface);
        out.0.extend(&asm.modes.0);
        out.0.extend(&asm.decorations.0);
        out.0.extend(&asm.globals.0);
        out.0.extend(&asm.functions.0);
        out.push(Spirv::Function, &[void, MAIN, FunctionControl::NONE.bits(), signature]);
        out.push(Spirv::Label, &[entry]);
        out.0.extend(&asm.locals.0);
        out.0.extend(&asm.code.0);
        out.push(Spirv::FunctionEnd, &[]);
        Ok(out.0)
    }
}
