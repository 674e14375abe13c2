//! Barriers and subgroup operations: who comes to each, from where, and what it puts in order.

use std::cell::RefCell;
use std::rc::Rc;

use khal_core::{Scope, Semantics};

use crate::explain;
use crate::order::Mailbox;
use crate::shape::Level;
use crate::watch::{Place, Seat, Watch};

/// A call at which lanes wait for each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    SubgroupOperation,
    SubgroupBarrier,
    WorkgroupBarrier,
    Wait,
    DeviceBarrier,
}

impl Call {
    /// The lanes that it waits for.
    pub fn level(self) -> Level {
        match self {
            Self::SubgroupOperation | Self::SubgroupBarrier => Level::Subgroup,
            Self::WorkgroupBarrier | Self::Wait => Level::Workgroup,
            Self::DeviceBarrier => Level::Device,
        }
    }
}

/// One lane at a call.
#[derive(Clone, Copy)]
pub struct Stop {
    pub lane: u32,
    pub call: Call,
    pub place: Place,
    pub memory: Level,
    pub semantics: Semantics,
}

/// A barrier that a whole workgroup has passed, and the last time before it.
pub struct Passed {
    pub stop: Stop,
    pub time: u32,
}

/// What passes between the lanes at one barrier.
#[derive(Default)]
struct Mail {
    /// From the barrier's own release to its own acquire.
    direct: Mailbox,
    /// From fences before the barrier to fences after it, as through a relaxed atomic.
    relayed: Mailbox,
}

/// Where the next lane of a subgroup, a workgroup or the launch to stop finds the others.
///
/// A lane may leave one meeting and reach the next before the others have run again. So the first
/// to leave moves the door on, and each lane keeps hold of its own meeting's mail.
#[derive(Clone, Default)]
pub struct Door {
    round: u64,
    first: Option<Stop>,
    count: u32,
    mail: Option<Rc<RefCell<Mail>>>,
}

impl Door {
    fn mail(&mut self) -> Rc<RefCell<Mail>> {
        self.mail.get_or_insert_default().clone()
    }

    /// How many lanes came to `round`, if this is the first to leave it.
    fn close(&mut self, round: u64) -> Option<u32> {
        let next = || Self { round: round + 1, ..Self::default() };
        (self.round == round).then(|| std::mem::replace(self, next()).count)
    }
}

/// What a lane holds while it waits.
pub struct Ticket {
    seat: Seat,
    stop: Stop,
    /// By level, the round of each door that it went through.
    rounds: [u64; 4],
    mail: Option<Rc<RefCell<Mail>>>,
}

/// What a lane holds between `arrive` and `wait`.
pub struct Arrival {
    place: Place,
    round: u64,
    mail: Rc<RefCell<Mail>>,
}

impl Watch {
    fn door(&mut self, level: Level) -> &mut Door {
        let group = &mut self.groups[self.seat.group];
        match level {
            Level::Device => &mut self.door,
            Level::Workgroup => &mut group.door,
            _ => &mut group.subgroup_doors[self.seat.lane / self.now.shape.subgroup_lanes as usize],
        }
    }

    /// The running lane is about to wait at `call`.
    pub fn enter(
        &mut self,
        call: Call,
        memory: Scope,
        semantics: Semantics,
        place: Place,
    ) -> Ticket {
        let (now, memory, execution) = (self.now, Level::of(memory), call.level());
        let stop = Stop { lane: now.lane, call, place, memory, semantics };
        let (mut rounds, mut elsewhere) = ([0; 4], None);
        for &level in execution.and_narrower() {
            let door = self.door(level);
            (rounds[level as usize], door.count) = (door.round, door.count + 1);
            let first = *door.first.get_or_insert(stop);
            if first.call != call || !(std::ptr::eq(first.place, place) || first.place == place) {
                elsewhere.get_or_insert(first);
            }
        }
        if let Some(first) = elsewhere {
            explain::different_calls(&mut self.findings, &now.shape, [first, stop]);
        }
        self.lane().last_place = Some(place);

        let mail = match call {
            Call::SubgroupOperation | Call::Wait => None,
            _ => Some(self.door(execution).mail()),
        };
        if let Some(mail) = &mail {
            let (view, reach) = (&mut self.lane().view, memory.min(execution));
            let Mail { direct, relayed } = &mut *mail.borrow_mut();
            view.release(direct, widest(reach), semantics, &now);
            // It is a fence too, which adds nothing for the lanes that acquire at this barrier.
            let reached = if semantics.acquires() { reach as usize } else { 0 };
            view.release_fence(&memory.and_narrower()[reached..], semantics, &now);
            view.write(relayed, execution, Semantics::NONE, &now);
        }
        Ticket { seat: self.seat, stop, rounds, mail }
    }

    /// The lane that holds `ticket` has stopped waiting.
    pub fn leave(&mut self, Ticket { seat, stop, rounds, mail }: Ticket) {
        self.resume(seat);
        let (now, execution) = (self.now, stop.call.level());
        for &level in execution.and_narrower() {
            let Some(count) = self.door(level).close(rounds[level as usize]) else { continue };
            let (expected, returned) = match level {
                Level::Device => (now.shape.lanes, self.first_to_return),
                _ => (now.shape.workgroup_lanes, self.group().first_to_return),
            };
            // Subgroups go on without the lanes that have returned.
            if let Some(returned) =
                returned.filter(|_| level == execution && level > Level::Subgroup)
            {
                explain::missed(&mut self.findings, &now.shape, stop, returned, (count, expected));
            }
            if level == Level::Workgroup {
                self.group().last_barrier = Some(Passed { stop, time: now.time });
            }
        }
        let (reach, semantics) = (stop.memory.min(execution), stop.semantics);
        let mail = match stop.call {
            Call::SubgroupOperation => return,
            Call::Wait => self.take_arrival(),
            _ => mail,
        };
        let view = &mut self.groups[seat.group].lanes[seat.lane].view;
        if let Some(mail) = mail {
            let Mail { direct, relayed } = &*mail.borrow();
            view.acquire(direct, widest(reach), semantics, &now);
            view.read(relayed, execution, Semantics::NONE, &now);
        }
        view.acquire_fence(stop.memory.and_narrower(), semantics, &mut self.joins);
        self.tick();
    }

    /// The first half of a split barrier.
    pub fn arrive(&mut self, memory: Scope, semantics: Semantics, place: Place) {
        self.check_no_arrival(Some(place));
        let (now, memory, door) = (self.now, Level::of(memory), &mut self.group().split_door);
        let (round, mail, lane) = (door.round, door.mail(), self.lane());
        lane.view.release_fence(memory.and_narrower(), semantics, &now);
        lane.view.write(&mut mail.borrow_mut().relayed, Level::Workgroup, Semantics::NONE, &now);
        (lane.last_place, lane.arrival) = (Some(place), Some(Arrival { place, round, mail }));
        self.tick();
    }

    fn take_arrival(&mut self) -> Option<Rc<RefCell<Mail>>> {
        let arrival = self.lane().arrival.take()?;
        self.group().split_door.close(arrival.round);
        Some(arrival.mail)
    }

    /// The lane arrives again at `next`, or else returns.
    pub fn check_no_arrival(&mut self, next: Option<Place>) {
        if let Some(arrival) = self.lane().arrival.take() {
            explain::unpaired(&mut self.findings, &self.now, arrival.place, next);
        }
    }
}

/// All the lanes at a barrier give it one scope, so only the widest set within that matters.
fn widest(reach: Level) -> &'static [Level] {
    reach.and_narrower().last().map_or(&[], std::slice::from_ref)
}
