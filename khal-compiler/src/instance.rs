//! The instances of kernels in a device build, and what tells them apart.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::Shaders;
use crate::cache::hash;
use crate::discover::Description;
use crate::llvm::{Module, Value};

/// A kernel with all its generic arguments, in one device build.
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// Its `type_name`.
    pub name: String,
    /// A hash of the text and location of its definition; see `khal_runtime::identity`.
    pub site: u64,
    /// Its `TypeId` in this build.
    pub type_id: [u64; 2],
    /// A hash of each place in the source whose call leads to a launch of it, however indirectly.
    pub callers: BTreeSet<u64>,
    /// Whether it, or a type that it is generic over, is a closure or is declared in a function. rustc
    /// numbers such items, so a `cfg` can give one the name and the `TypeId` of another.
    pub is_local: bool,
    /// Its code or its failure, for each target that it was compiled for.
    pub shaders: Shaders,
}

impl Instance {
    /// `descriptions` all describe this instance: there is one from each crate that launches it.
    pub(crate) fn new(descriptions: &[Description], calls: &Calls) -> Self {
        let Description { shader, site, type_id, describer, .. } = &descriptions[0];
        // In a mangled name, these start a path within a value and within a closure. A name with these
        // letters in it only counts as local too.
        let kernel = describer.split_once("8describe").map_or("", |(_, kernel)| kernel);
        Self {
            name: shader.kernel.clone(),
            site: *site,
            type_id: *type_id,
            callers: calls.leading_to(descriptions.iter().map(|it| &it.describer)),
            is_local: kernel.contains("Nv") || kernel.contains("NC"),
            shaders: Shaders::default(),
        }
    }

    /// Whether it has the site and the name of `other`, so that only their `TypeId`s can differ.
    pub fn is_like(&self, other: &Self) -> bool {
        self.site == other.site && self.name == other.name
    }
}

/// The part of a program's call graph that leads to launches, by the symbol of the callee. Taking a
/// function's address counts as a call.
pub(crate) struct Calls(HashMap<String, Vec<Call>>);

struct Call {
    caller: String,
    place: u64,
}

impl Calls {
    pub fn to(module: &Module, describers: &HashSet<String>) -> Self {
        let (mut calls, mut pending) = (HashMap::new(), Vec::from_iter(describers.iter().cloned()));
        while let Some(symbol) = pending.pop() {
            calls.entry(symbol).or_insert_with_key(|symbol| {
                let function = module.function(symbol).map(|function| function.value());
                let uses = function.map(instructions_using).unwrap_or_default();
                let found: Vec<Call> = uses.into_iter().map(Call::at).collect();
                pending.extend(found.iter().map(|call| call.caller.clone()));
                found
            });
        }
        Self(calls)
    }

    fn leading_to<'a>(&'a self, callees: impl Iterator<Item = &'a String>) -> BTreeSet<u64> {
        let (mut pending, mut seen) = (Vec::from_iter(callees), HashSet::new());
        let mut found = BTreeSet::new();
        while let Some(symbol) = pending.pop() {
            if let Some(calls) = self.0.get(symbol).filter(|_| seen.insert(symbol)) {
                pending.extend(calls.iter().map(|call| &call.caller));
                found.extend(calls.iter().map(|call| call.place));
            }
        }
        found
    }
}

impl Call {
    fn at(instruction: Value) -> Self {
        let frames = instruction.frames();
        let places: Vec<_> = frames.iter().map(|it| (&it.file, it.line, it.column)).collect();
        Self { caller: instruction.block().function().name(), place: hash(places) }
    }
}

/// The instructions that use `value`, or a constant such as a vtable that holds it.
fn instructions_using(value: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut found) = (value.users(), HashSet::new(), Vec::new());
    while let Some(user) = pending.pop() {
        if user.is_instruction() {
            found.push(user);
        } else if user.as_function().is_none() && seen.insert(user) {
            pending.extend(user.users());
        }
    }
    found
}
