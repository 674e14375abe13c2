//! The whole suite, on the counting backend.

fn main() {
    khal_conformance::run(khal::HostDevice::<traffic::Counting>::new().unwrap())
}
