//! Draws a lit, textured, depth-tested scene with the Metal shaders in `shaders/`, and saves it as a PNG.
//!
//! The argument names the picture; it is `scene.png` by default.

mod pipeline;
mod target;
mod world;

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/metal2vulkan.rs"));
}
m2v_host::adopt!(shaders);

use std::fs::File;
use std::path::{Path, PathBuf};

use ash::vk;
use example_host::{Gpu, Result};
use m2v_host::{Kernels, Scratch};

use crate::shaders::rings::{place, shade};
use crate::target::Target;

const SIZE: vk::Extent2D = vk::Extent2D { width: 720, height: 440 };

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).map_or_else(|| "scene.png".into(), PathBuf::from);
    let stages = [&place::SHADER, &shade::SHADER];
    for shader in stages {
        println!("build.rs translated `{}` to {} words of SPIR-V.", shader.name, shader.spirv.len());
    }
    let Some(gpu) = Gpu::open(stages)? else { return Ok(()) };
    save(&path, &draw(&gpu)?)?;
    println!("Drew {} on {}.", path.display(), gpu.name);
    Ok(())
}

fn draw(gpu: &Gpu) -> Result<Vec<[u8; 4]>> {
    // SAFETY: the device was opened with these needs, and outlives this function.
    let kernels = unsafe { Kernels::new(&gpu.device, &gpu.needs) };
    let mut scratch = Scratch::new(&kernels);
    let program = kernels.program().stage(&place::SHADER, ())?.stage(&shade::SHADER, ())?.build()?;
    let target = Target::new(gpu, SIZE)?;
    let pipeline = pipeline::create(gpu, &program, &target, SIZE)?;

    let triangles = world::triangles();
    let vertices = gpu.shared_buffer(&triangles)?;
    let albedo = target::texture(gpu, world::TEXTURE_SIZE, &world::texels())?;
    let mut arguments = program.arguments();
    arguments.vertex.bytes(1, &world::camera(SIZE.width as f32 / SIZE.height as f32).to_bytes());
    arguments.fragment.bytes(0, &world::light().to_bytes()).texture(0, albedo);

    // SAFETY: `render` is recording a pass that suits the pipeline, and waits.
    target.render(gpu, |commands| unsafe {
        gpu.device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
        program.bind(commands, &mut scratch, &arguments)?;
        gpu.device.cmd_bind_vertex_buffers(commands, 0, &[vertices.buffer.handle()], &[0]);
        gpu.device.cmd_draw(commands, triangles.len() as u32, 1, 0, 0);
        Ok(())
    })
}

fn save(path: &Path, pixels: &[[u8; 4]]) -> Result<()> {
    let mut encoder = png::Encoder::new(File::create(path)?, SIZE.width, SIZE.height);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
