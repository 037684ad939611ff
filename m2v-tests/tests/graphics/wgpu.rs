//! Stages for wgpu, which wants both sides of a varying to be interpolated alike.
//!
//! `M2V_TARGET=wgpu` takes every other test of this folder through wgpu.

use m2v_core::reflect::Interpolation;
use m2v_core::{ErrorKind, Library, Linker};
use m2v_tests::{Pair, Variant, metal, try_translate};

use crate::scene::{assert_pixels, cover};

/// The vertex function `geometry` gives each vertex's number, and the fragment function `test` shows it.
fn source(interpolation: &str) -> String {
    format!(
        "struct In {{ float4 position [[attribute(0)]]; }};
         struct Given {{ float4 position [[position]]; float number; }};
         struct Read {{ float number [[{interpolation}]]; }};
         vertex Given geometry(In in [[stage_in]], uint id [[vertex_id]]) {{ return {{in.position, id + 5.0}}; }}
         fragment float4 test(Read in [[stage_in]]) {{ return in.number; }}"
    )
}

#[test]
fn a_vertex_function_takes_its_interpolation_from_the_fragment_function() {
    let [vertex, fragment] = ["geometry", "test"].map(|entry| metal::air(&source("flat"), entry));
    let pair = Pair::new(vertex, fragment, &Variant::PlainWgpu.options());
    assert_eq!(pair.vertex.reflection.graphics.as_ref().unwrap().varyings[0].interpolation, Some(Interpolation::Flat));
    assert_pixels(pair.draw(&cover()), |_, _| [5.0; 4]);
}

#[test]
fn fragment_functions_that_disagree_need_a_vertex_module_each() {
    let signatures = [("flat", "geometry"), ("flat", "test"), ("center_no_perspective", "test")]
        .map(|(way, entry)| Library::parse(metal::air(&source(way), entry).as_bytes()).unwrap().signature(0).unwrap());
    let linker = Linker::new(&signatures, &[]);
    let mut options = Variant::Wgpu.options();
    let error = linker.configure(&signatures[0], &[], &mut options).unwrap_err();
    assert!(error.to_string().contains("reads the varying `number` as `flat`"), "{error}");
    linker.configure(&signatures[0], &[&signatures[2]], &mut options).unwrap();
    assert_eq!(options.interpolation[0].1, Interpolation::CenterNoPerspective);
}

#[test]
fn places_that_naga_would_move_to_the_centre_are_refused() {
    for (way, is_kept) in
        [("centroid_perspective", false), ("sample_perspective", false), ("sample_no_perspective", true)]
    {
        match try_translate(metal::air(&source(way), "test"), &Variant::Wgpu.options()) {
            Ok(_) => assert!(is_kept, "{way}"),
            Err(error) => {
                assert!(!is_kept && error.kind() == ErrorKind::Unsupported && error.to_string().contains(way))
            }
        }
    }
}
