//! Compares each algorithm with `std` on seeded random inputs.

mod attention;
mod counting;
mod inputs;
mod list;
mod matrices;
mod products;
mod races;
mod refusals;
mod scans;
mod sorts;

use khal::{Cpu, CpuOptions, HostDevice};
use khal_test::{DeviceTest, Suite};
use pollster::block_on;

khal::kernels!();

/// Names each asynchronous test, and waits for it.
macro_rules! blocking {
    ($($test:path),*) => {
        [$((stringify!($test), (|device| block_on($test(device))) as DeviceTest)),*]
    };
}

/// Every test on each device, and the first on the CPU at the least and the greatest subgroup width too.
macro_rules! suite {
    ([$($test:path,)*], [$($other:path,)*]) => {{
        let mut suite = Suite::new().on_each_device(blocking![$($test,)* $($other),*]);
        for width in [4, 128] {$(
            suite = suite.test(&format!("cpu_width_{width}::{}", stringify!($test)), move || {
                let options = CpuOptions::default().subgroup_size(width);
                let device = HostDevice::<Cpu>::with_options(options);
                device.and_then(|it| block_on($test(&it))).map_err(|error| error.to_string())
            });
        )*}
        suite
    }};
}

fn main() {
    let races = khal_test::tests![races::scans, races::counting, races::sorts, races::matrices];
    let checked = races.into_iter().chain(blocking![products::small, attention::small]);
    list::with_tests!(suite).on(&["check"], checked).run()
}
