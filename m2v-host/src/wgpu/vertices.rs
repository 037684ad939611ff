//! Where a vertex function's attributes lie in their buffers.

use wgpu::{VertexAttribute, VertexFormat, VertexStepMode};

use crate::description::{Scalar, Slot, Variable};
use crate::error::{ErrorKind, Fault, Result};
use crate::table::{Index, Key, unsuitable};

/// One vertex buffer of Metal's `MTLVertexDescriptor`.
///
/// An attribute is given by its index or its name. One that the function does not read is ignored.
#[derive(Clone, Debug)]
#[must_use]
pub struct VertexLayout {
    pub(super) stride: u64,
    pub(super) step_mode: VertexStepMode,
    attributes: Vec<Given>,
}

#[derive(Clone, Debug)]
struct Given {
    /// One of the two.
    location: Option<u32>,
    name: Option<String>,
    format: Option<VertexFormat>,
    offset: u64,
}

impl VertexLayout {
    /// A buffer with this many bytes for each vertex.
    pub fn new(stride: u64) -> Self {
        Self { stride, step_mode: VertexStepMode::Vertex, attributes: Vec::new() }
    }

    /// Makes it advance with each instance instead.
    pub fn per_instance(self) -> Self {
        Self { step_mode: VertexStepMode::Instance, ..self }
    }

    /// An attribute that lies in the buffer in its own Metal type, such as a `float3` as three floats.
    pub fn attribute(self, index: impl Index, offset: u64) -> Self {
        self.with(index.key(), None, offset)
    }

    /// An attribute in any format of its kind, such as a `float4` in `Unorm8x4`.
    pub fn attribute_as(self, index: impl Index, format: VertexFormat, offset: u64) -> Self {
        self.with(index.key(), Some(format), offset)
    }

    fn with(mut self, key: Key, format: Option<VertexFormat>, offset: u64) -> Self {
        let (location, name) = match key {
            Key::Index(location) | Key::Slot(Slot::Attribute(location)) => (Some(location), None),
            Key::Name(name) => (None, Some(name.to_owned())),
            Key::Slot(_) => (None, None),
        };
        self.attributes.push(Given { location, name, format, offset });
        self
    }
}

/// The attributes of each layout. Of two that describe one attribute, the later wins.
pub(super) fn place(read: &[Variable], layouts: &[VertexLayout]) -> Result<Vec<Vec<VertexAttribute>>> {
    let mut placed = vec![Vec::new(); layouts.len()];
    for Variable { name, location, scalar, components, .. } in read {
        let slot = Slot::Attribute(*location);
        let all =
            layouts.iter().enumerate().flat_map(|(at, layout)| layout.attributes.iter().map(move |given| (at, given)));
        let mut matching =
            all.filter(|(_, given)| given.location == Some(*location) || given.name.as_ref() == Some(name));
        let (buffer, given) = matching.next_back().ok_or(ErrorKind::MissingArgument { name: name.clone(), slot })?;
        let format = given.format.or(own_format(*scalar, *components));
        let format = format.ok_or_else(|| unsuitable(name, slot, Fault::Format(*scalar)))?;
        if given.offset.saturating_add(format.size()) > layouts[buffer].stride && layouts[buffer].stride != 0 {
            return Err(unsuitable(name, slot, Fault::Outside));
        }
        placed[buffer].push(VertexAttribute { format, offset: given.offset, shader_location: *location });
    }
    Ok(placed)
}

/// wgpu has no format of three narrow numbers.
fn own_format(scalar: Scalar, components: u32) -> Option<VertexFormat> {
    use VertexFormat::*;
    let narrow = |one, two, four| [Some(one), Some(two), None, Some(four)];
    let formats = match scalar {
        Scalar::F32 => [Float32, Float32x2, Float32x3, Float32x4].map(Some),
        Scalar::U32 => [Uint32, Uint32x2, Uint32x3, Uint32x4].map(Some),
        Scalar::I32 => [Sint32, Sint32x2, Sint32x3, Sint32x4].map(Some),
        Scalar::F16 => narrow(Float16, Float16x2, Float16x4),
        Scalar::U16 => narrow(Uint16, Uint16x2, Uint16x4),
        Scalar::I16 => narrow(Sint16, Sint16x2, Sint16x4),
        Scalar::U8 => narrow(Uint8, Uint8x2, Uint8x4),
        Scalar::I8 => narrow(Sint8, Sint8x2, Sint8x4),
        _ => return None,
    };
    *formats.get(components.checked_sub(1)? as usize)?
}
