//! Parallel iterators over buffers, with rayon's names.
//!
//! ```
//! use khal::prelude::*;
//!
//! let device = khal::Device::cpu()?;
//! let (mut heights, dt) = (device.upload(&[1.0f32, 2.0, 3.0])?, 0.5);
//! heights.par_iter_mut().for_each(move |height| *height -= dt)?;
//! let energy: f32 = heights.par_iter().map(|height| 2.0 * height).sum()?;
//! assert_eq!(energy, 9.0);
//! # Ok::<(), khal::Error>(())
//! ```
//!
//! A chain is a type, and so becomes one kernel, which the program's build script compiles.

mod adaptors;
mod asynchronous;
mod collect;
mod compact;
mod fold;
mod for_each;
mod reducers;
mod runs;
mod shared;
mod sources;
mod stage;
mod total;
mod words;

use khal_runtime::{Context, Data, Error, Result};

pub use self::adaptors::{Cloned, Filter, FilterMap, Limited, Map};
pub use self::shared::{Array, ArrayMut, Shareable, Whole, WholeMut};
pub use self::sources::{Chunks, ChunksMut, Counting, Iter, IterMut, Step};
pub use self::sources::{ParallelBuffer, ParallelBufferMut};
pub use self::stage::{Capture, Indexed, Stage, Values};
use crate::Device;

/// A parallel iterator on a device, whose items come from the stage `S`.
///
/// Each closure is called once for each item that reaches it, in a lane of the device. It captures values
/// with `move`, and gets further buffers from [`with`](Self::with).
#[must_use = "an iterator does nothing until it is consumed"]
pub struct ParIter<'a, S: Stage> {
    context: Context,
    /// The number of items before any filter, or why there are none. Each stage has at least so many.
    len: Result<usize>,
    host: S::Host<'a>,
}

impl<'a, S: Stage> ParIter<'a, S> {
    fn wrap<T: Stage>(self, wrap: impl FnOnce(S::Host<'a>) -> T::Host<'a>) -> ParIter<'a, T> {
        ParIter { context: self.context, len: self.len, host: wrap(self.host) }
    }

    /// A launch has one lifetime for all that it borrows, so that of the arguments gets shorter.
    fn into_parts<'b>(self) -> Result<(Device, usize, S::Host<'b>)>
    where
        'a: 'b,
    {
        // SAFETY: every stage's `Host` is covariant.
        let host = unsafe { std::mem::transmute::<S::Host<'a>, S::Host<'b>>(self.host) };
        Ok((Device(self.context), self.len?, host))
    }

    /// Replaces each item by `map` of it.
    pub fn map<R: 'static, F>(self, map: F) -> ParIter<'a, Map<S, F, R>>
    where
        F: for<'x> Fn(S::Item<'x>) -> R + Capture,
    {
        self.wrap(|inner| (inner, map))
    }

    /// Keeps the items for which `keep` is true.
    pub fn filter<F>(self, keep: F) -> ParIter<'a, Filter<S, F>>
    where
        F: for<'x> Fn(&S::Item<'x>) -> bool + Capture,
    {
        self.wrap(|inner| (inner, keep))
    }

    /// Replaces each item by `map` of it, and leaves out those for which that is `None`.
    pub fn filter_map<R: 'static, F>(self, map: F) -> ParIter<'a, FilterMap<S, F, R>>
    where
        F: for<'x> Fn(S::Item<'x>) -> Option<R> + Capture,
    {
        self.wrap(|inner| (inner, map))
    }

    /// Replaces each reference in an item by a clone of its element.
    pub fn cloned(self) -> ParIter<'a, Cloned<S>>
    where
        S: Values,
    {
        self.wrap(|inner| inner)
    }

    /// The same as [`cloned`](Self::cloned).
    pub fn copied(self) -> ParIter<'a, Cloned<S>>
    where
        S: Values,
    {
        self.cloned()
    }

    /// Pairs each item with its index.
    pub fn enumerate(self) -> ParIter<'a, (Counting<usize>, S)>
    where
        S: Indexed,
    {
        self.wrap(|inner| (0, inner))
    }

    /// Pairs each item with that of `other`, as far as the shorter goes. `other` is a parallel iterator,
    /// `&buffer` or `&mut buffer`, of the same device.
    pub fn zip<T: Indexed>(self, other: impl Into<ParIter<'a, T>>) -> ParIter<'a, (S, T)>
    where
        S: Indexed,
    {
        let (Self { context, len, host }, other) = (self, other.into());
        ParIter {
            context,
            len: len.and_then(|len| Ok(len.min(other.len?))),
            host: (host, other.host),
        }
    }

    /// Pairs each item with whole buffers, which all the lanes share.
    ///
    /// | Given | The closure gets |
    /// |---|---|
    /// | `&buffer`, or a slice of one | `&[T]` |
    /// | `&mut buffer`, or a mutable slice of one | a [`SliceMut`](khal_std::SliceMut) |
    /// | `buffer.view(shape)?`, `buffer.view_mut(shape)?` | a [`View`](khal_std::View), a [`ViewMut`](khal_std::ViewMut) |
    /// | a tuple of two to six of those | a tuple |
    pub fn with<W: Shareable<'a>>(self, buffers: W) -> ParIter<'a, (S, W::Stage)> {
        self.wrap(|inner| (inner, buffers.into_host()))
    }

    /// Sets how many calls of recursive functions can be under way in a lane. The default is 64.
    pub fn recursion_depth<const DEPTH: usize>(self) -> ParIter<'a, Limited<S, DEPTH, 0>> {
        const { assert!(DEPTH > 0, "the depth counts the first call") };
        self.wrap(|inner| inner)
    }

    /// Sets the size of each lane's heap, for `Box` and `Vec`. The default is 8 KiB.
    pub fn heap_bytes<const BYTES: usize>(self) -> ParIter<'a, Limited<S, 0, BYTES>> {
        const { assert!(BYTES > 0, "a heap has at least one byte") };
        self.wrap(|inner| inner)
    }
}

/// The error for a result that is not whole, although the wait for it reported no fault.
fn lost_to_a_fault() -> Error {
    let cause =
        "a parallel iterator panicked, and another thread's wait on this queue got the fault";
    Error::Invalid(cause.to_owned())
}

/// A value that goes from the lanes to the host, or to a buffer. It cannot have a destructor:
///
/// ```compile_fail,E0080
/// _ = khal::Device::cpu().unwrap().par_iter(0..9u32).map(|x| vec![x]).min();
/// ```
///
/// ```compile_fail,E0080
/// _ = khal::Device::cpu().unwrap().par_iter(0..9u32).map(|x| vec![x]).collect();
/// ```
pub trait Output: Data + Send + Sync {}

impl<T: Data + Send + Sync> Output for T {}
