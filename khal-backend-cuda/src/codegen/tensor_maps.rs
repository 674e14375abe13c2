//! Asks the driver for a tensor map for each matrix whose shape the launch's arguments decide.
//!
//! ```text
//! %start = getelementptr i8, ptr %a, i64 %any
//! %map = call @khal.cuda.tensor_map(%start, %rows, %columns, ..)   =>   the address of map 0, or zero
//! %base = call @khal.cuda.buffer_start(%start)                          %a
//! ```
//!
//! The manifest gets formulas for the shape, and the entry two more parameters: the maps, and a bit for
//! each that the driver could make. Any other call gives zero, and the kernel copies without a map.

use std::collections::HashSet;

use khal_compiler::intrinsic::Callee;
use khal_compiler::layout::Role;
use khal_compiler::llvm::{Builder, Opcode, Value};
use khal_compiler::manifest::{Shader, TensorMap};
use khal_compiler::{Kernel, formula};

use super::assembly;
use super::intrinsic::Placeholder;
use crate::architecture::{MAX_TENSOR_MAPS, TENSOR_MAP_BYTES};

/// What a kernel's parameters may total, less the others that khal adds and the padding among them.
const ROOM: u64 = 4096 - 128;

pub fn resolve(kernel: &mut Kernel<'_>) {
    let room = ROOM.saturating_sub(kernel.shader.argument_bytes()) as usize / TENSOR_MAP_BYTES;
    for call in Placeholder::TensorMap.calls_in(&kernel.module) {
        let (map, maps) = (describe(kernel, call), &mut kernel.shader.tensor_maps);
        let index = map.and_then(|map| {
            maps.iter().position(|known| *known == map).or_else(|| {
                (maps.len() < room.min(MAX_TENSOR_MAPS)).then(|| {
                    maps.push(map);
                    maps.len() - 1
                })
            })
        });
        call.replace(match index {
            Some(index) => assembly(&Builder::before(call), &address(index), call.ty(), &[]),
            None => Value::u64(0),
        });
    }
    for call in Placeholder::BufferStart.calls_in(&kernel.module) {
        call.replace(match buffer(kernel, call.operand(0)) {
            Some((_, start)) => Builder::before(call).cast(Opcode::AddrSpaceCast, start, call.ty()),
            None => call.operand(0),
        });
    }
}

fn describe(kernel: &Kernel<'_>, call: Value) -> Option<TensorMap> {
    let (formula, number) =
        (|at| formula(kernel, call.operand(at)), |at| call.operand(at).as_u64());
    Some(TensorMap {
        buffer: buffer(kernel, call.operand(0))?.0,
        shape: [formula(1)?, formula(2)?],
        strides: [formula(3)?, formula(4)?],
        element_size: number(5)? as u32,
        tile: [number(6)? as u32, number(7)? as u32],
    })
}

/// The number and the address of the one parameter that `pointer` can point into.
fn buffer(kernel: &Kernel<'_>, pointer: Value) -> Option<(usize, Value)> {
    let (mut todo, mut seen, mut roots) = (vec![pointer], HashSet::new(), Vec::new());
    while let Some(next) = todo.pop() {
        match next.opcode() {
            _ if !seen.insert(next) => {}
            Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::Freeze) => {
                todo.push(next.operand(0))
            }
            Some(Opcode::Phi | Opcode::Select) => {
                todo.extend(next.operands().into_iter().filter(|it| it.ty().is_pointer()));
            }
            _ => roots.push(next),
        }
    }
    let [root] = roots[..] else { return None };
    let (field, _) = kernel.fields().find(|&(_, parameter)| parameter == root)?;
    let number =
        kernel.shader.parameters.iter().position(|it| std::ptr::eq(it, field.parameter))?;
    matches!(field.role, Role::Address { .. }).then_some((number, root))
}

fn address(index: usize) -> String {
    let (bit, offset) = (1u32 << index, index * TENSOR_MAP_BYTES);
    format!(
        "{{ .reg .b32 made; .reg .b64 maps; .reg .pred is_made; \
         ld.param.u32 made, [tensor_maps_made]; and.b32 made, made, {bit}; setp.ne.u32 is_made, made, 0; \
         mov.u64 maps, tensor_maps; cvta.param.u64 maps, maps; add.u64 maps, maps, {offset}; \
         selp.b64 $0, maps, 0, is_made; }}"
    )
}

/// Adds the two parameters to the PTX. LLVM cannot add one to a function that has a body.
pub fn declare(shader: &Shader, ptx: Vec<u8>) -> Vec<u8> {
    if shader.tensor_maps.is_empty() {
        return ptx;
    }
    let (ptx, bytes) = (String::from_utf8_lossy(&ptx), shader.tensor_maps.len() * TENSOR_MAP_BYTES);
    let last = format!("{}_param_{}\n", shader.entry, shader.fields().count() + 1);
    let more = format!(
        ",\n\t.param .align 64 .b8 tensor_maps[{bytes}],\n\t.param .u32 tensor_maps_made\n"
    );
    ptx.replacen(&last, &last.replace('\n', &more), 1).into_bytes()
}
