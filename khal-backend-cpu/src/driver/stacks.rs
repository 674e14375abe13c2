//! Stacks for fibers. They are costly to map, so all launches share one pool.

use std::sync::Mutex;

use corosensei::stack::DefaultStack;
use khal_runtime::Result;

use super::{failed, lock};

/// The address space of one lane's stack. Only what a lane touches takes memory.
const STACK_BYTES: usize = 1 << 20;

/// The most stacks that one launch uses. Each takes two memory mappings, and Linux gives a process
/// about 65,000.
pub const MAX_STACKS: usize = 16_384;

static POOL: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// The stacks that one thread has to hand.
#[derive(Default)]
pub struct Stacks(Vec<DefaultStack>);

impl Stacks {
    pub fn take(&mut self) -> Result<DefaultStack> {
        match self.0.pop().or_else(|| lock(&POOL).pop()) {
            Some(stack) => Ok(stack),
            None => DefaultStack::new(STACK_BYTES).map_err(|error| failed("map a stack", error)),
        }
    }

    pub fn put(&mut self, stack: DefaultStack) {
        self.0.push(stack);
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut pool = lock(&POOL);
        pool.append(&mut self.0);
        pool.truncate(MAX_STACKS);
    }
}
