//! Finding a program's kernels, and giving each a module of its own.

use std::collections::HashSet;

use khal_runtime::layout;
use khal_runtime::manifest::{ParameterKind, Shader};

use crate::llvm::{Function, Linkage, Module, Value};
use crate::passes::inline;
use crate::{Error, Result, Symbol};

const GLUE: &str = "khal_std::glue::device";

/// What a kernel says of itself.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// The parts of its manifest entry that no target changes.
    pub shader: Shader,
    /// As `khal_runtime::identity` defines these.
    pub site: u64,
    pub type_id: [u64; 2],
    /// Keeps the names of its entry and files apart from those of another kernel of its name.
    pub salt: Option<u64>,
    /// The symbol of the function that this was read from.
    pub describer: String,
    /// The symbol of the function that runs it, given a pointer to its arguments.
    pub body: String,
    pub targets: Vec<String>,
    pub fast_math: bool,
    pub recursion_depth: Option<u64>,
    pub heap_bytes: Option<u64>,
    /// The indices of the parameters that are not known to be `Pod`.
    pub not_pod: Vec<usize>,
}

fn glue(function: Function) -> Option<String> {
    // Demangling is slow, and a whole program has many functions.
    let symbol = function.name().contains("4glue6device").then(|| Symbol::of(function))?;
    (symbol.path.matches("::").count() == 3).then(|| symbol.within(GLUE).map(str::to_owned))?
}

/// The symbols of the functions that describe kernels.
pub fn describers(module: &Module) -> HashSet<String> {
    let functions = module.functions().into_iter();
    functions.filter(|f| glue(*f).as_deref() == Some("describe")).map(|f| f.name()).collect()
}

/// Deletes all that the symbols in `roots` do not reach.
pub fn keep_only(module: &Module, roots: &HashSet<String>) -> Result<()> {
    module.remove_linker_lists();
    for global in module.symbols().into_iter().filter(|global| !global.is_declaration()) {
        let is_root = roots.contains(&global.name());
        // A hidden definition must stay visible: a crate that is linked later may call it.
        if is_root || global.linkage() != Linkage::Internal {
            global.set_linkage(if is_root { Linkage::External } else { Linkage::OnDemand });
        }
    }
    module.run("globaldce", None)
}

/// Reads the descriptions in `module`, in the order of their names. Those of one type are adjacent.
pub fn describe(module: &Module) -> Result<Vec<Description>> {
    let module = module.clone();
    for function in module.functions() {
        if let Some("entry" | "identity" | "kernel" | "options" | "limits" | "parameter") =
            glue(function).as_deref()
        {
            function.remove_body();
        }
    }
    let describers = describers(&module);
    keep_only(&module, &describers)?;
    inline::everything(&module)?;
    module.run("function(instcombine,simplifycfg,instcombine)", None)?;
    let functions = describers.iter().filter_map(|name| module.function(name));
    let mut kernels = functions
        .map(|f| read(&module, f))
        .collect::<Option<Vec<_>>>()
        .ok_or_else(|| Error::Bug("a kernel's description is not constant".into()))?;
    kernels.sort_by_key(|it| (it.shader.kernel.clone(), it.site, it.type_id, it.body.clone()));
    Ok(kernels)
}

fn read(module: &Module, describer: Function) -> Option<Description> {
    let text = |pair: &[Value]| module.constant_string(pair[0], pair[1].as_u64()?);
    let mut kernel = Description { describer: describer.name(), ..Default::default() };
    for call in describer.instructions() {
        let Some(name) = call.callee().and_then(glue) else { continue };
        let (arguments, shader) = (call.arguments(), &mut kernel.shader);
        let number = |index: usize| arguments[index].as_u64();
        match name.as_str() {
            "identity" => (kernel.site, kernel.type_id) = (number(0)?, [number(1)?, number(2)?]),
            "kernel" => {
                kernel.body = arguments[0].as_function()?.name();
                (shader.kernel, shader.crate_version) =
                    (text(&arguments[1..])?, text(&arguments[3..])?);
            }
            "options" => {
                shader.workgroup_size =
                    [number(0)?, number(1)?, number(2)?].map(|size| size as u32);
                kernel.targets =
                    text(&arguments[3..])?.split_terminator(',').map(From::from).collect();
                kernel.fast_math = number(5)? != 0;
            }
            "limits" => {
                let limit = |number: u64| (number != u64::MAX).then_some(number);
                (kernel.recursion_depth, kernel.heap_bytes) =
                    (limit(number(0)?), limit(number(1)?));
            }
            _ => {
                kernel.not_pod.extend((number(7)? == 0).then_some(shader.parameters.len()));
                let (name, element) = (text(&arguments)?, text(&arguments[3..])?);
                let kind = *ParameterKind::ALL.iter().find(|&&it| Some(it as u64) == number(2))?;
                layout::append(
                    &mut shader.parameters,
                    &name,
                    kind,
                    &element,
                    number(5)?,
                    number(6)?,
                );
            }
        }
    }
    (!kernel.body.is_empty()).then_some(kernel)
}

/// Calls `visit` with a module for each of the functions `bodies`, in order. `shared` are kept in all.
/// It bisects the functions and prunes each half, since cloning the whole module for each is quadratic.
pub fn split(
    module: Module,
    bodies: &[&str],
    shared: &[String],
    visit: &mut impl FnMut(Module),
) -> Result<()> {
    let roots = bodies.iter().map(|name| name.to_string()).chain(shared.iter().cloned());
    keep_only(&module, &roots.collect())?;
    if bodies.len() <= 1 {
        bodies.iter().zip([module]).for_each(|(_, module)| visit(module));
        return Ok(());
    }
    let (first, second) = bodies.split_at(bodies.len() / 2);
    split(module.clone(), first, shared, visit)?;
    split(module, second, shared, visit)
}
