//! Has the manual's programs run on the CPU: a kernel that a doctest defines gets no device code.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=KHAL_DEVICE=cpu-fibers");
    khal_build::compiler();
}
