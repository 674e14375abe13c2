//! Happens-before: what a lane knows to have happened, and how releases and acquires pass that on.
//!
//! Buffers and workgroup memory have separate clocks, since semantics can name one without the
//! other. Barriers and atomics both pass clocks through a [`Mailbox`].

use std::collections::BTreeMap;

use khal_core::Semantics;

use crate::clock::{Clock, Height};
use crate::shape::{Level, Shape};

/// A kind of memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Buffer,
    Workgroup,
}

impl Space {
    pub fn covered_by(semantics: Semantics) -> &'static [Self] {
        match (semantics.covers_buffers(), semantics.covers_workgroup_memory()) {
            (true, true) => &[Self::Buffer, Self::Workgroup],
            (true, false) => &[Self::Buffer],
            (false, _) => &[Self::Workgroup],
        }
    }
}

/// A lane at one moment.
#[derive(Clone, Copy)]
pub struct Now {
    pub lane: u32,
    pub time: u32,
    pub shape: Shape,
    pub height: Height,
}

/// What has been released at one barrier, or to the readers of one atomic value.
///
/// A release posts to each set around its lane that its scope holds, and an acquire collects from
/// each that its own does. So the two meet only if each scope holds the other's lane.
#[derive(Default)]
pub struct Mailbox(BTreeMap<u64, [Slot; 2]>);

#[derive(Default)]
struct Slot {
    all: Clock,
    /// The last clock that was posted. Most lanes have that very one, and need no join.
    last: Clock,
}

fn key(level: Level, now: &Now) -> u64 {
    u64::from(now.shape.first(level, now.lane)) << 2 | level as u64
}

impl Slot {
    fn post(&mut self, known: &Clock, time: u32, now: &Now) {
        if !self.last.is(known) {
            self.all.join(known);
            self.last = known.clone();
        }
        self.all.raise(now.lane, time, now.height);
    }

    fn collect(&self, known: &mut Clock) {
        if known.is(&self.last) { *known = self.all.clone() } else { known.join(&self.all) }
    }
}

/// One lane's view of the order.
#[derive(Default)]
pub struct View {
    known: [Clock; 2],
    /// Most lanes never have any.
    fences: Option<Box<Fences>>,
}

/// Each is indexed by level, and then by space.
#[derive(Default)]
struct Fences {
    /// What was known at the last release fence, and its time. Any later atomic write releases it.
    released: [[Option<(Clock, u32)>; 2]; 4],
    /// What atomic reads have found, for a later acquire fence.
    found: [[Clock; 2]; 4],
}

/// By level and space, the last join of an acquire fence: its two clocks, and its result. The next
/// lane of a subgroup mostly has the same two.
#[derive(Default)]
pub struct Joins([[[Clock; 3]; 2]; 4]);

impl View {
    pub fn known(&self, space: Space) -> &Clock {
        &self.known[space as usize]
    }

    pub fn release(&self, to: &mut Mailbox, levels: &[Level], semantics: Semantics, now: &Now) {
        if !semantics.releases() {
            return;
        }
        for &level in levels {
            let slots = to.0.entry(key(level, now)).or_default();
            for &space in Space::covered_by(semantics) {
                slots[space as usize].post(&self.known[space as usize], now.time, now);
            }
        }
    }

    pub fn acquire(&mut self, from: &Mailbox, levels: &[Level], semantics: Semantics, now: &Now) {
        if !semantics.acquires() {
            return;
        }
        for &level in levels {
            let Some(slots) = from.0.get(&key(level, now)) else { continue };
            for &space in Space::covered_by(semantics) {
                slots[space as usize].collect(&mut self.known[space as usize]);
            }
        }
    }

    pub fn release_fence(&mut self, levels: &[Level], semantics: Semantics, now: &Now) {
        if !semantics.releases() {
            return;
        }
        for &level in levels {
            let released = &mut self.fences.get_or_insert_default().released[level as usize];
            for &space in Space::covered_by(semantics) {
                released[space as usize] = Some((self.known[space as usize].clone(), now.time));
            }
        }
    }

    pub fn acquire_fence(&mut self, levels: &[Level], semantics: Semantics, joins: &mut Joins) {
        let Some(fences) = self.fences.as_mut().filter(|_| semantics.acquires()) else { return };
        for &level in levels {
            for &space in Space::covered_by(semantics) {
                let found = std::mem::take(&mut fences.found[level as usize][space as usize]);
                let known = &mut self.known[space as usize];
                let [before, added, after] = &mut joins.0[level as usize][space as usize];
                if !before.is(known) || !added.is(&found) {
                    (*before, *after, *added) = (known.clone(), known.clone(), found);
                    after.join(added);
                }
                *known = after.clone();
            }
        }
    }

    /// An atomic read of a value whose releases are `from`.
    pub fn read(&mut self, from: &Mailbox, scope: Level, semantics: Semantics, now: &Now) {
        if semantics.acquires() {
            return self.acquire(from, scope.and_narrower(), semantics, now);
        }
        for &level in scope.and_narrower() {
            let Some(slots) = from.0.get(&key(level, now)) else { continue };
            let found = &mut self.fences.get_or_insert_default().found[level as usize];
            slots.iter().zip(found).for_each(|(slot, found)| slot.collect(found));
        }
    }

    /// Whether an atomic write with `semantics` can have anything to release.
    pub fn has_release(&self, semantics: Semantics) -> bool {
        semantics.releases() || self.fences.is_some()
    }

    /// An atomic write of a value whose releases are `to`.
    pub fn write(&self, to: &mut Mailbox, scope: Level, semantics: Semantics, now: &Now) {
        if semantics.releases() {
            return self.release(to, scope.and_narrower(), semantics, now);
        }
        let Some(fences) = &self.fences else { return };
        for &level in scope.and_narrower() {
            for (space, released) in fences.released[level as usize].iter().enumerate() {
                if let Some((known, time)) = released {
                    to.0.entry(key(level, now)).or_default()[space].post(known, *time, now);
                }
            }
        }
    }
}
