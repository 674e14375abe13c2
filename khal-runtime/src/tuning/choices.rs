//! The choices that are kept on disk. Each is a file with one line, the name of the chosen instance.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs};

use super::Candidate;
use crate::DeviceInfo;

/// The file for one kernel, device and class of size, if there is a folder for it.
pub struct Place(Option<PathBuf>);

impl Place {
    pub fn new(device: &DeviceInfo, candidates: &[Candidate], class: u64) -> Self {
        let mut hasher = DefaultHasher::new();
        // A debug build has other code, and so may have another best.
        (device.backend, &device.name, class, cfg!(debug_assertions)).hash(&mut hasher);
        // One GPU can be opened with several sets of limits and features.
        (device.limits.workgroup_lanes, device.limits.workgroup_memory, &device.features)
            .hash(&mut hasher);
        candidates.iter().for_each(|it| (it.kernel.name, it.kernel.site).hash(&mut hasher));
        Self(folder().map(|folder| folder.join("tuning").join(format!("{:016x}", hasher.finish()))))
    }

    /// The candidate that the file names. A file that is missing or damaged names none.
    pub fn read(&self, candidates: &[Candidate]) -> Option<usize> {
        let text = fs::read_to_string(self.0.as_ref()?).ok()?;
        candidates.iter().position(|it| it.kernel.name == text.trim())
    }

    /// If this fails, the next process tunes again.
    pub fn write(&self, chosen: &Candidate) {
        if let Some((file, folder)) = self.0.as_ref().and_then(|it| Some((it, it.parent()?))) {
            let line = format!("{}\n", chosen.kernel.name);
            let _ = fs::create_dir_all(folder).and_then(|()| fs::write(file, line));
        }
    }
}

fn folder() -> Option<PathBuf> {
    let chosen = env::var_os("KHAL_CACHE").filter(|it| !it.is_empty()).map(PathBuf::from);
    cfg_select! {
        khal_device => { chosen }
        _ => {
            use etcetera::{BaseStrategy, choose_base_strategy};
            chosen.or_else(|| Some(choose_base_strategy().ok()?.cache_dir().join("khal")))
        }
    }
}
