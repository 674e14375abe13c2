//! Waits that do not block the calling thread, under any executor.
//!
//! A driver that cannot block, as in a browser, returns futures of its own. For any other, a thread
//! waits for an event, and the blocking call follows when it has nothing left to wait for.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::{Context, Error, Result, lock, recording};

/// What the waiting thread and the task share.
#[derive(Default)]
struct Signal {
    is_done: bool,
    waker: Option<Waker>,
}

impl Context {
    /// [`synchronize`](Self::synchronize), as a future. If that is dropped, the next wait reports
    /// any panic.
    ///
    /// Work that joins the queue while the future is pending can block it at its last poll, so give
    /// each task its own [queue](Self::queue).
    pub async fn synchronize_async(&self) -> Result<()> {
        recording::refuse(self, "wait for the device")?;
        let queue = self.own_queue();
        match if queue.has_sources() { None } else { self.driver().synchronize_later()? } {
            Some(pending) => queue.after_deferred(pending.await),
            None => {
                self.reach_end().await?;
                self.synchronize()
            }
        }
    }

    /// Completes when the work queued so far has finished. Its panics are left for `synchronize`.
    pub(crate) async fn reach_end(&self) -> Result<()> {
        let (event, signal) = (self.event()?, Arc::<Mutex<Signal>>::default());
        let shared = signal.clone();
        let wait = move || {
            // This drops the event, so that once the task has gone on, the thread cannot be the one
            // that closes the device.
            event.wait_and_defer_error();
            lock(&shared).is_done = true;
            let waker = lock(&shared).waker.take();
            waker.into_iter().for_each(Waker::wake);
        };
        std::thread::Builder::new().name("khal wait".to_owned()).spawn(wait).map_err(|error| {
            let (backend, cause) = (self.info().backend, error.to_string());
            Error::Driver { backend, action: "start a thread to wait on", cause }
        })?;
        poll_fn(|task| {
            let mut signal = lock(&signal);
            signal.waker = Some(task.waker().clone());
            if signal.is_done { Poll::Ready(Ok(())) } else { Poll::Pending }
        })
        .await
    }
}
