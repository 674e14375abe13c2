//! Reduction on a CPU: each lane takes a run of the items, in order.
//!
//! It is the host's own code, as rayon's is. rustc vectorises a loop over a run where it can see that the
//! order does not matter, and split code could not.

use khal_runtime::{DeviceKind, Grid, Result};
use khal_std::prelude::*;

use super::fold::Lift;
use super::for_each::workgroups_to_fill;
use super::stage::Chain;
use super::total::Total;
use super::{ParIter, Stage, lost_to_a_fault};
use crate::Device;

/// No target has this name, so none compiles it.
#[kernel(workgroup_size = 1, targets("none"))]
fn fold_run<B: Backend, S: Stage, R: Lift<S>>(
    lane: Lane<B>,
    chain: Chain<S>,
    reducer: R,
    len: usize,
    each: usize,
    mut total: Own<Option<R::Total>>,
) {
    let start = lane.workgroup_index() * each;
    // SAFETY: no other lane has these indices.
    let lift = |index| Some(reducer.lift(0, unsafe { chain.0.get(index) }?));
    let totals = (start..len.min(start + each)).filter_map(lift);
    *total =
        Some(totals.reduce(|a, b| reducer.combine(a, b)).unwrap_or_else(|| reducer.identity()));
}

impl<S: Stage> ParIter<'_, S> {
    /// Starts on the total of all the items.
    pub(super) fn fold<R: Lift<S>>(self, reducer: R) -> Result<Total<R::Total>> {
        const {
            assert!(
                !std::mem::needs_drop::<R::Total>(),
                "a total cannot have a destructor, as a `Vec` has"
            );
        }
        let (device, len) = (Device(self.context.clone()), *self.len.as_ref().unwrap_or(&0));
        if device.info().kind != DeviceKind::Cpu {
            return self.fold_in_workgroups(reducer);
        }
        let each = len.div_ceil(workgroups_to_fill(device.info())).max(1);
        let mut totals = device.upload(&vec![None; len.div_ceil(each)])?;
        let (grid, host) = (Grid::workgroups(totals.len()), self.into_parts()?.2);
        fold_run::<S, R>::launch(&device, grid, host, reducer.clone(), len, each, &mut totals)?;
        let mut totals = totals.to_vec()?.into_iter();
        let all =
            totals.try_fold(reducer.identity(), |all, total| Some(reducer.combine(all, total?)));
        all.map(Total::Known).ok_or_else(lost_to_a_fault)
    }
}
