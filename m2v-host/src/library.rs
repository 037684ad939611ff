//! A library whose functions are translated when they are first asked for.

use std::collections::HashMap;

use m2v_core::{ConstantKey, ConstantValue, Linker, Options};

use crate::error::{Error, ErrorKind, Result};
use crate::shader::Shader;

/// Metal's `MTLLibrary`, for a host that picks functions by name as it runs.
///
/// Each function is translated once, with [`options`](Self::options_mut) that start as the core's defaults with
/// `buffer_offsets` on.
pub struct Library<'a> {
    input: Input<'a>,
    /// In the library's order.
    names: Vec<String>,
    positions: HashMap<String, usize>,
    options: Options,
    /// For each function, its translations and the constants that were folded into each.
    shaders: Vec<Vec<(Folded, Shader)>>,
}

type Folded = Vec<(ConstantKey, ConstantValue)>;

enum Input<'a> {
    Compiled(Box<m2v_core::Library<'a>>),
    #[cfg(feature = "msl")]
    Source(Box<m2v_msl::Unit>),
}

impl<'a> Library<'a> {
    /// Opens a `.metallib`, `.air` or `.ll` file. Of a `.metallib` this reads the list of functions alone.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let library = m2v_core::Library::parse(bytes)?;
        let names = library.functions().iter().map(|function| function.name.clone()).collect();
        Ok(Self::new(Input::Compiled(Box::new(library)), names))
    }

    /// Metal's `newLibraryWithSource`, for source that includes only the standard library.
    #[cfg(feature = "msl")]
    pub fn from_source(source: &str, options: &m2v_msl::Options) -> Result<Self> {
        Ok(Self::from_unit(m2v_msl::Unit::from_source(source, options)?))
    }

    /// Takes source that is already parsed, as with includes of your own.
    #[cfg(feature = "msl")]
    pub fn from_unit(unit: m2v_msl::Unit) -> Self {
        let names = unit.entry_points().iter().map(|entry| entry.name.clone()).collect();
        Self::new(Input::Source(Box::new(unit)), names)
    }

    fn new(input: Input<'a>, names: Vec<String>) -> Self {
        let mut options = Options::default();
        options.buffer_offsets = true;
        let positions = names.iter().cloned().zip(0..).collect();
        Self { input, shaders: vec![Vec::new(); names.len()], names, positions, options }
    }

    /// The options to translate with. Asking for them forgets what has been translated.
    pub fn options_mut(&mut self) -> &mut Options {
        self.shaders.iter_mut().for_each(Vec::clear);
        &mut self.options
    }

    /// The names of its functions.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Metal's `newFunctionWithName`. Its function constants are given with each use.
    pub fn shader(&mut self, name: &str) -> Result<Shader> {
        self.shader_with(name, &[])
    }

    /// The same with some constants folded in. A constant that decides a slot, a count or a stage's inputs must be.
    pub fn shader_with(&mut self, name: &str, constants: &[(ConstantKey, ConstantValue)]) -> Result<Shader> {
        let position = self.position(name)?;
        if let Some((_, shader)) = self.shaders[position].iter().find(|(folded, _)| folded == constants) {
            return Ok(shader.clone());
        }
        let mut options = self.options.clone();
        options.constants.extend_from_slice(constants);
        let shader = Shader::from(&self.with_function(position, |library, index| library.translate(index, &options))?);
        self.shaders[position].push((constants.to_vec(), shader.clone()));
        Ok(shader)
    }

    /// The stages of one graphics pipeline, translated so that their varyings meet. They are not kept.
    pub fn stages<const N: usize>(&mut self, names: [&str; N]) -> Result<[Shader; N]> {
        let mut signatures = Vec::new();
        for name in names {
            signatures.push(self.with_function(self.position(name)?, |library, index| library.signature(index))?);
        }
        let linker = Linker::new(&signatures, &[]);
        let mut shaders = Vec::new();
        for (name, signature) in names.into_iter().zip(&signatures) {
            let mut options = self.options.clone();
            linker.configure(signature, &[], &mut options)?;
            let position = self.position(name)?;
            shaders.push(Shader::from(&self.with_function(position, |library, at| library.translate(at, &options))?));
        }
        Ok(std::array::from_fn(|stage| shaders[stage].clone()))
    }

    fn position(&self, name: &str) -> Result<usize> {
        self.positions.get(name).copied().ok_or_else(|| Error::from(ErrorKind::NoSuchFunction).of(name))
    }

    /// Gives `work` a compiled library that holds the function, and its index there.
    fn with_function<T>(
        &mut self,
        position: usize,
        work: impl FnOnce(&m2v_core::Library, usize) -> std::result::Result<T, m2v_core::Error>,
    ) -> Result<T> {
        Ok(match &mut self.input {
            Input::Compiled(library) => work(library, position)?,
            #[cfg(feature = "msl")]
            Input::Source(unit) => {
                let air = unit.compile(&self.names[position])?;
                work(&m2v_core::Library::parse(air.text().as_bytes())?, 0)?
            }
        })
    }
}
