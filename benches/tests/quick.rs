//! Runs the benchmark at small sizes, for its checks of the results and never for its times.

use std::process::{Command, Output};

use khal::Device;

fn bench(arguments: &[&str]) -> Output {
    // A bundle says where it has put the program.
    let program = std::env::var_os("CARGO_BIN_EXE_khal-bench");
    Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_khal-bench").into()))
        .args(arguments)
        .output()
        .expect("it starts")
}

fn rows_are_right(device: &Device) -> khal::Result<()> {
    let backend = device.info().backend;
    let json =
        format!("{}/khal-{backend}-{}.json", std::env::temp_dir().display(), std::process::id());
    let filter = format!("/{backend}/");
    let output = bench(&["--quick", "--patience", "600", "--json", &json, &filter]);
    let table = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{table}{}", String::from_utf8_lossy(&output.stderr));

    let is_row = |line: &&str| line.contains(&filter) && !line.starts_with("geometric mean");
    let ran = |line: &&str| is_row(line) && !line.contains("not run");
    let (checked, timed): (Vec<_>, Vec<_>) =
        table.lines().filter(ran).partition(|line| line.contains("/none "));
    let count = |suite| checked.iter().filter(|line| line.starts_with(suite)).count();
    assert_eq!(
        [count("tuned/"), count("everyday/")],
        [13, if backend == "webgpu" { 45 } else { 53 }],
        "{table}"
    );
    assert_eq!(count("matrix/"), if backend == "cpu-fibers" { 0 } else { 3 }, "{table}");
    let mut entries: Vec<serde_json::Value> =
        serde_json::from_slice(&std::fs::read(&json).expect("it is written"))
            .expect("it is a list");
    std::fs::remove_file(json).expect("it can be removed");
    entries.retain(|entry| entry["bench"] != "gemm_shapes");
    assert_eq!(entries.len(), timed.len(), "{table}");
    for (entry, line) in entries.iter().zip(timed) {
        let name =
            ["suite", "bench", "device", "peer"].map(|key| entry[key].as_str().unwrap_or("?"));
        assert!(line.starts_with(&name.join("/")) && entry["speedup"].is_f64(), "{entry}");
    }
    Ok(())
}

fn a_filter_that_matches_nothing_is_refused() -> Result<(), String> {
    let output = bench(&["saxpi"]);
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("no row matches `saxpi`"));
    Ok(())
}

fn the_run_goes_on_after_a_failure() -> Result<(), String> {
    let output = bench(&["--quick", "--patience", "0", "saxpy/cpu/none", "nbody/cpu/none"]);
    let table = String::from_utf8_lossy(&output.stdout);
    assert!(!output.status.success());
    assert_eq!(table.matches("FAILED: no result").count(), 2, "{table}");
    Ok(())
}

/// The rows of `suite` that contain `filter`, each with its peer's options.
fn list(suite: &str, filter: &str) -> Vec<String> {
    let rows = String::from_utf8(bench(&["--list", filter]).stdout).expect("it is text");
    rows.lines().filter(|row| row.starts_with(suite)).map(String::from).collect()
}

fn peers_have_fast_maths_exactly_where_we_do() -> Result<(), String> {
    macro_rules! sources {
        ($($name:literal)*) => { [$(($name, include_str!(concat!("../src/twins/", $name, ".rs")))),*] };
    }
    let twins =
        sources!("saxpy" "reduce" "transpose" "stencil" "histogram" "softmax" "nbody" "matmul");
    let attributes = |source: &'static str| source.lines().filter(|it| it.starts_with("#[kernel"));
    for (route, flag) in [("/cuda/nvcc", "--use_fast_math"), ("/vulkan/glsl", "fast_math")] {
        let expected = twins.map(|(name, source)| {
            let is_fast = attributes(source).any(|line| line.contains("fast_math"));
            format!("tuned/{name}{route} {}", if is_fast { flag } else { "" })
        });
        assert_eq!(list("tuned/", route), expected);
    }
    let everyday = list("everyday/", "/nvcc");
    assert_eq!(everyday.len(), 2 * 53 + 45);
    for row in everyday {
        assert_eq!(row.contains("_fast/"), row.ends_with("--use_fast_math"), "{row}");
    }
    // One set of options serves all of PoCL's kernels.
    assert!(include_str!("../src/cpu/pocl.rs").contains("-cl-fast-relaxed-math"));
    let on_the_cpu = attributes(include_str!("../src/cpu/kernels.rs"));
    assert_eq!(on_the_cpu.map(|line| line.contains("fast_math")).collect::<Vec<_>>(), [true; 6]);
    Ok(())
}

fn main() {
    khal_test::Suite::new()
        .on_each_device(khal_test::tests![rows_are_right])
        .test("a_filter_that_matches_nothing_is_refused", a_filter_that_matches_nothing_is_refused)
        .test(
            "peers_have_fast_maths_exactly_where_we_do",
            peers_have_fast_maths_exactly_where_we_do,
        )
        .test("the_run_goes_on_after_a_failure", the_run_goes_on_after_a_failure)
        .run()
}
