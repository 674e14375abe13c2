//! Finding and loading libLLVM.
//!
//! It is loaded by path, since a build script that was linked against it would start only where
//! rustup had set the library path.

use std::env::consts::OS;
use std::error::Error as _;
use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use libloading::Library;

use super::locations;
use crate::{Error, Result};

/// The first LLVM that has all of the C API that this layer calls.
const OLDEST: u32 = 22;

struct Loaded {
    library: Library,
    description: String,
}

static LOADED: OnceLock<Result<Loaded, String>> = OnceLock::new();

/// Calls a function of the loaded library, with the signature that `llvm-sys` declares for it.
macro_rules! llvm {
    ($($path:ident)::+($($argument:expr),* $(,)?)) => {{
        static ADDRESS: std::sync::atomic::AtomicPtr<std::ffi::c_void> =
            std::sync::atomic::AtomicPtr::new(std::ptr::null_mut());
        let function = $crate::llvm::library::resolve(&ADDRESS, &[$(stringify!($path)),+], || {
            let declared: unsafe extern "C" fn($(llvm!(@infer $argument)),*) -> _ = llvm_sys::$($path)::+;
            declared
        });
        #[allow(clippy::macro_metavars_in_unsafe, unused_unsafe)]
        unsafe { function($($argument),*) }
    }};
    (@infer $argument:expr) => { _ };
}

/// Calls a function that gives an enum for a handle. The result is a number, since a later LLVM has
/// members that `llvm-sys` does not.
macro_rules! llvm_number {
    ($name:ident($handle:expr)) => {{
        static ADDRESS: std::sync::atomic::AtomicPtr<std::ffi::c_void> =
            std::sync::atomic::AtomicPtr::new(std::ptr::null_mut());
        let function: unsafe extern "C" fn(_) -> u32 =
            $crate::llvm::library::resolve(&ADDRESS, &[stringify!($name)], || unreachable!());
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe {
            function($handle)
        }
    }};
}

/// The function at the end of `path`. The closure only gives its type: as it is never called, the
/// linker never sees the symbol that it names.
#[inline]
pub(super) fn resolve<F: Copy>(cache: &AtomicPtr<c_void>, path: &[&str], _: impl Fn() -> F) -> F {
    let mut address = cache.load(Ordering::Relaxed);
    if address.is_null() {
        address = symbol(path[path.len() - 1]);
        cache.store(address, Ordering::Relaxed);
    }
    unsafe { std::mem::transmute_copy(&address) }
}

fn symbol(name: &str) -> *mut c_void {
    let Some(Ok(Loaded { library, .. })) = LOADED.get() else {
        panic!("LLVM was used before it was loaded")
    };
    *unsafe { library.get(name) }.unwrap_or_else(|_| panic!("this libLLVM has no `{name}`"))
}

/// Loads the LLVM of the compiler `rustc`, or the one that `KHAL_LIBLLVM` names, and says which
/// that is. Later calls load nothing.
pub fn load(rustc: &Path) -> Result<&'static str> {
    static STARTED: OnceLock<()> = OnceLock::new();
    let loaded = LOADED.get_or_init(|| open(rustc));
    let loaded = loaded.as_ref().map_err(|why| Error::Llvm(why.clone()))?;
    STARTED.get_or_init(|| start(&loaded.library));
    Ok(&loaded.description)
}

/// The version and file of the library, once it is loaded.
pub(crate) fn description() -> Option<&'static str> {
    Some(&LOADED.get()?.as_ref().ok()?.description)
}

fn open(rustc: &Path) -> Result<Loaded, String> {
    let ask = |arguments: &[&str]| match Command::new(rustc).args(arguments).output() {
        Ok(output) => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        Err(error) => Err(format!("cannot run {}: {error}", rustc.display())),
    };
    let about = ask(&["-vV"])?;
    let version = about.lines().find_map(|line| line.strip_prefix("LLVM version: "));
    let rustc = about.lines().next().unwrap_or("rustc");
    let major = version.and_then(|version| version.split('.').next()?.parse().ok());
    let major: u32 = major.ok_or_else(|| format!("{rustc} does not use LLVM"))?;
    let mut tried = String::new();
    for path in candidates(ask(&["--print", "sysroot"])?.as_ref(), major) {
        match try_open(&path, major.max(OLDEST)) {
            Ok(loaded) => return Ok(loaded),
            Err(why) => tried += &format!("\n  {}: {why}", path.display()),
        }
    }
    Err(format!("{rustc} uses LLVM {major}, and these were tried:{tried}"))
}

fn candidates(sysroot: &Path, major: u32) -> Vec<PathBuf> {
    if let Some(path) = std::env::var_os("KHAL_LIBLLVM").filter(|path| !path.is_empty()) {
        return vec![path.into()];
    }
    let mut files = locations::in_sysroot(sysroot, major);
    files.extend(locations::installed(OS, major.max(OLDEST), |name| std::env::var_os(name)));
    files
}

/// A later LLVM reads the bitcode of an earlier one, and not the other way round.
fn try_open(path: &Path, oldest: u32) -> Result<Loaded, String> {
    type GetVersion = unsafe extern "C" fn(*mut u32, *mut u32, *mut u32);
    let cause = |error: libloading::Error| {
        let text = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        text.trim_start_matches(&format!("{}: ", path.display())).to_owned()
    };
    let library = unsafe { Library::new(path) }.map_err(cause)?;
    let [mut major, mut minor, mut patch] = [0; 3];
    let version = unsafe { library.get::<GetVersion>("LLVMGetVersion") }
        .map_err(|_| "it is no libLLVM, or one before version 16")?;
    unsafe { version(&mut major, &mut minor, &mut patch) };
    if major < oldest {
        return Err(format!("it is LLVM {major}, and {oldest} or later is needed"));
    }
    if unsafe { library.get::<*mut c_void>("LLVMInitializeNVPTXTarget") }.is_err() {
        return Err("it was built without the NVPTX back end".to_owned());
    }
    let description = format!("LLVM {major}.{minor}.{patch} in {}", path.display());
    Ok(Loaded { library, description })
}

fn start(library: &Library) {
    for target in ["NVPTX", "X86", "AArch64", "RISCV", "PowerPC", "WebAssembly"] {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            let name = format!("LLVMInitialize{target}{part}");
            if let Ok(initialize) = unsafe { library.get::<unsafe extern "C" fn()>(name.as_str()) }
            {
                unsafe { initialize() };
            }
        }
    }
    // Only LLVM's command line can set these. Private arrays reach registers only if the loops over
    // them are unrolled. A loop's exit value in closed form can need 65 bits. A vectorised early-exit
    // loop ends in an intrinsic that no GPU has.
    let options = [
        c"khal",
        c"-nvptx-short-ptr",
        c"-unroll-threshold=2000",
        // Up to here, a loop's size is what is left once its counter is constant, as in a hash's rounds.
        c"-unroll-max-iteration-count-to-analyze=128",
        c"-replexitval=never",
        // This would turn each check of a counter into a test for equality with a new limit.
        c"-disable-lftr",
        c"-enable-early-exit-vectorization=false",
        // `passes/vectorize.rs` runs it, with a guard.
        c"-disable-nvptx-load-store-vectorizer",
    ];
    let options = options.map(CStr::as_ptr);
    llvm!(support::LLVMParseCommandLineOptions(
        options.len() as i32,
        options.as_ptr(),
        c"".as_ptr()
    ));
    llvm!(error_handling::LLVMInstallFatalErrorHandler(Some(fatal as extern "C" fn(_))));
}

extern "C" fn fatal(reason: *const c_char) {
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    eprintln!("error: {}", Error::Bug(format!("LLVM gave up: {reason}")));
    std::process::exit(1);
}
