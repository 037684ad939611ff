//! Translates, validates and runs.

use std::fmt::Display;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;

use m2v_core::{Api, Error, Feature, Library, Observer, Options, Shader, Tier, Translation, VulkanVersion};
use m2v_verify::device::{self, Device, Launch, Outcome, Settings, Unmet};

use crate::tools::{self, cannot_run, spirv_val};
use crate::wgpu;

/// The default options, changed by `change`.
pub fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

/// A way to translate. Each must give the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// The default options.
    Default,
    /// From [`Tier::Raw`].
    Raw,
    /// From [`Tier::Address`].
    Address,
    /// From [`Tier::Dispatch`].
    Dispatch,
    /// For Vulkan 1.1.
    Oldest,
    /// For Vulkan 1.3.
    Newest,
    /// For a target without any 8-, 16- or 64-bit feature.
    Only32Bit,
    /// For wgpu.
    Wgpu,
    /// For wgpu, without any of its features.
    PlainWgpu,
}

impl Variant {
    /// The default, and each forced tier.
    pub const TIERS: [Self; 4] = [Self::Default, Self::Raw, Self::Address, Self::Dispatch];
    /// Both for wgpu.
    pub const WGPU: [Self; 2] = [Self::Wgpu, Self::PlainWgpu];
    /// Every variant for Vulkan.
    pub const ALL: [Self; 7] =
        [Self::Default, Self::Raw, Self::Address, Self::Dispatch, Self::Oldest, Self::Newest, Self::Only32Bit];

    /// The options that select it.
    pub fn options(self) -> Options {
        options(|options| match self {
            Self::Default => {}
            Self::Raw => options.tier = Some(Tier::Raw),
            Self::Address => options.tier = Some(Tier::Address),
            Self::Dispatch => options.tier = Some(Tier::Dispatch),
            Self::Oldest => options.vulkan = VulkanVersion::V1_1,
            Self::Newest => options.vulkan = VulkanVersion::V1_3,
            Self::Wgpu => options.api = Api::Wgpu,
            Self::PlainWgpu => (options.api, options.wgpu_features) = (Api::Wgpu, false),
            Self::Only32Bit => {
                let names_a_width =
                    |feature: &Feature| ["8", "16", "64"].iter().any(|bits| feature.name().contains(bits));
                options.without = Feature::ALL.iter().copied().filter(names_a_width).collect();
            }
        })
    }
}

/// The device that all tests share, with the validation layer on. Without a device this is
/// [`cannot_run`]; so it is without the layer, though the device is then given all the same.
pub fn device() -> Option<&'static Device> {
    static DEVICE: OnceLock<Option<Device>> = OnceLock::new();
    let open = || {
        for (name, value) in tools::vulkan_environment().into_iter().filter(|(name, _)| name.starts_with("VK_")) {
            // SAFETY: Rust reads the environment under a lock, and Vulkan, which does not, is not yet loaded.
            unsafe { std::env::set_var(name, value) };
        }
        let mut settings = Settings::default();
        settings.loader = tools::vulkan_loader();
        settings.validation = true;
        let mut opened = Device::open(settings.clone());
        if let Err(error @ device::Error::NoValidationLayer) = &opened {
            cannot_run(error);
            settings.validation = false;
            opened = Device::open(settings);
        }
        opened.map_err(cannot_run).ok()
    };
    DEVICE.get_or_init(open).as_ref()
}

/// Whether the device has the subgroups that a kernel's native form needs. lavapipe has not, and
/// since no device is bound to, this prints `SKIPPED` but is no failure in CI.
pub fn has_32_lanes(native: &Shader) -> bool {
    let Some(device) = device() else { return false };
    let has_them = device.supports(native) != Err(Unmet::SubgroupSize(32).into());
    if !has_them {
        tools::say_skipped("native forms are validated but not run, since the device has no subgroups of 32");
    }
    has_them
}

/// Whether a kernel's form allows the launch's grid, and the device has the subgroups for it.
pub fn can_launch(shader: &Shader, launch: &Launch) -> bool {
    let threads = launch.threads();
    let size = launch.threadgroup;
    let kernel = shader.reflection.kernel.as_ref().expect("only kernels are launched");
    let whole = !kernel.whole_groups || (0..3).all(|axis| threads[axis].is_multiple_of(size[axis]));
    whole && size.iter().product::<u32>() % kernel.thread_multiple.max(1) == 0 && has_32_lanes(shader)
}

/// Asserts that nothing was rejected on the way, that each module keeps to the target's features, and
/// that it passes `spirv-val`, and naga if it is for wgpu.
#[track_caller]
pub fn validate(translation: &Translation, options: &Options) {
    let entry = &translation.shader.reflection.entry;
    if let Some(rejection) = translation.rejections.first() {
        panic!("{entry}: a module was rejected: {rejection}");
    }
    for (_, Shader { words, reflection, .. }) in translation.parts() {
        let forbidden = reflection.requires.features.iter().find(|feature| options.without.contains(feature));
        assert_eq!(forbidden, None, "{entry} needs a feature that the target lacks");
        if let Some(complaint) = spirv_val(words, options.vulkan) {
            panic!("{entry} ({:?}, SIMD {:?}): spirv-val: {complaint}", reflection.plan.tier, reflection.simd);
        }
        if options.api == Api::Wgpu {
            wgpu::compile(words).unwrap_or_else(|complaint| panic!("{entry}: naga: {complaint:?}"));
        }
    }
}

/// Translates with the IR verified after every pass, so that a failure names the pass at fault.
pub fn translate_verified(library: &Library, index: usize, options: &Options) -> Result<Translation, Error> {
    struct Verifying;
    impl Observer for Verifying {
        fn verifies_passes(&self) -> bool {
            true
        }
    }
    library.translate_with(index, options, &mut Verifying)
}

#[track_caller]
pub(crate) fn find(library: &Library, entry: Option<&str>) -> usize {
    let index = library.functions().iter().position(|function| entry.is_none_or(|name| function.name == name));
    index.unwrap_or_else(|| panic!("there is no function {entry:?}"))
}

/// Keeps a small input in the folder `$M2V_FUZZ_SEEDS`, if that is set.
pub fn save_seed(file: &[u8]) {
    let Some(folder) = std::env::var_os("M2V_FUZZ_SEEDS").filter(|_| file.len() < 20_000) else { return };
    let name = format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(file));
    std::fs::write(std::path::Path::new(&folder).join(name), file).unwrap();
}

/// Translates the function with this name, or else the first, and [`validate`]s the result.
#[track_caller]
pub fn try_translate_entry(file: &[u8], entry: Option<&str>, options: &Options) -> Result<Translation, Error> {
    save_seed(file);
    let library = Library::parse(file)?;

    let translation = translate_verified(&library, find(&library, entry), options)?;
    validate(&translation, options);
    wgpu::remember(&translation.shader, file, options);
    Ok(translation)
}

/// Translates the first function of `.ll` text, and [`validate`]s the result.
#[track_caller]
pub fn try_translate(text: impl Display, options: &Options) -> Result<Translation, Error> {
    try_translate_entry(text.to_string().as_bytes(), None, options)
}

/// [`try_translate`], where a refusal fails the test.
#[track_caller]
pub fn translate(text: impl Display, options: &Options) -> Translation {
    match try_translate(text, options) {
        Ok(translation) => translation,
        Err(error) => panic!("refused ({}, {:?}): {error}", error.kind().name(), error.line()),
    }
}

/// Runs a kernel on the shared device. It gives `None`, through [`cannot_run`], if no device can.
#[track_caller]
pub fn run_shader(shader: &Shader, launch: &Launch) -> Option<Outcome> {
    let device = device()?;
    unless_unmet(&shader.reflection.entry, wgpu::run(shader, launch).unwrap_or_else(|| device.run(shader, launch)))
}

#[track_caller]
pub(crate) fn unless_unmet<T>(entry: &str, result: Result<T, device::Error>) -> Option<T> {
    match result {
        Ok(outcome) => return Some(outcome),
        Err(error @ device::Error::Unmet(_)) => cannot_run(format_args!("{entry}: {error}")),
        Err(error) => panic!("{entry}: {error}"),
    }
    None
}

/// [`translate`], then [`run_shader`].
#[track_caller]
pub fn run(text: impl Display, options: &Options, launch: &Launch) -> Option<Outcome> {
    run_shader(&translate(text, options).shader, launch)
}
