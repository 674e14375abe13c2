//! A hash of all that a kernel's code depends on, which stays the same when its source moves up or down.
//!
//! Lines reach a shader only through its fault sites, which are in the manifest. So the hash covers which
//! places share a line, and not its number, and the fault sites of cached code are given their new lines.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::cache::hash;
use crate::error::is_downloaded;
use crate::llvm::{Function, Linkage, Module, SourceScope, Value};
use crate::passes::panics;
use crate::{Result, discover};

/// How the name of a stand-in for a `core::panic::Location` starts. Its number follows.
const LOCATION: &str = "khal.location.";

/// Crates that cannot change unless khal-std is compiled again, which a cache's key must cover. Each is spelt
/// as in a symbol.
const FIXED: [&str; 10] = [
    "4core",
    "5alloc",
    "8bytemuck",
    "8khal_std",
    "9khal_core",
    "12khal_runtime",
    "16khal_backend_cpu",
    "17khal_backend_cuda",
    "18khal_backend_spirv",
    "19khal_backend_webgpu",
];

/// A line of a file.
pub type Line = (String, u32);

pub struct Fingerprint {
    pub hash: u64,
    /// The lines that the hash leaves out, in an order that it decides.
    pub lines: Vec<Line>,
}

/// The fingerprint of what each of the functions `bodies` reaches, with `shared`.
pub fn of(module: &Module, bodies: &[&str], shared: &[String]) -> Result<Vec<Fingerprint>> {
    let bare = module.clone();
    remove_fixed_bodies(&bare);
    bare.strip_debug_info();
    let mut places = Places { locations: replace_locations(&bare), ..Places::default() };
    let mut fingerprints = Vec::new();
    discover::split(bare, bodies, shared, &mut |part| {
        fingerprints.push(places.fingerprint(&part, module));
    })?;
    Ok(fingerprints)
}

/// Leaves only the symbols of the functions that name none but [`FIXED`] crates. They are most of each kernel,
/// and hashing them for each would take longer than all the rest.
fn remove_fixed_bodies(module: &Module) {
    // Whatever leads to a function that reads a line stays, so that its kernels can be told.
    let mut pending =
        Vec::from_iter(module.functions().into_iter().filter(|it| reads_line(&it.name())));
    let mut kept = HashSet::new();
    while let Some(function) = pending.pop() {
        if kept.insert(function.value()) {
            let users = function.users().into_iter().filter(|user| user.is_instruction());
            pending.extend(users.map(|user| user.block().function()));
        }
    }
    for function in module.functions() {
        if !function.is_declaration()
            && !kept.contains(&function.value())
            && is_fixed(&function.name())
        {
            function.remove_body();
        }
    }
}

fn reads_line(symbol: &str) -> bool {
    symbol.contains("Location") && !symbol.contains("6caller")
}

/// Whether the v0 `symbol` names only [`FIXED`] crates, apart from the one that instantiated it, which is last.
fn is_fixed(symbol: &str) -> bool {
    // A crate is `Cs`, a hash, `_`, the length of its name, and its name.
    let is_known = |(at, _): (usize, &str)| {
        let rest = symbol[at..].split_once('_').map_or("", |(_, rest)| rest);
        let name = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let is_last = rest[..rest.len() - name.len()].parse() == Ok(name.len());
        is_last || FIXED.iter().any(|known| rest.starts_with(known))
    };
    symbol.starts_with("_R") && symbol.match_indices("Cs").all(is_known)
}

/// Replaces each `Location` by a stand-in that has no line, and returns their lines.
fn replace_locations(module: &Module) -> Vec<Line> {
    let mut lines = Vec::new();
    for variable in module.variables() {
        if variable.is_read_only()
            && module.size_of(variable.value_type()) == panics::location_bytes(module)
            && let Some(site) = panics::location(module, variable.value())
            && is_location_file(module, variable.initializer(), &site.file)
        {
            let rest = Value::bytes(format!("{} {}", site.file, site.column).as_bytes());
            let stand_in = module.add_variable(&format!("{LOCATION}{}", lines.len()), rest.ty(), 0);
            stand_in.set_initializer(rest, true);
            stand_in.set_linkage(Linkage::Internal);
            variable.value().replace_uses(stand_in.value());
            lines.push((site.file, site.line));
        }
    }
    lines
}

/// Whether `constant` points to `file` and then a null byte, unlike a `&str` that a kernel may read.
fn is_location_file(module: &Module, constant: Option<Value>, file: &str) -> bool {
    let memory = constant.and_then(|constant| module.constant_bytes(constant));
    let text = memory.and_then(|it| module.constant_bytes(it.pointers[0].1.initializer()?));
    file.ends_with(".rs") && text.is_some_and(|it| it.bytes == [file.as_bytes(), &[0]].concat())
}

/// What is known of a program's places in the source.
#[derive(Default)]
struct Places {
    locations: Vec<Line>,
    /// For a scope: a hash of its function and file, and the file if its lines are left out.
    scopes: HashMap<SourceScope, (u64, Option<String>)>,
    /// The fingerprint of the places of each function, by its symbol.
    functions: HashMap<String, Fingerprint>,
}

impl Places {
    /// `part` is a kernel's part of `whole`, without debug information.
    fn fingerprint(&mut self, part: &Module, whole: &Module) -> Fingerprint {
        let (mut numbering, mut reads_lines) = (Numbering::default(), false);
        for function in part.functions() {
            let name = function.name();
            reads_lines |= reads_line(&name);
            if !function.is_declaration() {
                let Self { functions, scopes, .. } = self;
                let own = functions.entry(name).or_insert_with_key(|name| {
                    places(whole.function(name).expect("the part has no other functions"), scopes)
                });
                own.hash.hash(&mut numbering.hasher);
                own.lines.iter().for_each(|(file, line)| numbering.add(file, *line));
            }
        }
        for variable in part.variables() {
            let name = variable.name();
            if let Some(index) = name.strip_prefix(LOCATION).and_then(|it| it.parse::<usize>().ok())
            {
                numbering.add(&self.locations[index].0, self.locations[index].1);
            }
            // The names of anonymous constants depend on the rest of their crate.
            if variable.linkage() == Linkage::Internal && !name.starts_with("_R") {
                variable.value().set_name("");
            }
        }
        part.to_bitcode().hash(&mut numbering.hasher);
        let Fingerprint { hash: own, lines } = numbering.finish();
        Fingerprint { hash: hash((own, reads_lines.then_some(&lines))), lines }
    }
}

fn places(
    function: Function,
    scopes: &mut HashMap<SourceScope, (u64, Option<String>)>,
) -> Fingerprint {
    let mut numbering = Numbering::default();
    let mut previous = Vec::new();
    for (index, places) in function.instructions().into_iter().map(Value::places).enumerate() {
        if places == previous {
            continue;
        }
        (index, places.len()).hash(&mut numbering.hasher);
        for &(scope, line, column) in &places {
            let (id, file) = scopes.entry(scope).or_insert_with(|| {
                let frame = scope.frame(1, 1);
                let can_move = !frame.is_library() && !is_downloaded(&frame.file);
                (hash((&frame.function, &frame.file)), can_move.then_some(frame.file))
            });
            (*id, column).hash(&mut numbering.hasher);
            match file.as_ref().filter(|_| line != 0) {
                Some(file) => numbering.add(file, line),
                None => (u64::MAX - u64::from(line)).hash(&mut numbering.hasher),
            }
        }
        previous = places;
    }
    numbering.finish()
}

/// A hasher that takes each line as its rank in the order of first use.
#[derive(Default)]
struct Numbering {
    hasher: DefaultHasher,
    lines: Vec<Line>,
    /// The ranks that each line number has, in any file.
    ranks: HashMap<u32, Vec<usize>>,
}

impl Numbering {
    fn add(&mut self, file: &str, line: u32) {
        let ranks = self.ranks.entry(line).or_default();
        let known = ranks.iter().copied().find(|&rank| self.lines[rank].0 == file);
        let rank = known.unwrap_or_else(|| {
            self.lines.push((file.to_owned(), line));
            *ranks.push_mut(self.lines.len() - 1)
        });
        rank.hash(&mut self.hasher);
    }

    fn finish(self) -> Fingerprint {
        Fingerprint { hash: self.hasher.finish(), lines: self.lines }
    }
}

#[cfg(test)]
mod tests {
    use super::is_fixed;

    #[test]
    fn a_function_is_fixed_unless_it_names_something_of_the_users() {
        // `core::mem::size_of`, of `u32` and of `app::Own`, both instantiated in `app`; then `app::f`.
        assert!(is_fixed("_RINvNtCs1a_4core3mem7size_ofmECs2b_3app"));
        assert!(!is_fixed("_RINvNtCs1a_4core3mem7size_ofNtCs2b_3app3OwnEBz_"));
        assert!(!is_fixed("_RNvCs2b_3app1f") && !is_fixed("exported"));
    }
}
