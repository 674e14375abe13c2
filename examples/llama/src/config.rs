//! Reads a checkpoint's `config.json`, and refuses a model that the kernels would get wrong.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::model::{RopeScaling, Shape};

/// No length of a real model is near this, and products of two cannot overflow.
const MAX_LEN: usize = 1 << 24;

#[derive(Deserialize)]
struct Kind {
    model_type: String,
}

#[derive(Deserialize)]
struct Config {
    num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    vocab_size: usize,
    max_position_embeddings: Option<usize>,
    tie_word_embeddings: Option<bool>,
    rms_norm_eps: Option<f32>,
    hidden_act: Option<String>,
    attention_bias: Option<bool>,
    mlp_bias: Option<bool>,
    rope_theta: Option<f64>,
    rope_scaling: Option<Rope>,
    /// Where later versions of `transformers` put both of those.
    rope_parameters: Option<Rope>,
    quantization_config: Option<serde_json::Value>,
    eos_token_id: Option<Tokens>,
}

#[derive(Default, Deserialize)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f64>,
    factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Tokens {
    One(u32),
    Several(Vec<u32>),
}

/// The model's shape, and the tokens that end its text.
pub fn parse(json: &str) -> Result<(Shape, Vec<u32>)> {
    let Kind { model_type } = serde_json::from_str(json)?;
    ensure!(
        model_type == "llama",
        "its model_type is {model_type:?}, and only \"llama\" is supported"
    );
    let config: Config = serde_json::from_str(json)?;
    let activation = config.hidden_act.as_deref().unwrap_or("silu");
    ensure!(
        activation == "silu",
        "its hidden_act is {activation:?}, and only \"silu\" is supported"
    );
    ensure!(
        ![config.attention_bias, config.mlp_bias].contains(&Some(true)),
        "it has biases, which are not supported"
    );
    ensure!(config.quantization_config.is_none(), "it is quantised, which is not supported");

    let (heads, rope) = (
        config.num_attention_heads,
        config.rope_parameters.or(config.rope_scaling).unwrap_or_default(),
    );
    let shape = Shape {
        layers: config.num_hidden_layers,
        hidden: config.hidden_size,
        intermediate: config.intermediate_size,
        heads,
        key_heads: config.num_key_value_heads.unwrap_or(heads),
        head_len: config.head_dim.unwrap_or(config.hidden_size / heads.max(1)),
        vocabulary: config.vocab_size,
        context: config.max_position_embeddings.unwrap_or(2048),
        is_tied: config.tie_word_embeddings.unwrap_or(false),
        epsilon: config.rms_norm_eps.unwrap_or(1e-6),
        rope_theta: rope.rope_theta.or(config.rope_theta).unwrap_or(1e4),
        rope_scaling: scaling(&rope)?,
    };
    let Shape { layers, hidden, intermediate, key_heads, head_len, vocabulary, context, .. } =
        shape;
    let lens = [layers, hidden, intermediate, heads, key_heads, vocabulary, context];
    ensure!(
        lens.iter().all(|len| (1..=MAX_LEN).contains(len)),
        "each of its sizes must be from 1 to {MAX_LEN}"
    );
    ensure!(
        [64, 128].contains(&head_len),
        "its heads have {head_len} elements, and only 64 and 128 are supported"
    );
    ensure!(
        (hidden | intermediate).is_multiple_of(8),
        "its hidden_size and intermediate_size must be multiples of 8"
    );
    ensure!(
        heads.is_multiple_of(key_heads),
        "its {heads} heads cannot share {key_heads} heads of keys"
    );
    let ends = match config.eos_token_id {
        Some(Tokens::One(token)) => vec![token],
        Some(Tokens::Several(tokens)) => tokens,
        None => Vec::new(),
    };
    Ok((shape, ends))
}

fn scaling(rope: &Rope) -> Result<Option<RopeScaling>> {
    let llama3 = || {
        let turns = [rope.low_freq_factor?, rope.high_freq_factor?];
        Some(RopeScaling {
            factor: rope.factor?,
            turns,
            original_context: rope.original_max_position_embeddings?,
        })
    };
    match rope.rope_type.as_deref().or(rope.r#type.as_deref()) {
        None | Some("default") => Ok(None),
        Some("llama3") => {
            llama3().map(Some).context("its rope scaling \"llama3\" lacks a parameter")
        }
        Some(other) => bail!("its rope scaling is {other:?}, and only \"llama3\" is supported"),
    }
}
