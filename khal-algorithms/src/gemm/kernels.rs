//! The kernels of a product, which differ only in their tiles.

use khal_runtime::{BufferSlice, BufferView, BufferViewMut, Grid, Launcher, Result};
use khal_std::prelude::*;
use khal_std::ptx::{Architecture, Ptx};
use khal_std::tile::{Element, RegisterTile, Shape, Stages, Tf32};
use khal_std::{View, ViewMut};

use super::Epilogue;
use super::plan::{Plan, Tiling};

/// The rows of tiles that go through the columns together, so that the cache holds their factors.
const BAND: u32 = 8;

/// The type of the factors of [`gemm`](crate::Algorithms::gemm): `i8`, `Tf32`, and with the feature
/// `half`, `f16` and `bf16`.
#[diagnostic::on_unimplemented(
    message = "`gemm` cannot multiply `{Self}`",
    note = "its factors are `i8`, `Tf32`, or with khal-algorithms' feature `half`, `f16` and `bf16`; \
            for `f32`, call `matmul`, or cast the buffers to `Tf32`"
)]
pub trait Factor: Element {
    #[doc(hidden)]
    fn whole<O: Pod, E: Epilogue<Self::Sum, O>>(
        device: &impl Launcher,
        tiling: Tiling,
        job: Job<Self, O, E>,
    ) -> Result<()>;

    #[doc(hidden)]
    fn in_parts<O: Pod, E: Epilogue<Self::Sum, O>>(
        device: &impl Launcher,
        plan: Plan,
        job: Job<Self, O, E>,
    ) -> Result<()>;
}

/// The arguments of a launch. With several parts, the product has a matrix for each of each.
pub struct Job<'a, T: Element, O, E: Epilogue<T::Sum, O>> {
    pub left: BufferView<'a, T, 3>,
    pub right: BufferView<'a, T, 3>,
    pub product: BufferViewMut<'a, O, 3>,
    pub epilogue: E,
    pub data: BufferSlice<'a, E::Data>,
}

macro_rules! launch {
    ($kernel:ident[$($constant:expr),*], $device:expr, $plan:expr, $job:expr) => {{
        let (Job { left, right, product, epilogue, data }, Plan { tiling, parts }) = ($job, $plan);
        let ([matrices, rows, columns], [height, width]) = (product.shape(), tiling.shape());
        let tiles = [rows.div_ceil(height), columns.div_ceil(width)];
        let grid = Grid::workgroups(matrices * tiles[0] * tiles[1]);
        let counts = [tiles[0], tiles[1], parts].map(|count| count as u32);
        $kernel::<Self, O, E, $({ $constant }),*>::launch($device, grid, left, right, product, counts, epilogue, data)
    }};
}

/// A step is `$k` elements, which are 128 bytes, or half of that.
macro_rules! factors {
    ($($(#[$meta:meta])* $type:ty: $k:literal;)*) => {$(
        $(#[$meta])*
        impl Factor for $type {
            fn whole<O: Pod, E: Epilogue<Self::Sum, O>>(device: &impl Launcher, tiling: Tiling, job: Job<Self, O, E>) -> Result<()> {
                let plan = Plan { tiling, parts: 1 };
                match tiling {
                    Tiling::Wide => launch!(on_hopper[256, $k, 4], device, plan, job),
                    Tiling::Square => launch!(on_hopper[128, $k, 6], device, plan, job),
                    Tiling::Narrow => launch!(on_hopper[64, $k, 8], device, plan, job),
                    Tiling::Portable => launch!(anywhere[256, 256, 128, $k / 2, 4], device, plan, job),
                    Tiling::Small => Self::in_parts(device, plan, job),
                    Tiling::Tiny => launch!(in_16_kib[$k / 2], device, plan, job),
                }
            }

            fn in_parts<O: Pod, E: Epilogue<Self::Sum, O>>(device: &impl Launcher, plan: Plan, job: Job<Self, O, E>) -> Result<()> {
                match plan.tiling {
                    Tiling::Square => launch!(on_hopper[128, $k, 6], device, plan, job),
                    _ => launch!(anywhere[128, 64, 64, $k, 6], device, plan, job),
                }
            }
        }
    )*};
}

factors! {
    i8: 128;
    Tf32: 32;
    #[cfg(feature = "half")]
    half::f16: 64;
    #[cfg(feature = "half")]
    half::bf16: 64;
}

#[kernel(workgroup_size = 256, targets(cuda), fast_math = E::FAST_MATH)]
fn on_hopper<
    B: Backend,
    T: Element,
    O: Pod,
    E: Epilogue<T::Sum, O>,
    const N: usize,
    const K: usize,
    const STAGES: usize,
>(
    lane: Lane<B>,
    left: View<T, 3>,
    right: View<T, 3>,
    product: ViewMut<B, O, 3>,
    counts: [u32; 3],
    epilogue: E,
    data: &[E::Data],
    stages: Stages<B, (Shape<T, 128, K>, Shape<T, K, N>), STAGES>,
) {
    // No other GPU gets this launch, so there is nothing to compile for one.
    assert!(Ptx::of(Architecture::Sm90a).is_some(), "these tiles are for Hopper");
    multiply(lane, [left, right], product, counts, (epilogue, data), stages);
}

#[kernel(workgroup_size = LANES, fast_math = E::FAST_MATH)]
fn anywhere<
    B: Backend,
    T: Element,
    O: Pod,
    E: Epilogue<T::Sum, O>,
    const LANES: usize,
    const M: usize,
    const N: usize,
    const K: usize,
    const STAGES: usize,
>(
    lane: Lane<B>,
    left: View<T, 3>,
    right: View<T, 3>,
    product: ViewMut<B, O, 3>,
    counts: [u32; 3],
    epilogue: E,
    data: &[E::Data],
    stages: Stages<B, (Shape<T, M, K>, Shape<T, K, N>), STAGES>,
) {
    multiply(lane, [left, right], product, counts, (epilogue, data), stages);
}

#[kernel(workgroup_size = 128, targets(webgpu), fast_math = E::FAST_MATH)]
fn in_16_kib<B: Backend, T: Element, O: Pod, E: Epilogue<T::Sum, O>, const K: usize>(
    lane: Lane<B>,
    left: View<T, 3>,
    right: View<T, 3>,
    product: ViewMut<B, O, 3>,
    counts: [u32; 3],
    epilogue: E,
    data: &[E::Data],
    stages: Stages<B, (Shape<T, 64, K>, Shape<T, K, 64>), 2>,
) {
    multiply(lane, [left, right], product, counts, (epilogue, data), stages);
}

/// The workgroup's tile of the product, which has `down` by `across` of them in each matrix.
#[inline]
fn multiply<
    B: Backend,
    T: Element,
    O: Pod,
    E: Epilogue<T::Sum, O>,
    const M: usize,
    const N: usize,
    const K: usize,
    const STAGES: usize,
>(
    lane: Lane<B>,
    factors: [View<T, 3>; 2],
    product: ViewMut<B, O, 3>,
    [down, across, parts]: [u32; 3],
    (epilogue, data): (E, &[E::Data]),
    mut stages: Stages<B, (Shape<T, M, K>, Shape<T, K, N>), STAGES>,
) {
    let index = lane.workgroup_id()[0] as u32;
    let (output, tile) = (index / (down * across), index % (down * across));
    let top = tile / across / BAND * BAND;
    let (within, height) = (tile - top * across, BAND.min(down - top));
    let [row, column] = [top + within % height, within / height].map(|it| it as usize);

    // A factor with one matrix serves the whole batch.
    let (matrix, part) = ((output / parts) as usize, (output % parts) as usize);
    let [left, right] = factors.map(|it| it.at(0, if it.shape()[0] == 1 { 0 } else { matrix }));
    let steps = left.shape()[1].div_ceil(K);
    let each = steps.div_ceil(parts as usize);

    let mut sums = RegisterTile::<B, T::Sum, M, N>::zeros(lane);
    let sources = (left.tiles(|k| [row, k]), right.tiles(|k| [k, column]));
    stages.stream(part * each..steps.min((part + 1) * each), sources, |_, (a, b)| {
        sums.add_product(a, b)
    });
    let product = product.at(0, output as usize);
    sums.store_with(product, [row, column], |at @ [row, column], sum| {
        epilogue.apply(sum, [matrix, row, column], data, || product.read(at))
    });
}
