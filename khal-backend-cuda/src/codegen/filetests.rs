//! The passes that the files of `filetests/` run. Each case picks its steps by name.

use std::fmt::Write;

use khal_compiler::filetest::{report, transform, variants};
use khal_compiler::llvm::Machine;
use khal_compiler::{Kernel, Result};

use super::{CudaTarget, atomics, bind, launch, memory, split_barrier, text, tiers};
use crate::architecture;

khal_filetest::filetests! {
    atomics => run,
    barrier_loops => |ir| transform(ir, |kernel| super::barrier_loops::unroll(kernel, &Machine::gpu()?)),
    bind => run,
    guards => run,
    halves => run,
    launch => run,
    load_clusters => run,
    memory => run,
    null_pointers => |ir| transform(ir, |kernel| {
        super::null_pointers::hide(kernel);
        Ok(())
    }),
    occupancy => run,
    overlap => run,
    split_barrier => run,
    statements => run,
    tensor_maps => |ir| report(ir, |kernel| {
        khal_compiler::filetest::describe_parameters(kernel);
        super::tensor_maps::resolve(kernel);
        Ok(format!("{}{:?}", kernel.module, kernel.shader.tensor_maps))
    }),
    text => run,
    tiers => describe_variants,
    undefined => run,
    warpgroups => run,
}

/// The IR after the case's steps, or the PTX if the last of them is `ptx`.
fn run(ir: &str) -> String {
    let names: Vec<&str> = khal_filetest::steps(ir).collect();
    let apply = |kernel: &mut Kernel<'_>, names: &[&str]| {
        names.iter().try_for_each(|name| step(kernel, name))
    };
    match names.strip_suffix(&["ptx"]) {
        None => transform(ir, |kernel| apply(kernel, &names)),
        Some(names) => report(ir, |kernel| {
            apply(kernel, names)?;
            let ptx = text::patch(&Machine::gpu()?.assembly(&kernel.module)?);
            // LLVM puts a tab after each instruction's name.
            Ok(String::from_utf8_lossy(&ptx).replace(" \t", " "))
        }),
    }
}

fn step(kernel: &mut Kernel<'_>, name: &str) -> Result<()> {
    match name {
        "to_instructions" => atomics::to_instructions(kernel, false),
        "last_chance" => atomics::to_instructions(kernel, true),
        "exchange_locals" => atomics::exchange_locals(kernel),
        "to_assembly" => atomics::to_assembly(kernel),
        "bind" => khal_compiler::filetest::bind(kernel, &CudaTarget),
        "halves" => super::halves::lower(kernel, &Machine::gpu()?)?,
        "lower_late" => bind::lower_late(kernel),
        "describe" => launch::describe(kernel),
        "count_live_lanes" => launch::count_live_lanes(kernel),
        "finish" => kernel.finish()?,
        "move_to_dynamic" => memory::move_to_dynamic(kernel),
        "break_cycles" => memory::break_cycles(kernel),
        "widen_copies" => memory::widen_copies(kernel),
        "split_barrier" => split_barrier::lower(kernel),
        "unpack_statements" => super::statements::unpack(kernel)?,
        "lower_statements" => super::statements::lower(kernel)?,
        "unpack_products" => super::warpgroups::unpack(kernel)?,
        "lower_products" => super::warpgroups::lower(kernel),
        "promote" => kernel.module.run("function(sroa,instsimplify)", None)?,
        "guards" => super::guards::insert(kernel),
        "occupancy" => super::occupancy::ask(kernel),
        "cluster_loads" => super::cluster_loads(kernel),
        "define_all_values" => super::define_all_values(kernel),
        _ => panic!("there is no step `{name}`"),
    }
    Ok(())
}

/// What each variant requires, and then the one that each of some devices takes. A line
/// `; up_to = CAPABILITY` configures the target.
fn describe_variants(ir: &str) -> String {
    let limit = ir.lines().find_map(|line| line.strip_prefix("; up_to = "));
    let target = limit.map_or(CudaTarget, |limit| CudaTarget.up_to(limit.parse().unwrap()));
    report(ir, |kernel| {
        let variants = variants(kernel, &target)?;
        let needs = variants.iter().map(|it| format!("[{}]", it.shader.requirements.join(", ")));
        let mut text = format!("variants: {}\n", Vec::from_iter(needs).join(" "));
        for capability in [70, 80, 86, 90] {
            let has = |name: &String| architecture::features(capability).any(|it| it == name);
            let best = variants.iter().find(|it| it.shader.requirements.iter().all(has)).unwrap();
            let name = tiers::architecture(&best.shader).name;
            _ = writeln!(text, "device {capability} runs {name}\n{}", best.module);
        }
        Ok(text)
    })
}
