//! What becomes of each sum of a product.

use khal_std::prelude::*;
use khal_std::{Number, ViewMut};

/// Turns each sum of [`gemm_with`](crate::Algorithms::gemm_with) into an element of its output, while it
/// is still in a register. The value goes to the device, so it can hold constants.
///
/// ```
/// /// `max(sum + bias[column], 0)`
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Relu;
///
/// impl khal_algorithms::Epilogue<f32, f32> for Relu {
///     type Data = f32;
///
///     fn apply(self, sum: f32, [_, _, column]: [usize; 3], bias: &[f32], _: impl FnOnce() -> f32) -> f32 {
///         (sum + bias[column]).max(0.0)
///     }
/// }
/// ```
pub trait Epilogue<Sum, Output>: Pod {
    /// The element of the buffer that it reads.
    type Data: Pod;

    /// Whether its floats may be fused and approximated, as in a kernel with `fast_math`.
    const FAST_MATH: bool = false;

    /// The output at `[matrix, row, column]`. `old` reads what is there now.
    fn apply(
        self,
        sum: Sum,
        at: [usize; 3],
        data: &[Self::Data],
        old: impl FnOnce() -> Output,
    ) -> Output;
}

/// Rounds each sum to the output's type.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Round;

// SAFETY: it has no bytes.
unsafe impl Zeroable for Round {}
// SAFETY: likewise.
unsafe impl Pod for Round {}

impl<O: Number> Epilogue<O::Wide, O> for Round {
    type Data = u32;

    #[inline]
    fn apply(self, sum: O::Wide, _: [usize; 3], _: &[u32], _: impl FnOnce() -> O) -> O {
        O::narrow(sum)
    }
}

/// Adds up the parts of each sum, whose first axis is the matrix and then the part.
#[kernel(workgroup_size = 256, fast_math = E::FAST_MATH)]
pub fn add_parts<B: Backend, S: Scalar, O: Pod, E: Epilogue<S, O>>(
    lane: Lane<B>,
    parts: &[S],
    count: u32,
    product: ViewMut<B, O, 3>,
    epilogue: E,
    data: &[E::Data],
) {
    let ([matrices, rows, columns], index) = (product.shape(), lane.global_index());
    let (len, count) = (rows * columns, count as usize);
    if index < matrices * len {
        let (matrix, within) = (index / len, index % len);
        let own = (0..count).map(|part| parts[(matrix * count + part) * len + within]);
        let sum = own.fold(S::identity(Operation::Add), |a, b| a.combine(Operation::Add, b));
        let at = [matrix, within / columns, within % columns];
        product.write(at, epilogue.apply(sum, at, data, || product.read(at)));
    }
}
