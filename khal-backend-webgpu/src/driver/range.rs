//! Ranges of wgpu's buffers.

/// Every device takes bindings and dynamic offsets at multiples of this.
pub const BINDING_ALIGN: u64 = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Range {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub bytes: u64,
}

impl Range {
    pub fn whole(buffer: wgpu::Buffer) -> Self {
        Self { offset: 0, bytes: buffer.size(), buffer }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.bytes
    }

    /// The `bytes` that start `skip` bytes into this range.
    pub fn part(&self, skip: u64, bytes: u64) -> Self {
        Self { buffer: self.buffer.clone(), offset: self.offset + skip, bytes }
    }

    /// Each part of at most `bytes`, with its offset in this range.
    pub fn pieces(&self, bytes: u64) -> impl Iterator<Item = (u64, Self)> {
        let skips = (0..self.bytes.div_ceil(bytes)).map(move |index| index * bytes);
        skips.map(move |skip| (skip, self.part(skip, bytes.min(self.bytes - skip))))
    }

    /// The least range around this that starts at a multiple of `start` and ends at one of `end`.
    pub fn widened(&self, start: u64, end: u64) -> Self {
        let offset = self.offset - self.offset % start;
        Self {
            buffer: self.buffer.clone(),
            offset,
            bytes: self.end().next_multiple_of(end) - offset,
        }
    }

    /// The range's whole words, if it has any.
    pub fn inner_words(&self) -> Option<Self> {
        let (start, end) = (self.offset.next_multiple_of(4), self.end() & !3);
        (start < end).then(|| self.part(start - self.offset, end - start))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.buffer == other.buffer && self.offset < other.end() && other.offset < self.end()
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        let (buffer, offset, size) = (&self.buffer, self.offset, wgpu::BufferSize::new(self.bytes));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
    }
}
