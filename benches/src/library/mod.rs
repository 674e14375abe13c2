//! Problems for khal's libraries, against NVIDIA's.

mod histogram;
mod launch;
mod reduce;
mod scan;
mod sgemm;
mod sort;

pub use histogram::Histogram;
pub use launch::Launch;
pub use reduce::Reduce;
pub use scan::Scan;
pub use sgemm::Sgemm;
pub use sort::Sort;
