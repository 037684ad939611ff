//! Tells a vertex function how its outputs are interpolated, where the API wants both stages to say so.
//!
//! Metal takes that from the fragment function alone, and a compiled vertex function does not even record it.

use spirv::Decoration;

use super::signature::{Declaration, Signature};
use crate::error::{Error, Result};
use crate::reflect::Interpolation;

impl Interpolation {
    /// The one that an input with these decorations has.
    pub(crate) fn of(has: &dyn Fn(Decoration) -> bool) -> Self {
        match (has(Decoration::NoPerspective), has(Decoration::Centroid), has(Decoration::Sample)) {
            _ if has(Decoration::Flat) => Self::Flat,
            (false, true, _) => Self::CentroidPerspective,
            (false, _, true) => Self::SamplePerspective,
            (false, ..) => Self::CenterPerspective,
            (true, true, _) => Self::CentroidNoPerspective,
            (true, _, true) => Self::SampleNoPerspective,
            (true, ..) => Self::CenterNoPerspective,
        }
    }

    pub(crate) fn decorations(self) -> &'static [Decoration] {
        match self {
            Self::CenterPerspective => &[],
            Self::CentroidPerspective => &[Decoration::Centroid],
            Self::SamplePerspective => &[Decoration::Sample],
            Self::CenterNoPerspective => &[Decoration::NoPerspective],
            Self::CentroidNoPerspective => &[Decoration::Centroid, Decoration::NoPerspective],
            Self::SampleNoPerspective => &[Decoration::Sample, Decoration::NoPerspective],
            Self::Flat => &[Decoration::Flat],
        }
    }
}

impl Declaration {
    /// `None` unless it is an input whose metadata says.
    fn interpolation(&self) -> Option<Interpolation> {
        let decorations = self.shape.as_ref()?.interpolation.as_ref()?;
        Some(Interpolation::of(&|decoration| decorations.contains(&(decoration as u32))))
    }

    /// Whether an output can feed this input. Keys of `user(..)` say nothing of the type.
    fn is_fed_by(&self, output: &Self) -> bool {
        let ty = |varying: &Self| varying.shape.as_ref().map(|shape| (shape.scalar, shape.components));
        ty(self).zip(ty(output)).is_none_or(|(read, given)| read == given)
    }
}

impl Signature {
    /// How well a fragment function suits this vertex function: 2 if both have the same varyings, 1 if it reads only
    /// those that are given, and otherwise 0.
    fn fit(&self, fragment: &Self) -> u32 {
        let is_given = |input: &Declaration| self.varying(&input.key).is_some_and(|output| input.is_fed_by(output));
        let is_fed = fragment.varyings.iter().all(|input| input.optional || is_given(input));
        u32::from(is_fed) + u32::from(is_fed && fragment.varyings.len() == self.varyings.len())
    }

    /// Adds to `chosen` how `fragments` interpolate each output of this vertex function that it does not name yet.
    /// Unless they are known to be its `partners`, those that suit it best decide. It is an error if they disagree.
    pub(crate) fn choose_interpolation(
        &self,
        fragments: &[&Self],
        are_partners: bool,
        chosen: &mut Vec<(String, Interpolation)>,
    ) -> Result<()> {
        let fits: Vec<u32> =
            fragments.iter().map(|fragment| if are_partners { 0 } else { self.fit(fragment) }).collect();
        for output in &self.varyings {
            if chosen.iter().any(|(listed, _)| output.names().any(|name| name == listed)) {
                continue;
            }
            let mut readers = Vec::new();
            for (fragment, &fit) in fragments.iter().zip(&fits) {
                let input = fragment.varying(&output.key).filter(|input| input.is_fed_by(output));
                readers.extend(input.and_then(Declaration::interpolation).map(|way| (fit, way, &fragment.entry)));
            }
            let best = readers.iter().map(|&(fit, ..)| fit).max();
            readers.retain(|&(fit, ..)| Some(fit) == best);
            let Some(&(fit, way, first)) = readers.first() else { continue };
            match readers.iter().find(|&&(_, other, _)| other != way) {
                None if way != Interpolation::CenterPerspective => chosen.push((output.key.clone(), way)),
                Some((_, other, second)) if are_partners || fit > 0 => {
                    let message = format!(
                        "`{first}` reads the varying `{}` as `{}` and `{second}` as `{}`, and for wgpu one module \
                         cannot give both",
                        output.name,
                        way.name(),
                        other.name()
                    );
                    return Err(Error::bad_option(message).in_function(&self.entry));
                }
                // If they disagree, none of them can be drawn with it.
                _ => {}
            }
        }
        Ok(())
    }
}
