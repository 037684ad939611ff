//! Images, and a render pass with colour and depth. None of this depends on the shaders.

use ash::vk;
use example_host::{Gpu, Result};
use m2v_host::Texture;

const COLOR: vk::Format = vk::Format::R8G8B8A8_SRGB;
const DEPTH: vk::Format = vk::Format::D16_UNORM;
const BACKGROUND: [f32; 4] = [0.012, 0.016, 0.028, 1.0];

/// Every device has it for both formats.
pub const SAMPLES: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;

struct Image {
    handle: vk::Image,
    view: vk::ImageView,
    view_info: vk::ImageViewCreateInfo<'static>,
    /// Copies all of it to or from a buffer.
    region: vk::BufferImageCopy,
}

impl Image {
    fn new(
        gpu: &Gpu,
        size: vk::Extent2D,
        format: vk::Format,
        samples: vk::SampleCountFlags,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        let aspect = if format == DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let range = vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(1);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(size.into());
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .extent(size.into())
            .mip_levels(1)
            .array_layers(1);
        let device = &gpu.device;
        // SAFETY: each object is new, and the image gets memory before its view is made.
        unsafe {
            let handle = device.create_image(&info.format(format).samples(samples).usage(usage), None);
            let handle = gpu.own(handle, ash::Device::destroy_image)?;
            let memory =
                gpu.allocate(device.get_image_memory_requirements(handle), vk::MemoryPropertyFlags::DEVICE_LOCAL)?;
            device.bind_image_memory(handle, memory, 0)?;
            let view_info = vk::ImageViewCreateInfo::default().image(handle).view_type(vk::ImageViewType::TYPE_2D);
            let view_info = view_info.format(format).subresource_range(range);
            let view = gpu.own(device.create_image_view(&view_info, None), ash::Device::destroy_image_view)?;
            Ok(Self { handle, view, view_info, region })
        }
    }
}

/// A square texture, in the `GENERAL` layout.
pub fn texture(gpu: &Gpu, size: u32, texels: &[[u8; 4]]) -> Result<Texture> {
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    let image =
        Image::new(gpu, vk::Extent2D { width: size, height: size }, COLOR, vk::SampleCountFlags::TYPE_1, usage)?;
    let staging = gpu.shared_buffer(texels)?;
    let ready =
        vk::ImageMemoryBarrier::default().image(image.handle).subresource_range(image.view_info.subresource_range);
    let ready = [ready.new_layout(vk::ImageLayout::GENERAL).dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)];
    let top = vk::PipelineStageFlags::TOP_OF_PIPE;
    let transfer = vk::PipelineStageFlags::TRANSFER;
    // SAFETY: the buffer holds the image's texels.
    gpu.submit(|commands| unsafe {
        gpu.device.cmd_pipeline_barrier(commands, top, transfer, vk::DependencyFlags::empty(), &[], &[], &ready);
        gpu.device.cmd_copy_buffer_to_image(
            commands,
            staging.buffer.handle(),
            image.handle,
            vk::ImageLayout::GENERAL,
            &[image.region],
        );
        barrier(gpu, commands);
        Ok(())
    })?;
    // SAFETY: the view was made with this, of an image that can be sampled.
    Ok(unsafe { Texture::new(image.view, &image.view_info) })
}

/// Makes all that has been written visible to later commands, and to the host.
///
/// # Safety
///
/// The command buffer is recording, outside a render pass.
unsafe fn barrier(gpu: &Gpu, commands: vk::CommandBuffer) {
    let barrier = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE);
    let barrier = [barrier.dst_access_mask(vk::AccessFlags::MEMORY_READ)];
    let (all, host) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
    // SAFETY: the caller promises the same.
    unsafe { gpu.device.cmd_pipeline_barrier(commands, all, all | host, Default::default(), &barrier, &[], &[]) };
}

/// Somewhere to draw.
pub struct Target {
    pub pass: vk::RenderPass,
    size: vk::Extent2D,
    framebuffer: vk::Framebuffer,
    resolved: Image,
}

impl Target {
    pub fn new(gpu: &Gpu, size: vk::Extent2D) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let one = vk::SampleCountFlags::TYPE_1;
        let general = vk::ImageLayout::GENERAL;
        let color = Image::new(gpu, size, COLOR, SAMPLES, Usage::COLOR_ATTACHMENT)?;
        let depth = Image::new(gpu, size, DEPTH, SAMPLES, Usage::DEPTH_STENCIL_ATTACHMENT)?;
        let resolved = Image::new(gpu, size, COLOR, one, Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC)?;
        let views = [color.view, depth.view, resolved.view];
        let attachments = [(COLOR, SAMPLES), (DEPTH, SAMPLES), (COLOR, one)].map(|(format, samples)| {
            let attachment = vk::AttachmentDescription::default().format(format).samples(samples).final_layout(general);
            attachment.load_op(vk::AttachmentLoadOp::CLEAR).stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
        });
        let [color, depth, resolve] =
            [0, 1, 2].map(|attachment| [vk::AttachmentReference { attachment, layout: general }]);
        let subpass = vk::SubpassDescription::default().color_attachments(&color).resolve_attachments(&resolve);
        let subpasses = [subpass.depth_stencil_attachment(&depth[0])];
        // SAFETY: each object is new, and the views are those that the attachments describe.
        unsafe {
            let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
            let pass = gpu.own(gpu.device.create_render_pass(&info, None), ash::Device::destroy_render_pass)?;
            let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
            let framebuffer =
                gpu.device.create_framebuffer(&info.width(size.width).height(size.height).layers(1), None);
            Ok(Self { pass, size, framebuffer: gpu.own(framebuffer, ash::Device::destroy_framebuffer)?, resolved })
        }
    }

    /// The pixels that `draw` leaves, row by row from the top.
    pub fn render(&self, gpu: &Gpu, draw: impl FnOnce(vk::CommandBuffer) -> Result<()>) -> Result<Vec<[u8; 4]>> {
        let color = vk::ClearValue { color: vk::ClearColorValue { float32: BACKGROUND } };
        let clears =
            [color, vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } }, color];
        let begin = vk::RenderPassBeginInfo::default().render_pass(self.pass).framebuffer(self.framebuffer);
        let begin = begin.render_area(self.size.into()).clear_values(&clears);
        let pixels = gpu.shared_buffer(&vec![[0; 4]; (self.size.width * self.size.height) as usize])?;
        let Image { handle, region, .. } = self.resolved;
        // SAFETY: the pass and the framebuffer were made for each other, and the buffer has room for the image.
        gpu.submit(|commands| unsafe {
            gpu.device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            draw(commands)?;
            gpu.device.cmd_end_render_pass(commands);
            barrier(gpu, commands);
            let buffer = pixels.buffer.handle();
            gpu.device.cmd_copy_image_to_buffer(commands, handle, vk::ImageLayout::GENERAL, buffer, &[region]);
            barrier(gpu, commands);
            Ok(())
        })?;
        Ok(pixels.read())
    }
}
