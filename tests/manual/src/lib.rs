//! Makes each Rust block of the manual a doctest, and checks the manual's links.

#[cfg(test)]
mod page;
#[cfg(test)]
mod tests;

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../../", $path))]
            mod $name {}
        )*

        #[cfg(test)]
        const PAGES: &[&str] = &[$($path),*];
    };
}

pages! {
    readme: "README.md",
    algorithms: "docs/algorithms.md",
    architecture: "docs/architecture.md",
    backends: "docs/backends.md",
    building: "docs/building.md",
    checker: "docs/checker.md",
    clusters: "docs/clusters.md",
    comparison: "docs/comparison.md",
    cpu: "docs/cpu.md",
    gpus: "docs/gpus.md",
    host: "docs/host.md",
    iterators: "docs/iterators.md",
    kernels: "docs/kernels.md",
    performance: "docs/performance.md",
    platforms: "docs/platforms.md",
    porting: "docs/porting.md",
    primitives: "docs/primitives.md",
    python: "docs/python.md",
    rust: "docs/rust.md",
    shaders: "docs/shaders.md",
    tiles: "docs/tiles.md",
    tools: "docs/tools.md",
    webgpu: "docs/webgpu.md",
}
