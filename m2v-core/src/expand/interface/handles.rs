//! Lowers texture, sampler and acceleration structure arguments, and declares the colour attachments that are read.
//!
//! A handle stays a pointer for now, made by a placeholder that names what it stands for. The code may select among
//! handles or keep them in variables, and the `pointers` pass later traces each use back to its placeholders.

use std::ops::Range;

use super::InterfaceLowering;
use crate::contract::{ATTACHMENT_BINDINGS, SAMPLER_BINDINGS, TEXTURE_BINDINGS};
use crate::error::{Error, Result};
use crate::ir::{
    Argument, Builder, DeclaredHandle, HandleKind, Op, Placeholder, Scalar, Space, TextureShape, Type, Value,
};
use crate::limits::SLOTS;
use crate::metal::{Texture, ViewType};
use crate::reflect::{Attachment, DescriptorType, Handle, Sampler};
use crate::state::{Gate, Handles, NumericKind, Referent, Resource};

/// The bytes that a handle takes in memory.
const HANDLE_BYTES: u32 = 8;

/// The value of a handle argument: one handle, or an array of them by value or in thread memory.
pub fn argument(
    b: &mut Builder,
    lowering: &mut InterfaceLowering,
    argument: &Argument,
    declared: &DeclaredHandle,
    ty: Type,
) -> Result<Value> {
    let probes = lowering.probes;
    let (referent, count) = match probes.gate(argument) {
        // Every element of an argument that does not exist is nil, and its count need not be known.
        Gate::Closed => (Referent::Null, probes.number(declared.count).unwrap_or(1).min(TEXTURE_BINDINGS.len() as u32)),
        gate => {
            let count = probes.number(declared.count)?;
            let slot = probes.number(declared.slot)?;
            let mut resource = describe(argument, declared, slot, count)?;
            if let Gate::Specialized(names) = gate {
                resource.gate = Some(names);
            }
            (Referent::Argument(resource), count)
        }
    };
    let is_split = count > 1 && !lowering.input.profile().has_binding_arrays;
    let handles = &mut lowering.resources.handles;
    let pointer = Type::pointer(if declared.kind == HandleKind::Sampler { Space::CONSTANT } else { Space::DEVICE });
    let elements = (0..count).map(|element| {
        let (number, place) = match &referent {
            Referent::Argument(array) if is_split => {
                (handles.number(Referent::Argument(element_of(array, element))), 0)
            }
            _ => (handles.number(referent.clone()), element),
        };
        let place = b.i32(place);
        b.push(Op::Placeholder(Placeholder::Handle(number)), pointer, &[place])
    });
    let elements: Vec<Value> = elements.collect();
    match ty {
        Type::Tuple(id) => {
            let members = lowering.input.module.tuples.members(id);
            if members.len() != elements.len() || members.iter().any(|member| member.ty != pointer) {
                return Err(argument.wrong_type());
            }
            Ok(b.push(Op::Compose, ty, &elements))
        }
        _ if ty == pointer && count == 1 && !declared.is_array => Ok(elements[0]),
        Type::Scalar(Scalar::Pointer(_)) => {
            let one = b.i32(1);
            let array = b.push(Op::Alloca { size: HANDLE_BYTES * count, align: HANDLE_BYTES }, ty, &[one]);
            for (position, element) in (0..).zip(elements) {
                let place = b.offset_bytes(array, u64::from(HANDLE_BYTES) * position);
                b.store(place, element, HANDLE_BYTES);
            }
            Ok(array)
        }
        _ => Err(argument.wrong_type()),
    }
}

/// One element of an array, as an argument of its own.
fn element_of(array: &Resource, element: u32) -> Resource {
    Resource { name: format!("{}[{element}]", array.name), binding: array.binding + element, count: 1, ..array.clone() }
}

/// The binding that an argument gets if some instruction turns out to use it.
fn describe(argument: &Argument, declared: &DeclaredHandle, slot: u32, count: u32) -> Result<Resource> {
    let (bindings, descriptor, handle) = match &declared.kind {
        HandleKind::Sampler => {
            (SAMPLER_BINDINGS, DescriptorType::Sampler, Handle::Sampler(Sampler { compares: false }))
        }
        HandleKind::Texture { texture, is_writable } => {
            let texture = texture.clone().ok_or_else(|| argument.wrong_type())?;
            let descriptor = texture.descriptor(*is_writable).ok_or_else(|| argument.wrong_type())?;
            (TEXTURE_BINDINGS, descriptor, Handle::Texture(texture))
        }
        // An acceleration structure takes a buffer's slot.
        HandleKind::AccelerationStructure(structure) => {
            (0..SLOTS, DescriptorType::AccelerationStructure, Handle::AccelerationStructure(structure.clone()))
        }
    };
    argument.check_understood()?;
    let binding = binding_in(bindings, slot, count, argument)?;
    Ok(Resource { count, ordered: declared.is_ordered, ..Resource::new(&argument.name, binding, descriptor, handle) })
}

/// The binding of the first of `count` slots, among the `bindings` of their kind.
fn binding_in(bindings: Range<u32>, slot: u32, count: u32, argument: &Argument) -> Result<u32> {
    let slots = bindings.len() as u32;
    if count == 0 || slot.saturating_add(count) > slots {
        return Err(argument.malformed(&format!("does not lie within Metal's {slots} slots")));
    }
    Ok(bindings.start + slot)
}

/// The handle of a colour attachment that a tile function sees as a storage image.
pub fn color_image(b: &mut Builder, handles: &mut Handles, name: &str, index: u32, kind: NumericKind) -> Result<Value> {
    let binding = ATTACHMENT_BINDINGS.clone().nth(index as usize);
    let binding = binding.ok_or_else(|| Error::limit("colour attachments", ATTACHMENT_BINDINGS.len() as u64))?;
    let texture = Texture::new(TextureShape { view: ViewType::D2, multisampled: false, depth: false }, kind);
    let resource = Resource::new(name, binding, DescriptorType::StorageImage, Handle::Texture(texture));
    let number = handles.number(Referent::Argument(resource));
    let first = b.i32(0);
    Ok(b.push(Op::Placeholder(Placeholder::Handle(number)), Type::pointer(Space::DEVICE), &[first]))
}

/// The input attachment through which a fragment function reads a colour attachment.
pub fn attachment(argument: &Argument, index: u32, kind: NumericKind) -> Result<Resource> {
    let handle = Handle::Attachment(Attachment { index, scalar: kind.scalar() });
    let binding = binding_in(ATTACHMENT_BINDINGS, index, 1, argument)?;
    Ok(Resource::new(&argument.name, binding, DescriptorType::InputAttachment, handle))
}
