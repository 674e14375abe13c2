//! From a program that rustc is compiling to its shaders. `kernels!` and the linker wrapper both call this.

use std::collections::BTreeSet;
use std::path::PathBuf;

use khal_compiler::front::{self, Instance, Options, Program};
use khal_compiler::manifest::display_name;

use crate::device::DeviceBuild;
use crate::error::refuse_failures;
use crate::files::digest;
use crate::host::{self, Caller};
use crate::plan::{NATIVE_BACKENDS, Plan};
use crate::targets::{self, TargetFilter};
use crate::{Error, Result, Shaders, Target, matching};

/// What a program gets.
#[derive(Default)]
pub struct Compiled {
    /// Its shaders, and its triple as LLVM spells it. There are none if no target is wanted.
    pub code: Option<(Shaders, String)>,
    /// Files that the shaders depend on, and the host's code may not.
    pub sources: BTreeSet<PathBuf>,
    pub warning: Option<String>,
}

pub fn fibers_warning(cause: &khal_compiler::Error) -> String {
    format!("kernels will run only on the CPU, as fibers:\n{cause}")
}

/// Compiles the kernels of the program that `caller` compiles, for the built-in targets and `own_targets`.
pub fn program(
    plan: &Plan,
    caller: &Caller,
    own_targets: Vec<Box<dyn Target>>,
) -> Result<Compiled> {
    let filter = TargetFilter::from_environment();
    let (gpus, specializes) =
        (suitable(plan, filter.gpus(Some(&plan.triple), own_targets)?)?, plan.specializes()?);
    let splits = filter.allows("cpu") && plan.is_laid_out_as_gpus && plan.can_split;
    if gpus.is_empty() && !splits {
        return Ok(Compiled::default());
    }
    match front::load_llvm(&plan.rustc) {
        Err(error) if gpus.is_empty() => {
            return Ok(Compiled { warning: Some(fibers_warning(&error)), ..Compiled::default() });
        }
        loaded => loaded?,
    };
    let compile = |build: DeviceBuild| {
        let job = Job { plan, caller, build: &build, gpus: &gpus, splits, specializes };
        front::on_large_stack(|| job.run())?.map_err(|error| error.with_remedy(&build.folder))
    };
    match host::device_build(plan, caller).and_then(compile) {
        // It may be a dependency of a macro or of a build script, which no device build compiles.
        Err(error @ (Error::Cargo(_) | Error::Setting(_))) if caller.is_by_product() => {
            let warning = Some(format!("this shared library gets no device code:\n{error}"));
            Ok(Compiled { warning, ..Compiled::default() })
        }
        compiled => compiled,
    }
}

/// Those of `gpus` that the program has drivers for. It is an error if one cannot compile such a program.
fn suitable(plan: &Plan, mut gpus: Vec<Box<dyn Target>>) -> Result<Vec<Box<dyn Target>>> {
    gpus.retain(|gpu| !(plan.is_wasm32 && NATIVE_BACKENDS.contains(&display_name(gpu.name()))));
    let suits = |name: &&str| plan.is_laid_out_as_gpus || (plan.is_wasm32 && *name == "webgpu");
    if let Some(name) = gpus.iter().map(|gpu| display_name(gpu.name())).find(|it| !suits(it)) {
        let (triple, remedy) = (&plan.triple, if plan.is_wasm32 { "webgpu" } else { "cpu" });
        return Err(Error::Setting(format!(
            "kernels for `{name}` need a 64-bit, little-endian program, and this build is for \
             {triple}; set KHAL_TARGETS={remedy} to build for that target alone"
        )));
    }
    Ok(gpus)
}

struct Job<'a> {
    plan: &'a Plan,
    caller: &'a Caller,
    build: &'a DeviceBuild,
    gpus: &'a [Box<dyn Target>],
    /// Whether to make split code for the CPU.
    splits: bool,
    specializes: bool,
}

impl Job<'_> {
    fn run(&self) -> Result<Compiled> {
        let (plan, build) = (self.plan, self.build);
        let mut sources = BTreeSet::new();
        // Many tests launch no kernel. Those need no code, and need not compile with `khal_device`.
        let is_idle = |program: &Program| {
            build.root.crate_types.is_empty()
                && program.instances.iter().all(|it| it.callers.is_empty())
        };
        let (mut ordinary, may_differ) = match self.discover(build, &mut sources) {
            Err(Error::Rustc(_))
                if build.root.crate_types.is_empty()
                    && self.exact(&mut sources).is_ok_and(|it| is_idle(&it)) =>
            {
                return Ok(Compiled { sources, ..Compiled::default() });
            }
            found => found?,
        };
        let mut exact = may_differ.then(|| self.exact(&mut sources));
        // The two builds disagree with the host's, and not only with each other.
        if let Some(Err(error)) = exact.take_if(|it| matches!(it, Err(Error::Setting(_)))) {
            return Err(error);
        }
        if is_idle(&ordinary) && exact.as_ref().is_none_or(|it| it.as_ref().is_ok_and(is_idle)) {
            return Ok(Compiled { sources, ..Compiled::default() });
        }

        let triple = ordinary.triple();
        let cpu = self.splits.then(|| targets::cpu(&triple, plan.optimize)).transpose()?;
        let targets = Vec::from_iter(self.gpus.iter().chain(&cpu).map(|target| &**target));
        let all = Vec::from_iter(0..ordinary.instances.len());
        self.compile(&mut ordinary, &all, &targets, false)?;
        if !plan.keep_going {
            refuse_failures(&ordinary.instances)?;
        }

        let ordinary = &ordinary.instances;
        let (code, unmatched): (Vec<Shaders>, _) = match &mut exact {
            None => {
                (ordinary.iter().map(|it| matching::code_for(it, ordinary, it)).collect(), None)
            }
            Some(Ok(exact)) => (self.merge(ordinary, exact, &targets)?, None),
            Some(Err(error)) => {
                let why = "only an exact device build could tell it from other kernels, and that";
                let why = format!("{why} failed: {error}");
                (matching::without_exact_build(ordinary).collect(), Some(why))
            }
        };
        let mut shaders = Shaders::of_targets(&targets, unmatched);
        code.into_iter().for_each(|more| shaders.merge(more));
        Ok(Compiled { code: Some((shaders, triple)), sources, warning: None })
    }

    /// The kernels of `build`, and whether the host may have others.
    fn discover(
        &self,
        build: &DeviceBuild,
        sources: &mut BTreeSet<PathBuf>,
    ) -> Result<(Program, bool)> {
        let (bitcode, crates) = build.run()?;
        let started = self.caller.rustdoc().is_none().then(|| self.caller.started());
        crates.check_unchanged(&build.graph, started)?;
        sources.extend(crates.unknown_sources(&build.graph));
        let has_features = !self.plan.processor_flags.is_empty();
        let cfgs = &["khal_device", "target_feature"][..1 + usize::from(has_features)];
        let targets = Vec::from_iter(self.gpus.iter().map(|target| &**target));
        Ok((Program::discover(bitcode, &targets)?, crates.may_differ(&build.graph, cfgs)))
    }

    fn exact(&self, sources: &mut BTreeSet<PathBuf>) -> Result<Program> {
        let flags = [&self.build.flags[..], &self.plan.processor_flags].concat();
        let exact = DeviceBuild { is_exact: true, has_fma: false, flags, ..self.build.clone() };
        Ok(self.discover(&exact, sources)?.0)
    }

    /// The code of each of the `exact` build's instances. It is compiled from that build only if the
    /// `ordinary` one lacks it, and a failure is then an error at launch.
    fn merge(
        &self,
        ordinary: &[Instance],
        exact: &mut Program,
        targets: &[&dyn Target],
    ) -> Result<Vec<Shaders>> {
        let all = &exact.instances;
        let sources = Vec::from_iter(all.iter().map(|it| matching::counterpart(it, all, ordinary)));
        let missing = Vec::from_iter((0..all.len()).filter(|&index| sources[index].is_none()));
        self.compile(exact, &missing, targets, true)?;
        let pairs = exact.instances.iter().zip(sources);
        Ok(pairs
            .map(|(it, from)| matching::code_for(it, &exact.instances, from.unwrap_or(it)))
            .collect())
    }

    fn compile(
        &self,
        program: &mut Program,
        picked: &[usize],
        targets: &[&dyn Target],
        is_supplement: bool,
    ) -> Result<()> {
        // These reach the standard library's generic code, which a kernel's fingerprint leaves out.
        let checks = self.build.graph.root.as_ref().map(|unit| unit.checks);
        let (root, cache) = (&self.build.root, &self.plan.folder.join("cache"));
        let name = &format!(
            "{}-{}",
            root.name,
            digest((&root.source, &root.crate_types, checks, is_supplement))
        );
        let specializes = self.specializes;
        Ok(program.compile(picked, Options { targets, specializes, is_supplement, cache, name })?)
    }
}

#[cfg(test)]
mod tests {
    use khal_compiler::llvm::Function;
    use khal_compiler::{Kernel, Symbol};

    use super::*;

    struct Named(&'static str);

    impl Target for Named {
        fn name(&self) -> &str {
            self.0
        }

        fn extension(&self) -> &str {
            "bin"
        }

        fn bind(&self, _: Function, _: &Symbol) {}

        fn compile(&self, _: &mut Kernel<'_>) -> khal_compiler::Result<Vec<u8>> {
            Ok(Vec::new())
        }
    }

    #[test]
    fn a_32_bit_program_gets_no_code_but_webgpu_on_wasm32() {
        let kept = |plan: &Plan, names: &[&'static str]| {
            let gpus = names.iter().map(|&name| Box::new(Named(name)) as Box<dyn Target>);
            let kept = suitable(plan, gpus.collect()).map_err(|error| error.to_string())?;
            Ok::<_, String>(Vec::from_iter(kept.iter().map(|it| it.name())).join(" "))
        };
        let (all, narrow) = (["cuda", "spirv", "webgpu", "own"], Plan::default());
        let wide = Plan { is_laid_out_as_gpus: true, ..Plan::default() };
        let wasm = Plan { is_wasm32: true, ..Plan::default() };
        assert_eq!(kept(&wide, &all).unwrap(), "cuda spirv webgpu own");
        assert_eq!(kept(&wasm, &all[..3]).unwrap(), "webgpu");
        assert!(kept(&wasm, &all).unwrap_err().contains("`own` need a 64-bit"));
        for name in all {
            assert!(kept(&narrow, &[name]).unwrap_err().contains("KHAL_TARGETS=cpu"));
        }
    }
}
