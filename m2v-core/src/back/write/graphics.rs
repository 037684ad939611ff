//! Writes stage variables and the operations of graphics stages.

use spirv::{Decoration, GlslStd450Op, Op as Spirv, SelectionControl};

use super::Writer;
use super::assembler::GLSL;
use crate::error::{Error, Result};
use crate::ir::{Derivative, GraphicsOp, SamplePoint, StageVariableId, Type, Value};
use crate::state::{NumericKind, Purpose};

impl Writer<'_> {
    /// Writes one instruction, and gives the id of its result.
    pub(super) fn graphics(&mut self, op: GraphicsOp, value: Value) -> Result<u32> {
        let mut args: Vec<u32> = self.f.args(value).iter().map(|&arg| self.value(arg)).collect();
        let ty = self.f.ty(value);
        let effect = match op {
            GraphicsOp::Derivative(derivative) => {
                let op = match derivative {
                    Derivative::X => Spirv::DPdxFine,
                    Derivative::Y => Spirv::DPdyFine,
                    Derivative::Width => Spirv::FwidthFine,
                };
                return Ok(self.asm.typed(op, ty, &args));
            }
            GraphicsOp::Input(variable) => return Ok(self.input(variable, ty, &args)),
            GraphicsOp::Stage(op) => return self.stage_op(op, args),
            GraphicsOp::InputAt(variable, at) => {
                let function = match at {
                    SamplePoint::Centroid => GlslStd450Op::InterpolateAtCentroid,
                    SamplePoint::Sample => GlslStd450Op::InterpolateAtSample,
                    SamplePoint::Centre | SamplePoint::Offset => GlslStd450Op::InterpolateAtOffset,
                };
                args.splice(0..0, [GLSL, function as u32, self.stage_variable(variable).0]);
                return Ok(self.asm.typed(Spirv::ExtInst, ty, &args));
            }
            GraphicsOp::Image(instruction) => return Ok(self.image(instruction, value, args)),
            GraphicsOp::Ray(op) => return self.ray(op, value, args),
            GraphicsOp::Output(variable) => {
                args = self.output(variable, &args).into();
                Spirv::Store
            }
            GraphicsOp::Discard => Spirv::DemoteToHelperInvocation,
            GraphicsOp::Interlock { begin: true } => Spirv::BeginInvocationInterlockEXT,
            GraphicsOp::Interlock { begin: false } => Spirv::EndInvocationInterlockEXT,
            GraphicsOp::Kill => {
                // `OpKill` ends a block, so it gets one of its own.
                let always = self.asm.constant(Type::BOOL, 1);
                let killing = self.asm.id();
                let after = self.asm.id();
                self.asm.code.push(Spirv::SelectionMerge, &[after, SelectionControl::NONE.bits()]);
                self.asm.code.push(Spirv::BranchConditional, &[always, killing, after]);
                self.asm.code.push(Spirv::Label, &[killing]);
                self.asm.code.push(Spirv::Kill, &[]);
                args = vec![after];
                Spirv::Label
            }
            GraphicsOp::Interpolate { .. } | GraphicsOp::Texture(..) | GraphicsOp::Residency => {
                return Err(Error::internal(format!("{op:?} was not lowered")));
            }
        };
        self.asm.code.push(effect, &args);
        Ok(0)
    }

    pub(super) fn kind_type(&mut self, kind: NumericKind, lanes: u32) -> u32 {
        if kind != NumericKind::Signed {
            return self.asm.ty(kind.ty().times(lanes));
        }
        let signed = self.asm.shared_type(Spirv::TypeInt, &[32, 1]);
        if lanes == 1 { signed } else { self.asm.shared_type(Spirv::TypeVector, &[signed, lanes]) }
    }

    /// Casts a value to the signed type that a signed variable or image has. The IR's integers are all unsigned.
    pub(super) fn with_sign(&mut self, kind: NumericKind, lanes: u32, value: u32) -> u32 {
        let ty = self.kind_type(kind, lanes);
        if kind == NumericKind::Signed { self.asm.inst(Spirv::Bitcast, ty, &[value]) } else { value }
    }

    pub(super) fn without_sign(&mut self, kind: NumericKind, ty: Type, value: u32) -> u32 {
        if kind == NumericKind::Signed { self.asm.typed(Spirv::Bitcast, ty, &[value]) } else { value }
    }

    pub(super) fn array_type(&mut self, element: u32, length: u32) -> u32 {
        let length = self.asm.u32(length);
        self.asm.shared_type(Spirv::TypeArray, &[element, length])
    }

    /// The variable and the type that it holds, for each vertex or primitive if it has several.
    pub(super) fn stage_variable(&mut self, id: StageVariableId) -> (u32, u32) {
        let variable = &self.resources.variables[id];
        let mut ty = self.kind_type(variable.kind, if variable.is_array() { 1 } else { variable.lanes });
        if variable.is_array() {
            ty = self.array_type(ty, variable.lanes);
        }
        let whole = variable.elements.map_or(ty, |elements| self.array_type(ty, elements));
        let declared = self.stage_variables.entry(id).or_insert_with(|| {
            let declared = self.asm.variable(variable.class, whole, None);
            if let Purpose::Varying(varying) = &variable.purpose
                && !self.input.profile().matches_varyings
            {
                // Even a component of 0 is written, so that linking can change it in place.
                self.asm.decorate(declared, Decoration::Component, &[varying.component]);
                if varying.per_primitive {
                    self.asm.decorate(declared, Decoration::PerPrimitiveEXT, &[]);
                }
            }
            let (place, number, index) = variable.place();
            self.asm.decorate(declared, place, &[number]);
            // naga wants the first source of dual-source blending marked too.
            let is_first_source = matches!(variable.purpose, Purpose::Target(_))
                && self.input.profile().is_read_by_naga
                && self.resources.has_second_source();
            if let Some(index) = index.or(is_first_source.then_some(0)) {
                self.asm.decorate(declared, Decoration::Index, &[index]);
            }
            for &decoration in &variable.decorations {
                self.asm.decorate(declared, decoration, &[]);
            }
            declared
        });
        (*declared, ty)
    }

    /// A pointer to the variable, or to the element that leads `args`, and the type behind it.
    fn stage_pointer(&mut self, id: StageVariableId, args: &mut &[u32]) -> (u32, u32) {
        let variable = &self.resources.variables[id];
        let (pointer, held) = self.stage_variable(id);
        let Some(&element) = variable.elements.and_then(|_| args.split_off_first()) else { return (pointer, held) };
        let ty = self.asm.pointer_type(variable.class, held);
        (self.asm.inst(Spirv::AccessChain, ty, &[pointer, element]), held)
    }

    fn input(&mut self, id: StageVariableId, ty: Type, mut args: &[u32]) -> u32 {
        let variable = &self.resources.variables[id];
        let (pointer, held) = self.stage_pointer(id, &mut args);
        let value = self.asm.inst(Spirv::Load, held, &[pointer]);
        if variable.is_array() {
            return self.asm.typed(Spirv::CompositeExtract, ty, &[value, 0]);
        }
        self.without_sign(variable.kind, ty, value)
    }

    /// The operands of the store.
    fn output(&mut self, id: StageVariableId, mut lanes: &[u32]) -> [u32; 2] {
        let variable = &self.resources.variables[id];
        let (pointer, held) = self.stage_pointer(id, &mut lanes);
        let lanes: Vec<u32> = lanes.iter().map(|&lane| self.with_sign(variable.kind, 1, lane)).collect();
        match lanes[..] {
            [only] if !variable.is_array() => [pointer, only],
            _ => [pointer, self.asm.inst(Spirv::CompositeConstruct, held, &lanes)],
        }
    }
}
