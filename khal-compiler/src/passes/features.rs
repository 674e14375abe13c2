//! Makes a variant of a kernel for each capability tier, and collects the features that it requires.
//!
//! ```text
//! %has = call i1 @khal.has_feature("sm_80")            requirements: [sm_80]
//! br %has, %with, %without                               call @fast()
//! with:    call @fast()                         =>
//! without: call @slow()                                requirements: []
//!                                                        call @slow()
//! ```
//!
//! A variant requires each feature that it was told is present, and a driver runs the first variant
//! whose requirements the device meets. So "yes" is always true. "No" only selects the code that a
//! device without the feature would run.

use std::collections::BTreeSet;

use crate::intrinsic::{Callee, Common};
use crate::llvm::Value;
use crate::passes::inline;
use crate::{Error, Kernel, Result, Tier, tier};

/// The variants of `kernel` that differ, best first. The last requires nothing.
pub fn variants<'a>(kernel: Kernel<'a>, tiers: &[Tier]) -> Result<Vec<Kernel<'a>>> {
    let sets = tier::feature_sets(tiers, &named(&kernel, Common::HasFeature)?);
    let mut variants: Vec<_> = sets[1..].iter().map(|_| kernel.duplicate()).collect();
    variants.push(kernel);
    for (variant, present) in variants.iter_mut().zip(sets) {
        answer(variant, &present)?;
        variant.rename_variant(&present);
        variant.shader.requirements = present;
    }
    // From the back, so that each fallback is final before a better variant is compared with it.
    for index in (0..variants.len() - 1).rev() {
        let (variant, lower) = (&variants[index], &variants[index + 1..]);
        let is_met = |it: &&Kernel<'_>| {
            it.shader.requirements.iter().all(|feature| variant.shader.requires(feature))
        };
        let fallback = lower.iter().find(is_met).expect("the last variant requires nothing");
        if code(variant)? == code(fallback)? {
            variants.remove(index);
        }
    }
    Ok(variants)
}

/// Replaces each test for a feature with whether it is among those `present`.
pub fn answer(kernel: &Kernel<'_>, present: &[String]) -> Result<()> {
    let tests = Common::HasFeature.calls_in(&kernel.module);
    if tests.is_empty() {
        return Ok(());
    }
    for test in tests {
        test.replace(Value::bool(present.contains(&feature(kernel, test)?)));
    }
    inline::simplify(&kernel.module)
}

/// The kernel's IR, without debug information and the names of values.
fn code(kernel: &Kernel<'_>) -> Result<String> {
    let module = kernel.module.clone();
    module.run("strip", None)?;
    Ok(module.to_string())
}

/// Moves the features that the code demands into the manifest. It runs after optimisation, so that
/// dead code requires nothing.
pub fn collect_requirements(kernel: &mut Kernel<'_>) -> Result<()> {
    named(kernel, Common::RequireFeature)?.iter().for_each(|feature| kernel.require(feature));
    Common::RequireFeature.calls_in(&kernel.module).into_iter().for_each(Value::erase);
    Ok(())
}

/// The features that the calls to `intrinsic` name, sorted.
fn named(kernel: &Kernel<'_>, intrinsic: Common) -> Result<Vec<String>> {
    let calls = intrinsic.calls_in(&kernel.module).into_iter();
    let names: Result<BTreeSet<_>> = calls.map(|call| feature(kernel, call)).collect();
    names.map(Vec::from_iter)
}

/// The feature that `call` names.
fn feature(kernel: &Kernel<'_>, call: Value) -> Result<String> {
    let len = call.operand(1).as_u64();
    let name = len.and_then(|len| kernel.module.constant_string(call.operand(0), len));
    name.ok_or_else(|| Error::unsupported(call, "a feature's name is not known", "use a constant"))
}
