# macOS on Apple silicon. rust-lld links against empty stand-ins for the SDK's libraries, and nothing runs.
triple=aarch64-apple-darwin suffix=

make_sdk() {
    local name
    mkdir -p "$1/usr/lib"
    for name in System c iconv m; do
        printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [ arm64-macos ]' \
            "install-name: /usr/lib/lib$name.dylib" ... >"$1/usr/lib/lib$name.tbd"
    done
}

use_conda_rust
export SDKROOT=$tools/MacOSX.sdk
install_once "$SDKROOT" "$(cksum <.ci/rigs/macos.sh)" make_sdk
export CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER=rust-lld
export CARGO_TARGET_AARCH64_APPLE_DARWIN_RUSTFLAGS='-Clink-arg=-undefined -Clink-arg=dynamic_lookup'

check() {
    local program missing
    for program in "$programs"/{hello,checks}; do
        # The constructor that registers the code is in one of these.
        "$llvm_tools/llvm-objdump" --section-headers "$program" | grep -E '__mod_init_func|__init_offsets'
        "$llvm_tools/llvm-objcopy" --dump-section "__TEXT,__khal=$program.khal" "$program" /dev/null
        python3 .ci/rigs/embedded.py "$program.khal"
        # The linker leaves every missing symbol to dyld. None may be Rust's, a kernel's, or a
        # function that LLVM calls and Apple lacks.
        missing=$("$llvm_tools/llvm-nm" --undefined-only "$program")
        if grep -E '^__(R|ZN)|khal|checks|hello|roundeven|fm(ax|in)imum' <<<"$missing"; then
            return 1
        fi
    done
    lint
}
