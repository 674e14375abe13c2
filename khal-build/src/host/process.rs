//! The ancestors of the compiler's process.
//!
//! Cargo tells a build script neither the features of its dependencies, nor which packages they were
//! unified over, nor its `--config`. All of that follows from Cargo's command line.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::files::is_same_file;

pub struct Process {
    pub id: u32,
    parent: u32,
    pub program: PathBuf,
    pub folder: PathBuf,
    /// Without the program's name.
    pub arguments: Vec<OsString>,
    /// Each as `NAME=value`.
    variables: Vec<OsString>,
}

impl Process {
    /// This process's ancestors, nearest first, up to a Cargo if there is one.
    pub fn ancestors() -> Vec<Self> {
        let parent = |child: &Self| (!child.is_cargo()).then(|| Self::read(child.parent))?;
        // Windows gives the id of a parent that has ended to other processes, so there can be a cycle.
        std::iter::successors(Self::read(std::process::id()), parent).skip(1).take(32).collect()
    }

    pub fn is(&self, name: &str) -> bool {
        self.program.file_stem() == Some(name.as_ref())
    }

    pub fn is_cargo(&self) -> bool {
        // Some distributions wrap Cargo, and give the real one another name.
        let named = std::env::var_os("CARGO").unwrap_or_default();
        self.is("cargo") || is_same_file(&self.program, named.as_ref())
    }

    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let split = |word: &OsString| {
            let bytes = word.as_encoded_bytes();
            // Windows has names that start with `=`.
            let at = 1 + bytes.iter().skip(1).position(|&byte| byte == b'=')?;
            // SAFETY: each part ends at a character of ASCII, or at an end of the whole.
            let part =
                |bytes: &[u8]| unsafe { OsString::from_encoded_bytes_unchecked(bytes.to_vec()) };
            Some((part(&bytes[..at]), part(&bytes[at + 1..])))
        };
        self.variables.iter().filter_map(split).collect()
    }

    /// `sysinfo` would trim the values of variables here, and drop arguments that are empty.
    #[cfg(target_os = "linux")]
    fn read(id: u32) -> Option<Self> {
        use std::fs;
        use std::os::unix::ffi::OsStringExt;

        let entry = PathBuf::from(format!("/proc/{id}"));
        let words = |file: &str| -> Option<Vec<OsString>> {
            let bytes = fs::read(entry.join(file)).ok()?;
            let words = bytes.strip_suffix(&[0]).unwrap_or(&bytes).split(|&byte| byte == 0);
            Some(words.map(|word| OsString::from_vec(word.to_vec())).collect())
        };
        let status = fs::read_to_string(entry.join("status")).ok()?;
        Some(Self {
            id,
            parent: status
                .lines()
                .find_map(|line| line.strip_prefix("PPid:"))?
                .trim()
                .parse()
                .ok()?,
            program: fs::read_link(entry.join("exe")).ok()?,
            folder: fs::read_link(entry.join("cwd")).ok()?,
            arguments: words("cmdline")?.split_off(1),
            variables: words("environ")?,
        })
    }

    #[cfg(not(target_os = "linux"))]
    fn read(id: u32) -> Option<Self> {
        use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind::Always};

        let (mut system, pid) = (System::new(), Pid::from_u32(id));
        let wanted = ProcessRefreshKind::nothing().with_cmd(Always).with_environ(Always);
        let wanted = wanted.with_cwd(Always).with_exe(Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        Some(Self {
            id,
            parent: process.parent().map_or(0, Pid::as_u32),
            program: process.exe()?.to_owned(),
            folder: process.cwd()?.to_owned(),
            arguments: process.cmd().get(1..)?.to_vec(),
            variables: process.environ().to_vec(),
        })
    }
}
