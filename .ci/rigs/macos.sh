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

# Whether `symbols` has none that matches the arguments, which are grep's.
has_no() {
    ! grep "$@" <<<"$symbols"
}

check() {
    local program manifest symbols
    for program in "$programs"/{hello,checks}; do
        # Something must run before `main` to register the code.
        "$llvm_tools/llvm-objdump" --section-headers "$program" | grep -E '__mod_init_func|__init_offsets'
        "$llvm_tools/llvm-objcopy" --dump-section "__TEXT,__khal=$program.khal" "$program" /dev/null
        python3 "$khal/.ci/rigs/embedded.py" "$program.khal"
        # The linker leaves any missing symbol to dyld, so a missing one of Rust's or khal's shows only here.
        symbols=$("$llvm_tools/llvm-nm" --undefined-only "$program")
        has_no -E '^__(R|ZN)|khal|checks|hello'
    done
    symbols=$("$llvm_tools/llvm-nm" --undefined-only --just-symbol-name "$programs"/build/hello-*/out/khal/*.a)
    has_no -vE 'khal|checks|hello|^$|^_(memcpy|memmove|memset|bzero)$'
    lint_for_host
}
