//! Textures, samplers and the heap in kernels.

use ash::vk;
use m2v_host::description::Scalar;
use m2v_host::{Call, ErrorKind, Fault, Texture};
use m2v_tests::hosted::{Image, Rig};
use m2v_verify::device::{self, PixelFormat};

use crate::{ONE, kernel};

fn row(rig: &Rig, values: &[f32]) -> Image {
    rig.image(&device::Texture::plane(PixelFormat::R32Float, values.len() as u32, 1).texels(values))
}

const BLEND: &str = "
    kernel void test(array<texture2d<float>, 3> layers [[texture(2)]], texture2d<float, access::write> out [[texture(0)]],
                     sampler given, constant uint& layer) {
        constexpr sampler own(filter::linear);
        out.write(layers[layer].sample(own, 0.5) + 100 * layers[0].sample(given, 0.25), uint2(0));
    }";

#[test]
fn arrays_have_spare_elements_and_textures_have_hazards() {
    let shader = kernel(BLEND);
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let [first, second, a, b, c] =
        [&[1.0, 3.0][..], &[10.0, 30.0], &[0.0], &[0.0], &[0.0]].map(|values| row(&rig, values));
    let nearest = rig.sampler(Default::default());
    let counts = rig.compute(|encoder| {
        let mut call = encoder.kernel(&shader, ())?;
        call.textures("layers", &[first.texture, second.texture]).sampler(0, nearest);
        call.texture(0, a.texture).bytes(0, &1).dispatch_threads(ONE, ONE)?;
        call.texture(0, b.texture).bytes(0, &2).dispatch_threads(ONE, ONE)?;
        call.texture(0, c.texture).texture(4, a.texture).dispatch_threads(ONE, ONE)
    });
    assert_eq!(counts.unwrap().barriers, 1);
    assert_eq!([a, b, c].map(|image| rig.texels::<f32>(image)[0]), [120.0, 100.0, 220.0]);
}

#[test]
fn wrong_textures_and_samplers_are_named() {
    let shader = kernel(BLEND);
    let Some(rig) = Rig::open_lesser(2, &[&shader], |support| _ = support.features.remove("nullDescriptor")) else {
        return;
    };
    let [plain, out] = [(); 2].map(|()| row(&rig, &[0.0]).texture);
    let integers = rig.image(&device::Texture::plane(PixelFormat::R32Uint, 1, 1)).texture;
    let info = vk::SamplerCreateInfo::default();
    let (nearest, comparing) = (rig.sampler(info), rig.sampler(info.compare_enable(true)));
    let fault = |mistake: &dyn Fn(&mut Call)| {
        let run = rig.compute(|encoder| {
            let mut call = encoder.kernel(&shader, ())?;
            mistake(call.textures(2, &[plain; 3]).texture(0, out).sampler(0, nearest).bytes(0, &0));
            call.dispatch_threads(ONE, ONE)
        });
        match run.unwrap_err().kind() {
            ErrorKind::WrongArgument { fault, .. } => *fault,
            other => panic!("{other}"),
        }
    };
    assert_eq!(fault(&|call| _ = call.texture(3, integers)), Fault::Format(Scalar::F32));
    assert_eq!(fault(&|call| _ = call.texture(3, plain.multisampled())), Fault::ViewType);
    assert_eq!(
        fault(&|call| _ = call.texture(0, out.in_layout(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL))),
        Fault::Layout
    );
    assert_eq!(fault(&|call| _ = call.texture(4, None)), Fault::NeedsNullDescriptor);
    assert_eq!(fault(&|call| _ = call.sampler(0, comparing)), Fault::Comparison(false));
}

#[test]
fn a_read_outside_a_texture_has_the_alpha_of_its_format() {
    let shader =
        kernel("kernel void test(texture2d<float> image, device float* out) { *out = image.read(uint2(5)).a; }");
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let out = rig.buffer(&[9_f32; 2]);
    let images =
        [PixelFormat::R32Float, PixelFormat::Rgba8Unorm].map(|format| rig.image(&device::Texture::plane(format, 1, 1)));
    let run = rig.compute(|encoder| {
        let mut call = encoder.kernel(&shader, ())?;
        call.texture(0, images[0].texture).buffer(0, out.buffer, 0).dispatch_threads(ONE, ONE)?;
        call.texture(0, images[1].texture).buffer(0, out.buffer, 4).dispatch_threads(ONE, ONE)
    });
    run.unwrap();
    assert_eq!(rig.read::<f32>(out), [1.0, 0.0]);
}

#[test]
fn a_texture_buffer_shares_the_hazards_of_its_buffer() {
    let writing = kernel("kernel void test(texture_buffer<uint, access::write> texels) { texels.write(41, 0u); }");
    let reading = kernel(crate::COPY);
    let Some(rig) = Rig::open(&[&writing, &reading]) else { return };
    let [data, out] = [(); 2].map(|()| rig.buffer(&[0_u32; 4]));
    let format = vk::Format::R32_UINT;
    let info = vk::BufferViewCreateInfo::default().buffer(data.buffer.handle()).format(format).range(vk::WHOLE_SIZE);
    // SAFETY: the view is of the whole buffer.
    let texels = unsafe {
        let view = rig.own(rig.device.create_buffer_view(&info, None), ash::Device::destroy_buffer_view);
        Texture::of_buffer(view, format, data.buffer)
    };
    let counts = rig.compute(|encoder| {
        encoder.kernel(&writing, ())?.texture(0, texels).dispatch_threads(ONE, ONE)?;
        encoder.kernel(&reading, ())?.buffer(0, data.buffer, 0).buffer(1, out.buffer, 0).dispatch_threads(ONE, ONE)
    });
    assert_eq!((counts.unwrap().barriers, rig.read::<u32>(out)[0]), (1, 42));
}

#[test]
fn argument_buffers_take_textures_from_the_hosts_heap() {
    let shader = kernel(
        "struct Material { texture2d<float> albedo; };
         kernel void test(constant Material& material, device float* out) { *out = material.albedo.read(uint2(0)).r; }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let (albedo, out) = (row(&rig, &[6.5]), rig.buffer(&[0_f32]));
    let run = || {
        rig.compute(|encoder| {
            encoder.kernel(&shader, ())?.bytes(0, &2_u64).buffer(1, out.buffer, 0).dispatch_threads(ONE, ONE)
        })
    };
    assert_eq!(run().unwrap_err().kind(), &ErrorKind::MissingHeap);

    let ty = vk::DescriptorType::SAMPLED_IMAGE;
    let array = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(4);
    let (bindings, flags) =
        ([array.stage_flags(vk::ShaderStageFlags::ALL)], [vk::DescriptorBindingFlags::PARTIALLY_BOUND]);
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 4 }];
    let images = [vk::DescriptorImageInfo::default().image_view(albedo.view).image_layout(vk::ImageLayout::GENERAL)];
    // SAFETY: the set has the one array that the kernel lists, with a descriptor at the index that it uses.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
        let layouts =
            [rig.own(rig.device.create_descriptor_set_layout(&info, None), ash::Device::destroy_descriptor_set_layout)];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = rig.own(rig.device.create_descriptor_pool(&info, None), ash::Device::destroy_descriptor_pool);
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let set = rig.device.allocate_descriptor_sets(&info).unwrap()[0];
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_array_element(2).descriptor_type(ty);
        rig.device.update_descriptor_sets(&[write.image_info(&images)], &[]);
        rig.library(|kernels, _| kernels.set_heap(layouts[0], set));
    }
    run().unwrap();
    assert_eq!(rig.read::<f32>(out), [6.5]);
}

#[test]
fn an_acceleration_structure_is_bound_at_a_buffers_index() {
    let shader = kernel(
        "#include <metal_raytracing>
         using namespace raytracing;
         kernel void test(device uint* out, instance_acceleration_structure scene [[buffer(3)]]) {
             *out = intersector<instancing>().intersect(ray(0, float3(0, 0, 1), 0, 9), scene).type == intersection_type::none;
         }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let out = rig.buffer(&[0_u32]);
    let run = rig.compute(|encoder| {
        let mut call = encoder.kernel(&shader, ())?;
        let error = call.buffer(0, out.buffer, 0).buffer(3, out.buffer, 0).dispatch_threads(ONE, ONE).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::WrongArgument { fault: Fault::Kind, .. }), "{error}");
        // With null descriptors, every ray misses a null structure.
        call.acceleration_structure("scene", vk::AccelerationStructureKHR::null()).dispatch_threads(ONE, ONE)
    });
    run.unwrap();
    assert_eq!(rig.read::<u32>(out), [1]);
}
