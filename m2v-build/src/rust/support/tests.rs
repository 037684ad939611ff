//! Tests of the generated file's helpers.

use super::pipeline::*;
use super::stages::*;
use super::*;

const KERNEL: Kernel = Kernel {
    max_threads: Some(256),
    whole_groups: false,
    thread_multiple: 1,
    threadgroup_arguments: &[],
    shared_bytes: 0,
    shared_bytes_per_thread: 0,
    shared_bytes_per_pixel: 0,
    has_stage_in: false,
    threadgroup: None,
    fixed_lengths: &[],
};

const PLAIN: Shader = Shader {
    name: "plain",
    variant: None,
    stage: Stage::COMPUTE,
    spirv: &[],
    bindings: &[],
    address_table: None,
    push_constant_size: 12,
    constants: &[],
    state: &[],
    kernel: Some(KERNEL),
    graphics: None,
    requires: Requirements::NONE,
    native: None,
    matrix: None,
    wgpu: None,
};

const NATIVE: Shader = Shader {
    name: "native",
    kernel: Some(Kernel { whole_groups: true, thread_multiple: 32, ..KERNEL }),
    requires: Requirements { subgroup_operations: 0x11, subgroup_size: Some(32), ..Requirements::NONE },
    ..PLAIN
};

#[test]
fn a_grid_rounds_up_and_is_pushed_as_it_is() {
    let dispatch = PLAIN.dispatch_threads([70, 3, 1], [64, 2, 1]).unwrap();
    assert_eq!(dispatch.group_count, [2, 2, 1]);
    assert_eq!(&*dispatch.push_constants, [70, 3, 1].map(u32::to_ne_bytes).as_flattened());
    let whole = PLAIN.dispatch_threadgroups([5, 1, 1], [64, 1, 1]).unwrap();
    assert_eq!((whole.group_count, &*whole.push_constants), ([5, 1, 1], &[0; 12][..]));
}

#[test]
fn a_dispatch_obeys_the_kernels_limits() {
    assert_eq!(PLAIN.dispatch_threads([1; 3], [0, 1, 1]), Err(DispatchError::EmptyThreadgroup));
    assert_eq!(PLAIN.dispatch_threads([1; 3], [16, 16, 2]), Err(DispatchError::TooManyThreads(256)));
    assert_eq!(PLAIN.dispatch_threadgroups([1; 3], [1 << 31; 3]), Err(DispatchError::TooManyThreads(256)));
    assert_eq!(NATIVE.dispatch_threadgroups([1; 3], [48, 1, 1]), Err(DispatchError::NotAMultiple(32)));
    assert_eq!(NATIVE.dispatch_threads([64, 3, 1], [32, 2, 1]), Err(DispatchError::PartialThreadgroup));
    assert_eq!(NATIVE.dispatch_threads([64, 4, 1], [32, 2, 1]).unwrap().group_count, [2, 2, 1]);
    assert_eq!(Shader { kernel: None, ..PLAIN }.dispatch_threads([1; 3], [1; 3]), Err(DispatchError::NotAKernel));
}

#[test]
fn the_native_form_needs_32_lanes_and_its_operations() {
    let both = Shader { native: Some(&NATIVE), ..PLAIN };
    let cases = [(32..=32, 0xff, "native"), (8..=64, 0x11, "native"), (8..=8, 0xff, "plain"), (32..=32, 0x1, "plain")];
    for (sizes, operations, name) in cases {
        assert_eq!(both.for_subgroups(sizes, operations).name, name);
    }
}

fn values(data: &Specialization) -> Vec<(u32, u64)> {
    let value = |entry: &SpecializationEntry| match &data.data()[entry.offset as usize..][..entry.size] {
        &[a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
        wide => u64::from_ne_bytes(wide.try_into().unwrap()),
    };
    let mut values: Vec<(u32, u64)> = data.entries().iter().map(|entry| (entry.constant_id, value(entry))).collect();
    values.sort_unstable();
    values
}

#[test]
fn specialization_follows_the_numbering() {
    let data = Specialization::new().threads_per_threadgroup([9, 9, 9]).threads_per_threadgroup([8, 4, 1]);
    let data =
        data.threadgroup_length(2, 512).constant(0, [-1_i8, 2]).constant(1, None::<f32>).constant(2, Some(u64::MAX));
    let constants = [(64, 0xffff_ffff), (65, 2), (71, 1), (79, 0), (80, u64::MAX), (87, 1)];
    assert_eq!(values(&data), [&[(0, 8), (1, 4), (2, 1), (34, 512)], &constants[..]].concat());
}

#[test]
fn the_state_of_a_pipeline_follows_the_numbering() {
    let data = Specialization::new().payload_length(96).amplification_count(2).amplification_id(1).index_bytes(4);
    let data = data.tessellation_factors(64, FactorStep::PerInstance).imageblock_size([32, 16]).imageblock_row(640);
    let data = data.attribute(2, 109, 12, 28, Step::ThreadPositionInGridYIndexed);
    let state = [(3, 96), (4, 2), (5, 64), (6, 2), (7, 4), (8, 32), (9, 16), (10, 640), (11, 2)];
    let attribute = [(1_048_584, 109), (1_048_585, 12), (1_048_586, 28), (1_048_587, 8)];
    assert_eq!(values(&data), [&state[..], &attribute].concat());
}

#[test]
fn patches_and_regions_are_pushed_in_order() {
    let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_ne_bytes()).collect::<Vec<_>>();
    assert_eq!(Tessellation::push_constants(7, 48, Some(2.0))[..], bytes(&[7, 48, 0x4000_0000]));
    assert_eq!(Tessellation::push_constants(0, 0, None), [0; 12]);
    let dispatch = PLAIN.dispatch_threads([1, 2, 3], [1; 3]).unwrap();
    assert_eq!(dispatch.with_stage_in_region([4, 5, 6], [7, 8, 9])[..], bytes(&[1, 2, 3, 4, 5, 6, 7, 8, 9]));
}

fn buffer(name: &'static str, binding: u32, offset_at: Option<u32>) -> Binding {
    let descriptor_type = DescriptorType::STORAGE_BUFFER;
    Binding {
        name,
        set: 0,
        binding,
        descriptor_type,
        count: 1,
        written: false,
        optional: false,
        slot: Some(binding),
        needed_if: &[],
        size: None,
        element_size: 4,
        alignment: 4,
        offset_at,
        handle: None,
    }
}

#[test]
fn a_dispatch_pushes_every_offset() {
    let bindings = [buffer("a", 0, Some(16)), buffer("b", 1, Some(12)), buffer("table", 31, None)].to_vec().leak();
    let shader = Shader { bindings, push_constant_size: 20, ..PLAIN };
    let words = |dispatch: Dispatch| {
        dispatch.push_constants.as_chunks().0.iter().map(|&bytes| u32::from_ne_bytes(bytes)).collect::<Vec<_>>()
    };
    let dispatch = shader.dispatch_threads([5, 1, 1], [1; 3]).unwrap();
    assert_eq!(words(dispatch), [5, 1, 1, 0, 0]);
    // The binding may be that of the kernel's other form.
    assert_eq!(dispatch.with_offset(&buffer("a", 0, Some(12)), 8).map(words), Ok(vec![5, 1, 1, 0, 8]));
    assert_eq!(dispatch.with_offset(&shader.bindings[2], 8), Err(DispatchError::NoOffset("table")));
}

fn threads(size: [u32; 3]) -> Specialization {
    Specialization::new().threads_per_threadgroup(size)
}

#[test]
fn nothing_that_a_shader_needs_can_be_left_out() {
    const fn constant(name: &'static str, index: u32, required: bool) -> Constant {
        Constant { name, index, scalar: Scalar("u32"), components: 2, required }
    }
    const SHADER: Shader = Shader {
        kernel: Some(Kernel { threadgroup_arguments: &[("tile", 3)], ..KERNEL }),
        constants: &[constant("size", 1, true), constant("tint", 2, false)],
        state: &[PipelineState::ImageblockRow, PipelineState::Attribute(2), PipelineState::TextureLacksAlpha(5)],
        ..PLAIN
    };
    let verdict = |given: &Specialization| SHADER.specialize(given.clone(), &DeviceSupport::MINIMUM).err();
    type Mend = fn(Specialization) -> Specialization;
    let steps: [(SpecializeError, Mend); 7] = [
        (SpecializeError::Unset(PipelineState::ThreadsPerThreadgroup), |given| {
            given.threads_per_threadgroup([8, 1, 1])
        }),
        (SpecializeError::Unset(PipelineState::ThreadgroupLength(3)), |given| given.threadgroup_length(3, 64)),
        (SpecializeError::Unset(PipelineState::ImageblockRow), |given| given.imageblock_row(0)),
        (SpecializeError::Unset(PipelineState::Attribute(2)), |given| given.attribute(2, 109, 0, 16, Step::Constant)),
        (SpecializeError::Unset(PipelineState::TextureLacksAlpha(5)), |given| given.texture_lacks_alpha(5, false)),
        (SpecializeError::UnsetConstant("size"), |given| given.constant(1, 4_u32)),
        (SpecializeError::WrongConstant("size"), |given| given.constant(1, [4_u32, 4])),
    ];
    let whole = steps.into_iter().fold(Specialization::new(), |so_far, (error, mend)| {
        assert_eq!(verdict(&so_far), Some(error));
        mend(so_far)
    });
    assert_eq!(verdict(&whole), None);
    assert_eq!(verdict(&whole.constant(1, None::<u32>)), Some(SpecializeError::UnsetConstant("size")));

    const STATE: &[PipelineState] =
        &[PipelineState::AmplificationCount, PipelineState::LayerCount, PipelineState::ViewportCount];
    let vertex = Shader { kernel: None, state: STATE, ..PLAIN };
    let partial = Specialization::new().amplification_count(2).layer_count(6);
    let error = vertex.specialize(partial.clone().viewport_count(0), &DeviceSupport::MINIMUM).unwrap_err();
    assert_eq!(error.to_string(), "the shader needs `Specialization::viewport_count`");
    assert_eq!(values(&partial.viewport_count(3)), [(4, 2), (12, 6), (13, 3)]);
}

#[test]
fn the_limits_of_the_device_are_held() {
    const SUBGROUPS: Limit = Limit("maxComputeWorkgroupSubgroups");
    const OFFSET: Limit = Limit("minTexelOffset");
    let device = DeviceSupport { limits: &[(SUBGROUPS, 2), (OFFSET, -8)], ..DeviceSupport::MINIMUM };
    let passed = |shader: Shader, given| match shader.specialize(given, &device) {
        Err(SpecializeError::Limit(error)) => Some((error.limit, error.needed)),
        other => other.map(|_| None).unwrap(),
    };
    assert_eq!(passed(PLAIN, threads([1, 1, 65])), Some(("maxComputeWorkGroupSize", 65)));
    assert_eq!(passed(PLAIN, threads([16, 16, 1])), Some(("maxComputeWorkGroupInvocations", 256)));

    let (threadgroup_arguments, shared_bytes) = (&[("tile", 0)], 1000);
    let kernel =
        Kernel { threadgroup_arguments, shared_bytes, shared_bytes_per_thread: 4, shared_bytes_per_pixel: 8, ..KERNEL };
    let sharing =
        |bytes| passed(Shader { kernel: Some(kernel), ..PLAIN }, threads([4, 2, 1]).threadgroup_length(0, bytes));
    assert_eq!([15192, 15193].map(sharing), [None, Some(("maxComputeSharedMemorySize", 16385))]);

    let needing = |limits| Shader { requires: Requirements { limits, ..Requirements::NONE }, ..PLAIN };
    let subgroups = needing(&[LimitNeed { limit: SUBGROUPS, value: 1, per_threads: Some(32) }]);
    assert_eq!([64, 65].map(|count| passed(subgroups, threads([count, 1, 1]))), [None, Some((SUBGROUPS.0, 3))]);
    let offsets = needing(&[LimitNeed { limit: OFFSET, value: -9, per_threads: None }]);
    assert_eq!(passed(offsets, threads([1; 3])), Some((OFFSET.0, -9)));

    let stage = PLAIN.specialize(threads([128, 1, 1]), &device).unwrap();
    assert_eq!(stage.dispatch_threads([65535 * 128, 1, 1]).unwrap().group_count, [65535, 1, 1]);
    let error = stage.dispatch_threads([110_592 * 128, 1, 1]).unwrap_err();
    assert_eq!(error.to_string(), "this needs `maxComputeWorkGroupCount` to be 110592, not 65535");
    assert!(stage.dispatch_threadgroups([1, 65536, 1]).is_err());
    assert_eq!(
        [20, 1 << 27, 1 + (1 << 27)].map(|bytes| device.buffer_range(bytes).ok()),
        [Some(32), Some(1 << 27), None]
    );
    assert!(DeviceSupport { max_buffer_range: u32::MAX, ..device }.buffer_range(1 << 31).is_err());
}

#[test]
fn the_native_form_needs_all_that_it_requires() {
    const DEMANDING: Shader = Shader {
        requires: Requirements {
            features: &[Feature("feature")],
            properties: &[Property("property")],
            subgroup_stages: 0x80,
            subgroup_size_stages: 0x80,
            ..NATIVE.requires
        },
        ..NATIVE
    };
    let form = |device: &DeviceSupport| Shader { native: Some(&DEMANDING), ..PLAIN }.for_device(device).name;
    let able = DeviceSupport {
        names: &["feature", "property"],
        subgroup_sizes: 8..=32,
        subgroup_operations: 0xff,
        subgroup_stages: 0xa0,
        subgroup_size_stages: 0xa0,
        ..DeviceSupport::MINIMUM
    };
    assert_eq!(form(&able), "native");
    assert_eq!(Shader { native: Some(&DEMANDING), ..PLAIN }.for_subgroups(32..=32, !0).name, "plain");
    let lacking = [
        DeviceSupport { names: &["feature"], ..able.clone() },
        DeviceSupport { names: &["property"], ..able.clone() },
        DeviceSupport { subgroup_sizes: 64..=64, ..able.clone() },
        DeviceSupport { subgroup_operations: 0x1, ..able.clone() },
        DeviceSupport { subgroup_stages: 0x20, ..able.clone() },
        DeviceSupport { subgroup_size_stages: 0x20, ..able },
    ];
    assert_eq!(lacking.each_ref().map(form), ["plain"; 6]);
}

#[test]
fn fixed_sizes_need_no_setting_and_allow_no_other() {
    let kernel = Kernel {
        threadgroup: Some([8, 4, 1]),
        threadgroup_arguments: &[("tile", 3)],
        fixed_lengths: &[(3, 64)],
        ..KERNEL
    };
    let shader = Shader { kernel: Some(kernel), ..PLAIN };
    let groups = |specialization| {
        let kernel = shader.specialize(specialization, &DeviceSupport::MINIMUM)?;
        Ok(kernel.dispatch_threads([17, 4, 1]).unwrap().group_count)
    };
    assert_eq!(groups(Specialization::new()), Ok([3, 1, 1]));
    assert_eq!(groups(threads([8, 4, 1]).threadgroup_length(3, 48)), Ok([3, 1, 1]));
    assert_eq!(groups(Specialization::new().threadgroup_length(3, 80)), Err(SpecializeError::FixedLength(3)));
    assert_eq!(
        groups(threads([32, 1, 1])),
        Err(SpecializeError::Threadgroup(DispatchError::FixedThreadgroup([8, 4, 1])))
    );
}

#[test]
fn the_form_for_matrix_units_needs_its_shapes() {
    const SHAPE: MatrixShape = MatrixShape { m: 16, n: 8, k: 16, factors: 0, sums: 1 };
    const MATRIX: Shader =
        Shader { name: "matrix", requires: Requirements { matrix_shapes: &[SHAPE], ..NATIVE.requires }, ..NATIVE };
    let shader = Shader { native: Some(&NATIVE), matrix: Some(&MATRIX), ..PLAIN };
    let form = |subgroup_sizes, matrix_shapes| {
        shader
            .for_device(&DeviceSupport {
                subgroup_sizes,
                subgroup_operations: 0xff,
                matrix_shapes,
                ..DeviceSupport::MINIMUM
            })
            .name
    };
    assert_eq!(form(32..=32, &[MatrixShape { n: 16, ..SHAPE }, SHAPE]), "matrix");
    assert_eq!(form(32..=32, &[MatrixShape { sums: 0, ..SHAPE }]), "native");
    assert_eq!(form(8..=8, &[SHAPE]), "plain");
    assert_eq!(shader.for_subgroups(32..=32, !0).name, "native");
}
