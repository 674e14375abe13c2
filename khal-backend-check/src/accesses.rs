//! Loads, stores, atomics and fences.

use khal_core::{Scope, Semantics};

use crate::explain;
use crate::order::Space;
use crate::region::Region;
use crate::shadow::{Access, Effect, Mode, Visit};
use crate::shape::Level;
use crate::watch::{Place, Watch};

impl Watch {
    /// Checks and records an access to the `size` bytes at `address`. Tells whether they are the
    /// launch's to use, so that the access can go ahead.
    pub fn access(
        &mut self,
        (address, size): (usize, usize),
        mut mode: Mode,
        semantics: Semantics,
        place: Place,
    ) -> bool {
        if size == 0 {
            return true;
        }
        let Self { now, seat, groups, buffers, findings, .. } = self;
        let group = &mut groups[seat.group];
        let lane = &mut group.lanes[seat.lane];
        lane.last_place = Some(place);
        let region = match Region::find(&mut group.memory, address, size) {
            None => Region::find(buffers, address, size),
            found => found,
        };
        let Some(Region { extent, shadow, releases }) = region else {
            explain::stray(findings, now, mode, place);
            return false;
        };
        if !extent.writable {
            if mode.effect != Effect::Read {
                explain::stray(findings, now, mode, place);
            }
            return mode.effect == Effect::Read;
        }

        let (offset, scope) = (address - extent.start, mode.scope);
        if extent.space == Space::Workgroup && scope == Level::Workgroup {
            // That scope holds every lane which can reach the memory.
            mode.scope = Level::Device;
        }
        if mode.effect == Effect::Write {
            // Only updates carry a release sequence on.
            if !releases.is_empty() {
                releases.extract_if(offset..offset + size, |_, _| true).for_each(drop);
            }
        } else if mode.is_atomic()
            && let Some(mailbox) = releases.get(&offset)
        {
            lane.view.read(mailbox, scope, semantics, now);
        }

        let access = Access { place, lane: now.lane, time: now.time, mode };
        let visit = Visit { access, known: lane.view.known(extent.space), now };
        let verdict = shadow.visit(offset, size, &visit);
        if let Some((earlier, offset)) = verdict.races_with {
            let barrier = group.last_barrier.as_ref();
            explain::race(findings, &now.shape, [earlier, access], (extent, offset), barrier);
        }
        if let Some(offset) = verdict.unwritten
            && extent.space == Space::Workgroup
            && mode.effect != Effect::Write
        {
            explain::unwritten(findings, &now.shape, access, (extent, offset));
        }

        if mode.is_atomic() && mode.effect != Effect::Read && lane.view.has_release(semantics) {
            lane.view.write(releases.entry(offset).or_default(), scope, semantics, now);
            self.tick();
        }
        true
    }

    pub fn fence(&mut self, scope: Scope, semantics: Semantics) {
        let (now, levels) = (self.now, Level::of(scope).and_narrower());
        let view = &mut self.groups[self.seat.group].lanes[self.seat.lane].view;
        view.acquire_fence(levels, semantics, &mut self.joins);
        view.release_fence(levels, semantics, &now);
        self.tick();
    }
}
