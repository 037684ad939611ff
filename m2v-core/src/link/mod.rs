//! Makes the modules of one pipeline agree on their varyings.
//!
//! Metal matches a vertex function's outputs with a fragment function's inputs by key, when it makes a pipeline.
//! Vulkan matches them by location, which each module holds. So functions that may meet are linked in three steps:
//!
//! 1. A [`Linker`] reads the [`Signature`] of each, and chooses the locations.
//! 2. [`Linker::configure`] puts that choice in each function's options, and the function is translated. A module
//!    that is already translated gets it from [`Locations::apply`].
//! 3. [`check_pair`] checks two of the results against each other.

mod pair;
mod relocate;

use std::collections::BTreeMap;

pub use pair::check_pair;

use crate::error::Result;
use crate::options::Options;
use crate::varyings::{Locations, Place, Signature};

/// Decides what the functions that may share a pipeline must agree on: the location of each varying, and which
/// inputs of a fragment function come once for each primitive.
///
/// ```no_run
/// # use m2v_core::{Library, Linker, Options, check_pair};
/// # fn link(library: &Library, vertex_index: usize, fragment_index: usize) -> Result<(), m2v_core::Error> {
/// let signatures = [library.signature(vertex_index)?, library.signature(fragment_index)?];
/// let linker = Linker::new(&signatures, &[("uv".into(), 3)]);
/// let translate = |index, signature| {
///     let mut options = Options::default();
///     linker.configure(signature, &[], &mut options)?;
///     library.translate(index, &options)
/// };
/// let vertex = translate(vertex_index, &signatures[0])?.shader;
/// let fragment = translate(fragment_index, &signatures[1])?.shader;
/// check_pair(&vertex.reflection, &fragment.reflection)
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Linker {
    locations: Locations,
    /// The vertex and mesh functions. It is empty unless one of them gives a varying for each primitive, since
    /// otherwise they have nothing to tell a fragment function.
    producers: Vec<Signature>,
    /// The fragment functions, which tell a vertex function for wgpu how its outputs are interpolated.
    fragments: Vec<Signature>,
}

impl Linker {
    /// Links some functions, in any order. `pinned` fixes locations, as for [`Locations::link`].
    ///
    /// If you name a fragment function's per-primitive inputs yourself, [mark](Signature::mark_per_primitive) them
    /// in its signature first, so that they share a location with no other input.
    pub fn new(functions: &[Signature], pinned: &[(String, u32)]) -> Self {
        Self::relink(functions, pinned, &BTreeMap::new())
    }

    /// Like [`new`](Self::new), where some keys have places from an earlier link. A key moves only if it must, and
    /// one that was pinned moves only if `pinned` says so.
    pub fn relink(functions: &[Signature], pinned: &[(String, u32)], earlier: &BTreeMap<String, Place>) -> Self {
        let mut signatures = Vec::new();
        let mut producers = Vec::new();
        let mut fragments = Vec::new();
        let mut has_per_primitive_data = false;
        for function in functions {
            signatures.push(function);
            if function.gives() {
                has_per_primitive_data |= function.varyings.iter().any(|output| output.per_primitive);
                producers.push(function.clone());
            } else {
                fragments.push(function.clone());
            }
        }
        if !has_per_primitive_data {
            producers.clear();
        }
        Self { locations: Locations::relink(&signatures, pinned, earlier), producers, fragments }
    }

    /// The place of each varying.
    pub fn locations(&self) -> &Locations {
        &self.locations
    }

    /// Sets [`Options::locations`] for one of the functions, and completes [`Options::per_primitive`] and
    /// [`Options::interpolation`].
    ///
    /// `partners` are the functions of the other stage that it is drawn with. If it is empty, any of the linked ones
    /// may be. It is an error if they disagree on whether an input comes once for each primitive, or for wgpu on how an
    /// output is interpolated.
    pub fn configure(&self, function: &Signature, partners: &[&Signature], options: &mut Options) -> Result<()> {
        options.locations = Some(self.locations.clone());
        if function.gives() && options.api.profile().matches_varyings {
            let linked: Vec<&Signature> = self.fragments.iter().collect();
            let fragments = if partners.is_empty() { &linked } else { partners };
            function.choose_interpolation(fragments, !partners.is_empty(), &mut options.interpolation)?;
        }
        if function.gives() {
            return Ok(());
        }
        let mut marked = function.clone();
        marked.mark_per_primitive(&options.per_primitive);
        options.per_primitive = if partners.is_empty() {
            marked.per_primitive_inputs(&self.producers.iter().collect::<Vec<_>>())?
        } else {
            marked.per_primitive_inputs(partners)?
        };
        Ok(())
    }
}
