//! How the intrinsics tell the target an atomic's order and scope.

/// Bits of an atomic's `order`.
pub const ACQUIRE: u32 = 1;
pub const RELEASE: u32 = 2;

/// Values of an atomic's `scope`.
pub const CTA: u32 = 0;
pub const GPU: u32 = 1;
#[cfg(feature = "intrinsics")]
pub const SYS: u32 = 2;
