//! Your buffers, textures and samplers, with what the library must know to check and bind them. It owns none of them.

use std::ops::{Bound, RangeBounds};

use ash::vk::{self, Handle};

use super::formats;
use super::hazards::{Object, Region};
use crate::description::{Scalar, Slot, TextureType};
use crate::error::{Fault, Suits};
use crate::table::{Table, Value};
use crate::window::Span;

/// What a slot can hold.
#[derive(Clone, Copy)]
pub(super) enum Resource {
    Buffer(Buffer, u64),
    Texture(Texture),
    Sampler(Sampler),
    Structure(vk::AccelerationStructureKHR),
}

/// A `VkBuffer`, or a slice of one. It stands for an `MTLBuffer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    handle: vk::Buffer,
    pub(super) span: Span,
    address: Option<vk::DeviceAddress>,
    /// What hazards are tracked on, and where in that the `VkBuffer` starts.
    home: (Object, u64),
}

/// Whether the format of `texture(index)` has no alpha, if one is bound.
pub(super) fn lacks_alpha(table: &Table<Resource>, index: u32) -> Option<bool> {
    match table.get(Slot::Texture(index))? {
        Value::Resource(Resource::Texture(texture)) => Some(!formats::has_alpha(texture.format)),
        _ => None,
    }
}

impl Buffer {
    /// The whole of a buffer that was created with this `size`. Round that up to a multiple of 16.
    ///
    /// # Safety
    ///
    /// The buffer has at least that size, is bound to memory, and has the usage `STORAGE_BUFFER`. One that holds the
    /// counts of an indirect dispatch has `INDIRECT_BUFFER`.
    pub unsafe fn new(handle: vk::Buffer, size: u64) -> Self {
        Self {
            handle,
            span: Span { size, start: 0, end: size },
            address: None,
            home: (Object::Buffer(handle.as_raw()), 0),
        }
    }

    /// Gives the device address of the whole `VkBuffer`, for functions that store or convert pointers to their arguments.
    ///
    /// # Safety
    ///
    /// It is what `vkGetBufferDeviceAddress` gives.
    pub unsafe fn with_address(self, address: vk::DeviceAddress) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Says where the whole `VkBuffer` lies, so that the encoder finds hazards between buffers that share memory.
    /// Say it of all of them, or of none.
    pub fn in_memory(self, memory: vk::DeviceMemory, offset: u64) -> Self {
        Self { home: (Object::Memory(memory.as_raw()), offset), ..self }
    }

    /// Some of its bytes. A function that gets them must access no others.
    ///
    /// Hazards are tracked by slice, and a buffer that is longer than `maxStorageBufferRange` is bound by slice. A range
    /// that does not fit is an error when the slice is bound.
    pub fn slice(self, range: impl RangeBounds<u64>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        let whole = self.span;
        let fits = whole.start <= whole.end && start <= end && end <= self.len();
        let (start, end) = if fits { (whole.start + start, whole.start + end) } else { (1, 0) };
        Self { span: Span { start, end, ..whole }, ..self }
    }

    /// The `VkBuffer`.
    pub fn handle(&self) -> vk::Buffer {
        self.handle
    }

    /// Where the slice starts in the `VkBuffer`.
    pub fn start(&self) -> u64 {
        self.span.start
    }

    /// The slice's length in bytes.
    pub fn len(&self) -> u64 {
        self.span.end.saturating_sub(self.span.start)
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device address of the slice's first byte, if the buffer was given one.
    pub fn address(&self) -> Option<vk::DeviceAddress> {
        self.address_at(self.span.start)
    }

    pub(super) fn address_at(&self, byte: u64) -> Option<vk::DeviceAddress> {
        Some(self.address?.wrapping_add(byte))
    }

    /// `start` counts from that of the `VkBuffer`.
    pub(super) fn region(&self, start: u64, length: u64) -> Region {
        let start = self.home.1.saturating_add(start);
        Region { object: self.home.0, start, end: start.saturating_add(length) }
    }
}

impl From<&Self> for Buffer {
    fn from(buffer: &Self) -> Self {
        *buffer
    }
}

/// A `VkImageView` or a `VkBufferView`. It stands for an `MTLTexture`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub(super) view: View,
    format: vk::Format,
    is_stencil: bool,
    is_multisampled: bool,
    pub(super) layout: vk::ImageLayout,
    pub(super) region: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum View {
    Image(vk::ImageView, vk::ImageViewType),
    Buffer(vk::BufferView),
}

impl Texture {
    /// A view of an image with one sample, in the layout `GENERAL`. The library never changes a layout.
    ///
    /// # Safety
    ///
    /// The view was created with `info`. Its image has the usage `SAMPLED` where a function samples or reads it,
    /// `STORAGE` where one may write it, and `INPUT_ATTACHMENT` where it is a `color(n)` input.
    pub unsafe fn new(view: vk::ImageView, info: &vk::ImageViewCreateInfo) -> Self {
        // The layers of a level lie in a row, and the levels after each other.
        let range = info.subresource_range;
        let last = |first: u32, count: u32| u64::from(first.saturating_add(count.max(1) - 1).min(u32::MAX - 1));
        let start = u64::from(range.base_mip_level) << 32 | u64::from(range.base_array_layer);
        let end =
            (last(range.base_mip_level, range.level_count) << 32 | last(range.base_array_layer, range.layer_count)) + 1;
        // A view of a 3D image has one layer, but covers the slices that other views take as layers.
        let end = if info.view_type == vk::ImageViewType::TYPE_3D { end | u64::from(u32::MAX) } else { end };
        Self {
            view: View::Image(view, info.view_type),
            format: info.format,
            is_stencil: range.aspect_mask == vk::ImageAspectFlags::STENCIL,
            is_multisampled: false,
            layout: vk::ImageLayout::GENERAL,
            region: Region { object: Object::Image(info.image.as_raw()), start, end },
        }
    }

    /// A `texture_buffer`: a view of these bytes, in this format.
    ///
    /// # Safety
    ///
    /// The view was created so. Its buffer has the usage `UNIFORM_TEXEL_BUFFER` where a function reads it, and
    /// `STORAGE_TEXEL_BUFFER` where one may write it.
    pub unsafe fn of_buffer(view: vk::BufferView, format: vk::Format, bytes: Buffer) -> Self {
        Self {
            view: View::Buffer(view),
            format,
            is_stencil: false,
            is_multisampled: false,
            layout: vk::ImageLayout::GENERAL,
            region: bytes.region(bytes.start(), bytes.len()),
        }
    }

    /// Says which layout the image is in when shaders access it.
    pub fn in_layout(self, layout: vk::ImageLayout) -> Self {
        Self { layout, ..self }
    }

    /// Says that the image has several samples.
    pub fn multisampled(self) -> Self {
        Self { is_multisampled: true, ..self }
    }

    pub(super) fn check(&self, needed: &TextureType, descriptor: vk::DescriptorType) -> Suits<()> {
        let view_type = match self.view {
            View::Image(_, view_type) => Some(view_type.as_raw()),
            View::Buffer(_) => None,
        };
        let scalar = if self.is_stencil { Scalar::U32 } else { formats::scalar(self.format) };
        if view_type != needed.view_type || self.is_multisampled != needed.multisampled {
            Err(Fault::ViewType)
        } else if scalar != needed.scalar || needed.format.is_some_and(|format| format != self.format.as_raw()) {
            Err(Fault::Format(needed.scalar))
        } else if descriptor == vk::DescriptorType::STORAGE_IMAGE && self.layout != vk::ImageLayout::GENERAL {
            Err(Fault::Layout)
        } else {
            Ok(())
        }
    }
}

/// A `VkSampler`. It stands for an `MTLSamplerState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub(super) handle: vk::Sampler,
    compares: bool,
    has_pixel_coordinates: bool,
}

impl Sampler {
    /// # Safety
    ///
    /// The sampler was created with `info`.
    pub unsafe fn new(handle: vk::Sampler, info: &vk::SamplerCreateInfo) -> Self {
        let compares = info.compare_enable == vk::TRUE;
        Self { handle, compares, has_pixel_coordinates: info.unnormalized_coordinates == vk::TRUE }
    }

    pub(super) fn check(&self, compares: bool) -> Suits<()> {
        match self {
            Self { has_pixel_coordinates: true, .. } => Err(Fault::PixelCoordinates),
            _ if self.compares != compares => Err(Fault::Comparison(compares)),
            _ => Ok(()),
        }
    }
}
