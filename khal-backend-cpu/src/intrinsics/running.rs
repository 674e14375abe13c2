//! The backend that this thread's kernel runs with, for functions that have no `B` to ask.

use std::cell::Cell;
use std::marker::PhantomData;

use khal_core::{Backend, Operation, Scope, Semantics};

use super::Cpu;

/// The part of a backend that free functions need. It is a trait, and not a table of pointers,
/// so that the caller's location gets through.
pub trait Running {
    /// `Barrier::control_barrier`.
    #[track_caller]
    fn control_barrier(&self, execution: Scope, memory: Scope, semantics: Semantics);

    /// `Subgroup::subgroup_reduce`.
    #[track_caller]
    fn subgroup_reduce(&self, operation: Operation, value: f32) -> f32;
}

impl<B: Backend> Running for PhantomData<B> {
    #[inline]
    fn control_barrier(&self, execution: Scope, memory: Scope, semantics: Semantics) {
        B::control_barrier(execution, memory, semantics);
    }

    #[inline]
    fn subgroup_reduce(&self, operation: Operation, value: f32) -> f32 {
        B::subgroup_reduce(operation, value)
    }
}

thread_local! {
    static RUNNING: Cell<&'static dyn Running> = const { Cell::new(&PhantomData::<Cpu>) };
}

/// The backend of the lane that this thread is running.
#[inline]
pub fn get() -> &'static dyn Running {
    RUNNING.get()
}

#[inline]
pub(crate) fn set<B: Backend>() {
    RUNNING.set(&PhantomData::<B>);
}
