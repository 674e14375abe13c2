//! Builds a program for the browser, and serves its page on loopback.

use std::fs::{self, File};
use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use cargo_khal::cargo;
use cargo_khal::workspace::Workspace;
use cargo_metadata::Message;
use tiny_http::{Header, Request, Response, Server};
use wasm_bindgen_cli_support::Bindgen;

#[derive(clap::Args)]
pub struct Options {
    /// A package with one program and an index.html [default: examples/particles]
    #[arg(value_name = "DIR")]
    package: Option<PathBuf>,

    /// The port to listen on, or 0 for any that is free
    #[arg(long, default_value_t = 8000)]
    port: u16,

    /// Build without optimisation
    #[arg(long)]
    debug: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<ExitCode> {
    let package = options.package.clone().unwrap_or(workspace.root.join("examples/particles"));
    let page = package.join("index.html");
    let page = fs::read(&page).with_context(|| format!("cannot read {}", page.display()))?;
    let server = Server::http((Ipv4Addr::LOCALHOST, options.port)).map_err(|error| {
        anyhow!("cannot listen on port {}: {error}; choose another with --port", options.port)
    })?;

    let program = build(workspace, &package, options.debug)?;
    let site = workspace.target_directory.join("web").join(program.file_stem().unwrap_or_default());
    Bindgen::new()
        .input_path(&program)
        .web(true)?
        .omit_default_module_path(false)
        .generate(&site)?;
    fs::write(site.join("index.html"), page)?;

    println!("serving {} at http://{}/", site.display(), server.server_addr());
    for request in server.incoming_requests() {
        // This fails only if the browser has gone.
        _ = respond(request, &site);
    }
    Ok(ExitCode::SUCCESS)
}

/// Gives the package's binary or `cdylib`.
fn build(workspace: &Workspace, package: &Path, is_debug: bool) -> Result<PathBuf> {
    let mut build = cargo::command(package);
    build.args(["build", "--target=wasm32-unknown-unknown"]);
    build.arg("--target-dir").arg(&workspace.target_directory);
    build.args((!is_debug).then_some("--release")).arg("--message-format=json-render-diagnostics");
    let output = build.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "the build failed");
    let files = Message::parse_stream(&*output.stdout).flatten().flat_map(|it| match it {
        Message::CompilerArtifact(artifact) => artifact.filenames,
        _ => Vec::new(),
    });
    let program = files.filter(|file| file.extension() == Some("wasm")).last();
    Ok(program.context("the package has no binary and no `cdylib`")?.into())
}

fn respond(request: Request, site: &Path) -> io::Result<()> {
    let Some((file, kind)) = find(request.url(), site) else {
        return request.respond(Response::empty(404));
    };
    let header = Header::from_bytes("Content-Type", kind).expect("it is ASCII");
    request.respond(Response::from_file(file).with_header(header))
}

/// The file of `site` that `url` names, and its media type.
fn find(url: &str, site: &Path) -> Option<(File, &'static str)> {
    let name = match url.split('?').next()?.strip_prefix('/')? {
        "" => "index.html",
        name => name,
    };
    let kind = match name.rsplit('.').next()? {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript",
        "wasm" => "application/wasm",
        _ => return None,
    };
    let file = site.join(name).canonicalize().ok()?;
    file.starts_with(site.canonicalize().ok()?).then_some((File::open(file).ok()?, kind))
}

#[test]
fn only_files_of_the_site_are_served() {
    let folder = tempfile::tempdir().unwrap();
    let (site, outside) = (folder.path().join("site"), folder.path().join("outside.js"));
    fs::create_dir(&site).unwrap();
    fs::write(site.join("index.html"), "").unwrap();
    fs::write(&outside, "").unwrap();
    assert!(find("/?count=9", &site).is_some_and(|(_, kind)| kind.starts_with("text/html")));
    for url in ["/absent.js", "/../outside.js", &format!("/{}", outside.display())] {
        assert!(find(url, &site).is_none(), "{url}");
    }
}
