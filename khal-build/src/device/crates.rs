//! The crates that a device build has made for one program, and how they compare with the host's.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::wrapper::Built;
use crate::host::graph::{Graph, Unit};
use crate::{Error, Result, dep_info, files, layout, rustc};

/// khal's own packages that test for `khal_device`. None has a kernel or a type that depends on it.
const OWN: [&str; 6] = ["khal", "khal-build", "khal-math", "khal-runtime", "khal-std", "khal-test"];

struct Crate {
    built: Built,
    /// Whether it is khal-std or depends on it, and so can have kernels or launch them.
    can_launch: bool,
    /// The files that it was made from. A downloaded crate that cannot launch has none listed.
    sources: Vec<PathBuf>,
}

/// The root, then each crate before its dependencies. Those that can launch come first.
pub struct Crates {
    folder: PathBuf,
    workspace: PathBuf,
    crates: Vec<Crate>,
}

impl Crates {
    /// Those of the `root`'s record, in the device build's `folder`. rustc ran in `workspace`.
    pub fn read(folder: &Path, root: &Path, workspace: &Path) -> Result<Self> {
        let mut all =
            Self { folder: folder.into(), workspace: workspace.into(), crates: Vec::new() };
        all.visit(root, &mut HashMap::new())?;
        all.crates.reverse();
        all.crates[1..].sort_by_key(|it| !it.can_launch);
        Ok(all)
    }

    /// Adds the crate of `record` after its dependencies, and tells whether it can launch.
    fn visit(&mut self, record: &Path, seen: &mut HashMap<PathBuf, bool>) -> Result<bool> {
        if let Some(&can_launch) = seen.get(record) {
            return Ok(can_launch);
        }
        let mut built: Built = files::read_json(&self.folder.join(record))?;
        let mut can_launch = built.package == "khal-std";
        for dependency in &built.dependencies {
            can_launch |= self.visit(dependency, seen)?;
        }
        built.manifest = self.workspace.join(&built.manifest);
        built.output = self.folder.join(&built.output);
        let mut sources = Vec::new();
        if can_launch || !built.is_downloaded {
            sources = self.sources_of(&built.output)?;
        }
        self.crates.push(Crate { built, can_launch, sources });
        seen.insert(record.to_owned(), can_launch);
        Ok(can_launch)
    }

    fn sources_of(&self, output: &Path) -> Result<Vec<PathBuf>> {
        let files = dep_info::read(&rustc::beside(output, ".d"))?;
        Ok(files.into_iter().map(|file| self.workspace.join(file)).collect())
    }

    /// The root's bitcode, and the rlibs.
    pub fn files(&self) -> (&Path, Vec<PathBuf>) {
        let rlibs = self.crates[1..].iter().map(|it| it.built.output.clone());
        (&self.crates[0].built.output, rlibs.collect())
    }

    /// Each crate, with its unit of the host's build.
    fn with_hosts<'a>(
        &'a self,
        graph: &'a Graph,
    ) -> impl Iterator<Item = (&'a Crate, Option<&'a Unit>)> {
        let libraries =
            self.crates[1..].iter().map(|it| (it, graph.libraries.get(&it.built.manifest)));
        [(&self.crates[0], graph.root.as_ref())].into_iter().chain(libraries)
    }

    /// Deletes each crate that Cargo took as fresh, or whose build script's output it did, though that was made
    /// for another build of the host's or for none. Tells whether there was one.
    pub fn remove_stale(&self, graph: &Graph) -> Result<bool> {
        let mut found = false;
        for (Crate { built, .. }, host) in self.with_hosts(graph) {
            let differs = |host: &Unit| {
                let has_script = built.out_dir.is_some();
                built.host.as_ref() != Some(&host.id)
                    || (has_script && built.host_out_dir != host.out_dir)
            };
            if host.is_some_and(differs) {
                let out_dir = built.out_dir.as_ref().map(|folder| self.folder.join(folder));
                let script = out_dir.and_then(|folder| layout::script_output(&folder));
                for file in script.iter().chain([&built.output]) {
                    fs::remove_file(file).map_err(Error::file(file))?;
                }
                found = true;
            }
        }
        Ok(found)
    }

    /// Refuses an exact build in which a crate that can launch has other features than on the host.
    pub fn check_features(&self, graph: &Graph) -> Result<()> {
        for (Crate { built, can_launch, .. }, host) in self.with_hosts(graph) {
            let is_users = *can_launch && !OWN.contains(&&*built.package);
            if let Some(host) = host.filter(|host| is_users && host.features != built.features) {
                let (package, host, device) = (&built.package, &host.features, &built.features);
                let why =
                    format!("`{package}` has the features {host:?}, and would get {device:?}");
                return Err(Error::unrepeatable(&why));
            }
        }
        Ok(())
    }

    /// Whether the program may have other kernels than the host's: some crate that can launch has other
    /// features, or the user's source has one of the words `cfgs`.
    pub fn may_differ(&self, graph: &Graph, cfgs: &[&str]) -> bool {
        let mentions = |file: &PathBuf| {
            fs::read_to_string(file).is_ok_and(|text| cfgs.iter().any(|cfg| text.contains(cfg)))
        };
        self.with_hosts(graph).any(|(Crate { built, can_launch, sources }, host)| {
            let Some(host) = host.filter(|_| !OWN.contains(&&*built.package)) else { return false };
            (*can_launch && host.features != built.features) || sources.iter().any(mentions)
        })
    }

    /// Refuses a build in which a source was saved after the host's build had read it. The root's
    /// compilation `started` then.
    pub fn check_unchanged(&self, graph: &Graph, started: Option<SystemTime>) -> Result<()> {
        let now = SystemTime::now();
        for (index, (own, host)) in self.with_hosts(graph).enumerate() {
            let Some(host) = host.filter(|_| !own.built.is_downloaded) else { continue };
            let (start, sources) = match started.filter(|_| index == 0) {
                Some(started) => (Some(started), own.sources.clone()),
                None => (
                    layout::started(&own.built.package, &host.library),
                    self.sources_of(&host.library).unwrap_or_default(),
                ),
            };
            // A macro may write to `OUT_DIR` as it runs, and a file from another machine may be in the future.
            let is_newer = |file: &&PathBuf| {
                let times = start.zip(files::modified(file));
                !self.is_generated(file, graph)
                    && times.is_some_and(|(start, saved)| start < saved && saved <= now)
            };
            if let Some(file) = sources.iter().find(is_newer) {
                return Err(Error::Setting(format!(
                    "{} changed during the build, so host and device might run different code; \
                     build again",
                    file.display()
                )));
            }
        }
        Ok(())
    }

    /// Whether `file` is in some build script's folder.
    fn is_generated(&self, file: &Path, graph: &Graph) -> bool {
        let units = graph.libraries.values().chain(&graph.root);
        let folders = units.filter_map(|unit| unit.out_dir.as_ref());
        folders.chain([&self.folder]).any(|folder| file.starts_with(folder))
    }

    /// The local files that Cargo does not know the program to depend on, and some that it does.
    pub fn unknown_sources(&self, graph: &Graph) -> BTreeSet<PathBuf> {
        let mut unknown = BTreeSet::from([self.workspace.join("Cargo.lock")]);
        for (own, host) in self.with_hosts(graph).filter(|(own, _)| !own.built.is_downloaded) {
            let known = host.and_then(|host| self.sources_of(&host.library).ok());
            let known = known.filter(|_| !std::ptr::eq(own, &self.crates[0])).unwrap_or_default();
            unknown.extend(own.sources.iter().filter(|file| !known.contains(file)).cloned());
            unknown.insert(own.built.manifest.clone());
        }
        unknown.retain(|file| !self.is_generated(file, graph) && file.is_file());
        unknown
    }
}
