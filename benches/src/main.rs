//! Times khal against its *peers*: other solutions of the same problems, such as CUDA C++ or CUB. The
//! two sides of each row take turns on the same random data, and both results are checked.

mod allocations;
mod compare;
mod cpu;
mod data;
mod everyday;
mod iterators;
mod library;
mod maths;
mod matrix;
mod means;
mod options;
mod peers;
mod problem;
mod report;
mod resources;
mod row;
mod shapes;
mod table;
mod twins;
mod work;
mod worker;

use std::process::ExitCode;

use options::Options;
use report::Report;

khal::kernels!();

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("khal-bench: {error}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let Some(options) = Options::parse()? else {
        println!("{}", options::USAGE);
        return Ok(ExitCode::SUCCESS);
    };
    let rows = table::select(&options)?;
    if options.list {
        rows.iter().for_each(|row| println!("{} {}", row.name(), row.peer.flags().join(" ")));
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(first) = options.worker {
        worker::serve(rows.get(first..).unwrap_or_default(), options.quick)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut report = Report::start(options.json)?;
    if khal::Device::list().iter().any(|device| device.backend == "cuda") {
        peers::cuda::compile_all(rows.iter().filter_map(|row| row.peer.source()));
    }
    worker::supervise(&rows, options.patience, |row, outcome| report.add(row, outcome))?;
    Ok(report.finish())
}
