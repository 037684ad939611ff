//! The transformer, one token at a time.

use example_host::{Gpu, Result, Shared};
use m2v_host::{Buffer, Encoder};

use crate::config::Config;
use crate::device::Device;
use crate::kernels::{Matrix, Mlx};
use crate::weights::{Checkpoint, Loader};

#[derive(Clone, Copy)]
struct Linear {
    weight: Matrix,
    bias: Option<Buffer>,
}

impl Linear {
    fn load(loader: &mut Loader, name: &str, rows: u32, columns: u32) -> Result<Self> {
        let weight = Matrix { buffer: loader.tensor(&format!("{name}.weight"), &[rows, columns])?, rows, columns };
        Ok(Self { weight, bias: loader.optional_tensor(&format!("{name}.bias"), &[rows])? })
    }

    fn apply(&self, mlx: &Mlx, encoder: &mut Encoder, x: Buffer, residual: Option<Buffer>, out: Buffer) -> Result<()> {
        mlx.gemv(encoder, self.weight, x, residual, out)?;
        self.bias.map_or(Ok(()), |bias| mlx.add(encoder, out, bias, out))
    }
}

struct Layer {
    attention_norm: Buffer,
    q: Linear,
    k: Linear,
    v: Linear,
    o: Linear,
    mlp_norm: Buffer,
    gate: Linear,
    up: Linear,
    down: Linear,
    /// The keys and the values, with a row for each position.
    cache: [Matrix; 2],
}

/// The weights, and the vectors that a token passes through.
struct Network<'a> {
    config: &'a Config,
    mlx: Mlx,
    embedding: Matrix,
    layers: Vec<Layer>,
    final_norm: Buffer,
    head: Linear,
    rope_periods: Buffer,
    /// Of the hidden size: the residual stream before and after attention, and its norm.
    hidden: [Buffer; 3],
    /// The queries, and what attention makes of them.
    heads: [Buffer; 2],
    /// Of the MLP's size.
    wide: [Buffer; 3],
    logits: Buffer,
}

pub struct Model<'a> {
    pub device: Device<'a>,
    network: Network<'a>,
    position: u32,
    next_token: Shared<'a, u32>,
    shared_logits: Shared<'a, f32>,
}

impl<'a> Model<'a> {
    pub fn load(
        gpu: &'a Gpu,
        config: &'a Config,
        mut mlx: Mlx,
        checkpoint: Checkpoint,
        positions: u32,
    ) -> Result<Self> {
        mlx.suit(&gpu.needs)?;
        let &Config { hidden_size: hidden, intermediate_size: wide, vocab_size: vocabulary, .. } = config;
        let [queries, keys] = [config.num_attention_heads, config.key_heads()].map(|heads| heads * config.head_size());
        let vector = |length: u32| gpu.private_buffer(u64::from(length) * mlx.dtype.bytes());
        let cache = || {
            let buffer = gpu.private_buffer(u64::from(positions) * u64::from(keys) * mlx.dtype.bytes());
            buffer.map(|buffer| Matrix { buffer, rows: positions, columns: keys })
        };
        let mut device = Device::new(gpu);
        let loader = &mut Loader::new(&checkpoint, &mut device, &mlx)?;

        let embedding = Linear::load(loader, "model.embed_tokens", vocabulary, hidden)?;
        let mut layers = Vec::new();
        for layer in 0..config.num_hidden_layers {
            let name = |part: &str| format!("model.layers.{layer}.{part}");
            layers.push(Layer {
                attention_norm: loader.tensor(&name("input_layernorm.weight"), &[hidden])?,
                q: Linear::load(loader, &name("self_attn.q_proj"), queries, hidden)?,
                k: Linear::load(loader, &name("self_attn.k_proj"), keys, hidden)?,
                v: Linear::load(loader, &name("self_attn.v_proj"), keys, hidden)?,
                o: Linear::load(loader, &name("self_attn.o_proj"), hidden, queries)?,
                mlp_norm: loader.tensor(&name("post_attention_layernorm.weight"), &[hidden])?,
                gate: Linear::load(loader, &name("mlp.gate_proj"), wide, hidden)?,
                up: Linear::load(loader, &name("mlp.up_proj"), wide, hidden)?,
                down: Linear::load(loader, &name("mlp.down_proj"), hidden, wide)?,
                cache: [cache()?, cache()?],
            });
        }
        let final_norm = loader.tensor("model.norm.weight", &[hidden])?;
        let head =
            if config.tie_word_embeddings { embedding } else { Linear::load(loader, "lm_head", vocabulary, hidden)? };
        let network = Network {
            config,
            embedding: embedding.weight,
            layers,
            final_norm,
            head,
            rope_periods: gpu.shared_buffer(&config.rope_periods()?)?.buffer,
            hidden: [vector(hidden)?, vector(hidden)?, vector(hidden)?],
            heads: [vector(queries)?, vector(queries)?],
            wide: [vector(wide)?, vector(wide)?, vector(wide)?],
            logits: vector(vocabulary)?,
            mlx,
        };
        let shared_logits = gpu.shared_buffer(&vec![0.0; vocabulary as usize])?;
        Ok(Self { device, network, position: 0, next_token: gpu.shared_buffer(&[0])?, shared_logits })
    }

    /// Takes in a token of the prompt.
    pub fn read(&mut self, token: u32) -> Result<()> {
        self.device.run(|encoder| self.network.forward(encoder, token, self.position))?;
        self.position += 1;
        Ok(())
    }

    /// Takes in a token, and gives the likeliest one to follow.
    pub fn predict(&mut self, token: u32) -> Result<u32> {
        let Network { config, mlx, final_norm, head, hidden: [x, _, normed], logits, .. } = &self.network;
        self.device.run(|encoder| {
            self.network.forward(encoder, token, self.position)?;
            mlx.norm(encoder, *x, *final_norm, config.rms_norm_eps, *normed)?;
            head.apply(mlx, encoder, *normed, None, *logits)?;
            mlx.argmax(encoder, *logits, self.next_token.buffer)
        })?;
        self.position += 1;
        Ok(self.next_token.read()[0])
    }

    /// Those of the last prediction.
    pub fn logits(&mut self) -> Result<Vec<f32>> {
        self.device.run(|encoder| self.network.mlx.widen(encoder, self.network.logits, self.shared_logits.buffer))?;
        Ok(self.shared_logits.read())
    }
}

impl Network<'_> {
    /// Leaves the token's last hidden state in the first of `hidden`. The encoder finds every barrier.
    fn forward(&self, encoder: &mut Encoder, token: u32, position: u32) -> Result<()> {
        let &Self {
            config, ref mlx, hidden: [x, attended, normed], heads: [q, mixed], wide: [gate, up, product], ..
        } = self;
        mlx.convert(encoder, mlx.dtype, mlx.rows(self.embedding, token, 1), x)?;
        for layer in &self.layers {
            let [k, v] = layer.cache.map(|cache| mlx.rows(cache, position, 1));
            mlx.norm(encoder, x, layer.attention_norm, config.rms_norm_eps, normed)?;
            layer.q.apply(mlx, encoder, normed, None, q)?;
            layer.k.apply(mlx, encoder, normed, None, k)?;
            layer.v.apply(mlx, encoder, normed, None, v)?;
            mlx.rope(encoder, q, self.rope_periods, position, q)?;
            mlx.rope(encoder, k, self.rope_periods, position, k)?;
            let seen = layer.cache.map(|cache| Matrix { rows: position + 1, ..cache });
            mlx.attention(encoder, q, seen, config.head_size(), mixed)?;
            layer.o.apply(mlx, encoder, mixed, Some(x), attended)?;

            mlx.norm(encoder, attended, layer.mlp_norm, config.rms_norm_eps, normed)?;
            layer.gate.apply(mlx, encoder, normed, None, gate)?;
            layer.up.apply(mlx, encoder, normed, None, up)?;
            // MLX has no prebuilt SiLU, which is a number times its sigmoid.
            mlx.sigmoid(encoder, gate, product)?;
            mlx.multiply(encoder, gate, up, up)?;
            mlx.multiply(encoder, product, up, product)?;
            layer.down.apply(mlx, encoder, product, Some(attended), x)?;
        }
        Ok(())
    }
}
