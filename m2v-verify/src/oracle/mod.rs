//! The second opinion: runs a kernel in the interpreter and on a device, on made-up inputs, and
//! compares the results.

mod addresses;
mod dice;
mod graphics;
mod inputs;
mod layout;
mod scope;
mod search;

use std::borrow::Cow;
use std::fmt;

use m2v_core::ir::{EntryId, Interface, Module};
use m2v_core::reflect::{Constant, Stage};
use m2v_core::{Api, ConstantKey, Library, Options, Shader, Simd};

use crate::device::{self, Device, Launch};
use crate::interpreter::{Fault, Mismatch, Outcome, Program};
use dice::Dice;
use graphics::Staging;
use scope::Unmodelled;
use search::{Found, Search};

/// What [`verify`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// Every value is one that Metal allows.
    Agree(Evidence),
    /// The module, or the driver, is wrong.
    Differ(Difference),
    /// Nothing is known.
    NotChecked(Reason),
}

/// How much an agreement shows.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Evidence {
    /// The written bytes that were checked exactly, or as floats to within one part in eight.
    pub bytes: usize,
    /// The share of the kernel's instructions that ran, from 0 to 1.
    pub coverage: f64,
}

/// The first value that differs, and the dispatch. It displays as both.
#[derive(Clone, Debug)]
pub struct Difference {
    mismatch: Mismatch,
    simd: Option<Simd>,
    /// The inputs.
    pub launch: Box<Launch>,
}

/// Why a function was not checked. It displays as a clause.
#[derive(Clone, Debug)]
pub struct Reason(Cause);

#[derive(Clone, Debug)]
enum Cause {
    Unmodelled(Unmodelled),
    Fault(Fault),
    OrderOfAtomics,
    NothingWritten,
    NothingTight,
    Device(device::Error),
    Reference(m2v_core::Error),
}

/// Why [`verify`] has no verdict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The function does not translate.
    Translation(m2v_core::Error),
    /// The function that it is checked against is of this other stage.
    OtherStage(Stage),
    /// The driver or the validation layer rejects the module.
    Device(device::Error),
}

/// A kernel's translation, with inputs for it and the results that they must give.
pub struct Trial {
    /// With both SIMD forms, the native one is last.
    pub shaders: Vec<Shader>,
    expected: Outcome,
    evidence: Evidence,
    /// For a function that the interpreter ran in a wrapper.
    staging: Option<Staging>,
}

/// Checks the function at `index` on inputs made from `seed` and its name. With
/// [`Simd::Both`] it checks each form that the device can run.
pub fn verify(
    device: &Device,
    library: &Library,
    index: usize,
    options: &Options,
    seed: u64,
) -> Result<Verdict, Error> {
    match Trial::new(library, index, options, seed)? {
        Ok(trial) => trial.run(device),
        Err(reason) => Ok(Verdict::NotChecked(reason)),
    }
}

impl Trial {
    /// Looks for usable inputs, and translates the function for them.
    pub fn new(library: &Library, index: usize, options: &Options, seed: u64) -> Result<Result<Self, Reason>, Error> {
        Self::against((library, index), (library, index), options, seed)
    }

    /// The same, where the interpreter runs another build of the function. Each is a library and a position in it.
    pub fn against(
        (reference, position): (&Library, usize),
        (library, index): (&Library, usize),
        options: &Options,
        seed: u64,
    ) -> Result<Result<Self, Reason>, Error> {
        let function = &library.functions()[index];
        if reference.functions()[position].stage != function.stage {
            return Err(Error::OtherStage(reference.functions()[position].stage));
        }
        if !matches!(function.stage, Stage::Kernel | Stage::Vertex | Stage::Fragment) {
            return Ok(Err(Unmodelled::Stage(function.stage).into()));
        }
        let (translated, ..) = library.read_linked(index, options).map_err(Error::Translation)?;

        let dice = function.name.bytes().fold(Dice::new(seed), |dice, byte| dice.with(byte.into()));
        let translate = |options: &Options| {
            let translation = library.translate(index, options)?;
            Ok([translation.shader]
                .into_iter()
                .chain(translation.native)
                .chain(translation.matrix)
                .collect::<Vec<Shader>>())
        };
        // What a module must have fixed is known only once there are inputs.
        let open = without_fixed_choices(options);
        let unfolded = match translate(open.as_ref().unwrap_or(options)) {
            Err::<_, m2v_core::Error>(error) if error.missing_constants().is_empty() => {
                return Err(Error::Translation(error));
            }
            shaders => shaders.ok(),
        };
        if let Some(feature) = unfolded.as_deref().and_then(Unmodelled::used_by) {
            return Ok(Err(feature.into()));
        }
        let unreadable = |error| Ok(Err(Reason(Cause::Reference(error))));
        let (module, entry) = match reference.read_linked(position, options) {
            Ok((module, entry, _)) => (addresses::expose(&module).map_or(module, Cow::Owned), entry),
            Err(error) => return unreadable(error),
        };
        let interface = match &module.entries[entry].interface {
            Ok(interface) => interface,
            Err(error) => return unreadable(error.clone()),
        };
        // One build may have dropped a constant that makes no difference, and the other still needs a value for it.
        let mut constants: Vec<Constant> = Vec::new();
        for info in module.constants.iter().chain(&translated.constants).map(|constant| &constant.info) {
            if constants.iter().all(|known| known.index != info.index) {
                constants.push(info.clone());
            }
        }
        let regular = unfolded.as_ref().is_none_or(|shaders| shaders.iter().any(is_particular));
        let (Found { outcome, evidence, constants }, staging) =
            match find_inputs(&module, entry, interface, &constants, options, regular, dice) {
                Ok(found) => found,
                Err(cause) => return Ok(Err(Reason(cause))),
            };
        let mut options = options.clone();
        if open.is_some() {
            outcome.launch().fix(&mut options);
            staging.iter().for_each(|staging| staging.fix(&mut options));
        }
        // One function in four keeps its constants for specialization, if it can.
        let kept = unfolded.filter(|_| constants.is_empty() || dice.with(0).below(4) == 0);
        let shaders =
            match kept.and_then(|shaders| if open.is_some() { translate(&options).ok() } else { Some(shaders) }) {
                Some(shaders) => shaders,
                None => {
                    options
                        .constants
                        .extend(constants.into_iter().map(|(index, value)| (ConstantKey::Index(index), value)));
                    translate(&options).map_err(Error::Translation)?
                }
            };
        Ok(match Unmodelled::used_by(&shaders) {
            Some(feature) => Err(feature.into()),
            None => Ok(Self { shaders, expected: outcome, evidence, staging }),
        })
    }

    /// Runs each of the shaders that the device can.
    pub fn run(&self, device: &Device) -> Result<Verdict, Error> {
        let launch = self.expected.launch();
        let mut verdict = None;
        for shader in &self.shaders {
            let found = match &self.staging {
                Some(staging) => staging.run(device, shader, &launch),
                None => device.run(shader, &launch).map(|found| found.buffers),
            };
            match found.map(|found| self.expected.compare(&found)) {
                Ok(Ok(())) => verdict = Some(Verdict::Agree(self.evidence)),
                Ok(Err(mismatch)) => {
                    return Ok(Verdict::Differ(Difference {
                        mismatch,
                        simd: shader.reflection.simd,
                        launch: Box::new(launch),
                    }));
                }
                Err(error @ device::Error::Unmet(_)) => {
                    verdict.get_or_insert(Verdict::NotChecked(Reason(Cause::Device(error))));
                }
                Err(error) => return Err(Error::Device(error)),
            }
        }
        Ok(verdict.unwrap_or(Verdict::NotChecked(Reason(Cause::NothingWritten))))
    }
}

/// The options for Vulkan without a fixed threadgroup or formats, or `None` if they are so already.
fn without_fixed_choices(options: &Options) -> Option<Options> {
    let mut open = options.clone();
    open.api = Api::Vulkan;
    open.threadgroup = None;
    open.threadgroup_memory.clear();
    open.texture_formats.clear();
    (open != *options).then_some(open)
}

/// Searches with as many vertices as the function allows. One that indexes a table of its own by
/// the vertex id has no meaning past the table's end.
fn find_inputs(
    module: &Module,
    entry: EntryId,
    interface: &Interface,
    constants: &[Constant],
    options: &Options,
    regular: bool,
    dice: Dice,
) -> Result<(Found, Option<Staging>), Cause> {
    let search_with = |points| {
        let wrapped = graphics::wrap(module, entry, points, options.flip_y && options.api == Api::Vulkan, dice)
            .map_err(Cause::Fault)?;
        let module = wrapped.as_ref().map_or(module, |wrapped| &wrapped.module);
        let program = Program::new(module, entry).map_err(Cause::Fault)?;
        let interface = wrapped.as_ref().map_or(interface, |wrapped| &wrapped.interface);
        let found = Search { interface, constants, given: &options.constants, regular }.run(&program, dice)?;
        Ok((found, wrapped.map(|wrapped| wrapped.staging)))
    };
    let (most, fewer) = graphics::point_counts(module, entry);
    fewer.iter().fold(search_with(most), |found, &points| match found {
        Err(Cause::Fault(Fault::OutOfBounds(_) | Fault::Undecided | Fault::Unreachable)) => search_with(points),
        found => found,
    })
}

/// Whether a module runs only whole threadgroups, or only some sizes of them.
fn is_particular(shader: &Shader) -> bool {
    shader.reflection.kernel.as_ref().is_none_or(|kernel| kernel.whole_groups || kernel.thread_multiple > 1)
}

impl From<Unmodelled> for Reason {
    fn from(feature: Unmodelled) -> Self {
        Self(Cause::Unmodelled(feature))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, with {:?} threads in groups of {:?}",
            self.mismatch,
            self.launch.threads(),
            self.launch.threadgroup
        )?;
        self.simd.map_or(Ok(()), |form| write!(f, ", in the {} form", form.name()))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Unmodelled(feature) => write!(f, "the interpreter does not support {feature}"),
            Cause::Fault(fault) => fault.fmt(f),
            Cause::OrderOfAtomics => f.write_str("the result depends on the order of atomic operations"),
            Cause::NothingWritten => f.write_str("the function writes nothing that is compared"),
            Cause::NothingTight => f.write_str("all that the function writes is undefined or too inexact"),
            Cause::Device(error) => error.fmt(f),
            Cause::Reference(error) => write!(f, "the function that it is checked against cannot be read: {error}"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Translation(error) => error.fmt(f),
            Self::OtherStage(stage) => write!(f, "it is checked against a {} function", stage.name()),
            Self::Device(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
