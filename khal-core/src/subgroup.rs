//! Operations among the lanes that a device runs together.

use crate::tile::Product;
use crate::{Geometry, Operation, Scalar, portable};

backend_trait!(
    #[queries = forward_subgroup_queries]
    /// Subgroup operations.
    ///
    /// A workgroup is cut into subgroups in the order of [`Geometry::local_index`]; the last may be
    /// partial. The *live* lanes of a subgroup are those that exist and have not returned.
    ///
    /// **Divergent code:** all live lanes of a subgroup must make the same call together, and the
    /// result is over exactly those lanes. So a call may follow an early `return`, or any branch or
    /// loop that has ended, and may sit under a condition that is the same in the whole subgroup.
    /// The same call is the one written at one place, by whatever path each lane comes to it.
    /// To leave out a lane that goes on, have it pass the identity.
    pub trait Subgroup: Geometry {
        /// Lanes in a full subgroup: a power of two from 4 to 128.
        fn subgroup_size() -> u32;

        /// A bit for each live lane whose `predicate` is true.
        #[track_caller]
        fn subgroup_ballot(predicate: bool) -> u128;

        /// The `value` of lane `source`, which is below the subgroup size.
        /// If that lane is not live, the result is unspecified.
        #[track_caller]
        fn subgroup_shuffle(value: u32, source: u32) -> u32;

        /// The least that [`subgroup_size`](Self::subgroup_size) can be. It is known when the kernel is
        /// compiled, so it can size workgroup memory.
        #[inline]
        fn min_subgroup_size() -> u32 {
            4
        }

        /// The lane's number within its subgroup.
        #[inline]
        fn subgroup_lane() -> u32 {
            Self::local_index() & (Self::subgroup_size() - 1)
        }

        /// The `value` of the lane whose number differs by the bits of `mask`, below the subgroup size.
        #[inline]
        #[track_caller]
        fn subgroup_shuffle_xor(value: u32, mask: u32) -> u32 {
            Self::subgroup_shuffle(value, Self::subgroup_lane() ^ mask)
        }

        /// The `value` of the lane `delta` below, or this lane's own if that is before the first.
        /// `delta` is below the subgroup size.
        #[inline]
        #[track_caller]
        fn subgroup_shuffle_up(value: u32, delta: u32) -> u32 {
            let lane = Self::subgroup_lane();
            Self::subgroup_shuffle(value, lane.checked_sub(delta).unwrap_or(lane))
        }

        /// The `value` of the lane `delta` above, or this lane's own if that is past a full subgroup.
        /// `delta` is below the subgroup size.
        #[inline]
        #[track_caller]
        fn subgroup_shuffle_down(value: u32, delta: u32) -> u32 {
            let lane = Self::subgroup_lane();
            let source = lane.wrapping_add(delta);
            Self::subgroup_shuffle(
                value,
                if source < Self::subgroup_size() { source } else { lane },
            )
        }

        /// Whether `predicate` is true in some live lane.
        #[inline]
        #[track_caller]
        fn subgroup_any(predicate: bool) -> bool {
            Self::subgroup_ballot(predicate) != 0
        }

        /// Whether `predicate` is true in every live lane.
        #[inline]
        #[track_caller]
        fn subgroup_all(predicate: bool) -> bool {
            !Self::subgroup_any(!predicate)
        }

        /// True in the first live lane alone.
        #[inline]
        #[track_caller]
        fn subgroup_elect() -> bool {
            Self::subgroup_ballot(true).trailing_zeros() == Self::subgroup_lane()
        }

        /// `operation` over the live lanes, the same in each. Floats combine in an unspecified order.
        #[inline]
        #[track_caller]
        fn subgroup_reduce<T: Scalar>(operation: Operation, value: T) -> T {
            portable::reduce::<Self, T>(value, |a, b| a.combine(operation, b))
        }

        /// `operation` over the live lanes up to and including this one.
        #[inline]
        #[track_caller]
        fn subgroup_inclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
            portable::inclusive_scan::<Self, T>(value, |a, b| a.combine(operation, b))
        }

        /// `operation` over the live lanes before this one; the identity in the first.
        #[inline]
        #[track_caller]
        fn subgroup_exclusive_scan<T: Scalar>(operation: Operation, value: T) -> T {
            let inclusive = Self::subgroup_inclusive_scan(operation, value);
            portable::previous::<Self, T>(inclusive).unwrap_or(T::identity(operation))
        }

        /// Adds a product of [tiles](crate::tile) to its sums, and returns true; or declines, and so
        /// leaves it to a product that is made of loads and shuffles. All lanes must answer alike.
        ///
        /// # Safety
        /// Every lane of the workgroup makes this call, with its own elements of the register tiles,
        /// and the same tiles of workgroup memory.
        #[inline]
        #[track_caller]
        unsafe fn multiply_tiles(product: Product) -> bool {
            let _ = product;
            false
        }
    }
);
