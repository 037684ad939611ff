//! Turns argument tables into descriptors and push constants.
//!
//! [`Descriptors::add`] checks a stage's arguments and records nothing. [`Descriptors::write`] and [`Descriptors::bind`]
//! follow once all is known to be right.

use ash::vk;

use super::context::Context;
use super::hazards::Accesses;
use super::layout::Layout;
use super::needs::BUFFER_DEVICE_ADDRESS;
use super::resources::{Buffer, Resource, View};
use super::scratch::{Memory, Pools};
use crate::description::{AddressTable, Binding, BufferType, Form, Holds, SamplerState, Slot, TextureType};
use crate::error::{Error, Fault, Result};
use crate::numbers::{BUFFER_SLOTS, HEAP_SET};
use crate::specialization::Values;
use crate::table::{Table, Value, unsuitable};
use crate::window::Origin;

enum Info {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::DescriptorImageInfo),
    Texels(vk::BufferView),
    Structure(vk::AccelerationStructureKHR, vk::WriteDescriptorSetAccelerationStructureKHR<'static>),
}

struct Descriptor {
    set: u32,
    /// It lacks the set and the contents.
    write: vk::WriteDescriptorSet<'static>,
    info: Info,
}

/// Those of one dispatch or draw.
#[derive(Default)]
pub(super) struct Descriptors {
    list: Vec<Descriptor>,
    writes: Vec<vk::WriteDescriptorSet<'static>>,
    sets: [vk::DescriptorSet; HEAP_SET as usize + 1],
    push_constants: Vec<u8>,
    pub accesses: Accesses,
    /// For a module with an address table: each `buffer(n)` that has a descriptor, and the byte at which that starts.
    origins: Vec<(Slot, Buffer, u64)>,
}

/// Why an argument got no descriptor.
enum Failure {
    Unsuitable(Fault),
    Other(Error),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Unsuitable(fault)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Descriptors {
    pub fn start(&mut self, layout: &Layout) {
        self.list.clear();
        self.accesses.clear();
        self.push_constants.clear();
        self.push_constants.resize(layout.push_constants.size as usize, 0);
    }

    /// Sets push constants, as far as the layout has them.
    pub fn push(&mut self, at: u32, words: &[u32]) {
        for (place, word) in self.push_constants.as_chunks_mut().0.iter_mut().skip(at as usize / 4).zip(words) {
            *place = word.to_ne_bytes();
        }
    }

    pub fn add(
        &mut self,
        context: &Context,
        (form, values): (&Form, &Values),
        table: &Table<Resource>,
        memory: &mut Memory,
    ) -> Result<()> {
        table.check_setters()?;
        self.origins.clear();
        self.accesses.is_unbounded |= form.requires.features.iter().any(|name| name == BUFFER_DEVICE_ADDRESS);
        let mut address_table = None;
        for binding in &form.bindings {
            let Some(first) = binding.slot else {
                match binding.holds {
                    Holds::Buffer(_) => address_table = Some(binding).zip(form.address_table),
                    Holds::Heap => self.accesses.is_unbounded = true,
                    _ => {}
                }
                continue;
            };
            for element in 0..binding.count {
                let slot = first.element(element);
                let value = table.argument(binding, first, element, values.need(binding, form))?;
                let info = match binding.holds {
                    Holds::Buffer(of_type) => {
                        let is_compared = form.address_table.is_some();
                        self.buffer(context, (binding, slot, of_type), value, is_compared, memory)
                    }
                    _ => self.handle(context, binding, value),
                };
                match info {
                    Ok(info) => self.keep(binding, element, info),
                    Err(Failure::Unsuitable(fault)) => return Err(unsuitable(&binding.name, slot, fault)),
                    Err(Failure::Other(error)) => return Err(error),
                }
            }
        }
        if let Some((binding, kind)) = address_table {
            let entries = self.address_table(kind, form, table, memory)?;
            self.keep(binding, 0, whole(memory.store(entries.as_flattened())?));
        }
        Ok(())
    }

    fn keep(&mut self, binding: &Binding, element: u32, info: Info) {
        let write = vk::WriteDescriptorSet::default().dst_binding(binding.binding).dst_array_element(element);
        let write = write.descriptor_type(vk::DescriptorType::from_raw(binding.descriptor_type)).descriptor_count(1);
        self.list.push(Descriptor { set: binding.set, write, info });
    }

    fn buffer(
        &mut self,
        context: &Context,
        (binding, slot, of_type): (&Binding, Slot, BufferType),
        value: Value<Resource>,
        is_compared: bool,
        memory: &mut Memory,
    ) -> std::result::Result<Info, Failure> {
        match value {
            // Each spare has bytes of its own, so that two which count as written never seem to be a hazard.
            Value::Nil => Ok(whole(memory.store(&[])?)),
            Value::Bytes(bytes, length) => {
                of_type.check_bytes(bytes, length, binding.written)?;
                let (given, limit) = (bytes.len() as u64, context.reach.bytes);
                if given > limit {
                    return Err(Fault::TooLong { bytes: given, limit }.into());
                }
                let stored = memory.store(bytes)?;
                self.origins.extend(is_compared.then_some((slot, stored, stored.start())));
                Ok(whole(stored))
            }
            Value::Resource(&Resource::Buffer(buffer, offset)) => {
                let (first, length) = buffer.span.locate(offset)?;
                of_type.check_range(first, length)?;
                let origin = Origin::of(of_type.offset_at, is_compared);
                let window = buffer.span.window(first, of_type.size, origin, context.reach)?;
                self.origins.extend(is_compared.then_some((slot, buffer, window.start)));
                if let Some(at) = of_type.offset_at {
                    self.push(at, &[window.offset]);
                }
                // A descriptor cannot be empty.
                if window.length == 0 {
                    return Ok(whole(memory.store(&[])?));
                }
                self.accesses.add(buffer.region(window.start, window.length), binding.written);
                Ok(Info::Buffer(vk::DescriptorBufferInfo {
                    buffer: buffer.handle(),
                    offset: window.start,
                    range: window.length,
                }))
            }
            Value::Resource(_) => Err(Fault::Kind.into()),
        }
    }

    fn handle(
        &mut self,
        context: &Context,
        binding: &Binding,
        value: Value<Resource>,
    ) -> std::result::Result<Info, Failure> {
        let image =
            |view, layout| Info::Image(vk::DescriptorImageInfo::default().image_view(view).image_layout(layout));
        let sampler = |sampler| Info::Image(vk::DescriptorImageInfo::default().sampler(sampler));
        let needed = match binding.holds {
            Holds::Attachment(scalar) => {
                let view_type = Some(vk::ImageViewType::TYPE_2D.as_raw());
                Holds::Texture(TextureType { view_type, multisampled: false, depth: false, scalar, format: None })
            }
            other => other,
        };
        Ok(match (needed, value) {
            (Holds::Texture(needed), Value::Resource(Resource::Texture(texture))) => {
                texture.check(&needed, vk::DescriptorType::from_raw(binding.descriptor_type))?;
                self.accesses.add(texture.region, binding.written);
                match texture.view {
                    View::Image(view, _) => image(view, texture.layout),
                    View::Buffer(view) => Info::Texels(view),
                }
            }
            (Holds::Sampler { compares }, Value::Resource(Resource::Sampler(given))) => {
                given.check(compares)?;
                sampler(given.handle)
            }
            (Holds::AccelerationStructure, Value::Resource(&Resource::Structure(structure))) => {
                Info::Structure(structure, Default::default())
            }
            (Holds::Sampler { compares }, Value::Nil) => {
                sampler(context.sampler(SamplerState { compare_op: compares.then_some(0), ..Default::default() })?)
            }
            (_, Value::Nil) if !context.has_null_descriptors || needed != binding.holds => {
                return Err(Fault::NeedsNullDescriptor.into());
            }
            (Holds::Texture(TextureType { view_type: None, .. }), Value::Nil) => Info::Texels(vk::BufferView::null()),
            (Holds::Texture(_), Value::Nil) => image(vk::ImageView::null(), vk::ImageLayout::GENERAL),
            (Holds::AccelerationStructure, Value::Nil) => Info::Structure(Default::default(), Default::default()),
            _ => return Err(Fault::Kind.into()),
        })
    }

    /// What each `buffer(n)` is to a module that compares buffers or takes their addresses.
    fn address_table(
        &mut self,
        kind: AddressTable,
        form: &Form,
        table: &Table<Resource>,
        memory: &mut Memory,
    ) -> Result<[[u8; 8]; BUFFER_SLOTS as usize]> {
        let mut entries = [[0; 8]; BUFFER_SLOTS as usize];
        for (slot, entry) in (0..).map(Slot::Buffer).zip(&mut entries) {
            let fail = |fault| {
                let binding = form.bindings.iter().find(|binding| binding.slot == Some(slot));
                unsuitable(binding.map_or("", |binding| &binding.name), slot, fault)
            };
            // A buffer that the module never accesses has no descriptor.
            if self.origins.iter().all(|origin| origin.0 != slot) {
                let (buffer, offset) = match table.get(slot) {
                    Some(Value::Resource(&Resource::Buffer(buffer, offset))) => (buffer, offset),
                    Some(Value::Bytes(bytes, _)) => (memory.store(bytes)?, 0),
                    _ => continue,
                };
                self.origins.push((slot, buffer, buffer.span.locate(offset).map_err(fail)?.0));
            }
            let Some(&(_, buffer, start)) = self.origins.iter().find(|origin| origin.0 == slot) else { continue };
            let number = match kind {
                AddressTable::Addresses => buffer.address_at(start).ok_or_else(|| fail(Fault::NeedsAddress))?,
                AddressTable::Ids => {
                    let differs =
                        |other: &&(Slot, Buffer, u64)| (other.1.handle(), other.2) != (buffer.handle(), start);
                    self.origins.iter().take_while(differs).count() as u64 + 1
                }
            };
            *entry = number.to_ne_bytes();
        }
        Ok(entries)
    }

    /// Allocates the sets and fills them.
    pub fn write(&mut self, layout: &Layout, pools: &mut Pools) -> Result<()> {
        self.sets = Default::default();
        for (number, sizes) in layout.set_sizes.iter().enumerate().filter(|(_, sizes)| !sizes.is_empty()) {
            self.sets[number] = pools.allocate(layout.set_layouts[number], sizes)?;
        }
        self.sets[HEAP_SET as usize] = layout.heap.unwrap_or_default();
        self.writes.clear();
        for descriptor in &mut self.list {
            let mut write = descriptor.write.dst_set(self.sets[descriptor.set as usize]);
            match &mut descriptor.info {
                Info::Buffer(info) => write.p_buffer_info = info,
                Info::Image(info) => write.p_image_info = info,
                Info::Texels(view) => write.p_texel_buffer_view = view,
                Info::Structure(structure, next) => {
                    next.acceleration_structure_count = 1;
                    next.p_acceleration_structures = structure;
                    write.p_next = std::ptr::from_ref(next).cast();
                }
            }
            self.writes.push(write);
        }
        // SAFETY: the sets are new, the writes point into the list, and each resource was checked against its binding.
        unsafe { layout.context.device.update_descriptor_sets(&self.writes, &[]) };
        Ok(())
    }

    /// # Safety
    ///
    /// The command buffer is recording, and [`write`](Self::write) has succeeded with this layout.
    pub unsafe fn bind(&self, commands: vk::CommandBuffer, point: vk::PipelineBindPoint, layout: &Layout) {
        let device = &layout.context.device;
        // SAFETY: the sets and the push constants are those of the layout.
        unsafe {
            for (&set, number) in self.sets.iter().zip(0..).filter(|(set, _)| **set != vk::DescriptorSet::null()) {
                device.cmd_bind_descriptor_sets(commands, point, layout.handle, number, &[set], &[]);
            }
            if !self.push_constants.is_empty() {
                let stages = layout.push_constants.stage_flags;
                device.cmd_push_constants(commands, layout.handle, stages, 0, &self.push_constants);
            }
        }
    }
}

fn whole(stored: Buffer) -> Info {
    Info::Buffer(vk::DescriptorBufferInfo { buffer: stored.handle(), offset: stored.start(), range: stored.len() })
}
