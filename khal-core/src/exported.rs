//! Reaching the backend of a target that `khal-std` does not know.
//!
//! The backend's crate exports a [`Table`] of its methods with [`export_backend!`](crate::export_backend),
//! and `khal_std::Active` forwards to it. The table is a constant, so inlining leaves nothing of it.
//! `backend_trait!` derives each trait's part of the table, and the calls through it.

use core::marker::PhantomData;

use crate::{Backend, Scalar, barrier, geometry, index, memory, subgroup};

/// Makes `khal_std::Active` forward to `$backend` on the `Target` named `$target`.
///
/// Every method is forwarded, except those that are generic over more than scalars: loads and stores
/// are plain, workgroup memory is [`compiled::workgroup_memory`](crate::compiled::workgroup_memory), and
/// [`atomic_add_half`](crate::Memory::atomic_add_half) has its default.
/// The program must depend on the crate that calls this macro.
#[macro_export]
macro_rules! export_backend {
    ($backend:ty, $target:literal) => {
        const _: () = {
            #[unsafe(export_name = concat!("khal.backend.", $target))]
            fn table() -> &'static dyn $crate::exported::Table {
                &::core::marker::PhantomData::<$backend>
            }
        };
    };
}

/// Finds the table that a backend exported.
pub trait Source: Copy + 'static {
    /// The table.
    fn table() -> &'static dyn Table;
}

/// The backend whose table `S` finds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Exported<S>(PhantomData<S>);

/// A [`Backend`] as an object. An object has no generic methods, so this has a copy of the methods
/// for each [`Scalar`].
pub trait Table:
    TableFor<u32> + TableFor<i32> + TableFor<u64> + TableFor<i64> + TableFor<f32> + TableFor<f64>
{
}

/// The methods of a backend, with `T` as the type of the generic ones.
pub trait TableFor<T>:
    geometry::Table<T> + barrier::Table<T> + subgroup::Table<T> + memory::Table<T> + index::Table<T>
{
}

impl<B: Backend> Table for PhantomData<B> {}
impl<B: Backend, T: Scalar> TableFor<T> for PhantomData<B> {}

/// Finds the methods for `T` in the table of `S`. Any scalar will do for one that is not generic.
pub(crate) struct Lookup<S, T = u32>(PhantomData<(S, T)>);

impl<S: Source, T: Scalar> Lookup<S, T> {
    #[inline]
    pub fn table() -> &'static dyn TableFor<T> {
        T::part_of_table(S::table())
    }
}

/// What [`Exported`] calls for each method that is too generic for a table, by the method's name.
#[allow(clippy::extra_unused_type_parameters, reason = "each takes the backend first")]
pub(crate) mod generic {
    use crate::Pod;
    pub use crate::portable::atomic_add_half;

    #[inline]
    pub unsafe fn load<B, T>(element: *const T) -> T {
        // SAFETY: the caller's promise.
        unsafe { element.read() }
    }

    #[inline]
    pub unsafe fn store<B, T>(element: *mut T, value: T) {
        // SAFETY: the caller's promise.
        unsafe { element.write(value) }
    }

    #[inline]
    pub fn workgroup_memory<B, Key: 'static, T: Pod>(len: usize) -> *mut T {
        crate::compiled::workgroup_memory::<Key, T>(len)
    }
}
