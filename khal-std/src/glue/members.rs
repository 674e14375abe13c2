//! Parameters within others: in an `Option`, and as the fields of a struct that derives `Args`.

use std::marker::PhantomData;

use khal_runtime::{ArgumentReader, Arguments, Buffer, BufferSlice, BufferSliceMut, Data, Result};
use khal_runtime::{BufferChunksMut, BufferView, BufferViewMut};

use super::parameter::{Exact, Parameter, Value, Visitor};
use crate::{Backend, Own, Pod, SliceMut, View, ViewMut};

/// A parameter that can be within another.
///
/// Nothing calls `into` there, so its host form is one type, to which the usual arguments coerce.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be optional, or a field of a kernel's parameter",
    note = "these can: `&[T]`, `Own`, `SliceMut`, `View`, `ViewMut`, an `Option` of one, a struct that \
            derives `Args`, and a value that holds no reference"
)]
pub trait Member<'a>: Parameter<'a> {
    type Given;

    fn argument(given: Self::Given) -> Self::Argument;
}

/// A buffer, or a slice of one.
pub trait Readable<T> {
    fn elements(&self) -> BufferSlice<'_, T>;
}

/// A buffer, or a mutable slice of one.
pub trait Writable<T> {
    fn elements_mut(&mut self) -> BufferSliceMut<'_, T>;
}

macro_rules! buffers {
    ($trait:ident, $method:ident, [$($mut:tt)?], $slice:ident: $type:ty) => {
        impl<T: Data> $trait<T> for $type {
            fn $method(&$($mut)? self) -> $slice<'_, T> {
                self.into()
            }
        }
    };
}

buffers!(Readable, elements, [], BufferSlice: Buffer<T>);
buffers!(Readable, elements, [], BufferSlice: BufferSlice<'_, T>);
buffers!(Readable, elements, [], BufferSlice: BufferSliceMut<'_, T>);
buffers!(Writable, elements_mut, [mut], BufferSliceMut: Buffer<T>);
buffers!(Writable, elements_mut, [mut], BufferSliceMut: BufferSliceMut<'_, T>);

macro_rules! members {
    ($([$($generics:tt)*] $type:ty: $given:ty = $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'a, $($generics)*> Member<'a> for $type {
            type Given = $given;

            #[inline]
            fn argument(given: Self::Given) -> Self::Argument {
                $convert(given)
            }
        }
    )*};
}

members! {
    [T: Data] Value<T>: T = From::from;
    [T: Data] &'a [T]: &'a dyn Readable<T> = Readable::elements;
    [T: Data] Own<'a, T>: &'a mut dyn Writable<T> = Writable::elements_mut;
    [T: Data] Own<'a, [T]>: BufferChunksMut<'a, T> = From::from;
    [B: Backend, T: Pod] SliceMut<'a, B, T>: &'a mut dyn Writable<T> = Writable::elements_mut;
    [T: Pod, const N: usize] View<'a, T, N>: BufferView<'a, T, N> = From::from;
    [B: Backend, T: Pod, const N: usize] ViewMut<'a, B, T, N>: BufferViewMut<'a, T, N> = From::from;
    [P: Member<'a>] Option<P>: Option<P::Given> = From::from;
}

// SAFETY: each side has a flag and then the entries of `P`, which are not read if it is absent.
#[diagnostic::do_not_recommend]
unsafe impl<'a, P: Member<'a>> Parameter<'a> for Option<P> {
    type Argument = Option<P::Given>;
    type Passing = Exact;
    type Element = P::Element;

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        Value::<u32>::describe(name, true, visit);
        P::describe(name, is_pod, visit);
    }

    #[inline]
    fn push(name: &str, given: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.value(u32::from(given.is_some()));
        let Some(given) = given else {
            P::describe("", true, &mut |_, kind, _, size, align, _| {
                arguments.absent(kind, size, align);
            });
            return Ok(());
        };
        P::push(name, P::argument(given), arguments)
    }

    #[inline]
    unsafe fn read<Key: 'static>(
        launch: &'a (),
        key: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the caller's promise, and the flag says whether the argument follows.
        let is_given = unsafe { arguments.value::<u32>() } != 0;
        let mut own = arguments.clone();
        P::describe("", true, &mut |_, kind, _, size, align, _| arguments.skip(kind, size, align));
        // SAFETY: likewise.
        Some(if is_given { unsafe { P::read(launch, key, &mut own) } } else { None })
    }
}
