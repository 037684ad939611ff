//! The shape of a model, from its `config.json`.

use std::f32::consts::TAU;
use std::path::Path;

use example_host::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::{about, read_json};

#[derive(Deserialize)]
pub struct Config {
    pub hidden_size: u32,
    pub intermediate_size: u32,
    pub num_hidden_layers: u32,
    pub num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    pub vocab_size: u32,
    pub rms_norm_eps: f32,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    #[serde(default)]
    pub rope_interleaved: bool,
    hidden_act: Option<String>,
    max_position_embeddings: Option<u32>,
    sliding_window: Option<u32>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    /// Newer files have this in place of the two above.
    rope_parameters: Option<Rope>,
    /// One id, or a list.
    #[serde(default)]
    eos_token_id: Value,
}

#[derive(Clone, Default, Deserialize)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f32>,
    factor: Option<f32>,
    low_freq_factor: Option<f32>,
    high_freq_factor: Option<f32>,
    original_max_position_embeddings: Option<f32>,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        Ok(Self::parse(&read_json(&path)?).map_err(about(&path))?)
    }

    fn parse(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text)?;
        if !matches!(json["model_type"].as_str(), Some("llama" | "mistral")) {
            return Err(format!(
                "the model_type is {}, and only \"llama\" and \"mistral\" run here",
                json["model_type"]
            )
            .into());
        }
        let config: Self = serde_json::from_value(json)?;
        if let Some(activation) = config.hidden_act.as_ref().filter(|activation| *activation != "silu") {
            return Err(format!("the hidden_act is {activation:?}, and only \"silu\" runs here").into());
        }
        // The matrix kernels take four rows at a time, and count in 32 bits.
        let widths = [config.hidden_size, config.intermediate_size, config.vocab_size];
        let heads = config.num_attention_heads;
        if widths.iter().any(|width| !(4..1 << 24).contains(width))
            || !(1..1 << 12).contains(&heads)
            || !(2..1 << 12).contains(&config.head_size())
            || !heads.is_multiple_of(config.key_heads())
        {
            return Err("its sizes are out of range, or do not fit each other".into());
        }
        config.rope_periods()?;
        Ok(config)
    }

    pub fn key_heads(&self) -> u32 {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub fn head_size(&self) -> u32 {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    pub fn ends_text(&self, token: u32) -> bool {
        self.eos_token_id == token || self.eos_token_id.as_array().is_some_and(|ids| ids.contains(&token.into()))
    }

    /// The positions that a run takes, if the model can take that prompt and that many tokens.
    pub fn positions_for(&self, prompt: &[u32], tokens: u32) -> Result<u32> {
        if let Some(token) = prompt.iter().find(|&&token| token >= self.vocab_size) {
            return Err(format!("the prompt has the token {token}, and the model only {}", self.vocab_size).into());
        }
        let most = self.max_position_embeddings.into_iter().chain(self.sliding_window).min().unwrap_or(u32::MAX);
        match prompt.len() as u64 + u64::from(tokens) {
            _ if prompt.is_empty() => Err("the prompt is empty".into()),
            positions if positions > most.into() => {
                Err(format!("the prompt and --tokens make {positions} positions, and the model takes {most}").into())
            }
            positions => Ok(positions as u32),
        }
    }

    /// For each pair of a head's numbers, the positions in which it turns by one radian.
    pub fn rope_periods(&self) -> Result<Vec<f32>> {
        let rope = self.rope_scaling.clone().or(self.rope_parameters.clone()).unwrap_or_default();
        let base = rope.rope_theta.or(self.rope_theta).unwrap_or(10_000.0);
        let pairs = self.head_size() / 2;
        let plain = (0..pairs).map(|pair| base.powf(pair as f32 / pairs as f32));
        let limits = (rope.low_freq_factor, rope.high_freq_factor, rope.original_max_position_embeddings);
        Ok(match (rope.rope_type.or(rope.r#type).as_deref(), rope.factor, limits) {
            (None | Some("default"), ..) => plain.collect(),
            (Some("linear"), Some(factor), _) => plain.map(|period| period * factor).collect(),
            // Slow pairs are slowed further, fast ones stay, and those between are blended.
            (Some("llama3"), Some(factor), (Some(low), Some(high), Some(context))) => {
                let kept = |period: f32| ((context / (TAU * period) - low) / (high - low)).clamp(0.0, 1.0);
                plain.map(|period| period / (kept(period) + (1.0 - kept(period)) / factor)).collect()
            }
            (Some(other), ..) => return Err(format!("its RoPE scaling {other:?} is unknown, or lacks a number").into()),
        })
    }
}
