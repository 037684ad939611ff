//! Buffers, bytes, constants and grids reach a kernel as they do in Metal.

use std::ptr::NonNull;

use ash::vk;
use m2v_host::{ErrorKind, Fault, Scratch, Slot, Specialization, State, Step};
use m2v_tests::hosted::Rig;

use crate::{COPY, ONE, kernel};

#[test]
fn bytes_are_kept_for_each_dispatch_however_many() {
    let shader = kernel(
        "kernel void test(device uint* out, constant uint& at, constant uint* more) { out[at] = more[at % 3]; }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    // More than the first block of memory and the first pool hold, and then again after a reset.
    for round in 0..2 {
        let out = rig.buffer(&[0_u32; 600]);
        let counts = rig.compute(|encoder| {
            let mut call = encoder.kernel(&shader, ())?;
            call.buffer("out", out.buffer, 0);
            (0..600_u32)
                .try_for_each(|at| call.bytes("at", &at).bytes(2, &vec![at + round; 40]).dispatch_threads(ONE, ONE))
        });
        assert_eq!(counts.unwrap().dispatches, 600);
        assert_eq!(rig.read::<u32>(out), Vec::from_iter(round..600 + round));
    }
    assert_eq!(rig.library(|kernels, _| kernels.pipeline_count()), 1);
}

#[test]
fn scratch_in_a_buffer_of_the_hosts_runs_out() {
    let shader = kernel("kernel void test(device uint* out, constant uint& value) { out[value] = value; }");
    let Some(rig) = Rig::open_lesser(2, &[&shader], |support| {
        support.limits.insert("minStorageBufferOffsetAlignment".into(), 256);
    }) else {
        return;
    };
    let (room, out) = (rig.buffer(&[7_u8; 800]), rig.buffer(&[0_u32; 4]));
    let results = rig.library(|kernels, _| {
        // SAFETY: the slice starts at that byte, and `submit` is recording.
        let mut scratch =
            unsafe { Scratch::in_buffer(kernels, room.buffer.slice(4..), NonNull::new(room.bytes.add(4)).unwrap()) };
        rig.submit(|commands| {
            // SAFETY: the same.
            let mut encoder = unsafe { kernels.encoder(commands, &mut scratch) };
            let mut call = encoder.kernel(&shader, ()).unwrap();
            let results =
                [1_u32, 2, 3, 0].map(|value| call.buffer(0, out.buffer, 0).bytes(1, &value).dispatch_threads(ONE, ONE));
            encoder.end();
            results.map(|result| result.map_err(|error| error.kind().clone()))
        })
    });
    assert_eq!(results, [Ok(()), Ok(()), Ok(()), Err(ErrorKind::ScratchFull)]);
    assert_eq!((rig.read::<u32>(out), &rig.read::<u8>(room)[..4]), (vec![0, 1, 2, 3], &[7; 4][..]));
}

#[test]
fn a_kernel_reaches_back_before_its_offset() {
    let shader =
        kernel("kernel void test(device const uint* from, device uint* to, constant int& step) { *to = from[step]; }");
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let (from, to) = (rig.buffer(&Vec::from_iter(0..200_u32)), rig.buffer(&[0_u32]));
    let run = rig.compute(|encoder| {
        let mut call = encoder.kernel(&shader, ())?;
        call.buffer(0, from.buffer.slice(12..), 4 * 150)
            .buffer(1, to.buffer, 0)
            .bytes(2, &-149)
            .dispatch_threads(ONE, ONE)
    });
    run.unwrap();
    assert_eq!(rig.read::<u32>(to), [4]);
}

#[test]
fn a_buffer_past_the_devices_range_is_bound_by_its_end_or_by_a_slice() {
    let shader = kernel(COPY);
    let Some(rig) = Rig::open_lesser(2, &[&shader], |support| {
        support.limits.insert("maxStorageBufferRange".into(), 1024);
    }) else {
        return;
    };
    let (from, to) = (rig.buffer(&Vec::from_iter(0..1000_u32)), rig.buffer(&[0_u32]));
    let copy = |from, offset| {
        let run = rig.compute(|encoder| {
            encoder.kernel(&shader, ())?.buffer(0, from, offset).buffer(1, to.buffer, 0).dispatch_threads(ONE, ONE)
        });
        run.map(|_| rig.read::<u32>(to)[0])
    };
    assert_eq!(copy(from.buffer, 4 * 901), Ok(902));
    assert_eq!(copy(from.buffer.slice(404..900), 8), Ok(104));
    let error = copy(from.buffer, 0).unwrap_err();
    assert!(matches!(
        error.kind(),
        ErrorKind::WrongArgument { fault: Fault::TooLong { bytes: 4000, limit: 1024 }, .. }
    ));
}

#[test]
fn pointers_compare_as_in_metal() {
    let shader = kernel(
        "kernel void test(device uint* out, device const uint* a, device const uint* b, device const uint* unread) {
             out[0] = a == b; out[1] = a + 64 == b; out[2] = b == nullptr ? 9 : *a + *b;
             out[3] = unread == nullptr; out[4] = unread == a;
         }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let (out, data, other) =
        (rig.buffer(&[7_u32; 5]), rig.buffer(&[1_u32; 200]).buffer, rig.buffer(&[2_u32; 200]).buffer);
    let run = |set: &dyn Fn(&mut m2v_host::Call)| {
        let run = rig.compute(|encoder| {
            let mut call = encoder.kernel(&shader, ())?;
            set(call.buffer(0, out.buffer, 0).buffer(1, data, 260));
            call.dispatch_threads(ONE, ONE)
        });
        run.map(|_| rig.read::<u32>(out)).unwrap()
    };
    assert_eq!(run(&|call| _ = call.buffer(2, data.slice(256..), 4).nil_buffer(3)), [1, 0, 2, 1, 0]);
    assert_eq!(run(&|call| _ = call.buffer(2, data.slice(516..), 0).buffer(3, data, 260)), [0, 1, 2, 0, 1]);
    assert_eq!(run(&|call| _ = call.buffer(2, other, 260).buffer(3, data, 0)), [0, 0, 3, 0, 0]);
    assert_eq!(run(&|call| _ = call.nil_buffer(2).bytes(3, &0_u32)), [0, 0, 9, 0, 0]);
}

#[test]
fn stored_pointers_are_the_arguments_addresses() {
    let shader = kernel(
        "struct Links { device const uint* to[2]; };
         kernel void test(device Links& links, device const uint* data, device const uint* unread) {
             links.to[0] = data + data[0]; links.to[1] = unread;
         }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let (links, data) = (rig.buffer(&[0_u64; 2]), rig.buffer(&[2_u32; 100]).buffer);
    let run = |data| {
        rig.compute(|encoder| {
            let mut call = encoder.kernel(&shader, ())?;
            call.buffer(0, links.buffer, 0).buffer(1, data, 260).buffer(2, data, 12).dispatch_threads(ONE, ONE)
        })
    };
    run(data).unwrap();
    assert_eq!(rig.read::<u64>(links), [268, 12].map(|offset| data.address().unwrap() + offset));
    // SAFETY: it is the same buffer.
    let error = run(unsafe { m2v_host::Buffer::new(data.handle(), 400) }).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::WrongArgument { fault: Fault::NeedsAddress, .. }), "{error}");
}

#[test]
fn constants_and_threadgroups_each_have_a_pipeline() {
    let shader = kernel(
        "constant long big [[function_constant(0)]];
         constant half2 pair [[function_constant(3)]];
         constant char small [[function_constant(4)]];
         kernel void test(device long* out, threadgroup uint* shared [[threadgroup(2)]],
                          uint i [[thread_position_in_threadgroup]], uint n [[threads_per_threadgroup]]) {
             shared[i] = i;
             threadgroup_barrier(mem_flags::mem_threadgroup);
             out[i] = big + long(pair.y) + (is_function_constant_defined(small) ? small : 100) + shared[n - 1 - i];
         }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let out = rig.buffer(&[0_i64; 3]);
    let run = |constants: &Specialization, threads: u32| {
        let run = rig.compute(|encoder| {
            let mut call = encoder.kernel(&shader, constants)?;
            call.buffer(0, out.buffer, 0).threadgroup_length(2, 16).dispatch_threadgroups(ONE, [threads, 1, 1])
        });
        run.map(|_| (rig.read::<i64>(out)[0], rig.library(|kernels, _| kernels.pipeline_count()))).unwrap()
    };
    let constants = Specialization::new().constant("big", -(1_i64 << 40)).constant(3, [0.5, 8.0]);
    let base = 8 - (1 << 40);
    assert_eq!(run(&constants, 3), (base + 102, 1));
    assert_eq!(run(&constants.clone().constant(9, true).constant(4, None::<i8>), 3), (base + 102, 1));
    assert_eq!(run(&constants, 2), (base + 101, 2));
    assert_eq!(run(&constants.constant("small", 1).constant("small", -5), 2), (base - 4, 3));
}

#[test]
fn a_gated_argument_is_needed_just_when_it_is_on() {
    let shader = kernel(
        "constant bool masked [[function_constant(0)]];
         constant bool plain [[function_constant(1)]];
         constant bool has_mask = masked && !plain;
         kernel void test(device uint* out, device uint* mask [[buffer(1), function_constant(has_mask)]]) {
             *out = has_mask ? (*mask)++ : 1;
         }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let out = rig.buffer(&[0_u32; 128]);
    let run = |masked: bool, plain: bool| {
        rig.compute(|encoder| {
            let mut call = encoder.kernel(&shader, Specialization::new().constant(0, masked).constant(1, plain))?;
            call.buffer(0, out.buffer.slice(..4), 0).dispatch_threads(ONE, ONE)?;
            call.buffer(0, out.buffer.slice(256..260), 0).dispatch_threads(ONE, ONE)
        })
    };
    for (masked, plain) in [(false, false), (false, true), (true, true)] {
        assert_eq!(run(masked, plain).unwrap().barriers, 0);
    }
    assert_eq!(rig.read::<u32>(out)[64], 1);
    let missing = ErrorKind::MissingArgument { name: "mask".into(), slot: Slot::Buffer(1) };
    assert_eq!(run(true, false).unwrap_err().kind(), &missing);
}

#[test]
fn stage_in_takes_its_attributes_and_its_region() {
    let shader = kernel(
        "struct In { float value [[attribute(2)]]; };
         kernel void test(In in [[stage_in]], device float* out, uint i [[thread_position_in_grid]]) { out[i] = in.value; }",
    );
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let (values, out) = (rig.buffer(&[0_f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]), rig.buffer(&[0_f32; 3]));
    let layout = Specialization::new().attribute(2, vk::Format::R32_SFLOAT.as_raw(), 4, 8, Step::ThreadPositionInGridX);
    let run = rig.compute(|encoder| {
        let mut call = encoder.kernel(&shader, &layout)?;
        call.buffer_for(Slot::Attribute(2), values.buffer, 0).buffer(0, out.buffer, 4);
        let error = call.dispatch_threads([2, 1, 1], ONE).unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::MissingState(State::StageInRegion));
        call.stage_in_region([1, 0, 0], [2, 1, 1]).dispatch_threads([2, 1, 1], ONE)
    });
    run.unwrap();
    assert_eq!(rig.read::<f32>(out), [0.0, 3.0, 5.0]);
}
