//! The pass that each file of `filetests/` runs.

use std::collections::HashMap;
use std::fmt::Write;

use khal_compiler::filetest::{describe_parameters, report, transform};
use khal_compiler::{Kernel, Result};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, Op};

use super::{SpirvTarget, emit};
use crate::workarounds::Workaround;

khal_filetest::filetests! {
    bind => |ir| transform(ir, |kernel| {
        khal_compiler::filetest::bind(kernel, &SpirvTarget);
        Ok(())
    }),
    emit => |ir| report(ir, disassemble),
    products => |ir| transform(ir, |kernel| {
        super::products::unpack(kernel)?;
        match khal_filetest::steps(ir).next() {
            Some("guard") => super::products::guard(kernel),
            _ => super::products::check_layout(kernel),
        }
        Ok(())
    }),
    workarounds => |ir| report(ir, disassemble),
}

/// The module's arrays, variables and code, without result types. A scalar constant is written as
/// its bits, and a specialisation constant as `spec` and its id. Whatever tests the constant of a
/// workaround goes by that workaround's name.
fn disassemble(kernel: &mut Kernel<'_>) -> Result<String> {
    describe_parameters(kernel);
    let module = rspirv::dr::load_words(emit::module(kernel)?).expect("the module parses");
    let (mut names, mut text) = (HashMap::new(), String::new());
    for instruction in module.all_inst_iter() {
        let Instruction { class, result_id, operands, .. } = instruction;
        let show = |operand: &Operand| match *operand {
            Operand::IdRef(id) | Operand::IdScope(id) | Operand::IdMemorySemantics(id) => {
                names.get(&id).cloned().unwrap_or_else(|| format!("%{id}"))
            }
            Operand::LiteralBit32(bits) => bits.to_string(),
            Operand::LiteralBit64(bits) => bits.to_string(),
            _ => operand.to_string(),
        };
        let shown = operands.iter().map(show).collect::<Vec<_>>().join(" ");
        match (class.opcode, &operands[..], *result_id) {
            (Op::Constant, _, Some(id)) => _ = names.insert(id, shown),
            (Op::Decorate, [Operand::IdRef(id), Operand::Decoration(Decoration::SpecId), n], _) => {
                names.insert(*id, format!("spec{}", show(n)));
            }
            (Op::SpecConstant, _, Some(id)) => {
                _ = writeln!(text, "{} defaults to {shown}", names[&id])
            }
            (Op::SpecConstantOp, [_, first, ..], Some(id))
                if let Some(flag) = workaround(&show(first)) =>
            {
                let not = if shown.starts_with("LogicalNot") { "!" } else { "" };
                _ = writeln!(text, "{not}{flag:?} = {shown}");
                names.insert(id, format!("{not}{flag:?}"));
            }
            (op, _, Some(id)) => _ = writeln!(text, "%{id} = {op:?} {shown}"),
            (op, _, None) => _ = writeln!(text, "{op:?} {shown}"),
        }
    }
    let shader = &kernel.shader;
    _ = writeln!(text, "requirements: [{}]", shader.requirements.join(", "));
    _ = writeln!(text, "workgroup memory: {}", shader.workgroup_memory);
    Ok(text)
}

/// The workaround that `disassemble` writes as `name`.
fn workaround(name: &str) -> Option<Workaround> {
    let mut all = Workaround::ALL.iter().copied();
    all.find(|&it| name == format!("{it:?}") || name == format!("spec{}", it as u32))
}
