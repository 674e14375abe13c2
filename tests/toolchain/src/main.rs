//! The emitted code, the compiler's refusals and backends from outside, with no GPU.

mod emitted;
mod fixture;
mod outside;
mod programs;
mod refusals;
mod spirv;
mod tiers;
mod tiles;
mod twins;

use khal_test::Suite;

/// Adds tests that fail by a panic.
fn add(suite: Suite, group: &str, tests: &[(&str, fn())]) -> Suite {
    tests.iter().fold(suite, |suite, &(name, test)| {
        suite.test(&format!("{group}::{name}"), move || {
            test();
            Ok(())
        })
    })
}

fn main() {
    let mut suite = add(Suite::new(), "emitted", emitted::TESTS);
    suite = add(suite, "spirv", spirv::TESTS);
    suite = add(suite, "tiers", tiers::TESTS);
    suite = add(suite, "tiles", tiles::TESTS);
    suite = add(suite, "refusals", refusals::TESTS);
    suite = add(suite, "outside", outside::TESTS);
    suite = add(suite, "programs", programs::TESTS);
    suite = add(suite, "twins", twins::TESTS);
    let has_ptxas = std::process::Command::new("ptxas").arg("--version").output().is_ok();
    match has_ptxas || khal_test::is_required("ptxas") {
        true => add(suite, "emitted", &[("ptxas_accepts", emitted::ptxas_accepts)]).run(),
        false => suite.ignored("emitted::ptxas_accepts").run(),
    }
}
