//! One shader on a device: its module, the layout of its bind group, and its overrides.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use wgpu::{BindingType, BufferBindingType, SamplerBindingType, ShaderStages, StorageTextureAccess};

use super::arguments::Resource;
use super::{formats, needs};
use crate::description::{Binding, Form, Holds, Scalar, Slot, Stage, State, WgpuLayout};
use crate::error::{Error, ErrorKind, Result};
use crate::numbers::{self, ATTRIBUTE_LAYOUT_ID, DEFINED_COMPONENT, FIRST_HIGH_OVERRIDE, TEXTURE_LAYERS_ID};
use crate::shader::{Shader, Source};
use crate::specialization::{Values, first_id};

/// A shader's module and the layout of its bind group, for a host that makes pipelines and bind groups itself.
pub struct Module {
    pub(super) device: wgpu::Device,
    pub(super) limits: wgpu::Limits,
    pub(super) shader: Shader,
    module: wgpu::ShaderModule,
    entries: Vec<wgpu::BindGroupLayoutEntry>,
    layout: wgpu::BindGroupLayout,
    /// For each binding, once it is needed: its `constexpr` sampler, or what stands in for an argument that is not set.
    pub(super) spares: Vec<OnceLock<Resource>>,
}

impl Module {
    /// It fails if the device was not requested with what the shader needs.
    pub fn new(device: &wgpu::Device, shader: impl Source) -> Result<Self> {
        let shader = shader.shader();
        let fail = |kind| Error::from(kind).of(shader.name());
        let needs = needs::check(&shader, (device.features(), device.limits()), ErrorKind::NotEnabled)?;
        let form = &shader.forms()[0];
        let visibility = match shader.stage() {
            Stage::Kernel => ShaderStages::COMPUTE,
            Stage::Vertex => ShaderStages::VERTEX,
            Stage::Fragment => ShaderStages::FRAGMENT,
            other => return Err(fail(ErrorKind::WrongStage(other))),
        };
        let entries = form.bindings.iter().zip(&needs.layouts).map(|(binding, layout)| {
            let ty = binding_type(binding, layout)?;
            Some(wgpu::BindGroupLayoutEntry { binding: binding.binding, visibility, ty, count: None })
        });
        let entries: Vec<_> = entries.collect::<Option<_>>().ok_or_else(|| fail(ErrorKind::WrongTarget))?;
        let label = Some(shader.name());
        let source = wgpu::ShaderSource::SpirV((&*form.words).into());
        Ok(Self {
            device: device.clone(),
            limits: device.limits(),
            module: device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            layout: device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries }),
            spares: entries.iter().map(|_| OnceLock::new()).collect(),
            entries,
            shader,
        })
    }

    /// The module. Its entry point is `main`.
    pub fn module(&self) -> &wgpu::ShaderModule {
        &self.module
    }

    /// The layout of its bind group, which is group 1 for a fragment function and otherwise group 0.
    pub fn layout(&self) -> &wgpu::BindGroupLayout {
        &self.layout
    }

    /// The entries of that layout, in the order of the form's bindings.
    pub fn entries(&self) -> &[wgpu::BindGroupLayoutEntry] {
        &self.entries
    }

    /// What it was made from.
    pub fn form(&self) -> &Form {
        &self.shader.forms()[0]
    }

    fn override_ids(&self) -> &[u32] {
        self.form().wgpu.as_ref().map_or(&[], |needs| &needs.overrides)
    }

    /// The `n` of each array `texture(n)` whose number of layers the module must be told.
    pub(super) fn layered_textures(&self) -> impl Iterator<Item = u32> {
        let slots = self.form().bindings.iter().filter_map(|binding| binding.slot);
        let indices = slots.filter_map(|slot| if let Slot::Texture(index) = slot { Some(index) } else { None });
        indices.filter(|index| self.override_ids().contains(&override_id(TEXTURE_LAYERS_ID + index)))
    }

    /// How many of wgpu's layers make one of Metal's in `texture(index)`.
    pub(super) fn faces_of(&self, index: u32) -> u32 {
        let is_of_cubes = |binding: &Binding| {
            binding.slot == Some(Slot::Texture(index))
                && matches!(binding.holds, Holds::Texture(it) if formats::view_dimension(&it) == Some(wgpu::TextureViewDimension::CubeArray))
        };
        if self.form().bindings.iter().any(is_of_cubes) { 6 } else { 1 }
    }

    /// Checks that the values tell the module all that it needs, and gives them as a pipeline takes them.
    pub(super) fn overrides(&self, values: &Values) -> Result<Vec<(&'static str, f64)>> {
        let form = self.form();
        values.check_state(form)?;
        if let Some(index) = self.layered_textures().find(|index| values.get(TEXTURE_LAYERS_ID + index).is_none()) {
            return Err(ErrorKind::MissingState(State::TextureLayers(index)).into());
        }
        form.threadgroups.as_ref().map(|groups| groups.threads_in(values)).transpose()?;
        let floats = form.constants.iter().filter(|it| matches!(it.scalar, Scalar::F16 | Scalar::BF16 | Scalar::F32));
        let is_float = |id| floats.clone().any(|it| (first_id(it)..first_id(it) + DEFINED_COMPONENT).contains(&id));
        let declared = values.0.iter().filter(|entry| self.override_ids().contains(&override_id(entry.id)));
        let value = |id| if is_float(id) { f32::from_bits(values.word(id)).into() } else { values.word(id).into() };
        Ok(declared.map(|entry| (key(override_id(entry.id)), value(entry.id))).collect())
    }
}

/// An override's id has 16 bits.
fn override_id(id: u32) -> u32 {
    id.checked_sub(ATTRIBUTE_LAYOUT_ID).map_or(id, |past| FIRST_HIGH_OVERRIDE + past)
}

/// An id as text. wgpu borrows its keys, and there are few ids, so each is made once and kept.
fn key(id: u32) -> &'static str {
    static KEYS: Mutex<BTreeMap<u32, &str>> = Mutex::new(BTreeMap::new());
    KEYS.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert_with(|| id.to_string().leak())
}

fn binding_type(binding: &Binding, layout: &WgpuLayout) -> Option<BindingType> {
    let filters = layout.access == Some("filter");
    let sampler = |compares| match (compares, filters) {
        (true, _) => BindingType::Sampler(SamplerBindingType::Comparison),
        (_, true) => BindingType::Sampler(SamplerBindingType::Filtering),
        _ => BindingType::Sampler(SamplerBindingType::NonFiltering),
    };
    Some(match (binding.holds, layout.format) {
        (Holds::Buffer(_), _) => BindingType::Buffer {
            ty: match binding.descriptor_type {
                numbers::STORAGE_BUFFER => BufferBindingType::Storage { read_only: !binding.written },
                _ => BufferBindingType::Uniform,
            },
            has_dynamic_offset: false,
            min_binding_size: layout.min_size.and_then(|size| wgpu::BufferSize::new(size.into())),
        },
        (Holds::Texture(texture), Some(format)) if binding.descriptor_type == numbers::STORAGE_IMAGE => {
            let access = match layout.access? {
                "read" => StorageTextureAccess::ReadOnly,
                "write" => StorageTextureAccess::WriteOnly,
                _ => StorageTextureAccess::ReadWrite,
            };
            let (format, view_dimension) = (formats::storage_format(format)?, formats::view_dimension(&texture)?);
            BindingType::StorageTexture { access, format, view_dimension }
        }
        (Holds::Texture(texture), _) => BindingType::Texture {
            sample_type: formats::sample_type(&texture, filters),
            view_dimension: formats::view_dimension(&texture)?,
            multisampled: texture.multisampled,
        },
        (Holds::Sampler { compares }, _) => sampler(compares),
        (Holds::StaticSampler(state), _) => sampler(state.compare_op.is_some()),
        _ => return None,
    })
}
