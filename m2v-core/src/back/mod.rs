//! The back end, which turns a structured function into a SPIR-V module and its reflection.
//!
//! | Step | Takes | Gives |
//! |---|---|---|
//! | [`write`](mod@write) | A [`Program`] | The module's body |
//! | [`check`] | The body | Nothing new: it accepts or rejects it |
//! | [`requirements`] | The checked body | The whole module, and what its instructions need of the device |
//! | [`reflection`] | The program and those needs | The reflection, which `check` then compares with the body |
//! | [`debug`] | The whole module, if the options ask | The same with names and source lines |
//!
//! `binary` reads words for all of them. [`relocate`] serves linking, which moves the varyings of finished modules.

mod binary;
pub mod check;
pub mod debug;
pub mod reflection;
pub mod relocate;
pub mod requirements;
#[cfg(test)]
mod tests;
pub mod write;

use spirv::ExecutionModel;

use crate::analysis::declarations::Declarations;
use crate::ir::{Function, Structure, StructuredHelper};
use crate::metal::Stage;
use crate::reflect::Reflection;
use crate::state::{Input, Plan, Probes, Resources};

/// A function in the structured phase, and all that has been decided about its module.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub f: &'a Function,
    pub structure: &'a Structure,
    /// Each comes after those that it calls.
    pub helpers: &'a [StructuredHelper],
    pub input: Input<'a>,
    pub probes: &'a Probes<'a>,
    pub plan: Plan,
    pub resources: &'a Resources,
    pub declarations: &'a Declarations,
}

/// One SPIR-V module and its interface.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shader {
    /// The module. Its entry point is `main`.
    pub words: Vec<u32>,
    /// What a host must know to run it.
    pub reflection: Reflection,
}

fn execution_model(stage: Stage) -> Option<ExecutionModel> {
    Some(match stage {
        Stage::Kernel => ExecutionModel::GLCompute,
        Stage::Vertex => ExecutionModel::Vertex,
        Stage::Fragment => ExecutionModel::Fragment,
        Stage::Mesh => ExecutionModel::MeshEXT,
        Stage::Object => ExecutionModel::TaskEXT,
        Stage::TessellationControl => ExecutionModel::TessellationControl,
        Stage::TessellationEvaluation => ExecutionModel::TessellationEvaluation,
        Stage::Visible | Stage::Intersection | Stage::Extern => return None,
    })
}
