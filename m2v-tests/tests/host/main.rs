//! `m2v-host` on the test device, with synchronization validation on. The generated code's way in is tested end to end.

mod arguments;
mod devices;
mod drawing;
mod hazards;
mod known;
mod mistakes;
mod textures;
mod through_wgpu;

use m2v_host::{Library, Shader};

/// Metal source, whose functions are translated with `buffer-offsets` when they are asked for.
fn library(source: &str) -> Library<'static> {
    let source = format!("#include <metal_stdlib>\nusing namespace metal;\n{source}");
    Library::from_source(&source, &Default::default()).unwrap()
}

/// The function `test`.
fn kernel(source: &str) -> Shader {
    library(source).shader("test").unwrap()
}

const COPY: &str = "kernel void test(device const uint* from, device uint* to, uint i [[thread_position_in_grid]]) { to[i] = from[i] + 1; }";
const ONE: [u32; 3] = [1; 3];
