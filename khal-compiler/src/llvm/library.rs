//! Finding and loading libLLVM.
//!
//! It is loaded by path, since a build script that was linked against it would start only where
//! rustup had set the library path.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use libloading::Library;

use crate::{Error, Result};

/// The LLVM whose C API this layer was written for.
const MAJOR_VERSION: u32 = 22;

static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();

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
    let Some(Ok(library)) = LIBRARY.get() else { panic!("LLVM was used before `llvm::load`") };
    *unsafe { library.get(name) }.unwrap_or_else(|_| panic!("this libLLVM has no `{name}`"))
}

/// Loads the LLVM of the compiler `rustc`, or the one that `KHAL_LIBLLVM` names.
/// Later calls do nothing.
pub fn load(rustc: &Path) -> Result<()> {
    static STARTED: OnceLock<()> = OnceLock::new();
    LIBRARY.get_or_init(|| open(rustc)).as_ref().map_err(|why| Error::Llvm(why.clone()))?;
    STARTED.get_or_init(start);
    Ok(())
}

fn open(rustc: &Path) -> Result<Library, String> {
    let ask = |arguments: &[&str]| match Command::new(rustc).args(arguments).output() {
        Ok(output) => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        Err(error) => Err(format!("cannot run {}: {error}", rustc.display())),
    };
    let about = ask(&["-vV"])?;
    let version = about.lines().find_map(|line| line.strip_prefix("LLVM version: "));
    let major = version.and_then(|version| version.split('.').next()?.parse().ok()).unwrap_or(0);
    if major != MAJOR_VERSION {
        return Err(format!("khal needs LLVM {MAJOR_VERSION}, and this rustc has LLVM {major}"));
    }
    let folder = Path::new(&ask(&["--print", "sysroot"])?).join("lib");
    let mut tried = Vec::new();
    for candidate in candidates(&folder, major) {
        match unsafe { Library::new(&candidate) }.map_err(describe).and_then(|l| check(l, major)) {
            Ok(library) => return Ok(library),
            Err(why) => tried.push(format!("\n  {}: {why}", candidate.display())),
        }
    }
    Err(format!("none that is usable in {} or on the system:{}", folder.display(), tried.concat()))
}

fn describe(error: libloading::Error) -> String {
    std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
}

fn candidates(folder: &Path, major: u32) -> Vec<PathBuf> {
    if let Some(path) = std::env::var_os("KHAL_LIBLLVM") {
        return vec![path.into()];
    }
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with("libLLVM"));
    // Distributions link rustc against the system's library.
    let system = [format!("libLLVM.so.{major}.1"), format!("libLLVM-{major}.so")];
    files.map(|file| file.path()).chain(system.map(PathBuf::from)).collect()
}

fn check(library: Library, major: u32) -> Result<Library, String> {
    type GetVersion = unsafe extern "C" fn(*mut u32, *mut u32, *mut u32);
    let [mut found, mut minor, mut patch] = [0; 3];
    let version = unsafe { library.get::<GetVersion>("LLVMGetVersion") }.map_err(describe)?;
    unsafe { version(&mut found, &mut minor, &mut patch) };
    if found != major {
        return Err(format!("it is LLVM {found}, and rustc has {major}"));
    }
    match unsafe { library.get::<*mut c_void>("LLVMInitializeNVPTXTarget") } {
        Ok(_) => Ok(library),
        Err(_) => Err("it was built without the NVPTX back end".to_owned()),
    }
}

fn start() {
    let Some(Ok(library)) = LIBRARY.get() else { return };
    for target in ["NVPTX", "X86", "AArch64", "RISCV", "PowerPC"] {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            let name = format!("LLVMInitialize{target}{part}");
            if let Ok(initialize) = unsafe { library.get::<unsafe extern "C" fn()>(name.as_str()) }
            {
                unsafe { initialize() };
            }
        }
    }
    // These have no other switch. Private arrays reach registers only if the loops over them are
    // unrolled, and an exit value that is worked out in closed form can need 65 bits.
    let options = [c"khal", c"-nvptx-short-ptr", c"-unroll-threshold=2000", c"-replexitval=never"];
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
