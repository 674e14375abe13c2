//! Compiles the kernels that the tests launch.

fn main() {
    khal_build::Build::new().test("algorithms").run()
}
