//! What an entry point declares about its arguments and results.
//!
//! The reader decodes this once, and no later code looks at metadata or at the name of a type. Libraries declare much
//! that their code never uses, so the reader does not refuse what it does not know. It gives such an argument
//! [`Role::Unknown`] or a [`Flaw`], and the pass that lowers a use of the argument refuses it by name.

mod positions;
mod roles;

pub use positions::*;
pub use roles::*;

use super::{GlobalId, Space};
use crate::error::{Error, Result};
use crate::metal::{DataType, PatchType, ScalarType};

#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// One for each parameter, in order.
    pub inputs: Vec<Argument>,
    /// One for each field of the returned struct, or one for a plain result.
    pub outputs: Vec<Argument>,
    /// The value of `[[max_total_threads_per_threadgroup]]`.
    pub max_threads: Option<u32>,
    /// Whether a buffer, or a field in one, is in a raster order group.
    pub has_ordered_fields: bool,
    pub attributes: Vec<FunctionAttribute>,
    /// Every global that is a gate or a [`Number::Computed`] anywhere in the interface, once and in rising order.
    pub computed_globals: Vec<GlobalId>,
}

impl Interface {
    /// Whether the function has a `[[patch]]` attribute, which makes a vertex function run after tessellation.
    pub fn has_patch(&self) -> bool {
        self.attributes.iter().any(|attribute| matches!(attribute, FunctionAttribute::Patch(_)))
    }
}

/// An attribute of the whole function.
#[derive(Clone, Debug, PartialEq)]
pub enum FunctionAttribute {
    EarlyFragmentTests,
    /// It holds `None` if the attribute has a form that the reader does not know.
    Patch(Option<DeclaredPatch>),
    MaxMeshThreadgroups,
    /// The attribute's name in the library.
    Unknown(String),
}

impl FunctionAttribute {
    /// The name for messages.
    pub fn name(&self) -> &str {
        match self {
            Self::EarlyFragmentTests => "early_fragment_tests",
            Self::Patch(_) => "patch",
            Self::MaxMeshThreadgroups => "max_total_threadgroups_per_mesh_grid",
            Self::Unknown(name) => name,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeclaredPatch {
    pub domain: PatchType,
    /// A value of 0 or `u32::MAX` leaves the number to the draw.
    pub control_points: Number,
}

/// A slot, count or index, which function constants may decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Literal(u32),
    /// The i32 that the static initialisers leave in this global.
    Computed(GlobalId),
}

/// A parameter, a result, or a member of a mesh or control point.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// It is empty when the library does not say.
    pub name: String,
    pub role: Role,
    pub ty: DeclaredType,
    /// A byte that the static initialisers make nonzero when the argument exists.
    pub gate: Option<GlobalId>,
    /// The first thing about the argument that the reader could not decode.
    pub flaw: Option<Flaw>,
    pub spelling: Spelling,
}

/// The library's own words for an argument. They are for messages, and decide nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spelling {
    pub role: String,
    pub ty: String,
}

/// Why an argument cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub enum Flaw {
    /// It has this qualifier, which is unknown or does not go with its role.
    Qualifier(String),
    /// It has a number or a node that belongs to no known qualifier.
    StrayOperand,
    /// It lacks something that its role needs, such as "slot". Its role is then [`Role::Unknown`].
    Missing(&'static str),
}

/// What the name of a Metal type says. An IR type does not tell signed from unsigned, nor what a pointer leads to.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum DeclaredType {
    Numeric(NumericType),
    /// Any other type whose components are of one scalar type, such as a matrix or a `long2`.
    MadeOf(ScalarType),
    /// The type of each field, in the order of the role's [`DataType::fields`].
    Struct(Vec<DeclaredType>),
    Void,
    #[default]
    Other,
}

/// A scalar or vector whose components have at most 32 bits. Only such values pass between stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumericType {
    pub scalar: ScalarType,
    /// From 1 to 4.
    pub lanes: u32,
}

impl DeclaredType {
    pub fn numeric(&self) -> Option<NumericType> {
        match *self {
            Self::Numeric(numeric) => Some(numeric),
            _ => None,
        }
    }

    /// The types of a struct's fields. Any other type has none.
    pub fn fields(&self) -> &[Self] {
        match self {
            Self::Struct(fields) => fields,
            _ => &[],
        }
    }
}

impl Argument {
    /// An argument that always exists, for a function that is built rather than read.
    pub fn new(name: &str, role: Role, ty: DeclaredType) -> Self {
        Self { name: name.to_owned(), role, ty, gate: None, flaw: None, spelling: Spelling::default() }
    }

    /// Such an argument that is a `device void*`.
    pub fn untyped_buffer(name: &str, slot: u32) -> Self {
        let element = DataType { name: "void".to_owned(), size: 0, fields: Vec::new() };
        let role = Role::Buffer {
            slot: Number::Literal(slot),
            space: Space::DEVICE,
            element,
            size: None,
            alignment: 1,
            no_alias: false,
        };
        Self::new(name, role, DeclaredType::Void)
    }

    /// Names the argument for a message, by its role and its name.
    pub fn describe(&self) -> String {
        match self.name.as_str() {
            "" => format!("the `{}`", self.spelling.role),
            name => format!("the `{}` `{name}`", self.spelling.role),
        }
    }

    /// Refuses an argument that has a flaw. Every lowering of an argument that exists calls this.
    pub(crate) fn check_understood(&self) -> Result<()> {
        match &self.flaw {
            None => Ok(()),
            Some(Flaw::Qualifier(qualifier)) => Err(self.unsupported(&format!("the qualifier `{qualifier}` of"))),
            Some(Flaw::StrayOperand) => Err(self.unsupported("the metadata of")),
            Some(Flaw::Missing(part)) => Err(self.malformed(&format!("has no {part}"))),
        }
    }

    /// The error for a role that has no meaning where the argument stands, as in "in a vertex function,".
    pub(crate) fn misplaced(&self, place: &str) -> Error {
        match self.flaw {
            Some(Flaw::Missing(part)) => self.malformed(&format!("has no {part}")),
            _ => self.unsupported(place),
        }
    }

    /// In the message, `problem` follows the argument's description.
    pub(crate) fn malformed(&self, problem: &str) -> Error {
        Error::malformed(format!("{} {problem}", self.describe()))
    }

    /// In the message, `aspect` comes before the argument's description.
    pub(crate) fn unsupported(&self, aspect: &str) -> Error {
        Error::unsupported(format!("{aspect} {}", self.describe()))
    }

    pub(crate) fn wrong_type(&self) -> Error {
        self.unsupported(&format!("the type `{}` of", self.spelling.ty))
    }
}
