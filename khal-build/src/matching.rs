//! Decides how each launch finds its code.
//!
//! A device build has the host's `-C metadata`, so with the same `cfg`s it has the same instances of kernels,
//! and the same `TypeId`s. Where a `cfg` differs, an *exact* build, which has the host's, says which instances
//! the host can launch, and supplies those that the ordinary build lacks.

use khal_compiler::front::Instance;

use crate::Shaders;

/// The code of `source`, for the launches of `instance`, which is one of `all` that the host has.
pub fn code_for(instance: &Instance, all: &[Instance], source: &Instance) -> Shaders {
    // A name is preferred, since `Active` in a closure's signature gives it another `TypeId` on the host.
    let type_id = has_namesake(instance, all).then_some(instance.type_id);
    source.shaders.clone().only_for(instance.site, type_id)
}

/// The code of those of the `ordinary` build's instances that no `cfg` could have swapped with another.
pub fn without_exact_build(ordinary: &[Instance]) -> impl Iterator<Item = Shaders> {
    let certain = ordinary.iter().filter(|it| !it.is_local);
    certain.map(|it| it.shaders.clone().only_for(it.site, Some(it.type_id)))
}

/// Whether its site and its name are enough to identify `instance` among `all`, in any build.
fn is_plain(instance: &Instance, all: &[Instance]) -> bool {
    !instance.is_local && !has_namesake(instance, all)
}

fn has_namesake(instance: &Instance, all: &[Instance]) -> bool {
    all.iter().filter(|other| other.is_like(instance)).count() > 1
}

/// The one instance of the `ordinary` build that matches `instance` of the `exact` build. Its code is
/// preferred, since it has the same `cfg`s as every other kernel.
pub fn counterpart<'a>(
    instance: &Instance,
    exact: &[Instance],
    ordinary: &'a [Instance],
) -> Option<&'a Instance> {
    // The exact build has the host's `cfg`s, so it may have callers that the ordinary one lacks.
    let fits = |candidate: &Instance, own: &Instance| {
        let are_plain = || is_plain(own, exact) && is_plain(candidate, ordinary);
        let is_same_type = !own.is_local && !candidate.is_local && own.type_id == candidate.type_id;
        let is_called_alike = own.is_local && candidate.callers.is_subset(&own.callers);
        candidate.is_like(own) && (is_same_type || is_called_alike || are_plain())
    };
    let candidate = only(ordinary.iter().filter(|candidate| fits(candidate, instance)))?;
    only(exact.iter().filter(|own| fits(candidate, own))).map(|_| candidate)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
