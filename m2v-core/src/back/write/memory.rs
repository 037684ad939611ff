//! Declares the views that the code uses, and writes accesses, atomics and barriers.

use spirv::{Decoration, MemoryAccess, MemorySemantics, Op as Spirv, SelectionControl, StorageClass};

use super::{Writer, opcodes};
use crate::contract::THREADGROUP_LENGTH_ID;
use crate::error::{Error, Result};
use crate::ir::{Atomic, Memories, Scope, Type, ViewId};
use crate::state::{SharedLength, Storage};

/// An instruction has at most 65,535 words.
const LONGEST_TABLE: usize = 65_532;

/// A view that has been declared.
#[derive(Clone, Copy)]
pub struct ViewIds {
    /// 0 for addressed memory.
    variable: u32,
    class: StorageClass,
    element: Type,
    element_pointer: u32,
    /// The threads that must see its accesses after a barrier, where the Vulkan memory model wants that said.
    coherent_in: Option<Scope>,
}

impl Writer<'_> {
    fn view(&mut self, id: ViewId) -> Result<ViewIds> {
        match self.views[id] {
            Some(view) => Ok(view),
            None => self.declare(id).inspect(|&view| self.views[id] = Some(view)),
        }
    }

    pub(super) fn variable_of(&mut self, id: ViewId) -> Result<u32> {
        Ok(self.view(id)?.variable)
    }

    fn declare(&mut self, id: ViewId) -> Result<ViewIds> {
        let memory = &self.resources.memory;
        let view = memory.views[id];
        let element = self.asm.ty(view.element);
        let (class, variable) = match &memory.storages[view.storage] {
            Storage::Addressed => (StorageClass::PhysicalStorageBuffer, 0),
            Storage::Buffer { .. } | Storage::AddressTable | Storage::Fixed { .. } => {
                let (class, block) = match self.declarations.uniform_elements(view.storage) {
                    Some(count) => (
                        StorageClass::Uniform,
                        self.block(&vec![element; count as usize], 0, view.element.store_size()),
                    ),
                    None => (StorageClass::StorageBuffer, self.buffer_block(view.element)),
                };
                (class, self.asm.variable(class, block, None))
            }
            &Storage::Shared(length) if memory.overlays_shared => {
                let (class, length) = self.shared_length(length, view.element.store_size())?;
                let array = self.asm.fresh_type(Spirv::TypeArray, &[element, length]);
                self.asm.decorate(array, Decoration::ArrayStride, &[view.element.store_size()]);
                let block = self.block(&[array], memory.overlay_offset(view.storage), 0);
                let variable = self.asm.variable(class, block, None);
                self.asm.decorate(variable, Decoration::Aliased, &[]);
                (class, variable)
            }
            &Storage::Shared(length) => {
                let (class, length) = self.shared_length(length, view.element.store_size())?;
                let array = self.asm.shared_type(Spirv::TypeArray, &[element, length]);
                (class, self.asm.variable(class, array, None))
            }
            &Storage::Thread { elements } => {
                let length = self.asm.u32(elements);
                let array = self.asm.shared_type(Spirv::TypeArray, &[element, length]);
                (StorageClass::Function, self.asm.variable(StorageClass::Function, array, None))
            }
            Storage::Constants { words } if words.len() > LONGEST_TABLE => {
                return Err(Error::limit("bytes in one constant table", 4 * LONGEST_TABLE as u64));
            }
            Storage::Constants { words } => {
                let length = self.asm.u32(words.len() as u32);
                let array = self.asm.shared_type(Spirv::TypeArray, &[element, length]);
                let words: Vec<u32> = words.iter().map(|&word| self.asm.u32(word)).collect();
                let contents = self.asm.global(Spirv::ConstantComposite, array, &words);
                (StorageClass::Private, self.asm.variable(StorageClass::Private, array, Some(contents)))
            }
        };
        let element_pointer = self.asm.pointer_type(class, element);
        let coherent_in = match class {
            _ if !self.plan.uses_units => None,
            StorageClass::Workgroup => Some(Scope::Threadgroup),
            _ => self.declarations.is_coherent(view.storage, memory).then_some(Scope::Device),
        };
        Ok(ViewIds { variable, class, element: view.element, element_pointer, coherent_in })
    }

    /// Each variable gets a struct of its own. NVIDIA's driver takes one variable's `NonWritable` for
    /// all of its type, and then moves their loads past their stores.
    pub(super) fn buffer_block(&mut self, element: Type) -> u32 {
        let array = *self.buffer_arrays.entry(element).or_insert_with(|| {
            let element_id = self.asm.ty(element);
            let array = self.asm.fresh_type(Spirv::TypeRuntimeArray, &[element_id]);
            self.asm.decorate(array, Decoration::ArrayStride, &[element.store_size()]);
            array
        });
        self.block(&[array], 0, 0)
    }

    /// A struct whose members are `stride` bytes apart, from offset `start` on.
    pub(super) fn block(&mut self, members: &[u32], start: u32, stride: u32) -> u32 {
        let block = self.asm.fresh_type(Spirv::TypeStruct, members);
        self.asm.decorate(block, Decoration::Block, &[]);
        for member in 0..members.len() as u32 {
            let operands = [block, member, Decoration::Offset as u32, start + stride * member];
            self.asm.decorations.push(Spirv::MemberDecorate, &operands);
        }
        block
    }

    /// The storage class, and the id of the number of elements. Each element has `unit` bytes.
    fn shared_length(&mut self, length: SharedLength, unit: u32) -> Result<(StorageClass, u32)> {
        let fixed = self.input.fixed_elements(length, unit, self.plan.form);
        let length = match fixed.map_or(length, SharedLength::Elements) {
            SharedLength::Elements(count) => self.asm.u32(count),
            SharedLength::Bytes(bytes) => self.asm.u32(bytes / unit),
            SharedLength::PerThread(count) => {
                let threads = self.invocations();
                let count = self.asm.u32(count);
                self.specialized(Spirv::IMul, Type::I32, &[threads, count])
            }
            SharedLength::Argument { slot, .. } => {
                let bytes = self.spec_constant(THREADGROUP_LENGTH_ID + slot, Type::I32);
                let count = self.divided_up(bytes, unit);
                // An array cannot be empty.
                let one = self.asm.u32(1);
                self.unless_zero(count, one)
            }
            SharedLength::Stage => return self.stage_memory(),
        };
        Ok((StorageClass::Workgroup, length))
    }

    /// A pointer to one element. The index of addressed memory is the address itself.
    fn element(&mut self, view: ViewIds, index: u32) -> u32 {
        let is_overlaid = view.class == StorageClass::Workgroup && self.resources.memory.overlays_shared;
        match view.class {
            StorageClass::PhysicalStorageBuffer => self.asm.inst(Spirv::Bitcast, view.element_pointer, &[index]),
            class if class == StorageClass::StorageBuffer || is_overlaid => {
                let zero = self.asm.u32(0);
                self.asm.inst(Spirv::AccessChain, view.element_pointer, &[view.variable, zero, index])
            }
            _ => self.asm.inst(Spirv::AccessChain, view.element_pointer, &[view.variable, index]),
        }
    }

    /// Addressed memory has no variable to decorate, so each access says what it needs. `coherent` is how this kind of
    /// access reaches other threads in the Vulkan memory model.
    fn access_operands(&mut self, view: ViewIds, coherent: MemoryAccess) -> Vec<u32> {
        let is_addressed = view.class == StorageClass::PhysicalStorageBuffer;
        if !is_addressed && view.coherent_in.is_none() {
            return Vec::new();
        }
        let mut mask = MemoryAccess::NONE;
        let mut operands = vec![0];
        if is_addressed {
            mask |= MemoryAccess::ALIGNED;
            mask.set(MemoryAccess::VOLATILE, self.declarations.usage.shares_buffers);
            operands.push(view.element.store_size());
        }
        if let Some(scope) = view.coherent_in {
            mask |= coherent | MemoryAccess::NON_PRIVATE_POINTER;
            operands.push(self.scope(scope));
        }
        operands[0] = mask.bits();
        operands
    }

    pub(super) fn read(&mut self, id: ViewId, index: u32) -> Result<u32> {
        let view = self.view(id)?;
        let pointer = self.element(view, index);
        let ty = self.asm.ty(view.element);
        let value = self.asm.id();
        let operands = self.access_operands(view, MemoryAccess::MAKE_POINTER_VISIBLE);
        self.asm.code.push_parts(Spirv::Load, &[ty, value, pointer], &operands);
        Ok(if view.element.bits() < 32 { self.asm.typed(Spirv::UConvert, Type::I32, &[value]) } else { value })
    }

    pub(super) fn write(&mut self, id: ViewId, index: u32, mut value: u32, condition: Option<u32>) -> Result<()> {
        let view = self.view(id)?;
        let after = condition.map(|condition| {
            let then = self.asm.id();
            let after = self.asm.id();
            self.asm.code.push(Spirv::SelectionMerge, &[after, SelectionControl::NONE.bits()]);
            self.asm.code.push(Spirv::BranchConditional, &[condition, then, after]);
            self.asm.code.push(Spirv::Label, &[then]);
            after
        });
        if view.element.bits() < 32 {
            value = self.asm.typed(Spirv::UConvert, view.element, &[value]);
        }
        let pointer = self.element(view, index);
        let operands = self.access_operands(view, MemoryAccess::MAKE_POINTER_AVAILABLE);
        self.asm.code.push_parts(Spirv::Store, &[pointer, value], &operands);
        if let Some(after) = after {
            self.asm.code.push(Spirv::Branch, &[after]);
            self.asm.code.push(Spirv::Label, &[after]);
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, id: ViewId, op: Atomic, args: &[u32]) -> Result<u32> {
        let view = self.view(id)?;
        let pointer = self.element(view, args[0]);
        let is_shared = matches!(view.class, StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT);
        let scope = self.scope(if is_shared { Scope::Threadgroup } else { Scope::Device });
        let relaxed = self.asm.u32(MemorySemantics::RELAXED.bits());
        let operands = match op {
            // SPIR-V has a second ordering for failure, and the new value before the expected one.
            Atomic::CompareExchange => vec![pointer, scope, relaxed, relaxed, args[2], args[1]],
            Atomic::Load => vec![pointer, scope, relaxed],
            _ => vec![pointer, scope, relaxed, self.in_this_block(view.element, args[1])],
        };
        Ok(match op {
            Atomic::Store => {
                self.asm.code.push(Spirv::AtomicStore, &operands);
                0
            }
            Atomic::Add if view.element.is_float() => self.asm.typed(Spirv::AtomicFAddEXT, view.element, &operands),
            _ => self.asm.typed(opcodes::integer_atomic(op), view.element, &operands),
        })
    }

    /// naga carries a value out of the loop that made it only for some kinds of operand. It does so for a copy's.
    pub(super) fn in_this_block(&mut self, ty: Type, value: u32) -> u32 {
        if self.input.profile().is_read_by_naga { self.asm.typed(Spirv::CopyObject, ty, &[value]) } else { value }
    }

    pub(super) fn scope(&mut self, scope: Scope) -> u32 {
        self.asm.u32(match scope {
            Scope::SimdGroup => spirv::Scope::Subgroup,
            Scope::Threadgroup => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
        } as u32)
    }

    /// Every barrier orders threadgroup memory, whatever its flags: MLX passes none and relies on it.
    pub(super) fn semantics(&mut self, memories: Memories) -> u32 {
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        semantics.set(MemorySemantics::UNIFORM_MEMORY, memories.contains(Memories::DEVICE));
        semantics.set(MemorySemantics::IMAGE_MEMORY, memories.contains(Memories::TEXTURE));
        self.asm.u32(semantics.bits())
    }
}
