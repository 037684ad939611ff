//! Generated programs give the interpreter's results under every tier.
//!
//! `M2V_SEEDS=FIRST..END` chooses the programs, and `M2V_FIRST_TIER` leaves out the forced tiers. With
//! `M2V_TARGET=wgpu` they run through wgpu alone. A failing one is left in the temporary directory.

use std::ops::Range;

use m2v_core::{Api, ConstantKey, Library, Shader, Simd};
use m2v_tests::{Launch, Variant, can_launch, device, uniform_barriers, wgpu};
use m2v_verify::interpreter::{Fault, Outcome};

use crate::generator::{self, Kind};
use crate::interpret;

/// Each seed of a lockstep program stands for this many drafts, of which the first with one meaning is taken.
const DRAFTS: u64 = 1000;

struct Program {
    text: String,
    launch: Launch,
    expected: Outcome,
}

pub fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("M2V_SEEDS") else { return 0..24 };
    let parse = || text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    parse().expect("M2V_SEEDS is FIRST..END")
}

/// `None` if lanes that did not run together access the same bytes.
fn draft(kind: Kind, seed: u64) -> Option<Program> {
    let (kernel, launch) = generator::program(kind, seed);
    // The passes for source must keep the meaning of any program. Two seeds in four cover both settings of the constant.
    let marker = if seed % 4 < 2 { "" } else { "!m2v.unoptimized = !{}\n" };
    let text = format!("{kernel}{marker}");
    let expected = match interpret(text.as_bytes(), "test", &launch) {
        Ok(outcome) if outcome.depends_on_order => return None,
        Ok(outcome) => outcome,
        Err(Fault::Race(_)) => return None,
        Err(fault) => panic!("the generator is wrong: {fault}\n{text}"),
    };
    let exact = expected.buffers.values().flat_map(|buffer| buffer.written()).all(|element| element.cell.spread == 0);
    assert!(exact, "the generator is wrong: the result is not determined\n{text}");
    Some(Program { text, launch, expected })
}

fn program(kind: Kind, seed: u64) -> Program {
    let mut seeds = if kind == Kind::Lockstep { seed * DRAFTS..(seed + 1) * DRAFTS } else { seed..seed + 1 };
    seeds.find_map(|seed| draft(kind, seed)).expect("the generator is wrong: its threads race")
}

/// What is wrong with the program, if anything. The validation layer runs `spirv-val` on each module.
fn problem(seed: u64, Program { text, launch, expected }: &Program) -> Option<String> {
    let library = Library::parse(text.as_bytes()).unwrap();
    let target = [Variant::Oldest, Variant::Newest, Variant::Only32Bit].get(seed as usize % 12);
    let mut checked: Vec<Vec<u32>> = Vec::new();
    let through_wgpu = &Variant::WGPU[seed as usize / 4 % 2];
    let variants: Vec<_> = match std::env::var_os("M2V_FIRST_TIER") {
        _ if wgpu::is_the_target() => vec![through_wgpu],
        Some(_) => vec![&Variant::Default],
        None => Variant::TIERS.iter().chain(target).collect(),
    };
    variants.into_iter().find_map(|variant| {
        let mut options = variant.options();
        if options.api == Api::Wgpu {
            launch.fix(&mut options);
        }
        if seed.is_multiple_of(2) {
            options.constants.push((ConstantKey::Index(0), launch.arguments.constants[&0].clone()));
        }
        let mut translation = library.translate(0, &options);
        if translation.as_ref().is_ok_and(|translation| !can_launch(&translation.shader, launch)) {
            options.simd = Simd::Emulated;
            translation = library.translate(0, &options);
        }
        let translation = match translation {
            Ok(translation) if translation.rejections.is_empty() => translation,
            Ok(translation) => return Some(format!("{variant:?}: {}", translation.rejections[0])),
            Err(error) => return Some(format!("{variant:?}: {error}")),
        };
        let native = translation.native.filter(|native| can_launch(native, launch));
        [translation.shader].into_iter().chain(native).find_map(|shader: Shader| {
            if checked.contains(&shader.words) {
                return None;
            }
            if shader.reflection.simd == Some(Simd::Emulated) && uniform_barriers(&shader).is_none() {
                return Some(format!("{variant:?}: some invocations may miss a barrier"));
            }
            let problem = match device()?.run(&shader, launch) {
                Ok(found) => expected.compare(&found.buffers).err().map(|mismatch| mismatch.to_string()),
                Err(error) => Some(error.to_string()),
            };
            println!("ran seed {seed}: {variant:?}, SIMD {:?}", shader.reflection.simd);
            checked.push(shader.words);
            Some(format!("{variant:?}, SIMD {:?}: {}", shader.reflection.simd, problem?))
        })
    })
}

fn check(kind: Kind) {
    let fails = |&seed: &u64| {
        let program = program(kind, seed);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| problem(seed, &program)));
        let Some(problem) = outcome.unwrap_or(Some("a panic".into())) else { return false };
        let path = std::env::temp_dir().join(format!("m2v-{kind:?}-{seed}.ll"));
        std::fs::write(&path, program.text).unwrap();
        println!("seed {seed} ({}): {problem}", path.display());
        true
    };
    assert_eq!(seeds().filter(fails).collect::<Vec<_>>(), [0; 0], "these seeds fail");
}

#[test]
fn every_tier_agrees_with_the_interpreter() {
    check(Kind::Independent);
}

#[test]
fn lanes_in_lockstep_agree_with_the_interpreter() {
    check(Kind::Lockstep);
}

#[test]
fn simd_operations_in_nested_loops_agree_with_the_interpreter() {
    check(Kind::Nested);
}
