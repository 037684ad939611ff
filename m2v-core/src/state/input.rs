//! What a translation starts from.

use super::{Form, SharedLength};
use crate::contract::SIMD_LANES;
use crate::error::{Error, Result};
use crate::ir::{Entry, GlobalId, Interface, Module};
use crate::options::Options;
use crate::target::Profile;

/// One entry point and the caller's options. No pass changes them.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub module: &'a Module,
    pub entry: &'a Entry,
    pub interface: &'a Interface,
    pub options: &'a Options,
    pub products: Products,
}

/// Where matrix products of halves and bfloats are worked out. Passes differ in this from `tensors` on, so the form with
/// units is translated by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Products {
    InLanes,
    OnUnits,
}

impl<'a> Input<'a> {
    pub fn new(module: &'a Module, entry: &'a Entry, options: &'a Options) -> Result<Self> {
        let interface = entry.interface.as_ref().map_err(Error::clone)?;
        let described = interface.inputs.len();
        let taken = module.functions[entry.function].params.len();
        if described != taken {
            return Err(Error::malformed(format!("its metadata describes {described} of {taken} arguments")));
        }
        Ok(Self { module, entry, interface, options, products: Products::InLanes })
    }

    pub fn profile(&self) -> &'static Profile {
        self.options.api.profile()
    }

    /// The threads per threadgroup, if the stage has threadgroups and the options fix their size.
    pub fn fixed_threadgroup(&self) -> Option<[u32; 3]> {
        self.options.threadgroup.filter(|_| self.entry.stage.has_threadgroups())
    }

    /// The size of such a workgroup, in whole SIMD groups if the form has any. `positions` has checked the threads.
    pub fn fixed_invocations(&self, form: Form) -> Option<u32> {
        let [x, y, z] = self.fixed_threadgroup()?;
        Some((x * y * z).next_multiple_of(if form == Form::Plain { 1 } else { SIMD_LANES }))
    }

    /// How many elements of `unit` bytes some threadgroup memory has, unless the pipeline decides that.
    pub fn fixed_elements(&self, length: SharedLength, unit: u32, form: Form) -> Option<u32> {
        match length {
            SharedLength::Elements(count) => Some(count),
            SharedLength::Bytes(bytes) => Some(bytes / unit),
            SharedLength::PerThread(count) => Some(count * self.fixed_invocations(form)?),
            // An array cannot be empty.
            SharedLength::Argument { slot, .. } => Some(self.options.threadgroup_bytes(slot)?.div_ceil(unit).max(1)),
            SharedLength::Stage => None,
        }
    }

    /// The globals whose values the interface depends on. A gate is a byte and a number an i32, so a global of any
    /// other size is left out, and its value stays unknown.
    pub fn computed_globals(&self) -> Vec<GlobalId> {
        let is_scalar = |global: &GlobalId| matches!(self.module.globals[*global].size, 1 | 4);
        self.interface.computed_globals.iter().copied().filter(is_scalar).collect()
    }
}
