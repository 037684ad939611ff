//! A kernel, its launch and its right answer.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use m2v_core::{Api, ConstantKey, Error, Options, Shader, Translation};
use m2v_verify::device::{Buffers, Launch, Scalar, to_bytes};

use crate::corpus;
use crate::float::{Format, little_endian};
use crate::run::{Variant, can_launch, run_shader, try_translate_entry};

/// Where a kernel comes from.
#[derive(Clone, Debug)]
pub enum Source {
    /// A `.ll` file.
    Text(String),
    /// The [`corpus`] library with this name.
    Corpus(&'static str),
}

/// What a buffer must hold after the run.
#[derive(Clone, Debug)]
pub enum Expected {
    /// Exactly these bytes.
    Exact {
        /// The whole buffer.
        bytes: Vec<u8>,
        /// The size of an element, for reporting.
        element: usize,
    },
    /// Floats close to these, and NaN for NaN.
    Near {
        /// How the buffer holds them.
        format: Format,
        /// The whole buffer.
        values: Vec<f64>,
        /// The difference may be this times one more than the expected magnitude.
        tolerance: f64,
    },
}

impl Expected {
    /// Exactly these values.
    pub fn exact<T: Scalar>(values: &[T]) -> Self {
        Self::Exact { bytes: to_bytes(values), element: size_of::<T>() }
    }

    /// Floats close to these.
    pub fn near<T: Into<f64> + Copy>(format: Format, values: &[T], tolerance: f64) -> Self {
        Self::Near { format, values: values.iter().map(|&value| value.into()).collect(), tolerance }
    }

    /// The size of the buffer in bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Exact { bytes, .. } => bytes.len(),
            Self::Near { format, values, .. } => format.size() * values.len(),
        }
    }

    /// Each element that differs, described.
    fn differences(&self, found: &[u8]) -> Vec<String> {
        if found.len() != self.size() {
            return vec![format!("it has {} bytes, not {}", found.len(), self.size())];
        }
        match self {
            Self::Exact { bytes, element } => (found.chunks(*element).zip(bytes.chunks(*element)).enumerate())
                .map(|(index, (got, want))| (index, little_endian(got), little_endian(want)))
                .filter(|(_, got, want)| got != want)
                .map(|(index, got, want)| format!("[{index}] is {got} ({got:#x}), not {want} ({want:#x})"))
                .collect(),
            Self::Near { format, values, tolerance } => {
                let near =
                    |got: f64, want: f64| want.is_finite() && (got - want).abs() <= tolerance * (1.0 + want.abs());
                (format.from_bytes(found).into_iter().zip(values).enumerate())
                    .filter(|&(_, (got, &want))| !(got == want || near(got, want) || got.is_nan() && want.is_nan()))
                    .map(|(index, (got, want))| format!("[{index}] is {got}, not {want}"))
                    .collect()
            }
        }
    }
}

/// A kernel, its launch and its right answer.
#[derive(Clone, Debug)]
pub struct Case {
    /// The file.
    pub source: Source,
    /// The function's name.
    pub entry: String,
    /// The inputs.
    pub launch: Launch,
    /// By buffer number. A buffer that is not here must not change.
    pub expected: BTreeMap<u32, Expected>,
}

impl Case {
    /// A case for a function named `test`, as a [`Kernel`](crate::Kernel) is.
    pub fn new(text: impl Display, launch: Launch) -> Self {
        Self { source: Source::Text(text.to_string()), entry: "test".into(), launch, expected: BTreeMap::new() }
    }

    /// Expects something of a buffer. If the launch lacks the buffer, it starts full of `0x5A`.
    pub fn expect_that(mut self, buffer: u32, expected: Expected) -> Self {
        self.launch.arguments.buffers.entry(buffer).or_insert_with(|| vec![0x5A; expected.size()]);
        self.expected.insert(buffer, expected);
        self
    }

    /// [`expect_that`](Self::expect_that) a buffer holds exactly these values.
    pub fn expect<T: Scalar>(self, buffer: u32, values: &[T]) -> Self {
        self.expect_that(buffer, Expected::exact(values))
    }

    /// The file's bytes, or `None` through [`cannot_run`](crate::cannot_run).
    pub fn file(&self) -> Option<Cow<'_, [u8]>> {
        match &self.source {
            Source::Text(text) => Some(text.as_bytes().into()),
            Source::Corpus(name) => corpus::bytes(name).map(Cow::from),
        }
    }

    /// What is wrong with the buffers after a run, or `None`.
    #[must_use]
    pub fn mismatch(&self, found: &Buffers) -> Option<String> {
        self.launch.arguments.buffers.iter().find_map(|(number, before)| {
            let mut found = found[number].clone();
            // The addresses that the host stores differ from run to run.
            for pointer in self.launch.arguments.pointers.iter().filter(|pointer| pointer.at.buffer == *number) {
                let bytes = pointer.at.offset as usize..pointer.at.offset as usize + 8;
                found[bytes.clone()].copy_from_slice(&before[bytes]);
            }
            let differences = self.expected.get(number).unwrap_or(&Expected::exact(before)).differences(&found);
            let first = differences[..differences.len().min(4)].join("; ");
            (!differences.is_empty()).then(|| format!("buffer {number}: {first} ({} differ)", differences.len()))
        })
    }

    /// `options` with the launch's function constants folded in.
    pub fn folded(&self, mut options: Options) -> Options {
        let constants = self.launch.arguments.constants.iter();
        options.constants.extend(constants.map(|(&index, value)| (ConstantKey::Index(index), value.clone())));
        options
    }

    /// Translates, for wgpu with the launch's threadgroup, and validates. Or it gives `None` through [`cannot_run`](crate::cannot_run).
    pub fn translate(&self, options: &Options) -> Option<Result<Translation, Error>> {
        let mut options = options.clone();
        if options.api == Api::Wgpu {
            self.launch.fix(&mut options);
        }
        Some(try_translate_entry(&self.file()?, Some(&self.entry), &options))
    }

    /// Asserts the right answer with these options. Constants that they lack are specialized. The
    /// faster forms run too, where the device has 32 lanes and the form allows the grid.
    #[track_caller]
    pub fn check_with(&self, options: &Options) {
        let Some(translation) = self.translate(options) else { return };
        let translation =
            translation.unwrap_or_else(|error| panic!("{}: refused: {error} ({:?})", self.entry, error.line()));
        let faster = translation.native.iter().chain(&translation.matrix);
        for shader in [&translation.shader].into_iter().chain(faster.filter(|form| can_launch(form, &self.launch))) {
            self.check_shader(shader);
        }
    }

    /// Asserts that this translation of the kernel gives the right answer.
    #[track_caller]
    pub fn check_shader(&self, shader: &Shader) {
        if let Some(mismatch) = run_shader(shader, &self.launch).and_then(|outcome| self.mismatch(&outcome.buffers)) {
            panic!("{} ({:?}, SIMD {:?}): {mismatch}", self.entry, shader.reflection.plan.tier, shader.reflection.simd);
        }
    }

    /// Asserts the right answer in each variant, with the constants folded in.
    #[track_caller]
    pub fn check_in(&self, variants: &[Variant]) {
        let fails = |variant: &&Variant| {
            let mut options = self.folded(variant.options());
            // This only adds a form, to the kernels that have a use for it.
            options.matrix_units = **variant != Variant::Oldest;
            panic::catch_unwind(AssertUnwindSafe(|| self.check_with(&options))).is_err()
        };
        let failed: Vec<_> = variants.iter().filter(fails).collect();
        assert!(failed.is_empty(), "{} fails in {failed:?} of {variants:?}", self.entry);
    }

    /// Asserts the right answer under every tier.
    #[track_caller]
    pub fn check(&self) {
        self.check_in(&Variant::TIERS);
    }
}
