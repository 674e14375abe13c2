//! What the next wait has to report.
//!
//! Faults, and a browser's errors, arrive as futures. The device keeps those, so a wait that is
//! dropped loses nothing.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use khal_runtime::{Error, Result};

use super::error::{Failure, Verdict, failed};
use super::lock;

#[derive(Default)]
pub struct Outcomes {
    /// Oldest first. Each adds to some [`Errors`] when it completes.
    pending: Mutex<VecDeque<Shared<BoxFuture<'static, ()>>>>,
    /// Those of no queue in particular.
    errors: Errors,
    pub loss: Loss,
}

/// Errors that no wait has reported yet.
pub type Errors = Arc<Mutex<Vec<Error>>>;

impl Outcomes {
    pub fn new(loss: Loss) -> Self {
        Self { loss, ..Self::default() }
    }

    /// Has every later wait cover `outcome`, whose error goes to the `errors` of a queue or to any.
    pub fn push(
        &self,
        errors: Option<&Errors>,
        outcome: impl Future<Output = Result<()>> + Send + 'static,
    ) {
        let (mut pending, errors) = (lock(&self.pending), errors.unwrap_or(&self.errors).clone());
        // A program that only draws its results never waits, so completed outcomes are dropped here.
        while pending.pop_front_if(|oldest| oldest.clone().now_or_never().is_some()).is_some() {}
        let note = move |outcome: Result<()>| lock(&errors).extend(outcome.err());
        pending.push_back(outcome.map(note).boxed().shared());
    }

    /// Returns the failure of `verdict` if that is known already, and otherwise leaves it for a wait.
    pub fn settle(
        &self,
        verdict: Verdict,
        explain: impl FnOnce(Failure) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let mut outcome = verdict.map(|failure| failure.map_or(Ok(()), explain));
        (&mut outcome).now_or_never().unwrap_or_else(|| {
            self.push(None, outcome);
            Ok(())
        })
    }

    /// Completes once all the outcomes so far have, in order.
    pub fn completion(&self) -> impl Future<Output = ()> + use<> {
        let pending = lock(&self.pending).clone();
        async {
            for outcome in pending {
                outcome.await;
            }
        }
    }

    /// What a wait reports on the queue that has `errors`. Only a loss is reported more than once.
    pub fn take(&self, errors: &Errors) -> Result<()> {
        let errors = [&self.errors, errors].map(|errors| std::mem::take(&mut *lock(errors)));
        Error::combine(errors.into_iter().flatten().map(Err).chain([self.loss.check()]))
    }
}

/// Why the device has dropped work, if it has. Its buffers may then hold invalid values, so every
/// later call fails.
#[derive(Clone, Default)]
pub struct Loss(Arc<OnceLock<String>>);

impl Loss {
    pub fn note(&self, cause: impl ToString) {
        self.0.get_or_init(|| cause.to_string());
    }

    pub fn check(&self) -> Result<()> {
        let Some(cause) = self.0.get() else { return Ok(()) };
        Err(failed(
            "run its work",
            format!("the device is lost, and must be opened again: {cause}"),
        ))
    }
}
