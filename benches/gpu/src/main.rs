//! Times translated shaders on a GPU, against their GLSL twins and PyTorch's CUDA kernels.
//!
//! It needs the corpus, `glslangValidator`, subgroups of 32, and for the CUDA column `python3` with PyTorch.
//! With the argument `source`, it instead times kernels from Metal source against those from Apple's build. With
//! `products`, it times products of halves with and without the matrix units. With `wgpu`, it times the kernels
//! through wgpu.

mod products;
mod twins;
mod wgpu;
mod workloads;

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use m2v_core::Shader;
use m2v_tests::{Pair, from_bytes};
use m2v_verify::device::{Device, Error, Launch, Settings, Timing};
use workloads::Kernel;

/// Each round makes a pipeline, and runs it over and over.
const ROUNDS: u32 = 3;
/// An idle GPU takes a moment to raise its clock.
const ROUND_LENGTH: Duration = Duration::from_millis(300);
/// A twin that is further off, over the whole output, does something else.
const MOST_DIFFERENCE: f64 = 1e-3;
/// Rounding a result to bfloat changes it by half of this.
const MOST_ERROR: f64 = 4e-3;

fn main() -> Result<(), Error> {
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("__GL_SHADER_DISK_CACHE", "0") };
    let device = Device::open(Settings::default())?;
    println!("{}\n", device.name());
    match std::env::args().nth(1).as_deref() {
        Some("wgpu") => wgpu::against_vulkan(&device),
        None => against_twins(&device),
        Some("source") => against_apples_build(&device),
        Some("products") => with_and_without_units(&device),
        Some(other) => panic!("the argument is `source`, `products` or `wgpu`, not `{other}`"),
    }
}

/// Checks that the two shaders give the kernel one result, and times them.
fn compare(device: &Device, kernel: &Kernel, shaders: [Shader; 2]) -> Result<[Medians; 2], Error> {
    let [first, second] = shaders.each_ref().map(|shader| device.run(shader, &kernel.launch));
    let [first, second] = [first?, second?].map(|outcome| from_bytes::<f32>(&outcome.buffers[&kernel.output]));
    assert_agree(kernel.twin.name, &first, &second);
    measure(shaders, |shader, repeats| device.profile(shader, &kernel.launch, repeats))
}

fn against_apples_build(device: &Device) -> Result<(), Error> {
    println!("| Kernel | From source, µs | From Apple's build, µs | Ratio |\n|---|---|---|---|");
    for (kernel, from_source) in workloads::from_source() {
        let [ours, apples] = compare(device, &kernel, [from_source, kernel.native.clone()])?.map(|medians| medians.run);
        println!("| `{}` | {ours:.1} | {apples:.1} | {:.2} |", kernel.twin.name, ours / apples);
    }
    Ok(())
}

fn with_and_without_units(device: &Device) -> Result<(), Error> {
    let cuda = cuda_times();
    println!("| Kernel | With units, µs | Without, µs | Ratio | CUDA, µs | Ratio |\n|---|---|---|---|---|---|");
    for products::Product { name, cuda: operation, library, entry, launch, output: (slot, format), answer } in
        products::all()
    {
        let forms = workloads::translate(workloads::library(library), entry, &launch);
        let shaders = [forms.matrix.expect("it has a form with units"), forms.native.unwrap_or(forms.shader)];
        for shader in &shaders {
            let result = &device.run(shader, &launch)?.buffers[&slot];
            for (start, right) in &answer {
                let found = format.from_bytes(&result[start * format.size()..][..right.len() * format.size()]);
                let error = difference(right.iter().copied().zip(found));
                assert!(error < MOST_ERROR, "{name} is off by {error} from {start} on");
            }
        }
        let [with, without] =
            measure(shaders, |shader, repeats| device.profile(shader, &launch, repeats))?.map(|medians| medians.run);
        let against = |other: &f64| format!("{other:.0} | {:.2}", with / other);
        let cuda = operation.and_then(|operation| cuda.get(operation)).map_or("|".to_owned(), against);
        println!("| `{name}` | {with:.0} | {} | {cuda} |", against(&without));
    }
    Ok(())
}

fn against_twins(device: &Device) -> Result<(), Error> {
    let cuda = cuda_times();
    println!(
        "| Shader | Time, µs | Twin, µs | Ratio | CUDA, µs | Ratio | Pipeline, ms | Twin's, ms | Ratio | Emulated, µs |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");

    for kernel in workloads::kernels() {
        let timings = compare(device, &kernel, [kernel.native.clone(), kernel.twin.compile(&kernel.native)])?;
        let emulated = kernel.emulated.as_ref().map(|shader| time(device, shader, &kernel.launch)).transpose()?;
        print_row(kernel.twin.name, timings, cuda.get(kernel.twin.name).copied(), emulated);
    }

    let (shadow, pair, draw) = workloads::shadows();
    let shaders = [pair.fragment.clone(), shadow.compile(&pair.fragment)];
    let paired = |fragment: &Shader| Pair { fragment: fragment.clone(), ..pair.clone() };
    let [ours, twin] = shaders.each_ref().map(|shader| device.draw(&[paired(shader).pass(&draw)]));
    let levels = |pixels: &[u8]| pixels.iter().map(|&level| f32::from(level)).collect::<Vec<_>>();
    assert_agree(shadow.name, &levels(&ours?.targets[0]), &levels(&twin?.targets[0]));
    print_row(
        shadow.name,
        measure(shaders, |shader, repeats| device.profile_draw(&paired(shader).pass(&draw), repeats))?,
        None,
        None,
    );
    Ok(())
}

fn assert_agree(name: &str, ours: &[f32], twin: &[f32]) {
    let difference = difference(ours.iter().zip(twin).map(|(&ours, &twin)| (ours.into(), twin.into())));
    assert!(difference < MOST_DIFFERENCE, "the two builds of {name} differ by {difference}");
}

/// The distance between two vectors, as a share of the first one's length.
fn difference(pairs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (apart, length) = pairs.fold((0.0, 0.0), |(apart, length), (x, y)| (apart + (x - y).powi(2), length + x * x));
    f64::sqrt(apart / length)
}

/// The medians, in microseconds: of the run, and of making the pipeline.
struct Medians {
    run: f64,
    pipeline: f64,
}

fn repeats_after(earlier: Timing) -> u32 {
    ROUND_LENGTH.div_duration_f64(earlier.run) as u32
}

/// The median time of one kernel, in microseconds.
fn time(device: &Device, shader: &Shader, launch: &Launch) -> Result<f64, Error> {
    let [medians] = measure([shader.clone()], |shader, repeats| device.profile(shader, launch, repeats))?;
    Ok(medians.run)
}

/// The shaders take turns.
fn measure<const N: usize>(
    mut shaders: [Shader; N],
    profile: impl Fn(&Shader, u32) -> Result<Timing, Error>,
) -> Result<[Medians; N], Error> {
    let mut timings = [const { Vec::new() }; N];
    let mut latest = profile(&shaders[0], 10)?;
    for _ in 0..ROUNDS {
        for (shader, timings) in shaders.iter_mut().zip(&mut timings) {
            // A larger bound on ids makes it a module that the driver has not cached.
            shader.words[3] += 1;
            latest = profile(shader, repeats_after(latest))?;
            timings.push(latest);
        }
    }
    Ok(timings.map(|timings| {
        let median = |part: fn(&Timing) -> Duration| {
            let mut times: Vec<Duration> = timings.iter().map(part).collect();
            times.sort_unstable();
            times[times.len() / 2].as_secs_f64() * 1e6
        };
        Medians { run: median(|timing| timing.run), pipeline: median(|timing| timing.pipeline) }
    }))
}

fn print_row(name: &str, [ours, twin]: [Medians; 2], cuda: Option<f64>, emulated: Option<f64>) {
    let against = |ours: f64, other: f64| format!("{other:.0} | {:.2}", ours / other);
    println!(
        "| `{name}` | {:.0} | {} | {} | {:.0} | {} | {} |",
        ours.run,
        against(ours.run, twin.run),
        cuda.map_or("|".to_owned(), |cuda| against(ours.run, cuda)),
        ours.pipeline / 1e3,
        against(ours.pipeline / 1e3, twin.pipeline / 1e3),
        emulated.map_or(String::new(), |time| format!("{time:.0}")),
    );
}

/// In microseconds, by name. Empty, with a note, where PyTorch has no CUDA.
fn cuda_times() -> BTreeMap<String, f64> {
    let output = Command::new("python3").args(["-c", include_str!("../cuda.py")]).output();
    let Some(output) = output.ok().filter(|output| output.status.success()) else {
        eprintln!("SKIPPED: the CUDA column, since python3 cannot run benches/gpu/cuda.py");
        return BTreeMap::new();
    };
    let parse = |line: &str| line.split_once(' ').and_then(|(name, time)| Some((name.to_owned(), time.parse().ok()?)));
    String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect()
}
