//! Commands that wait to be submitted together.
//!
//! A submission costs as much as tens of dispatches. Steps are kept in a list and encoded at the end,
//! so that neighbouring dispatches share a pass, and one error scope covers everything.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use khal_runtime::Result;
use khal_runtime::gate::Loading;
use wgpu::BufferUsages;

use super::device::{Device, release};
use super::encoder::{self, Step};
use super::error::{Failure, capture, failed};
use super::memory;
use super::pipeline::{BindGroups, Pipeline};
use super::range::{BINDING_ALIGN, Range};
use super::readback::Readback;

/// A batch is submitted when it has this many steps.
const STEPS: usize = 64;
/// Or this many lanes, so that long work starts early and stays under the system's watchdog.
const LANES: u64 = 1 << 26;
/// Or when it keeps this many bytes alive.
const HELD_BYTES: u64 = 64 << 20;
/// The most that may be stored between two calls of [`Batch::make_room`].
const STORED_BYTES: usize = 128 << 10;
/// The host waits when the batches in flight keep this many bytes alive.
const IN_FLIGHT_BYTES: u64 = 512 << 20;
/// What a batch counts as keeping for itself.
const OWN_BYTES: u64 = 1 << 20;

/// The size of a dispatch.
pub enum Count {
    Direct([u32; 3]),
    /// At the start of this buffer.
    Indirect(wgpu::Buffer),
}

pub struct Batch {
    pub device: Arc<Device>,
    /// How many there have been.
    pub submissions: u64,
    steps: Vec<Step>,
    /// Uniform blocks and short uploads. They are written to `arena` in queue order, just before the
    /// batch runs, so every batch can use the same buffer.
    stored: Vec<u8>,
    arena: Range,
    bind_groups: BindGroups,
    /// Buffers to free after the submission.
    retired: Vec<wgpu::Buffer>,
    /// Those of the pipelines that run for the first time.
    loading: Vec<Loading>,
    lanes: u64,
    held_bytes: u64,
    in_flight_bytes: Arc<AtomicU64>,
    is_isolated: bool,
}

impl Batch {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let arena = memory::create_padded(device, 2 * STORED_BYTES as u64, BufferUsages::UNIFORM)?;
        Ok(Self {
            device: device.clone(),
            submissions: 0,
            steps: Vec::new(),
            stored: Vec::new(),
            arena: Range::whole(arena),
            bind_groups: BindGroups::default(),
            retired: Vec::new(),
            loading: Vec::new(),
            lanes: 0,
            held_bytes: 0,
            in_flight_bytes: Arc::default(),
            is_isolated: false,
        })
    }

    /// Adds the steps of one command.
    ///
    /// One that `is_isolated` has a submission of its own, at once. That puts it in order with the
    /// program's own submissions, and if wgpu refuses it, no other command is dropped with it.
    pub fn command<T>(
        &mut self,
        is_isolated: bool,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if is_isolated {
            self.submit()?;
        }
        self.is_isolated = is_isolated;
        let value = work(self);
        let end = if is_isolated { self.submit() } else { self.make_room() };
        self.is_isolated = false;
        value.and_then(|value| end.map(|()| value))
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// Puts `data` on the device, for the steps before the next submission.
    pub fn store(&mut self, data: &[u8]) -> Range {
        let start = self.stored.len().next_multiple_of(BINDING_ALIGN as usize);
        self.stored.resize(start, 0);
        self.stored.extend(data);
        self.stored.resize(self.stored.len().next_multiple_of(16), 0);
        self.arena.part(start as u64, data.len() as u64)
    }

    /// `block` has been [stored](Self::store), and `slots` has a range for each of the pipeline's.
    pub fn dispatch(
        &mut self,
        pipeline: &Arc<Pipeline>,
        block: &Range,
        slots: &[Range],
        count: Count,
    ) {
        let mut ranges = Vec::with_capacity(1 + slots.len());
        ranges.push(self.arena.part(0, block.bytes.next_multiple_of(16)));
        ranges.extend_from_slice(slots);
        self.loading.extend(super::lock(&pipeline.loading).take());
        let (pipeline, offset) = (pipeline.clone(), block.offset as u32);
        self.push(Step::Dispatch(encoder::Dispatch { pipeline, ranges, offset, count }));
    }

    pub fn count_lanes(&mut self, lanes: u64) {
        self.lanes = self.lanes.saturating_add(lanes);
    }

    /// Writes whole words with no step, and so ahead of any that are in the batch.
    pub fn upload(&mut self, to: &Range, data: &[u8]) -> Result<()> {
        self.held_bytes += to.bytes;
        let device = &self.device;
        device.create("write a buffer", || device.queue.write_buffer(&to.buffer, to.offset, data))
    }

    /// A buffer for the steps of one command, which must [`retire`](Self::retire) it.
    pub fn scratch(&self, bytes: u64) -> Result<Range> {
        memory::create_padded(&self.device, bytes, BufferUsages::empty()).map(Range::whole)
    }

    /// Frees `buffer` after the steps so far.
    pub fn retire(&mut self, buffer: wgpu::Buffer) {
        self.held_bytes += buffer.size();
        self.retired.push(buffer);
    }

    /// Drops every reference to a buffer that no step in the batch uses.
    pub fn forget(&mut self, buffer: wgpu::Buffer) {
        self.bind_groups.forget(&[buffer]);
    }

    /// Copies `ranges`, which are whole words, to the host one after another. It submits the batch,
    /// with the steps of `then` at its end.
    pub fn read(
        &mut self,
        ranges: &[Range],
        then: impl IntoIterator<Item = Step>,
    ) -> Result<Readback> {
        let bytes = ranges.iter().map(|range| range.bytes).sum();
        let usages = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let (staging, mut offset) = (Range::whole(self.device.create_buffer(bytes, usages)?), 0);
        for range in ranges {
            self.push(Step::Copy { from: range.clone(), to: staging.part(offset, range.bytes) });
            offset += range.bytes;
        }
        self.steps.extend(then);
        self.submit()?;
        Readback::start(&self.device, staging.buffer)
    }

    /// Submits the batch if it is full.
    pub fn make_room(&mut self) -> Result<()> {
        if self.is_full() { self.submit() } else { Ok(()) }
    }

    pub fn is_full(&self) -> bool {
        self.steps.len().max(self.retired.len()) >= STEPS
            || self.lanes >= LANES
            || self.held_bytes >= HELD_BYTES
            || self.stored.len() >= STORED_BYTES
    }

    pub fn submit(&mut self) -> Result<()> {
        self.send().and_then(|()| self.limit_memory_in_flight())
    }

    /// Waits for the device if the batches in flight keep too much alive.
    pub fn limit_memory_in_flight(&self) -> Result<()> {
        let is_over = self.in_flight_bytes.load(Relaxed) > IN_FLIGHT_BYTES;
        if is_over && !cfg!(target_family = "wasm") { self.device.wait() } else { Ok(()) }
    }

    /// Submits the batch, and never waits.
    pub fn send(&mut self) -> Result<()> {
        if self.steps.is_empty() && self.held_bytes == 0 {
            return Ok(());
        }
        let (device, weight) = (self.device.clone(), OWN_BYTES + self.held_bytes);
        self.in_flight_bytes.fetch_add(weight, Relaxed);
        let ((), verdict) = capture(&device.raw, || {
            if !self.stored.is_empty() {
                device.queue.write_buffer(&self.arena.buffer, 0, &self.stored);
            }
            let commands = encoder::encode(&device, self.steps.drain(..), &mut self.bind_groups);
            device.queue.submit([commands]);
            let (in_flight, loading) =
                (self.in_flight_bytes.clone(), std::mem::take(&mut self.loading));
            device.queue.on_submitted_work_done(move || {
                in_flight.fetch_sub(weight, Relaxed);
                drop(loading);
            });
            self.bind_groups.forget(&self.retired);
            self.retired.drain(..).for_each(release);
        });
        self.stored.clear();
        self.submissions += 1;
        (self.lanes, self.held_bytes) = (0, 0);

        let (loss, is_isolated) = (device.outcomes.loss.clone(), self.is_isolated);
        device.outcomes.settle(verdict, move |Failure { message, .. }| {
            if is_isolated {
                return Err(failed("run a command", message));
            }
            loss.note(message);
            Ok(())
        })?;
        device.check_loss()
    }
}
