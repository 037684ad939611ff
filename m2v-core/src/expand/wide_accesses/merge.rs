//! Replaces runs of accesses within a block by accesses of vectors.
//!
//! A *group* is a block's loads, or its stores, of one size whose addresses differ by constants. It stays *open* until
//! the block ends, or until an instruction comes that its members cannot be moved across. A *run* is a part of a group
//! that covers neighbouring bytes. Its loads move up to the first of them, and its stores down to the last.
//!
//! The vector's alignment is what can be proved. Where that is less than its width, `pointers` tests the offset at run
//! time and falls back on narrow accesses. [`versions`] moves such tests out of loops.
//!
//! **Needs** scalar accesses, with the barriers of `threads` in place, since nothing moves across those.
//! **Leaves** loads and stores of vectors. It leaves alone thread memory, threadgroup memory except in a kernel that multiplies matrices, and any function that casts between
//! address spaces.
//!
//! ```text
//! x = load p                     v: i32x2 = load p
//! y = load p + 4         =>      x = lane 0 of v
//!                                y = lane 1 of v
//! ```

use super::{Access, versions};
use crate::analysis::addresses::{self, Terms};
use crate::analysis::alignment::{self, Alignment, Pointee};
use crate::contract::BUFFER_ALIGNMENT;
use crate::ir::{
    Behaviour, BlockId, Builder, Cast, Cfg, Function, Map, Memories, Op, Rewrite, Role, Scope, Space, Table, Type,
    Value,
};
use crate::state::{Input, Traits};

// These two keep the search linear.
const MOST_GROUPS: usize = 16;
const MOST_MEMBERS: usize = 64;
/// The most bytes behind one test of alignment.
const LONGEST_RUN: u32 = 64;

pub fn merge(f: &mut Function, input: Input, traits: Traits) {
    let cfg = Cfg::new(f);
    // Most blocks have no two accesses of one kind, and need no analysis.
    let mut candidates = Vec::new();
    let mut trusts_no_alias = true;
    for &block in &cfg.order {
        // A bit for each size of load and of store, if there is one, and if there are several.
        let mut once = 0_u32;
        let mut twice = 0;
        for &value in &f.blocks[block].insts {
            match f.op(value) {
                Op::Cast(Cast::Space) => return,
                Op::Compare(_) | Op::Cast(Cast::PointerToInt) => {
                    trusts_no_alias &= !f.ty(f.arg(value, 0)).points_to_buffer()
                }
                Op::Load { .. } | Op::Store { .. } => {
                    let Some(access) = Access::widenable(f, value, traits).filter(|access| access.is_mergeable())
                    else {
                        continue;
                    };
                    let kind = access.ty.store_size() << (16 * u32::from(access.writes));
                    twice |= once & kind;
                    once |= kind;
                }
                _ => {}
            }
        }
        if twice != 0 {
            candidates.push(block);
        }
    }
    if candidates.is_empty() {
        return;
    }
    let alignments = alignment::find(f, &cfg, input);
    let mut search = Search {
        f,
        input,
        traits,
        alignments,
        trusts_no_alias,
        block: Function::ENTRY,
        open: Vec::new(),
        runs: Vec::new(),
    };
    for block in candidates {
        search.scan(block);
    }
    let Search { alignments, mut runs, .. } = search;
    if !runs.is_empty() {
        versions::hoist_tests(f, &cfg, &alignments, &mut runs);
        rewrite(f, &runs);
    }
}

/// An access of a group.
#[derive(Clone, Copy)]
struct Member {
    access: Access,
    /// The constant part of its address.
    offset: i32,
    /// Its position among the group's members in program order.
    turn: usize,
}

/// It has at least one member, and no two of them overlap.
struct AccessGroup {
    pointee: Pointee,
    terms: Terms,
    members: Vec<Member>,
}

/// At least two members without a gap, the lowest address first.
pub(super) struct AccessRun {
    pub block: BlockId,
    members: Vec<Member>,
    pub align: u32,
}

struct Search<'a> {
    f: &'a Function,
    input: Input<'a>,
    traits: Traits,
    alignments: Table<Value, Alignment>,
    /// False if the code compares buffers: it then expects that two may be the same, whatever AIR promises.
    trusts_no_alias: bool,
    block: BlockId,
    open: Vec<AccessGroup>,
    runs: Vec<AccessRun>,
}

impl Search<'_> {
    fn scan(&mut self, block: BlockId) {
        self.block = block;
        for &value in &self.f.blocks[block].insts {
            match (Access::widenable(self.f, value, self.traits), self.f.op(value)) {
                (Some(access), _) => self.visit(access),
                // A store to other memory cannot touch a buffer.
                (None, Op::Store { .. }) => {}
                // Until a barrier names device memory, plain accesses to it have no order.
                (None, Op::Barrier(Scope::SimdGroup, Memories::THREADGROUP)) => {
                    self.close(|this, group| this.is_shared(group.members[0].access))
                }
                (None, op) if op.behaviour() == Behaviour::Effect => self.close(|_, _| true),
                _ => {}
            }
        }
        self.close(|_, _| true);
    }

    /// Closes the groups that cannot move across an access, and adds it to its own.
    fn visit(&mut self, access: Access) {
        let pointee = self.alignments[access.pointer].pointee;
        let address = (matches!(pointee, Pointee::Buffer(_) | Pointee::Shared(_)) && access.is_mergeable())
            .then(|| addresses::split(self.f, access.pointer, &|value| self.alignments[value].sure_zeros.into()))
            .flatten();
        let belongs = |group: &AccessGroup| {
            let first = group.members[0].access;
            let size = access.ty.store_size();
            let overlaps = |other: &Member, offset: i32| other.offset.wrapping_sub(offset).unsigned_abs() < size;
            address.as_ref().is_some_and(|(terms, offset)| {
                (first.writes, first.ty.bits(), group.pointee) == (access.writes, access.ty.bits(), pointee)
                    && group.terms == *terms
                    && group.members.len() < MOST_MEMBERS
                    && !group.members.iter().any(|other| overlaps(other, *offset))
            })
        };
        self.close(|this, group| {
            (access.writes || group.members[0].access.writes)
                && this.is_shared(group.members[0].access) == this.is_shared(access)
                && this.may_overlap(group.pointee, pointee)
                && !belongs(group)
        });
        let Some((terms, offset)) = address else { return };
        match self.open.iter_mut().find(|group| belongs(group)) {
            Some(group) => group.members.push(Member { access, offset, turn: group.members.len() }),
            None => self.open.push(AccessGroup { pointee, terms, members: vec![Member { access, offset, turn: 0 }] }),
        }
        if self.open.len() > MOST_GROUPS {
            let oldest = self.open.remove(0);
            self.cut(oldest.members);
        }
    }

    fn is_shared(&self, access: Access) -> bool {
        self.f.ty(access.pointer).space() == Some(Space::THREADGROUP)
    }

    fn may_overlap(&self, left: Pointee, right: Pointee) -> bool {
        let is_distinct = |pointee| {
            matches!(pointee, Pointee::Buffer(position)
                if matches!(self.input.interface.inputs[position as usize].role, Role::Buffer { no_alias: true, .. }))
        };
        left == right || !(self.trusts_no_alias && is_distinct(left) && is_distinct(right))
    }

    /// Closes the open groups for which `ends` holds.
    fn close(&mut self, ends: impl Fn(&Self, &AccessGroup) -> bool) {
        for position in (0..self.open.len()).rev() {
            if ends(self, &self.open[position]) {
                let group = self.open.remove(position);
                self.cut(group.members);
            }
        }
    }

    /// Cuts a closed group into runs.
    fn cut(&mut self, mut members: Vec<Member>) {
        let size = members[0].access.ty.store_size();
        members.sort_unstable_by_key(|member| member.offset);
        for mut rest in members.chunk_by(|low, high| high.offset.wrapping_sub(low.offset) == size as i32) {
            while rest.len() > 1 {
                let run = self.run_from(rest, size);
                rest = &rest[run.as_ref().map_or(1, |run| run.members.len())..];
                self.runs.extend(run);
            }
        }
    }

    /// The longest run worth making that starts at the first of these members, which have no gap. It is at least a word
    /// long, since a narrower access would need another feature.
    fn run_from(&self, members: &[Member], size: u32) -> Option<AccessRun> {
        let first = members[0].access;
        let bytes = members.len() as u32 * size;
        let alignment = self.alignments[first.pointer];
        let width = |zeros: u32| 1 << zeros.min(bytes.min(BUFFER_ALIGNMENT).ilog2());
        let sure: u32 = width(alignment.sure_zeros.into());
        let likely = width(u32::from(alignment.likely_zeros).max(first.align.ilog2()));
        // All threads read the same constants, which costs little, so a test would not pay.
        let tests = likely > sure && sure < 8 && self.f.ty(first.pointer).space() == Some(Space::DEVICE);
        let length = match (tests, likely) {
            (true, BUFFER_ALIGNMENT) => bytes.min(LONGEST_RUN) / BUFFER_ALIGNMENT * BUFFER_ALIGNMENT,
            (true, _) => likely,
            (false, _) => sure,
        };
        let members = (length > size && length >= 4).then(|| members[..(length / size) as usize].to_vec())?;
        let stated = members.iter().fold(size, |align, member| align.min(member.access.align));
        Some(AccessRun { block: self.block, members, align: if sure >= 4 { sure.max(stated) } else { stated } })
    }
}

fn rewrite(f: &mut Function, runs: &[AccessRun]) {
    // The run and the lane of each member.
    let mut places: Map<Value, (usize, usize)> = Map::default();
    for (index, run) in runs.iter().enumerate() {
        places.extend(run.members.iter().enumerate().map(|(lane, member)| (member.access.inst, (index, lane))));
    }
    let mut loaded = vec![None; runs.len()];
    f.rewrite(|b, value| {
        let is_access = matches!(b.f.op(value), Op::Load { .. } | Op::Store { .. });
        let Some(&(index, lane)) = is_access.then(|| places.get(&value)).flatten() else { return Rewrite::Keep };
        let run = &runs[index];
        let member = runs[index].members[lane];
        if member.access.writes {
            if run.members.iter().all(|other| other.turn <= member.turn) {
                run.store(b);
            }
            return Rewrite::Remove;
        }
        let vector = *loaded[index].get_or_insert_with(|| run.load(b, member));
        let element = b.lane(vector, lane as u32);
        Rewrite::With(b.bitcast(element, member.access.ty))
    });
}

impl AccessRun {
    pub fn start(&self) -> Value {
        self.members[0].access.pointer
    }

    /// The bytes that one access takes, if the run is aligned.
    pub fn width(&self) -> u32 {
        (self.members.len() as u32 * self.members[0].access.ty.store_size()).min(BUFFER_ALIGNMENT)
    }

    /// The type of a lane: that of the members if they agree, and otherwise an integer.
    fn element(&self) -> Type {
        let first = self.members[0].access.ty;
        if self.members.iter().all(|member| member.access.ty == first) { first } else { Type::int(first.bits()) }
    }

    /// Loads the run at its `earliest` member in program order, whose pointer is the only one sure to be defined there.
    fn load(&self, b: &mut Builder, earliest: Member) -> Value {
        let back = i64::from(self.members[0].offset.wrapping_sub(earliest.offset));
        let start = b.offset_bytes(b.f.arg(earliest.access.inst, 0), back as u64);
        b.load(self.element().times(self.members.len() as u32), start, self.align)
    }

    fn store(&self, b: &mut Builder) {
        let element = self.element();
        let lanes: Vec<Value> =
            self.members.iter().map(|member| b.bitcast(b.f.arg(member.access.inst, 1), element)).collect();
        let vector = b.vector(&lanes);
        b.store(b.f.arg(self.members[0].access.inst, 0), vector, self.align);
    }
}
