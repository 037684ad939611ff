//! The graphics pipeline. Its stages and layout come from the library, and the rest from Metal's pipeline descriptor.

use std::mem::offset_of;

use ash::vk;
use example_host::{Gpu, Result};
use m2v_host::Program;

use crate::shaders::rings::place::attributes;
use crate::target::{SAMPLES, Target};
use crate::world::Vertex;

pub fn create(gpu: &Gpu, program: &Program, target: &Target, size: vk::Extent2D) -> Result<vk::Pipeline> {
    let attributes = [
        (attributes::position, offset_of!(Vertex, position)),
        (attributes::normal, offset_of!(Vertex, normal)),
        (attributes::uv, offset_of!(Vertex, uv)),
    ];
    let attributes = attributes.map(|(attribute, offset)| vk::VertexInputAttributeDescription {
        location: attribute.location,
        binding: 0,
        format: if attribute.components == 2 { vk::Format::R32G32_SFLOAT } else { vk::Format::R32G32B32_SFLOAT },
        offset: offset as u32,
    });
    let buffers = [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);

    // An ordinary viewport gives Metal's picture, since the translated vertex function negates y.
    let viewports = [vk::Viewport::default().width(size.width as f32).height(size.height as f32).max_depth(1.0)];
    let scissors = [size.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(SAMPLES);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::LESS);
    let colors = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);

    let stages = program.stages();
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .layout(program.layout())
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .render_pass(target.pass);
    // SAFETY: the pipeline is new, and all that `info` names is this device's.
    unsafe {
        let pipelines = gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        Ok(gpu.own(pipelines.map(|all| all[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)?)
    }
}
