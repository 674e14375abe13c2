//! The parts that a program with this crate in it plays in a build, besides its own.
//!
//! A build script is the one program that Cargo builds for the machine that it runs on, so it is also the
//! compiler, and the wrapper of each rustc that the compiler starts.

use std::env;
use std::ffi::OsString;

use crate::device::{self, DEVICE_BUILD};
use crate::host::survey::{self, SURVEY};
use crate::link::{self, WRAPPER_NAME};
use crate::plan::Plan;
use crate::{Result, Target, embed};

/// The rest of a build script must not run again for each part: it may write files that the program
/// includes. So the part is played before `main`, on the systems where arguments can be read by then.
#[cfg(any(all(target_os = "linux", target_env = "gnu"), target_vendor = "apple", windows))]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
#[used]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn start() {
        play(None);
    }
    start
};

/// If this process has a part to play, plays it and exits. `targets` are the build script's own, once its
/// `main` has made them.
pub fn play(targets: Option<&mut Vec<Box<dyn Target>>>) {
    match try_play(targets) {
        Ok(None) => {}
        Ok(Some(succeeded)) => std::process::exit(i32::from(!succeeded)),
        Err(error) => error.exit(),
    }
}

fn try_play(targets: Option<&mut Vec<Box<dyn Target>>>) -> Result<Option<bool>> {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let Some((first, rest)) = arguments.split_first() else { return Ok(None) };
    if let Some(setup) = env::var_os(DEVICE_BUILD) {
        return device::play(setup.as_ref(), first, rest).map(Some);
    }
    if let Some(folder) = env::var_os(SURVEY) {
        return survey::record(folder.as_ref(), first.as_ref(), rest).map(Some);
    }
    let compile = match env::current_exe() {
        Ok(program) if program.ends_with(WRAPPER_NAME) => link::run,
        _ if first == "--khal-embed" => embed::run,
        _ => return Ok(None),
    };
    let plan = Plan::read()?;
    let targets = targets.map(std::mem::take).or((!plan.has_own_targets).then(Vec::new));
    targets.map(|targets| compile(&plan, targets)).transpose()
}
