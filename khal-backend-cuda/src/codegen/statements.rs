//! Lowers the statements of `khal_core::assembly`, in two steps.
//!
//! ```text
//! call @khal.assembly("add.u32 %0, %1, 1;", "r:r", %words)
//!     =>   store (call i32 @"khal.cuda.statement.r:r"("add.u32 %0, %1, 1;", load %words[1])), %words[0]
//!     =>   call i32 asm sideeffect "add.u32 $0, $1, 1;", "=&r,r,~{memory}"(%x)
//! ```
//!
//! The first comes before optimisation, so that the words become registers. The second comes last, as
//! the host's assembly is refused in between.

use khal_compiler::intrinsic::{Callee, Common};
use khal_compiler::llvm::{Builder, Opcode, Type, Value};
use khal_compiler::{Error, Kernel, Result};

const PREFIX: &str = "khal.cuda.statement.";

/// A statement may be a barrier or a warp's operation. Two merged ones would have no constant text.
pub const ATTRIBUTES: &[&str] = &["convergent", "nomerge", "willreturn"];

/// The type of an operand with a constraint letter.
fn ty(letter: char) -> Type {
    match letter {
        'b' => Type::int(1),
        'h' => Type::int(16),
        'r' | 'n' => Type::int(32),
        'f' => Type::float(32),
        'd' => Type::float(64),
        _ => Type::int(64),
    }
}

fn text(kernel: &Kernel<'_>, call: Value, first: usize) -> Option<String> {
    kernel.module.constant_string(call.operand(first), call.operand(first + 1).as_u64()?)
}

/// The first step. It refuses what LLVM would abort on.
pub fn unpack(kernel: &Kernel<'_>) -> Result<()> {
    for call in Common::Assembly.calls_in(&kernel.module) {
        let refuse = |what: String, hint| Error::unsupported(call, what, hint);
        let (Some(text), Some(kinds)) = (text(kernel, call, 0), text(kernel, call, 2)) else {
            let what = "the text of this inline PTX is not a constant";
            return Err(refuse(what.into(), "give each text a call of its own"));
        };
        let (outputs, inputs) = kinds.split_once(':').expect("a colon follows the outputs");
        if outputs.contains('n') {
            return Err(refuse("an output of inline PTX is an `Immediate`".into(), "use a `u32`"));
        }
        template(&text, outputs.len() + inputs.len())
            .map_err(|what| refuse(what, "`%0` is the first output, and the inputs follow them"))?;
        let b = Builder::before(call);
        let word = |at: usize| b.offset(call.operand(4), Value::u64(8 * at as u64));
        let bits = |letter| ty(letter).bits().expect("an operand is a number");
        let read = |(at, letter)| {
            let low =
                b.resize(b.load(Type::int(64), word(outputs.len() + at), 8), bits(letter), false);
            b.cast(Opcode::BitCast, low, ty(letter))
        };
        let arguments = [0, 1].map(|at| call.operand(at)).into_iter();
        let arguments = Vec::from_iter(arguments.chain(inputs.char_indices().map(read)));
        let result = result_type(&Vec::from_iter(outputs.chars().map(ty)));
        let result = b.call_named(&format!("{PREFIX}{kinds}"), result, &arguments, ATTRIBUTES);
        for (at, letter) in outputs.char_indices() {
            let value =
                if outputs.len() == 1 { result } else { b.extract_value(result, at as u32) };
            let value = b.cast(Opcode::BitCast, value, Type::int(bits(letter)));
            b.store(b.resize(value, 64, false), word(at), 8);
        }
        call.erase();
    }
    Ok(())
}

fn result_type(outputs: &[Type]) -> Type {
    match outputs {
        [] => Type::void(),
        [only] => *only,
        _ => Type::structure(outputs),
    }
}

/// `text` as LLVM spells a statement with this many `operands`.
fn template(text: &str, operands: usize) -> Result<String, String> {
    if let Some(odd) =
        text.chars().find(|it| !it.is_ascii() || (it.is_control() && !it.is_whitespace()))
    {
        return Err(format!("inline PTX cannot have the character {odd:?}"));
    }
    let (mut template, escaped) = (String::new(), text.replace('$', "$$"));
    let mut rest = escaped.as_str();
    while let Some((before, after)) = rest.split_once('%') {
        let (digits, after) =
            after.split_at(after.find(|it: char| !it.is_ascii_digit()).unwrap_or(after.len()));
        template += before;
        match digits.parse::<usize>() {
            _ if digits.is_empty() => template.push('%'),
            Ok(number) if number < operands => template += &format!("${{{number}}}"),
            _ => {
                return Err(format!(
                    "this inline PTX names `%{digits}`, and has {operands} operands"
                ));
            }
        }
        rest = after.strip_prefix('%').filter(|_| digits.is_empty()).unwrap_or(after);
    }
    Ok(template + rest)
}

/// Refuses an [`Immediate`](khal_core::assembly::Immediate) that optimisation has not made a constant.
fn check_immediates(call: Value, inputs: &str) -> Result<()> {
    let is_variable = |(at, letter)| letter == 'n' && call.operand(2 + at).as_u64().is_none();
    match inputs.char_indices().any(is_variable) {
        true => Err(Error::unsupported(
            call,
            "an `Immediate` of inline PTX is not a constant",
            "pass a `u32`",
        )),
        false => Ok(()),
    }
}

/// Whether `instruction` is a statement that has had the first step.
pub fn is_statement(instruction: Value) -> bool {
    instruction.callee_name().is_some_and(|name| name.starts_with(PREFIX))
}

/// The second step.
pub fn lower(kernel: &Kernel<'_>) -> Result<()> {
    for call in kernel.entry().instructions() {
        let name = call.callee_name().unwrap_or_default();
        let Some((outputs, inputs)) = name.strip_prefix(PREFIX).and_then(|it| it.split_once(':'))
        else {
            continue;
        };
        check_immediates(call, inputs)?;
        let template =
            text(kernel, call, 0).and_then(|it| template(&it, outputs.len() + inputs.len()).ok());
        let template = template.ok_or_else(|| Error::Bug("a statement lost its text".into()))?;
        // The text may write an output before it has read every input.
        let outputs = outputs.chars().map(|letter| format!("=&{letter}"));
        replace(
            call,
            &template,
            outputs.chain(inputs.chars().map(String::from)),
            &call.arguments()[2..],
        );
    }
    Ok(())
}

/// Replaces `call` with assembly that has its result.
pub fn replace(
    call: Value,
    template: &str,
    constraints: impl Iterator<Item = String>,
    arguments: &[Value],
) {
    let constraints = Vec::from_iter(constraints.chain(["~{memory}".into()])).join(",");
    let signature = call.ty().function(&Vec::from_iter(arguments.iter().map(|it| it.ty())));
    let assembly = Value::assembly(signature, template, &constraints);
    let statement = Builder::before(call).call_value(signature, assembly, arguments);
    statement.add_call_attribute("convergent");
    call.replace(statement);
}

#[test]
fn only_numbers_name_operands() {
    let spelt = template("mov.u32 %0, %tid.x; $L: add %%r1, %10, %1%0; %", 11);
    assert_eq!(spelt.unwrap(), "mov.u32 ${0}, %tid.x; $$L: add %r1, ${10}, ${1}${0}; %");
    assert!(template("%2", 2).unwrap_err().contains("`%2`, and has 2 operands"));
    assert!(template("%99999999999999999999999", 2).is_err());
    assert!(template("a\0b", 0).unwrap_err().contains("'\\0'"));
}
