//! The arithmetic on single pixels, which kernels and plain Rust both call.
//!
//! It is all on integers, so every device gives the same bits.

/// Red, green, blue and alpha, from the low byte up. A grey pixel has three equal colours.
pub type Pixel = u32;

/// The number of values that a channel can have.
pub const LEVELS: usize = 256;

/// The blur's weights along each axis.
pub const WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];

/// How far the blur reaches on each side.
pub const RADIUS: usize = WEIGHTS.len() / 2;

/// The sum of the weights over both axes.
const TOTAL_WEIGHT: u32 = 16 * 16;

pub fn pack([red, green, blue, alpha]: [u32; 4]) -> Pixel {
    red | green << 8 | blue << 16 | alpha << 24
}

pub fn unpack(pixel: Pixel) -> [u32; 4] {
    [pixel & 255, pixel >> 8 & 255, pixel >> 16 & 255, pixel >> 24]
}

/// Whether the pixel belongs in the histogram.
pub fn is_visible(pixel: Pixel) -> bool {
    pixel >> 24 != 0
}

/// The luma of BT.601, which for a grey pixel is its value.
pub fn brightness(pixel: Pixel) -> usize {
    let [red, green, blue, _] = unpack(pixel);
    ((77 * red + 150 * green + 29 * blue + 128) >> 8) as usize
}

/// The brightness that `level` becomes, when `up_to` of the `total` pixels are no brighter than it
/// and `darkest` of them share the lowest level. A picture of one level stays as it is.
pub fn equalised_level(level: usize, up_to: u32, darkest: u32, total: u32) -> u32 {
    match u64::from(total.saturating_sub(darkest)) {
        0 => level as u32,
        spread => ((u64::from(up_to.saturating_sub(darkest)) * 255 + spread / 2) / spread) as u32,
    }
}

/// Moves the pixel to the brightness that `levels` gives for its own, and keeps its hue.
pub fn equalise(pixel: Pixel, levels: &[u32]) -> Pixel {
    let old = brightness(pixel);
    let new = levels[old];
    let shift = |colour: u32| (colour + new).saturating_sub(old as u32).min(255);
    let [red, green, blue, alpha] = unpack(pixel);
    pack([shift(red), shift(green), shift(blue), alpha])
}

/// A weighted sum of pixels. Each colour counts by its alpha, so that a hidden one does not bleed.
#[derive(Clone, Copy, Default)]
pub struct Blend([u32; 4]);

impl Blend {
    pub fn of(pixel: Pixel) -> Self {
        let [red, green, blue, alpha] = unpack(pixel);
        Self([red * alpha, green * alpha, blue * alpha, alpha])
    }

    /// Blurs along one axis, given the value under each of the [`WEIGHTS`].
    pub fn weigh(tap: impl Fn(usize) -> Self) -> Self {
        let mut sum = [0; 4];
        for (index, weight) in WEIGHTS.into_iter().enumerate() {
            for (sum, channel) in sum.iter_mut().zip(tap(index).0) {
                *sum += weight * channel;
            }
        }
        Self(sum)
    }

    /// The pixel, once both axes are weighed.
    pub fn resolve(self) -> Pixel {
        let [red, green, blue, alpha] = self.0;
        let mean = |sum: u32| (sum + alpha / 2) / alpha.max(1);
        pack([mean(red), mean(green), mean(blue), (alpha + TOTAL_WEIGHT / 2) / TOTAL_WEIGHT])
    }
}

/// The position under weight `tap` of the blur at `centre`. The edges of the picture repeat.
pub fn tap_position(centre: usize, tap: usize, len: usize) -> usize {
    (centre + tap).saturating_sub(RADIUS).min(len - 1)
}
