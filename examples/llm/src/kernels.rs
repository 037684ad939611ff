//! MLX's kernels, and how MLX's own host calls them.

use std::str::FromStr;

use example_host::Result;
use m2v_host::{Buffer, Encoder, Needs, Specialization};

use crate::config::Config;
use crate::shaders::{LIBRARIES, Shader};

/// The widest row that the plain norm takes. A wider one needs the kernel with a loop.
const WIDEST_PLAIN_NORM: u32 = 4096;
/// The attention kernel counts on exactly this many threads.
const LARGEST_THREADGROUP: [u32; 3] = [1024, 1, 1];
const ELEMENTWISE: [u32; 3] = [256, 1, 1];

#[derive(Clone, Copy, PartialEq)]
pub enum Dtype {
    F32,
    F16,
    BF16,
}

impl Dtype {
    const ALL: [Self; 3] = [Self::F32, Self::F16, Self::BF16];

    pub fn bytes(self) -> u64 {
        if self == Self::F32 { 4 } else { 2 }
    }

    fn name(self) -> &'static str {
        ["float32", "float16", "bfloat16"][self as usize]
    }
}

impl FromStr for Dtype {
    type Err = Box<dyn std::error::Error + Send + Sync>;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "f32" | "float32" => Ok(Self::F32),
            "bf16" | "bfloat" | "bfloat16" => Ok(Self::BF16),
            _ => Err("--dtype takes f32 or bf16".into()),
        }
    }
}

/// Rows of numbers, one after the other.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub buffer: Buffer,
    pub rows: u32,
    pub columns: u32,
}

/// One shape of the product of a matrix and a vector.
#[derive(Clone, Copy)]
struct Gemv {
    /// Without and with a vector to add.
    shaders: [&'static Shader; 2],
    rows_per_group: u32,
    threadgroup: [u32; 3],
}

pub struct Mlx {
    pub dtype: Dtype,
    /// From each [`Dtype`].
    convert: [&'static Shader; 3],
    widen: &'static Shader,
    norm: &'static Shader,
    /// The one in use comes first.
    gemv: [Gemv; 2],
    rope: (&'static Shader, Specialization),
    attention: (&'static Shader, Specialization),
    sigmoid: &'static Shader,
    multiply: &'static Shader,
    add: &'static Shader,
    argmax: &'static Shader,
    most_bound_bytes: u64,
}

fn find(name: String) -> &'static Shader {
    LIBRARIES[0].find(&name).unwrap_or_else(|| panic!("the `entries` of Cargo.toml lack {name}"))
}

impl Mlx {
    pub fn new(config: &Config, dtype: Dtype) -> Result<Self> {
        let t = dtype.name();
        let gemv = |shape, rows_per_group, threadgroup| {
            let shaders = [0, 1].map(|adds| find(format!("gemv_{t}_{shape}_tn4_nc0_axpby{adds}")));
            Gemv { shaders, rows_per_group, threadgroup }
        };
        let size = config.head_size();
        let metal_type = if dtype == Dtype::F32 { "float" } else { "bfloat16_t" };
        let attention = LIBRARIES[0].find(&format!("sdpa_vector_{metal_type}_{size}_{size}"));
        let attention = attention.ok_or(format!("the model has heads of {size}, and only 64, 96 and 128 run here"))?;
        let plain = ["has_mask", "query_transposed", "do_causal", "bool_mask", "float_mask", "has_sinks"];
        let plain = plain.into_iter().fold(Specialization::new(), |constants, name| constants.constant(name, false));
        let rotation = Specialization::new().constant("forward", true).constant("traditional", config.rope_interleaved);
        Ok(Self {
            dtype,
            convert: Dtype::ALL.map(|from| find(format!("v_copy{}{t}", from.name()))),
            widen: find(format!("v_copy{t}float32")),
            norm: find(format!("rms{}{t}", if config.hidden_size > WIDEST_PLAIN_NORM { "_looped" } else { "" })),
            gemv: [gemv("bm4_bn1_sm1_sn32_tm1", 4, [32, 1, 4]), gemv("bm1_bn1_sm8_sn4_tm4", 32, [32, 1, 1])],
            rope: (find(format!("rope_single_freqs_{t}")), rotation),
            attention: (attention, plain),
            sigmoid: find(format!("v_Sigmoid{t}{t}")),
            multiply: find(format!("vv_Multiply{t}")),
            add: find(format!("vv_Add{t}")),
            argmax: find(format!("argmax_{t}")),
            most_bound_bytes: 0,
        })
    }

    pub fn shaders(&self) -> impl Iterator<Item = &'static Shader> {
        let single =
            [self.widen, self.norm, self.rope.0, self.attention.0, self.sigmoid, self.multiply, self.add, self.argmax];
        single.into_iter().chain(self.convert).chain(self.gemv.into_iter().flat_map(|gemv| gemv.shaders))
    }

    /// A GPU does best with a SIMD group for each row. Where those are emulated, fewer shuffles matter more.
    pub fn suit(&mut self, needs: &Needs) -> Result<()> {
        if !needs.form(self.gemv[0].shaders[0])?.is_native() {
            self.gemv.reverse();
        }
        self.most_bound_bytes = needs.support().limits["maxStorageBufferRange"].min(1 << 30) as u64;
        Ok(())
    }

    /// These numbers of a buffer.
    pub fn numbers(&self, buffer: Buffer, first: u64, count: u64) -> Buffer {
        buffer.slice(first * self.dtype.bytes()..(first + count) * self.dtype.bytes())
    }

    pub fn rows(&self, matrix: Matrix, first: u32, count: u32) -> Buffer {
        let columns = u64::from(matrix.columns);
        self.numbers(matrix.buffer, u64::from(first) * columns, u64::from(count) * columns)
    }

    fn count(&self, buffer: Buffer) -> u32 {
        (buffer.len() / self.dtype.bytes()) as u32
    }

    /// The last buffer is the result, and `count` is how many numbers it gets.
    fn elementwise(encoder: &mut Encoder, shader: &'static Shader, buffers: &[Buffer], count: u32) -> Result<()> {
        let mut call = encoder.kernel(shader, ())?;
        for (buffer, index) in buffers.iter().zip(0..) {
            call.buffer(index, buffer, 0);
        }
        Ok(call.dispatch_threads([count, 1, 1], ELEMENTWISE)?)
    }

    pub fn convert(&self, encoder: &mut Encoder, from: Dtype, x: Buffer, out: Buffer) -> Result<()> {
        Self::elementwise(encoder, self.convert[from as usize], &[x, out], self.count(out))
    }

    pub fn widen(&self, encoder: &mut Encoder, x: Buffer, out: Buffer) -> Result<()> {
        Self::elementwise(encoder, self.widen, &[x, out], self.count(x))
    }

    pub fn sigmoid(&self, encoder: &mut Encoder, x: Buffer, out: Buffer) -> Result<()> {
        Self::elementwise(encoder, self.sigmoid, &[x, out], self.count(out))
    }

    pub fn multiply(&self, encoder: &mut Encoder, x: Buffer, y: Buffer, out: Buffer) -> Result<()> {
        Self::elementwise(encoder, self.multiply, &[x, y, out], self.count(out))
    }

    pub fn add(&self, encoder: &mut Encoder, x: Buffer, y: Buffer, out: Buffer) -> Result<()> {
        Self::elementwise(encoder, self.add, &[x, y, out], self.count(out))
    }

    pub fn norm(&self, encoder: &mut Encoder, x: Buffer, weight: Buffer, epsilon: f32, out: Buffer) -> Result<()> {
        let width = self.count(x);
        let threads = width.min(WIDEST_PLAIN_NORM).div_ceil(4).next_multiple_of(32);
        let mut call = encoder.kernel(self.norm, ())?;
        call.buffer(0, x, 0)
            .buffer(1, weight, 0)
            .buffer(2, out, 0)
            .bytes(3, &epsilon)
            .bytes(4, &width)
            .bytes(5, &1_u32);
        Ok(call.dispatch_threadgroups([1, 1, 1], [threads, 1, 1])?)
    }

    /// `out = matrix * x + addend`.
    pub fn gemv(
        &self,
        encoder: &mut Encoder,
        matrix: Matrix,
        x: Buffer,
        addend: Option<Buffer>,
        out: Buffer,
    ) -> Result<()> {
        let Gemv { shaders, rows_per_group, threadgroup } = self.gemv[0];
        let mut call = encoder.kernel(shaders[usize::from(addend.is_some())], ())?;
        call.buffer(1, x, 0).bytes(4, &matrix.columns).bytes(6, &matrix.columns).bytes(7, &1_f32).bytes(8, &1_f32);
        call.bytes(11, &0_i64).bytes(12, &0_i64).bytes(13, &0_i64).bytes(14, &1_i32);
        // A large matrix may pass what one binding can reach, or what one dispatch can count.
        let fitting = self.most_bound_bytes / 2 / (u64::from(matrix.columns) * self.dtype.bytes());
        let parts = matrix.rows.div_ceil(fitting.clamp(8, 1 << 17) as u32);
        for part in 0..parts {
            let [first, end] =
                [part, part + 1].map(|part| (u64::from(matrix.rows) * u64::from(part) / u64::from(parts)) as u32);
            let rows = end - first;
            let part_of = |vector| self.numbers(vector, first.into(), rows.into());
            if let Some(addend) = addend {
                call.buffer(2, part_of(addend), 0);
            }
            call.buffer(0, self.rows(matrix, first, rows), 0).buffer(3, part_of(out), 0).bytes(5, &rows);
            call.dispatch_threadgroups([rows.div_ceil(rows_per_group), 1, 1], threadgroup)?;
        }
        Ok(())
    }

    /// Turns each head of `x` for its position. `periods` has an `f32` for each pair of a head's numbers.
    pub fn rope(&self, encoder: &mut Encoder, x: Buffer, periods: Buffer, position: u32, out: Buffer) -> Result<()> {
        let pairs = periods.len() as u32 / 4;
        let mut call = encoder.kernel(self.rope.0, &self.rope.1)?;
        call.buffer(0, x, 0).buffer(1, out, 0).bytes(2, &position).bytes(3, &1_f32).bytes(4, &i64::from(2 * pairs));
        call.buffer(10, periods, 0).bytes(11, &1_i64);
        Ok(call.dispatch_threads([pairs, self.count(x) / (2 * pairs), 1], [32, 4, 1])?)
    }

    /// The keys and the values have a row for each position.
    pub fn attention(
        &self,
        encoder: &mut Encoder,
        q: Buffer,
        [keys, values]: [Matrix; 2],
        head: u32,
        out: Buffer,
    ) -> Result<()> {
        let heads = self.count(q) / head;
        let [head_stride, row_stride] = [head, keys.columns].map(u64::from);
        let mut call = encoder.kernel(self.attention.0, &self.attention.1)?;
        call.buffer(0, q, 0).buffer(1, self.rows(keys, 0, keys.rows), 0).buffer(
            2,
            self.rows(values, 0, values.rows),
            0,
        );
        call.buffer(3, out, 0).bytes(4, &(heads * head / keys.columns)).bytes(5, &keys.rows);
        call.bytes(6, &head_stride).bytes(7, &row_stride).bytes(8, &head_stride).bytes(9, &row_stride);
        call.bytes(10, &(head as f32).sqrt().recip());
        Ok(call.dispatch_threadgroups([heads, 1, 1], LARGEST_THREADGROUP)?)
    }

    /// `out` gets one `u32`.
    pub fn argmax(&self, encoder: &mut Encoder, x: Buffer, out: Buffer) -> Result<()> {
        let mut call = encoder.kernel(self.argmax, ())?;
        call.buffer(0, x, 0).buffer(1, out, 0).bytes(2, &1_i32).bytes(3, &0_i64).bytes(4, &0_i64).bytes(5, &0_u64);
        call.bytes(6, &1_i64).bytes(7, &u64::from(self.count(x)));
        Ok(call.dispatch_threadgroups([1, 1, 1], LARGEST_THREADGROUP)?)
    }
}
