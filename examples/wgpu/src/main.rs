//! Paints a fractal with a Metal kernel, draws it on a leaning square, and saves that as a PNG, all through wgpu.
//!
//! The argument names the picture; it is `julia.png` by default.

#![forbid(unsafe_code)]

#[cfg(test)]
mod tests;

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/metal2vulkan.rs"));
}
m2v_host::adopt!(shaders);

use std::fs::File;
use std::path::{Path, PathBuf};

use m2v_host::wgpu::{Kernels, Needs, VertexLayout};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureUsages};

use crate::shaders::julia::types::Fractal;
use crate::shaders::julia::{LIBRARY, paint, place, shade};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// No multiple of the threadgroup's side, and the kernel has no bounds check: as in Metal, it needs none.
const CANVAS_SIDE: u32 = 300;
/// Its rows fill a multiple of 256 bytes, as a copy needs.
const PICTURE_SIDE: u32 = 384;
/// The position and the texture coordinates of each corner. As in Metal, y is up.
const CORNERS: [[f32; 4]; 4] =
    [[-1.0, 1.0, 0.0, 0.0], [1.0, 1.0, 1.0, 0.0], [-1.0, -1.0, 0.0, 1.0], [1.0, -1.0, 1.0, 1.0]];

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).map_or_else(|| "julia.png".into(), PathBuf::from);
    let Some(adapter) = find_adapter() else {
        println!("Nothing was run: wgpu finds no adapter. Mesa's lavapipe needs no GPU.");
        return Ok(());
    };
    save(&path, &render(&adapter)?)?;
    println!("Drew {} on {}.", path.display(), adapter.get_info().name);
    Ok(())
}

fn find_adapter() -> Option<wgpu::Adapter> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    pollster::block_on(instance.request_adapter(&Default::default())).ok()
}

fn render(adapter: &wgpu::Adapter) -> Result<Vec<u8>> {
    let needs = Needs::of(adapter, LIBRARY.shaders)?;
    let (device, queue) = pollster::block_on(adapter.request_device(&needs.add_to(Default::default())))?;
    let mut kernels = Kernels::new(&device);
    let canvas = square(&device, CANVAS_SIDE, TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING);
    let picture = square(&device, PICTURE_SIDE, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC);
    let mut encoder = device.create_command_encoder(&Default::default());

    let fractal = Fractal { seed: [-0.62, 0.43], span: 3.0, ..Fractal::ZERO };
    kernels
        .kernel(&mut encoder.begin_compute_pass(&Default::default()), &paint::SHADER, paint::Constants { steps: 60 })?
        .texture("canvas", &canvas)
        .bytes("fractal", &fractal.to_bytes())
        .dispatch_threads([CANVAS_SIDE, CANVAS_SIDE, 1])?;

    let corners = VertexLayout::new(16).attribute(place::attributes::position, 0).attribute(place::attributes::uv, 8);
    let program =
        kernels.program().stage(&place::SHADER, ())?.stage(&shade::SHADER, ())?.vertex_buffer(corners).build()?;
    let pipeline = program.pipeline(&[Some(FORMAT.into())], |descriptor| {
        descriptor.primitive.topology = wgpu::PrimitiveTopology::TriangleStrip;
        descriptor.primitive.cull_mode = Some(wgpu::Face::Back);
    });
    let mut arguments = program.arguments();
    arguments.vertex.bytes("lean", &0.35_f32);
    arguments.fragment.texture("picture", &canvas);
    let groups = program.bind_groups(&arguments)?;
    let contents = &CORNERS.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    let vertices =
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage: BufferUsages::VERTEX });

    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view: &picture, depth_slice: None, resolve_target: None, ops })];
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
    pass.set_pipeline(&pipeline);
    groups.set(&mut pass);
    pass.set_vertex_buffer(0, vertices.slice(..));
    pass.draw(0..4, 0..1);
    drop(pass);

    let (size, usage) = (u64::from(4 * PICTURE_SIDE * PICTURE_SIDE), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let buffer = &device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * PICTURE_SIDE), ..Default::default() };
    let texture = picture.texture();
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    queue.submit([encoder.finish()]);
    // A failure shows when the range is asked for.
    buffer.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(buffer.get_mapped_range(..)?.to_vec())
}

fn square(device: &wgpu::Device, side: u32, usage: TextureUsages) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}

fn save(path: &Path, pixels: &[u8]) -> Result<()> {
    let mut encoder = png::Encoder::new(File::create(path)?, PICTURE_SIDE, PICTURE_SIDE);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}
