//! Runs one pass on a kernel that is written as LLVM IR, for the file tests of every target.
//!
//! The kernel is the function `@kernel`. Lines of comment set its options: `; workgroup_size = 8 4`
//! (64 lanes unless given), `; fast_math`, and `; wasm32` for a program with 32-bit pointers.

use std::fmt::Write;
use std::path::PathBuf;

use khal_runtime::manifest::{Parameter, ParameterKind, Shader};

use crate::llvm::{Machine, Module, Type, library};
use crate::{Kernel, Result, Target};

/// The module after `pass`, without its declarations of functions, and then what the manifest
/// would say of the kernel; or `error:` and the message.
pub fn transform(ir: &str, pass: impl FnOnce(&mut Kernel<'_>) -> Result<()>) -> String {
    report(ir, |kernel| {
        pass(kernel)?;
        kernel.module.verify()?;
        let (module, shader) = (kernel.module.to_string(), &kernel.shader);
        let is_noise = |line: &&str| line.starts_with("declare ") || line.starts_with(';');
        let mut text: String =
            module.split_inclusive('\n').filter(|line| !is_noise(line)).collect();
        for (number, site) in shader.fault_sites.iter().enumerate() {
            let place = format!("{}:{}:{}", site.file, site.line, site.column);
            _ = writeln!(text, "site {number} at {place}: {}", site.message);
        }
        _ = writeln!(text, "requirements: [{}]", shader.requirements.join(", "));
        _ = writeln!(text, "workgroup memory: {}", shader.workgroup_memory);
        Ok(text)
    })
}

/// What `analysis` says of the kernel, or `error:` and the message.
pub fn report(ir: &str, analysis: impl FnOnce(&mut Kernel<'_>) -> Result<String>) -> String {
    let run = || {
        library::load(&std::env::var_os("RUSTC").map_or("rustc".into(), PathBuf::from))?;
        let module = Module::parse_text(ir)?;
        let pointer_bytes = if ir.lines().any(|line| line == "; wasm32") { 4 } else { 8 };
        module.set_machine(&Machine::gpu_with_pointer_bytes(pointer_bytes)?);
        module.verify()?;
        // A case defines whatever it needs of the maths library.
        let maths = Module::new("no_maths").to_bitcode();
        analysis(&mut Kernel::from_parts(module, shader(ir), &maths))
    };
    run().unwrap_or_else(|error| format!("error: {error}"))
}

/// Gives the intrinsics of `target` their bodies. A name that is not mangled is its own path.
pub fn bind(kernel: &Kernel<'_>, target: &dyn Target) {
    crate::passes::bind::all(&kernel.module, target);
}

/// Fills in the manifest's parameters from those of the function, which are as [`Kernel`] describes
/// them. A buffer holds words. One whose name starts with `in` is an input, and any other an output.
pub fn describe_parameters(kernel: &mut Kernel<'_>) {
    let mut values = kernel.entry().parameters();
    values.truncate(values.len().saturating_sub(2));
    let (mut values, mut offset) = (values.into_iter(), 0);
    while let Some(value) = values.next() {
        let mut parameter = Parameter::default();
        (parameter.offset, parameter.size) = (offset, kernel.module.size_of(value.ty()));
        if value.ty() == Type::pointer(1) {
            let is_input = value.name().starts_with("in");
            parameter.kind = if is_input { ParameterKind::Input } else { ParameterKind::Output };
            (parameter.element_size, parameter.element_align) = (4, 4);
            parameter.size = values.next().map_or(8, |_length| 16);
        }
        offset += parameter.size.next_multiple_of(8);
        kernel.shader.parameters.push(parameter);
    }
}

/// The variants that `target` would compile of `kernel`, best first.
pub fn variants<'a>(kernel: &Kernel<'a>, target: &dyn Target) -> Result<Vec<Kernel<'a>>> {
    crate::passes::features::variants(kernel.duplicate(), &target.tiers())
}

fn shader(ir: &str) -> Shader {
    let option =
        |name: &str| ir.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(name));
    let mut sizes = option("workgroup_size = ").unwrap_or("64").split(' ');
    let mut shader = Shader::default();
    shader.workgroup_size =
        [(); 3].map(|()| sizes.next().map_or(1, |size| size.parse().expect("a number of lanes")));
    shader.fast_math = option("fast_math") == Some("");
    [shader.kernel, shader.entry, shader.file] = ["kernel"; 3].map(String::from);
    shader
}
