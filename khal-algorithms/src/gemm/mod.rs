//! Products of matrices on the matrix unit.

mod epilogue;
mod kernels;
mod pack;
mod plan;

use khal_runtime::{BufferSlice, BufferView, BufferViewMut, Error, Grid, Launcher, Result};
use khal_std::{Number, Pod};

pub use self::epilogue::Epilogue;
use self::epilogue::{Round, add_parts};
pub use self::kernels::Factor;
use self::kernels::Job;
use self::pack::Lines;
use crate::Algorithms;

/// A factor that is not aligned is copied first, if each of its elements is used this many times.
const REUSE: usize = 256;

impl<L: Launcher> Algorithms<L> {
    /// Sets `product` to `left` times `right`. Sums are `f32`, or `i32` for `i8`, and are then rounded
    /// to the product's type.
    ///
    /// Each is a view of a matrix, or of a batch of them along a first axis. A factor with one matrix
    /// serves the whole batch. Views can have any strides, so pass `right.transposed()` for weights
    /// whose rows are outputs.
    pub fn gemm<
        T: Factor,
        O: Number<Wide = T::Sum>,
        const A: usize,
        const B: usize,
        const C: usize,
    >(
        &mut self,
        left: BufferView<'_, T, A>,
        right: BufferView<'_, T, B>,
        product: BufferViewMut<'_, O, C>,
    ) -> Result<()> {
        self.multiply([left.expanded(), right.expanded()], product.expanded(), Round, None)
    }

    /// As [`gemm`](Self::gemm), but `epilogue` makes each element of `product` from its sum and `data`.
    pub fn gemm_with<
        'd,
        T: Factor,
        O: Pod,
        E: Epilogue<T::Sum, O>,
        const A: usize,
        const B: usize,
        const C: usize,
    >(
        &mut self,
        left: BufferView<'_, T, A>,
        right: BufferView<'_, T, B>,
        product: BufferViewMut<'_, O, C>,
        epilogue: E,
        data: impl Into<BufferSlice<'d, E::Data>>,
    ) -> Result<()> {
        self.multiply(
            [left.expanded(), right.expanded()],
            product.expanded(),
            epilogue,
            Some(data.into()),
        )
    }

    fn multiply<T: Factor, O: Pod, E: Epilogue<T::Sum, O>>(
        &mut self,
        factors: [BufferView<'_, T, 3>; 2],
        product: BufferViewMut<'_, O, 3>,
        epilogue: E,
        data: Option<BufferSlice<'_, E::Data>>,
    ) -> Result<()> {
        let shape @ [matrices, rows, columns] = product.shape();
        let inner = check_shapes(factors.map(|it| it.shape()), shape)?;
        if shape.contains(&0) {
            return Ok(());
        }
        let (device, info) = (&self.device, self.device.context().info());
        let (units, bytes) =
            (info.compute_units.unwrap_or(1).max(1) as usize, inner.saturating_mul(size_of::<T>()));
        let plan = match crate::needs_small_tiles(info) {
            true => plan::Plan { tiling: plan::Tiling::Tiny, parts: 1 },
            false => plan::choose(shape, bytes, units, crate::is_hopper(info)),
        };

        // The scratch memory holds the copies of the factors, and the parts.
        let lines = factors.map(Lines::new);
        let sizes = [0, 1].map(|at| {
            let is_copied = !lines[at].is_aligned() && [columns, rows][at] >= REUSE;
            lines[at]
                .words()
                .filter(|&it| is_copied && it as u64 <= info.limits.allocation / 16)
                .unwrap_or(0)
        });
        let len = matrices * rows * columns;
        let words = [sizes[0] + sizes[1], if plan.parts > 1 { plan.parts * len } else { 0 }];
        let mut scratch = self.scratch.lend(device.context());
        let [mut copies, mut parts] = scratch.words(device.context(), words)?;
        let ranges = [0..sizes[0], sizes[0]..sizes[0] + sizes[1]];
        for at in (0..2).filter(|&at| sizes[at] > 0) {
            lines[at].pack(device, &mut copies.slice_mut(ranges[at].clone())?)?;
        }
        let (copies, mut factors) = (BufferSlice::from(copies), factors);
        for at in (0..2).filter(|&at| sizes[at] > 0) {
            factors[at] = lines[at].packed(copies.slice(ranges[at].clone())?)?;
        }

        let ([left, right], nothing) = (factors, copies.slice(..0)?);
        let data = data.map_or_else(|| nothing.cast(), Ok)?;
        if plan.parts == 1 {
            return T::whole(device, plan.tiling, Job { left, right, product, epilogue, data });
        }
        let mut parts = parts.cast_mut::<T::Sum>()?;
        let view = parts.view_mut([matrices * plan.parts, rows, columns])?;
        T::in_parts(
            device,
            plan,
            Job { left, right, product: view, epilogue: Round, data: nothing },
        )?;
        add_parts::<T::Sum, O, E>::launch(
            device,
            Grid::covering(len),
            &parts,
            plan.parts as u32,
            product,
            epilogue,
            data,
        )
    }
}

/// Gives the inner dimension.
fn check_shapes([left, right]: [[usize; 3]; 2], product: [usize; 3]) -> Result<usize> {
    let cause = if left[2] != right[1] {
        "the left factor must have a column for each row of the right"
    } else if [left[1], right[2]] != product[1..] {
        "the product must have the rows of the left factor and the columns of the right"
    } else if [left[0], right[0]].iter().any(|&it| it != 1 && it != product[0]) {
        "each factor must have one matrix, or as many as the product"
    } else {
        return Ok(left[2]);
    };
    Err(Error::Invalid(format!(
        "`gemm` cannot make {product:?} from {left:?} times {right:?}: {cause}"
    )))
}
