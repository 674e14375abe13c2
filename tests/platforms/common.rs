//! What the checks share. They are futures, since tests/browser runs them too.

use khal::{CpuMode, Device};

/// A kernel with no split code would still pass on the device `cpu`, as fibers.
#[track_caller]
pub fn assert_split(device: &Device, mode: Option<CpuMode>) {
    if device.info().backend == "cpu" {
        assert!(matches!(mode, Some(CpuMode::Split { .. })), "it runs as {mode:?}");
    }
}

/// Words that look random.
pub fn noise(len: usize) -> Vec<u32> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(u64::MAX / 7), next).map(|it| (it >> 32) as u32).take(len).collect()
}

/// Defines `async fn $name(device, inputs)`, which asserts that a kernel and the host get the same from `$function`.
macro_rules! compare {
    ($name:ident, $function:ident: $input:ty => $output:ty) => {
        async fn $name(device: &khal::Device, inputs: &[$input]) -> khal::Result<()> {
            use khal_std::prelude::*;

            #[kernel(workgroup_size = 64)]
            fn apply<B: Backend>(lane: Lane<B>, inputs: &[$input], outputs: SliceMut<B, $output>) {
                if let Some(input) = inputs.get(lane.global_index()) {
                    outputs.write(lane.global_index(), $function(input));
                }
            }

            let (grid, mut outputs) =
                (khal::Grid::covering(inputs.len()), device.zeros(inputs.len())?);
            apply::launch(device, grid, &device.upload(inputs)?, &mut outputs)?;
            crate::common::assert_split(device, device.cpu_mode::<apply>());
            for (input, output) in inputs.iter().zip(outputs.to_vec_async().await?) {
                assert_eq!(output, $function(input), "{} of {input:x?}", stringify!($function));
            }
            Ok(())
        }
    };
}
pub(crate) use compare;
