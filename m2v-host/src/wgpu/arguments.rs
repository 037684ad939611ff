//! The calls that fill an argument table. They are the same for dispatches and for draws.

use crate::table::Table;
use crate::window::Span;

/// What a slot can hold.
#[derive(Clone)]
pub(super) enum Resource {
    Buffer(Slice, u64),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

/// What a buffer argument takes: a `&wgpu::Buffer`, or a `wgpu::BufferSlice`.
#[derive(Clone, Debug)]
pub struct Slice {
    pub(super) buffer: wgpu::Buffer,
    pub(super) span: Span,
}

impl From<&wgpu::Buffer> for Slice {
    fn from(buffer: &wgpu::Buffer) -> Self {
        Self { buffer: buffer.clone(), span: Span { size: buffer.size(), start: 0, end: buffer.size() } }
    }
}

impl From<wgpu::BufferSlice<'_>> for Slice {
    fn from(slice: wgpu::BufferSlice<'_>) -> Self {
        let span = Span { size: slice.buffer().size(), start: slice.offset(), end: slice.offset() + slice.size() };
        Self { buffer: slice.buffer().clone(), span }
    }
}

/// Defines the setters, for a type whose `table()` gives its [`Table`].
macro_rules! setters {
    () => {
        /// Metal's `setBuffer:offset:atIndex:`. The offset counts from the start of the slice.
        ///
        /// Without the setting `buffer-offsets`, the offset in the buffer must suit the device's alignment.
        pub fn buffer(
            &mut self,
            index: impl $crate::Index,
            buffer: impl Into<$crate::wgpu::Slice>,
            offset: u64,
        ) -> &mut Self {
            self.table().set(index.key(), $crate::Slot::Buffer, [Some(Resource::Buffer(buffer.into(), offset))]);
            self
        }

        $crate::table::byte_setters!();

        /// Metal's `setTexture`.
        pub fn texture(&mut self, index: impl $crate::Index, view: &wgpu::TextureView) -> &mut Self {
            self.textures(index, &[view])
        }

        /// Metal's `setTextures:withRange:`, as for an array.
        pub fn textures(&mut self, first: impl $crate::Index, views: &[&wgpu::TextureView]) -> &mut Self {
            let views = views.iter().map(|&view| Some(Resource::Texture(view.clone())));
            self.table().set(first.key(), $crate::Slot::Texture, views);
            self
        }

        /// Metal's `setSamplerState`.
        pub fn sampler(&mut self, index: impl $crate::Index, sampler: &wgpu::Sampler) -> &mut Self {
            self.table().set(index.key(), $crate::Slot::Sampler, [Some(Resource::Sampler(sampler.clone()))]);
            self
        }

        /// The buffer of an attribute of a kernel, or the indices of its `stage_in`.
        pub fn buffer_for(
            &mut self,
            slot: $crate::Slot,
            buffer: impl Into<$crate::wgpu::Slice>,
            offset: u64,
        ) -> &mut Self {
            self.table().store(slot, Some(Resource::Buffer(buffer.into(), offset)));
            self
        }
    };
}
pub(super) use setters;

/// The argument table of one stage of a [`Program`](super::Program). What is set stays until it is set again.
///
/// A mistake in a setter is reported by [`Program::bind_groups`](super::Program::bind_groups).
#[derive(Clone)]
pub struct Arguments(pub(super) Table<Resource>);

impl Arguments {
    fn table(&mut self) -> &mut Table<Resource> {
        &mut self.0
    }

    setters!();
}
