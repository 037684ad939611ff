//! Draws.

use std::num::NonZeroU32;

use m2v_core::Shader;
use wgpu::{BufferUsages, Features, LoadOp, Operations, StoreOp, TextureAspect, TextureFormat, TextureUsages};

use super::bind::{Bound, borrowed};
use super::{Adapter, Gpu, formats, lacks};
use crate::device::numbers::id;
use crate::device::pipeline::check_stages;
use crate::device::{Blend, Draw, Error, LaunchError, Pass, Picture, Primitive, Texture, from_bytes, to_bytes};

const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32FloatStencil8;
const TARGET: TextureUsages = TextureUsages::RENDER_ATTACHMENT.union(TextureUsages::TEXTURE_BINDING);

/// What a pass has left on the device.
struct Drawn<'a> {
    stages: Vec<Bound<'a>>,
    colours: Vec<wgpu::Texture>,
    /// For each colour, the texture of one sample that holds the result.
    resolved: Vec<wgpu::Texture>,
    depth: Option<wgpu::Texture>,
}

pub fn draw(adapter: &Adapter, passes: &[Pass]) -> Result<Picture, Error> {
    let mut features = Features::empty();
    for Pass { draw, .. } in passes {
        let has_samples = draw.targets.iter().any(|target| target.samples > 1);
        features |= [
            (draw.depth.is_some(), Features::DEPTH32FLOAT_STENCIL8),
            (draw.blend != Blend::Off, Features::FLOAT32_BLENDABLE),
            (draw.amplification > 0, Features::MULTIVIEW),
            (has_samples, Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES),
        ]
        .into_iter()
        .filter_map(|(is_needed, feature)| is_needed.then_some(feature))
        .fold(Features::empty(), Features::union);
    }
    let stages: Vec<_> = passes.iter().flat_map(Pass::stages).collect();
    adapter.with_gpu(&stages, features, |gpu| {
        let mut last: Option<Drawn> = None;
        for pass in passes {
            let rendered: Vec<_> =
                last.into_iter().flat_map(|last| last.colours.into_iter().chain(last.depth)).collect();
            last = Some(draw_pass(gpu, pass, &rendered)?);
        }
        last.map_or(Ok(Picture::default()), |last| last.picture(gpu))
    })
}

impl Drawn<'_> {
    fn picture(&self, gpu: &Gpu) -> Result<Picture, Error> {
        let mut picture = Picture::default();
        for target in &self.resolved {
            picture.targets.push(gpu.texels(target, TextureAspect::All)?);
        }
        if let Some(depth) = self.depth.as_ref().filter(|depth| depth.sample_count() == 1) {
            picture.depth = from_bytes(&gpu.texels(depth, TextureAspect::DepthOnly)?);
            picture.stencil = gpu.texels(depth, TextureAspect::StencilOnly)?;
        }
        for (bound, outcome) in self.stages.iter().zip([&mut picture.vertex, &mut picture.fragment]) {
            *outcome = bound.outcome(gpu)?;
        }
        Ok(picture)
    }
}

fn draw_pass<'a>(gpu: &Gpu, pass: &Pass<'a>, rendered: &[wgpu::Texture]) -> Result<Drawn<'a>, Error> {
    let draw = pass.draw;
    check_stages(pass)?;
    let first = draw.targets.first().ok_or_else(|| LaunchError::Unbound("color(0)".into()))?;
    if draw.viewports.len() > 1 || first.layers != draw.amplification.max(1) {
        return Err(lacks("several viewports, or layers that are no views"));
    }
    let mut drawn = Drawn { stages: Vec::new(), colours: Vec::new(), resolved: Vec::new(), depth: None };
    let mut groups = Vec::new();
    for stage in pass.stages() {
        let mut bound = Bound::upload(gpu, &stage.shader.reflection, stage.arguments, &[])?;
        groups.push(bound.group(gpu, rendered)?);
        drawn.stages.push(bound);
    }
    for target in &draw.targets {
        let colour = gpu.texture(target, TARGET)?;
        let single = || gpu.blank(&Texture { samples: 1, ..target.clone() }, colour.format(), TARGET);
        drawn.resolved.push(if target.samples > 1 { single() } else { colour.clone() });
        drawn.colours.push(colour);
    }
    drawn.depth = draw.depth.map(|_| gpu.blank(first, DEPTH_FORMAT, TARGET));
    let layouts: Vec<_> = groups.iter().map(|(layout, _)| Some(layout)).collect();
    let pipeline = pipeline(gpu, pass, &drawn, &layouts)?;

    let view = |texture: &wgpu::Texture| texture.create_view(&Default::default());
    let views: Vec<_> = drawn.colours.iter().zip(&drawn.resolved).map(|(all, one)| (view(all), view(one))).collect();
    let colours = views.iter().map(|(view, resolved)| {
        let ops = Operations { load: LoadOp::Load, store: StoreOp::Store };
        let resolve_target = (first.samples > 1).then_some(resolved);
        Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })
    });
    let depth_view = drawn.depth.as_ref().map(view);
    let descriptor = wgpu::RenderPassDescriptor {
        color_attachments: &if pass.fragment.is_some() { colours.collect() } else { Vec::new() },
        depth_stencil_attachment: depth_view.as_ref().zip(draw.depth).map(|(view, test)| {
            let depth_ops = Some(Operations { load: LoadOp::Clear(test.initial), store: StoreOp::Store });
            wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: Some(Default::default()) }
        }),
        multiview_mask: view_mask(draw),
        ..Default::default()
    };
    gpu.submit(|encoder| {
        let mut recording = encoder.begin_render_pass(&descriptor);
        recording.set_pipeline(&pipeline);
        for (set, (_, group)) in (0..).zip(&groups) {
            recording.set_bind_group(set, group, &[]);
        }
        record_draw(gpu, &mut recording, draw);
    });
    Ok(drawn)
}

fn view_mask(draw: &Draw) -> Option<NonZeroU32> {
    NonZeroU32::new(!u32::MAX.unbounded_shl(draw.amplification))
}

fn record_draw(gpu: &Gpu, pass: &mut wgpu::RenderPass, draw: &Draw) {
    pass.set_stencil_reference(1);
    if let [[x, y, width, height]] = draw.viewports[..] {
        pass.set_viewport(x, y, width, height, 0.0, 1.0);
    }
    if !draw.vertex_data.is_empty() {
        pass.set_vertex_buffer(0, gpu.buffer(&draw.vertex_data, BufferUsages::VERTEX).slice(..));
    }
    if draw.indices.is_empty() {
        return pass.draw(draw.vertices.clone(), draw.instances.clone());
    }
    let indices = gpu.buffer(&to_bytes(&draw.indices), BufferUsages::INDEX);
    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint16);
    pass.draw_indexed(0..draw.indices.len() as u32, draw.vertices.start as i32, draw.instances.clone());
}

fn pipeline(
    gpu: &Gpu,
    pass: &Pass,
    drawn: &Drawn,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
) -> Result<wgpu::RenderPipeline, Error> {
    let draw = pass.draw;
    let of_draw = [
        (id::AMPLIFICATION_COUNT, draw.amplification),
        (id::AMPLIFICATION_DRAW, draw.amplification_id.map_or(0, |id| id + 1)),
    ];
    let overrides: Vec<_> = drawn.stages.iter().map(|bound| bound.overrides(&of_draw)).collect::<Result<_, _>>()?;
    let overrides: Vec<_> = overrides.iter().map(|overrides| borrowed(overrides)).collect();
    let options =
        |stage: usize| wgpu::PipelineCompilationOptions { constants: &overrides[stage], ..Default::default() };
    let attributes = &attributes(draw, pass.vertex)?;
    let vertices =
        wgpu::VertexBufferLayout { array_stride: draw.stride.into(), step_mode: Default::default(), attributes };
    let targets = &targets(draw, pass.fragment)?;
    let fragment_module = pass.fragment.map(|fragment| gpu.module(fragment));
    let layout = wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
    Ok(gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&gpu.device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState {
            module: &gpu.module(pass.vertex),
            entry_point: Some("main"),
            compilation_options: options(0),
            buffers: &Vec::from_iter((!attributes.is_empty()).then_some(Some(vertices))),
        },
        primitive: primitive(draw),
        depth_stencil: draw.depth.map(|test| {
            let face = wgpu::StencilFaceState { pass_op: wgpu::StencilOperation::Replace, ..Default::default() };
            wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(true),
                depth_compare: Some(formats::comparison(test.compare as i32)),
                stencil: wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0xff },
                bias: Default::default(),
            }
        }),
        multisample: wgpu::MultisampleState { count: draw.targets[0].samples, ..Default::default() },
        fragment: fragment_module.as_ref().map(|module| wgpu::FragmentState {
            module,
            entry_point: Some("main"),
            compilation_options: options(1),
            targets,
        }),
        multiview_mask: view_mask(draw),
        cache: None,
    }))
}

fn primitive(draw: &Draw) -> wgpu::PrimitiveState {
    let topology = match draw.primitive {
        Primitive::Points => wgpu::PrimitiveTopology::PointList,
        Primitive::Lines => wgpu::PrimitiveTopology::LineList,
        Primitive::LineStrip => wgpu::PrimitiveTopology::LineStrip,
        Primitive::Triangles => wgpu::PrimitiveTopology::TriangleList,
        Primitive::TriangleStrip => wgpu::PrimitiveTopology::TriangleStrip,
    };
    wgpu::PrimitiveState {
        topology,
        strip_index_format: (topology.is_strip() && !draw.indices.is_empty()).then_some(wgpu::IndexFormat::Uint16),
        front_face: wgpu::FrontFace::Cw,
        cull_mode: draw.cull_back.then_some(wgpu::Face::Back),
        ..Default::default()
    }
}

fn attributes(draw: &Draw, vertex: &Shader) -> Result<Vec<wgpu::VertexAttribute>, Error> {
    let mut attributes = Vec::new();
    for attribute in vertex.reflection.graphics.iter().flat_map(|graphics| &graphics.attributes) {
        let given = draw.attributes.get(&attribute.location).filter(|_| !draw.vertex_data.is_empty());
        let &(format, offset) = given.ok_or_else(|| LaunchError::Unbound(attribute.name.clone()))?;
        let format = formats::attribute(format)?;
        attributes.push(wgpu::VertexAttribute { format, offset: offset.into(), shader_location: attribute.location });
    }
    Ok(attributes)
}

fn targets(draw: &Draw, fragment: Option<&Shader>) -> Result<Vec<Option<wgpu::ColorTargetState>>, Error> {
    let kept = if draw.blend == Blend::DualSource { wgpu::BlendFactor::Src1 } else { wgpu::BlendFactor::One };
    let sum = wgpu::BlendComponent { dst_factor: kept, ..wgpu::BlendComponent::REPLACE };
    let blend = (draw.blend != Blend::Off).then_some(wgpu::BlendState { color: sum, alpha: sum });
    let outputs = fragment.and_then(|shader| shader.reflection.graphics.as_ref()).map_or(&[][..], |it| &it.targets);
    let mut targets = Vec::new();
    for (location, target) in (0..).zip(&draw.targets) {
        let format = formats::texture(target.format)?;
        let output = outputs.iter().find(|output| output.location == location);
        if output.is_some_and(|output| output.components < format.components().into()) {
            return Err(lacks("targets with more channels than the function gives"));
        }
        let write_mask = if output.is_some() { wgpu::ColorWrites::ALL } else { wgpu::ColorWrites::empty() };
        targets.push(Some(wgpu::ColorTargetState { format, blend: blend.filter(|_| output.is_some()), write_mask }));
    }
    Ok(targets)
}
