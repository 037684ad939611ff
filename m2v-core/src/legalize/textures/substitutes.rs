//! Stands in for the lookups and the shape that WGSL lacks, where others give the same texels.
//!
//! | Metal | Becomes |
//! |---|---|
//! | An array of 1D textures | An array of 2D textures that are one texel high |
//! | A depth at a level that is not whole | That at the nearest level, with a sampler that must not filter |
//! | A sample of integers, on the first level | A gather of each channel, whose first texel is the nearest one |
//! | A gather of depths | A sample at the centre of each of the four texels |
//!
//! What is left of these is refused by `wgpu::refuse`.

use super::floats::{self, glsl, normalized, plus};
use super::images::Image;
use super::sampling::{BoundSampler, Level, Lookup};
use crate::ir::{Builder, Cast, Function, Glsl, Op, TextureOp, TextureShape, Value};
use crate::metal::ViewType;
use crate::reflect::Handle;
use crate::state::Resource;

/// Gives an array of 1D textures, and the operands of an operation on it, a second axis.
pub fn add_height(
    b: &mut Builder,
    resource: &mut Resource,
    shape: &mut TextureShape,
    op: TextureOp,
    operands: &mut [Value],
) {
    shape.view = ViewType::D2Array;
    if let Handle::Texture(texture) = &mut resource.handle {
        texture.view = ViewType::D2Array;
    }
    // The middle of the only row is the same in pixels and as a fraction.
    let (middle, top, still) = (b.f32(0.5), b.i32(0), b.f32(0.0));
    let seconds: &[(usize, Value)] = match op {
        TextureOp::Sample { .. } => &[(0, middle), (2, top)],
        TextureOp::SampleGradient { .. } => &[(0, middle), (2, top), (5, still), (6, still)],
        TextureOp::Address | TextureOp::Read | TextureOp::Write | TextureOp::Atomic(_) => &[(0, top)],
        _ => &[],
    };
    for &(position, second) in seconds {
        let first = b.lane(operands[position], 0);
        operands[position] = b.vector(&[first, second]);
    }
}

/// Whether a level is sure to be a whole number.
pub fn is_whole(f: &Function, level: Value) -> bool {
    match f.op(level) {
        Op::Const(bits) => f32::from_bits(bits as u32).fract() == 0.0,
        op => matches!(op, Op::Cast(Cast::IntToFloat(_)) | Op::Glsl(Glsl::Ceil | Glsl::Floor | Glsl::Trunc, _)),
    }
}

/// The level that the sampler would take, if it blends no levels and treats all alike. One that the host gives is then
/// marked, so that wgpu holds the host to that.
pub fn nearest_level(b: &mut Builder, image: &mut Image, sampler: &BoundSampler, level: Value) -> Value {
    let is_plain =
        sampler.constexpr.as_ref().is_none_or(|(_, it)| it.mipmap_mode == 0 && it.min_filter == it.mag_filter);
    if is_whole(b.f, level) || !is_plain {
        return level;
    }
    image.handles.claimed[sampler.element.resource].must_not_filter |= sampler.constexpr.is_none();
    let lowered = plus(b, level, -0.5);
    glsl(b, Glsl::Ceil, &[lowered])
}

impl Lookup<'_> {
    /// Whether the lookup reads the first level of a flat texture, on a target that lacks some lookups.
    pub(super) fn can_substitute(&self) -> bool {
        let shape = self.image.shape;
        self.image.target.profile.is_read_by_naga && self.starts_at_first_level && shape.axes() == 2 && !shape.is_cube()
    }

    /// The same lookup at a place that counts texels. It is `steps` on from the whole number at or below the
    /// coordinate less `shift`.
    fn snapped(&self, b: &mut Builder, shift: f32, steps: [f32; 2]) -> Self {
        let mut snapped = self.clone();
        let first = b.i32(0);
        for ((lane, extent), step) in snapped.coordinate.iter_mut().zip(self.image.size(b, first)).zip(steps) {
            let length = floats::from_unsigned(b, extent);
            let texels = floats::mul(b, *lane, length);
            let shifted = plus(b, texels, -shift);
            let whole = glsl(b, Glsl::Floor, &[shifted]);
            let place = plus(b, whole, step);
            *lane = normalized(b, place, extent);
        }
        snapped
    }

    pub(super) fn sample_by_gathering(&self, b: &mut Builder) -> Value {
        // A gather at a texel's far corner has that texel in its last lane.
        let corner = self.snapped(b, 0.0, [1.0; 2]);
        let channels = [0, 1, 2, 3].map(|channel| {
            let channel = b.i32(channel);
            let texels = corner.gather(b, channel);
            b.lane(texels, 3)
        });
        b.vector(&channels)
    }

    pub(super) fn gather_by_sampling(&self, b: &mut Builder) -> Value {
        let first = b.f32(0.0);
        let depths = [[0.5, 1.5], [1.5, 1.5], [1.5, 0.5], [0.5, 0.5]].map(|centre| {
            let texel = self.snapped(b, 0.5, centre).sample_at(b, Level::Explicit(first), None);
            b.lane(texel, 0)
        });
        b.vector(&depths)
    }
}
