fn main() {
    khal_build::kernels()
}
