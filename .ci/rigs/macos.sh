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
    :
}
