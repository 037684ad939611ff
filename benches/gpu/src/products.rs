//! Products of halves and bfloats from MLX, ggml and PyTorch, with some rows of their answers in f64.

use m2v_tests::float::Format;
use m2v_tests::{Grid, Launch, Random};

use crate::workloads::{gemm_launch, with_flags};

const SIDE: usize = 4096;
const N: u32 = SIDE as u32;
/// The rows of an answer that are checked.
const ROWS: [usize; 4] = [0, 77, 2050, SIDE - 1];

pub struct Product {
    pub name: &'static str,
    /// The same operation in `cuda.py`.
    pub cuda: Option<&'static str>,
    pub library: &'static str,
    pub entry: &'static str,
    pub launch: Launch,
    /// The slot of the result, and its format.
    pub output: (u32, Format),
    /// Runs of the result, each with the index at which it starts.
    pub answer: Vec<(usize, Vec<f64>)>,
}

/// Seeded numbers that both 16-bit formats hold, in a pattern that no side of a matrix divides.
struct Numbers {
    pattern: Vec<f64>,
}

impl Numbers {
    fn new(seed: u64) -> Self {
        Self { pattern: Random::new(seed).many(100_003, |random| (f64::from(random.normal()) * 32.0).round() / 32.0) }
    }

    fn at(&self, index: usize) -> f64 {
        self.pattern[index % self.pattern.len()]
    }

    fn bytes(&self, format: Format, count: usize) -> Vec<u8> {
        format.to_bytes(&self.pattern).into_iter().cycle().take(count * format.size()).collect()
    }
}

/// Rows of the product of `left` with the transpose of `right`.
fn product(left: &Numbers, right: impl Fn(usize) -> f64) -> Vec<(usize, Vec<f64>)> {
    let cell = |row: usize, column: usize| (0..SIDE).map(|k| left.at(row * SIDE + k) * right(column * SIDE + k)).sum();
    ROWS.map(|row| (row * SIDE, (0..SIDE).map(|column| cell(row, column)).collect())).into()
}

/// A struct whose fields are all words, or pairs of them.
fn wide(fields: &[u32]) -> Vec<u32> {
    fields.iter().flat_map(|&field| [field, 0]).collect()
}

pub fn all() -> Vec<Product> {
    let [a, b] = [1, 2].map(Numbers::new);
    let answer = product(&a, |index| b.at(index));
    let blank = |format: Format| vec![0u8; SIDE * SIDE * format.size()];
    let [left, right] = [&a, &b].map(|numbers| numbers.bytes(Format::Half, SIDE * SIDE));
    let gemm = |name, entry, format| {
        let [left, right] = [&a, &b].map(|numbers| numbers.bytes(format, SIDE * SIDE));
        let launch = gemm_launch(N).buffer(0, &left).buffer(1, &right).buffer(3, &blank(format));
        Product {
            name,
            cuda: Some(name),
            library: "mlx/mlx",
            entry,
            launch,
            output: (3, format),
            answer: answer.clone(),
        }
    };

    let strides = wide(&[2 * N, 2 * N * N, 2 * N * N]);
    let arguments = [&[N, 1], &strides[..], &wide(&[1, 2]), &strides, &[N, N, 0x1_0001, 0]].concat();
    let ggml = (Launch::new(Grid::Threadgroups([N / 32, N / 64, 1]), [128, 1, 1]).threadgroup_length(0, 8192))
        .buffer(0, &arguments)
        .buffer(1, &right)
        .buffer(2, &left)
        .buffer(3, &blank(Format::Float));

    let pytorch = (Launch::new(Grid::Threadgroups([N / 64, N / 64 + 1, 1]), [128, 1, 1]).buffer(0, &left))
        .buffer(1, &right)
        .buffer(2, &[N])
        .buffer(3, &blank(Format::Half))
        .buffer(4, &[&[N, N, N, 1], &wide(&[N, 1, 1, N, N, 1, N * N])[..]].concat());
    vec![
        gemm("half_product", "steel_gemm_fused_nt_float16_float16_bm64_bn64_bk16_wm2_wn2", Format::Half),
        gemm("bfloat_product", "steel_gemm_fused_nt_bfloat16_bfloat16_bm64_bn64_bk16_wm2_wn2", Format::Bfloat),
        quantized(&a, &b),
        attention(),
        Product {
            name: "ggml_product",
            cuda: Some("half_product"),
            library: "whisper.rn/ggml-whisper-sim",
            entry: "kernel_mul_mm_f16_f16",
            launch: with_flags(ggml, &[(700, false), (701, false)]),
            output: (3, Format::Float),
            answer: answer.clone(),
        },
        Product {
            name: "tensor_product",
            cuda: Some("half_product"),
            library: "torch/metal4",
            entry: "grouped_mm_rows_mpp_nt_half_bm64_bn64",
            launch: pytorch,
            output: (3, Format::Half),
            answer,
        },
    ]
}

/// 4-bit weights in groups of 64, each group with one number as its scale and its bias.
fn quantized(input: &Numbers, scales: &Numbers) -> Product {
    let packed = Random::new(3).many(SIDE * SIDE / 16, Random::bits);
    let weight = |index: usize| ((packed[index / 16] >> (index % 16 * 4) & 15) as f64 + 1.0) * scales.at(index / 64);
    let groups = scales.bytes(Format::Half, SIDE * SIDE / 64);
    let launch = (Launch::new(Grid::Threadgroups([N / 32, N / 32, 1]), [32, 2, 2]).buffer(0, &packed))
        .buffer(1, &groups)
        .buffer(2, &groups)
        .buffer(3, &input.bytes(Format::Half, SIDE * SIDE))
        .buffer(4, &vec![0u16; SIDE * SIDE]);
    Product {
        name: "4_bit_product",
        cuda: None,
        library: "mlx/mlx",
        entry: "affine_qmm_t_float16_t_gs_64_b_4_alN_true_batch_0",
        launch: (5..8).fold(launch, |launch, slot| launch.buffer(slot, &[N])),
        output: (4, Format::Half),
        answer: product(input, weight),
    }
}

fn attention() -> Product {
    const HEADS: u32 = 16;
    const WIDTH: usize = 64;
    const SCALE: f32 = 0.125;
    let [queries, keys, values] = [4, 5, 6].map(Numbers::new);
    let row = |query: usize| {
        let score =
            |key: usize| (0..WIDTH).map(|i| queries.at(query * WIDTH + i) * keys.at(key * WIDTH + i)).sum::<f64>();
        let weights: Vec<f64> = (0..SIDE).map(|key| (score(key) * f64::from(SCALE)).exp()).collect();
        let total: f64 = weights.iter().sum();
        let mean = |i: usize| (0..SIDE).map(|key| weights[key] * values.at(key * WIDTH + i)).sum::<f64>() / total;
        (query * WIDTH, (0..WIDTH).map(mean).collect())
    };
    let (count, width) = (HEADS as usize * SIDE * WIDTH, WIDTH as u32);
    let sizes = [1, HEADS, width, N, N, 1, SCALE.to_bits(), N / 32, N / 32, N / 32, N / 32, 0, 0, 0];
    let strides = wide(&[HEADS * N * width, N * width, width]).repeat(4);
    let launch = (Launch::new(Grid::Threadgroups([N / 32, HEADS, 1]), [32, 4, 1]))
        .buffer(0, &queries.bytes(Format::Half, count))
        .buffer(1, &keys.bytes(Format::Half, count))
        .buffer(2, &values.bytes(Format::Half, count))
        .buffer(3, &vec![0u16; count])
        .buffer(4, &[&sizes[..], &strides].concat());
    Product {
        name: "attention",
        cuda: Some("attention"),
        library: "mlx/mlx",
        entry: "steel_attention_float16_bq32_bk32_bd64_bv64_wm4_wn1_maskfloat16",
        launch: with_flags(launch, &[(200, true), (201, true), (300, false), (301, false), (302, false), (303, false)]),
        output: (3, Format::Half),
        answer: ROWS.map(row).into(),
    }
}
