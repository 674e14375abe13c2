//! The one place that selects on the target.

use khal_core::chosen::{Choices, Chosen};

/// The backend of the target that is being compiled. It is `Cpu` on the host. In compiled kernels it
/// forwards to `Cuda`, `Spirv`, `WebGpu` or `SplitCpu`, or to what `khal_core::export_backend!` named.
pub type Active = Selected;

/// As [`Active`], but one type in every build. A closure's `TypeId` covers the types of its parameters, and must
/// be the same on the host as in the device build.
pub type Current = Chosen<Backends>;

/// The backends that [`Current`] chooses among.
#[derive(Clone, Copy, Debug, Default)]
pub struct Backends;

cfg_select! {
    khal_device => {
        extern crate khal_math as _;

        use khal_core::exported::{Exported, Source, Table};

        type Selected = Current;

        impl Choices for Backends {
            type Cuda = Cuda;
            type Spirv = Spirv;
            type Cpu = khal_backend_cpu::SplitCpu;
            type WebGpu = WebGpu;
            type Other = Exported<Outside>;
        }

        #[cfg(not(khal_without = "cuda"))]
        use khal_backend_cuda::Cuda;
        #[cfg(khal_without = "cuda")]
        type Cuda = Exported<Outside>;

        #[cfg(not(khal_without = "vulkan"))]
        use khal_backend_spirv::Spirv;
        #[cfg(khal_without = "vulkan")]
        type Spirv = Exported<Outside>;

        #[cfg(not(khal_without = "webgpu"))]
        use khal_backend_webgpu::WebGpu;
        #[cfg(khal_without = "webgpu")]
        type WebGpu = Exported<Outside>;

        /// Finds the backend that another crate exports for the target.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Outside;

        impl Source for Outside {
            #[inline]
            fn table() -> &'static dyn Table {
                unsafe extern "Rust" {
                    // The compiler points this at the export of the target.
                    #[link_name = "khal.backend"]
                    safe fn table() -> &'static dyn Table;
                }
                table()
            }
        }
    }
    _ => {
        use khal_backend_cpu::Cpu as Selected;

        impl Choices for Backends {
            type Cuda = Selected;
            type Spirv = Selected;
            type Cpu = Selected;
            type WebGpu = Selected;
            type Other = Selected;
        }
    }
}

/// Whether this is a kernel that is compiled for CUDA. The answer is a constant.
#[inline]
pub(crate) fn is_cuda() -> bool {
    cfg!(khal_device) && khal_core::chosen::target() == 0
}

/// The backend that is running the kernel. On the host that need not be `Active`.
#[inline]
pub(crate) fn running() -> &'static dyn khal_backend_cpu::running::Running {
    if cfg!(khal_device) {
        &std::marker::PhantomData::<Active>
    } else {
        khal_backend_cpu::running::get()
    }
}
