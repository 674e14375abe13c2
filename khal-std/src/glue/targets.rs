//! The words for the built-in targets in `#[kernel(targets(..))]`.

/// The manifest's name for a built-in target.
#[doc(hidden)]
#[macro_export]
macro_rules! __target {
    (cpu) => {
        "cpu"
    };
    (cuda) => {
        "cuda"
    };
    (vulkan) => {
        "spirv"
    };
    (spirv) => {
        "spirv"
    };
    (webgpu) => {
        "webgpu"
    };
    ($other:ident) => {
        ::core::compile_error!(
            "expected `cpu`, `cuda`, `vulkan` or `webgpu`, or in quotes a target from another crate"
        )
    };
}
