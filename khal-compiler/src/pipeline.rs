//! From a program to its shaders.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use khal_runtime::manifest::Failure;

use crate::cache::{Cache, hash};
use crate::discover::{self, Description};
use crate::instance::{Calls, Instance};
use crate::llvm::Module;
use crate::passes::{bind, faults, features, maths};
use crate::{Error, Kernel, ProgramBitcode, Result, Shaders, Target, Unsupported};

/// Whether to compile one of a program's instances, given all of them.
pub type Pick<'a> = &'a (dyn Fn(&Instance, &[Instance]) -> bool + Sync);

/// What [`compile`] makes.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// With this, only some instances are compiled, and they are named so that they can join another
    /// build's.
    pub pick: Option<Pick<'a>>,
    /// Whether kernels also get a variant that has a precondition.
    pub specializes: bool,
}

/// The instances that `program` can launch, compiled. Results are kept in the folder `cache`.
/// One that fails has that among its manifest's failures, and does not stop the others.
///
/// LLVM must have been loaded.
pub fn compile(
    program: &ProgramBitcode,
    target: &dyn Target,
    cache: &Path,
    Options { pick, specializes }: Options<'_>,
) -> Result<Vec<Instance>> {
    let Extracted { mut instances, picked, kernels, modules } =
        on_large_stack(|| extract(program, target, pick))?;
    if kernels.is_empty() {
        return Ok(instances);
    }
    let cache = Cache::open(cache);
    let maths = on_large_stack(|| maths::library(program, target, &cache))?;
    let results = in_parallel(kernels.len(), |index| {
        let (kernel, bitcode) = (&kernels[index], &modules[index]);
        let settings = (target.settings(), target.tiers(), target.services(), specializes);
        let parts = cache.get((bitcode, format!("{kernel:?}"), &maths, settings), || {
            let (module, mut services) = (Module::parse(bitcode)?, target.services());
            // The values would be live beside the tiles, and cost a product about 4%.
            services.reads_values &= !(specializes && has_tiles(&module));
            let kernel = Kernel::new(module, kernel, target, services, &maths)?;
            Ok(compile_variants(kernel, target, specializes)?.parts())
        })?;
        Shaders::from_parts(parts).ok_or_else(|| Error::Bug("the cache is damaged".into()))
    });
    cache.sweep();
    for ((index, kernel), result) in picked.into_iter().zip(kernels).zip(results) {
        let shaders = &mut instances[index].shaders;
        match result {
            Ok(variants) => shaders.merge(variants),
            Err(error) => shaders.manifest.failures.push(Failure {
                kernel: kernel.shader.kernel,
                target: target.name().to_owned(),
                message: error.to_string(),
            }),
        }
    }
    Ok(instances)
}

#[derive(Default)]
struct Extracted {
    instances: Vec<Instance>,
    /// For each that is to be compiled: its index, its description, and a module with all that it
    /// reaches.
    picked: Vec<usize>,
    kernels: Vec<Description>,
    modules: Vec<Vec<u8>>,
}

fn extract(
    program: &ProgramBitcode,
    target: &dyn Target,
    pick: Option<Pick<'_>>,
) -> Result<Extracted> {
    let module = program.parse_root()?;
    program.link_launches(&module)?;
    module.run("globaldce", None)?;
    let mut roots = discover::describers(&module);
    if roots.is_empty() {
        return Ok(Default::default());
    }
    let calls = Calls::to(&module, &roots);
    let export = format!("khal.backend.{}", target.name());
    roots.insert(export.clone());
    discover::keep_only(&module, &roots)?;
    roots.extend(faults::helper_symbols());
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
    let descriptions = discover::describe(&module)?;
    let by_type = descriptions.chunk_by(|a, b| a.type_id == b.type_id);
    let (instances, all): (Vec<_>, Vec<_>) =
        by_type.map(|same| (Instance::new(same, &calls), &same[0])).unzip();
    let (mut picked, mut kernels) = (Vec::new(), Vec::new());
    for (index, (instance, kernel)) in instances.iter().zip(&all).enumerate() {
        let targets = &kernel.targets;
        let is_for_target = targets.is_empty() || targets.iter().any(|name| name == target.name());
        if is_for_target && pick.is_none_or(|pick| pick(instance, &instances)) {
            let salt = match pick {
                Some(_) => Some(hash(instance.type_id)),
                None => has_namesake(kernel, &all).then(|| salt(instance, &instances)),
            };
            picked.push(index);
            // Which crate described it makes no difference to the code, so the cache must not see.
            kernels.push(Description { salt, describer: String::new(), ..(*kernel).clone() });
        }
    }
    let helpers = faults::helper_symbols();
    let modules = discover::split(module, &kernels, &helpers.each_ref().map(String::as_str))?;
    Ok(Extracted { instances, picked, kernels, modules })
}

fn has_tiles(module: &Module) -> bool {
    module.functions().iter().any(|function| function.name().contains("8khal_std4tile"))
}

fn has_namesake(kernel: &Description, all: &[&Description]) -> bool {
    let others = all.iter().filter(|other| other.type_id != kernel.type_id);
    others.map(|other| &other.shader).any(|other| {
        other.kernel == kernel.shader.kernel && other.crate_version == kernel.shader.crate_version
    })
}

/// A number that distinguishes `instance` from other kernels of its name. It is the same for every
/// target, unless only a `TypeId` tells the two apart.
fn salt(instance: &Instance, all: &[Instance]) -> u64 {
    let alike = all.iter().filter(|it| it.is_like(instance) && it.callers == instance.callers);
    hash((instance.site, &instance.callers, (alike.count() > 1).then_some(instance.type_id)))
}

fn compile_variants(kernel: Kernel<'_>, target: &dyn Target, specializes: bool) -> Result<Shaders> {
    let mut shaders = Shaders::default();
    // Tells whether the result can run any launch.
    let mut add = |mut kernel: Kernel<'_>| -> Result<bool> {
        let code = target.compile(&mut kernel)?;
        kernel.dump_as(target.extension(), || code.clone());
        shaders.code.push(code);
        Ok(shaders.manifest.shaders.push_mut(kernel.shader).precondition.is_none())
    };
    for kernel in features::variants(kernel, &target.tiers())? {
        if !(specializes && add(kernel.to_specialize())?) {
            add(kernel)?;
        }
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
