//! A lane's heap: a first-fit allocator over an arena in the lane's own memory.
//!
//! The arena starts with a [`Node`] whose `len` is the number of bytes in use after it, up to the end of
//! the last block. Each gap below that end holds a node too, and they form a list in order of address.
//! Rust gives a block's size when it is freed, so a block has no header. A node of zeros is an empty heap.

/// The sizes and offsets of blocks are multiples of this, which is the size of a node.
const GRANULE: u32 = 8;

#[derive(Clone, Copy)]
#[repr(C)]
struct Node {
    /// The offset of the next gap, or zero.
    next: u32,
    len: u32,
}

#[derive(Clone, Copy)]
pub struct Heap {
    arena: *mut u8,
    /// The bytes after the first node.
    capacity: u32,
}

// Offsets are below 2^25, so nothing wraps, and there are no overflow checks to compile.
impl Heap {
    /// # Safety
    /// `arena` has a node and then `capacity` bytes, a multiple of the granule up to 2^24. It is aligned to
    /// the granule, starts as an empty heap, and only a `Heap` changes what is not in a block.
    #[inline]
    pub unsafe fn new(arena: *mut u8, capacity: u32) -> Self {
        Self { arena, capacity }
    }

    #[inline]
    fn at(self, offset: u32) -> *mut u8 {
        self.arena.wrapping_add(offset as usize)
    }

    #[inline]
    fn node(self, offset: u32) -> Node {
        // SAFETY: the offsets in the list are those of nodes.
        unsafe { self.at(offset).cast::<Node>().read() }
    }

    #[inline]
    fn set(self, offset: u32, next: u32, len: u32) {
        // SAFETY: it is the first node, or the start of a gap.
        unsafe { self.at(offset).cast::<Node>().write(Node { next, len }) }
    }

    /// `bytes` as the length of a block. One that cannot fit stays too long.
    #[inline]
    fn rounded(self, bytes: usize) -> u32 {
        let bytes = bytes.min((self.capacity as usize).wrapping_add(1)) as u32;
        bytes.wrapping_add(GRANULE - 1) & !(GRANULE - 1)
    }

    #[inline]
    fn offset_of(self, block: *mut u8) -> u32 {
        block.addr().wrapping_sub(self.arena.addr()) as u32
    }

    /// A block of `size` bytes, which is not zero, or null if there is no room.
    #[inline]
    pub fn allocate(self, size: usize, align: usize) -> *mut u8 {
        let (size, first) = (self.rounded(size), self.node(0));
        let (mut before, mut gap) = (0, first.next);
        loop {
            // After the last gap comes the rest of the arena.
            let (start, Node { next, len }) = match gap {
                0 => {
                    let len = self.capacity.wrapping_sub(first.len);
                    (first.len.wrapping_add(GRANULE), Node { next: 0, len })
                }
                _ => (gap, self.node(gap)),
            };
            let padding = match align <= GRANULE as usize {
                true => 0,
                false => self.rounded(self.at(start).addr().wrapping_neg() & align.wrapping_sub(1)),
            };
            let (block, taken) = (start.wrapping_add(padding), padding.wrapping_add(size));
            if taken <= len {
                let mut next = next;
                if gap == 0 {
                    self.set(0, first.next, first.len.wrapping_add(taken));
                } else if taken < len {
                    self.set(start.wrapping_add(taken), next, len.wrapping_sub(taken));
                    next = start.wrapping_add(taken);
                }
                if padding > 0 {
                    self.set(start, next, padding);
                    next = start;
                }
                self.set(before, next, self.node(before).len);
                return self.at(block);
            }
            if gap == 0 {
                return std::ptr::null_mut();
            }
            (before, gap) = (gap, next);
        }
    }

    /// # Safety
    /// `block` is one of this heap's, of `size` bytes.
    #[inline]
    pub unsafe fn deallocate(self, block: *mut u8, size: usize) {
        let mut start = self.offset_of(block);
        let mut end = start.wrapping_add(self.rounded(size));
        let (mut before, mut next) = (0, self.node(0).next);
        // This takes the gaps on both sides out of the list, and joins them to the block.
        while next != 0 && next <= end {
            let (gap, node) = (next, self.node(next));
            let gap_end = gap.wrapping_add(node.len);
            match gap_end < start {
                true => before = gap,
                false => (start, end) = (start.min(gap), end.max(gap_end)),
            }
            next = node.next;
        }
        let first = self.node(0);
        if end == first.len.wrapping_add(GRANULE) {
            self.set(0, first.next, start.wrapping_sub(GRANULE));
        } else {
            self.set(start, next, end.wrapping_sub(start));
            next = start;
        }
        self.set(before, next, self.node(before).len);
    }

    /// Resizes the last block where it is, and moves any other. It gives null if there is no room.
    ///
    /// # Safety
    /// As for [`deallocate`](Self::deallocate), and the block has this alignment.
    #[inline]
    pub unsafe fn reallocate(
        self,
        block: *mut u8,
        size: usize,
        align: usize,
        new_size: usize,
    ) -> *mut u8 {
        let (first, below) = (self.node(0), self.offset_of(block).wrapping_sub(GRANULE));
        let [len, new_len] = [self.rounded(size), self.rounded(new_size)];
        if below.wrapping_add(len) == first.len && below.wrapping_add(new_len) <= self.capacity {
            self.set(0, first.next, below.wrapping_add(new_len));
            return block;
        }
        let moved = self.allocate(new_size, align);
        if !moved.is_null() {
            // SAFETY: both are blocks, which are whole granules, and the caller's promise.
            unsafe {
                let granules = (len.min(new_len) / GRANULE) as usize;
                block.cast::<u64>().copy_to_nonoverlapping(moved.cast(), granules);
                self.deallocate(block, size);
            }
        }
        moved
    }
}

#[test]
fn random_blocks_stay_apart_and_all_the_room_comes_back() {
    const CAPACITY: usize = 2048;
    let mut arena = vec![0u64; 1 + CAPACITY / 8];
    let mut state = 1u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    };
    // SAFETY: the arena outlives the heap, and each block is used within its size until it is freed.
    unsafe {
        let heap = Heap::new(arena.as_mut_ptr().cast(), CAPACITY as u32);
        let (mut blocks, mut refusals) = (Vec::<(*mut u8, usize, usize, u8)>::new(), 0);
        for step in 0..20_000 {
            let (size, mut align, mark) = (1 + random(200), 1 << random(8), step as u8);
            let block = if blocks.is_empty() || random(2) == 0 {
                heap.allocate(size, align)
            } else {
                let old @ (block, len, _, mark) = blocks.swap_remove(random(blocks.len()));
                assert!(std::slice::from_raw_parts(block, len).iter().all(|&it| it == mark));
                if random(3) > 0 {
                    heap.deallocate(block, len);
                    continue;
                }
                align = old.2;
                let moved = heap.reallocate(block, len, align, size);
                blocks.extend(moved.is_null().then_some(old));
                let kept = if moved.is_null() { block } else { moved };
                assert_eq!(*kept.add(len.min(size) - 1), mark);
                moved
            };
            if block.is_null() {
                refusals += 1;
                continue;
            }
            assert!(block.addr().is_multiple_of(align));
            assert!(heap.offset_of(block) as usize + size <= 8 + CAPACITY);
            block.write_bytes(mark, size);
            blocks.push((block, size, align, mark));
        }
        assert!((1..10_000).contains(&refusals), "{refusals}");
        blocks.into_iter().for_each(|(block, len, ..)| heap.deallocate(block, len));
        for (size, align) in [(CAPACITY + 1, 1), (usize::MAX / 2, 8), (8, 1 << 62)] {
            assert!(heap.allocate(size, align).is_null());
        }
        assert!(!heap.allocate(CAPACITY, 8).is_null());
    }
}
