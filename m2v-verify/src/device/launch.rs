//! A dispatch in Metal's terms, as plain data.

use std::collections::{BTreeMap, BTreeSet};

use m2v_core::reflect::TextureFormat;
use m2v_core::{ConstantValue, Options};

use super::acceleration::StructureInstance;
use super::geometry::Layout;
use super::heap::Heap;
use super::numbers::binding;
use super::texture::{Sampler, Texture};

/// A number that a buffer can hold. A `half` or `bfloat` travels as its bits, in a `u16`.
pub trait Scalar: Copy {
    /// Appends the little-endian bytes.
    fn write(self, bytes: &mut Vec<u8>);
    /// Reads the first `size_of::<Self>()` bytes, and panics if there are fewer.
    fn read(bytes: &[u8]) -> Self;
}

macro_rules! scalars {
    ($($type:ty)*) => {$(
        impl Scalar for $type {
            fn write(self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }
        }
    )*};
}
scalars!(u8 i8 u16 i16 u32 i32 u64 i64 f32);

/// The bytes that a buffer of these values holds.
pub fn to_bytes<T: Scalar>(values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(values));
    for value in values.iter() {
        value.write(&mut bytes);
    }
    bytes
}

/// The whole values that these bytes hold.
pub fn from_bytes<T: Scalar>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(T::read).collect()
}

/// The contents of buffers, by number. Buffer `n` is bound at `buffer(n)`, so one with a number
/// that the function lacks is reached only through a slice or a stored pointer.
pub type Buffers = BTreeMap<u32, Vec<u8>>;

/// A byte of a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// A key of [`Arguments::buffers`].
    pub buffer: u32,
    /// In bytes.
    pub offset: u32,
}

impl From<(u32, u32)> for Place {
    fn from((buffer, offset): (u32, u32)) -> Self {
        Self { buffer, offset }
    }
}

/// An address that the host writes into a buffer before the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredPointer {
    /// Where its eight bytes go.
    pub at: Place,
    /// What it points to.
    pub to: Place,
}

/// One stage's argument table and function constants.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Arguments {
    /// The memory.
    pub buffers: Buffers,
    /// Slots bound to something other than the start of the buffer with their number.
    pub slices: BTreeMap<u32, Place>,
    /// Addresses to write into the buffers.
    pub pointers: Vec<StoredPointer>,
    /// By slot. The elements of an array have consecutive slots.
    pub textures: BTreeMap<u32, Texture>,
    /// Texture slots that are nil. They get null descriptors, for which `nullDescriptor` is enabled.
    pub null_textures: BTreeSet<u32>,
    /// Texture slots that take this colour target of the pass before, samples and all. Its depths follow its last
    /// target.
    pub rendered: BTreeMap<u32, usize>,
    /// By slot.
    pub samplers: BTreeMap<u32, Sampler>,
    /// The textures and samplers that argument buffers refer to.
    pub heap: Heap,
    /// Acceleration structures, by number. Structure `n` is bound at `buffer(n)`.
    pub structures: BTreeMap<u32, Vec<StructureInstance>>,
    /// The places in buffers that get the address of a structure, and its number.
    pub stored_structures: Vec<(Place, u32)>,
    /// Where the module finds each attribute that it fetches itself.
    pub(super) layouts: BTreeMap<u32, Layout>,
    pub(super) index_bytes: u32,
    pub(super) imageblock_row: u32,
    /// Function constants by index. Those that the module has folded in are ignored.
    pub constants: BTreeMap<u32, ConstantValue>,
}

impl Arguments {
    /// What `buffer(slot)` points to, or `None` when it is nil.
    pub fn slot(&self, slot: u32) -> Option<Place> {
        let own = || self.buffers.contains_key(&slot).then_some(Place { buffer: slot, offset: 0 });
        self.slices.get(&slot).copied().or_else(own)
    }

    /// Sets the options that tell a module about these arguments: the textures' formats, and whether a buffer is bound
    /// twice.
    pub fn fix(&self, options: &mut Options) {
        for (slot, texture) in &self.textures {
            let format = TextureFormat::ALL.iter().find(|format| format.raw() == texture.format as i32);
            options.texture_formats.extend(format.map(|&format| (slot.to_string(), format)));
        }
        options.in_place |= !self.slices.is_empty();
    }
}

/// How many threads run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grid {
    /// As in `dispatchThreads`: the threadgroups at the edges may be smaller.
    Threads([u32; 3]),
    /// As in `dispatchThreadgroups`.
    Threadgroups([u32; 3]),
}

/// All that a Metal host gives to run a kernel once.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Launch {
    /// The size of the grid.
    pub grid: Grid,
    /// Threads per threadgroup.
    pub threadgroup: [u32; 3],
    /// The length in bytes of each `threadgroup(n)` argument.
    pub threadgroup_lengths: BTreeMap<u32, u32>,
    /// The origin and size that `setStageInRegion` gives.
    pub stage_in_region: [[u32; 3]; 2],
    /// The width and height of the imageblock, or of a tile. Zeros mean the threadgroup's.
    pub imageblock_size: [u32; 2],
    /// The other arguments.
    pub arguments: Arguments,
}

impl Launch {
    /// A launch with no arguments.
    pub fn new(grid: Grid, threadgroup: [u32; 3]) -> Self {
        Self {
            grid,
            threadgroup,
            threadgroup_lengths: BTreeMap::new(),
            stage_in_region: [[0; 3]; 2],
            imageblock_size: [0; 2],
            arguments: Arguments::default(),
        }
    }

    /// A one-dimensional grid of `threads`, in threadgroups of `threadgroup`.
    pub fn line(threads: u32, threadgroup: u32) -> Self {
        Self::new(Grid::Threads([threads, 1, 1]), [threadgroup, 1, 1])
    }

    /// The grid in threads.
    pub fn threads(&self) -> [u32; 3] {
        match self.grid {
            Grid::Threads(threads) => threads,
            Grid::Threadgroups(groups) => [0, 1, 2].map(|axis| groups[axis].saturating_mul(self.threadgroup[axis])),
        }
    }

    /// The grid in threadgroups, partial ones included.
    pub fn threadgroups(&self) -> [u32; 3] {
        match self.grid {
            Grid::Threads(threads) => [0, 1, 2].map(|axis| threads[axis].div_ceil(self.threadgroup[axis].max(1))),
            Grid::Threadgroups(groups) => groups,
        }
    }

    /// Sets the options that fix this launch's threadgroup and [arguments](Arguments::fix) in a module, as wgpu needs.
    pub fn fix(&self, options: &mut Options) {
        options.threadgroup = Some(self.threadgroup);
        options.threadgroup_memory.extend(self.threadgroup_lengths.iter().map(|(&index, &bytes)| (index, bytes)));
        self.arguments.fix(options);
    }

    /// Sets the length in bytes of `threadgroup(index)`.
    pub fn threadgroup_length(mut self, index: u32, bytes: u32) -> Self {
        self.threadgroup_lengths.insert(index, bytes);
        self
    }
}

/// A tile function's colours are bound as textures past the last slot.
fn colour_slot(index: u32) -> u32 {
    binding::FIRST_COLOUR + index - binding::FIRST_TEXTURE
}

macro_rules! argument_builders {
    ($type:ty $(, $field:ident)?) => {
        impl $type {
            /// Adds a buffer, bound at the slot with its number.
            pub fn buffer<T: Scalar>(mut self, number: u32, values: &[T]) -> Self {
                self$(.$field)?.buffers.insert(number, to_bytes(values));
                self
            }

            /// Binds a slot to a buffer at a byte offset. Without the `buffer_offsets` option, the offset
            /// must be a multiple of 16 and of the device's alignment.
            pub fn slice(mut self, slot: u32, place: impl Into<Place>) -> Self {
                self$(.$field)?.slices.insert(slot, place.into());
                self
            }

            /// Stores the address of `to` in the eight bytes at `at`.
            pub fn pointer(mut self, at: impl Into<Place>, to: impl Into<Place>) -> Self {
                self$(.$field)?.pointers.push(StoredPointer { at: at.into(), to: to.into() });
                self
            }

            /// Sets a function constant.
            pub fn constant(mut self, index: u32, value: ConstantValue) -> Self {
                self$(.$field)?.constants.insert(index, value);
                self
            }

            /// Binds `texture(slot)`.
            pub fn texture(mut self, slot: u32, texture: Texture) -> Self {
                self$(.$field)?.textures.insert(slot, texture);
                self
            }

            /// Binds nil at `texture(slot)`.
            pub fn null_texture(mut self, slot: u32) -> Self {
                self$(.$field)?.null_textures.insert(slot);
                self
            }

            /// Says that `attribute(index)` of a kernel or a patch lies in the buffer with this number.
            pub fn attribute(mut self, index: u32, buffer: u32, layout: Layout) -> Self {
                self$(.$field)?.layouts.insert(index, layout);
                self.slice(binding::FIRST_ATTRIBUTE + index, (buffer, 0))
            }

            /// Gives the 16- or 32-bit indices of a kernel's `stage_in`.
            pub fn indices<T: Scalar>(mut self, indices: &[T]) -> Self {
                self$(.$field)?.index_bytes = size_of::<T>() as u32;
                self.buffer(binding::INDICES, indices)
            }

            /// Gives the tessellation factors, as the bits of halves.
            pub fn factors(self, factors: &[u16]) -> Self {
                self.buffer(binding::FACTORS, factors)
            }

            /// Gives a tile or fragment function the imageblock of the whole target, with `row` pixels in a row.
            pub fn imageblock<T: Scalar>(mut self, row: u32, pixels: &[T]) -> Self {
                self$(.$field)?.imageblock_row = row;
                self.buffer(binding::IMAGEBLOCK, pixels)
            }

            /// Gives a tile function `color(index)`.
            pub fn colour(self, index: u32, target: Texture) -> Self {
                self.texture(colour_slot(index), target)
            }

            /// Sets the heap.
            pub fn heap(mut self, heap: Heap) -> Self {
                self$(.$field)?.heap = heap;
                self
            }

            /// Adds an acceleration structure, bound at the slot with its number.
            pub fn structure(mut self, number: u32, instances: Vec<StructureInstance>) -> Self {
                self$(.$field)?.structures.insert(number, instances);
                self
            }

            /// Stores the acceleration structure with this number in the eight bytes at `at`.
            pub fn stored_structure(mut self, at: impl Into<Place>, number: u32) -> Self {
                self$(.$field)?.stored_structures.push((at.into(), number));
                self
            }

            /// Binds `sampler(slot)`.
            pub fn sampler(mut self, slot: u32, sampler: Sampler) -> Self {
                self$(.$field)?.samplers.insert(slot, sampler);
                self
            }
        }
    };
}
argument_builders!(Arguments);
argument_builders!(Launch, arguments);

/// What a run leaves behind.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Every buffer that was given.
    pub buffers: Buffers,
    /// The device address of each buffer, if the module uses addresses.
    pub addresses: BTreeMap<u32, u64>,
    /// The bytes of each texture that the module may write, by slot.
    pub textures: BTreeMap<u32, Vec<u8>>,
    /// The same for the heap, by index.
    pub heap: BTreeMap<u32, Vec<u8>>,
}

impl Outcome {
    /// A buffer's contents. Panics if there is no buffer with this number.
    pub fn read<T: Scalar>(&self, number: u32) -> Vec<T> {
        from_bytes(&self.buffers[&number])
    }

    /// A texture's components. Panics unless the module may write the texture in this slot.
    pub fn texels<T: Scalar>(&self, slot: u32) -> Vec<T> {
        from_bytes(&self.textures[&slot])
    }

    /// The imageblock's contents. Panics if none was given.
    pub fn imageblock<T: Scalar>(&self) -> Vec<T> {
        self.read(binding::IMAGEBLOCK)
    }

    /// The components of a tile function's `color(index)`. Panics unless the module may write it.
    pub fn colour<T: Scalar>(&self, index: u32) -> Vec<T> {
        self.texels(colour_slot(index))
    }
}
