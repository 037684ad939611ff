//! Pure functions that stay functions give the interpreter's results. `M2V_SEEDS` chooses the generated programs.

use m2v_core::{Api, ConstantValue, Library, Options, Shader};
use m2v_tests::{Launch, Random, Variant, device, metal, options, run_shader, translate};
use m2v_verify::oracle::{self, Verdict};
use rspirv::dr;

use crate::generated::seeds;
use crate::interpret;

const THREADS: u32 = 8;

/// `rung0` to `rung{top}`, each of which calls the one below four times.
fn ladder(top: usize) -> String {
    let rung = |n: usize| {
        format!("uint rung{}(uint x) {{ return r(r(r(r(x + 1) + 2) + 3) + 4); }}", n + 1)
            .replace("r(", &format!("rung{n}("))
    };
    let lowest =
        "uint rung0(uint x) { uint y = x * 2654435761u + 12345; if (y & 16) return y >> 7 ^ x; return y + (x << 3); }";
    (0..top).fold(lowest.to_owned(), |text, n| text + "\n" + &rung(n))
}

/// A kernel that seems large enough to share its functions. The call that makes it so is dead, which spares the driver.
fn seeming_large(items: &str, body: &str) -> String {
    let source = format!(
        "{}\n{items}
         kernel void test(device uint *out, uint id [[thread_position_in_grid]]) {{
             device uint *own = out + 8 * id;
             uint never = 0;
             if (never) own[0] = rung8(id);
             {body}
         }}",
        ladder(8)
    );
    metal::air(&source, "test")
}

fn function_count(shader: &Shader) -> usize {
    dr::load_words(&shader.words).unwrap().functions.len()
}

/// Gives how many functions the module has.
#[track_caller]
fn assert_agrees(air: &str, options: &Options, seed: u64) -> usize {
    let words = Random::new(seed).many(8 * THREADS as usize, |random| random.bits() as u32);
    let mut launch = Launch::line(THREADS, THREADS).buffer(0, &words);
    if air.contains("air.function_constants") {
        launch = launch.constant(0, ConstantValue::Integer(41));
    }
    let expected = interpret(air.as_bytes(), "test", &launch).unwrap();
    assert!(expected.buffers[&0].written().all(|element| element.is_tight()), "seed {seed} proves nothing");
    let mut options = options.clone();
    if options.api == Api::Wgpu {
        launch.fix(&mut options);
    }
    let shader = translate(air, &options).shader;
    if let Some(found) = run_shader(&shader, &launch) {
        expected.compare(&found.buffers).unwrap_or_else(|mismatch| panic!("seed {seed}: {mismatch}"));
    }
    function_count(&shader)
}

/// The arguments that each generated function takes, in every way that a value can be passed.
const PARAMETERS: &str = "ulong w, half h, short3 v, bool flag, Big copy, thread const Big &in, thread Big &both, \
    thread uint &word, constant Big &fixed";

const TYPES: &str = "struct Big { uint limbs[3]; ushort tail; uchar last; };
    struct Odd { uchar bytes[7]; };
    constant Big FIRST = {{7, 11, 13}, 17, 19};
    constant Big SECOND[2] = {{{1, 2, 3}, 4, 5}, {{9, 8, 7}, 6, 5}};
    constant uint TABLE[4] = {3, 5, 8, 13};
    constant uint setting [[function_constant(0)]];
    constant uint derived = setting * 3;";

struct Writer {
    random: Random,
    /// How many functions there are so far, which are `f0`, `f1` and so on.
    functions: usize,
}

impl Writer {
    fn place(&mut self) -> String {
        let big = self.random.pick(&["copy", "both", "local"]);
        match self.random.below(8) {
            0 => "word".to_owned(),
            1 => format!("{big}.{}", self.random.pick(&["tail", "last"])),
            2 => format!("{big}.limbs[word % 3]"),
            3 => format!("odd.bytes[{}]", self.random.pick(&["0", "6", "word % 7"])),
            4 => self.random.pick(&["w", "v.y"]).to_owned(),
            _ => format!("{big}.limbs[{}]", self.random.below(3)),
        }
    }

    fn value(&mut self, depth: usize) -> String {
        const OTHERS: [&str; 11] = [
            "in.limbs[1]",
            "in.limbs[word % 3]",
            "in.last",
            "fixed.limbs[word % 3]",
            "TABLE[word & 3]",
            "setting",
            "derived",
            "as_type<ushort>(h)",
            "v.z",
            "flag",
            "w / (word | 1) >> 9",
        ];
        match self.random.below(if depth == 0 { 2 } else { 5 }) {
            0 => format!("uint({})", self.place()),
            1 => format!("uint({})", self.random.pick(&OTHERS)),
            _ => format!(
                "({} {} {})",
                self.value(depth - 1),
                self.random.pick(&["+", "^", "* 3 +"]),
                self.value(depth - 1)
            ),
        }
    }

    /// The references often overlap.
    fn call(&mut self) -> String {
        let [copy, from] = [(); 2].map(|()| self.random.pick(&["copy", "in", "both", "local"]));
        let both = self.random.pick(&["copy", "both", "local"]);
        let word = self.random.pick(&["word", "both.limbs[1]", "local.limbs[0]", "local.limbs[word % 3]"]);
        let fixed = self.random.pick(&["fixed", "fixed", "FIRST", "SECOND[1]"]);
        let (function, number) = (self.random.below(self.functions), self.value(1));
        format!("f{function}(w * 5, half({number} & 63), v.yzx, !flag, {copy}, {from}, {both}, {word}, {fixed})")
    }

    fn statement(&mut self, calls: &mut usize) -> String {
        match self.random.below(8) {
            0..3 if self.functions > 0 && *calls < 2 => {
                *calls += 1;
                format!(
                    "{{ Big result = {}; local.limbs[2] += result.limbs[0] ^ result.limbs[2] ^ result.last; }}",
                    self.call()
                )
            }
            3 => format!("if ({} & 1) {{ {} }}", self.value(1), self.statement(calls)),
            4 => format!("if (({} & 7) == 0) return {};", self.value(0), self.random.pick(&["copy", "in", "local"])),
            5 => {
                format!("for (uint i = 0, n = {} & 3; i < n; i++) local.limbs[i] += {};", self.value(0), self.value(1))
            }
            _ => format!("{} ^= {};", self.place(), self.value(2)),
        }
    }

    fn function(&mut self) -> String {
        let mut calls = 0;
        let statements: Vec<String> = (0..6).map(|_| self.statement(&mut calls)).collect();
        self.functions += 1;
        format!(
            "Big f{}({PARAMETERS}) {{
                 Big local = in; Odd odd = {{{{1, 2, 3, 4, 5, 6, 7}}}};
                 {}
                 local.limbs[0] += copy.limbs[1] + odd.bytes[6] + uint(w >> 20) + v.y;
                 return local;
             }}\n",
            self.functions - 1,
            statements.join("\n")
        )
    }
}

#[test]
fn generated_helpers_agree_with_the_interpreter() {
    for seed in seeds() {
        let mut writer = Writer { random: Random::new(seed), functions: 0 };
        let items = (0..3).fold(TYPES.to_owned(), |items, _| items + &writer.function());
        let call = |big: &str| {
            format!(
                "f2(as_type<ulong>(uint2(own[3], own[4])), half(id), short3(id, -2, 3), id & 1, a, a, {big}, word, FIRST)"
            )
        };
        let body = format!(
            "Big a = {{{{own[0], own[1], own[2]}}, 300, 200}}, b = {{{{id, 5, 6}}, 7, 8}};
             uint word = own[5];
             Big first = {}; Big second = {};
             for (uint i = 0; i < 3; i++) {{ own[i] = a.limbs[i] + 3 * b.limbs[i]; own[3 + i] = first.limbs[i] + 3 * second.limbs[i]; }}
             own[6] = word; own[7] = a.tail + 3 * a.last + 5 * b.tail + 7 * b.last + 9 * first.last + 11 * second.tail;",
            call("a"),
            call("b")
        );
        let variants = [&Variant::ALL[..], &Variant::WGPU].concat();
        let variant = variants[seed as usize % variants.len()];
        let functions = assert_agrees(&seeming_large(&items, &body), &variant.options(), seed);
        assert!(functions > 2, "seed {seed} shares nothing");
    }
}

fn climbing(top: usize) -> String {
    let kernel = format!(
        "kernel void test(device uint *out, uint id [[thread_position_in_grid]]) {{ out[id] = rung{top}(out[id]); }}"
    );
    metal::air(&(ladder(top) + &kernel), "test")
}

#[test]
fn a_module_grows_with_its_source_and_not_with_its_calls() {
    let shader = translate(climbing(20), &Options::default()).shader;
    assert!(shader.words.len() < 5000, "{}", shader.words.len());
}

#[test]
fn a_small_kernel_shares_nothing() {
    assert_eq!(assert_agrees(&climbing(3), &Options::default(), 0), 1);
}

/// Its calls take more turns than `verify` allows a loop.
#[test]
fn verify_checks_a_kernel_of_many_calls() {
    let Some(device) = device() else { return };
    let air = climbing(6);
    let verdict = oracle::verify(device, &Library::parse(air.as_bytes()).unwrap(), 0, &Options::default(), 0);
    assert!(matches!(verdict, Ok(Verdict::Agree(_))), "{verdict:?}");
}

/// A variable's address is made up, so the call would lose which variable it is.
#[test]
fn a_pointer_that_passes_through_a_function_as_a_number_keeps_its_root() {
    let items = "ulong rounded(ulong address) { return (address + (rung2(uint(address) & 0) & 0) + 3) & ~3ul; }";
    let body = "uint words[4] = {id, 2, 3, 4};
        own[1] = *(thread uint *)rounded(ulong(&words[own[0] & 3])) + *(thread uint *)rounded(ulong(&words[0]));";
    let kernel = format!(
        "kernel void test(device uint *out, uint id [[thread_position_in_grid]]) {{ device uint *own = out + 8 * id; uint never = 0; if (never) own[0] = rung6(id); {body} }}"
    );
    assert_eq!(assert_agrees(&metal::air(&(ladder(6) + items + &kernel), "test"), &Options::default(), 0), 1);
}

#[test]
fn a_helper_may_stand_between_simd_operations_and_barriers() {
    let body = "threadgroup uint tile[8];
        tile[id] = rung2(simd_sum(own[0]));
        threadgroup_barrier(mem_flags::mem_threadgroup);
        if (id & 1) own[1] = simd_shuffle_xor(rung2(tile[7 - id] + id), 2);";
    for variant in Variant::TIERS {
        assert!(assert_agrees(&seeming_large("", body), &variant.options(), 0) > 1);
    }
}

#[test]
fn many_copies_of_a_long_expansion_share_one() {
    let each = |pattern: &str| (0..32).map(|n| pattern.replace('#', &n.to_string())).collect::<String>();
    let source = format!(
        "kernel void test(device uint *out, uint id [[thread_position_in_grid]]) {{
             device uint *own = out + 8 * id;
             float x = float(own[0] & 255) / 256, waves = 0, powers = 0;
             long n = as_type<long>(uint2(own[1], own[2])), d = long(own[3] | 1) << (own[4] & 15), sum = 0;
             {}
             ((device float *)own)[0] = waves; ((device float *)own)[1] = powers; own[2] = uint(sum); own[3] = uint(sum >> 32);
         }}",
        each(
            "waves += 4 + precise::sin(x + #) + 2 * precise::cos(x + #); powers += precise::pow(x + # + 1, x);
             sum = sum * 3 + (n + #) / d + 5 * ((n + #) % d);"
        )
    );
    let air = metal::air(&source, "test");
    for variant in [Variant::Default, Variant::Wgpu] {
        assert_eq!(assert_agrees(&air, &variant.options(), 0), 4);
    }
}

#[test]
fn vertex_and_fragment_functions_have_helpers_too() {
    let Some(device) = device() else { return };
    let source = ladder(8)
        + "float shade(uint x) { return precise::sqrt(float(rung2(x) & 1023)); }
           struct Out { float4 position [[position]]; uint seed; float level; };
           vertex Out corner(uint id [[vertex_id]], const device uint *seeds) {
               uint never = 0;
               return { float4(0, 0, 0, 1), never ? rung8(id) : seeds[id], shade(id) + shade(seeds[id]) };
           }
           fragment float4 pixel(Out in [[stage_in]]) {
               uint never = 0;
               return float4(shade(in.seed), shade(in.seed + 1), never ? rung8(in.seed) : 2, 1);
           }";
    for entry in ["corner", "pixel"] {
        let air = metal::air(&source, entry);
        for options in [Options::default(), Variant::Wgpu.options(), options(|options| options.debug_info = true)] {
            assert!(function_count(&translate(&air, &options).shader) > 1);
            let verdict = oracle::verify(device, &Library::parse(air.as_bytes()).unwrap(), 0, &options, 0);
            assert!(matches!(verdict, Ok(Verdict::Agree(_))), "{entry}: {verdict:?}");
        }
    }
}
