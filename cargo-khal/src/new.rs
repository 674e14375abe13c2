//! `cargo khal new`: a small project that stands alone.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::origin::{Choice, LOCKFILE};
use crate::source::{CRATES, Source};

#[derive(clap::Args)]
pub struct Options {
    /// The folder to make, which must be new or empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The package's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,

    /// Make a Python package, whose functions run kernels on tensors
    #[arg(long)]
    python: bool,

    #[command(flatten)]
    khal: Choice,
}

struct Template {
    manifest: &'static str,
    /// Each file's path and text.
    sources: &'static [(&'static str, &'static str)],
    advice: &'static str,
}

const PROGRAM: Template = Template {
    manifest: include_str!("../template/manifest.toml"),
    sources: &[("src/main.rs", include_str!("../template/main.rs"))],
    advice: "`cargo run` and `cargo test`",
};

const PYTHON: Template = Template {
    manifest: include_str!("../template/python/manifest.toml"),
    sources: &[
        ("src/lib.rs", include_str!("../template/python/lib.rs")),
        ("pyproject.toml", include_str!("../template/python/pyproject.toml")),
        ("example.py", include_str!("../template/python/example.py")),
    ],
    advice: "`pip install . numpy` and `python example.py`",
};

pub fn run(options: &Options) -> Result<ExitCode> {
    let folder = &std::path::absolute(&options.folder)?;
    let is_used = fs::read_dir(folder).map_or(folder.exists(), |mut it| it.next().is_some());
    ensure!(!is_used, "{} exists, and is not an empty folder", folder.display());
    let name = options.name.clone().unwrap_or_else(|| {
        folder.file_name().unwrap_or_default().to_string_lossy().replace([' ', '.'], "-")
    });
    check_name(&name)?;
    let source = options.khal.source(|| Ok(None))?;

    let Template { manifest, sources, advice } = if options.python { PYTHON } else { PROGRAM };
    let module = name.replace('-', "_");
    if options.python {
        check_module_name(&module)?;
    }
    let fill = |text: &str| text.replace("MODULE", &module).replace("{name}", &name);

    let mut manifest = fill(manifest);
    for package in ["khal", "khal-std", "khal-build", "khal-python"] {
        let keys = source.dependency(package);
        let keys: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        manifest = manifest.replace(&format!("{{{package}}}"), &keys.join(", "));
    }
    // The project starts with the versions that khal is tested with. Cargo drops the others.
    let lockfile = match &source {
        Source::Checkout(root) => fs::read_to_string(root.join("Cargo.lock")).ok(),
        _ => None,
    };
    let files = [
        ("Cargo.toml", manifest.as_str()),
        ("Cargo.lock", lockfile.as_deref().unwrap_or(LOCKFILE)),
        (".gitignore", "/target\n"),
        ("build.rs", include_str!("../template/build.rs")),
    ];
    let write = || {
        fs::create_dir_all(folder.join("src"))?;
        files.iter().try_for_each(|(file, text)| fs::write(folder.join(file), text))?;
        sources.iter().try_for_each(|(file, text)| fs::write(folder.join(file), fill(text)))
    };
    write().with_context(|| format!("cannot write {}", folder.display()))?;
    println!("wrote `{name}` to {}; there, try {advice}", folder.display());
    Ok(ExitCode::SUCCESS)
}

fn check_name(name: &str) -> Result<()> {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure!(
        is_word,
        "`{name}` cannot name a package; give --name a letter and then letters, digits, `-` or `_`"
    );
    let is_cargos = ["build", "deps", "examples", "incremental"].contains(&name);
    let is_ours = CRATES.contains(&name)
        || name.starts_with("khal") && LOCKFILE.contains(&format!("name = \"{name}\""));
    ensure!(!is_cargos && !is_ours, "the name `{name}` is taken; give another with --name");
    Ok(())
}

/// The module's name is an identifier in both languages, and must not hide what the template uses.
fn check_module_name(name: &str) -> Result<()> {
    const TAKEN: &str = "and as assert async await break class const continue crate def del dyn elif else enum \
        example except extern false finally fn for from gen global if impl import in is lambda let loop \
        macro match mod move mut nonlocal not numpy or pass pub raise ref return scale scale_into scaled \
        self static struct super test trait true try type unsafe use where while with yield";
    let is_free = !TAKEN.split(' ').any(|it| it == name);
    ensure!(is_free, "`{name}` cannot name a Python module here; give another with --name");
    Ok(())
}

#[test]
fn a_module_is_not_named_by_a_keyword() {
    assert_eq!(
        ["fast_ops", "lambda", "match", "scale"].map(|it| check_module_name(it).is_ok()),
        [true, false, false, false]
    );
}
