//! Patches the PTX text, for what LLVM cannot be asked to write.
//!
//! ```text
//! neg.s16 %rs2, %rs1;                       =>    not.b16 %rs2, %rs1; add.s16 %rs2, %rs2, 1;
//! .extern .global .b8 cyclic_0$ahead[8];    =>    .extern .global .u64 cyclic_0[1];
//! ```
//!
//! Each instruction is replaced by others with the same result modulo 2^16. They read their source
//! before they write, so the two registers may be one.

use super::memory::DECLARED_AHEAD;
use super::nounroll;

pub fn patch(ptx: &[u8]) -> Vec<u8> {
    let ptx = String::from_utf8_lossy(ptx);
    let patch = |line: &str| match expand_negation(line).or_else(|| early_declaration(line, &ptx)) {
        Some(patched) => patched + "\n",
        None => line.replace(DECLARED_AHEAD, "") + "\n",
    };
    nounroll::keep_rolled(&without_debug_sections(&ptx).map(patch).collect::<String>()).into_bytes()
}

/// With line information LLVM also writes DWARF, and marks the code as one to debug, which the
/// assembler would not optimise. Only the `.loc` and `.file` directives stay.
fn without_debug_sections(ptx: &str) -> impl Iterator<Item = &str> {
    let mut is_in_section = false;
    let is_kept = move |line: &&str| {
        let was_in_section = is_in_section || line.trim_start().starts_with(".section");
        is_in_section = was_in_section && !line.trim_end().ends_with('}');
        !was_in_section
    };
    let is_target = |line: &&str| line.starts_with(".target");
    let plain = move |line| {
        Some(line).filter(is_target).map_or(line, |it: &str| it.trim_end_matches(", debug"))
    };
    ptx.lines().filter(is_kept).map(plain)
}

/// The assembler of CUDA 13.0 lets a 16-bit negation of `i16::MIN` become 32,768.
fn expand_negation(line: &str) -> Option<String> {
    let (instruction, operands) = line.trim().strip_suffix(';')?.split_once(char::is_whitespace)?;
    let (to, from) = operands.trim().split_once(", ")?;
    match instruction {
        "neg.s16" => Some(format!("\tnot.b16 {to}, {from}; add.s16 {to}, {to}, 1;")),
        "abs.s16" => Some(format!(
            "\t{{ .reg .b16 sign; shr.s16 sign, {from}, 15; add.s16 {to}, {from}, sign; \
             xor.b16 {to}, {to}, sign; }}"
        )),
        _ => None,
    }
}

/// A declaration has to spell the variable's type as its definition does.
fn early_declaration(line: &str, ptx: &str) -> Option<String> {
    let name = line.strip_prefix(".extern")?.split_once(DECLARED_AHEAD)?.0.rsplit(' ').next()?;
    let heads =
        ptx.lines().filter_map(|line| Some(line.strip_prefix(".visible")?.split_once(" = ")?.0));
    let is_named =
        |head: &&str| head.rsplit(' ').next().and_then(|last| last.split('[').next()) == Some(name);
    heads.into_iter().find(is_named).map(|head| format!(".extern{head};"))
}

#[cfg(test)]
mod tests {
    fn patch(ptx: &str) -> String {
        String::from_utf8(super::patch(ptx.as_bytes())).unwrap()
    }

    #[test]
    fn short_negations_are_spelt_out() {
        assert_eq!(
            patch("\tneg.s16 \t%rs2, %rs1;\n\tneg.s32 \t%r2, %r1;\n"),
            "\tnot.b16 %rs2, %rs1; add.s16 %rs2, %rs2, 1;\n\tneg.s32 \t%r2, %r1;\n"
        );
        assert!(!patch("\tabs.s16 \t%rs2, %rs1;\n").contains("abs"));
    }

    #[test]
    fn line_information_does_not_make_it_code_to_debug() {
        let sections =
            "\t.section\t.debug_abbrev\n\t{\n.b8 1\n\t}\n\t.section\t.debug_macinfo\t{\t}\n";
        let ptx =
            format!(".target sm_70, debug\n\t.loc\t1 2 3\n}}\n{sections}\t.file\t1 \"a.rs\"\n");
        assert_eq!(patch(&ptx), ".target sm_70\n\t.loc\t1 2 3\n}\n\t.file\t1 \"a.rs\"\n");
    }

    #[test]
    fn an_early_declaration_matches_the_definition() {
        assert_eq!(
            patch(
                ".extern .global .b8 a$ahead[8];\n.visible .global .u64 a[1] = {generic(a$ahead)};\n"
            ),
            ".extern .global .u64 a[1];\n.visible .global .u64 a[1] = {generic(a)};\n"
        );
    }
}
