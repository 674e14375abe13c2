//! Compiles the kernels that the tests launch.

fn main() {
    khal_build::compiler()
}
