//! What the program's processor and operating system ask of split code.

use std::env::consts::{ARCH, OS};

use khal_compiler::llvm::{Function, Global, Linkage, Module};

use crate::abi::{self, WIDTHS};

/// An LLVM triple.
#[derive(Clone, Debug)]
pub struct Platform(pub String);

impl Platform {
    pub fn is_x86(&self) -> bool {
        self.0.starts_with("x86_64")
    }

    fn is_windows(&self) -> bool {
        self.0.contains("-windows")
    }

    fn is_apple(&self) -> bool {
        self.0.contains("-apple-")
    }

    /// The lanes in a vector of each of the architecture's units.
    pub fn widths(&self) -> &'static [u32] {
        &WIDTHS[..if self.is_x86() { 3 } else { 1 }]
    }

    /// The one width for a quick build: this machine's best if the program is for its system, and otherwise
    /// the one that every processor has.
    pub fn likely_width(&self) -> u32 {
        let is_local = self.is_x86()
            && ARCH == "x86_64"
            && (self.0.contains(OS) || (self.is_apple() && OS == "macos"));
        WIDTHS.into_iter().rfind(|&lanes| is_local && abi::host_has(lanes)).unwrap_or(WIDTHS[0])
    }

    /// The processor that has `lanes` lanes in a vector, and its further features.
    pub fn processor(&self, lanes: u32) -> (&'static str, &'static str) {
        match lanes {
            16 => ("x86-64-v4", "-prefer-256-bit"),
            8 => ("x86-64-v3", "+fast-gather"),
            1 if self.is_x86() => ("x86-64-v3", ""),
            _ if self.is_x86() => ("x86-64", ""),
            _ if self.0.contains("-apple-macos") => ("apple-m1", ""),
            _ => ("generic", ""),
        }
    }

    /// Whether the processor for `lanes` has instructions that convert `f16`.
    pub fn converts_halves(&self, lanes: u32) -> bool {
        self.processor(lanes).0 != "x86-64"
    }

    /// Makes `function` a version for `lanes` lanes, which keeps the system's rules for the stack.
    pub fn configure(&self, function: Function, lanes: u32) {
        let (processor, features) = self.processor(lanes);
        function.set_string_attribute("target-cpu", Some(processor));
        function.set_string_attribute("target-features", Some(features));
        if self.is_windows() {
            // Windows walks a stack by its tables alone. LLVM probes it with `__chkstk` unasked, and would
            // take `inline-asm` for the name of another function to call.
            function.add_attribute("uwtable");
        } else {
            function.set_string_attribute("probe-stack", Some("inline-asm"));
        }
        if self.is_apple() {
            function.set_string_attribute("frame-pointer", Some("non-leaf"));
        }
    }

    /// Lets the linker keep any one of the definitions of `variable`.
    pub fn share(&self, module: &Module, variable: Global) {
        variable.set_linkage(Linkage::Shared);
        // COFF has no weak definitions, and Mach-O has no COMDATs.
        if self.is_windows() {
            module.add_comdat(variable);
        }
    }
}

/// Without SSE4.1, rounding is a call to the C library, and only glibc's has `roundeven`. In the
/// default rounding mode `rint` is the same.
pub fn avoid_roundeven(module: &Module) {
    for function in module.functions() {
        if let Some(types) = function.name().strip_prefix("llvm.roundeven.") {
            let rint = module.declare(&format!("llvm.rint.{types}"), function.value_type(), &[]);
            function.replace_uses(rint.value());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quick_cross_build_is_for_every_processor() {
        let other_system =
            if OS == "windows" { "x86_64-unknown-linux-gnu" } else { "x86_64-pc-windows-msvc" };
        for triple in [other_system, "aarch64-unknown-linux-gnu", "arm64-apple-macosx11.0.0"] {
            assert_eq!(Platform(triple.to_owned()).likely_width(), 4, "for {triple}");
        }
    }
}
