//! The waits that the runtime puts between queues, as a driver that only keeps a log sees them.
//! Real devices cannot show that a wait is missing, or needless, on every run.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use khal::{Buffer, Context, Cpu, DeviceInfo, DeviceKind, Grid, HostDevice, Result};
use khal_runtime::{Driver, Handle, Launch};

use crate::buffers::add;

struct Logger {
    info: DeviceInfo,
    number: usize,
    queues: Arc<AtomicUsize>,
    log: Arc<Mutex<Vec<String>>>,
}

impl Logger {
    fn note(&self, what: &str) -> Result<()> {
        self.log.lock().unwrap().push(format!("{} {what}", self.number));
        Ok(())
    }
}

// SAFETY: it runs nothing, and leaves what is read as it was.
unsafe impl Driver for Logger {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, _: u64) -> Result<u64> {
        Ok(256)
    }

    unsafe fn free(&self, _: u64, _: u64) {
        self.note("frees").unwrap();
    }

    unsafe fn write(&self, _: u64, _: &[u8]) -> Result<()> {
        self.note("writes")
    }

    unsafe fn read(&self, _: u64, _: &mut [u8]) -> Result<()> {
        self.note("reads")
    }

    unsafe fn copy(&self, _: u64, _: u64, _: u64) -> Result<()> {
        self.note("copies")
    }

    unsafe fn fill(&self, _: u64, _: u64, _: u32) -> Result<()> {
        self.note("fills")
    }

    unsafe fn launch(&self, _: &Launch<'_>) -> Result<()> {
        self.note("launches")
    }

    fn resident_workgroups(&self, _: &Launch<'_>) -> Result<u32> {
        Ok(1)
    }

    fn synchronize(&self) -> Result<()> {
        self.note("finishes")
    }

    fn timestamp(&self) -> Result<Handle> {
        Ok(Box::new(()))
    }

    fn elapsed(&self, _: &Handle, _: &Handle) -> Result<Duration> {
        Ok(Duration::ZERO)
    }

    fn open_queue(&self) -> Result<Option<Box<dyn Driver>>> {
        let (info, queues, log) = (self.info.clone(), self.queues.clone(), self.log.clone());
        Ok(Some(Box::new(Self { info, number: queues.fetch_add(1, Relaxed), queues, log })))
    }

    fn mark(&self) -> Result<Handle> {
        Ok(Box::new(self.number))
    }

    fn continue_after(&self, mark: &Handle) -> Result<()> {
        self.note(&format!("follows {}", mark.downcast_ref::<usize>().unwrap()))
    }
}

pub fn only_conflicts_wait() -> Result<()> {
    let info = DeviceInfo::new("logger", 0, String::new(), DeviceKind::Emulated);
    let log = Arc::new(Mutex::new(Vec::new()));
    let driver = Logger { info, number: 0, queues: Arc::new(1.into()), log: log.clone() };
    let zero = HostDevice::<Cpu>::with_context(Context::new(driver));
    let (one, two) = (zero.queue(1)?, zero.queue(2)?);
    let since = || std::mem::take(&mut *log.lock().unwrap()).join(", ");
    let launch = |queue: &HostDevice<Cpu>, input: &Buffer<u32>, output: &mut Buffer<u32>| {
        add::<u32>::launch(queue, Grid::workgroups(1), input, 0, output)
    };

    let (mut table, mut a, mut b) = (zero.upload(&[1])?, one.zeros(1)?, two.zeros(1)?);
    assert_eq!(since(), "0 writes, 1 fills, 2 fills");
    for _ in 0..2 {
        launch(&one, &table, &mut a)?;
        launch(&two, &table, &mut b)?;
    }
    let readers = "1 follows 0, 1 launches, 2 follows 0, 2 launches, 1 launches, 2 launches";
    assert_eq!(since(), readers);
    table.fill(2)?;
    assert_eq!(since(), "0 follows 1, 0 follows 2, 0 fills", "a writer follows every reader");

    // An event that covers the last write is enough, whatever came after it.
    let event = one.event()?;
    let mut later = one.zeros::<u32>(1)?;
    two.wait_for(&event)?;
    b.copy_from(&a)?;
    assert_eq!(since(), "1 fills, 2 follows 1, 2 copies");
    b.copy_from(&later)?;
    assert_eq!(since(), "2 follows 1, 2 copies");
    b.to_vec()?;
    b.to_vec()?;
    assert_eq!(since(), "2 reads, 1 finishes, 0 finishes, 2 finishes, 2 reads, 2 finishes");

    a.fill(3)?;
    assert_eq!(since(), "1 fills", "the host has waited for the reader");

    let recording = two.record(|| launch(&two, &a, &mut later))?;
    a.fill(3)?;
    recording.replay()?;
    drop(later);
    assert_eq!(since(), "1 fills, 2 follows 1, 2 launches");
    drop(recording);
    assert_eq!(since(), "1 follows 2, 1 frees", "a free follows every use");

    add::<u32>::launch(&zero, Grid::workgroups(1), &table, 0, &mut a)?;
    assert_eq!(since(), "0 follows 1, 0 follows 2, 0 launches");
    let count = two.zeros(3)?;
    add::<u32>::launch(&zero, Grid::indirect(&count), &table, 0, &mut a)?;
    assert_eq!(since(), "2 fills, 0 follows 2, 0 reads, 0 launches", "a grid is a use");
    Ok(())
}
