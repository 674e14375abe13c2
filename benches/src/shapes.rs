//! The algorithms beyond their best case: short inputs, other types and uneven matrices. Also transfers.

use crate::compare;
use crate::library::{
    self, FloatHistogram, Histogram, Reduce, RoundTrip, Scan, Sgemm, Sort, Transfer,
};
use crate::peers::{Peer, cuda};
use crate::row::{Row, Suite};
use crate::work::Work;

const GOAL: f64 = 0.9;

pub fn rows(quick: bool) -> Vec<Row> {
    let [cub, sort, cublas] = [&cuda::CUB, &cuda::CUB_SORT, &cuda::CUBLAS].map(Peer::Native);
    let rows = [
        of::<Reduce<10_000>>("_1e4", cub),
        of::<Reduce<1_000_000>>("_1e6", cub),
        of::<Scan<10_000>>("_1e4", cub),
        of::<Scan<1_000_000>>("_1e6", cub),
        of::<Histogram<10_000>>("_1e4", cub),
        of::<Histogram<1_000_000>>("_1e6", cub),
        of::<FloatHistogram<100_000_000>>("", cub),
        of::<Sort<u32, 10_000>>("_1e4", sort),
        of::<Sort<u32, 1_000_000>>("_1e6", sort),
        of::<Sort<u32, 50_000_000, true>>("", sort),
        of::<Sort<u64, 50_000_000>>("", sort),
        of::<Sgemm<3001, 2003, 1499>>("_odd", cublas),
        of::<Sgemm<16_384, 1024, 64>>("_tall", cublas),
        of::<Sgemm<256, 16_384, 256>>("_deep", cublas),
    ];
    let memcpy = Peer::Native(&cuda::TRANSFERS);
    let transfers = [
        of::<Transfer<true, true>>("_pinned", memcpy),
        of::<Transfer<false, true>>("_pinned", memcpy),
        of::<Transfer<true, false>>("", memcpy),
        of::<Transfer<false, false>>("", memcpy),
        of::<RoundTrip>("", Peer::Native(&cuda::DRIVER)),
    ];
    let transfers = transfers
        .into_iter()
        .flat_map(|row| [Row { bench: row.bench.clone(), device: "vulkan", ..row }, row]);
    let mut all = Vec::new();
    for row in rows.into_iter().chain(transfers) {
        if quick && row.device == "cuda" {
            all.push(Row { bench: row.bench.clone(), device: "cpu", peer: Peer::None, ..row });
        }
        all.push(row);
    }
    all.push(Row {
        suite: Suite::Shapes,
        bench: "sort_4e6".into(),
        device: "cpu",
        peer: Peer::Host("rayon"),
        goal: GOAL,
        run: library::sort_against_rayon::<4_000_000>,
    });
    all
}

fn of<W: Work>(ending: &str, peer: Peer) -> Row {
    let bench = format!("{}{ending}", W::NAME);
    Row { suite: Suite::Shapes, bench, ..compare::row::<W>("cuda", peer, GOAL) }
}
