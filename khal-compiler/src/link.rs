//! Linking what kernels reach, out of the bitcode of a program's crates.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use object::read::archive::{ArchiveFile, ArchiveKind};
use object::{Object, ObjectSection};

use crate::llvm::{Global, Module};
use crate::{Error, Result};

/// A program that rustc has compiled to bitcode, without optimising it.
pub struct ProgramBitcode {
    /// The program's own crate, and the file that it came from.
    root: Vec<u8>,
    root_path: PathBuf,
    pub(crate) crates: Vec<Crate>,
    /// How many of those come before the standard library's.
    dependencies: usize,
}

pub(crate) struct Crate {
    path: PathBuf,
    modified: Option<SystemTime>,
    archive: Vec<u8>,
    pub symbols: HashSet<String>,
}

/// The crates to link from.
#[derive(Clone, Copy, PartialEq)]
pub enum Sources {
    /// The program's dependencies, without the standard library.
    Dependencies,
    All,
}

impl ProgramBitcode {
    /// Reads the bitcode of the program's own crate, and the rlibs of its `dependencies` and of the
    /// `standard` library. Each comes before those that it depends on.
    pub fn read(root: &Path, dependencies: &[PathBuf], standard: &[PathBuf]) -> Result<Self> {
        let (root_path, root) = (root.to_owned(), std::fs::read(root).map_err(Error::file(root))?);
        let crates = dependencies.iter().chain(standard).map(|path| Crate::read(path));
        let crates = crates.collect::<Result<_>>()?;
        Ok(Self { root, root_path, crates, dependencies: dependencies.len() })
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
        sources: Sources,
        prune: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let wanted = || -> Result<Vec<String>> {
            prune()?;
            let wanted = undefined(module).into_iter().filter(|(_, global)| !needs_host(*global));
            Ok(wanted.map(|(name, _)| name).collect())
        };
        let mut needed = wanted()?;
        let crates = match sources {
            Sources::Dependencies => &self.crates[..self.dependencies],
            Sources::All => &self.crates,
        };
        // A second round is for a crate that calls a function which a dependent of it exports.
        for rlib in crates.iter().chain(crates) {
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
        let file = ArchiveFile::parse(&*archive).map_err(invalid)?;
        let symbols = file.symbols().map_err(invalid)?.into_iter().flatten().flatten();
        // Only Apple's targets have BSD archives, and Mach-O puts an underscore before every symbol.
        let prefix = usize::from(matches!(file.kind(), ArchiveKind::Bsd | ArchiveKind::Bsd64));
        let name = |name: &[u8]| String::from_utf8_lossy(&name[prefix..]).into_owned();
        let symbols = symbols.map(|symbol| name(symbol.name())).collect();
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        Ok(Self { path: path.to_owned(), modified, archive, symbols })
    }

    /// Changes whenever the crate or one that it depends on is compiled again.
    pub fn stamp(&self) -> u64 {
        crate::cache::hash((&self.path, self.modified))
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
    // On Apple's targets, a header that gives its offset and length is wrapped around it.
    if member.starts_with(b"BC\xc0\xde") || member.starts_with(b"\xde\xc0\x17\x0b") {
        return Some(member);
    }
    if let Some(sections) = member.strip_prefix(b"\0asm\x01\0\0\0") {
        return wasm_bitcode(sections);
    }
    let file = object::File::parse(member).ok()?;
    file.section_by_name(".llvmbc").or_else(|| file.section_by_name("__bitcode"))?.data().ok()
}

/// `object` reads WebAssembly only with `wasmparser`, which every first build would then compile.
fn wasm_bitcode(mut sections: &[u8]) -> Option<&[u8]> {
    loop {
        // A section has a kind, and then its size in LEB128. A custom one starts with its name.
        let kind = *sections.split_off_first()?;
        let size = sections.split_off(..=sections.iter().position(|byte| byte & 0x80 == 0)?)?;
        let size = size.iter().rfold(0, |high, byte| high << 7 | usize::from(byte & 0x7f));
        if let (0, Some(code)) = (kind, sections.split_off(..size)?.strip_prefix(b"\x07.llvmbc")) {
            return Some(code);
        }
    }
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
            ProgramBitcode::read(file.path(), &[], &[]).unwrap().parse_root().map(drop)
        };
        parse(&good).unwrap();
        let half = good.len() / 8 * 4;
        for damaged in [&vec![0; good.len()], &good[..0], &good[..half], &good[..half + 1]] {
            let error = parse(damaged).unwrap_err();
            assert!(matches!(&error, Error::File(path, _) if path == file.path()), "{error}");
        }
    }

    #[test]
    fn bitcode_is_found_among_the_sections_of_a_wasm_object() {
        let other = [&[10, 0x80, 1][..], &[0; 128], b"\0\x05\x04name"].concat();
        let object = [&b"\0asm\x01\0\0\0"[..], &other, b"\0\x8a\x80\0\x07.llvmbcBC"].concat();
        assert_eq!(bitcode(&object), Some(&b"BC"[..]));
        assert!((8..object.len()).all(|len| bitcode(&object[..len]).is_none()));
    }
}
