//! Decides what storage each root becomes, from how it is accessed.
//!
//! Several variables may share a buffer's binding, so a buffer gets a view for each width of access. Threadgroup and
//! thread memory cannot be aliased in that way, so each such root is one array whose elements are as wide as its
//! narrowest store, unless threadgroup memory is [overlaid](Memory::overlays_shared). So is a buffer, where the profile
//! has no aliases. In the `raw` tier every root is an array of words.

use super::identity::made_up_base;
use crate::analysis::roots::{Root, RootId, RootInfo, Roots};
use crate::contract::{BUFFER_ALIGNMENT, FRAGMENT_PUSH_START, fixed_push_constants};
use crate::error::{Error, Result};
use crate::ir::{Contents, Function, Global, Op, Role, Scope, Space, Table, Type};
use crate::limits;
use crate::metal::Stage;
use crate::reflect::DeclineReason;
use crate::state::{Input, Memory, Plan, Relaxations, Resources, SharedLength, Stop, Storage, StorageId};
use crate::target::Feature;

/// So many words of a constant table count against the budget as one value.
const WORDS_PER_VALUE: usize = 4;

const OVERLAY_FEATURES: [Feature; 3] = [
    Feature::WorkgroupMemoryExplicitLayout,
    Feature::WorkgroupMemoryExplicitLayout8BitAccess,
    Feature::WorkgroupMemoryExplicitLayout16BitAccess,
];

/// How a storage is cut into elements.
#[derive(Clone, Copy)]
pub enum Elements {
    /// A view for each width, up to four words.
    Views,
    /// One array whose elements have `unit` bytes, and no store is narrower.
    Shared { unit: u32 },
    /// Words whose other bytes may belong to other threads. Narrow stores need every access to be atomic.
    SharedWords { atomic: bool },
    /// One thread's array, with `unit` bytes in each 32-bit element.
    Private { unit: u32 },
}

/// What one root has become.
#[derive(Clone, Copy)]
pub struct Placed {
    pub storage: StorageId,
    pub elements: Elements,
}

pub struct Placements {
    /// `None` for a root that is never accessed.
    pub placed: Table<RootId, Option<Placed>>,
}

impl Placements {
    /// Where the push constants hold a buffer's byte offset.
    pub fn offset_at(&self, root: RootId, memory: &Memory) -> Option<u32> {
        match memory.storages[self.placed[root]?.storage] {
            Storage::Buffer { offset_at, .. } => offset_at,
            _ => None,
        }
    }
}

/// The widest pieces, in bytes, that are all aligned and make up the value.
pub fn piece_width(ty: Type, align: u32) -> u32 {
    1 << (ty.store_size() | align | BUFFER_ALIGNMENT).trailing_zeros()
}

/// The widths in bytes of the pieces in which a root is accessed. Each is a power of two, so a set of them is their or.
#[derive(Clone, Copy, Default)]
struct Widths {
    loads: u32,
    stores: u32,
    /// Loads and stores at offsets that are not constant.
    indexed: u32,
    atomics: bool,
    /// Whether every access must be atomic, since no decoration can tell the driver that the memory may change.
    is_unsteady: bool,
}

impl Widths {
    fn is_used(self) -> bool {
        self.loads | self.stores != 0 || self.atomics
    }

    fn narrowest_store(self) -> u32 {
        1 << (self.stores | 4).trailing_zeros()
    }

    /// Whether narrow stores can be plain ones in an array that is the only view of its memory.
    fn fits_one_array(self, has_shorts: bool) -> bool {
        match self.narrowest_store() {
            1 => false,
            2 => has_shorts && !self.atomics,
            _ => true,
        }
    }

    /// The unit of a buffer that has one view: as wide as every access, but a narrow load can take part of a word.
    fn sole_unit(self) -> u32 {
        let narrowest = |widths: u32| 1 << (widths | BUFFER_ALIGNMENT).trailing_zeros();
        narrowest(self.stores).min(narrowest(self.loads).max(4)).min(if self.atomics { 4 } else { BUFFER_ALIGNMENT })
    }

    /// The unit of a thread's variable, for which only indexed accesses count. A short field beside an array of floats
    /// must not cut each float in two, and changing a part of an element at a constant offset costs next to nothing.
    fn private_unit(self) -> u32 {
        self.narrowest_store().max(1 << (self.indexed | 4).trailing_zeros())
    }
}

/// Declines the plan if the target cannot hold some root at its natural width.
pub fn place_all(
    f: &mut Function,
    roots: &Roots,
    input: Input,
    plan: Plan,
    resources: &mut Resources,
) -> Result<Placements, Stop> {
    let mut widths_of = Table::filled(roots.sets.roots.len(), Widths::default());
    for block in f.block_order() {
        for &value in &f.blocks[block].insts {
            let (loads, stores, atomics) = match f.op(value) {
                Op::Load { align, .. } => (piece_width(f.ty(value), align), 0, false),
                Op::Store { align, .. } => (0, piece_width(f.ty(f.arg(value, 1)), align), false),
                Op::Atomic(_) => (0, 0, true),
                _ => continue,
            };
            let is_fixed = matches!(f.op(f.split_offset(f.arg(value, 0)).0), Op::Alloca { .. });
            for &root in roots.accessed(f, f.arg(value, 0)).iter() {
                let usage = &mut widths_of[root];
                usage.loads |= loads;
                usage.stores |= stores;
                usage.indexed |= if is_fixed { 0 } else { loads | stores };
                usage.atomics |= atomics;
            }
        }
    }
    if !input.profile().has_aliases {
        order_buffers(f, roots, input, &mut widths_of);
    }
    let arguments = roots.sets.roots.values().filter(|info| matches!(info.root, Root::Threadgroup(_))).count();
    resources.memory.overlays_shared = plan.uses_units
        && !plan.relaxed.raw
        && arguments <= 1
        && OVERLAY_FEATURES.iter().all(|&feature| input.options.target().allows(feature));
    let mut placed = Table::default();
    for (id, info) in roots.sets.roots.iter() {
        // A buffer that is only compared still has its offset.
        let needed = widths_of[id].is_used() || matches!(info.root, Root::Buffer(_));
        let placement =
            if needed { Some(place(f, roots, info, widths_of[id], input, plan.relaxed, resources)?) } else { None };
        let is_identified = roots.real_addresses || roots.sets.members(roots.compared).contains(&id);
        if let Some(placed) =
            placement.filter(|_| input.options.buffer_offsets && !widths_of[id].is_used() && is_identified)
        {
            let view = resources.memory.view(placed.storage, Type::I32);
            resources.memory.bound_for_offsets.push(view);
        }
        // A table of zeros takes no room in the input, and its full length in the module.
        if let Some(Storage::Constants { words }) =
            placement.map(|placement| &resources.memory.storages[placement.storage])
        {
            f.charge(words.len() / WORDS_PER_VALUE);
            f.check_budget()?;
        }
        placed.push(placement);
    }
    let precedes_fragments = matches!(input.entry.stage, Stage::Vertex | Stage::TessellationEvaluation | Stage::Mesh);
    if precedes_fragments && resources.memory.push_bytes > FRAGMENT_PUSH_START {
        let room = (FRAGMENT_PUSH_START - fixed_push_constants(input.entry.stage).end) / 4;
        return Err(Error::limit("buffer offsets in a vertex or mesh function", room.into()).into());
    }
    Ok(Placements { placed })
}

/// Marks the buffers that would be `Aliased` or `Coherent`, where the module cannot say so.
fn order_buffers(f: &Function, roots: &Roots, input: Input, widths_of: &mut Table<RootId, Widths>) {
    let buffers = || roots.sets.roots.iter().filter(|(_, info)| matches!(info.root, Root::Buffer(_)));
    let is_written = |usage: Widths| usage.stores != 0 || usage.atomics;
    let writes_in_place = input.options.in_place && buffers().any(|(id, _)| is_written(widths_of[id]));
    let lacks_coherence =
        !input.options.wgpu_features && f.holds(|inst| matches!(inst.op, Op::Fence(Scope::Device, _)));
    for (id, info) in buffers() {
        let role = &input.interface.inputs[info.argument as usize].role;
        let may_overlap = matches!(role, Role::Buffer { no_alias: false, space: Space::DEVICE, .. });
        widths_of[id].is_unsteady = writes_in_place && may_overlap || lacks_coherence && is_written(widths_of[id]);
    }
}

fn place(
    f: &Function,
    roots: &Roots,
    info: &RootInfo,
    usage: Widths,
    input: Input,
    relaxed: Relaxations,
    resources: &mut Resources,
) -> Result<Placed, Stop> {
    let target = input.options.target();
    let is_buffer = matches!(info.root, Root::Buffer(_));
    // Without bytes on the device, one root's need for words must not cost the others their widths.
    let has_shorts = target.allows(if is_buffer { Feature::StorageBuffer16BitAccess } else { Feature::ShaderInt16 });
    let needs_words = !target.profile.has_aliases && !matches!(info.root, Root::Variable(_));
    let raw = relaxed.raw || needs_words && (usage.is_unsteady || !usage.fits_one_array(has_shorts));
    let unit = match info.root {
        _ if raw => 4,
        Root::Variable(_) => usage.private_unit(),
        _ => usage.narrowest_store(),
    };
    let length_of = |bytes: u64| match bytes {
        ..=limits::VARIABLE_BYTES => Ok((bytes.next_multiple_of(4) as u32 / unit).max(1)),
        _ => Err(Error::limit("bytes in one variable", limits::VARIABLE_BYTES)),
    };
    let shared_words = Elements::SharedWords { atomic: usage.narrowest_store() < 4 || usage.is_unsteady };
    let storage = match info.root {
        // Another stage sees the same memory, so its elements cannot depend on this one's accesses.
        Root::Stage => {
            let memory = resources.stage.memory.as_ref().ok_or_else(|| Error::internal("a root has no storage"))?;
            if input.entry.stage == Stage::Mesh && (usage.stores != 0 || usage.atomics) {
                return Err(Error::unsupported("a store or atomic on the payload in a mesh function").into());
            }
            return Ok(Placed { storage: memory.storage, elements: shared_words });
        }
        Root::Buffer(slot) => {
            let offset_at = input.options.buffer_offsets.then_some(resources.memory.push_bytes);
            resources.memory.push_bytes += if offset_at.is_some() { 4 } else { 0 };
            Storage::Buffer { slot, argument: info.argument, offset_at }
        }
        Root::Address => Storage::Addressed,
        Root::Threadgroup(slot) => {
            check_length(input, slot, info.argument)?;
            Storage::Shared(SharedLength::Argument { slot, argument: info.argument })
        }
        Root::Variable(alloca) => {
            let Op::Alloca { size, .. } = f.op(alloca) else {
                return Err(Error::internal("a root is no alloca").into());
            };
            let count = f.bits_of(f.arg(alloca, 0)).unwrap_or(u64::MAX);
            Storage::Thread { elements: length_of(count.saturating_mul(size.into()))? }
        }
        Root::Global(global) => {
            let global = &input.module.globals[global];
            match &global.contents {
                Contents::External => return Err(external(global).into()),
                // Its type could not be read, so nothing says how long it is.
                Contents::Unreadable(error) if global.size == 0 => return Err(error.clone().into()),
                _ => {}
            }
            let length = length_of(global.size.into())?;
            match global.space {
                Space::THREADGROUP if resources.memory.overlays_shared => {
                    Storage::Shared(SharedLength::Bytes((length * unit).next_multiple_of(BUFFER_ALIGNMENT)))
                }
                // Metal's threadgroup variables start undefined, whatever a constructor left in the IR.
                Space::THREADGROUP => Storage::Shared(SharedLength::Elements(length)),
                _ if usage.stores != 0 || usage.atomics => {
                    return Err(
                        Error::unsupported(format!("writing the program-scope variable `{}`", global.name)).into()
                    );
                }
                _ => Storage::Constants { words: words_of(global, roots)? },
            }
        }
        Root::Null | Root::Handle(_) => return Err(Error::unsupported("reading or writing a handle's memory").into()),
    };

    let lacks =
        |widths: u32, byte, short| widths & 1 != 0 && !target.allows(byte) || widths & 2 != 0 && !target.allows(short);
    let elements = match storage {
        Storage::Thread { .. } => Elements::Private { unit },
        Storage::Constants { .. } => Elements::Private { unit: 4 },
        Storage::Shared(_) if !input.entry.stage.has_threadgroups() => {
            return Err(Error::unsupported("threadgroup memory outside a kernel").into());
        }
        _ if raw => shared_words,
        Storage::Shared(_) if resources.memory.overlays_shared => Elements::Views,
        Storage::Shared(_) if unit < 4 && usage.atomics => return Err(Stop::Declined(DeclineReason::MixedAtomics)),
        Storage::Shared(_) if lacks(unit, Feature::ShaderInt8, Feature::ShaderInt16) => {
            return Err(Stop::Declined(DeclineReason::NarrowStorage));
        }
        Storage::Shared(_) => Elements::Shared { unit },
        _ if !target.profile.has_aliases => Elements::Shared { unit: usage.sole_unit() },
        // Making a pointer to a narrow integer takes the arithmetic feature too.
        Storage::Addressed if lacks(usage.loads | usage.stores, Feature::ShaderInt8, Feature::ShaderInt16) => {
            return Err(Stop::Declined(DeclineReason::NarrowStorage));
        }
        _ if lacks(usage.loads | usage.stores, Feature::StorageBuffer8BitAccess, Feature::StorageBuffer16BitAccess) => {
            return Err(Stop::Declined(DeclineReason::NarrowStorage));
        }
        _ => Elements::Views,
    };
    Ok(Placed { storage: resources.memory.storages.push(storage), elements })
}

/// Checks the length that the options give a `threadgroup` argument, or that the host can give one later.
fn check_length(input: Input, slot: u32, argument: u32) -> Result<()> {
    let name = &input.interface.inputs[argument as usize].name;
    match input.options.threadgroup_bytes(slot) {
        Some(bytes) if u64::from(bytes) > limits::VARIABLE_BYTES => Err(Error::bad_option(format!(
            "`threadgroup-memory` gives `{name}` more than {} bytes",
            limits::VARIABLE_BYTES
        ))),
        None if !input.profile().specializes_sizes && input.entry.stage == Stage::Kernel => {
            Err(Error::bad_option(format!(
                "wgpu must know the length of the threadgroup argument `{name}`: give it in `threadgroup-memory` \
                 (`--threadgroup-memory {slot}=BYTES`)"
            )))
        }
        _ => Ok(()),
    }
}

fn external(global: &Global) -> Error {
    Error::unsupported(format!("`{}`, defined in another library,", global.name))
}

/// A constant's contents, with a made-up address for each pointer in it.
fn words_of(global: &Global, roots: &Roots) -> Result<Vec<u32>> {
    let mut data = vec![0; (global.size as usize).max(1).next_multiple_of(4)];
    match &global.contents {
        Contents::Zero | Contents::Undefined => {}
        Contents::Bytes { bytes, pointers } => {
            for (to, &from) in data.iter_mut().zip(bytes) {
                *to = from;
            }
            for pointer in pointers {
                let base = roots.sets.find(Root::Global(pointer.target)).map_or(0, made_up_base);
                let address = base.wrapping_add_signed(pointer.addend).to_le_bytes();
                for (to, from) in data.iter_mut().skip(pointer.at as usize).zip(address) {
                    *to = from;
                }
            }
        }
        Contents::External => return Err(external(global)),
        Contents::Unreadable(error) => return Err(error.clone()),
    }
    Ok(data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}
