//! The lockfile that a generated project starts from. Cargo completes it.

use std::path::Path;

use anyhow::Result;
use toml::{Table, Value};

use super::subject::read_toml;

/// A lockfile that is absent locks nothing.
pub fn read(path: &Path) -> Result<Table> {
    if path.exists() { read_toml(path) } else { Ok(Table::new()) }
}

/// The packages of `theirs`, and those of `ours` that are semver-incompatible with all of them.
pub fn merge(mut ours: Table, theirs: &Table) -> Table {
    let packages = |lockfile: &Table| {
        let all = lockfile.get("package").and_then(Value::as_array).into_iter().flatten();
        let all = all.filter_map(Value::as_table).filter(|package| package.contains_key("source"));
        all.cloned().collect::<Vec<_>>()
    };
    let mut merged = packages(theirs);
    let taken: Vec<_> = merged.iter().map(series).collect();
    merged.extend(packages(&ours).into_iter().filter(|package| !taken.contains(&series(package))));
    // With no dependency edges, cargo keeps each version unless some package needs a later one.
    for package in &mut merged {
        package.remove("dependencies");
    }
    ours.insert("package".to_owned(), merged.into());
    ours
}

/// A package's name, source and semver-compatible range. A lockfile holds one version of each.
fn series(package: &Table) -> [String; 3] {
    let field = |key| package.get(key).and_then(Value::as_str).unwrap_or_default();
    let numbers: Vec<_> = field("version").split('.').collect();
    let significant = numbers.iter().position(|&number| number != "0").unwrap_or(0);
    [field("name").to_owned(), field("source").to_owned(), numbers[..=significant].join(".")]
}

#[test]
fn their_versions_win_within_a_series() {
    let lockfile = |packages: &[(&str, &str)]| -> Table {
        let entry = |(name, version): &(_, _)| {
            format!("[[package]]\nname = '{name}'\nversion = '{version}'\nsource = 'registry'\n")
        };
        packages.iter().map(entry).collect::<String>().parse().unwrap()
    };
    let ours = lockfile(&[("a", "1.9.0"), ("b", "0.3.1"), ("c", "2.0.0")]);
    let theirs = lockfile(&[("a", "1.2.0"), ("b", "0.2.7")]);
    let expected = lockfile(&[("a", "1.2.0"), ("b", "0.2.7"), ("b", "0.3.1"), ("c", "2.0.0")]);
    assert_eq!(merge(ours, &theirs), expected);
}
