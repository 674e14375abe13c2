//! The tests that run in a browser. Each is a future, which the page runs by its name.

#[path = "../../algorithms/src"]
mod algorithms {
    pub mod attention;
    pub mod counting;
    pub mod inputs;
    pub mod list;
    pub mod matrices;
    pub mod products;
    pub mod refusals;
    pub mod scans;
    pub mod sorts;
}
#[path = "../../platforms"]
mod platforms {
    pub mod common;
    pub mod cooperation;
    pub mod faults;
    pub mod libraries;
    pub mod maths;
}
mod host;
mod iterators;
mod pointers;

use std::cell::RefCell;
use std::collections::HashMap;
use std::pin::Pin;

use algorithms::*;
use khal::{Device, Result};
use khal_conformance::Outcome;
use platforms::*;
use wasm_bindgen::prelude::*;

khal::kernels!();

type Test = fn(&Device) -> Pin<Box<dyn Future<Output = Result<()>> + '_>>;

macro_rules! tests {
    ($([$($test:path),* $(,)?]),*) => {
        &[$($((stringify!($test), |device| Box::pin($test(device))),)*)*]
    };
}

const ALGORITHMS: &[(&str, Test)] = list::with_tests!(tests);

const OTHERS: &[(&str, Test)] = tests!(
    // The checks of every platform, but for those of `f64`.
    [
        cooperation::barriers,
        cooperation::iterator,
        faults::panic,
        maths::singles,
        maths::exact,
        libraries::glam,
        libraries::floats,
        libraries::bytes,
    ],
    [
        host::nothing_blocks,
        host::the_cpu_is_an_error,
        host::code_is_webgpus_alone_and_registered_once,
        host::sizes_stay_within_isize,
        host::a_tuned_kernel_runs,
        iterators::totals,
        iterators::collections,
        pointers::calls_and_the_heap,
        pointers::messages_have_their_values,
        pointers::neighbours_are_each_checked,
    ]
);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = reportPanic)]
    fn report_panic(message: String);
}

#[wasm_bindgen(start)]
fn start() {
    std::panic::set_hook(Box::new(|panic| report_panic(panic.to_string())));
}

/// The name of each test.
#[wasm_bindgen]
pub fn names() -> Vec<String> {
    let cases = khal_conformance::cases::<Device>();
    let others = ALGORITHMS.iter().chain(OTHERS).map(|(name, _)| *name);
    cases.iter().map(|case| case.name()).chain(others).map(String::from).collect()
}

/// Runs a test on the device of that name, or else on the best. It gives what the device lacks for it, if
/// anything.
#[wasm_bindgen]
pub async fn run(device: Option<String>, name: String) -> Result<Option<String>, String> {
    let device = open(device).await.map_err(|error| error.to_string())?;
    run_on(&device, &name).await.map_err(|error| error.to_string())
}

async fn open(name: Option<String>) -> Result<Device> {
    thread_local!(static OPEN: RefCell<HashMap<Option<String>, Device>> = RefCell::default());
    let device = match (OPEN.with_borrow(|open| open.get(&name).cloned()), &name) {
        (Some(device), _) => device,
        (None, Some(name)) => Device::open_async(name).await?,
        (None, None) => Device::best_async().await?,
    };
    OPEN.with_borrow_mut(|open| open.insert(name, device.clone()));
    Ok(device)
}

async fn run_on(device: &Device, name: &str) -> Outcome<Option<String>> {
    if let Some((_, test)) = ALGORITHMS.iter().chain(OTHERS).find(|it| it.0 == name) {
        test(device).await?;
        return Ok(device.synchronize_async().await.map(|()| None)?);
    }
    let cases = khal_conformance::cases();
    let case = cases.iter().find(|case| case.name() == name).ok_or("there is no such test")?;
    // A case that the device cannot run is tried too, since it must be refused.
    match (case.run_async(device).await, case.unmet_need(device.info())) {
        (Ok(()), None) => Ok(None),
        (Ok(()), Some(need)) => Err(format!("it passes, although {need}").into()),
        (Err(error), Some(need)) if is_refusal(&*error) => Ok(Some(need)),
        (Err(error), _) => Err(error),
    }
}

fn is_refusal(error: &(dyn std::error::Error + 'static)) -> bool {
    use khal::Error::{Limit, MissingFeature};
    matches!(error.downcast_ref(), Some(Limit { .. } | MissingFeature { .. }))
}
