//! One kernel on its way to a target's code.

use std::cell::Cell;
use std::path::PathBuf;

use khal_runtime::layout::{Field, Role};
use khal_runtime::manifest::{FaultSite, Shader};
use khal_runtime::{DEFAULT_HEAP_BYTES, DEFAULT_RECURSION_DEPTH, MAX_BUFFER_LEN};

use crate::cache::hash;
use crate::discover::Description;
use crate::llvm::{Builder, Function, Machine, Module, Value};
use crate::passes::{caches, calls, heap, latches, pointers, unroll, validate, workgroup_memory};
use crate::passes::{
    checked_loops, checks, counters, early_checks, entry, faults, features, inline, maths, panics,
    polls,
};
use crate::{Error, GridValue, Result, Services, Target, convergence, specialize};

/// The address space of workgroup memory. That of buffers is 1.
pub const WORKGROUP_SPACE: u32 = 3;

/// A kernel as one function, with everything inlined.
///
/// - The function's parameters are, for each of the manifest's: a pointer into address space 1 and
///   a `usize` length for a buffer; two `usize` for workgroup memory; an integer or an array of them
///   for a value that has a size, or a `byval` pointer into address space 0 if that is over 128
///   bytes. The address of the status block and the `i32` number of the launch
///   come last.
/// - Pointers and `usize` have the [program's width](Module::pointer_bytes). Where that is 32 bits, such a
///   parameter is the low half of its field.
/// - Workgroup memory is variables in [`WORKGROUP_SPACE`]; what is sized at launch is a declaration.
/// - A panic is a call that [`fault_site`](crate::fault_site) knows, followed by `unreachable`.
pub struct Kernel<'a> {
    /// The module, which has this kernel alone.
    pub module: Module,
    /// Its entry in the manifest.
    pub shader: Shader,
    /// Whether [`optimize`](Self::optimize) tests the run-time checks of a loop before it, and
    /// merges those of an acyclic, single-entry region into one branch. It starts as true.
    pub merges_checks: bool,
    /// Whether it refuses locals that are too large for a GPU's lane. It starts as true.
    pub limits_locals: bool,
    /// Whether it leaves each instruction its line in the user's source, and no other debug information.
    pub keeps_lines: bool,
    /// Recognises the target's calls that give a lane's place in the grid. With this,
    /// [`optimize`](Self::optimize) may specialise the kernel to the launches whose indices fit in 32
    /// bits and are in bounds. The target then compiles it again, for the other launches.
    pub grid_values: Option<fn(Value) -> Option<GridValue>>,
    pub(crate) maths: &'a [u8],
    pub(crate) faults_have_values: bool,
    may_specialize: bool,
    fast_math: bool,
    stage: Cell<u32>,
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(
        module: Module,
        description: &Description,
        target: &dyn Target,
        services: Services,
        maths: &'a [u8],
    ) -> Result<Self> {
        let mut shader = description.shader.clone();
        shader.target = target.name().to_owned();
        shader.entry = entry::name(&shader, description.salt);
        shader.file = format!("{}.{}", shader.entry, target.extension());
        shader.fast_math = description.fast_math;
        let mut kernel = Self::from_parts(module, shader, maths);
        kernel.module.set_machine(&Machine::gpu_for(&kernel.module)?);
        entry::build(&kernel, &description.body)?;
        kernel.dump("linked");
        if !kernel.fast_math {
            maths::forbid_speculation(&kernel);
        }
        kernel.flatten(description, services)?;
        convergence::label(kernel.entry());
        if kernel.fast_math {
            maths::relax(&kernel);
        }
        kernel.dump("inlined");
        Ok(kernel)
    }

    /// Leaves one function, which needs no call stack, no allocator and no address of the host.
    fn flatten(&mut self, description: &Description, services: Services) -> Result<()> {
        let limit =
            |own: Option<u64>, default| own.or((!services.has_fallback).then_some(default as u64));
        // The host's own code can use the host's features.
        let mut caches = Default::default();
        if !services.has_fallback {
            caches = caches::candidates(&self.module);
            caches::cut_optional_code(&self.module);
        }
        self.faults_have_values = services.reads_values;
        inline::into_entry(self)?;
        caches::reset(self, &mut caches);
        let depth = limit(description.recursion_depth, DEFAULT_RECURSION_DEPTH);
        calls::remove(self, depth.map(|depth| depth as u32), &description.not_pod)?;
        caches::make_local(self, &caches);
        if let Some(bytes) = limit(description.heap_bytes, DEFAULT_HEAP_BYTES) {
            heap::allocate(self, bytes);
        }
        faults::order_with_outputs(self, &description.not_pod);
        pointers::check(self, &description.not_pod)
    }

    pub(crate) fn from_parts(module: Module, shader: Shader, maths: &'a [u8]) -> Self {
        let fast_math = shader.fast_math;
        Self {
            module,
            shader,
            merges_checks: true,
            limits_locals: true,
            keeps_lines: false,
            grid_values: None,
            maths,
            faults_have_values: false,
            may_specialize: false,
            fast_math,
            stage: Cell::new(0),
        }
    }

    /// A copy with a module of its own.
    #[doc(hidden)]
    pub fn duplicate(&self) -> Self {
        let (module, shader, stage) =
            (self.module.clone(), self.shader.clone(), self.stage.clone());
        Self { module, shader, stage, ..*self }
    }

    /// A copy that [`optimize`](Self::optimize) may give a precondition.
    pub(crate) fn to_specialize(&self) -> Self {
        Self { may_specialize: true, ..self.duplicate() }
    }

    /// Adds `words` to the name of the shader's file, and gives it the id of that name.
    pub(crate) fn rename_variant(&mut self, words: &[String]) {
        let infix: String = words.iter().map(|word| format!("{word}.")).collect();
        let (stem, extension) =
            self.shader.file.rsplit_once('.').unwrap_or((&self.shader.file, ""));
        self.shader.file = format!("{stem}.{infix}{extension}");
        // JSON readers take numbers as `f64`.
        self.shader.id = hash(&self.shader.file) >> 11;
    }

    /// The kernel's function.
    pub fn entry(&self) -> Function {
        self.module.function(&self.shader.entry).expect("the entry is never deleted")
    }

    /// Whether its float operations may be fused and approximated. Those that may are marked so,
    /// and among them `llvm.exp2`, `llvm.log2`, `llvm.sin` and `llvm.cos` of `f32` are left for the
    /// target to lower.
    pub fn fast_math(&self) -> bool {
        self.fast_math
    }

    /// Lanes in a workgroup.
    pub fn workgroup_lanes(&self) -> u32 {
        self.shader.workgroup_size.iter().fold(1, |lanes, &size| lanes.saturating_mul(size))
    }

    /// Each field of the arguments, with the parameter of the [`entry`](Self::entry) that carries it.
    pub fn fields(&self) -> impl Iterator<Item = (Field<'_>, Value)> {
        self.shader.fields().zip(self.entry().parameters())
    }

    /// The parameters that are lengths of buffers.
    pub(crate) fn buffer_lengths(&self) -> Vec<Value> {
        self.fields().filter(|(field, _)| field.role == Role::Length).map(|it| it.1).collect()
    }

    /// The most elements in a buffer, which is the program's own `MAX_BUFFER_LEN`.
    pub(crate) fn max_buffer_len(&self) -> u64 {
        MAX_BUFFER_LEN.min((1 << (8 * self.module.pointer_bytes() - 1)) - 1)
    }

    /// Makes the kernel need `feature` of a device.
    pub fn require(&mut self, feature: &str) {
        if !self.shader.requires(feature) {
            self.shader.requirements.push(feature.to_owned());
        }
    }

    /// Optimises the kernel with the costs of `machine`, and refuses it if it cannot run on a device.
    ///
    /// What no GPU has an instruction for becomes a call into `khal-math`, and so does any
    /// instruction for which `replace` names a function of that crate.
    pub fn optimize(
        &mut self,
        machine: &Machine,
        replace: fn(Value) -> Option<&'static str>,
    ) -> Result<()> {
        let pointer_bytes = self.module.pointer_bytes();
        self.module.set_machine(machine);
        if self.module.pointer_bytes() != pointer_bytes {
            let (target, bits) = (&self.shader.target, 8 * pointer_bytes);
            let what = format!("the target `{target}` cannot compile a {bits}-bit program");
            let hint = "its machine must have the program's pointers, as `Machine::gpu_for` has";
            return Err(Error::unsupported(self.entry().entry().start(), what, hint));
        }
        workgroup_memory::allocate(self, false)?;
        maths::supply(self, replace)?;
        latches::merge(self.entry());
        counters::simplify(self.entry());
        unroll::mark(self)?;
        validate::share_mutable_statics(self);
        if let Some(grid_values) = self.grid_values.filter(|_| self.may_specialize) {
            specialize::run(self, machine, grid_values)?;
        }
        self.module.run("default<O3>", Some(machine))?;
        // The last test of an inclusive range gets to the back edge only once its loop is rotated.
        if counters::simplify(self.entry()) {
            let loops = "instcombine,simplifycfg,loop(indvars),instcombine,loop-unroll<O3>";
            self.module.run(&format!("function({loops})"), Some(machine))?;
        }
        // Only now may a call through a pointer, or the length of some memory, have become known.
        panics::to_faults(self);
        workgroup_memory::allocate(self, true)?;
        if self.merges_checks {
            checked_loops::optimize(self, machine)?;
        }
        maths::supply(self, replace)?;
        self.module
            .run("function(scalarizer,early-cse,simplifycfg,adce),globaldce", Some(machine))?;
        self.dump("optimized");
        features::collect_requirements(self)?;
        validate::check(self)?;
        if self.limits_locals {
            crate::passes::private_memory::check(self)?;
        }
        convergence::label(self.entry());
        match self.keeps_lines {
            true => self.module.keep_only_lines(self.entry(), panics::nearest_frame),
            false => self.module.strip_debug_info(),
        }
        if self.merges_checks {
            early_checks::hoist(self);
            checks::merge(self);
        }
        self.module
            .run("function(early-cse,lower-switch,break-crit-edges,fix-irreducible)", None)?;
        latches::drop_stale_metadata(self.entry());
        self.module.run("function(simplifycfg)", None)?;
        polls::insert(self);
        self.dump("checked");
        self.module.verify()
    }

    /// Replaces each instruction for which `replace` names a function of `khal-math`. After
    /// [`optimize`](Self::optimize), that code has not kept loops from being unrolled.
    pub fn expand_maths(&self, replace: fn(Value) -> Option<&'static str>) -> Result<()> {
        maths::supply(self, replace)
    }

    /// Adds a place where the kernel can panic to the manifest, and returns its index as a
    /// constant.
    pub fn add_fault_site(&mut self, site: FaultSite) -> Value {
        faults::add_site(&mut self.shader, site, None)
    }

    /// Adds a fault site at the user's line that is nearest to `call`. Call it before `optimize`,
    /// which strips the debug information.
    pub fn add_fault_site_at(&mut self, call: Value, message: &str) -> Value {
        self.add_fault_site(FaultSite { message: message.to_owned(), ..panics::nearest(call) })
    }

    /// Ends the builder's block with a panic at `site`.
    pub fn fault(&self, builder: &Builder, site: Value) {
        faults::raise(builder, site);
    }

    /// Panics at `site` before `place`, unless `condition` is true.
    pub fn check_before(&self, place: Value, condition: Value, site: Value) {
        faults::check_before(place, condition, true, site);
    }

    /// Records a panic at `site`, for a target whose lanes cannot simply return after one.
    pub fn report_fault(&self, builder: &Builder, site: Value) {
        faults::report(self, builder, site.into());
    }

    /// Makes each panic that is left record itself and return, and leaves the entry as the module's
    /// only function with a body.
    pub fn finish(&mut self) -> Result<()> {
        faults::lower(self)?;
        entry::bind_hidden_parameters(self);
        self.shader.workgroup_memory = workgroup_memory::bytes(&self.module);
        self.dump("finished");
        self.module.verify()
    }

    /// Moves each pointer that can be in only one kind of memory to that address space.
    pub fn infer_address_spaces(&self, machine: &Machine) -> Result<()> {
        crate::passes::address_spaces::infer(self, machine)
    }

    /// Narrows index arithmetic to 32 bits where it fits, and moves all but the load out of each
    /// short `if`, so that the load can be predicated. `instcombine` and `simplifycfg` would undo
    /// both, so call this after them.
    pub fn tune(&self) -> Result<()> {
        crate::passes::narrow::addresses(self);
        crate::passes::narrow::comparisons(self);
        crate::passes::narrow::arithmetic(self);
        crate::passes::predicate::loads(self);
        self.module.run("function(early-cse,adce)", None)
    }

    /// Moves loads up to earlier ones across arithmetic and branches, at a cost in registers. It pays in a
    /// kernel with register tiles, where few lanes run long unrolled code. Returns the last load of each
    /// cluster.
    pub fn cluster_loads(&self) -> Vec<Value> {
        crate::passes::load_clusters::form(self.entry())
    }

    /// Gives each 64-bit division a 32-bit path, for a target whose compiler adds none.
    pub fn bypass_wide_divisions(&self) {
        crate::passes::divisions::bypass(self);
    }

    /// Turns the copies and fills that are long, or of no fixed length, into loads and stores of up to
    /// 16 bytes.
    pub fn expand_long_copies(&self) {
        crate::passes::copies::expand_long(self);
    }

    /// Joins neighbouring accesses into wider ones. Use it in place of `load-store-vectorizer`,
    /// which miscomputes the distance between two addresses whose indices are narrow.
    pub fn vectorize_accesses(&self, machine: &Machine) -> Result<()> {
        crate::passes::vectorize::accesses(self, machine)
    }

    /// Writes the module to the folder in `KHAL_DUMP`, if there is one.
    pub fn dump(&self, stage: &str) {
        self.dump_as(&format!("{stage}.ll"), || self.module.to_string().into_bytes());
    }

    pub(crate) fn dump_as(&self, suffix: &str, contents: impl FnOnce() -> Vec<u8>) {
        let Some(folder) = std::env::var_os("KHAL_DUMP").map(PathBuf::from) else { return };
        let stage = self.stage.replace(self.stage.get() + 1);
        let path = folder.join(format!("{}.{stage}-{suffix}", self.shader.file));
        if let Err(error) =
            std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, contents()))
        {
            eprintln!("cannot write {}: {error}", path.display());
        }
    }
}
