use std::path::PathBuf;

use crate::PAGES;
use crate::page::Page;

fn at(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../..", path].iter().collect()
}

#[test]
fn every_page_is_tested_and_listed() {
    let readme = Page::read(&at("README.md"));
    for entry in at("docs").read_dir().unwrap() {
        let path = format!("docs/{}", entry.unwrap().file_name().display());
        if path.ends_with(".md") {
            assert!(PAGES.contains(&path.as_str()), "add {path} to tests/manual/src/lib.rs");
            assert!(readme.links.contains(&path), "add {path} to the README's table");
        }
    }
}

#[test]
fn no_rust_escapes_the_compiler() {
    for path in PAGES {
        for language in Page::read(&at(path)).languages {
            let known = ["rust", "rust,no_run", "sh", "text", "toml"];
            assert!(known.contains(&language.as_str()), "{path} has a block of `{language}`");
        }
    }
}

#[test]
fn the_tutorial_has_the_product_that_is_timed() {
    let read = |path| std::fs::read_to_string(at(path)).unwrap();
    let timed = read("benches/src/matrix/tutorial.rs");
    assert!(read("docs/tiles.md").contains(&timed) && timed.lines().count() <= 40);
}

/// Code that links to Python or to MPI cannot be a doctest here, so it is a quotation of code that CI compiles.
#[test]
fn quotations_are_exact() {
    let read = |path| std::fs::read_to_string(at(path)).unwrap();
    for (page, source) in [
        ("docs/python.md", read("cargo-khal/template/python/lib.rs")),
        ("docs/clusters.md", read("khal-cluster/src/lib.rs").replace("//! ", "")),
    ] {
        let page = read(page);
        let quotation = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
        assert!(source.contains(quotation), "{quotation}");
    }
}

#[test]
fn links_resolve() {
    let mut broken = Vec::new();
    for path in PAGES {
        let (page, file) = (Page::read(&at(path)), at(path));
        let links = page.broken_links(file.parent().unwrap());
        broken.extend(links.iter().map(|link| format!("{path}: {link}")));
    }
    assert!(broken.is_empty(), "these lead nowhere: {broken:#?}");
}

#[test]
fn broken_links_are_found() {
    let page = Page::parse(
        "# The `build.rs` file\n\n\
         [a](#the-buildrs-file) [b](README.md#limits) [c](docs) `[d](code)`\n\n\
         | [e](#absent) | [f](README.md#absent) | ![g](absent.svg) |\n|---|---|---|\n",
    );
    assert_eq!(page.broken_links(&at("")), ["#absent", "README.md#absent", "absent.svg"]);
}
