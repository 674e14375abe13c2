//! The state of the launch that is being checked.
//!
//! All its lanes take turns on one thread, which makes every run the same.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::ptr;

use khal_backend_cpu::Cpu;
use khal_core::{Geometry, Memory};
use khal_runtime::Launch;

use crate::clock::Height;
use crate::meetings::{Arrival, Door, Passed};
use crate::order::{Joins, Now, Space, View};
use crate::region::{Extent, Region};
use crate::report::Findings;
use crate::shape::Shape;

pub type Place = &'static Location<'static>;

pub struct Watch {
    /// The lane that is running. Time is the launch's: it starts at one, and moves at each release.
    pub now: Now,
    /// The index in `groups` of the running lane's workgroup, and the lane's own index there.
    pub seat: Seat,
    /// The workgroups that have started and not finished. There are several only if they wait for
    /// each other.
    pub groups: Vec<Group>,
    pub buffers: Vec<Region>,
    launch_sized: Vec<Extent>,
    pub door: Door,
    pub first_to_return: Option<Returned>,
    pub joins: Joins,
    pub findings: Findings,
}

#[derive(Clone, Copy, Default)]
pub struct Seat {
    pub group: usize,
    pub lane: usize,
}

pub struct Group {
    first_lane: u32,
    unfinished: u32,
    pub lanes: Vec<Lane>,
    pub memory: Vec<Region>,
    pub door: Door,
    pub split_door: Door,
    pub subgroup_doors: Vec<Door>,
    pub last_barrier: Option<Passed>,
    pub first_to_return: Option<Returned>,
}

#[derive(Default)]
pub struct Lane {
    pub view: View,
    /// The last thing that it was seen to do. A return has no place of its own.
    pub last_place: Option<Place>,
    pub arrival: Option<Arrival>,
}

#[derive(Clone, Copy)]
pub struct Returned {
    pub lane: u32,
    pub last_place: Option<Place>,
}

thread_local! {
    static CURRENT: Cell<*const RefCell<Watch>> = const { Cell::new(ptr::null()) };
}

impl Watch {
    pub fn new(launch: &Launch<'_>, shape: Shape) -> Self {
        let extents = Extent::of_parameters(launch).into_iter();
        let (buffers, launch_sized): (Vec<_>, _) = extents.partition(|e| e.space == Space::Buffer);
        Self {
            now: Now { lane: 0, time: 1, shape, height: Height::for_lanes(shape.lanes) },
            seat: Seat::default(),
            groups: Vec::new(),
            buffers: buffers.into_iter().map(Region::new).collect(),
            launch_sized,
            door: Door::default(),
            first_to_return: None,
            joins: Joins::default(),
            findings: Findings::new(launch.kernel.name),
        }
    }

    /// Makes `watch` that of the lanes on this thread.
    ///
    /// # Safety
    /// Once `watch` is dropped, the thread calls this again before it next calls `with`.
    pub unsafe fn install(watch: &RefCell<Self>) {
        CURRENT.set(watch);
    }

    /// `act` must not let another lane run.
    pub fn with<R>(act: impl FnOnce(&mut Self) -> R) -> R {
        // SAFETY: `install` was promised that a pointer which is read here is live.
        let watch = unsafe { CURRENT.get().as_ref() };
        let watch = watch.expect("`Checked` runs only on a device from `khal_backend_check`");
        act(&mut watch.borrow_mut())
    }

    pub fn start_lane(&mut self) {
        let first_lane = self.now.shape.start_of(Cpu::workgroup_id());
        let known = self.groups.iter().rposition(|group| group.first_lane == first_lane);
        let group = known.unwrap_or_else(|| self.start_group(first_lane));
        self.resume(Seat { group, lane: Cpu::local_index() as usize });
    }

    fn start_group(&mut self, first_lane: u32) -> usize {
        let Shape { workgroup_lanes, subgroup_lanes, .. } = self.now.shape;
        let placed = |&(mut extent): &Extent| {
            extent.start += Cpu::launch_sized_memory().addr();
            Region::new(extent)
        };
        self.groups.pop_if(|group| group.unfinished == 0);
        self.groups.push(Group {
            first_lane,
            unfinished: workgroup_lanes,
            lanes: (0..workgroup_lanes).map(|_| Lane::default()).collect(),
            memory: self.launch_sized.iter().map(placed).collect(),
            door: Door::default(),
            split_door: Door::default(),
            subgroup_doors: vec![
                Door::default();
                workgroup_lanes.div_ceil(subgroup_lanes) as usize
            ],
            last_barrier: None,
            first_to_return: None,
        });
        self.groups.len() - 1
    }

    /// The lane at `seat` is running again, after others may have.
    pub fn resume(&mut self, seat: Seat) {
        self.seat = seat;
        self.now.lane = self.groups[seat.group].first_lane + seat.lane as u32;
    }

    pub fn finish_lane(&mut self) {
        self.check_no_arrival(None);
        let returned = Returned { lane: self.now.lane, last_place: self.lane().last_place };
        self.first_to_return.get_or_insert(returned);
        self.group().first_to_return.get_or_insert(returned);
        self.group().unfinished -= 1;
    }

    pub fn group(&mut self) -> &mut Group {
        &mut self.groups[self.seat.group]
    }

    pub fn lane(&mut self) -> &mut Lane {
        &mut self.groups[self.seat.group].lanes[self.seat.lane]
    }

    /// Sets what follows apart from what has just been released.
    pub fn tick(&mut self) {
        let next = self.now.time.checked_add(1);
        self.now.time = next.expect("the checker follows 2^32 barriers and releases in a launch");
    }

    pub fn add_workgroup_memory(&mut self, extent: Extent) {
        let memory = &mut self.group().memory;
        if Region::find(memory, extent.start, extent.bytes).is_none() {
            memory.push(Region::new(extent));
        }
    }
}
