//! Kernels for wgpu: what the host must say beforehand, what reflection asks of it, and what naga would get wrong.
//!
//! `known` has the known answers, and `M2V_TARGET=wgpu` takes every other test through wgpu.

use std::path::Path;

use m2v_core::reflect::{DescriptorType, Reflection, Stage, TextureFormat, WgpuFeature, WgpuLimit};
use m2v_core::{ErrorKind, Library, Options};
use m2v_tests::{
    Case, Launch, Random, Variant, corpus, known, metal, options, translate, try_translate, validate, wgpu,
};

use crate::corpus::translate_with;
use crate::{ID, UNTOUCHED, each};

fn kernel(arguments: &str, body: &str) -> String {
    metal::air(&format!("kernel void test({arguments}, {ID}) {{ {body} }}"), "test")
}

fn reflection(case: &Case, options: &Options) -> Reflection {
    case.translate(options).unwrap().unwrap().shader.reflection
}

fn features(case: &Case, options: &Options) -> Vec<WgpuFeature> {
    reflection(case, options).wgpu.unwrap().features
}

#[track_caller]
fn assert_error(air: &str, options: &Options, kind: ErrorKind, words: &str) {
    let error = try_translate(air, options).expect_err("it translates");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
}

fn in_groups_of(threads: u32) -> Options {
    wgpu::options(|options| options.threadgroup = Some([threads, 1, 1]))
}

#[test]
fn naga_accepts_what_translates_of_the_corpus() {
    let mut outcomes = Vec::new();
    for name in corpus::names() {
        let Some(bytes) = corpus::bytes(&name) else { return };
        let library = Library::parse(bytes).unwrap();
        let count = library.functions().len();
        for index in Random::new(2).sample(if count > 500 { 20 } else { count }, count) {
            let mut options = Options::default();
            let Ok(for_vulkan) = translate_with(&library, index, &mut options) else { continue };
            wgpu::choose(&for_vulkan.shader.reflection, &mut options);
            let outcome = translate_with(&library, index, &mut options);
            match &outcome {
                Ok(translation) => validate(translation, &options),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{name}: {error}"),
            }
            outcomes.push((library.functions()[index].stage, outcome.is_ok()));
        }
    }
    for (stage, percent) in [(Stage::Kernel, 97), (Stage::Vertex, 90), (Stage::Fragment, 85)] {
        let count = |is_accepted| outcomes.iter().filter(|&&outcome| outcome == (stage, is_accepted)).count();
        let (accepted, all) = (count(true), count(true) + count(false));
        assert!(accepted > 0 && accepted * 100 >= all * percent, "{stage:?}: {accepted} of {all}");
    }
}

#[test]
fn lockstep_and_the_edges_of_numbers_keep_their_answers() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases");
    let files = ["threads", "edges"].into_iter().flat_map(|folder| cases.join(folder).read_dir().unwrap());
    let programs: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension().unwrap() == "ll").collect();
    assert!(programs.len() >= 13);
    for path in programs {
        let [text, answer] = ["ll", "json"].map(|it| std::fs::read_to_string(path.with_extension(it)).unwrap());
        known::parse(path.file_stem().unwrap().to_str().unwrap(), &text, &answer).check_in(&Variant::WGPU);
    }
}

#[test]
fn without_features_the_known_answers_can_be_wgsl_and_hlsl() {
    for case in known::all() {
        let Some(translation) = case.translate(&case.folded(Variant::PlainWgpu.options())) else { return };
        let shader = translation.unwrap().shader;
        assert_eq!(shader.reflection.wgpu.as_ref().unwrap().features, [], "{}", case.entry);
        wgpu::assert_has_text_forms(&shader);
    }
}

/// Reverses each threadgroup's numbers through its memory.
fn reversal() -> Case {
    let air = kernel(
        "device uint *out, threadgroup uint *tile, uint own [[thread_index_in_threadgroup]], \
         uint size [[threads_per_threadgroup]]",
        "tile[own] = id; threadgroup_barrier(mem_flags::mem_threadgroup); out[id] = tile[size - 1 - own];",
    );
    Case::new(air, Launch::line(24, 8).threadgroup_length(0, 32)).expect(0, &each(24, |id| id ^ 7))
}

#[test]
fn what_wgpu_must_know_is_asked_for_by_its_option() {
    let air = String::from_utf8(reversal().file().unwrap().into()).unwrap();
    assert_error(&air, &Variant::Wgpu.options(), ErrorKind::Options, "--threadgroup X,Y,Z");
    assert_error(&air, &in_groups_of(8), ErrorKind::Options, "--threadgroup-memory 0=BYTES");
    assert_error(&air, &in_groups_of(0), ErrorKind::Options, "from 1 to 1024 threads");
    assert_error(&air, &in_groups_of(1025), ErrorKind::Options, "from 1 to 1024 threads");

    let air = kernel("texture2d<float, access::write> image", "image.write(1, uint2(id, 0));");
    let mut options = in_groups_of(8);
    assert_error(&air, &options, ErrorKind::Options, "--texture-format image=FORMAT");
    options.texture_formats.push(("image".into(), TextureFormat::R32Uint));
    assert_error(&air, &options, ErrorKind::Options, "its format cannot be `r32uint`");
}

#[test]
fn sizes_can_be_fixed_for_vulkan_too() {
    let case = reversal();
    let fixed = options(|options| case.launch.fix(options));
    case.check_with(&fixed);
    let kernel = reflection(&case, &fixed).kernel.unwrap();
    assert_eq!((kernel.threadgroup, kernel.threadgroup_arguments[0].bytes), (Some([8, 1, 1]), Some(32)));
}

#[test]
fn naga_reads_names_and_source_lines() {
    reversal().check_with(&wgpu::options(|options| options.debug_info = true));
}

#[test]
fn the_grid_is_immediate_data_or_the_last_binding() {
    let numbered = each(8, |id| if id < 5 { id } else { UNTOUCHED });
    let case = Case::new(kernel("device uint *out", "out[id] = id;"), Launch::line(5, 4)).expect(0, &numbered);
    assert_eq!(features(&case, &Variant::Wgpu.options()), [WgpuFeature::Immediates]);
    let options = wgpu::options(|options| options.immediates = false);
    assert_eq!(features(&case, &options), []);
    let bindings: Vec<_> = reflection(&case, &options).bindings.iter().map(|it| (it.slot, it.descriptor)).collect();
    assert_eq!(bindings, [(Some(0), DescriptorType::StorageBuffer), (None, DescriptorType::UniformBuffer)]);
    case.check_with(&options);
    case.check_with(&Variant::Wgpu.options());
}

/// Adds up the first word of each of `count` buffers, whose slots leave gaps.
fn sum_of(count: u32, argument: &str, read: &str) -> Case {
    let arguments = each(count, |n| format!("{argument} in{n} [[buffer({})]]", 2 * n + 1)).join(", ");
    let sum = each(count, |n| format!("in{n}{read}")).join(" + ");
    let launch = (0..count).fold(Launch::line(1, 1), |launch, n| launch.buffer(2 * n + 1, &[1u32 << n]));
    let air = kernel(&format!("device uint *out [[buffer(0)]], {arguments}"), &format!("out[id] = {sum};"));
    Case::new(air, launch).expect(0, &[(1u32 << count) - 1])
}

#[test]
fn single_constants_are_uniform_buffers_until_those_run_out() {
    let case = sum_of(15, "constant uint &", "");
    case.check_in(&Variant::WGPU);
    let Reflection { bindings, wgpu, .. } = reflection(&case, &Variant::Wgpu.options());
    assert_eq!(bindings.iter().filter(|it| it.descriptor == DescriptorType::UniformBuffer).count(), 12);
    assert!(bindings.iter().map(|it| it.binding).eq(0..16));
    assert!(bindings[1..].iter().map(|it| it.slot.unwrap()).eq((1..30).step_by(2)));
    assert!(wgpu.unwrap().limits.iter().all(|need| need.limit == WgpuLimit::MaxImmediateSize));
}

#[test]
fn a_limit_above_the_default_is_listed() {
    let storage_buffers = |case: &Case| {
        let limits = reflection(case, &Variant::PlainWgpu.options()).wgpu.unwrap().limits;
        limits.iter().find(|need| need.limit == WgpuLimit::MaxStorageBuffersPerShaderStage).map(|need| need.value)
    };
    let [within, above] = [7, 8].map(|count| sum_of(count, "const device uint *", "[id]"));
    assert_eq!([storage_buffers(&within), storage_buffers(&above)], [None, Some(9)]);
    above.check_in(&Variant::WGPU);
}

#[test]
fn one_buffer_can_be_the_input_and_the_output() {
    let air = kernel("const device uint *in, device uint *out", "out[id] = in[id] * 3;");
    let written = |options: &Options| translate(&air, options).shader.reflection.bindings[0].written;
    let mut options = in_groups_of(4);
    assert!(!written(&options));
    options.in_place = true;
    assert!(written(&options));
    let launch = Launch::line(4, 4).buffer(0, &[1u32, 2, 3, 4]).slice(1, (0, 0));
    Case::new(air, launch).expect(0, &[3u32, 6, 9, 12]).check_in(&Variant::WGPU);
}

/// naga rejects each of these if it sees the constants.
#[test]
fn overrides_wrap_round_and_may_be_zero_in_code_that_never_runs() {
    let source = format!(
        "constant uint n [[function_constant(0)]]; constant uint zero [[function_constant(1)]];
         kernel void test(device uint *out, {ID}) {{
             out[0] = n * n + n;
             out[1] = id ? out[0] / zero << n : 7;
         }}"
    );
    let [n, zero] = [4_000_000_000, 0].map(m2v_core::ConstantValue::Integer);
    let launch = Launch::line(1, 1).constant(0, n).constant(1, zero);
    let wrapped = 4_000_000_000u32.wrapping_mul(4_000_000_001);
    Case::new(metal::air(&source, "test"), launch).expect(0, &[wrapped, 7]).check_with(&Variant::Wgpu.options());
}

#[test]
fn what_wgpu_lacks_is_refused_by_name() {
    let refused = |arguments, body, words| {
        assert_error(&kernel(arguments, body), &in_groups_of(1), ErrorKind::Unsupported, words);
    };
    refused("device ulong *out", "*(device uint *)out[0] = 1;", "on wgpu, following a pointer");
    refused("device float4 *out, texture_buffer<float> line", "*out = line.read(id);", "the texture buffer `line`");
}
