//! What translating one function gives.

use crate::back::Shader;
use crate::error::Error;
use crate::macros::named_enum;
use crate::metal::Stage;
use crate::options::ConstantKey;

named_enum! {
    /// What one of the modules of a [`Translation`] is for.
    Part {
        /// The function itself. Every translation has this part.
        Main = "main",
        /// The faster form of the function, for devices with subgroups of 32.
        Native = "native",
        /// The native form with products on the matrix units, for devices that have its shapes.
        Matrix = "matrix",
        /// The vertex stage that goes before a post-tessellation vertex function.
        Vertex = "vertex",
        /// The control stage that goes before a post-tessellation vertex function.
        Control = "control",
    }
}

impl Part {
    /// Whether the module is a form of the function itself, rather than a stage that was generated for it.
    pub fn is_form(self) -> bool {
        matches!(self, Self::Main | Self::Native | Self::Matrix)
    }
}

/// The result of translating one function. [`parts`](Self::parts) lists all of its modules.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// The module. With [`Simd::Both`](crate::Simd::Both) it is the one that runs on any device.
    pub shader: Shader,
    /// With `Simd::Both`, the faster form of a kernel that has SIMD operations.
    pub native: Option<Shader>,
    /// With `Simd::Both` and [`Options::matrix_units`](crate::Options::matrix_units), the fastest form of a kernel that
    /// multiplies matrices of halves or bfloats.
    pub matrix: Option<Shader>,
    /// For a post-tessellation vertex function, the vertex stage and the control stage that go before it.
    pub before: Vec<Shader>,
    /// The keys of [`Options::constants`](crate::Options::constants) that name a constant of this function.
    pub given_constants: Vec<ConstantKey>,
    /// Modules that were rejected on the way. Each is a bug in the translator, and worth a warning.
    pub rejections: Vec<Error>,
}

impl Translation {
    /// Every module with what it is for, in the order of [`Part`].
    pub fn parts(&self) -> Vec<(Part, &Shader)> {
        let mut parts = vec![(Part::Main, &self.shader)];
        if let Some(native) = &self.native {
            parts.push((Part::Native, native));
        }
        if let Some(matrix) = &self.matrix {
            parts.push((Part::Matrix, matrix));
        }
        for shader in &self.before {
            let part = if shader.reflection.stage == Stage::Vertex { Part::Vertex } else { Part::Control };
            parts.push((part, shader));
        }
        parts
    }
}
