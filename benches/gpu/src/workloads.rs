//! Five kernels of MLX on large inputs, and GPUI's shadows on a large target.

use m2v_core::{ConstantKey, ConstantValue, Options, Shader, Translation};
use m2v_tests::published::Package;
use m2v_tests::{Grid, Launch, Pair, Random, corpus, options, to_bytes, try_translate_entry};
use m2v_verify::device::{Arguments, Draw, PixelFormat, Primitive, Texture};

use crate::twins::{Twin, twin};

const ROWS: u32 = 8192;
const WIDTH: u32 = 4096;

pub struct Kernel {
    pub entry: &'static str,
    pub twin: Twin,
    pub native: Shader,
    /// Present if it has SIMD operations.
    pub emulated: Option<Shader>,
    pub launch: Launch,
    /// The slot of the floats that it writes.
    pub output: u32,
}

pub fn library(name: &str) -> &'static [u8] {
    corpus::bytes(name).expect("scripts/setup has fetched the corpus")
}

/// In every form, with the launch's constants folded in.
pub fn translate(library: &[u8], entry: &str, launch: &Launch) -> Translation {
    let options = options(|options| {
        options.matrix_units = true;
        let given = launch.arguments.constants.iter();
        options.constants = given.map(|(&index, value)| (ConstantKey::Index(index), value.clone())).collect();
    });
    try_translate_entry(library, Some(entry), &options).expect("it translates")
}

fn kernel(twin: Twin, entry: &'static str, output: u32, launch: Launch) -> Kernel {
    let forms = translate(library("mlx/mlx"), entry, &launch);
    match forms.native {
        Some(native) => Kernel { entry, twin, native, emulated: Some(forms.shader), launch, output },
        None => Kernel { entry, twin, native: forms.shader, emulated: None, launch, output },
    }
}

/// Three of the kernels, each with its native form as it is built from MLX's headers.
pub fn from_source() -> [(Kernel, Shader); 3] {
    let package = Package::named("mlx").expect("scripts/setup has fetched the corpus");
    let [_, softmax, _, matrix_vector, matrix_product] = kernels();
    let own_unit = concat!(env!("CARGO_MANIFEST_DIR"), "/matrix_vector.metal");
    [(softmax, "softmax.metal"), (matrix_vector, own_unit), (matrix_product, "gemm.metal")].map(|(kernel, unit)| {
        let forms = translate(package.air(unit, kernel.entry).as_bytes(), kernel.entry, &kernel.launch);
        (kernel, forms.native.unwrap_or(forms.shader))
    })
}

pub fn kernels() -> [Kernel; 5] {
    let count = (ROWS * WIDTH) as usize;
    let a = Random::new(1).many(count, Random::normal);
    let (b, blank): (Vec<f32>, _) = (a.iter().rev().copied().collect(), vec![0f32; count]);
    let by_rows = Launch::line(ROWS * WIDTH / 4, WIDTH / 4).buffer(0, &a);

    let add = Launch::line(ROWS * WIDTH / 2, 512).buffer(0, &a).buffer(1, &b).buffer(2, &blank);
    let rms_norm = by_rows.clone().buffer(1, &b[..WIDTH as usize]).buffer(2, &blank).buffer(3, &[1e-5f32]);
    [
        kernel(twin!(add.comp), "vvn_Addfloat32", 2, add.buffer(3, &[ROWS * WIDTH])),
        kernel(twin!(softmax.comp), "block_softmax_float32", 1, by_rows.buffer(1, &blank).buffer(2, &[WIDTH])),
        kernel(twin!(rms_norm.comp), "rmsfloat32", 2, rms_norm.buffer(4, &[WIDTH]).buffer(5, &[1u32])),
        matrix_vector(&a, &b),
        matrix_product(&a[..count / 2], &b[..count / 2], &blank[..count / 2]),
    ]
}

fn matrix_vector(a: &[f32], b: &[f32]) -> Kernel {
    let (rows, columns) = (16384, 8192);
    let weights = Random::new(2).many(rows * columns / 16, Random::bits);
    let launch = Launch::new(Grid::Threads([32, rows as u32 / 4, 1]), [32, 2, 1])
        .buffer(0, &weights)
        .buffer(1, &a[..rows * columns / 64])
        .buffer(2, &b[..rows * columns / 64])
        .buffer(3, &a[..columns])
        .buffer(4, &vec![0f32; rows])
        .buffer(5, &[columns as u32])
        .buffer(6, &[rows as u32]);
    kernel(twin!(matrix_vector.comp), "affine_qmv_fast_float_gs_64_b_4_batch_0_pr_0_hgs_0_r_4", 4, launch)
}

fn matrix_product(a: &[f32], b: &[f32], blank: &[f32]) -> Kernel {
    let launch = gemm_launch(WIDTH).buffer(0, a).buffer(1, b).buffer(3, blank);
    kernel(twin!(matrix_product.comp), "steel_gemm_fused_nn_float32_float32_bm64_bn64_bk16_wm2_wn2", 3, launch)
}

/// MLX's product of two square matrices in tiles of 64, without the matrices.
pub fn gemm_launch(side: u32) -> Launch {
    let tiles = side / 64;
    let batch_strides = [0; 6];
    let swizzle = 0;
    let batch_dimensions = 1;
    let parameters = [&[side; 6][..], &[tiles; 2], &batch_strides, &[swizzle, side / 16, batch_dimensions, 0]];
    let launch = Launch::new(Grid::Threadgroups([tiles, tiles, 1]), [32, 2, 2]).buffer(4, &parameters.concat());
    // No batch and no addend, and every dimension a multiple of its tile's.
    with_flags(launch, &[(10, false), (100, false), (110, false), (200, true), (201, true), (202, true)])
}

pub fn with_flags(launch: Launch, constants: &[(u32, bool)]) -> Launch {
    constants.iter().fold(launch, |launch, &(index, value)| launch.constant(index, ConstantValue::Bool(value)))
}

/// Eight blurred boxes, each over most of a 1920 by 1080 target.
pub fn shadows() -> (Twin, Pair, Draw) {
    let [vertex, fragment] =
        ["shadow_vertex", "shadow_fragment"].map(|name| (library("gpui-toolkit/gpui"), Some(name)));
    let shadow = |index: u8| {
        let margin = 100.0 + 10.0 * f32::from(index);
        let mask = [0.0, 0.0, 1920.0, 1080.0];
        let color = [0.6, 1.0, 0.5, 1.0];
        let bounds = [margin, margin, 1920.0 - 2.0 * margin, 1080.0 - 2.0 * margin];
        let radii = [20.0, 40.0, 60.0, 80.0];
        let order = 0.0;
        let blur_radius = 24.0;
        let inset = [0.0; 2];
        to_bytes::<f32>(&[&[order, blur_radius][..], &bounds, &radii, &mask, &color, &bounds, &radii, &inset].concat())
    };
    let shadows: Vec<u8> = (0..8).flat_map(shadow).collect();
    let square = [0f32, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0];
    let mut draw = Draw::new(Primitive::Triangles, 6, Texture::plane(PixelFormat::Rgba8Unorm, 1920, 1080))
        .vertex(Arguments::default().buffer(0, &square).buffer(1, &shadows).buffer(2, &[1920u32, 1080]))
        .fragment(Arguments::default().buffer(1, &shadows));
    draw.instances = 0..8;
    (twin!(shadow.frag), Pair::from_files(vertex, fragment, &Options::default()), draw)
}
