//! Ordinary Rust gives the same bits on every device: one test for each case of `tests/cases`.

mod accuracy;
mod contacts;

use khal::DeviceKind;

khal::kernels!();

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
    let contacts = khal_test::tests![contacts::are_the_hosts];
    let suite = khal_test::Suite::new().on(&["cuda"], contacts);
    // lavapipe takes minutes to compile that kernel.
    let suite =
        match khal_test::open("vulkan").is_ok_and(|it| it.info().kind == DeviceKind::Emulated) {
            true => suite.ignored(&format!("vulkan::{}", contacts[0].0)),
            false => suite.on(&["vulkan"], contacts),
        };
    suite
        .on_each_device(TESTS.iter().copied())
        .on_each_device(accuracy::TESTS.iter().copied())
        .run()
}
