//! The one place that selects on the target.

/// The backend of the target that is being compiled. It is `Cpu` on the host. In compiled kernels it
/// forwards to `Cuda`, `Spirv` or `SplitCpu`, or to what `khal_core::export_backend!` named.
pub type Active = Selected;

cfg_select! {
    khal_device => {
        extern crate khal_math as _;

        use khal_core::exported::{Exported, Source, Table};

        type Selected =
            khal_core::chosen::Chosen<Cuda, Spirv, khal_backend_cpu::SplitCpu, Exported<Outside>>;

        #[cfg(not(khal_without = "cuda"))]
        use khal_backend_cuda::Cuda;
        #[cfg(khal_without = "cuda")]
        type Cuda = Exported<Outside>;

        #[cfg(not(khal_without = "vulkan"))]
        use khal_backend_spirv::Spirv;
        #[cfg(khal_without = "vulkan")]
        type Spirv = Exported<Outside>;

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
