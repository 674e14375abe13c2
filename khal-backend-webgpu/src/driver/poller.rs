//! The thread that waits for a device in place of a task.
//!
//! Outside a browser, wgpu calls its callbacks only while something polls the device.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::thread;

use futures_channel::oneshot;
use khal_runtime::Result;

use super::device::Device;
use super::error::failed;

/// Its thread starts on first use, and ends when this is dropped.
#[derive(Default)]
pub struct Poller(Option<Sender<oneshot::Sender<Result<()>>>>);

impl Poller {
    /// [`Device::wait`], as a future. In a browser it is ready at once, since callbacks need no help.
    pub fn wait(
        &mut self,
        device: &Arc<Device>,
    ) -> Result<impl Future<Output = Result<()>> + use<>> {
        let (reply, outcome) = oneshot::channel();
        if !cfg!(target_family = "wasm") {
            let requests = match &mut self.0 {
                Some(requests) => requests,
                none => none.insert(start(Arc::downgrade(device))?),
            };
            requests.send(reply).map_err(|error| failed("wait for the device", error))?;
        }
        Ok(async { outcome.await.unwrap_or(Ok(())) })
    }
}

fn start(device: Weak<Device>) -> Result<Sender<oneshot::Sender<Result<()>>>> {
    let (sender, requests) = mpsc::channel::<oneshot::Sender<_>>();
    let serve = move || {
        for reply in requests {
            // The device is released before the reply, so that the task is the one that closes it.
            let outcome = device.upgrade().map_or(Ok(()), |device| device.wait());
            let _ = reply.send(outcome);
        }
    };
    let thread = thread::Builder::new().name("khal wait".to_owned()).spawn(serve);
    thread.map(|_| sender).map_err(|error| failed("start a thread to wait on", error))
}
