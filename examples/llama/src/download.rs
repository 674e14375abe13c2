//! Fetches the default model into Hugging Face's cache.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use hf_hub::HFClientSync;
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{ProgressBar, ProgressStyle};

const OWNER: &str = "HuggingFaceTB";
const NAME: &str = "SmolLM2-135M-Instruct";

struct Bar(ProgressBar);

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            ProgressEvent::Download(DownloadEvent::Progress { files }) if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            _ => return,
        };
        self.0.set_length(total);
        self.0.set_position(done);
    }
}

/// Its folder. A file that the cache has is not fetched again.
pub fn default_model() -> Result<PathBuf> {
    let (repository, mut path) = (HFClientSync::new()?.model(OWNER, NAME), PathBuf::new());
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta}")?;
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let bar = ProgressBar::no_length().with_style(style.clone()).with_message(name);
        let fetched = repository.download_file().filename(name).progress(Bar(bar.clone())).send();
        bar.finish_and_clear();
        path = fetched.map_err(|why| {
            anyhow!("cannot download {name} of {OWNER}/{NAME}: {why}; try --model DIR")
        })?;
    }
    Ok(path.with_file_name(""))
}
