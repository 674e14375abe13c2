//! Copies a factor to lines that are aligned, so that its tiles can be copied asynchronously.

use khal_runtime::{BufferSlice, BufferSliceMut, BufferView, Grid, Launcher, Result};
use khal_std::prelude::*;
use khal_std::{Packed16, View};

const CHUNK: usize = 16;

/// A factor, with the axis along which its elements are closest last.
pub struct Lines<'a, T> {
    view: BufferView<'a, T, 3>,
    is_transposed: bool,
}

impl<'a, T: Pod> Lines<'a, T> {
    const PER_CHUNK: usize = CHUNK / size_of::<T>();

    pub fn new(view: BufferView<'a, T, 3>) -> Self {
        let is_transposed = view.strides()[1] < view.strides()[2];
        Self { view: if is_transposed { view.transposed() } else { view }, is_transposed }
    }

    pub fn is_aligned(&self) -> bool {
        let ([matrices, ..], [batch, pitch, stride]) = (self.view.shape(), self.view.strides());
        let strides = if matrices > 1 { batch | pitch } else { pitch };
        stride == 1
            && strides.is_multiple_of(Self::PER_CHUNK)
            && self.view.address().is_multiple_of(CHUNK as u64)
    }

    /// The size of the copy, unless it overflows.
    pub fn words(&self) -> Option<usize> {
        let [matrices, lines, len] = self.view.shape();
        [matrices, lines, len.div_ceil(Self::PER_CHUNK)]
            .into_iter()
            .try_fold(CHUNK / 4, usize::checked_mul)
    }

    /// Queues the copy to `words`.
    pub fn pack(&self, device: &impl Launcher, words: &mut BufferSliceMut<'_, u32>) -> Result<()> {
        let chunks = words.cast_mut()?;
        pack::<T>::launch(device, Grid::covering(chunks.len()), self.view, chunks)
    }

    /// The copy in `words`, with the factor's own axes.
    pub fn packed<'b>(&self, words: BufferSlice<'b, u32>) -> Result<BufferView<'b, T, 3>> {
        let shape @ [_, lines, len] = self.view.shape();
        let pitch = len.next_multiple_of(Self::PER_CHUNK);
        let view = BufferView::with_strides(words.cast()?, shape, [lines * pitch, pitch, 1])?;
        Ok(if self.is_transposed { view.transposed() } else { view })
    }
}

#[kernel(workgroup_size = 256)]
fn pack<B: Backend, T: Pod>(lane: Lane<B>, from: View<T, 3>, to: SliceMut<B, Packed16<[u32; 4]>>) {
    let ([_, lines, len], per_chunk, index) =
        (from.shape(), CHUNK / size_of::<T>(), lane.global_index());
    if index < to.len() {
        let (line, first) =
            (index / len.div_ceil(per_chunk), index % len.div_ceil(per_chunk) * per_chunk);
        let (line, mut chunk) =
            (from.at(0, line / lines).at(0, line % lines), Packed16::new([0; 4]));
        for (at, element) in bytemuck::cast_slice_mut::<u32, T>(&mut *chunk).iter_mut().enumerate()
        {
            khal_std::hint::unroll();
            *element = line.get([first + at]).copied().unwrap_or(T::zeroed());
        }
        to.write(index, chunk);
    }
}
