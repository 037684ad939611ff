//! Draws with a pipeline whose stages, layout and bindings come from `m2v-host`.

use ash::vk;
use m2v_host::{Program, RenderArguments, Shader, Stage};
use m2v_verify::device::{self, Draw};

use super::{Rig, constants_of};

impl Rig {
    /// The pixels of the one target after a draw of a vertex and a fragment function.
    ///
    /// Each buffer is bound at `offset`, after as many other bytes.
    pub fn draw(&self, [vertex, fragment]: [&Shader; 2], draw: &Draw, offset: usize) -> m2v_host::Result<Vec<u8>> {
        let builder = self.library(|kernels, _| kernels.program()).stage(vertex, constants_of(&draw.vertex))?;
        let program = builder.stage(fragment, constants_of(&draw.fragment))?.build()?;
        let mut arguments = program.arguments();
        self.fill(&mut arguments.vertex, &draw.vertex, offset);
        self.fill(&mut arguments.fragment, &draw.fragment, offset);
        self.draw_program(&program, &arguments, draw)
    }

    fn fill(&self, table: &mut m2v_host::Arguments, given: &device::Arguments, offset: usize) {
        for (&index, bytes) in &given.buffers {
            table.buffer(index, self.buffer(&[&vec![0xCD; offset][..], bytes].concat()).buffer, offset as u64);
        }
        for (&index, plane) in &given.textures {
            table.texture(index, self.image(plane).texture);
        }
        for (&index, sampler) in &given.samplers {
            let filter = vk::Filter::from_raw(sampler.filter as i32);
            let mode = vk::SamplerAddressMode::from_raw(sampler.address as i32);
            let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
            table.sampler(index, self.sampler(info.address_mode_u(mode).address_mode_v(mode)));
        }
    }

    /// The same with any stages. Of `draw` it takes the geometry and the target; a mesh function runs one threadgroup.
    pub fn draw_program(
        &self,
        program: &Program,
        arguments: &RenderArguments,
        draw: &Draw,
    ) -> m2v_host::Result<Vec<u8>> {
        let (device, plane) = (&self.device, &draw.targets[0]);
        let target = self.image(plane);
        let area: vk::Rect2D = vk::Extent2D { width: plane.size[0], height: plane.size[1] }.into();
        let general = vk::ImageLayout::GENERAL;
        let attachment = vk::AttachmentDescription::default().format(vk::Format::from_raw(plane.format as i32));
        let attachments =
            [attachment.samples(vk::SampleCountFlags::TYPE_1).initial_layout(general).final_layout(general)];
        let colors = [vk::AttachmentReference { attachment: 0, layout: general }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
        let (vertices, indices) = (self.buffer(&draw.vertex_data).buffer, self.buffer(&draw.indices).buffer);
        let (first_instance, instances) = (draw.instances.start, draw.instances.len() as u32);
        // SAFETY: each object is new, and the pipeline is made for the pass.
        unsafe {
            let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
            let pass = self.own(device.create_render_pass(&info, None), ash::Device::destroy_render_pass);
            let views = [target.view];
            let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).layers(1);
            let info = info.width(area.extent.width).height(area.extent.height);
            let framebuffer = self.own(device.create_framebuffer(&info, None), ash::Device::destroy_framebuffer);
            let pipeline = self.pipeline(program, draw, pass, area);
            let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(area);
            self.submit(|commands| {
                self.library(|_, scratch| program.bind(commands, scratch, arguments))?;
                device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
                device.cmd_bind_vertex_buffers(commands, 0, &[vertices.handle()], &[0]);
                device.cmd_bind_index_buffer(commands, indices.handle(), 0, vk::IndexType::UINT16);
                if program.form(Stage::Mesh).is_some() {
                    ash::ext::mesh_shader::Device::new(&self.adapter.instance, device)
                        .cmd_draw_mesh_tasks(commands, 1, 1, 1);
                } else if draw.indices.is_empty() {
                    device.cmd_draw(
                        commands,
                        draw.vertices.len() as u32,
                        instances,
                        draw.vertices.start,
                        first_instance,
                    );
                } else {
                    device.cmd_draw_indexed(commands, draw.indices.len() as u32, instances, 0, 0, first_instance);
                }
                device.cmd_end_render_pass(commands);
                m2v_host::Result::Ok(())
            })?;
        }
        Ok(self.texels(target))
    }

    fn pipeline(&self, program: &Program, draw: &Draw, pass: vk::RenderPass, area: vk::Rect2D) -> vk::Pipeline {
        let read = program.form(Stage::Vertex).and_then(|form| form.graphics.as_ref());
        let attributes = read.iter().flat_map(|graphics| &graphics.attributes).map(|attribute| {
            let (format, offset) = draw.attributes[&attribute.location];
            let description = vk::VertexInputAttributeDescription::default().location(attribute.location);
            description.format(vk::Format::from_raw(format as i32)).offset(offset)
        });
        let attributes: Vec<_> = attributes.collect();
        let buffers = [vk::VertexInputBindingDescription::default().stride(draw.stride)];
        let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&buffers);
        let input = input.vertex_attribute_descriptions(&attributes);
        let topology = vk::PrimitiveTopology::from_raw(draw.primitive as i32);
        let topology = draw.patches.map_or(topology, |_| vk::PrimitiveTopology::PATCH_LIST);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let points = draw.patches.map_or(0, |patches| patches.control_points);
        let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(points);
        let viewport = vk::Viewport::default().width(area.extent.width as f32).height(area.extent.height as f32);
        let (viewports, scissors) = ([viewport.max_depth(1.0)], [area]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let colors = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);
        let stages = program.stages();
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .layout(program.layout())
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .tessellation_state(&tessellation)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .render_pass(pass);
        // SAFETY: all that `info` names is this device's.
        let created = unsafe { self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.own(created.map(|all| all[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)
    }
}
