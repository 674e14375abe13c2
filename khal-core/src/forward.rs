//! Derives the forwarding of each backend trait from the trait's own declaration.
//!
//! There is no second list of methods to keep in step. An item that these macros cannot forward
//! does not compile, whether or not it has a default.

/// Declares one of the five traits of a backend, exactly as it is written, and derives from it:
///
/// - `Table<T>`, the trait as an object whose generic methods take the scalar `T`, and the
///   implementation for [`Exported`](crate::exported::Exported) that calls it;
/// - the implementation for [`Chosen`](crate::chosen::Chosen);
/// - the macro that `#[queries = ..]` names, for a backend that wraps another. Inside an `impl`, it
///   forwards each *query*: a method that has no arguments and does not track its caller. The other
///   methods keep their defaults, which go through the wrapper's own primitives.
macro_rules! backend_trait {
    (#[queries = $queries:ident] $(#[$meta:meta])* pub trait $($rest:tt)*) => {
        backend_trait!($queries [$(#[$meta])*] [] $($rest)*);
    };
    (#[queries = $queries:ident] $(#[$meta:meta])* pub unsafe trait $($rest:tt)*) => {
        backend_trait!($queries [$(#[$meta])*] [unsafe] $($rest)*);
    };
    (
        $queries:ident [$($attributes:tt)*] [$($safety:tt)?]
        $name:ident $(: $parent:ident)? { $($items:tt)* }
    ) => {
        $($attributes)*
        pub $($safety)? trait $name $(: $parent)? { $($items)* }

        pub trait Table<T> {
            $crate::for_each_method!([declare in table] $($items)*);
        }

        impl<B: $name, T: $crate::Scalar> Table<T> for core::marker::PhantomData<B> {
            $crate::for_each_method!([call backend] $($items)*);
        }

        // SAFETY: where the trait is unsafe, the exported backend has made the same promises.
        $($safety)? impl<S: $crate::exported::Source> $name for $crate::exported::Exported<S> {
            $crate::for_each_method!([call table] $($items)*);
        }

        // SAFETY: where the trait is unsafe, each of the backends has made the same promises.
        $($safety)? impl<C: $crate::chosen::Choices> $name for $crate::chosen::Chosen<C> {
            $crate::for_each_method!([choose] $($items)*);
        }

        #[doc(hidden)]
        #[macro_export]
        macro_rules! $queries {
            ($inner:ty) => { $crate::for_each_method!([ask $inner] $($items)*); };
        }
    };
}

/// Gives the signature of each method in a trait's body to `forward_method!`, in the form
/// `$role query|operation [unsafe?] name [generics] (arguments) [result?]`.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_method {
    ($role:tt) => {};

    // The item's kind.
    ($role:tt $(#[doc = $doc:literal])* $(#[inline])? fn $name:ident() $($rest:tt)*) => {
        $crate::for_each_method!($role query [] $name() $($rest)*);
    };
    ($role:tt $(#[$meta:meta])* fn $($rest:tt)*) => {
        $crate::for_each_method!($role operation [] $($rest)*);
    };
    ($role:tt $(#[$meta:meta])* unsafe fn $($rest:tt)*) => {
        $crate::for_each_method!($role operation [unsafe] $($rest)*);
    };
    // This constant is forwarded as part of `hardware`.
    ($role:tt $(#[$meta:meta])* const HAS_AMPLE_WORKGROUP_MEMORY: bool = false; $($rest:tt)*) => {
        $crate::for_each_method!($role $($rest)*);
    };
    ($role:tt $(#[$meta:meta])* const $($rest:tt)*) => {
        compile_error!("a table cannot hold a constant; make it a field of `Hardware`");
    };

    // Its signature, then a semicolon or a default body.
    (
        $role:tt $kind:ident $safety:tt $name:ident $(<$($generic:ident: $bound:tt),*>)?
        ($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?; $($rest:tt)*
    ) => {
        $crate::forward_method!(
            $role $kind $safety $name [$($($generic: $bound),*)?] ($($argument: $type),*) [$($result)?]
        );
        $crate::for_each_method!($role $($rest)*);
    };
    (
        $role:tt $kind:ident $safety:tt $name:ident $(<$($generic:ident: $bound:tt),*>)?
        ($($arguments:tt)*) $(-> $result:ty)? { $($default:tt)* } $($rest:tt)*
    ) => {
        $crate::for_each_method!(
            $role $kind $safety $name $(<$($generic: $bound),*>)? ($($arguments)*) $(-> $result)?;
            $($rest)*
        );
    };
}

/// Writes one method, for the role in brackets. An unsafe one passes on its caller's promise.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_method {
    ([ask $inner:ty] query [] $name:ident [] () [$result:ty]) => {
        #[inline]
        fn $name() -> $result {
            <$inner>::$name()
        }
    };
    ([ask $inner:ty] operation $($signature:tt)*) => {};

    (
        [choose] $kind:ident [$($safety:tt)?] $name:ident [$($generic:ident: $bound:tt),*]
        ($($argument:ident: $type:ty),*) [$($result:ty)?]
    ) => {
        #[inline]
        $($safety)? fn $name<$($generic: $bound),*>($($argument: $type),*) $(-> $result)? {
            $($safety)? {
                match $crate::chosen::target() {
                    0 => C::Cuda::$name::<$($generic),*>($($argument),*),
                    1 => C::Spirv::$name::<$($generic),*>($($argument),*),
                    2 => C::Cpu::$name::<$($generic),*>($($argument),*),
                    3 => C::WebGpu::$name::<$($generic),*>($($argument),*),
                    _ => C::Other::$name::<$($generic),*>($($argument),*),
                }
            }
        }
    };

    (
        [declare in table] $kind:ident [$($safety:tt)?] $name:ident [$(T: Scalar)?]
        ($($argument:ident: $type:ty),*) [$($result:ty)?]
    ) => {
        #[track_caller]
        $($safety)? fn $name(&self, $($argument: $type),*) $(-> $result)?;
    };
    (
        [call backend] $kind:ident [$($safety:tt)?] $name:ident [$($scalar:ident: Scalar)?]
        ($($argument:ident: $type:ty),*) [$($result:ty)?]
    ) => {
        #[inline]
        $($safety)? fn $name(&self, $($argument: $type),*) $(-> $result)? {
            $($safety)? { B::$name::<$($scalar)?>($($argument),*) }
        }
    };
    (
        [call table] $kind:ident [$($safety:tt)?] $name:ident [$($scalar:ident: Scalar)?]
        ($($argument:ident: $type:ty),*) [$($result:ty)?]
    ) => {
        #[inline]
        $($safety)? fn $name<$($scalar: Scalar)?>($($argument: $type),*) $(-> $result)? {
            let table = <$crate::exported::Lookup<S, $($scalar)?>>::table();
            $($safety)? { table.$name($($argument),*) }
        }
    };

    // A method that is generic over anything but a scalar has no place in a table.
    (
        [call table] $kind:ident [$($safety:tt)?] $name:ident [$($generic:ident: $bound:tt),*]
        ($($argument:ident: $type:ty),*) [$($result:ty)?]
    ) => {
        #[inline]
        $($safety)? fn $name<$($generic: $bound),*>($($argument: $type),*) $(-> $result)? {
            $($safety)? { $crate::exported::generic::$name::<Self, $($generic),*>($($argument),*) }
        }
    };
    ([declare in table] $($signature:tt)*) => {};
    ([call backend] $($signature:tt)*) => {};
}
