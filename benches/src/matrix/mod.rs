//! Products of `bf16` matrices and attention, on the matrix unit.

mod attention;
mod gemm;
mod tutorial;

use half::bf16;

use self::attention::Attention;
use self::gemm::Gemm;
use crate::compare;
use crate::data::Data;
use crate::peers::{Peer, cuda};
use crate::row::{Row, Suite};
use crate::work::Work;

/// Starts the name of each row that counts in the mean of that name.
pub const SHAPES: &str = "gemm_shapes";

pub fn rows(quick: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for (device, goals) in [("cuda", [0.9, 0.8, 0.7, 1.3]), ("vulkan", [0.35, 0.3, 0.25, 0.5])] {
        let cublas = Peer::Native(&cuda::CUBLAS);
        let shape =
            |name: &str, row: Row| Row { bench: format!("{SHAPES}_{name}"), goal: goals[1], ..row };
        rows.extend([
            of::<Gemm<4096, 4096, 4096>>(device, cublas, goals[0]),
            shape("512", of::<Gemm<512, 512, 512>>(device, cublas, 0.0)),
            shape("2048", of::<Gemm<2048, 2048, 2048>>(device, cublas, 0.0)),
            shape("8192", of::<Gemm<8192, 8192, 8192>>(device, cublas, 0.0)),
            shape("skinny", of::<Gemm<16, 8192, 8192>>(device, cublas, 0.0)),
            shape("tall", of::<Gemm<16_384, 4096, 128>>(device, cublas, 0.0)),
            shape("odd", of::<Gemm<3001, 2003, 1499>>(device, cublas, 0.0)),
            Row {
                bench: "gemm_tutorial".into(),
                ..of::<Gemm<4096, 4096, 4096, true>>(device, cublas, goals[2])
            },
            of::<Attention>(device, Peer::Torch("flash"), goals[3]),
            of::<Attention>(device, Peer::Torch("cudnn"), 0.0),
        ]);
    }
    for device in ["cpu", "cuda", "vulkan", "webgpu"].into_iter().filter(|_| quick) {
        rows.push(of::<Gemm<3001, 2003, 1499>>(device, Peer::None, 0.0));
        rows.push(Row {
            bench: "gemm_tutorial".into(),
            ..of::<Gemm<3001, 2003, 1499, true>>(device, Peer::None, 0.0)
        });
        rows.push(of::<Attention>(device, Peer::None, 0.0));
    }
    rows
}

fn of<W: Work>(device: &'static str, peer: Peer, goal: f64) -> Row {
    Row { suite: Suite::Matrix, ..compare::row::<W>(device, peer, goal) }
}

/// The random floats from `first` on, rounded.
fn halves(data: &Data, first: usize, len: usize) -> Vec<bf16> {
    data.floats()[first..][..len].iter().copied().map(bf16::from_f32).collect()
}

/// Element `at` of those, as the device has it.
fn half(data: &Data, at: usize) -> f64 {
    bf16::from_f32(data.floats()[at]).to_f64()
}
