//! Fits a module's descriptors to wgpu's bind groups.
//!
//! - wgpu allows 8 storage buffers by default, and 12 uniform ones. So a `constant` argument that is one value, and is
//!   read only at constant offsets, becomes a uniform buffer. So do push constants that cannot be immediates.
//! - A layout says whether a buffer is writable, and must agree with the module. A buffer cannot be bound as read-only
//!   and as writable at once, so nothing that is read-only can change.
//! - Each set's bindings are numbered from 0, since wgpu's Vulkan back end renumbers them in that way.

use spirv::Decoration;

use super::{BoundVariable, Descriptor, DescriptorSource, Usage};
use crate::ir::{Atomic, Function, Machine, Op, Role, Space, Structure, Table, ViewId};
use crate::metal::Stage;
use crate::state::{Input, Resources, Storage};

const MOST_UNIFORM_BUFFERS: usize = 12;
/// A uniform buffer is a struct with a member for each element, so only small ones are worth it.
const MOST_UNIFORM_BYTES: u32 = 4096;

/// How the code reaches a view.
#[derive(Clone, Copy, Default)]
struct Reach {
    /// The number of elements up to the last that is read, or `u32::MAX` if an index is no constant.
    elements: u32,
    has_atomics: bool,
}

pub(super) fn fit(
    descriptors: &mut Vec<Descriptor>,
    f: &Function,
    structure: &Structure,
    input: Input,
    resources: &Resources,
    usage: &Usage,
) {
    let options = input.options;
    let stage = input.entry.stage;
    let reaches = reaches(f, structure, resources);
    let has_immediates = stage == Stage::Kernel && options.immediates && options.wgpu_features;
    let needs_block = usage.reads_push_constants && !has_immediates;
    let mut uniform_buffers = usize::from(needs_block);
    let writes_buffers = descriptors.iter().any(|it| it.written && matches!(it.source, DescriptorSource::Buffer(_)));

    let mut in_order = Vec::new();
    for mut descriptor in std::mem::take(descriptors) {
        match descriptor.variables[0] {
            BoundVariable::View(view) => {
                let Reach { elements, has_atomics } = reaches[view];
                let storage = &resources.memory.storages[resources.memory.views[view].storage];
                let bytes = elements.saturating_mul(resources.memory.views[view].element.store_size());
                let is_small = bytes <= MOST_UNIFORM_BYTES && lies_in_constant_value(input, storage, bytes);
                if is_small && !descriptor.written && !has_atomics && uniform_buffers < MOST_UNIFORM_BUFFERS {
                    uniform_buffers += 1;
                    descriptor.uniform_elements = Some(elements);
                    descriptor.decorations.clear();
                } else {
                    let may_be_written =
                        options.in_place && writes_buffers && matches!(storage, Storage::Buffer { .. });
                    // WGSL has atomics only in writable buffers.
                    descriptor.written |= has_atomics || may_be_written;
                    fit_storage_buffer(&mut descriptor, options.wgpu_features);
                }
            }
            BoundVariable::Resource(id) if resources.handles.claimed[id].is_storage() => {
                // A texture whose size alone is asked for must have some access too.
                let read = usage.resources[id].read;
                descriptor.written |= !read;
                descriptor.decorations.clear();
                descriptor.decorations.extend((!read).then_some(Decoration::NonReadable));
                descriptor.decorations.extend((!descriptor.written).then_some(Decoration::NonWritable));
            }
            _ => {}
        }
        let position = in_order.partition_point(|earlier: &Descriptor| earlier.binding < descriptor.binding);
        in_order.insert(position, descriptor);
    }
    if needs_block {
        in_order.push(Descriptor {
            source: DescriptorSource::PushConstants,
            set: stage.descriptor_set(),
            binding: 0,
            slot: None,
            variables: vec![BoundVariable::PushConstants],
            written: false,
            uniform_elements: Some(resources.memory.push_bytes / 4),
            attachment_index: None,
            decorations: Vec::new(),
        });
    }
    for (number, descriptor) in (0..).zip(&mut in_order) {
        descriptor.binding = number;
    }
    *descriptors = in_order;
}

/// Without the feature for `Coherent`, wgpu itself makes a barrier hand buffers over, and `pointers` has made the
/// accesses atomic where a fence must.
fn fit_storage_buffer(descriptor: &mut Descriptor, may_be_coherent: bool) {
    let is_coherent = may_be_coherent && descriptor.decorations.contains(&Decoration::Coherent);
    descriptor.decorations.clear();
    if !descriptor.written {
        descriptor.decorations.push(Decoration::NonWritable);
    } else if is_coherent {
        descriptor.decorations.push(Decoration::Coherent);
    }
}

/// Whether the storage is a `constant` argument that refers to one value, whose words cover the first `bytes`.
fn lies_in_constant_value(input: Input, storage: &Storage, bytes: u32) -> bool {
    let Storage::Buffer { argument, .. } = *storage else { return false };
    let role = &input.interface.inputs[argument as usize].role;
    matches!(*role, Role::Buffer { space: Space::CONSTANT, size: Some(size), .. } if bytes.div_ceil(4) <= size.div_ceil(4))
}

fn reaches(f: &Function, structure: &Structure, resources: &Resources) -> Table<ViewId, Reach> {
    let mut reaches = Table::filled(resources.memory.views.len(), Reach::default());
    for &(block, _) in &structure.blocks {
        for &value in &f.blocks[block].insts {
            match f.op(value) {
                Op::Machine(Machine::Read(view)) => {
                    let end = f.bits_of(f.arg(value, 0)).map_or(u32::MAX, |index| (index as u32).saturating_add(1));
                    reaches[view].elements = reaches[view].elements.max(end);
                }
                Op::Machine(Machine::Atomic(view, Atomic::Load)) => reaches[view].has_atomics = true,
                _ => {}
            }
        }
    }
    reaches
}
