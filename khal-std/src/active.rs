//! The one place that selects on the target.

/// The backend of the target that is being compiled: `Cuda`, `Spirv` or `SplitCpu` in a device
/// build, or what `khal_core::export_backend!` named for another target, and `Cpu` on the host.
pub type Active = Selected;

#[cfg(khal_device)]
extern crate khal_math as _;

cfg_select! {
    khal_target = "cuda" => {
        use khal_backend_cuda::Cuda as Selected;
    }
    khal_target = "spirv" => {
        use khal_backend_spirv::Spirv as Selected;
    }
    khal_target = "cpu" => {
        use khal_backend_cpu::SplitCpu as Selected;
    }
    khal_device => {
        type Selected = khal_core::exported::Exported<Outside>;

        /// Finds the backend that another crate exports for the target.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Outside;

        impl khal_core::exported::Source for Outside {
            #[inline]
            fn table() -> &'static dyn khal_core::exported::Table {
                unsafe extern "Rust" {
                    #[link_name = concat!("khal.backend.", env!("KHAL_DEVICE_BUILD"))]
                    safe fn table() -> &'static dyn khal_core::exported::Table;
                }
                table()
            }
        }
    }
    _ => {
        use khal_backend_cpu::Cpu as Selected;
    }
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
