//! The stages that wrap another.

use std::marker::PhantomData;

use khal_runtime::manifest::ParameterKind;
use khal_runtime::{ArgumentReader, Arguments, Result};
use khal_std::glue::{Visitor, visit_as};

use super::{Capture, Indexed, Stage, Values};

/// The items of `Stage` for a tuple struct of the inner stage `S`, the closure `F`, and `$rest`.
macro_rules! with_closure {
    ($name:literal $(, $rest:expr)?) => {
        type Host<'a> = (S::Host<'a>, F);

        const LIMITS: [usize; 2] = S::LIMITS;
        const ELEMENT_BYTES: usize = S::ELEMENT_BYTES;

        #[inline]
        fn describe(visit: &mut impl Visitor) {
            S::describe(visit);
            visit_as::<F>(ParameterKind::Value, $name, false, visit);
        }

        #[inline]
        fn push<'a>((inner, closure): Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
            S::push(inner, arguments).map(|()| arguments.value(closure))
        }

        #[inline]
        unsafe fn read(arguments: &mut ArgumentReader) -> Self {
            // SAFETY: the caller's promise.
            unsafe { Self(S::read(arguments), arguments.value() $(, $rest)?) }
        }
    };
}

/// The same for a tuple struct of `S` alone.
macro_rules! transparent {
    () => {
        type Host<'a> = S::Host<'a>;

        const ELEMENT_BYTES: usize = S::ELEMENT_BYTES;
        const IS_FILTERED: bool = S::IS_FILTERED;

        #[inline]
        fn describe(visit: &mut impl Visitor) {
            S::describe(visit);
        }

        #[inline]
        fn push<'a>(inner: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
            S::push(inner, arguments)
        }

        #[inline]
        unsafe fn read(arguments: &mut ArgumentReader) -> Self {
            // SAFETY: the caller's promise.
            Self(unsafe { S::read(arguments) })
        }
    };
}

/// The stage of [`map`](super::ParIter::map).
pub struct Map<S, F, R>(S, F, PhantomData<R>);

// SAFETY: each side has the arguments of `S`, and then the closure. So do the next two.
unsafe impl<S: Stage, R: 'static, F> Stage for Map<S, F, R>
where
    F: for<'x> Fn(S::Item<'x>) -> R + Capture,
{
    type Item<'x> = R;

    const IS_FILTERED: bool = S::IS_FILTERED;

    with_closure!("map", PhantomData);

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<R> {
        // SAFETY: the caller's promise.
        Some(self.1(unsafe { self.0.get(index) }?))
    }
}

impl<S: Indexed, F, R> Indexed for Map<S, F, R> where Self: Stage {}

impl<S: Stage, R: 'static, F> Values for Map<S, F, R>
where
    F: for<'x> Fn(S::Item<'x>) -> R + Capture,
{
    type Value = R;

    #[inline]
    fn value(item: R) -> R {
        item
    }
}

/// The stage of [`filter`](super::ParIter::filter).
pub struct Filter<S, F>(S, F);

// SAFETY: as above.
unsafe impl<S: Stage, F> Stage for Filter<S, F>
where
    F: for<'x> Fn(&S::Item<'x>) -> bool + Capture,
{
    type Item<'x> = S::Item<'x>;

    const IS_FILTERED: bool = true;

    with_closure!("filter");

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<S::Item<'_>> {
        // SAFETY: the caller's promise.
        let item = unsafe { self.0.get(index) }?;
        if self.1(&item) { Some(item) } else { None }
    }
}

impl<S: Values, F> Values for Filter<S, F>
where
    F: for<'x> Fn(&S::Item<'x>) -> bool + Capture,
{
    type Value = S::Value;

    #[inline]
    fn value(item: S::Item<'_>) -> S::Value {
        S::value(item)
    }
}

/// The stage of [`filter_map`](super::ParIter::filter_map).
pub struct FilterMap<S, F, R>(S, F, PhantomData<R>);

// SAFETY: as above.
unsafe impl<S: Stage, R: 'static, F> Stage for FilterMap<S, F, R>
where
    F: for<'x> Fn(S::Item<'x>) -> Option<R> + Capture,
{
    type Item<'x> = R;

    const IS_FILTERED: bool = true;

    with_closure!("filter_map", PhantomData);

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<R> {
        // SAFETY: the caller's promise.
        self.1(unsafe { self.0.get(index) }?)
    }
}

impl<S: Stage, R: 'static, F> Values for FilterMap<S, F, R>
where
    F: for<'x> Fn(S::Item<'x>) -> Option<R> + Capture,
{
    type Value = R;

    #[inline]
    fn value(item: R) -> R {
        item
    }
}

/// The stage of [`cloned`](super::ParIter::cloned).
pub struct Cloned<S>(S);

// SAFETY: it has the arguments of `S`.
unsafe impl<S: Values> Stage for Cloned<S> {
    type Item<'x> = S::Value;

    const LIMITS: [usize; 2] = S::LIMITS;

    transparent!();

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<S::Value> {
        // SAFETY: the caller's promise.
        Some(S::value(unsafe { self.0.get(index) }?))
    }
}

impl<S: Values + Indexed> Indexed for Cloned<S> {}

impl<S: Values> Values for Cloned<S> {
    type Value = S::Value;

    #[inline]
    fn value(item: S::Value) -> S::Value {
        item
    }
}

/// The stage of [`recursion_depth`](super::ParIter::recursion_depth) and
/// [`heap_bytes`](super::ParIter::heap_bytes).
pub struct Limited<S, const DEPTH: usize, const BYTES: usize>(S);

// SAFETY: it has the arguments and the items of `S`.
unsafe impl<S: Stage, const DEPTH: usize, const BYTES: usize> Stage for Limited<S, DEPTH, BYTES> {
    type Item<'x> = S::Item<'x>;

    const LIMITS: [usize; 2] = super::stage::either(S::LIMITS, [DEPTH, BYTES]);

    transparent!();

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<S::Item<'_>> {
        // SAFETY: the caller's promise.
        unsafe { self.0.get(index) }
    }
}

impl<S: Indexed, const DEPTH: usize, const BYTES: usize> Indexed for Limited<S, DEPTH, BYTES> {}

impl<S: Values, const DEPTH: usize, const BYTES: usize> Values for Limited<S, DEPTH, BYTES> {
    type Value = S::Value;

    #[inline]
    fn value(item: S::Item<'_>) -> S::Value {
        S::value(item)
    }
}
