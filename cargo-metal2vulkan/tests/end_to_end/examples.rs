//! The examples, on the test device with the validation layer on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use m2v_tests::{corpus, tools};

use crate::sandbox::{Ran, Sandbox};
use crate::user_crate::workspace;

/// `cargo run`, in a profile like that of the other crates in the shared target directory.
fn example(dir: &Sandbox, name: &str) -> Command {
    let mut command =
        dir.cargo_command("run --quiet --config profile.dev.opt-level=0 --config profile.dev.debug=false");
    command.arg("--manifest-path").arg(workspace().join("examples").join(name).join("Cargo.toml"));
    validated(&mut command);
    command
}

/// Turns the layer on, with synchronization validation of all that shaders access.
pub fn validated(command: &mut Command) -> &mut Command {
    command.envs(tools::vulkan_environment()).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    command.env("VK_LAYER_VALIDATE_SYNC", "1").env("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "1")
}

#[track_caller]
pub fn run_validated(command: &mut Command) -> Option<Ran> {
    m2v_tests::device()?;
    let ran = Ran::of(command).exits(0);
    assert!(!ran.stdout.contains("Validation"), "{}", ran.stdout);
    Some(ran)
}

#[test]
fn saxpy_is_right_or_says_what_is_missing() {
    let dir = Sandbox::new("saxpy");
    let mut without_driver = example(&dir, "saxpy");
    without_driver.envs(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, "missing.json")));
    Ran::of(&mut without_driver)
        .exits(0)
        .prints("set 0 binding 2: params")
        .prints("Nothing was run: there is no Vulkan");
    run_validated(&mut example(&dir, "saxpy")).map(|ran| ran.prints("All 1000 results are right"));
}

#[test]
fn the_scene_is_the_one_in_the_readme() {
    let dir = Sandbox::new("scene");
    let Some(_) = run_validated(&mut example(&dir, "scene")) else { return };
    let pixels = |png: Vec<u8>| {
        let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        pixels
    };
    let (drawn, shown) =
        (pixels(dir.read("scene.png")), pixels(fs::read(workspace().join("examples/scene/scene.png")).unwrap()));
    // Devices may differ at edges.
    let differing = drawn.iter().zip(&shown).filter(|(a, b)| a.abs_diff(**b) > 8).count();
    assert!(drawn.len() == shown.len() && differing < shown.len() / 200, "{differing} bytes differ");
}

/// MLX's library, and the folder of the model. `scripts/setup` downloads both.
fn llm_inputs() -> Option<(PathBuf, PathBuf)> {
    let model = tools::cache().join("models/SmolLM2-135M-Instruct");
    if !model.join("model.safetensors").is_file() {
        m2v_tests::cannot_run(format_args!("the model is missing from {}", model.display()));
        return None;
    }
    Some((corpus::path("mlx/mlx")?, model))
}

fn llm(dir: &Sandbox, library: &Path, model: &Path) -> Command {
    let mut command = example(dir, "llm");
    command.env("MLX_METALLIB", library).args(["--", "--model"]).arg(model);
    command
}

/// The tokens are those of a reference in numpy. In bfloat the fifth has too small a margin to be the same.
#[test]
fn the_language_model_gives_the_known_tokens() {
    let dir = Sandbox::new("llm");
    let Some((library, model)) = llm_inputs() else { return };
    let text = ["--tokens", "12", "The capital of France is"];
    let Some(ran) = run_validated(llm(&dir, &library, &model).args(text)) else { return };
    ran.prints("The capital of France is Paris. Paris is the largest city in France and the capital\n")
        .prints("tokens per second");
    let ids = ["--dtype", "bf16", "--tokens", "4", "--ids", "504 3575 282 4649 314"];
    run_validated(llm(&dir, &library, &model).args(ids)).map(|ran| ran.prints("314 7042 30 7042 314\n"));
}

#[test]
fn the_language_model_names_a_missing_or_foreign_file() {
    let dir = Sandbox::new("llm_errors");
    let Some((library, model)) = llm_inputs() else { return };
    let refuses = |message: &str| _ = Ran::of(llm(&dir, &library, &dir.root).arg("Hello")).exits(1).says(message);
    refuses("config.json: No such file");
    dir.write("config.json", r#"{"model_type": "gpt2"}"#);
    refuses(r#"config.json: the model_type is "gpt2""#);
    let as_windows_saves =
        |name| format!("\u{feff}{}", fs::read_to_string(model.join(name)).unwrap().replace('\n', "\r\n"));
    dir.write("config.json", as_windows_saves("config.json"));
    refuses("model.safetensors: No such file");
    dir.write("model.safetensors", "version https://git-lfs.github.com/spec/v1");
    refuses("model.safetensors: it is no whole safetensors file");
    dir.write("model.safetensors", b"\x02\0\0\0\0\0\0\0{}").write("tokenizer.json", "[]");
    refuses("tokenizer.json: ");
    dir.write("tokenizer.json", as_windows_saves("tokenizer.json"));
    if m2v_tests::device().is_some() {
        refuses("the weights lack the tensor model.embed_tokens.weight");
    }
}

#[test]
fn the_language_model_hardly_names_vulkan() {
    let files = fs::read_dir(workspace().join("examples/llm/src")).unwrap();
    let text: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let names_vulkan =
        |line: &&str| ["vk::", "Vk", "ash::", "Vulkan", "gpu", "Gpu"].iter().any(|word| line.contains(word));
    assert!((1..=40).contains(&text.lines().filter(names_vulkan).count()));
}
