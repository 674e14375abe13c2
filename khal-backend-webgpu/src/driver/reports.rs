//! What launches leave on the device for the host: faults, printed messages and refused grids.

use std::sync::Arc;

use bytemuck::pod_read_unaligned;
use khal_core::feature::PRINT_LOG;
use khal_core::log;
use khal_core::status::Details;
use khal_runtime::manifest::Shader;
use khal_runtime::{DeviceInfo, Error, Fault, Result};

use super::batch::{Batch, Count};
use super::encoder::Step;
use super::guard::{Guard, Limit, Refusal};
use super::outcomes::Errors;
use super::range::Range;

/// Those of one queue number.
pub struct Reports {
    /// The details, and then the log.
    status: Range,
    guard: Option<Guard>,
    /// A report that is on its way keeps a snapshot of these.
    programs: Arc<Programs>,
    pub errors: Errors,
    /// Whether a launch since the last [`collect`](Self::collect) can have left anything.
    pub may_have_news: bool,
    may_have_printed: bool,
}

/// What explains a report.
#[derive(Clone, Default)]
struct Programs {
    shaders: Vec<&'static Shader>,
    limits: Vec<Limit>,
}

impl Reports {
    pub fn new(batch: &Batch, errors: Errors) -> Result<Self> {
        let status = batch.scratch((log::OFFSET + 4 * log::WORDS) as u64)?;
        let (guard, programs, may_have_news, may_have_printed) = Default::default();
        Ok(Self { status, guard, programs, errors, may_have_news, may_have_printed })
    }

    pub fn add(&mut self, shader: &'static Shader) {
        if !self.programs.shaders.iter().any(|&known| std::ptr::eq(known, shader)) {
            Arc::make_mut(&mut self.programs).shaders.push(shader);
        }
    }

    /// The status binding for a launch of `shader`.
    pub fn status_for(&mut self, shader: &Shader) -> Range {
        self.may_have_news = true;
        self.may_have_printed |= shader.requires(PRINT_LOG);
        self.status.clone()
    }

    /// [`Guard::check`].
    pub fn check_grid(&mut self, batch: &mut Batch, grid: &Range, limit: Limit) -> Result<Count> {
        let limits = &mut Arc::make_mut(&mut self.programs).limits;
        let known =
            limits.iter().position(|it| (it.kernel, it.total) == (limit.kernel, limit.total));
        let index = known.unwrap_or_else(|| {
            limits.push(limit);
            limits.len() - 1
        });
        let guard = match &mut self.guard {
            Some(guard) => guard,
            none => none.insert(Guard::new(&batch.device)?),
        };
        self.may_have_news = true;
        Ok(guard.check(batch, grid, limit, index))
    }

    /// Moves the reports so far to the device's outcomes, and submits the batch.
    pub fn collect(&mut self, batch: &mut Batch) -> Result<()> {
        let details = self.status.part(0, log::OFFSET as u64);
        let refusal = self.guard.as_ref().map(Guard::refusal);
        let status = if self.may_have_printed { &self.status } else { &details };
        let (length, info) = (status.bytes as usize, batch.device.info.clone());
        let ranges = Vec::from_iter([status.clone()].into_iter().chain(refusal.clone()));
        let clears = [details].into_iter().chain(refusal).map(Step::Clear);
        let (readback, programs) = (batch.read(&ranges, clears)?, self.programs.clone());
        (self.may_have_news, self.may_have_printed) = (false, false);
        let explain =
            move |bytes: &[u8]| programs.explain(&bytes[..length], &bytes[length..], &info);
        // It fails only on a lost device, which the wait reports.
        let outcome = async { readback.finish(explain).await.unwrap_or(Ok(())) };
        batch.device.outcomes.push(Some(&self.errors), outcome);
        Ok(())
    }
}

impl Programs {
    /// Prints the log in `status`, and gives the errors of that and of `refusal`, which may be empty.
    fn explain(&self, status: &[u8], refusal: &[u8], device: &DeviceInfo) -> Result<()> {
        let details: Details = pod_read_unaligned(&status[..size_of::<Details>()]);
        let log = status[log::OFFSET..].chunks_exact(4).take(details.log_words as usize);
        let log = Vec::from_iter(log.map(pod_read_unaligned::<u32>));
        khal_runtime::print_log(&log, details.lost_messages, &self.shaders);

        let [number, count @ ..] =
            bytemuck::try_pod_read_unaligned::<Refusal>(refusal).unwrap_or_default();
        let limit = number.checked_sub(1).map(|index| self.limits[index as usize]);
        let refusal = limit.map_or(Ok(()), |limit| limit.check(count, device));
        Error::combine([Fault::check_details(&details, &self.shaders), refusal])
    }
}
