//! Runs tests through wgpu.
//!
//! With `M2V_TARGET=wgpu`, each module that a test runs is translated again for wgpu and run there, so that the test's
//! own assertions judge that target. What wgpu refuses by name, or cannot be given, still runs on Vulkan.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use m2v_core::reflect::{DescriptorType, Handle, Reflection, ScalarType, TextureFormat};
use m2v_core::{Api, ErrorKind, Library, Options, Shader, Simd};
use m2v_verify::device::{Arguments, Error, Launch, Outcome, Pass, Picture};
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::run::{device, find, translate_verified, validate};

/// Larger files are libraries of the corpus, whose known answers have tests of their own.
const MOST_BYTES: usize = 4 << 20;

/// What a module was translated from.
#[derive(Clone)]
struct Origin {
    file: Vec<u8>,
    options: Options,
}

/// By the module's words.
static ORIGINS: LazyLock<Mutex<HashMap<Vec<u32>, Origin>>> = LazyLock::new(Mutex::default);

/// Whether the tests are to run through wgpu.
pub fn is_the_target() -> bool {
    std::env::var_os("M2V_TARGET").is_some_and(|target| target == "wgpu")
}

/// The default options for wgpu, changed by `change`.
pub fn options(change: impl FnOnce(&mut Options)) -> Options {
    crate::options(|options| {
        options.api = Api::Wgpu;
        change(options);
    })
}

/// Turns options to wgpu, with any legal choice for what only the host knows. `plain` is the reflection for Vulkan.
pub fn choose(plain: &Reflection, options: &mut Options) {
    options.api = Api::Wgpu;
    if let Some(kernel) = &plain.kernel {
        options.threadgroup = Some([kernel.max_threads.unwrap_or(64).min(64), 1, 1]);
        options.threadgroup_memory = kernel.threadgroup_arguments.iter().map(|it| (it.index, 4096)).collect();
    }
    for binding in plain.bindings.iter().filter(|binding| binding.descriptor == DescriptorType::StorageImage) {
        let format = match &binding.handle {
            Some(Handle::Texture(texture)) if texture.scalar == ScalarType::I32 => TextureFormat::R32Sint,
            Some(Handle::Texture(texture)) if texture.scalar == ScalarType::U32 => TextureFormat::R32Uint,
            _ => TextureFormat::R32Float,
        };
        options.texture_formats.push((binding.name.clone(), format));
    }
}

/// Takes a module through naga as wgpu does on Vulkan. It gives the module with its overrides at their defaults.
pub fn compile(words: &[u32]) -> Result<(naga::Module, ModuleInfo), Box<dyn std::error::Error>> {
    let reading = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let module = naga::front::spv::Frontend::new(words.iter().copied(), &reading).parse()?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    let (module, info) = process_overrides(&module, &info, None, &Default::default())?;
    let writing = naga::back::spv::Options { lang_version: (1, 3), ..Default::default() };
    naga::back::spv::write_vec(&module, &info, &writing, None)?;
    Ok((module.into_owned(), info.into_owned()))
}

/// Asserts that naga can write a module as WGSL, for the web, and as HLSL, for Direct3D.
#[track_caller]
pub fn assert_has_text_forms(shader: &Shader) {
    let entry = &shader.reflection.entry;
    let (module, info) = compile(&shader.words).unwrap();
    if let Err(error) = naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty()) {
        panic!("{entry}: as WGSL: {error}");
    }
    let (options, pipeline) = Default::default();
    if let Err(error) = naga::back::hlsl::Writer::new(String::new(), &options, &pipeline).write(&module, &info, None) {
        panic!("{entry}: as HLSL: {error}");
    }
}

pub(crate) fn remember(shader: &Shader, file: &[u8], options: &Options) {
    if is_the_target() && options.api == Api::Vulkan && file.len() <= MOST_BYTES {
        ORIGINS.lock().unwrap().insert(shader.words.clone(), Origin { file: file.to_vec(), options: options.clone() });
    }
}

/// The same function for wgpu, unless it is refused. `fit` adds what the run decides.
fn twin(shader: &Shader, fit: impl FnOnce(&mut Options)) -> Option<Shader> {
    let Origin { file, mut options } = ORIGINS.lock().unwrap().get(&shader.words).cloned()?;
    if !options.flip_y || options.simd == Simd::Native {
        return None;
    }
    options.api = Api::Wgpu;
    fit(&mut options);
    let library = Library::parse(&file).unwrap();
    match translate_verified(&library, find(&library, Some(&shader.reflection.entry)), &options) {
        Ok(translation) => {
            validate(&translation, &options);
            Some(translation.shader)
        }
        Err(error) if error.kind() == ErrorKind::Internal => panic!("for wgpu: {error}"),
        Err(error) => {
            println!("not on wgpu: {error}");
            None
        }
    }
}

fn unless_unmet<T>(result: Result<T, Error>) -> Option<Result<T, Error>> {
    match &result {
        Err(error @ Error::Unmet(_)) => println!("not on wgpu: {error}"),
        _ => println!("on wgpu"),
    }
    Some(result).filter(|result| !matches!(result, Err(Error::Unmet(_))))
}

pub(crate) fn run(shader: &Shader, launch: &Launch) -> Option<Result<Outcome, Error>> {
    unless_unmet(device()?.run(&twin(shader, |options| launch.fix(options))?, launch))
}

pub(crate) fn draw(passes: &[Pass]) -> Option<Result<Picture, Error>> {
    let twin = |shader, arguments: &Arguments, fragment: Option<&Shader>| {
        twin(shader, |options| {
            arguments.fix(options);
            let inputs = fragment.and_then(|it| it.reflection.graphics.as_ref()).map_or(&[][..], |it| &it.varyings);
            options.interpolation.extend(inputs.iter().filter_map(|it| Some((it.key.clone(), it.interpolation?))));
        })
    };
    let mut twins = Vec::new();
    for pass in passes {
        let fragment = twin(pass.fragment?, &pass.draw.fragment, None)?;
        twins.push((twin(pass.vertex, &pass.draw.vertex, Some(&fragment))?, fragment, pass.draw));
    }
    let passes: Vec<Pass> =
        twins.iter().map(|(vertex, fragment, draw)| Pass { vertex, fragment: Some(fragment), draw }).collect();
    unless_unmet(device()?.draw(&passes))
}
