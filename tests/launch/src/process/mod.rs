//! Launches from unusual places. A failure here is a hang or a crash, so each test has a process of
//! its own.

mod destructors;
mod forks;
mod settings;
mod stacks;
mod threads;
mod tuning;

use std::env;
use std::process::{Command, Output};

use khal::{Buffer, Device, Error, Grid, Result};
use khal_std::prelude::*;
use khal_test::{DeviceTest, Suite, tests};

const TEST: &str = "LAUNCH_TEST_PROCESS";

/// Seconds after which a process counts as hung, and its alarm ends it.
const PATIENCE: u32 = 120;

const HOSTS: &[&str] = &["cpu", "cpu-fibers", "check"];

type Tests = Vec<(&'static str, DeviceTest)>;

/// Each list of tests with its backends. Those with none are started by other tests.
fn table() -> Vec<(&'static [&'static str], Tests)> {
    let everywhere = tests![
        threads::launches_nest_in_a_pool_that_steals_work,
        threads::many_threads_launch_at_once,
        destructors::of_thread_locals_can_use_a_device,
    ];
    let on_the_host = tests![
        threads::a_kernel_can_launch,
        threads::a_kernel_cannot_wait_for_its_own_replay,
        threads::a_launch_works_while_its_thread_unwinds,
        forks::a_child_has_old_and_new_devices,
        forks::a_child_inherits_unreported_panics,
        forks::other_threads_may_be_launching,
    ];
    let large = tests![
        stacks::large_arrays_need_no_setting,
        stacks::large_arrays_outlive_a_barrier,
        stacks::an_overflow_is_named_and_the_limit_can_be_raised,
        stacks::another_fault_is_not_called_an_overflow,
    ];
    let tuned = tests![
        tuning::the_fastest_runs_once_on_the_outputs,
        tuning::a_choice_is_kept_on_disk_unless_it_is_damaged,
        tuning::a_recording_takes_the_choice_or_the_first_that_runs,
        tuning::faults_and_refusals_are_errors,
    ];
    vec![
        (&["cpu", "cpu-fibers", "check", "cuda", "vulkan", "webgpu"], everywhere.into()),
        (HOSTS, on_the_host.into()),
        (&["cpu", "cuda", "vulkan", "webgpu"], tuned.into()),
        (&["cuda", "vulkan", "webgpu"], tests![forks::a_child_is_refused_a_gpu].into()),
        (&["cpu", "cpu-fibers"], large.into()),
        (&["cpu"], tests![stacks::split_code_needs_little_of_its_threads_stack].into()),
        (&["cpu"], tests![settings::a_bad_value_is_an_error].into()),
        (&["vulkan"], tests![settings::a_bad_value_for_vulkan_is_an_error].into()),
        (&[], tests![stacks::recurses_deeply, stacks::writes_to_no_memory, bumps].into()),
    ]
}

pub fn add(mut suite: Suite) -> Suite {
    for (backends, tests) in table() {
        for (&backend, (test, _)) in
            backends.iter().flat_map(|it| tests.iter().map(move |&test| (it, test)))
        {
            let name = format!("{backend}::process::{test}");
            suite = match khal_test::open(backend) {
                Ok(device) => {
                    let device = name_of(&device);
                    suite.test(&name, move || {
                        let output = run(test, &[("KHAL_DEVICE", &device)]);
                        let failure = format!("{}\n{}", output.status, stderr(&output));
                        output.status.success().then_some(()).ok_or(failure)
                    })
                }
                Err(why) if khal_test::is_required(backend) => suite.test(&name, || Err(why)),
                Err(_) => suite.ignored(&name),
            };
        }
    }
    suite
}

/// Runs the test that this process was started for, if there is one.
pub fn child() -> Option<Result<()>> {
    let wanted = env::var(TEST).ok()?;
    let mut tests = table().into_iter().flat_map(|(_, tests)| tests);
    let (_, test) = tests.find(|(name, _)| *name == wanted).expect("it is in the table");
    let no_core_file = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: neither touches this process's memory, but to read the limit.
    unsafe {
        libc::alarm(PATIENCE);
        libc::setrlimit(libc::RLIMIT_CORE, &no_core_file);
    }
    Some(Device::best().and_then(|device| test(&device)))
}

fn run(test: &str, variables: &[(&str, &str)]) -> Output {
    let mut command = Command::new(env::current_exe().unwrap());
    command.env(TEST, test).envs(variables.iter().copied()).output().unwrap()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

fn name_of(device: &Device) -> String {
    format!("{}:{}", device.info().backend, device.info().index)
}

const LANES: usize = 4 * 32;

/// Its barrier must be a real one, or a lane reads a word that is not yet written.
#[kernel(workgroup_size = 32)]
fn bump<B: Backend>(lane: Lane<B>, data: SliceMut<B, u32>, shared: WorkgroupArray<B, u32, 32>) {
    shared.write(lane.local_index(), data.read(lane.global_index()));
    lane.workgroup().barrier();
    data.write(lane.global_index(), shared.read(31 - lane.local_index()) + 1);
}

fn launch(device: &Device, data: &mut Buffer<u32>) -> Result<()> {
    bump::launch(device, Grid::covering(LANES), data)
}

/// Launches, records, replays, reads and drops.
fn bumps(device: &Device) -> Result<()> {
    let mut data = device.zeros(LANES)?;
    launch(device, &mut data)?;
    device.record(|| launch(device, &mut data))?.replay()?;
    launch(device, &mut data)?;
    assert_eq!(data.to_vec()?, [3; LANES]);
    Ok(())
}

fn start_a_panic(device: &Device) -> Result<()> {
    launch(device, &mut device.zeros(LANES - 1)?)
}

fn expect_a_panic(device: &Device) {
    let Err(Error::Fault(fault)) = device.synchronize() else { panic!("there is no fault") };
    assert_eq!((&*fault.file, fault.workgroup, fault.lane), (file!(), [3, 0, 0], 31), "{fault}");
}
