//! Running kernels on the device and the buffers of a program that has its own.

cfg_select! {
    khal_device => {
        mod stand_ins;
    }
    _ => {
        #[cfg(feature = "vulkan")]
        mod with_ash;
        #[cfg(feature = "cust")]
        mod with_cust;
    }
}
