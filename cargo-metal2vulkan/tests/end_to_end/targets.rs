//! The settings for wgpu reach the module, as flags and as keys, and a change of each makes it stale.

use serde_json::json;

use crate::sandbox::Sandbox;

const SHADERS: &str = "
    #include <metal_stdlib>
    using namespace metal;
    kernel void paint(texture2d<float, access::write> image [[texture(3)]], const device float *in, device float *out,
                      threadgroup float *tile [[threadgroup(2)]], uint id [[thread_position_in_grid]]) {
        tile[id] = in[id];
        out[id] = tile[id / 2];
        image.write(in[0], uint2(id, 0));
    }
    struct Given { float4 position [[position]]; float shade; };
    struct Read { float shade [[flat]]; };
    vertex Given place(uint id [[vertex_id]]) { return {float4(id), 1}; }
    fragment float4 show(Read in [[stage_in]]) { return in.shade; }";

#[test]
fn flags_fix_what_wgpu_must_know() {
    let dir = Sandbox::new("wgpu_flags");
    dir.write("a.metal", SHADERS).run("convert a.metal -o out --target wgpu").exits(1).says("--threadgroup X,Y,Z");
    let convert = |entry: &str, more: &str| {
        let fixed = "--threadgroup 8,2 --threadgroup-memory 2=64 --texture-format image=rgba8unorm";
        let lines = dir.convert(&format!("a.metal --target wgpu {fixed} {more}")).exits(0).lines();
        dir.json(lines.iter().find(|line| line["entry"] == entry).unwrap()["reflection"].as_str().unwrap())
    };
    for (entry, flag, place, before, after) in [
        ("paint", "--threadgroup 4", "/kernel/threadgroup", json!([8, 2, 1]), json!([4, 1, 1])),
        ("paint", "--threadgroup-memory 2=32", "/kernel/threadgroup_arguments/0/bytes", json!(64), json!(32)),
        (
            "paint",
            "--texture-format 3=r32float",
            "/bindings/2/handle/storage_format",
            json!("rgba8unorm"),
            json!("r32float"),
        ),
        ("paint", "--no-immediates", "/wgpu/features", json!(["IMMEDIATES"]), json!([])),
        ("paint", "--no-wgpu-features", "/wgpu/features", json!(["IMMEDIATES"]), json!([])),
        ("paint", "--in-place", "/bindings/0/written", json!(false), json!(true)),
        (
            "place",
            "--interpolation shade=center_perspective",
            "/graphics/varyings/0/interpolation",
            json!("flat"),
            json!("center_perspective"),
        ),
    ] {
        assert_eq!(convert(entry, "").pointer(place), Some(&before), "{flag}");
        assert_eq!(convert(entry, flag).pointer(place), Some(&after), "{flag}");
    }
    dir.run("convert a.metal -o out --texture-format image=rgba8unrom").exits(2).says("did you mean `rgba8unorm`?");
    for command in ["convert a.metal -o out", "list a.metal"] {
        let ran = dir.unchanged_by(|| dir.run(&format!("{command} --texture-format imgae=rgba8unorm")));
        ran.exits(1).says("no function has the writable texture `imgae`").says("did you mean `image`?");
    }
}

#[test]
fn variants_have_sizes_and_formats_of_their_own() {
    let settings = "msl = true\ntarget = 'wgpu'\nthreadgroup = [8]\nthreadgroup-memory = { 2 = 64 }\n\
        texture-formats = { image = 'rgba8unorm' }\n\
        overrides = [{ entry = 'paint', variants = { plain = {}, wide = { threadgroup = [16, 2], \
        threadgroup-memory = { 2 = 128 }, texture-formats = { image = 'r32float' } } } }]";
    let dir = Sandbox::user_crate("wgpu_variants", settings);
    dir.write("a.metal", SHADERS).run("-o out").exits(0);
    let fixed = |variant| {
        let reflection = dir.json(&format!("out/metal2vulkan/a/paint@{variant}.json"));
        let (kernel, image) = (&reflection["kernel"], &reflection["bindings"][2]);
        json!([
            kernel["threadgroup"],
            kernel["threadgroup_arguments"][0]["bytes"],
            image["handle"]["storage_format"],
            image["slot"]
        ])
    };
    assert_eq!(fixed("plain"), json!([[8, 1, 1], 64, "rgba8unorm", 3]));
    assert_eq!(fixed("wide"), json!([[16, 2, 1], 128, "r32float", 3]));
}
