//! Keeps results between builds, so that an edit compiles only the kernels that it changes.

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::Result;
use crate::llvm::library;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A folder of results. A failure to read or write it only costs time.
pub struct Cache {
    folder: PathBuf,
    /// Changes whenever the program that holds the compiler is built again, or loads another LLVM.
    compiler: Option<u64>,
    used: Mutex<HashSet<PathBuf>>,
}

impl Cache {
    pub fn open(folder: &Path) -> Self {
        let program = std::env::current_exe().and_then(fs::metadata).ok();
        let compiler = program.and_then(|file| {
            Some(hash((file.len(), file.modified().ok()?, library::description())))
        });
        // A dump has to show every stage.
        let compiler = compiler.filter(|_| std::env::var_os("KHAL_DUMP").is_none());
        Self { folder: folder.to_owned(), compiler, used: Mutex::default() }
    }

    /// The result for `key`, which `make` makes if it is not here.
    pub fn get(
        &self,
        key: impl Hash,
        make: impl FnOnce() -> Result<Vec<Vec<u8>>>,
    ) -> Result<Vec<Vec<u8>>> {
        let Some(compiler) = self.compiler else { return make() };
        let path = self.folder.join(format!("{:016x}", hash((compiler, key))));
        self.used.lock().expect("nothing panics under this lock").insert(path.clone());
        if let Some(parts) = fs::read(&path).ok().and_then(|bytes| unpack(&bytes)) {
            return Ok(parts);
        }
        let parts = make()?;
        let unfinished = path.with_extension("part");
        let _ = fs::create_dir_all(&self.folder)
            .and_then(|()| fs::write(&unfinished, pack(&parts)))
            .and_then(|()| fs::rename(&unfinished, &path));
        Ok(parts)
    }

    /// Deletes what this build did not use.
    pub fn sweep(self) {
        let used = self.used.into_inner().expect("nothing panics under this lock");
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if !used.contains(&file.path()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

fn pack(parts: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = (parts.len() as u64).to_le_bytes().to_vec();
    for part in parts {
        bytes.extend_from_slice(&(part.len() as u64).to_le_bytes());
        bytes.extend_from_slice(part);
    }
    bytes
}

fn unpack(mut bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let number =
        |bytes: &mut &[u8]| Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?));
    let count = number(&mut bytes)?;
    let part = |_| {
        let len = number(&mut bytes)? as usize;
        bytes.split_off(..len).map(<[u8]>::to_vec)
    };
    (0..count).map(part).collect()
}
