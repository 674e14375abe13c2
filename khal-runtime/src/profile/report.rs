//! A profile's results, as a table and as a trace.

use std::any::TypeId;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use crate::KernelInfo;

/// The most launches in a trace. The table counts them all.
const MAX_SPANS: usize = 1_000_000;

/// The device time of each kernel, from [`Context::profile`](crate::Context::profile). It displays as a
/// table.
#[derive(Clone, Debug)]
pub struct Profile {
    device: String,
    kernels: HashMap<TypeId, KernelTime>,
    spans: Vec<Span>,
}

/// One kernel's share of a [`Profile`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct KernelTime {
    /// Its path, with its generic arguments.
    pub name: &'static str,
    /// How often it was launched.
    pub calls: u64,
    /// How many of those launches ran its specialised variant, with 32-bit indices and fewer checks.
    pub specialized: u64,
    /// The device time of all those launches.
    pub time: Duration,
}

/// One launch.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(khal_device, allow(dead_code))]
struct Span {
    name: &'static str,
    queue: usize,
    start: Duration,
    time: Duration,
}

impl Profile {
    pub(super) fn new(device: String) -> Self {
        Self { device, kernels: HashMap::new(), spans: Vec::new() }
    }

    pub(super) fn add(
        &mut self,
        kernel: &KernelInfo,
        is_specialized: bool,
        queue: usize,
        start: Duration,
        time: Duration,
    ) {
        let name = kernel.name;
        let new = KernelTime { name, calls: 0, specialized: 0, time: Duration::ZERO };
        let total = self.kernels.entry(kernel.type_id).or_insert(new);
        (total.calls, total.time) = (total.calls + 1, total.time + time);
        total.specialized += u64::from(is_specialized);
        if self.spans.len() < MAX_SPANS {
            self.spans.push(Span { name, queue, start, time });
        }
    }

    /// Leaves it empty, and returns what it had.
    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.device.clone()))
    }

    /// The kernels that ran, the one with the most time first.
    pub fn kernels(&self) -> Vec<KernelTime> {
        let mut kernels: Vec<_> = self.kernels.values().copied().collect();
        kernels.sort_by_key(|kernel| (Reverse(kernel.time), kernel.name));
        kernels
    }

    /// The first million launches as JSON in Chrome's trace format, which Perfetto opens. Each queue is
    /// a thread.
    pub fn trace(&self) -> String {
        cfg_select! {
            khal_device => { String::new() }
            _ => {
                use serde_json::json;
                let label = |what: &str, queue: usize, name: &str| {
                    json!({"ph": "M", "name": what, "pid": 1, "tid": queue + 1, "args": {"name": name}})
                };
                let queues: std::collections::BTreeSet<_> = self.spans.iter().map(|it| it.queue).collect();
                let threads = queues.into_iter().map(|it| label("thread_name", it, &format!("queue {it}")));
                let launches = self.spans.iter().map(|span| {
                    let [start, time] = [span.start, span.time].map(|it| it.as_nanos() as f64 / 1e3);
                    json!({"ph": "X", "name": span.name, "pid": 1, "tid": span.queue + 1, "ts": start, "dur": time})
                });
                let events = [label("process_name", 0, &self.device)].into_iter().chain(threads).chain(launches);
                let lines: Vec<String> = events.map(|event| event.to_string()).collect();
                format!("{{\"traceEvents\": [\n{}\n]}}\n", lines.join(",\n"))
            }
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels = self.kernels();
        let total: f64 = kernels.iter().map(|kernel| kernel.time.as_secs_f64()).sum();
        write!(
            f,
            "    calls  specialised    total ms     each µs   share  kernel on {}",
            self.device
        )?;
        for KernelTime { name, calls, specialized, time } in kernels {
            let seconds = time.as_secs_f64();
            let (all, each) = (seconds * 1e3, seconds * 1e6 / calls as f64);
            let share = 100.0 * seconds / total.max(f64::MIN_POSITIVE);
            write!(f, "\n{calls:9} {specialized:12} {all:11.3} {each:11.1} {share:6.1}%  {name}")?;
        }
        Ok(())
    }
}
