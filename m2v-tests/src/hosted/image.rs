//! Images and samplers for the tests of `m2v-host`.

use ash::vk;
use m2v_host::{Sampler, Texture};
use m2v_verify::device::{self, Scalar};

use super::{Mapped, Rig};

/// An image of one level and layer, in the layout `GENERAL`.
#[derive(Clone, Copy)]
pub struct Image {
    /// The image, as the library takes it.
    pub texture: Texture,
    /// Its view.
    pub view: vk::ImageView,
    handle: vk::Image,
    staging: Mapped,
    region: vk::BufferImageCopy,
}

impl Rig {
    /// An image for any use, with the format, size and texels of a plane.
    pub fn image(&self, plane: &device::Texture) -> Image {
        use vk::ImageUsageFlags as Usage;
        let format = vk::Format::from_raw(plane.format as i32);
        let [width, height, _] = plane.size;
        let extent = vk::Extent3D { width, height, depth: 1 };
        let usage =
            Usage::SAMPLED | Usage::STORAGE | Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).extent(extent);
        let info = info.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1).usage(usage);
        let aspect = vk::ImageAspectFlags::COLOR;
        let range = vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
        let mut texels = plane.bytes.clone();
        texels.resize((width * height) as usize * plane.format.size(), 0);
        let staging = self.buffer(&texels);
        let (device, general) = (&self.device, vk::ImageLayout::GENERAL);
        // SAFETY: each object is new, and the buffer holds the image's texels.
        unsafe {
            let handle = self.own(device.create_image(&info, None), ash::Device::destroy_image);
            let memory = self.allocate(device.get_image_memory_requirements(handle), Default::default());
            device.bind_image_memory(handle, memory, 0).unwrap();
            let info = vk::ImageViewCreateInfo::default().image(handle).view_type(vk::ImageViewType::TYPE_2D);
            let info = info.format(format).subresource_range(range);
            let view = self.own(device.create_image_view(&info, None), ash::Device::destroy_image_view);
            let ready = vk::ImageMemoryBarrier::default().image(handle).subresource_range(range).new_layout(general);
            let ready = [ready.dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)];
            self.submit(|commands| {
                let all = vk::PipelineStageFlags::ALL_COMMANDS;
                device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &ready);
                device.cmd_copy_buffer_to_image(commands, staging.buffer.handle(), handle, general, &[region]);
                self.barrier(commands);
            });
            Image { texture: Texture::new(view, &info), view, handle, staging, region }
        }
    }

    /// The components that one of its images holds.
    pub fn texels<T: Scalar>(&self, Image { handle, staging, region, .. }: Image) -> Vec<T> {
        let buffer = staging.buffer.handle();
        // SAFETY: the buffer has room for the image.
        self.submit(|commands| unsafe {
            self.barrier(commands);
            self.device.cmd_copy_image_to_buffer(commands, handle, vk::ImageLayout::GENERAL, buffer, &[region]);
            self.barrier(commands);
        });
        self.read(staging)
    }

    /// A sampler.
    pub fn sampler(&self, info: vk::SamplerCreateInfo) -> Sampler {
        // SAFETY: the sampler is new.
        unsafe { Sampler::new(self.own(self.device.create_sampler(&info, None), ash::Device::destroy_sampler), &info) }
    }

    /// # Safety
    ///
    /// The command buffer is recording.
    unsafe fn barrier(&self, commands: vk::CommandBuffer) {
        let (read, write) = (vk::AccessFlags::MEMORY_READ, vk::AccessFlags::MEMORY_WRITE);
        let barrier = [vk::MemoryBarrier::default().src_access_mask(write).dst_access_mask(read | write)];
        let (all, host) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
        // SAFETY: the caller promises the same.
        unsafe { self.device.cmd_pipeline_barrier(commands, all, all | host, Default::default(), &barrier, &[], &[]) };
    }
}
