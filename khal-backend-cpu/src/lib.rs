//! The CPU backend: workgroups spread over all cores, and lanes run in one of two ways.
//!
//! *Split code* is made at build time (feature `codegen`): a kernel is cut at its barriers into loops
//! over vectors of lanes. *Fibers* run the program's own code, so `println!` and a debugger work in
//! them, and they serve every kernel that has no split code.
//!
//! A backend from another crate can forward to [`Cpu`] for whatever it does not do itself, and run on
//! a `HostDevice` (feature `driver`), which always uses fibers.

mod abi;
#[cfg(feature = "codegen")]
mod codegen;
#[cfg(feature = "driver")]
#[cfg_attr(target_family = "wasm", path = "driver/absent.rs")]
mod driver;
mod intrinsics;

#[cfg(feature = "codegen")]
pub use codegen::CpuTarget;
#[cfg(feature = "driver")]
pub use driver::{CpuDriver, CpuMode, CpuOptions, HostDevice, host_entry};
#[doc(hidden)]
pub use intrinsics::running;
pub use intrinsics::{Cpu, SplitCpu};

/// Implements `Geometry` for a backend on the host, whose lanes are where [`Cpu`] says they are.
#[macro_export]
macro_rules! host_geometry {
    ($backend:ty) => {
        impl $crate::__Geometry for $backend {
            $crate::__forward_geometry_queries!($crate::Cpu);
        }
    };
}

#[doc(hidden)]
pub use khal_core::{
    Geometry as __Geometry, forward_geometry_queries as __forward_geometry_queries,
};
