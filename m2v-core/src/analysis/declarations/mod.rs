//! Decides what a module declares besides its code, so that the writer decides nothing.
//!
//! Passes add views, variables and resources freely, and later passes may delete the code that used them. So these
//! facts are found last, from the code that is left. The writer turns them into decorations and execution modes, and
//! reflection reports the same facts to the host.
//!
//! **Needs** a function in the structured phase.

mod descriptors;
mod modes;
mod reconvergence;
mod usage;
mod wgpu;

pub use descriptors::{BoundVariable, Descriptor, DescriptorSource};
pub use modes::Mode;
pub use usage::Usage;

use spirv::Decoration;

use crate::error::Result;
use crate::ir::{Function, Structure, StructuredHelper};
use crate::state::{Input, Memory, Plan, Resources, Storage, StorageId};

pub struct Declarations {
    pub usage: Usage,
    /// The buffers, then the other arguments, then the arrays of the resource heap.
    pub descriptors: Vec<Descriptor>,
    /// The table in which rays find per-primitive data, if the code reads it.
    pub primitive_data: Option<Descriptor>,
    pub modes: Vec<Mode>,
}

impl Declarations {
    /// The number of a buffer's elements, if it is a uniform buffer.
    pub fn uniform_elements(&self, storage: StorageId) -> Option<u32> {
        let is_it =
            |descriptor: &&Descriptor| matches!(descriptor.source, DescriptorSource::Buffer(its) if its == storage);
        self.descriptors.iter().find(is_it)?.uniform_elements
    }

    /// Whether the push constants lie in a uniform buffer instead.
    pub fn binds_push_constants(&self) -> bool {
        self.descriptors.last().is_some_and(|last| matches!(last.source, DescriptorSource::PushConstants))
    }

    /// Whether other threads must see what is written to this part of the host's memory, once they pass a barrier.
    pub fn is_coherent(&self, storage: StorageId, memory: &Memory) -> bool {
        let is_its_own =
            |descriptor: &&Descriptor| matches!(descriptor.source, DescriptorSource::Buffer(id) if id == storage);
        match self.descriptors.iter().find(is_its_own) {
            Some(descriptor) => descriptor.decorations.contains(&Decoration::Coherent),
            None => matches!(memory.storages[storage], Storage::Addressed) && self.usage.shares_buffers,
        }
    }
}

pub fn decide(
    f: &Function,
    structure: &Structure,
    helpers: &[StructuredHelper],
    input: Input,
    plan: Plan,
    resources: &Resources,
) -> Result<Declarations> {
    let usage = Usage::of(f, structure, helpers, input.module, resources)?;
    let mut descriptors = descriptors::list(input, resources, &usage);
    if input.profile().is_read_by_naga {
        wgpu::fit(&mut descriptors, f, structure, input, resources, &usage);
    }
    Ok(Declarations {
        descriptors,
        primitive_data: usage.reads_primitive_data.then(descriptors::primitive_data),
        modes: modes::list(f, structure, input.options.target(), plan, resources, &usage),
        usage,
    })
}
