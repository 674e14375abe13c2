//! Runs the split code that the build linked into the program.

use std::any::TypeId;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use khal_runtime::fork::ShortMutex;
use khal_runtime::manifest::Shader;
use khal_runtime::{Error, Fault, KernelInfo, Launch, Result, embedded};

use super::threads::Threads;
use super::trials::{LEGS, Trials, Turn};
use super::{lock, memory, scratch};
use crate::abi::{self, Entry, Frame, STOPPED, Table, WIDTHS};

/// One kernel's split code, at one vector width.
#[derive(Clone)]
pub struct Code {
    pub shader: &'static Shader,
    pub lanes: u32,
    table: &'static Table,
    entry: Entry,
    scalar: Option<(Entry, Arc<ShortMutex<Trials>>)>,
}

/// Finds each kernel's split code, and caches the result.
pub struct Library {
    /// The widths that may run.
    widths: Vec<u32>,
    /// Whether scalar code may run too.
    allows_scalar: bool,
    known: ShortMutex<HashMap<TypeId, Result<Code, String>>>,
}

impl Library {
    /// Uses vectors of `lanes` lanes, or else the widest that this processor has.
    pub fn new(lanes: Option<u32>) -> Result<Self> {
        let lanes = lanes.map_or_else(abi::lanes_from_environment, |lanes| Ok(Some(lanes)));
        let mut widths: Vec<u32> =
            WIDTHS.into_iter().filter(|&lanes| abi::host_has(lanes)).collect();
        let lanes = lanes.map_err(Error::Invalid)?;
        let allows_scalar = lanes.is_none() && (abi::host_has(8) || !cfg!(target_arch = "x86_64"));
        match lanes {
            Some(lanes) if widths.contains(&lanes) => widths = vec![lanes],
            Some(lanes) => {
                return Err(Error::Invalid(format!(
                    "this processor cannot run vectors of {lanes} lanes, only of {widths:?}"
                )));
            }
            None => {}
        }
        Ok(Self { widths, allows_scalar, known: ShortMutex::default() })
    }

    /// The code of `kernel`, or why it has none.
    pub fn find(&self, kernel: &KernelInfo) -> Result<Code, String> {
        if let Some(found) = self.known.lock().get(&kernel.type_id) {
            return found.clone();
        }
        // The lock and the search each hold off `fork`, and those guards must not nest.
        let found = self.search(kernel);
        self.known.lock().entry(kernel.type_id).or_insert(found).clone()
    }

    fn search(&self, kernel: &KernelInfo) -> Result<Code, String> {
        let (shader, address) = match embedded::shaders(kernel, abi::TARGET) {
            Ok(shaders) => shaders[shaders.len() - 1],
            Err(Error::NoDeviceCode { reason, .. }) => {
                return Err(match reason.strip_prefix("it did not compile\n") {
                    Some(message) => {
                        message.split("\n  help:").next().unwrap_or(message).to_owned()
                    }
                    None => format!("it has no split code: {reason}"),
                });
            }
            Err(error) => return Err(error.to_string()),
        };
        if address.len() != size_of::<&Table>() {
            return Err("its object file was not linked into the program".to_owned());
        }
        // SAFETY: the code of a linked object is the address of its symbol, which is a `Table`.
        let table = unsafe { address.as_ptr().cast::<&'static Table>().read_unaligned() };
        let versions =
            WIDTHS.into_iter().zip(table.entries).filter(|(lanes, _)| self.widths.contains(lanes));
        let scalar = || table.scalar.filter(|_| self.allows_scalar).map(|it| (it, Arc::default()));
        let mut versions = versions.filter_map(|(lanes, entry)| {
            Some(Code { shader, lanes, table, entry: entry?, scalar: scalar() })
        });
        let reason =
            || format!("it was not compiled for vectors of any of {:?} lanes", self.widths);
        versions.next_back().ok_or_else(reason)
    }
}

/// Runs a launch to its end, or to its first panic.
pub fn run(threads: &Threads, launch: &Launch<'_>, code: Code) -> Result<()> {
    let total: u64 = launch.workgroup_count.iter().map(|&count| u64::from(count)).product();
    let [_, _, bytes] = layout(launch, code.table);
    let mut workers = total.min(threads.count() as u64);
    if bytes > scratch::KEPT_BYTES {
        let fitting = memory::available().map_or(workers, |available| available / 2 / bytes as u64);
        workers = workers.min(fitting.max(1));
    }
    let (next, stop, error) = (AtomicU64::new(0), AtomicBool::new(false), Mutex::new(None));
    let grid =
        Grid { launch, code, total, batch: (total / (workers * 16)).clamp(1, 1024), next, stop };
    let work = || {
        if let Err(cause) = scratch::with(bytes, |memory| grid.work(memory)) {
            lock(&error).get_or_insert(cause);
            grid.stop.store(true, Ordering::Relaxed);
        }
    };
    threads.share(workers as usize, &work)?;
    lock(&error).take().map_or(Ok(()), Err)
}

/// Offsets in a thread's block of memory: of the spill slots, of the arguments, and of the end.
fn layout(launch: &Launch<'_>, table: &Table) -> [usize; 3] {
    let slots = (table.memory_bytes + u64::from(launch.launch_sized_memory)).next_multiple_of(64);
    let arguments = (slots + table.slot_bytes) as usize;
    [slots as usize, arguments, arguments + launch.arguments.len()]
}

struct Grid<'a> {
    launch: &'a Launch<'a>,
    code: Code,
    total: u64,
    /// Workgroups that a thread claims at a time.
    batch: u64,
    next: AtomicU64,
    stop: AtomicBool,
}

impl Grid<'_> {
    /// `memory` has the size that [`layout`] gives.
    fn work(&self, memory: *mut u8) -> Result<()> {
        let (table, count) = (self.code.table, self.launch.workgroup_count);
        let ([slots_at, arguments_at, _], bytes) =
            (layout(self.launch, table), self.launch.arguments);
        let [slots, arguments] = [slots_at, arguments_at].map(|at| memory.wrapping_add(at));
        // SAFETY: the layout has room for them. The copy is aligned, which the launch's own need not be.
        unsafe { arguments.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        let [width, height, _] = count.map(u64::from);
        let mut frame = Frame {
            id: [0; 3],
            count,
            site: 0,
            lane: 0,
            values: [0; 4],
            stop: &raw const self.stop,
        };
        // Claims `batch` workgroups and runs them. It gives nothing once this thread is done.
        let mut run = |entry: Entry, batch: u64| -> Result<Option<()>> {
            let first = self.next.fetch_add(batch, Ordering::Relaxed);
            if first >= self.total {
                return Ok(None);
            }
            let mut id = [first % width, first / width % height, first / (width * height)]
                .map(|at| at as u32);
            for _ in first..self.total.min(first + batch) {
                if self.stop.load(Ordering::Relaxed) {
                    return Ok(None);
                }
                frame.id = id;
                // SAFETY: this processor has the entry's instructions, the arguments are the kernel's,
                // and both blocks have the sizes that the table asks for.
                if unsafe { entry(arguments, &raw mut frame, memory, slots) } != 0 {
                    return self.fault(&frame).map(|()| None);
                }
                id = match id {
                    [x, y, z] if x + 1 < count[0] => [x + 1, y, z],
                    [_, y, z] if y + 1 < count[1] => [0, y + 1, z],
                    [_, _, z] => [0, 0, z + 1],
                };
            }
            Ok(Some(()))
        };
        while self.take_turn(&mut run)?.is_some() {}
        Ok(())
    }

    /// Has `run` take a batch of workgroups, or those of a trial.
    fn take_turn(
        &self,
        run: &mut impl FnMut(Entry, u64) -> Result<Option<()>>,
    ) -> Result<Option<()>> {
        let Some((scalar, trials)) = &self.code.scalar else {
            return run(self.code.entry, self.batch);
        };
        let version = |is_scalar| if is_scalar { *scalar } else { self.code.entry };
        let left = self.total.saturating_sub(self.next.load(Ordering::Relaxed));
        let turn = trials.lock().turn(self.batch, left);
        let leg = match turn {
            Turn::Batch(is_scalar) => return run(version(is_scalar), self.batch),
            Turn::Trial(leg) => leg,
        };
        let mut times = [Duration::ZERO; LEGS.len()];
        for (time, is_scalar) in times.iter_mut().zip(LEGS) {
            let began = Instant::now();
            let Some(()) = run(version(is_scalar), leg)? else { return Ok(None) };
            *time = began.elapsed();
        }
        trials.lock().learn(times, self.total);
        Ok(Some(()))
    }

    fn fault(&self, frame: &Frame) -> Result<()> {
        if frame.site == STOPPED {
            return Ok(());
        }
        let values = frame.values.map(u64::to_le_bytes);
        let site = self.code.shader.fault_site(frame.site, Some(values.as_flattened()));
        Err(Error::Fault(Box::new(Fault::new(self.launch.kernel.name, site, frame.id, frame.lane))))
    }
}
