//! A project built offline from the archives of `cargo package`, by a user with unusual settings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Project, assert_has, fresh, root, succeed};

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// Packs each crate, and unpacks it in a folder of its name under `folder`.
pub fn unpack_archives(project: &Project, folder: &Path) -> Vec<String> {
    let names = fs::read_dir(root()).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> = names.map(|name| name.display().to_string()).collect();
    names.retain(|name| name.starts_with("khal") || name == "cargo-khal");
    let package = || project.cargo("package --no-verify --allow-dirty --exclude-lockfile");
    // That crate is a workspace of its own.
    let members = names.iter().filter(|name| *name != "khal-cluster");
    succeed(package().current_dir(root()).args(members.map(|name| format!("-p{name}"))));
    succeed(package().current_dir(root().join("khal-cluster")));
    for name in &names {
        let (source, unpacked) = (root().join(name), folder.join(name));
        let archive = format!("package/{name}-{}.crate", env!("CARGO_PKG_VERSION"));
        fs::create_dir_all(&unpacked).unwrap();
        let mut tar = Command::new("tar");
        succeed(
            tar.args(["--strip-components=1", "-xmf"])
                .arg(project.target.join(archive))
                .current_dir(&unpacked),
        );
        for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
            let text = fs::read(unpacked.join(licence)).unwrap_or_default();
            assert!(text == fs::read(root().join(licence)).unwrap(), "{name} lacks {licence}");
        }
        for file in files(&source.join("src")) {
            assert!(unpacked.join(file.strip_prefix(&source).unwrap()).exists(), "{file:?}");
        }
    }
    names
}

#[test]
fn a_project_builds_from_them_offline_with_one_backend_and_its_own_settings() {
    let mut project = Project::with_options("archived", &[]).with_targets("cuda,cpu");
    project.target = project.target.join("tmp/another target");
    let archives = fresh("archives");
    let patch = |name: &String| format!("{name}.path = {:?}\n", archives.join(name));
    let patches: String = unpack_archives(&project, &archives).iter().map(patch).collect();
    for name in ["khal", "khal-std", "khal-build"] {
        let version = format!("version = '{}'", env!("CARGO_PKG_VERSION"));
        project.replace("Cargo.toml", &format!("path = {:?}", root().join(name)), &version);
    }
    let profile = "[profile.odd]\ninherits = 'dev'\nlto = 'fat'\npanic = 'abort'\nstrip = true\n\
                   debug = false\noverflow-checks = false\n";
    let tables = format!("[patch.crates-io]\n{patches}{profile}[workspace]");
    project.replace("Cargo.toml", "[workspace]", &tables);

    let vendor = project.target.join("vendor");
    succeed(project.cargo("vendor --respect-source-config").arg(&vendor));
    let sources =
        format!("source.crates-io.replace-with = 'own'\nsource.own.directory = {vendor:?}");
    project.write(".cargo/config.toml", &sources);
    project.environment.extend([
        ("CARGO_HOME", fresh("empty home").display().to_string()),
        ("RUSTC_WRAPPER", "env".to_owned()),
        ("RUSTFLAGS", "-C target-cpu=native --cfg flagged -A unexpected_cfgs".to_owned()),
    ]);

    // This is 2.5 only with the user's `cfg`, and with no check for overflow.
    let factor = "* factor * (std::hint::black_box(255u8) + cfg!(flagged) as u8 * 6) as f32 / 2.0)";
    project.replace("src/main.rs", "* factor)", factor);
    // As in glam, a `cfg` of the processor decides the result.
    project.replace("src/main.rs", "input[index] *", "(input[index] + FUSES) *");
    project.replace("src/main.rs", "&[1.0, 2.0, 3.0]", "&[1.0, 2.0, 3.0].map(|x| x - FUSES)");
    let fuses = "const FUSES: f32 = cfg!(target_feature = \"fma\") as u8 as f32;\nfn main";
    project.replace("src/main.rs", "fn main", fuses);
    let run = "run --offline --profile odd --no-default-features --features cuda";
    assert_has(&succeed(project.cargo(run).env("KHAL_DEVICE", "cpu")), "[5.0, 10.0, 15.0]");
    assert!(project.holds("odd/archived", ".entry archived"));
    assert!(project.holds("odd/archived", "\"target\": \"cpu\""));

    let built = [files(&project.target.join("odd")), files(&project.target.join("khal"))].concat();
    let copies = |name: &str| {
        let is_copy =
            |file: &&PathBuf| file.file_name().unwrap().display().to_string().starts_with(name);
        built
            .iter()
            .filter(is_copy)
            .filter(|file| !file.iter().any(|part| part == "survey"))
            .map(|file| file.starts_with(project.target.join("khal")))
            .collect::<Vec<_>>()
    };
    assert!(copies("libspirv").is_empty() && copies("libash").is_empty());
    assert!(copies("libcuda_std").contains(&true) && !copies("libcuda_std").contains(&false));
}
