//! The interpreter, and the checks of the translator that rest on it.

mod generated;
mod generated_source;
mod generator;
mod helpers;
mod interpreter;
mod tiles;
mod verify;

use m2v_core::Library;
use m2v_tests::Launch;
use m2v_verify::interpreter::{Fault, Outcome, Program};

/// Interprets the function with this name.
fn interpret(file: &[u8], entry: &str, launch: &Launch) -> Result<Outcome, Fault> {
    let library = Library::parse(file).unwrap_or_else(|error| panic!("{error} ({:?})", error.line()));
    let index = library.functions().iter().position(|function| function.name == entry).unwrap();
    let (module, entry) = library.read(index).unwrap();
    Program::new(&module, entry)?.run(launch)
}
