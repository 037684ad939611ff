//! `verify`: runs functions on a Vulkan device and compares them with the interpreter.
//!
//! A driver can crash or hang, so the functions run in worker processes.

mod worker;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use m2v_build::Diagnostic;
use m2v_build::driver::{Input, Printable, Reader};
use m2v_core::Api;
use m2v_core::reflect::Stage;
use m2v_verify::device::{Device, Error, Settings};
use serde::Serialize;

use crate::flags::{MessageFormat, Shared};
use crate::select::{self, Selected};
use crate::shell::{self, Stop, counted};
use worker::{Answer, Reference, Status, Worker};

#[derive(clap::Args)]
pub struct Args {
    /// .metal, .metallib, .air or .ll files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Have the interpreter run the function of the same name in this library, such as Apple's build of the source
    #[arg(long, value_name = "LIBRARY")]
    against: Option<PathBuf>,
    /// Take every Nth of the selected functions
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Selection")]
    every: NonZeroUsize,
    /// Decides the inputs, together with each function's name
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Give up on a search for inputs, or fail a run on the device, that takes longer
    #[arg(long, value_name = "SECONDS", default_value = "120")]
    timeout: NonZeroU64,
    #[arg(long, hide = true)]
    worker: bool,
    #[command(flatten)]
    flags: Shared,
}

/// A function to check.
struct Task {
    file: String,
    entry: String,
    stage: Stage,
}

/// One line of `--message-format json`.
#[derive(Serialize)]
struct Line<'a> {
    input: &'a str,
    entry: &'a str,
    stage: &'a str,
    #[serde(flatten)]
    answer: &'a Answer,
    #[serde(skip_serializing_if = "Option::is_none")]
    reproduce: Option<String>,
}

impl Args {
    /// Visits the functions to check, in the same order in every process.
    fn for_each(&self, mut visit: impl FnMut(&Selected) -> Result<(), Stop>) -> Result<(), Stop> {
        let mut turns = (0..self.every.get()).cycle();
        select::for_each(&self.files, &self.flags, |function| {
            if function.stage.is_pipeline_stage() && turns.next() == Some(0) { visit(function) } else { Ok(()) }
        })
    }

    /// The present command, narrowed to one function.
    fn command_for(&self, task: &Task) -> String {
        const DROPPED: [&str; 4] = ["--entry", "--exclude-entry", "--every", "--message-format"];
        const NAMING: [&str; 4] = ["--constant", "--varying", "--pair", "--per-primitive"];
        let mut words =
            ["cargo", "metal2vulkan", "verify", &format!("--entry={}", task.entry)].map(String::from).to_vec();
        let mut given = std::env::args_os()
            .map(|word| word.to_string_lossy().into_owned())
            .skip_while(|word| word != "verify")
            .skip(1);
        // The other files count if they are linked with this one, or if a flag may name something of theirs.
        let mut needs_all_files = task.stage != Stage::Kernel;
        while let Some(word) = given.next() {
            needs_all_files |= NAMING.iter().any(|flag| word.starts_with(flag));
            if DROPPED.contains(&word.as_str()) {
                given.next();
            } else if word == "--against" {
                words.extend([word].into_iter().chain(given.next()));
            } else if !word.split_once('=').is_some_and(|(flag, _)| DROPPED.contains(&flag))
                && !self.files.iter().any(|file| *file.as_os_str() == *word)
            {
                words.push(word);
            }
        }
        if needs_all_files {
            words.extend(self.files.iter().map(|file| file.to_string_lossy().into_owned()));
        } else {
            words.push(task.file.clone());
        }
        let plain = |word: &str| word.chars().all(|letter| letter.is_alphanumeric() || "-_./=,".contains(letter));
        let quoted = |word: String| if plain(&word) { word } else { format!("'{}'", word.replace('\'', r"'\''")) };
        words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}

fn open_device(args: &Args) -> Result<Device, Diagnostic> {
    let mut settings = Settings::default();
    settings.timeout = Duration::from_secs(args.timeout.get());
    Device::open(settings).map_err(|error| Diagnostic::options(error.to_string()))
}

pub fn run(args: &Args) -> Result<(), Stop> {
    let input = Input::from_paths(args.against.as_slice()).pop();
    let contents = match &input {
        Some(input) => Some((input, Reader::new(&args.flags.settings()?).read(input)?)),
        None => None,
    };
    let against = contents.as_ref().map(|(input, contents)| Reference::open(input, contents)).transpose()?;
    if args.worker {
        return worker::serve(args, against.as_ref(), &open_device(args)?);
    }
    let mut tasks = Vec::new();
    let mut needs_wgpu = false;
    let selection = args.for_each(|function| {
        needs_wgpu |= function.options.api == Api::Wgpu;
        tasks.push(Task { file: function.file.into(), entry: function.name.into(), stage: function.stage });
        Ok(())
    });
    if tasks.is_empty() {
        return selection;
    }
    let device = open_device(args)?;
    if needs_wgpu && let Err(error) = device.supports_wgpu() {
        let help = (error == Error::NoWgpu).then(|| "install the subcommand again, with `--features wgpu`".to_owned());
        return Err(Diagnostic::options(error.to_string()).with_help(help).into());
    }
    let route = if needs_wgpu { ", through wgpu" } else { "" };
    shell::status("Verifying", format_args!("{} on {}{route}", counted(tasks.len(), "function"), device.name()));
    drop(device);

    let next = AtomicUsize::new(0);
    let (sender, answers) = mpsc::channel();
    let mut counts: BTreeMap<Status, usize> = BTreeMap::new();
    let printed = std::thread::scope(|scope| {
        for _ in 0..args.flags.threads().min(tasks.len()) {
            let sender = sender.clone();
            scope.spawn(|| work(args, &tasks, &next, sender));
        }
        drop(sender);
        answers.into_iter().try_for_each(|(task, answer)| {
            *counts.entry(answer.status).or_default() += 1;
            report(args, task, &answer)
        })
    });
    let [agree, differ, unchecked, failed] = [Status::Agree, Status::Differ, Status::NotChecked, Status::Failed]
        .map(|status| counts.get(&status).unwrap_or(&0));
    if printed.is_ok() {
        shell::status(
            "Finished",
            format_args!("{agree} agree, {differ} differ, {unchecked} not checked, {failed} failed"),
        );
    }
    if differ + failed == 0 { selection.and(printed.map_err(Stop::from)) } else { Err(Stop::Reported) }
}

/// Gives one worker process the next task that no other has taken, until none is left or nobody listens.
fn work<'t>(args: &Args, tasks: &'t [Task], next: &AtomicUsize, answers: mpsc::Sender<(&'t Task, Answer)>) {
    let mut worker = Worker::new(Duration::from_secs(args.timeout.get()));
    loop {
        let number = next.fetch_add(1, Ordering::Relaxed);
        let Some(task) = tasks.get(number) else { return };
        if answers.send((task, worker.ask(number))).is_err() {
            return;
        }
    }
}

fn report(args: &Args, task: &Task, answer: &Answer) -> io::Result<()> {
    let reproduce = matches!(answer.status, Status::Differ | Status::Failed).then(|| args.command_for(task));
    let mut out = io::stdout().lock();
    if args.flags.message_format == MessageFormat::Json {
        return shell::json_line(
            &mut out,
            &Line { input: &task.file, entry: &task.entry, stage: task.stage.name(), answer, reproduce },
        );
    }
    let status = match answer.status {
        Status::Agree => "agree",
        Status::Differ => "differ",
        Status::NotChecked => "not checked",
        Status::Failed => "failed",
    };
    writeln!(out, "{status:>12} {}: {}", Printable(&task.entry), Printable(&answer.message))?;
    reproduce.map_or(Ok(()), |command| writeln!(out, "{:>12} {}", "reproduce", Printable(&command)))
}
