//! Compiles the kernels for GPUs.

fn main() {
    khal_build::compiler()
}
