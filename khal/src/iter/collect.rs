//! Writing the items to a new buffer.
//!
//! Its elements start uninitialised, so it is handed out only once the lanes have counted what they wrote.

use khal_runtime::{ArgumentReader, Arguments, Buffer, BufferSliceMut, Result};
use khal_std::glue::Visitor;

use super::reducers::Count;
use super::total::Total;
use super::{IterMut, Output, ParIter, Stage, Values, lost_to_a_fault};
use crate::Device;

/// The stage that writes each item of `S` to the element of its index.
pub struct Store<S: Values>(pub(super) S, pub(super) IterMut<S::Value>);

// SAFETY: each side has the arguments of `S` and then a buffer, in which each index has its own element.
unsafe impl<S: Values<Value: Output>> Stage for Store<S> {
    type Item<'x> = ();
    type Host<'a> = (S::Host<'a>, BufferSliceMut<'a, S::Value>);

    const LIMITS: [usize; 2] = S::LIMITS;

    #[inline]
    fn describe(visit: &mut impl Visitor) {
        <(S, IterMut<S::Value>)>::describe(visit);
    }

    #[inline]
    fn push<'a>(host: Self::Host<'a>, arguments: &mut Arguments<'a>) -> Result<()> {
        <(S, IterMut<S::Value>)>::push(host, arguments)
    }

    #[inline]
    unsafe fn read(arguments: &mut ArgumentReader) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self(S::read(arguments), IterMut::read(arguments)) }
    }

    #[inline]
    unsafe fn get(&self, index: usize) -> Option<()> {
        // SAFETY: the caller's promise, and the buffer has the iterator's length.
        unsafe { self.1.0.add(index).write(S::value(self.0.get(index)?)) };
        Some(())
    }
}

impl<S: Values<Value: Output>> ParIter<'_, S> {
    /// Waits for a new buffer of the items, in order.
    ///
    /// With a filter, it first takes a buffer with room for every item, and a second launch copies those
    /// that were kept. [`collect_into`](Self::collect_into) neither allocates nor waits.
    pub fn collect(self) -> Result<Buffer<S::Value>> {
        // The condition is a constant, so the kernels of only one branch are compiled.
        if const { S::IS_FILTERED } {
            let mut packed = self.pack()?;
            let counts = packed.group_counts()?.to_vec()?;
            return packed.close_up(&counts);
        }
        let (all, count) = self.store()?;
        if_whole(all, count.wait()?)
    }

    /// [`collect`](Self::collect), as a future.
    pub async fn collect_async(self) -> Result<Buffer<S::Value>> {
        if const { S::IS_FILTERED } {
            let mut packed = self.pack()?;
            let counts = packed.group_counts()?.to_vec_async().await?;
            return packed.close_up(&counts);
        }
        let (all, count) = self.store()?;
        if_whole(all, count.wait_async().await?)
    }

    /// A buffer with an element for each index, none of which may be read unless a lane has counted it.
    pub(super) fn room(&self) -> Result<Buffer<S::Value>> {
        // SAFETY: the callers keep to that.
        unsafe { self.context.uninitialized(*self.len.as_ref().unwrap_or(&0)) }
    }

    /// Queues the writing of each item to a new buffer, and the count of those that were written.
    fn store(self) -> Result<(Buffer<S::Value>, Total<usize>)> {
        let mut all = self.room()?;
        let (Device(context), len, host) = self.into_parts()?;
        let host = (host, BufferSliceMut::from(&mut all));
        let count =
            ParIter::<Store<S>> { context, len: Ok(len), host }.fold_in_workgroups(Count)?;
        Ok((all, count))
    }
}

fn if_whole<T: Output>(all: Buffer<T>, written: usize) -> Result<Buffer<T>> {
    if written == all.len() { Ok(all) } else { Err(lost_to_a_fault()) }
}
