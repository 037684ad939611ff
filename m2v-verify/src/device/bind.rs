//! Puts one stage's arguments on the device, and into the descriptors that reflection lists.

use std::collections::BTreeMap;

use ash::vk;
use m2v_core::Feature;
use m2v_core::reflect::{AddressTable, Binding, DescriptorType, Reflection};

use super::acceleration::{self, Built};
use super::error::{During, Error, LaunchError, Unmet};
use super::handles::Handles;
use super::heap::{self, HeapSet};
use super::job::{Job, Staging, create};
use super::launch::{Arguments, Outcome, Place, to_bytes};
use super::numbers::binding::ADDRESS_TABLE;
use super::stage;

const RANGE_ALIGNMENT: usize = 16;
/// Fills what a shader has no business reading, since zeros would hide that it does.
pub(super) const POISON: u8 = 0xCD;
pub(super) const PLACEHOLDER: [u8; 256] = [POISON; 256];

struct DeviceBuffer {
    handle: vk::Buffer,
    staging: Staging,
    /// Without the padding.
    length: usize,
    address: Option<u64>,
}

/// One stage's arguments on the device.
pub(super) struct Bound<'a> {
    reflection: &'a Reflection,
    arguments: &'a Arguments,
    buffers: BTreeMap<u32, DeviceBuffer>,
    structures: BTreeMap<u32, Built>,
    pub handles: Handles,
    heap: Handles,
}

impl<'a> Bound<'a> {
    pub fn upload(job: &mut Job, reflection: &'a Reflection, arguments: &'a Arguments) -> Result<Self, Error> {
        check_places(arguments)?;
        // An address is known only once its buffer exists, so all are created before any is filled.
        let mut created = BTreeMap::new();
        for (&number, bytes) in &arguments.buffers {
            Unmet::unless_within("maxStorageBufferRange", padded(bytes) as u64, job.limits().max_storage_buffer_range)?;
            created.insert(number, job.buffer(padded(bytes), vk::BufferUsageFlags::STORAGE_BUFFER)?);
        }
        let mut structures = BTreeMap::new();
        if job.has(Feature::AccelerationStructure) {
            for (&number, instances) in &arguments.structures {
                structures.insert(number, acceleration::build(job, instances)?);
            }
        }
        let mut buffers = BTreeMap::new();
        for (&number, given) in &arguments.buffers {
            let mut bytes = given.clone();
            bytes.resize(padded(given), POISON);
            for pointer in arguments.pointers.iter().filter(|pointer| pointer.at.buffer == number) {
                let address = identify(pointer.to, created[&pointer.to.buffer].1);
                bytes[pointer.at.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
            }
            for (at, structure) in arguments.stored_structures.iter().filter(|(at, _)| at.buffer == number) {
                // A module without ray queries can only ask whether it is null.
                let address = structures.get(structure).map_or(u64::MAX, |built| built.address);
                bytes[at.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
            }
            let (handle, address) = created[&number];
            let staging = job.upload(&bytes, handle)?;
            buffers.insert(number, DeviceBuffer { handle, staging, length: given.len(), address });
        }
        Ok(Self { reflection, arguments, buffers, structures, handles: Handles::default(), heap: Handles::default() })
    }

    /// Where in the push constants the module wants the byte offset of a slot.
    fn offset_at(&self, slot: u32) -> Option<u32> {
        self.reflection.bindings.iter().find(|binding| binding.binding == slot)?.buffer.as_ref()?.offset_at
    }

    /// Where the descriptor of a slot starts.
    fn range_start(&self, slot: u32) -> Option<Place> {
        let place = self.arguments.slot(slot)?;
        Some(if self.offset_at(slot).is_some() { Place { offset: 0, ..place } } else { place })
    }

    fn address_table(&self, kind: AddressTable) -> Vec<u8> {
        let starts: Vec<_> = (0..=ADDRESS_TABLE).map(|slot| self.range_start(slot)).collect();
        let element = |start: &Option<Place>| match (*start, kind) {
            (None, _) => 0,
            (Some(place), AddressTable::Addresses) => identify(place, self.buffers[&place.buffer].address),
            // Any ids must do, and small ones show a module that adds offsets to them.
            (Some(_), _) => starts.iter().take_while(|other| *other != start).count() as u64 + 1,
        };
        to_bytes(&starts.iter().map(element).collect::<Vec<_>>())
    }

    fn buffer_descriptor(&self, job: &mut Job, slot: u32) -> Result<vk::DescriptorBufferInfo, Error> {
        let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        let table = self.reflection.address_table.filter(|_| slot == ADDRESS_TABLE);
        if let (None, Some(place)) = (table, self.range_start(slot)) {
            let alignment = job.limits().min_storage_buffer_offset_alignment.max(RANGE_ALIGNMENT as u64);
            if u64::from(place.offset) % alignment != 0 {
                return Err(LaunchError::Misaligned(slot).into());
            }
            return Ok(whole.buffer(self.buffers[&place.buffer].handle).offset(place.offset.into()));
        }
        let bytes = table.map_or(PLACEHOLDER.to_vec(), |kind| self.address_table(kind));
        let (buffer, _) = job.buffer(bytes.len(), vk::BufferUsageFlags::STORAGE_BUFFER)?;
        job.upload(&bytes, buffer)?;
        Ok(whole.buffer(buffer))
    }

    fn write_descriptor(&mut self, job: &mut Job, set: vk::DescriptorSet, binding: &Binding) -> Result<(), Error> {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding.binding);
        let write = write.descriptor_type(descriptor_type(binding));
        let slots = binding.binding..binding.binding + binding.count;
        if binding.descriptor == DescriptorType::AccelerationStructure {
            let structures: Option<Vec<Built>> = slots.map(|slot| self.structures.get(&slot).copied()).collect();
            Built::write(job, write, &structures.ok_or_else(|| LaunchError::Unbound(binding.name.clone()))?);
            return Ok(());
        } else if binding.descriptor != DescriptorType::StorageBuffer {
            return self.handles.write(job, write, binding, self.arguments);
        }
        let buffers: Vec<_> = slots.map(|slot| self.buffer_descriptor(job, slot)).collect::<Result<_, _>>()?;
        // SAFETY: the set is not yet in use.
        unsafe { job.device.update_descriptor_sets(&[write.buffer_info(&buffers)], &[]) };
        Ok(())
    }

    /// Records the copies that `outcome` reads.
    pub fn download(&mut self, job: &mut Job) -> Result<(), Error> {
        job.barrier();
        for buffer in self.buffers.values() {
            job.download(buffer.handle, buffer.staging);
        }
        self.heap.download(job)?;
        self.handles.download(job)
    }

    pub fn outcome(&self, job: &Job) -> Outcome {
        let mut outcome = Outcome { textures: self.handles.read(job), heap: self.heap.read(job), ..Outcome::default() };
        for (&number, buffer) in &self.buffers {
            let mut bytes = job.read(buffer.staging);
            bytes.truncate(buffer.length);
            outcome.buffers.insert(number, bytes);
            outcome.addresses.extend(buffer.address.map(|address| (number, address)));
        }
        outcome
    }
}

/// Makes the pipeline layout of these stages, and prepares the binding of their descriptors and push
/// constants. The push constants start with `first`.
pub(super) fn bind(
    job: &mut Job,
    point: vk::PipelineBindPoint,
    stages: &mut [Bound],
    first: &[u32],
) -> Result<vk::PipelineLayout, Error> {
    let bindings = || stages.iter().flat_map(|bound| bound.reflection.bindings.iter().map(move |b| (bound, b)));
    for bound in &*stages {
        let buffers =
            bound.reflection.bindings.iter().filter(|binding| binding.descriptor == DescriptorType::StorageBuffer);
        let limit = job.limits().max_per_stage_descriptor_storage_buffers;
        Unmet::unless_within("maxPerStageDescriptorStorageBuffers", buffers.count() as u64, limit)?;
    }
    let heap = HeapSet::new(stages.iter().map(|bound| (&bound.reflection.bindings[..], &bound.arguments.heap)));
    let mut set_layouts = Vec::new();
    for set in 0..bindings().map(|(_, binding)| binding.set + 1).max().unwrap_or(0) {
        if set == heap::SET {
            set_layouts.push(heap.layout(job)?);
            continue;
        }
        let entries = bindings().filter(|(_, binding)| binding.set == set).map(|(bound, binding)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding.binding)
                .descriptor_type(descriptor_type(binding))
                .descriptor_count(binding.count)
                .stage_flags(stage::flags(bound.reflection.stage))
        });
        let entries: Vec<_> = entries.collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
        set_layouts.push(create!(job, create_descriptor_set_layout, destroy_descriptor_set_layout, &info)?);
    }

    let (range, constants) = push_constants(stages, first);
    Unmet::unless_within("maxPushConstantsSize", range.size.into(), job.limits().max_push_constants_size)?;
    let ranges = Vec::from_iter((range.size > 0).then_some(range));
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&ranges);
    let layout = create!(job, create_pipeline_layout, destroy_pipeline_layout, &info)?;
    if range.size > 0 {
        // SAFETY: the layout has this range.
        job.bind_later(move |device, commands| unsafe {
            device.cmd_push_constants(commands, layout, range.stage_flags, 0, &constants)
        });
    }
    if set_layouts.is_empty() {
        return Ok(layout);
    }

    let size = |(_, binding)| vk::DescriptorPoolSize { ty: descriptor_type(binding), descriptor_count: binding.count };
    let sizes: Vec<_> =
        bindings().filter(|(_, binding)| binding.set != heap::SET).map(size).chain(heap.pool_sizes()).collect();
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(set_layouts.len() as u32).pool_sizes(&sizes);
    let pool = create!(job, create_descriptor_pool, destroy_descriptor_pool, &info)?;
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
    // SAFETY: the pool is made for these sets.
    let sets = unsafe { job.device.allocate_descriptor_sets(&info) }.during("vkAllocateDescriptorSets")?;
    if let Some(&set) = sets.get(heap::SET as usize) {
        heap.fill_primitive_data(job, set)?;
        stages.iter_mut().try_for_each(|bound| heap.fill(job, set, &bound.arguments.heap, &mut bound.heap))?;
    }
    for bound in stages {
        for binding in bound.reflection.bindings.iter().filter(|binding| binding.set != heap::SET) {
            bound.write_descriptor(job, sets[binding.set as usize], binding)?;
        }
    }
    // SAFETY: the sets have the layout's set layouts.
    job.bind_later(move |device, commands| unsafe {
        device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[])
    });
    Ok(layout)
}

fn push_constants(stages: &[Bound], first: &[u32]) -> (vk::PushConstantRange, Vec<u8>) {
    let mut range = vk::PushConstantRange::default();
    for Bound { reflection, .. } in stages.iter().filter(|bound| bound.reflection.push_constant_size > 0) {
        range.stage_flags |= stage::flags(reflection.stage);
        range.size = range.size.max(reflection.push_constant_size);
    }
    let mut bytes = to_bytes(first);
    bytes.resize(range.size as usize, 0);
    for bound in stages {
        for (&slot, place) in &bound.arguments.slices {
            if let Some(at) = bound.offset_at(slot) {
                bytes[at as usize..][..4].copy_from_slice(&place.offset.to_le_bytes());
            }
        }
    }
    (range, bytes)
}

pub(super) fn descriptor_type(binding: &Binding) -> vk::DescriptorType {
    vk::DescriptorType::from_raw(binding.descriptor.raw())
}

fn padded(bytes: &[u8]) -> usize {
    bytes.len().max(1).next_multiple_of(RANGE_ALIGNMENT)
}

/// The address of a place, or without addresses an id that keeps buffers 4 GiB apart.
fn identify(place: Place, address: Option<u64>) -> u64 {
    address.unwrap_or((u64::from(place.buffer) + 1) << 32) + u64::from(place.offset)
}

pub(super) fn check_places(arguments: &Arguments) -> Result<(), LaunchError> {
    let slices = arguments.slices.values().map(|&place| (place, 1));
    let pointers = arguments.pointers.iter().flat_map(|pointer| [(pointer.at, 8), (pointer.to, 0)]);
    let structures = arguments.stored_structures.iter().map(|&(at, _)| (at, 8));
    slices.chain(pointers).chain(structures).try_for_each(|(place, length)| {
        match arguments.buffers.get(&place.buffer) {
            Some(bytes) if place.offset as usize + length <= bytes.len() => Ok(()),
            _ => Err(LaunchError::Outside(place)),
        }
    })
}
