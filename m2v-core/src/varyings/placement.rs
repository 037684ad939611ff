//! Chooses a place for each key of a set of functions.
//!
//! A location has four 32-bit components. Two keys *meet* if one function has both, and keys that meet never
//! overlap. A key that only fragment functions have is *loose*. It shares no location with an output, since
//! it would then read that output.
//!
//! Each key gets a whole location if that fits every device. Otherwise keys are packed:
//!
//! ```text
//! float a, float2 b, float c, flat float d      whole: 0, 1, 2, 3      packed: 0.z, 0.xy, 0.w, 1.x
//! ```

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::signature::{Declaration, Signature};
use super::{Place, name_in};
use crate::metal::ScalarType;
use crate::reflect::LOCATION_COMPONENTS;

/// Every device has 16 locations, but a position and a point size count against them too
/// (Vulkan, "Location and Component Assignment").
const PORTABLE_LOCATIONS: u32 = 14;

#[derive(Clone, Copy, PartialEq)]
enum Packing {
    Whole,
    Packed,
}

/// Keys that meet share a location only if they are of one class. `None` is what no function has said.
#[derive(Clone, Copy, PartialEq)]
struct Class<'a> {
    scalar: ScalarType,
    interpolation: Option<&'a [u32]>,
    per_primitive: Option<bool>,
}

impl<'a> Class<'a> {
    fn of(varying: &'a Declaration, is_output: bool) -> Option<Self> {
        let shape = varying.shape.as_ref()?;
        let per_primitive = (is_output || varying.per_primitive).then_some(varying.per_primitive);
        Some(Self { scalar: shape.scalar, interpolation: shape.interpolation.as_deref(), per_primitive })
    }

    /// `None` if two functions disagree.
    fn merge(self, other: Self) -> Option<Self> {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> Option<Option<T>> {
            (a.is_none() || b.is_none() || a == b).then(|| a.or(b))
        }
        Some(Self {
            scalar: (self.scalar == other.scalar).then_some(self.scalar)?,
            interpolation: agree(self.interpolation, other.interpolation)?,
            per_primitive: agree(self.per_primitive, other.per_primitive)?,
        })
    }
}

/// All that the functions say of one key.
struct Demand<'a> {
    key: &'a str,
    /// The functions that have it.
    users: Vec<usize>,
    is_loose: bool,
    components: u32,
    /// `None` if it needs a location to itself.
    class: Option<Class<'a>>,
    /// Its location, if it has no choice.
    fixed: Option<u32>,
}

impl Demand<'_> {
    fn width(&self, packing: Packing) -> u32 {
        let shares = packing == Packing::Packed && self.class.is_some() && self.fixed.is_none();
        if shares { self.components } else { LOCATION_COMPONENTS }
    }
}

/// A place for each key. Those in `earlier` stay where they were, if they can.
pub(super) fn place(
    functions: &[&Signature],
    pinned: &[(String, u32)],
    earlier: &BTreeMap<String, Place>,
) -> BTreeMap<String, Place> {
    let mut demands = demands(functions);
    for demand in &mut demands {
        let pinned_earlier = earlier.get(demand.key).filter(|place| place.pinned).map(|place| place.location);
        demand.fixed = fixed_location(demand.key, pinned).or(pinned_earlier);
    }
    let mut best = attempt(&demands, Packing::Whole, earlier);
    for kept in [earlier, &BTreeMap::new()] {
        if locations_used(&best) > PORTABLE_LOCATIONS {
            best = std::cmp::min_by_key(best, attempt(&demands, Packing::Packed, kept), locations_used);
        }
    }
    best
}

fn fixed_location(key: &str, pinned: &[(String, u32)]) -> Option<u32> {
    let pin = |name: &str| pinned.iter().rfind(|(pinned, _)| pinned == name).map(|&(_, location)| location);
    let numbered = || key.strip_prefix("user(locn")?.strip_suffix(')')?.parse().ok();
    pin(key).or_else(|| pin(name_in(key)?)).or_else(numbered)
}

fn locations_used(places: &BTreeMap<String, Place>) -> u32 {
    places.values().filter(|place| !place.pinned).map(|place| place.location + 1).max().unwrap_or(0)
}

/// One demand for each key, in the order of the keys. Functions with the same keys count as one user.
fn demands<'a>(functions: &[&'a Signature]) -> Vec<Demand<'a>> {
    let mut users: BTreeMap<Vec<&str>, usize> = BTreeMap::new();
    let mut demands: BTreeMap<&str, Demand> = BTreeMap::new();
    for function in functions {
        let next_user = users.len();
        let keys = function.varyings.iter().map(|varying| varying.key.as_str()).collect();
        let is_new_user = *users.entry(keys).or_insert(next_user) == next_user;
        for varying in &function.varyings {
            let key = varying.key.as_str();
            let class = Class::of(varying, function.gives()).filter(|_| !function.is_unpacked);
            let new = || Demand { key, users: Vec::new(), is_loose: true, components: 1, class, fixed: None };
            let demand = demands.entry(key).or_insert_with(new);
            if is_new_user {
                demand.users.push(next_user);
            }
            demand.is_loose &= !function.gives();
            demand.components = demand.components.max(varying.shape.as_ref().map_or(1, |shape| shape.components));
            demand.class = demand.class.zip(class).and_then(|(so_far, class)| so_far.merge(class));
        }
    }
    demands.into_values().collect()
}

/// Places every key in one of the two ways, each in the first free place.
fn attempt(demands: &[Demand], packing: Packing, earlier: &BTreeMap<String, Place>) -> BTreeMap<String, Place> {
    // The widest and the most widely used keys are the hardest to place, so they choose first.
    let mut order: Vec<&Demand> = demands.iter().collect();
    order.sort_by_key(|demand| {
        (demand.fixed.is_none(), demand.is_loose, Reverse(demand.width(packing)), Reverse(demand.users.len()))
    });
    let mut board = Board::new(packing);
    let mut homeless = Vec::new();
    for demand in order {
        let fixed = demand.fixed.map(|location| Place { location, component: 0, pinned: true });
        match fixed.or_else(|| earlier.get(demand.key).copied().filter(|&place| board.is_free(demand, place))) {
            Some(place) => board.put(demand, place),
            None => homeless.push(demand),
        }
    }
    for demand in homeless {
        let at = |slot| Place::new(slot / LOCATION_COMPONENTS, slot % LOCATION_COMPONENTS);
        let place = (0..).map(at).find(|&place| board.is_free(demand, place)).expect("the keys are few");
        board.put(demand, place);
    }
    board.places
}

/// The keys that have been placed.
struct Board<'a> {
    packing: Packing,
    places: BTreeMap<String, Place>,
    /// By user and location: a bit for each component that is taken, and the class of those that took them.
    taken: BTreeMap<(usize, u32), (u32, Option<Class<'a>>)>,
    /// Each location that is in use, with whether by a loose key.
    in_use: BTreeSet<(u32, bool)>,
}

impl<'a> Board<'a> {
    fn new(packing: Packing) -> Self {
        Self { packing, places: BTreeMap::new(), taken: BTreeMap::new(), in_use: BTreeSet::new() }
    }

    fn bits(&self, demand: &Demand, place: Place) -> u32 {
        ((1 << demand.width(self.packing)) - 1) << place.component
    }

    fn is_free(&self, demand: &Demand, place: Place) -> bool {
        let suits = |user: &usize| {
            let taken = self.taken.get(&(*user, place.location));
            taken.is_none_or(|&(bits, class)| bits & self.bits(demand, place) == 0 && class == demand.class)
        };
        place.component.saturating_add(demand.width(self.packing)) <= LOCATION_COMPONENTS
            && !self.in_use.contains(&(place.location, !demand.is_loose))
            && demand.users.iter().all(suits)
    }

    fn put(&mut self, demand: &Demand<'a>, place: Place) {
        let bits = self.bits(demand, place);
        for &user in &demand.users {
            self.taken.entry((user, place.location)).or_insert((0, demand.class)).0 |= bits;
        }
        self.in_use.insert((place.location, demand.is_loose));
        self.places.insert(demand.key.to_owned(), place);
    }
}
