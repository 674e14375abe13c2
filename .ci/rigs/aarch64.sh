# AArch64 Linux. qemu runs the programs, with Debian's arm64 libraries and their lavapipe.
# conda-forge has no std for this target from 1.95, so the compiler is Debian's, with the system's libLLVM.
triple=aarch64-unknown-linux-gnu suffix=
# The Mac's rig compiles the same NEON code for CUDA.
features=vulkan

# Unpacks packages of `architecture` into the last argument. The system's own apt is not changed.
unpack() {
    local architecture=$1 action=$2 packages=("${@:3:$#-3}") root=${*: -1} state package
    state=$root/apt
    mkdir -p "$state"/{lists,archives}/partial
    touch "$state/status"
    local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    (cd "$state/archives" && "${apt[@]}" $action "${packages[@]}")
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    rm -r "$state"
}

# The packages conflict with rustup's, so they are not installed.
make_toolchain() {
    unpack amd64 download rustc-web libstd-rust-web-{dev,1.96} libllvm22 "$1"
    unpack arm64 download libstd-rust-web-dev "$1"
}

# Debian's libLLVM 22 needs the same libraries as Mesa's does.
debian_packages qemu-user-static gcc-aarch64-linux-gnu libc6-dev-arm64-cross mesa-vulkan-drivers
debian_rust=$tools/debian-rust arm64=$tools/arm64
install_once "$debian_rust" 1.96 make_toolchain
install_once "$arm64" lavapipe \
    unpack arm64 'install --download-only --no-install-recommends' mesa-vulkan-drivers
export RUSTC=$debian_rust/usr/bin/rustc LD_LIBRARY_PATH=$debian_rust/usr/lib/x86_64-linux-gnu
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=qemu-aarch64-static
# qemu's default processor has pointer authentication, which is very slow to emulate.
export QEMU_LD_PREFIX=$arm64 QEMU_CPU=neoverse-n1
export VK_ICD_FILENAMES=$arm64/usr/share/vulkan/icd.d/lvp_icd.aarch64.json

check() {
    run_programs qemu-aarch64-static
}
