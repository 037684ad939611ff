//! `cargo metal2vulkan`: the command line of `m2v-build`.

#![forbid(unsafe_code)]

mod build;
mod check;
mod convert;
mod flags;
mod inspect;
mod list;
mod report;
mod select;
mod shell;
mod verify;

use std::process::ExitCode;

use clap::Parser;

use crate::shell::Stop;

/// Translate Apple Metal shaders (.metal, .metallib, .air, .ll) to Vulkan SPIR-V
#[derive(Parser)]
#[command(name = "cargo-metal2vulkan", bin_name = "cargo metal2vulkan", version, styles = shell::HELP_STYLES)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Exit status: 0 if every function succeeds, 1 if any fails, 2 for wrong usage.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    build: build::Args,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Translate a package's shaders as its build script does (the default)
    Build(build::Args),
    /// Translate shader files that belong to no package
    Convert(convert::Args),
    /// Show the functions of shader files, with their stages and constants
    List(list::Args),
    /// Show one function's interface and plan, or its AIR, IR, SPIR-V or reflection
    Inspect(inspect::Args),
    /// Run functions on a Vulkan device and compare them with an interpreter
    Verify(verify::Args),
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's name on; a direct call leaves it out.
    let arguments = std::env::args_os().enumerate().filter(|(position, word)| *position != 1 || word != "metal2vulkan");
    let cli = Cli::parse_from(arguments.map(|(_, word)| word));
    let outcome = match cli.command.unwrap_or(Command::Build(cli.build)) {
        Command::Build(args) => build::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::List(args) => list::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Verify(args) => verify::run(&args),
    };
    match outcome {
        Ok(()) | Err(Stop::PipeClosed) => ExitCode::SUCCESS,
        Err(Stop::Reported) => ExitCode::FAILURE,
        Err(Stop::Error(error)) => {
            shell::error(&error);
            ExitCode::FAILURE
        }
    }
}
