//! A hash of all that a kernel's code depends on, which stays the same when its source moves up or down.
//!
//! Lines reach a shader only through its fault sites, which are in the manifest. So the hash covers which
//! places share a line, and not its number, and the fault sites of cached code are given their new lines.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::cache::hash;
use crate::error::is_downloaded;
use crate::llvm::{Function, Linkage, Module, SourceScope, Value};
use crate::passes::panics;
use crate::{Result, discover};

/// How the name of a stand-in for a `core::panic::Location` starts. Its number follows.
const LOCATION: &str = "khal.location.";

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
    bare.strip_debug_info();
    let mut places = Places { locations: replace_locations(&bare), ..Places::default() };
    let mut fingerprints = Vec::new();
    discover::split(bare, bodies, shared, &mut |part| {
        fingerprints.push(places.fingerprint(&part, module));
    })?;
    Ok(fingerprints)
}

/// Replaces each `Location` by a stand-in that has no line, and returns their lines.
fn replace_locations(module: &Module) -> Vec<Line> {
    let mut lines = Vec::new();
    for variable in module.variables() {
        if variable.is_read_only()
            && module.size_of(variable.value_type()) == 24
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
    let text = memory.and_then(|it| {
        let is_whole = it.bytes[12..16] == [0; 4];
        module.constant_bytes(it.pointers[0].1.initializer().filter(|_| is_whole)?)
    });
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
            reads_lines |= name.contains("Location") && !name.contains("6caller");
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
