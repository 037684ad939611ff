//! A shader file, opened for translation.

use std::borrow::Cow;

use crate::back::debug;
use crate::cascade;
use crate::error::{Error, Result};
use crate::front::air::Container;
use crate::front::link;
use crate::ir::{self, DeclaredHandle, Entry, HandleKind, Interface, Map, Module, Role};
use crate::metal::{Constant, FunctionInfo, Stage};
use crate::options::{Linkage, Options, Origin, VisibleFunction};
use crate::pipeline::{self, Observer, Pass, PassText, Watchers};
use crate::reflect::LinkedFunction;
use crate::state::Input;
use crate::translation::Translation;
use crate::varyings::Signature;

/// A `.metallib`, `.air` or `.ll` file. Its functions can be translated from several threads.
///
/// Methods that take an `index` panic unless it is a position in [`functions`](Self::functions).
pub struct Library<'a> {
    container: Container<'a>,
}

impl<'a> Library<'a> {
    /// Opens a file of any of the three kinds, told apart by content. Of a `.metallib` this reads
    /// the function list alone.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self { container: Container::open(bytes)? })
    }

    /// The target triple, if the bytes are LLVM IR for something other than Metal.
    pub fn foreign_target(bytes: &[u8]) -> Option<String> {
        crate::front::air::foreign_target(bytes)
    }

    /// The entry points, in the file's order.
    pub fn functions(&self) -> &[FunctionInfo] {
        self.container.functions()
    }

    /// The part of the file that decides a function's translation, for use in a cache key.
    pub fn content(&self, index: usize) -> &'a [u8] {
        self.container.content(index)
    }

    /// The `[[visible]]` functions, in the file's order, and after them the exports of a dynamic library.
    /// They keep a copy of their code, and so outlive the bytes.
    pub fn visible_functions(&self) -> Vec<VisibleFunction> {
        // The functions of a `.ll` or `.air` file all have the whole file as their content, and share one copy of it.
        let mut origins = Map::default();
        let mut linkable = Vec::new();
        for (stage, linkage) in [(Stage::Visible, Linkage::Visible), (Stage::Extern, Linkage::Export)] {
            for (index, info) in self.functions().iter().enumerate().filter(|(_, info)| info.stage == stage) {
                let content = self.content(index);
                let origin = origins.entry(content.as_ptr()).or_insert_with(|| Origin::new(content));
                linkable.push(VisibleFunction::new(&info.name, linkage, origin.clone()));
            }
        }
        linkable
    }

    /// For a function that is no pipeline stage, the error that says what it is instead.
    pub fn check_stage(&self, index: usize) -> Result<()> {
        let FunctionInfo { name, stage } = &self.functions()[index];
        let construct = match stage {
            _ if stage.is_pipeline_stage() => return Ok(()),
            // Only Core Image lists its functions of this kind as entry points.
            Stage::Extern if self.read(index).is_ok() => {
                "a Core Image kernel, which is no pipeline stage and runs only inside Core Image,".to_owned()
            }
            Stage::Extern if self.container.module(index).is_err() => {
                "an export of a dynamic or Core Image library".to_owned()
            }
            Stage::Extern => {
                "translating an export of a dynamic library by itself, rather than through `link`,".to_owned()
            }
            _ => format!("translating a {} function by itself", stage.name()),
        };
        Err(Error::unsupported(construct).in_function(name))
    }

    /// The function constants that a function can take, besides those of the functions that are linked to it.
    pub fn constants(&self, index: usize) -> Result<Vec<Constant>> {
        Ok(self.read(index)?.0.constants.iter().map(|constant| constant.info.clone()).collect())
    }

    /// The names of the texture arguments that a function may write, which [`Options::texture_formats`] can name.
    pub fn writable_textures(&self, index: usize) -> Result<Vec<String>> {
        let is_writable = |role: &Role| {
            matches!(role, Role::Handle(DeclaredHandle { kind: HandleKind::Texture { is_writable: true, .. }, .. }))
        };
        self.with_interface(index, |interface| {
            interface.inputs.iter().filter(|input| is_writable(&input.role)).map(|input| input.name.clone()).collect()
        })
    }

    /// The varyings that a function declares, for a [`Linker`](crate::Linker). Only vertex, mesh
    /// and fragment functions are read for this, and none is translated.
    pub fn signature(&self, index: usize) -> Result<Signature> {
        let function = &self.functions()[index];
        if !matches!(function.stage, Stage::Vertex | Stage::Mesh | Stage::Fragment) {
            return Ok(Signature::empty(&function.name, function.stage));
        }
        self.with_interface(index, |interface| Signature::of_interface(&function.name, function.stage, interface))
    }

    /// The keys of the [`signature`](Self::signature), for [`Locations::assign`](crate::Locations::assign).
    pub fn varying_keys(&self, index: usize) -> Result<Vec<String>> {
        Ok(self.signature(index)?.varyings.into_iter().map(|varying| varying.key).collect())
    }

    /// Translates one function.
    pub fn translate(&self, index: usize, options: &Options) -> Result<Translation> {
        self.translate_with(index, options, &mut ())
    }

    /// Translates one function, and tells an observer of each step and each module.
    pub fn translate_with(&self, index: usize, options: &Options, observer: &mut dyn Observer) -> Result<Translation> {
        self.check_stage(index)?;
        self.with_entry(index, options, |module, entry, linked| {
            let mut translation =
                cascade::translate(module, entry, options, &mut Watchers { observer, printed: None })?;
            for shader in
                [&mut translation.shader].into_iter().chain(&mut translation.native).chain(&mut translation.matrix)
            {
                shader.reflection.linked_functions = linked.to_vec();
            }
            Ok(translation)
        })
    }

    /// The function's IR as text, after inlining and simplification. For reading, not for parsing.
    pub fn print_ir(&self, index: usize, options: &Options) -> Result<String> {
        self.with_entry(index, options, |module, entry, _| {
            let watchers = &mut Watchers { observer: &mut (), printed: None };
            let simplified = pipeline::simplify(Input::new(module, entry, options)?, watchers)?;
            let mut text = ir::print::function(module, &simplified.f);
            for (id, helper) in simplified.helpers.iter() {
                text += &format!("\nhelper{}:\n{}", id.0, ir::print::function(module, &helper.f));
            }
            Ok(text)
        })
    }

    /// The function's IR around the first run of a pass, even if a later pass refuses the function. With
    /// [`Simd::Both`](crate::Simd::Both) it is that of the first form that runs the pass.
    pub fn print_pass(&self, index: usize, options: &Options, pass: Pass) -> Result<PassText> {
        self.check_stage(index)?;
        self.with_entry(index, options, |module, entry, _| {
            let mut watchers = Watchers { observer: &mut (), printed: Some((pass, None)) };
            let outcome = cascade::translate(module, entry, options, &mut watchers);
            match watchers.printed {
                Some((_, Some(text))) => Ok(text),
                _ => Err(outcome.err().unwrap_or_else(|| {
                    Error::bad_option(format!("the pass `{}` does not run for it with these options", pass.name()))
                })),
            }
        })
    }

    /// The module that holds a function, before any pass, and the function's entry in it.
    #[doc(hidden)]
    pub fn read(&self, index: usize) -> Result<(Cow<'_, Module>, ir::EntryId)> {
        let name = &self.functions()[index].name;
        let read = || {
            let module = self.container.module(index)?;
            // A file that is one module lists its functions in that module's order.
            let mut candidates = [ir::EntryId(index as u32)].into_iter().chain(module.entries.ids());
            let entry = candidates.find(|&id| module.entries.get(id).is_some_and(|entry| entry.name == *name));
            Ok((module, entry.ok_or_else(|| Error::malformed("its module does not list it as an entry point"))?))
        };
        read().map_err(|error: Error| error.in_function(name))
    }

    /// The same as [`read`](Self::read), with the functions of [`Options::linked`] that it needs, and their ids.
    #[doc(hidden)]
    pub fn read_linked(&self, index: usize, options: &Options) -> Result<LinkedModule<'_>> {
        let (mut module, entry) = self.read(index)?;
        let ids = link::link(&mut module, entry, &options.linked);
        Ok((module, entry, ids.map_err(|error| error.in_function(&self.functions()[index].name))?))
    }

    /// Translates an entry point of a module that is built rather than read.
    #[doc(hidden)]
    pub fn translate_module(module: &Module, entry: ir::EntryId, options: &Options) -> Result<Translation> {
        cascade::translate(module, &module.entries[entry], options, &mut Watchers { observer: &mut (), printed: None })
    }

    /// Gives `work` what a function declares.
    fn with_interface<T>(&self, index: usize, work: impl FnOnce(&Interface) -> T) -> Result<T> {
        let (module, entry) = self.read(index)?;
        let interface = module.entries[entry].interface.as_ref();
        interface.map(work).map_err(|error| error.clone().in_function(&self.functions()[index].name))
    }

    /// Gives `work` the linked module, the function's entry in it, and the ids of the linked functions.
    fn with_entry<T>(
        &self,
        index: usize,
        options: &Options,
        work: impl FnOnce(&Module, &Entry, &[LinkedFunction]) -> Result<T>,
    ) -> Result<T> {
        let (mut module, entry, ids) = self.read_linked(index, options)?;
        if let Some(map) = &options.source_map {
            debug::forget_unmapped_lines(module.to_mut(), map);
        }
        work(&module, &module.entries[entry], &ids).map_err(|error| error.in_function(&self.functions()[index].name))
    }
}

/// A module with its visible functions linked in, the entry point's id in it, and the ids of those functions.
type LinkedModule<'a> = (Cow<'a, Module>, ir::EntryId, Vec<LinkedFunction>);
