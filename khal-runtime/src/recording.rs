//! Sequences of work that are checked once and run many times.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::allocation::{Access, Allocation};
use crate::binding::Bindings;
use crate::{Binding, Command, Context, Error, Handle, Launch, Result};

/// Launches, copies and fills to run again and again, from [`Context::record`].
///
/// It keeps the memory of their buffers alive. Each replay sees what the buffers hold by then, and
/// the values and direct grids that were recorded.
pub struct Recording {
    /// It comes first, so that it is dropped while its memory is alive.
    parts: Vec<Part>,
    /// Each allocation, and whether it is written.
    uses: Vec<(Arc<Allocation>, bool)>,
    context: Context,
}

enum Part {
    /// With the steps that it was made from, which a profile times one by one.
    Sequence(Handle, Vec<Step>),
    Step(Box<Step>),
}

/// A command that owns its arguments.
#[derive(Clone)]
struct Step {
    command: Command<'static>,
    arguments: Vec<u8>,
    buffers: Vec<Binding>,
}

struct Draft {
    steps: Vec<Step>,
    uses: HashMap<*const Allocation, (Arc<Allocation>, bool)>,
    context: Context,
}

// Neither has a destructor, so they still work while the thread's other destructors run.
thread_local! {
    static DRAFT: ManuallyDrop<RefCell<Option<Draft>>> =
        const { ManuallyDrop::new(RefCell::new(None)) };
    /// The device of the draft, or zero.
    static DEVICE: Cell<usize> = const { Cell::new(0) };
}

/// Ends this thread's recording, after an error or a panic too.
struct Stop;

impl Drop for Stop {
    fn drop(&mut self) {
        DEVICE.set(0);
        DRAFT.with(|draft| draft.take());
    }
}

impl Context {
    /// Records, and does not run, the launches, copies, fills and writes that `work` asks of this
    /// device on this thread. A buffer that it makes is set to its first contents by every replay.
    ///
    /// It is an error for `work` to read a buffer, to wait, or to launch on another queue.
    pub fn record(&self, work: impl FnOnce() -> Result<()>) -> Result<Recording> {
        self.check_process()?;
        if DEVICE.get() != 0 {
            return Err(refusal("start another recording"));
        }
        let (steps, uses) = Default::default();
        DRAFT.with(|draft| draft.replace(Some(Draft { steps, uses, context: self.clone() })));
        DEVICE.set(self.opening_id());
        let stop = Stop;
        work()?;
        let Draft { steps, uses, context } =
            DRAFT.with(|draft| draft.take()).expect("only `Stop` takes it");
        drop(stop);

        let (driver, mut parts) = (self.driver(), Vec::new());
        let on_device = |step: &Step| !step.command.needs_host(driver);
        for run in steps.chunk_by(|a, b| on_device(a) && on_device(b)) {
            let commands: Vec<_> = run.iter().map(Step::command).collect();
            // SAFETY: each command was safe to queue, and the recording keeps its memory alive.
            let sequence = on_device(&run[0]).then(|| unsafe { driver.record(&commands) });
            match sequence.transpose()?.flatten() {
                Some(sequence) => parts.push(Part::Sequence(sequence, run.to_vec())),
                None => parts.extend(run.iter().map(|step| Part::Step(step.clone().into()))),
            }
        }
        Ok(Recording { parts, uses: uses.into_values().collect(), context })
    }
}

impl Recording {
    /// Queues the work once more, in the queue that recorded it. A kernel's panic is an error of
    /// the next call that waits, as after a launch.
    pub fn replay(&self) -> Result<()> {
        refuse(&self.context, "replay")?;
        // With no borrow of the buffers, only this keeps other threads off them.
        let _guard = self.context.shared.replays.exclusive()?;
        let accesses = self.uses.iter().map(|(allocation, writes)| allocation.access(*writes));
        self.context.in_order(accesses, |driver| {
            // SAFETY: the parts are this driver's, and their memory is alive.
            self.parts.iter().try_for_each(|part| unsafe {
                let queue = |step: &Step| step.command().queue(&self.context);
                match part {
                    Part::Sequence(_, steps) if self.context.shared.profilers.is_on() => {
                        steps.iter().try_for_each(queue)
                    }
                    Part::Sequence(sequence, _) => driver.replay(sequence),
                    Part::Step(step) => queue(step),
                }
            })
        })
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a recording for queue {} of {:?}", self.context.number, self.context)
    }
}

impl Step {
    fn new(command: &Command<'_>) -> Self {
        let (mut arguments, mut buffers) = Default::default();
        let command = match *command {
            Command::Launch(launch) => {
                (arguments, buffers) = (launch.arguments.to_vec(), launch.buffers().collect());
                Command::Launch(Launch {
                    arguments: &[],
                    bindings: Bindings::Recorded(&[]),
                    ..launch
                })
            }
            Command::Copy { from, to, bytes } => Command::Copy { from, to, bytes },
            Command::Fill { address, bytes, word } => Command::Fill { address, bytes, word },
        };
        Self { command, arguments, buffers }
    }

    fn command(&self) -> Command<'_> {
        let (arguments, bindings) = (&self.arguments, Bindings::Recorded(&self.buffers));
        match self.command {
            Command::Launch(launch) => Command::Launch(Launch { arguments, bindings, ..launch }),
            other => other,
        }
    }
}

/// Whether this thread is recording the work of that device.
#[inline]
pub fn is_active(context: &Context) -> bool {
    DEVICE.get() == context.opening_id()
}

/// The check before an `action` that goes straight to the driver.
pub fn refuse(context: &Context, action: &str) -> Result<()> {
    if is_active(context) { Err(refusal(action)) } else { refuse_capture(context, action) }
}

/// The check before an `action` that khal can record, and that the program's own graph cannot.
pub fn refuse_capture(context: &Context, action: &str) -> Result<()> {
    context.check_process()?;
    if context.driver().is_captured() {
        let why = format!("cannot {action} while the stream is being captured in a CUDA graph");
        return Err(Error::Invalid(why));
    }
    Ok(())
}

fn refusal(action: &str) -> Error {
    Error::Invalid(format!("cannot {action} while recording, since nothing runs until a replay"))
}

#[cold]
pub fn add<'a>(
    context: &Context,
    command: &Command<'_>,
    accesses: impl Iterator<Item = Access<'a>>,
) -> Result<()> {
    DRAFT.with(|draft| {
        let mut draft = draft.borrow_mut();
        let draft = draft.as_mut().expect("this thread is recording");
        let (own, other) = (draft.context.number, context.number);
        if let Command::Launch(Launch { kernel, .. }) = command
            && own != other
        {
            let name = kernel.name;
            let why =
                format!("cannot launch `{name}` on queue {other} while recording for queue {own}");
            return Err(Error::Invalid(why));
        }
        for Access { allocation, writes } in accesses {
            if !context.is_same_opening(&allocation.home) {
                let why = "cannot record a use of a buffer that another `Device` made; record on a clone of that one";
                return Err(Error::Invalid(why.to_owned()));
            }
            if allocation.is_pinned {
                let why = "cannot record a use of a pinned buffer, which the host may hold during a replay";
                return Err(Error::Invalid(why.to_owned()));
            }
            // A concurrent call may not see this flag. But then both calls hold shared borrows of the
            // buffer, so both only read it.
            allocation.is_recorded.store(true, Relaxed);
            let entry = draft.uses.entry(Arc::as_ptr(allocation));
            entry.or_insert_with(|| (allocation.clone(), false)).1 |= writes;
        }
        draft.steps.push(Step::new(command));
        Ok(())
    })
}
