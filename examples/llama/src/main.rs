//! Runs a Llama language model on any device, and streams its text.

#![cfg_attr(khal_device, allow(dead_code))]

#[cfg(not(khal_device))]
mod checkpoint;
#[cfg(not(khal_device))]
mod command;
#[cfg(not(khal_device))]
mod config;
#[cfg(not(khal_device))]
mod download;
mod kernels;
mod model;
mod random;
mod sequence;
#[cfg(test)]
mod tests;

khal::kernels!();

#[cfg(not(khal_device))]
fn main() -> std::process::ExitCode {
    use std::process::ExitCode;
    match command::run(&clap::Parser::parse(), &mut std::io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("llama: {}", command::one_line(&error));
            ExitCode::FAILURE
        }
    }
}

/// A device build never runs. It has only to reach every launch.
#[cfg(khal_device)]
fn main() -> anyhow::Result<()> {
    random::measure(&khal::Device::cpu()?, random::SMALL, 1, 1).map(drop)
}
