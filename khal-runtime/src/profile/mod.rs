//! Times each launch on the device's clock, with no wait between launches.
//!
//! A launch is queued between two readings of the clock, which have their values once its queue has
//! been waited for. Each wait adds those launches to every profile that was running when they were
//! queued.

mod environment;
mod report;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

pub use report::{KernelTime, Profile};

use crate::fork::ShortMutex;
use crate::{Context, DeviceInfo, Driver, Handle, KernelInfo, Launch, MAX_QUEUES};
use crate::{Result, recording};

/// A queue with this many launches to collect is waited for, since each holds two of the driver's objects.
const MAX_PENDING: usize = 100_000;

/// A device's running profiles.
pub struct Profilers {
    running: ShortMutex<Vec<Arc<Profiler>>>,
    /// Whether there are any. It is all that a launch reads otherwise.
    is_on: AtomicBool,
}

struct Profiler {
    began: Instant,
    origins: ShortMutex<[Option<Origin>; MAX_QUEUES]>,
    profile: Arc<ShortMutex<Profile>>,
}

/// A reading of a queue's clock, and how long after the profile began it was taken.
type Origin = Arc<(Handle, Duration)>;

/// A launch whose readings may not have their values yet.
pub struct Timed {
    kernel: KernelInfo,
    is_specialized: bool,
    readings: [Handle; 2],
    profilers: Vec<Arc<Profiler>>,
    collected: Once,
}

impl Profilers {
    /// It has one if `KHAL_PROFILE` asks for that.
    pub fn new(info: &DeviceInfo) -> Self {
        let all = Self { running: ShortMutex::default(), is_on: AtomicBool::new(false) };
        if environment::is_set() {
            environment::report_at_exit(&all.start(info).profile);
        }
        all
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    fn start(&self, info: &DeviceInfo) -> Arc<Profiler> {
        let profile = Arc::new(ShortMutex::new(Profile::new(info.to_string())));
        let profiler =
            Arc::new(Profiler { began: Instant::now(), origins: Default::default(), profile });
        let mut running = self.running.lock();
        running.push(profiler.clone());
        self.is_on.store(true, Relaxed);
        profiler
    }

    /// Reports the profile of `KHAL_PROFILE`, which is the only one that can outlive its device.
    pub fn close(&self) {
        let running = std::mem::take(&mut *self.running.lock());
        running.iter().for_each(|profiler| environment::report(&profiler.profile));
    }
}

/// Ends a profile, after an error or a panic too.
struct Stop<'a>(&'a Profilers, Arc<Profiler>);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        let mut running = self.0.running.lock();
        running.retain(|other| !Arc::ptr_eq(other, &self.1));
        self.0.is_on.store(!running.is_empty(), Relaxed);
    }
}

impl Profiler {
    /// Relates the clock of a queue to the host's, once. That takes an idle queue.
    fn calibrate(&self, queue: usize, driver: &dyn Driver) -> Result<()> {
        if self.origins.lock()[queue].is_none() {
            driver.wait_until(&driver.mark()?)?;
            let (reading, _) = (driver.timestamp()?, driver.mark()?);
            let origin = Arc::new((reading, self.began.elapsed()));
            self.origins.lock()[queue].get_or_insert_with(|| origin.clone());
        }
        Ok(())
    }
}

impl Timed {
    /// Adds the launch to its profiles, once `driver` has been waited for. Only the first call does so.
    pub fn collect(&self, queue: usize, driver: &dyn Driver) -> Result<()> {
        let mut outcome = Ok(());
        self.collected.call_once(|| outcome = self.add_to_profiles(queue, driver));
        outcome
    }

    pub fn is_collected(&self) -> bool {
        self.collected.is_completed()
    }

    fn add_to_profiles(&self, queue: usize, driver: &dyn Driver) -> Result<()> {
        let [start, end] = &self.readings;
        let time = driver.elapsed(start, end)?;
        for profiler in &self.profilers {
            let origin = profiler.origins.lock()[queue].clone().expect("it was calibrated");
            let start = origin.1 + driver.elapsed(&origin.0, start)?;
            profiler.profile.lock().add(&self.kernel, self.is_specialized, queue, start, time);
        }
        Ok(())
    }
}

impl Context {
    /// Runs `work`, waits for the device, and tells how long each kernel took on the device's clock.
    ///
    /// It covers every launch on the device meanwhile, from any thread and on any queue. A
    /// [replay](crate::Recording::replay) queues its launches one by one, so that each is timed.
    /// Panics are reported as by [`synchronize`](Self::synchronize), and other queues keep theirs.
    pub fn profile(&self, work: impl FnOnce() -> Result<()>) -> Result<Profile> {
        recording::refuse(self, "start a profile")?;
        if !crate::CAN_BLOCK {
            let why = "a profile waits for the device, and nothing can wait in a browser";
            return Err(crate::Error::Invalid(why.to_owned()));
        }
        let stop = Stop(&self.shared.profilers, self.shared.profilers.start(self.info()));
        let profiler = stop.1.clone();
        work()?;
        drop(stop);
        let used = profiler.origins.lock().each_ref().map(Option::is_some);
        let others = (0..MAX_QUEUES).filter(|&number| used[number] && number != self.number);
        others.for_each(|number| self.queue_at(number).collect_launches(number));
        self.synchronize()?;
        Ok(profiler.profile.lock().clone())
    }

    /// Queues `launch` between two readings of the clock.
    ///
    /// # Safety
    /// As for [`Driver::launch`].
    #[cold]
    pub(crate) unsafe fn launch_timed(&self, launch: &Launch<'_>) -> Result<()> {
        let (queue, profilers) = (self.own_queue(), self.shared.profilers.running.lock().clone());
        profilers.iter().try_for_each(|it| it.calibrate(self.number, &*queue.driver))?;
        // SAFETY: the caller's promise.
        let readings = unsafe { queue.driver.launch_timed(launch)? };
        let is_specialized = launch.program.is_some_and(|it| it.1.precondition.is_some());
        let timed = Timed {
            kernel: launch.kernel,
            is_specialized,
            readings,
            profilers,
            collected: Once::new(),
        };
        queue.timed.lock().push(Arc::new(timed));
        if queue.timed.lock().len() >= MAX_PENDING {
            queue.collect_launches(self.number);
        }
        Ok(())
    }
}
