//! The types that a kernel can take, each with its host form, its layout and its kernel form.

use std::any::type_name;
use std::marker::PhantomData;

use khal_runtime::axes::Axes;
use khal_runtime::manifest::ParameterKind;
use khal_runtime::{ArgumentReader, Arguments, BufferSlice, BufferSliceMut, Result};
use khal_runtime::{BufferView, BufferViewMut, Data};

use crate::tile::{Shapes, Stages, WorkgroupTile};
use crate::{Backend, Pod, SliceMut, View, ViewMut, WorkgroupArray, WorkgroupSlice};

/// The type of a kernel's parameter, in a launch that lasts for `'a`.
///
/// # Safety
/// `describe` lists what `push` adds and `read` takes, in order, and alike for every backend.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "not a parameter of a kernel",
    note = "a kernel takes `&[T]`, `Own`, `SliceMut`, `View`, `ViewMut`, an `Option` of one, a struct \
            that derives `Args`, workgroup memory, or a value"
)]
pub unsafe trait Parameter<'a>: Sized {
    /// The host form: what `launch` takes for it.
    type Argument;

    /// [`Exact`] or [`Converted`].
    type Passing;

    /// The type of the data that it takes to other threads.
    type Element;

    /// The layout: its entries in the manifest, if it has any.
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor);

    /// Adds the argument to a launch.
    fn push(name: &str, argument: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()>;

    /// The kernel form. It borrows a local of the lane, so that no kernel can ask for `'static`.
    /// `Key` is a type that no other parameter has, with the parameter's name. A lane that gets `None`
    /// does not run. Either way, it takes the whole argument.
    ///
    /// # Safety
    /// A kernel is running on this thread, and the next argument is one that `push` added.
    unsafe fn read<Key: 'static>(
        launch: &'a (),
        key: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self>;
}

/// The argument of `Kernel::describe`.
pub trait Visitor: FnMut(&'static str, ParameterKind, &'static str, usize, usize, bool) {}

impl<F: FnMut(&'static str, ParameterKind, &'static str, usize, usize, bool)> Visitor for F {}

#[inline]
pub fn visit_as<T>(
    kind: ParameterKind,
    name: &'static str,
    is_pod: bool,
    visit: &mut impl Visitor,
) {
    visit(name, kind, type_name::<T>(), size_of::<T>(), align_of::<T>(), is_pod);
}

/// `launch` takes exactly the host form, so that literals and casts infer their type.
pub enum Exact {}

/// `launch` takes whatever converts into the host form.
pub enum Converted {}

/// A parameter that is passed by value.
pub struct Value<T>(pub T);

// SAFETY: each side has one value of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Data> Parameter<'a> for Value<T> {
    type Argument = T;
    type Passing = Exact;
    type Element = T;

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Value, name, is_pod, visit);
    }

    #[inline]
    fn push(_: &str, value: T, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.value(value);
        Ok(())
    }

    #[inline]
    unsafe fn read<Key>(
        _: &'a (),
        _: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(Value(unsafe { arguments.value() }))
    }
}

// SAFETY: each side has one buffer of `T`, which is only read.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Data> Parameter<'a> for &'a [T] {
    type Argument = BufferSlice<'a, T>;
    type Passing = Converted;
    type Element = T;

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Input, name, is_pod, visit);
    }

    #[inline]
    fn push(name: &str, buffer: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.input(name, buffer)
    }

    #[inline]
    unsafe fn read<Key>(
        _: &'a (),
        _: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the launch borrowed the buffer, so no lane has a view that writes it.
        unsafe {
            let (start, len) = arguments.buffer();
            Some(std::slice::from_raw_parts(start, len))
        }
    }
}

// SAFETY: each side has one writable buffer of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod> Parameter<'a> for SliceMut<'a, B, T> {
    type Argument = BufferSliceMut<'a, T>;
    type Passing = Converted;
    type Element = ();

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Output, name, is_pod, visit);
    }

    #[inline]
    fn push(name: &str, buffer: Self::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.output(name, buffer)
    }

    #[inline]
    unsafe fn read<Key>(
        _: &'a (),
        _: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the launch borrowed the buffer mutably.
        unsafe {
            let (start, len) = arguments.buffer();
            Some(SliceMut::new(start, len))
        }
    }
}

// SAFETY: each side has a buffer of `T` and then its axes.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod, const N: usize> Parameter<'a> for View<'a, T, N> {
    type Argument = BufferView<'a, T, N>;
    type Passing = Converted;
    type Element = ();

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Input, name, is_pod, visit);
        visit_as::<Axes<N>>(ParameterKind::Value, name, is_pod, visit);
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
    ) -> Option<Self> {
        // SAFETY: the caller's promise, and the host's view lies within its buffer.
        unsafe {
            let elements = <&[T] as Parameter>::read::<Key>(launch, key, arguments)?;
            Some(Self::from_parts(elements, arguments.value()))
        }
    }
}

// SAFETY: each side has a buffer of `T` and then its axes.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod, const N: usize> Parameter<'a> for ViewMut<'a, B, T, N> {
    type Argument = BufferViewMut<'a, T, N>;
    type Passing = Converted;
    type Element = ();

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Output, name, is_pod, visit);
        visit_as::<Axes<N>>(ParameterKind::Value, name, is_pod, visit);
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
    ) -> Option<Self> {
        // SAFETY: the caller's promise, and the host's view lies within its buffer.
        unsafe {
            let elements = <SliceMut<B, T> as Parameter>::read::<Key>(launch, key, arguments)?;
            Some(Self::from_parts(elements, arguments.value()))
        }
    }
}

// SAFETY: each side has an offset and a number of `T`.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod> Parameter<'a> for WorkgroupSlice<'a, B, T> {
    type Argument = usize;
    type Passing = Exact;
    type Element = ();

    #[inline]
    fn describe(name: &'static str, is_pod: bool, visit: &mut impl Visitor) {
        visit_as::<T>(ParameterKind::Workgroup, name, is_pod, visit);
    }

    #[inline]
    fn push(_: &str, len: usize, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.workgroup_memory::<T>(len);
        Ok(())
    }

    #[inline]
    unsafe fn read<Key>(
        _: &'a (),
        _: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the launch laid out this range in the memory that it asked the driver for.
        unsafe {
            let (offset, len) = (arguments.value::<u64>() as u32, arguments.value::<u64>());
            let start = B::launch_sized_memory().add(offset as usize & !15);
            Some(WorkgroupSlice(SliceMut::new(start.cast(), len as usize)))
        }
    }
}

// SAFETY: neither side has an argument.
#[diagnostic::do_not_recommend]
unsafe impl<'a, B: Backend, T: Pod, const N: usize> Parameter<'a> for WorkgroupArray<'a, B, T, N> {
    type Argument = ();
    type Passing = Exact;
    type Element = ();

    #[inline]
    fn describe(_: &'static str, _: bool, _: &mut impl Visitor) {}

    #[inline]
    fn push(_: &str, (): (), _: &mut Arguments<'a>) -> Result<()> {
        Ok(())
    }

    #[inline]
    unsafe fn read<Key: 'static>(
        _: &'a (),
        _: PhantomData<Key>,
        _: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the backend gives `N` elements, which last as long as the lane.
        Some(WorkgroupArray(unsafe { SliceMut::new(B::workgroup_memory::<Key, T>(N), N) }))
    }
}

macro_rules! tile_memory {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        // SAFETY: neither side has an argument.
        #[diagnostic::do_not_recommend]
        unsafe impl<'a, B: Backend, $($generics)*> Parameter<'a> for $type {
            type Argument = ();
            type Passing = Exact;
            type Element = ();

            #[inline]
            fn describe(_: &'static str, _: bool, _: &mut impl Visitor) {}

            #[inline]
            fn push(_: &str, (): (), _: &mut Arguments<'a>) -> Result<()> {
                Ok(())
            }

            #[inline]
            unsafe fn read<Key: 'static>(_: &'a (), _: PhantomData<Key>, _: &mut ArgumentReader) -> Option<Self> {
                // SAFETY: a lane reads each parameter once, and no other has this key.
                Some(unsafe { Self::new::<Key>() })
            }
        }
    )*};
}

tile_memory! {
    [T: Pod, const R: usize, const C: usize] WorkgroupTile<'a, B, T, R, C>;
    [S: Shapes, const COUNT: usize] Stages<'a, B, S, COUNT>;
}
