//! Reaching the backend of a target that `khal-std` does not know.
//!
//! The backend's crate exports a [`Table`] of its methods with [`export_backend!`](crate::export_backend),
//! and `khal_std::Active` forwards to it. Generic methods cross as a [`ScalarKind`] and words. The
//! table is a constant, so inlining leaves nothing of it.

use core::marker::PhantomData;

use crate::{Backend, Barrier, Geometry, Index, Memory, Subgroup};
use crate::{Operation, Ordering, Pod, Scalar, ScalarKind, Scope, Semantics, compiled};

/// Makes `$backend` the `khal_std::Active` of the `Target` named `$target`.
///
/// Of [`Index`], only the bounds policy is forwarded: loads and stores are plain, and workgroup
/// memory is [`compiled::workgroup_memory`]. The program must use the crate that this stands in.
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

/// An argument as it crosses: a value of the method's scalar type is a word, and a pointer to one
/// has no type.
macro_rules! crossing {
    (type $class:ident $type:ty) => { crossing!(@$class $type) };
    (@plain $type:ty) => { $type };
    (@word $type:ty) => { u64 };
    (@pointer $type:ty) => { *mut () };
    (send plain $value:expr) => { $value };
    (send word $value:expr) => { $value.to_word() };
    (send pointer $value:expr) => { $value.cast() };
    (receive plain $value:expr) => { $value };
    (receive word $value:expr) => { Scalar::from_word($value) };
    (receive pointer $value:expr) => { $value.cast() };
}

/// `$body`, with `$name` the type that `$kind` stands for.
macro_rules! with_type {
    ($kind:expr, $name:ident => $body:expr) => {
        with_type!(@ $kind, $name, $body, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
    };
    (@ $kind:expr, $name:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $kind { $(ScalarKind::$variant => { type $name = $type; $body })* }
    };
}

/// Each method in the table, in the table of a backend, and in [`Exported`].
macro_rules! methods {
    ($(impl $part:ident $(as $promise:tt)? {
        $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*
        $(generic [$($safety:tt)?] $generic:ident($($value:ident: $class:ident $of:ty),*) -> $out:ident $gives:ty;)*
        $({ $($rest:tt)* })?
    })*) => {
        /// A [`Backend`] as an object. Each method stands for the backend's own of that name.
        #[allow(missing_docs, clippy::missing_safety_doc, reason = "the backend's traits have them")]
        pub trait Table {$(
            $(#[track_caller] fn $name(&self, $($argument: $type),*) -> $result;)*
            $(#[track_caller] $($safety)? fn $generic(
                &self, kind: ScalarKind, $($value: crossing!(type $class $of)),*
            ) -> crossing!(type $out $gives);)*
        )*}

        impl<B: Backend> Table for PhantomData<B> {$(
            $(#[inline] fn $name(&self, $($argument: $type),*) -> $result { B::$name($($argument),*) })*
            $(#[inline] $($safety)? fn $generic(
                &self, kind: ScalarKind, $($value: crossing!(type $class $of)),*
            ) -> crossing!(type $out $gives) {
                with_type!(kind, T => {
                    let result = $($safety)? { B::$generic::<T>($(crossing!(receive $class $value)),*) };
                    crossing!(send $out result)
                })
            })*
        )*}

        $(
        // SAFETY: where the trait is unsafe, the exported backend has made the same promises.
        $($promise)? impl<S: Source> $part for Exported<S> {
            $(#[inline] fn $name($($argument: $type),*) -> $result { S::table().$name($($argument),*) })*
            $(#[inline] $($safety)? fn $generic<T: Scalar>($($value: $of),*) -> $gives {
                let result = $($safety)? { S::table().$generic(T::KIND, $(crossing!(send $class $value)),*) };
                crossing!(receive $out result)
            })*
            $($($rest)*)?
        })*
    };
}

// SAFETY: each unsafe method passes on its caller's promise, with the type that `kind` names.
methods! {
    impl Geometry {
        fn local_index() -> u32;
        fn local_id() -> [u32; 3];
        fn workgroup_id() -> [u32; 3];
        fn workgroup_size() -> [u32; 3];
        fn workgroup_count() -> [u32; 3];
    }
    impl Index as unsafe {
        fn check_bounds(index: usize, len: usize) -> ();
    }
    impl Barrier {
        fn subgroup_barrier(memory: Scope, semantics: Semantics) -> ();
        fn workgroup_barrier(memory: Scope, semantics: Semantics) -> ();
        fn device_barrier(memory: Scope, semantics: Semantics) -> ();
        fn control_barrier(execution: Scope, memory: Scope, semantics: Semantics) -> ();
        fn arrive(memory: Scope, semantics: Semantics) -> u64;
        fn wait(token: u64, memory: Scope, semantics: Semantics) -> ();
    }
    impl Subgroup {
        fn subgroup_size() -> u32;
        fn subgroup_lane() -> u32;
        fn subgroup_ballot(predicate: bool) -> u128;
        fn subgroup_shuffle(value: u32, source: u32) -> u32;
        fn subgroup_shuffle_xor(value: u32, mask: u32) -> u32;
        fn subgroup_shuffle_up(value: u32, delta: u32) -> u32;
        fn subgroup_shuffle_down(value: u32, delta: u32) -> u32;
        fn subgroup_any(predicate: bool) -> bool;
        fn subgroup_all(predicate: bool) -> bool;
        fn subgroup_elect() -> bool;
        generic [] subgroup_reduce(operation: plain Operation, value: word T) -> word T;
        generic [] subgroup_inclusive_scan(operation: plain Operation, value: word T) -> word T;
        generic [] subgroup_exclusive_scan(operation: plain Operation, value: word T) -> word T;
    }
    impl Memory as unsafe {
        fn fence(scope: Scope, semantics: Semantics) -> ();
        fn launch_sized_memory() -> *mut u8;
        generic [unsafe] atomic_load(target: pointer *mut T, order: plain Ordering, scope: plain Scope) -> word T;
        generic [unsafe] atomic_store(
            target: pointer *mut T, value: word T, order: plain Ordering, scope: plain Scope
        ) -> plain ();
        generic [unsafe] atomic_swap(
            target: pointer *mut T, value: word T, order: plain Ordering, scope: plain Scope
        ) -> word T;
        generic [unsafe] atomic_compare_exchange(
            target: pointer *mut T, current: word T, new: word T, order: plain Ordering, scope: plain Scope
        ) -> word T;
        generic [unsafe] atomic_update(
            target: pointer *mut T, operation: plain Operation, value: word T, order: plain Ordering,
            scope: plain Scope
        ) -> word T;
        {
            #[inline]
            fn workgroup_memory<Key: 'static, T: Pod>(len: usize) -> *mut T {
                compiled::workgroup_memory::<Key, T>(len)
            }
        }
    }
}
