//! Runs the command on a tiny checkpoint, whole and spoilt.

use std::cell::RefCell;
use std::fs;
use std::path::Path;

use clap::Parser;
use half::bf16;
use khal::{BufferSliceMut, Device};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use super::{TINY, plain, tiny};
use crate::command::{self, Options};
use crate::model::{Model, Tensors};
use crate::random::Random;

/// A name, a shape and the elements.
type Tensor = (String, Vec<usize>, Vec<f32>);

/// Keeps a copy of each random tensor, as `f32`.
struct Copies<'a>(Random<'a>, RefCell<Vec<Tensor>>);

impl Tensors for Copies<'_> {
    fn check(&self, name: &str, shape: &[usize]) -> anyhow::Result<()> {
        self.1.borrow_mut().push((name.into(), shape.into(), Vec::new()));
        Ok(())
    }

    fn write(&self, name: &str, mut to: BufferSliceMut<bf16>) -> anyhow::Result<()> {
        self.0.write(name, to.slice_mut(..)?)?;
        let mut all = self.1.borrow_mut();
        all.iter_mut().find(|it| it.0 == name).unwrap().2 =
            to.to_vec()?.into_iter().map(f32::from).collect();
        Ok(())
    }
}

fn config() -> Value {
    json!({
        "model_type": "llama", "num_hidden_layers": 2, "hidden_size": 72, "intermediate_size": 104,
        "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 64, "vocab_size": 51,
        "max_position_embeddings": 20, "tie_word_embeddings": true, "rms_norm_eps": 1e-5,
        "rope_theta": 100000, "rope_scaling": null, "eos_token_id": [99],
    })
}

/// Token 0 is `A`, and so on through ASCII.
fn letter(token: usize) -> char {
    (b'A' + token as u8).into()
}

fn save(folder: &Path) {
    let device = Device::cpu().unwrap();
    let copies = Copies(Random { device: &device, spread: 0.25 }, RefCell::default());
    Model::load(&device, TINY, &copies).unwrap();
    let tensors = copies.1.into_inner();
    let views = tensors.iter().map(|(name, shape, data)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(data)).unwrap())
    });
    safetensors::serialize_to_file(views, None, &folder.join("model.safetensors")).unwrap();
    let vocabulary = Value::from_iter((0..TINY.vocabulary).map(|token| (letter(token), token)));
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [], "decoder": {"type": "Fuse"},
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    });
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    fs::write(folder.join("config.json"), config().to_string()).unwrap();
}

fn run(folder: &Path, prompt: &str) -> Result<String, String> {
    let words = ["llama", "--model", folder.to_str().unwrap(), "--prompt", prompt, "--tokens", "2"];
    let mut output = Vec::new();
    command::run(&Options::parse_from(words), &mut output).map_err(|it| command::one_line(&it))?;
    Ok(String::from_utf8(output).unwrap())
}

#[test]
fn a_checkpoint_continues_its_prompt_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, mut tokens) = (folder.path(), vec![10, 7, 0, 11]);
    save(folder);
    let mut plain = plain::Sequence::new(&tiny(&Device::cpu().unwrap(), TINY));
    for _ in 0..2 {
        let logits = plain.logits(&tokens);
        tokens.push(
            (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap() as u32
        );
    }
    let expected = String::from_iter(tokens.iter().map(|&it| letter(it as usize))) + "\n";
    assert_eq!(run(folder, "KHAL").unwrap(), expected);

    let edited = format!("\u{feff}{:#}\r\n", config()).replace('\n', "\r\n");
    fs::write(folder.join("config.json"), edited).unwrap();
    fs::rename(folder.join("model.safetensors"), folder.join("part 1.safetensors")).unwrap();
    let index = json!({"weight_map": {"a": "part 1.safetensors", "b": "part 1.safetensors"}});
    fs::write(folder.join("model.safetensors.index.json"), index.to_string()).unwrap();
    assert_eq!(run(folder, "KHAL").unwrap(), expected);

    let mut ending = config();
    ending["eos_token_id"] = tokens[4].into();
    fs::write(folder.join("config.json"), ending.to_string()).unwrap();
    assert_eq!(run(folder, "KHAL").unwrap(), "KHAL\n");
}

#[test]
fn a_missing_cut_or_unsupported_model_gets_one_line() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let refuses = |prompt, cause: &str| {
        let message = run(folder, prompt).unwrap_err();
        assert!(message.contains(cause) && !message.contains('\n'), "{message}");
    };
    refuses("A", "config.json: No such file");
    save(folder);
    refuses("", "the prompt has no tokens");
    refuses("AAAAAAAAAAAAAAAAAAAA", "have 21 tokens, and the model takes 20");
    for (key, value, cause) in [
        ("model_type", json!("gpt2"), "its model_type is \"gpt2\""),
        ("hidden_act", json!("gelu"), "its hidden_act is \"gelu\""),
        ("mlp_bias", json!(true), "it has biases"),
        ("quantization_config", json!({}), "it is quantised"),
        ("head_dim", json!(96), "its heads have 96 elements"),
        ("hidden_size", json!(70), "multiples of 8"),
        ("num_key_value_heads", json!(3), "cannot share 3"),
        ("num_key_value_heads", json!(0), "must be from 1"),
        ("rope_scaling", json!({"type": "yarn"}), "its rope scaling is \"yarn\""),
        ("rope_parameters", json!({"rope_type": "llama3"}), "lacks a parameter"),
        ("vocab_size", json!(1 << 24), "is [51, 72], and config.json makes it [16777216, 72]"),
        ("tie_word_embeddings", json!(false), "it has no tensor lm_head.weight"),
    ] {
        let mut spoilt = config();
        spoilt[key] = value;
        fs::write(folder.join("config.json"), spoilt.to_string()).unwrap();
        refuses("A", cause);
    }
    save(folder);
    for (name, cause) in [
        ("model.safetensors", "is cut short or damaged"),
        ("tokenizer.json", "tokenizer.json: "),
        ("config.json", "EOF"),
    ] {
        let bytes = fs::read(folder.join(name)).unwrap();
        fs::write(folder.join(name), &bytes[..bytes.len() - 9]).unwrap();
        refuses("A", cause);
    }
}
