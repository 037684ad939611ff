//! Runs a Llama-style language model on the kernels of MLX, as Apple's compiler built them.

mod config;
mod device;
mod kernels;
mod model;
mod weights;

mod shaders {
    include!(concat!(env!("OUT_DIR"), "/metal2vulkan.rs"));
}
m2v_host::adopt!(shaders);

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use example_host::{Gpu, Result};
use tokenizers::{DecodeOptions, EncodeOptions};

use crate::config::Config;
use crate::kernels::{Dtype, Mlx};
use crate::model::Model;
use crate::weights::Checkpoint;

const USAGE: &str = "usage: llm --model DIR [--tokens N] [--dtype f32|bf16] [--ids] [--logits FILE] PROMPT

  --model DIR    A Hugging Face folder, with config.json, tokenizer.json and model.safetensors
  --tokens N     The most tokens to add to the prompt [default: 32]
  --dtype TYPE   The type of the weights and activations [default: f32]
  --ids          Take and print token ids, with spaces between them, rather than text
  --logits FILE  Also write the logits behind each new token, as little-endian f32";

struct Args {
    model: PathBuf,
    tokens: u32,
    dtype: Dtype,
    ids: bool,
    logits: Option<PathBuf>,
    prompt: String,
}

impl Args {
    fn parse() -> Result<Self> {
        let (mut model, mut prompt, mut logits) = (None, None, None);
        let (mut tokens, mut dtype, mut ids) = (32, Dtype::F32, false);
        let mut words = std::env::args_os().skip(1);
        while let Some(word) = words.next() {
            let word = word.to_string_lossy();
            let mut value = || words.next().ok_or_else(|| format!("{word} needs a value"));
            match &*word {
                "--model" => model = Some(value()?.into()),
                "--logits" => logits = Some(value()?.into()),
                "--tokens" => tokens = value()?.to_string_lossy().parse().map_err(|_| "--tokens takes a number")?,
                "--dtype" => dtype = value()?.to_string_lossy().parse()?,
                "--ids" => ids = true,
                _ if !word.starts_with("--") && prompt.is_none() => prompt = Some(word.into_owned()),
                _ => return Err(format!("unexpected `{word}`\n\n{USAGE}").into()),
            }
        }
        let (model, prompt) = model.zip(prompt).ok_or(format!("a model and a prompt are needed\n\n{USAGE}"))?;
        Ok(Self { model, tokens, dtype, ids, logits, prompt })
    }
}

/// Names the file that an error is about.
fn about<E: Display>(path: &Path) -> impl Fn(E) -> String {
    move |error| format!("{}: {error}", path.display())
}

/// Reads a file of JSON, less the byte-order mark that some editors add.
fn read_json(path: &Path) -> Result<String> {
    Ok(std::fs::read_to_string(path).map_err(about(path))?.trim_start_matches('\u{feff}').to_owned())
}

fn main() -> ExitCode {
    match Args::parse().and_then(run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: Args) -> Result<()> {
    let config = Config::read(&args.model)?;
    let checkpoint = Checkpoint::read(&args.model)?;
    let path = args.model.join("tokenizer.json");
    let tokenizer = if args.ids { None } else { Some(tokenizers::from_str(&read_json(&path)?).map_err(about(&path))?) };
    let prompt: Vec<u32> = match &tokenizer {
        Some(tokenizer) => tokenizer.encode(&*args.prompt, &EncodeOptions::default()).wait()?[0].ids().to_vec(),
        None => args.prompt.split_whitespace().map(str::parse).collect::<std::result::Result<_, _>>()?,
    };
    let positions = config.positions_for(&prompt, args.tokens)?;
    let create = |path: &PathBuf| std::fs::File::create(path).map_err(about(path));
    let mut logits = args.logits.as_ref().map(create).transpose()?;

    let mlx = Mlx::new(&config, args.dtype)?;
    let gpu = Gpu::open(mlx.shaders())?.ok_or("there is no device to run on")?;
    let mut model = Model::load(&gpu, &config, mlx, checkpoint, positions)?;

    let mut text = tokenizer.map(|tokenizer| tokenizer.decode_stream(prompt.clone(), DecodeOptions::default()));
    let mut out = std::io::stdout();
    write!(out, "{}", args.prompt)?;
    out.flush()?;
    let mut token = prompt[prompt.len() - 1];
    prompt[..prompt.len() - 1].iter().try_for_each(|&token| model.read(token))?;
    let (mut started, mut timed) = (Instant::now(), 0_u32);
    for step in 0..args.tokens {
        // The first step makes pipelines, so it is timed only if it is the only one.
        if step <= 1 {
            (started, timed, model.device.cost) = (Instant::now(), 0, Default::default());
        }
        token = model.predict(token)?;
        timed += 1;
        if let Some(file) = &mut logits {
            file.write_all(&model.logits()?.iter().flat_map(|logit| logit.to_le_bytes()).collect::<Vec<_>>())?;
        }
        if config.ends_text(token) {
            break;
        }
        match &mut text {
            Some(text) => write!(out, "{}", text.step(&[token])?.unwrap_or_default())?,
            None => write!(out, " {token}")?,
        }
        out.flush()?;
    }
    writeln!(out)?;
    if timed > 0 {
        let (seconds, cost) = (started.elapsed().as_secs_f64() / f64::from(timed), model.device.cost);
        writeln!(out, "\n{:.2} tokens per second on {}: {:.3} ms each", 1.0 / seconds, gpu.name, 1e3 * seconds)?;
        let [dispatches, barriers] = [cost.dispatches, cost.barriers].map(|count| count / u64::from(timed));
        let each = 1e6 * cost.recording.as_secs_f64() / cost.dispatches as f64;
        writeln!(
            out,
            "A token takes {dispatches} dispatches and {barriers} barriers. Recording takes {each:.2} µs a dispatch."
        )?;
    }
    Ok(())
}
