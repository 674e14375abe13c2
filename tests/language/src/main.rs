//! Ordinary Rust gives the same bits on every device: one test for each case of `tests/cases`.

mod accuracy;

use khal::DeviceKind;

macro_rules! test {
    ($name:literal, $type:ident, $function:path) => {
        ($name, |device| {
            let case = khal_difftest::case!($name, $type, $function);
            (case.check)(device).map(drop).map_err(khal::Error::Invalid)
        })
    };
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

fn main() {
    // lavapipe takes many minutes to compile this one.
    let (large, rest): (Vec<_>, Vec<_>) =
        TESTS.iter().copied().partition(|(name, _)| *name == "libraries::parry_contact");
    let suite = khal_test::Suite::new().on(&["cpu", "cpu-fibers", "cuda"], large.clone());
    let suite =
        match khal_test::open("vulkan").is_ok_and(|it| it.info().kind == DeviceKind::Emulated) {
            true => suite.ignored(&format!("vulkan::{}", large[0].0)),
            false => suite.on(&["vulkan"], large),
        };
    suite.on_each_device(rest).on_each_device(accuracy::TESTS.iter().copied()).run()
}
