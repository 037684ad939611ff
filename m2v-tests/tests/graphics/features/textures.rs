//! Samples of textures and samplers.

use m2v_tests::air::Function;

use super::Samples;
use crate::edges::reading_through;
use crate::levels::asking_by_column;
use crate::scene::*;

const SAMPLED: &str = "texture2d<float, sample>";
const WRITABLE: &str = "texture2d<float, read_write>";

/// A fragment function whose colour is what an intrinsic gives. It has `%t`, `%s`, `%uv` and `%by`.
fn calling(metal: &str, call: &str) -> Function {
    shading(metal, &format!("%r = call <4 x float> @air.{call}"))
}

fn shading(metal: &str, body: &str) -> Function {
    let arguments = format!("{UV}; int2 by: fragment_input user(by) flat; {}; {SAMPLER}", texture(metal));
    Function::fragment(COLOUR, &arguments, &format!("{body}\nreturn %r"))
}

fn sample(rest: &str) -> String {
    format!("sample_texture_2d.v4f32($t, $s, $uv, i1 true, {rest}, i32 0)")
}

pub fn add(samples: &mut Samples) {
    sampling(samples);
    texels(samples);
    handles(samples);
}

fn sampling(samples: &mut Samples) {
    let plain = sample("i(0, 0), i1 false, float 0.0, float 0.0");
    for call in [
        &plain,
        &sample("i(1, 0), i1 true, float 1.0, float 2.0"),
        "sample_texture_2d_grad.v4f32($t, $s, $uv, $uv, $uv, float 0.0, i1 true, i(0, 0), i32 0)",
        "gather_texture_2d.v4f32($t, $s, $uv, i1 true, i(1, 0), i32 0, i32 0)",
    ] {
        samples.add("`sample`, `gather`", calling(SAMPLED, call));
    }
    let compare = "gather_compare_depth_2d.f32($t, $s, i32 1, $uv, float 0.5, i1 true, i(0, 0), i32 0)";
    samples.add("`sample_compare`, `gather_compare`", calling("depth2d<float, sample>", compare));
    let both = format!(
        "%a = call <4 x float> @air.{compare}\n%b = call <4 x float> @air.gather_depth_2d.v4f32($t, $s, i32 1, $uv, i1 true, i(0, 0), i32 0)
         %r = fadd <4 x float> %a, %b"
    );
    samples.add("One sampler argument that both compares and does not", shading("depth2d<float, sample>", &both));
    let cubes = "sample_texture_cube_array.v4f32($t, $s, f(1, 0, 0), i32 1, i1 false, float 0.0, i32 0)";
    samples.add("Cube arrays", calling("texturecube_array<float, sample>", cubes));
    for (row, call) in [
        ("`min_lod_clamp` without a level", sample("i(0, 0), i1 false, float 0.0, float 1.0")),
        ("A sample's run-time offset", sample("$by, i1 false, float 0.0, float 0.0")),
        (
            "A sample's run-time offset, with a bias, gradients or a level above 0",
            sample("$by, i1 true, float 1.0, float 0.0"),
        ),
        ("A gather's run-time offset", "gather_texture_2d.v4f32($t, $s, $uv, i1 true, $by, i32 0, i32 0)".into()),
    ] {
        samples.add(row, calling(SAMPLED, &call));
    }
    for (row, state) in [
        ("`constexpr` samplers", 0),
        ("`constexpr` samplers", 1 << 15),
        ("`max_anisotropy` above 1", 5 << 9 | 3 << 20),
        ("`max_anisotropy` above 1", 5 << 9 | 2 << 13 | 3 << 20),
        ("`reduction::minimum`, `reduction::maximum`", 1 << 58),
        ("`filter::bicubic`", 10 << 9),
    ] {
        let call = plain.replace("$s", "ptr addrspace(2) @state0");
        samples.add(row, calling(SAMPLED, &call).samplers(&[DEFAULT_STATE | state]));
    }
    let offset = sample("$by, i1 false, float 0.0, float 0.0").replace("$s", "ptr addrspace(2) @state0");
    samples.add("A sample's run-time offset", calling(SAMPLED, &offset).samplers(&[DEFAULT_STATE]));
    let level =
        format!("%l = call float @air.calculate_clamped_lod_texture_2d($t, $s, $uv, i32 0)\n{}", gather(&["%l"]));
    samples.add("`calculate_clamped_lod`, `calculate_unclamped_lod`", shading(SAMPLED, &level));
    samples.add("The same, of a texture or sampler that a quad may not share", asking_by_column("$s"));
    let status = format!(
        "%pair = call {{ <4 x float>, i8 }} @air.{plain}\n%n = extractvalue {{ <4 x float>, i8 }} %pair, 1\n%f = uitofp i8 %n to float\n{}",
        gather(&["%f"])
    );
    samples.add("The residency of sparse textures", shading(SAMPLED, &status));
}

fn texels(samples: &mut Samples) {
    let read = |level| format!("read_texture_2d.v4f32($t, $by, i32 {level}, i32 1)");
    samples.add("`read`", calling(SAMPLED, &read(1)));
    samples.add("`read`", calling("texture2d_ms<float, read>", "read_texture_2d_ms.v4f32($t, $by, i32 1, i32 1)"));
    samples.add("`read`", calling("texture_buffer<float, read>", "read_texture_buffer_1d.v4f32($t, i32 1, i32 1)"));
    samples.add("`read` with a `constexpr` sampler", reading_through("@state0", DEFAULT_STATE, "0, 0", 0));
    let row = "`read` with another sampler, or with an opaque border";
    samples.add(row, reading_through("%s", DEFAULT_STATE, "0, 0", 0));
    samples.add(row, reading_through("@state0", DEFAULT_STATE & !7 | 4 | 1 << 56, "0, 0", 0));
    samples.add("`read` of a `read_write` texture", calling(WRITABLE, &read(0)));
    samples.add("A level above 0 of a writable texture", calling(WRITABLE, &read(1)));

    let kernel = |metal, call: &str| Function::kernel(&texture(metal), &format!("{call}\nret void"));
    let write = "call void @air.write_texture_2d.v4f32($t, i(0, 0), f(1, 1, 1, 1), i32 0, i32 2)";
    samples.add("`write`", kernel("texture2d<float, write>", write));
    let add = "%old = call <4 x i32> @air.atomic_fetch_add_explicit_texture_2d.u.v4i32($t, i(0, 0), i(1, 0, 0, 0), i32 0, i32 3)";
    samples.add("32-bit texture atomics", kernel("texture2d<uint, read_write>", add));
    let max =
        "call void @air.atomic_max_explicit_texture_2d.u.v4i64($t, i(0, 0), <4 x i64> zeroinitializer, i32 0, i32 3)";
    samples.add("64-bit texture atomics", kernel("texture2d<ulong, read_write>", max));

    for (row, ty, call) in [
        ("Queries of size, levels and samples", "i32", "get_width_texture_2d($t, i32 1)"),
        ("Queries of size, levels and samples", "i32", "get_num_mip_levels_texture_2d($t)"),
        ("`is_null_texture`", "i1", "is_null_texture_2d($t)"),
    ] {
        samples.add(
            row,
            shading(SAMPLED, &format!("%n = call {ty} @air.{call}\n%f = uitofp {ty} %n to float\n{}", gather(&["%f"]))),
        );
    }
}

fn handles(samples: &mut Samples) {
    let indexing = |metal: &str, access: &str, index: &str, call: &str| {
        let array = format!("array<{metal}<uint, {access}>, 2> all: texture location_index 0 2 {access}");
        let body = format!(
            "%at = getelementptr ptr addrspace(1), $all, i32 {index}\n%t = load ptr addrspace(1), ptr %at
             %n = call i32 @air.get_width_{call}\n%f = uitofp i32 %n to float\n{}",
            gather(&["%f"])
        );
        probe(&array, &body)
    };
    let (plane, buffer) = ("texture_2d(ptr addrspace(1) %t, i32 0)", "texture_buffer_1d(ptr addrspace(1) %t)");
    samples.add("Arrays of textures and samplers", indexing("texture2d", "sample", "1", plane));
    for (row, metal, access, call) in [
        ("A run-time index into such an array", "texture2d", "sample", plane),
        ("A run-time index into writable textures", "texture2d", "write", plane),
        ("A run-time index into texture buffers", "texture_buffer", "read", buffer),
        ("A run-time index into writable texture buffers", "texture_buffer", "write", buffer),
    ] {
        samples.add(row, indexing(metal, access, "%one", call));
    }
}
