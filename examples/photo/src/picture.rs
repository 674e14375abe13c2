//! Reading and writing picture files. Each error is one line for the user.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

use crate::pixel::Pixel;

/// The largest picture. Its pixels take 1 GiB, and several copies exist at once.
const MAX_PIXELS: u64 = 1 << 28;

type Failure = Box<dyn std::error::Error>;

/// A picture, upright, with 8 bits in each channel.
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<Pixel>,
    /// The channels of the file that it came from, which the file that it goes to has too.
    pub colour: ColorType,
    pub icc_profile: Option<Vec<u8>>,
}

pub fn check_size([width, height]: [u32; 2]) -> Result<[u32; 2], String> {
    match u64::from(width) * u64::from(height) {
        0 => Err(format!("a picture of {width}x{height} has no pixels")),
        1..=MAX_PIXELS => Ok([width, height]),
        _ => Err(format!("{width}x{height} is over the limit of {MAX_PIXELS} pixels")),
    }
}

impl Picture {
    pub fn read(path: &Path) -> Result<Self, String> {
        Self::decode(path).map_err(|cause| explain("read", path, cause))
    }

    pub fn write(&self, path: &Path) -> Result<(), String> {
        self.encode(path).map_err(|cause| explain("write", path, cause))
    }

    /// Its size and channels, in words.
    pub fn describe(&self) -> String {
        let [width, height] = self.size;
        let colour = if self.colour.has_color() { "colour" } else { "grey" };
        let alpha = if self.colour.has_alpha() { " with alpha" } else { "" };
        let deep = self.colour.bytes_per_pixel() > self.colour.channel_count();
        let depth = if deep { ", 16 bits reduced to 8" } else { "" };
        format!("{width}x{height}, {colour}{alpha}{depth}")
    }

    fn decode(path: &Path) -> Result<Self, Failure> {
        let bytes = fs::read(path)?;
        let format = match image::guess_format(&bytes) {
            Ok(ImageFormat::Jpeg) if is_cut_short(&bytes) => Err("the JPEG is cut short")?,
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
            _ => Err("it is not a PNG or a JPEG")?,
        };
        let mut reader = ImageReader::with_format(Cursor::new(&bytes), format);
        let mut limits = image::Limits::default();
        limits.max_alloc = Some(8 * MAX_PIXELS);
        reader.limits(limits);
        let mut decoder = reader.into_decoder()?;
        check_size(decoder.dimensions().into())?;
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let colour = decoder.color_type();
        // A CMYK profile does not describe the RGB that the decoder gives.
        let space: &[u8] = if colour.has_color() { b"RGB " } else { b"GRAY" };
        let icc_profile = decoder.icc_profile().ok().flatten();
        let icc_profile = icc_profile.filter(|profile| profile.get(16..20) == Some(space));

        let mut image = DynamicImage::from_decoder(decoder)?;
        image.apply_orientation(orientation);
        let image = image.into_rgba8();
        let pixels = image.pixels().map(|pixel| Pixel::from_le_bytes(pixel.0)).collect();
        Ok(Self { size: image.dimensions().into(), pixels, colour, icc_profile })
    }

    fn encode(&self, path: &Path) -> Result<(), Failure> {
        let (colour, channels): (_, &[usize]) =
            match (self.colour.has_color(), self.colour.has_alpha()) {
                (false, false) => (ColorType::L8, &[0]),
                (false, true) => (ColorType::La8, &[0, 3]),
                (true, false) => (ColorType::Rgb8, &[0, 1, 2]),
                (true, true) => (ColorType::Rgba8, &[0, 1, 2, 3]),
            };
        let mut bytes = Vec::with_capacity(self.pixels.len() * channels.len());
        for pixel in &self.pixels {
            bytes.extend(channels.iter().map(|&channel| pixel.to_le_bytes()[channel]));
        }
        let mut file = Vec::new();
        let mut encoder = PngEncoder::new(&mut file);
        if let Some(profile) = &self.icc_profile {
            encoder.set_icc_profile(profile.clone())?;
        }
        encoder.write_image(&bytes, self.size[0], self.size[1], colour.into())?;
        Ok(fs::write(path, file)?)
    }
}

/// Whether a JPEG ends before its end marker. The decoder would fill in the rest with grey.
fn is_cut_short(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    // The segments before the scan can hold a thumbnail, with an end marker of its own.
    let mut rest = &jpeg[2..];
    while let [0xff, marker @ ..=0xfe, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).any(|pair| pair == [0xff, 0xd9])
}

fn explain(action: &str, path: &Path, cause: Failure) -> String {
    let cause = cause.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    format!("cannot {action} {}: {cause}", path.display())
}
