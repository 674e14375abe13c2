//! The object files that carry shaders into a program.

use std::path::Path;

use khal_runtime::embedded::REGISTER_SYMBOL;
use khal_runtime::manifest::Shader;

use crate::llvm::{Builder, Global, IntPredicate, Linkage, Machine, Module, Type, Value};
use crate::{Result, Shaders};

/// The extension of code that is an object file for the host, and defines the symbol that is its
/// shader's `entry`. A program is linked with it, and is handed that symbol's address as the code.
pub const OBJECT_EXTENSION: &str = "o";

/// How the table of a program's shaders reaches `khal-runtime`.
#[derive(Clone, Copy)]
pub enum Registration<'a> {
    /// The table has this symbol, and the program's own code registers it.
    Symbol(&'a str),
    /// A constructor registers it. If it `is_private`, that is with the copy of `khal-runtime` in the
    /// same file and no other: each `cdylib` has one, and the dynamic linker would bind all to the first.
    Constructor {
        /// Whether the file is a `cdylib`.
        is_private: bool,
    },
}

/// The object files that carry `shaders` into a program for `triple`.
pub fn objects(shaders: &Shaders, triple: &str, how: Registration<'_>) -> Result<Vec<Vec<u8>>> {
    let (module, machine) = (Module::new("khal_shaders"), Machine::new(triple, "generic", "")?);
    module.set_machine(&machine);
    let table = table(&module, shaders, triple);
    match how {
        Registration::Symbol(name) => {
            table.value().set_name(name);
            table.set_linkage(Linkage::External);
        }
        Registration::Constructor { is_private } => {
            add_constructor(&module, table, shaders.code.len() + 1, is_private);
        }
    }
    let own = shaders.iter().filter(|(shader, _)| is_object(shader)).map(|(_, code)| code.to_vec());
    Ok([machine.object(&module)?].into_iter().chain(own).collect())
}

fn is_object(shader: &Shader) -> bool {
    Path::new(&shader.file).extension() == Some(OBJECT_EXTENSION.as_ref())
}

/// The array that [`REGISTER_SYMBOL`] takes.
fn table(module: &Module, shaders: &Shaders, triple: &str) -> Global {
    let constant = |value: Value| {
        let variable = module.add_variable("shaders", value.ty(), 0);
        variable.set_initializer(value, true);
        variable.set_linkage(Linkage::Internal);
        variable.set_alignment(16);
        variable
    };
    // In a section of their own, tools can measure and extract them.
    let section = if triple.contains("apple") { "__TEXT,__khal" } else { ".khal" };
    let pair = |part: Value| {
        let variable = constant(part);
        if !part.ty().is_pointer() {
            variable.set_section(section);
        }
        let len = Value::int(module.usize(), module.size_of(part.ty()).into());
        Value::structure(&[variable.value(), len])
    };
    let code = shaders.iter().map(|(shader, code)| match is_object(shader) {
        true => module.add_variable(&shader.entry, Type::int(8), 0).value(),
        false => Value::bytes(code),
    });
    let manifest = Value::bytes(shaders.manifest.to_json().as_bytes());
    let parts: Vec<Value> = [manifest].into_iter().chain(code).map(pair).collect();
    constant(Value::array(parts[0].ty(), &parts))
}

fn add_constructor(module: &Module, table: Global, count: usize, is_private: bool) {
    // A program that has no use for khal-runtime does not link it, and then the symbol is null.
    let pointer = Type::pointer(0);
    let register =
        module.declare(REGISTER_SYMBOL, Type::void().function(&[pointer, module.usize()]), &[]);
    register.set_linkage(Linkage::Weak);
    if is_private {
        register.hide();
    }
    let constructor = module.declare("register_shaders", Type::void().function(&[]), &[]);
    constructor.set_linkage(Linkage::Internal);
    let [start, call, end] = [(); 3].map(|()| constructor.append_block());
    let builder = Builder::at_end(start);
    builder.branch_if(
        builder.compare(IntPredicate::Ne, register.value(), Value::zero(pointer)),
        call,
        end,
    );
    builder.go_to(call);
    builder.call(register, &[table.value(), builder.usize(count as u64)]);
    builder.branch(end);
    builder.go_to(end);
    builder.ret(None);

    // Through the C API, `llvm.global_ctors` goes to the old `.ctors`, which not every linker runs.
    let slot = module.add_variable("constructor", pointer, 0);
    slot.set_initializer(constructor.value(), false);
    slot.set_linkage(Linkage::Internal);
    slot.set_section(match module.triple() {
        triple if triple.contains("apple") => "__DATA,__mod_init_func,mod_init_funcs",
        triple if triple.contains("windows") => ".CRT$XCU",
        _ => ".init_array",
    });
}
