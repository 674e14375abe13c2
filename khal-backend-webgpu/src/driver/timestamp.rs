//! Readings of the device's clock, or of the host's where the device has no timestamp queries.

use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use khal_runtime::Result;
use wgpu::BufferUsages;

use super::batch::Batch;
use super::encoder::Step;
use super::range::Range;

const QUERIES: u32 = 256;

/// The time since some origin, once a wait has brought it to the host.
pub type Reading = Arc<OnceLock<Duration>>;

#[derive(Default)]
pub struct Clock {
    queries: Option<(wgpu::QuerySet, Range)>,
    /// One for each query that has been written since the last [`collect`](Self::collect).
    unread: Vec<Reading>,
}

impl Clock {
    pub fn read(&mut self, batch: &mut Batch) -> Result<Reading> {
        let has_queries = batch.device.features.contains(wgpu::Features::TIMESTAMP_QUERY);
        if !has_queries || batch.device.identity.skips_empty_passes {
            static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
            batch.submit()?;
            batch.device.wait()?;
            return Ok(Arc::new(ORIGIN.elapsed().into()));
        }
        let device = &batch.device;
        let (set, _) = match &mut self.queries {
            Some(queries) => queries,
            none => {
                let ty = wgpu::QueryType::Timestamp;
                let descriptor =
                    wgpu::QuerySetDescriptor { label: Some("khal"), ty, count: QUERIES };
                let set =
                    device.create("start a timer", || device.raw.create_query_set(&descriptor))?;
                let usages = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
                none.insert((
                    set,
                    Range::whole(device.create_buffer(8 * u64::from(QUERIES), usages)?),
                ))
            }
        };
        batch.push(Step::Timestamp(set.clone(), self.unread.len() as u32));
        let reading = self.unread.push_mut(Reading::default()).clone();
        if self.unread.len() == QUERIES as usize {
            self.collect(batch)?;
        }
        Ok(reading)
    }

    /// Has the next wait fill in the readings so far.
    pub fn collect(&mut self, batch: &mut Batch) -> Result<()> {
        let Some((set, resolved)) = self.queries.as_ref().filter(|_| !self.unread.is_empty())
        else {
            return Ok(());
        };
        let readings = std::mem::take(&mut self.unread);
        batch.push(Step::Resolve(set.clone(), readings.len() as u32, resolved.buffer.clone()));
        let readback = batch.read(&[resolved.part(0, 8 * readings.len() as u64)], [])?;
        // In units of 2^-32 nanoseconds, since an `f64` has too few digits for a clock's count.
        let period = (f64::from(batch.device.queue.get_timestamp_period()) * 2f64.powi(32)) as u128;
        let fill = move |bytes: &[u8]| {
            for (reading, &ticks) in readings.iter().zip(bytes.as_chunks().0) {
                let nanoseconds = (u128::from(u64::from_le_bytes(ticks)) * period) >> 32;
                reading.get_or_init(|| Duration::from_nanos_u128(nanoseconds));
            }
        };
        // It fails only on a lost device, which the wait reports.
        batch.device.outcomes.push(None, async { readback.finish(fill).await.or(Ok(())) });
        Ok(())
    }
}
