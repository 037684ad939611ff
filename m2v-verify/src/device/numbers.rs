//! The numbers of the shader interface, as the porting guide gives them to any host.
//!
//! They are not the translator's own constants, so a change to one of those fails the tests.

/// Bindings.
pub(super) mod binding {
    pub const ADDRESS_TABLE: u32 = 31;
    pub const FIRST_TEXTURE: u32 = 32;
    pub const FIRST_SAMPLER: u32 = 160;
    pub const FIRST_COLOUR: u32 = 224;
    pub const FIRST_ATTRIBUTE: u32 = 232;
    pub const INDICES: u32 = 263;
    pub const FACTORS: u32 = 264;
    pub const IMAGEBLOCK: u32 = 265;
}

/// Specialization constants.
pub(super) mod id {
    pub const THREADGROUP_SIZE: u32 = 0;
    pub const PAYLOAD_LENGTH: u32 = 3;
    pub const AMPLIFICATION_COUNT: u32 = 4;
    pub const AMPLIFICATION_DRAW: u32 = 11;
    pub const MAX_FACTOR: u32 = 5;
    pub const FACTOR_STEP: u32 = 6;
    pub const INDEX_BYTES: u32 = 7;
    pub const IMAGEBLOCK_SIZE: u32 = 8;
    pub const IMAGEBLOCK_ROW: u32 = 10;
    pub const LAYER_COUNT: u32 = 12;
    pub const VIEWPORT_COUNT: u32 = 13;
    pub const FIRST_THREADGROUP_LENGTH: u32 = 32;
    pub const FIRST_FUNCTION_CONSTANT: u32 = 64;
    pub const PER_FUNCTION_CONSTANT: u32 = 8;
    pub const FIRST_ATTRIBUTE: u32 = 1 << 20;
    pub const PER_ATTRIBUTE: u32 = 4;
    pub const FIRST_ALPHA_FLAG: u32 = 1_048_704;
}

/// The overrides of wgpu whose ids differ from those of the specialization constants.
#[cfg(feature = "wgpu")]
pub(super) mod override_id {
    pub const FIRST_ATTRIBUTE: u32 = 65_152;
    pub const FIRST_ALPHA_FLAG: u32 = 65_280;
    pub const FIRST_LAYER_COUNT: u32 = 65_408;
}
