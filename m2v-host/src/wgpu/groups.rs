//! Turns an argument table into a bind group.

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BindingType, BufferBindingType, BufferUsages, TextureSampleType, TextureUsages};

use super::arguments::{Resource, Slice};
use super::formats;
use super::module::Module;
use crate::description::{Binding, BufferType, Holds, SamplerState, Slot, TextureType};
use crate::error::{Fault, Result, Suits};
use crate::numbers::{BUFFER_ALIGNMENT, BUFFER_SLOTS};
use crate::specialization::Values;
use crate::table::{Table, Value, unsuitable};
use crate::window::{MOST_REACH, Origin, Reach, Window};

/// A grid, a region of `stage_in`, and an offset for each buffer.
pub(super) type Pushed = [u32; 9 + BUFFER_SLOTS as usize];

/// What one binding gets.
enum Entry<'a> {
    Buffer(&'a wgpu::Buffer, Window),
    /// Bytes that go in a buffer that is made for this group.
    Bytes(Vec<u8>),
    Texture(&'a wgpu::TextureView),
    Sampler(&'a wgpu::Sampler),
}

impl Module {
    /// Checks the arguments, adds their offsets to `pushed`, and makes their bind group.
    pub(super) fn bind_group(
        &self,
        table: &Table<Resource>,
        values: &Values,
        pushed: &mut Pushed,
    ) -> Result<wgpu::BindGroup> {
        table.check_setters()?;
        let form = self.form();
        let mut entries = Vec::new();
        for (position, binding) in form.bindings.iter().enumerate() {
            let Some(slot) = binding.slot else {
                entries.push(self.spare(position));
                continue;
            };
            let is_needed = values.need(binding, form) && !self.is_in_partly_set_array(binding, table);
            let entry = match (binding.holds, table.argument(binding, slot, 0, is_needed)?) {
                (_, Value::Nil) => Ok(self.spare(position)),
                (Holds::Buffer(of_type), Value::Bytes(bytes, length)) => {
                    // With `in-place`, a buffer counts as written that the function only reads.
                    of_type.check_bytes(bytes, length, false).map(|()| Entry::Bytes(bytes.to_vec()))
                }
                (Holds::Buffer(of_type), Value::Resource(Resource::Buffer(slice, offset))) => {
                    self.window(position, of_type, slice, *offset).map(|window| {
                        if let Some(at) = of_type.offset_at {
                            pushed[at as usize / 4] = window.offset;
                        }
                        if window.length == 0 { self.spare(position) } else { Entry::Buffer(&slice.buffer, window) }
                    })
                }
                (Holds::Texture(needed), Value::Resource(Resource::Texture(view))) => {
                    self.check_texture(position, &needed, view.texture()).map(|()| Entry::Texture(view))
                }
                (Holds::Sampler { .. }, Value::Resource(Resource::Sampler(sampler))) => Ok(Entry::Sampler(sampler)),
                _ => Err(Fault::Kind),
            };
            let entry = entry.and_then(|entry| {
                if self.conflicts(position, &entry, &entries) { Err(Fault::Aliased) } else { Ok(entry) }
            });
            entries.push(entry.map_err(|fault| unsuitable(&binding.name, slot, fault))?);
        }
        // The address table and the pushed words depend on all the rest.
        for (position, binding) in form.bindings.iter().enumerate() {
            if let (None, Holds::Buffer(_)) = (binding.slot, binding.holds) {
                let words =
                    if self.is_uniform(position) { pushed.to_vec() } else { self.address_table(table, &entries) };
                entries[position] = Entry::Bytes(words.iter().flat_map(|word| word.to_le_bytes()).collect());
            }
        }
        Ok(self.create(&entries))
    }

    /// Each element of an array is a binding of its own, named as in `layers[2]`.
    fn is_in_partly_set_array(&self, binding: &Binding, table: &Table<Resource>) -> bool {
        let Some((array, _)) = binding.name.rsplit_once('[') else { return false };
        let elements =
            self.form().bindings.iter().filter(|it| it.name.rsplit_once('[').is_some_and(|name| name.0 == array));
        elements.filter_map(|element| element.slot).any(|slot| table.get(slot).is_some())
    }

    fn is_uniform(&self, position: usize) -> bool {
        matches!(self.entries()[position].ty, BindingType::Buffer { ty: BufferBindingType::Uniform, .. })
    }

    fn least_bytes(&self, position: usize) -> u64 {
        match self.entries()[position].ty {
            BindingType::Buffer { min_binding_size: Some(size), .. } => size.get(),
            _ => BUFFER_ALIGNMENT,
        }
    }

    fn window(&self, position: usize, of_type: BufferType, slice: &Slice, offset: u64) -> Suits<Window> {
        let (first, length) = slice.span.locate(offset)?;
        of_type.check_range(first, length)?;
        let limits = &self.limits;
        if self.is_uniform(position) {
            let (alignment, length) = (limits.min_uniform_buffer_offset_alignment.into(), self.least_bytes(position));
            return match slice.span.size - first {
                _ if !slice.buffer.usage().contains(BufferUsages::UNIFORM) => Err(Fault::Usage("UNIFORM")),
                _ if !first.is_multiple_of(alignment) => Err(Fault::NeedsBufferOffsets { offset: first, alignment }),
                given if given < length => Err(Fault::Size { expected: length, given }),
                _ => Ok(Window { start: first, length, offset: 0 }),
            };
        }
        if !slice.buffer.usage().contains(BufferUsages::STORAGE) {
            return Err(Fault::Usage("STORAGE"));
        }
        let reach = Reach {
            alignment: BUFFER_ALIGNMENT.max(limits.min_storage_buffer_offset_alignment.into()),
            padding: wgpu::COPY_BUFFER_ALIGNMENT,
            bytes: limits.max_storage_buffer_binding_size.min(MOST_REACH),
        };
        slice.span.window(
            first,
            of_type.size,
            Origin::of(of_type.offset_at, self.form().address_table.is_some()),
            reach,
        )
    }

    /// wgpu forbids one buffer to be bound as writable and as read-only, whatever the ranges.
    fn conflicts(&self, position: usize, entry: &Entry, earlier: &[Entry]) -> bool {
        let Entry::Buffer(buffer, _) = entry else { return false };
        let bindings = &self.form().bindings;
        let mut others = earlier.iter().zip(bindings).filter(|(_, other)| other.written != bindings[position].written);
        others.any(|(other, _)| matches!(other, Entry::Buffer(other, _) if other == buffer))
    }

    /// A view does not say what type it is, so wgpu checks that.
    fn check_texture(&self, position: usize, needed: &TextureType, texture: &wgpu::Texture) -> Suits<()> {
        use TextureSampleType::*;
        let (usage, name, suits) = match self.entries()[position].ty {
            BindingType::StorageTexture { format, .. } => {
                (TextureUsages::STORAGE_BINDING, "STORAGE_BINDING", texture.format().remove_srgb_suffix() == format)
            }
            _ => {
                let given = texture.format().sample_type(None, None);
                let suits = match (formats::sample_type(needed, false), given) {
                    // Only the view says which aspect of such a format it has.
                    (_, None) | (Float { .. }, Some(Float { .. } | Depth)) => true,
                    (needed, Some(given)) => needed == given,
                };
                (TextureUsages::TEXTURE_BINDING, "TEXTURE_BINDING", suits)
            }
        };
        match () {
            _ if !texture.usage().contains(usage) => Err(Fault::Usage(name)),
            _ if (texture.sample_count() > 1) != needed.multisampled => Err(Fault::ViewType),
            _ if !suits => Err(Fault::Format(needed.scalar)),
            _ => Ok(()),
        }
    }

    /// The ids, as pairs of words.
    fn address_table(&self, table: &Table<Resource>, entries: &[Entry]) -> Vec<u32> {
        let origin = |index| {
            let position = self.form().bindings.iter().position(|binding| binding.slot == Some(Slot::Buffer(index)));
            match (table.get(Slot::Buffer(index))?, position.map(|position| &entries[position])) {
                (Value::Nil, _) => None,
                (_, Some(Entry::Buffer(buffer, window))) => Some((Some(*buffer), window.start)),
                (Value::Resource(Resource::Buffer(slice, offset)), _) => {
                    Some((Some(&slice.buffer), slice.span.start.saturating_add(*offset)))
                }
                _ => Some((None, index.into())),
            }
        };
        let origins: Vec<_> = (0..BUFFER_SLOTS).map(origin).collect();
        let id =
            |own: &Option<_>| origins.iter().position(|other| own.is_some() && other == own).map_or(0, |at| at + 1);
        origins.iter().flat_map(|origin| [id(origin) as u32, 0]).collect()
    }

    /// A `constexpr` sampler, or what stands in for an argument that is not set.
    fn spare(&self, position: usize) -> Entry<'_> {
        let state = match self.form().bindings[position].holds {
            Holds::Buffer(_) => return Entry::Bytes(Vec::new()),
            Holds::StaticSampler(state) => Some(state),
            Holds::Sampler { compares } => {
                Some(SamplerState { compare_op: compares.then_some(0), ..Default::default() })
            }
            _ => None,
        };
        let spare = self.spares[position].get_or_init(|| match state {
            Some(state) => Resource::Sampler(self.device.create_sampler(&formats::sampler(&state))),
            None => Resource::Texture(self.blank_texture(self.entries()[position].ty)),
        });
        match spare {
            Resource::Sampler(sampler) => Entry::Sampler(sampler),
            Resource::Texture(view) => Entry::Texture(view),
            Resource::Buffer(..) => unreachable!("a spare buffer is bytes"),
        }
    }

    fn blank_texture(&self, ty: BindingType) -> wgpu::TextureView {
        use wgpu::{TextureFormat as Format, TextureViewDimension as Dimension};
        let (format, dimension, mut usage, multisampled) = match ty {
            BindingType::StorageTexture { format, view_dimension, .. } => {
                (format, view_dimension, TextureUsages::STORAGE_BINDING, false)
            }
            BindingType::Texture { sample_type, view_dimension, multisampled } => {
                let format = match sample_type {
                    TextureSampleType::Float { .. } => Format::Rgba8Unorm,
                    TextureSampleType::Depth => Format::Depth16Unorm,
                    TextureSampleType::Sint => Format::Rgba8Sint,
                    TextureSampleType::Uint => Format::Rgba8Uint,
                };
                (format, view_dimension, TextureUsages::TEXTURE_BINDING, multisampled)
            }
            other => unreachable!("{other:?} is no texture"),
        };
        usage.set(TextureUsages::RENDER_ATTACHMENT, multisampled);
        let layers = if matches!(dimension, Dimension::Cube | Dimension::CubeArray) { 6 } else { 1 };
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("nil"),
            size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
            mip_level_count: 1,
            sample_count: if multisampled { 4 } else { 1 },
            dimension: dimension.compatible_texture_dimension(),
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() })
    }

    /// All bytes go in one new buffer, but for those of writable bindings, which go in a second.
    fn create(&self, entries: &[Entry]) -> wgpu::BindGroup {
        let limits = &self.limits;
        let alignment = limits.min_uniform_buffer_offset_alignment.max(limits.min_storage_buffer_offset_alignment);
        let mut contents = [Vec::new(), Vec::new()];
        let mut places = Vec::new();
        for (position, (entry, binding)) in entries.iter().zip(&self.form().bindings).enumerate() {
            let Entry::Bytes(bytes) = entry else { continue };
            let all = &mut contents[usize::from(binding.written)];
            let start = all.len().next_multiple_of(alignment as usize);
            let length =
                bytes.len().max(self.least_bytes(position) as usize).next_multiple_of(BUFFER_ALIGNMENT as usize);
            all.resize(start + length, 0);
            all[start..][..bytes.len()].copy_from_slice(bytes);
            let length = if self.is_uniform(position) { self.least_bytes(position) } else { length as u64 };
            places.push((usize::from(binding.written), start as u64, length));
        }
        let label = Some(self.shader.name());
        let buffers = contents.map(|contents| {
            let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE;
            (!contents.is_empty())
                .then(|| self.device.create_buffer_init(&BufferInitDescriptor { label, contents: &contents, usage }))
        });
        let mut places =
            places.into_iter().filter_map(|(kind, start, length)| Some((buffers[kind].as_ref()?, start, length)));
        let range = |(buffer, offset, length)| {
            BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(length) })
        };
        let entries = entries.iter().zip(self.entries()).map(|(entry, layout)| wgpu::BindGroupEntry {
            binding: layout.binding,
            resource: match *entry {
                Entry::Buffer(buffer, window) => range((buffer, window.start, window.length)),
                Entry::Bytes(_) => range(places.next().expect("all bytes have a place")),
                Entry::Texture(view) => BindingResource::TextureView(view),
                Entry::Sampler(sampler) => BindingResource::Sampler(sampler),
            },
        });
        let entries = &entries.collect::<Vec<_>>();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout: self.layout(), entries })
    }
}

/// The texture that is bound at `texture(index)`.
pub(super) fn texture_at(table: &Table<Resource>, index: u32) -> Option<&wgpu::Texture> {
    match table.get(Slot::Texture(index))? {
        Value::Resource(Resource::Texture(view)) => Some(view.texture()),
        _ => None,
    }
}

pub(super) fn lacks_alpha(texture: &wgpu::Texture) -> bool {
    !texture.format().channels().contains(wgpu::wgt::TextureChannel::ALPHA)
}
