//! From a program to its shaders.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use khal_runtime::manifest::Failure;

use crate::cache::Cache;
use crate::discover::{self, Description};
use crate::llvm::Module;
use crate::passes::{bind, faults, maths};
use crate::{Error, Kernel, Program, Result, Shaders, Target, Unsupported};

/// Compiles the kernels that `program` can launch, keeping results in the folder `cache`.
/// A kernel that fails is listed among the manifest's failures, and does not stop the others.
///
/// LLVM must have been loaded.
pub fn compile(program: &Program, target: &dyn Target, cache: &Path) -> Result<Shaders> {
    let mut shaders = Shaders::default();
    shaders.manifest.targets.push(target.name().to_owned());
    let (kernels, modules) = on_large_stack(|| extract(program, target))?;
    if kernels.is_empty() {
        return Ok(shaders);
    }
    let cache = Cache::open(cache);
    let maths = on_large_stack(|| maths::library(program, target, &cache))?;
    let results = in_parallel(kernels.len(), |index| {
        let (kernel, bitcode) = (&kernels[index], &modules[index]);
        check_name(kernel, &kernels)?;
        let key = (bitcode, format!("{kernel:?}"), &maths, target.settings());
        let parts =
            cache.get(key, || Ok(compile_kernel(kernel, bitcode, target, &maths)?.parts()))?;
        Shaders::from_parts(parts).ok_or_else(|| Error::Bug("the cache is damaged".into()))
    });
    cache.sweep();
    for (kernel, result) in kernels.into_iter().zip(results) {
        match result {
            Ok(variants) => shaders.merge(variants),
            Err(error) => shaders.manifest.failures.push(Failure {
                kernel: kernel.shader.kernel,
                target: target.name().to_owned(),
                message: error.to_string(),
            }),
        }
    }
    Ok(shaders)
}

/// The program's kernels for `target`, and for each a module with all that it reaches.
fn extract(program: &Program, target: &dyn Target) -> Result<(Vec<Description>, Vec<Vec<u8>>)> {
    let module = Module::parse(&program.root)?;
    program.link_launches(&module)?;
    module.run("globaldce", None)?;
    let mut roots = discover::describers(&module);
    if roots.is_empty() {
        return Ok(Default::default());
    }
    let export = format!("khal.backend.{}", target.name());
    roots.insert(export.clone());
    discover::keep_only(&module, &roots)?;
    roots.extend(faults::HELPERS.map(String::from));
    let keep_helpers = faults::declare_helpers(&module);
    roots.insert(keep_helpers.name());
    program.link_kernels(&module, || {
        bind::all(&module, target);
        discover::keep_only(&module, &roots)
    })?;
    if module.function(&export).is_some_and(|export| export.is_declaration()) {
        let name = target.name();
        return Err(Error::Unsupported(Unsupported {
            what: format!("no crate of the program exports a backend for the target `{name}`"),
            hint: format!(
                "its backend's crate needs `khal_core::export_backend!(Backend, \"{name}\")`, and \
                 the program must use that crate, if only by `use the_crate as _;`"
            ),
            frames: Vec::new(),
        }));
    }
    let mut kernels = discover::describe(&module)?;
    kernels.retain(|k| k.targets.is_empty() || k.targets.iter().any(|name| name == target.name()));
    let modules = discover::split(module, &kernels, &faults::HELPERS)?;
    Ok((kernels, modules))
}

/// A launch finds its code by the kernel's name, so two kernels with one name would be mixed up.
fn check_name(kernel: &Description, all: &[Description]) -> Result<()> {
    let name =
        |kernel: &Description| (kernel.shader.kernel.clone(), kernel.shader.crate_version.clone());
    if all.iter().all(|other| other.key == kernel.key || name(other) != name(kernel)) {
        return Ok(());
    }
    Err(Error::Unsupported(Unsupported {
        what: "another kernel has the same path and generic arguments".to_owned(),
        hint: "give the kernels, or the types that they are launched with, different names"
            .to_owned(),
        frames: Vec::new(),
    }))
}

fn compile_kernel(
    kernel: &Description,
    bitcode: &[u8],
    target: &dyn Target,
    maths: &[u8],
) -> Result<Shaders> {
    let mut shaders = Shaders::default();
    for mut kernel in Kernel::new(Module::parse(bitcode)?, kernel, target, maths)?.variants()? {
        shaders.code.push(target.compile(&mut kernel)?);
        kernel.dump_as(target.extension(), || shaders.code[shaders.code.len() - 1].clone());
        shaders.manifest.shaders.push(kernel.shader);
    }
    Ok(shaders)
}

fn on_large_stack<T: Send>(work: impl Fn() -> Result<T> + Sync) -> Result<T> {
    in_parallel(1, |_| work()).remove(0)
}

/// `work` of each index below `count`, in order. A panic becomes that index's error.
fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Vec<Result<T>> {
    let next = AtomicUsize::new(0);
    let guarded = |index| {
        panic::catch_unwind(AssertUnwindSafe(|| work(index))).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            Err(Error::Bug(text.or(payload.downcast_ref().copied()).unwrap_or("a panic").into()))
        })
    };
    let worker = || -> Vec<_> {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices.take_while(|&index| index < count).map(|index| (index, guarded(index))).collect()
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(count);
    let mut results: Vec<_> = std::thread::scope(|scope| {
        // LLVM recurses deeply on large functions.
        let spawn =
            |_| std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, worker);
        let threads: Vec<_> =
            (0..threads).map(spawn).map(|t| t.expect("a thread starts")).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("panics were caught")).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
