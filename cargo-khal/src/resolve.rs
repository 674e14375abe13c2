//! Which khal the packages of a project use.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use anyhow::Result;
use cargo_metadata::{DependencyKind, Package};

use crate::cargo;
use crate::source::Source;
use crate::workspace::Workspace;

/// Every khal program has this crate, which defines what the compiler looks for in a kernel.
const CORE: &str = "khal-core";

#[derive(Debug)]
pub struct Khal {
    pub version: String,
    pub source: Source,
}

impl Khal {
    fn of(core: &Package) -> Self {
        let version = core.version.to_string();
        let source = match &core.source {
            Some(id) => Source::from_id(&id.repr, &version),
            None => {
                let root = core.manifest_path.ancestors().nth(2);
                root.and_then(|root| Source::checkout(root.as_ref()).ok())
            }
        };
        // A crate that is at a path and in no checkout is a `[patch]` of a release.
        let source = source.unwrap_or(Source::Registry { version: version.clone(), index: None });
        Self { version, source }
    }
}

impl fmt::Display for Khal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "khal {} from {}", self.version, self.source)
    }
}

/// Each khal that `packages` depend on with their default features, directly or not.
pub fn used_by(workspace: &Workspace, packages: &[&Package]) -> Result<Vec<Khal>> {
    if let Some(core) = workspace.packages.iter().find(|package| package.name == CORE) {
        return Ok(vec![Khal::of(core)]);
    }
    let metadata = cargo::metadata(&workspace.manifest, &["--filter-platform", &cargo::host()?])?;
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let edges: HashMap<_, _> = nodes.map(|node| (&node.id, &node.deps)).collect();
    let mut pending: Vec<_> = packages.iter().map(|package| &package.id).collect();
    let mut reached = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            let dependencies = edges.get(id).copied().into_iter().flatten();
            let built = dependencies
                .filter(|it| it.dep_kinds.iter().any(|it| it.kind != DependencyKind::Development));
            pending.extend(built.map(|dependency| &dependency.pkg));
        }
    }
    let cores = metadata.packages.iter().filter(|it| it.name == CORE && reached.contains(&it.id));
    Ok(cores.map(Khal::of).collect())
}

/// The khal of the packages that cargo would build, or else of any in the workspace.
pub fn used_in(workspace: &Workspace) -> Result<Option<Khal>> {
    // Resolving writes a lockfile and may download, which a project with no khal is spared.
    let names_khal =
        |package: &&Package| package.dependencies.iter().any(|it| it.name.starts_with("khal"));
    let users: Vec<_> = workspace.packages.iter().filter(names_khal).collect();
    if users.is_empty() {
        return Ok(None);
    }
    match used_by(workspace, &workspace.default_packages())?.pop() {
        None => Ok(used_by(workspace, &users)?.pop()),
        found => Ok(found),
    }
}
