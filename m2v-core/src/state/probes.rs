//! The slots, counts and gates of arguments that function constants decide.
//!
//! A module's static initialisers compute them into globals, and `expand::probes` reads the results.

use crate::error::{Error, Result};
use crate::ir::{Argument, GlobalId, Module, Number};

/// What the static initialisers left in the globals that the interface names.
pub struct Probes<'a> {
    module: &'a Module,
    computed: Vec<(GlobalId, Computed)>,
}

#[derive(Clone)]
pub enum Computed {
    Known(u32),
    /// Decided by these specialization constants, and certainly nonzero in these cases of them.
    Specialized(Vec<String>, Vec<Vec<i64>>),
}

/// Whether an argument exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gate {
    Open,
    Closed,
    /// Decided by these specialization constants.
    Specialized(Vec<String>),
}

impl<'a> Probes<'a> {
    pub fn new(module: &'a Module, computed: Vec<(GlobalId, Computed)>) -> Self {
        Self { module, computed }
    }

    fn computed(&self, global: GlobalId) -> Option<&Computed> {
        self.computed.iter().find(|(id, _)| *id == global).map(|(_, computed)| computed)
    }

    /// The value of a slot or a count. A module's bindings are fixed, so it is an error if specialization decides it.
    pub fn number(&self, number: Number) -> Result<u32> {
        match number {
            Number::Literal(value) => Ok(value),
            Number::Computed(global) => match self.computed(global) {
                Some(Computed::Known(value)) => Ok(*value),
                Some(Computed::Specialized(names, _)) if !names.is_empty() => {
                    Err(Error::needs_constants(names.clone(), "an argument's slot or count"))
                }
                _ => {
                    let name = &self.module.globals[global].name;
                    Err(Error::unsupported(format!("a slot or count that `{name}` holds only at run time")))
                }
            },
        }
    }

    /// The cases in which an argument that specialization constants gate is certain to exist.
    pub fn open_cases(&self, argument: &Argument) -> Vec<Vec<i64>> {
        match argument.gate.and_then(|global| self.computed(global)) {
            Some(Computed::Specialized(_, cases)) => cases.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether an argument exists. `Specialized` has no names if the answer is only known at run time.
    pub fn gate(&self, argument: &Argument) -> Gate {
        match argument.gate.map(|global| self.computed(global)) {
            Some(Some(Computed::Known(0))) => Gate::Closed,
            None | Some(Some(Computed::Known(_))) => Gate::Open,
            Some(Some(Computed::Specialized(names, _))) => Gate::Specialized(names.clone()),
            Some(None) => Gate::Specialized(Vec::new()),
        }
    }
}
