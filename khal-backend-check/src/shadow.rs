//! For each byte of a piece of memory, the accesses that a later one could race with.

use std::panic::Location;

use crate::clock::Clock;
use crate::order::Now;
use crate::shape::Level;

/// What an access does.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write,
    /// An atomic that reads and writes.
    Update,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub effect: Effect,
    /// The lanes towards which it is atomic. A plain access has only its own.
    pub scope: Level,
    /// The size in bytes of an atomic, and zero for a plain access.
    pub atomic_size: u8,
}

impl Mode {
    pub const fn plain(effect: Effect) -> Self {
        Self { effect, scope: Level::Invocation, atomic_size: 0 }
    }

    pub fn is_atomic(self) -> bool {
        self.atomic_size != 0
    }

    /// The level within which accesses of two modes need no order.
    fn harmless_within(self, other: Self) -> Level {
        match (self.effect, other.effect) {
            (Effect::Read, Effect::Read) => Level::Device,
            _ if self.atomic_size == other.atomic_size => self.scope.min(other.scope),
            _ => Level::Invocation,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub place: &'static Location<'static>,
    pub lane: u32,
    pub time: u32,
    pub mode: Mode,
}

/// What is wrong with an access, and the offset of the first byte that it is wrong for.
#[derive(Default)]
pub struct Verdict {
    pub races_with: Option<(Access, usize)>,
    pub unwritten: Option<usize>,
}

#[derive(Clone, Default)]
struct Cell {
    /// The last plain write. Whatever came before was checked against it, and is forgotten.
    write: Option<Access>,
    /// The accesses since then, in a list for each mode: an access skips whole lists that cannot
    /// conflict with it, so that a counter which every lane updates takes constant time.
    since: Vec<Vec<Access>>,
}

/// An access that is being checked.
pub struct Visit<'a> {
    pub access: Access,
    pub known: &'a Clock,
    pub now: &'a Now,
}

impl Visit<'_> {
    fn follows(&self, earlier: &Access) -> bool {
        earlier.lane == self.access.lane
            || earlier.time <= self.known.get(earlier.lane, self.now.height)
    }

    fn shares(&self, level: Level, earlier: &Access) -> bool {
        self.now.shape.holds(level, earlier.lane, self.access.lane)
    }
}

impl Cell {
    fn is_written(&self) -> bool {
        self.write.is_some() || self.since.iter().any(|list| list[0].mode.effect != Effect::Read)
    }

    fn rival(&self, visit: &Visit) -> Option<Access> {
        if let Some(write) = &self.write
            && !visit.follows(write)
        {
            return Some(*write);
        }
        for list in &self.since {
            let harmless = visit.access.mode.harmless_within(list[0].mode);
            if harmless == Level::Device {
                continue;
            }
            for earlier in list {
                if !visit.follows(earlier) && !visit.shares(harmless, earlier) {
                    return Some(*earlier);
                }
            }
        }
        None
    }

    fn record(&mut self, visit: &Visit) {
        let access = visit.access;
        if access.mode == Mode::plain(Effect::Write) {
            self.write = Some(access);
            return self.since.clear();
        }
        let Some(list) = self.since.iter_mut().find(|list| list[0].mode == access.mode) else {
            self.since.reserve_exact(1);
            return self.since.push(vec![access]);
        };
        list.pop_if(|last| last.lane == access.lane);
        if list.len() == list.capacity() && list.len() >= 16 {
            // Whatever races with an access that this one follows and stands for, races with this.
            let stands_for =
                if access.mode.is_atomic() { access.mode.scope } else { Level::Device };
            list.retain(|earlier| !(visit.follows(earlier) && visit.shares(stands_for, earlier)));
            list.reserve(list.len());
        }
        list.push(access);
    }
}

const PAGE: usize = 1024;
const WORD: usize = 4;

/// Pages of cells. A page is empty until it is touched, and has a cell for each word until an
/// access to part of a word gives it one for each byte.
pub struct Shadow {
    pages: Vec<Vec<Cell>>,
    /// Bytes between the last word boundary and the start of the memory.
    skew: usize,
}

impl Shadow {
    pub fn new(start: usize) -> Self {
        Self { pages: Vec::new(), skew: start % WORD }
    }

    /// Checks an access to `size` bytes at `offset`, and records it.
    pub fn visit(&mut self, offset: usize, size: usize, visit: &Visit) -> Verdict {
        let (mut at, end) = (offset + self.skew, offset + self.skew + size);
        if self.pages.len() * PAGE < end {
            self.pages.resize_with(end.div_ceil(PAGE), Vec::new);
        }
        let (whole_words, mut verdict) = ((at | end) & (WORD - 1) == 0, Verdict::default());
        while at < end {
            let page = &mut self.pages[at / PAGE];
            if page.is_empty() {
                page.resize_with(PAGE / WORD, Cell::default);
            }
            if !whole_words && page.len() < PAGE {
                *page = page.drain(..).flat_map(|cell| std::iter::repeat_n(cell, WORD)).collect();
            }
            let step = PAGE / page.len();
            let cell = &mut page[at % PAGE / step];
            if let (None, Some(rival)) = (&verdict.races_with, cell.rival(visit)) {
                verdict.races_with = Some((rival, at - self.skew));
            }
            if !cell.is_written() && verdict.unwritten.is_none() {
                verdict.unwritten = Some(at - self.skew);
            }
            cell.record(visit);
            at += step;
        }
        verdict
    }
}
