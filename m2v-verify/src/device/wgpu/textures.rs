//! Makes, fills and reads textures, and makes samplers.

use m2v_core::ir::{
    Argument, AttributeSource, Body, BuiltInOutput, DeclaredType, Entry, Function, Interface, Module, Number,
    NumericType, Role, Symbol, Terminator, Type,
};
use m2v_core::reflect::{SamplerState, ScalarType, Stage, ViewType};
use m2v_core::{Api, Library, Options, Shader};
use wgpu::{Extent3d, TextureAspect, TextureDimension, TextureFormat, TextureUsages};

use super::{Gpu, formats, lacks};
use crate::device::{Error, Filter, Sampler, Texture, from_bytes, image, to_bytes};

impl Gpu {
    /// A texture of zeros with the size of `like`.
    pub(super) fn blank(&self, like: &Texture, format: TextureFormat, mut usage: TextureUsages) -> wgpu::Texture {
        let dimension = match like.shape {
            ViewType::D1 => TextureDimension::D1,
            ViewType::D3 => TextureDimension::D3,
            _ => TextureDimension::D2,
        };
        if like.samples > 1 || format.has_depth_aspect() {
            usage |= TextureUsages::RENDER_ATTACHMENT;
        }
        if like.samples == 1 {
            usage |= TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        }
        let [width, height, depth] = like.size;
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: Extent3d { width, height, depth_or_array_layers: depth * like.layers },
            mip_level_count: like.levels,
            sample_count: like.samples,
            dimension,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    pub(super) fn texture(&self, given: &Texture, usage: TextureUsages) -> Result<wgpu::Texture, Error> {
        if given.shape == ViewType::D1 && given.levels > 1 {
            return Err(lacks("1D textures with mipmaps"));
        }
        let bytes = image::contents(given)?;
        let texture = self.blank(given, formats::texture(given.format)?, usage);
        for level in (0..given.levels).filter(|_| given.samples == 1) {
            let bytes = &bytes[given.level_start(level)..given.level_start(level + 1)];
            let size = texture.size().mip_level_size(level, texture.dimension());
            if texture.format().has_depth_aspect() {
                self.draw_depths(&texture, level, size, &from_bytes(bytes));
                continue;
            }
            let place = wgpu::TexelCopyTextureInfo { mip_level: level, ..texture.as_image_copy() };
            let bytes_per_row = Some(size.width * given.format.size() as u32);
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: Some(size.height) };
            self.queue.write_texture(place, bytes, layout, size);
        }
        Ok(texture)
    }

    /// WebGPU copies no floats into a depth texture, so each texel is drawn as a point.
    fn draw_depths(&self, texture: &wgpu::Texture, level: u32, size: Extent3d, depths: &[f32]) {
        let centre = |index: u32, count: u32| (2 * (index % count) + 1) as f32 / count as f32 - 1.0;
        let point = |(index, &depth): (u32, &f32)| {
            [centre(index, size.width), -centre(index / size.width, size.height), depth, 1.0]
        };
        let points: Vec<f32> = (0..).zip(depths).flat_map(point).collect();
        let points = self.buffer(&to_bytes(&points), wgpu::BufferUsages::VERTEX);
        let attributes = &wgpu::vertex_attr_array![0 => Float32x4];
        let layout = wgpu::VertexBufferLayout { array_stride: 16, step_mode: Default::default(), attributes };
        let pipeline = self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module: &self.module(&position_copier()),
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[Some(layout)],
            },
            primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::PointList, ..Default::default() },
            depth_stencil: Some(wgpu::DepthStencilState {
                format: texture.format(),
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            fragment: None,
            multiview_mask: None,
            cache: None,
        });
        let area = size.width * size.height;
        for layer in 0..size.depth_or_array_layers {
            let view = &texture.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_mip_level: level,
                mip_level_count: Some(1),
                base_array_layer: layer,
                array_layer_count: Some(1),
                ..Default::default()
            });
            let depth_ops = Some(Default::default());
            let depth_stencil_attachment =
                Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None });
            self.submit(|encoder| {
                let descriptor = wgpu::RenderPassDescriptor { depth_stencil_attachment, ..Default::default() };
                let mut pass = encoder.begin_render_pass(&descriptor);
                pass.set_pipeline(&pipeline);
                pass.set_vertex_buffer(0, points.slice(..));
                pass.draw(layer * area..(layer + 1) * area, 0..1);
            });
        }
    }

    /// The texels of every level, without padding.
    pub(super) fn texels(&self, texture: &wgpu::Texture, aspect: TextureAspect) -> Result<Vec<u8>, Error> {
        let texel = texture.format().block_copy_size(Some(aspect)).ok_or_else(|| lacks("copies of this format"))?;
        let mut texels = Vec::new();
        for mip_level in 0..texture.mip_level_count() {
            let size = texture.size().mip_level_size(mip_level, texture.dimension());
            let row = size.width * texel;
            let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
            let rows = size.height * size.depth_or_array_layers;
            let padded = self.fetch(u64::from(stride) * u64::from(rows), |encoder, buffer| {
                let from = wgpu::TexelCopyTextureInfo { mip_level, aspect, ..texture.as_image_copy() };
                let rows_per_image = Some(size.height);
                let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image };
                encoder.copy_texture_to_buffer(from, wgpu::TexelCopyBufferInfo { buffer, layout }, size);
            })?;
            texels.extend(padded.chunks(stride as usize).flat_map(|padded| &padded[..row as usize]));
        }
        Ok(texels)
    }

    pub(super) fn sampler(&self, given: Sampler, compares: bool) -> wgpu::Sampler {
        let filter = |filter| i32::from(filter == Filter::Linear);
        let filters = [given.filter, given.filter, given.mip_filter].map(filter);
        let compare = compares.then_some(given.compare as i32);
        self.device.create_sampler(&describe_sampler(filters, [given.address as i32; 3], compare))
    }

    pub(super) fn static_sampler(&self, state: &SamplerState) -> wgpu::Sampler {
        use wgpu::SamplerBorderColor::*;
        let filters = [state.mag_filter, state.min_filter, state.mipmap_mode];
        let plain = describe_sampler(filters, state.address_modes, state.compare_op);
        let border = [TransparentBlack, OpaqueBlack, OpaqueWhite][state.border_color as usize / 2];
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            lod_min_clamp: state.min_lod,
            lod_max_clamp: state.max_lod,
            anisotropy_clamp: state.max_anisotropy.map_or(1, |most| most as u16),
            border_color: plain.border_color.map(|_| border),
            ..plain
        })
    }
}

/// From Vulkan's numbers. The filters are for magnifying, minifying and mipmaps.
fn describe_sampler(filters: [i32; 3], modes: [i32; 3], compare: Option<i32>) -> wgpu::SamplerDescriptor<'static> {
    use wgpu::AddressMode::*;
    let filter = |raw| if raw == 0 { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
    let [u, v, w] = modes.map(|raw| [Repeat, MirrorRepeat, ClampToEdge, ClampToBorder][raw as usize]);
    wgpu::SamplerDescriptor {
        address_mode_u: u,
        address_mode_v: v,
        address_mode_w: w,
        mag_filter: filter(filters[0]),
        min_filter: filter(filters[1]),
        mipmap_filter: if filters[2] == 0 { wgpu::MipmapFilterMode::Nearest } else { wgpu::MipmapFilterMode::Linear },
        compare: compare.map(formats::comparison),
        border_color: [u, v, w].contains(&ClampToBorder).then_some(wgpu::SamplerBorderColor::TransparentBlack),
        ..Default::default()
    }
}

/// A vertex function whose position is its attribute 0.
fn position_copier() -> Shader {
    let ty = Type::F32.times(4);
    let mut f = Function::default();
    let position = f.add_param(Function::ENTRY, ty);
    f.blocks[Function::ENTRY].terminator = Terminator::Return(Some(position));
    let argument =
        |role| Argument::new("", role, DeclaredType::Numeric(NumericType { scalar: ScalarType::F32, lanes: 4 }));
    let mut interface = Interface::default();
    interface.inputs.push(argument(Role::Attribute { source: AttributeSource::Vertex, location: Number::Literal(0) }));
    interface.outputs.push(argument(Role::Output(BuiltInOutput::Position { is_invariant: false })));
    let mut module = Module::default();
    let function = module.functions.push(Symbol::new("copy".into(), vec![ty], ty, Body::Defined(f)));
    let entry =
        module.entries.push(Entry { name: "copy".into(), stage: Stage::Vertex, function, interface: Ok(interface) });
    let mut options = Options::default();
    options.api = Api::Wgpu;
    Library::translate_module(&module, entry, &options).expect("a copy translates").shader
}
