//! The folder in which a bundle's files gather before they are packed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub struct Stage {
    pub folder: PathBuf,
}

impl Stage {
    /// An empty stage.
    pub fn new(folder: PathBuf) -> Result<Self> {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        Ok(Self { folder })
    }

    /// Adds a stripped copy of `program` to a section, under a name that is free there.
    pub fn add(&self, section: &str, name: &str, program: &Path) -> Result<()> {
        let section = self.folder.join(section);
        fs::create_dir_all(&section)?;
        let mut name = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
        while name.starts_with('.') || section.join(&name).exists() {
            name.insert(0, '_');
        }
        run(Command::new("strip").arg("-o").arg(section.join(name)).arg(program))
    }

    /// Returns the path of the archive.
    pub fn pack(&self) -> Result<PathBuf> {
        let archive = self.folder.with_extension("tar.xz");
        // The programs share much of their code, which a long dictionary finds.
        let options = "--threads=1 --lzma2=preset=1,dict=64MiB";
        let mut tar = Command::new("tar");
        tar.env("XZ_OPT", options).arg("-cJf").arg(&archive).arg("-C").arg(&self.folder).arg(".");
        run(&mut tar)?;
        Ok(archive)
    }

    /// A line for each program, with its size before packing.
    pub fn sizes(&self) -> Result<String> {
        let mut lines = Vec::new();
        for section in fs::read_dir(&self.folder)? {
            let section = section?;
            if section.file_name() == "shaders" {
                continue;
            }
            for file in fs::read_dir(section.path())? {
                let file = file?;
                let name = Path::new(&section.file_name()).join(file.file_name());
                let size = super::megabytes(file.metadata()?.len());
                lines.push(format!("{:50} {size:>9}\n", name.display()));
            }
        }
        lines.sort();
        Ok(lines.concat())
    }
}

fn run(command: &mut Command) -> Result<()> {
    let name = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run `{name}`"))?;
    ensure!(status.success(), "`{name}` failed ({status})");
    Ok(())
}
