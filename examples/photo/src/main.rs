//! Equalises and blurs a picture on every device, and checks each against plain Rust.

mod device;
mod kernels;
mod picture;
mod pixel;
mod plain;
mod scene;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;
use khal::Device;

use picture::Picture;
use pixel::Pixel;

khal::kernels!();

/// Equalises and blurs a picture on every device, and checks each against plain Rust.
///
/// `KHAL_DEVICE=cpu|cuda|vulkan[:N]` picks one device.
#[derive(Parser)]
struct Options {
    /// A PNG or JPEG. With none, a kernel draws a picture
    image: Option<PathBuf>,

    /// The PNG to write [default: NAME.out.png in the current folder]
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,

    /// The size of the picture that is drawn
    #[arg(long, default_value = "1920x1080", value_parser = parse_size, conflicts_with = "image")]
    size: [u32; 2],
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let size = text.split_once('x').and_then(|(x, y)| Some([x.parse().ok()?, y.parse().ok()?]));
    picture::check_size(size.ok_or("write it as WIDTHxHEIGHT, as in 6000x4000")?)
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("photo: {message}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<(), String> {
    let output = output_path(options)?;
    let given = options.image.as_deref().map(|path| Ok::<_, String>((Picture::read(path)?, path)));
    let given = given.transpose()?;
    let devices = Device::all().map_err(|error| error.to_string())?;
    let (picture, origin) = match given {
        Some((picture, path)) => (picture, path.display().to_string()),
        None => draw(&devices, options.size)?,
    };
    println!("{origin}: {}\n", picture.describe());

    let names = devices.iter().map(|device| device.info().to_string().chars().count());
    let width = names.fold(PLAIN.len(), usize::max);
    let print_row = |name: &str, [upload, kernels, download]: [&str; 3], result: &str| {
        println!("{name:width$}  {upload:>11}  {kernels:>11}  {download:>11}  {result}");
    };
    print_row("device", ["upload", "kernels", "download"], "result");
    let start = Instant::now();
    let expected = plain::process(&picture.pixels, picture.size);
    print_row(PLAIN, ["-", &milliseconds(start.elapsed()), "-"], "reference");

    let (mut result, mut failures) = (None, 0);
    for device in &devices {
        let name = device.info().to_string();
        match check(device, &picture, &expected) {
            Ok((pixels, times)) => {
                let times = [times.upload, times.kernels, times.download].map(milliseconds);
                print_row(&name, times.each_ref().map(String::as_str), "identical");
                result.get_or_insert(pixels);
            }
            Err(cause) => {
                print_row(&name, ["-"; 3], &format!("FAILED: {cause}"));
                failures += 1;
            }
        }
    }
    if let Some(pixels) = result {
        Picture { pixels, ..picture }.write(&output)?;
        println!("\nwrote {}", output.display());
    }
    match failures {
        0 => Ok(()),
        _ => Err(format!("{failures} of {} devices failed", devices.len())),
    }
}

const PLAIN: &str = "plain Rust (1 thread)";

fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

/// Where to write, checked before any work is done.
fn output_path(options: &Options) -> Result<PathBuf, String> {
    let path = options.output.clone().unwrap_or_else(|| {
        let stem = options.image.as_deref().and_then(Path::file_stem);
        let mut name = stem.unwrap_or("photo".as_ref()).to_owned();
        name.push(".out.png");
        name.into()
    });
    let is_output = |image| same_file::is_same_file(image, &path).unwrap_or(false);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let cause = if options.image.as_ref().is_some_and(is_output) {
        "it is the input"
    } else if path.is_dir() {
        "it is a folder"
    } else if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("png")) {
        "the output is a PNG, so its name must end in .png"
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        "its folder does not exist"
    } else {
        return Ok(path);
    };
    Err(format!("cannot write {}: {cause}", path.display()))
}

/// The scene from the best device that can run the kernel, and which that was.
fn draw(devices: &[Device], size: [u32; 2]) -> Result<(Picture, String), String> {
    for device in devices {
        let origin = format!("drawn by {}", device.info());
        match device::draw(device, size) {
            Ok(pixels) => {
                compare(&pixels, &plain::draw(size), size[0])
                    .map_err(|cause| format!("in the picture {origin}, {cause}"))?;
                let colour = image::ColorType::Rgb8;
                return Ok((Picture { size, pixels, colour, icc_profile: None }, origin));
            }
            Err(error) => eprintln!("photo: {} cannot draw: {error}", device.info()),
        }
    }
    Err("no device could draw the picture".to_owned())
}

/// The device's result and times, if the result is the `expected` one.
fn check(
    device: &Device,
    picture: &Picture,
    expected: &[Pixel],
) -> Result<(Vec<Pixel>, device::Times), String> {
    let (pixels, times) = device::warm_up(device)
        .and_then(|()| device::process(device, &picture.pixels, picture.size))
        .map_err(|error| error.to_string())?;
    compare(&pixels, expected, picture.size[0])?;
    Ok((pixels, times))
}

fn compare(found: &[Pixel], expected: &[Pixel], width: u32) -> Result<(), String> {
    let mut wrong = (0..expected.len()).filter(|&at| found[at] != expected[at]);
    let Some(at) = wrong.next() else { return Ok(()) };
    let (count, x, y) = (1 + wrong.count(), at % width as usize, at / width as usize);
    let (found, expected) = (pixel::unpack(found[at]), pixel::unpack(expected[at]));
    Err(format!("{count} pixels differ; the first, at ({x}, {y}), is {found:?}, not {expected:?}"))
}
