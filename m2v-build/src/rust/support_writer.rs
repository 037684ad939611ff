//! Writes the module `metal2vulkan` of the generated file: the types and helpers that describe shaders.
//!
//! Its text is that of the files in `support/`, so users need no crate at run time. Its public types do not depend on
//! the shaders. Only two private capacities do, since the code is `no_std` and allocates nothing.

use m2v_core::contract;
use m2v_core::reflect::{Feature, Limit, Property, Reflection, ScalarType};

use super::identifiers::screaming_case;
use super::writer::{Writer, put};
use super::{Index, function, numbers};

/// The types and helpers of every generated file.
const SUPPORT: [&str; 4] = [
    include_str!("support/mod.rs"),
    include_str!("support/pipeline.rs"),
    include_str!("support/stages.rs"),
    include_str!("support/bytes.rs"),
];

/// One of these follows, as the setting `buffer-offsets` decides.
const PUSH_GRID: &str = include_str!("support/push_grid.rs");
const PUSH_OFFSETS: &str = include_str!("support/push_offsets.rs");

/// What comes before this line in a file of [`SUPPORT`] only lets this crate compile it.
const SUPPORT_START: &str = "// BEGIN GENERATED CODE";

/// `rustc` takes about 2 s per MiB to turn bytes into words in safe code, and no time for a cast.
const MOST_BYTES_WITHOUT_CAST: usize = 1 << 20;

/// A host may describe all of Metal's attributes, with four specialization constants each, whichever are read.
const ATTRIBUTE_ENTRIES: u32 = 4 * (contract::ATTRIBUTE_BINDINGS.end - contract::ATTRIBUTE_BINDINGS.start);

/// A host may also describe all of Metal's textures, with one each.
const TEXTURE_ENTRIES: u32 = contract::TEXTURE_BINDINGS.end - contract::TEXTURE_BINDINGS.start;

/// A kernel's grid and its stage-in region.
const LEAST_PUSH_BYTES: u32 = contract::REGION_SIZE_AT + 12;

const WORDS_SAFELY: &str = "
pub(super) const fn words<const N: usize>(mut bytes: &[u8]) -> [u32; N] {
    let (mut words, mut next) = ([0; N], 0);
    while let [a, b, c, d, rest @ ..] = bytes {
        words[next] = *a as u32 | (*b as u32) << 8 | (*c as u32) << 16 | (*d as u32) << 24;
        next += 1;
        bytes = rest;
    }
    assert!(next == N);
    words
}";

const WORDS_BY_CAST: &str = r#"
#[allow(unsafe_code)] // To do without, set `forbid-unsafe = true` in [package.metadata.metal2vulkan], or pass `--forbid-unsafe`.
pub(super) const fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    assert!(bytes.len() == 4 * N);
    // SAFETY: the length is right, any bytes are valid words, and the read needs no alignment.
    let mut words = unsafe { bytes.as_ptr().cast::<[u32; N]>().read_unaligned() };
    let mut next = 0;
    while cfg!(target_endian = "big") && next < N {
        words[next] = words[next].swap_bytes();
        next += 1;
    }
    words
}"#;

/// `reflections` are those of every module that the file describes.
pub(super) fn write(out: &mut Writer, index: &Index, reflections: &[&Reflection]) {
    // A directory that `convert` fills may hold modules from a command that had the flag, although this one has not.
    let has_offsets = index.buffer_offsets || reflections.iter().any(|reflection| pushes_offsets(reflection));
    for file in SUPPORT {
        paste_support(out, file);
        out.text.push('\n');
    }
    paste_support(out, if has_offsets { PUSH_OFFSETS } else { PUSH_GRID });
    numbers::write(out);
    write_capacities(out, reflections);
    write_names(out, "Feature", Feature::ALL.iter().map(|feature| feature.name()).collect());
    write_names(out, "Property", Property::ALL.iter().map(|property| property.name()).collect());
    write_names(out, "Limit", Limit::ALL.iter().map(|limit| limit.name()).collect());
    write_names(out, "Scalar", ScalarType::ALL.iter().map(|scalar| scalar.name()).collect());
    let is_safe = index.forbid_unsafe || index.spirv_bytes() <= MOST_BYTES_WITHOUT_CAST;
    out.paste(if is_safe { WORDS_SAFELY } else { WORDS_BY_CAST });
}

fn pushes_offsets(reflection: &Reflection) -> bool {
    reflection.kernel.is_some()
        && reflection
            .bindings
            .iter()
            .any(|binding| matches!(&binding.buffer, Some(buffer) if buffer.offset_at.is_some()))
}

fn paste_support(out: &mut Writer, file: &str) {
    let (_, code) = file.split_once(SUPPORT_START).expect("each file has the mark");
    out.paste(code.trim());
}

/// Makes `PushConstants` and `Specialization` large enough for any of the shaders.
fn write_capacities(out: &mut Writer, reflections: &[&Reflection]) {
    let mut most_push_bytes = LEAST_PUSH_BYTES;
    let mut most_entries = 0;
    for reflection in reflections {
        if reflection.kernel.is_some() {
            most_push_bytes = most_push_bytes.max(reflection.push_constant_size);
        }
        // A function constant takes one entry for each component, and one that says whether it is defined.
        let mut entries: u32 = reflection.constants.iter().map(|constant| constant.components + 1).sum();
        if !function::alpha_flags(reflection).is_empty() {
            entries += TEXTURE_ENTRIES;
        }
        if reflection.stage_in.is_some() {
            entries += ATTRIBUTE_ENTRIES;
        }
        most_entries = most_entries.max(entries);
    }
    put!(out, "const MOST_PUSH_BYTES: usize = {most_push_bytes};");
    put!(out, "const MOST_CONSTANT_ENTRIES: usize = {most_entries};");
}

/// Gives a type that wraps a name a constant for each name, such as `Feature::SHADER_INT8`.
fn write_names(out: &mut Writer, type_name: &str, names: Vec<&str>) {
    out.text.push('\n');
    out.open(format_args!("impl {type_name}"));
    for name in names {
        put!(out, "/// `{name}`");
        put!(out, "pub const {}: Self = Self({name:?});", screaming_case(name));
    }
    out.close("");
}
