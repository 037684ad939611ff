//! The descriptor bindings of a module, as reflection lists them.

use crate::analysis::declarations::{BoundVariable, Descriptor, DescriptorSource};
use crate::back::Program;
use crate::ir::Role;
use crate::metal::Stage;
use crate::reflect::{Binding, Buffer, DescriptorType, Handle};
use crate::state::{Gate, Resource, Storage};

/// The bindings, in the order of their sets and numbers.
pub fn list(program: Program) -> Vec<Binding> {
    let descriptors = program.declarations.primitive_data.iter().chain(&program.declarations.descriptors);
    let mut bindings: Vec<Binding> = descriptors.map(|descriptor| binding(program, descriptor)).collect();
    bindings.sort_by_key(|binding| (binding.set, binding.binding));
    bindings
}

fn binding(program: Program, descriptor: &Descriptor) -> Binding {
    let min_size = descriptor.uniform_elements.map(|elements| match descriptor.variables[0] {
        BoundVariable::View(view) => elements * program.resources.memory.views[view].element.store_size(),
        _ => elements * 4,
    });
    let plain = Binding {
        name: String::new(),
        set: descriptor.set,
        binding: descriptor.binding,
        slot: descriptor.slot,
        descriptor: if min_size.is_some() { DescriptorType::UniformBuffer } else { DescriptorType::StorageBuffer },
        access: None,
        min_size,
        count: 1,
        written: descriptor.written,
        optional: false,
        needed_if: Vec::new(),
        buffer: None,
        handle: None,
    };
    match descriptor.source {
        DescriptorSource::Buffer(storage) => buffer(program, &program.resources.memory.storages[storage], plain),
        DescriptorSource::Resource(id) => {
            let resource = &program.resources.handles.claimed[id];
            Binding {
                name: resource.name.clone(),
                descriptor: resource.descriptor,
                count: resource.count,
                optional: resource.gate.is_some(),
                needed_if: if resource.gate.is_some() { cases_by_name(program, &resource.name) } else { Vec::new() },
                handle: Some(handle(program, resource)),
                ..plain
            }
        }
        DescriptorSource::PushConstants => {
            let name = if program.input.entry.stage == Stage::Kernel { "grid" } else { "buffer_offsets" };
            Binding { name: name.to_owned(), ..plain }
        }
        DescriptorSource::PrimitiveData => {
            Binding { name: "primitive_data".to_owned(), handle: Some(Handle::PrimitiveData), ..plain }
        }
    }
}

/// Those of the one argument with this name.
fn cases_by_name(program: Program, name: &str) -> Vec<Vec<i64>> {
    let mut namesakes = program.input.interface.inputs.iter().filter(|argument| argument.name == name);
    match (namesakes.next(), namesakes.next()) {
        (Some(argument), None) => program.probes.open_cases(argument),
        _ => Vec::new(),
    }
}

fn buffer(program: Program, storage: &Storage, plain: Binding) -> Binding {
    match *storage {
        Storage::Buffer { argument, offset_at, .. } => {
            let argument = &program.input.interface.inputs[argument as usize];
            let buffer = match &argument.role {
                &Role::Buffer { ref element, size, alignment, .. } => {
                    Some(Buffer { element: element.clone(), size, alignment: Some(alignment), offset_at })
                }
                _ => None,
            };
            let optional = program.probes.gate(argument) != Gate::Open;
            Binding {
                name: argument.name.clone(),
                optional,
                needed_if: program.probes.open_cases(argument),
                buffer,
                ..plain
            }
        }
        Storage::Fixed { ref name, optional, .. } => Binding { name: name.clone(), optional, ..plain },
        // No other storage has a binding.
        _ => Binding { name: "address_table".to_owned(), ..plain },
    }
}

fn handle(program: Program, resource: &Resource) -> Handle {
    if resource.is_in_heap() {
        return Handle::Heap;
    }
    let mut handle = resource.handle.clone();
    match &mut handle {
        Handle::Texture(texture) => {
            let usage = &program.declarations.usage;
            texture.needs_alpha_flag = usage.reads_constant_in(resource.alpha_flag_ids());
            texture.needs_layer_count = resource.layer_count_id().is_some_and(|id| usage.reads_constant_in(id..id + 1));
        }
        Handle::AccelerationStructure(structure) => {
            structure.needs_narrow_user_ids = structure.instanced && program.resources.reads_user_ids;
        }
        _ => {}
    }
    handle
}
