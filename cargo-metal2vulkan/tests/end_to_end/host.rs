//! Generated code with `m2v-host` and `bytemuck`, in a user's crate.

use crate::examples::{run_validated, validated};
use crate::sandbox::Sandbox;
use crate::shaders::kernels;
use crate::user_crate::workspace;

const SHADER: &str = "#include <metal_stdlib>
using namespace metal;
constant bool has_extra [[function_constant(2)]];
constant long step [[function_constant(7)]];
struct Inner { uchar flag; half2 pair; };
struct Params { float3 tint; Inner inner[2]; long big; };
kernel void sum(device long* out, constant Params& params, device const int* extra [[function_constant(has_extra)]]) {
    *out = long(params.tint.z) + params.inner[1].flag + params.big + step + (has_extra ? *extra : 0);
}
kernel void product(device half* data) {
    simdgroup_half8x8 x;
    simdgroup_load(x, data);
    simdgroup_store(x * x, data);
}";

const BUILD: &str = r#"fn main() {
    m2v_build::Build::new().dir("a").buffer_offsets(true).bytemuck(true).matrix_units(true).compile();
    m2v_build::Build::new().dir("b").out_dir(format!("{}/b", std::env::var("OUT_DIR").unwrap())).compile();
}"#;

const MAIN: &str = r#"#![deny(warnings)]
mod shaders { include!(concat!(env!("OUT_DIR"), "/metal2vulkan.rs")); }
mod other { pub mod shaders { include!(concat!(env!("OUT_DIR"), "/b/metal2vulkan.rs")); } }
m2v_host::adopt!(shaders);
m2v_host::adopt!(crate::other::shaders);
use m2v_host::{ErrorKind, Fault, Kernels, Scratch, Shader, Specialization};
use shaders::first::{sum, types::{Inner, Params}};

fn main() -> example_host::Result<()> {
    let sizes = [sum::bindings::out, sum::bindings::params].map(|it| (it.size, it.element_size, it.alignment));
    assert_eq!(sizes, [(None, 8, 8), (Some(48), 48, 8)]);
    let inner = [Inner::ZERO, Inner { flag: 20, pair: [0x3C00, 0xABCD], ..Inner::ZERO }];
    let params = Params { tint: [0.0, 0.0, 1.0], inner, big: 1 << 40, ..Params::ZERO };
    assert_eq!(params.to_bytes(), bytemuck::bytes_of(&params));

    let forms = Shader::of(&shaders::first::product::SHADER);
    let forms = forms.forms().iter().map(|form| (form.uses_matrix_units(), form.is_native()));
    assert!(forms.eq([(true, true), (false, true), (false, false)]));

    let store = &other::shaders::second::store::SHADER;
    let form = &sum::SHADER;
    let described = m2v_host::describe!(shaders, form);
    let gpu = example_host::Gpu::open([described.clone(), Shader::of(store)])?.unwrap();
    let mut kernels = unsafe { Kernels::new(&gpu.device, &gpu.needs) };
    let mut scratch = Scratch::new(&kernels);
    let (out, extra) = (gpu.shared_buffer(&[0_i64; 4])?, gpu.shared_buffer(&[0_i32])?);
    gpu.submit(|commands| {
        let mut encoder = unsafe { kernels.encoder(commands, &mut scratch) };
        encoder.kernel(store, ())?.buffer(0, extra.buffer, 0).dispatch_threads([1; 3], [1; 3])?;
        let unset = encoder.kernel(&sum::SHADER, ()).map(drop).unwrap_err();
        assert_eq!(unset.kind(), &ErrorKind::MissingConstant("has_extra".into()));
        let narrow = shaders::Specialization::new().constant(2, true).constant(7, 1_i32);
        assert!(matches!(encoder.kernel(&sum::SHADER, narrow).map(drop).unwrap_err().kind(), ErrorKind::WrongConstant { .. }));

        let mut call = encoder.kernel(&sum::SHADER, sum::Constants { has_extra: true, step: 300 })?;
        let short = call.buffer(sum::bindings::out, out.buffer, 8).bytes(1, &0_u32).dispatch_threads([1; 3], [1; 3]);
        assert!(matches!(short.unwrap_err().kind(), ErrorKind::WrongArgument { fault: Fault::Size { expected: 48, .. }, .. }));
        let gated = call.bytes(sum::bindings::params, &params.to_bytes()).dispatch_threads([1; 3], [1; 3]);
        assert!(matches!(gated.unwrap_err().kind(), ErrorKind::MissingArgument { name, .. } if name == "extra"));
        call.buffer("extra", extra.buffer, 0).dispatch_threads([1; 3], [1; 3])?;

        let by_name = Specialization::new().constant("has_extra", false).constant("step", -21);
        let found = shaders::first::LIBRARY.find("sum").unwrap();
        encoder.kernel(found, &by_name)?.buffer(0, out.buffer, 16).bytes(1, &params.to_bytes()).dispatch_threads([1; 3], [1; 3])?;
        encoder.kernel(&described, by_name)?.buffer(0, out.buffer, 24).bytes(1, &[0_u8; 48]).dispatch_threads([1; 3], [1; 3])?;
        Ok(encoder.end())
    })?;
    assert_eq!(out.read(), [0, (1 << 40) + 4321, 1 << 40, -21]);
    println!("all is right");
    Ok(())
}"#;

#[test]
fn the_library_takes_shaders_from_any_generated_module() {
    let dir = Sandbox::user_crate("hosted", "");
    let dependencies = format!(
        "[dependencies]\nm2v-host.path = {:?}\nexample-host.path = {:?}\n\
         bytemuck = {{ version = '1', features = ['derive', 'min_const_generics'] }}\n",
        workspace().join("m2v-host"),
        workspace().join("examples/host"),
    );
    dir.enable_source().write("Cargo.toml", [dir.read("Cargo.toml"), dependencies.into()].concat());
    dir.write("a/first.metal", SHADER).write("b/second.ll", kernels(&["store"], 4000));
    dir.write("build.rs", BUILD).write("src/main.rs", MAIN);
    run_validated(validated(&mut dir.cargo_command("run --quiet"))).map(|ran| ran.prints("all is right"));
}

#[test]
fn nothing_is_compiled_for_what_is_not_used() {
    let dir = Sandbox::user_crate("unhosted", "");
    let tree = dir.cargo("tree --edges all").exits(0).prints("m2v-core").stdout;
    assert!(["m2v-host", " ash", "bytemuck"].iter().all(|name| !tree.contains(name)), "{tree}");

    let dependency = format!("[dependencies]\nm2v-host.path = {:?}\n", workspace().join("m2v-host"));
    dir.write("Cargo.toml", [dir.read("Cargo.toml"), dependency.into()].concat());
    let tree = dir.cargo("tree --edges normal --depth 2 --prefix none --format {lib}").exits(0).stdout;
    assert_eq!(tree.split_whitespace().collect::<Vec<_>>(), ["m2v_host", "ash"]);
}
