//! Matches the kernel instances of a device build with those of the host's.
//!
//! The two builds have different `TypeId`s, so a launch usually finds its code by the kernel's name
//! and *site*, a hash of its definition. Where that could find the wrong code the site is *ambiguous*,
//! and its code is found by the `TypeId`s of an [exact build](crate::exact), or not at all.

use std::collections::BTreeSet;
use std::fs;

use khal_compiler::front::{Instance, Linked, Pick};

use crate::{Result, Shaders};

/// The `cfg` that a device build sets differently from the host's.
const CHANGED_CFG: &str = "khal_device";

/// The sites of `host` at which a name does not identify one instance of the `device` build.
pub fn ambiguous_sites(host: &Linked, device: &[Instance]) -> BTreeSet<u64> {
    // If a site has a single instance with no generic arguments, finding the site in the host's
    // program shows that it is launched. For any other, the program must contain its name.
    let needs_name = |it: &Instance| {
        it.name.contains('<') || device.iter().filter(|other| other.site == it.site).count() > 1
    };
    let mentioned = host.mentions(device.iter().filter(|it| needs_name(it)).map(|it| &*it.name));
    let is_launched = |it: &&Instance| !needs_name(it) || mentioned.contains(&*it.name);
    let is_ambiguous = |site: u64, count: usize| {
        let same: Vec<_> = device.iter().filter(|it| it.site == site).filter(is_launched).collect();
        // If the host has more instances than were matched, it has one that the device build lacks.
        count > same.len() || same.iter().any(|it| shares_name(it, device) || may_be_swapped(it))
    };
    let sites = host.instances.iter().filter(|(site, ids)| is_ambiguous(**site, ids.len()));
    sites.map(|(site, _)| *site).collect()
}

/// Whether another of `all` has the site and the name of `instance`.
fn shares_name(instance: &Instance, all: &[Instance]) -> bool {
    all.iter().filter(|other| other.is_like(instance)).count() > 1
}

/// Whether `instance` is generic over a closure or a local type that a `cfg` could replace, in the
/// other build, by a different one of the same name.
fn may_be_swapped(instance: &Instance) -> bool {
    let mut texts = instance.local_type_files.iter().flat_map(fs::read_to_string);
    texts.any(|text| text.contains(CHANGED_CFG))
}

/// The code that launches find by site and name.
pub fn by_name(device: &[Instance], ambiguous: &BTreeSet<u64>) -> impl Iterator<Item = Shaders> {
    let is_unambiguous = |it: &&Instance| !ambiguous.contains(&it.site) && !shares_name(it, device);
    device.iter().filter(is_unambiguous).map(|it| it.shaders.clone().only_for(it.site, None))
}

/// The code of the host's instances at the `ambiguous` sites, which launches find by `TypeId`.
///
/// `device` has the ordinary build's instances for each target, and `compile(i, ..)` makes the exact
/// build's for target `i`.
pub fn by_type(
    host: &Linked,
    ambiguous: &BTreeSet<u64>,
    device: &[Vec<Instance>],
    compile: impl Fn(usize, Pick<'_>) -> Result<Vec<Instance>>,
) -> Result<Vec<Shaders>> {
    let is_wanted = |it: &Instance, exact: &[Instance]| {
        ambiguous.contains(&it.site) && host_launches(it, exact, host)
    };
    let (mut shaders, mut exact) = (Vec::new(), Vec::new());
    for (index, device) in device.iter().enumerate() {
        let is_missing = |it: &Instance, exact: &[Instance]| {
            is_wanted(it, exact) && counterpart(it, exact, device).is_none()
        };
        // The instances are the same for every target. So a later target needs its own exact build
        // only if some code has to come from that build.
        if index == 0 || exact.iter().any(|it| is_missing(it, &exact)) {
            exact = compile(index, &is_missing)?;
        }
        for instance in exact.iter().filter(|it| is_wanted(it, &exact)) {
            let source = counterpart(instance, &exact, device).unwrap_or(instance);
            shaders.push(source.shaders.clone().only_for(instance.site, Some(instance.type_id)));
        }
    }
    Ok(shaders)
}

/// Whether the host can launch `instance`, which is one of the `exact` build's.
fn host_launches(instance: &Instance, exact: &[Instance], host: &Linked) -> bool {
    let Some(ids) = host.instances.get(&instance.site) else { return false };
    // rustc numbers the closures of a function, and its items of one name. If the host has an
    // instance that the exact build lacks, some other `cfg` differs and may have shifted the numbers.
    let is_known = |id: &[u64; 2]| exact.iter().any(|it| it.type_id == *id);
    let is_numbered = !instance.name.contains('<')
        || !instance.local_type_files.is_empty()
        || shares_name(instance, exact);
    ids.contains(&instance.type_id) && (!is_numbered || ids.iter().all(is_known))
}

/// The one instance of the ordinary `device` build that matches `instance` of the `exact` build. Its
/// code is preferred, since it has the same `cfg`s as every other kernel.
fn counterpart<'a>(
    instance: &Instance,
    exact: &[Instance],
    device: &'a [Instance],
) -> Option<&'a Instance> {
    // The exact build has the host's `cfg`s, so it may have callers that the ordinary one lacks.
    let fits = |ordinary: &Instance, own: &Instance| {
        let is_plain = own.local_type_files.is_empty()
            && !shares_name(own, exact)
            && !shares_name(ordinary, device);
        ordinary.is_like(own) && (is_plain || ordinary.callers.is_subset(&own.callers))
    };
    let ordinary = only(device.iter().filter(|ordinary| fits(ordinary, instance)))?;
    only(exact.iter().filter(|own| fits(ordinary, own))).map(|_| ordinary)
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
