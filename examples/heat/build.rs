fn main() {
    khal_build::compiler()
}
