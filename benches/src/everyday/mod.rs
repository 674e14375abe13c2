//! Thirty kernels of the kinds in Rodinia, Parboil, PolyBench and HeCBench, written as a user would:
//! with `x[i]`, iterators and `usize`, and no hints. Each has a peer in `cuda/everyday/` with the same
//! algorithm and launch shape.
//!
//! The kernels are frozen: a slow one is a fault of the compiler. A third of them are *held out*.
//! Their code is not studied while the compiler is tuned, so their mean predicts other kernels'.

mod bfs;
mod bilateral;
mod binomial;
mod black_scholes;
mod convolution;
mod crc32;
mod deposit;
mod deriche;
mod edit_distance;
mod gelu;
mod gemm;
mod heat3d;
mod hotspot;
mod kmeans;
mod layer_norm;
mod lbm;
mod lennard_jones;
mod mandelbrot;
mod matvec;
mod median;
mod monte_carlo;
mod mri_q;
mod pagerank;
mod pathfinder;
mod ray_tracer;
mod sha256;
mod spmv_csr;
mod spmv_ell;
mod syr2k;
mod triangles;

use khal_runtime::Kernel;

use crate::compare;
use crate::peers::{Peer, cuda};
use crate::problem::{Problem, Solution, against_rayon};
use crate::row::{Row, Suite};

pub fn rows(quick: bool) -> Vec<Row> {
    let tuned_on = [
        of::<gemm::Gemm>,
        of::<matvec::Matvec>,
        of::<layer_norm::LayerNorm>,
        of::<kmeans::Kmeans>,
        of::<spmv_csr::SpmvCsr>,
        of::<bfs::Bfs>,
        of::<triangles::Triangles>,
        of::<hotspot::Hotspot>,
        of::<heat3d::Heat3d>,
        of::<pathfinder::Pathfinder>,
        of::<deriche::Deriche>,
        of::<lennard_jones::LennardJones>,
        of::<deposit::Deposit>,
        of::<black_scholes::BlackScholes>,
        of::<monte_carlo::MonteCarlo>,
        of::<convolution::Convolution>,
        of::<median::Median>,
        of::<crc32::Crc32>,
        of::<ray_tracer::RayTracer>,
        of::<mandelbrot::Mandelbrot>,
    ];
    let held_out = [
        of::<syr2k::Syr2k>,
        of::<gelu::Gelu>,
        of::<spmv_ell::SpmvEll>,
        of::<pagerank::Pagerank>,
        of::<lbm::Lbm>,
        of::<mri_q::MriQ>,
        of::<binomial::Binomial>,
        of::<bilateral::Bilateral>,
        of::<sha256::Sha256>,
        of::<edit_distance::EditDistance>,
    ];
    let tuned_on = tuned_on.map(|rows| rows(Suite::Everyday { held_out: false }, quick));
    let held_out = held_out.map(|rows| rows(Suite::Everyday { held_out: true }, quick));
    tuned_on.into_iter().chain(held_out).flatten().collect()
}

/// The kernels that WebGPU cannot run.
const WITH_F64: [&str; 4] = ["heat3d", "matvec", "monte_carlo", "spmv_ell"];

/// The rows of one kernel.
fn of<P: Problem>(suite: Suite, quick: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut add = |device, peers: [Peer; 2], goal| {
        rows.push(Row { suite, ..compare::row::<Solution<P, false>>(device, peers[0], goal) });
        if <P::Kernel<true> as Kernel>::FAST_MATH {
            let row = compare::row::<Solution<P, true>>(device, peers[1], goal);
            rows.push(Row { suite, bench: format!("{}{FAST}", P::NAME), ..row });
        }
    };
    let nvcc = [&cuda::EVERYDAY, &cuda::FAST_EVERYDAY].map(Peer::Native);
    add("cuda", nvcc, 0.75);
    add("vulkan", nvcc, 0.55);
    let webgpu = (!WITH_F64.contains(&P::NAME)).then_some("webgpu");
    webgpu.inspect(|on| add(on, nvcc, 0.0));
    if quick {
        ["cpu", "cpu-fibers", "cuda", "vulkan"]
            .into_iter()
            .chain(webgpu)
            .for_each(|on| add(on, [Peer::None; 2], 0.0));
    }
    if !P::HAS_BARRIERS {
        let (bench, peer) = (P::NAME.to_owned(), Peer::Host("rayon"));
        rows.push(Row { suite, bench, device: "cpu", peer, goal: 0.8, run: against_rayon::<P> });
    }
    rows
}

/// Ends the name of a row in which both sides have fast maths.
pub const FAST: &str = "_fast";
