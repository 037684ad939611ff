//! The arguments that a host gives a function, as the function declares them.

use std::fmt;

use m2v_build::driver::Printable;
use m2v_core::ir::{self, HandleKind, Interface, Number, Role, Space};
use serde::Serialize;

#[derive(Serialize)]
pub struct Argument {
    /// Metal's attribute, such as `buffer`.
    kind: &'static str,
    /// `None` if function constants decide it.
    index: Option<u32>,
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    /// Of a buffer: `device`, `constant` or `threadgroup`.
    space: Option<&'static str>,
    /// The bytes of a single value.
    size: Option<u32>,
    /// Whether function constants decide if it exists.
    optional: bool,
}

/// Those that the pipeline supplies, such as positions and varyings, are left out.
pub fn of(interface: &Interface) -> Vec<Argument> {
    interface.inputs.iter().filter_map(describe).collect()
}

fn describe(argument: &ir::Argument) -> Option<Argument> {
    let (kind, index, space, size) = match argument.role {
        Role::Buffer { slot, space: Space::THREADGROUP, size, .. } => ("threadgroup", slot, Some("threadgroup"), size),
        Role::Buffer { slot, space: Space::CONSTANT, size, .. } => ("buffer", slot, Some("constant"), size),
        Role::Buffer { slot, size, .. } => ("buffer", slot, Some("device"), size),
        Role::Handle(ref handle) => match handle.kind {
            HandleKind::Texture { .. } => ("texture", handle.slot, None, None),
            HandleKind::Sampler => ("sampler", handle.slot, None, None),
            HandleKind::AccelerationStructure(_) => ("buffer", handle.slot, None, None),
        },
        Role::VisibleFunctionTable { slot, .. } => ("buffer", slot, None, None),
        Role::Attribute { location, .. } => ("attribute", location, None, None),
        Role::Color { attachment, .. } => ("color", attachment, None, None),
        _ => return None,
    };
    let index = if let Number::Literal(index) = index { Some(index) } else { None };
    let (name, type_name) = (argument.name.clone(), argument.spelling.ty.clone());
    Some(Argument { kind, index, name, type_name, space, size, optional: argument.gate.is_some() })
}

/// `buffer(2) params: constant Params&, 8 bytes`.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = self.index.map_or("?".to_owned(), |index| index.to_string());
        write!(f, "{}({index}) {}: ", self.kind, Printable(&self.name))?;
        let type_name = Printable(&self.type_name);
        match (self.space, self.size) {
            (Some(space), Some(1)) => write!(f, "{space} {type_name}&, 1 byte")?,
            (Some(space), Some(size)) => write!(f, "{space} {type_name}&, {size} bytes")?,
            (Some(space), None) => write!(f, "{space} {type_name}*")?,
            (None, _) => write!(f, "{type_name}")?,
        }
        f.write_str(if self.optional { ", optional" } else { "" })
    }
}
