//! Names of what a kernel can need and a device can lack. Backends add their own.

/// The device-wide barrier. On Vulkan a program must opt in to it.
pub const DEVICE_BARRIER: &str = "device-barrier";

/// A log after the status block, for a kernel that prints.
pub const PRINT_LOG: &str = "print-log";

/// Fences and atomics with [`Scope::CrossDevice`](crate::Scope::CrossDevice).
pub const CROSS_DEVICE_SCOPE: &str = "cross-device-scope";
