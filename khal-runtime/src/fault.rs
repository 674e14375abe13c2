//! A panic in a kernel, as the host sees it.

use std::fmt;

use khal_core::status::{Details, Status};

use crate::manifest::{FaultSite, Shader};
use crate::{Error, Result};

/// A panic in a kernel. What the launch wrote is unspecified.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// The kernel's path, with its generic arguments.
    pub kernel: String,
    /// The source file of the panic.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// Its column.
    pub column: u32,
    /// The panic's message. In compiled code, `{}` stands for a value that the lane could not send.
    pub message: String,
    /// The position of the lane's workgroup in the grid.
    pub workgroup: [u32; 3],
    /// The lane's number within its workgroup.
    pub lane: u32,
    /// The faults of later launches that the same wait found.
    pub later: Vec<Fault>,
    /// How many more launches faulted than the device had room to record.
    pub unrecorded: u32,
}

impl Fault {
    /// A panic of one lane at `site`.
    pub fn new(kernel: &str, site: FaultSite, workgroup: [u32; 3], lane: u32) -> Self {
        let FaultSite { file, line, column, message } = site;
        let (kernel, later) = (kernel.to_owned(), Vec::new());
        Self { kernel, file, line, column, message, workgroup, lane, later, unrecorded: 0 }
    }

    /// One error for all of `faults`, which are in the order of their launches.
    pub fn combine(faults: Vec<Self>, unrecorded: u32) -> Result<()> {
        let mut faults = faults.into_iter();
        let Some(first) = faults.next() else { return Ok(()) };
        Err(Error::Fault(Box::new(Self { later: faults.collect(), unrecorded, ..first })))
    }

    pub(crate) fn followed_by(mut self, mut next: Self) -> Self {
        let rest = std::mem::take(&mut next.later);
        self.unrecorded = self.unrecorded.saturating_add(std::mem::take(&mut next.unrecorded));
        self.later.extend([next].into_iter().chain(rest));
        self
    }

    /// The error for what `shaders` recorded in a device's status block, if they recorded anything.
    pub fn check_status(status: &Status, shaders: &[&Shader]) -> Result<()> {
        Self::check(status, &[], shaders)
    }

    /// The same for a block with details.
    #[doc(hidden)]
    pub fn check_details(details: &Details, shaders: &[&Shader]) -> Result<()> {
        Self::check(&details.status, &details.values, shaders)
    }

    fn check(status: &Status, values: &[[u32; 8]], shaders: &[&Shader]) -> Result<()> {
        let recorded = status.records.len().min(status.fault_count as usize);
        let faults = status.records[..recorded].iter().enumerate().map(|(index, record)| {
            let id = u64::from(record.shader[1]) << 32 | u64::from(record.shader[0]);
            let shader = shaders.iter().find(|shader| shader.id == id);
            let values = values.get(index).map(bytemuck::bytes_of);
            let site = shader.map(|shader| shader.fault_site(record.site, values));
            let kernel = shader.map_or("an unknown kernel", |shader| &shader.kernel);
            Self::new(kernel, site.unwrap_or_default(), record.workgroup, record.lane)
        });
        Self::combine(faults.collect(), status.fault_count - recorded as u32)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, file, line, column, message, workgroup, lane, .. } = self;
        write!(f, "kernel `{kernel}` panicked at {file}:{line}:{column} ")?;
        write!(f, "in lane {lane} of workgroup {workgroup:?}: {message}")?;
        for fault in &self.later {
            write!(f, "\nthen {fault}")?;
        }
        if self.unrecorded > 0 {
            write!(f, "\nthen {} more launches panicked", self.unrecorded)?;
        }
        Ok(())
    }
}

impl std::error::Error for Fault {}
