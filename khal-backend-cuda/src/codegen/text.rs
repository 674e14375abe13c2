//! Changes to the PTX itself, for what LLVM cannot be asked to write.

use super::memory::DECLARED_AHEAD;

pub fn mend(ptx: &[u8]) -> Vec<u8> {
    let ptx = String::from_utf8_lossy(ptx).replace(DECLARED_AHEAD, "");
    let lines = ptx.lines().map(|line| negation(line).unwrap_or_else(|| line.to_owned()) + "\n");
    lines.collect::<String>().into_bytes()
}

/// The assembler of CUDA 13.0 takes the negation of `i16::MIN` for 32,768 once it is sign-extended.
fn negation(line: &str) -> Option<String> {
    let operands = line.trim_start().strip_prefix("neg.s16")?;
    let result = operands.split(',').next()?.trim();
    Some(format!("\tnot.b16{operands}\n\tadd.s16 \t{result}, {result}, 1;"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn short_negations_are_spelt_out() {
        let mended = super::mend(b"\tneg.s16 \t%rs2, %rs1;\n\tneg.s32 \t%r2, %r1;\n");
        let expected =
            "\tnot.b16 \t%rs2, %rs1;\n\tadd.s16 \t%rs2, %rs2, 1;\n\tneg.s32 \t%r2, %r1;\n";
        assert_eq!(String::from_utf8(mended).unwrap(), expected);
    }
}
