//! A function with its forms, and the traits through which the library takes one from anywhere.

use std::sync::Arc;

use crate::description::{Binding, Constant, Form, Stage};
use crate::error::Result;
use crate::specialization::{Specialization, Values};

/// A translated function. Clones are cheap, and share their pipelines.
///
/// A generated `SHADER` can stand wherever this can, once its module is [adopted](crate::adopt).
#[derive(Clone, Debug)]
pub struct Shader(Arc<Function>);

#[derive(Debug)]
struct Function {
    name: String,
    stage: Stage,
    forms: Vec<Form>,
    /// Those of any form.
    constants: Vec<Constant>,
    before: Vec<Shader>,
}

impl Shader {
    /// Describes a function by hand. The best form comes first.
    ///
    /// # Panics
    ///
    /// If there is no form.
    pub fn new(name: &str, stage: Stage, forms: Vec<Form>) -> Self {
        Self::with_stages(name, stage, forms, Vec::new())
    }

    pub(crate) fn with_stages(name: &str, stage: Stage, mut forms: Vec<Form>, before: Vec<Self>) -> Self {
        forms.iter_mut().for_each(Form::complete_slots);
        assert!(!forms.is_empty(), "a shader needs a form");
        let mut constants: Vec<Constant> = forms.iter().flat_map(|form| &form.constants).cloned().collect();
        constants.sort_by_key(|constant| constant.index);
        constants.dedup_by_key(|constant| constant.index);
        Self(Arc::new(Function { name: name.to_owned(), stage, forms, constants, before }))
    }

    /// Gives shaders of several origins one type, as for a list. Keep the result: each has pipelines of its own.
    pub fn of(source: impl Source) -> Self {
        source.shader()
    }

    /// The function's name in Metal.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Its stage.
    pub fn stage(&self) -> Stage {
        self.0.stage
    }

    /// Its modules. The fastest comes first, and the last asks least of the device.
    pub fn forms(&self) -> &[Form] {
        &self.0.forms
    }

    /// The function constants that were not folded in, by index.
    pub fn constants(&self) -> &[Constant] {
        &self.0.constants
    }

    /// The descriptor of the argument with this name in Metal. An unused argument has none.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.forms().iter().flat_map(|form| &form.bindings).find(|binding| binding.name == name)
    }

    /// The vertex and control stages of a post-tessellation function that was translated at run time. Generated code
    /// has them in `TESSELLATION`.
    pub fn stages_before(&self) -> &[Self] {
        &self.0.before
    }
}

/// A [`Shader`], or a `&'static` shader of an [adopted](crate::adopt) module.
#[diagnostic::on_unimplemented(
    message = "m2v-host cannot take `{Self}` as a shader",
    note = "for generated code, write `m2v_host::adopt!(shaders);` once beside `mod shaders`, and pass `&SHADER`"
)]
pub trait Source {
    /// An address that no other shader has while the result of [`shader`](Self::shader) lives.
    #[doc(hidden)]
    fn address(&self) -> usize;

    #[doc(hidden)]
    fn shader(&self) -> Shader;
}

impl Source for Shader {
    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn shader(&self) -> Shader {
        self.clone()
    }
}

impl<S: Source> Source for &S {
    fn address(&self) -> usize {
        S::address(self)
    }

    fn shader(&self) -> Shader {
        S::shader(self)
    }
}

/// Says that a shader takes its constants as a `C`.
///
/// Any takes `()` for none, and this crate's [`Specialization`] or a reference to one. A generated shader also takes its
/// function's `Constants`, and its module's `Specialization`.
#[diagnostic::on_unimplemented(
    message = "`{C}` holds no constants for this shader",
    note = "pass `()`, the function's generated `Constants`, or a `Specialization`"
)]
pub trait Takes<C>: Source {
    #[doc(hidden)]
    fn put(constants: C, shader: &Shader, values: &mut Values) -> Result<()>;
}

impl Takes<()> for Shader {
    fn put((): (), _: &Shader, _: &mut Values) -> Result<()> {
        Ok(())
    }
}

impl Takes<&Specialization> for Shader {
    fn put(constants: &Specialization, shader: &Shader, values: &mut Values) -> Result<()> {
        constants.put(shader, values)
    }
}

impl Takes<Specialization> for Shader {
    fn put(constants: Specialization, shader: &Shader, values: &mut Values) -> Result<()> {
        constants.put(shader, values)
    }
}

impl<C, S: Takes<C>> Takes<C> for &S {
    fn put(constants: C, shader: &Shader, values: &mut Values) -> Result<()> {
        S::put(constants, shader, values)
    }
}
