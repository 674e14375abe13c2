//! Long transfers of ordinary slices, through pinned memory.
//!
//! One thread copies memory several times more slowly than the bus does. So a few threads fill or empty
//! one chunk, while the device copies another. Only the calling thread calls the driver, since during
//! an exit no other may.

use std::sync::Mutex;
use std::thread;

use crate::{Driver, Handle, PinnedMemory, Result};

const CHUNK_BYTES: usize = 16 << 20;
const MAX_THREADS: usize = 6;

/// One queue's two chunks, which its first long transfer allocates.
#[derive(Default)]
pub struct Staging(Mutex<Vec<PinnedMemory>>);

impl Staging {
    /// Runs `transfer` if `bytes` are many, and the chunks are free and can be had.
    fn with(
        &self,
        driver: &dyn Driver,
        bytes: usize,
        transfer: impl FnOnce(&[PinnedMemory]) -> Result<()>,
    ) -> Option<Result<()>> {
        (bytes >= 2 * CHUNK_BYTES && driver.is_pinned_memory_faster()).then_some(())?;
        let mut chunks = self.0.try_lock().ok()?;
        while chunks.len() < 2 {
            chunks.push(driver.allocate_pinned(CHUNK_BYTES as u64).ok()??);
        }
        Some(transfer(&chunks))
    }

    /// # Safety
    /// As for [`Driver::write`].
    pub unsafe fn write(&self, driver: &dyn Driver, address: u64, data: &[u8]) -> Result<()> {
        let transfer = |chunks: &[PinnedMemory]| {
            let mut earlier: Option<Handle> = None;
            for (index, part) in data.chunks(CHUNK_BYTES).enumerate() {
                let (chunk, to) = (&chunks[index % 2], address + (index * CHUNK_BYTES) as u64);
                // SAFETY: the last copy from this chunk has been waited for, and the caller's promise.
                unsafe {
                    copy(
                        driver,
                        part,
                        std::slice::from_raw_parts_mut(chunk.pointer.0.as_ptr(), part.len()),
                    )?;
                    driver.copy(chunk.address, to, part.len() as u64)?;
                }
                earlier.replace(driver.mark()?).map(|mark| driver.wait_until(&mark)).transpose()?;
            }
            earlier.map_or(Ok(()), |mark| driver.wait_until(&mark))
        };
        // SAFETY: the caller's promise.
        self.with(driver, data.len(), transfer)
            .unwrap_or_else(|| unsafe { driver.write(address, data) })
    }

    /// # Safety
    /// As for [`Driver::read`].
    pub unsafe fn read(&self, driver: &dyn Driver, address: u64, data: &mut [u8]) -> Result<()> {
        let bytes = data.len();
        let transfer = |chunks: &[PinnedMemory]| {
            let collect = |(mark, chunk, part): (Handle, &PinnedMemory, &mut [u8])| {
                driver.wait_until(&mark)?;
                // SAFETY: the copy to this chunk has finished, and the next is not yet queued.
                copy(
                    driver,
                    unsafe { std::slice::from_raw_parts(chunk.pointer.0.as_ptr(), part.len()) },
                    part,
                )
            };
            let mut earlier = None;
            for (index, part) in data.chunks_mut(CHUNK_BYTES).enumerate() {
                let (chunk, from) = (&chunks[index % 2], address + (index * CHUNK_BYTES) as u64);
                // SAFETY: this chunk has been emptied, and the caller's promise.
                unsafe { driver.copy(from, chunk.address, part.len() as u64)? };
                earlier.replace((driver.mark()?, chunk, part)).map(collect).transpose()?;
            }
            earlier.map_or(Ok(()), collect)
        };
        // SAFETY: the caller's promise.
        self.with(driver, bytes, transfer).unwrap_or_else(|| unsafe { driver.read(address, data) })
    }
}

/// Copies with several threads. If one cannot be started, the others do its share.
fn copy(driver: &dyn Driver, from: &[u8], to: &mut [u8]) -> Result<()> {
    const PIECE_BYTES: usize = 1 << 20;
    static THREADS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
    });
    let pieces = Mutex::new(from.chunks(PIECE_BYTES).zip(to.chunks_mut(PIECE_BYTES)));
    let work = || {
        std::iter::from_fn(|| crate::lock(&pieces).next())
            .for_each(|(from, to)| to.copy_from_slice(from));
    };
    driver.keep_mapped(&mut || {
        thread::scope(|scope| {
            (1..*THREADS).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
            work();
        })
    })
}
