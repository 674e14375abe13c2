//! Problems for khal's libraries, against NVIDIA's.

mod float_histogram;
mod histogram;
mod launch;
mod reduce;
mod scan;
mod sgemm;
mod sort;
mod transfer;

pub use float_histogram::FloatHistogram;
pub use histogram::Histogram;
pub use launch::{Launch, RoundTrip};
pub use reduce::Reduce;
pub use scan::Scan;
pub use sgemm::Sgemm;
pub use sort::{Sort, against_rayon as sort_against_rayon};
pub use transfer::Transfer;
