//! Exit and `fork`. Each scene is a child process, which must end with its own status and in silence.

use std::process::{self, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Barrier, Mutex, mpsc};
use std::time::Duration;
use std::{env, thread};

use khal::{Device, Grid, Result};

use crate::kernels::{bump, churn, round_trip};
use crate::refused;

const SCENE: &str = "DRIVER_TEST_SCENE";
const STATUS: i32 = 7;

/// A process that hangs is ended after this many seconds.
const ALARM: u32 = 60;

fn play(device: &Device, scene: &str, status: i32, output: &str) {
    let mut child = Command::new(env::current_exe().unwrap());
    child.env("KHAL_DEVICE", format!("{}:{}", device.info().backend, device.info().index));
    // With its cache, lavapipe would not start the compiler whose exit handlers are at stake.
    child.env(SCENE, scene).env("MESA_SHADER_CACHE_DISABLE", "true").stdin(Stdio::null());
    let ended = child.output().unwrap();
    let [out, errors] = [&ended.stdout, &ended.stderr].map(|text| String::from_utf8_lossy(text));
    let is_right = ended.status.code() == Some(status) && out == output;
    assert!(is_right && !errors.contains("panicked"), "`{scene}`: {}\n{out}{errors}", ended.status);
}

pub fn exit_while_threads_work(device: &Device) -> Result<()> {
    for work in ["launch", "read", "transfer", "allocate", "open"] {
        play(device, &format!("exit {work}"), STATUS, "");
    }
    play(device, "return launch", 0, "");
    Ok(())
}

pub fn exit_while_the_first_device_opens(device: &Device) -> Result<()> {
    for step in 0..4 {
        play(device, &format!("first {step}"), STATUS, "");
    }
    Ok(())
}

pub fn exit_while_a_long_kernel_runs(device: &Device) -> Result<()> {
    play(device, "long waited", STATUS, "the handler ran\n");
    play(device, "long left", STATUS, "the handler ran\n");
    Ok(())
}

pub fn handlers_and_destructors_can_launch(device: &Device) -> Result<()> {
    play(device, "handlers all", 0, &"it launched\n".repeat(5));
    Ok(())
}

/// NVIDIA's Vulkan driver deadlocks if a thread ends while another destroys a device.
pub fn threads_end_while_devices_close(device: &Device) -> Result<()> {
    for delay in [5, 10, 20, 40, 80, 160] {
        play(device, &format!("close {delay}"), 0, "");
    }
    Ok(())
}

pub fn a_child_of_fork_is_refused(device: &Device) -> Result<()> {
    play(device, "fork all", 0, "");
    Ok(())
}

/// Plays the scene that this process was started for, if there is one.
pub fn run_if_child() -> bool {
    let Ok(scene) = env::var(SCENE) else { return false };
    // SAFETY: it only sets a timer.
    unsafe { libc::alarm(ALARM) };
    match scene.split_once(' ').unwrap() {
        ("exit", work) => start_threads(work).map(|()| process::exit(STATUS)),
        ("return", work) => start_threads(work),
        ("first", step) => first(step.parse().unwrap()),
        ("long", how) => long(how == "waited"),
        ("handlers", _) => handlers(),
        ("close", delay) => close(Duration::from_millis(delay.parse().unwrap())),
        _ => fork(),
    }
    .unwrap();
    true
}

fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is part of the program.
    assert_eq!(unsafe { libc::atexit(handler) }, 0);
}

/// Keeps the process alive after every other handler, so that its threads have time to crash.
fn linger_at_the_very_end() {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(i32, usize), argument: usize) -> i32;
    }
    extern "C" fn linger(_: i32, _: usize) {
        thread::sleep(Duration::from_millis(100));
    }
    // SAFETY: the handler is part of the program. Unlike one from `atexit`, it keeps its turn.
    assert_eq!(unsafe { on_exit(linger, 0) }, 0);
}

/// Returns once three threads are each doing `work` over and over.
fn start_threads(work: &str) -> Result<()> {
    linger_at_the_very_end();
    let (device, (started, starts)) = (Device::best()?, mpsc::channel());
    for number in [0, 0, 1] {
        let (device, started, work) = (device.queue(number)?, started.clone(), work.to_owned());
        let mut data = device.zeros(1)?;
        thread::spawn(move || {
            for round in 0.. {
                match &*work {
                    "launch" => bump(&device, &mut data),
                    "read" => round_trip(&device),
                    "transfer" => {
                        device.zeros::<u8>(32 << 20).and_then(|long| long.to_vec()).map(drop)
                    }
                    "allocate" => device.zeros::<u8>(1 << (round % 26)).map(drop),
                    _ => Device::best().and_then(|device| round_trip(&device)),
                }
                .unwrap();
                if round == 1 {
                    started.send(()).unwrap();
                }
            }
        });
    }
    assert_eq!(starts.iter().take(3).count(), 3);
    Ok(())
}

/// The thread that loaded the driver ends soon after this one has begun to close some devices.
fn close(delay: Duration) -> Result<()> {
    let (turn, open) =
        (Barrier::new(2), || Device::best().and_then(|it| round_trip(&it).map(|()| it)));
    thread::scope(|scope| {
        let first = scope.spawn(|| {
            let used = open().map(drop);
            turn.wait();
            turn.wait();
            thread::sleep(delay);
            used
        });
        turn.wait();
        let devices = [(); 3].map(|()| open());
        turn.wait();
        let closed = devices.into_iter().try_for_each(|device| device.map(drop));
        first.join().unwrap().and(closed)
    })?;
    // The deadlock is rare. It needs the driver to join its own threads, so none of those may end.
    let (device, threads) = (open()?, || std::fs::read_dir("/proc/self/task").unwrap().count());
    if device.info().backend != "cuda" && device.info().name.starts_with("NVIDIA") {
        let before = threads();
        drop(device);
        assert_eq!(threads(), before, "the device was destroyed");
    }
    Ok(())
}

/// Exits soon after another thread has begun that step, with no call to khal on this one.
fn first(step: usize) -> Result<()> {
    linger_at_the_very_end();
    let (begun, steps) = mpsc::channel();
    let work = move || -> Result<()> {
        let _ = begun.send(());
        let device = Device::best()?;
        let mut data = device.zeros(1)?;
        let _ = begun.send(());
        bump(&device, &mut data)?;
        let _ = begun.send(());
        data.to_vec()?;
        let _ = begun.send(());
        churn::launch(&device, Grid::workgroups(1), &mut data, 3)?;
        data.to_vec().map(drop)
    };
    thread::spawn(move || work().unwrap());
    steps.iter().nth(step).unwrap();
    thread::sleep(Duration::from_millis(10));
    process::exit(STATUS)
}

/// Hours of work, which a thread waits for or nobody does.
fn long(is_waited_for: bool) -> Result<()> {
    extern "C" fn handler() {
        println!("the handler ran");
    }
    at_exit(handler);
    let device = Device::best()?;
    let (mut data, bystander) = (device.zeros(1)?, device.zeros::<u32>(1)?);
    churn::launch(&device, Grid::workgroups([65_535, 65_535]), &mut data, 30_000)?;
    device.event()?;
    if is_waited_for {
        let device = device.clone();
        thread::spawn(move || device.synchronize().unwrap());
        thread::sleep(Duration::from_millis(100));
    }
    drop(bystander);
    process::exit(STATUS)
}

/// Handlers from before the device opens, from before a kernel loads, and from after both.
fn handlers() -> Result<()> {
    static KEPT: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    struct Launches;
    impl Drop for Launches {
        fn drop(&mut self) {
            let kept = KEPT.lock().unwrap().pop().unwrap();
            for device in [kept, Device::best().unwrap()] {
                round_trip(&device).unwrap();
                let mut data = device.zeros(1).unwrap();
                let launch = || churn::launch(&device, Grid::workgroups(1), &mut data, 1);
                device.record(launch).unwrap().replay().unwrap();
                assert_eq!(data.to_vec().unwrap(), [1]);
            }
            println!("it launched");
        }
    }
    thread_local!(static LOCAL: Launches = const { Launches });
    extern "C" fn handler() {
        drop(Launches);
    }
    // Destructors run newest first, so these two run after any of khal's.
    let work = |device: &Device| device.record(|| Ok(())).and_then(|_| round_trip(device));
    LOCAL.with(|_| ());
    at_exit(handler);
    let device = Device::best()?;
    *KEPT.lock().unwrap() = vec![device.clone(); 5];
    at_exit(handler);
    work(&device)?;
    at_exit(handler);
    thread::spawn(move || LOCAL.with(|_| work(&device))).join().unwrap()
}

/// Forks while another thread holds the locks of a launch, and goes on working afterwards.
fn fork() -> Result<()> {
    static IS_OVER: AtomicBool = AtomicBool::new(false);
    let device = Device::best()?;
    let listed = Device::list().len();
    let (mut data, mut other) = (device.zeros(1)?, device.zeros(1)?);
    let (recording, event) = (device.record(|| bump(&device, &mut data))?, device.event()?);
    let (busy, second) = (device.clone(), device.record(|| bump(&device, &mut other))?);
    let worker = thread::spawn(move || {
        while !IS_OVER.load(SeqCst) {
            second.replay().and_then(|()| bump(&busy, &mut other)).unwrap();
        }
    });
    for round in 0..30 {
        // SAFETY: the child's use of what it inherits is what is being tested.
        let (child, mut status) = (unsafe { libc::fork() }, 0);
        if child == 0 {
            // SAFETY: it only sets a timer.
            unsafe { libc::alarm(ALARM / 4) };
            if round % 3 == 1 {
                refused(bump(&device, &mut data), &["fork"]);
                refused(data.to_vec(), &["fork"]);
                refused(recording.replay(), &["fork"]);
                refused(event.wait(), &["fork"]);
                refused(device.zeros::<u8>(1), &["fork"]);
                refused(device.queue(1), &["fork"]);
                refused(Device::best(), &["fork"]);
                assert_eq!(Device::list().len(), listed);
            }
            if round % 3 > 0 {
                drop((data, recording, event, device));
            }
            process::exit(STATUS);
        }
        // SAFETY: it waits for this process's own child.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, STATUS << 8, "in round {round}");
        recording.replay()?;
        assert_eq!(data.to_vec()?, [round + 1]);
    }
    IS_OVER.store(true, SeqCst);
    worker.join().unwrap();
    Ok(())
}
