//! A model's files, in the folder that Hugging Face's tools save.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use half::{bf16, f16};
use khal::{BufferSliceMut, Device};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use tokenizers::Tokenizer;

use crate::config;
use crate::model::{Model, Tensors};

pub struct Checkpoint {
    pub model: Model,
    pub tokenizer: Tokenizer,
    /// The tokens that end its text.
    pub ends: Vec<u32>,
}

/// What `parse` makes of a text file. Some editors start one with a byte order mark.
fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("cannot use {}", path.display()))
}

/// The files of weights: those that the index names, if there is one.
fn shards(folder: &Path) -> Result<Vec<PathBuf>> {
    #[derive(serde::Deserialize)]
    struct Index {
        weight_map: HashMap<String, PathBuf>,
    }
    let index = folder.join("model.safetensors.index.json");
    if !index.exists() {
        return Ok(vec![folder.join("model.safetensors")]);
    }
    let Index { weight_map } = read(&index, |json| Ok(serde_json::from_str(json)?))?;
    let names = std::collections::BTreeSet::from_iter(weight_map.into_values());
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

impl Checkpoint {
    pub fn open(folder: &Path, device: &Device) -> Result<Self> {
        let (shape, ends) = read(&folder.join("config.json"), config::parse)?;
        let tokenizer = read(&folder.join("tokenizer.json"), |json| {
            tokenizers::from_str(json).map_err(|why| anyhow!(why))
        })?;
        let (paths, mut tensors) = (shards(folder)?, HashMap::new());
        let files = paths
            .iter()
            .map(|path| fs::read(path).with_context(|| format!("cannot read {}", path.display())));
        let files = files.collect::<Result<Vec<_>>>()?;
        for (path, bytes) in paths.iter().zip(&files) {
            let file = SafeTensors::deserialize(bytes)
                .map_err(|why| anyhow!("{} is cut short or damaged: {why}", path.display()))?;
            tensors.extend(file.tensors());
        }
        let model = Model::load(device, shape, &tensors)
            .with_context(|| format!("cannot load {}", folder.display()))?;
        Ok(Self { model, tokenizer, ends })
    }
}

impl Tensors for HashMap<String, TensorView<'_>> {
    fn check(&self, name: &str, shape: &[usize]) -> Result<()> {
        let found = self.get(name).with_context(|| format!("it has no tensor {name}"))?.shape();
        ensure!(found == shape, "{name} is {found:?}, and config.json makes it {shape:?}");
        Ok(())
    }

    fn write(&self, name: &str, mut to: BufferSliceMut<bf16>) -> Result<()> {
        let bytes = self[name].data();
        let weights: Vec<bf16> = match self[name].dtype() {
            Dtype::BF16 => bytemuck::pod_collect_to_vec(bytes),
            Dtype::F16 => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&it| bf16::from_f32(f16::from_le_bytes(it).into()))
                .collect(),
            Dtype::F32 => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&it| bf16::from_f32(f32::from_le_bytes(it)))
                .collect(),
            other => bail!("{name} is {other}, and only BF16, F16 and F32 are supported"),
        };
        Ok(to.write(&weights)?)
    }
}
