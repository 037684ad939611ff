//! A name that matches nothing is an error with a suggestion, and the run changes nothing.

use crate::sandbox::Sandbox;
use crate::shaders::{fragment, kernels, vertex, with_constant};

fn with_shaders(dir: Sandbox) -> Sandbox {
    dir.write("shaders/level.ll", with_constant()).write("shaders/blur.ll", kernels(&["blur"], 1));
    dir.write("shaders/v.ll", vertex(&["alpha", "beta"])).write("shaders/f.ll", fragment("beta"));
    dir
}

const FILES: &str = "shaders/level.ll shaders/blur.ll shaders/v.ll shaders/f.ll";

#[test]
fn a_slip_in_a_flag_is_named_by_every_subcommand() {
    let dir = with_shaders(Sandbox::user_crate("flag_slips", ""));
    dir.run("-o checked").exits(0);
    dir.convert(FILES).exits(0);
    for (flags, meant) in [
        ("--entry bulr", "blur"),
        ("--exclude-entry bulr", "blur"),
        ("--constant levle=1", "level"),
        ("--varying betta=5", "beta"),
        ("--per-primitive betta", "beta"),
        ("--interpolation betta=flat", "beta"),
        ("--pair vz fs", "vs"),
        ("--pair f.ll/vs fs", "shaders/v.ll/vs"),
    ] {
        let commands =
            ["convert -o out", "convert -o new", "list", "inspect", "verify"].map(|it| format!("{it} {FILES}"));
        for command in commands.iter().map(String::as_str).chain(["-o checked"]) {
            let ran = dir.unchanged_by(|| dir.run(&format!("{command} {flags}")));
            ran.exits(1).says(&format!("did you mean `{meant}`?"));
        }
    }
    dir.unchanged_by(|| dir.run("convert shaders/bulr.ll --rust -o new")).exits(1).says("cannot read the file");
    dir.unchanged_by(|| dir.convert(&format!("{FILES} --constant 7=1"))).exits(1).says("has the constant `7`");
    dir.unchanged_by(|| dir.convert(&format!("{FILES} --constant level=1.5"))).exits(1);
}

#[test]
fn a_slip_in_the_manifest_is_named() {
    let dir = with_shaders(Sandbox::user_crate("manifest_slips", ""));
    dir.run("-o out").exits(0);
    let table = "did you mean [package.metadata.metal2vulkan]?";
    for (settings, words) in [
        ("entries = ['bulr']", "did you mean `blur`?"),
        ("include = ['shadres/*.ll']", "did you mean `shaders`?"),
        ("exclude = ['bulr.ll']", "did you mean `blur.ll`?"),
        ("varyings = { betta = 1 }", "did you mean `beta`?"),
        ("overrides = [{ file = 'bulr.ll' }]", "did you mean `blur.ll`?"),
        ("overrides = [{ entry = 'test', variants.low = { levle = 1 } }]", "did you mean `level`?"),
        ("overrides = [{ entry = 'blur', constants = { level = 1 } }]", "no function of the override for `blur`"),
        ("[package.metadata.metal2vulcan]\nsimd = 'native'", table),
        ("[package.metadata.m2v]\nsimd = 'native'", table),
        ("[package.metal2vulkan]\nsimd = 'native'", table),
        ("[[package.metadata.metal-2-vulkan.overrides]]\nsimd = 'native'", table),
    ] {
        dir.settings(settings).unchanged_by(|| dir.run("-o out")).exits(1).says(words);
    }
}

#[test]
fn a_name_need_not_be_in_the_selection_nor_a_pattern_of_exclusion_match() {
    let settings = "constants = { level = 1 }\nvaryings = { beta = 3 }\nexclude-entries = ['debug_*']\n\
        exclude = ['vendor']\ninclude = ['*.ll', '*.air']\n[package.metadata.glsl2vulkan]\ncolour = true";
    let dir = with_shaders(Sandbox::user_crate("no_slips", settings));
    for flags in ["--entry blur", "", ""] {
        assert_eq!(dir.run(&format!("-o out --quiet {flags}")).exits(0).stderr, "");
    }
}

#[test]
fn a_flag_must_match_in_one_package_of_a_workspace() {
    let dir = Sandbox::new("workspace_slips");
    dir.write("Cargo.toml", "[workspace]\nmembers = ['one', 'two']\nresolver = '3'");
    for (name, shader) in [("one", kernels(&["f"], 1)), ("two", with_constant())] {
        dir.write(&format!("{name}/Cargo.toml"), format!("[package]\nname = '{name}'\nedition = '2024'"));
        dir.write(&format!("{name}/src/lib.rs"), "").write(&format!("{name}/a.ll"), shader);
    }
    dir.run("--workspace -o out --constant level=1").exits(0);
    for (flags, meant) in [("--constant levle=1", "`level`?"), ("--entry tset", "`test`?")] {
        dir.unchanged_by(|| dir.run(&format!("--workspace -o out {flags}"))).exits(1).says(meant);
    }
}

#[test]
fn a_file_of_another_language_is_told_how_to_be_left_out() {
    let dir = Sandbox::user_crate("flex", "");
    dir.write("vendor/lexer.ll", "%option c++\n%%\n[a-z]+ return 1;\n%%\n");
    dir.run("-o out").exits(1).says(r#"set `exclude = ["vendor/lexer.ll"]`"#);
}
