//! Lowers each use of an argument: a built-in, an attribute, a varying, a colour attachment that is read, or a handle.

use spirv::{BuiltIn, Decoration, StorageClass};

use super::variables::{argument_of, built_in_input, declare, exists, narrow, scalar_of};
use super::{InterfaceLowering, handles, samples};
use crate::error::{Error, Result};
use crate::expand::stages;
use crate::ir::{
    Argument, Arithmetic, AttributeSource, Builder, BuiltInInput, DeclaredVarying, Function, GraphicsOp,
    ImageInstruction, ImageOp, Interpolation, InterpolationMode, Number, Op, Precision, Rewrite, Role, SamplePoint,
    Scalar, StageVariableId, Type, Value,
};
use crate::metal::{ScalarType, Stage};
use crate::reflect::{Attribute, LayerSource};
use crate::state::{NumericKind, Probes, Purpose, StageVariable};
use crate::varyings::decorations;

pub fn lower(f: &mut Function, lowering: &mut InterfaceLowering) -> Result<()> {
    let module = lowering.input.module;
    let interface = lowering.input.interface;
    if !interface.inputs.iter().any(is_lowered_here) {
        return Ok(());
    }
    let lowered_argument =
        |f: &Function, value| argument_of(f, interface, value).filter(|input| is_lowered_here(input));
    let insts = f.block_order().into_iter().flat_map(|block| &f.blocks[block].insts);
    let reads_amplification_id = insts
        .filter_map(|&value| lowered_argument(f, value))
        .any(|input| input.role == Role::Input(BuiltInInput::AmplificationId));
    let per_sample = samples::begin(f, lowering.input, lowering.probes, lowering.resources)?;
    let mut inputs = Inputs { lowering, per_sample, reads_amplification_id };
    f.try_rewrite(|b, value| {
        let lowered = match (b.f.op(value), lowered_argument(b.f, value)) {
            (_, Some(argument)) => inputs.argument(b, argument, b.ty(value)),
            (Op::Graphics(GraphicsOp::Interpolate { at, perspective }), _) => {
                let mode = if perspective { InterpolationMode::Perspective } else { InterpolationMode::NoPerspective };
                match lowered_argument(b.f, b.f.arg(value, 0)) {
                    Some(argument) => inputs.interpolate(b, argument, value, at, mode).map(Rewrite::With),
                    None => Err(Error::unsupported("an interpolant that is chosen at run time")),
                }
            }
            _ => Ok(Rewrite::Keep),
        };
        lowered.map_err(|error| error.at(module.source_line(b.location)))
    })
}

fn is_lowered_here(argument: &Argument) -> bool {
    !matches!(argument.role, Role::Buffer { .. } | Role::Position(_))
}

/// The reflection of an attribute whose type in the code is `ty`.
pub fn describe_attribute(probes: &Probes, argument: &Argument, location: Number, ty: Type) -> Result<Attribute> {
    let location = probes.number(location)?;
    let scalar = scalar_of(argument, ty)?;
    Ok(Attribute { name: argument.name.clone(), location, scalar, components: ty.lanes() })
}

/// The variable for a built-in that Vulkan has in this stage. [`stages`] makes up those that it lacks.
fn variable_for(stage: Stage, input: BuiltInInput) -> Option<StageVariable> {
    use BuiltInInput::*;
    let index = |built_in| built_in_input(built_in, NumericKind::Unsigned, 1);
    let floats = |built_in, lanes| built_in_input(built_in, NumericKind::Float, lanes);
    Some(match (stage, input) {
        (Stage::Vertex, VertexId) => index(BuiltIn::VertexIndex),
        (Stage::Vertex, InstanceId) => index(BuiltIn::InstanceIndex),
        (Stage::Vertex, BaseVertex) => index(BuiltIn::BaseVertex),
        (Stage::Vertex, BaseInstance) => index(BuiltIn::BaseInstance),
        (Stage::TessellationEvaluation, PositionInPatch) => floats(BuiltIn::TessCoord, 3),
        (Stage::Fragment, FragmentPosition) => floats(BuiltIn::FragCoord, 4),
        (Stage::Fragment, PointCoord) => floats(BuiltIn::PointCoord, 2),
        (Stage::Fragment, BarycentricCoord(interpolation)) => {
            // Vulkan has a second built-in in place of the `NoPerspective` decoration.
            let (built_in, mode) = match interpolation.mode {
                InterpolationMode::NoPerspective => (BuiltIn::BaryCoordNoPerspKHR, InterpolationMode::Perspective),
                mode => (BuiltIn::BaryCoordKHR, mode),
            };
            StageVariable { decorations: decorations(Interpolation { mode, ..interpolation }), ..floats(built_in, 3) }
        }
        (Stage::Fragment, FrontFacing) => built_in_input(BuiltIn::FrontFacing, NumericKind::Bool, 1),
        (Stage::Fragment, PrimitiveId) => index(BuiltIn::PrimitiveId),
        (Stage::Fragment, SampleId) => index(BuiltIn::SampleId),
        (Stage::Fragment, SampleMask) => index(BuiltIn::SampleMask),
        (Stage::Fragment, Layer) => index(BuiltIn::Layer),
        (Stage::Fragment, Viewport) => index(BuiltIn::ViewportIndex),
        _ => return None,
    })
}

/// Where the value of an argument comes from.
enum Source<'a> {
    BuiltIn(StageVariable),
    Attribute(Number),
    Varying(&'a DeclaredVarying),
    Attachment(Number),
}

struct Inputs<'i, 'r, 'a> {
    lowering: &'i mut InterfaceLowering<'r, 'a>,
    /// Whether the function runs once for each sample.
    per_sample: bool,
    reads_amplification_id: bool,
}

impl Inputs<'_, '_, '_> {
    fn argument(&mut self, b: &mut Builder, argument: &Argument, ty: Type) -> Result<Rewrite> {
        if let Some(value) = stages::argument(b, self.lowering, argument, ty)? {
            return Ok(Rewrite::With(value));
        }
        let stage = self.lowering.input.entry.stage;
        let source = match (stage, &argument.role) {
            (_, Role::Handle(handle)) => {
                return handles::argument(b, self.lowering, argument, handle, ty).map(Rewrite::With);
            }
            // An interpolant is lowered where it is used.
            (Stage::Fragment, Role::Varying(_)) if matches!(ty, Type::Scalar(Scalar::Pointer(_))) => {
                return Ok(Rewrite::Keep);
            }
            (Stage::Fragment, Role::Varying(varying)) => Some(Source::Varying(varying)),
            (Stage::Fragment, &Role::Color { attachment, .. }) => Some(Source::Attachment(attachment)),
            (Stage::Vertex, &Role::Attribute { source: AttributeSource::Vertex, location }) => {
                Some(Source::Attribute(location))
            }
            (_, &Role::Input(input)) => variable_for(stage, input).map(Source::BuiltIn),
            _ => None,
        };
        let source = source.ok_or_else(|| argument.misplaced(&format!("in a {} function,", stage.name())))?;
        if !exists(self.lowering.probes, argument)? {
            return Ok(Rewrite::With(b.f.undef(ty)));
        }
        let wide = match source {
            Source::BuiltIn(variable) => self.built_in(b, argument, variable, ty),
            Source::Attribute(location) => self.attribute(b, argument, location, ty),
            Source::Varying(varying) => self.varying(b, argument, varying, ty),
            Source::Attachment(index) => self.attachment(b, argument, index, ty),
        }?;
        Ok(Rewrite::With(narrow(b, wide, ty)))
    }

    /// Declares an input variable, and reads it.
    fn load(&mut self, b: &mut Builder, mut variable: StageVariable, argument: &Argument) -> Result<Value> {
        let is_integer = matches!(variable.kind, NumericKind::Signed | NumericKind::Unsigned);
        let per_primitive = matches!(&variable.purpose, Purpose::Varying(varying) if varying.per_primitive);
        // naga rejects a flat input that is also taken at the centroid or the sample, which changes nothing.
        let is_only_flat =
            self.lowering.input.profile().matches_varyings && variable.decorations.contains(&Decoration::Flat);
        // Vulkan demands `Flat` on a fragment shader's integer inputs (VUID-StandaloneSpirv-Flat-04744).
        if (is_integer || per_primitive || is_only_flat) && self.lowering.input.entry.stage == Stage::Fragment {
            variable.decorations = vec![Decoration::Flat];
        }
        let ty = variable.kind.ty().times(variable.lanes);
        let has = |decoration| variable.decorations.contains(&decoration);
        let is_interpolated = !has(Decoration::Flat)
            && matches!(
                variable.purpose,
                Purpose::Varying(_) | Purpose::BuiltIn(BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR)
            );
        let at = match (has(Decoration::Sample), has(Decoration::Centroid)) {
            (false, true) if is_interpolated => Some(SamplePoint::Centroid),
            (false, false) if is_interpolated => Some(SamplePoint::Centre),
            _ => None,
        };
        let variable = declare(self.lowering.resources, variable, argument)?;
        Ok(self.read(b, variable, at, ty))
    }

    /// Reads an input, which is interpolated at the pixel's centre or centroid if `at` says so.
    fn read(&self, b: &mut Builder, variable: StageVariableId, at: Option<SamplePoint>, ty: Type) -> Value {
        // Under sample shading a plain load may give the value at the sample.
        match at.filter(|_| self.per_sample) {
            None => b.push(Op::Graphics(GraphicsOp::Input(variable)), ty, &[]),
            Some(SamplePoint::Centre) => {
                let no_offset = b.constant(Type::F32.times(2), 0);
                b.push(Op::Graphics(GraphicsOp::InputAt(variable, SamplePoint::Offset)), ty, &[no_offset])
            }
            Some(at) => b.push(Op::Graphics(GraphicsOp::InputAt(variable, at)), ty, &[]),
        }
    }

    fn built_in(&mut self, b: &mut Builder, argument: &Argument, variable: StageVariable, ty: Type) -> Result<Value> {
        if !variable.kind.carries(ty) || ty.lanes() > variable.lanes {
            return Err(argument.wrong_type());
        }
        if argument.role == Role::Input(BuiltInInput::Layer) {
            let InterfaceLowering { input, resources, .. } = self.lowering;
            let uses_views = input.options.multiview.unwrap_or(self.reads_amplification_id);
            if uses_views {
                argument.check_understood()?;
                return Ok(stages::amplification::layer_from_view(b, resources));
            }
            resources.stage.amplification.layer = Some(LayerSource::Variable);
        }
        let value = self.load(b, variable, argument)?;
        let is_at_sample = self.per_sample && argument.role == Role::Input(BuiltInInput::FragmentPosition);
        Ok(if is_at_sample { samples::at_centre(b, value) } else { value })
    }

    fn attribute(&mut self, b: &mut Builder, argument: &Argument, location: Number, ty: Type) -> Result<Value> {
        let attribute = describe_attribute(self.lowering.probes, argument, location, ty)?;
        let kind = NumericKind::of(attribute.scalar);
        let variable = StageVariable::new(StorageClass::Input, Purpose::Attribute(attribute), kind, ty.lanes());
        self.load(b, variable, argument)
    }

    fn varying(&mut self, b: &mut Builder, argument: &Argument, varying: &DeclaredVarying, ty: Type) -> Result<Value> {
        let variable = self.lowering.varying(argument, varying, StorageClass::Input, ty)?;
        self.load(b, StageVariable { decorations: decorations(varying.interpolation), ..variable }, argument)
    }

    /// Reads the fragment's own pixel of a colour attachment, which Vulkan offers as an input attachment.
    fn attachment(&mut self, b: &mut Builder, argument: &Argument, index: Number, ty: Type) -> Result<Value> {
        let index = self.lowering.probes.number(index)?;
        let kind = NumericKind::of(scalar_of(argument, ty)?);
        argument.check_understood()?;
        let image = self.lowering.resources.handles.claim(handles::attachment(argument, index, kind)?)?;
        let read = ImageInstruction { op: ImageOp::Read, image: image.pack(), sampler: None, operands: 0 };
        let zero = b.i32(0);
        let here = b.constant(Type::I32.times(2), 0);
        Ok(b.push(Op::Graphics(GraphicsOp::Image(read)), kind.ty().times(4), &[zero, zero, here]))
    }

    /// Lowers the instruction `value`, which interpolates the interpolant `argument` at a point that the code chooses.
    fn interpolate(
        &mut self,
        b: &mut Builder,
        argument: &Argument,
        value: Value,
        at: SamplePoint,
        mode: InterpolationMode,
    ) -> Result<Value> {
        let ty = b.ty(value);
        if !exists(self.lowering.probes, argument)? {
            return Ok(b.f.undef(ty));
        }
        let Role::Varying(declared) = &argument.role else {
            return Err(argument.misplaced("interpolating"));
        };
        let mut variable = self.lowering.varying(argument, declared, StorageClass::Input, ty)?;
        // The instruction always gives floats, but reflection has the type that the interpolant declares.
        if let Purpose::Varying(varying) = &mut variable.purpose
            && argument.ty.numeric().is_some_and(|numeric| numeric.scalar == ScalarType::F16)
        {
            varying.scalar = ScalarType::F16;
        }
        variable.decorations = decorations(Interpolation { mode, ..Interpolation::default() });
        let variable = declare(self.lowering.resources, variable, argument)?;
        let (at, operand) = match at {
            SamplePoint::Centre => return Ok(self.read(b, variable, Some(at), ty)),
            SamplePoint::Centroid => (at, None),
            SamplePoint::Sample => (at, Some(b.f.arg(value, 1))),
            SamplePoint::Offset => {
                // Metal measures from the pixel's corner, and Vulkan from its centre.
                let from_centre = [0, 1].map(|lane| {
                    let from_corner = b.lane(b.f.arg(value, 1), lane);
                    add(b, from_corner, -0.5)
                });
                (at, Some(b.vector(&from_centre)))
            }
        };
        Ok(b.push(Op::Graphics(GraphicsOp::InputAt(variable, at)), ty, operand.as_slice()))
    }
}

fn add(b: &mut Builder, value: Value, constant: f32) -> Value {
    let constant = b.f32(constant);
    b.op(Op::Float(Arithmetic::Add, Precision::Fast), Type::F32, &[value, constant])
}
