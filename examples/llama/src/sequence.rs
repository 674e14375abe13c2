//! One sequence of tokens: its cache of keys and values, and the launches that extend it.

use anyhow::{Result, ensure};
use half::bf16;
use khal::{Buffer, BufferSlice, BufferView, Device, DeviceKind, Grid, Recording};
use khal_algorithms::{Algorithms, Attention};

use crate::kernels::prompt::{self, Join};
use crate::kernels::token::{self, Candidate, Likeliest};
use crate::kernels::{Rotation, attention};
use crate::model::{Layer, Model, Shape};

/// The tokens that a GPU makes between two waits for it.
const BURST: usize = 8;

pub struct Sequence<'a> {
    model: &'a Model,
    algorithms: Algorithms<Device>,
    /// The tokens that there are, and that there can be.
    len: usize,
    capacity: usize,
    tokens: Buffer<u32>,
    /// That of the last token.
    position: Buffer<u32>,
    rotations: Buffer<Rotation>,
    /// For each layer: by head of the keys and then of the values, by position.
    caches: Vec<Buffer<bf16>>,
    /// These have a row for each token of the prompt. A later token uses the first.
    states: Buffer<bf16>,
    normalized: Buffer<bf16>,
    qkv: Buffer<bf16>,
    attended: Buffer<bf16>,
    gated: Buffer<bf16>,
    /// The state of the last token.
    state: Buffer<bf16>,
    /// Each token's score for following the last but one.
    pub candidates: Buffer<Candidate>,
    chosen: Buffer<Candidate>,
    step: Option<Recording>,
}

impl<'a> Sequence<'a> {
    /// One with room for a prompt of `prompt` tokens, the token that follows it, and `more` after that.
    pub fn new(model: &'a Model, prompt: usize, more: usize) -> Result<Self> {
        let (device, shape, capacity) =
            (&model.device, model.shape, prompt.saturating_add(more).saturating_add(1));
        ensure!(prompt > 0, "the prompt has no tokens");
        ensure!(
            capacity <= shape.context,
            "the prompt and its sequel have {capacity} tokens, and the model takes {}",
            shape.context
        );
        let ([queries, keys], pairs) = (shape.attention_lens(), shape.head_len / 2);
        let rotations = (0..capacity * pairs).map(|at| {
            let (sin, cos) = ((at / pairs) as f64 * shape.frequency(at % pairs)).sin_cos();
            [cos as f32, sin as f32]
        });
        Ok(Self {
            model,
            algorithms: Algorithms::new(device.clone()),
            len: 0,
            capacity,
            tokens: device.zeros(capacity)?,
            position: device.zeros(1)?,
            rotations: device.upload(&Vec::from_iter(rotations))?,
            caches: (0..shape.layers)
                .map(|_| device.zeros(2 * keys * capacity))
                .collect::<khal::Result<_>>()?,
            states: device.zeros(prompt * shape.hidden)?,
            normalized: device.zeros(prompt * shape.hidden)?,
            qkv: device.zeros(prompt * (queries + 2 * keys))?,
            attended: device.zeros(prompt * queries)?,
            gated: device.zeros(prompt * shape.intermediate)?,
            state: device.zeros(shape.hidden)?,
            candidates: device.zeros(shape.vocabulary)?,
            chosen: device.zeros(1)?,
            step: None,
        })
    }

    /// Starts over from `prompt`, which has the length given to `new`, and returns the token that follows.
    pub fn read(&mut self, prompt: &[u32]) -> Result<u32> {
        let (model, len, Shape { hidden, vocabulary, .. }) =
            (self.model, prompt.len(), self.model.shape);
        let unknown = prompt.iter().find(|&&token| token as usize >= vocabulary);
        ensure!(unknown.is_none(), "the tokenizer gives a token beyond the model's {vocabulary}");
        self.tokens.slice_mut(..len)?.write(prompt)?;
        self.position.fill(len as u32 - 1)?;
        let (table, mut states) =
            (model.embeddings.cast()?.view([vocabulary, hidden / 8])?, self.states.cast_mut()?);
        prompt::embed::launch(
            &model.device,
            Grid::workgroups(len),
            &self.tokens,
            table,
            states.view_mut([len, hidden / 8])?,
        )?;
        for (number, layer) in model.layers.iter().enumerate() {
            self.attend_to_prompt(layer, number, len)?;
            self.normalize(&layer.feed_norm, len)?;
            let Self { algorithms, normalized, gated, states, .. } = self;
            multiply(algorithms, len, normalized, &layer.gate, gated, Join::REPLACE)?;
            multiply(algorithms, len, normalized, &layer.up, gated, Join::GATE)?;
            multiply(algorithms, len, gated, &layer.down, states, Join::ADD)?;
        }
        self.state.copy_from(self.states.slice((len - 1) * hidden..)?)?;
        self.choose()?;
        self.len = len + 1;
        Ok(self.tokens.slice(len..=len)?.to_vec()?[0])
    }

    /// The next few tokens, or none once the sequence is full.
    pub fn extend(&mut self) -> Result<Vec<u32>> {
        let device = &self.model.device;
        let burst = if matches!(device.info().kind, DeviceKind::Cpu | DeviceKind::Emulated) {
            1
        } else {
            BURST
        };
        let new = self.len..self.capacity.min(self.len + burst);
        let step = self.step.take().map_or_else(|| device.record(|| self.queue_step()), Ok)?;
        new.clone().try_for_each(|_| step.replay())?;
        (self.step, self.len) = (Some(step), new.end);
        Ok(self.tokens.slice(new)?.to_vec()?)
    }

    fn normalize(&mut self, weights: &Buffer<bf16>, len: usize) -> khal::Result<()> {
        let (Model { device, shape, .. }, mut output) = (self.model, self.normalized.cast_mut()?);
        let rows = [len, shape.hidden / 8];
        let (states, grid) = (self.states.cast()?.view(rows)?, Grid::workgroups(len));
        prompt::normalize::launch(
            device,
            grid,
            states,
            weights.cast()?,
            shape.epsilon,
            output.view_mut(rows)?,
        )
    }

    fn attend_to_prompt(&mut self, layer: &Layer, number: usize, len: usize) -> khal::Result<()> {
        let (device, Shape { heads, key_heads, head_len, .. }) =
            (&self.model.device, self.model.shape);
        self.normalize(&layer.attention_norm, len)?;
        let Self { algorithms, normalized, qkv, attended, states, capacity, .. } = self;
        let (cache, all_heads) = (&mut self.caches[number], heads + 2 * key_heads);
        multiply(algorithms, len, normalized, &layer.qkv, qkv, Join::REPLACE)?;
        prompt::rotate_and_cache::launch(
            device,
            Grid::workgroups(len),
            qkv.cast_mut()?.view_mut([len, all_heads, head_len / 8])?,
            self.rotations.view([*capacity, head_len / 2])?,
            cache.cast_mut()?.view_mut([2 * key_heads, *capacity, head_len / 8])?,
        )?;
        const HEADS_FIRST: [usize; 4] = [0, 2, 1, 3];
        let queries =
            qkv.view([1, len, all_heads, head_len])?.slice(2, ..heads)?.permuted(HEADS_FIRST)?;
        let cached = cache.view([2, key_heads, *capacity, head_len])?.slice(2, ..len)?;
        let output = attended.view_mut([1, len, heads, head_len])?.permuted(HEADS_FIRST)?;
        algorithms.attention(
            queries,
            cached.slice(0, ..1)?,
            cached.slice(0, 1..)?,
            output,
            Attention::causal(),
        )?;
        multiply(algorithms, len, attended, &layer.output, states, Join::ADD)
    }

    /// Takes the last token through the layers, and chooses the next.
    fn queue_step(&mut self) -> khal::Result<()> {
        let Model { device, shape, layers, .. } = self.model;
        let Shape { hidden, intermediate, heads, key_heads, head_len, epsilon, .. } = *shape;
        let (capacity, rows, width) =
            (self.capacity, Grid::workgroups(hidden / 2), heads * head_len);
        let (mut queries, mut attended) =
            (self.qkv.slice_mut(..width)?, self.attended.slice_mut(..width)?);
        let (mut gated, state) = (self.gated.slice_mut(..intermediate)?, &mut self.state);
        for (layer, cache) in layers.iter().zip(&mut self.caches) {
            token::project::launch(
                device,
                Grid::workgroups([head_len / 2, heads + 2 * key_heads]),
                state.cast()?,
                layer.attention_norm.cast()?,
                epsilon,
                layer.qkv.cast()?,
                &self.position,
                self.rotations.view([capacity, head_len / 2])?,
                queries.view_mut([heads, head_len])?,
                cache.view_mut([2 * key_heads, capacity, head_len])?,
            )?;
            let (grid, at, count) = (Grid::workgroups(heads), &self.position, capacity as u32);
            match head_len {
                64 => attention::attend::<8>::launch(
                    device,
                    grid,
                    queries.cast()?,
                    cache.cast()?,
                    count,
                    at,
                    &mut attended,
                ),
                _ => attention::attend::<16>::launch(
                    device,
                    grid,
                    queries.cast()?,
                    cache.cast()?,
                    count,
                    at,
                    &mut attended,
                ),
            }?;
            token::add_product::launch(
                device,
                rows,
                layer.output.cast()?,
                attended.cast()?,
                state.cast_mut()?,
            )?;
            let [norm, gate, up] = [&layer.feed_norm, &layer.gate, &layer.up].map(|it| it.cast());
            token::gate::launch(
                device,
                Grid::workgroups(intermediate),
                state.cast()?,
                norm?,
                epsilon,
                gate?,
                up?,
                &mut gated,
            )?;
            token::add_product::launch(
                device,
                rows,
                layer.down.cast()?,
                gated.cast()?,
                state.cast_mut()?,
            )?;
        }
        self.choose()
    }

    /// Scores each token for following the state, and appends the likeliest.
    fn choose(&mut self) -> khal::Result<()> {
        let model @ Model { device, shape, .. } = self.model;
        let (grid, [state, norm, head]) = (
            Grid::workgroups(shape.vocabulary.div_ceil(2)),
            [&self.state, &model.norm, model.head()].map(|it| it.cast()),
        );
        token::score::launch(
            device,
            grid,
            state?,
            norm?,
            shape.epsilon,
            head?,
            &mut self.candidates,
        )?;
        self.algorithms.reduce_into(&self.candidates, &mut self.chosen, Likeliest)?;
        let Self { chosen, position, tokens, state, .. } = self;
        token::advance::launch(
            device,
            Grid::workgroups(1),
            &*chosen,
            model.embeddings.cast()?,
            position,
            tokens,
            state.cast_mut()?,
        )
    }
}

/// Joins `input` times the transpose of `weights` to `output`. Both have a row for each of `len` tokens.
fn multiply(
    algorithms: &mut Algorithms<Device>,
    len: usize,
    input: &Buffer<bf16>,
    weights: &Buffer<bf16>,
    output: &mut Buffer<bf16>,
    join: Join,
) -> khal::Result<()> {
    let (inner, columns) = (input.len() / len, output.len() / len);
    let (left, right): (BufferView<_, 2>, _) =
        (input.view([len, inner])?, weights.view([columns, inner])?.transposed());
    let nothing: BufferSlice<_> = weights.slice(..0)?;
    algorithms.gemm_with(left, right, output.view_mut([len, columns])?, join, nothing)
}
