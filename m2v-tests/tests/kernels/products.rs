//! Matrix products whose operands are read from threadgroup memory, and those on the matrix units.

use m2v_core::reflect::MatrixComponent;
use m2v_core::{ErrorKind, Feature, Options, Simd, Translation, VulkanVersion};
use m2v_tests::float::Format;
use m2v_tests::{Case, Launch, Random, Variant, metal, options, translate, try_translate};
use rspirv::spirv::Op;

/// The side of the two square matrices, and the SIMD groups that multiply them. Each takes half of the rows.
const SIDE: usize = 32;
const GROUPS: usize = 2;

/// How a kernel gets one 8x8 operand.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fetch {
    Rows,
    Transposed,
    /// Element by element, at an address that the kernel computes in 16 bits.
    Elements,
    /// The same, from a tile whose columns are shuffled by the row.
    Swizzled,
    Device,
}

/// What happens between the loads and the products.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Meanwhile {
    Nothing,
    /// The cells that were loaded are overwritten.
    Overwrite,
    /// Odd lanes double their cells of the left operands.
    SomeLanesChange,
}

#[derive(Clone, Copy, Debug)]
struct Product {
    cell: &'static str,
    /// The type of the matrices that are multiplied.
    factor: &'static str,
    fetches: [Fetch; 2],
    /// The elements from one row of a tile to the next.
    stride: usize,
    /// How many blocks of columns a SIMD group has.
    columns: usize,
    /// How many terms a sum has, and whether only the host knows that.
    depth: usize,
    is_depth_given: bool,
    meanwhile: Meanwhile,
}

impl Product {
    const PLAIN: Self = Self {
        cell: "float",
        factor: "float",
        fetches: [Fetch::Rows; 2],
        stride: SIDE,
        columns: 2,
        depth: 16,
        is_depth_given: false,
        meanwhile: Meanwhile::Nothing,
    };

    fn random(random: &mut Random) -> Self {
        use Fetch::*;
        let cell = random.pick(&["float", "half", "bfloat"]);
        let fetches = [(); 2].map(|()| random.pick(&[Rows, Rows, Transposed, Elements, Elements, Swizzled, Device]));
        let can_widen = fetches.iter().all(|fetch| matches!(fetch, Elements | Swizzled));
        Self {
            cell,
            factor: if can_widen { "float" } else { cell },
            fetches,
            stride: SIDE + random.pick(&[0, 1, 2, 4, 8]),
            columns: 1 + random.below(4),
            depth: 8 + 8 * random.below(4),
            is_depth_given: random.below(3) == 0,
            meanwhile: random.pick(&[
                Meanwhile::Nothing,
                Meanwhile::Nothing,
                Meanwhile::Overwrite,
                Meanwhile::SomeLanesChange,
            ]),
        }
    }

    /// Where an element lies in the tile of one operand.
    fn place(self, side: usize, row: &str, column: &str) -> String {
        let stride = self.stride;
        match self.fetches[side] {
            Fetch::Transposed => format!("({column}) * {stride} + ({row})"),
            Fetch::Swizzled => format!("({row}) * {stride} + (({column}) ^ (({row}) & 7))"),
            _ => format!("({row}) * {stride} + ({column})"),
        }
    }

    fn fetch(self, side: usize, matrix: &str, row: &str, column: &str) -> String {
        let (start, stride) = (self.place(side, row, column), self.stride);
        match self.fetches[side] {
            Fetch::Rows => format!("simdgroup_load({matrix}, tile{side} + {start}, {stride});"),
            Fetch::Transposed => format!("simdgroup_load({matrix}, tile{side} + {start}, {stride}, 0, true);"),
            Fetch::Device => format!("simdgroup_load({matrix}, in{side} + ({row}) * {SIDE} + {column}, {SIDE});"),
            Fetch::Elements | Fetch::Swizzled => {
                let own = self.place(side, &format!("{row} + y"), &format!("{column} + x + e"));
                format!("for (short e = 0; e < 2; e++) {matrix}.thread_elements()[e] = tile{side}[{own}];")
            }
        }
    }

    fn air(self) -> String {
        let Self { cell, factor, stride, columns, .. } = self;
        let depth = if self.is_depth_given { "depth".to_owned() } else { self.depth.to_string() };
        let [left_place, right_place] = [0, 1].map(|side| self.place(side, "i / 32", "i % 32"));
        let left = self.fetch(0, "a[i]", "16 * group + 8 * i", "k");
        let right = self.fetch(1, "b[j]", "k", "8 * j");
        let meanwhile = match self.meanwhile {
            Meanwhile::Nothing => String::new(),
            Meanwhile::Overwrite => format!(
                "threadgroup_barrier(mem_flags::mem_threadgroup);
                 for (int i = id; i < 256; i += 64) tile0[{}] = tile1[{}] = {cell}(9);",
                self.place(0, "i / 8", "k + i % 8"),
                self.place(1, "k + i % 8", "i / 8"),
            ),
            Meanwhile::SomeLanesChange => format!(
                "if (lane & 1) for (int i = 0; i < 2; i++) for (int e = 0; e < 2; e++) a[i].thread_elements()[e] *= {factor}(2);"
            ),
        };
        let source = format!(
            "kernel void test(const device {cell}* in0, const device {cell}* in1, device float* out, constant int& depth,
                              uint id [[thread_index_in_threadgroup]], ushort lane [[thread_index_in_simdgroup]],
                              ushort group [[simdgroup_index_in_threadgroup]]) {{
                threadgroup {cell} tile0[32 * {stride}], tile1[32 * {stride}];
                for (int i = id; i < 1024; i += 64) {{ tile0[{left_place}] = in0[i]; tile1[{right_place}] = in1[i]; }}
                threadgroup_barrier(mem_flags::mem_threadgroup);
                short y = (lane / 4 & 4) + lane / 2 % 4, x = (lane / 4 & 2) * 2 + lane % 2 * 2;
                simdgroup_matrix<{factor}, 8, 8> a[2], b[{columns}];
                simdgroup_float8x8 c[2][{columns}];
                for (int i = 0; i < 2; i++) for (int j = 0; j < {columns}; j++) c[i][j] = simdgroup_float8x8(1);
                for (int k = 0; k < {depth}; k += 8) {{
                    for (int i = 0; i < 2; i++) {{ {left} }}
                    for (int j = 0; j < {columns}; j++) {{ {right} }}
                    {meanwhile}
                    for (int i = 0; i < 2; i++) for (int j = 0; j < {columns}; j++)
                        simdgroup_multiply_accumulate(c[i][j], a[i], b[j], c[i][j]);
                }}
                for (int i = 0; i < 2; i++) for (int j = 0; j < {columns}; j++)
                    simdgroup_store(c[i][j], out + (16 * group + 8 * i) * {0} + 8 * j, {0});
            }}",
            8 * columns
        );
        metal::air(&source, "test")
    }

    fn case(self, random: &mut Random) -> Case {
        let [left, right] = [(); 2].map(|()| random.many(SIDE * SIDE, |random| random.range(-4..5) as f64));
        let format = match self.cell {
            "half" => Format::Half,
            "bfloat" => Format::Bfloat,
            _ => Format::Float,
        };
        let width = 8 * self.columns;
        let cell = |index: usize| {
            let (row, column) = (index / width, index % width);
            // An odd lane holds the second and the fourth pair of a row.
            let scale = |k: usize| if self.meanwhile == Meanwhile::SomeLanesChange && k & 2 != 0 { 2.0 } else { 1.0 };
            let sum: f64 = (0..self.depth).map(|k| scale(k) * left[row * SIDE + k] * right[k * SIDE + column]).sum();
            sum as f32 + f32::from(row % 8 == column % 8)
        };
        let threads = 32 * GROUPS as u32;
        let launch = (Launch::line(threads, threads).buffer(0, &format.to_bytes(&left)))
            .buffer(1, &format.to_bytes(&right))
            .buffer(3, &[self.depth as u32]);
        Case::new(self.air(), launch).expect(2, &(0..SIDE * width).map(cell).collect::<Vec<_>>())
    }

    fn translate(self, change: impl FnOnce(&mut Options)) -> Translation {
        translate(self.air(), &options(change))
    }

    /// How many shuffles its native form has.
    fn shuffles(self) -> usize {
        count(&self.translate(|options| options.simd = Simd::Native).shader.words, Op::GroupNonUniformShuffle)
    }
}

fn count(words: &[u32], op: Op) -> usize {
    let starts = std::iter::successors(Some(5), |&at| words.get(at).map(|first| at + (first >> 16) as usize));
    starts.filter(|&at| words.get(at).is_some_and(|first| first & 0xffff == op as u32)).count()
}

#[test]
fn generated_products_give_their_sums() {
    let random = &mut Random::new(1);
    for _ in 0..24 {
        let product = Product::random(random);
        println!("{product:?}");
        product.case(random).check_in(&[Variant::Default]);
    }
}

#[test]
fn tiles_are_read_under_every_tier() {
    let fetches = [Fetch::Elements, Fetch::Transposed];
    Product { cell: "half", factor: "half", fetches, ..Product::PLAIN }
        .case(&mut Random::new(2))
        .check_in(&Variant::ALL);
}

#[test]
fn only_operands_that_still_lie_in_a_tile_need_no_shuffles() {
    let plain = Product::PLAIN;
    assert_eq!(plain.shuffles(), 0);
    assert_eq!(Product { fetches: [Fetch::Elements, Fetch::Transposed], ..plain }.shuffles(), 0);
    assert_eq!(Product { is_depth_given: true, ..plain }.shuffles(), 0);
    // A row of floats takes 8 shuffles, and two columns 16.
    assert_eq!(Product { fetches: [Fetch::Swizzled, Fetch::Rows], ..plain }.shuffles(), 8);
    assert_eq!(Product { fetches: [Fetch::Rows, Fetch::Device], ..plain }.shuffles(), 16);
    assert_eq!(Product { meanwhile: Meanwhile::SomeLanesChange, ..plain }.shuffles(), 8);
    assert_eq!(Product { meanwhile: Meanwhile::Overwrite, ..plain }.shuffles(), 24);
}

#[test]
fn a_matrix_that_outlives_its_tile_keeps_its_cells() {
    let source = "kernel void test(device float* out, uint lane [[thread_index_in_simdgroup]], constant int& trips) {
        threadgroup float tile[64];
        tile[lane] = tile[lane + 32] = 1;
        simdgroup_barrier(mem_flags::mem_threadgroup);
        simdgroup_float8x8 kept, sum(0);
        simdgroup_load(kept, tile);
        for (int trip = 0; trip < trips; trip++) {
            simdgroup_multiply_accumulate(sum, kept, kept, sum);
            tile[lane] = tile[lane + 32] = 5;
        }
        simdgroup_store(sum, out);
    }";
    Case::new(metal::air(source, "test"), Launch::line(32, 32).buffer(1, &[3u32])).expect(0, &[24f32; 64]).check();
}

#[test]
fn units_take_up_to_eight_products_at_once_and_never_floats() {
    let on_units =
        |cell| Product { cell, factor: cell, ..Product::PLAIN }.translate(|options| options.matrix_units = true);
    // Each has one more instruction, which tests the layout.
    for (cell, component, instructions) in
        [("half", MatrixComponent::Float16, 2), ("bfloat", MatrixComponent::BFloat16, 1)]
    {
        let form = on_units(cell).matrix.unwrap();
        assert_eq!(count(&form.words, Op::CooperativeMatrixMulAddKHR), instructions + 1);
        assert!(form.reflection.requires.matrix_shapes.iter().any(|shape| shape.factors == component));
        assert!(form.reflection.requires.features.contains(&Feature::CooperativeMatrix));
    }
    assert!(on_units("float").matrix.is_none());
}

#[test]
fn the_options_decide_where_the_form_with_units_stands() {
    let halves = Product { cell: "half", factor: "half", ..Product::PLAIN };
    // Which of the modules have units.
    let parts = |change: &dyn Fn(&mut Options)| -> Vec<bool> {
        let translation = halves.translate(|options| {
            options.matrix_units = true;
            change(options);
        });
        translation.parts().iter().map(|(_, shader)| !shader.reflection.requires.matrix_shapes.is_empty()).collect()
    };
    assert_eq!(parts(&|_| {}), [false, false, true]);
    assert_eq!(parts(&|options| options.simd = Simd::Native), [true]);
    assert_eq!(parts(&|options| options.simd = Simd::Emulated), [false]);
    assert_eq!(parts(&|options| options.matrix_units = false), [false, false]);
    assert_eq!(parts(&|options| options.without = vec![Feature::CooperativeMatrix]), [false, false]);
    assert_eq!(parts(&|options| options.without = vec![Feature::WorkgroupMemoryExplicitLayout]), [false, false, true]);

    let too_old = options(|options| (options.matrix_units, options.vulkan) = (true, VulkanVersion::V1_1));
    assert_eq!(try_translate(halves.air(), &too_old).unwrap_err().kind(), ErrorKind::Options);
}
