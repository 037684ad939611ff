//! Checks a module before it is adopted, and changes nothing.
//!
//! Build scripts cannot count on `spirv-val`, so the translator validates its own output. A module that fails is an
//! internal error, and the cascade tries another plan. The check knows only the shape of module that the writer makes:
//! one function, no phis and no calls, and blocks in an order in which only back edges lead backwards.
//!
//! | File | Rules |
//! |---|---|
//! | This one | The order of sections, and that each id is defined once and before its uses |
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
    };
    for inst in instructions(&body.words) {
        let inst = inst?;
        checker.instruction(&mut ids, &inst).map_err(|fault| fault.at(inst.op, inst.words))?;
    }
    let Checker { flow, section, preamble, variables, plain_types, .. } = checker;
    ensure(section == Section::End, "the function does not end")?;
    flow.finish(&ids)?;
    let mut modes = preamble.iter().filter(|inst| inst.op == Op::ExecutionMode);
    if modes.any(|inst| inst.operands[1] == ExecutionMode::MaximallyReconvergesKHR as u32) {
        flow.check_reconvergence(&ids)?;
    }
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
}

impl<'a> Checker<'a> {
    #[inline(always)]
    fn instruction(&mut self, ids: &mut Ids<'a>, inst: &Inst<'a>) -> Checked {
        let section = self.section_of(inst);
        ensure(section >= self.section, "an instruction is out of place")?;
        self.section = section;
        self.interlock.step(inst.op)?;
        match section {
            Section::Code | Section::Locals if self.flow.takes(inst, ids)? => {}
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
                }
            }
            Section::End => ensure(self.flow.is_between_blocks(), "the last block does not end")?,
            _ => self.preamble.push(*inst),
        }
        ids.define(inst, self.flow.current())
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
            Op::Function => Section::Globals,
            Op::FunctionEnd => Section::End,
            Op::Variable if inst.operand(0) == StorageClass::Function as u32 => Section::Locals,
            Op::Label if self.section <= Section::Globals => Section::Locals,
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
