//! Says which lane has overflowed its stack, and ends the process, as Rust does for a thread.
//!
//! It cannot become an error: the lane may have stopped within `malloc` or `println!`, and abandoning
//! it would leave their locks held.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::ptr;
use std::rc::Rc;

use super::stacks::VARIABLE;
use crate::intrinsics::workgroup::Workgroup;

pub use signal::SignalStack;

thread_local! {
    /// It has no destructor, so a signal handler can read it.
    static WATCHED: Cell<*const Watched> = const { Cell::new(ptr::null()) };
}

struct Watched {
    kernel: &'static str,
    mib: u32,
    /// The lowest address of each stack, where its guard page is.
    guards: RefCell<Vec<usize>>,
}

/// While this lives, a fault of this thread in one of its guard pages is reported.
pub struct Watch(Rc<Watched>);

impl Watch {
    pub fn start(kernel: &'static str, mib: u32) -> Self {
        signal::install_handler();
        let watched = Rc::new(Watched { kernel, mib, guards: RefCell::default() });
        WATCHED.set(&raw const *watched);
        Self(watched)
    }

    pub fn add(&self, guard: usize) {
        self.0.guards.borrow_mut().push(guard);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHED.set(ptr::null());
    }
}

/// Writes the message to `text`, if a fault at `address` is an overflow. It allocates nothing.
#[cfg_attr(not(any(unix, windows)), expect(dead_code))]
fn describe(address: usize, mut text: impl Write) -> Option<()> {
    /// At least the size of a guard page. Any excess lies in the stack itself, which never faults.
    const GUARD_BYTES: usize = 64 << 10;
    // SAFETY: a `Watch` clears the pointer before what it points at is freed.
    let Watched { kernel, mib, guards } = unsafe { WATCHED.get().as_ref() }?;
    guards.try_borrow().ok()?.iter().find(|&&guard| address.wrapping_sub(guard) < GUARD_BYTES)?;
    let place = |group: &Workgroup| (group.lane.get(), group.id.get());
    let (lane, workgroup) = Workgroup::is_entered().then(|| Workgroup::with(place))?;
    // A name that does not fit is cut short.
    let _ = writeln!(
        text,
        "khal: stack overflow: kernel `{kernel:.1000}` has overflowed its stack of {mib} MiB in lane \
         {lane} of workgroup {workgroup:?}\n  help: raise the size with {VARIABLE} or \
         `CpuOptions::stack_mib`, or build with optimisation, which copies arrays less"
    );
    Some(())
}

#[cfg(unix)]
mod signal {
    use std::ffi::{c_int, c_void};
    use std::io::Cursor;
    use std::sync::OnceLock;
    use std::{mem, ptr};

    use corosensei::stack::{DefaultStack, Stack};
    use khal_runtime::fork;

    /// macOS raises the second for a guard page.
    const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];

    /// What each signal did before.
    static PREVIOUS: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

    pub fn install_handler() {
        if PREVIOUS.get().is_some() {
            return;
        }
        let _no_fork = fork::postpone();
        // SAFETY: zeros are a valid action, and `handle` has the type that `SA_SIGINFO` calls for.
        PREVIOUS.get_or_init(|| unsafe {
            let (mut ours, mut previous): (libc::sigaction, _) = (mem::zeroed(), mem::zeroed());
            ours.sa_sigaction = handle as *const () as usize;
            ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            SIGNALS.map(|signal| {
                libc::sigaction(signal, &ours, &mut previous);
                previous
            })
        });
    }

    extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
        let mut text = Cursor::new([0u8; 4096]);
        // SAFETY: the system gives a valid `info`, each call is allowed in a handler, and an earlier
        // handler is called with the type that its flags give it.
        unsafe {
            if super::describe((*info).si_addr().addr(), &mut text).is_some() {
                let len = text.position() as usize;
                libc::write(libc::STDERR_FILENO, text.get_ref().as_ptr().cast(), len);
                libc::abort();
            }
            // While the handler is being installed, the fault repeats until this is known.
            let Some(previous) = PREVIOUS.get() else { return };
            let previous = &previous[usize::from(signal != SIGNALS[0])];
            match previous.sa_sigaction {
                libc::SIG_DFL | libc::SIG_IGN => {
                    libc::sigaction(signal, previous, ptr::null_mut());
                    libc::raise(signal);
                }
                handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                    type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
                    mem::transmute::<usize, Handler>(handler)(signal, info, context);
                }
                handler => mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
            }
        }
    }

    /// The stack that this thread's handlers run on. `std` gives a thread a small one, and only where
    /// the program's `main` is Rust's.
    pub struct SignalStack {
        _memory: DefaultStack,
        previous: libc::stack_t,
    }

    impl SignalStack {
        pub fn install() -> Option<Self> {
            const BYTES: usize = 256 << 10;
            let memory = DefaultStack::new(BYTES).ok()?;
            let start = ptr::with_exposed_provenance_mut(memory.base().get() - BYTES);
            let stack = libc::stack_t { ss_sp: start, ss_flags: 0, ss_size: BYTES };
            let mut previous = stack;
            // SAFETY: the memory stays mapped until `drop` has put the earlier stack back.
            let status = unsafe { libc::sigaltstack(&stack, &mut previous) };
            (status == 0).then(|| Self { _memory: memory, previous })
        }
    }

    impl Drop for SignalStack {
        fn drop(&mut self) {
            // SAFETY: whoever set that stack keeps it until the thread ends.
            unsafe { libc::sigaltstack(&self.previous, ptr::null_mut()) };
        }
    }
}

#[cfg(windows)]
mod exception {
    use std::fs::File;
    use std::io::{self, Cursor, Write};
    use std::mem::ManuallyDrop;
    use std::os::windows::io::{AsRawHandle, FromRawHandle};
    use std::sync::Once;

    /// It gets an `EXCEPTION_POINTERS`, whose first field points at a record that starts with the code.
    type Handler = extern "system" fn(*const *const u32) -> i32;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn AddVectoredExceptionHandler(is_first: u32, handler: Handler) -> *mut ();
    }

    pub fn install_handler() {
        static ONCE: Once = Once::new();
        // SAFETY: `handle` has a handler's type. It goes before `std`'s, which would blame the thread.
        ONCE.call_once(|| _ = unsafe { AddVectoredExceptionHandler(1, handle) });
    }

    extern "system" fn handle(exception: *const *const u32) -> i32 {
        const STACK_OVERFLOW: u32 = 0xC000_00FD;
        const CONTINUE_SEARCH: i32 = 0;
        // SAFETY: the system gives valid pointers.
        if unsafe { **exception } == STACK_OVERFLOW {
            report();
        }
        CONTINUE_SEARCH
    }

    /// It runs in the few pages that Windows keeps at the end of the stack that has overflowed.
    #[inline(never)]
    fn report() {
        let mut bytes = [0u8; 1536];
        let (address, mut text) = (bytes.as_ptr().addr(), Cursor::new(&mut bytes[..]));
        if super::describe(address, &mut text).is_some() {
            // The lane may have stopped within `eprintln!`, so this takes no lock.
            // SAFETY: the handle is not closed.
            let file = unsafe { File::from_raw_handle(io::stderr().as_raw_handle()) };
            _ = ManuallyDrop::new(file).write_all(&text.get_ref()[..text.position() as usize]);
            std::process::abort();
        }
    }
}

#[cfg(not(unix))]
mod signal {
    #[cfg(windows)]
    pub use super::exception::install_handler;

    #[cfg(not(windows))]
    pub fn install_handler() {}

    pub struct SignalStack;

    impl SignalStack {
        pub fn install() -> Option<Self> {
            None
        }
    }
}
