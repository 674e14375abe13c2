//! Compiles the kernels of the tests.

fn main() {
    khal_build::compiler()
}
