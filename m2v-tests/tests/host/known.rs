//! The 48 known answers, through the encoder.

use std::collections::BTreeMap;

use m2v_core::ErrorKind;
use m2v_host::description::Holds;
use m2v_host::{Shader, Slot};
use m2v_tests::hosted::{Rig, constants_of};
use m2v_tests::{Case, Grid, options, with_known_answers};

macro_rules! tests {
    ($([$($name:ident)*])*) => {$($(
        #[test]
        fn $name() {
            let case = m2v_tests::known::$name();
            check(&case, false);
            check(&case, true);
        }
    )*)*};
}
with_known_answers!(tests);

const GUARD: u8 = 0xCD;

/// With `odd_offsets`, each buffer starts at an odd multiple of the size of its numbers.
fn check(case: &Case, odd_offsets: bool) {
    let options = options(|options| options.buffer_offsets = odd_offsets);
    let translation = match case.translate(&options) {
        None => return,
        Some(Err(error)) if error.kind() == ErrorKind::Options => case.translate(&case.folded(options)).unwrap(),
        Some(translation) => translation,
    };
    let shader = Shader::from(&translation.unwrap());
    let Some(rig) = Rig::open(&[&shader]) else { return };
    let (launch, given) = (&case.launch, &case.launch.arguments);

    // What is declared as `void` may hold any number, and one case casts its bytes to floats.
    let least = u32::from(case.entry == "float_through_bytes");
    let alignment = |number: u32| {
        let slots = (0..31).filter(|&slot| given.slot(slot).is_some_and(|place| place.buffer == number));
        let bindings =
            slots.filter_map(|slot| shader.forms()[0].bindings.iter().find(|it| it.slot == Some(Slot::Buffer(slot))));
        let alignments = bindings.map(|binding| {
            if let Holds::Buffer(of_type) = binding.holds {
                if of_type.element_size > least { of_type.alignment } else { 8 }
            } else {
                0
            }
        });
        alignments.max().unwrap_or(8) as usize
    };
    let mut buffers = BTreeMap::new();
    for (&number, bytes) in &given.buffers {
        let start = if odd_offsets { 256 + alignment(number) * (2 * (number as usize % 4) + 1) } else { 0 };
        buffers.insert(number, (rig.buffer(&[&vec![GUARD; start][..], bytes, &[GUARD; 32]].concat()), start));
    }
    for pointer in &given.pointers {
        let [(holder, at), (target, to)] = [pointer.at, pointer.to].map(|place| {
            let (mapped, start) = buffers[&place.buffer];
            (mapped, start + place.offset as usize)
        });
        // SAFETY: the case stores its pointers within its buffers.
        unsafe { holder.bytes.add(at).cast::<u64>().write_unaligned(target.buffer.address().unwrap() + to as u64) };
    }

    let counts = rig.compute(|encoder| {
        let mut call = encoder.kernel(&shader, constants_of(given))?;
        for (slot, place) in (0..31).filter_map(|slot| Some((slot, given.slot(slot)?))) {
            let (mapped, start) = buffers[&place.buffer];
            call.buffer(slot, mapped.buffer, start as u64 + u64::from(place.offset));
        }
        for (&index, &bytes) in &launch.threadgroup_lengths {
            call.threadgroup_length(index, bytes);
        }
        match launch.grid {
            Grid::Threads(threads) => call.dispatch_threads(threads, launch.threadgroup),
            Grid::Threadgroups(groups) => call.dispatch_threadgroups(groups, launch.threadgroup),
        }
    });
    assert_eq!(counts.unwrap().dispatches, 1);

    let found = buffers.iter().map(|(&number, &(mapped, start))| {
        let mut around = rig.read::<u8>(mapped);
        let own: Vec<u8> = around.drain(start..around.len() - 32).collect();
        assert!(around.iter().all(|&byte| byte == GUARD), "a byte around buffer {number} has changed");
        (number, own)
    });
    assert_eq!(case.mismatch(&found.collect()), None, "with odd offsets: {odd_offsets}");
}
