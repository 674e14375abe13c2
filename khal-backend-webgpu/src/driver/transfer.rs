//! Writes, copies and fills of any range of bytes.
//!
//! WebGPU's own commands move whole words between two buffers, and fill only with zeros. The shaders
//! in `transfer.wgsl` do the rest.

use std::sync::Arc;

use khal_runtime::Result;

use super::GATE;
use super::batch::{Batch, Count};
use super::encoder::Step;
use super::pipeline::{Pipeline, Slot, Source};
use super::range::{BINDING_ALIGN, Range};

/// The workgroup size of the shaders.
pub const LANES: u32 = 64;

/// The most that one step moves. A dispatch of that size is within every device's limits.
const PIECE_BYTES: u64 = 8 << 20;

/// A write of up to this size goes with its batch.
const SHORT_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub struct Transfers {
    copy: Option<Arc<Pipeline>>,
    fill: Option<Arc<Pipeline>>,
}

impl Transfers {
    pub fn write(&mut self, batch: &mut Batch, to: &Range, data: &[u8]) -> Result<()> {
        let Some(words) = to.inner_words().filter(|_| to.bytes > SHORT_BYTES) else {
            return self.write_short(batch, to, data);
        };
        let (head, rest) = data.split_at((words.offset - to.offset) as usize);
        let (middle, tail) = rest.split_at(words.bytes as usize);
        batch.submit()?;
        for (skip, piece) in words.pieces(PIECE_BYTES) {
            batch.upload(&piece, &middle[skip as usize..][..piece.bytes as usize])?;
            batch.submit()?;
        }
        self.write_short(batch, &to.part(0, head.len() as u64), head)?;
        self.write_short(batch, &words.part(words.bytes, tail.len() as u64), tail)
    }

    fn write_short(&mut self, batch: &mut Batch, to: &Range, data: &[u8]) -> Result<()> {
        let stored = batch.store(data);
        self.copy_piece(batch, &stored, to)
    }

    /// The ranges have one size, and do not overlap.
    pub fn copy(&mut self, batch: &mut Batch, from: &Range, to: &Range) -> Result<()> {
        if from.buffer == to.buffer {
            return self.copy_within(batch, from, to);
        }
        for (skip, to) in to.pieces(PIECE_BYTES) {
            self.copy_piece(batch, &from.part(skip, to.bytes), &to)?;
            batch.count_lanes(to.bytes / 4);
            batch.make_room()?;
        }
        Ok(())
    }

    fn copy_within(&mut self, batch: &mut Batch, from: &Range, to: &Range) -> Result<()> {
        let scratch = batch.scratch(from.bytes.min(PIECE_BYTES) + 8)?;
        for (skip, from) in from.pieces(PIECE_BYTES) {
            let words = from.widened(4, 4);
            let staged = scratch.part(from.offset - words.offset, from.bytes);
            batch.push(Step::Copy { to: scratch.part(0, words.bytes), from: words });
            self.copy(batch, &staged, &to.part(skip, from.bytes))?;
        }
        batch.retire(scratch.buffer);
        Ok(())
    }

    fn copy_piece(&mut self, batch: &mut Batch, from: &Range, to: &Range) -> Result<()> {
        let Some(words) = to.inner_words().filter(|_| from.offset % 4 == to.offset % 4) else {
            return self.copy_bytes(batch, from, to);
        };
        let (start, end) = (words.offset - to.offset, words.end() - to.offset);
        batch.push(Step::Copy { from: from.part(start, words.bytes), to: words });
        self.copy_bytes(batch, &from.part(0, start), &to.part(0, start))?;
        self.copy_bytes(batch, &from.part(end, to.bytes - end), &to.part(end, to.bytes - end))
    }

    fn copy_bytes(&mut self, batch: &mut Batch, from: &Range, to: &Range) -> Result<()> {
        match to.bytes {
            0 => Ok(()),
            _ => run(batch, &mut self.copy, "copy", &[to, from], 0),
        }
    }

    /// `to` is whole words.
    pub fn fill(&mut self, batch: &mut Batch, to: &Range, word: u32) -> Result<()> {
        for (_, piece) in to.pieces(PIECE_BYTES) {
            batch.count_lanes(piece.bytes / 4);
            match word {
                0 => batch.push(Step::Clear(piece)),
                _ => run(batch, &mut self.fill, "fill", &[&piece], word)?,
            }
            batch.make_room()?;
        }
        Ok(())
    }
}

/// Dispatches the shader `entry` on `ranges`: the destination, and then any source.
fn run(
    batch: &mut Batch,
    pipeline: &mut Option<Arc<Pipeline>>,
    entry: &str,
    ranges: &[&Range],
    word: u32,
) -> Result<()> {
    let pipeline = match pipeline {
        Some(pipeline) => pipeline,
        none => {
            let slots = [Slot { number: 1, writable: true }, Slot { number: 2, writable: false }];
            let (code, slots) = (include_str!("transfer.wgsl"), &slots[..ranges.len()]);
            let source = Source { name: entry, code, entry, slots, options: Default::default() };
            // SAFETY: each lane checks its word against the range, which lies in the binding.
            none.insert(GATE.load(|| unsafe { Pipeline::new(&batch.device, source) })?)
        }
    };
    let start = |index: usize| ranges.get(index).map_or(0, |it| (it.offset % BINDING_ALIGN) as u32);
    let block =
        batch.store(bytemuck::bytes_of(&[start(0), start(1), ranges[0].bytes as u32, word]));
    let slots = Vec::from_iter(ranges.iter().map(|range| range.widened(BINDING_ALIGN, 4)));
    let words = (ranges[0].widened(4, 4).bytes / 4) as u32;
    batch.dispatch(pipeline, &block, &slots, Count::Direct([words.div_ceil(LANES), 1, 1]));
    Ok(())
}
