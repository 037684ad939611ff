//! The choice of forms, and what a device is opened with.

use ash::vk;
use m2v_core::VulkanVersion;
use m2v_host::{ErrorKind, Library, Needs, Shader, Support};
use m2v_tests::corpus;
use m2v_tests::hosted::{Adapter, Rig};

use crate::{ONE, kernel, library};

const SUM: &str = "kernel void test(device uint* out, uint i [[thread_position_in_grid]]) { out[i] = simd_sum(1u); }";
const NARROW: &str = "struct Link { device half* to; };
    kernel void test(device uchar* out, constant Link& link, constant long& add) { *out = uchar(*link.to * 2.0h) + add * add; }";

/// As if it had subgroups of 32, and all that goes with them.
fn with_32_lanes(mut support: Support, shader: &Shader) -> Support {
    let requires = &shader.forms()[0].requires;
    support.features.extend(requires.features.iter().cloned());
    support.extensions.extend(requires.extensions.iter().cloned());
    support.properties.extend(requires.properties.iter().cloned());
    support.subgroup_sizes = 32..=64;
    support
}

#[test]
fn the_native_form_is_chosen_where_all_that_it_needs_is_offered() {
    let shader = kernel(SUM);
    let Some(adapter) = Adapter::get(2) else { return };
    let choose = |lessen: fn(&mut Support)| {
        let mut support = with_32_lanes(adapter.support(), &shader);
        lessen(&mut support);
        let mut needs = Needs::none(support);
        needs.add([&shader]).unwrap();
        let controls_size = needs.features().any(|name| name == "subgroupSizeControl");
        (needs.form(&shader).unwrap().is_native(), controls_size)
    };
    assert_eq!(choose(|_| {}), (true, true));
    assert_eq!(choose(|support| support.subgroup_sizes = 64..=64), (false, false));
    assert_eq!(choose(|support| _ = support.features.remove("computeFullSubgroups")), (false, false));
    assert_eq!(choose(|support| support.subgroup_operations = 1), (false, false));
    assert_eq!(choose(|support| support.subgroup_size_stages = 0), (false, false));
}

/// On lavapipe the native form cannot run, so the layer or the answer would show that it was taken.
#[test]
fn a_dispatch_that_the_native_form_cannot_run_takes_the_emulated_one() {
    let shader = kernel(
        "kernel void test(device uint* out, uint i [[thread_position_in_grid]]) {
             uint sum = simd_sum(1u);
             threadgroup_barrier(mem_flags::mem_device);
             out[i] = sum;
         }",
    );
    assert!(
        shader.forms()[0]
            .threadgroups
            .as_ref()
            .is_some_and(|groups| groups.whole_groups && groups.thread_multiple == 32)
    );
    let Some(rig) = Rig::open_lesser(2, &[&shader], |support| support.subgroup_sizes = 32..=32) else { return };
    let out = rig.buffer(&[0_u32; 40]);
    for threadgroup in [64, 40] {
        let run = rig.compute(|encoder| {
            encoder.kernel(&shader, ())?.buffer(0, out.buffer, 0).dispatch_threads([40, 1, 1], [threadgroup, 1, 1])
        });
        run.unwrap();
        assert_eq!(rig.read::<u32>(out), [&[32; 32][..], &[8; 8]].concat());
    }
}

#[test]
fn what_a_device_lacks_is_named() {
    let Some(adapter) = Adapter::get(2) else { return };
    let lack = |shader: &Shader, lessen: fn(&mut Support)| {
        let mut support = adapter.support();
        lessen(&mut support);
        let error = Needs::none(support).add([shader]).unwrap_err();
        assert_eq!(error.shader(), Some("test"));
        error.kind().clone()
    };
    let narrow = kernel(NARROW);
    let feature = "storageBuffer8BitAccess";
    assert_eq!(
        lack(&narrow, |it| _ = it.features.remove("storageBuffer8BitAccess")),
        ErrorKind::MissingFeature(feature.into())
    );
    assert!(
        matches!(lack(&narrow, |it| it.properties.clear()), ErrorKind::MissingProperty(name) if name.starts_with("shader"))
    );
    assert_eq!(lack(&narrow, |it| it.version = vk::API_VERSION_1_1), ErrorKind::MissingVersion { minor: 2 });

    let many = kernel(
        "kernel void test(device int* a, device int* b, device int* c, device int* d, device int* e) { *a = *b + *c + *d + *e; }",
    );
    let limit = ErrorKind::Limit { limit: "maxPerStageDescriptorStorageBuffers".into(), needed: 5, offered: 4 };
    assert_eq!(lack(&many, |it| _ = it.limits.insert("maxPerStageDescriptorStorageBuffers".into(), 4)), limit);

    let mut native = library(SUM);
    native.options_mut().simd = m2v_core::Simd::Native;
    assert_eq!(
        lack(&native.shader("test").unwrap(), |it| it.subgroup_sizes = 8..=16),
        ErrorKind::MissingSubgroupSize(32)
    );

    let unlisted = Needs::none(adapter.support()).form(&narrow).unwrap_err();
    assert!(matches!(unlisted.kind(), ErrorKind::NotEnabled(_)), "{unlisted}");
}

fn run_narrow(rig: &Rig, shader: &Shader) {
    let (out, three) = (rig.buffer(&[0_u8]), rig.buffer(&[0x4200_u16]));
    let run = rig.compute(|encoder| {
        let mut call = encoder.kernel(shader, ())?;
        call.buffer(0, out.buffer, 0)
            .bytes(1, &three.buffer.address().unwrap())
            .bytes(2, &4_i64)
            .dispatch_threads(ONE, ONE)
    });
    run.unwrap();
    assert_eq!(rig.read::<u8>(out), [22]);
}

/// Vulkan forbids a feature's own struct beside the one that gathers its version's, and two lists of core features.
#[test]
fn needs_join_the_hosts_own_features() {
    let shader = kernel(NARROW);
    let Some(adapter) = Adapter::get(3) else { return };
    // SAFETY: the three belong together.
    let needs = unsafe { Needs::of(&adapter.entry, &adapter.instance, adapter.physical, [&shader]) }.unwrap();
    let core = vk::PhysicalDeviceFeatures::default().sampler_anisotropy(true);
    let (mut v1_1, mut v1_2) =
        (vk::PhysicalDeviceVulkan11Features::default(), vk::PhysicalDeviceVulkan12Features::default());
    let mut head = vk::PhysicalDeviceFeatures2::default().features(core);
    let mut own = vk::PhysicalDeviceShaderFloat16Int8Features::default();
    let extensions = [ash::khr::maintenance1::NAME.as_ptr()];
    for info in [
        vk::DeviceCreateInfo::default()
            .enabled_features(&core)
            .push_next(&mut own)
            .enabled_extension_names(&extensions),
        vk::DeviceCreateInfo::default().push_next(&mut head).push_next(&mut v1_1).push_next(&mut v1_2),
    ] {
        let rig = Rig::with(adapter, &needs, info);
        rig.sampler(vk::SamplerCreateInfo::default().anisotropy_enable(true).max_anisotropy(2.0));
        run_narrow(&rig, &shader);
    }
}

#[test]
fn vulkan_1_1_gets_extensions() {
    let mut library = library("kernel void test(device uchar* out, constant half& x) { *out = uchar(x * 2.0h); }");
    library.options_mut().vulkan = VulkanVersion::V1_1;
    let shader = library.shader("test").unwrap();
    let Some(rig) = Rig::open_lesser(1, &[&shader], |_| {}) else { return };
    let out = rig.buffer(&[0_u8; 2]);
    let run = rig.compute(|encoder| {
        encoder.kernel(&shader, ())?.buffer(0, out.buffer, 1).bytes(1, &0x4200_u16).dispatch_threads(ONE, ONE)
    });
    run.unwrap();
    assert_eq!(rig.read::<u8>(out), [0, 6]);
}

#[test]
fn a_device_for_any_shader_runs_kernels_that_are_picked_by_name() {
    let (Some(adapter), Some(bytes)) = (Adapter::get(2), corpus::bytes("mlx/mlx")) else { return };
    // SAFETY: the three belong together.
    let needs = unsafe { Needs::of_any_shader(&adapter.entry, &adapter.instance, adapter.physical) }.unwrap();
    let rig = Rig::with(adapter, &needs, Default::default());
    run_narrow(&rig, &kernel(NARROW));

    let mut mlx = Library::parse(bytes).unwrap();
    let data = rig.buffer(&[1_i16, 2, 3, 10, 20, 30]);
    let run = rig.compute(|encoder| {
        for operation in ["Add", "Multiply", "Add"] {
            let mut call = encoder.kernel(mlx.shader(&format!("vv_{operation}int16"))?, ())?;
            call.buffer(0, data.buffer, 0).buffer(1, data.buffer, 6).buffer(2, data.buffer, 0);
            call.dispatch_threads([3, 1, 1], [32, 1, 1])?;
        }
        Ok(())
    });
    run.unwrap();
    assert_eq!(rig.read::<i16>(data), [120, 460, 1020, 10, 20, 30]);
    assert_eq!(rig.library(|kernels, _| kernels.pipeline_count()), 3);
}

const PRODUCT: &str = "
    kernel void test(device const half* left, device const half* right, device float* out, uint i [[thread_index_in_threadgroup]]) {
        threadgroup half a[256], b[256];
        for (uint at = i; at < 256; at += 32) { a[at] = left[at]; b[at] = right[at]; }
        threadgroup_barrier(mem_flags::mem_threadgroup);
        for (int row = 0; row < 16; row += 8) {
            simdgroup_float8x8 sum(0);
            for (int step = 0; step < 16; step += 8) {
                simdgroup_half8x8 x, y;
                simdgroup_load(x, a + 16 * row + step, 16);
                simdgroup_load(y, b + 16 * step, 16);
                simdgroup_multiply_accumulate(sum, x, y, sum);
            }
            simdgroup_store(sum, out + 8 * row, 8);
        }
    }";

#[test]
fn the_form_for_matrix_units_is_chosen_by_its_shapes() {
    let [both, only] = [m2v_core::Simd::Both, m2v_core::Simd::Native].map(|simd| {
        let mut library = library(PRODUCT);
        (library.options_mut().matrix_units, library.options_mut().simd) = (true, simd);
        library.shader("test").unwrap()
    });
    let Some(adapter) = Adapter::get(2) else { return };
    let shapes = both.forms()[0].requires.matrix_shapes.clone();
    let choose = |shader: &Shader, shapes: &[_]| {
        let mut support = with_32_lanes(adapter.support(), shader);
        support.matrix_shapes = shapes.to_vec();
        let mut needs = Needs::none(support);
        needs.add([shader]).map_err(|error| error.kind().clone())?;
        let form = needs.form(shader).unwrap();
        Ok((form.uses_matrix_units(), form.is_native(), needs.features().any(|name| name == "cooperativeMatrix")))
    };
    assert_eq!(choose(&both, &shapes), Ok((true, true, true)));
    assert_eq!(choose(&both, &[]), Ok((false, true, false)));
    assert_eq!(choose(&only, &[]), Err(ErrorKind::MissingMatrixShape(shapes[0])));

    // Whichever the device has: 1 in the left half of each row and 2 in the right, times 0.5.
    let Some(rig) = Rig::open(&[&both]) else { return };
    let left = rig.buffer(&[[0x3C00_u16; 8], [0x4000; 8]].as_flattened().repeat(16));
    let (right, out) = (rig.buffer(&[0x3800_u16; 256]), rig.buffer(&[0_f32; 128]));
    let run = rig.compute(|encoder| {
        let mut call = encoder.kernel(&both, ())?;
        call.buffer(0, left.buffer, 0)
            .buffer(1, right.buffer, 0)
            .buffer(2, out.buffer, 0)
            .dispatch_threadgroups(ONE, [32, 1, 1])
    });
    run.unwrap();
    assert_eq!(rig.read::<f32>(out), [12.0; 128]);
    println!(
        "ran with matrix units: {}",
        rig.library(|kernels, _| kernels.needs().form(&both).unwrap().uses_matrix_units())
    );
}
