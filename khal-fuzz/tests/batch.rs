//! Compiles and runs a batch of cases. `KHAL_FUZZ_CASES` sets its size.

use std::path::Path;
use std::process::Command;

/// Prints how many different results each case gives for 512 values of `x`.
const MAIN: &str = r#"
fn main() {
    let noise: [u32; 64] = std::array::from_fn(|i| (i as u32 + 1).wrapping_mul(0x9e37_79b1).rotate_left(i as u32));
    for case in CASES {
        for data in [[0; 64], [u32::MAX; 64], [1 << 31; 64]] {
            for x in u32::MAX - 32..=u32::MAX {
                std::hint::black_box(case(x, &data));
            }
        }
        let results: std::collections::HashSet<u32> = (0..512).map(|x| case(x, &noise)).collect();
        println!("{}", results.len());
    }
}
"#;

fn run(command: &mut Command) -> String {
    let output = command.output().expect("the command starts");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{command:?} failed:\n{errors}");
    String::from_utf8(output.stdout).expect("the output is text")
}

#[test]
fn cases_compile_run_and_depend_on_their_input() {
    let count = std::env::var("KHAL_FUZZ_CASES")
        .map_or(40, |text| text.parse().expect("a number of cases"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz-batch");
    std::fs::create_dir_all(&folder).unwrap();
    let names: Vec<_> = (0..count).map(|seed| format!("case_random_{seed}")).collect();
    let list = format!("const CASES: [fn(u32, &[u32]) -> u32; {count}] = [{}];", names.join(", "));
    std::fs::write(folder.join("cases.rs"), khal_fuzz::cases(0, count)).unwrap();
    std::fs::write(folder.join("main.rs"), format!("include!(\"cases.rs\");\n{list}{MAIN}"))
        .unwrap();

    let flags =
        ["--edition=2024", "-Coverflow-checks=on", "-Dwarnings", "-Funsafe-code", "main.rs"];
    run(Command::new("rustc").args(flags).current_dir(&folder));
    let distinct: Vec<usize> = run(&mut Command::new(folder.join("main")))
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(distinct.len(), count);
    for (name, distinct) in names.iter().zip(distinct) {
        assert!(distinct > 400, "{name} gives only {distinct} different results");
    }
}

#[test]
fn a_case_depends_on_its_own_seed_alone() {
    let alone: Vec<_> = (100..300).map(|seed| khal_fuzz::cases(seed, 1)).collect();
    assert_eq!(alone.join("\n"), khal_fuzz::cases(100, 200));
    assert!(alone.iter().all(|case| (20..=50).contains(&case.lines().count())));
    assert!(alone[7].contains("pub fn case_random_107("));
}
