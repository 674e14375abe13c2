//! An open device.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;

use crate::manifest::Shader;
use crate::{Buffer, DeviceInfo, Driver, Error, Program, Result, Timer};

/// An open device: its memory and its queue. Clones are the same device.
///
/// Work runs in the order that it was asked for. Launches, fills and copies return at once, and a
/// read or [`synchronize`](Self::synchronize) waits for them.
#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    driver: Box<dyn Driver>,
    state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    pub programs: HashMap<TypeId, (Program, &'static Shader)>,
    pub opted_in: Vec<String>,
}

impl Context {
    /// The device that `driver` has opened.
    pub fn new(driver: impl Driver) -> Self {
        Self(Arc::new(Shared { driver: Box::new(driver), state: Mutex::default() }))
    }

    /// What the device is, and its limits.
    pub fn info(&self) -> &DeviceInfo {
        self.0.driver.info()
    }

    /// A buffer with a copy of `data`.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, data.len())?;
        buffer.write(data)?;
        Ok(buffer)
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, len)?;
        buffer.clear()?;
        Ok(buffer)
    }

    /// Waits for all work so far, and returns the error of any kernel that panicked since the last
    /// wait.
    pub fn synchronize(&self) -> Result<()> {
        self.driver().synchronize()
    }

    /// Starts to time the work that follows, on the device's own clock.
    pub fn start_timer(&self) -> Result<Timer<'_>> {
        Timer::start(self)
    }

    /// Lets kernels use one of the device's [`opt_in_features`](DeviceInfo::opt_in_features).
    /// It does nothing for any other feature, so a program can call it on every device.
    pub fn opt_in(&self, feature: &str) {
        let offered = self.info().opt_in_features.iter().any(|offered| offered == feature);
        let opted_in = &mut self.state().opted_in;
        if offered && !opted_in.iter().any(|known| known == feature) {
            opted_in.push(feature.to_owned());
        }
    }

    /// The driver, if it is a `D`.
    pub fn downcast_driver<D: Driver>(&self) -> Option<&D> {
        (self.driver() as &dyn Any).downcast_ref()
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(crate) fn check_owns(&self, owner: &Self, what: impl FnOnce() -> String) -> Result<()> {
        if Arc::ptr_eq(&self.0, &owner.0) {
            return Ok(());
        }
        let (owner, device) = (owner.info().to_string(), self.info().to_string());
        Err(Error::ForeignBuffer { what: what(), owner, device })
    }

    #[inline]
    pub(crate) fn check_limit(
        &self,
        requested: u128,
        limit: u64,
        what: impl FnOnce() -> String,
    ) -> Result<()> {
        if requested <= limit.into() {
            return Ok(());
        }
        Err(Error::Limit { what: what(), requested, limit, device: self.info().to_string() })
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.info(), f)
    }
}
