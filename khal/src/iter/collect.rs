//! Writing the items to a new buffer.
//!
//! Its elements start uninitialised, so it is handed out only once the lanes have counted what they wrote.

use khal_runtime::{ArgumentReader, Arguments, Buffer, BufferSliceMut, Result};
use khal_std::glue::Visitor;

use super::reducers::Count;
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
        let (device, len) = (Device(self.context.clone()), *self.len.as_ref().unwrap_or(&0));
        // SAFETY: no element is read unless a lane has counted it.
        let mut all = unsafe { device.uninitialized::<S::Value>(len) }?;
        // The condition is a constant, so the kernels of only one branch are compiled.
        if const { !S::IS_FILTERED } {
            let (context, host) =
                (device.0, (self.into_parts()?.2, BufferSliceMut::from(&mut all)));
            let count =
                ParIter::<Store<S>> { context, len: Ok(len), host }.fold_in_workgroups(Count)?;
            return if count == len { Ok(all) } else { Err(lost_to_a_fault()) };
        }
        self.compact_through(all)
    }
}
