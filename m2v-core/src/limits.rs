//! Sizes past which a function is refused. Those of the readers are in `air`.

/// All that the passes may make of one function, counted in values by `ir/budget.rs`.
pub const BUDGET: usize = 3_000_000;
/// Blocks and scalar instructions of an entry point once every call is inlined.
pub const INLINED_SIZE: u64 = 2_000_000;
/// SPIR-V's limit on the ids of one module.
pub const IDS: u32 = 4_194_303;
pub const CALL_DEPTH: u32 = 200;
/// How often a recursive function is copied inside itself, in each try at showing that it stops.
pub const RECURSION_DEPTHS: [u32; 4] = [1, 2, 6, 16];
/// How much the later tries may add to a function, measured as for [`INLINED_SIZE`].
pub const RECURSIVE_COPIES: u64 = 200_000;
/// Bytes of one variable in thread, threadgroup or constant memory.
pub const VARIABLE_BYTES: u64 = 16 << 20;
/// Distinct buffers and variables that one pointer may lead to.
pub const POINTER_ROOTS: usize = 256;
/// SPIR-V's limit on the cases of one switch.
pub const SWITCH_CASES: usize = 16_383;
/// Metal has this many buffer slots per stage, and as many threadgroup slots.
pub const SLOTS: u32 = 31;
/// Metal's most threads in a threadgroup.
pub const THREADS: u32 = 1024;
