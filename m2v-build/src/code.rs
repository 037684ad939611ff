//! The functions of an input and their code, whether the input is compiled or source.
//!
//! A [`Reader`] gives the [`Contents`] of a file, which open as a [`ShaderFile`]. That gives the [`Code`] of each function.

#![cfg_attr(not(feature = "msl"), allow(unused_variables, clippy::infallible_destructuring_match))]

use std::borrow::Cow;
use std::path::PathBuf;

use m2v_core::reflect::{Constant, Stage};
use m2v_core::{Library, Options, Signature, VisibleFunction};

use crate::Diagnostic;
use crate::input::Input;
use crate::link::signature_of;
#[cfg(feature = "msl")]
use crate::msl::{Compiled, Shared, SourceFile};
use crate::observe::guarded;
use crate::output::{Digest, Hasher};
use crate::settings::{Settings, SourceOptions};

/// What a package must do to have its source compiled by its build script.
pub(crate) const ENABLE_SOURCE: &str =
    "to compile Metal source, give the build dependency `m2v-build` the feature `msl`: `features = [\"msl\"]`";

/// Reads the inputs of one run. Their includes are read once for all of them.
pub struct Reader<'a> {
    #[cfg_attr(not(feature = "msl"), allow(dead_code))]
    settings: &'a Settings,
    #[cfg(feature = "msl")]
    shared: std::sync::Arc<Shared>,
}

impl<'a> Reader<'a> {
    /// A reader for source with these settings.
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            #[cfg(feature = "msl")]
            shared: Shared::new(&settings.root).into(),
        }
    }

    /// Reads a file, and parses nothing.
    pub fn read(&self, input: &Input) -> Result<Contents, Diagnostic> {
        let bytes = input.read()?;
        if !input.is_source() {
            return Ok(Contents::Compiled(bytes));
        }
        #[cfg(feature = "msl")]
        return Ok(Contents::Source(SourceFile::new(input, bytes, self.settings, self.shared.clone()).into()));
        #[cfg(not(feature = "msl"))]
        Err(Diagnostic::options(ENABLE_SOURCE).in_file(&input.label))
    }
}

/// A file that has been read.
#[allow(missing_docs)]
pub enum Contents {
    Compiled(Vec<u8>),
    #[cfg(feature = "msl")]
    Source(Box<SourceFile>),
}

impl Contents {
    /// Finds out which functions it has.
    pub fn open<'a>(&'a self, input: &Input) -> Result<ShaderFile<'a>, Diagnostic> {
        match self {
            Self::Compiled(bytes) => input.parse(bytes).map(ShaderFile::Compiled),
            #[cfg(feature = "msl")]
            Self::Source(file) => file.check().map(|()| ShaderFile::Source(file)),
        }
    }

    /// A hash of the translator, and of all that decides the code of the file's functions.
    pub(crate) fn key(&self) -> Digest {
        match self {
            Self::Compiled(bytes) => Hasher::for_output().digest(Digest::of(bytes)).finish(),
            #[cfg(feature = "msl")]
            Self::Source(file) => file.dependencies().key,
        }
    }

    /// The files that it includes, and the paths where one was sought in vain.
    pub(crate) fn sought(&self) -> Vec<PathBuf> {
        match self {
            Self::Compiled(_) => Vec::new(),
            #[cfg(feature = "msl")]
            Self::Source(file) => file.dependencies().sought.iter().cloned().collect(),
        }
    }
}

/// An entry point of a [`ShaderFile`].
#[derive(Clone)]
pub struct Listed {
    /// The name in Metal.
    pub name: String,
    /// What kind of function it is.
    pub stage: Stage,
    /// Present if it has varyings.
    pub signature: Option<Signature>,
}

/// A file whose functions are known. A function is given by its position among them.
#[allow(missing_docs)]
pub enum ShaderFile<'a> {
    Compiled(Library<'a>),
    #[cfg(feature = "msl")]
    Source(&'a SourceFile),
}

impl<'a> ShaderFile<'a> {
    /// Its entry points, in the file's order.
    pub fn functions(&self) -> Vec<Listed> {
        match self {
            Self::Compiled(library) => {
                let mut functions = Vec::with_capacity(library.functions().len());
                for (index, info) in library.functions().iter().enumerate() {
                    let signature = signature_of(library, index);
                    functions.push(Listed { name: info.name.clone(), stage: info.stage, signature });
                }
                functions
            }
            #[cfg(feature = "msl")]
            Self::Source(file) => file.functions().to_vec(),
        }
    }

    /// The library, unless the file is source.
    pub fn library(&self) -> Option<&Library<'a>> {
        match self {
            Self::Compiled(library) => Some(library),
            #[cfg(feature = "msl")]
            Self::Source(_) => None,
        }
    }

    /// A function's code. Source is compiled for this, each time.
    pub fn code(&self, index: usize, options: &SourceOptions) -> Result<Code<'_>, Diagnostic> {
        match self {
            Self::Compiled(library) => Ok(Code::Stored(library, index)),
            #[cfg(feature = "msl")]
            Self::Source(file) => file.compile(index, options).map(Code::Compiled),
        }
    }

    /// The function constants that a function can take, in any of its variants.
    pub fn constants(&self, index: usize) -> Result<Vec<Constant>, Diagnostic> {
        match self {
            Self::Compiled(library) => Ok(guarded(|| library.constants(index))??),
            #[cfg(feature = "msl")]
            Self::Source(file) => file.constants(index),
        }
    }

    /// The names of a function's writable textures, in any of its variants.
    pub fn writable_textures(&self, index: usize) -> Result<Vec<String>, Diagnostic> {
        match self {
            Self::Compiled(library) => Ok(guarded(|| library.writable_textures(index))??),
            #[cfg(feature = "msl")]
            Self::Source(file) => file.writable_textures(index),
        }
    }

    /// The functions that can be linked. Of source, only those that are `wanted` are compiled.
    pub(crate) fn visible_functions(&self, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<VisibleFunction>, Diagnostic> {
        match self {
            Self::Compiled(library) => Ok(library.visible_functions()),
            #[cfg(feature = "msl")]
            Self::Source(file) => file.visible_functions(wanted),
        }
    }
}

/// The AIR of one function.
#[allow(missing_docs)]
pub enum Code<'a> {
    Stored(&'a Library<'a>, usize),
    #[cfg(feature = "msl")]
    Compiled(Compiled<'a>),
}

impl Code<'_> {
    /// The text that the function was compiled to, if it is from source.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Stored(..) => None,
            #[cfg(feature = "msl")]
            Self::Compiled(compiled) => Some(compiled.text()),
        }
    }

    /// The options to translate it with: these, and where its lines came from if they ask for `debug_info`.
    pub fn options<'o>(&self, options: &'o Options) -> Result<Cow<'o, Options>, Diagnostic> {
        #[cfg(feature = "msl")]
        if let (Self::Compiled(compiled), true) = (self, options.debug_info) {
            let mut options = options.clone();
            options.source_map = Some(compiled.source_map()?);
            return Ok(Cow::Owned(options));
        }
        Ok(Cow::Borrowed(options))
    }

    /// Gives `work` a library, and the function's position in it. A panic becomes an error.
    pub fn with_library<T>(&self, work: impl FnOnce(&Library, usize) -> T) -> Result<T, Diagnostic> {
        match self {
            Self::Stored(library, index) => guarded(|| work(library, *index)),
            #[cfg(feature = "msl")]
            Self::Compiled(compiled) => guarded(|| compiled.library().map(|library| work(&library, 0)))?,
        }
    }

    /// An error that the translator gave for this function. If that is from source, it names the line there.
    pub fn explain(&self, error: m2v_core::Error) -> Diagnostic {
        match self {
            Self::Stored(..) => error.into(),
            #[cfg(feature = "msl")]
            Self::Compiled(compiled) => compiled.explain(error),
        }
    }

    /// Runs a part of the translator on the function.
    pub fn attempt<T>(
        &self,
        work: impl FnOnce(&Library, usize) -> Result<T, m2v_core::Error>,
    ) -> Result<T, Diagnostic> {
        self.with_library(work)?.map_err(|error| self.explain(error))
    }
}
