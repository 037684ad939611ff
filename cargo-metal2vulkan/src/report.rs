//! Runs the translator and prints its report, for people or as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use m2v_build::Diagnostic;
use m2v_build::driver::{
    FileReport, FunctionReport, Input, Jobs, Name, Printable, Report, Run, Scope, Settings, suffixes,
};
use m2v_core::Part;
use serde::{Serialize, Serializer};

use crate::flags::{MessageFormat, Writing};
use crate::shell::{self, Progress, Stop, counted};

/// One line of `--message-format json`.
#[derive(Default, Serialize)]
pub struct Line<'a> {
    input: &'a str,
    entry: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<&'a str>,
    stage: Option<&'static str>,
    status: &'static str,
    #[serde(flatten)]
    files: Option<Files>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure<'a>>,
}

#[derive(Serialize)]
struct Files {
    tier: &'static str,
    #[serde(flatten, serialize_with = "in_order")]
    paths: Vec<(String, String)>,
}

fn in_order<S: Serializer>(paths: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(paths.iter().map(|(key, path)| (key, path)))
}

/// The keys for a part's two files: `spirv` and `reflection`, or for example `native_spirv` and `native_reflection`.
fn keys_of(part: Part) -> [String; 2] {
    ["spirv", "reflection"]
        .map(|file| if part == Part::Main { file.to_owned() } else { format!("{}_{file}", part.name()) })
}

#[derive(Serialize)]
struct Failure<'a> {
    kind: &'static str,
    #[serde(flatten)]
    remark: Remark<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Remark<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<Failure<'a>>,
}

/// A message and its place.
#[derive(Serialize)]
struct Remark<'a> {
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<&'a str>,
}

impl<'a> Failure<'a> {
    fn of(error: &'a Diagnostic) -> Self {
        Self {
            kind: error.kind().name(),
            remark: Remark::of(error),
            notes: error.notes().iter().map(Remark::of).collect(),
            others: error.others().iter().map(Self::of).collect(),
        }
    }
}

impl<'a> Remark<'a> {
    fn of(diagnostic: &'a Diagnostic) -> Self {
        Self {
            message: diagnostic.message(),
            location: diagnostic.location(),
            column: diagnostic.snippet().map(|snippet| snippet.column),
            snippet: diagnostic.snippet().map(|snippet| snippet.text.as_str()),
        }
    }
}

impl<'a> Line<'a> {
    pub fn failed(input: &'a str, error: &'a Diagnostic) -> Self {
        Self { input, entry: error.function(), status: "failed", error: Some(Failure::of(error)), ..Self::default() }
    }

    fn of_function(file: &'a FileReport, function: &'a FunctionReport) -> Self {
        let outcome = match &function.outcome {
            Err(error) => Self::failed(&file.label, error),
            Ok(written) => {
                let stem = file.directory.join(&written.stem);
                let names = written.parts.iter().flat_map(|&part| keys_of(part).into_iter().zip(suffixes(part)));
                let paths = names.map(|(key, suffix)| (key, [&stem.to_string_lossy(), suffix].concat())).collect();
                let files = Files { tier: written.tier.name(), paths };
                let status = if written.cached { "cached" } else { "translated" };
                Self { input: &file.label, status, files: Some(files), ..Self::default() }
            }
        };
        Self {
            entry: Some(&function.entry),
            variant: function.variant.as_deref(),
            stage: Some(function.stage.name()),
            ..outcome
        }
    }
}

/// One or more runs under the same flags.
pub struct Session<'a> {
    flags: &'a Writing,
    /// The names in the flags that are known to match in some run, and so need not in every one.
    pub excused: BTreeSet<Name>,
}

/// What differs between the runs of a session.
pub struct Job<'a> {
    pub inputs: &'a [Input],
    pub scope: Scope<'a>,
    pub settings: &'a Settings,
    pub out_dir: &'a Path,
}

impl<'a> Session<'a> {
    pub fn new(flags: &'a Writing) -> Self {
        Self { flags, excused: BTreeSet::new() }
    }

    pub fn run<'r>(&'r self, job: &Job<'r>, progress: &'r (dyn Fn(usize, usize) + Sync)) -> Run<'r> {
        let &Job { inputs, scope, settings, out_dir } = job;
        let jobs = Jobs::new(self.flags.shared.threads());
        let warn_at_once: &(dyn Fn(&Diagnostic) + Sync) =
            if self.flags.quiet { &|_| () } else { &|warning| shell::warning(warning) };
        Run {
            inputs,
            scope,
            settings,
            excused: &self.excused,
            out_dir,
            jobs,
            timings: self.flags.timings,
            progress,
            warn_at_once,
        }
    }

    /// Shows the run's progress and then its report, which has no failures if this succeeds.
    pub fn translate(&self, job: &Job) -> Result<Report, Stop> {
        let Writing { shared, quiet, .. } = self.flags;
        let start = Instant::now();
        let progress = Progress::new(!quiet);
        let report = self.run(job, &|done, total| progress.update(done, total)).execute()?;
        drop(progress);

        shell::warnings(&report.warnings);
        print_timings(&report.timings);
        match shared.message_format {
            MessageFormat::Human => print_summary(&report, *quiet, job.out_dir, start.elapsed()),
            MessageFormat::Json => {
                shell::errors(&report.run_errors());
                match print_json(&report).map_err(Stop::from) {
                    // The reader has left, but the exit status must still tell how the work went.
                    Ok(()) | Err(Stop::PipeClosed) => {}
                    Err(stop) => return Err(stop),
                }
            }
        }
        if report.failures().is_empty() { Ok(report) } else { Err(Stop::Reported) }
    }
}

fn print_json(report: &Report) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    for file in &report.files {
        match &file.functions {
            Err(error) => shell::json_line(&mut out, &Line::failed(&file.label, error))?,
            Ok(functions) => {
                for function in functions {
                    shell::json_line(&mut out, &Line::of_function(file, function))?;
                }
            }
        }
    }
    out.flush()
}

fn print_summary(report: &Report, quiet: bool, out_dir: &Path, elapsed: Duration) {
    let mut tiers = BTreeMap::new();
    for file in report.files.iter().filter(|_| !quiet) {
        let written: Vec<_> = file.functions.iter().flatten().flat_map(|function| &function.outcome).collect();
        for function in &written {
            *tiers.entry(function.tier).or_insert(0) += 1;
        }
        let label = Printable(&file.label);
        let count = counted(written.len(), "function");
        match written.iter().filter(|written| written.cached).count() {
            _ if written.is_empty() => {}
            0 => shell::status("Translated", format_args!("{label} ({count})")),
            cached if cached == written.len() => shell::status("Fresh", format_args!("{label} ({count})")),
            cached => shell::status("Translated", format_args!("{label} ({count}, {cached} of them cached)")),
        }
    }
    let failures = report.failures();
    for failure in &failures {
        shell::error(format_args!("{failure}\n"));
    }
    let mut done = counted(tiers.values().sum(), "function");
    if !tiers.is_empty() {
        let tiers: Vec<String> = tiers.iter().map(|(tier, count)| format!("{count} {}", tier.name())).collect();
        done += &format!(" ({})", tiers.join(", "));
    }
    match failures.len() {
        _ if quiet => {}
        0 => {
            let out_dir = out_dir.to_string_lossy();
            let seconds = elapsed.as_secs_f64();
            shell::status("Finished", format_args!("{done} in {seconds:.2}s, in {}", Printable(&out_dir)));
        }
        failures => shell::error(format_args!("{}; {done} succeeded", counted(failures, "failure"))),
    }
}

fn print_timings(timings: &[(&str, Duration)]) {
    let total: Duration = timings.iter().map(|&(_, time)| time).sum();
    for (pass, time) in timings {
        let share = 100.0 * time.div_duration_f64(total);
        shell::status("Timing", format_args!("{:9.3}s {share:5.1}%  {pass}", time.as_secs_f64()));
    }
}
