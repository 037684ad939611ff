//! `list`: the functions of a file, without translating them.

mod arguments;

use std::io::{self, Write};
use std::path::PathBuf;

use m2v_build::Diagnostic;
use m2v_build::driver::Printable;
use m2v_core::reflect::{Constant, ScalarType};
use serde::Serialize;

use self::arguments::Argument;
use crate::flags::{MessageFormat, Shared};
use crate::select::{self, Selected};
use crate::shell::{self, Stop};

#[derive(clap::Args)]
pub struct Args {
    /// .metal, .metallib, .air or .ll files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    flags: Shared,
}

#[derive(Serialize)]
struct Line<'a> {
    input: &'a str,
    entry: &'a str,
    stage: &'static str,
    arguments: Option<&'a [Argument]>,
    constants: Option<&'a [Constant]>,
}

pub fn run(args: &Args) -> Result<(), Stop> {
    let mut out = io::stdout();
    let mut heading = String::new();
    select::for_each(&args.files, &args.flags, |function| {
        let &Selected { name: entry, stage, .. } = function;
        let (arguments, constants) = match stage.is_pipeline_stage().then(|| declarations(function)) {
            Some(Ok((arguments, constants))) => (arguments, Some(constants)),
            // The file has been read, and only finding these takes compiling.
            Some(Err(error)) if function.is_source() => {
                shell::warning(format_args!("the arguments and constants are not known {error}"));
                (None, None)
            }
            Some(Err(error)) => return Err(error.into()),
            None => (Some(Vec::new()), Some(Vec::new())),
        };
        if args.flags.message_format == MessageFormat::Json {
            let line = Line {
                input: function.file,
                entry,
                stage: stage.name(),
                arguments: arguments.as_deref(),
                constants: constants.as_deref(),
            };
            return Ok(shell::json_line(&mut out, &line)?);
        }
        if heading != function.file {
            function.file.clone_into(&mut heading);
            writeln!(out, "{}", Printable(&heading))?;
        }
        writeln!(out, "  {:12} {}", stage.name(), Printable(entry))?;
        for argument in arguments.iter().flatten() {
            writeln!(out, "{:17}{argument}", "")?;
        }
        for constant in constants.iter().flatten() {
            writeln!(out, "{:17}constant {}", "", describe(constant))?;
        }
        Ok(())
    })
}

/// The arguments are `None` if they are of a kind that the translator cannot read.
fn declarations(function: &Selected) -> Result<(Option<Vec<Argument>>, Vec<Constant>), Diagnostic> {
    let (arguments, constants) = function.attempt(|library, index| {
        let (module, entry) = library.read(index)?;
        let constants = module.constants.iter().map(|constant| constant.info.clone()).collect();
        Ok((module.entries[entry].interface.as_ref().ok().map(arguments::of), constants))
    })?;
    // Each variant of source may have other constants.
    Ok((arguments, if function.is_source() { function.constants()? } else { constants }))
}

/// `3 scale: f32x2, required`.
pub fn describe(constant: &Constant) -> String {
    let required = if constant.required { ", required" } else { "" };
    let name = Printable(&constant.name);
    let of_type = type_name(constant.scalar, constant.components);
    format!("{} {name}: {of_type}{required}", constant.index)
}

pub fn type_name(scalar: ScalarType, components: u32) -> String {
    if components == 1 { scalar.name().to_owned() } else { format!("{}x{components}", scalar.name()) }
}
