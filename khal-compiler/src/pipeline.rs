//! From a program to its shaders.

use std::path::Path;

use khal_runtime::manifest::Failure;

use crate::cache::{Cache, hash};
use crate::discover::{self, Description};
use crate::fingerprint::{self, Fingerprint};
use crate::link::{Crate, Sources};
use crate::llvm::Module;
use crate::passes::{bind, choose, faults, features, maths};
use crate::program::Program;
use crate::threads::in_parallel;
use crate::{Error, Kernel, ProgramBitcode, Result, Shaders, Target};

/// How [`Program::compile`] compiles.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The targets.
    pub targets: &'a [&'a dyn Target],
    /// Whether kernels also get a variant that has a precondition.
    pub specializes: bool,
    /// Whether kernels are named so that they can join those of another device build.
    pub is_supplement: bool,
    /// A folder for results, which programs can share.
    pub cache: &'a Path,
    /// What tells the program from the others in that folder.
    pub name: &'a str,
}

/// One kernel for one target.
struct Job<'a> {
    instance: usize,
    target: usize,
    kernel: Description,
    fingerprint: &'a Fingerprint,
    key: u64,
}

impl Program {
    /// Gives code to the instances at the indices `picked`. One that fails has that among its manifest's
    /// failures, and does not stop the others.
    pub fn compile(&mut self, picked: &[usize], options: Options<'_>) -> Result<()> {
        if picked.is_empty() {
            return Ok(());
        }
        let Options { targets, cache, name, .. } = options;
        let bodies = Vec::from_iter(picked.iter().map(|&index| &*self.kernels[index].body));
        let fingerprints = fingerprint::of(&self.module, &bodies, &self.exports)?;
        let open =
            |target: &dyn Target| Cache::open(&cache.join(format!("{name}-{}", target.name())));
        let caches = Vec::from_iter(targets.iter().map(|target| open(*target)));

        let jobs = self.jobs(picked, &fingerprints, options);
        let cached = |job: &Job<'_>| job.restore(caches[job.target].read(job.key)?);
        let mut results = Vec::from_iter(jobs.iter().map(cached));
        let missed = jobs.iter().zip(&results).filter(|(_, result)| result.is_none());
        let made = self.run(&Vec::from_iter(missed.map(|(job, _)| job)), &caches, options)?;
        let gaps = results.iter_mut().filter(|result| result.is_none());
        gaps.zip(made).for_each(|(gap, shaders)| *gap = Some(shaders));

        caches.into_iter().for_each(Cache::sweep);
        for (job, shaders) in jobs.iter().zip(results.into_iter().flatten()) {
            self.instances[job.instance].shaders.merge(shaders);
        }
        Ok(())
    }

    /// The jobs, in the order of their targets.
    fn jobs<'a>(
        &self,
        picked: &[usize],
        fingerprints: &'a [Fingerprint],
        Options { targets, specializes, is_supplement, .. }: Options<'_>,
    ) -> Vec<Job<'a>> {
        // Targets link more from this crate and its dependencies.
        let glue = self.bitcode.crates.iter().filter(|rlib| rlib.is("khal_std"));
        let glue = Vec::from_iter(glue.map(Crate::stamp));
        let mut jobs = Vec::new();
        for (index, target) in targets.iter().enumerate() {
            let settings = (&glue, target.settings(), target.tiers(), target.services());
            let settings = hash((settings, specializes));
            for (&instance, fingerprint) in picked.iter().zip(fingerprints) {
                // Neither its line nor the crate that described it makes a difference to the code.
                let own = self.kernels[instance].clone();
                let salt = if is_supplement { Some(!hash(own.type_id)) } else { own.salt };
                let kernel = Description { salt, site: 0, describer: String::new(), ..own };
                if kernel.targets.is_empty() || kernel.targets.iter().any(|it| it == target.name())
                {
                    let key = hash((settings, fingerprint.hash, format!("{kernel:?}")));
                    jobs.push(Job { instance, target: index, kernel, fingerprint, key });
                }
            }
        }
        jobs
    }

    /// The result of each of `jobs`, which is also put in its target's cache.
    fn run(
        &self,
        jobs: &[&Job<'_>],
        caches: &[Cache],
        options: Options<'_>,
    ) -> Result<Vec<Shaders>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let (module, program) = (self.module.clone(), &self.bitcode);
        let bodies = jobs.iter().map(|job| job.kernel.body.clone());
        let roots = bodies.chain(faults::helper_symbols()).chain(self.exports.iter().cloned());
        discover::keep_only(&module, &roots.collect())?;
        let (bitcode, pointer_bytes) = (module.to_bitcode(), module.pointer_bytes());

        let by_target = Vec::from_iter(jobs.chunk_by(|a, b| a.target == b.target));
        let bound = in_parallel(&by_target, |jobs| {
            let target = options.targets[jobs[0].target];
            let cache = Cache::open(&options.cache.join(format!("maths-{}", target.name())));
            let maths = maths::library(program, pointer_bytes, target, &cache)?;
            cache.sweep();
            Ok((maths, bind_and_split(&bitcode, program, target, jobs)?))
        });
        let bound = bound.into_iter().collect::<Result<Vec<_>>>()?;
        let inputs = bound.iter().flat_map(|(maths, all)| all.iter().map(move |one| (maths, one)));
        let work = Vec::from_iter(jobs.iter().zip(inputs));
        let results = in_parallel(&work, |(job, (maths, bitcode))| {
            let target = options.targets[job.target];
            let (shaders, has_lines) =
                match job.compile(bitcode, maths, target, options.specializes) {
                    Err(error @ (Error::Unsupported(_) | Error::Declined(_))) => {
                        (job.failure(target, &error), true)
                    }
                    other => other?,
                };
            caches[job.target].write(job.key, &job.store(&shaders, has_lines));
            Ok(shaders)
        });
        let failure = |job: &Job<'_>, error| job.failure(options.targets[job.target], &error);
        let results = jobs.iter().zip(results);
        Ok(results
            .map(|(job, result)| result.unwrap_or_else(|error| failure(job, error)))
            .collect())
    }
}

/// The bitcode of a module for each of `jobs`, with all that it reaches on `target`.
fn bind_and_split(
    bitcode: &[u8],
    program: &ProgramBitcode,
    target: &dyn Target,
    jobs: &[&Job<'_>],
) -> Result<Vec<Vec<u8>>> {
    let (module, helpers) = (Module::parse(bitcode)?, faults::helper_symbols());
    let bodies = Vec::from_iter(jobs.iter().map(|job| &*job.kernel.body));
    let roots = bodies.iter().map(|name| name.to_string()).chain(helpers.clone());
    let roots = roots.chain(choose::export(target.name())).collect();
    program.link_kernels(&module, Sources::All, || {
        bind::all(&module, target);
        discover::keep_only(&module, &roots)
    })?;
    let mut modules = Vec::new();
    discover::split(module, &bodies, &helpers, &mut |part| modules.push(part.to_bitcode()))?;
    Ok(modules)
}

impl Job<'_> {
    /// Its variants, and whether their code may hold numbers of lines.
    fn compile(
        &self,
        bitcode: &[u8],
        maths: &[u8],
        target: &dyn Target,
        specializes: bool,
    ) -> Result<(Shaders, bool)> {
        let (module, mut services) = (Module::parse(bitcode)?, target.services());
        // The values would be live beside the tiles, and cost a product about 4%.
        services.reads_values &= !(specializes && has_tiles(&module));
        let kernel = Kernel::new(module, &self.kernel, target, services, maths)?;

        // What a target from another crate does with lines is not known.
        let (mut shaders, mut has_lines) =
            (Shaders::default(), choose::export(target.name()).is_some());
        // Tells whether the result can run any launch.
        let mut add = |mut kernel: Kernel<'_>| -> Result<bool> {
            let code = target.compile(&mut kernel)?;
            kernel.dump_as(target.extension(), || code.clone());
            has_lines |= kernel.keeps_lines;
            shaders.code.push(code);
            Ok(shaders.manifest.shaders.push_mut(kernel.shader).precondition.is_none())
        };
        for kernel in features::variants(kernel, &target.tiers())? {
            if !(specializes && add(kernel.to_specialize())?) {
                add(kernel)?;
            }
        }
        Ok((shaders, has_lines))
    }

    fn failure(&self, target: &dyn Target, error: &Error) -> Shaders {
        let (kernel, target) = (self.kernel.shader.kernel.clone(), target.name().to_owned());
        let mut shaders = Shaders::default();
        shaders.manifest.failures.push(Failure { kernel, target, message: error.to_string() });
        shaders
    }

    /// An entry of the cache: the shaders, then `has_lines`, then the lines of the source.
    fn store(&self, shaders: &Shaders, has_lines: bool) -> Vec<Vec<u8>> {
        let lines = self.fingerprint.lines.iter().flat_map(|(_, line)| line.to_le_bytes());
        [shaders.parts(), vec![vec![has_lines.into()], lines.collect()]].concat()
    }

    /// The shaders of an entry, with the lines that the source has now.
    fn restore(&self, mut parts: Vec<Vec<u8>>) -> Option<Shaders> {
        let (lines, has_lines) = (parts.pop()?, parts.pop()? != [0]);
        let old = lines.as_chunks().0.iter().map(|line| u32::from_le_bytes(*line));
        let moved =
            Vec::from_iter(old.zip(&self.fingerprint.lines).filter(|(old, new)| *old != new.1));
        let mut shaders = Shaders::from_parts(parts).filter(|_| !has_lines || moved.is_empty())?;
        for site in shaders.manifest.shaders.iter_mut().flat_map(|it| &mut it.fault_sites) {
            let found = moved.iter().find(|(old, new)| *old == site.line && new.0 == site.file);
            site.line = found.map_or(site.line, |(_, new)| new.1);
        }
        Some(shaders)
    }
}

fn has_tiles(module: &Module) -> bool {
    module.functions().iter().any(|function| function.name().contains("8khal_std4tile"))
}
