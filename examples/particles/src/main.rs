//! A galaxy that khal steps and wgpu draws, from one buffer.
//!
//! ```sh
//! cargo xtask web                             # in a browser, from khal's root
//! cargo run --release                         # in a window
//! cargo run --release -- --png galaxy.png     # one frame, with no window
//! ```

#[cfg(target_family = "wasm")]
mod browser;
mod galaxy;
#[cfg(not(target_family = "wasm"))]
mod picture;
mod scene;
#[cfg(any(target_family = "wasm", feature = "window"))]
mod screen;
#[cfg(all(not(target_family = "wasm"), feature = "window"))]
mod window;

khal::kernels!();

/// The page calls `browser::App`.
#[cfg(target_family = "wasm")]
fn main() {}

#[cfg(not(target_family = "wasm"))]
fn main() -> anyhow::Result<()> {
    match &Vec::from_iter(std::env::args_os().skip(1))[..] {
        [option, file] if option == "--png" => picture::write(file.as_ref()),
        #[cfg(feature = "window")]
        [] => window::run(),
        _ => anyhow::bail!("give `--png FILE`, or with the feature `window`, no argument"),
    }
}
