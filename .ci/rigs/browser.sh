# WebAssembly in headless Chromium, whose WebGPU is Tint and SwiftShader. Playwright drives it.
triple=wasm32-unknown-unknown suffix=.wasm
features=default

debian_packages chromium
python3 -m pip --version &>/dev/null || debian_packages python3-pip ca-certificates
use_conda_rust
packages=(playwright==1.66.1 pillow==13.0.0)
install_once "$tools/playwright" "${packages[*]}" \
    python3 -m pip install --quiet "${packages[@]}" --target
export PYTHONPATH=$tools/playwright

check() {
    local package
    # The new project has WGSL, and nothing for the drivers that a browser lacks.
    grep --quiet --text '@compute' "$programs/hello$suffix"
    if grep --quiet --text '^\.target sm_' "$programs/hello$suffix"; then
        return 1
    fi
    # These have no lockfiles of their own. With this one they get the versions that are tested.
    for package in tests/browser examples/particles; do
        cp Cargo.lock $package/
        cargo clippy --quiet --manifest-path $package/Cargo.toml --target "$triple" -- -D warnings
    done
    python3 .ci/rigs/browser.py "$XTASK"
}
