//! Reads buffer arguments and the layouts of their structs.
//!
//! The code reaches a buffer by byte offsets alone, so only reflection depends on a buffer's layout.

use super::{MetadataReader, misshapen};
use crate::error::{Error, Result};
use crate::front::air::llvm::Item;
use crate::front::air::{limits, string, type_names};
use crate::ir::{Number, Role, Space};
use crate::metal::{AccelerationStructure, DataType, Field, Indirect};

impl MetadataReader<'_> {
    pub(super) fn buffer(&mut self, mut items: &[Item], space: Space, type_name: &str) -> Result<Role> {
        let wrong = || misshapen("a buffer");
        let (mut slot, mut size, mut declared_alignment) = (None, None, None);
        self.pointees.clear();
        let mut element = DataType { name: type_name.to_owned(), size: 0, fields: Vec::new() };
        while let Some(&key) = items.split_off_first() {
            let mut value = || items.split_off_first().copied().ok_or_else(wrong);
            match self.metadata.text(key).ok_or_else(wrong)? {
                b"air.location_index" => {
                    slot = self.number(value()?);
                    if self.number(value()?) != Some(Number::Literal(1)) {
                        return Err(Error::unsupported("an array of buffers as an argument"));
                    }
                }
                b"air.struct_type_info" => element.fields = self.fields(value()?, 0)?,
                b"air.arg_type_size" => element.size = self.literal(value()?).ok_or_else(wrong)?,
                b"air.buffer_size" => size = self.literal(value()?),
                b"air.arg_type_align_size" => declared_alignment = self.literal(value()?),
                // The code itself shows the space and the access.
                b"air.address_space" => _ = value()?,
                b"air.raster_order_group" => {
                    value()?;
                    self.has_ordered_fields = true;
                }
                b"air.read" | b"air.write" | b"air.read_write" => {}
                key => return Err(Error::unsupported(format!("`{}` on a buffer", string(key)))),
            }
        }
        let slot = slot.ok_or_else(wrong)?;
        self.note(slot);
        // A packed struct is less aligned than its numbers, and a type such as `decltype(..)` does not show them.
        let alignment = match (widest_number(&element), declared_alignment) {
            (0, declared) => declared.unwrap_or(1),
            (widest, declared) => widest.min(declared.unwrap_or(widest)),
        };
        let alignment = alignment.max(1);
        Ok(Role::Buffer { slot, space, element, size, alignment, no_alias: false })
    }

    /// Reads the node of a struct. Each field is five operands: its offset, element size, array length, type name and
    /// name. The node of a nested struct comes before these five, and any other keys come after them.
    pub(super) fn fields(&mut self, node: Item, depth: u64) -> Result<Vec<Field>> {
        limits::NESTING.check(depth)?;
        let mut items = self.tuple(node, "a struct")?;
        let mut fields: Vec<Field> = Vec::new();
        let mut nested = Vec::new();
        while let [key, value, ..] = *items {
            let taken = match self.metadata.text(key) {
                Some(b"air.struct_type_info") => {
                    nested = self.fields(value, depth + 1)?;
                    2
                }
                Some(b"air.raster_order_group") => {
                    self.has_ordered_fields = true;
                    2
                }
                Some(b"air.indirect_argument") => {
                    if let Some(field) = fields.last_mut() {
                        self.indirect(field, value, depth)?;
                    }
                    2
                }
                _ => self.field(items)?.map_or(1, |mut field| {
                    field.element.fields = std::mem::take(&mut nested);
                    fields.push(field);
                    5
                }),
            };
            items = &items[taken..];
        }
        Ok(fields)
    }

    fn field(&mut self, items: &[Item]) -> Result<Option<Field>> {
        let [offset, size, length, type_name, name, ..] = *items else { return Ok(None) };
        let [Some(offset), Some(size), Some(length)] = [offset, size, length].map(|item| self.literal(item)) else {
            return Ok(None);
        };
        let (Some(type_name), Some(name)) = (self.text(type_name)?, self.text(name)?) else { return Ok(None) };
        let element = DataType { name: type_name, size, fields: Vec::new() };
        Ok(Some(Field {
            name,
            offset,
            array_length: (length > 0).then_some(length),
            indirect: false,
            holds: None,
            element,
        }))
    }

    /// Reads what a field of an argument buffer holds. `node` follows the field's `air.indirect_argument`, and has the
    /// shape of an argument's node. For a nested struct it is a number instead.
    fn indirect(&mut self, field: &mut Field, node: Item, depth: u64) -> Result<()> {
        let metadata = self.metadata;
        if metadata.tuple(node).is_none() {
            return Ok(());
        }
        let items = self.tuple(node, "a field")?;
        let position = |key: &str| items.iter().position(|&item| metadata.text(item) == Some(key.as_bytes()));
        let has = |key| position(key).is_some();
        let value = |key| items.get(position(key)? + 1).copied();

        field.indirect = !has("air.indirect_constant");
        field.holds = if has("air.buffer") || has("air.indirect_buffer") {
            let size = value("air.arg_type_size").and_then(|size| self.literal(size)).unwrap_or(0);
            let mut element = DataType { name: field.element.name.clone(), size, fields: Vec::new() };
            // Structs may point to themselves and to each other.
            if let Some(fields @ Item::Node(id)) = value("air.struct_type_info")
                && self.pointees.insert(id, ()).is_none()
            {
                element.fields = self.fields(fields, depth + 1)?;
            }
            Some(Indirect::Buffer(element))
        } else if has("air.texture") {
            let is_writable = has("air.write") || has("air.read_write");
            type_names::texture(&field.element.name).map(if is_writable {
                Indirect::WritableTexture
            } else {
                Indirect::Texture
            })
        } else if has("air.sampler") {
            Some(Indirect::Sampler)
        } else {
            let instanced = has("air.instance_acceleration_structure");
            (instanced || has("air.primitive_acceleration_structure"))
                .then_some(Indirect::AccelerationStructure(AccelerationStructure::new(instanced)))
        };
        self.has_ordered_fields |= has("air.raster_order_group");
        Ok(())
    }
}

/// The size of the widest number or pointer in a type, or 0 if none is known.
fn widest_number(layout: &DataType) -> u32 {
    let name = &layout.name;
    // A matrix is named after its columns and rows, as `float4x3` is.
    let vector = match name.as_bytes() {
        [.., b'x', b'2'..=b'4'] => &name[..name.len() - 2],
        _ => name,
    };
    let mut widest = type_names::vector(vector).map_or(0, |(scalar, _)| scalar.bytes());
    for field in &layout.fields {
        widest = widest.max(if field.indirect { 8 } else { widest_number(&field.element) });
    }
    widest
}
