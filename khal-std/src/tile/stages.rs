//! Streams tiles through workgroup memory, in the best of three ways that the backend has.
//!
//! | Way | A stage is filled by | It is ready | It is refilled |
//! |---|---|---|---|
//! | bulk | one lane's bulk copies | at its signal | by the last subgroup to leave it |
//! | asynchronous | each lane's asynchronous copies | at a barrier | after the next step's barrier |
//! | plain | each lane's stores, of what it loaded a step ago | at a barrier | after a second barrier |
//!
//! The first has no barrier in its loop. So one part of a workgroup can multiply while another waits
//! for a stage, or does other work.

use std::marker::PhantomData;
use std::ops::Range;

use khal_core::tile::{BulkSource, Signal};

use super::copy::{Feed, Held, Transfer};
use super::sources::{Feeds, MAX_TILES};
use super::workgroup::{allocate, barrier, publish};
use super::{Shapes, Sources, lanes, repeat};
use crate::{Backend, Lane};

/// A kernel's parameter with the memory for up to `COUNT` stages of tiles, from 2 to 8. It takes no
/// argument. `S` is the [`Shape`](super::Shape) of a stage's tile, or a tuple of those.
///
/// A backend with asynchronous copies keeps as many stages as fit in its workgroup memory, and at
/// least two. Any other keeps one. Other parameters are not counted: lower `COUNT` to leave them room.
pub struct Stages<'a, B, S, const COUNT: usize> {
    memory: *mut u8,
    signals: *mut [u64; 2],
    is_used: bool,
    are_signals_open: bool,
    marker: PhantomData<(Lane<'a, B>, S)>,
}

/// The key of the signals of the stages whose key is `Key`.
struct Signals<Key>(Key);

impl<B: Backend, S: Shapes, const COUNT: usize> Stages<'_, B, S, COUNT> {
    /// # Safety
    /// Nothing else in this lane uses `Key`.
    #[inline]
    pub(crate) unsafe fn new<Key: 'static>() -> Self {
        const { assert!(2 <= COUNT && COUNT <= 8, "there are from 2 to 8 stages") };
        let memory = allocate::<B, Key>(Self::bytes().wrapping_mul(Self::depth() as usize));
        let signals = match Self::depth() {
            1 => std::ptr::null_mut(),
            _ => B::workgroup_memory::<Signals<Key>, [u64; 2]>(COUNT),
        };
        Self { memory, signals, is_used: false, are_signals_open: false, marker: PhantomData }
    }

    #[inline]
    fn bytes() -> usize {
        S::offsets::<B>()[S::COUNT]
    }

    /// The number of stages.
    #[inline]
    fn depth() -> u32 {
        match B::tile_hardware().stage_memory {
            0 => 1,
            room => (room / Self::bytes() as u32).clamp(2, COUNT as u32),
        }
    }

    /// Calls `body` with each of `steps` in order, and with the tiles that `sources` have for it. Tiles
    /// have zeros beyond the edges of their views. Those of later steps are loaded meanwhile.
    ///
    /// `body` cannot keep a tile, so none is read while its stage is refilled.
    #[inline]
    #[track_caller]
    pub fn stream(
        &mut self,
        steps: Range<usize>,
        sources: impl Sources<S>,
        mut body: impl FnMut(usize, S::Tiles<'_, B>),
    ) {
        if steps.is_empty() {
            return;
        }
        let (depth, feeds) = (Self::depth(), sources.feeds::<B>());
        let mut stream = Stream::<B, S, _> {
            sources,
            feeds,
            end: steps.end,
            depth,
            memory: self.memory,
            signals: self.signals,
            bulk: None,
            is_held: [false; _],
            marker: PhantomData,
        };
        // An array that a loop indexes stays in memory until that is unrolled, and so would keep the
        // constants of a struct around it from being known.
        let held = &mut [[0; _]; _];
        if depth > 1 {
            stream.bulk = stream.bulk_sources();
            if self.is_used {
                barrier::<B>();
            }
        }
        self.is_used = true;
        // SAFETY: this borrows the memory, and lanes have passed a barrier since they last read it.
        unsafe { stream.begin(steps.start, &mut self.are_signals_open, held) };
        let (mut step, mut stage, mut phase) = (steps.start, 0, 0);
        while step < steps.end {
            if cfg!(khal_device) {
                khal_core::compiled::unroll(1);
            }
            // SAFETY: the steps come in order, each in its stage, and the tiles end with `body`.
            unsafe {
                // A refill is started while the matrix unit works, unless it is needed right after.
                let (has_last, is_urgent) = (step != steps.start, depth == 2);
                if has_last && is_urgent {
                    stream.release_last(step, stage);
                }
                stream.acquire(step, stage, phase, held);
                body(step, S::tiles(stream.stage(stage), &feeds));
                if has_last && !is_urgent {
                    stream.release_last(step, stage);
                }
            }
            (step, stage) = (step.wrapping_add(1), stage.wrapping_add(1));
            if stage == depth || depth == 1 {
                (stage, phase) = (0, phase ^ 1);
            }
        }
    }
}

/// One call of [`Stages::stream`].
struct Stream<B, S, F> {
    sources: F,
    feeds: Feeds,
    end: usize,
    depth: u32,
    memory: *mut u8,
    signals: *mut [u64; 2],
    bulk: Option<[BulkSource; MAX_TILES]>,
    /// Whether each tile of the next step has been loaded to registers.
    is_held: [bool; MAX_TILES],
    marker: PhantomData<(B, S)>,
}

impl<B: Backend, S: Shapes, F: Sources<S>> Stream<B, S, F> {
    #[inline]
    fn stage(&self, stage: u32) -> *mut u8 {
        self.memory.wrapping_add(stage.wrapping_mul(S::offsets::<B>()[S::COUNT] as u32) as usize)
    }

    #[inline]
    fn signal(&self, stage: u32) -> *mut [u64; 2] {
        self.signals.wrapping_add(stage as usize)
    }

    /// The step that is `ahead` of `step`, if there is one.
    #[inline]
    fn after(&self, step: usize, ahead: u32) -> Option<usize> {
        let is_there = self.end.saturating_sub(step) > ahead as usize;
        is_there.then_some(step.wrapping_add(ahead as usize))
    }

    /// Calls `then` with the number and the copy of each tile.
    #[inline]
    fn each_copy(
        &self,
        stage: u32,
        indices: [[usize; 2]; MAX_TILES],
        mut then: impl FnMut(usize, Transfer),
    ) {
        self.each_feed(stage, |at, feed, start| {
            then(at, feed.transfer::<B>(start, indices[at], feed.is_column_major()))
        });
    }

    /// The same, but each orientation has a call of its own, in which the tile's shape is a constant.
    #[inline]
    fn each_bulk_copy(
        &self,
        stage: u32,
        indices: [[usize; 2]; MAX_TILES],
        mut then: impl FnMut(usize, Transfer),
    ) {
        self.each_feed(stage, |at, feed, start| match feed.is_column_major() {
            true => then(at, feed.transfer::<B>(start, indices[at], true)),
            false => then(at, feed.transfer::<B>(start, indices[at], false)),
        });
    }

    /// Calls `then` with the number, the feed and the place of each tile of `stage`. It is no loop, so that
    /// each call has its constants from the start.
    #[inline]
    fn each_feed(&self, stage: u32, mut then: impl FnMut(usize, Feed, *mut u8)) {
        let mut tile = |at: usize| {
            then(at, self.feeds[at].0, self.stage(stage).wrapping_add(self.feeds[at].1))
        };
        tile(0);
        if const { S::COUNT > 1 } {
            tile(1);
        }
        if const { S::COUNT > 2 } {
            tile(2);
        }
        if const { S::COUNT > 3 } {
            tile(3);
        }
    }

    #[inline]
    fn bulk_sources(&self) -> Option<[BulkSource; MAX_TILES]> {
        let (mut sources, mut has_all) = ([BulkSource::default(); _], true);
        self.each_bulk_copy(0, [[0; 2]; _], |at, Transfer { from, to, .. }| {
            let source = B::bulk_source(from, to);
            (sources[at], has_all) = (source.unwrap_or_default(), has_all & source.is_some());
        });
        (has_all & lanes::<B>().is_multiple_of(B::subgroup_size())).then_some(sources)
    }

    /// Starts the copies of the first steps.
    #[inline]
    #[track_caller]
    unsafe fn begin(
        &mut self,
        first: usize,
        are_signals_open: &mut bool,
        held: &mut [Held; MAX_TILES],
    ) {
        // SAFETY: the caller's promise that no lane is using the memory.
        unsafe {
            if let Some(bulk) = self.bulk {
                if B::local_index() == 0 {
                    repeat(self.depth, false, |stage| {
                        if *are_signals_open {
                            B::signal(self.signal(stage), Signal::Close);
                        }
                        B::signal(self.signal(stage), Signal::Open);
                        if let Some(step) = self.after(first, stage) {
                            self.copy_bulk(bulk, self.sources.indices(step), stage);
                        }
                    });
                }
                *are_signals_open = true;
                barrier::<B>();
            } else if self.depth > 1 {
                let ahead = self.depth.wrapping_sub(1);
                repeat(ahead, false, |stage| self.copy_async(self.after(first, stage), stage));
            } else {
                self.fetch(first, held);
            }
        }
    }

    /// Waits until `stage` has the tiles of `step`.
    #[inline]
    #[track_caller]
    unsafe fn acquire(
        &mut self,
        step: usize,
        stage: u32,
        phase: u32,
        held: &mut [Held; MAX_TILES],
    ) {
        // SAFETY: each stage is written only after a barrier has followed its last step.
        unsafe {
            if self.bulk.is_some() {
                B::signal(self.signal(stage), Signal::Wait(phase));
            } else if self.depth > 1 {
                let ahead = self.depth.wrapping_sub(1);
                B::wait_for_copies(ahead.wrapping_sub(1));
                publish::<B>();
                self.copy_async(self.after(step, ahead), stage.checked_sub(1).unwrap_or(ahead));
            } else {
                barrier::<B>();
                let indices = self.sources.indices(step);
                self.each_copy(0, indices, |at, transfer| match self.is_held[at] {
                    true => transfer.deposit::<B>(&held[at]),
                    false => transfer.make::<B>(),
                });
                publish::<B>();
                // The last step is loaded twice, so that there is no branch around the loads.
                self.fetch(self.after(step, 1).unwrap_or(step), held);
            }
        }
    }

    /// Says that this lane has finished with the step before `step`, which is in `stage`.
    #[inline]
    #[track_caller]
    unsafe fn release_last(&self, step: usize, stage: u32) {
        let ahead = self.depth.wrapping_sub(1);
        let (Some(bulk), Some(next)) = (self.bulk, self.after(step, ahead)) else { return };
        let (indices, last) = (self.sources.indices(next), stage.checked_sub(1).unwrap_or(ahead));
        // SAFETY: the caller is in a later iteration, and the last subgroup has the stage to itself.
        unsafe {
            if B::signal(self.signal(last), Signal::Leave(lanes::<B>() / B::subgroup_size())) {
                self.copy_bulk(bulk, indices, last);
            }
        }
    }

    #[inline]
    unsafe fn copy_bulk(
        &self,
        bulk: [BulkSource; MAX_TILES],
        indices: [[usize; 2]; MAX_TILES],
        stage: u32,
    ) {
        let (signal, mut total) = (self.signal(stage), 0u32);
        self.each_feed(stage, |_, feed, _| {
            total = total.wrapping_add(feed.tile.line().wrapping_mul(feed.tile.shape[0]))
        });
        // SAFETY: the caller's promise that no lane is using the stage.
        unsafe {
            B::signal(signal, Signal::Expect(total));
            self.each_bulk_copy(stage, indices, |at, transfer| {
                B::copy_bulk(transfer.to, bulk[at], transfer.origin, signal);
            });
        }
    }

    /// Makes a group of copies even with no step, so that the count of pending groups stays the same.
    #[inline]
    unsafe fn copy_async(&self, step: Option<usize>, stage: u32) {
        if let Some(step) = step {
            let indices = self.sources.indices(step);
            // SAFETY: the caller's promise that no lane is using the stage.
            self.each_copy(stage, indices, |_, transfer| unsafe {
                transfer.start::<B>();
            });
        }
        B::commit_copies();
    }

    /// Loads the tiles of `step` early, which pays only where they can wait in registers.
    #[inline]
    fn fetch(&mut self, step: usize, held: &mut [Held; MAX_TILES]) {
        if B::tile_hardware().formats != 0 {
            let mut is_held = self.is_held;
            self.each_copy(0, self.sources.indices(step), |at, transfer| {
                // SAFETY: the sources are views.
                is_held[at] = unsafe { transfer.fetch::<B>(&mut held[at]) };
            });
            self.is_held = is_held;
        }
    }
}
