//! The reference against values worked out on paper, and the kernels against the reference.

use khal::{Cpu, CpuOptions, HostDevice};

use crate::pixel::{Pixel, pack};
use crate::{compare, device, plain};

fn grey(level: u32) -> Pixel {
    pack([level, level, level, 255])
}

#[test]
fn equalising_spreads_levels_over_the_whole_range() {
    let pixels = [100, 100, 101, 102, 102, 110].map(grey);
    assert_eq!(plain::equalise(&pixels), [0, 0, 64, 191, 191, 255].map(grey));
}

#[test]
fn a_flat_picture_stays_as_it_is() {
    let pixels = [pack([10, 200, 30, 128]); 6];
    assert_eq!(plain::process(&pixels, [3, 2]), pixels);
}

#[test]
fn a_point_blurs_into_the_weights() {
    let mut pixels = [grey(0); 25];
    pixels[12] = grey(255);
    let blurred = plain::blur(&pixels, 5, 5);
    assert_eq!(blurred[..5], [1, 4, 6, 4, 1].map(grey));
    assert_eq!(blurred[10..15], [6, 24, 36, 24, 6].map(grey));
}

#[test]
fn a_hidden_colour_neither_counts_nor_bleeds() {
    let pixels = [pack([0, 0, 200, 255]), pack([255, 0, 0, 0])];
    let expected = [pack([0, 0, 200, 175]), pack([0, 0, 200, 80])];
    assert_eq!(plain::process(&pixels, [2, 1]), expected);
}

#[test]
fn kernels_match_at_every_subgroup_width() -> khal::Result<()> {
    let size = [37, 67];
    let pixels: Vec<_> = (0..37 * 67u32).map(|at| (at * at).wrapping_mul(0x9e37_79b9)).collect();
    let expected = plain::process(&pixels, size);
    for width in [4, 8, 16, 32, 64, 128] {
        let cpu = HostDevice::<Cpu>::with_options(CpuOptions::default().subgroup_size(width))?;
        assert!(device::process(&cpu, &pixels, size)?.0 == expected, "at width {width}");
    }
    Ok(())
}

#[test]
fn a_mismatch_names_its_first_pixel() {
    let message = compare(&[0, 0, 0, 1, 0, 2], &[0; 6], 2).unwrap_err();
    assert_eq!(message, "2 pixels differ; the first, at (1, 1), is [1, 0, 0, 0], not [0, 0, 0, 0]");
}
