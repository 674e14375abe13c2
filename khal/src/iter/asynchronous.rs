//! The methods of [`reducers`](super::reducers), for a thread that must not block, as in a browser.

use std::cmp::Ordering;
use std::marker::PhantomData;

use khal_runtime::Result;

use super::reducers::{Count, Extreme, Reduce, Sum};
use super::{Capture, Output, ParIter, Stage, Values};

/// Each waits as [`synchronize_async`](khal_runtime::Context::synchronize_async) does.
impl<S: Stage> ParIter<'_, S> {
    /// [`count`](Self::count), as a future.
    pub async fn count_async(self) -> Result<usize> {
        self.fold(Count)?.wait_async().await
    }

    /// [`any`](Self::any), as a future.
    pub async fn any_async<F>(self, test: F) -> Result<bool>
    where
        F: for<'x> Fn(S::Item<'x>) -> bool + Capture,
    {
        Ok(self.map(test).max_async().await? == Some(true))
    }

    /// [`all`](Self::all), as a future.
    pub async fn all_async<F>(self, test: F) -> Result<bool>
    where
        F: for<'x> Fn(S::Item<'x>) -> bool + Capture,
    {
        Ok(self.map(test).min_async().await? != Some(false))
    }
}

impl<S: Values> ParIter<'_, S> {
    /// [`sum`](Self::sum), as a future.
    pub async fn sum_async<T>(self) -> Result<T>
    where
        T: std::iter::Sum<S::Value> + std::iter::Sum + Output,
    {
        self.fold(Sum(PhantomData))?.wait_async().await
    }
}

impl<S: Values<Value: Output>> ParIter<'_, S> {
    /// [`reduce`](Self::reduce), as a future.
    pub async fn reduce_async<I, F>(self, identity: I, combine: F) -> Result<S::Value>
    where
        I: Fn() -> S::Value + Capture,
        F: Fn(S::Value, S::Value) -> S::Value + Capture,
    {
        self.fold(Reduce(identity, combine, PhantomData))?.wait_async().await
    }

    /// [`min_by`](Self::min_by), as a future.
    pub async fn min_by_async<F>(self, compare: F) -> Result<Option<S::Value>>
    where
        F: Fn(&S::Value, &S::Value) -> Ordering + Capture,
    {
        Ok(self
            .fold(Extreme::<_, _, false>(compare, PhantomData))?
            .wait_async()
            .await?
            .map(|it| it.1))
    }

    /// [`max_by`](Self::max_by), as a future.
    pub async fn max_by_async<F>(self, compare: F) -> Result<Option<S::Value>>
    where
        F: Fn(&S::Value, &S::Value) -> Ordering + Capture,
    {
        Ok(self
            .fold(Extreme::<_, _, true>(compare, PhantomData))?
            .wait_async()
            .await?
            .map(|it| it.1))
    }

    /// [`min`](Self::min), as a future.
    pub async fn min_async(self) -> Result<Option<S::Value>>
    where
        S::Value: Ord,
    {
        self.min_by_async(Ord::cmp).await
    }

    /// [`max`](Self::max), as a future.
    pub async fn max_async(self) -> Result<Option<S::Value>>
    where
        S::Value: Ord,
    {
        self.max_by_async(Ord::cmp).await
    }
}
