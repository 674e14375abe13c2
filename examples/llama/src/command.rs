//! The command line.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use clap::{Parser, ValueEnum};
use khal::Device;
use tokenizers::{DecodeOptions, EncodeOptions};

use crate::checkpoint::Checkpoint;
use crate::sequence::Sequence;
use crate::{download, random};

/// Continues a text with a Llama model, taking the likeliest token each time.
///
/// `KHAL_DEVICE=cpu|cuda|vulkan[:N]` picks the device.
#[derive(Parser)]
pub struct Options {
    /// The text to continue
    #[arg(long, default_value = "The capital of France is", allow_hyphen_values = true)]
    prompt: String,

    /// A folder with config.json, tokenizer.json and safetensors [default: download SmolLM2-135M-Instruct]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,

    /// The most tokens to add
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u32).range(1..))]
    tokens: u32,

    /// Times a model of this size with random weights, on a prompt of 512 random tokens
    #[arg(long, value_name = "SIZE", conflicts_with_all = ["prompt", "model"])]
    random: Option<Size>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Size {
    #[value(name = "135m")]
    Small,
    #[value(name = "1b")]
    Large,
}

/// An error and its causes.
pub fn one_line(error: &anyhow::Error) -> String {
    Vec::from_iter(format!("{error:#}").split_whitespace()).join(" ")
}

/// Writes the text to `output`, and the speed to standard error.
pub fn run(options: &Options, output: &mut impl Write) -> Result<()> {
    let (device, more) = (Device::best()?, options.tokens as usize - 1);
    if let Some(size) = options.random {
        let shape = if let Size::Small = size { random::SMALL } else { random::LARGE };
        let [reading, extending] = random::measure(&device, shape, 512, more)?;
        return Ok(writeln!(output, "{}", speeds(&device, (512, reading), (more, extending)))?);
    }
    let folder = options.model.clone().map_or_else(download::default_model, Ok)?;
    let Checkpoint { model, tokenizer, ends } = Checkpoint::open(&folder, &device)?;
    let encoded = tokenizer.encode(options.prompt.as_str(), &EncodeOptions::default()).wait();
    let prompt =
        encoded.map_err(|why| anyhow!("cannot encode the prompt: {why}"))?[0].ids().to_vec();
    let room = model.shape.context.saturating_sub(prompt.len() + 1);
    let mut sequence = Sequence::new(&model, prompt.len(), more.min(room))?;
    // The first run loads the kernels, which is no part of the speed.
    sequence.read(&prompt).and_then(|_| sequence.extend())?;

    let mut text = tokenizer.decode_stream(prompt.clone(), DecodeOptions::default());
    write!(output, "{}", options.prompt)?;
    let start = Instant::now();
    let (mut tokens, mut count) = (vec![sequence.read(&prompt)?], 0);
    let (reading, start) = (start.elapsed(), Instant::now());
    while !tokens.is_empty() {
        let end = tokens.iter().position(|token| ends.contains(token));
        let piece =
            text.step(&tokens[..end.unwrap_or(tokens.len())]).map_err(|why| anyhow!(why))?;
        write!(output, "{}", piece.unwrap_or_default())?;
        output.flush()?;
        tokens = if end.is_some() { Vec::new() } else { sequence.extend()? };
        count += tokens.len();
    }
    writeln!(output)?;
    eprintln!("{}", speeds(&device, (prompt.len(), reading), (count, start.elapsed())));
    Ok(())
}

fn speeds(
    device: &Device,
    (prompt, reading): (usize, Duration),
    (more, extending): (usize, Duration),
) -> String {
    let (milliseconds, rate) =
        (reading.as_secs_f64() * 1e3, more as f64 / extending.as_secs_f64().max(1e-9));
    format!(
        "{}: prefill of {prompt} tokens in {milliseconds:.2} ms; {more} decoded at {rate:.1} tokens/s",
        device.info()
    )
}
