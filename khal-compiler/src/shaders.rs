//! The compiler's output.

use std::path::Path;

use khal_runtime::manifest::{Manifest, Shader};

use crate::{Error, Result, Target};

/// Compiled kernels: a manifest, and the code of each shader in it.
#[derive(Clone, Debug, Default)]
pub struct Shaders {
    pub(crate) manifest: Manifest,
    pub(crate) code: Vec<Vec<u8>>,
}

impl Shaders {
    /// What was compiled, and what failed.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Each shader, with its code.
    pub fn iter(&self) -> impl Iterator<Item = (&Shader, &[u8])> {
        self.manifest.shaders.iter().zip(self.code.iter().map(Vec::as_slice))
    }

    /// Adds what `other` has and this lacks.
    pub fn merge(&mut self, other: Self) {
        fn extend<T: PartialEq>(list: &mut Vec<T>, more: Vec<T>) {
            for item in more {
                if !list.contains(&item) {
                    list.push(item);
                }
            }
        }
        extend(&mut self.manifest.targets, other.manifest.targets);
        extend(&mut self.manifest.failures, other.manifest.failures);
        for (shader, code) in other.manifest.shaders.into_iter().zip(other.code) {
            if !self.manifest.shaders.iter().any(|known| known.id == shader.id) {
                self.manifest.shaders.push(shader);
                self.code.push(code);
            }
        }
    }

    /// An empty set, for a build for `targets`. `unmatched` explains why some kernels get no code.
    #[doc(hidden)]
    pub fn of_targets(targets: &[&dyn Target], unmatched: Option<String>) -> Self {
        let mut shaders = Self::default();
        shaders.manifest.targets = targets.iter().map(|target| target.name().to_owned()).collect();
        shaders.manifest.unmatched = unmatched;
        shaders
    }

    /// The same, in the order of their targets.
    #[doc(hidden)]
    pub fn by_target(mut self) -> Self {
        let Manifest { targets, shaders, failures, .. } = &mut self.manifest;
        let rank = |target: &String| targets.iter().position(|name| name == target);
        let mut pairs = Vec::from_iter(shaders.drain(..).zip(self.code));
        pairs.sort_by_key(|(shader, _)| rank(&shader.target));
        failures.sort_by_key(|failure| rank(&failure.target));
        (*shaders, self.code) = pairs.into_iter().unzip();
        self
    }

    /// Restricts the shaders to launches of a kernel with this site, and this `TypeId` if one is given.
    #[doc(hidden)]
    pub fn only_for(mut self, site: u64, type_id: Option<[u64; 2]>) -> Self {
        for shader in &mut self.manifest.shaders {
            (shader.site, shader.type_id) = (Some(site), type_id);
        }
        self
    }

    /// Writes `manifest.json` and a file for each shader into `folder`.
    pub fn write(&self, folder: &Path) -> Result<()> {
        std::fs::create_dir_all(folder).map_err(Error::file(folder))?;
        let manifest = self.manifest.to_json();
        let files = self.iter().map(|(shader, code)| (shader.file.as_str(), code));
        files.chain([("manifest.json", manifest.as_bytes())]).try_for_each(|(name, bytes)| {
            let path = folder.join(name);
            std::fs::write(&path, bytes).map_err(Error::file(&path))
        })
    }

    /// The manifest's JSON, then the code of each shader.
    pub(crate) fn parts(&self) -> Vec<Vec<u8>> {
        [self.manifest.to_json().into_bytes()].into_iter().chain(self.code.clone()).collect()
    }

    pub(crate) fn from_parts(mut parts: Vec<Vec<u8>>) -> Option<Self> {
        let code = parts.split_off(parts.len().min(1));
        let manifest = Manifest::from_json(str::from_utf8(parts.first()?).ok()?).ok()?;
        (manifest.shaders.len() == code.len()).then_some(Self { manifest, code })
    }
}
