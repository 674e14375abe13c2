//! A model's shape, and its weights on a device.

use anyhow::Result;
use half::bf16;
use khal::{Buffer, BufferSliceMut, Device};

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub layers: usize,
    /// The length of a token's state, and of what it grows to in a feed-forward block.
    pub hidden: usize,
    pub intermediate: usize,
    pub heads: usize,
    pub key_heads: usize,
    pub head_len: usize,
    pub vocabulary: usize,
    /// The most tokens in a sequence.
    pub context: usize,
    /// Whether the embeddings also give the logits.
    pub is_tied: bool,
    pub epsilon: f32,
    pub rope_theta: f64,
    pub rope_scaling: Option<RopeScaling>,
}

/// How Llama 3 slows the rotations of long wavelength.
#[derive(Clone, Copy, Debug)]
pub struct RopeScaling {
    pub factor: f64,
    /// Between these numbers of turns in the original context, the slowing fades out.
    pub turns: [f64; 2],
    pub original_context: f64,
}

impl Shape {
    /// The length of a token's queries, and of its keys or its values.
    pub fn attention_lens(&self) -> [usize; 2] {
        [self.heads, self.key_heads].map(|heads| heads * self.head_len)
    }

    /// The angle from one position to the next, for elements `pair` and `pair + head_len / 2` of a head.
    pub fn frequency(&self, pair: usize) -> f64 {
        let plain = self.rope_theta.powf(-2.0 * pair as f64 / self.head_len as f64);
        let Some(RopeScaling { factor, turns: [low, high], original_context }) = self.rope_scaling
        else {
            return plain;
        };
        let kept = ((original_context * plain / std::f64::consts::TAU - low) / (high - low))
            .clamp(0.0, 1.0);
        plain * (kept + (1.0 - kept) / factor)
    }
}

/// Each matrix has a row for each output.
pub struct Layer {
    pub attention_norm: Buffer<bf16>,
    /// The queries' rows, then the keys' and the values'.
    pub qkv: Buffer<bf16>,
    pub output: Buffer<bf16>,
    pub feed_norm: Buffer<bf16>,
    pub gate: Buffer<bf16>,
    pub up: Buffer<bf16>,
    pub down: Buffer<bf16>,
}

pub struct Model {
    pub device: Device,
    pub shape: Shape,
    pub embeddings: Buffer<bf16>,
    pub layers: Vec<Layer>,
    pub norm: Buffer<bf16>,
    head: Option<Buffer<bf16>>,
}

/// Where weights come from. Tensors go by their names in Hugging Face's checkpoints.
pub trait Tensors {
    /// Fails unless there is such a tensor.
    fn check(&self, name: &str, shape: &[usize]) -> Result<()>;
    fn write(&self, name: &str, to: BufferSliceMut<bf16>) -> Result<()>;
}

impl Model {
    pub fn load(device: &Device, shape: Shape, tensors: &impl Tensors) -> Result<Self> {
        let joined = |parts: &[(String, &[usize])]| -> Result<Buffer<bf16>> {
            parts.iter().try_for_each(|(name, shape)| tensors.check(name, shape))?;
            let lens = parts.iter().map(|(_, shape)| shape.iter().product::<usize>());
            let (mut buffer, mut start) = (device.zeros(lens.clone().sum())?, 0);
            for ((name, _), len) in parts.iter().zip(lens) {
                tensors.write(name, buffer.slice_mut(start..start + len)?)?;
                start += len;
            }
            Ok(buffer)
        };
        let (Shape { hidden, intermediate, vocabulary, .. }, [queries, keys]) =
            (shape, shape.attention_lens());
        let layer = |number| -> Result<Layer> {
            let name = |part| format!("model.layers.{number}.{part}.weight");
            let one = |part, shape: &[usize]| joined(&[(name(part), shape)]);
            Ok(Layer {
                attention_norm: one("input_layernorm", &[hidden])?,
                qkv: joined(&[
                    (name("self_attn.q_proj"), &[queries, hidden]),
                    (name("self_attn.k_proj"), &[keys, hidden]),
                    (name("self_attn.v_proj"), &[keys, hidden]),
                ])?,
                output: one("self_attn.o_proj", &[hidden, queries])?,
                feed_norm: one("post_attention_layernorm", &[hidden])?,
                gate: one("mlp.gate_proj", &[intermediate, hidden])?,
                up: one("mlp.up_proj", &[intermediate, hidden])?,
                down: one("mlp.down_proj", &[hidden, intermediate])?,
            })
        };
        let table = |name: &str| joined(&[(name.to_owned(), &[vocabulary, hidden])]);
        Ok(Self {
            device: device.clone(),
            shape,
            embeddings: table("model.embed_tokens.weight")?,
            layers: (0..shape.layers).map(layer).collect::<Result<_>>()?,
            norm: joined(&[("model.norm.weight".to_owned(), &[hidden])])?,
            head: (!shape.is_tied).then(|| table("lm_head.weight")).transpose()?,
        })
    }

    /// The matrix that gives the logits.
    pub fn head(&self) -> &Buffer<bf16> {
        self.head.as_ref().unwrap_or(&self.embeddings)
    }
}
