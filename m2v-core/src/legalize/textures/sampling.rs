//! Lowers sampling and gathering.

use super::floats::{self, glsl, normalized, plus};
use super::images::{Element, Image, is_zero};
use super::{heap, levels, substitutes};
use crate::error::{Error, Result};
use crate::expand::gradients;
use crate::ir::lanes::{lanes, select, zip_lanes};
use crate::ir::{Builder, Glsl, ImageOp, ImageOperand, IntCompare, TextureOp, Type, Value};
use crate::metal::Stage;
use crate::reflect::{Handle, Sampler, SamplerState};
use crate::state::{MetalSampler, Referent, SamplerUse};
use crate::target::Feature;

/// The offsets that Metal allows, and that every device takes as constants.
const OFFSETS: std::ops::RangeInclusive<i64> = -8..=7;

/// How a lookup chooses its level of detail.
#[derive(Clone, Copy)]
pub(super) enum Level {
    Biased(Value),
    Explicit(Value),
    Gradients(Value, Value),
}

/// A sampler that has its binding.
pub struct BoundSampler {
    pub element: Element,
    /// Its state in Metal's terms and in Vulkan's, if the shader defines it.
    pub constexpr: Option<(MetalSampler, SamplerState)>,
}

/// `sampler` is what the handle stands for, and `element` its place in its array.
pub fn bind(image: &mut Image, op: TextureOp, sampler: Referent, element: Value) -> Result<BoundSampler> {
    if image.resource().is_storage() {
        return Err(image.malformed("is sampled without that access"));
    }
    let usage = SamplerUse { compares: op.compares(), integer_texels: image.texel_type().is_int() };
    let (id, constexpr) = match sampler {
        Referent::Constexpr(metal) => {
            let asks_level = matches!(op, TextureOp::Level { .. } | TextureOp::LevelGradient { .. });
            if metal.counts_pixels() && (image.shape.is_cube() || asks_level) {
                return Err(image.unsupported("this use of pixel coordinates with"));
            }
            let state = metal.state(usage)?;
            (image.handles.claim_static(state.clone())?, Some((metal, state)))
        }
        Referent::Argument(mut resource) if matches!(resource.handle, Handle::Sampler(_)) => {
            resource.handle = Handle::Sampler(Sampler { compares: usage.compares });
            (image.handles.claim(resource)?, None)
        }
        Referent::Stored => (image.handles.claim(heap::samplers())?, None),
        _ => return Err(image.unsupported("sampling, without a sampler, of")),
    };
    Ok(BoundSampler { element: Element { resource: id, index: element }, constexpr })
}

pub fn lower(
    b: &mut Builder,
    image: &mut Image,
    op: TextureOp,
    sampler: &BoundSampler,
    operands: &[Value],
    stage: Stage,
) -> Result<Value> {
    let wrong_operands = || Error::internal("a sampling operation has the wrong operands");
    let &[coordinate, layer, offset, reference, ref rest @ ..] = operands else { return Err(wrong_operands()) };
    let mut rest = rest.to_vec();
    if let (TextureOp::Sample { compare: false }, [_, explicit, level]) = (op, &mut rest[..])
        && image.shape.depth
        && image.target.profile.is_read_by_naga
        && b.f.bits_of(*explicit) == Some(1)
    {
        *level = substitutes::nearest_level(b, image, sampler, *level);
    }
    let image = &*image;
    let constexpr = sampler.constexpr.as_ref().map(|&(metal, _)| metal);
    let in_pixels = constexpr.filter(|state| state.counts_pixels());
    let mut lookup = Lookup {
        image,
        sampler: sampler.element,
        coordinate: lanes(b, coordinate),
        layer: image.shape.is_array().then(|| floats::from_unsigned(b, layer)),
        offset: (!is_zero(b, offset)).then_some(offset),
        reference: op.compares().then_some(reference),
        first_level_only: constexpr.is_some_and(|state| state.keeps_to_first_level()),
        starts_at_first_level: constexpr.is_some_and(|state| state.keeps_to_first_level() || state.min_lod <= 0.0),
    };
    if let Some(state) = in_pixels {
        let gathers = matches!(op, TextureOp::Gather { .. });
        lookup.count_pixels(b, if gathers { Some(0.5) } else { state.is_nearest().then_some(0.0) });
    }
    let zero = b.f32(0.0);
    Ok(match (op, &rest[..]) {
        (TextureOp::Gather { .. }, &[component]) => {
            if !image.target.allows(Feature::ShaderImageGatherExtended) && !lookup.has_constant_offset(b) {
                let first = b.i32(0);
                lookup = lookup.shifted(b, first);
            }
            let is_of_depths = image.shape.depth && !op.compares();
            if is_of_depths && lookup.can_substitute() {
                lookup.gather_by_sampling(b)
            } else {
                lookup.gather(b, component)
            }
        }
        _ if in_pixels.is_some() => lookup.sample(b, Level::Explicit(zero), zero)?,
        (TextureOp::SampleGradient { .. }, &[minimum, dx, dy]) => {
            lookup.sample(b, Level::Gradients(dx, dy), minimum)?
        }
        (_, &[minimum, explicit, level]) => {
            // Without derivatives Metal takes the first level, whatever the bias.
            let implicit = if stage == Stage::Fragment { Level::Biased(level) } else { Level::Explicit(zero) };
            match b.f.bits_of(explicit) {
                Some(0) => lookup.sample(b, implicit, minimum)?,
                Some(_) => lookup.sample(b, Level::Explicit(level), minimum)?,
                None => {
                    let chosen = lookup.sample(b, Level::Explicit(level), minimum)?;
                    let otherwise = lookup.sample(b, implicit, minimum)?;
                    select(b, explicit, chosen, otherwise)
                }
            }
        }
        _ => return Err(wrong_operands()),
    })
}

/// What sampling and gathering have in common. The offset is absent if it is zero, or has gone into the coordinate.
#[derive(Clone)]
pub(super) struct Lookup<'i> {
    pub image: &'i Image<'i>,
    sampler: Element,
    pub coordinate: Vec<Value>,
    layer: Option<Value>,
    offset: Option<Value>,
    reference: Option<Value>,
    first_level_only: bool,
    /// Whether the sampler is known to read the first level when it is asked to.
    pub starts_at_first_level: bool,
}

impl Lookup<'_> {
    /// Takes the coordinate as pixels, and divides it by the size. Vulkan's own unnormalised coordinates would
    /// do only for a view of one level and one layer (VUID-vkCmdDraw-None-09635).
    ///
    /// The texels chosen change wherever the fraction of a coordinate is `step`. Moving halfway
    /// between two such places keeps the division's rounding from crossing one.
    fn count_pixels(&mut self, b: &mut Builder, step: Option<f32>) {
        let zero = b.i32(0);
        let size = self.image.size(b, zero);
        let offset = self.offset.take();
        for ((axis, lane), extent) in (0..).zip(&mut self.coordinate).zip(size) {
            if let Some(offset) = offset {
                let offset = b.lane(offset, axis);
                let offset = floats::from_signed(b, offset);
                *lane = floats::add(b, *lane, offset);
            }
            if let Some(step) = step {
                let shifted = plus(b, *lane, -step);
                let whole = glsl(b, Glsl::Floor, &[shifted]);
                *lane = plus(b, whole, step + 0.5);
            }
            *lane = normalized(b, *lane, extent);
        }
    }

    fn has_constant_offset(&self, b: &mut Builder) -> bool {
        let offset = self.offset.map_or(Vec::new(), |offset| lanes(b, offset));
        offset.iter().all(|&lane| b.f.signed_of(lane).is_some_and(|lane| OFFSETS.contains(&lane)))
    }

    fn instruction(
        &self,
        b: &mut Builder,
        op: (ImageOp, Type),
        extra: Option<Value>,
        options: &[(ImageOperand, Value)],
    ) -> Value {
        let coordinate: Vec<Value> = self.coordinate.iter().copied().chain(self.layer).collect();
        let operands: Vec<Value> = [b.vector(&coordinate)].into_iter().chain(self.reference.or(extra)).collect();
        let kind = if self.has_constant_offset(b) { ImageOperand::ConstOffset } else { ImageOperand::Offset };
        let mut options: Vec<_> = options.iter().copied().chain(self.offset.map(|offset| (kind, offset))).collect();
        options.sort_by_key(|&(option, _)| option);
        self.image.instruction(b, op, Some(self.sampler), &operands, &options)
    }

    pub fn gather(&self, b: &mut Builder, component: Value) -> Value {
        let op = if self.reference.is_some() { ImageOp::DrefGather } else { ImageOp::Gather };
        let gather = |b: &mut Builder, component: u64| {
            let component = b.i32(component as u32 & 3);
            self.instruction(b, (op, self.image.texel_type()), Some(component), &[])
        };
        if let Some(component) = b.f.bits_of(component) {
            return gather(b, component);
        }
        // Vulkan wants a constant component, so all four are gathered and one is selected.
        (1..4).fold(gather(b, 0), |otherwise, candidate| {
            let chosen = b.compare_const(IntCompare::Eq, component, candidate);
            let texels = gather(b, candidate);
            select(b, chosen, texels, otherwise)
        })
    }

    fn sample(&self, b: &mut Builder, level: Level, minimum: Value) -> Result<Value> {
        let minimum = (!is_zero(b, minimum)).then_some(minimum);
        if self.has_constant_offset(b) {
            return Ok(self.sample_at(b, level, minimum));
        }
        // Only a gather may have a run-time offset in Vulkan, so it goes into the coordinate. Its unit is a texel of
        // the level that is read.
        let is_plain = match level {
            Level::Biased(amount) | Level::Explicit(amount) => is_zero(b, amount) && minimum.is_none(),
            Level::Gradients(..) => false,
        };
        let first = b.i32(0);
        match level {
            _ if self.first_level_only => Ok(self.shifted(b, first).sample_at(b, level, minimum)),
            Level::Explicit(_) if is_plain => Ok(self.shifted(b, first).sample_at(b, level, None)),
            Level::Biased(_) if is_plain => Ok(self.sample_each_level(b)),
            _ => Err(self.image.unsupported(
                "a run-time offset together with a level, a bias, gradients, or a texture or sampler that \
                 neighbouring fragments may not share, on",
            )),
        }
    }

    /// The same lookup with the offset added to the coordinate, in the texels of `level`.
    fn shifted(&self, b: &mut Builder, level: Value) -> Self {
        let mut shifted = self.clone();
        let offset = shifted.offset.take().map_or(Vec::new(), |offset| lanes(b, offset));
        for ((lane, offset), extent) in shifted.coordinate.iter_mut().zip(offset).zip(self.image.size(b, level)) {
            let texels = floats::from_signed(b, offset);
            let shift = normalized(b, texels, extent);
            *lane = floats::add(b, *lane, shift);
        }
        shifted
    }

    /// Blends the two levels that the sampler would, each with the offset in its own texels.
    fn sample_each_level(&self, b: &mut Builder) -> Value {
        let coordinate = b.vector(&self.coordinate);
        let read = levels::query(b, self.image, self.sampler, coordinate).read;
        let weight = glsl(b, Glsl::Fract, &[read]);
        let [lower, upper] = [Glsl::Floor, Glsl::Ceil].map(|rounding| {
            let level = glsl(b, rounding, &[read]);
            let index = floats::to_unsigned(b, level);
            (level, self.shifted(b, index))
        });
        let zero = b.f32(0.0);
        // Neighbours may be shifted by other amounts, so the gradients are those of the plain coordinate.
        let [dx, dy] = gradients::of(b, coordinate, None);
        let single = lower.1.sample_at(b, Level::Gradients(dx, dy), None);
        if self.image.texel_type().is_int() {
            return single;
        }
        // Just above a whole level, so that level 0 counts as minified.
        let [lower, upper] = [lower, upper].map(|(level, lookup)| {
            let level = plus(b, level, 1.0 / 256.0);
            lookup.sample_at(b, Level::Explicit(level), None)
        });
        let blend = zip_lanes(b, lower, upper, |b, lower, upper| glsl(b, Glsl::FMix, &[lower, upper, weight]));
        let is_single = floats::equal(b, weight, zero);
        select(b, is_single, single, blend)
    }

    /// Makes the instruction. Any offset must be constant.
    pub fn sample_at(&self, b: &mut Builder, level: Level, minimum: Option<Value>) -> Value {
        if self.image.texel_type().is_int() && self.can_substitute() {
            let is_first = matches!(level, Level::Explicit(level) if is_zero(b, level)) && minimum.is_none();
            if is_first || self.first_level_only {
                return self.sample_by_gathering(b);
            }
        }
        let mut options = match level {
            Level::Biased(bias) if is_zero(b, bias) => Vec::new(),
            Level::Biased(bias) => vec![(ImageOperand::Bias, bias)],
            Level::Explicit(level) => {
                let level = minimum.map_or(level, |minimum| glsl(b, Glsl::FMax, &[level, minimum]));
                vec![(ImageOperand::Lod, level)]
            }
            Level::Gradients(dx, dy) => vec![(ImageOperand::Grad, dx), (ImageOperand::Grad, dy)],
        };
        if let Some(minimum) = minimum
            && !matches!(level, Level::Explicit(_))
        {
            options.push((ImageOperand::MinLod, minimum));
        }
        let is_implicit = matches!(level, Level::Biased(_));
        if self.reference.is_none() {
            let op = if is_implicit { ImageOp::SampleImplicitLod } else { ImageOp::SampleExplicitLod };
            return self.instruction(b, (op, self.image.texel_type()), None, &options);
        }
        let op = if is_implicit { ImageOp::SampleDrefImplicitLod } else { ImageOp::SampleDrefExplicitLod };
        let passed = self.instruction(b, (op, Type::F32), None, &options);
        b.vector(&[passed; 4])
    }
}
