//! The example's modules suit every back end of wgpu, and its picture is the one that the shaders describe.

use crate::shaders::julia::LIBRARY;
use crate::{CANVAS_SIDE, PICTURE_SIDE};

#[test]
fn the_modules_need_no_feature_and_can_be_wgsl_and_hlsl() {
    assert_eq!(LIBRARY.shaders.len(), 3);
    for shader in LIBRARY.shaders {
        let needs = shader.wgpu.unwrap();
        assert_eq!((needs.features, needs.limits), (&[][..], &[][..]), "{}", shader.name);
        let (module, info) = m2v_tests::wgpu::compile(shader.spirv).unwrap();
        naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty()).unwrap();
        let (options, pipeline) = Default::default();
        naga::back::hlsl::Writer::new(String::new(), &options, &pipeline).write(&module, &info, None).unwrap();
    }
}

/// The kernel's red, at a texel of the canvas.
fn heat(texel: [f32; 2]) -> f32 {
    let [mut x, mut y] =
        texel.map(|at| ((at.clamp(0.0, CANVAS_SIDE as f32 - 1.0) + 0.5) / CANVAS_SIDE as f32 - 0.5) * 3.0);
    let mut step = 0;
    while step < 60 && x * x + y * y < 4.0 {
        (x, y, step) = (x * x - y * y - 0.62, 2.0 * x * y + 0.43, step + 1);
    }
    (step as f32 / 60.0).sqrt()
}

/// The red of a pixel of the picture, by undoing the vertex function.
fn red(pixel: u32) -> f32 {
    let [x, down] =
        [pixel % PICTURE_SIDE, pixel / PICTURE_SIDE].map(|at| 2.0 * (at as f32 + 0.5) / PICTURE_SIDE as f32 - 1.0);
    let up = (-1.4 * down - 0.15) / (0.8 + 0.35 * down);
    let across = x * (1.4 + 0.35 * up);
    if up.abs() > 1.0 || across.abs() > 1.0 {
        return 0.0;
    }
    let [u, v] = [across, -up].map(|at| (at + 1.0) / 2.0 * CANVAS_SIDE as f32 - 0.5);
    let mix = |at: f32, sample: &dyn Fn(f32) -> f32| {
        let share = at - at.floor();
        sample(at.floor()) * (1.0 - share) + sample(at.floor() + 1.0) * share
    };
    mix(v, &|v| mix(u, &|u| heat([u, v])))
}

#[test]
fn the_picture_is_right() {
    // This leads Vulkan to the test device, or says why there is none.
    let Some(_) = m2v_tests::device() else { return };
    let Some(adapter) = crate::find_adapter() else { return m2v_tests::cannot_run("wgpu finds no adapter") };
    let pixels = crate::render(&adapter).unwrap();
    let is_wrong = |(pixel, color): &(u32, &[u8])| (f32::from(color[0]) - 255.0 * red(*pixel)).abs() > 4.0;
    // The fractal's edge magnifies the last bits.
    let wrong = (0..).zip(pixels.chunks(4)).filter(is_wrong).count();
    assert!(wrong < pixels.len() / 4 / 200, "{wrong} pixels differ");
}
