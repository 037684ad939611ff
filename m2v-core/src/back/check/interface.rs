//! The entry point, its execution modes, and its inputs and outputs.

use std::collections::hash_map::Entry;

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use crate::back::binary::grammar::Inst;
use crate::back::binary::ids::{Flags, Ids, TypeClass};
use crate::back::binary::{Checked, Fault, ensure};
use crate::back::execution_model;
use crate::error::Result;
use crate::ir::Map;
use crate::metal::Stage;
use crate::reflect::{LOCATION_COMPONENTS, Reflection};

/// From this version on, an entry point lists every variable and not only inputs and outputs.
const SPIRV_1_4: u32 = 0x0001_0400;

/// `preamble` has the instructions ahead of the types.
pub(super) fn check(
    ids: &Ids,
    preamble: &[Inst],
    variables: &[u32],
    version: u32,
    reflection: &Reflection,
) -> Result<()> {
    let mut decorations = Map::with_capacity_and_hasher(preamble.len(), Default::default());
    for inst in preamble {
        if inst.op != Op::EntryPoint {
            let known = inst.try_for_each_id(|id| ensure(ids.is_defined(id), "an id is never defined"));
            known.map_err(|fault| fault.at(inst.op, inst.words))?;
        }
        if inst.op == Op::Decorate
            && decorations.insert((inst.operands[0], inst.operands[1]), inst.operand(2)).is_some()
        {
            return Err(Fault("a decoration is given twice").at(inst.op, inst.words));
        }
    }
    let interface = EntryPoint { ids, preamble, variables, decorations, reflection };
    interface.entry_point(version)?;
    interface.stage_variables()?;
    interface.bindings()
}

/// The variables of one location must agree in these.
const SHARED_DECORATIONS: [Decoration; 5] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::PerPrimitiveEXT,
];

/// What a location holds.
struct Occupant {
    /// A bit for each component that is taken.
    components: u32,
    /// The id of their type.
    scalar: u32,
    /// Whether they have each of [`SHARED_DECORATIONS`].
    decorations: [bool; SHARED_DECORATIONS.len()],
}

impl Occupant {
    fn admit(&mut self, other: Self) -> Checked {
        ensure(self.components & other.components == 0, "two inputs or outputs share a place")?;
        self.components |= other.components;
        let agrees = (self.scalar, self.decorations) == (other.scalar, other.decorations);
        ensure(agrees, "the variables of one location differ in type or interpolation")
    }
}

pub(super) struct EntryPoint<'a> {
    pub ids: &'a Ids<'a>,
    preamble: &'a [Inst<'a>],
    pub variables: &'a [u32],
    /// The first literal of each decoration of each id.
    decorations: Map<(u32, u32), u32>,
    pub reflection: &'a Reflection,
}

impl EntryPoint<'_> {
    pub fn decoration(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration as u32)).copied()
    }

    pub fn class(&self, variable: u32) -> Option<StorageClass> {
        self.ids.pointer(variable).map(|(class, _)| class)
    }

    fn is_stage_variable(&self, variable: u32) -> bool {
        matches!(self.class(variable), Some(StorageClass::Input | StorageClass::Output))
    }

    fn all(&self, op: Op) -> impl Iterator<Item = &Inst<'_>> {
        self.preamble.iter().filter(move |inst| inst.op == op)
    }

    fn entry_point(&self, version: u32) -> Checked {
        let entries: Vec<_> = self.all(Op::EntryPoint).map(|inst| inst.operands).collect();
        const MAIN: u32 = u32::from_le_bytes(*b"main");
        let [&[model, function, MAIN, 0, ref listed @ ..]] = entries[..] else {
            return Err(Fault("there is not one entry point called `main`"));
        };
        ensure(self.ids.operands_of(function, Op::Function).is_some(), "the entry point is no function")?;
        ensure(self.all(Op::MemoryModel).count() == 1, "there is not one memory model")?;

        let has_mode = |mode| self.all(Op::ExecutionMode).any(|inst| inst.operands[1] == mode as u32);
        let size = [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32];
        let has_size =
            has_mode(ExecutionMode::LocalSize) || self.all(Op::Decorate).any(|inst| inst.operands[1..] == size);
        let stage = self.reflection.stage;
        let has_modes = match stage {
            Stage::Fragment => has_mode(ExecutionMode::OriginUpperLeft),
            Stage::Mesh => has_mode(ExecutionMode::OutputVertices) && has_mode(ExecutionMode::OutputPrimitivesEXT),
            Stage::TessellationControl => has_mode(ExecutionMode::OutputVertices),
            Stage::TessellationEvaluation => has_mode(ExecutionMode::Triangles) || has_mode(ExecutionMode::Quads),
            _ => true,
        };
        let fits = ExecutionModel::from_u32(model) == execution_model(stage)
            && has_modes
            && (has_size || !stage.has_threadgroups());
        ensure(fits, "the execution model or modes are not those of the stage")?;

        let mut listed = listed.to_vec();
        let mut wanted = self.variables.to_vec();
        wanted.retain(|&variable| version >= SPIRV_1_4 || self.is_stage_variable(variable));
        listed.sort_unstable();
        wanted.sort_unstable();
        ensure(listed == wanted, "the entry point does not list its variables")?;
        // An output must exist for the next stage, and an input can switch on sample shading.
        let is_live = |&id: &u32| self.ids.get(id).flags.has(Flags::USED) || self.is_stage_variable(id);
        // A buffer that is only compared has a binding, for the sake of its offset.
        let has_offset =
            |binding: &crate::reflect::Binding| matches!(&binding.buffer, Some(it) if it.offset_at.is_some());
        let binds_offsets = self.reflection.address_table.is_some() && self.reflection.bindings.iter().any(has_offset);
        ensure(binds_offsets || self.variables.iter().all(is_live), "a global variable is dead")
    }

    fn stage_variables(&self) -> Checked {
        let mut built_ins = Vec::new();
        let mut locations = Map::default();
        for &variable in self.variables {
            let Some((class @ (StorageClass::Input | StorageClass::Output), ty)) = self.ids.pointer(variable) else {
                continue;
            };
            let [built_in, location, index] = [Decoration::BuiltIn, Decoration::Location, Decoration::Index]
                .map(|kind| self.decoration(variable, kind));
            ensure(built_in.is_some() != location.is_some(), "an input or output is not either built in or located")?;
            if let Some(location) = location {
                let occupant = self.occupant(variable, ty)?;
                match locations.entry((class, location, index.unwrap_or(0))) {
                    Entry::Vacant(free) => _ = free.insert(occupant),
                    Entry::Occupied(mut taken) => taken.get_mut().admit(occupant)?,
                }
            } else {
                ensure(self.decoration(variable, Decoration::Component).is_none(), "a built-in has a component")?;
                ensure(!built_ins.contains(&(class, built_in)), "two inputs or outputs share a place")?;
                built_ins.push((class, built_in));
            }
            let is_interpolated = self.reflection.stage == Stage::Fragment
                && class == StorageClass::Input
                && !self.ids.get(variable).flags.has(Flags::FLAT);
            ensure(!is_interpolated || self.ids.get(ty).shape.kind != TypeClass::Int, "an integer input is not flat")?;
        }
        Ok(())
    }

    fn occupant(&self, variable: u32, ty: u32) -> Checked<Occupant> {
        let (element, _) = self.ids.elements(ty);
        let (scalar, lanes) =
            self.ids.operands_of(element, Op::TypeVector).map_or((element, 1), |vector| (vector[0], vector[1]));
        let first = self.decoration(variable, Decoration::Component).unwrap_or(0);
        // VUID-StandaloneSpirv-Component-04921.
        ensure(first.saturating_add(lanes) <= LOCATION_COMPONENTS, "an input or output overruns its location")?;
        let decorations = SHARED_DECORATIONS.map(|decoration| self.decoration(variable, decoration).is_some());
        Ok(Occupant { components: ((1 << lanes) - 1) << first, scalar, decorations })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_shared_only_by_variables_that_agree() {
        let smooth = |components, scalar| Occupant { components, scalar, decorations: Default::default() };
        let flat = Occupant { decorations: [true, false, false, false, false], ..smooth(0b0100, 7) };
        let admits = |other| smooth(0b0011, 7).admit(other).is_ok();
        assert!(admits(smooth(0b1100, 7)));
        assert!(!admits(smooth(0b0110, 7)) && !admits(smooth(0b0100, 8)) && !admits(flat));
    }
}
