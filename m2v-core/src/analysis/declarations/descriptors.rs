//! The descriptor bindings that the code uses, and what a driver may assume of each.
//!
//! The decorations are those of SPIR-V's section "Decoration":
//!
//! | Decoration | What it tells the driver |
//! |---|---|
//! | `NonWritable`, `NonReadable` | The code does not write, or read, through this variable |
//! | `Aliased` | Another variable may reach the same memory, so accesses must keep their order |
//! | `Coherent` | Other threads' writes must be visible after a barrier or a fence |

use spirv::Decoration;

use super::Usage;
use crate::contract::{ADDRESS_TABLE_BINDING, HEAP_SET, PRIMITIVE_DATA_BINDING, slot_of};
use crate::ir::{ResourceId, Role, Space, Table, ViewId};
use crate::reflect::Handle;
use crate::state::{Input, Resource, Resources, Storage, StorageId};

/// One binding of a descriptor set.
pub struct Descriptor {
    pub source: DescriptorSource,
    pub set: u32,
    pub binding: u32,
    /// Metal's own index.
    pub slot: Option<u32>,
    /// A binding has one variable for each type at which the code uses it. All are decorated alike.
    pub variables: Vec<BoundVariable>,
    pub written: bool,
    /// For a uniform buffer, the number of its elements.
    pub uniform_elements: Option<u32>,
    pub attachment_index: Option<u32>,
    pub decorations: Vec<Decoration>,
}

/// What a binding stands for.
#[derive(Clone, Copy)]
pub enum DescriptorSource {
    Buffer(StorageId),
    /// A texture, sampler, attachment or acceleration structure. For an array of the heap, it is the first type in use.
    Resource(ResourceId),
    PrimitiveData,
    /// A uniform buffer in their place.
    PushConstants,
}

#[derive(Clone, Copy)]
pub enum BoundVariable {
    View(ViewId),
    Resource(ResourceId),
    PushConstants,
}

pub(super) fn list(input: Input, resources: &Resources, usage: &Usage) -> Vec<Descriptor> {
    let mut descriptors = buffers(input, resources, usage);
    let claimed = &resources.handles.claimed;
    let used = claimed.ids().filter(|&id| usage.resources[id].used);
    let (mut in_heap, arguments): (Vec<_>, Vec<_>) = used.partition(|&id| claimed[id].is_in_heap());
    for id in arguments {
        descriptors.push(images(&[id], input.entry.stage.descriptor_set(), claimed, usage));
    }
    in_heap.sort_by_key(|&id| claimed[id].binding);
    for array in in_heap.chunk_by(|&left, &right| claimed[left].binding == claimed[right].binding) {
        descriptors.push(images(array, HEAP_SET, claimed, usage));
    }
    descriptors
}

/// The writer makes its variable itself, since no view stands for it.
pub(super) fn primitive_data() -> Descriptor {
    Descriptor {
        source: DescriptorSource::PrimitiveData,
        set: HEAP_SET,
        binding: PRIMITIVE_DATA_BINDING,
        slot: None,
        variables: Vec::new(),
        written: false,
        uniform_elements: None,
        attachment_index: None,
        decorations: vec![Decoration::NonWritable],
    }
}

fn buffers(input: Input, resources: &Resources, usage: &Usage) -> Vec<Descriptor> {
    let memory = &resources.memory;
    let mut views_of = Table::filled(memory.storages.len(), Vec::new());
    let mut writes_device_memory = false;
    for (id, view) in memory.views.iter().filter(|&(id, _)| usage.views[id].used) {
        views_of[view.storage].push(id);
        writes_device_memory |= usage.views[id].written && memory.storages[view.storage].is_device_memory();
    }

    let mut descriptors = Vec::new();
    for (id, views) in views_of.iter().filter(|(_, views)| !views.is_empty()) {
        let (binding, role) = match memory.storages[id] {
            Storage::Buffer { slot, argument, .. } => (slot, Some(&input.interface.inputs[argument as usize].role)),
            Storage::AddressTable => (ADDRESS_TABLE_BINDING, None),
            Storage::Fixed { binding, .. } => (binding, None),
            Storage::Addressed | Storage::Shared(_) | Storage::Thread { .. } | Storage::Constants { .. } => continue,
        };
        let written = views.iter().any(|&view| usage.views[view].written);
        // AIR's promise that an argument overlaps no other does not hold in code that deals in addresses.
        let deals_in_addresses = usage.follows_addresses || memory.address_table.is_some();
        let may_overlap =
            matches!(role, Some(Role::Buffer { no_alias: false, .. })) || role.is_some() && deals_in_addresses;
        let may_change = writes_device_memory && may_overlap;
        // Raster order also covers what the fragments of another draw write.
        let is_ordered = resources.stage.ordered && !matches!(role, Some(Role::Buffer { space: Space::CONSTANT, .. }));
        descriptors.push(Descriptor {
            source: DescriptorSource::Buffer(id),
            set: input.entry.stage.descriptor_set(),
            binding,
            slot: slot_of(binding),
            uniform_elements: None,
            variables: views.iter().copied().map(BoundVariable::View).collect(),
            written,
            attachment_index: None,
            decorations: those_that_apply([
                // NVIDIA's driver takes a `NonWritable` buffer for constant, whether or not it is `Aliased`.
                (Decoration::NonWritable, !written && !may_change),
                (Decoration::Aliased, written && views.len() > 1 || may_change),
                (Decoration::Coherent, (written || may_change) && usage.shares_buffers || is_ordered),
            ]),
        });
    }
    descriptors
}

/// The binding that these resources share. Any of them may reach the texture that another writes.
fn images(ids: &[ResourceId], set: u32, claimed: &Table<ResourceId, Resource>, usage: &Usage) -> Descriptor {
    let resource = &claimed[ids[0]];
    let read = ids.iter().any(|&id| usage.resources[id].read);
    let written = ids.iter().any(|&id| usage.resources[id].written);
    let is_storage = resource.is_storage();
    Descriptor {
        source: DescriptorSource::Resource(ids[0]),
        set,
        binding: resource.binding,
        slot: slot_of(resource.binding).filter(|_| set != HEAP_SET),
        uniform_elements: None,
        variables: ids.iter().copied().map(BoundVariable::Resource).collect(),
        written,
        attachment_index: match &resource.handle {
            Handle::Attachment(attachment) => Some(attachment.index),
            _ => None,
        },
        decorations: those_that_apply([
            (Decoration::NonReadable, is_storage && !read),
            (Decoration::NonWritable, is_storage && !written),
            (Decoration::Coherent, is_storage && (read && written || resource.ordered || resource.coherent)),
            (Decoration::Aliased, written && ids.len() > 1),
        ]),
    }
}

fn those_that_apply<const N: usize>(candidates: [(Decoration, bool); N]) -> Vec<Decoration> {
    candidates.into_iter().filter_map(|(decoration, applies)| applies.then_some(decoration)).collect()
}
