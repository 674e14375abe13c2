//! Kernels that fail.

use khal::{Device, Error, Grid, Result};
use khal_std::prelude::*;

use crate::common::assert_split;

/// Its destructor gives the kernel landing pads, which are funclets with MSVC.
struct Guard<'a, B: Backend>(SliceMut<'a, B, u32>, usize);

impl<B: Backend> Drop for Guard<'_, B> {
    fn drop(&mut self) {
        self.0.write(self.1, 1);
    }
}

const LINE: u32 = line!() + 4;
#[kernel(workgroup_size = 64)]
fn fails<B: Backend>(lane: Lane<B>, input: &[u32], done: SliceMut<B, u32>, divisor: u32) {
    let _guard = Guard(done, lane.global_index());
    std::hint::black_box(input[lane.global_index()].div_euclid(divisor));
}

pub async fn panic(device: &Device) -> Result<()> {
    let (input, mut done) = (device.zeros(127)?, device.zeros(128)?);
    let mut fault = async |divisor| {
        let launch = fails::launch(device, Grid::workgroups(2), &input, &mut done, divisor);
        match launch.and(device.synchronize_async().await) {
            Err(Error::Fault(fault)) => fault,
            other => panic!("there is no fault: {other:?}"),
        }
    };
    let beyond = fault(1).await;
    assert_eq!((&*beyond.file, beyond.line), (file!(), LINE));
    assert_eq!((beyond.workgroup, beyond.lane), ([1, 0, 0], 63));
    assert!(beyond.message.contains("the len is 127 but the index is 127"), "{beyond}");
    let by_zero = fault(0).await;
    assert_eq!((&*by_zero.file, by_zero.line), (file!(), LINE));
    assert_split(device, device.cpu_mode::<fails>());
    Ok(())
}
