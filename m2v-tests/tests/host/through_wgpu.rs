//! The feature `wgpu`. wgpu panics at whatever its own validation rejects.

use std::collections::BTreeMap;
use std::task::{Context, Poll, Waker};

use m2v_core::reflect::TextureFormat;
use m2v_core::{Api, Options};
use m2v_host::wgpu::{Call, Kernels, Needs, VertexLayout};
use m2v_host::{ErrorKind, Fault, Library, Result, Shader, Slot, Specialization, Step};
use m2v_tests::hosted::constants_of;
use m2v_tests::{Grid, from_bytes, known, to_bytes};
use m2v_verify::device::Scalar;
use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, TextureUsages};

use crate::COPY;

fn ready<F: Future>(future: F) -> F::Output {
    let Poll::Ready(output) = std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) else { panic!() };
    output
}

fn library(source: &str, change: impl FnOnce(&mut Options)) -> Library<'static> {
    let mut library = crate::library(source);
    let options = library.options_mut();
    (options.api, options.threadgroup, options.buffer_offsets) = (Api::Wgpu, Some([2, 1, 1]), false);
    change(options);
    library
}

struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Gpu {
    fn adapter() -> Option<wgpu::Adapter> {
        m2v_tests::device()?;
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        ready(wgpu::Instance::new(descriptor).request_adapter(&Default::default())).map_err(m2v_tests::cannot_run).ok()
    }

    fn open(shaders: &[&Shader]) -> Option<Self> {
        let adapter = Self::adapter()?;
        let needs = Needs::of(&adapter, shaders).map_err(m2v_tests::cannot_run).ok()?;
        let (device, queue) = ready(adapter.request_device(&needs.add_to(Default::default()))).unwrap();
        Some(Self { device, queue })
    }

    fn buffer_for<T: Scalar>(&self, usage: BufferUsages, values: &[T]) -> wgpu::Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents: &to_bytes(values), usage })
    }

    fn buffer<T: Scalar>(&self, values: &[T]) -> wgpu::Buffer {
        self.buffer_for(
            BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::INDIRECT,
            values,
        )
    }

    /// One texel for each layer.
    fn texture<T: Scalar>(
        &self,
        format: wgpu::TextureFormat,
        layers: u32,
        usage: TextureUsages,
        texels: &[T],
    ) -> wgpu::TextureView {
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let texture = self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            TextureDataOrder::LayerMajor,
            &to_bytes(texels),
        );
        texture.create_view(&Default::default())
    }

    fn submit<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        result
    }

    fn run(
        &self,
        shader: &Shader,
        constants: Specialization,
        encode: impl FnOnce(&mut Call) -> Result<()>,
    ) -> Result<()> {
        self.submit(|encoder| {
            encode(&mut Kernels::new(&self.device).kernel(
                &mut encoder.begin_compute_pass(&Default::default()),
                shader,
                constants,
            )?)
        })
    }

    fn fetch<T: Scalar>(&self, size: u64, copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Vec<T> {
        let staging = self.buffer_for(BufferUsages::MAP_READ | BufferUsages::COPY_DST, &vec![0_u8; size as usize]);
        self.submit(|encoder| copy(encoder, &staging));
        staging.map_async(wgpu::MapMode::Read, .., drop);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        from_bytes(&staging.get_mapped_range(..).unwrap())
    }

    fn read<T: Scalar>(&self, buffer: &wgpu::Buffer) -> Vec<T> {
        self.fetch(buffer.size(), |encoder, staging| encoder.copy_buffer_to_buffer(buffer, 0, staging, 0, None))
    }

    fn texel(&self, view: &wgpu::TextureView) -> f32 {
        self.fetch(4, |encoder, buffer| {
            let to = wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() };
            encoder.copy_texture_to_buffer(view.texture().as_image_copy(), to, view.texture().size());
        })[0]
    }
}

fn fault(result: Result<()>) -> Fault {
    match result.unwrap_err().kind() {
        ErrorKind::WrongArgument { fault, .. } => *fault,
        other => panic!("{other}"),
    }
}

/// Every third, in turn with immediates and with no feature at all. The other tests through wgpu run them all.
#[test]
fn known_answers_run_at_offsets() {
    const START: usize = 264;
    let cases = known::all().into_iter().filter(|case| case.launch.arguments.pointers.is_empty());
    for (number, case) in cases.step_by(3).enumerate() {
        let (launch, given) = (&case.launch, &case.launch.arguments);
        let options = m2v_tests::wgpu::options(|options| {
            (options.buffer_offsets, options.in_place, options.wgpu_features) =
                (true, !given.slices.is_empty(), number % 2 == 0);
            options.threadgroup = Some(launch.threadgroup);
            options.threadgroup_memory = launch.threadgroup_lengths.clone().into_iter().collect();
        });
        let Some(translation) = case.translate(&case.folded(options)) else { continue };
        let shader = Shader::from(&translation.unwrap());
        let Some(gpu) = Gpu::open(&[&shader]) else { return };
        let upload = |(&number, bytes): (&u32, &Vec<u8>)| (number, gpu.buffer(&[&[0xCD; START][..], bytes].concat()));
        let buffers: BTreeMap<_, _> = given.buffers.iter().map(upload).collect();
        let run = gpu.run(&shader, constants_of(given), |call| {
            for (slot, place) in (0..31).filter_map(|slot| Some((slot, given.slot(slot)?))) {
                call.buffer(slot, &buffers[&place.buffer], START as u64 + u64::from(place.offset));
            }
            match launch.grid {
                Grid::Threads(threads) => call.dispatch_threads(threads),
                Grid::Threadgroups(groups) => call.dispatch_threadgroups(groups),
            }
        });
        run.unwrap();
        let own =
            |(&number, buffer)| (number, gpu.read::<u8>(buffer)[START..][..given.buffers[&number].len()].to_vec());
        assert_eq!(case.mismatch(&buffers.iter().map(own).collect()), None, "{}", case.entry);
    }
}

#[test]
fn bytes_constants_and_grids_arrive_with_and_without_immediates() {
    let source = "
        constant float scale [[function_constant(1)]];
        constant int shift [[function_constant(2)]];
        constant bool masked [[function_constant(3)]];
        kernel void test(device int* out, constant short& base, constant int* list, device int* mask [[function_constant(masked)]],
                         uint i [[thread_position_in_grid]], uint n [[threads_per_grid]]) {
            out[i] = base + int(scale * list[i]) + shift + 1000 * n + (masked ? mask[0]++ : 0);
        }";
    for immediates in [true, false] {
        let shader = library(source, |options| options.immediates = immediates).shader("test").unwrap();
        let Some(gpu) = Gpu::open(&[&shader]) else { return };
        assert_eq!(gpu.device.features().contains(wgpu::Features::IMMEDIATES), immediates);
        let (first, second, counts) = (gpu.buffer(&[0; 4]), gpu.buffer(&[0; 4]), gpu.buffer(&[9_u32, 2, 1, 1]));
        let constants = Specialization::new().constant("scale", 0.5).constant("shift", -100).constant("masked", false);
        let run = gpu.run(&shader, constants.clone(), |call| {
            call.buffer("out", &first, 0)
                .bytes("base", &7_i16)
                .bytes("list", &[20, 40, 60, 80])
                .dispatch_threads([3, 1, 1])?;
            call.buffer("out", &second, 0).bytes("base", &8_i16).dispatch_threadgroups_indirect(&counts, 4)?;
            assert_eq!(
                fault(call.bytes("base", &8_i32).dispatch_threads([1; 3])),
                Fault::Size { expected: 2, given: 4 }
            );
            let error = call.dispatch_threadgroups([1, 70_000, 1]).unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::Limit { needed: 70_000, .. }), "{error}");
            Ok(())
        });
        run.unwrap();
        assert_eq!([first, second].map(|out| gpu.read::<i32>(&out)), [[2917, 2927, 2937, 0], [3918, 3928, 3938, 3948]]);
        let gated = gpu.run(&shader, constants.constant("masked", true), |call| {
            call.buffer(0, &counts, 0).bytes(1, &0_i16).bytes(2, &0).dispatch_threads([1; 3])
        });
        assert!(matches!(gated.unwrap_err().kind(), ErrorKind::MissingArgument { slot: Slot::Buffer(3), .. }));
    }
}

#[test]
fn what_wgpu_would_reject_is_an_error_first() {
    let [plain, in_place] =
        [false, true].map(|on| library(COPY, |options| options.in_place = on).shader("test").unwrap());
    let Some(gpu) = Gpu::open(&[&plain]) else { return };
    let (data, other, vertices) =
        (gpu.buffer(&[5_u32; 65]), gpu.buffer(&[0_u32]), gpu.buffer_for(BufferUsages::VERTEX, &[0_u32]));
    let copy = |shader, from, to, offset| {
        gpu.run(shader, Specialization::new(), |call| {
            call.buffer(0, from, 0).buffer(1, to, offset).dispatch_threads([1; 3])
        })
    };
    assert_eq!(fault(copy(&plain, &vertices, &data, 0)), Fault::Usage("STORAGE"));
    assert_eq!(fault(copy(&plain, &other, &data, 16)), Fault::NeedsBufferOffsets { offset: 16, alignment: 256 });
    assert_eq!(fault(copy(&plain, &data, &data, 256)), Fault::Aliased);
    copy(&in_place, &data, &data, 256).unwrap();
    assert_eq!(gpu.read::<u32>(&data)[63..], [5, 6]);

    let for_vulkan = crate::kernel(COPY);
    assert_eq!(copy(&for_vulkan, &other, &data, 0).unwrap_err().kind(), &ErrorKind::WrongTarget);
    let halves = library("kernel void test(device half* x) { x[0] *= x[1]; }", |_| {}).shader("test").unwrap();
    assert!(
        matches!(copy(&halves, &other, &data, 0).unwrap_err().kind(), ErrorKind::NotEnabled(name) if name.starts_with("SHADER_"))
    );
    let huge = library(COPY, |options| options.threadgroup = Some([512, 1, 1])).shader("test").unwrap();
    let error = copy(&huge, &other, &data, 0).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit { limit, .. } if limit.starts_with("max_compute_")), "{error}");
    let needs = Needs::of(&Gpu::adapter().unwrap(), [huge]).unwrap();
    assert_eq!(needs.limits(Default::default()).max_compute_invocations_per_workgroup, 512);
}

#[test]
fn stage_in_and_the_address_table_have_their_bindings() {
    let source = "
        struct In { float late [[attribute(4)]]; float early [[attribute(1)]]; };
        kernel void test(In in [[stage_in]], device float* out, device const float* a, device const float* b) {
            *out = in.late * 10 + in.early + (a == b ? 100 : 0) + (b == nullptr ? 1000 : *a);
        }";
    let shader = library(source, |_| {}).shader("test").unwrap();
    let Some(gpu) = Gpu::open(&[&shader]) else { return };
    let [late, early, zero, out] = [2_f32, 3.0, 0.0, 0.0].map(|value| gpu.buffer(&[value]));
    let float = ash::vk::Format::R32_SFLOAT.as_raw();
    let layout =
        [1, 4].into_iter().fold(Specialization::new(), |all, at| all.attribute(at, float, 0, 4, Step::Constant));
    let run = |set: &dyn Fn(&mut Call)| {
        let run = gpu.run(&shader, layout.clone(), |call| {
            call.buffer_for(Slot::Attribute(4), &late, 0).buffer_for(Slot::Attribute(1), &early, 0);
            set(call.buffer(0, &out, 0).buffer(1, &zero, 0).stage_in_region([0; 3], [1; 3]));
            call.dispatch_threads([1; 3])
        });
        run.map(|()| gpu.read::<f32>(&out)[0]).unwrap()
    };
    assert_eq!(run(&|call| _ = call.buffer(2, &zero, 0)), 123.0);
    assert_eq!(run(&|call| _ = call.buffer(2, &late, 0)), 23.0);
    assert_eq!(run(&|call| _ = call.nil_buffer(2)), 1023.0);
}

#[test]
fn textures_tell_a_kernel_their_layers_and_their_alpha() {
    let source = "
        kernel void test(array<texture2d<float>, 3> many [[texture(2)]], texture2d_array<float> stack [[texture(1)]],
                         texture2d<float, access::write> out [[texture(0)]], constant uint& layer) {
            float outside = many[1].read(uint2(7)).a;
            out.write(many[1].read(uint2(0)).r + many[2].read(uint2(0)).r + stack.read(uint2(0), layer).r + 100 * outside, uint2(0));
        }";
    let format = |options: &mut Options| options.texture_formats = vec![("out".into(), TextureFormat::R32Float)];
    let shader = library(source, format).shader("test").unwrap();
    let Some(gpu) = Gpu::open(&[&shader]) else { return };
    let (float, sampled) = (wgpu::TextureFormat::R32Float, TextureUsages::TEXTURE_BINDING);
    let (one, stack) = (gpu.texture(float, 1, sampled, &[1_f32]), gpu.texture(float, 2, sampled, &[20_f32, 30.0]));
    let out = gpu.texture(float, 1, TextureUsages::STORAGE_BINDING, &[0_f32]);
    let run = |out, layer: u32| {
        gpu.run(&shader, Specialization::new(), |call| {
            call.textures("many", &[&one, &one])
                .texture("stack", &stack)
                .texture("out", out)
                .bytes(0, &layer)
                .dispatch_threads([1; 3])
        })
    };
    assert_eq!([1, 2].map(|layer| run(&out, layer).map(|()| gpu.texel(&out))), [Ok(131.0), Ok(101.0)]);
    assert_eq!(fault(run(&one, 0)), Fault::Usage("STORAGE_BINDING"));
    let integers = gpu.texture(wgpu::TextureFormat::R32Uint, 1, TextureUsages::STORAGE_BINDING, &[0_u32]);
    assert!(matches!(fault(run(&integers, 0)), Fault::Format(_)));
}

#[test]
fn a_program_places_attributes_and_binds_each_stage() {
    let source = "
        struct In { float2 position [[attribute(0)]]; float unread [[attribute(1)]]; float4 tint [[attribute(3)]]; };
        struct Out { float4 position [[position]]; float value; };
        vertex Out place(In in [[stage_in]], constant float& add) { return { float4(in.position, 0, 1), 10 * in.tint.y + add }; }
        fragment float shade(Out in [[stage_in]], device const float* more) { return in.value + more[0]; }";
    let [place, shade] = library(source, |options| options.buffer_offsets = true).stages(["place", "shade"]).unwrap();
    let Some(gpu) = Gpu::open(&[&place, &shade]) else { return };
    let builder = || Kernels::new(&gpu.device).program().stage(&shade, ()).unwrap().stage(&place, ()).unwrap();
    let positions = VertexLayout::new(12).attribute("position", 4).attribute("unread", 0);
    let missing = builder().vertex_buffer(positions.clone()).build().map(drop).unwrap_err();
    assert_eq!(missing.kind(), &ErrorKind::MissingArgument { name: "tint".into(), slot: Slot::Attribute(3) });
    let tints = VertexLayout::new(4).per_instance().attribute_as(3, wgpu::VertexFormat::Unorm8x4, 0);
    let program = builder().vertex_buffer(positions).vertex_buffer(tints).build().unwrap();

    let format = wgpu::TextureFormat::R32Float;
    let pipeline = program.pipeline(&[Some(format.into())], |it| it.primitive.cull_mode = Some(wgpu::Face::Back));
    let mut arguments = program.arguments();
    arguments.vertex.bytes(0, &200_f32);
    arguments.fragment.buffer("more", &gpu.buffer(&[0_f32, 3000.0]), 4);
    let groups = program.bind_groups(&arguments).unwrap();
    let view = &gpu.texture(format, 1, TextureUsages::RENDER_ATTACHMENT, &[0_f32]);
    gpu.submit(|encoder| {
        let target =
            wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        groups.set(&mut pass);
        let clockwise = [0_f32, -1.0, -1.0, 0.0, -1.0, 3.0, 0.0, 3.0, -1.0];
        pass.set_vertex_buffer(0, gpu.buffer_for(BufferUsages::VERTEX, &clockwise).slice(..));
        pass.set_vertex_buffer(1, gpu.buffer_for(BufferUsages::VERTEX, &[0_u8, 255, 0, 0]).slice(..));
        pass.draw(0..3, 0..1);
    });
    assert_eq!(gpu.texel(view).round(), 3210.0);
}
