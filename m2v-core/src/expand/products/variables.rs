//! What the [trace](super::trace) knows of a thread's variables at one point.

use super::facts::{Choice, Fact};
use crate::ir::{Type, Value};

/// Every access searches the list. What finds no room in it is unknown.
const MOST_SLOTS: usize = 256;

/// A scalar at a constant offset.
#[derive(Clone, Copy, PartialEq)]
struct Slot {
    variable: Value,
    offset: u32,
    ty: Type,
    fact: Fact,
}

#[derive(Clone, Default, PartialEq)]
pub struct Variables(Vec<Slot>);

impl Variables {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Keeps its own storage.
    pub fn copy_from(&mut self, other: &Self) {
        self.0.clone_from(&other.0);
    }

    pub fn load(&self, variable: Value, offset: u32, ty: Type) -> Fact {
        self.find(variable, offset).map_or(Fact::Unknown, |slot| slot.fact.reinterpreted(slot.ty, ty))
    }

    fn find(&self, variable: Value, offset: u32) -> Option<&Slot> {
        self.0.iter().find(|slot| slot.offset == offset && slot.variable == variable)
    }

    pub fn store(&mut self, variable: Value, offset: u32, ty: Type, fact: Fact) {
        let overlaps = |slot: &Slot| {
            offset.wrapping_sub(slot.offset) < slot.ty.store_size()
                || slot.offset.wrapping_sub(offset) < ty.store_size()
        };
        self.0.retain(|slot| slot.variable != variable || !overlaps(slot));
        if fact != Fact::Unknown && self.0.len() < MOST_SLOTS {
            self.0.push(Slot { variable, offset, ty, fact });
        }
    }

    /// Forgets one variable, or all.
    pub fn forget(&mut self, variable: Option<Value>) {
        self.0.retain(|slot| variable.is_some_and(|variable| slot.variable != variable));
    }

    /// Keeps what also holds on another path.
    pub fn join(&mut self, other: &Self, choice: Choice) {
        if self == other {
            return;
        }
        for slot in &mut self.0 {
            slot.fact = match other.find(slot.variable, slot.offset) {
                // Lanes that run apart store nothing known, so this slot is as it was before they parted.
                Some(theirs) if theirs == slot => continue,
                Some(theirs) if theirs.ty == slot.ty => slot.fact.either(theirs.fact, choice),
                _ => Fact::Unknown,
            };
        }
        self.0.retain(|slot| slot.fact != Fact::Unknown);
    }
}
