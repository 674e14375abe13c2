//! All that khal knows of the layout of Cargo's target folder.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{files, rustc};

/// The target folder that holds `out_dir`, which is a build script's. With `--target`, that is one level up.
pub fn target_folder(out_dir: &Path, has_target: bool) -> Option<&Path> {
    profile_folder(out_dir)?.ancestors().nth(1 + usize::from(has_target))
}

/// khal's own folder in `target`. Cargo cannot tell that another version of khal would have written other
/// files there, so each version of the code that writes them has its own.
pub fn own_folder(target: &Path) -> PathBuf {
    let writers = [
        include_str!("device/deferred.rs"),
        include_str!("device/scripts.rs"),
        include_str!("device/wrapper.rs"),
        include_str!("host/graph.rs"),
        include_str!("host/survey.rs"),
        include_str!("rustc.rs"),
        include_str!("trampoline.rs"),
    ];
    target.join("khal").join(&files::digest(writers)[..6])
}

fn profile_folder(out_dir: &Path) -> Option<&Path> {
    out_dir.ancestors().skip(2).find(|folder| folder.ends_with("build"))?.parent()
}

/// The file with what the build script of `out_dir` printed, if it has run.
pub fn script_output(out_dir: &Path) -> Option<PathBuf> {
    // The others are those of `build-dir-new-layout`.
    let names = ["output", "run/stdout", "build-script/output", "build-script-execution/output"];
    names.into_iter().map(|name| out_dir.with_file_name(name)).find(|file| file.is_file())
}

/// When Cargo started to compile `library`, which is a crate of `package`. Without Cargo's own stamp, this
/// is when rustc had read the sources.
pub fn started(package: &str, library: &Path) -> Option<SystemTime> {
    stamp(package, library).or_else(|| files::modified(&rustc::beside(library, ".d")))
}

/// The time that Cargo compares the sources of `library` with. It has no hash in its name if it is a `cdylib`.
pub fn stamp(package: &str, library: &Path) -> Option<SystemTime> {
    let hash = library.file_stem()?.to_str()?.rsplit_once('-')?.1;
    let unit = library.ancestors().nth(2)?.join(".fingerprint").join(format!("{package}-{hash}"));
    files::modified(&unit.join("invoked.timestamp"))
}
