//! Kernels that run on a Vulkan device, against answers worked out apart from the translator.

mod addresses;
mod adjacent;
mod atomics;
mod barriers;
mod constants;
mod control_flow;
mod copies;
mod corpus;
mod divergence;
mod known;
mod lanes;
mod lockstep;
mod matrices;
mod memory;
mod products;
mod published_answers;
mod published_source;
mod released;
mod requirements;
mod runner;
mod slots;
mod threads;
mod traps;
mod wgpu;

/// What [`m2v_tests::Case::expect`] fills an output with before the run.
const UNTOUCHED: u32 = 0x5A5A_5A5A;
/// The argument that most kernels here have.
const ID: &str = "uint id [[thread_position_in_grid]]";

/// `value` of each number below `count`.
fn each<T>(count: u32, value: impl FnMut(u32) -> T) -> Vec<T> {
    (0..count).map(value).collect()
}

/// Seeded words, each below `limit`.
fn words(seed: u64, count: u32, limit: u32) -> Vec<u32> {
    m2v_tests::Random::new(seed).many(count as usize, |random| random.below(limit as usize) as u32)
}
