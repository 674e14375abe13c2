//! Ordinary Rust gives the same bits on every device: one test for each case of `tests/cases`.

mod accuracy;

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
    khal_test::Suite::new()
        .on_each_device(TESTS.iter().copied())
        .on_each_device(accuracy::TESTS.iter().copied())
        .run()
}
