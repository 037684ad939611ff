//! Checks a module before it is adopted, and changes nothing.
//!
//! Build scripts cannot count on `spirv-val`, so the translator validates its own output. A module that fails is an
//! internal error, and the cascade tries another plan. The check knows only the shape of module that the writer makes:
//! no phis, each function after those that it calls, and blocks in an order in which only back edges lead backwards.
//!
//! | File | Rules |
//! |---|---|
//! | This one | The order of sections, that each id is defined once and before its uses, and the signatures of functions |
//! | `types`, `rays` | The types of operands and results |
//! | `flow`, `nesting` | Dominance, and structured control flow |
//! | `runtime` | Vulkan's rules that `spirv-val` lets pass |
//! | `naga` | What wgpu's compiler rejects or misreads |
//! | `interface`, `bindings` | The entry point and the global variables, and that reflection describes them |

mod bindings;
mod flow;
mod interface;
pub mod naga;
mod nesting;
mod rays;
mod runtime;
mod types;

use spirv::{ExecutionMode, Op, StorageClass};

use self::flow::Flow;
use self::runtime::Interlock;
use super::binary::grammar::{Inst, instructions};
use super::binary::ids::{Flags, Ids};
use super::binary::{Body, Checked, ensure, spirv_version};
use crate::error::Result;
use crate::metal::Stage;
use crate::reflect::Reflection;
use crate::target::VulkanVersion;

/// A body whose code has passed the check, and what the check learnt of it.
pub struct CheckedBody<'a> {
    words: &'a [u32],
    pub ids: Ids<'a>,
    preamble: Vec<Inst<'a>>,
    variables: Vec<u32>,
}

/// Checks everything that does not depend on reflection.
pub fn code(body: &Body) -> Result<CheckedBody<'_>> {
    let mut ids = Ids::new(&body.words, body.id_bound)?;
    let mut checker = Checker {
        flow: Flow::new(body.words.len()),
        section: Section::Imports,
        interlock: Interlock::Ahead,
        preamble: Vec::with_capacity(128),
        variables: Vec::new(),
        plain_types: Vec::new(),
        function: OpenFunction::default(),
    };
    for inst in instructions(&body.words) {
        let inst = inst?;
        checker.instruction(&mut ids, &inst).map_err(|fault| fault.at(inst.op, inst.words))?;
    }
    let Checker { section, preamble, variables, plain_types, .. } = checker;
    ensure(section == Section::End, "the function does not end")?;
    runtime::rounding(&preamble, &plain_types)?;
    Ok(CheckedBody { words: &body.words, ids, preamble, variables })
}

/// Checks the entry point and its variables, and that `reflection` describes them.
pub fn interface(body: &CheckedBody, vulkan: VulkanVersion, reflection: &Reflection) -> Result<()> {
    if reflection.stage == Stage::Fragment {
        runtime::interlock_is_whole(body.words)?;
    }
    interface::check(&body.ids, &body.preamble, &body.variables, spirv_version(vulkan), reflection)
}

/// The parts of a module, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    /// Capabilities and extensions, which are derived from the rest.
    Derived,
    Imports,
    MemoryModel,
    EntryPoint,
    Modes,
    Names,
    Decorations,
    Globals,
    /// This and the rest come once for each function.
    Signature,
    Locals,
    Code,
    End,
}

struct Checker<'a> {
    flow: Flow<'a>,
    section: Section,
    interlock: Interlock,
    /// The instructions that name ids ahead of their definitions.
    preamble: Vec<Inst<'a>>,
    /// The global variables.
    variables: Vec<u32>,
    /// The opcode and operands of each type that may be declared only once.
    plain_types: Vec<(Op, &'a [u32])>,
    function: OpenFunction<'a>,
}

/// The function being checked.
#[derive(Default)]
struct OpenFunction<'a> {
    id: u32,
    result: u32,
    /// The types of the parameters that are still to come.
    parameters: &'a [u32],
}

impl<'a> Checker<'a> {
    #[inline(always)]
    fn instruction(&mut self, ids: &mut Ids<'a>, inst: &Inst<'a>) -> Checked {
        let section = self.section_of(inst);
        let starts_function = inst.op == Op::Function && self.section == Section::End;
        ensure(section >= self.section || starts_function, "an instruction is out of place")?;
        self.section = section;
        self.interlock.step(inst.op)?;
        match section {
            Section::Signature => return self.signature(ids, inst),
            Section::Code | Section::Locals if self.flow.takes(inst, ids)? => self.check_return(ids, inst)?,
            Section::Code | Section::Locals | Section::Globals => {
                let block = self.flow.current();
                inst.try_for_each_id(|id| {
                    ids.used(id).map(|defining_block| self.flow.note_use(defining_block, block))
                })?;
                types::check(ids, inst)?;
                runtime::instruction(ids, inst)?;
                ids.note_access(inst);
                if section == Section::Globals {
                    self.global(ids, inst)?;
                } else if inst.op == Op::FunctionCall {
                    ensure(inst.operands[0] != self.function.id, "a function calls itself")?;
                }
            }
            Section::End => self.end_function(ids)?,
            _ => self.preamble.push(*inst),
        }
        ids.define(inst, self.flow.current())
    }

    fn signature(&mut self, ids: &mut Ids<'a>, inst: &Inst<'a>) -> Checked {
        if inst.op == Op::Function {
            let types = ids.operands_of(inst.operands[1], Op::TypeFunction).unwrap_or_default();
            ensure(types.first() == Some(&inst.ty), "a function's result is not that of its type")?;
            self.function = OpenFunction { id: inst.result, result: inst.ty, parameters: &types[1..] };
            return ids.define(inst, 0);
        }
        ensure(
            self.function.parameters.split_off_first() == Some(&inst.ty),
            "a parameter is not of its function's type",
        )?;
        // It counts as part of the entry block, which comes next.
        ids.define(inst, self.flow.current() + 1)
    }

    /// Takes any instruction of control flow.
    #[inline]
    fn check_return(&self, ids: &Ids, inst: &Inst) -> Checked {
        let is_right = match inst.op {
            Op::Return => ids.operands_of(self.function.result, Op::TypeVoid).is_some(),
            Op::ReturnValue => ids.get(inst.operands[0]).ty == self.function.result,
            _ => true,
        };
        ensure(is_right, "a function returns the wrong type")
    }

    fn end_function(&mut self, ids: &Ids) -> Checked {
        ensure(self.flow.is_between_blocks(), "the last block does not end")?;
        ensure(self.function.parameters.is_empty(), "a function lacks a parameter")?;
        self.flow.finish(ids)?;
        let mut modes = self.preamble.iter().filter(|inst| inst.op == Op::ExecutionMode);
        if modes.any(|inst| inst.operands[1] == ExecutionMode::MaximallyReconvergesKHR as u32) {
            self.flow.check_reconvergence(ids)?;
        }
        self.flow.restart();
        Ok(())
    }

    #[inline]
    fn section_of(&self, inst: &Inst) -> Section {
        match inst.op {
            Op::Capability | Op::Extension => Section::Derived,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel => Section::MemoryModel,
            Op::EntryPoint => Section::EntryPoint,
            Op::ExecutionMode => Section::Modes,
            Op::Name | Op::MemberName => Section::Names,
            Op::Decorate | Op::MemberDecorate => Section::Decorations,
            Op::Function | Op::FunctionParameter => Section::Signature,
            Op::FunctionEnd => Section::End,
            Op::Variable if inst.operand(0) == StorageClass::Function as u32 => Section::Locals,
            Op::Label if self.section <= Section::Signature => Section::Locals,
            Op::Undef if self.section <= Section::Globals => Section::Globals,
            Op::Variable => Section::Globals,
            _ if inst.is_declaration() => Section::Globals,
            _ => Section::Code,
        }
    }

    fn global(&mut self, ids: &Ids, inst: &Inst<'a>) -> Checked {
        match inst.op {
            Op::Variable => self.variables.push(inst.result),
            Op::TypeRuntimeArray if !ids.is_descriptor(inst.operands[0]) => {
                ensure(ids.get(inst.result).flags.has(Flags::STRIDE), "a runtime array has no stride")?;
            }
            Op::TypeArray | Op::TypeStruct | Op::TypePointer => {}
            op if op.is_type() => {
                ensure(!self.plain_types.contains(&(op, inst.operands)), "a type is declared twice")?;
                self.plain_types.push((op, inst.operands));
            }
            _ => {}
        }
        Ok(())
    }
}
