//! The numbers of the shader interface. Hosts depend on every one of them.

use std::ops::Range;

use crate::metal::Stage;

/// Specialization constants 0, 1 and 2 are the threads per threadgroup.
pub const THREADGROUP_SIZE_IDS: [u32; 3] = [0, 1, 2];
// In the other constants of the pipeline's state, zero stands for Metal's default.
pub const PAYLOAD_LENGTH_ID: u32 = 3;
pub const AMPLIFICATION_COUNT_ID: u32 = 4;
pub const MAX_FACTOR_ID: u32 = 5;
pub const FACTOR_STEP_ID: u32 = 6;
pub const INDEX_BYTES_ID: u32 = 7;
pub const IMAGEBLOCK_SIZE_IDS: [u32; 2] = [8, 9];
pub const IMAGEBLOCK_ROW_ID: u32 = 10;
/// One more than the amplification id, where each id has a draw of its own.
pub const AMPLIFICATION_DRAW_ID: u32 = 11;
/// The layers of the render target, and the viewports of the pipeline.
pub const LAYER_COUNT_ID: u32 = 12;
pub const VIEWPORT_COUNT_ID: u32 = 13;
/// Plus `4 * n`, the format, offset, stride and step function of a fetched `attribute(n)`. It lies past
/// those of function constants.
pub const ATTRIBUTE_LAYOUT_ID: u32 = 1 << 20;
/// Plus `n`, nonzero if the format of `texture(n)` has no alpha. It lies past those of attributes.
pub const LACKS_ALPHA_ID: u32 = ATTRIBUTE_LAYOUT_ID + 128;
/// Plus `n`, the number of layers of `texture(n)`, where the module cannot ask for it. Zero stands for any number.
pub const TEXTURE_LAYERS_ID: u32 = LACKS_ALPHA_ID + 128;
/// The ids of wgpu's overrides have 16 bits, so those from `ATTRIBUTE_LAYOUT_ID` on start here instead.
const HIGH_OVERRIDES: u32 = (1 << 16) - 3 * 128;
/// Plus `n`, the specialization constant that is the length of `threadgroup(n)` in bytes.
pub const THREADGROUP_LENGTH_ID: u32 = 32;
/// Function constants start here, with eight ids for each index.
pub const FIRST_CONSTANT_ID: u32 = 64;
/// The component of a function constant that says whether it is defined.
pub const DEFINED_COMPONENT: u32 = 7;

// A buffer's binding is its slot, from 0 to 30. The other bindings of a stage's set follow.
pub const ADDRESS_TABLE_BINDING: u32 = 31;
pub const TEXTURE_BINDINGS: Range<u32> = 32..160;
pub const SAMPLER_BINDINGS: Range<u32> = 160..176;
pub const STATIC_SAMPLER_BINDINGS: Range<u32> = 176..224;
pub const ATTACHMENT_BINDINGS: Range<u32> = 224..232;
pub const ATTRIBUTE_BINDINGS: Range<u32> = 232..263;
pub const INDEX_BINDING: u32 = 263;
pub const FACTOR_BINDING: u32 = 264;
pub const IMAGEBLOCK_BINDING: u32 = 265;

/// The set of the resource heap, whose bindings 0 to 4 are arrays of textures and samplers.
pub const HEAP_SET: u32 = 3;
/// Above a texture's index in an argument buffer, the bit that says that its format has no alpha.
pub const HEAP_LACKS_ALPHA_BIT: u64 = 32;
pub const PRIMITIVE_DATA_BINDING: u32 = 5;

/// The grid in threads leads a kernel's push constants.
const GRID_BYTES: u32 = 12;
/// A fragment function's push constants start here, after those of the stage before it.
pub const FRAGMENT_PUSH_START: u32 = 64;
/// An object function's start after the most that a fragment function can have.
const OBJECT_PUSH_START: u32 = 192;
/// The stage-in region follows the grid.
pub const REGION_ORIGIN_AT: u32 = 12;
pub const REGION_SIZE_AT: u32 = 24;
// What a draw of patches pushes.
pub const PATCH_START_AT: u32 = 0;
pub const INSTANCE_STRIDE_AT: u32 = 4;
pub const FACTOR_SCALE_AT: u32 = 8;
const PATCH_BYTES: u32 = 12;

/// The alignment of every buffer binding in bytes, and so the widest access.
pub const BUFFER_ALIGNMENT: u32 = 16;

pub const SIMD_LANES: u32 = 32;
/// The most threads that Metal allows in a threadgroup.
pub const MOST_THREADS: u32 = 1024;

/// The push constants that a stage has before any of its buffer offsets.
pub fn fixed_push_constants(stage: Stage) -> Range<u32> {
    match stage {
        Stage::Kernel => 0..GRID_BYTES,
        Stage::TessellationControl | Stage::TessellationEvaluation => 0..PATCH_BYTES,
        Stage::Fragment => FRAGMENT_PUSH_START..FRAGMENT_PUSH_START,
        Stage::Object => OBJECT_PUSH_START..OBJECT_PUSH_START,
        _ => 0..0,
    }
}

/// The specialization constant for one component of a function constant.
pub fn constant_id(index: u32, component: u32) -> Option<u32> {
    index.checked_mul(8)?.checked_add(FIRST_CONSTANT_ID + component)
}

/// The function constant that a specialization constant belongs to.
pub fn constant_index(id: u32) -> Option<u32> {
    Some(id.checked_sub(FIRST_CONSTANT_ID)? / 8)
}

/// The id of the override that stands for a specialization constant in wgpu. A function constant may have none.
pub fn override_id(id: u32) -> Option<u32> {
    match id.checked_sub(ATTRIBUTE_LAYOUT_ID) {
        None => (id < HIGH_OVERRIDES).then_some(id),
        Some(past) => Some(HIGH_OVERRIDES + past).filter(|&id| id <= u16::MAX.into()),
    }
}

/// Metal's own index of the argument that has this binding in a stage's set, or 31 for the address table.
pub fn slot_of(binding: u32) -> Option<u32> {
    let tables = [0..ADDRESS_TABLE_BINDING + 1, TEXTURE_BINDINGS, SAMPLER_BINDINGS];
    tables.iter().find(|table| table.contains(&binding)).map(|table| binding - table.start)
}
