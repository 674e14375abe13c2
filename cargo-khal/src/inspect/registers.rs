//! A lane's registers and stack frame, from ptxas. PTX itself has unlimited virtual registers.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::run_tool;

pub const PROCESSOR: &str = "sm_90";

#[derive(Debug, PartialEq)]
pub struct Usage {
    pub registers: u32,
    /// In bytes, with the spilled registers.
    pub stack_frame: u32,
    /// The bytes of all the stores that spill a register.
    pub spill_stores: u32,
    pub spill_loads: u32,
}

impl Usage {
    pub fn of(ptx: &Path) -> Result<Self> {
        let mut ptxas = Command::new("ptxas");
        ptxas.args(["-v", "-arch", PROCESSOR, "-o"]).arg(ptx.with_extension("cubin")).arg(ptx);
        let text = run_tool(&mut ptxas)?;
        Self::parse(&text).with_context(|| format!("ptxas printed something new: {text}"))
    }

    fn parse(text: &str) -> Option<Self> {
        let before = |words| text.split_once(words)?.0.split_whitespace().next_back()?.parse().ok();
        Some(Self {
            registers: before(" registers")?,
            stack_frame: before(" bytes stack frame")?,
            spill_stores: before(" bytes spill stores")?,
            spill_loads: before(" bytes spill loads")?,
        })
    }

    /// Why a kernel with `lanes` in a workgroup keeps data in local memory, if it does.
    pub fn cause(&self, lanes: u32) -> Option<String> {
        let Self { registers, stack_frame, spill_stores, .. } = self;
        if *spill_stores == 0 {
            let cause = "such as an array that is indexed at run time";
            return (*stack_frame > 0)
                .then(|| format!("keeps {stack_frame} bytes of locals in memory, {cause}"));
        }
        let limit = match registers {
            255.. => "the most that a lane can have".to_owned(),
            _ => format!("its share with {lanes} lanes in a workgroup"),
        };
        Some(format!(
            "spills {spill_stores} bytes, as it needs over {registers} registers, {limit}"
        ))
    }
}
