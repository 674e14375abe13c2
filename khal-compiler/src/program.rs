//! The kernels of one device build, before any target has seen them.

use std::collections::HashSet;

use crate::cache::hash;
use crate::discover::{self, Description};
use crate::instance::{Calls, Instance};
use crate::link::Sources;
use crate::llvm::{Module, Type, Value};
use crate::passes::{choose, faults};
use crate::{Error, ProgramBitcode, Result, Target, Unsupported};

/// A program's kernels. It stays on the thread that made it.
pub struct Program {
    /// The instances that it can launch, and its kernels that are not generic.
    pub instances: Vec<Instance>,
    /// The description of each instance.
    pub(crate) kernels: Vec<Description>,
    /// What the kernels reach, in all crates but the standard library.
    pub(crate) module: Module,
    /// The symbols by which other crates export the backends of targets.
    pub(crate) exports: Vec<String>,
    pub(crate) bitcode: ProgramBitcode,
}

impl Program {
    /// Finds the kernels in `bitcode`, to be compiled for `targets` or for built-in ones. LLVM must have
    /// been loaded.
    pub fn discover(bitcode: ProgramBitcode, targets: &[&dyn Target]) -> Result<Self> {
        let module = bitcode.parse_root()?;
        bitcode.link_launches(&module)?;
        module.run("globaldce", None)?;
        let mut roots = discover::describers(&module);
        let exports = Vec::from_iter(targets.iter().filter_map(|it| choose::export(it.name())));
        let (mut instances, mut kernels) = (Vec::new(), Vec::new());
        if !roots.is_empty() {
            let calls = Calls::to(&module, &roots);
            roots.extend(exports.iter().cloned());
            discover::keep_only(&module, &roots)?;
            keep_linked(&module, &mut roots, &[&exports[..], &faults::helper_symbols()].concat());
            let prune = || discover::keep_only(&module, &roots);
            bitcode.link_kernels(&module, Sources::Dependencies, prune)?;
            targets.iter().try_for_each(|target| check_export(&module, target.name()))?;
            let descriptions = discover::describe(&module)?;
            for same in descriptions.chunk_by(|a, b| a.type_id == b.type_id) {
                instances.push(Instance::new(same, &calls));
                kernels.push(same[0].clone());
            }
            salt_namesakes(&mut kernels);
        }
        Ok(Self { instances, kernels, module, exports, bitcode })
    }

    /// The triple that it was built for, as LLVM spells it.
    pub fn triple(&self) -> String {
        self.module.triple()
    }
}

/// Adds a variable that refers to the functions `names`, so that they are linked, and adds all to `roots`.
fn keep_linked(module: &Module, roots: &mut HashSet<String>, names: &[String]) {
    let functions = Vec::from_iter(names.iter().map(|name| module.refer_to(name).value()));
    let table = Value::array(Type::pointer(0), &functions);
    let variable = module.add_variable("khal.linked", table.ty(), 0);
    variable.set_initializer(table, true);
    roots.extend(names.iter().cloned().chain([variable.name()]));
}

fn check_export(module: &Module, target: &str) -> Result<()> {
    let export = choose::export(target).and_then(|name| module.function(&name));
    if !export.is_some_and(|export| export.is_declaration()) {
        return Ok(());
    }
    Err(Error::Unsupported(Unsupported {
        what: format!("no crate of the program exports a backend for the target `{target}`"),
        hint: format!(
            "its backend's crate needs `khal_core::export_backend!(Backend, \"{target}\")`, and \
             the program must depend on that crate"
        ),
        frames: Vec::new(),
    }))
}

/// Keeps the entries and files of kernels of one name apart. Such kernels are adjacent.
fn salt_namesakes(kernels: &mut [Description]) {
    for same in kernels.chunk_by_mut(|a, b| a.shader.kernel == b.shader.kernel) {
        let versions = Vec::from_iter(same.iter().map(|it| it.shader.crate_version.clone()));
        for kernel in same {
            let namesakes = versions.iter().filter(|it| **it == kernel.shader.crate_version);
            kernel.salt = (namesakes.count() > 1).then(|| hash(kernel.type_id));
        }
    }
}
