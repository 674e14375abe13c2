//! The types that a kernel can take, each with its host form, its layout and its kernel form.

use std::any::type_name;
use std::marker::PhantomData;

use khal_runtime::axes::Axes;
use khal_runtime::manifest::ParameterKind;
use khal_runtime::{ArgumentReader, Arguments, BufferSlice, BufferSliceMut, Result};
use khal_runtime::{BufferView, BufferViewMut};

use crate::tile::{Shapes, Stages, WorkgroupTile};
use crate::{Backend, Pod, SliceMut, View, ViewMut, WorkgroupArray, WorkgroupSlice};

/// The type of a kernel's parameter, in a launch that lasts for `'a`.
///
/// `Passing` is [`Exact`] or [`Converted`], and is always inferred. It also keeps the impl for
/// `&[T]` from overlapping the one for every `Pod` type.
///
/// # Safety
/// `describe` lists what `push` adds and `read` takes, in order, and alike for every backend.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "not a parameter of a kernel",
    note = "a kernel takes `&[T]`, `SliceMut`, `View`, `ViewMut`, `WorkgroupArray` or \
            `WorkgroupSlice` of `Pod` elements, `WorkgroupTile`, `Stages`, or a `Pod` value"
)]
pub unsafe trait Parameter<'a, Passing>: Sized {
    /// The host form: what `launch` takes for it.
    type Argument;

    /// The layout: its entries in the manifest, if it has any.
    fn describe(name: &'static str, visit: &mut impl Visitor);

    /// Adds the argument to a launch.
    fn push(name: &str, argument: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()>;

    /// The kernel form. It borrows a local of the lane, so that no kernel can ask for `'static`.
    /// `Key` is a type that no other parameter has, with the parameter's name.
    ///
    /// # Safety
    /// A kernel is running on this thread, and the next argument is one that `push` added.
    unsafe fn read<Key: 'static>(
        launch: &'a (),
        key: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Self;
}

/// The argument of [`Kernel::parameters`](khal_runtime::Kernel::parameters).
pub trait Visitor: FnMut(&'static str, ParameterKind, &'static str, usize, usize) {}

impl<F: FnMut(&'static str, ParameterKind, &'static str, usize, usize)> Visitor for F {}

#[inline]
fn visit_as<T>(kind: ParameterKind, name: &'static str, visit: &mut impl Visitor) {
    visit(name, kind, type_name::<T>(), size_of::<T>(), align_of::<T>());
}

/// `launch` takes exactly the host form, so that literals and casts infer their type.
pub enum Exact {}

/// `launch` takes whatever converts into the host form.
pub enum Converted {}

// SAFETY: each side has one value of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod> Parameter<'a, Exact> for T {
    type Argument = T;

    #[inline]
    fn describe(name: &'static str, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Value, name, visit);
    }

    #[inline]
    fn push(_: &str, value: T, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.value(value);
        Ok(())
    }

    #[inline]
    unsafe fn read<Key>(_: &'a (), _: PhantomData<Key>, arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the caller's promise.
        unsafe { arguments.value() }
    }
}

// SAFETY: each side has one buffer of `T`, which is only read.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod> Parameter<'a, Converted> for &'a [T] {
    type Argument = BufferSlice<'a, T>;

    #[inline]
    fn describe(name: &'static str, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Input, name, visit);
    }

    #[inline]
    fn push(name: &str, buffer: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.input(name, buffer)
    }

    #[inline]
    unsafe fn read<Key>(_: &'a (), _: PhantomData<Key>, arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the launch borrowed the buffer, so no lane has a view that writes it.
        unsafe {
            let (start, len) = arguments.buffer();
            std::slice::from_raw_parts(start, len)
        }
    }
}

// SAFETY: each side has one writable buffer of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod> Parameter<'a, Converted> for SliceMut<'a, B, T> {
    type Argument = BufferSliceMut<'a, T>;

    #[inline]
    fn describe(name: &'static str, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Output, name, visit);
    }

    #[inline]
    fn push(name: &str, buffer: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.output(name, buffer)
    }

    #[inline]
    unsafe fn read<Key>(_: &'a (), _: PhantomData<Key>, arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the launch borrowed the buffer mutably.
        unsafe {
            let (start, len) = arguments.buffer();
            SliceMut::new(start, len)
        }
    }
}

// SAFETY: each side has a buffer of `T` and then its axes.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod, const N: usize> Parameter<'a, Converted> for View<'a, T, N> {
    type Argument = BufferView<'a, T, N>;

    #[inline]
    fn describe(name: &'static str, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Input, name, visit);
        visit_as::<Axes<N>>(ParameterKind::Value, name, visit);
    }

    #[inline]
    fn push(name: &str, view: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        view.push(name, arguments)
    }

    #[inline]
    unsafe fn read<Key: 'static>(
        launch: &'a (),
        key: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Self {
        // SAFETY: the caller's promise, and the host's view lies within its buffer.
        unsafe {
            Self::from_parts(
                <&[T] as Parameter<Converted>>::read(launch, key, arguments),
                arguments.value(),
            )
        }
    }
}

// SAFETY: each side has a buffer of `T` and then its axes.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod, const N: usize> Parameter<'a, Converted>
    for ViewMut<'a, B, T, N>
{
    type Argument = BufferViewMut<'a, T, N>;

    #[inline]
    fn describe(name: &'static str, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Output, name, visit);
        visit_as::<Axes<N>>(ParameterKind::Value, name, visit);
    }

    #[inline]
    fn push(name: &str, view: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        view.push(name, arguments)
    }

    #[inline]
    unsafe fn read<Key: 'static>(
        launch: &'a (),
        key: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Self {
        // SAFETY: the caller's promise, and the host's view lies within its buffer.
        unsafe {
            Self::from_parts(
                <SliceMut<B, T> as Parameter<Converted>>::read(launch, key, arguments),
                arguments.value(),
            )
        }
    }
}

// SAFETY: each side has an offset and a number of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod> Parameter<'a, Exact> for WorkgroupSlice<'a, B, T> {
    type Argument = usize;

    #[inline]
    fn describe(name: &'static str, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Workgroup, name, visit);
    }

    #[inline]
    fn push(_: &str, len: usize, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.workgroup_memory::<T>(len);
        Ok(())
    }

    #[inline]
    unsafe fn read<Key>(_: &'a (), _: PhantomData<Key>, arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the launch laid out this range in the memory that it asked the driver for.
        unsafe {
            let (offset, len) = (arguments.value::<u64>() as u32, arguments.value::<u64>());
            let start = B::launch_sized_memory().add(offset as usize & !15);
            WorkgroupSlice(SliceMut::new(start.cast(), len as usize))
        }
    }
}

// SAFETY: neither side has an argument.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod, const N: usize> Parameter<'a, Exact>
    for WorkgroupArray<'a, B, T, N>
{
    type Argument = ();

    #[inline]
    fn describe(_: &'static str, _: &mut impl Visitor) {}

    #[inline]
    fn push(_: &str, (): (), _: &mut Arguments<'a>) -> Result<()> {
        Ok(())
    }

    #[inline]
    unsafe fn read<Key: 'static>(_: &'a (), _: PhantomData<Key>, _: &mut ArgumentReader) -> Self {
        // SAFETY: the backend gives `N` elements, which last as long as the lane.
        WorkgroupArray(unsafe { SliceMut::new(B::workgroup_memory::<Key, T>(N), N) })
    }
}

macro_rules! tile_memory {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        // SAFETY: neither side has an argument.
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, B: Backend, $($generics)*> Parameter<'a, Exact> for $type {
            type Argument = ();

            #[inline]
            fn describe(_: &'static str, _: &mut impl Visitor) {}

            #[inline]
            fn push(_: &str, (): (), _: &mut Arguments<'a>) -> Result<()> {
                Ok(())
            }

            #[inline]
            unsafe fn read<Key: 'static>(_: &'a (), _: PhantomData<Key>, _: &mut ArgumentReader) -> Self {
                // SAFETY: a lane reads each parameter once, and no other has this key.
                unsafe { Self::new::<Key>() }
            }
        }
    )*};
}

tile_memory! {
    [T: Pod, const R: usize, const C: usize] WorkgroupTile<'a, B, T, R, C>;
    [S: Shapes, const COUNT: usize] Stages<'a, B, S, COUNT>;
}

/// The bound on an argument of `launch`: `fn(&'a ()) -> P` accepts a `Given` for the parameter `P`.
///
/// A `where` clause cannot leave out lifetimes, and a macro cannot see where a type hides one. In the
/// result of that function type, the rules of elision fill each in with `'a`.
///
/// # Safety
/// `push` adds what [`Parameter::push`] of `P` does.
#[diagnostic::on_unimplemented(message = "the kernel does not take `{Given}` here")]
pub unsafe trait Accepts<'a, Given, Passing> {
    fn push(name: &str, given: Given, arguments: &mut Arguments<'a>) -> Result<()>;
}

// SAFETY: it calls `P::push`.
unsafe impl<'a, P: Parameter<'a, Exact>> Accepts<'a, P::Argument, Exact> for fn(&'a ()) -> P {
    #[inline]
    fn push(name: &str, given: P::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        P::push(name, given, arguments)
    }
}

// SAFETY: it calls `P::push`.
unsafe impl<'a, P, Given> Accepts<'a, Given, Converted> for fn(&'a ()) -> P
where
    P: Parameter<'a, Converted>,
    Given: Into<P::Argument>,
{
    #[inline]
    fn push(name: &str, given: Given, arguments: &mut Arguments<'a>) -> Result<()> {
        P::push(name, given.into(), arguments)
    }
}
