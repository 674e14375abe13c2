//! The same work in plain Rust on one thread, which every device must match bit for bit.

use crate::pixel::{self, Blend, LEVELS, Pixel, WEIGHTS};
use crate::scene::Column;

pub fn draw(size: [u32; 2]) -> Vec<Pixel> {
    let columns: Vec<_> = (0..size[0]).map(|x| Column::new(x, size)).collect();
    (0..size[1]).flat_map(|y| columns.iter().map(move |column| column.pixel(y))).collect()
}

pub fn process(pixels: &[Pixel], size: [u32; 2]) -> Vec<Pixel> {
    blur(&equalise(pixels), size[0] as usize, size[1] as usize)
}

pub fn equalise(pixels: &[Pixel]) -> Vec<Pixel> {
    let mut counts = [0; LEVELS];
    for &pixel in pixels.iter().filter(|&&pixel| pixel::is_visible(pixel)) {
        counts[pixel::brightness(pixel)] += 1;
    }
    let total = counts.iter().sum();
    let darkest = counts.into_iter().find(|&count| count > 0).unwrap_or(0);
    let mut up_to = 0;
    let levels: [u32; LEVELS] = std::array::from_fn(|level| {
        up_to += counts[level];
        pixel::equalised_level(level, up_to, darkest, total)
    });
    pixels.iter().map(|&pixel| pixel::equalise(pixel, &levels)).collect()
}

pub fn blur(pixels: &[Pixel], width: usize, height: usize) -> Vec<Pixel> {
    let mut output = Vec::with_capacity(pixels.len());
    let mut columns = Vec::with_capacity(width);
    for y in 0..height {
        let rows: [&[Pixel]; WEIGHTS.len()] = std::array::from_fn(|tap| {
            &pixels[pixel::tap_position(y, tap, height) * width..][..width]
        });
        columns.clear();
        columns.extend((0..width).map(|x| Blend::weigh(|tap| Blend::of(rows[tap][x]))));
        let across = |x| Blend::weigh(|tap| columns[pixel::tap_position(x, tap, width)]);
        output.extend((0..width).map(|x| across(x).resolve()));
    }
    output
}
