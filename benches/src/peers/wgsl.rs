//! The WGSL twins. They go through khal's WebGPU driver, as kernels whose code is written by hand, so both
//! sides have the same options of wgpu: no added checks, and no clearing of workgroup memory.

use std::sync::Once;

use khal::{Device, Grid};
use khal_runtime::manifest::{Manifest, ParameterKind, Shader};
use khal_runtime::{ArgumentReader, Arguments, Kernel, KernelInfo, embedded, layout};
use khal_std::Backend;

use crate::Result;
use crate::work::Work;

macro_rules! sources {
    ($($name:literal)*) => {
        [$(($name, concat!(include_str!("../../wgsl/twin.wgsl"), include_str!(concat!("../../wgsl/", $name, ".wgsl"))))),*]
    };
}

/// Each twin's name and text.
const SOURCES: [(&str, &str); 8] =
    sources!("saxpy" "reduce" "transpose" "stencil" "histogram" "softmax" "nbody" "matmul");

/// Queues one run of the twin of `work`.
pub fn run<W: Work>(device: &Device, work: &mut W) -> Result<()> {
    let launches = [
        launch::<0>,
        launch::<1>,
        launch::<2>,
        launch::<3>,
        launch::<4>,
        launch::<5>,
        launch::<6>,
        launch::<7>,
    ];
    let index =
        SOURCES.iter().position(|source| source.0 == W::NAME).ok_or("it has no WGSL twin")?;
    let (call, mut arguments) = (work.call(), Arguments::new(device));
    arguments.value(call.values);
    work.bind(&mut arguments)?;
    launches[index](
        device,
        Grid::workgroups(call.workgroups.map(|count| count as usize)),
        &arguments,
    )
}

/// The kernel whose code is `SOURCES[INDEX]`.
struct Source<const INDEX: usize>;

// SAFETY: `run` reads nothing.
unsafe impl<const INDEX: usize> Kernel for Source<INDEX> {
    const VERSION: &'static str = "";
    const WORKGROUP_SIZE: [u32; 3] = [256, 1, 1];
    const TARGETS: &'static str = "none";
    const FAST_MATH: bool = true;

    fn parameters(_: impl FnMut(&'static str, ParameterKind, &'static str, usize, usize)) {}

    unsafe fn run<B: Backend>(_: ArgumentReader) {
        panic!("WGSL runs on WebGPU alone");
    }
}

fn launch<const INDEX: usize>(
    device: &Device,
    grid: Grid,
    arguments: &Arguments<'_>,
) -> Result<()> {
    static REGISTERED: [Once; 8] = [const { Once::new() }; 8];
    REGISTERED[INDEX].call_once(|| register(KernelInfo::of::<Source<INDEX>>(), SOURCES[INDEX].1));
    // SAFETY: each twin takes the values of a `Call` and then its buffers, and stays within the sizes that it gives.
    Ok(unsafe { khal_runtime::launch::<Source<INDEX>>(device, grid.into(), arguments) }?)
}

fn register(kernel: KernelInfo, code: &'static str) {
    let mut shader = Shader::default();
    shader.kernel = kernel.name.to_owned();
    shader.target = "webgpu".to_owned();
    shader.entry = "main".to_owned();
    shader.workgroup_size = kernel.workgroup_size;
    layout::append(&mut shader.parameters, "values", ParameterKind::Value, "[u32; 4]", 16, 4);
    for line in code.lines().filter(|line| line.contains("var<storage")) {
        let kind =
            if line.contains("read_write") { ParameterKind::Output } else { ParameterKind::Input };
        layout::append(&mut shader.parameters, "buffer", kind, "u32", 4, 4);
    }
    let mut manifest = Manifest::default();
    (manifest.targets, manifest.shaders) = (vec![shader.target.clone()], vec![shader]);
    // SAFETY: only `launch` launches this kernel, and it passes what the twins take.
    unsafe { embedded::register(manifest, &[code.as_bytes()]) };
}
