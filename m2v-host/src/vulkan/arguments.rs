//! The calls that fill an argument table. They are the same for dispatches and for draws.

use super::resources::Resource;
use crate::table::Table;

/// Defines the setters, for a type whose `table()` gives its [`Table`].
macro_rules! setters {
    () => {
        /// Metal's `setBuffer:offset:atIndex:`. The offset counts from the start of the slice.
        ///
        /// With the setting `buffer-offsets`, any offset that suits the argument's type will do. Without it, the offset
        /// in the `VkBuffer` must be a multiple of 16 and of `minStorageBufferOffsetAlignment`.
        pub fn buffer(
            &mut self,
            index: impl $crate::Index,
            buffer: impl Into<$crate::Buffer>,
            offset: u64,
        ) -> &mut Self {
            self.table().set(index.key(), $crate::Slot::Buffer, [Some(Resource::Buffer(buffer.into(), offset))]);
            self
        }

        $crate::table::byte_setters!();

        /// Metal's `setTexture`. `None` is nil.
        pub fn texture(&mut self, index: impl $crate::Index, texture: impl Into<Option<$crate::Texture>>) -> &mut Self {
            self.table().set(index.key(), $crate::Slot::Texture, [texture.into().map(Resource::Texture)]);
            self
        }

        /// Metal's `setTextures:withRange:`, as for an array. Elements of an array that are not set are nil.
        pub fn textures(&mut self, first: impl $crate::Index, textures: &[$crate::Texture]) -> &mut Self {
            let textures = textures.iter().map(|&texture| Some(Resource::Texture(texture)));
            self.table().set(first.key(), $crate::Slot::Texture, textures);
            self
        }

        /// Metal's `setSamplerState`.
        pub fn sampler(&mut self, index: impl $crate::Index, sampler: $crate::Sampler) -> &mut Self {
            self.samplers(index, &[sampler])
        }

        /// Metal's `setSamplerStates:withRange:`, as for an array.
        pub fn samplers(&mut self, first: impl $crate::Index, samplers: &[$crate::Sampler]) -> &mut Self {
            let samplers = samplers.iter().map(|&sampler| Some(Resource::Sampler(sampler)));
            self.table().set(first.key(), $crate::Slot::Sampler, samplers);
            self
        }

        /// Metal's `setAccelerationStructure:atBufferIndex:`. It is a top-level structure.
        pub fn acceleration_structure(
            &mut self,
            index: impl $crate::Index,
            structure: ash::vk::AccelerationStructureKHR,
        ) -> &mut Self {
            self.table().set(index.key(), $crate::Slot::Buffer, [Some(Resource::Structure(structure))]);
            self
        }

        /// The attachment that a fragment function reads as `color(index)`, or that a tile function has there.
        pub fn color(&mut self, index: impl $crate::Index, attachment: $crate::Texture) -> &mut Self {
            self.table().set(index.key(), $crate::Slot::Color, [Some(Resource::Texture(attachment))]);
            self
        }

        /// A buffer that Metal takes elsewhere than in `buffer(n)`: that of an attribute of a kernel or a patch, the
        /// indices of `stage_in`, the tessellation factors, or the imageblock. Its offset in the `VkBuffer` must be a
        /// multiple of 16 and of `minStorageBufferOffsetAlignment`.
        pub fn buffer_for(&mut self, slot: $crate::Slot, buffer: impl Into<$crate::Buffer>, offset: u64) -> &mut Self {
            self.table().store(slot, Some(Resource::Buffer(buffer.into(), offset)));
            self
        }
    };
}
pub(super) use setters;

/// The argument table of one stage of a [`Program`](super::Program). What is set stays until it is set again.
///
/// A mistake in a setter is reported by [`Program::bind`](super::Program::bind).
#[derive(Clone)]
pub struct Arguments(pub(super) Table<Resource>);

impl Arguments {
    fn table(&mut self) -> &mut Table<Resource> {
        &mut self.0
    }

    setters!();
}
