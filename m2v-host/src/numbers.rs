//! The numbers of the shader interface. This crate does without `m2v-core`, so a test compares them with the core's.

pub const THREADGROUP_SIZE_ID: u32 = 0;
pub const PAYLOAD_LENGTH_ID: u32 = 3;
pub const AMPLIFICATION_COUNT_ID: u32 = 4;
pub const MAX_FACTOR_ID: u32 = 5;
pub const FACTOR_STEP_ID: u32 = 6;
pub const INDEX_BYTES_ID: u32 = 7;
pub const IMAGEBLOCK_SIZE_ID: u32 = 8;
pub const IMAGEBLOCK_ROW_ID: u32 = 10;
pub const AMPLIFICATION_DRAW_ID: u32 = 11;
pub const LAYER_COUNT_ID: u32 = 12;
pub const VIEWPORT_COUNT_ID: u32 = 13;
pub const THREADGROUP_LENGTH_ID: u32 = 32;
pub const FIRST_CONSTANT_ID: u32 = 64;
pub const DEFINED_COMPONENT: u32 = 7;
pub const ATTRIBUTE_LAYOUT_ID: u32 = 1 << 20;
pub const LACKS_ALPHA_ID: u32 = ATTRIBUTE_LAYOUT_ID + 128;
pub const TEXTURE_LAYERS_ID: u32 = LACKS_ALPHA_ID + 128;
/// For wgpu, the ids from `ATTRIBUTE_LAYOUT_ID` on start here.
#[cfg(feature = "wgpu")]
pub const FIRST_HIGH_OVERRIDE: u32 = 65152;

pub const BUFFER_SLOTS: u32 = 31;
pub const ADDRESS_TABLE_BINDING: u32 = 31;
pub const FIRST_TEXTURE: u32 = 32;
pub const FIRST_SAMPLER: u32 = 160;
pub const FIRST_STATIC_SAMPLER: u32 = 176;
pub const FIRST_COLOR: u32 = 224;
pub const FIRST_ATTRIBUTE: u32 = 232;
pub const INDEX_BINDING: u32 = 263;
pub const FACTOR_BINDING: u32 = 264;
pub const IMAGEBLOCK_BINDING: u32 = 265;
pub const HEAP_SET: u32 = 3;
/// `VK_DESCRIPTOR_TYPE_STORAGE_BUFFER`.
pub const STORAGE_BUFFER: i32 = 7;
#[cfg(feature = "wgpu")]
pub const STORAGE_IMAGE: i32 = 3;

pub const REGION_ORIGIN_AT: u32 = 12;
pub const BUFFER_ALIGNMENT: u64 = 16;
pub const SIMD_LANES: u32 = 32;

#[cfg(all(test, feature = "core"))]
#[test]
fn the_numbers_are_the_cores() {
    use m2v_core::contract as core;
    macro_rules! same {
        ($($name:ident)*) => { $(assert_eq!(u64::from($name), u64::from(core::$name), stringify!($name));)* };
    }
    same!(PAYLOAD_LENGTH_ID AMPLIFICATION_COUNT_ID MAX_FACTOR_ID FACTOR_STEP_ID INDEX_BYTES_ID IMAGEBLOCK_ROW_ID);
    same!(AMPLIFICATION_DRAW_ID LAYER_COUNT_ID VIEWPORT_COUNT_ID THREADGROUP_LENGTH_ID FIRST_CONSTANT_ID);
    same!(DEFINED_COMPONENT ATTRIBUTE_LAYOUT_ID LACKS_ALPHA_ID ADDRESS_TABLE_BINDING INDEX_BINDING FACTOR_BINDING);
    same!(IMAGEBLOCK_BINDING HEAP_SET REGION_ORIGIN_AT BUFFER_ALIGNMENT SIMD_LANES TEXTURE_LAYERS_ID);
    #[cfg(feature = "wgpu")]
    assert_eq!(core::override_id(ATTRIBUTE_LAYOUT_ID), Some(FIRST_HIGH_OVERRIDE));
    assert_eq!(
        [THREADGROUP_SIZE_ID, IMAGEBLOCK_SIZE_ID],
        [core::THREADGROUP_SIZE_IDS[0], core::IMAGEBLOCK_SIZE_IDS[0]]
    );
    assert_eq!(core::TEXTURE_BINDINGS, FIRST_TEXTURE..FIRST_SAMPLER);
    assert_eq!(core::SAMPLER_BINDINGS, FIRST_SAMPLER..FIRST_STATIC_SAMPLER);
    assert_eq!(core::ATTACHMENT_BINDINGS, FIRST_COLOR..FIRST_ATTRIBUTE);
}
