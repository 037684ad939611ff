//! Programs. The scenes of published shaders are drawn with the library too, in `scenes`.

use m2v_host::{ErrorKind, Fault, Shader, Slot, Specialization, Stage, State};
use m2v_tests::from_bytes;
use m2v_tests::hosted::Rig;
use m2v_verify::device::{Draw, PixelFormat, Primitive, Texture};

use crate::library;

const STAGES: &str = "
    struct Out { float4 position [[position]]; float first; float second; };
    struct In { float second; };
    vertex Out place(uint id [[vertex_id]], constant float& value) {
        return { float4(float2(id & 1, id >> 1) * 4 - 1, 0, 1), 1, value };
    }
    fragment float shade(In in [[stage_in]], constant float& value, texture2d<float> image) {
        return in.second + value + image.read(uint2(9)).a;
    }
    struct Control { float value [[attribute(0)]]; };
    [[patch(quad, 1)]] vertex Out displace(patch_control_point<Control> points [[stage_in]], float2 at [[position_in_patch]],
                                           uint patch [[patch_id]], constant float& value) {
        return { float4(at * 2 - 1, 0, 1), 1, points[0].value + value + patch };
    }
    struct Payload { float value; };
    [[object]] void launch(object_data Payload& payload [[payload]], mesh_grid_properties grid, constant float& value) {
        payload.value = value;
        grid.set_threadgroups_per_grid(uint3(1));
    }
    [[mesh]] void weave(mesh<Out, void, 3, 1, topology::triangle> out, const object_data Payload& payload [[payload]],
                        uint id [[thread_index_in_threadgroup]], constant float& value) {
        out.set_vertex(id, Out { float4(float2(id & 1, id >> 1) * 4 - 1, 0, 1), 1, payload.value + value });
        out.set_index(id, id);
        out.set_primitive_count(1);
    }";

fn target() -> Texture {
    Texture::plane(PixelFormat::R32Float, 1, 1)
}

fn without_alpha() -> Specialization {
    Specialization::new().texture_lacks_alpha(0, true)
}

fn pixel(drawn: m2v_host::Result<Vec<u8>>) -> f32 {
    from_bytes::<f32>(&drawn.unwrap())[0].round()
}

#[test]
fn each_stage_has_its_own_table_and_offsets() {
    let [place, shade] = library(STAGES).stages(["place", "shade"]).unwrap();
    let Some(rig) = Rig::open(&[&place, &shade]) else { return };
    let builder = rig.library(|kernels, _| kernels.program());
    let program = builder.stage(&place, ()).unwrap().stage(&shade, without_alpha()).unwrap().build().unwrap();
    let values = rig.buffer(&[0_f32, 20.0, 300.0]).buffer;
    let draw = Draw::new(Primitive::Triangles, 3, target());
    let mut arguments = program.arguments();
    arguments.vertex.buffer(0, values, 4);
    let error = rig.draw_program(&program, &arguments, &draw).unwrap_err();
    assert_eq!(error.to_string(), "`shade`: nothing is bound to `value`, which is buffer(0)");

    arguments.fragment.buffer("value", values, 8).texture(0, rig.image(&target()).texture);
    assert_eq!(pixel(rig.draw_program(&program, &arguments, &draw)), 321.0);
    arguments.vertex.bytes(0, &40_f32);
    assert_eq!(pixel(rig.draw_program(&program, &arguments, &draw)), 341.0);

    arguments.fragment.texture(0, rig.image(&Texture::plane(PixelFormat::Rgba8Unorm, 1, 1)).texture);
    let error = rig.draw_program(&program, &arguments, &draw).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::WrongArgument { fault: Fault::Alpha, .. }), "{error}");
}

#[test]
fn stages_that_make_no_pipeline_are_refused() {
    let mut library = library(STAGES);
    let [place, shade, displace, weave] =
        ["place", "shade", "displace", "weave"].map(|name| library.shader(name).unwrap());
    let Some(rig) = Rig::open(&[&place, &shade, &displace, &weave]) else { return };
    let error = |stages: &[&Shader], constants: Specialization| {
        let builder = rig.library(|kernels, _| kernels.program());
        let built = stages.iter().try_fold(builder, |builder, stage| builder.stage(stage, &constants));
        built.and_then(|builder| builder.build()).map(drop).unwrap_err().kind().clone()
    };
    assert_eq!(error(&[&shade], Specialization::new()), ErrorKind::MissingState(State::TextureLacksAlpha(0)));
    assert_eq!(error(&[&weave], without_alpha()), ErrorKind::MissingState(State::ThreadsPerThreadgroup));
    assert_eq!(error(&[&shade], without_alpha()), ErrorKind::MissingStage(Stage::Vertex));
    assert_eq!(error(&[&place, &place], without_alpha()), ErrorKind::WrongStage(Stage::Vertex));
    assert_eq!(error(&[&place, &displace], without_alpha()), ErrorKind::MissingStage(Stage::TessellationControl));
    // Translated apart, `second` is where the vertex function has `first`.
    assert_eq!(error(&[&place, &shade], without_alpha()), ErrorKind::MissingVarying("second".into()));
}

#[test]
fn the_stages_of_tessellation_share_the_vertex_table() {
    let [displace, shade] = library(STAGES).stages(["displace", "shade"]).unwrap();
    let Some(rig) = Rig::open(&[&displace, &shade]) else { return };
    let stages = displace.stages_before().iter().chain([&displace, &shade]);
    let mut builder = rig.library(|kernels, _| kernels.program());
    for stage in stages {
        builder = builder.stage(stage, without_alpha()).unwrap();
    }
    let program = builder.build().unwrap();
    let mut arguments = program.arguments();
    let factors = rig.buffer(&[0x3C00_u16; 6]).buffer;
    arguments.vertex.buffer(0, rig.buffer(&[0_f32, 20.0]).buffer, 4).buffer_for(Slot::TessellationFactors, factors, 0);
    arguments.fragment.bytes(0, &300_f32).texture(0, rig.image(&target()).texture);
    arguments.patches(2, 0, None);
    let draw = Draw::patches(1, 2..3, target()).attributes(&[PixelFormat::R32Float], &[0_f32, 0.0, 4000.0]);
    assert_eq!(pixel(rig.draw_program(&program, &arguments, &draw)), 4323.0);
}

#[test]
fn an_object_function_has_a_third_table() {
    let [launch, weave, shade] = library(STAGES).stages(["launch", "weave", "shade"]).unwrap();
    let Some(rig) = Rig::open(&[&launch, &weave, &shade]) else { return };
    let threads = |count| Specialization::new().threads_per_threadgroup([count, 1, 1]);
    let builder = rig.library(|kernels, _| kernels.program()).stage(&launch, threads(1)).unwrap();
    let program = builder.stage(&weave, threads(3)).unwrap().stage(&shade, without_alpha()).unwrap().build().unwrap();
    let values = rig.buffer(&[0_f32, 20.0, 300.0, 4000.0]).buffer;
    let mut arguments = program.arguments();
    arguments.object.buffer(0, values, 4);
    arguments.vertex.buffer(0, values, 8);
    arguments.fragment.buffer(0, values, 12).texture(0, rig.image(&target()).texture);
    assert_eq!(pixel(rig.draw_program(&program, &arguments, &Draw::new(Primitive::Triangles, 0, target()))), 4321.0);
}
