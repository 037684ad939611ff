//! What the host and the device hand to the code: specialization constants, push constants and built-ins.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op as Spirv, StorageClass};

use super::Writer;
use crate::contract::{SIMD_LANES, THREADGROUP_SIZE_IDS, fixed_push_constants, override_id};
use crate::ir::Type;
use crate::metal::Stage;
use crate::state::Form;

impl Writer<'_> {
    pub(super) fn spec_constant(&mut self, spec_id: u32, ty: Type) -> u32 {
        if let Some(&id) = self.spec_constants.get(&spec_id) {
            return id;
        }
        if let Some(size) = self.input.fixed_threadgroup()
            && let Some(axis) = THREADGROUP_SIZE_IDS.iter().position(|&id| id == spec_id)
        {
            return self.asm.u32(size[axis]);
        }
        // A threadgroup has one thread unless the host says otherwise. Every other constant starts as zero.
        let default = [THREADGROUP_SIZE_IDS.contains(&spec_id).into(), 0];
        let type_id = self.asm.ty(ty);
        let id = self.asm.global(Spirv::SpecConstant, type_id, &default[..ty.bits() as usize / 32]);
        let is_override = self.input.profile().is_read_by_naga;
        self.asm.decorate(id, Decoration::SpecId, &[override_id(spec_id).filter(|_| is_override).unwrap_or(spec_id)]);
        self.spec_constants.insert(spec_id, id);
        id
    }

    /// A specialization constant in which zero, which a host gets by saying nothing, stands for a default.
    pub(super) fn spec_constant_or(&mut self, spec_id: u32, default: u32) -> u32 {
        let given = self.spec_constant(spec_id, Type::I32);
        self.unless_zero(given, default)
    }

    pub(super) fn unless_zero(&mut self, value: u32, otherwise: u32) -> u32 {
        let zero = self.asm.u32(0);
        let is_zero = self.specialized(Spirv::IEqual, Type::BOOL, &[value, zero]);
        self.specialized(Spirv::Select, Type::I32, &[is_zero, otherwise, value])
    }

    /// A value that is computed when the pipeline is made.
    pub(super) fn specialized(&mut self, op: Spirv, ty: Type, args: &[u32]) -> u32 {
        let ty = self.asm.ty(ty);
        self.asm.global(Spirv::SpecConstantOp, ty, &[&[op as u32], args].concat())
    }

    pub(super) fn divided_up(&mut self, value: u32, divisor: u32) -> u32 {
        let slack = self.asm.u32(divisor - 1);
        let divisor = self.asm.u32(divisor);
        let padded = self.specialized(Spirv::IAdd, Type::I32, &[value, slack]);
        self.specialized(Spirv::UDiv, Type::I32, &[padded, divisor])
    }

    /// The size of the workgroup. It is one row of all the threadgroup's threads, in whole SIMD groups if it has any.
    pub(super) fn invocations(&mut self) -> u32 {
        if let Some(id) = self.invocations {
            return id;
        }
        let [x, y, z] = THREADGROUP_SIZE_IDS.map(|id| self.spec_constant(id, Type::I32));
        let area = self.specialized(Spirv::IMul, Type::I32, &[x, y]);
        let mut count = self.specialized(Spirv::IMul, Type::I32, &[area, z]);
        if self.plan.form != Form::Plain {
            let groups = self.divided_up(count, SIMD_LANES);
            let lanes = self.asm.u32(SIMD_LANES);
            count = self.specialized(Spirv::IMul, Type::I32, &[groups, lanes]);
        }
        *self.invocations.insert(count)
    }

    /// Before Vulkan 1.3 only this built-in can take a computed size.
    pub(super) fn declare_workgroup_size(&mut self) {
        if let Some(count) = self.input.fixed_invocations(self.plan.form) {
            return self.asm.mode(ExecutionMode::LocalSize, &[count, 1, 1]);
        }
        let count = self.invocations();
        let one = self.asm.u32(1);
        let ty = self.asm.ty(Type::I32.times(3));
        let size = self.asm.global(Spirv::SpecConstantComposite, ty, &[count, one, one]);
        self.asm.decorate(size, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
    }

    /// The storage class of the push constants, and the offset of their first member.
    fn push_constant_place(&self) -> (StorageClass, u32) {
        if self.declarations.binds_push_constants() {
            return (StorageClass::Uniform, 0);
        }
        (StorageClass::PushConstant, fixed_push_constants(self.input.entry.stage).start)
    }

    pub(super) fn push_constants(&mut self) -> u32 {
        let (class, start) = self.push_constant_place();
        let variable = self.push_constants.unwrap_or_else(|| {
            let word = self.asm.ty(Type::I32);
            let block = self.block(&vec![word; (self.resources.memory.push_bytes - start) as usize / 4], start, 4);
            self.asm.variable(class, block, None)
        });
        *self.push_constants.insert(variable)
    }

    pub(super) fn push_constant(&mut self, offset: u32) -> u32 {
        let (class, start) = self.push_constant_place();
        let word = self.asm.ty(Type::I32);
        let variable = self.push_constants();
        let pointer = self.asm.pointer_type(class, word);
        let member = self.asm.u32((offset - start) / 4);
        let pointer = self.asm.inst(Spirv::AccessChain, pointer, &[variable, member]);
        self.asm.inst(Spirv::Load, word, &[pointer])
    }

    pub(super) fn builtin(&mut self, builtin: BuiltIn, component: u8) -> u32 {
        let lanes = if matches!(builtin, BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups) { 3 } else { 1 };
        let ty = self.asm.ty(Type::I32.times(lanes));
        let variable = *self.builtins.entry(builtin).or_insert_with(|| {
            let variable = self.asm.variable(StorageClass::Input, ty, None);
            self.asm.decorate(variable, Decoration::BuiltIn, &[builtin as u32]);
            if self.input.entry.stage == Stage::Fragment {
                self.asm.decorate(variable, Decoration::Flat, &[]);
            }
            variable
        });
        let whole = self.asm.inst(Spirv::Load, ty, &[variable]);
        if lanes == 1 { whole } else { self.asm.typed(Spirv::CompositeExtract, Type::I32, &[whole, component.into()]) }
    }
}
