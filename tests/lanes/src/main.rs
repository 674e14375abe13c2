//! Lanes that work together give the same results as fibers, as split code and on a GPU.

mod checked_loops;
mod copies;
mod divided;
mod halves;
mod indices;
mod modes;
mod narrow;
mod packed;
mod specialized;
mod tables;
mod unrolled;

use khal::{Buffer, CpuMode, CpuOptions, Device, Grid, Result};

khal::kernels!();

#[allow(warnings, clippy::all, reason = "the code is random")]
mod random {
    use khal_std::prelude::*;

    macro_rules! test {
        ($kernel:ident) => {
            (stringify!($kernel), |device| {
                crate::agrees_with_fibers(
                    device,
                    khal::Device::cpu_mode::<$kernel>,
                    |device, grid, n, data, out| $kernel::launch(device, grid, n, data, out),
                )
            })
        };
    }

    include!(concat!(env!("OUT_DIR"), "/kernel.rs"));
}

fn main() {
    khal_test::Suite::new()
        .on(&["cpu", "cuda", "vulkan"], random::TESTS.iter().copied())
        .on(&["cpu", "cuda", "vulkan"], checked_loops::TESTS.iter().copied())
        .on(&["cpu", "cuda", "vulkan"], indices::random::TESTS.iter().copied())
        .on(&["cuda", "vulkan"], specialized::TESTS.iter().copied())
        .on(&["cpu", "cuda", "vulkan"], halves::OF_ALL_VALUES.iter().copied())
        .on(&["cpu", "cuda", "vulkan"], tables::TESTS.iter().copied())
        .on_each_device(halves::TESTS.iter().copied())
        .on_each_device(packed::TESTS.iter().copied())
        .on_each_device(copies::TESTS.iter().copied())
        .on_each_device(divided::TESTS.iter().copied())
        .on_each_device(unrolled::TESTS.iter().copied())
        .on_each_device(narrow::TESTS.iter().copied())
        .on(
            &["cpu"],
            khal_test::tests![
                modes::what_cannot_be_split_says_why,
                modes::a_retry_loop_is_split,
                modes::loops_that_append_are_split,
                modes::subgroups_can_wait_for_each_other,
                modes::lanes_at_different_calls_are_a_fault,
                modes::a_fault_is_where_fibers_have_it,
                modes::a_width_that_the_processor_lacks_is_refused,
            ],
        )
        .run()
}

/// A CPU device for each width of vector that this processor has, or the one in `KHAL_CPU_LANES`.
fn each_width() -> Vec<(u32, Device)> {
    let only = std::env::var("KHAL_CPU_LANES").ok().and_then(|lanes| lanes.parse().ok());
    let widths = [4, 8, 16].into_iter().filter(|&lanes| only.is_none_or(|only: u32| only == lanes));
    let open =
        |lanes| Some((lanes, Device::cpu_with(CpuOptions::default().vector_lanes(lanes)).ok()?));
    let devices: Vec<_> = widths.filter_map(open).collect();
    assert!(!devices.is_empty(), "no width of vector runs here");
    devices
}

type Launch = fn(&Device, Grid, u32, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;

fn agrees_with_fibers(
    device: &Device,
    mode: fn(&Device) -> Option<CpuMode>,
    launch: Launch,
) -> Result<()> {
    let word = |i: u32| i.wrapping_mul(0x9e37_79b1).rotate_left(i) >> (i % 4 * 8);
    let noise: Vec<u32> = (1..=khal_fuzz::KERNEL_INPUT as u32).map(word).collect();
    let run = |device: &Device, n| {
        let mut out = device.zeros(4 + 3 * 128 * khal_fuzz::LANE_OUTPUT)?;
        launch(device, Grid::workgroups(3), n, &device.upload(&noise)?, &mut out)?;
        out.to_vec()
    };
    let fibers = match device.info().subgroup_size {
        32 => Device::open("cpu-fibers")?,
        width => Device::cpu_with(CpuOptions::default().subgroup_size(width))?,
    };
    assert!(matches!(mode(&fibers), Some(CpuMode::Fibers { .. })));
    let mut devices = vec![(0, device.clone())];
    if device.info().backend == "cpu" {
        devices = each_width();
        devices.iter().for_each(|(lanes, device)| {
            assert_eq!(mode(device), Some(CpuMode::Split { lanes: *lanes }))
        });
    }
    for n in [0, 3, 13, 38, 254, u32::MAX - 2] {
        let expected = run(&fibers, n)?;
        assert!(expected.iter().any(|&word| word != 0), "the kernel wrote nothing");
        for (lanes, device) in &devices {
            let found = run(device, n)?;
            let wrong = (0..expected.len()).find(|&at| found[at] != expected[at]);
            assert!(wrong.is_none(), "with n = {n} and vectors of {lanes}, word {wrong:?} differs");
        }
    }
    Ok(())
}
