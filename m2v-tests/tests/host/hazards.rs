//! A barrier goes where a hazard exists, and nowhere else. The layer's synchronization validation is the judge.

use m2v_host::{Buffer, Encoder, Result, Shader};
use m2v_tests::Random;
use m2v_tests::hosted::{Rig, take_messages};

use crate::{COPY, ONE, kernel};

fn copy(encoder: &mut Encoder, shader: &Shader, from: Buffer, to: Buffer) -> Result<()> {
    encoder.kernel(shader, ())?.buffer(0, from, 0).buffer(1, to, 0).dispatch_threads(ONE, ONE)
}

#[test]
fn each_kind_of_hazard_gets_one_barrier() {
    let shader = kernel(COPY);
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let [a, b, c, wide] = [(); 4].map(|()| rig.buffer(&[0_u32; 256]).buffer);
    let (low, high) = (wide.slice(..512), wide.slice(512..));
    for (first, second, barriers) in [
        ([a, b], [a, c], 0),
        ([a, b], [b, c], 1),
        ([a, b], [c, a], 1),
        ([a, b], [c, b], 1),
        ([a, low], [a, high], 0),
        ([a, low], [high, b], 0),
        ([a, high], [wide, b], 1),
        ([a, a], [b, b], 0),
    ] {
        let counts = rig
            .compute(|encoder| [first, second].into_iter().try_for_each(|[from, to]| copy(encoder, &shader, from, to)));
        assert_eq!(counts.unwrap().barriers, barriers, "{first:?} then {second:?}");
    }
}

#[test]
fn random_copies_between_slices_run_in_order() {
    let shader = kernel(COPY);
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let mut random = Random::new(3);
    let mut model = Vec::from_iter((0..1024_u32).map(|word| 1000 * word));
    let data = rig.buffer(&model);
    let counts = rig.compute(|encoder| {
        (0..400).try_for_each(|_| {
            let [from, to] = [(); 2].map(|()| random.below(256) * 3);
            model[to] = model[from] + 1;
            let [from, to] = [from, to].map(|word| data.buffer.slice(4 * word as u64..4 * word as u64 + 4));
            copy(encoder, &shader, from, to)
        })
    });
    assert!((20..200).contains(&counts.unwrap().barriers));
    assert_eq!(rig.read::<u32>(data), model);
}

#[test]
fn the_layer_reports_a_hazard_that_is_hidden_from_the_encoder() {
    let shader = kernel(COPY);
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let [a, b, c] = [(); 3].map(|()| rig.buffer(&[0_u32; 4]));
    let disguised = b.buffer.in_memory(b.memory, 0);
    let run = |is_warned| {
        let counts = rig.compute(|encoder| {
            copy(encoder, &shader, a.buffer, b.buffer)?;
            if is_warned {
                encoder.barrier();
            }
            copy(encoder, &shader, disguised, c.buffer)
        });
        (counts.unwrap().barriers, take_messages().iter().any(|message| message.contains("READ-AFTER-WRITE")))
    };
    assert_eq!([true, false].map(run), [(1, false), (0, true)]);
}

#[test]
fn buffers_that_share_memory_are_one() {
    let shader = kernel(COPY);
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let [a, whole, c] = [(); 3].map(|()| rig.buffer(&[5_u32; 1024]));
    let info = ash::vk::BufferCreateInfo::default().size(2048).usage(ash::vk::BufferUsageFlags::STORAGE_BUFFER);
    // SAFETY: the buffer fits in the second half of the memory.
    let half = unsafe {
        let handle = rig.own(rig.device.create_buffer(&info, None), ash::Device::destroy_buffer);
        rig.device.bind_buffer_memory(handle, whole.memory, 2048).unwrap();
        Buffer::new(handle, 2048).in_memory(whole.memory, 2048)
    };
    let whole = whole.buffer.in_memory(whole.memory, 0);
    for (written, barriers, read) in [(whole.slice(..2048), 0, 6), (whole.slice(2048..), 1, 7)] {
        let counts = rig
            .compute(|encoder| copy(encoder, &shader, a.buffer, written).and(copy(encoder, &shader, half, c.buffer)));
        assert_eq!((counts.unwrap().barriers, rig.read::<u32>(c)[0]), (barriers, read));
    }
}

#[test]
fn a_kernel_that_follows_addresses_waits_and_is_waited_for() {
    let plain = kernel(COPY);
    let following =
        kernel("struct Link { device uint* to; }; kernel void test(constant Link& link) { *link.to *= 10; }");
    let Some(rig) = Rig::open(&[&plain, &following]) else { return };
    let [a, b, c] = [(); 3].map(|()| rig.buffer(&[1_u32]));
    let counts = rig.compute(|encoder| {
        copy(encoder, &plain, a.buffer, b.buffer)?;
        encoder.kernel(&following, ())?.bytes(0, &b.buffer.address().unwrap()).dispatch_threads(ONE, ONE)?;
        copy(encoder, &plain, b.buffer, c.buffer)
    });
    assert_eq!((counts.unwrap().barriers, rig.read::<u32>(c)), (2, vec![21]));
}

#[test]
fn an_indirect_dispatch_sees_its_counts_past_a_barrier_for_shaders() {
    let plain = kernel(COPY);
    let sizes = kernel(
        "kernel void test(device uint* out, uint i [[thread_position_in_grid]], uint n [[threads_per_grid]]) { out[i] = n; }",
    );
    let Some(rig) = Rig::open(&[&plain, &sizes]) else { return };
    let [two, counts, a, b, out] = [[2; 8], [1; 8], [0; 8], [0; 8], [0_u32; 8]].map(|words| rig.buffer(&words));
    let recorded = rig.compute(|encoder| {
        // A grid in threads leaves push constants that the indirect dispatch must not take.
        copy(encoder, &plain, two.buffer, counts.buffer.slice(4..))?;
        copy(encoder, &plain, two.buffer, a.buffer)?;
        copy(encoder, &plain, a.buffer, b.buffer)?;
        encoder.kernel(&sizes, ())?.buffer(0, out.buffer, 0).dispatch_threadgroups_indirect(
            counts.buffer,
            4,
            [2, 1, 1],
        )?;
        copy(encoder, &plain, two.buffer, counts.buffer)
    });
    assert_eq!((recorded.unwrap().barriers, rig.read::<u32>(out)), (3, vec![6, 6, 6, 6, 6, 6, 0, 0]));
}

#[test]
fn an_encoder_waits_for_other_commands_and_they_for_it() {
    let shader = kernel(COPY);
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let [a, b, c] = [(); 3].map(|()| rig.buffer(&[0_u32]));
    rig.library(|kernels, scratch| {
        // SAFETY: `submit` is recording, and the buffers are long enough.
        rig.submit(|commands| unsafe {
            rig.device.cmd_fill_buffer(commands, a.buffer.handle(), 0, 4, 40);
            for (from, to) in [(a, b), (b, a)] {
                let mut encoder = kernels.encoder(commands, scratch);
                copy(&mut encoder, &shader, from.buffer, to.buffer).unwrap();
                encoder.end();
            }
            let region = [ash::vk::BufferCopy::default().size(4)];
            rig.device.cmd_copy_buffer(commands, a.buffer.handle(), c.buffer.handle(), &region);
        });
    });
    assert_eq!(rig.read::<u32>(c), [42]);
}
