//! What a module may use that the oracle has no model of.

use std::fmt;

use m2v_core::Shader;
use m2v_core::reflect::{Feature, Reflection, Stage};

const HEAP_SET: u32 = 3;

/// A feature that the interpreter lacks. It displays as a noun.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unmodelled {
    Stage(Stage),
    Tessellation,
    Amplification,
    PrimitiveData,
    StageIn,
    Imageblock,
    Linking,
    RayQueries,
    Heap,
    /// The check cannot turn them into varyings there.
    ClipDistancesOnWgpu,
}

impl Unmodelled {
    /// The first that any of these modules uses.
    pub fn used_by(shaders: &[Shader]) -> Option<Self> {
        shaders.iter().find_map(|shader| Self::of(&shader.reflection))
    }

    fn of(reflection: &Reflection) -> Option<Self> {
        let graphics = reflection.graphics.as_ref();
        let uses = [
            (Self::Tessellation, reflection.tessellation.is_some()),
            (Self::Amplification, graphics.is_some_and(|graphics| graphics.amplified)),
            (
                Self::PrimitiveData,
                graphics.is_some_and(|graphics| graphics.varyings.iter().any(|varying| varying.per_primitive)),
            ),
            (Self::StageIn, reflection.stage_in.is_some()),
            (Self::Imageblock, reflection.imageblock.is_some()),
            (Self::Linking, !reflection.linked_functions.is_empty()),
            (Self::RayQueries, reflection.requires.features.contains(&Feature::RayQuery)),
            (Self::Heap, reflection.bindings.iter().any(|binding| binding.set == HEAP_SET)),
            (
                Self::ClipDistancesOnWgpu,
                reflection.wgpu.is_some() && reflection.requires.features.contains(&Feature::ShaderClipDistance),
            ),
        ];
        uses.into_iter().find_map(|(feature, is_used)| is_used.then_some(feature))
    }
}

impl fmt::Display for Unmodelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stage(stage) => return write!(f, "{} functions", stage.name()),
            Self::Tessellation => "tessellation",
            Self::Amplification => "vertex amplification",
            Self::PrimitiveData => "the per-primitive data of a mesh",
            Self::StageIn => "the `stage_in` of a kernel",
            Self::Imageblock => "imageblocks",
            Self::Linking => "linked visible functions",
            Self::RayQueries => "ray queries",
            Self::Heap => "textures and samplers in argument buffers",
            Self::ClipDistancesOnWgpu => "clip distances on wgpu",
        })
    }
}
