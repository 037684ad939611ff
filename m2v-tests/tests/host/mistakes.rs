//! A mistake is a typed error, and nothing is recorded for it.

use m2v_host::description::Scalar;
use m2v_host::{Buffer, Call, ErrorKind, Fault, Slot, Specialization, Stage, State};
use m2v_tests::hosted::Rig;

use crate::{COPY, ONE, kernel, library};

#[test]
fn wrong_arguments_are_named() {
    let shader = kernel(
        "struct Pair { float a; long b; };
         kernel void test(device float* out, constant Pair& pair, constant int* list) { *out = pair.a + pair.b + list[1]; }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let mapped = rig.buffer(&[0_u32; 8]);
    let data = mapped.buffer;
    // SAFETY: the buffer is longer than that.
    let unpadded = unsafe { Buffer::new(data.handle(), 20) };
    let wrong = |index: u32, fault| ErrorKind::WrongArgument {
        name: ["out", "pair", "list"][index as usize].into(),
        slot: Slot::Buffer(index),
        fault,
    };
    type Mistake<'a> = &'a dyn Fn(&mut Call);
    let mistakes: [(Mistake, ErrorKind); 14] = [
        (&|call| _ = call.bytes(1, &[0_u32; 3]), wrong(1, Fault::Size { expected: 16, given: 12 })),
        (&|call| _ = call.bytes(1, &[0_u32; 5]), wrong(1, Fault::Size { expected: 16, given: 20 })),
        (&|call| _ = call.oversized_bytes(1, &0_u8), wrong(1, Fault::Size { expected: 16, given: 1 })),
        (&|call| _ = call.buffer(1, data, 24), wrong(1, Fault::Size { expected: 16, given: 8 })),
        (&|call| _ = call.bytes(2, &[0_u16; 5]), wrong(2, Fault::PartialElement { element: 4, given: 10 })),
        (&|call| _ = call.bytes(0, &0_f32), wrong(0, Fault::Written)),
        (&|call| _ = call.buffer(1, data, 4), wrong(1, Fault::Misaligned { offset: 4, alignment: 8 })),
        (&|call| _ = call.buffer(0, data, 36), wrong(0, Fault::Outside)),
        (&|call| _ = call.buffer(0, data, u64::MAX), wrong(0, Fault::Outside)),
        (&|call| _ = call.buffer(0, data.slice(16..48).slice(..), 0), wrong(0, Fault::Outside)),
        (&|call| _ = call.buffer(0, unpadded, 0), wrong(0, Fault::Unpadded { size: 20, multiple: 16 })),
        (&|call| _ = call.acceleration_structure(0, Default::default()), wrong(0, Fault::Kind)),
        (&|call| _ = call.buffer(31, data, 0), ErrorKind::NoSuchSlot(Slot::Buffer(31))),
        (&|call| _ = call.buffer("uot", data, 0), ErrorKind::UnknownArgument("uot".into())),
    ];
    let counts = rig.compute(|encoder| {
        for (mistake, expected) in &mistakes {
            let mut call = encoder.kernel(&shader, ())?;
            mistake(call.buffer(0, data, 0).bytes(1, &[0_u64; 2]).bytes(2, &[0, 0]));
            let error = call.dispatch_threads(ONE, ONE).unwrap_err();
            assert_eq!((error.kind(), error.shader()), (expected, Some("test")));
        }
        // The table of an earlier kernel is forgotten.
        let mut call = encoder.kernel(&shader, ())?;
        let error = call.buffer(0, data, 0).bytes(2, &[0, 3]).dispatch_threads(ONE, ONE).unwrap_err();
        assert_eq!(error.to_string(), "`test`: nothing is bound to `pair`, which is buffer(1)");
        call.oversized_bytes(1, &[0_u64, 4, 0]).buffer(9, data, 0).dispatch_threads(ONE, ONE)
    });
    assert_eq!((counts.unwrap().dispatches, rig.read::<f32>(mapped)[0]), (1, 7.0));
}

#[test]
fn an_odd_offset_names_the_setting_that_allows_it() {
    let mut library = library(COPY);
    library.options_mut().buffer_offsets = false;
    let shader = library.shader("test").unwrap();
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let data = rig.buffer(&Vec::from_iter(0..128_u32));
    let run = |offset| {
        rig.compute(|encoder| {
            encoder
                .kernel(&shader, ())?
                .buffer(0, data.buffer, offset)
                .buffer(1, data.buffer, 0)
                .dispatch_threads(ONE, ONE)
        })
    };
    assert!(run(4).unwrap_err().to_string().contains("`buffer-offsets`"));
    run(256).unwrap();
    assert_eq!(rig.read::<u32>(data)[0], 65);
}

#[test]
fn wrong_constants_are_named() {
    let shader =
        kernel("constant uchar size [[function_constant(5)]]; kernel void test(device uint* out) { *out = size; }");
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let error =
        |constants: Specialization| rig.compute(|encoder| encoder.kernel(&shader, constants).map(drop)).unwrap_err();
    let none = Specialization::new;
    for constants in [none(), none().constant(4, 1), none().constant(5, None::<u8>)] {
        assert_eq!(error(constants).kind(), &ErrorKind::MissingConstant("size".into()));
    }
    for constants in
        [none().constant(5, 256), none().constant(5, -1), none().constant(5, 1.0), none().constant(5, [1, 2])]
    {
        let expected = ErrorKind::WrongConstant { name: "size".into(), scalar: Scalar::U8, components: 1 };
        assert_eq!(error(constants).kind(), &expected);
    }
}

#[test]
fn grids_and_threadgroups_are_checked() {
    let mut library = library(
        "[[max_total_threads_per_threadgroup(512)]] kernel void test(device uint* out, threadgroup uint* shared,
                                                                     uint i [[thread_index_in_threadgroup]]) {
             shared[i] = i;
             threadgroup_barrier(mem_flags::mem_threadgroup);
             out[0] = shared[0];
         }
         vertex float4 place() { return 0; }",
    );
    let shader = library.shader("test").unwrap();
    let Some(rig) = Rig::open_lesser(2, &[&shader], |support| {
        support.max_group_count = [100, 10, 10];
        support.limits.extend([("maxComputeWorkGroupSize".into(), 256), ("maxComputeSharedMemorySize".into(), 4096)]);
    }) else {
        return;
    };
    assert_eq!(rig.library(|kernels, _| kernels.max_threads_per_threadgroup(&shader, 0)), Ok(256));
    let out = rig.buffer(&[0_u32; 4]).buffer;
    let limit = |limit: &str, needed, offered| ErrorKind::Limit { limit: limit.into(), needed, offered };
    let counts = rig.compute(|encoder| {
        let vertex = encoder.kernel(library.shader("place")?, ()).map(drop);
        assert_eq!(vertex.unwrap_err().kind(), &ErrorKind::WrongStage(Stage::Vertex));
        let mut call = encoder.kernel(&shader, ())?;
        call.buffer(0, out, 0);
        for (result, expected) in [
            (call.dispatch_threads(ONE, ONE), ErrorKind::MissingState(State::ThreadgroupLength(0))),
            (
                call.threadgroup_length(0, 4112).dispatch_threads(ONE, ONE),
                limit("maxComputeSharedMemorySize", 4112, 4096),
            ),
            (call.threadgroup_length(0, 1024).dispatch_threads(ONE, [1, 0, 1]), ErrorKind::EmptyThreadgroup),
            (call.dispatch_threadgroups(ONE, [u32::MAX; 3]), ErrorKind::TooManyThreads(512)),
            (call.dispatch_threadgroups(ONE, [16, 16, 2]), limit("maxComputeWorkGroupSize", 512, 256)),
            (call.dispatch_threads([33, 1, 1], [32, 1, 1]), ErrorKind::PartialThreadgroup),
            (call.dispatch_threads([1, 22, 1], [1, 2, 1]), limit("maxComputeWorkGroupCount", 11, 10)),
            (call.dispatch_threadgroups([101, 1, 1], ONE), limit("maxComputeWorkGroupCount", 101, 100)),
            (
                call.dispatch_threadgroups_indirect(out, 8, ONE),
                ErrorKind::WrongIndirect(Fault::Size { expected: 12, given: 8 }),
            ),
            (
                call.dispatch_threadgroups_indirect(out, 2, ONE),
                ErrorKind::WrongIndirect(Fault::Misaligned { offset: 2, alignment: 4 }),
            ),
        ] {
            assert_eq!(result.unwrap_err().kind(), &expected);
        }
        // A module lays its threads out in a row, so the limits on the other axes do not matter.
        call.dispatch_threadgroups(ONE, [1, 1, 128])
    });
    assert_eq!(counts.unwrap().dispatches, 1);
}

#[test]
fn a_library_names_what_it_lacks_and_what_it_must_be_given() {
    use m2v_core::{ConstantKey, ConstantValue};
    let mut library = library(
        "constant uint at [[function_constant(0)]]; kernel void test(device uint* out [[buffer(at)]]) { *out = 1; }",
    );
    assert_eq!(library.shader("tset").unwrap_err().to_string(), "`tset`: the library has no such function");
    let error = library.shader("test").unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Translation(error) if error.missing_constants() == ["at"]), "{error}");
    for at in [3, 4, 3] {
        let shader =
            library.shader_with("test", &[(ConstantKey::Index(0), ConstantValue::Integer(at.into()))]).unwrap();
        assert_eq!(shader.binding("out").unwrap().slot, Some(Slot::Buffer(at)));
    }
    assert!(matches!(m2v_host::Library::parse(b"MTLB").map(drop).unwrap_err().kind(), ErrorKind::Translation(_)));
}

#[test]
fn sizes_that_the_settings_fixed_allow_no_other() {
    let mut library = library(
        "kernel void test(device uint* out, threadgroup uint* shared, uint i [[thread_position_in_grid]]) {
             shared[i] = i;
             threadgroup_barrier(mem_flags::mem_threadgroup);
             out[i] = shared[3 - i];
         }",
    );
    library.options_mut().threadgroup = Some([4, 1, 1]);
    library.options_mut().threadgroup_memory = vec![(0, 16)];
    let shader = library.shader("test").unwrap();
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let out = rig.buffer(&[0_u32; 4]);
    let run = rig.compute(|encoder| {
        let mut call = encoder.kernel(&shader, ())?;
        call.buffer(0, out.buffer, 0).dispatch_threadgroups(ONE, [4, 1, 1])?;
        assert_eq!(
            call.dispatch_threadgroups(ONE, [2, 2, 1]).unwrap_err().kind(),
            &ErrorKind::FixedThreadgroup([4, 1, 1])
        );
        call.threadgroup_length(0, 32).dispatch_threadgroups(ONE, [4, 1, 1])
    });
    assert_eq!(run.unwrap_err().kind(), &ErrorKind::FixedLength { index: 0, bytes: 16 });
    assert_eq!(rig.read::<u32>(out), [3, 2, 1, 0]);
}
