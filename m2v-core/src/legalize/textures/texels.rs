//! Lowers reads, writes, atomics and queries of size.
//!
//! Outside a texture Metal reads zero and writes nothing, where Vulkan promises nothing. So each access is tested
//! against the size. A format without alpha gives an alpha of 1 even outside, and only the host knows the format, so it
//! sets a flag.

use super::floats::{self, normalized, plus};
use super::images::{Element, Image, is_zero};
use crate::contract::HEAP_LACKS_ALPHA_BIT;
use crate::error::{Error, Result};
use crate::ir::lanes::lanes;
use crate::ir::{Atomic, Builder, ImageOp, ImageOperand, IntCompare, TextureOp, Type, Value};
use crate::reflect::{Handle, Texture};
use crate::state::{MetalSampler, NumericKind, SamplerUse};

/// `handle` is the texture's place in its array, or all that an argument buffer holds for it.
pub fn lower(
    b: &mut Builder,
    image: &mut Image,
    op: TextureOp,
    operands: &[Value],
    handle: Value,
) -> Result<Option<Value>> {
    let zero = b.i32(0);
    Ok(Some(match (op, operands) {
        (TextureOp::Size(axis), &[level]) => image.size(b, level)[usize::from(axis)],
        (TextureOp::Layers, []) if !image.target.profile.counts_layers => {
            return Err(image.unsupported("on wgpu, counting the layers of"));
        }
        (TextureOp::Layers, []) => image.size(b, zero)[image.shape.axes() as usize],
        (TextureOp::Levels, []) if !image.has_levels() => return Err(image.unsupported("counting the levels of")),
        (TextureOp::Levels, []) => image.query(b, ImageOp::QueryLevels),
        (TextureOp::Samples, []) => image.query(b, ImageOp::QuerySamples),
        (TextureOp::IsNull, []) => {
            // A null descriptor has no size.
            let width = image.size(b, zero)[0];
            b.compare_const(IntCompare::Eq, width, 0)
        }
        (_, &[position, face, layer, level, ref values @ ..]) => {
            let place = TexelPlace::new(b, image, position, face, layer, level)?;
            return if op == TextureOp::Read {
                read(b, image, &place, handle).map(Some)
            } else {
                write(b, image, op, &place, values)
            };
        }
        _ => return Err(Error::internal("a texture operation has the wrong operands")),
    }))
}

/// The texel that an access names.
struct TexelPlace {
    position: Vec<Value>,
    face: Value,
    layer: Value,
    /// The level, or the sample of a multisampled texture. One that does not exist is replaced by 0.
    level: Value,
    size: Vec<Value>,
    /// A bool that says whether the texel exists.
    inside: Value,
}

impl TexelPlace {
    fn new(
        b: &mut Builder,
        image: &Image,
        position: Value,
        face: Value,
        layer: Value,
        mut level: Value,
    ) -> Result<Self> {
        let shape = image.shape;
        let zero = b.i32(0);
        let mut inside = b.compare_const(IntCompare::ULt, face, 6);
        let mut bound = |b: &mut Builder, index, count| {
            let below = b.compare(IntCompare::ULt, index, count);
            inside = b.and(inside, below);
            below
        };
        if !is_zero(b, level) {
            if image.resource().is_storage() {
                return Err(image.unsupported("write access together with a level other than the constant 0 of"));
            }
            let count = image.query(b, if shape.multisampled { ImageOp::QuerySamples } else { ImageOp::QueryLevels });
            let exists = bound(b, level, count);
            level = b.select(exists, level, zero);
        }
        let size = image.size(b, if shape.multisampled { zero } else { level });
        let position = lanes(b, position);
        for (&index, &count) in position.iter().chain([&layer]).zip(&size) {
            bound(b, index, count);
        }
        Ok(Self { position, face, layer, level, size, inside })
    }

    /// The integer coordinate. A cube's faces are its layers.
    fn coordinate(&self, b: &mut Builder, image: &Image) -> Vec<Value> {
        let mut coordinate = self.position.clone();
        if image.shape.is_cube() {
            let first_face = b.mul_const(self.layer, 6);
            coordinate.push(b.add(first_face, self.face));
        } else if image.shape.is_array() {
            coordinate.push(self.layer);
        }
        coordinate
    }

    /// The direction from a cube's middle to the texel's centre.
    fn direction(&self, b: &mut Builder) -> Vec<Value> {
        let [s, t] = [0, 1].map(|axis| {
            let corner = floats::from_unsigned(b, self.position[axis]);
            let centre = plus(b, corner, 0.5);
            let fraction = normalized(b, centre, self.size[axis]);
            plus(b, fraction, -0.5)
        });
        let [minus_s, minus_t] = [s, t].map(|value| floats::negate(b, value));
        let out = b.f32(0.5);
        let back = b.f32(-0.5);
        let mut direction = vec![out, minus_t, minus_s];
        let others = [[back, minus_t, s], [s, out, t], [s, back, minus_t], [s, minus_t, out], [minus_s, minus_t, back]];
        for (face, other) in (1..).zip(others) {
            let chosen = b.compare_const(IntCompare::Eq, self.face, face);
            for (lane, other) in direction.iter_mut().zip(other) {
                *lane = b.select(chosen, other, *lane);
            }
        }
        direction
    }
}

fn read(b: &mut Builder, image: &mut Image, place: &TexelPlace, handle: Value) -> Result<Value> {
    let ty = image.texel_type();
    let is_storage = image.resource().is_storage();
    let zero = b.i32(0);
    let texel = if image.shape.is_cube() && !is_storage {
        // SPIR-V cannot fetch from a cube, so the texel's centre is sampled with a nearest filter.
        let usage = SamplerUse { integer_texels: ty.is_int(), ..SamplerUse::default() };
        let sampler =
            Element { resource: image.handles.claim_static(MetalSampler::NEAREST.state(usage)?)?, index: zero };
        let mut direction = place.direction(b);
        if image.shape.is_array() {
            direction.push(floats::from_unsigned(b, place.layer));
        }
        let direction = b.vector(&direction);
        let level = floats::from_unsigned(b, place.level);
        image.instruction(
            b,
            (ImageOp::SampleExplicitLod, ty),
            Some(sampler),
            &[direction],
            &[(ImageOperand::Lod, level)],
        )
    } else {
        let mut coordinate = place.coordinate(b, image);
        for lane in &mut coordinate {
            *lane = b.select(place.inside, *lane, zero);
        }
        let coordinate = b.vector(&coordinate);
        let option = if image.shape.multisampled {
            Some(ImageOperand::Sample)
        } else {
            image.has_levels().then_some(ImageOperand::Lod)
        };
        let op = if is_storage { ImageOp::Read } else { ImageOp::Fetch };
        image.instruction(b, (op, ty), None, &[coordinate], option.map(|option| (option, place.level)).as_slice())
    };
    let mut texel = lanes(b, texel);
    let nothing = b.constant(ty.lane(), 0);
    let is_opaque = lacks_alpha(b, image, handle);
    let one = if ty.is_int() { b.i32(1) } else { b.f32(1.0) };
    let outside = [nothing, nothing, nothing, b.select(is_opaque, one, nothing)];
    for (lane, outside) in texel.iter_mut().zip(outside) {
        *lane = b.select(place.inside, *lane, outside);
    }
    Ok(b.vector(&texel))
}

/// Whether the host says that the texture's format has no alpha.
fn lacks_alpha(b: &mut Builder, image: &Image, handle: Value) -> Value {
    let resource = image.resource();
    if let Handle::Texture(Texture { storage_format: Some(format), .. }) = resource.handle {
        return b.bool(!format.has_alpha());
    }
    let zero = b.i32(0);
    let flag = if resource.is_in_heap() {
        let above_index = b.lshr_const(handle, HEAP_LACKS_ALPHA_BIT);
        b.resize_unsigned(above_index, Type::I32)
    } else {
        let element = b.resize_unsigned(handle, Type::I32);
        (0..).zip(resource.alpha_flag_ids()).fold(zero, |otherwise, (candidate, id)| {
            let chosen = b.compare_const(IntCompare::Eq, element, candidate);
            let flag = b.spec_constant(id);
            b.select(chosen, flag, otherwise)
        })
    };
    b.compare(IntCompare::Ne, flag, zero)
}

fn write(
    b: &mut Builder,
    image: &mut Image,
    op: TextureOp,
    place: &TexelPlace,
    values: &[Value],
) -> Result<Option<Value>> {
    let kind = image.resource().kind();
    let texel = image.texel_type();
    let resource = image.resource_mut();
    let mut operands = values.to_vec();
    let (op, fits) = match (op, &mut resource.handle) {
        (TextureOp::Atomic(atomic), Handle::Texture(texture)) => {
            texture.allow_atomics();
            if let Some(given) = texture.storage_format.filter(|given| Some(given.raw()) != texture.format) {
                let (name, given) = (&resource.name, given.name());
                return Err(Error::bad_option(format!(
                    "the texture `{name}` has atomics, so its format cannot be `{given}`"
                )));
            }
            // SPIR-V has the new value before the expected one.
            operands.reverse();
            (ImageOp::Atomic(atomic), kind != NumericKind::Float)
        }
        _ => (ImageOp::Write, b.ty(values[0]) == texel),
    };
    if !resource.is_storage() {
        return Err(image.unsupported("a write or atomic without write access to"));
    } else if !fits {
        return Err(image.malformed("is written as another type"));
    }
    let coordinate = place.coordinate(b, image);
    operands.insert(0, b.vector(&coordinate));
    if matches!(op, ImageOp::Write | ImageOp::Atomic(Atomic::Store)) {
        b.if_then(place.inside, |b| _ = image.instruction(b, (op, Type::Void), None, &operands, &[]));
        return Ok(None);
    }
    let [old] =
        b.if_else(place.inside, |b| [image.instruction(b, (op, Type::I32), None, &operands, &[])], |b| [b.i32(0)]);
    Ok(Some(old))
}
