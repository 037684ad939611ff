//! Stores a function's result in output variables before each return.

use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::InterfaceLowering;
use super::variables::{built_in_output, declare, exists, scalar_of};
use crate::contract::{LAYER_COUNT_ID, VIEWPORT_COUNT_ID};
use crate::error::{Error, Result};
use crate::expand::stages::imageblock;
use crate::ir::{
    Argument, Arithmetic, Builder, BuiltInOutput, DepthPromise, Function, Glsl, GraphicsOp, IntCompare, Member, Number,
    Op, Precision, Role, StageVariableId, Terminator, Type, Value,
};
use crate::metal::{DataType, Stage};
use crate::reflect::Target;
use crate::state::{Input, NumericKind, Probes, Purpose, Resources, StageVariable};

// Metal's limits.
const MOST_LAYERS: u32 = 2048;
const MOST_VIEWPORTS: u32 = 16;
pub const MOST_CLIP_DISTANCES: u32 = 8;

/// Members of the result, and where they go.
struct Output<'a> {
    members: std::ops::Range<usize>,
    destination: Destination<'a>,
}

enum Destination<'a> {
    Variable(StageVariableId),
    Imageblock(&'a Argument, &'a DataType),
}

pub fn lower(f: &mut Function, lowering: &mut InterfaceLowering) -> Result<()> {
    let module = lowering.input.module;
    let all = match module.functions[lowering.input.entry.function].result {
        Type::Void => Vec::new(),
        Type::Tuple(id) => module.tuples.members(id).to_vec(),
        ty => vec![Member { offset: 0, ty }],
    };
    let types: Vec<Type> = all.iter().map(|member| member.ty).collect();
    let outputs = declare_all(lowering, &types)?;
    if lowering.input.entry.stage == Stage::Vertex && !lowering.input.profile().can_skip_rasterizer {
        give_position(f, lowering.resources);
    }
    if all.is_empty() {
        return Ok(());
    }
    if outputs.iter().any(|output| matches!(output.destination, Destination::Imageblock(..))) {
        imageblock::test_early(f, lowering.resources)?;
    }
    // Vulkan has no default for the size of a point, so a vertex function that gives none stores Metal's.
    let point_size = built_in_output(BuiltIn::PointSize, NumericKind::Float, 1);
    let variables = &mut lowering.resources.variables;
    let lacks_size = lowering.input.entry.stage == Stage::Vertex
        && !lowering.input.profile().has_default_point_size
        && variables.values().all(|variable| variable.purpose != point_size.purpose);
    let default_size = lacks_size.then(|| variables.push(point_size));

    for block in f.block_order() {
        let Terminator::Return(Some(result)) = f.blocks[block].terminator else { continue };
        f.blocks[block].terminator = Terminator::Return(None);
        let b = &mut Builder::new(f, block);
        for Output { members, destination } in &outputs {
            let values: Vec<Value> = members.clone().map(|at| member(b, result, at, all[at].ty)).collect();
            match destination {
                Destination::Variable(variable) => store(b, lowering.input, lowering.resources, *variable, &values),
                Destination::Imageblock(argument, pixel) => {
                    imageblock::fragment_output(
                        b,
                        lowering.resources,
                        argument,
                        pixel,
                        &all[members.clone()],
                        &values,
                    )?;
                }
            }
        }
        if let Some(variable) = default_size {
            let one = b.f32(1.0);
            b.effect(Op::Graphics(GraphicsOp::Output(variable)), &[one]);
        }
    }
    Ok(())
}

/// Gives a vertex function that has no position one outside the clip volume, so that it draws nothing.
fn give_position(f: &mut Function, resources: &mut Resources) {
    let position = built_in_output(BuiltIn::Position, NumericKind::Float, 4);
    if resources.variables.values().any(|variable| variable.purpose == position.purpose) {
        return;
    }
    resources.has_unused_position = true;
    let variable = resources.variables.push(position);
    let b = &mut Builder::new(f, Function::ENTRY);
    let outside = [2.0, 2.0, 2.0, 1.0].map(|lane| b.f32(lane));
    b.effect(Op::Graphics(GraphicsOp::Output(variable)), &outside);
}

fn store(b: &mut Builder, input: Input, resources: &mut Resources, variable: StageVariableId, values: &[Value]) {
    let StageVariable { kind, purpose, .. } = &resources.variables[variable];
    // Patches become triangles, so a point's size has no effect there.
    if *purpose == Purpose::BuiltIn(BuiltIn::PointSize) && input.entry.stage == Stage::TessellationEvaluation {
        return;
    }
    let mut lanes = Vec::new();
    for &value in values {
        lanes.extend((0..b.ty(value).lanes()).map(|lane| kind.widen_lane(b, value, lane)));
    }
    adapt(b, input, resources, variable, &mut lanes);
    b.effect(Op::Graphics(GraphicsOp::Output(variable)), &lanes);
}

/// Turns the value that Metal gives an output into the one that Vulkan needs, and notes what that asks of the device.
pub fn adapt(b: &mut Builder, input: Input, resources: &mut Resources, variable: StageVariableId, lanes: &mut [Value]) {
    match resources.variables[variable].purpose {
        Purpose::BuiltIn(BuiltIn::PointSize) => resources.sizes_points |= lanes[0] != b.f32(1.0),
        Purpose::BuiltIn(BuiltIn::Layer) => {
            resources.stage.amplification.note_layer(b.f, lanes[0]);
            lanes[0] = zero_unless_below(b, lanes[0], LAYER_COUNT_ID, MOST_LAYERS);
        }
        Purpose::BuiltIn(BuiltIn::ViewportIndex) => {
            lanes[0] = zero_unless_below(b, lanes[0], VIEWPORT_COUNT_ID, MOST_VIEWPORTS);
        }
        // Vulkan leaves a depth outside this range undefined ("Depth Clamping and Range Adjustment").
        Purpose::BuiltIn(BuiltIn::FragDepth) => {
            let operands = [lanes[0], b.f32(0.0), b.f32(1.0)];
            lanes[0] = b.op(Op::Glsl(Glsl::NClamp, Precision::Fast), Type::F32, &operands);
        }
        Purpose::BuiltIn(BuiltIn::Position) if input.options.flip_y && input.profile().is_upside_down => {
            lanes[1] = b.op(Op::Float(Arithmetic::Neg, Precision::Fast), Type::F32, &[lanes[1]]);
        }
        _ => {}
    }
}

/// Where a layer or viewport does not exist, Metal takes the first, and Vulkan promises nothing. The host
/// gives their number in the specialization constant `count_id`.
fn zero_unless_below(b: &mut Builder, index: Value, count_id: u32, default_count: u32) -> Value {
    let zero = b.i32(0);
    let default_count = b.i32(default_count);
    let count = b.spec_constant_or(count_id, default_count);
    let exists = b.compare(IntCompare::ULt, index, count);
    if index == zero { zero } else { b.select(exists, index, zero) }
}

fn member(b: &mut Builder, result: Value, position: usize, ty: Type) -> Value {
    match (b.ty(result), b.f.op(result)) {
        (Type::Tuple(_), Op::Compose) => b.f.arg(result, position),
        (Type::Tuple(_), _) => b.op(Op::ExtractMember(position as u32), ty, &[result]),
        _ => result,
    }
}

/// Matches the declared results with the `types` of the returned members, and declares a variable for each that exists.
fn declare_all<'a>(lowering: &mut InterfaceLowering<'_, 'a>, types: &[Type]) -> Result<Vec<Output<'a>>> {
    let described = &lowering.input.interface.outputs;
    let mismatch = || Error::malformed("its metadata does not describe its result");
    let mut outputs = Vec::new();
    let mut next = 0;
    for argument in described {
        let pixel = match &argument.role {
            Role::ImageblockData(pixel) if lowering.input.entry.stage == Stage::Fragment => Some(pixel),
            _ => None,
        };
        // A stage has only one kind of result with several members, so that takes all that the others leave.
        let has_several = pixel.is_some() || matches!(argument.role, Role::Output(BuiltInOutput::ClipDistance { .. }));
        let count = if has_several { (types.len() + 1).saturating_sub(described.len()) } else { 1 };
        let members = next..next + count;
        next = members.end;
        if let Some(pixel) = pixel {
            if exists(lowering.probes, argument)? {
                outputs.push(Output { members, destination: Destination::Imageblock(argument, pixel) });
            }
            continue;
        }
        let ty = types.get(members.clone()).and_then(as_one_type).ok_or_else(mismatch)?;
        if exists(lowering.probes, argument)? {
            let variable = variable_for(lowering, argument, ty)?;
            let destination = Destination::Variable(declare(lowering.resources, variable, argument)?);
            outputs.push(Output { members, destination });
        }
    }
    if next == types.len() { Ok(outputs) } else { Err(mismatch()) }
}

/// The type of one member, or a vector for the equal scalars that an array of clip distances is.
fn as_one_type(members: &[Type]) -> Option<Type> {
    let count = members.len() as u32;
    match *members {
        [only] => Some(only),
        [first @ Type::Scalar(_), ..] if count <= MOST_CLIP_DISTANCES && members.iter().all(|&ty| ty == first) => {
            Some(first.times(count))
        }
        _ => None,
    }
}

fn variable_for(lowering: &mut InterfaceLowering, argument: &Argument, ty: Type) -> Result<StageVariable> {
    let stage = match lowering.input.entry.stage {
        Stage::TessellationEvaluation => Stage::Vertex,
        stage => stage,
    };
    let built_in = match (stage, &argument.role) {
        (Stage::Vertex, Role::Varying(varying)) => {
            return lowering.varying(argument, varying, StorageClass::Output, ty);
        }
        (Stage::Fragment, &Role::Color { attachment, blend_index }) => {
            return color_target(lowering.probes, argument, attachment, blend_index, ty);
        }
        (Stage::Vertex, &Role::Output(output)) => vertex_built_in(output, ty),
        (Stage::Fragment, &Role::Output(output)) => fragment_built_in(output, &mut lowering.resources.modes),
        _ => None,
    };
    let variable =
        built_in.ok_or_else(|| argument.misplaced(&format!("as the result of a {} function,", stage.name())))?;
    if !variable.kind.carries(ty) || ty.lanes() != variable.lanes {
        return Err(argument.wrong_type());
    }
    Ok(variable)
}

/// The variable for a built-in of a vertex, whose type in the code is `ty`.
fn vertex_built_in(output: BuiltInOutput, ty: Type) -> Option<StageVariable> {
    Some(match output {
        BuiltInOutput::Position { is_invariant } => {
            let decorations = if is_invariant { vec![Decoration::Invariant] } else { Vec::new() };
            StageVariable { decorations, ..built_in_output(BuiltIn::Position, NumericKind::Float, 4) }
        }
        BuiltInOutput::PointSize => built_in_output(BuiltIn::PointSize, NumericKind::Float, 1),
        BuiltInOutput::ClipDistance { .. } => built_in_output(BuiltIn::ClipDistance, NumericKind::Float, ty.lanes()),
        BuiltInOutput::Layer => built_in_output(BuiltIn::Layer, NumericKind::Unsigned, 1),
        BuiltInOutput::Viewport => built_in_output(BuiltIn::ViewportIndex, NumericKind::Unsigned, 1),
        _ => return None,
    })
}

/// The variable for a built-in of a fragment. It adds the execution modes that go with the variable.
fn fragment_built_in(output: BuiltInOutput, modes: &mut Vec<ExecutionMode>) -> Option<StageVariable> {
    Some(match output {
        BuiltInOutput::Depth(promise) => {
            modes.push(ExecutionMode::DepthReplacing);
            match promise {
                DepthPromise::Any => {}
                DepthPromise::Greater => modes.push(ExecutionMode::DepthGreater),
                DepthPromise::Less => modes.push(ExecutionMode::DepthLess),
            }
            built_in_output(BuiltIn::FragDepth, NumericKind::Float, 1)
        }
        BuiltInOutput::Stencil => {
            modes.push(ExecutionMode::StencilRefReplacingEXT);
            built_in_output(BuiltIn::FragStencilRefEXT, NumericKind::Unsigned, 1)
        }
        BuiltInOutput::SampleMask => built_in_output(BuiltIn::SampleMask, NumericKind::Unsigned, 1),
        _ => return None,
    })
}

fn color_target(
    probes: &Probes,
    argument: &Argument,
    attachment: Number,
    blend_index: Number,
    ty: Type,
) -> Result<StageVariable> {
    let location = probes.number(attachment)?;
    let index = probes.number(blend_index)?;
    if index > 1 {
        return Err(argument.malformed("has a blending index above 1"));
    }
    let scalar = scalar_of(argument, ty)?;
    let target = Target { name: argument.name.clone(), location, index, scalar, components: ty.lanes() };
    Ok(StageVariable::new(StorageClass::Output, Purpose::Target(target), NumericKind::of(scalar), ty.lanes()))
}
