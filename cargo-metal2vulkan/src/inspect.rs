//! `inspect`: what one function becomes.

mod summary;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use m2v_build::Diagnostic;
use m2v_build::driver::Printable;
use m2v_core::{Pass, Shader};
use rspirv::binary::Disassemble;

use crate::flags::{MessageFormat, Shared};
use crate::select::{self, Selected};
use crate::shell::{self, Stop};

#[derive(clap::Args)]
pub struct Args {
    /// .metal, .metallib, .air or .ll files, which are linked as `convert` links them; name the function with --entry
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print this instead of the summary. For a kernel's native form, add `--simd native`
    #[arg(long, value_name = "WHAT")]
    emit: Option<Emit>,
    /// With `--emit ir`, print the IR as this pass first leaves it
    #[arg(long, value_name = "PASS", requires = "emit", value_parser = pass_parser())]
    after: Option<Pass>,
    #[command(flatten)]
    flags: Shared,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// What Metal source is compiled to
    Air,
    Ir,
    Spirv,
    Reflection,
}

fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    let names = PossibleValuesParser::new(Pass::ALL.iter().map(|pass| pass.name()));
    names.try_map(|name| Pass::from_name(&name).ok_or("there is no such pass"))
}

pub fn run(args: &Args) -> Result<(), Stop> {
    if args.after.is_some() && args.emit != Some(Emit::Ir) {
        return Err(Diagnostic::options("`--after` needs `--emit ir`").into());
    }
    select::for_each(&args.files, &args.flags, |function| {
        if args.emit == Some(Emit::Air) {
            return print_air(function);
        }
        if !function.stage.is_pipeline_stage()
            && let Err(instead) = function.attempt(|library, index| library.check_stage(index))
        {
            shell::warning(instead);
            return Ok(());
        }
        match args.emit {
            Some(Emit::Ir) => print_ir(function, args.after),
            _ => print_translation(function, args),
        }
    })
}

fn print_air(function: &Selected) -> Result<(), Stop> {
    let code = function.code()?;
    let compiled =
        || Diagnostic::options("`--emit air` needs Metal source, but the file is compiled").in_file(function.file);
    Ok(print_text(code.text().ok_or_else(compiled)?)?)
}

fn print_ir(function: &Selected, after: Option<Pass>) -> Result<(), Stop> {
    let options = &function.options;
    let text = function.attempt(|library, index| match after {
        Some(pass) => library.print_pass(index, options, pass).map(|text| text.after),
        None => library.print_ir(index, options),
    })?;
    Ok(print_text(&text)?)
}

fn print_translation(function: &Selected, args: &Args) -> Result<(), Stop> {
    let translation = function.translate()?;
    for rejection in &translation.rejections {
        shell::warning(Diagnostic::from(rejection.clone()));
    }
    let Shader { words, reflection, .. } = &translation.shader;
    let mut out = io::stdout();
    match (args.emit, args.flags.message_format) {
        (Some(Emit::Spirv), _) => {
            let module = rspirv::dr::load_words(words)
                .map_err(|error| Diagnostic::options(format!("cannot disassemble the module: {error}")))?;
            print_text(&module.disassemble())?;
        }
        (_, MessageFormat::Json) => shell::json_line(&mut out, reflection)?,
        (Some(_), _) => writeln!(out, "{}", serde_json::to_string_pretty(reflection).map_err(io::Error::from)?)?,
        (None, _) => {
            // The generated stages come first, as they do in the pipeline.
            let mut parts = translation.parts();
            parts.sort_by_key(|(part, _)| part.is_form());
            for (_, shader) in parts {
                summary::print(&mut out, shader)?;
            }
        }
    }
    Ok(())
}

fn print_text(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for line in text.lines() {
        writeln!(out, "{}", Printable(line))?;
    }
    Ok(())
}
