//! Metal source in build scripts, under real Cargo.

use crate::sandbox::Sandbox;
use crate::shaders::kernels;
use crate::source::kernel;

impl Sandbox {
    /// Gives a [`user_crate`](Self::user_crate) the feature `msl`.
    pub fn enable_source(&self) -> &Self {
        let manifest = String::from_utf8(self.read("Cargo.toml")).unwrap();
        self.write("Cargo.toml", manifest.replace("m2v-build = { ", "m2v-build = { features = ['msl'], "))
    }
}

#[test]
fn includes_are_watched_wherever_they_are() {
    let outside = Sandbox::new("source_headers");
    // Because of `.git`, the root cannot be watched.
    let dir = Sandbox::user_crate("with_source", "dirs = ['gpu']\ninclude-dirs = ['new', '../source_headers']");
    dir.enable_source().write(".git/HEAD", "").write("gpu/a.metal", "#include <n.h>\n".to_owned() + &kernel("f", "N"));
    outside.write("n.h", "#define N 1001");
    let (out_dir, embedded) = dir.embedded();
    assert_eq!(embedded, ["gpu/a.metal:f"]);
    dir.assert_fresh();
    let rebuilds_with = |value| {
        dir.cargo("build").exits(0);
        assert!(dir.holds(out_dir.join("metal2vulkan/gpu/a/f.spv"), value), "{value}");
    };
    outside.write("n.h", "#define N 1002");
    rebuilds_with(1002);
    #[cfg(unix)]
    {
        dir.write("new/n.h", "#define N 1003");
        rebuilds_with(1003);
    }
    dir.assert_fresh();
    dir.run("-o out").exits(0);
    assert!(dir.tree("out") == dir.tree(&out_dir));

    dir.write("new/n.h", "#define N nope")
        .cargo("build")
        .exits(101)
        .says("--> new/n.h:1:11")
        .says("1 | #define N nope");
}

#[test]
fn a_header_that_the_script_generates_leaves_the_crate_fresh() {
    let dir = Sandbox::user_crate("generated_header", "");
    let script = r##"fn main() {
        let header = std::env::var("OUT_DIR").unwrap() + "/shared.h";
        std::fs::write(&header, "#define N (1000 + D)").unwrap();
        m2v_build::Build::new().prefix_header(header).define("D=234").compile();
    }"##;
    let (out_dir, _) = dir.enable_source().write("build.rs", script).write("a.metal", kernel("f", "N")).embedded();
    assert!(dir.holds(out_dir.join("metal2vulkan/a/f.spv"), 1234));
    dir.assert_fresh();
}

#[test]
fn without_the_feature_source_is_left_alone() {
    let dir = Sandbox::user_crate("without_source", "");
    dir.write("a.metal", "not even Metal").cargo("build").exits(0).says("the feature `msl`");
    assert!(!dir.cargo("tree --edges build,normal").exits(0).stdout.contains("m2v-msl"));
    assert_eq!(dir.write("a.ll", kernels(&["f"], 1)).embedded().1, ["a.ll:f"]);
    // As when another crate of the build enables the feature.
    let ran = dir.cargo("run --features m2v-build/msl").exits(0).prints("a.ll:f");
    assert!(!ran.stderr.contains("a.metal"), "{}", ran.stderr);
    assert_eq!(dir.run("--message-format json").exits(0).lines().len(), 1);
    dir.settings("msl = true").cargo("build").exits(101).says("the feature `msl`");
    dir.settings("files = ['a.metal']").cargo("build").exits(101).says("the feature `msl`");
}
