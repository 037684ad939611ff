//! How a module with threadgroups must be dispatched, and how much threadgroup memory it takes.

use crate::back::Program;
use crate::contract::SIMD_LANES;
use crate::metal::Stage;
use crate::reflect::{Kernel, ThreadgroupArgument};
use crate::state::{Form, SharedLength, Storage};

pub fn describe(program: Program) -> Kernel {
    let Program { input, plan, resources, declarations, .. } = program;
    let mut kernel = Kernel {
        max_threads: input.interface.max_threads,
        threadgroup: input.fixed_threadgroup(),
        whole_groups: plan.needs_every_thread || input.entry.stage != Stage::Kernel,
        thread_multiple: if plan.needs_every_thread && plan.form == Form::Native { SIMD_LANES } else { 1 },
        threadgroup_arguments: Vec::new(),
        shared_bytes: 0,
        shared_bytes_per_thread: 0,
    };
    for (_, view) in resources.memory.views.iter().filter(|&(id, _)| declarations.usage.views[id].used) {
        let Storage::Shared(length) = resources.memory.storages[view.storage] else { continue };
        match length {
            SharedLength::Elements(count) => kernel.shared_bytes += count * view.element.store_size(),
            // They are counted below, since a storage may have several views, or none.
            SharedLength::Bytes(_) => {}
            SharedLength::PerThread(count) => kernel.shared_bytes_per_thread += count * view.element.store_size(),
            SharedLength::Argument { slot, argument } => {
                let name = input.interface.inputs[argument as usize].name.clone();
                let bytes = input.options.threadgroup_bytes(slot);
                kernel.threadgroup_arguments.push(ThreadgroupArgument { name, index: slot, bytes });
            }
            // Reflection gives the payload and the imageblock their own entries.
            SharedLength::Stage => {}
        }
    }
    for storage in resources.memory.storages.values() {
        if let Storage::Shared(SharedLength::Bytes(bytes)) = storage {
            kernel.shared_bytes += bytes;
        }
    }
    kernel.threadgroup_arguments.sort_by_key(|argument| argument.index);
    kernel.threadgroup_arguments.dedup();
    kernel
}
