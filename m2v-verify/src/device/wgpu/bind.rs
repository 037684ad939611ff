//! Puts one stage's arguments into the bind group and the overrides that reflection lists.

use std::borrow::Cow;
use std::collections::BTreeMap;

use m2v_core::ConstantValue;
use m2v_core::reflect::{self, Access, Binding, Constant, DescriptorType, Handle, Reflection, ScalarType, Stage};
use wgpu::{BindingResource, BindingType, BufferUsages, TextureAspect, TextureSampleType, TextureUsages};

use super::{Gpu, formats, lacks};
use crate::device::bind::{PLACEHOLDER, POISON, check_places};
use crate::device::handles::placeholder;
use crate::device::numbers::{binding, id, override_id};
use crate::device::{Arguments, Error, LaunchError, Outcome, Place, to_bytes};

const ANY_BUFFER: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::UNIFORM).union(BufferUsages::COPY_SRC);

/// One stage's arguments on the device.
pub(super) struct Bound<'a> {
    reflection: &'a Reflection,
    arguments: &'a Arguments,
    buffers: BTreeMap<u32, wgpu::Buffer>,
    /// The textures that the module may write, by slot.
    written: BTreeMap<u32, wgpu::Texture>,
    /// What Vulkan has as push constants.
    pub pushed: Vec<u8>,
}

/// What a binding holds.
enum Resource {
    Buffer(wgpu::Buffer, u64, Option<wgpu::BufferSize>),
    View(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl<'a> Bound<'a> {
    /// The pushed words start with `first`.
    pub fn upload(
        gpu: &Gpu,
        reflection: &'a Reflection,
        arguments: &'a Arguments,
        first: &[u32],
    ) -> Result<Self, Error> {
        check_places(arguments)?;
        if !arguments.pointers.is_empty() || !arguments.null_textures.is_empty() {
            return Err(lacks("addresses and nil textures"));
        }
        let mut buffers = BTreeMap::new();
        for (&number, given) in &arguments.buffers {
            // wgpu binds whole words, and a uniform buffer as far as the module can read it.
            let holds_it = |binding: &&Binding| binding.slot == Some(number) && binding.buffer.is_some();
            let least = reflection.bindings.iter().find(holds_it).and_then(|binding| binding.min_size).unwrap_or(16);
            let mut bytes = given.clone();
            bytes.resize(given.len().max(least as usize).next_multiple_of(4), POISON);
            buffers.insert(number, gpu.buffer(&bytes, ANY_BUFFER));
        }
        let mut pushed = to_bytes(first);
        pushed.resize(PLACEHOLDER.len(), 0);
        for binding in &reflection.bindings {
            let place = binding.slot.and_then(|slot| arguments.slot(slot));
            if let (Some(at), Some(place)) = (offset_at(binding), place) {
                pushed[at as usize..][..4].copy_from_slice(&place.offset.to_le_bytes());
            }
        }
        Ok(Self { reflection, arguments, buffers, written: BTreeMap::new(), pushed })
    }

    /// The stage's group with its layout. `rendered` are the attachments of the pass before.
    pub fn group(
        &mut self,
        gpu: &Gpu,
        rendered: &[wgpu::Texture],
    ) -> Result<(wgpu::BindGroupLayout, wgpu::BindGroup), Error> {
        let visibility = match self.reflection.stage {
            Stage::Vertex => wgpu::ShaderStages::VERTEX,
            Stage::Fragment => wgpu::ShaderStages::FRAGMENT,
            _ => wgpu::ShaderStages::COMPUTE,
        };
        let mut layouts = Vec::new();
        let mut resources = Vec::new();
        for binding in &self.reflection.bindings {
            let (ty, resource) = self.resource(gpu, binding, rendered)?;
            layouts.push(wgpu::BindGroupLayoutEntry { binding: binding.binding, visibility, ty, count: None });
            resources.push(resource);
        }
        let entries = layouts.iter().zip(&resources).map(|(layout, resource)| wgpu::BindGroupEntry {
            binding: layout.binding,
            resource: match *resource {
                Resource::Buffer(ref buffer, offset, size) => {
                    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
                }
                Resource::View(ref view) => BindingResource::TextureView(view),
                Resource::Sampler(ref sampler) => BindingResource::Sampler(sampler),
            },
        });
        let entries = &entries.collect::<Vec<_>>();
        let layout =
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &layouts });
        let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });
        Ok((layout, group))
    }

    fn resource(
        &mut self,
        gpu: &Gpu,
        binding: &Binding,
        rendered: &[wgpu::Texture],
    ) -> Result<(BindingType, Resource), Error> {
        let sampler = |compares: bool, sampler| {
            let ty = match binding.access {
                _ if compares => wgpu::SamplerBindingType::Comparison,
                Some(Access::Filter) => wgpu::SamplerBindingType::Filtering,
                _ => wgpu::SamplerBindingType::NonFiltering,
            };
            Ok((BindingType::Sampler(ty), Resource::Sampler(sampler)))
        };
        match (&binding.handle, binding.slot) {
            (None, _) => {
                let ty = match binding.descriptor {
                    DescriptorType::UniformBuffer => wgpu::BufferBindingType::Uniform,
                    _ => wgpu::BufferBindingType::Storage { read_only: !binding.written },
                };
                let min_binding_size = binding.min_size.and_then(|size| wgpu::BufferSize::new(size.into()));
                let (buffer, offset) = self.buffer(gpu, binding)?;
                let resource = Resource::Buffer(buffer, offset.into(), min_binding_size);
                Ok((BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size }, resource))
            }
            (Some(Handle::Texture(needed)), Some(slot)) => self.texture(gpu, binding, needed, slot, rendered),
            (Some(Handle::Sampler(needed)), Some(slot)) => {
                let given = self.arguments.samplers.get(&slot).copied();
                let given = given.or_else(|| may_be_unset(binding).then(Default::default));
                sampler(needed.compares, gpu.sampler(given.ok_or_else(|| unbound(binding))?, needed.compares))
            }
            (Some(Handle::StaticSampler(state)), _) => sampler(state.compare_op.is_some(), gpu.static_sampler(state)),
            _ => Err(unbound(binding)),
        }
    }

    /// Where the range of a slot starts.
    fn range_start(&self, slot: u32) -> Option<Place> {
        let place = self.arguments.slot(slot)?;
        let has_offset = |binding: &Binding| binding.slot == Some(slot) && offset_at(binding).is_some();
        Some(if self.reflection.bindings.iter().any(has_offset) { Place { offset: 0, ..place } } else { place })
    }

    fn buffer(&self, gpu: &Gpu, binding: &Binding) -> Result<(wgpu::Buffer, u32), Error> {
        let fresh = |bytes: &[u8]| Ok((gpu.buffer(bytes, ANY_BUFFER), 0));
        let attributes = self.reflection.stage_in.iter().flat_map(|stage_in| &stage_in.attributes);
        let attribute = attributes.filter(|attribute| attribute.name == binding.name).map(|it| it.location).next();
        let slot = match (binding.slot, attribute) {
            (Some(binding::ADDRESS_TABLE), _) => {
                let starts: Vec<_> = (0..binding::ADDRESS_TABLE).map(|slot| self.range_start(slot)).collect();
                let first_like = |start| starts.iter().position(|other| other == start).unwrap_or(0) as u64;
                let id = |start| if Option::is_some(start) { first_like(start) + 1 } else { 0 };
                return fresh(&to_bytes(&starts.iter().map(id).collect::<Vec<_>>()));
            }
            (Some(slot), _) => slot,
            (None, _) if binding.descriptor == DescriptorType::UniformBuffer => return fresh(&self.pushed),
            (None, Some(location)) => binding::FIRST_ATTRIBUTE + location,
            (None, None) => binding::INDICES,
        };
        let Some(Place { buffer, offset }) = self.range_start(slot) else {
            return fresh(&vec![POISON; PLACEHOLDER.len().max(binding.min_size.unwrap_or(0) as usize)]);
        };
        let limits = gpu.device.limits();
        let alignment = match binding.descriptor {
            DescriptorType::UniformBuffer => limits.min_uniform_buffer_offset_alignment,
            _ => limits.min_storage_buffer_offset_alignment,
        };
        if offset % 16 != 0 {
            return Err(LaunchError::Misaligned(slot).into());
        } else if offset % alignment != 0 {
            return Err(lacks(format_args!("bindings at an offset of {offset}")));
        }
        Ok((self.buffers[&buffer].clone(), offset))
    }

    fn texture(
        &mut self,
        gpu: &Gpu,
        binding: &Binding,
        needed: &reflect::Texture,
        slot: u32,
        rendered: &[wgpu::Texture],
    ) -> Result<(BindingType, Resource), Error> {
        let is_storage = binding.descriptor == DescriptorType::StorageImage;
        let texture = match self.arguments.rendered.get(&slot) {
            Some(&target) => rendered.get(target).ok_or_else(|| unbound(binding))?.clone(),
            None => {
                let given = self.arguments.textures.get(&slot).map(Cow::Borrowed);
                let given = given.or_else(|| may_be_unset(binding).then(|| Cow::Owned(placeholder(needed))));
                let usage = if is_storage { TextureUsages::STORAGE_BINDING } else { TextureUsages::TEXTURE_BINDING };
                gpu.texture(given.as_ref().ok_or_else(|| unbound(binding))?, usage)?
            }
        };
        let view_dimension = formats::view(needed.view)?;
        let ty = if is_storage {
            self.written.insert(slot, texture.clone());
            let access = match binding.access {
                Some(Access::Read) => wgpu::StorageTextureAccess::ReadOnly,
                Some(Access::Write) => wgpu::StorageTextureAccess::WriteOnly,
                _ => wgpu::StorageTextureAccess::ReadWrite,
            };
            BindingType::StorageTexture { access, format: texture.format(), view_dimension }
        } else {
            let sample_type = match needed.scalar {
                _ if needed.depth => TextureSampleType::Depth,
                ScalarType::I32 => TextureSampleType::Sint,
                ScalarType::U32 => TextureSampleType::Uint,
                _ => TextureSampleType::Float { filterable: binding.access == Some(Access::Filter) },
            };
            BindingType::Texture { sample_type, view_dimension, multisampled: needed.multisampled }
        };
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(view_dimension),
            aspect: if texture.format().has_depth_aspect() { TextureAspect::DepthOnly } else { TextureAspect::All },
            mip_level_count: is_storage.then_some(1),
            ..Default::default()
        });
        Ok((ty, Resource::View(view)))
    }

    /// The values of the module's overrides, by their keys. `others` are ids and values that the draw decides.
    pub fn overrides(&self, others: &[(u32, u32)]) -> Result<Vec<(String, f64)>, Error> {
        let Self { reflection, arguments, .. } = self;
        let mut words = others.to_vec();
        words.push((id::INDEX_BYTES, arguments.index_bytes));
        for (&location, layout) in &arguments.layouts {
            let first = override_id::FIRST_ATTRIBUTE + id::PER_ATTRIBUTE * location;
            words.extend((first..).zip([layout.format as u32, layout.offset, layout.stride, layout.step as u32]));
        }
        for (&slot, texture) in arguments.textures.range(..binding::FIRST_SAMPLER - binding::FIRST_TEXTURE) {
            words.push((override_id::FIRST_ALPHA_FLAG + slot, (!texture.format.has_alpha()).into()));
            let faces = if texture.shape == reflect::ViewType::CubeArray { 6 } else { 1 };
            words.push((override_id::FIRST_LAYER_COUNT + slot, texture.layers / faces));
        }
        let mut values: Vec<(u32, f64)> = words.into_iter().map(|(id, word)| (id, word.into())).collect();
        for constant in &reflection.constants {
            if let Some(value) = arguments.constants.get(&constant.index) {
                define(constant, value, &mut values).ok_or_else(|| LaunchError::Constant(constant.name.clone()))?;
            }
        }
        let declared = reflection.wgpu.as_ref().map_or(&[][..], |wgpu| &wgpu.overrides);
        Ok(values
            .into_iter()
            .filter(|(id, _)| declared.contains(id))
            .map(|(id, value)| (id.to_string(), value))
            .collect())
    }

    pub fn outcome(&self, gpu: &Gpu) -> Result<Outcome, Error> {
        let mut outcome = Outcome::default();
        for (&number, buffer) in &self.buffers {
            let mut bytes = gpu.read(buffer)?;
            bytes.truncate(self.arguments.buffers[&number].len());
            outcome.buffers.insert(number, bytes);
        }
        for (&slot, texture) in &self.written {
            outcome.textures.insert(slot, gpu.texels(texture, TextureAspect::All)?);
        }
        Ok(outcome)
    }
}

/// The overrides as a pipeline takes them.
pub(super) fn borrowed(overrides: &[(String, f64)]) -> Vec<(&str, f64)> {
    overrides.iter().map(|(key, value)| (key.as_str(), *value)).collect()
}

/// `None` when the value does not fit.
fn define(constant: &Constant, value: &ConstantValue, values: &mut Vec<(u32, f64)>) -> Option<()> {
    let components = match value {
        ConstantValue::Unset => return Some(()),
        ConstantValue::Vector(components) => components.as_slice(),
        scalar => std::slice::from_ref(scalar),
    };
    let first = id::FIRST_FUNCTION_CONSTANT + id::PER_FUNCTION_CONSTANT * constant.index;
    let is_float = matches!(constant.scalar, ScalarType::F16 | ScalarType::BF16 | ScalarType::F32);
    for (id, component) in (first..).zip(components) {
        let value = match *component {
            ConstantValue::Float(value) if is_float => value,
            ConstantValue::Integer(value) if is_float => value as f64,
            ConstantValue::Integer(value) => (value as u32).into(),
            ConstantValue::Bool(value) if constant.scalar == ScalarType::Bool => u32::from(value).into(),
            _ => return None,
        };
        values.push((id, value));
    }
    values.push((first + id::PER_FUNCTION_CONSTANT - 1, 1.0));
    (components.len() == constant.components as usize).then_some(())
}

fn offset_at(binding: &Binding) -> Option<u32> {
    binding.buffer.as_ref()?.offset_at
}

/// Metal lets a host leave an element of an array unset too.
fn may_be_unset(binding: &Binding) -> bool {
    binding.optional || binding.name.ends_with(']')
}

fn unbound(binding: &Binding) -> Error {
    LaunchError::Unbound(binding.name.clone()).into()
}
