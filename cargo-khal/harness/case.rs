//! One case on one device.

use khal::{Buffer, Device, Error, Grid};
use khal_std::prelude::*;

use crate::{inputs, plain};

/// A case as a type, which gives it a kernel of its own. [`case!`](crate::case) implements it.
pub trait Function: 'static {
    /// Calls the case.
    fn call(x: u32, data: &[u32]) -> u32;
}

/// A case to run.
#[derive(Clone, Copy)]
pub struct Case {
    /// The name that reports give it.
    pub name: &'static str,
    /// Runs it. A pass tells how many values of `x` panicked on both sides.
    pub check: fn(&Device) -> Result<usize, String>,
}

/// `case!("name", Type, function)` is the [`Case`] of `function`, or `case!("name" => "why")` one
/// that fails without running. Each `Type` is a new name, which its kernel is known by.
#[macro_export]
macro_rules! case {
    ($name:literal, $type:ident, $function:path) => {{
        #[allow(non_camel_case_types)]
        enum $type {}
        impl $crate::Function for $type {
            #[inline]
            fn call(x: u32, data: &[u32]) -> u32 {
                $function(x, data)
            }
        }
        $crate::Case { name: $name, check: $crate::check::<$type> }
    }};
    ($name:literal => $why:literal) => {
        $crate::Case { name: $name, check: |_| Err($why.to_owned()) }
    };
}

#[kernel(workgroup_size = 64)]
fn evaluate<B: Backend, F: Function>(
    lane: Lane<B>,
    values: &[u32],
    data: &[u32],
    results: SliceMut<B, u32>,
) {
    if let Some(&x) = values.get(lane.global_index()) {
        results.write(lane.global_index(), F::call(x, data));
    }
}

type Launch = fn(&Device, &Buffer<u32>, &Buffer<u32>, &mut Buffer<u32>) -> khal::Result<()>;

/// The [`Case::check`] of `F`.
pub fn check<F: Function>(device: &Device) -> Result<usize, String> {
    compare(device, F::call, |device, values, data, results| {
        evaluate::<F>::launch(device, Grid::covering(values.len()), values, data, results)
    })
}

fn compare(device: &Device, call: fn(u32, &[u32]) -> u32, launch: Launch) -> Result<usize, String> {
    let data = inputs::data();
    let (mut values, mut expected, mut panicking) = (Vec::new(), Vec::new(), Vec::new());
    for x in inputs::values() {
        match plain::call(call, x, &data) {
            Some(result) => {
                values.push(x);
                expected.push(result);
            }
            None => panicking.push(x),
        }
    }

    let data = device.upload(&data).map_err(|error| error.to_string())?;
    let run = |values: &[u32], unwritten: &[u32]| {
        let mut results = device.upload(unwritten)?;
        launch(device, &device.upload(values)?, &data, &mut results)?;
        results.to_vec()
    };
    // Each result starts out wrong, so a lane that writes nothing cannot pass.
    let unwritten: Vec<u32> = expected.iter().map(|result| !result).collect();
    let found = run(&values, &unwritten).map_err(|error| match &error {
        Error::Fault(fault) => {
            let x = values.get(fault.workgroup[0] as usize * 64 + fault.lane as usize);
            let x = x.map_or("a lane with no x".to_owned(), |x| format!("x = {x:#x}"));
            format!("{x} panics on the device alone: {error}")
        }
        _ => error.to_string(),
    })?;
    let mut wrong = (0..values.len()).filter(|&at| found[at] != expected[at]);
    if let Some(at) = wrong.next() {
        let (count, x, found, expected) = (1 + wrong.count(), values[at], found[at], expected[at]);
        return Err(format!(
            "{count} of {} results differ; x = {x:#x} gives {found:#010x}, not {expected:#010x}",
            values.len()
        ));
    }

    // A launch reports only one fault, so each of these takes a launch.
    for &x in &panicking {
        match run(&[x], &[0]) {
            Err(Error::Fault(_)) => {}
            Err(error) => return Err(error.to_string()),
            Ok(found) => {
                return Err(format!("x = {x:#x} gives {:#010x}, and should panic", found[0]));
            }
        }
    }
    Ok(panicking.len())
}
