//! Runs the Metal kernel of `shaders/blas.metal` on Vulkan, and checks its result.

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/metal2vulkan.rs"));
}
m2v_host::adopt!(shaders);

use example_host::{Gpu, Result};
use m2v_host::{Kernels, Scratch};
use shaders::blas::saxpy;
use shaders::blas::types::Params;

/// No multiple of the threadgroup's size, and the kernel has no bounds check: as in Metal, it needs none.
const COUNT: u32 = 1000;

fn main() -> Result<()> {
    println!("build.rs translated the kernel `{}` to {} words of SPIR-V:", saxpy::SHADER.name, saxpy::SPIRV.len());
    for binding in saxpy::SHADER.bindings {
        println!("  set {} binding {}: {}", binding.set, binding.binding, binding.name);
    }
    let Some(gpu) = Gpu::open([&saxpy::SHADER])? else { return Ok(()) };
    // SAFETY: the device was opened with these needs, and is dropped after the kernels and the scratch.
    let mut kernels = unsafe { Kernels::new(&gpu.device, &gpu.needs) };
    let mut scratch = Scratch::new(&kernels);

    // `y` is longer than the grid, to show that the threads beyond it have no effect.
    let x: Vec<f32> = (0..COUNT).map(|i| i as f32).collect();
    let y = vec![0.5_f32; COUNT as usize + 24];
    let params = Params { scale: 2.0, bias: 0.25 };
    let (x_shared, y_shared) = (gpu.shared_buffer(&x)?, gpu.shared_buffer(&y)?);

    gpu.submit(|commands| {
        // SAFETY: `submit` is recording, and waits. The kernel stays within the buffers.
        let mut encoder = unsafe { kernels.encoder(commands, &mut scratch) };
        encoder
            .kernel(&saxpy::SHADER, saxpy::Constants { add_bias: true })?
            .buffer(0, x_shared.buffer, 0)
            .buffer(1, y_shared.buffer, 0)
            .bytes(saxpy::bindings::params, &params.to_bytes())
            .dispatch_threads([COUNT, 1, 1], [64, 1, 1])?;
        Ok(encoder.end())
    })?;

    let mut expected = y;
    for (y, x) in expected.iter_mut().zip(&x) {
        *y += params.scale * x + params.bias;
    }
    let result = y_shared.read();
    if let Some(i) = (0..expected.len()).find(|&i| result[i] != expected[i]) {
        return Err(format!("y[{i}] is {}, not {}", result[i], expected[i]).into());
    }
    println!("All {COUNT} results are right on {}: y = {:?}...", gpu.name, &result[..4]);
    Ok(())
}
