//! The 48 known answers, in each way that a function can be translated.

use m2v_core::{ErrorKind, Options, Simd};
use m2v_tests::{Case, Variant, known, options, with_known_answers};

macro_rules! tests {
    ($([$($name:ident)*])*) => {$($(
        mod $name {
            use m2v_tests::{Variant, known};

            #[test]
            fn default() {
                known::$name().check_in(&[Variant::Default]);
            }

            #[test]
            fn raw() {
                known::$name().check_in(&[Variant::Raw]);
            }

            #[test]
            fn dispatch() {
                known::$name().check_in(&[Variant::Dispatch]);
            }

            #[test]
            fn vulkan_1_1() {
                known::$name().check_in(&[Variant::Oldest]);
            }

            #[test]
            fn only_32_bit() {
                known::$name().check_in(&[Variant::Only32Bit]);
            }

            #[test]
            fn wgpu() {
                known::$name().check_in(&Variant::WGPU);
            }

            #[test]
            fn native() {
                super::check_native(&known::$name());
            }
        }
    )*)*};
}
with_known_answers!(tests);

/// A kernel with SIMD operations is validated everywhere, and runs where subgroups have 32 lanes.
fn check_native(case: &Case) {
    let options = case.folded(options(|options| options.simd = Simd::Native));
    let Some(translation) = case.translate(&options) else { return };
    let translation = translation.unwrap();
    assert!(translation.native.is_none());
    assert_ne!(translation.shader.reflection.simd, Some(Simd::Emulated));
    if translation.shader.reflection.simd.is_none() || m2v_tests::has_32_lanes(&translation.shader) {
        case.check_shader(&translation.shader);
    }
}

#[test]
fn constants_can_be_specialized() {
    for options in [Options::default(), Variant::Wgpu.options()] {
        known::mlx_gemm().check_with(&options);
        known::mlx_attention().check_with(&options);
    }
}

#[test]
fn a_constant_that_guards_a_hardware_intrinsic_is_asked_for_by_name() {
    let error = known::constant_gates_buffer().translate(&Options::default()).unwrap().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options, "{error}");
    assert_eq!(error.missing_constants(), ["native"]);
}

#[test]
fn vulkan_1_3_and_addresses_give_the_same_answers() {
    for case in
        [known::ping_pong_buffers(), known::simd_in_both_arms(), known::mlx_multiply_half(), known::torch_matmul()]
    {
        case.check_in(&[Variant::Newest, Variant::Address]);
    }
}

#[test]
fn no_case_is_passed_by_doing_nothing() {
    let cases = known::all();
    assert_eq!(cases.len(), 48);
    for case in &cases {
        assert!(case.mismatch(&case.launch.arguments.buffers).is_some(), "{}", case.entry);
    }
    // The tests of specialization above cover every case that has constants.
    assert_eq!(cases.iter().filter(|case| !case.launch.arguments.constants.is_empty()).count(), 3);
}
