//! One lane for each item.

use khal_runtime::{DeviceInfo, Grid, Result};
use khal_std::prelude::*;

use super::stage::Chain;
use super::{Capture, Indexed, ParIter, Stage, Values};
use super::{Output, ParallelBufferMut};

pub const LANES: usize = 256;

/// Enough workgroups to keep `device` busy while some take longer than others.
pub fn workgroups_to_fill(device: &DeviceInfo) -> usize {
    8 * device.compute_units.unwrap_or(1).max(1) as usize
}

/// The first `each` lanes of each workgroup take an item.
#[kernel(
    workgroup_size = LANES,
    recursion_depth = Chain::<S>::RECURSION_DEPTH,
    heap_bytes = Chain::<S>::HEAP_BYTES,
)]
fn for_each<B: Backend, S: Stage>(lane: Lane<B>, chain: Chain<S>, len: usize, each: u32) {
    let index = lane.workgroup_index().wrapping_mul(each as usize).wrapping_add(lane.local_index());
    if lane.local_index() < each as usize && index < len {
        // SAFETY: no other lane has this index. The backend is a built-in one, whose geometry is true.
        unsafe { chain.0.get(index) };
    }
}

impl<'a, S: Stage> ParIter<'a, S> {
    /// Queues one launch that calls `action` with each item. A panic in it is an error of the next call
    /// that waits.
    pub fn for_each<F>(self, action: F) -> Result<()>
    where
        F: for<'x> Fn(S::Item<'x>) + Capture,
    {
        self.map(action).run()
    }

    /// Queues one launch that writes each item to its element of `output`, which has their number.
    pub fn collect_into(self, output: &'a mut impl ParallelBufferMut<S::Value>) -> Result<()>
    where
        S: Indexed + Values<Value: Output>,
    {
        let output = output.par_iter_mut();
        match (&self.len, &output.len) {
            (&Ok(from), &Ok(to)) if from != to => Err(khal_runtime::Error::Length { from, to }),
            _ => self.wrap::<super::collect::Store<S>>(|inner| (inner, output.host)).run(),
        }
    }

    fn run(self) -> Result<()> {
        let (device, len, host) = self.into_parts()?;
        // Few items may each be long, as the rows of a picture are, so they go to all the compute units.
        let each = len.div_ceil(workgroups_to_fill(device.info())).next_power_of_two().min(LANES);
        for_each::<S>::launch(&device, Grid::workgroups(len.div_ceil(each)), host, len, each as u32)
    }
}
