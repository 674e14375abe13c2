//! Problems for khal's libraries, against NVIDIA's.

mod launch;

pub use launch::Launch;
