//! Scopes and memory semantics, with SPIR-V's numbers.

use core::ops::BitOr;

use crate::Ordering;

/// A set of lanes: those that wait for each other, or those that memory is ordered among.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Every device and the host. Vulkan has no such scope, and refuses the launch.
    CrossDevice = 0,
    /// Every lane of the launch.
    Device = 1,
    /// The lanes of one workgroup.
    Workgroup = 2,
    /// The lanes of one subgroup.
    Subgroup = 3,
    /// The calling lane alone.
    Invocation = 4,
    /// The same as [`Device`](Self::Device).
    QueueFamily = 5,
}

impl Scope {
    /// The scope with SPIR-V's number `value`.
    #[inline]
    pub const fn from_u32(value: u32) -> Option<Self> {
        Some(match value {
            0 => Self::CrossDevice,
            1 => Self::Device,
            2 => Self::Workgroup,
            3 => Self::Subgroup,
            4 => Self::Invocation,
            5 => Self::QueueFamily,
            _ => return None,
        })
    }

    /// Whether the scope holds lanes of other workgroups.
    #[inline]
    pub const fn exceeds_workgroup(self) -> bool {
        matches!(self, Self::CrossDevice | Self::Device | Self::QueueFamily)
    }
}

/// What a fence or barrier orders: an order, and the kinds of memory that it applies to.
///
/// With no order, nothing is ordered. With an order and no kind of memory, every kind is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Semantics(u32);

impl Semantics {
    /// Orders nothing.
    pub const NONE: Self = Self(0);
    /// Later accesses stay after this point.
    pub const ACQUIRE: Self = Self(0x2);
    /// Earlier accesses stay before this point.
    pub const RELEASE: Self = Self(0x4);
    /// Both acquire and release.
    pub const ACQUIRE_RELEASE: Self = Self(0x8);
    /// Acquire and release, in one order that all lanes of the scope agree on.
    pub const SEQUENTIALLY_CONSISTENT: Self = Self(0x10);
    /// Applies to buffers.
    pub const UNIFORM_MEMORY: Self = Self(0x40);
    /// Applies to subgroup memory, taken as workgroup memory.
    pub const SUBGROUP_MEMORY: Self = Self(0x80);
    /// Applies to workgroup memory.
    pub const WORKGROUP_MEMORY: Self = Self(0x100);
    /// Applies to buffers, under OpenCL's name.
    pub const CROSS_WORKGROUP_MEMORY: Self = Self(0x200);
    /// Applies to atomic counters, taken as buffers.
    pub const ATOMIC_COUNTER_MEMORY: Self = Self(0x400);
    /// Applies to images, taken as buffers.
    pub const IMAGE_MEMORY: Self = Self(0x800);
    /// Applies to outputs, taken as buffers.
    pub const OUTPUT_MEMORY: Self = Self(0x1000);
    /// Implied by every release.
    pub const MAKE_AVAILABLE: Self = Self(0x2000);
    /// Implied by every acquire.
    pub const MAKE_VISIBLE: Self = Self(0x4000);
    /// Has no effect on a fence or barrier.
    pub const VOLATILE: Self = Self(0x8000);

    const WORKGROUP_KINDS: u32 = 0x180;
    const BUFFER_KINDS: u32 = 0x1e40;

    /// SPIR-V's number for these flags.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// The flags with SPIR-V's number `bits`, if it defines them all.
    #[inline]
    pub const fn from_bits(bits: u32) -> Option<Self> {
        if bits & !0xffde == 0 { Some(Self(bits)) } else { None }
    }

    /// `order`, on every kind of memory.
    #[inline]
    pub const fn from_ordering(order: Ordering) -> Self {
        match order {
            Ordering::Relaxed => Self::NONE,
            Ordering::Acquire => Self::ACQUIRE,
            Ordering::Release => Self::RELEASE,
            Ordering::AcqRel => Self::ACQUIRE_RELEASE,
            _ => Self::SEQUENTIALLY_CONSISTENT,
        }
    }

    /// `self | other`, for constants.
    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether every flag of `other` is set.
    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether the order is acquire or stronger.
    #[inline]
    pub const fn acquires(self) -> bool {
        self.0 & 0x1a != 0
    }

    /// Whether the order is release or stronger.
    #[inline]
    pub const fn releases(self) -> bool {
        self.0 & 0x1c != 0
    }

    /// The weakest order that has all the order flags that are set.
    #[inline]
    pub const fn ordering(self) -> Ordering {
        match (self.acquires(), self.releases()) {
            _ if self.contains(Self::SEQUENTIALLY_CONSISTENT) => Ordering::SeqCst,
            (true, true) => Ordering::AcqRel,
            (true, false) => Ordering::Acquire,
            (false, true) => Ordering::Release,
            (false, false) => Ordering::Relaxed,
        }
    }

    /// Whether the order applies to buffers.
    #[inline]
    pub const fn covers_buffers(self) -> bool {
        self.0 & Self::BUFFER_KINDS != 0 || self.0 & Self::WORKGROUP_KINDS == 0
    }

    /// Whether the order applies to workgroup memory.
    #[inline]
    pub const fn covers_workgroup_memory(self) -> bool {
        self.0 & Self::WORKGROUP_KINDS != 0 || self.0 & Self::BUFFER_KINDS == 0
    }
}

impl BitOr for Semantics {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_of_memory_do_not_change_the_order() {
        let semantics = Semantics::from_bits(0x108).unwrap();
        assert_eq!(semantics.ordering(), Ordering::AcqRel);
        assert!(semantics.covers_workgroup_memory() && !semantics.covers_buffers());
        assert_eq!(Semantics::UNIFORM_MEMORY.ordering(), Ordering::Relaxed);
        assert_eq!((Semantics::ACQUIRE | Semantics::RELEASE).ordering(), Ordering::AcqRel);
    }

    #[test]
    fn an_order_alone_covers_all_memory() {
        assert!(
            Semantics::RELEASE.covers_buffers() && Semantics::RELEASE.covers_workgroup_memory()
        );
    }

    #[test]
    fn numbers_that_spirv_lacks_are_refused() {
        assert_eq!(Semantics::from_bits(0x1), None);
        assert_eq!(Semantics::from_bits(0x20), None);
        assert_eq!(Scope::from_u32(6), None);
    }
}
