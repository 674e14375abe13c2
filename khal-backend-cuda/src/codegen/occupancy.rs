//! Asks the assembler to leave room for several workgroups on a multiprocessor, where their tiles fit.
//!
//! ```text
//! ; 256 lanes, 96 KiB, and a product with 64 sums in each lane
//! define void @kernel(..)         =>      define void @kernel(..) "nvvm.minctasm"="2"
//! ```
//!
//! Left alone, it spends every register on the copies that a stream makes when it has no tensor map,
//! and then one workgroup's epilogue cannot overlap another's products. Only speed depends on this.

use std::collections::HashMap;

use khal_compiler::Kernel;
use khal_compiler::convergence::source_of;

use super::warpgroups;

/// What a multiprocessor of Hopper has, and the memory that it keeps for each workgroup.
const REGISTERS: u32 = 64 << 10;
const MEMORY: u64 = 228 << 10;
const RESERVED: u64 = 1 << 10;

/// The registers that a lane needs beside its tiles.
const OTHERS: u32 = 56;

pub fn ask(kernel: &Kernel<'_>) {
    let products = kernel.entry().instructions().into_iter().filter_map(|call| {
        let shape = warpgroups::shape(call)?;
        let left = if shape.is_left_in_registers { 4 * shape.slabs * shape.steps } else { 0 };
        Some((source_of(call), shape.sums() + left))
    });
    // The copies of one product in the source share their registers.
    let tiles: u32 = HashMap::<String, u32>::from_iter(products).values().sum();
    let by_registers =
        REGISTERS / kernel.workgroup_lanes().saturating_mul((tiles + OTHERS).next_multiple_of(8));
    let by_memory = MEMORY / (kernel.shader.workgroup_memory + RESERVED);
    let workgroups = by_memory.min(by_registers.into());
    if tiles > 0 && workgroups > 1 {
        kernel.entry().set_string_attribute("nvvm.minctasm", Some(&workgroups.to_string()));
    }
}
