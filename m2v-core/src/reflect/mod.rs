//! What a host must know to run a module. Reflection describes the module as emitted.

mod graphics;
mod requirements;
mod stages;
mod wgpu;

pub use graphics::*;
pub use requirements::*;
pub use stages::*;
pub use wgpu::*;

pub use crate::metal::{
    AccelerationStructure, Constant, DataType, Field, Indirect, PatchType, ScalarType, Stage, Texture, TextureFormat,
    Topology, ViewType,
};
pub use crate::target::Feature;

use crate::macros::{named_enum, record};
use crate::target::{Simd, Tier};

/// The format of [`Reflection`] as JSON.
pub const VERSION: u32 = 1;

record! {
    /// The interface of one module.
    Reflection {
        /// See [`VERSION`].
        pub version: u32,
        /// The function's name in Metal. The SPIR-V entry point is always `main`.
        pub entry: String,
        /// The pipeline stage.
        pub stage: Stage,
        /// The form of the SIMD operations, or `None` when there are none.
        pub simd: Option<Simd>,
        /// What the storage buffer of slot 31 must hold, if the module has one.
        pub address_table: Option<AddressTable>,
        /// Every descriptor, by set and binding, the address table included.
        pub bindings: Vec<Binding>,
        /// The size of the push constant range that starts at offset 0, or of wgpu's immediates.
        pub push_constant_size: u32,
        /// The function constants that remain to be specialized.
        pub constants: Vec<Constant>,
        /// What a visible function table may hold. Empty unless the function was linked.
        #[json(optional)]
        pub linked_functions: Vec<LinkedFunction>,
        /// Present for kernels, and for mesh and object functions.
        pub kernel: Option<Kernel>,
        /// Present for all but kernels.
        pub graphics: Option<Graphics>,
        /// Present for mesh functions.
        #[json(optional)]
        pub mesh: Option<Mesh>,
        /// The `[[payload]]` that a mesh or object function uses. Specialization constant 3 is its length
        /// in bytes, which must be the same in both; 0 means this type's size.
        #[json(optional)]
        pub payload: Option<DataType>,
        /// Present for the control and evaluation stages.
        #[json(optional)]
        pub tessellation: Option<Tessellation>,
        /// Present if the module fetches attributes from buffers, or reads the stage-in region.
        #[json(optional)]
        pub stage_in: Option<StageIn>,
        /// Present if the function uses an imageblock of explicit layout.
        #[json(optional)]
        pub imageblock: Option<Imageblock>,
        /// What the device must offer.
        pub requires: Requirements,
        /// Present if the module is for wgpu.
        #[json(optional)]
        pub wgpu: Option<Wgpu>,
        /// How the function was lowered.
        pub plan: Plan,
    }
}

named_enum! {
    /// What element `n` of the address table, a `u64`, holds for `buffer(n)`. Zero is nil.
    AddressTable {
        /// Any number, equal where the same range of a buffer is bound.
        Ids = "ids",
        /// The `VkDeviceAddress` of the bound range.
        Addresses = "addresses",
    }
}

named_enum! {
    /// A `VkDescriptorType`.
    DescriptorType {
        Sampler = "sampler",
        SampledImage = "sampled_image",
        StorageImage = "storage_image",
        UniformTexelBuffer = "uniform_texel_buffer",
        StorageTexelBuffer = "storage_texel_buffer",
        StorageBuffer = "storage_buffer",
        UniformBuffer = "uniform_buffer",
        InputAttachment = "input_attachment",
        AccelerationStructure = "acceleration_structure",
    }
}

impl DescriptorType {
    /// Vulkan's number for this type.
    pub fn raw(self) -> i32 {
        match self {
            Self::Sampler => 0,
            Self::SampledImage => 2,
            Self::StorageImage => 3,
            Self::UniformTexelBuffer => 4,
            Self::StorageTexelBuffer => 5,
            Self::UniformBuffer => 6,
            Self::StorageBuffer => 7,
            Self::InputAttachment => 10,
            Self::AccelerationStructure => 1_000_150_000,
        }
    }
}

record! {
    /// One descriptor binding.
    Binding {
        /// The argument's name in Metal.
        pub name: String,
        /// The descriptor set.
        pub set: u32,
        /// The binding number.
        pub binding: u32,
        /// The `n` of `buffer(n)`, `texture(n)` or `sampler(n)`, or 31 for the address table. It is `None` for all
        /// else, and in JSON that release 0.1.0 wrote.
        #[json(default)]
        pub slot: Option<u32>,
        /// The descriptor type.
        #[json(name = "type")]
        pub descriptor: DescriptorType,
        /// The number of descriptors; 0 for an array of the [heap](Handle::Heap).
        pub count: u32,
        /// Whether the module writes to it. For wgpu, whether the layout must make it writable.
        pub written: bool,
        /// For wgpu, how a texture or sampler is used.
        #[json(optional)]
        pub access: Option<Access>,
        /// For a uniform buffer, the fewest bytes that may be bound.
        #[json(optional)]
        pub min_size: Option<u32>,
        /// Whether a specialization constant gates it. It needs some descriptor even when off.
        pub optional: bool,
        /// Cases in which an optional argument is certain to exist. Each lists ids of specialization constants: as
        /// they are where the constant is nonzero, and negated where it is zero.
        #[json(optional)]
        pub needed_if: Vec<Vec<i64>>,
        /// Present for `buffer(n)` arguments.
        #[json(optional)]
        pub buffer: Option<Buffer>,
        /// Present for all but `buffer(n)` arguments and the address table.
        #[json(optional)]
        pub handle: Option<Handle>,
    }
}

record! {
    /// What a buffer holds.
    Buffer {
        /// The type that the argument points to.
        pub element: DataType,
        /// The bytes of a single value: an argument that is declared as a reference, rather than as a pointer.
        #[json(optional)]
        pub size: Option<u32>,
        /// What the offset of its first byte in a buffer must be a multiple of: the size of its widest number.
        /// Version 0.1.0 did not give it.
        #[json(optional)]
        pub alignment: Option<u32>,
        /// With `buffer_offsets`: where in the push constants its `u32` byte offset goes.
        pub offset_at: Option<u32>,
    }
}

record! {
    /// A visible function. A table is a storage buffer with a `u32` for each entry: an id, or 0 for none.
    LinkedFunction {
        /// The function's name in Metal.
        pub name: String,
        /// Its number in this module.
        pub id: u32,
    }
}

record! {
    /// How to dispatch a kernel. Specialization constants 0, 1 and 2 are the threads per
    /// threadgroup, and the first three push constants are the grid in threads. Mesh and object
    /// functions always run in whole groups, and take no grid.
    Kernel {
        /// The kernel's `max_total_threads_per_threadgroup`.
        pub max_threads: Option<u32>,
        /// The threads per threadgroup, if the options fixed them. The module then runs with no other size.
        #[json(optional)]
        pub threadgroup: Option<[u32; 3]>,
        /// Whether the grid must be a whole number of threadgroups.
        pub whole_groups: bool,
        /// The threads per threadgroup must be a multiple of this.
        pub thread_multiple: u32,
        /// The `threadgroup(n)` arguments in use. Each length in bytes is specialization constant `32 + n`.
        pub threadgroup_arguments: Vec<ThreadgroupArgument>,
        /// Shared memory in bytes, besides the arguments and `shared_bytes_per_thread`.
        pub shared_bytes: u32,
        /// Shared memory in bytes for each thread, their number rounded up to 32.
        pub shared_bytes_per_thread: u32,
    }
}

record! {
    /// A `threadgroup(n)` argument.
    ThreadgroupArgument {
        /// The argument's name in Metal.
        pub name: String,
        /// The `n`.
        pub index: u32,
        /// Its length, if the options fixed that.
        #[json(optional)]
        pub bytes: Option<u32>,
    }
}

record! {
    /// The plan that the cascade adopted. It is diagnostic, and its contents may change.
    Plan {
        /// The last relaxation.
        pub tier: Tier,
        /// The plans tried before it.
        pub declined: Vec<Declined>,
    }
}

record! {
    /// A plan that gave no module.
    Declined {
        /// The plan's tier.
        pub tier: Tier,
        /// Why it gave none.
        pub reason: DeclineReason,
    }
}

named_enum! {
    /// Why a plan gave no module.
    DeclineReason {
        /// The target lacks 8- or 16-bit storage.
        NarrowStorage = "narrow_storage",
        /// Atomics and narrower stores meet in one threadgroup variable.
        MixedAtomics = "mixed_atomics",
        /// A pointer is loaded from a buffer, stored to one, or made from an integer.
        UntracedPointer = "untraced_pointer",
        /// Structured control flow would nest too deeply.
        DeepNesting = "deep_nesting",
        /// A check rejected the module, which is a bug in the translator.
        Rejected = "rejected",
    }
}
