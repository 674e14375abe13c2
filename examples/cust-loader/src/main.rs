//! Runs the histogram of the photo example from what `cargo khal build-shaders` wrote, in a
//! program that knows nothing of khal but docs/shaders.md.
//!
//! Usage: `cust-loader [SHADER_FOLDER]`, which is `target/shaders` unless given.

mod manifest;

use std::error::Error;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cust::prelude::*;

use manifest::Shader;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const KERNEL: &str = "photo::kernels::histogram";
/// The pixels that each of its workgroups counts.
const BATCH: usize = 16_384;

fn main() -> ExitCode {
    let folder = std::env::args_os().nth(1).map_or("target/shaders".into(), PathBuf::from);
    match run(&folder) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cust-loader: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(folder: &Path) -> Result<()> {
    let shader = manifest::find(folder, KERNEL)?;
    let signature: Vec<_> = shader.parameters.iter().map(|p| (&*p.kind, &*p.element)).collect();
    if signature != [("input", "u32"), ("output", "u32")] {
        return Err(format!("`{KERNEL}` takes {signature:?}, which is not what this passes").into());
    }
    let ptx = std::fs::read_to_string(folder.join(&shader.file))?;
    let _context = cust::quick_init().map_err(|error| format!("cannot start CUDA: {error:?}"))?;
    let module = Module::from_ptx(ptx, &[])?;

    // The brightness of a grey pixel is its level.
    let levels = (0..1_000_003u32).map(|n| n.wrapping_mul(n).wrapping_mul(0x9e37_79b9) >> 24);
    let pixels: Vec<u32> = levels.clone().map(|level| 0xff00_0000 | (level * 0x01_0101)).collect();
    let mut expected = [0; 256];
    levels.for_each(|level| expected[level as usize] += 1);
    if histogram(&module, &shader, &pixels, 256)? != expected {
        return Err("the histogram is wrong".into());
    }
    println!("`{KERNEL}` counted {} pixels correctly", pixels.len());

    match histogram(&module, &shader, &pixels, 255) {
        Err(fault) if fault.to_string().starts_with("panicked") => {
            println!("with one count too few, it {fault}");
            Ok(())
        }
        Err(other) => Err(other),
        Ok(_) => Err("a buffer that is too short went unnoticed".into()),
    }
}

fn histogram(module: &Module, shader: &Shader, pixels: &[u32], levels: usize) -> Result<Vec<u32>> {
    let input = DeviceBuffer::from_slice(pixels)?;
    let counts = DeviceBuffer::from_slice(&vec![0u32; levels])?;
    let status = DeviceBuffer::from_slice(&[0u32; 256])?;

    let address = |buffer: &DeviceBuffer<u32>| buffer.as_device_ptr().as_raw();
    let mut words: [u64; 5] =
        [address(&input), input.len() as u64, address(&counts), levels as u64, address(&status)];
    let mut launch_number = 1u32;
    let mut arguments: Vec<*mut c_void> =
        words.iter_mut().map(|word| (&raw mut *word).cast()).collect();
    arguments.push((&raw mut launch_number).cast());

    let function = module.get_function(&shader.entry)?;
    let stream = Stream::new(StreamFlags::DEFAULT, None)?;
    let (grid, [x, y, z]) = (pixels.len().div_ceil(BATCH) as u32, shader.workgroup_size);
    // SAFETY: the arguments are those that the manifest lists, then the two that every kernel has.
    unsafe { stream.launch(&function, grid, (x, y, z), 0, &arguments)? };
    stream.synchronize()?;

    if let [_, (1..), _, _, _, _, site, lane, x, y, z, ..] = status.as_host_vec()?[..] {
        let site = shader.fault_sites.get(site as usize).ok_or("the fault has no site")?;
        let (place, group) = (format!("{}:{}", site.file, site.line), [x, y, z]);
        let message = &site.message;
        return Err(format!("panicked at {place} in lane {lane} of {group:?}: {message}").into());
    }
    Ok(counts.as_host_vec()?)
}
