//! Compares each algorithm with `std` on seeded random inputs.

mod attention;
mod counting;
mod inputs;
mod matrices;
mod products;
mod races;
mod refusals;
mod scans;
mod sorts;

use khal::{Cpu, CpuOptions, HostDevice};
use khal_test::{DeviceTest, Suite};

khal::kernels!();

/// Adds each test for every device, and for the CPU at the least and the greatest subgroup width.
macro_rules! everywhere {
    ($suite:expr, $($test:path),* $(,)?) => {{
        let mut suite = $suite;
        $(
            let name = stringify!($test);
            suite = suite.on_each_device([(name, $test as DeviceTest)]);
            for width in [4, 128] {
                suite = suite.test(&format!("cpu_width_{width}::{name}"), move || {
                    let options = CpuOptions::default().subgroup_size(width);
                    let run = HostDevice::<Cpu>::with_options(options).and_then(|device| $test(&device));
                    run.map_err(|error| error.to_string())
                });
            }
        )*
        suite
    }};
}

fn main() {
    let suite = everywhere!(
        Suite::new(),
        scans::sums_of_words,
        scans::a_users_operator_keeps_its_order,
        scans::elements_of_other_sizes,
        counting::compaction,
        counting::histogram_of_bytes,
        counting::histogram_of_floats,
        sorts::unsigned_keys,
        sorts::pairs_are_stable,
        sorts::wide_keys_with_wide_values,
    );
    let checked = khal_test::tests![
        races::scans,
        races::counting,
        races::sorts,
        races::matrices,
        products::small,
        attention::small
    ];
    suite
        .on(&["check"], checked)
        .on_each_device(khal_test::tests![
            scans::long_inputs,
            scans::least_and_greatest_ignore_nan,
            sorts::signed_and_float_keys,
            sorts::blocks_of_pairs_are_stable,
            sorts::scratch_is_small_and_reused,
            matrices::transposes,
            matrices::products,
            matrices::long_products,
            products::small,
            products::large,
            products::bytes,
            products::shapes_that_do_not_fit,
            attention::small,
            attention::huge_scores,
            attention::large,
            attention::shapes_that_do_not_fit,
            refusals::wrong_lengths,
            refusals::bins_with_no_width,
        ])
        .run()
}
