//! Copies and events between each pair of backends.

use khal::{Device, Error, Grid, Result};
use khal_test::Suite;

use crate::kernels::{bump, churn};
use crate::refused;

const BACKENDS: [&str; 4] = ["cpu", "cuda", "vulkan", "webgpu"];

type Test = fn(&Device, &Device) -> Result<()>;

pub fn add_to(mut suite: Suite) -> Suite {
    let tests: [(&str, Test); 4] =
        [("copies", copies), ("long_copies", long_copies), ("events", events), ("errors", errors)];
    let is_present = |name| khal_test::is_required(name) || khal_test::open(name).is_ok();
    let present = BACKENDS.map(|name| (name, is_present(name)));
    for ((from, has_from), (to, has_to)) in present.iter().flat_map(|&a| present.map(|b| (a, b))) {
        for (name, test) in tests {
            let name = format!("across::{name}::{from}_to_{to}");
            let run = move || {
                let (from, to) = (khal_test::open(from)?, khal_test::open(to)?);
                test(&from, &to).map_err(|error| error.to_string())
            };
            suite = if has_from && has_to { suite.test(&name, run) } else { suite.ignored(&name) };
        }
    }
    suite
}

/// The source is still being computed when the copy is asked for, and is overwritten just after.
pub fn copies(from: &Device, to: &Device) -> Result<()> {
    let (mut source, mut target) = (from.upload(&[1, 2, 3])?, to.upload(&[9; 5])?);
    let mut expected = to.upload(&[1])?;
    churn::launch(to, Grid::workgroups(1), &mut expected, 50_000)?;
    let first = expected.to_vec()?[0];
    churn::launch(&from.queue(1)?, Grid::workgroups(1), &mut source, 50_000)?;
    target.slice_mut(1..4)?.copy_across(&source)?;
    source.fill(0)?;
    target.slice_mut(..0)?.copy_across(source.slice(3..)?)?;
    assert_eq!(target.to_vec()?, [9, first, 2, 3, 9]);

    let mut options = to.upload(&[None; 3])?;
    options.copy_across(from.upload(&[None, Some(7u8), None, Some(1)])?.slice(1..)?)?;
    assert_eq!(options.to_vec()?, [Some(7), None, Some(1)]);
    Ok(())
}

/// More than is staged at once, in elements that do not divide that.
fn long_copies(from: &Device, to: &Device) -> Result<()> {
    let len = (65 << 20) / 12;
    let (mut source, mut target) = (from.zeros::<[u32; 3]>(len)?, to.zeros::<[u32; 3]>(len)?);
    let seam = (64 << 20) / 12;
    let marks = [0, seam - 1, seam, seam + 1, seam + 2, len - 1];
    marks.iter().try_for_each(|&at| source.slice_mut(at..=at)?.write(&[[at as u32 + 1; 3]]))?;
    target.copy_across(&source)?;
    for at in marks {
        assert_eq!(target.slice(at..=at)?.to_vec()?, [[at as u32 + 1; 3]]);
    }
    Ok(())
}

pub fn events(from: &Device, to: &Device) -> Result<()> {
    bump(from, &mut from.zeros(0)?)?;
    to.wait_across(&from.event()?)?;
    refused(to.synchronize(), &["panicked", "kernels.rs"]);
    from.synchronize()
}

pub fn errors(from: &Device, to: &Device) -> Result<()> {
    let (mut source, mut target) = (from.zeros(1)?, to.zeros(1)?);
    assert!(matches!(to.zeros(2)?.copy_across(&source), Err(Error::Length { from: 1, to: 2 })));
    refused(to.record(|| target.copy_across(&source)), &["record"]);
    crate::kernels::add::launch(from, Grid::workgroups(1), source.slice_mut(..0)?, 1)?;
    refused(target.copy_across(&source).and_then(|()| target.to_vec()), &["panicked"]);
    Ok(())
}
