//! Runs each program on every device. They check their own results, and this checks what they say.

use std::process::Command;
use std::{env, fs};

use khal::{Device, Result};
use khal_test::{Suite, tests};

fn main() {
    let suite = Suite::new()
        .on_each_device(tests![vector_add, reduction, matmul, nbody, solver, find_race, replay])
        .on_each_device(tests![particles, raytracer])
        .on(&["check"], tests![reduction, matmul, solver])
        .on(&["vulkan"], tests![with_ash]);
    match cfg!(feature = "cust") {
        true => suite.on(&["cuda"], tests![with_cust]).run(),
        false => suite.ignored("cuda::with_cust").run(),
    }
}

fn program(name: &str) -> Command {
    Command::new(env::var_os(format!("CARGO_BIN_EXE_{name}")).expect("cargo says where it is"))
}

/// Checks that `program` succeeds on `device`, and prints its name and all of `words`.
#[track_caller]
fn says(program: &mut Command, device: &Device, words: &[&str]) -> Result<()> {
    let name = format!("{}:{}", device.info().backend, device.info().index);
    let output = program.env("KHAL_DEVICE", &name).output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let has_all = words.iter().chain([&&*name]).all(|word| stdout.contains(word));
    assert!(output.status.success() && has_all, "{}\n{stdout}{stderr}", output.status);
    Ok(())
}

fn vector_add(device: &Device) -> Result<()> {
    says(&mut program("vector-add"), device, &["[0.5, 1.5, 2.5]", "vector-add.rs:14", "lane 15"])
}

fn reduction(device: &Device) -> Result<()> {
    says(&mut program("reduction"), device, &["to 499500003"])
}

fn matmul(device: &Device) -> Result<()> {
    says(&mut program("matmul"), device, &["70x50 by 50x90"])
}

fn nbody(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    says(program("nbody").current_dir(&folder), device, &["drew nbody.svg"])?;
    let picture = fs::read_to_string(folder.path().join("nbody.svg")).unwrap();
    assert_eq!(picture.matches("<circle").count(), 256);
    assert!(picture.ends_with("</svg>\n") && !picture.contains("NaN"));
    Ok(())
}

fn particles(device: &Device) -> Result<()> {
    says(&mut program("particles"), device, &["matches rayon"])
}

fn raytracer(device: &Device) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    says(program("raytracer").arg("48").current_dir(&folder), device, &["matches the host's"])?;
    let picture = fs::read(folder.path().join("raytracer.ppm")).unwrap();
    let pixels = picture.strip_prefix(b"P6 48 27 255\n").unwrap();
    assert_eq!(pixels.len(), 48 * 27 * 3);
    assert!(pixels.chunks(3).any(|pixel| pixel[0] / 2 > pixel[2]), "nothing is red");
    Ok(())
}

fn solver(device: &Device) -> Result<()> {
    if device.info().backend == "webgpu" {
        let output = program("solver").env("KHAL_DEVICE", "webgpu").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("needs `device-barrier`"));
        return Ok(());
    }
    says(&mut program("solver"), device, &["in 62 rounds", "at 30.85 degrees"])
}

fn find_race(device: &Device) -> Result<()> {
    let words = ["data race on `tile[0]`", "find-race.rs:", "finds nothing"];
    says(&mut program("find-race"), device, &words)
}

fn replay(device: &Device) -> Result<()> {
    says(&mut program("replay"), device, &["counted 4400 launches"])
}

fn with_ash(device: &Device) -> Result<()> {
    says(&mut program("with-ash"), device, &["[254, 255, 65536, 66049]"])
}

fn with_cust(device: &Device) -> Result<()> {
    says(&mut program("with-cust"), device, &["[0.5, 2.5, 4.5]", "with-cust.rs:16", "lane 255"])
}
