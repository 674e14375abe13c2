//! Loops, with guards against two bugs of lavapipe. They are behind an overridable constant, so
//! other drivers are left with the bare loop.
//!
//! ```text
//! loop { body }    =>    token = ++entries
//!                        loop { left = 0; if never { break }; left = token; body }
//!                        has_hit_limit |= left != token
//! ```
//!
//! That driver gives a lane that has left a loop the values of later iterations, unless they leave through a phi
//! with two operands. The exit that is never taken gives each a second one.
//!
//! It also falls out of every loop once a subgroup has taken 65,535 back edges in all. A lane that falls out has
//! run no exit's copies, so `left` still holds the token of an earlier entry. That is a fault, which the lane
//! records when it ends: a return here would make the barriers after it non-uniform.

use std::mem::offset_of;

use khal_compiler::manifest::FaultSite;
use khal_compiler::{Kernel, llvm};
use khal_core::status::{CAPACITY, FaultRecord, Status};

use super::state::{Emitter, STATUS};
use crate::abi::{self, block, constant};
use crate::codegen::wgsl::Operator::*;
use crate::codegen::wgsl::{Id, Kind, OpenBlock, Statement, Type};

/// Adds the fault site of a loop that the driver ended early, and returns its number.
pub fn add_fault_site(kernel: &mut Kernel<'_>) -> u32 {
    let message = "the driver ended a loop early; lavapipe allows a lane 65,535 rounds in all";
    let (file, message) = ("<the device>".to_owned(), message.to_owned());
    let site = kernel.add_fault_site(FaultSite { file, message, ..FaultSite::default() });
    site.as_u64().expect("a site is a number") as u32
}

/// A loop that is being written.
pub struct OpenLoop {
    body: OpenBlock,
    token: Id,
    left: Id,
}

impl Emitter<'_> {
    /// lavapipe pads a partial subgroup with lanes that keep running loops, unless they return at the start.
    /// Its widest subgroup has 16 lanes.
    pub fn return_padding_lanes(&mut self, lanes: u32) {
        if !lanes.is_multiple_of(16) {
            let form = format!("{}if $0 >= {lanes}u {{ return; }}", abi::LAVAPIPE_COMMENT);
            let lane = self.local_index();
            self.code.effect(Kind::Effect, form, &[lane]);
        }
    }

    pub fn begin_loop(&mut self) -> OpenLoop {
        let (entries, left) = (self.code.get(self.loops.entries), self.code.variable(Type::U32));
        let token = self.code.binary_with(Add, entries, 1);
        self.code.set(self.loops.entries, token);
        // No grid has 2^31 workgroups along an axis. Mesa knows a condition to be false inside the loop that has
        // tested it, so each loop has its own.
        let (workgroups, is_guarded) =
            (self.launch_word(block::WORKGROUP_COUNT), self.is_set(constant::GUARD_LOOPS));
        let never = self.code.binary_with(Equal, workgroups, (1 << 31) + self.loops.count);
        let never = self.code.binary(And, never, is_guarded);
        self.loops.count += 1;

        let body = self.code.open();
        self.code.set(left, Id::ZERO);
        self.code.break_if(never);
        self.code.set(left, token);
        OpenLoop { body, token, left }
    }

    pub fn end_loop(&mut self, OpenLoop { body, token, left }: OpenLoop) {
        let code = &mut self.code;
        let body = code.close(body);
        code.push(Statement::Loop(body));
        let (left, before) = (code.get(left), code.get(self.loops.has_hit_limit));
        let fell_out = code.binary(NotEqual, left, token);
        let has_hit_limit = code.binary(Or, before, fell_out);
        code.set(self.loops.has_hit_limit, has_hit_limit);
    }

    /// [`khal_core::status::report`], if the driver has ended a loop early.
    pub fn report_loop_limit(&mut self) {
        if self.loops.count == 0 {
            return;
        }
        let (has_hit_limit, is_guarded) =
            (self.code.get(self.loops.has_hit_limit), self.is_set(constant::GUARD_LOOPS));
        let (has_faulted, faulted) =
            (self.code.binary(And, has_hit_limit, is_guarded), self.code.open());
        let (status, launch) = (self.memories[STATUS], self.launch_word(block::LAUNCH_NUMBER));
        let update = |this: &mut Self, form: &'static str, offset: usize, operand| {
            this.code.value(
                Kind::Effect,
                Type::U32,
                form,
                &[status.array, Id::u32(offset as u32 / 4), operand],
            )
        };
        let last =
            update(self, "atomicExchange(&$0[$1], $2)", offset_of!(Status, faulted_launch), launch);
        let (is_first, first) = (self.code.binary(NotEqual, last, launch), self.code.open());
        let index =
            update(self, "atomicAdd(&$0[$1], $2)", offset_of!(Status, fault_count), Id::u32(1));
        let (has_room, room) =
            (self.code.binary_with(Less, index, CAPACITY as u32), self.code.open());

        let mut words = self.loops.record.map(Id::u32).to_vec();
        words.push(self.local_index());
        words.extend((0..3).map(|axis| self.workgroup_id(axis)));
        const { assert!(size_of::<FaultRecord>() == 7 * 4) };
        let offset = self.code.binary_with(Mul, index, size_of::<FaultRecord>() as u32);
        let record = status.at(offset).plus(offset_of!(Status, records) as u32);
        self.store(record, &words, llvm::Type::int(32).array(7), 4);
        self.code.close_if(room, has_room);
        self.code.close_if(first, is_first);
        self.code.close_if(faulted, has_faulted);
    }
}
