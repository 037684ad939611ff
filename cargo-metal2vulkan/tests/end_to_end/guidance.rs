//! What helps a user to find their way: arguments in `list`, hints, and debug information.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::shaders::kernels;

const SOURCE: &str = "#include <metal_stdlib>
#include \"twice.h\"
using namespace metal;
constant bool has_mask [[function_constant(0)]];
struct Params { float scale; short bias; };
kernel void scale(device float* data, constant Params& params [[buffer(3)]], threadgroup int* tile,
                  texture2d<float> mask [[texture(1), function_constant(has_mask)]], uint i [[thread_position_in_grid]]) {
    float value = twice(data[i], params.scale);
    value = exp(value);
    data[i] = has_mask ? mask.read(uint2(i)).r : value;
}
";
const HEADER: &str = "// A helper.\nfloat twice(float x, float y) { return x * y * y; }\n";

#[test]
fn list_shows_arguments() {
    let dir = Sandbox::new("list_arguments");
    dir.write("a.metal", SOURCE).write("twice.h", HEADER);
    dir.write("b.ll", dir.run("inspect a.metal --emit air").exits(0).stdout);
    for file in ["a.metal", "b.ll"] {
        dir.run(&format!("list {file}"))
            .exits(0)
            .prints("buffer(0) data: device float*\n")
            .prints("buffer(3) params: constant Params&, 8 bytes\n")
            .prints("threadgroup(0) tile: threadgroup int*\n")
            .prints("texture(1) mask: texture2d<float, sample>, optional\n")
            .prints("constant 0 has_mask");
    }
    let listed = &dir.run("list a.metal --message-format json").exits(0).lines()[0]["arguments"];
    let params = json!({
        "kind": "buffer", "index": 3, "name": "params", "type": "Params", "space": "constant", "size": 8, "optional": false
    });
    assert_eq!((listed.as_array().unwrap().len(), &listed[1]), (4, &params));
}

#[test]
fn a_glob_that_misses_only_by_case_says_so() {
    let dir = Sandbox::user_crate("glob_case", "");
    dir.write("Shaders/Math.ll", kernels(&["vv_Multiplyfloat32"], 1));
    let hint = |name: &str| format!("did you mean `{name}`? The glob misses it only by case");
    dir.run("list Shaders/Math.ll --entry *multiply*").exits(1).says(&hint("vv_Multiplyfloat32"));
    for (settings, meant) in [
        ("overrides = [{ entry = 'VV_*', simd = 'native' }]", "vv_Multiplyfloat32"),
        ("overrides = [{ file = 'm*.ll', simd = 'native' }]", "Math.ll"),
        ("include = ['shaders/*.ll']", "Shaders/Math.ll"),
    ] {
        dir.settings(settings).run("-o out").exits(1).says(&hint(meant));
    }
    assert!(!dir.run("list Shaders/Math.ll --entry *divide*").exits(1).stderr.contains("case"));
}

#[test]
fn a_build_of_a_thousand_functions_names_entries_before_it_starts() {
    let dir = Sandbox::new("thousand");
    let files: Vec<String> = (0..10).map(|file| format!("{file}.ll")).collect();
    let names: Vec<String> = (0..100).map(|name| format!("f{name}")).collect();
    for file in &files {
        dir.write(file, kernels(&names.iter().map(String::as_str).collect::<Vec<_>>(), 1));
    }
    let convert = format!("convert -o out {}", files.join(" "));
    let ran = dir.run(&convert).exits(0).says("`entries`");
    assert!(ran.stderr.starts_with("warning: translating 1000 functions"), "{}", ran.stderr);
    assert!(!dir.run(&convert).exits(0).stderr.contains("warning"));
}

#[test]
fn debug_info_adds_names_and_lines_and_nothing_else() {
    let dir = Sandbox::new("debug_info");
    dir.write("a.metal", SOURCE).write("twice.h", HEADER);
    let module = |flags: &str| {
        dir.convert(&format!("a.metal --spirv-val {flags}")).exits(0);
        rspirv::dr::load_bytes(dir.read("out/a/scale.spv")).unwrap()
    };
    let texts = |section: &[rspirv::dr::Instruction]| -> Vec<String> {
        let last = section.iter().filter_map(|inst| inst.operands.last());
        last.map(|operand| operand.unwrap_literal_string().to_owned()).collect()
    };
    // Those of the lines, as the name of a file and a number, and the rest.
    let code = |module: &rspirv::dr::Module| {
        let all = module.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions);
        let (lines, rest): (Vec<_>, Vec<_>) = all.cloned().partition(|inst| inst.class.opname == "Line");
        let place = |line: &rspirv::dr::Instruction| {
            let file =
                module.debug_string_source.iter().find(|it| it.result_id == Some(line.operands[0].unwrap_id_ref()));
            format!("{}:{}", file.unwrap().operands[0].unwrap_literal_string(), line.operands[1].unwrap_literal_bit32())
        };
        (lines.iter().map(place).collect::<Vec<_>>(), rest)
    };
    let Some(_) = m2v_tests::tools::program("spirv-val") else { return };
    let (plain, debug) = (module(""), module("--debug-info"));
    assert!(plain.debug_names.is_empty() && plain.debug_string_source.is_empty() && code(&plain).0.is_empty());
    assert!(code(&plain).1 == code(&debug).1 && plain.types_global_values == debug.types_global_values);
    for name in ["scale", "data", "params", "mask", "has_mask"] {
        assert!(texts(&debug.debug_names).iter().any(|known| known == name), "{name}");
    }
    assert!([SOURCE, HEADER].iter().all(|file| texts(&debug.debug_string_source).iter().any(|text| text == file)));
    let lines = code(&debug).0;
    assert!(
        ["a.metal:8", "twice.h:2", "a.metal:9", "a.metal:10"].iter().all(|line| lines.iter().any(|it| it == line)),
        "{lines:?}"
    );

    // A comment leaves the code as it was, but moves the lines.
    dir.write("twice.h", format!("// More.\n{HEADER}"));
    assert!(code(&module("--debug-info")).0.iter().any(|line| line == "twice.h:3"));
}
