//! `println!` in kernels. A child process prints, on a device and on the host.

use std::process::Command;

use khal::{Device, Grid, Result};
use khal_std::prelude::*;

/// Makes this program run [`child`] and no tests.
pub const CHILD: &str = "KHAL_TEST_PRINT";

/// An `f64` that is only printed works on WebGPU too.
const DOUBLES: [f64; 2] = [0.1, -1.2345678e23];

fn specifiers(n: i32, reals: &[f32]) {
    let (x, name, width) =
        (reals[1], if n < 0 { "naïve \"one\"" } else { "other" }, n.unsigned_abs() as usize);
    println!("plain {{text}}");
    print!("{n} {n:5}|{n:<5}|{n:*^8}|{n:+05}|{n:#010x}|{n:X}|{n:o}|{:#b}|{n:e}|", n as i8);
    println!("{:#x?} {} {}", n as u16, (n as i128) << 80, n as u64);
    println!(
        "{x} {x:?} {x:.2} {x:+10.3} {x:é<12.1e} {x:08.1} {:?} {:5}",
        DOUBLES[usize::from(n < 0)],
        x / 0.0
    );
    println!("{x:width$.*} {0:1$} {0}", width / 3, width);
    println!("{name} {name:?} {name:>14} {name:.3} {:6}|{:?} {:^5}|", n < 0, '\n', '😀');
    println!(
        "{reals:?} {reals:6.1?} {:02x?} {:?}\n{:#?}",
        n.to_le_bytes(),
        &reals[..0],
        [[n, 2], [3, 4]]
    );
    eprintln!("to standard error: {}", &&n);
}

#[kernel(workgroup_size = 4)]
fn show<B: Backend>(lane: Lane<B>, n: i32, reals: &[f32]) {
    if lane.global_index() == 5 {
        specifiers(n, reals);
        println!("the last words of lane {}", lane.global_index());
        assert!(n > 0);
    }
}

#[kernel(workgroup_size = 1)]
fn names<B: Backend>(_: Lane<B>, n: usize) {
    println!("{:?}", ["é", &"abc"[n..]]);
}

#[kernel(workgroup_size = 64)]
fn flood<B: Backend>(lane: Lane<B>, long: &[u32]) {
    println!(
        "{} {:?}",
        lane.global_index(),
        &long[..if lane.global_index() == 0 { long.len() } else { 50 }]
    );
}

const LANES: usize = 6400;

pub fn child() -> Result<()> {
    let (device, reals) = (Device::best()?, [0.5, -1234.5678, 1e-9]);
    match &*std::env::var(CHILD).unwrap() {
        "host" => {
            specifiers(-12, &reals);
            println!("the last words of lane 5");
            println!("{:?}", ["é", "bc"]);
        }
        "flood" => flood::launch(&device, Grid::covering(LANES), &device.zeros(5000)?)?,
        _ => {
            show::launch(&device, Grid::covering(8), -12, &device.upload(&reals)?)?;
            assert_eq!(crate::fault(device.synchronize()).message, "assertion failed: n > 0");
            // Nothing waits for this one.
            names::launch(&device, Grid::covering(1), 1)?;
        }
    }
    Ok(())
}

fn printed(device: &Device, what: &str) -> [String; 2] {
    let name = format!("{}:{}", device.info().backend, device.info().index);
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.env(CHILD, what).env("KHAL_DEVICE", name).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

pub fn has_the_hosts_text(device: &Device) -> Result<()> {
    let ([output, errors], [expected, _]) = (printed(device, "kernel"), printed(device, "host"));
    assert_eq!(output, expected);
    assert!(errors.contains("to standard error: -12\n"), "{errors}");
    Ok(())
}

pub fn overflow_is_counted(device: &Device) -> Result<()> {
    let [output, errors] = printed(device, "flood");
    let (count, rest) = (output.lines().count(), format!(" {:?}", [0; 50]));
    // The first lane's message is too long, and the log has no room for all the others.
    assert!(count > 4000 && output.lines().all(|line| line.ends_with(&rest)), "{count}");
    assert!(
        errors.contains(&format!("khal: {} messages were not printed", LANES - count)),
        "{errors}"
    );
    Ok(())
}
