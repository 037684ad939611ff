//! Tests from outside: through the command line, and through real Cargo.

mod build_script;
mod cache;
mod checked_in;
mod command_line;
mod examples;
mod generated;
mod generated_stages;
mod guidance;
mod host;
#[cfg(target_os = "linux")]
mod limits;
mod linking;
mod mistakes;
mod ownership;
mod package;
mod released;
mod sandbox;
mod shaders;
mod source;
mod source_crate;
mod stages;
mod surroundings;
mod targets;
mod user_crate;
mod verify;
mod visible;
