//! Compiling kernels when their program is linked, for a program with no `kernels!`.
//!
//! The build script installs a copy of itself as a linker wrapper, which GCC or Clang runs.

mod driver;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use khal_compiler::front::{self, Registration};

pub use self::driver::{CompilerDriver, WRAPPER_NAME};
use crate::compile::{self, Compiled};
use crate::device::COMPILER;
use crate::host::Caller;
use crate::plan::{Plan, VARIABLES};
use crate::targets::TargetFilter;
use crate::{Error, Result, Target, cargo, dep_info, embed, files};

/// Links the program with its kernels, and tells whether the real linker succeeds.
pub fn run(plan: &Plan, own_targets: Vec<Box<dyn Target>>) -> Result<bool> {
    // A device build links a crate for its build scripts, and would wait here for its own lock.
    if env::var_os(COMPILER).is_some() {
        return link(plan, &[]);
    }
    let caller = match Caller::find() {
        Err(_) if TargetFilter::from_environment().is_for_fibers() => return link(plan, &[]),
        found => found?,
    };
    let receipt = embed::receipt(plan, &caller);
    let is_served = fs::read_to_string(&receipt).is_ok_and(|id| id == caller.id.to_string());
    let _ = fs::remove_file(&receipt);
    if is_served {
        return link(plan, &[]);
    }
    let Compiled { code, sources, .. } = compile::program(plan, &caller, own_targets)?;
    // Cargo reads this list once rustc has ended.
    if caller.rustdoc().is_none() {
        dep_info::extend(&caller.rustc.output("", ".d"), &Vec::from_iter(sources), VARIABLES)?;
    }
    let Some((shaders, triple)) = code else { return link(plan, &[]) };

    let how = Registration::Constructor { is_private: caller.rustc.has_type("cdylib") };
    let objects = front::on_large_stack(|| front::objects(&shaders, &triple, how))??;
    let folder = plan.folder.join(format!("objects-{}", std::process::id()));
    let paths = Vec::from_iter((0..objects.len()).map(|index| folder.join(format!("{index}.o"))));
    paths.iter().zip(objects).try_for_each(|(path, object)| files::write(path, object))?;
    let linked = link(plan, &paths);
    let _ = fs::remove_dir_all(&folder);
    linked
}

/// `objects` come first, so that later libraries resolve their symbols.
fn link(plan: &Plan, objects: &[PathBuf]) -> Result<bool> {
    let driver =
        plan.driver.as_ref().ok_or_else(|| Error::Setting("no linker is known".to_owned()))?;
    cargo::succeeds(
        Command::new(driver.linker(&plan.folder)?).args(objects).args(env::args_os().skip(1)),
    )
}
