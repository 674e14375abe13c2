//! The methods that give one value for all the items.

use std::cmp::Ordering;
use std::iter::{empty, once};
use std::marker::PhantomData;
use std::num::NonZeroUsize;

use khal_runtime::Result;

use super::fold::{Lift, Reducer};
use super::{Capture, Output, ParIter, Stage, Values};

/// Each waits for the device. They take one launch that runs the chain, and a short one that combines the
/// workgroups' totals. How the items are grouped depends on their number and the device alone, so a sum of
/// floats repeats.
impl<S: Stage> ParIter<'_, S> {
    /// The number of items.
    pub fn count(self) -> Result<usize> {
        self.fold(Count)?.wait()
    }

    /// Whether `test` is true for some item. It is called for all of them.
    pub fn any<F>(self, test: F) -> Result<bool>
    where
        F: for<'x> Fn(S::Item<'x>) -> bool + Capture,
    {
        Ok(self.map(test).max()? == Some(true))
    }

    /// Whether `test` is true for every item. It is called for all of them.
    pub fn all<F>(self, test: F) -> Result<bool>
    where
        F: for<'x> Fn(S::Item<'x>) -> bool + Capture,
    {
        Ok(self.map(test).min()? != Some(false))
    }
}

impl<S: Values> ParIter<'_, S> {
    /// The sum of the items, in any order.
    pub fn sum<T>(self) -> Result<T>
    where
        T: std::iter::Sum<S::Value> + std::iter::Sum + Output,
    {
        self.fold(Sum(PhantomData))?.wait()
    }
}

impl<S: Values<Value: Output>> ParIter<'_, S> {
    /// The items combined in order. `combine` is associative, and need not be commutative. `identity`
    /// gives a value that changes no other, and is called many times.
    pub fn reduce<I, F>(self, identity: I, combine: F) -> Result<S::Value>
    where
        I: Fn() -> S::Value + Capture,
        F: Fn(S::Value, S::Value) -> S::Value + Capture,
    {
        self.fold(Reduce(identity, combine, PhantomData))?.wait()
    }

    /// The first of the least items by `compare`, if there is an item.
    pub fn min_by<F>(self, compare: F) -> Result<Option<S::Value>>
    where
        F: Fn(&S::Value, &S::Value) -> Ordering + Capture,
    {
        Ok(self.fold(Extreme::<_, _, false>(compare, PhantomData))?.wait()?.map(|it| it.1))
    }

    /// The last of the greatest items by `compare`, if there is an item.
    pub fn max_by<F>(self, compare: F) -> Result<Option<S::Value>>
    where
        F: Fn(&S::Value, &S::Value) -> Ordering + Capture,
    {
        Ok(self.fold(Extreme::<_, _, true>(compare, PhantomData))?.wait()?.map(|it| it.1))
    }

    /// The first of the least items, if there is an item.
    pub fn min(self) -> Result<Option<S::Value>>
    where
        S::Value: Ord,
    {
        self.min_by(Ord::cmp)
    }

    /// The last of the greatest items, if there is an item.
    pub fn max(self) -> Result<Option<S::Value>>
    where
        S::Value: Ord,
    {
        self.max_by(Ord::cmp)
    }
}

/// Makes a reducer `Send` and `Sync` whatever its total is.
type Of<T> = PhantomData<fn() -> T>;

#[derive(Clone)]
pub struct Count;

impl Reducer for Count {
    type Total = usize;

    #[inline]
    fn identity(&self) -> usize {
        0
    }

    #[inline]
    fn combine(&self, earlier: usize, later: usize) -> usize {
        earlier.wrapping_add(later)
    }
}

impl<S: Stage> Lift<S> for Count {
    #[inline]
    fn lift(&self, _: usize, _: S::Item<'_>) -> usize {
        1
    }
}

#[derive(Clone)]
pub struct Sum<T>(pub Of<T>);

impl<T: std::iter::Sum + Output> Reducer for Sum<T> {
    type Total = T;

    #[inline]
    fn identity(&self) -> T {
        empty::<T>().sum()
    }

    #[inline]
    fn combine(&self, earlier: T, later: T) -> T {
        once(earlier).chain(once(later)).sum()
    }
}

impl<S: Values, T: std::iter::Sum<S::Value> + std::iter::Sum + Output> Lift<S> for Sum<T> {
    #[inline]
    fn lift(&self, _: usize, item: S::Item<'_>) -> T {
        once(S::value(item)).sum()
    }
}

#[derive(Clone)]
pub struct Reduce<I, F, T>(pub I, pub F, pub Of<T>);

impl<T: Output, I: Fn() -> T + Capture, F: Fn(T, T) -> T + Capture> Reducer for Reduce<I, F, T> {
    type Total = T;

    const IS_ORDERED: bool = true;

    #[inline]
    fn identity(&self) -> T {
        self.0()
    }

    #[inline]
    fn combine(&self, earlier: T, later: T) -> T {
        self.1(earlier, later)
    }
}

impl<S: Values, I, F> Lift<S> for Reduce<I, F, S::Value>
where
    Self: Reducer<Total = S::Value>,
{
    #[inline]
    fn lift(&self, _: usize, item: S::Item<'_>) -> S::Value {
        S::value(item)
    }
}

/// Each value goes with its index, which decides between equal ones of different lanes. That counts from
/// one, so that a total needs no tag.
#[derive(Clone)]
pub struct Extreme<F, T, const IS_MAX: bool>(pub F, pub Of<T>);

impl<T: Output, F, const IS_MAX: bool> Reducer for Extreme<F, T, IS_MAX>
where
    F: Fn(&T, &T) -> Ordering + Capture,
{
    type Total = Option<(NonZeroUsize, T)>;

    #[inline]
    fn identity(&self) -> Self::Total {
        None
    }

    #[inline]
    fn combine(&self, earlier: Self::Total, later: Self::Total) -> Self::Total {
        choose(earlier, later, |a, b| self.0(&a.1, &b.1).is_gt() == IS_MAX)
    }

    #[inline]
    fn merge(&self, first: Self::Total, second: Self::Total) -> Self::Total {
        choose(first, second, |a, b| self.0(&a.1, &b.1).then(a.0.cmp(&b.0)).is_gt() == IS_MAX)
    }
}

/// The one that is there, or of two the one that `is_first` tells.
#[inline]
fn choose<T>(a: Option<T>, b: Option<T>, is_first: impl Fn(&T, &T) -> bool) -> Option<T> {
    match (a, b) {
        (Some(a), Some(b)) => Some(if is_first(&a, &b) { a } else { b }),
        (a, b) => a.or(b),
    }
}

impl<S: Values, F, const IS_MAX: bool> Lift<S> for Extreme<F, S::Value, IS_MAX>
where
    Self: Reducer<Total = Option<(NonZeroUsize, S::Value)>>,
{
    #[inline]
    fn lift(&self, index: usize, item: S::Item<'_>) -> Self::Total {
        // SAFETY: an index is below a length.
        Some((unsafe { NonZeroUsize::new_unchecked(index.unchecked_add(1)) }, S::value(item)))
    }
}
