//! A seeded sample of every library translates, in both SIMD forms, to modules that `spirv-val` accepts.

use m2v_core::{ConstantKey, ConstantValue, Error, Library, Options, Translation};
use m2v_tests::{Random, corpus, translate_verified, validate};

/// Enough to take every function of the libraries that hold graphics.
const SAMPLE: usize = 150;

/// Translates a function, giving it the constants that it asks for: false, or else one.
pub fn translate(library: &Library, index: usize) -> Result<Translation, Error> {
    translate_with(library, index, &mut Options::default())
}

/// The same, from these options. The constants are added to them.
pub fn translate_with(library: &Library, index: usize, options: &mut Options) -> Result<Translation, Error> {
    loop {
        let error = match translate_verified(library, index, options) {
            Ok(translation) => return Ok(translation),
            Err(error) => error,
        };
        let given = options.constants.len();
        for constant in library.constants(index)? {
            let key = ConstantKey::Index(constant.index);
            if error.missing_constants().contains(&constant.name)
                && options.constants.iter().all(|(old, _)| *old != key)
            {
                let is_bool = constant.scalar == m2v_core::reflect::ScalarType::Bool;
                options.constants.push((key, ConstantValue::Integer((!is_bool).into())));
            }
        }
        if options.constants.len() == given {
            return Err(error);
        }
    }
}

fn check(chosen: impl Fn(&str) -> bool) {
    let (mut translated, mut failures) = (0, Vec::new());
    for name in corpus::names().into_iter().filter(|name| chosen(name)) {
        let Some(bytes) = corpus::bytes(&name) else { return };
        let library = Library::parse(bytes).unwrap();
        for index in Random::new(1).sample(SAMPLE, library.functions().len()) {
            let function = &library.functions()[index];
            if !function.stage.is_pipeline_stage() {
                continue;
            }
            match translate(&library, index) {
                Ok(translation) => {
                    assert_eq!(
                        translation.native.is_some(),
                        translation.shader.reflection.simd == Some(m2v_core::Simd::Emulated)
                    );
                    match std::panic::catch_unwind(|| validate(&translation, &Options::default())) {
                        Ok(()) => translated += 1,
                        Err(_) => failures.push(format!("{name}: {}: invalid, as shown above", function.name)),
                    }
                }
                Err(error) => failures.push(format!("{name}: {}: {error}", function.name)),
            }
        }
    }
    assert!(
        failures.is_empty() && translated > 0,
        "{translated} translate, and these do not:\n{}",
        failures.join("\n")
    );
}

const LARGE: [&str; 3] = ["mlx/", "torch/", "whisper.rn/"];

#[test]
fn mlx() {
    check(|name| name.starts_with(LARGE[0]));
}

#[test]
fn pytorch() {
    check(|name| name.starts_with(LARGE[1]));
}

#[test]
fn ggml() {
    check(|name| name.starts_with(LARGE[2]));
}

#[test]
fn the_other_libraries() {
    check(|name| !LARGE.iter().any(|folder| name.starts_with(folder)));
}
