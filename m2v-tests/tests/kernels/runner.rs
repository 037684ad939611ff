//! The runner itself: that it catches what the other tests count on it to catch.

use std::time::Duration;

use m2v_core::{ConstantValue, Feature, Options, Shader, VulkanVersion};
use m2v_tests::{Kernel, Launch, device, spirv_val, tools, translate};
use m2v_verify::device::{Device, Error, LaunchError, Unmet};

use crate::ID;

/// Squares a `ushort` as many times as its constant says, by way of threadgroup memory.
fn squaring() -> Shader {
    let kernel = Kernel::new(
        &format!("device ushort* data, threadgroup ushort* tile, {ID}, uint index [[thread_index_in_threadgroup]]"),
        "%first = load i16, %data[%id]
         store i16 %first, %tile[%index]
         %count = load i32, ptr addrspace(2) @rounds
         br label %loop
         loop:
         %round = phi i32 [ 1, %entry ], [ %next, %loop ]
         %x = load i16, %tile[%index]
         %square = mul i16 %x, %x
         store i16 %square, %tile[%index]
         %next = add i32 %round, 1
         %again = icmp ult i32 %round, %count
         br i1 %again, label %loop, label %done
         done:
         store i16 %square, %data[%id]
         ret void",
    );
    translate(kernel.constant("uint rounds"), &Options::default()).shader
}

fn launch(threads: u32, rounds: i128) -> Launch {
    let launch = Launch::line(threads, 32).buffer(0, &vec![3u16; threads as usize]).threadgroup_length(0, 256);
    launch.constant(0, ConstantValue::Integer(rounds))
}

#[test]
fn a_feature_that_reflection_leaves_out_is_an_error() {
    let Some(device) = device() else { return };
    if !device.settings().validation {
        return;
    }
    let mut shader = squaring();
    assert_eq!(device.run(&shader, &launch(32, 5)).unwrap().read::<u16>(0), [3u16.wrapping_pow(32); 32]);
    assert!(shader.reflection.requires.features.contains(&Feature::StorageBuffer16BitAccess));
    shader.reflection.requires.features.clear();
    let error = device.run(&shader, &launch(32, 5)).unwrap_err();
    assert!(
        matches!(&error, Error::Validation(messages) if messages.concat().contains("storageBuffer16BitAccess")),
        "{error}"
    );
}

#[test]
fn spirv_val_objects_to_a_damaged_module() {
    let Some(_) = tools::program("spirv-val") else { return };
    let words = squaring().words;
    assert!(spirv_val(&words[..words.len() - 1], VulkanVersion::V1_2).is_some());
}

#[test]
fn what_the_device_lacks_is_named() {
    let Some(device) = device() else { return };
    let mut shader = squaring();
    let too_much = device.run(&shader, &launch(32, 1).threadgroup_length(0, 1 << 24));
    assert!(matches!(too_much, Err(Error::Unmet(Unmet::Limit { name: "maxComputeSharedMemorySize", .. }))));
    shader.reflection.requires.subgroup_size = Some(1024);
    assert_eq!(device.supports(&shader), Err(Unmet::SubgroupSize(1024).into()));
    shader.reflection.requires.subgroup_size = None;
    shader.reflection.requires.extensions.push("VK_EXT_imaginary".into());
    assert_eq!(device.run(&shader, &launch(32, 1)), Err(Unmet::Extension("VK_EXT_imaginary".into()).into()));
}

#[test]
fn a_launch_that_breaks_the_rules_is_refused() {
    let Some(device) = device() else { return };
    let mut shader = squaring();
    shader.reflection.kernel.as_mut().unwrap().whole_groups = true;
    let mistakes = [
        (launch(33, 1), LaunchError::PartialThreadgroups),
        (Launch::line(32, 0), LaunchError::ThreadgroupSize([0, 1, 1])),
        (Launch::line(32, 32), LaunchError::NoThreadgroupLength(0)),
        (launch(32, 1).slice(0, (0, 8)), LaunchError::Misaligned(0)),
        (launch(32, 1).pointer((0, 60), (0, 0)), LaunchError::Outside((0, 60).into())),
        (launch(32, 1).constant(0, ConstantValue::Float(0.5)), LaunchError::Constant("rounds".into())),
    ];
    for (launch, error) in mistakes {
        assert_eq!(device.run(&shader, &launch), Err(error.into()));
    }
}

#[test]
fn a_long_run_times_out_and_can_be_timed() {
    let Some(shared) = device() else { return };
    let (shader, launch) = (squaring(), launch(256, 5000));
    let mut settings = shared.settings().clone();
    settings.timeout = Duration::ZERO;
    assert_eq!(Device::open(settings).unwrap().run(&shader, &launch), Err(Error::Timeout(Duration::ZERO)));
    // This also gives the abandoned run time to end before the process does.
    assert!(shared.time(&shader, &launch, 3).unwrap() > Duration::ZERO);
}
