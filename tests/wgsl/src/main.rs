//! `check-wgsl DIR`: has naga translate each `.wgsl` file there to MSL and to HLSL, as wgpu does on Metal and on
//! DirectX 12. `tint.mjs` is the same check for browsers.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, fs, thread};

use khal_backend_webgpu::abi;
use naga::back::{hlsl, msl, pipeline_constants};
use naga::valid::{ValidationFlags, Validator};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<ExitCode> {
    let folder = env::args_os().nth(1).ok_or("usage: check-wgsl DIR")?;
    let files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files = files.collect::<Result<Vec<PathBuf>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wgsl"));
    let (count, files) = (files.len(), Mutex::new(files));
    let work = || {
        let files = std::iter::from_fn(|| files.lock().expect("no thread panics with it").pop());
        let failure = |file: PathBuf| {
            let checked = fs::read_to_string(&file).map_err(Into::into).and_then(|it| check(&it));
            checked.err().map(|error| println!("{}: {error}", file.display()))
        };
        files.filter_map(failure).count()
    };
    let threads = thread::available_parallelism()?.get();
    let failures: usize = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work);
        let workers = (0..threads).map(start).collect::<std::io::Result<Vec<_>>>()?;
        Result::Ok(workers.into_iter().map(|it| it.join().expect("naga does not panic")).sum())
    })?;
    println!("naga translated {} of {count} shaders to MSL and HLSL", count - failures);
    Ok(if failures == 0 && count > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// It uses the form with 64-bit integers, which both languages have. Tint checks the other.
fn check(shader: &str) -> Result<()> {
    let shader = shader.strip_prefix(abi::SUBGROUPS_DIRECTIVE).unwrap_or(shader);
    let shader = shader.replacen(abi::WIDE_INTEGERS, abi::NATIVE_WIDE_INTEGERS, 1);
    let module = naga::front::wgsl::parse_str(&shader).map_err(|it| it.emit_to_string(&shader))?;
    let capabilities = msl::supported_capabilities() & hlsl::supported_capabilities();
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(&shader))?;
    let (module, info) =
        pipeline_constants::process_overrides(&module, &info, None, &Default::default())?;

    let options = msl::Options { lang_version: (2, 4), ..Default::default() };
    msl::write_string(&module, &info, &options, &Default::default())?;
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_0, ..Default::default() };
    let (mut text, pipeline) = (String::new(), Default::default());
    let reflection =
        hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None)?;
    Ok(reflection.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}
