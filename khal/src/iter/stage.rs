//! What a chain is made of, and how it reaches a kernel.

use std::marker::PhantomData;

use khal_runtime::{ArgumentReader, Arguments, Data, Result};
use khal_std::glue::{Exact, Parameter, Visitor};

/// A closure of a parallel iterator.
#[diagnostic::on_unimplemented(
    message = "this closure captures something that cannot go to a device",
    note = "it can capture values that are `Clone + Send + Sync` and hold no reference, with `move`",
    note = "pass a buffer with `.with(&buffer)` or `.zip(&buffer)`, and not as a capture"
)]
pub trait Capture: Data + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<F: Data + Send + Sync> Capture for F {}

/// A source of items, or an adaptor around one. A value of this type is its state in a lane.
///
/// # Safety
/// `describe` lists what `push` adds and `read` takes, `Host` is covariant in its lifetime, and items of
/// different indices can be used at once.
pub unsafe trait Stage: Sized + 'static {
    /// What the next closure gets.
    type Item<'x>;

    /// Its arguments, on the host.
    #[doc(hidden)]
    type Host<'a>;

    /// The depth of recursion and the size of the heap. Zero leaves one as it is by default.
    #[doc(hidden)]
    const LIMITS: [usize; 2] = [0; 2];

    /// The bytes of an index's elements, in the buffers where those of neighbouring indices are neighbours.
    #[doc(hidden)]
    const ELEMENT_BYTES: usize = 0;

    /// Whether some index may have no item.
    #[doc(hidden)]
    const IS_FILTERED: bool = false;

    #[doc(hidden)]
    fn describe(visit: &mut impl Visitor);

    #[doc(hidden)]
    fn push<'a>(host: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()>;

    /// # Safety
    /// The next arguments are those that `push` added, and the result is used only in this lane.
    #[doc(hidden)]
    unsafe fn read(arguments: &mut ArgumentReader) -> Self;

    /// # Safety
    /// `index` is below the iterator's length, and no lane of the launch has asked for it before.
    #[doc(hidden)]
    unsafe fn get(&self, index: usize) -> Option<Self::Item<'_>>;
}

/// A stage that has an item at every index.
#[diagnostic::on_unimplemented(
    message = "the items of this iterator have no index, since it has a filter",
    note = "call `enumerate` or `zip` before `filter`"
)]
pub trait Indexed: Stage {}

/// A stage whose items can be kept: a reference becomes a clone of its element.
#[diagnostic::on_unimplemented(
    message = "the items of this iterator cannot leave their lanes",
    note = "they hold a chunk or a whole buffer; `map` each to a value first"
)]
pub trait Values: Stage {
    /// An item with no reference in it.
    type Value: 'static;

    #[doc(hidden)]
    fn value(item: Self::Item<'_>) -> Self::Value;
}

/// The greater of each limit.
pub const fn either(a: [usize; 2], b: [usize; 2]) -> [usize; 2] {
    [if a[0] > b[0] { a[0] } else { b[0] }, if a[1] > b[1] { a[1] } else { b[1] }]
}

macro_rules! tuples {
    ($($($stage:ident.$at:tt),*;)*) => {$(
        // SAFETY: each method goes through the parts in order.
        unsafe impl<$($stage: Stage),*> Stage for ($($stage,)*) {
            type Item<'x> = ($($stage::Item<'x>,)*);
            type Host<'a> = ($($stage::Host<'a>,)*);

            const LIMITS: [usize; 2] = {
                let limits = [0; 2];
                $(let limits = either(limits, $stage::LIMITS);)*
                limits
            };
            const ELEMENT_BYTES: usize = 0 $(+ $stage::ELEMENT_BYTES)*;
            const IS_FILTERED: bool = $($stage::IS_FILTERED)||*;

            #[inline]
            fn describe(visit: &mut impl Visitor) {
                $($stage::describe(visit);)*
            }

            #[inline]
            fn push<'a>(host: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
                $($stage::push(host.$at, arguments)?;)*
                Ok(())
            }

            #[inline]
            unsafe fn read(arguments: &mut ArgumentReader) -> Self {
                // SAFETY: the caller's promise.
                unsafe { ($($stage::read(arguments),)*) }
            }

            #[inline]
            unsafe fn get(&self, index: usize) -> Option<Self::Item<'_>> {
                // SAFETY: the caller's promise, and a pair is no longer than its parts.
                unsafe { Some(($(self.$at.get(index)?,)*)) }
            }
        }

        impl<$($stage: Indexed),*> Indexed for ($($stage,)*) {}

        impl<$($stage: Values),*> Values for ($($stage,)*) {
            type Value = ($($stage::Value,)*);

            #[inline]
            fn value(item: Self::Item<'_>) -> Self::Value {
                ($($stage::value(item.$at),)*)
            }
        }
    )*};
}

tuples! {
    A.0, B.1;
    A.0, B.1, C.2;
    A.0, B.1, C.2, D.3;
    A.0, B.1, C.2, D.3, E.4;
    A.0, B.1, C.2, D.3, E.4, F.5;
}

/// A stage as a kernel's parameter.
pub struct Chain<'a, S>(pub S, PhantomData<&'a ()>);

impl<S: Stage> Chain<'_, S> {
    pub const RECURSION_DEPTH: usize = or(S::LIMITS[0], khal_runtime::DEFAULT_RECURSION_DEPTH);
    pub const HEAP_BYTES: usize = or(S::LIMITS[1], khal_runtime::DEFAULT_HEAP_BYTES);
}

const fn or(limit: usize, default: usize) -> usize {
    if limit == 0 { default } else { limit }
}

// SAFETY: the stage makes the same promise.
unsafe impl<'a, S: Stage> Parameter<'a> for Chain<'a, S> {
    type Argument = S::Host<'a>;
    type Passing = Exact;
    type Element = ();

    #[inline]
    fn describe(_: &'static str, _: bool, visit: &mut impl Visitor) {
        S::describe(visit);
    }

    #[inline]
    fn push(_: &str, host: S::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
        S::push(host, arguments)
    }

    #[inline]
    unsafe fn read<Key>(
        _: &'a (),
        _: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(Self(unsafe { S::read(arguments) }, PhantomData))
    }
}
