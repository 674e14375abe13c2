//! The model in plain Rust and `f32`, one token at a time.

use half::bf16;
use khal::Buffer;

use crate::model::{Model, Shape};

pub struct Sequence {
    shape: Shape,
    layers: Vec<[Vec<f32>; 7]>,
    /// The embeddings, the last norm and the head.
    ends: [Vec<f32>; 3],
    /// For each layer, the queries, keys and values of each token.
    seen: Vec<Vec<Vec<f32>>>,
    state: Vec<f32>,
}

fn floats(buffer: &Buffer<bf16>) -> Vec<f32> {
    buffer.to_vec().unwrap().into_iter().map(f32::from).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn times(matrix: &[f32], vector: &[f32]) -> Vec<f32> {
    matrix.chunks(vector.len()).map(|row| dot(row, vector)).collect()
}

impl Sequence {
    pub fn new(model: &Model) -> Self {
        let layers = model.layers.iter().map(|it| {
            [&it.attention_norm, &it.qkv, &it.output, &it.feed_norm, &it.gate, &it.up, &it.down]
                .map(floats)
        });
        let (ends, seen) = (
            [&model.embeddings, &model.norm, model.head()].map(floats),
            vec![Vec::new(); model.layers.len()],
        );
        Self { shape: model.shape, layers: layers.collect(), ends, seen, state: Vec::new() }
    }

    /// Those that follow `tokens`, which start with the tokens of the last call.
    pub fn logits(&mut self, tokens: &[u32]) -> Vec<f32> {
        tokens[self.seen[0].len()..].iter().for_each(|&token| self.push(token as usize));
        times(&self.ends[2], &self.normalized(&self.ends[1]))
    }

    fn normalized(&self, weights: &[f32]) -> Vec<f32> {
        let root =
            (dot(&self.state, &self.state) / self.state.len() as f32 + self.shape.epsilon).sqrt();
        self.state.iter().zip(weights).map(|(x, weight)| x / root * weight).collect()
    }

    fn push(&mut self, token: usize) {
        let Shape { hidden, heads, key_heads, head_len: len, .. } = self.shape;
        self.state = self.ends[0][token * hidden..][..hidden].to_vec();
        for (number, [first_norm, qkv, output, second_norm, gate, up, down]) in
            self.layers.iter().enumerate()
        {
            let mut own = times(qkv, &self.normalized(first_norm));
            for head in own.chunks_mut(len).take(heads + key_heads) {
                for pair in 0..len / 2 {
                    let (sin, cos) = (self.seen[number].len() as f32
                        * self.shape.frequency(pair) as f32)
                        .sin_cos();
                    let (x, y) = (head[pair], head[pair + len / 2]);
                    (head[pair], head[pair + len / 2]) = (x * cos - y * sin, x * sin + y * cos);
                }
            }
            self.seen[number].push(own.clone());
            let attend = |head: usize| {
                let (seen, key) = (&self.seen[number], (heads + head / (heads / key_heads)) * len);
                let score = |it: &Vec<f32>| {
                    dot(&own[head * len..][..len], &it[key..]) / (len as f32).sqrt()
                };
                let weights = Vec::from_iter(seen.iter().map(|it| score(it).exp()));
                let mut mean = vec![0.0; len];
                for (weight, it) in weights.iter().zip(seen) {
                    mean.iter_mut()
                        .zip(&it[key + key_heads * len..])
                        .for_each(|(sum, value)| *sum += weight * value);
                }
                let total: f32 = weights.iter().sum();
                mean.into_iter().map(move |sum| sum / total)
            };
            let change = times(output, &Vec::from_iter((0..heads).flat_map(attend)));
            self.state.iter_mut().zip(change).for_each(|(x, change)| *x += change);

            let input = self.normalized(second_norm);
            let gated = times(gate, &input)
                .into_iter()
                .zip(times(up, &input))
                .map(|(x, up)| x / (1.0 + (-x).exp()) * up);
            let change = times(down, &Vec::from_iter(gated));
            self.state.iter_mut().zip(change).for_each(|(x, change)| *x += change);
        }
    }
}
