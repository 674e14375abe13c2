//! The picture that is drawn when none is given: hills in a haze, which equalising clears.

use crate::pixel::{self, Pixel};

/// The scene's height, and the range of a fraction, in fixed point.
const ONE: u32 = 1 << 14;
const RIDGES: usize = 6;

type Colour = [u32; 3];
const ZENITH: Colour = [120, 140, 176];
const HORIZON: Colour = [200, 172, 150];
const SUN: Colour = [222, 210, 178];
const FAR_HILL: Colour = [146, 138, 156];
const NEAR_HILL: Colour = [78, 94, 110];

/// What all the pixels of one column share.
pub struct Column {
    height: u32,
    /// The distance across to the middle of the sun.
    from_sun: u32,
    /// How far down each ridge starts, from the farthest to the nearest.
    ridges: [u32; RIDGES],
}

impl Column {
    pub fn new(x: u32, [width, height]: [u32; 2]) -> Self {
        let scaled = |x: u32| u64::from(x) * u64::from(ONE) / u64::from(height);
        let mut ridges = [0; RIDGES];
        for (ridge, top) in (0..).zip(&mut ridges) {
            let octave = |n: u32| noise((scaled(x) << n) * 3, ridge * 8 + n) >> n;
            *top = ONE * (3 + ridge) / 11 + (0..7).map(octave).sum::<u32>() / 9;
        }
        let from_sun = scaled(x.abs_diff(width / 10 * 7)).min(ONE.into()) as u32;
        Self { height, from_sun, ridges }
    }

    pub fn pixel(&self, y: u32) -> Pixel {
        let y = (u64::from(y) * u64::from(ONE) / u64::from(self.height)) as u32;
        let [red, green, blue] = match self.ridges.iter().rposition(|&top| top <= y) {
            Some(ridge) => {
                let hill = mix(FAR_HILL, NEAR_HILL, ridge as u32 * ONE / (RIDGES as u32 - 1));
                mix(hill, HORIZON, (y - self.ridges[ridge]).min(ONE / 4))
            }
            None => {
                let squared = (self.from_sun.pow(2) + y.abs_diff(ONE / 4).pow(2)) / ONE;
                let glow = if squared < ONE / 250 { ONE } else { ONE * 100 / (squared + 100) };
                mix(mix(ZENITH, HORIZON, (2 * y).min(ONE)), SUN, glow)
            }
        };
        pixel::pack([red, green, blue, 255])
    }
}

fn blend(from: u32, to: u32, fraction: u32) -> u32 {
    (from * (ONE - fraction) + to * fraction) / ONE
}

fn mix(from: Colour, to: Colour, fraction: u32) -> Colour {
    [0, 1, 2].map(|channel| blend(from[channel], to[channel], fraction))
}

/// A fraction that wanders with `x`, through a random value at each whole number.
fn noise(x: u64, seed: u32) -> u32 {
    let random = |cell: u32| {
        let bits = (cell ^ seed << 20).wrapping_add(7).wrapping_mul(0x9e37_79b9);
        ((bits ^ bits >> 15).wrapping_mul(0x85eb_ca6b) >> 16) % ONE
    };
    let cell = (x / u64::from(ONE)) as u32;
    blend(random(cell), random(cell.wrapping_add(1)), x as u32 % ONE)
}
