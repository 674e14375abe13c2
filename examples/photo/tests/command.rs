//! The program, run on small files. It checks every device that it finds.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use image::codecs::jpeg::JpegEncoder;
use image::{ColorType, DynamicImage, GenericImageView, ImageEncoder, Rgba, RgbaImage};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        // A bundle of tests says at run time where the program is.
        let program = std::env::var_os("CARGO_BIN_EXE_photo");
        let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_photo").into()));
        command.current_dir(&self.0).args(arguments);
        command
    }

    /// What a run that must succeed prints.
    fn succeeds(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
        assert!(status.success() && stdout.contains("identical"), "{stdout}{stderr}");
        stdout.into_owned()
    }

    fn refuses(&self, arguments: &[&str], words: &str) {
        let output = self.command(arguments).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), stderr.lines().count()), (Some(1), 1), "{stderr}");
        assert!(stderr.contains(words), "{stderr}");
    }

    fn open(&self, name: &str) -> DynamicImage {
        image::open(self.path(name)).unwrap()
    }
}

fn noise(width: u32, height: u32) -> DynamicImage {
    let pixel = |x: u32, y: u32| (x * x + 977 * y + 1).wrapping_mul(0x9e37_79b9).to_le_bytes();
    RgbaImage::from_fn(width, height, |x, y| Rgba(pixel(x, y))).into()
}

fn jpeg(image: &DynamicImage, exif: Option<&[u8]>) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    if let Some(exif) = exif {
        encoder.set_exif_metadata(exif.to_vec()).unwrap();
    }
    image.to_rgb8().write_with_encoder(encoder).unwrap();
    file
}

#[test]
fn draws_a_picture_and_gives_it_the_whole_range() {
    let folder = Folder::new();
    assert!(folder.succeeds(&["--size", "161x103"]).starts_with("drawn by"));
    let output = folder.open("photo.out.png");
    assert_eq!((output.dimensions(), output.color()), ((161, 103), ColorType::Rgb8));
    let levels = output.into_luma8();
    assert!(levels.iter().any(|&level| level < 20) && levels.iter().any(|&level| level > 235));
}

#[test]
fn keeps_the_channels_of_the_input() {
    let (folder, image) = (Folder::new(), noise(35, 9));
    let inputs: [(DynamicImage, ColorType); 6] = [
        (image.to_luma8().into(), ColorType::L8),
        (image.to_luma_alpha8().into(), ColorType::La8),
        (image.to_rgb8().into(), ColorType::Rgb8),
        (image.to_rgba8().into(), ColorType::Rgba8),
        (image.to_luma16().into(), ColorType::L8),
        (image.to_rgba16().into(), ColorType::Rgba8),
    ];
    for (input, colour) in inputs {
        input.save(folder.path("a b.png")).unwrap();
        let report = folder.succeeds(&["a b.png"]);
        assert_eq!(report.contains("16 bits reduced to 8"), input.color() != colour);
        assert_eq!(folder.open("a b.out.png").color(), colour);
    }
}

#[test]
fn takes_odd_sizes() {
    let folder = Folder::new();
    for size in [(1, 131), (67, 1), (33, 65), (1, 1)] {
        noise(size.0, size.1).save(folder.path("in.png")).unwrap();
        folder.succeeds(&["in.png", "-o", "out.png"]);
        assert_eq!(folder.open("out.png").dimensions(), size);
    }
    assert_eq!(folder.open("out.png"), folder.open("in.png"));
}

#[test]
fn turns_a_jpeg_upright_whatever_its_name() {
    let folder = Folder::new();
    let quarter_turn = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    fs::write(folder.path("in.png"), jpeg(&noise(24, 10), Some(quarter_turn))).unwrap();
    folder.succeeds(&["in.png"]);
    assert_eq!(folder.open("in.out.png").dimensions(), (10, 24));
}

#[test]
fn a_missing_or_broken_file_gets_one_line() {
    let folder = Folder::new();
    folder.refuses(&["missing.png"], "cannot read missing.png");
    noise(40, 40).save(folder.path("whole.png")).unwrap();
    let (png, jpeg) = (fs::read(folder.path("whole.png")).unwrap(), jpeg(&noise(40, 40), None));
    let mut huge = jpeg.clone();
    let frame = huge.windows(2).position(|pair| pair == [0xff, 0xc0]).unwrap();
    huge[frame + 5..frame + 9].fill(0xf0);
    let files: [(&[u8], &str); 5] = [
        (b"", "not a PNG or a JPEG"),
        (b"some words\n", "not a PNG or a JPEG"),
        (&png[..png.len() / 2], "cannot read broken"),
        (&jpeg[..jpeg.len() - 100], "cut short"),
        (&huge, "61680x61680 is over the limit"),
    ];
    for (bytes, words) in files {
        fs::write(folder.path("broken"), bytes).unwrap();
        folder.refuses(&["broken"], words);
    }
    assert!(!folder.path("broken.out.png").exists());
}

#[test]
fn refuses_a_bad_output_and_keeps_the_input() {
    let folder = Folder::new();
    noise(4, 4).save(folder.path("in.png")).unwrap();
    fs::hard_link(folder.path("in.png"), folder.path("link.png")).unwrap();
    folder.refuses(&["in.png", "-o", "./in.png"], "it is the input");
    folder.refuses(&["in.png", "-o", "link.png"], "it is the input");
    folder.refuses(&["in.png", "-o", "out.jpg"], "must end in .png");
    folder.refuses(&["in.png", "-o", "nowhere/out.png"], "folder does not exist");
    assert_eq!(folder.open("in.png"), noise(4, 4));
}

#[test]
fn an_unknown_device_is_named() {
    let output = Folder::new().command(&[]).env("KHAL_DEVICE", "abacus").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot open the device `abacus`"));
}

#[test]
fn the_race_checker_finds_nothing() {
    let folder = Folder::new();
    let output = folder.command(&["--size", "70x45"]).env("KHAL_DEVICE", "check").output().unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let checked =
        stdout.lines().any(|line| line.starts_with("check:0") && line.ends_with("identical"));
    assert!(output.status.success() && checked, "{stdout}{stderr}");
}
