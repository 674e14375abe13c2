//! The one place that selects on the target.

/// The backend of the target that is being compiled: `Cuda` or `Spirv` in a device build, and
/// `Cpu` on the host.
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
