//! Linking what kernels reach, out of the bitcode of a program's crates.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

use crate::llvm::{Global, Module};
use crate::{Error, Result};

/// A program that rustc has compiled to bitcode, without optimising it.
pub struct ProgramBitcode {
    /// The program's own crate, and the file that it came from.
    root: Vec<u8>,
    root_path: PathBuf,
    pub(crate) crates: Vec<Crate>,
}

pub(crate) struct Crate {
    pub path: PathBuf,
    archive: Vec<u8>,
    pub symbols: HashSet<String>,
}

impl ProgramBitcode {
    /// Reads the program's own crate, as bitcode or as an rlib of one unit, and the `rlibs` that it
    /// would be linked with, each before its dependencies.
    pub fn read(root: &Path, rlibs: &[PathBuf]) -> Result<Self> {
        let root_path = root.to_owned();
        let root = match root.extension().is_some_and(|extension| extension == "rlib") {
            true => {
                Crate::read(root)?.units().first().map(|unit| unit.to_vec()).unwrap_or_default()
            }
            false => std::fs::read(root).map_err(Error::file(root))?,
        };
        let crates = rlibs.iter().map(|path| Crate::read(path)).collect::<Result<_>>()?;
        Ok(Self { root, root_path, crates })
    }

    /// The module of the program's own crate.
    pub(crate) fn parse_root(&self) -> Result<Module> {
        // rustc wrote it for this LLVM or an earlier one, so a failure is the file's fault.
        Module::parse(&self.root).map_err(|error| match error {
            Error::Bug(why) => Error::File(self.root_path.clone(), std::io::Error::other(why)),
            other => other,
        })
    }

    /// Links into `module` all that it needs of the crates that can launch a kernel.
    pub(crate) fn link_launches(&self, module: &Module) -> Result<()> {
        let last = self.crates.iter().rposition(|rlib| rlib.is("khal_std"));
        let mut needed = undefined(module);
        for rlib in &self.crates[..last.map_or(0, |last| last + 1)] {
            if needed.iter().any(|(name, _)| rlib.symbols.contains(name)) {
                rlib.link(module)?;
                needed = undefined(module);
            }
        }
        Ok(())
    }

    /// Links into `module` all that it needs and a device could run. After each crate, `prune`
    /// deletes the code whose callees must not be linked.
    pub(crate) fn link_kernels(
        &self,
        module: &Module,
        prune: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let wanted = || -> Result<Vec<String>> {
            prune()?;
            let wanted = undefined(module).into_iter().filter(|(_, global)| !needs_host(*global));
            Ok(wanted.map(|(name, _)| name).collect())
        };
        let mut needed = wanted()?;
        // A second round is for a crate that calls a function which a dependent of it exports.
        for rlib in self.crates.iter().chain(&self.crates) {
            if needed.iter().any(|name| rlib.symbols.contains(name)) {
                rlib.link(module)?;
                needed = wanted()?;
            }
        }
        Ok(())
    }
}

fn undefined(module: &Module) -> Vec<(String, Global)> {
    let symbols = module.symbols().into_iter().filter(|global| global.is_declaration());
    symbols.map(|global| (global.name(), global)).collect()
}

/// Whether `global` needs an operating system or libm, and so is not linked. Validation
/// then names it in an error, which is clearer than naming the system call that it leads to. The
/// `maths` pass supplies libm's functions.
fn needs_host(global: Global) -> bool {
    let path = global.path();
    let in_crate = |name: &str| {
        let starts_word = |(at, _): (usize, &str)| {
            !path[..at].ends_with(|c: char| c.is_alphanumeric() || "_:".contains(c))
        };
        path.match_indices(name).any(starts_word)
    };
    let is_float_method = path.starts_with("std::f32::") || path.starts_with("std::f64::");
    (in_crate("std::") && !is_float_method)
        || path.contains("__rust")
        || path.ends_with("rust_eh_personality")
        || crate::passes::maths::is_c_function(&path)
}

impl Crate {
    fn read(path: &Path) -> Result<Self> {
        let archive = std::fs::read(path).map_err(Error::file(path))?;
        let invalid = |error| Error::File(path.to_owned(), std::io::Error::other(error));
        let index =
            ArchiveFile::parse(&*archive).and_then(|file| file.symbols()).map_err(invalid)?;
        let symbols = index.into_iter().flatten().flatten();
        let symbols = symbols.map(|symbol| String::from_utf8_lossy(symbol.name()));
        // Mach-O puts an underscore before every symbol.
        let prefix = usize::from(cfg!(target_vendor = "apple"));
        let symbols = symbols.map(|name| name[prefix..].to_owned()).collect();
        Ok(Self { path: path.to_owned(), archive, symbols })
    }

    pub fn is(&self, name: &str) -> bool {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy();
        file.starts_with(&format!("lib{name}-"))
    }

    /// The bitcode of each codegen unit.
    fn units(&self) -> Vec<&[u8]> {
        let archive = ArchiveFile::parse(&*self.archive).expect("it was parsed when it was read");
        let members = archive.members().flatten().filter(|member| member.name().ends_with(b".o"));
        members.filter_map(|member| bitcode(member.data(&*self.archive).ok()?)).collect()
    }

    fn link(&self, module: &Module) -> Result<()> {
        let units = self.units();
        // The units of one crate can call each other in any order.
        let missing = || -> Vec<String> {
            let names = undefined(module).into_iter().map(|(name, _)| name);
            names.filter(|name| units.len() > 1 && self.symbols.contains(name)).collect()
        };
        let mut before = missing();
        loop {
            units.iter().try_for_each(|unit| module.link_needed(unit))?;
            let after = missing();
            if after.is_empty() || after == before {
                return Ok(());
            }
            before = after;
        }
    }
}

/// The standard library's objects hold bitcode in a section; ours are bitcode and nothing else.
fn bitcode(member: &[u8]) -> Option<&[u8]> {
    let Ok(file) = object::File::parse(member) else { return Some(member) };
    file.section_by_name(".llvmbc").or_else(|| file.section_by_name("__bitcode"))?.data().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_bitcode_is_an_error_that_names_the_file() {
        crate::llvm::library::load("rustc".as_ref()).unwrap();
        let good = Module::parse_text("define void @f() { ret void }").unwrap().to_bitcode();
        let file = tempfile::NamedTempFile::new().unwrap();
        let parse = |bytes: &[u8]| {
            std::fs::write(&file, bytes).unwrap();
            ProgramBitcode::read(file.path(), &[]).unwrap().parse_root().map(drop)
        };
        parse(&good).unwrap();
        let half = good.len() / 8 * 4;
        for damaged in [&vec![0; good.len()], &good[..0], &good[..half], &good[..half + 1]] {
            let error = parse(damaged).unwrap_err();
            assert!(matches!(&error, Error::File(path, _) if path == file.path()), "{error}");
        }
    }
}
