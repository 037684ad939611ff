//! Keeps each row of the table in `docs/features.md` true, by translating samples of it.

mod bindless;
mod kernels;
mod pipelines;
mod stages;
mod textures;

use std::collections::BTreeSet;
use std::fmt::Display;

use m2v_core::reflect::Requirements;
use m2v_core::{ErrorKind, Options};
use m2v_tests::{try_translate, wgpu};

const PAGE: &str = include_str!("../../../../docs/features.md");

/// A function that uses the feature of one row, and as little else as it can.
struct Sample {
    /// The row's first cell.
    row: &'static str,
    text: String,
    options: Options,
}

#[derive(Default)]
struct Samples(Vec<Sample>);

impl Samples {
    fn all() -> Self {
        let mut samples = Self::default();
        [bindless::add, kernels::add, pipelines::add, stages::add, textures::add]
            .iter()
            .for_each(|add| add(&mut samples));
        samples
    }

    /// Gives the sample's options, to change.
    fn add(&mut self, row: &'static str, function: impl Display) -> &mut Options {
        self.0.push(Sample { row, text: function.to_string(), options: Options::default() });
        &mut self.0.last_mut().unwrap().options
    }
}

struct Row<'a> {
    feature: &'a str,
    status: &'a str,
    /// What the third cell has between backticks.
    names: BTreeSet<&'a str>,
    on_wgpu: &'a str,
}

/// The rows below the head of the page's table, but for those in bold that name a group.
fn rows(page: &str) -> Vec<Row<'_>> {
    let lines = page.lines().filter(|line| line.starts_with('|')).skip(2).filter(|line| !line.starts_with("| **"));
    lines
        .map(|line| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
            ["", feature, status, names, on_wgpu, _, ""] => {
                Row { feature, status, names: names.split('`').skip(1).step_by(2).collect(), on_wgpu }
            }
            _ => panic!("this row has not five cells: {line}"),
        })
        .collect()
}

fn names(requires: &Requirements) -> BTreeSet<&str> {
    let features = requires.features.iter().map(|feature| feature.name());
    let properties = requires.properties.iter().map(|property| property.name());
    features.chain(properties).chain(requires.extensions.iter().map(String::as_str)).collect()
}

impl Row<'_> {
    /// What the sample does instead of what the row says.
    fn contradiction(&self, sample: &Sample) -> Option<String> {
        match try_translate(&sample.text, &sample.options) {
            Ok(translation) => {
                let needs = names(&translation.shader.reflection.requires);
                (self.status != "Supported" || needs != self.names)
                    .then(|| format!("it translates, and needs {needs:?}"))
            }
            Err(error) => {
                let is_named = !self.names.is_empty() && self.names.iter().all(|name| error.to_string().contains(name));
                let agrees = self.status == "Refused" && error.kind() == ErrorKind::Unsupported && is_named;
                (!agrees).then(|| format!("it fails as {}: {error}", error.kind().name()))
            }
        }
    }
}

/// What the column for wgpu must say of a row with these samples. It is empty if Vulkan refuses them too.
fn on_wgpu<'a>(samples: impl Iterator<Item = &'a Sample>) -> String {
    let mut features = BTreeSet::new();
    let (mut accepted, mut refused) = (false, false);
    for sample in samples {
        let Ok(plain) = try_translate(&sample.text, &sample.options) else { continue };
        let mut options = sample.options.clone();
        wgpu::choose(&plain.shader.reflection, &mut options);
        options.immediates = false;
        match try_translate(&sample.text, &options) {
            Ok(translation) => {
                accepted = true;
                let needs = translation.shader.reflection.wgpu.unwrap();
                features.extend(needs.features.iter().map(|feature| format!("`{}`", feature.name())));
            }
            Err(error) => {
                assert!(error.kind() != ErrorKind::Internal, "{}: {error}", sample.row);
                refused = true;
            }
        }
    }
    let status = match (accepted, refused) {
        (true, true) => Some("In part"),
        (true, false) => features.is_empty().then_some("Yes"),
        (false, _) => refused.then_some("No"),
    };
    status.map(str::to_owned).into_iter().chain(features).collect::<Vec<_>>().join(", ")
}

fn faults(page: &str, samples: &[Sample]) -> Vec<String> {
    let rows = rows(page);
    let mut faults = Vec::new();
    for row in &rows {
        let mut own = samples.iter().filter(|sample| sample.row == row.feature).peekable();
        if own.peek().is_none() {
            faults.push(format!("{}: the row has no sample", row.feature));
        }
        let found = on_wgpu(own);
        if found != row.on_wgpu {
            faults.push(format!("{}: on wgpu it is \"{found}\"", row.feature));
        }
    }
    for sample in samples {
        let fault = match rows.iter().filter(|row| row.feature == sample.row).collect::<Vec<_>>()[..] {
            [row] => row.contradiction(sample),
            ref others => Some(format!("the sample has {} rows", others.len())),
        };
        faults.extend(fault.map(|fault| format!("{}: {fault}", sample.row)));
    }
    faults
}

#[test]
fn every_row_is_true() {
    let faults = faults(PAGE, &Samples::all().0);
    assert!(faults.is_empty(), "docs/features.md is wrong:\n{}", faults.join("\n"));
}

#[test]
fn a_false_row_is_noticed() {
    let mut samples = Samples::all().0;
    samples.retain(|sample| ["`clip_distance`", "`double`"].contains(&sample.row));
    let (clip, double) = (
        "| `clip_distance` | Supported | `shaderClipDistance` | `CLIP_DISTANCES` | |",
        "| `double` | Refused | `double` | | |",
    );
    let page = format!("| Metal |\n|---|\n{clip}\n{double}\n");
    assert_eq!(faults(&page, &samples), [""; 0]);
    for (from, to) in [
        ("`shaderClipDistance`", ""),
        ("`shaderClipDistance`", "`shaderClipDistance`, `largePoints`"),
        ("Supported", "Refused"),
        ("Refused", "Supported"),
        ("Refused | `double`", "Refused | `float`"),
        ("Refused | `double`", "Refused |"),
        ("`CLIP_DISTANCES`", "Yes"),
        (double, ""),
        (double, &format!("{double}\n| Novelty | Supported | | | |")),
    ] {
        assert_eq!(faults(&page.replace(from, to), &samples).len(), 1, "{from} as {to}");
    }
}
