//! Finds the dispatches that must wait for earlier ones.

/// Something that shaders access, by its handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Object {
    Buffer(u64),
    Memory(u64),
    Image(u64),
}

/// A part of an object: bytes, or an image's levels and layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Region {
    pub object: Object,
    pub start: u64,
    pub end: u64,
}

/// What one dispatch may access.
#[derive(Default)]
pub(super) struct Accesses {
    pub reads: Vec<Region>,
    pub writes: Vec<Region>,
    /// Whether it follows addresses or uses the heap, and so may read and write anything.
    pub is_unbounded: bool,
}

impl Accesses {
    pub fn add(&mut self, region: Region, is_written: bool) {
        if is_written { &mut self.writes } else { &mut self.reads }.push(region);
    }

    pub fn clear(&mut self) {
        self.reads.clear();
        self.writes.clear();
        self.is_unbounded = false;
    }
}

/// Regions that do not overlap, in order.
#[derive(Default)]
struct Regions {
    list: Vec<Region>,
    is_everything: bool,
}

impl Regions {
    /// The positions of those that overlap a region.
    fn overlapping(&self, region: &Region) -> std::ops::Range<usize> {
        let first = self.list.partition_point(|known| (known.object, known.end) <= (region.object, region.start));
        let overlaps = |known: &&Region| known.object == region.object && known.start < region.end;
        first..first + self.list[first..].iter().take_while(overlaps).count()
    }

    fn meets(&self, region: &Region) -> bool {
        self.is_everything || !self.overlapping(region).is_empty()
    }

    fn add(&mut self, regions: &[Region], is_everything: bool) {
        self.is_everything |= is_everything;
        for region in regions {
            let merged = self.overlapping(region);
            let union = self.list[merged.clone()].iter().fold(*region, |union, known| Region {
                start: union.start.min(known.start),
                end: union.end.max(known.end),
                ..union
            });
            self.list.splice(merged, [union]);
        }
    }

    fn is_empty(&self) -> bool {
        self.list.is_empty() && !self.is_everything
    }

    fn clear(&mut self) {
        self.list.clear();
        self.is_everything = false;
    }
}

/// The accesses that no barrier has ordered yet. Every barrier orders all memory.
#[derive(Default)]
pub(super) struct Hazards {
    reads: Regions,
    writes: Regions,
    /// The writes that indirect dispatches cannot see. A barrier for shaders alone is cheaper, and leaves these.
    unseen_by_commands: Regions,
}

impl Hazards {
    pub fn conflict_with(&self, next: &Accesses) -> bool {
        next.is_unbounded && !(self.reads.is_empty() && self.writes.is_empty())
            || next.reads.iter().any(|region| self.writes.meets(region))
            || next.writes.iter().any(|region| self.writes.meets(region) || self.reads.meets(region))
    }

    pub fn hide_from_commands(&self, counts: &Region) -> bool {
        self.unseen_by_commands.meets(counts)
    }

    pub fn add(&mut self, accesses: &Accesses) {
        self.reads.add(&accesses.reads, false);
        self.writes.add(&accesses.writes, accesses.is_unbounded);
        self.unseen_by_commands.add(&accesses.writes, accesses.is_unbounded);
    }

    pub fn order(&mut self, for_commands: bool) {
        self.reads.clear();
        self.writes.clear();
        if for_commands {
            self.unseen_by_commands.clear();
        }
    }
}

#[test]
fn regions_meet_exactly_where_a_byte_is_shared() {
    let mut seed = 1_u32;
    let mut below = |bound: u32| {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        u64::from((seed >> 8) % bound)
    };
    for _ in 0..200 {
        let (mut regions, mut added) = (Regions::default(), Vec::<Region>::new());
        for _ in 0..24 {
            let start = below(100);
            let region = Region { object: Object::Buffer(below(2)), start, end: start + 1 + below(12) };
            let shares = |old: &Region| old.object == region.object && old.start < region.end && region.start < old.end;
            assert_eq!(regions.meets(&region), added.iter().any(shares), "{region:?} among {added:?}");
            regions.add(&[region], false);
            added.push(region);
        }
    }
}
