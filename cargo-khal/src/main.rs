//! `cargo khal`. docs/tools.md describes its commands.

use std::process::ExitCode;

use clap::Parser;

/// Starts khal projects, and inspects and tests their kernels.
#[derive(Parser)]
#[command(bin_name = "cargo khal", version)]
struct Arguments {
    #[command(subcommand)]
    command: cargo_khal::Command,
}

fn main() -> ExitCode {
    // Cargo passes the name of its subcommand first.
    let mut arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == "khal") {
        arguments.remove(1);
    }
    Arguments::parse_from(arguments).command.run(None).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
