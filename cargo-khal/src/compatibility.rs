//! The tool has a kernel compiler of its own, which is right only for the khal that it was built with.

use std::path::Path;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Result, bail, ensure};
use cargo_metadata::Package;
use walkdir::WalkDir;

use crate::origin::{self, VERSION};
use crate::resolve::{self, Khal};
use crate::source::{CRATES, Source};
use crate::workspace::Workspace;

/// Refuses to compile the kernels of `packages` if they use another version of khal, and warns if
/// they may use another revision. `home` is the workspace whose cargo has just built the tool, if any.
pub fn check(workspace: &Workspace, packages: &[&Package], home: Option<&Workspace>) -> Result<()> {
    if home.is_some_and(|home| home.root == workspace.root) {
        return Ok(());
    }
    let used = resolve::used_by(workspace, packages)?;
    let names: Vec<_> = packages.iter().map(|package| package.name.as_str()).collect();
    let names = names.join("`, `");
    ensure!(!used.is_empty(), "khal is not among the default dependencies of `{names}`");
    for khal in &used {
        match difference(khal) {
            Some(text) if khal.version != VERSION => bail!(text),
            Some(text) => eprintln!("warning: {text}"),
            None => {}
        }
    }
    Ok(())
}

/// How the project's `khal` differs from the tool's, and what to do about it.
pub fn difference(khal: &Khal) -> Option<String> {
    let built = env::current_exe().and_then(fs::metadata).and_then(|it| it.modified());
    compare(khal, origin::own().ok().as_ref(), built.ok())
}

fn compare(khal: &Khal, own: Option<&Source>, built: Option<SystemTime>) -> Option<String> {
    let but = if khal.version != VERSION {
        format!("but this tool is for khal {VERSION}")
    } else if !own.is_some_and(|own| own.is_same(&khal.source)) {
        let own = own.map_or("elsewhere".to_owned(), Source::to_string);
        format!("but this tool is from {own}, and its code may not be the project's")
    } else if let (Source::Checkout(root), Some(built)) = (&khal.source, built)
        && has_changed(root, built)
    {
        "which has changed since this tool was built".to_owned()
    } else {
        return None;
    };
    let install = khal.source.install_command();
    Some(format!("the project uses {khal}, {but}\nhelp: `{install}` installs the tool to match"))
}

fn has_changed(checkout: &Path, since: SystemTime) -> bool {
    let files = CRATES.iter().flat_map(|name| WalkDir::new(checkout.join(name).join("src")));
    let files = files.flatten().filter(|entry| entry.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()?.modified().ok()).any(|time| time > since)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn khal(id: &str, version: &str) -> Khal {
        Khal { version: version.to_owned(), source: Source::from_id(id, version).unwrap() }
    }

    #[test]
    fn another_version_or_commit_comes_with_the_command_that_installs_it() {
        let own = Source::from_id("git+https://a.test/khal?rev=abc#abc", VERSION);
        let compare = |id, version| compare(&khal(id, version), own.as_ref(), None);
        assert_eq!(compare("git+https://mirror.test/khal?branch=main#abc", VERSION), None);

        let text = compare("git+https://a.test/khal#def", VERSION).unwrap();
        assert!(text.contains("this tool is from https://a.test/khal at abc"), "{text}");
        assert!(text.contains("cargo-khal --git https://a.test/khal --rev def`"), "{text}");

        let text = compare("sparse+https://index.crates.io/", "9.0.0").unwrap();
        assert!(text.contains("khal 9.0.0 from crates.io, but this tool is for khal"), "{text}");
        assert!(text.contains("cargo-khal --version 9.0.0`"), "{text}");
    }

    #[test]
    fn a_checkout_that_changed_after_the_install_is_noticed() {
        let root = tempfile::tempdir().unwrap();
        let file = root.path().join("khal-core/src/lib.rs");
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, "").unwrap();
        let saved = fs::metadata(&file).unwrap().modified().unwrap();
        let source = Source::Checkout(root.path().to_owned());
        let khal = Khal { version: VERSION.to_owned(), source: source.clone() };
        assert_eq!(compare(&khal, Some(&source), Some(saved)), None);
        let text = compare(&khal, Some(&source), Some(saved - Duration::from_secs(9))).unwrap();
        assert!(text.contains("has changed since"), "{text}");
    }
}
