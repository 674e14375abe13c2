//! Compiling kernels when their program is linked.
//!
//! A build script runs once for `check`, `build` and `test` alike, before anything is known of the
//! program. A link happens only when a program is wanted, and again whenever anything in it has
//! changed. So the script leaves a copy of itself, the hook, which runs in place of the linker.

mod command_line;
mod driver;
mod process;
mod unit;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::{Deserialize, Serialize};

pub use self::driver::Driver;
use self::driver::HOOK_NAME;
use self::unit::Unit;
use crate::device::{Mode, dep_info};
use crate::error::refuse_failures;
use crate::targets::{self, Choice};
use crate::{Error, Result, Shaders, Target};

const PLAN_NAME: &str = "plan.json";

/// What the build script knew, and the hook cannot find out.
#[derive(Deserialize, Serialize)]
pub struct Plan {
    pub driver: Driver,
    pub rustc: PathBuf,
    pub triple: String,
    pub optimize: bool,
    /// Whether to make split code for the CPU.
    pub splits: bool,
    /// Flags for rustc that the device build needs too.
    pub flags: Vec<String>,
    /// The package's own features, between commas.
    pub features: String,
    pub keep_going: bool,
    /// Whether the script's `main` adds targets.
    pub has_own_targets: bool,
}

pub struct Hook {
    folder: PathBuf,
    plan: Plan,
}

/// The rest of a build script must not run again at each link: it may write files that the program
/// includes. So the hook does its work before `main`, where it can.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn start() {
        if let Some(hook) = Hook::running().filter(|hook| !hook.plan.has_own_targets) {
            hook.link(Vec::new());
        }
    }
    start
};

impl Hook {
    /// Leaves the running build script in its folder `out`. Gives the linker's argument to call it.
    pub fn install(out: &Path, plan: &Plan) -> Result<String> {
        let folder = out.join("khal");
        let install = || {
            let (script, hook) = (env::current_exe()?, folder.join(HOOK_NAME));
            fs::create_dir_all(&folder)?;
            let _ = fs::remove_file(&hook);
            fs::hard_link(&script, &hook).or_else(|_| fs::copy(&script, &hook).map(drop))?;
            fs::write(folder.join(PLAN_NAME), serde_json::to_vec(plan)?)
        };
        install().map_err(Error::file(&folder))?;
        Ok(plan.driver.argument(&folder))
    }

    /// The hook, if this process is one.
    pub fn running() -> Option<Self> {
        let program = env::current_exe().ok().filter(|path| path.ends_with(HOOK_NAME))?;
        let (folder, file) = (program.parent()?.to_owned(), program.with_file_name(PLAN_NAME));
        let read = || Ok(serde_json::from_slice(&fs::read(&file)?)?);
        let plan = read().map_err(Error::file(&file)).unwrap_or_else(|error| error.exit());
        Some(Self { folder, plan })
    }

    /// Links the program with its kernels, and exits.
    pub fn link(self, own_targets: Vec<Box<dyn Target>>) -> ! {
        let linked = self.try_link(own_targets).unwrap_or_else(|error| error.exit());
        std::process::exit(i32::from(!linked))
    }

    fn try_link(&self, own_targets: Vec<Box<dyn Target>>) -> Result<bool> {
        let Unit { build, dep_info } = Unit::current(&self.plan, self.device_folder())?;
        // Many tests use no device, and a link tells that sooner than a device build.
        if matches!(build.mode, Mode::Test | Mode::Library) {
            let linked = self.run_linker(&[])?;
            if !linked || !output_can_launch() {
                return Ok(linked);
            }
        }
        let mut targets = Choice::from_environment().gpus(own_targets)?;
        let gpus = targets.len();
        if self.plan.splits {
            targets.push(targets::cpu(&self.plan.triple, self.plan.optimize)?);
        }
        let (mut for_gpus, sources) = build.compile(&targets, &self.folder.join("cache"))?;
        let (for_cpu, mut shaders) = (for_gpus.split_off(gpus), Shaders::default());
        for_gpus.into_iter().for_each(|more| shaders.merge(more));
        if !self.plan.keep_going {
            refuse_failures(&shaders)?;
        }
        // Fibers run whatever the CPU's target refuses.
        for_cpu.into_iter().for_each(|more| shaders.merge(more));

        // Some files are compiled only for devices, and a change to those must link again too.
        if let Some(list) = dep_info {
            let files = sources.into_iter().chain(["Cargo.lock".into()]);
            dep_info::extend(&list, files.filter(|file| file.exists()))?;
        }
        self.link_with(&shaders)
    }

    /// `khal`, beside the folder of the profile, which holds `build`.
    fn device_folder(&self) -> PathBuf {
        let build = self.folder.ancestors().skip(3).find(|folder| folder.ends_with("build"));
        build.and_then(|build| build.ancestors().nth(2)).unwrap_or(&self.folder).join("khal")
    }

    fn link_with(&self, shaders: &Shaders) -> Result<bool> {
        let folder = self.folder.join(format!("objects-{}", std::process::id()));
        fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
        let mut files = Vec::new();
        for object in khal_compiler::front::objects(shaders, &self.plan.triple)? {
            let file = folder.join(format!("{}.o", files.len()));
            fs::write(&file, object).map_err(Error::file(&file))?;
            files.push(file);
        }
        let linked = self.run_linker(&files);
        let _ = fs::remove_dir_all(&folder);
        linked
    }

    /// Whether the real linker succeeds. `objects` come first, so that libraries serve them too.
    fn run_linker(&self, objects: &[PathBuf]) -> Result<bool> {
        let linker = self.plan.driver.linker(&self.folder)?;
        let status = Command::new(&linker).args(objects).args(env::args_os().skip(1)).status();
        Ok(status.map_err(Error::file(&linker))?.success())
    }
}

/// Whether the program that was just linked can ask for device code. One that can holds the
/// runtime's advice for when there is none. If in doubt, it can.
fn output_can_launch() -> bool {
    let output: Option<OsString> = env::args_os().skip_while(|argument| argument != "-o").nth(1);
    let Some(output) = output else { return true };
    // A build script is not optimised, and would take seconds over a large file.
    let mut grep = Command::new("grep");
    grep.args(["-qaF", "khal_build::kernels()", "--"]).arg(output).env("LC_ALL", "C");
    !grep.status().is_ok_and(|status| status.code() == Some(1))
}
