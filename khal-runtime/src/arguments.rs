//! Writing and reading the block of bytes that carries a launch's arguments, in its
//! [`layout`](crate::layout).

use std::mem::MaybeUninit;
use std::sync::Arc;

use bytemuck::Pod;

use crate::allocation::Allocation;
use crate::binding::BufferArgument;
use crate::data::{self, Data};
use crate::manifest::ParameterKind;
use crate::{ALLOCATION_ALIGN, BufferSlice, BufferSliceMut, Context, Result};

/// The most bytes of arguments that a kernel can take.
pub const MAX_ARGUMENT_BYTES: usize = 4000;

const MAX_BUFFERS: usize = MAX_ARGUMENT_BYTES / size_of::<[u64; 2]>();

/// The host's side: collects and checks the arguments of one launch, with no allocation.
pub struct Arguments<'a> {
    pub(crate) context: &'a Context,
    bytes: [MaybeUninit<u8>; MAX_ARGUMENT_BYTES],
    /// The bytes that were asked for. Those before it are initialised, if it is within the limit.
    len: usize,
    buffers: [MaybeUninit<BufferArgument<'a>>; MAX_BUFFERS],
    /// How many of them are initialised.
    buffer_count: usize,
    pub(crate) launch_sized_memory: u128,
}

impl<'a> Arguments<'a> {
    /// No arguments yet.
    #[inline]
    pub fn new(context: &'a Context) -> Self {
        let bytes = [const { MaybeUninit::uninit() }; MAX_ARGUMENT_BYTES];
        let buffers = [const { MaybeUninit::uninit() }; MAX_BUFFERS];
        Self { context, bytes, len: 0, buffers, buffer_count: 0, launch_sized_memory: 0 }
    }

    /// Adds a value.
    #[inline]
    pub fn value<T: Data>(&mut self, value: T) {
        data::refuse_destructor::<T>();
        self.push(data::bytes_of(std::slice::from_ref(&value)), align_of::<T>());
    }

    /// Adds a buffer that the kernel reads.
    #[inline]
    pub fn input<T: Data>(&mut self, name: &str, buffer: BufferSlice<'a, T>) -> Result<()> {
        self.buffer(name, buffer, false)
    }

    /// Adds a buffer that the kernel writes.
    #[inline]
    pub fn output<T: Data>(&mut self, name: &str, buffer: BufferSliceMut<'a, T>) -> Result<()> {
        self.buffer(name, buffer.into(), true)
    }

    #[inline]
    fn buffer<T: Data>(
        &mut self,
        name: &str,
        slice: BufferSlice<'a, T>,
        writes: bool,
    ) -> Result<()> {
        self.context.check_owns(slice.context(), || format!("argument `{name}`"))?;
        let range = [slice.address(), slice.len() as u64, slice.bytes()];
        self.bind(Some(slice.allocation), range, writes);
        Ok(())
    }

    #[inline]
    fn bind(
        &mut self,
        allocation: Option<&'a Arc<Allocation>>,
        [address, len, bytes]: [u64; 3],
        writes: bool,
    ) {
        self.value([address, len]);
        // With more, the arguments are too large, and the launch is refused.
        if let Some(slot) = self.buffers.get_mut(self.buffer_count) {
            let position = (self.len - size_of::<[u64; 2]>()) as u16;
            slot.write(BufferArgument { allocation, bytes, position, writes });
            self.buffer_count += 1;
        }
    }

    /// Adds `len` elements of workgroup memory.
    #[inline]
    pub fn workgroup_memory<T: Pod>(&mut self, len: usize) {
        const { assert!(align_of::<T>() <= 16, "memory sized at launch is aligned to 16 bytes") };
        let offset = self.launch_sized_memory.next_multiple_of(16);
        self.launch_sized_memory = offset + len as u128 * size_of::<T>() as u128;
        self.value([offset as u64, len as u64]);
    }

    /// Fills the place of an entry that the kernel will not read: an empty buffer, or a value of zeros.
    #[doc(hidden)]
    pub fn absent(&mut self, kind: ParameterKind, size: usize, align: usize) {
        if kind != ParameterKind::Value {
            // Kernels count on even an empty buffer to have an address.
            return self.bind(None, [ALLOCATION_ALIGN as u64, 0, 0], kind == ParameterKind::Output);
        }
        self.push(&[], align);
        (0..size).for_each(|_| self.value(0u8));
    }

    #[inline]
    fn push(&mut self, bytes: &[u8], align: usize) {
        let (padding, start) = (self.len, self.len.next_multiple_of(align));
        self.len = start + bytes.len();
        if self.len <= MAX_ARGUMENT_BYTES {
            self.bytes[padding..start].fill(MaybeUninit::new(0));
            self.bytes[start..self.len].write_copy_of_slice(bytes);
        }
    }

    pub(crate) fn buffers(&self) -> &[BufferArgument<'a>] {
        // SAFETY: `buffer` wrote each of these.
        unsafe { self.buffers[..self.buffer_count].assume_init_ref() }
    }

    /// The buffers that the kernel may write, or none if the arguments are too large.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = BufferSlice<'a, u8>> {
        let block = self.bytes("").ok();
        self.buffers().iter().filter(|it| it.writes).filter_map(move |it| {
            Some(BufferSlice::of_bytes(it.allocation?, it.address(block?), it.bytes))
        })
    }

    pub(crate) fn bytes(&self, kernel: &str) -> Result<&[u8]> {
        let what = || format!("the size in bytes of the arguments of `{kernel}`");
        self.context.info().check_limit(self.len as u128, MAX_ARGUMENT_BYTES as u64, what)?;
        // SAFETY: `len` is within the limit, so `push` wrote every byte before it.
        Ok(unsafe { self.bytes[..self.len].assume_init_ref() })
    }
}

/// The kernel's side: takes the arguments back out, in order.
#[derive(Clone)]
pub struct ArgumentReader {
    start: *const u8,
    offset: usize,
}

impl ArgumentReader {
    /// Reads from the block at `start`, which need not be aligned.
    #[inline]
    pub fn new(start: *const u8) -> Self {
        Self { start, offset: 0 }
    }

    /// Passes over an entry, whose element has this size and alignment.
    #[doc(hidden)]
    #[inline]
    pub fn skip(&mut self, kind: ParameterKind, size: usize, align: usize) {
        let (size, align) =
            if matches!(kind, ParameterKind::Value) { (size, align) } else { (16, 8) };
        self.offset = self.offset.next_multiple_of(align) + size;
    }

    /// The next argument.
    ///
    /// # Safety
    /// The next argument is a `T`.
    #[inline]
    pub unsafe fn value<T: Data>(&mut self) -> T {
        let offset = self.offset.next_multiple_of(align_of::<T>());
        self.offset = offset + size_of::<T>();
        // SAFETY: the caller's promise.
        unsafe { self.start.add(offset).cast::<T>().read_unaligned() }
    }

    /// The next argument, as the address and length of a buffer.
    ///
    /// # Safety
    /// The next argument is a buffer of `T`.
    #[inline]
    pub unsafe fn buffer<T: Data>(&mut self) -> (*mut T, usize) {
        let offset = self.offset.next_multiple_of(align_of::<u64>());
        self.offset = offset + 8;
        // SAFETY: the caller's promise. Read as a pointer, the address stays one to the optimiser.
        unsafe {
            let address = self.start.add(offset).cast::<*mut T>().read_unaligned();
            (address, self.value::<u64>() as usize)
        }
    }
}
