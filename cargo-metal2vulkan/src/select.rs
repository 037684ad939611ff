//! Walks the functions that the shared flags select, for the subcommands that write no files.

use std::io::{self, Write};
use std::path::PathBuf;

use m2v_build::Diagnostic;
use m2v_build::driver::{
    BuildLinker, Choice, Code, Declarations, Entry, Input, Jobs, Listed, Reader, Selector, ShaderFile, SourceOptions,
};
use m2v_core::reflect::{Constant, Stage};
use m2v_core::{Library, Options, Translation};

use crate::flags::{MessageFormat, Shared};
use crate::report::Line;
use crate::shell::{self, Stop};

/// A function that the flags select. It need not be a pipeline stage.
pub struct Selected<'a> {
    /// The file, as the command line names it.
    pub file: &'a str,
    pub name: &'a str,
    pub stage: Stage,
    pub options: Options,
    pub source_options: SourceOptions,
    shaders: &'a ShaderFile<'a>,
    index: usize,
}

impl Selected<'_> {
    pub fn is_source(&self) -> bool {
        self.shaders.library().is_none()
    }

    pub fn code(&self) -> Result<Code<'_>, Diagnostic> {
        self.shaders.code(self.index, &self.source_options)
    }

    pub fn constants(&self) -> Result<Vec<Constant>, Diagnostic> {
        self.shaders.constants(self.index).map_err(|error| self.name_in(error))
    }

    /// Runs a part of the translator on the function, and names the file and function in its error or panic.
    pub fn attempt<T>(
        &self,
        work: impl FnOnce(&Library, usize) -> Result<T, m2v_core::Error>,
    ) -> Result<T, Diagnostic> {
        self.code()?.attempt(work).map_err(|error| self.name_in(error))
    }

    pub fn translate(&self) -> Result<Translation, Diagnostic> {
        let code = self.code()?;
        let options = code.options(&self.options)?;
        code.attempt(|library, index| library.translate(index, &options)).map_err(|error| self.name_in(error))
    }

    fn name_in(&self, error: Diagnostic) -> Diagnostic {
        error.in_file(self.file).in_function(self.name)
    }
}

/// A function of one of the files.
struct Function<'a> {
    input: &'a Input,
    shaders: &'a ShaderFile<'a>,
    index: usize,
    listed: Listed,
}

/// Every function of the files, in order.
struct Functions<'a>(Vec<Function<'a>>);

impl Declarations for Functions<'_> {
    fn constants(&self, position: usize) -> Option<Vec<Constant>> {
        let Function { shaders, index, .. } = self.0[position];
        shaders.constants(index).ok()
    }

    fn textures(&self, position: usize) -> Option<Vec<String>> {
        let Function { shaders, index, .. } = self.0[position];
        shaders.writable_textures(index).ok()
    }
}

/// Calls `visit` for each selected function, with the options that `convert` would give it for the same files and flags.
///
/// A file that cannot be read, or a [`Stop::Error`] or [`Stop::Reported`] from `visit`, fails the command but does
/// not stop the other functions. A closed pipe stops them, and does not hide an earlier failure.
pub fn for_each(
    files: &[PathBuf],
    flags: &Shared,
    visit: impl FnMut(&Selected) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut failed = false;
    match walk(files, flags, &mut failed, visit) {
        Ok(()) | Err(Stop::PipeClosed) if failed => Err(Stop::Reported),
        outcome => outcome,
    }
}

/// Sets `failed` for each failure that it reports and goes on from.
fn walk(
    files: &[PathBuf],
    flags: &Shared,
    failed: &mut bool,
    mut visit: impl FnMut(&Selected) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let settings = flags.settings()?;
    let inputs = Input::from_paths(files);
    let reader = Reader::new(&settings);
    let contents: Vec<_> = inputs.iter().map(|input| reader.read(input)).collect();
    let mut opened = Vec::new();
    for (input, contents) in inputs.iter().zip(&contents) {
        match contents.as_ref().map_err(Clone::clone).and_then(|contents| contents.open(input)) {
            Ok(shaders) => opened.push((input, shaders)),
            Err(error) => {
                *failed = true;
                print_failure(&input.label, &error, flags.message_format)?;
            }
        }
    }
    let mut functions = Functions(Vec::new());
    for (input, shaders) in &opened {
        let listed = shaders.functions();
        if listed.is_empty() {
            shell::warning(Diagnostic::options("the file has no entry points").in_file(&input.label));
        }
        functions.0.extend(listed.into_iter().enumerate().map(|(index, listed)| Function {
            input,
            shaders,
            index,
            listed,
        }));
    }
    let entries = functions.0.iter().map(|Function { input, listed: Listed { name, stage, signature }, .. }| Entry {
        file: &input.label,
        name,
        stage: *stage,
        signature: signature.as_ref(),
    });
    let entries: Vec<Entry> = entries.collect();

    let selector = Selector::new(&settings);
    let linker = BuildLinker::new(&entries, &settings);
    let mut mistakes = linker.conflicts(&selector);
    mistakes.extend(settings.unmatched(&entries, &functions, &Jobs::new(flags.threads())).into_values());
    if !mistakes.is_empty() {
        shell::errors(&mistakes);
        return Err(Stop::Reported);
    }
    for (entry, &Function { shaders, index, .. }) in entries.iter().zip(&functions.0) {
        for Choice { mut options, source: source_options, .. } in selector.choose(entry) {
            let linked = linker.configure(entry, &mut options).map_err(Stop::Error);
            let Entry { file, name, stage, .. } = *entry;
            match linked.and_then(|()| visit(&Selected { file, name, stage, options, source_options, shaders, index }))
            {
                Ok(()) => {}
                Err(Stop::PipeClosed) => return Err(Stop::PipeClosed),
                Err(Stop::Reported) => *failed = true,
                Err(Stop::Error(error)) => {
                    *failed = true;
                    print_failure(entry.file, &error, flags.message_format)?;
                }
            }
        }
    }
    Ok(())
}

fn print_failure(file: &str, error: &Diagnostic, format: MessageFormat) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match format {
        MessageFormat::Json => shell::json_line(&mut out, &Line::failed(file, error))?,
        MessageFormat::Human => shell::error(error),
    }
    out.flush()
}
