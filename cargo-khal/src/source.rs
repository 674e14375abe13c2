//! A place that khal's crates come from, and how a manifest names it.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use toml::Table;

const CRATES_IO: [&str; 2] =
    ["registry+https://github.com/rust-lang/crates.io-index", "sparse+https://index.crates.io/"];

/// The crates that a khal program is made of, and compiled by.
pub const CRATES: [&str; 12] = [
    "khal",
    "khal-backend-check",
    "khal-backend-cpu",
    "khal-backend-cuda",
    "khal-backend-spirv",
    "khal-backend-webgpu",
    "khal-build",
    "khal-compiler",
    "khal-core",
    "khal-macros",
    "khal-runtime",
    "khal-std",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A folder with each crate in a folder of its name.
    Checkout(PathBuf),
    Git {
        url: String,
        /// The key `branch`, `tag` or `rev`, and its value.
        reference: Option<(String, String)>,
        commit: Option<String>,
    },
    Registry {
        version: String,
        /// None for crates.io.
        index: Option<String>,
    },
}

impl Source {
    pub fn checkout(folder: &Path) -> Result<Self> {
        for name in ["khal", "khal-std", "khal-build"] {
            let manifest = Path::new(name).join("Cargo.toml");
            let (found, lacking) = (folder.join(&manifest).is_file(), manifest.display());
            ensure!(found, "{} is no checkout of khal: it has no {lacking}", folder.display());
        }
        Ok(Self::Checkout(folder.to_owned()))
    }

    /// Reads Cargo's id of a git repository or a registry, as in a lockfile.
    pub fn from_id(id: &str, version: &str) -> Option<Self> {
        let registry = |index: &str| Self::Registry {
            version: version.to_owned(),
            index: (!CRATES_IO.contains(&id)).then(|| index.to_owned()),
        };
        match id.split_once('+')? {
            ("registry", index) => Some(registry(index)),
            ("sparse", _) => Some(registry(id)),
            ("git", rest) => {
                let (rest, commit) = rest.rsplit_once('#')?;
                let (url, query) = rest.split_once('?').unwrap_or((rest, ""));
                let reference = form_urlencoded::parse(query.as_bytes()).into_owned().next();
                Some(Self::Git { url: url.to_owned(), reference, commit: Some(commit.to_owned()) })
            }
            _ => None,
        }
    }

    /// The keys of a dependency on the crate `name`.
    pub fn dependency(&self, name: &str) -> Table {
        let pair = |key: &str, value: &str| Some((key.to_owned(), value.to_owned()));
        let keys = match self {
            Self::Checkout(root) => [pair("path", &root.join(name).to_string_lossy()), None],
            Self::Git { url, reference, .. } => [pair("git", url), reference.clone()],
            Self::Registry { version, index } => [
                pair("version", version),
                index.as_ref().and_then(|index| pair("registry-index", index)),
            ],
        };
        keys.into_iter().flatten().map(|(key, value)| (key, value.into())).collect()
    }

    /// Whether both are known to hold the same code.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Checkout(a), Self::Checkout(b)) => {
                dunce::canonicalize(a).is_ok_and(|a| dunce::canonicalize(b).is_ok_and(|b| a == b))
            }
            (Self::Git { commit: a, .. }, Self::Git { commit: b, .. }) => a.is_some() && a == b,
            _ => self == other,
        }
    }

    /// The command that installs the tool from here.
    pub fn install_command(&self) -> String {
        let options = match self {
            Self::Checkout(root) => format!("--path \"{}\"", root.join("cargo-khal").display()),
            Self::Git { url, commit, .. } => {
                let rev = commit.as_ref().map(|commit| format!(" --rev {commit}"));
                format!("cargo-khal --git {url}{}", rev.unwrap_or_default())
            }
            Self::Registry { version, index } => {
                let index = index.as_ref().map(|index| format!(" --index {index}"));
                format!("cargo-khal --version {version}{}", index.unwrap_or_default())
            }
        };
        format!("cargo install --locked {options}")
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checkout(root) => write!(f, "{}", root.display()),
            Self::Git { url, commit: Some(commit), .. } => write!(f, "{url} at {commit:.8}"),
            Self::Git { url, .. } => f.write_str(url),
            Self::Registry { index, .. } => f.write_str(index.as_deref().unwrap_or("crates.io")),
        }
    }
}

#[test]
fn an_id_becomes_a_dependency_on_the_same_source() {
    let cases = [
        (CRATES_IO[0], "version = '1.2.3'"),
        ("sparse+https://a.test/", "version = '1.2.3'\nregistry-index = 'sparse+https://a.test/'"),
        ("registry+https://a.test/i", "version = '1.2.3'\nregistry-index = 'https://a.test/i'"),
        ("git+https://a.test/khal#abc", "git = 'https://a.test/khal'"),
        ("git+ssh://a.test/khal?branch=a%2Fb#abc", "git = 'ssh://a.test/khal'\nbranch = 'a/b'"),
    ];
    for (id, keys) in cases {
        let dependency = Source::from_id(id, "1.2.3").unwrap().dependency("khal");
        assert_eq!(dependency, keys.parse().unwrap(), "{id}");
    }
    assert_eq!(Source::from_id("path+file:///khal", "1.2.3"), None);
}
