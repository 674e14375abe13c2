//! The table of what is compared with what.

use crate::options::Options;
use crate::peers::{Peer, cuda};
use crate::row::Row;
use crate::work::Twin;
use crate::{Result, compare, cpu, everyday, iterators, library, maths, matrix, shapes, twins};

/// `peers` are for kernels without `fast_math`, and with it.
fn twins(device: &'static str, peers: [Peer; 2], goal: f64, streaming_goal: f64) -> [Row; 8] {
    fn row<T: Twin>(device: &'static str, peers: [Peer; 2], goal: f64) -> Row {
        compare::row::<T>(device, peers[usize::from(T::FAST_MATH)], goal)
    }
    [
        row::<twins::Saxpy>(device, peers, streaming_goal),
        row::<twins::Reduce>(device, peers, streaming_goal),
        row::<twins::Transpose>(device, peers, goal),
        row::<twins::Stencil>(device, peers, goal),
        row::<twins::Histogram>(device, peers, goal),
        row::<twins::Softmax>(device, peers, goal),
        row::<twins::Nbody>(device, peers, goal),
        row::<twins::Matmul>(device, peers, goal),
    ]
}

fn algorithms(device: &'static str, peers: [Peer; 5], goals: [f64; 5]) -> [Row; 5] {
    [
        compare::row::<library::Reduce<{ 1 << 28 }>>(device, peers[0], goals[0]),
        compare::row::<library::Scan<{ 1 << 28 }>>(device, peers[1], goals[1]),
        compare::row::<library::Histogram<{ 1 << 30 }>>(device, peers[2], goals[2]),
        compare::row::<library::Sort<u32, { 1 << 28 }>>(device, peers[3], goals[3]),
        compare::row::<library::Sgemm<4096, 4096, 4096>>(device, peers[4], goals[4]),
    ]
}

/// The rows that `options` ask for.
pub fn select(options: &Options) -> Result<Vec<Row>> {
    let nvcc = [&cuda::TWINS, &cuda::FAST_TWINS].map(Peer::Native);
    let mut rows = Vec::from(twins("cuda", nvcc, 0.85, 0.97));
    let nvidia = [&cuda::CUB, &cuda::CUB, &cuda::CUB, &cuda::CUB_SORT, &cuda::CUBLAS];
    rows.extend(algorithms("cuda", nvidia.map(Peer::Native), [0.98, 0.95, 0.90, 0.80, 0.80]));
    rows.push(compare::row::<library::Launch>("cuda", Peer::Native(&cuda::DRIVER), 0.85));
    let glsl = [false, true].map(|fast_math| Peer::Glsl { fast_math });
    rows.extend(twins("vulkan", glsl, 0.80, 0.80));
    rows.extend(algorithms("vulkan", [Peer::Cuda; 5], [0.80; 5]));
    rows.extend(twins("webgpu", [Peer::Wgsl; 2], 0.70, 0.70));
    rows.extend(algorithms("webgpu", [Peer::Cuda; 5], [0.0; 5]));
    rows.extend(cpu::rows());
    if options.quick {
        for device in ["cpu", "cpu-fibers", "cuda", "vulkan", "webgpu"] {
            rows.extend(twins(device, [Peer::None; 2], 0.0, 0.0));
            rows.extend(algorithms(device, [Peer::None; 5], [0.0; 5]));
        }
    }
    rows.extend(everyday::rows(options.quick));
    rows.extend(maths::rows());
    rows.extend(shapes::rows(options.quick));
    rows.extend(matrix::rows(options.quick));
    rows.extend(iterators::rows());
    let filters = &options.filters;
    let unmatched = |filter: &&String| !rows.iter().any(|row| row.name().contains(*filter));
    if let Some(filter) = filters.iter().find(unmatched) {
        return Err(format!("no row matches `{filter}`; --list prints the rows").into());
    }
    rows.retain(|row| filters.is_empty() || filters.iter().any(|word| row.name().contains(word)));
    Ok(rows)
}
