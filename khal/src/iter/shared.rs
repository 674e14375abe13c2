//! The whole buffers of [`with`](super::ParIter::with): stages that give the same view at every index.

use std::marker::PhantomData;

use khal_runtime::{ArgumentReader, Arguments, Buffer, BufferSlice, BufferSliceMut, Data, Result};
use khal_runtime::{BufferView, BufferViewMut};
use khal_std::glue::Current;
use khal_std::glue::{Parameter, Visitor};
use khal_std::{Pod, SliceMut, View, ViewMut};

use super::{Indexed, Stage};

/// What [`with`](super::ParIter::with) takes.
#[diagnostic::on_unimplemented(
    message = "`with` cannot share `{Self}` between lanes",
    note = "it takes `&buffer`, `&mut buffer`, a slice or a view of one, or a tuple of those",
    note = "lanes that share a `&mut` buffer can race, so its elements must be `Pod`; for any other \
            type, give each lane its own element with `zip`",
    note = "a closure captures a value with `move`"
)]
pub trait Shareable<'a> {
    /// Its stage, whose item is the view that a lane gets.
    type Stage: Indexed;

    #[doc(hidden)]
    fn into_host(self) -> <Self::Stage as Stage>::Host<'a>;
}

macro_rules! stages {
    ($(
        $(#[$doc:meta])*
        $name:ident<T: $bound:ident $(, $axes:ident)?>: <$life:lifetime> $form:ty, $is_pod:literal;
    )*) => {$(
        $(#[$doc])*
        pub struct $name<T: $bound $(, const $axes: usize)?>(<Self as Stage>::Item<'static>);

        // SAFETY: the parameter makes the first promise, and its kernel form is one that lanes share.
        unsafe impl<T: $bound $(, const $axes: usize)?> Stage for $name<T $(, $axes)?> {
            type Item<$life> = $form;
            type Host<$life> = <$form as Parameter<$life>>::Argument;

            #[inline]
            fn describe(visit: &mut impl Visitor) {
                <Self::Item<'static>>::describe("with", $is_pod, visit);
            }

            #[inline]
            fn push<'a>(host: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
                <Self::Item<'a>>::push("with", host, arguments)
            }

            #[inline]
            unsafe fn read(arguments: &mut ArgumentReader) -> Self {
                // SAFETY: the caller's promise. Every lane gets a view, and `get` shortens its life.
                unsafe {
                    let view = <Self::Item<'static> as Parameter>::read(&(), PhantomData::<()>, arguments);
                    Self(view.unwrap_unchecked())
                }
            }

            #[inline]
            unsafe fn get(&self, _: usize) -> Option<Self::Item<'_>> {
                Some(self.0)
            }
        }

        impl<T: $bound $(, const $axes: usize)?> Indexed for $name<T $(, $axes)?> {}
    )*};
}

stages! {
    /// The stage of a buffer to read.
    Whole<T: Data>: <'x> &'x [T], false;
    /// The stage of a buffer to write.
    WholeMut<T: Pod>: <'x> SliceMut<'x, Current, T>, true;
    /// The stage of a view to read.
    Array<T: Pod, N>: <'x> View<'x, T, N>, true;
    /// The stage of a view to write.
    ArrayMut<T: Pod, N>: <'x> ViewMut<'x, Current, T, N>, true;
}

macro_rules! buffers {
    ($([$($generics:tt)*] $type:ty => $stage:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> Shareable<'a> for $type {
            type Stage = $stage;

            fn into_host(self) -> <$stage as Stage>::Host<'a> {
                Into::into(self)
            }
        }
    )*};
}

buffers! {
    [T: Data + Sync] &'a Buffer<T> => Whole<T>;
    [T: Data + Sync] BufferSlice<'a, T> => Whole<T>;
    [T: Data + Sync] &'a BufferSlice<'_, T> => Whole<T>;
    [T: Data + Sync] &'a BufferSliceMut<'_, T> => Whole<T>;
    [T: Pod] &'a mut Buffer<T> => WholeMut<T>;
    [T: Pod] BufferSliceMut<'a, T> => WholeMut<T>;
    [T: Pod] &'a mut BufferSliceMut<'_, T> => WholeMut<T>;
    [T: Pod, const N: usize] BufferView<'a, T, N> => Array<T, N>;
    [T: Pod, const N: usize] BufferViewMut<'a, T, N> => ArrayMut<T, N>;
}

macro_rules! tuples {
    ($($($part:ident.$at:tt),*;)*) => {$(
        impl<'a, $($part: Shareable<'a>),*> Shareable<'a> for ($($part,)*) {
            type Stage = ($($part::Stage,)*);

            fn into_host(self) -> <Self::Stage as Stage>::Host<'a> {
                ($(self.$at.into_host(),)*)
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
