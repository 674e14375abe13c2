//! Tells a value from the other parameters, by whether its type borrows from the launch.
//!
//! `&[T]` is `Clone`, and impls cannot depend on lifetimes, so one for every [`Data`] type would cover
//! it too. Nor can a macro see where a type hides a lifetime. But in the result of `fn(&()) -> P`, the
//! *spelling*, the rules of elision bind each hidden lifetime. So only the spelling of a type that has
//! none matches `fn(&()) -> T`.

use std::marker::PhantomData;

use khal_runtime::{ArgumentReader, Arguments, Data, Result};

use super::parameter::{Converted, Exact, Parameter, Value};
use crate::Pod;

/// The `Kind` or `Passing` of a value. Those two are always inferred.
pub enum ByValue {}

/// Finds the [`Parameter`] that passes this type.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    label = "not a parameter of a kernel",
    note = "a kernel takes `&[T]`, `Own`, `SliceMut`, `View`, `ViewMut`, an `Option` of one, a struct \
            that derives `Args`, workgroup memory, or a value",
    note = "a value or an element must be `Clone` and hold no reference; those of `SliceMut`, views \
            and workgroup memory must be `Pod`, since a race could tear any other"
)]
pub trait Resolve<'a, Spelling, Kind>: Sized {
    type As: Parameter<'a>;

    fn unwrap(parameter: Self::As) -> Self;

    /// # Safety
    /// As for [`Parameter::read`].
    #[inline]
    unsafe fn receive<Key: 'static>(
        launch: &'a (),
        key: PhantomData<Key>,
        arguments: &mut ArgumentReader,
    ) -> Option<Self> {
        // SAFETY: the caller's promise.
        Some(Self::unwrap(unsafe { Self::As::read(launch, key, arguments) }?))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Data> Resolve<'_, fn(&()) -> T, ByValue> for T {
    type As = Value<T>;

    #[inline]
    fn unwrap(Value(value): Value<T>) -> T {
        value
    }
}

#[diagnostic::do_not_recommend]
impl<'a, P: Parameter<'a>, Spelling> Resolve<'a, Spelling, ()> for P {
    type As = P;

    #[inline]
    fn unwrap(parameter: P) -> P {
        parameter
    }
}

/// The bound on an argument of `launch`: `fn(&'a ()) -> P` accepts a `Given` for the parameter `P`.
/// A `where` clause cannot leave out lifetimes, and in that function type elision makes each `'a`.
///
/// # Safety
/// `push` adds what that of the [resolved](Resolve) parameter does.
#[diagnostic::on_unimplemented(message = "the kernel does not take `{Given}` here")]
pub unsafe trait Accepts<'a, Given, Passing, Spelling> {
    fn push(name: &str, given: Given, arguments: &mut Arguments<'a>) -> Result<()>;
}

// SAFETY: it calls `Value::push`.
unsafe impl<'a, T: Data> Accepts<'a, T, ByValue, fn(&()) -> T> for fn(&'a ()) -> T {
    #[inline]
    fn push(name: &str, given: T, arguments: &mut Arguments<'a>) -> Result<()> {
        Value::push(name, given, arguments)
    }
}

// SAFETY: it calls `P::push`.
unsafe impl<'a, P, Spelling> Accepts<'a, P::Argument, Exact, Spelling> for fn(&'a ()) -> P
where
    P: Parameter<'a, Passing = Exact>,
{
    #[inline]
    fn push(name: &str, given: P::Argument, arguments: &mut Arguments<'a>) -> Result<()> {
        P::push(name, given, arguments)
    }
}

// SAFETY: it calls `P::push`.
unsafe impl<'a, P, Given, Spelling> Accepts<'a, Given, Converted, Spelling> for fn(&'a ()) -> P
where
    P: Parameter<'a, Passing = Converted>,
    Given: Into<P::Argument>,
{
    #[inline]
    fn push(name: &str, given: Given, arguments: &mut Arguments<'a>) -> Result<()> {
        P::push(name, given.into(), arguments)
    }
}

/// `Elements::<T>(..).are_pod()` compiles only if lanes on many threads can use a `T`. That is so if it is
/// `Pod`, or else `Send + Sync`. Neither implies the other, so the choice is left to method resolution.
pub struct Elements<T>(pub PhantomData<T>);

impl<T: Pod> Elements<T> {
    #[inline]
    pub fn are_pod(self) -> bool {
        true
    }
}

pub trait NotPod<T>: Sized {
    #[inline]
    #[allow(clippy::wrong_self_convention, reason = "it has the receiver of the other method")]
    fn are_pod(self) -> bool
    where
        T: Send + Sync,
    {
        false
    }
}

impl<T> NotPod<T> for Elements<T> {}
