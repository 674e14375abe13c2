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

/// A folder of results. Damage to it, or a failure to read or write it, only costs time.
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
        let key = hash(key);
        self.read(key).map_or_else(|| make().inspect(|parts| self.write(key, parts)), Ok)
    }

    /// The result for `key`, if it is here.
    pub fn read(&self, key: u64) -> Option<Vec<Vec<u8>>> {
        let (key, path) = self.entry(key)?;
        // Reading a pipe could block for ever.
        unpack(key, &path.is_file().then(|| fs::read(&path).ok())??)
    }

    pub fn write(&self, key: u64, parts: &[Vec<u8>]) {
        let Some((key, path)) = self.entry(key) else { return };
        let unfinished = path.with_extension("part");
        // This fails on a folder, and clears away a file in its place.
        let _ = fs::remove_file(&self.folder);
        remove(&path);
        remove(&unfinished);
        let _ = fs::create_dir_all(&self.folder)
            .and_then(|()| fs::write(&unfinished, pack(key, parts)))
            .and_then(|()| fs::rename(&unfinished, &path));
    }

    /// The whole key and the file of an entry, which now counts as used.
    fn entry(&self, key: u64) -> Option<(u64, PathBuf)> {
        let key = hash((self.compiler?, key));
        let path = self.folder.join(format!("{key:016x}"));
        self.used.lock().expect("nothing panics under this lock").insert(path.clone());
        Some((key, path))
    }

    /// Deletes what this build did not use.
    pub fn sweep(self) {
        let used = self.used.into_inner().expect("nothing panics under this lock");
        for file in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if !used.contains(&file.path()) {
                remove(&file.path());
            }
        }
    }
}

/// Deletes whatever is at `path`, and follows no link.
fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// A checksum, then each part after its length. The checksum covers the key, so that a file is of no
/// use under another's name.
fn pack(key: u64, parts: &[Vec<u8>]) -> Vec<u8> {
    let mut body = Vec::new();
    for part in parts {
        body.extend_from_slice(&(part.len() as u64).to_le_bytes());
        body.extend_from_slice(part);
    }
    [&hash((key, &body[..])).to_le_bytes(), &body[..]].concat()
}

fn unpack(key: u64, mut bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
    let number =
        |bytes: &mut &[u8]| Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?));
    if number(&mut bytes)? != hash((key, bytes)) {
        return None;
    }
    let mut parts = Vec::new();
    while !bytes.is_empty() {
        let len = number(&mut bytes)? as usize;
        parts.push(bytes.split_off(..len)?.to_vec());
    }
    Some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gets the result for `key`, checks it, and tells whether it had to be made.
    fn is_made(folder: &Path, key: u8) -> bool {
        let cache = Cache { folder: folder.to_owned(), compiler: Some(1), used: Mutex::default() };
        let (parts, mut made) = (vec![vec![key; 5], Vec::new(), vec![7; 3]], false);
        let make = || {
            made = true;
            Ok(parts.clone())
        };
        assert_eq!(cache.get(key, make).unwrap(), parts);
        made
    }

    #[test]
    fn damage_costs_one_compilation() {
        let root = tempfile::tempdir().unwrap();
        let (folder, other) = (root.path().join("cache"), root.path().join("other"));
        assert!(is_made(&folder, 1) && !is_made(&folder, 1) && is_made(&other, 2));
        let only_file = |folder| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
        let file = only_file(&folder);
        let (good, foreign) = (fs::read(&file).unwrap(), fs::read(only_file(&other)).unwrap());
        let recovers = || is_made(&folder, 1) && !is_made(&folder, 1);

        let mut damaged = vec![vec![0; good.len()], [&good[..], &[0; 8]].concat(), foreign];
        for at in 0..good.len() {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            damaged.extend([flipped, good[..at].to_vec()]);
        }
        for bytes in damaged {
            fs::write(&file, &bytes).unwrap();
            assert!(recovers(), "{bytes:?}");
        }

        fs::remove_file(&file).unwrap();
        for path in [file.clone(), file.with_extension("part")] {
            fs::create_dir_all(path.join("inner")).unwrap();
        }
        assert!(recovers(), "folders in the place of files");

        fs::remove_dir_all(&folder).unwrap();
        fs::write(&folder, "a file").unwrap();
        assert!(recovers(), "a file in the place of the folder");
    }
}
