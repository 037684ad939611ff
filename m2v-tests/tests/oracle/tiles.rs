//! Products whose operands only seem to lie in a tile give the interpreter's results.

use m2v_core::Options;
use m2v_tests::{Launch, metal, run};

use crate::interpret;

/// Each body starts with `a` and `b` loaded, and leaves its result in `c`. `own` points to the lane's cells of `a`.
const BODIES: &[(&str, &str)] = &[
    (
        "an atomic overwrites the tile",
        "SYNC; atomic_store_explicit((threadgroup atomic_uint*)own, 0, memory_order_relaxed); MULTIPLY;",
    ),
    ("one lane overwrites it", "SYNC; if (lane == n) tile[64 * group + 3] = 100; SYNC; MULTIPLY;"),
    ("the result overwrites it", "MULTIPLY; simdgroup_store(c, tile + 64 * group); SYNC; MULTIPLY;"),
    (
        "another SIMD group overwrites it",
        "threadgroup_barrier(mem_flags::mem_threadgroup); if (group == 0) tile[64 + lane] = 50; else MULTIPLY;",
    ),
    (
        "each trip overwrites the cells that it has read",
        "for (uint k = 0; k < n; k++) { FETCH(own); MULTIPLY; own[0] = k; own[1] = lane; }",
    ),
    ("a trip loads for the next", "for (uint k = 0; k < n; k++) { MULTIPLY; simdgroup_load(a, tile + 8 * k, 16); }"),
    ("the cells change places", "a.thread_elements()[0] = own[1]; a.thread_elements()[1] = own[0]; MULTIPLY;"),
    ("the cells come from two tiles", "a.thread_elements()[1] = b.thread_elements()[0]; MULTIPLY;"),
    ("the tile runs backwards", "FETCH(tile + 300 - n - place); MULTIPLY;"),
    ("the index wraps", "uchar at = place; for (int k = 0; k < 5; k++) { at += 70; FETCH(tile + at); MULTIPLY; }"),
    ("lanes choose their tile", "FETCH(lane & 4 ? own : own + 256); MULTIPLY;"),
    ("SIMD groups choose their tile", "if (group == 0) simdgroup_load(a, tile + 256, 16); MULTIPLY;"),
    ("lanes leave a loop at different trips", "uint k = 0; do FETCH(own + 64 * k); while (++k <= lane % 3); MULTIPLY;"),
    (
        "lanes choose from an array",
        "simdgroup_float8x8 all[4];
         for (int k = 0; k < 4; k++) simdgroup_load(all[k], tile + 64 * k);
         FETCH(all[lane % 4].thread_elements()); MULTIPLY;",
    ),
];

fn source(body: &str) -> String {
    format!(
        "#define SYNC simdgroup_barrier(mem_flags::mem_threadgroup)
         #define MULTIPLY simdgroup_multiply_accumulate(c, a, b, c)
         #define FETCH(cells) a.thread_elements()[0] = (cells)[0], a.thread_elements()[1] = (cells)[1]
         kernel void test(device float* out, constant uint& n, uint id [[thread_index_in_threadgroup]],
                          uint lane [[thread_index_in_simdgroup]], uint group [[simdgroup_index_in_threadgroup]]) {{
             threadgroup float tile[512];
             for (uint i = id; i < 512; i += 64) tile[i] = i * i % 13;
             threadgroup_barrier(mem_flags::mem_threadgroup);
             uint place = 8 * ((lane >> 2 & 4) | (lane >> 1 & 3)) + 2 * ((lane >> 2 & 2) | (lane & 1));
             threadgroup float* own = tile + 64 * group + place;
             simdgroup_float8x8 a, b, c(0);
             simdgroup_load(a, tile + 64 * group);
             simdgroup_load(b, tile + 128);
             {body}
             simdgroup_store(c, out + 64 * group);
         }}"
    )
}

#[test]
fn a_product_takes_the_cells_that_its_lanes_hold() {
    let launch = Launch::line(64, 64).buffer(0, &[-1_f32; 128]).buffer(1, &[3_u32]);
    for (what, body) in BODIES {
        let air = metal::air(&source(body), "test");
        let expected = interpret(air.as_bytes(), "test", &launch).unwrap_or_else(|fault| panic!("{what}: {fault}"));
        let Some(found) = run(&air, &Options::default(), &launch) else { return };
        if let Err(mismatch) = expected.compare(&found.buffers) {
            panic!("{what}: {mismatch}");
        }
    }
}
