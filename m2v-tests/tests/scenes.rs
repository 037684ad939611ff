//! Seven scenes drawn with published shaders. Each colour is worked out from the shader and Metal's
//! rules; none was captured on Apple hardware.

use m2v_core::{ConstantKey, ConstantValue, Feature, Library, Linker, Options};
use m2v_host::Shader;
use m2v_tests::hosted::Rig;
use m2v_tests::published::Package;
use m2v_tests::{Pair, Variant, corpus, options, save_picture, to_bytes};
use m2v_verify::device::PixelFormat::{Rg32Float, Rgba8Unorm, Rgba32Float};
use m2v_verify::device::{Arguments, Draw, Filter, Primitive, Sampler, Texture};

const WIDTH: u32 = 64;
const HEIGHT: u32 = 48;
const CLEAR: [u8; 4] = [51, 51, 51, 255];

/// From pixels to clip space, by columns.
const ORTHO: [[f32; 4]; 4] =
    [[2.0 / 64.0, 0.0, 0.0, 0.0], [0.0, -2.0 / 48.0, 0.0, 0.0], [0.0; 4], [-1.0, 1.0, 0.0, 1.0]];
const UNIT_SQUARE: [[f32; 2]; 6] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
/// The corners of a strip, from top left to bottom right.
const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

const SDL: &str = "sdl3-src/SDL_shaders_metal_macos";
const GPUI: &str = "gpui-toolkit/gpui";
const IMPELLER: &str = "flet-desktop-0.80.5/impeller_entity";

/// Each library that is also compiled from its source, with the package and the unit.
const SOURCES: [(&str, &str, &str); 2] =
    [(SDL, "sdl3-src", "SDL/src/render/metal/SDL_shaders_metal.metal"), (GPUI, "gpui-toolkit", "shaders.metal")];

/// A pixel, and its colour.
type Probe = (u32, u32, [u8; 4]);

struct Scene {
    name: &'static str,
    /// The library and name of the vertex function, and of the fragment function.
    functions: [(&'static str, &'static str); 2],
    draw: Draw,
    /// For each channel. Linear filters need 2.
    tolerance: u8,
}

impl Scene {
    fn pair(&self, options: &Options) -> Option<Pair> {
        let [vertex, fragment] = self.functions.map(|(library, entry)| Some((corpus::bytes(library)?, Some(entry))));
        Some(Pair::from_files(vertex?, fragment?, options))
    }

    /// `None` also if the library's source is not published.
    fn pair_from_source(&self) -> Option<Pair> {
        let [vertex, fragment] = self.functions.map(|(library, entry)| {
            let (_, package, unit) = SOURCES.into_iter().find(|(built, ..)| *built == library)?;
            Some(Package::named(package)?.air(unit, entry))
        });
        Some(Pair::new(vertex?, fragment?, &Options::default()))
    }

    fn check_with(&self, options: &Options, probes: &[Probe]) {
        self.check_pair(self.pair(options), &format!("with {options:?}"), probes);
    }

    fn check_pair(&self, pair: Option<Pair>, origin: &str, probes: &[Probe]) {
        let Some(picture) = pair.and_then(|pair| pair.draw(&self.draw)) else { return };
        self.check_pixels(&picture.targets[0], origin, probes);
    }

    /// With the layouts and bindings of `m2v-host`, and each buffer at this offset.
    fn check_hosted(&self, offset: usize, probes: &[Probe]) {
        let Some(pair) = self.pair(&options(|options| options.buffer_offsets = offset != 0)) else { return };
        let stages = [&pair.vertex, &pair.fragment].map(Shader::from);
        let Some(rig) = Rig::open(&stages.each_ref()) else { return };
        let pixels = rig.draw(stages.each_ref(), &self.draw, offset).unwrap();
        self.check_pixels(&pixels, &format!("through m2v-host at offset {offset}"), probes);
    }

    fn check_pixels(&self, pixels: &[u8], origin: &str, probes: &[Probe]) {
        save_picture(self.name, WIDTH, pixels);
        let wrong = probes.iter().filter_map(|&(x, y, expected)| {
            let found = &pixels[(y * WIDTH + x) as usize * 4..][..4];
            let differs = found.iter().zip(expected).any(|(found, expected)| found.abs_diff(expected) > self.tolerance);
            differs.then(|| format!("({x}, {y}) is {found:?}, not {expected:?}"))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{} {origin}:\n{}", self.name, wrong.join("\n"));
    }

    fn check(&self, probes: &[Probe]) {
        for variant in [Variant::Default, Variant::Raw, Variant::Dispatch, Variant::Oldest, Variant::Only32Bit] {
            self.check_with(&variant.options(), probes);
        }
        self.check_with(&Variant::Wgpu.options(), probes);
        self.check_pair(self.pair_from_source(), "from source", probes);
        self.check_hosted(0, probes);
        self.check_hosted(268, probes);
    }
}

fn draw(primitive: Primitive, count: u32) -> Draw {
    let target = Texture::plane(Rgba8Unorm, WIDTH, HEIGHT).texels(&CLEAR.repeat((WIDTH * HEIGHT) as usize));
    Draw::new(primitive, count, target)
}

/// Red and green above blue and brown.
fn textured(filter: Filter) -> Arguments {
    let texels = [[255u8, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [200, 100, 40, 255]];
    let texture = Texture::plane(Rgba8Unorm, 2, 2).texels(texels.as_flattened());
    Arguments::default().texture(0, texture).sampler(0, Sampler::new(filter))
}

/// A struct of `size` bytes that are zero but for these fields, each at its offset.
fn record(size: usize, fields: &[(usize, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fields.iter().for_each(|(offset, field)| bytes[*offset..][..field.len()].copy_from_slice(field));
    bytes
}

fn floats(values: &[f32]) -> Vec<u8> {
    to_bytes(values)
}

/// The position of a corner of the square that most scenes cover.
fn on_target([u, v]: [f32; 2]) -> [f32; 2] {
    [8.0 + 32.0 * u, 4.0 + 32.0 * v]
}

fn sdl(draw: Draw, input_type: f32) -> Draw {
    let moved = [[1f32, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [8.0, 4.0, 0.0, 1.0]];
    let constants = record(48, &[(4, floats(&[1.0, input_type, 0.8])), (16, floats(&[0.5, 0.5, 2.0, 2.0]))]);
    draw.vertex(Arguments::default().buffer(2, ORTHO.as_flattened()).buffer(3, moved.as_flattened()))
        .fragment(textured(Filter::Nearest).buffer(0, &constants))
}

fn sdl_rectangle(name: &'static str, input_type: f32) -> Scene {
    let vertices = CORNERS.map(|[u, v]| [32.0 * u, 32.0 * v, 1.0, 1.0, 1.0, 1.0 - u / 2.0, u, v]);
    let draw =
        draw(Primitive::TriangleStrip, 4).attributes(&[Rg32Float, Rgba32Float, Rg32Float], vertices.as_flattened());
    Scene {
        name,
        functions: [(SDL, "SDL_Copy_vertex"), (SDL, "SDL_Copy_fragment")],
        draw: sdl(draw, input_type),
        tolerance: 1,
    }
}

/// The direction of y, the layout of matrices, attributes, and a texture with a separate sampler.
#[test]
fn sdl_draws_a_textured_rectangle() {
    let mut scene = sdl_rectangle("1a-sdl-rectangle", 1.0);
    let probes = [
        (8, 4, [204, 0, 0, 253]),
        (39, 4, [0, 204, 0, 129]),
        (8, 35, [0, 0, 204, 253]),
        (39, 35, [160, 80, 32, 129]),
        (23, 19, [204, 0, 0, 193]),
        (24, 20, [160, 80, 32, 189]),
        (7, 4, CLEAR),
        (8, 36, CLEAR),
        (20, 42, CLEAR),
    ];
    scene.check(&probes);
    // Both triangles run clockwise, which is Metal's front.
    scene.draw.cull_back = true;
    scene.check_with(&Options::default(), &probes);
}

#[test]
fn sdl_encodes_the_rectangle_as_srgb() {
    sdl_rectangle("1b-sdl-srgb", 2.0).check(&[
        (8, 4, [231, 0, 0, 253]),
        (39, 4, [0, 231, 0, 129]),
        (8, 35, [0, 0, 231, 253]),
        (39, 35, [208, 152, 99, 129]),
        (23, 19, [231, 0, 0, 193]),
        (24, 20, [208, 152, 99, 189]),
        (7, 4, CLEAR),
        (8, 36, CLEAR),
        (20, 42, CLEAR),
    ]);
}

/// The second input meets the first output, and an unread input has no producer.
#[test]
fn sdl_matches_varyings_by_name() {
    let vertices = [[0f32, 0.0, 1.0, 0.0, 0.0, 1.0], [48.0, 0.0, 0.0, 1.0, 0.0, 1.0], [0.0, 32.0, 0.0, 0.0, 1.0, 0.5]];
    let draw = sdl(draw(Primitive::Triangles, 3).attributes(&[Rg32Float, Rgba32Float], vertices.as_flattened()), 1.0);
    let functions = [(SDL, "SDL_Solid_vertex"), (SDL, "SDL_Solid_fragment")];
    Scene { name: "2-sdl-triangle", functions, draw, tolerance: 1 }.check(&[
        (8, 4, [199, 2, 3, 253]),
        (52, 4, [12, 189, 3, 253]),
        (8, 34, [7, 2, 194, 133]),
        (23, 14, [71, 66, 67, 213]),
        (40, 8, [37, 138, 29, 237]),
        (7, 4, CLEAR),
        (40, 30, CLEAR),
        (10, 42, CLEAR),
    ]);
}

/// Stages from two files, byte colours, indices and linear filtering.
#[test]
fn sokol_draws_an_imgui_rectangle() {
    let vertices =
        CORNERS.map(|corner| [floats(&on_target(corner)), floats(&corner), vec![255, 204, 102, 153]].concat());
    let mut draw = draw(Primitive::Triangles, 4)
        .attributes(&[Rg32Float, Rg32Float, Rgba8Unorm], &vertices.concat())
        .vertex(Arguments::default().buffer(0, &[64f32, 48.0]))
        .fragment(textured(Filter::Linear));
    draw.indices = vec![0, 1, 2, 2, 1, 3];
    let functions =
        [("rokol_ffi/simgui_vs_bytecode_metal_macos", "main0"), ("rokol_ffi/simgui_fs_bytecode_metal_macos", "main0")];
    Scene { name: "3-sokol-imgui", functions, draw, tolerance: 2 }.check(&[
        (9, 5, [255, 0, 0, 153]),
        (38, 5, [0, 204, 0, 153]),
        (9, 34, [0, 0, 102, 153]),
        (38, 34, [200, 80, 16, 153]),
        (23, 5, [135, 96, 0, 153]),
        (9, 27, [8, 0, 99, 153]),
        (20, 24, [84, 30, 61, 153]),
        (40, 5, CLEAR),
        (20, 42, CLEAR),
    ]);
}

fn gpui_vertex_arguments(instances: &[u8]) -> Arguments {
    Arguments::default().buffer(0, UNIT_SQUARE.as_flattened()).buffer(1, instances).buffer(2, &[WIDTH, HEIGHT])
}

/// A blue quad with round corners and a border, a masked green one, and a red checkerboard.
fn gpui_quads(name: &'static str, instances: std::ops::Range<u32>) -> Scene {
    let everything = [0.0, 0.0, 64.0, 48.0];
    let quad = |order: u32, bounds: [f32; 4], mask: [f32; 4], hsla: [f32; 4], rest: &[(usize, Vec<u8>)]| {
        let common = [(0, to_bytes(&[order])), (8, floats(&bounds)), (24, floats(&mask)), (48, floats(&hsla))];
        record(160, &[&common, rest].concat())
    };
    let border =
        [(112, floats(&[0.125, 1.0, 0.5, 1.0])), (128, floats(&[12.0, 0.0, 6.0, 0.0])), (144, floats(&[2.0; 4]))];
    let checkerboard = [(40, to_bytes(&[3u32])), (64, floats(&[4.0]))];
    let quads = [
        quad(0, [4.0, 4.0, 32.0, 24.0], everything, [0.625, 1.0, 0.5, 1.0], &border),
        quad(1, [40.0, 4.0, 20.0, 24.0], [44.0, 8.0, 12.0, 14.0], [0.375, 1.0, 0.4, 1.0], &[]),
        quad(2, [4.0, 32.0, 24.0, 12.0], everything, [0.0, 1.0, 0.5, 0.8], &checkerboard),
    ]
    .concat();
    let mut draw = draw(Primitive::Triangles, 6)
        .vertex(gpui_vertex_arguments(&quads))
        .fragment(Arguments::default().buffer(1, &quads));
    draw.instances = instances;
    Scene { name, functions: [(GPUI, "quad_vertex"), (GPUI, "quad_fragment")], draw, tolerance: 1 }
}

/// Instances, nested structs, flat integers, the fragment's position, and clip distances.
#[test]
fn gpui_draws_three_quads() {
    gpui_quads("4a-gpui-quads", 0..3).check(&[
        (20, 16, [0, 64, 255, 255]),
        (35, 4, [255, 191, 0, 255]),
        (4, 4, [0, 64, 255, 0]),
        (7, 7, [255, 191, 0, 122]),
        (9, 8, [108, 118, 147, 255]),
        (50, 15, [0, 204, 51, 255]),
        (43, 15, CLEAR),
        (50, 22, CLEAR),
        (9, 33, [255, 0, 0, 204]),
        (5, 33, [255, 0, 0, 0]),
    ]);
}

#[test]
fn gpui_instance_ids_include_their_base() {
    gpui_quads("4b-gpui-base-instance", 1..3).check(&[
        (20, 16, CLEAR),
        (44, 8, [0, 204, 51, 255]),
        (55, 21, [0, 204, 51, 255]),
        (56, 15, CLEAR),
        (50, 7, CLEAR),
        (9, 33, [255, 0, 0, 204]),
    ]);
}

#[test]
fn gpui_quads_need_clip_distances_alone() {
    let Some(Pair { vertex, fragment, .. }) = gpui_quads("", 0..3).pair(&Options::default()) else { return };
    assert_eq!(vertex.reflection.requires.features, [Feature::ShaderClipDistance]);
    assert_eq!(fragment.reflection.requires.features, []);
}

/// The stages are linked all together, as a build script does it.
#[test]
fn every_pair_of_gpui_makes_a_wgpu_pipeline() {
    let Some(bytes) = corpus::bytes(GPUI) else { return };
    let library = Library::parse(bytes).unwrap();
    let signatures: Vec<_> = (0..library.functions().len()).map(|index| library.signature(index).unwrap()).collect();
    let linker = Linker::new(&signatures, &[]);
    let stage = |name: &str| {
        let index = library.functions().iter().position(|function| function.name == name).unwrap();
        let mut options = Variant::Wgpu.options();
        linker.configure(&signatures[index], &[], &mut options).unwrap();
        library.translate(index, &options).unwrap().shader
    };
    let pairs: Vec<_> = library.functions().iter().filter_map(|it| it.name.strip_suffix("_vertex")).collect();
    assert_eq!(pairs.len(), 8);
    for name in pairs {
        let [vertex, fragment] = ["vertex", "fragment"].map(|side| stage(&format!("{name}_{side}")));
        let textures = fragment.reflection.bindings.iter().filter(|binding| binding.handle.is_some());
        let bind = |arguments: Arguments, slot| arguments.texture(slot, Texture::plane(Rgba8Unorm, 1, 1));
        let arguments = textures.filter_map(|binding| binding.slot).fold(Arguments::default(), bind);
        Pair { before: Vec::new(), vertex, fragment }.draw(&draw(Primitive::Triangles, 0).fragment(arguments));
    }
}

/// A sampler that the shader defines, an unread buffer, and a plain varying named `clip_distance`.
#[test]
fn gpui_draws_a_glyph() {
    let sprite = [
        (8, floats(&[0.0, 0.0, 32.0, 32.0])),
        (24, floats(&[0.0, 0.0, 64.0, 32.0])),
        (40, floats(&[0.125, 1.0, 0.5, 1.0])),
        (72, to_bytes(&[2i32, 0, 2, 2])),
        (88, floats(&[1.0, 0.0, 0.0, 1.0, 8.0, 4.0])),
    ];
    let texels = [0u8, 0, 255, 51, 0, 0, 102, 204].map(|alpha| [9, 9, 9, alpha]);
    let draw = draw(Primitive::Triangles, 6)
        .vertex(gpui_vertex_arguments(&record(112, &sprite)).buffer(3, &[4i32, 2]))
        .fragment(Arguments::default().texture(4, Texture::plane(Rgba8Unorm, 4, 2).texels(texels.as_flattened())));
    let functions = [(GPUI, "monochrome_sprite_vertex"), (GPUI, "monochrome_sprite_fragment")];
    Scene { name: "5-gpui-glyph", functions, draw, tolerance: 2 }.check(&[
        (8, 5, [255, 191, 0, 135]),
        (15, 5, [255, 191, 0, 247]),
        (23, 5, [255, 191, 0, 159]),
        (39, 5, [255, 191, 0, 51]),
        (39, 30, [255, 191, 0, 204]),
        (23, 19, [255, 191, 0, 155]),
        (20, 33, [0, 0, 0, 0]),
        (20, 42, CLEAR),
    ]);
}

fn impeller_frame_info(y_scale: f32) -> Arguments {
    Arguments::default().buffer(0, &record(80, &[(0, floats(ORTHO.as_flattened())), (64, floats(&[y_scale]))]))
}

/// Buffer 0 of one stage is not buffer 0 of the other.
#[test]
fn impeller_fills_with_a_texture() {
    let vertices = CORNERS.map(|corner| [on_target(corner), corner]);
    let draw = draw(Primitive::TriangleStrip, 4)
        .attributes(&[Rg32Float; 2], vertices.as_flattened().as_flattened())
        .vertex(impeller_frame_info(-1.0))
        .fragment(textured(Filter::Nearest).buffer(0, &[0.6f32]));
    let functions = [(IMPELLER, "texture_fill_vertex_main"), (IMPELLER, "texture_fill_fragment_main")];
    Scene { name: "6-impeller-fill", functions, draw, tolerance: 1 }.check(&[
        (8, 4, [0, 0, 153, 153]),
        (39, 4, [120, 60, 24, 153]),
        (8, 35, [153, 0, 0, 153]),
        (39, 35, [0, 153, 0, 153]),
        (40, 4, CLEAR),
        (20, 42, CLEAR),
    ]);
}

fn impeller_blend(name: &'static str) -> Scene {
    let vertices = CORNERS.map(|[u, v]| [on_target([u, v]), [2.0 * u, v], [0.1, 0.2], [0.05, 0.4]]);
    let fragment_info = record(48, &[(0, floats(&[0.5, 0.8, 3.0, 0.0])), (16, floats(&[0.0, 0.0, 1.0, 1.0]))]);
    let draw = draw(Primitive::TriangleStrip, 4)
        .attributes(&[Rg32Float, Rg32Float, Rgba32Float], vertices.as_flattened().as_flattened())
        .vertex(impeller_frame_info(1.0))
        .fragment(textured(Filter::Nearest).buffer(0, &fragment_info));
    let functions = [(IMPELLER, "porter_duff_blend_vertex_main"), (IMPELLER, "porter_duff_blend_fragment_main")];
    Scene { name, functions, draw, tolerance: 1 }
}

/// The shader takes 1 for each constant that is not set.
#[test]
fn impeller_blends_with_its_constants_unset() {
    let probes = [
        (10, 6, [184, 61, 15, 255]),
        (20, 6, [31, 224, 15, 255]),
        (10, 30, [31, 61, 163, 255]),
        (20, 30, [151, 125, 39, 255]),
        (30, 6, [31, 224, 15, 255]),
        (30, 30, [151, 125, 39, 255]),
        (20, 42, CLEAR),
    ];
    let scene = impeller_blend("7a-impeller-unset");
    scene.check(&probes);
    let unset = (0..6).map(|index| (ConstantKey::Index(index), ConstantValue::Unset));
    scene.check_with(&options(|options| options.constants.extend(unset)), &probes);
}

#[test]
fn impeller_blends_source_over_with_constants_folded_or_specialized() {
    let probes = [
        (10, 6, [82, 41, 10, 143]),
        (20, 6, [20, 102, 10, 143]),
        (10, 30, [20, 41, 71, 143]),
        (20, 30, [68, 65, 20, 143]),
        (30, 6, [20, 41, 10, 82]),
        (30, 30, [20, 41, 10, 82]),
        (20, 42, CLEAR),
    ];
    let constants = (0..).zip([0.0, 1.0, 0.0, 1.0, -1.0, 0.0].map(ConstantValue::Float));
    let mut scene = impeller_blend("7b-impeller-source-over");
    let folded = constants.clone().map(|(index, value)| (ConstantKey::Index(index), value));
    scene.check_with(&options(|options| options.constants.extend(folded)), &probes);
    scene.draw.fragment.constants = constants.collect();
    scene.check(&probes);
}
