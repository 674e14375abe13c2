//! Makes every lane of a workgroup reach each barrier, as shading languages require.
//!
//! A lane that panics or returns early would otherwise miss the barriers that follow. First
//! `weaken` removes the barriers that order nothing. Then, if the branches that lead to the
//! remaining barriers are uniform in the workgroup, a faulted lane can take those branches with the
//! others (`skeleton`). Any other kernel is rebuilt around a single barrier (`state_machine`), which
//! costs a little at each. Each of those files shows its IR, and why it is sound.
//!
//! For a language with no subgroup barrier, both do the same for those, and leave only workgroup barriers.

mod calls;
mod skeleton;
mod state_machine;
mod variables;
mod weaken;

pub use self::calls::all;
use self::calls::{barrier, subgroup_order};
use self::skeleton::Skeleton;
pub(super) use self::weaken::weaken;
use super::structure::MAKE_REDUCIBLE;
use super::subgroups;
use crate::llvm::{Block, Builder, Value};
use crate::{Kernel, Result, fault_site};

/// How lanes are brought to the barriers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    NoBarriers,
    /// The kernel keeps its control flow, in which lanes also reconverge at each subgroup
    /// operation.
    Skeleton,
    StateMachine,
}

/// What a target needs of its barriers.
#[derive(Clone, Copy)]
pub struct Options {
    pub max_subgroup_size: u32,
    /// Whether subgroup barriers must be made of workgroup barriers.
    pub lacks_subgroup_barriers: bool,
    /// Whether to make a state machine even of a kernel that has a skeleton.
    pub needs_state_machine: bool,
}

impl Options {
    pub fn new(max_subgroup_size: u32) -> Self {
        Self { max_subgroup_size, lacks_subgroup_barriers: false, needs_state_machine: false }
    }
}

pub fn make_uniform(kernel: &Kernel<'_>, options: Options) -> Result<Form> {
    if !all(kernel).is_empty() {
        weaken(kernel);
    }
    let barriers = || {
        let mut of_subgroups = kernel.entry().instructions();
        of_subgroups.retain(|&at| options.lacks_subgroup_barriers && subgroup_order(at).is_some());
        [all(kernel), of_subgroups].concat()
    };
    if barriers().is_empty() {
        return Ok(Form::NoBarriers);
    }
    let canonicalize = format!("{MAKE_REDUCIBLE},loop-simplify,break-crit-edges,instsimplify");
    kernel.module.run(&format!("function({canonicalize})"), None)?;
    // The skeleton ignores the blocks that fault. One that only jumps to such a block would then
    // look like a return, so it gets the fault itself. No critical edge is left, so then each fault has
    // one predecessor.
    let jump = |block: Block| match block.successors()[..] {
        [next] if fault_site(next).is_some() => Some((block, next)),
        _ => None,
    };
    while let jumps @ [_, ..] =
        &Vec::from_iter(kernel.entry().blocks().into_iter().filter_map(jump))[..]
    {
        jumps.iter().for_each(|&(block, next)| next.copy_into(block));
    }
    // Each barrier gets a block to itself.
    let isolate = |barrier: Value| {
        let rest = barrier.block();
        rest.split_before(barrier);
        rest.split_before(barrier.next().expect("a call does not end a block"));
        barrier
    };
    let barriers: Vec<Value> = barriers().into_iter().map(isolate).collect();
    // If subgroups need `convergence::reconverge`, that will restructure the loops, and only the
    // state machine's single barrier stays uniform through it.
    let skeleton = (!options.needs_state_machine).then(|| Skeleton::find(kernel, &barriers));
    let skeleton = skeleton
        .flatten()
        .filter(|_| subgroups::convergence(kernel, options.max_subgroup_size).is_structured());
    let form = if skeleton.is_some() { Form::Skeleton } else { Form::StateMachine };
    match skeleton {
        Some(skeleton) => {
            skeleton.route_faulted_lanes(kernel);
            // The whole workgroup reaches each of these together.
            for (call, order) in barriers.iter().filter_map(|&it| Some((it, subgroup_order(it)?))) {
                barrier(&Builder::before(call), order);
                call.erase();
            }
        }
        None => state_machine::rebuild(kernel, &barriers),
    }
    // With the new edges, some definitions no longer dominate their uses. This rebuilds SSA form.
    kernel.module.run("function(reg2mem,sroa)", None)?;
    kernel.dump("uniform");
    kernel.module.verify().and(Ok(form))
}
