//! Turns Metal's operations on textures and rays into SPIR-V's, and gives each texture and sampler its binding.
//!
//! Most become one instruction. The rest make up for what Metal defines and Vulkan does not: accesses outside a
//! texture, nil textures, coordinates in pixels, and offsets that are not constant.
//!
//! A *handle* stands for a texture, a sampler, an acceleration structure or a ray query. `pointers` has replaced each
//! by a constant *number*, which says what it refers to, and an i64 *place*. The place is an index into an array of
//! arguments, or the bits that an argument buffer held.
//!
//! **Needs** a pointer-free function. **Leaves** `Image` instructions in place of `Texture` ones, and rays that name a
//! binding or an address. A discard becomes a `Kill` where it can. Derivatives stay as they are.
//!
//! ```text
//! texture.write %number, %at, %texel, %place    =>    %size = image.querysize.resource0
//!                                                     if %at < %size:
//!                                                       image.write.resource0 %at, %texel
//! ```

mod addressing;
mod discards;
mod floats;
mod heap;
mod images;
mod levels;
mod sampling;
mod structures;
mod substitutes;
mod texels;

use spirv::{BuiltIn, StorageClass};

pub use self::substitutes::is_whole;

use self::images::Image;
use crate::error::{Error, Result};
use crate::ir::lanes::lanes;
use crate::ir::{
    Builder, Edge, Function, GraphicsOp, IntCompare, Op, Rewrite, Terminator, TextureOp, TextureShape, TextureUse,
    Type, Value,
};
use crate::metal::{Stage, ViewType};
use crate::reflect::Handle;
use crate::state::{Input, NumericKind, Probes, Purpose, Referent, Resources, StageVariable};
use crate::target::Feature;

pub fn legalize(f: &mut Function, input: Input, probes: &Probes, resources: &mut Resources) -> Result<()> {
    if !f.values.values().any(|inst| matches!(inst.op, Op::Graphics(_))) {
        return Ok(());
    }
    let is_fragment = input.entry.stage == Stage::Fragment;
    let stored = heap::Textures::new(f);
    f.try_rewrite(|b, value| {
        let lowered = match b.f.op(value) {
            Op::Graphics(GraphicsOp::Texture(op, shape, usage)) => {
                texture(b, input, resources, &stored, value, (op, shape, usage))
            }
            Op::Graphics(GraphicsOp::Ray(op)) => structures::legalize(b, input, probes, resources, value, op),
            Op::Graphics(GraphicsOp::Residency) => Err(Error::unsupported("the residency of a sparse texture")),
            Op::Graphics(GraphicsOp::Derivative(_) | GraphicsOp::Discard) if !is_fragment => {
                Err(Error::unsupported("a derivative or discard outside a fragment function"))
            }
            _ => Ok(Rewrite::Keep),
        };
        lowered.map_err(|error| error.at(input.module.source_line(b.location)))
    })?;
    // An interlock must be ended exactly once (SPV_EXT_fragment_shader_interlock), which a killed thread cannot do.
    if is_fragment && !resources.interlocks(input.entry.stage) {
        discards::kill_where_possible(f);
        if !input.options.target().allows(Feature::ShaderDemoteToHelperInvocation) {
            discards::kill_at_the_end(f, &mut resources.memory);
        }
    }
    Ok(())
}

/// The operands are the handles' numbers, the operation's own, and the handles' places in their arrays.
fn texture(
    b: &mut Builder,
    input: Input,
    resources: &mut Resources,
    stored: &heap::Textures,
    value: Value,
    (op, mut shape, usage): (TextureOp, TextureShape, TextureUse),
) -> Result<Rewrite> {
    let args = b.f.args(value).to_vec();
    let ty = b.ty(value);
    let stage = input.entry.stage;
    let count = 1 + usize::from(op.has_sampler());
    let (handles, rest) = args.split_at(count);
    let (operands, places) = rest.split_at(rest.len() - count);
    let elements: Vec<Value> = places.iter().map(|&place| b.resize_unsigned(place, Type::I32)).collect();
    let fragment_position = (stage == Stage::Fragment && op == TextureOp::Level { clamped: true }).then(|| {
        StageVariable::new(StorageClass::Input, Purpose::BuiltIn(BuiltIn::FragCoord), NumericKind::Float, 4)
            .load(b, resources, None)
    });
    let (mut resource, exists) = match resources.handles.referent(b, handles[0])? {
        Referent::Argument(resource) if matches!(resource.handle, Handle::Texture(_)) => (resource, b.bool(true)),
        Referent::Stored if op == TextureOp::IsNull => {
            return Ok(Rewrite::With(b.compare_const(IntCompare::Eq, places[0], 0)));
        }
        Referent::Stored => {
            let mut array = stored.array(b.f, value, op, shape, places[0])?;
            array.ordered = input.interface.has_ordered_fields && array.is_storage();
            (array, b.compare_const(IntCompare::Ne, elements[0], 0))
        }
        // Metal reads zeros from a nil texture, and drops writes to it.
        Referent::Null if ty == Type::Void => return Ok(Rewrite::Remove),
        Referent::Null => return Ok(Rewrite::With(b.constant(ty, (op == TextureOp::IsNull).into()))),
        _ => return Err(Error::malformed("another kind of handle is used as a texture")),
    };
    resource.coherent = usage.coherent;
    let operands = &mut operands.to_vec();
    let gains_height = shape.view == ViewType::D1Array && input.profile().is_read_by_naga;
    if gains_height {
        substitutes::add_height(b, &mut resource, &mut shape, op, operands);
    }
    let sampler = handles.get(1).map(|&handle| resources.handles.referent(b, handle)).transpose()?;
    let mut image = Image::new(&mut resources.handles, input.options.target(), resource, shape, elements[0])?;
    image.take_format(&input.options.texture_formats)?;
    let result = unless_nil(b, exists, ty, |b| {
        let result = match (sampler, op) {
            (Some(sampler), TextureOp::Address) => {
                let position = addressing::lower(b, &image, sampler, operands[0], operands[1])?;
                Some(if gains_height { b.lane(position, 0) } else { position })
            }
            (Some(_), TextureOp::Level { .. }) if stage != Stage::Fragment => {
                return Err(image.unsupported("outside a fragment function, the level of detail of"));
            }
            (Some(sampler), TextureOp::Level { clamped } | TextureOp::LevelGradient { clamped }) => {
                let sampler = sampling::bind(&mut image, op, sampler, elements[1])?;
                Some(levels::lower(b, &image, &sampler, clamped, operands, fragment_position)?)
            }
            (Some(sampler), _) => {
                let sampler = sampling::bind(&mut image, op, sampler, elements[1])?;
                Some(sampling::lower(b, &mut image, op, &sampler, operands, stage)?)
            }
            (None, _) => texels::lower(b, &mut image, op, operands, places[0])?,
        };
        match result {
            Some(result) if b.ty(result) != ty => Err(image.malformed("is read as another type")),
            _ => Ok(result),
        }
    })?;
    Ok(result.map_or(Rewrite::Remove, Rewrite::With))
}

/// Runs an operation on a texture that exists, and otherwise gives zeros.
fn unless_nil(
    b: &mut Builder,
    exists: Value,
    ty: Type,
    operation: impl FnOnce(&mut Builder) -> Result<Option<Value>>,
) -> Result<Option<Value>> {
    if b.f.bits_of(exists) == Some(1) {
        return operation(b);
    }
    let [present, join] = [(); 2].map(|()| b.f.add_block());
    let count = if ty == Type::Void { 0 } else { ty.lanes() };
    let zeros = (0..count).map(|_| b.constant(ty.lane(), 0)).collect();
    b.finish(Terminator::Branch(exists, [Edge::to(present), Edge::new(join, zeros)]), present);
    let results = operation(b)?.map_or(Vec::new(), |result| lanes(b, result));
    b.finish(Terminator::Jump(Edge::new(join, results)), join);
    let results: Vec<Value> = (0..count).map(|_| b.f.add_param(join, ty.lane())).collect();
    Ok((count > 0).then(|| b.vector(&results)))
}
