//! Turns `memcpy`, `memmove` and `memset` into loads and stores. A shader can copy only whole objects
//! of one type, and LLVM's NVPTX back end moves the bytes of a long copy one at a time.
//!
//! ```llvm
//! call @llvm.memcpy(ptr align 4 %to,    =>    %a = load i32, ptr %from
//!     ptr align 4 %from, i64 8)               %b = load i32, ptr (%from + 4)
//!                                             store i32 %a, ptr %to
//!                                             store i32 %b, ptr (%to + 4)
//! ```
//!
//! A longer copy is a loop. A piece is as wide as both alignments and the length allow, up to a
//! word in a shader and 16 bytes in PTX. Overlap is safe: a short copy reads everything before it
//! writes, and the loop of a `memmove` runs in the direction that reads each piece before overwriting it.

use crate::Kernel;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};
use crate::shader::points_to::is_local;

/// A copy of up to this many pieces and bytes needs no loop.
const UNROLLED: u64 = 32;
const UNROLLED_BYTES: u64 = 128;
/// A copy of a known length over this many pieces moves [`BATCH`] in each iteration, since
/// lavapipe limits the number of iterations.
const LONG: u64 = 1024;
const BATCH: u64 = 16;

/// Expands every copy and fill into words, or narrower pieces.
pub fn expand(kernel: &Kernel<'_>) {
    for (call, kind) in transfers(kernel) {
        Transfer::new(call, kind, 4).expand(call);
        call.erase();
    }
}

/// Expands those that NVPTX would turn into a loop over bytes.
pub fn expand_long(kernel: &Kernel<'_>) {
    for (call, kind) in transfers(kernel) {
        if call.operand(2).as_u64().is_none_or(|bytes| bytes >= UNROLLED_BYTES) {
            Transfer::new(call, kind, 16).without_odd_bytes(call).expand(call);
            call.erase();
        }
    }
}

fn transfers(kernel: &Kernel<'_>) -> impl Iterator<Item = (Value, &'static str)> {
    kernel.entry().instructions().into_iter().filter_map(|call| {
        let name = call.callee_name()?;
        let kind = name.strip_prefix("llvm.")?.split('.').next()?;
        Some((call, ["memcpy", "memmove", "memset"].into_iter().find(|known| *known == kind)?))
    })
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Value,
    /// A pointer, or for a fill the byte.
    from: Value,
    len: Value,
    /// The bytes that move at a time, and the most that the alignments allow.
    unit: u32,
    widest: u32,
    /// The alignments of `to` and `from`, which let neighbouring pieces become one access.
    alignments: [u32; 2],
    may_overlap: bool,
}

impl Transfer {
    fn new(call: Value, kind: &str, limit: u32) -> Self {
        let [to, from, len] = [0, 1, 2].map(|index| call.operand(index));
        // A local can be as aligned as the widest piece.
        let alignment = |index: u32| {
            let pointer = call.operand(index as usize);
            if pointer.is(Opcode::Alloca) {
                pointer.set_alignment(pointer.alignment().max(limit));
            }
            call.argument_alignment(index).max(if is_local(pointer) { limit } else { 1 })
        };
        let source = if kind == "memset" { limit } else { alignment(1) };
        let alignments = [alignment(0), source];
        let widest = alignments[0].min(source).min(limit);
        let unit = widest.min(1 << len.known_trailing_zeros().min(4));
        Self { to, from, len, unit, widest, alignments, may_overlap: kind == "memmove" }
    }

    /// Copies the bytes at the end that would narrow the pieces before them, and returns the rest.
    fn without_odd_bytes(self, call: Value) -> Self {
        let Some(bytes) = self.len.as_u64().filter(|_| !self.may_overlap) else { return self };
        let even = bytes - bytes % u64::from(self.widest);
        self.copy(
            &Builder::before(call),
            (even..bytes).step_by(self.unit as usize).map(Value::u64),
        );
        Self { len: Value::u64(even), unit: self.widest, ..self }
    }

    fn alignments_at(&self, offset: Value) -> [u32; 2] {
        let at = |start: u32, bytes: u64| 1 << (u64::from(start) | bytes).trailing_zeros();
        self.alignments.map(|start| offset.as_u64().map_or(self.unit, |bytes| at(start, bytes)))
    }

    fn read(&self, b: &Builder, offset: Value) -> Value {
        let (bits, words) = (self.unit.min(4) * 8, self.unit / 4);
        if self.from.ty().is_pointer() {
            let ty = if words > 1 { Type::int(bits).vector(words) } else { Type::int(bits) };
            return b.load(ty, b.offset(self.from, offset), self.alignments_at(offset)[1]);
        }
        let word = b.binary_with(Opcode::Mul, b.resize(self.from, bits, false), 0x0101_0101);
        if words > 1 { b.vector(&vec![word; words as usize]) } else { word }
    }

    /// Reads all the pieces at `offsets`, and then writes them.
    fn copy(&self, b: &Builder, offsets: impl Iterator<Item = Value>) {
        let pieces: Vec<_> = offsets.map(|offset| (offset, self.read(b, offset))).collect();
        for (offset, piece) in pieces {
            b.store(piece, b.offset(self.to, offset), self.alignments_at(offset)[0]);
        }
    }

    fn expand(mut self, call: Value) {
        let (b, unit) = (Builder::before(call), u64::from(self.unit));
        let zero = b.usize(0);
        let bits = zero.ty().bits().expect("it is an integer");
        let (mut len, mut step) = (b.resize(self.len, bits, false), unit);
        match len.as_u64() {
            Some(bytes) if bytes / unit <= UNROLLED && bytes <= UNROLLED_BYTES => {
                return self.copy(&b, (0..bytes).step_by(unit as usize).map(Value::u64));
            }
            Some(bytes) if bytes / unit > LONG && !self.may_overlap => {
                // The odd bytes at the end need not narrow the pieces before them.
                step = u64::from(self.widest) * BATCH;
                let batched = bytes - bytes % step;
                self.copy(&b, (batched..bytes).step_by(unit as usize).map(Value::u64));
                self.unit = self.widest;
                len = b.usize(batched);
            }
            _ => {}
        }
        // A copy to a higher address starts at the end, so that it reads each piece before writing
        // it.
        let generic = |pointer| b.cast(Opcode::AddrSpaceCast, pointer, Type::pointer(0));
        let backwards = self
            .may_overlap
            .then(|| b.compare(IntPredicate::Ugt, generic(self.to), generic(self.from)));
        let after = call.block();
        let before = after.split_before(call);
        let body = before.new_after();
        before.terminator().erase();
        let b = Builder::at_end(before);
        b.branch_if(b.compare_with(IntPredicate::Eq, len, 0), after, body);
        b.go_to(body);
        let done = b.phi(zero.ty(), &[(zero, before)]);
        let next = b.binary_with(Opcode::Add, done, step.into());
        let offset =
            backwards.map_or(done, |is| b.select(is, b.binary(Opcode::Sub, len, next), done));
        let rest = (u64::from(self.unit)..step).step_by(self.unit as usize);
        let rest = rest.map(|bytes| b.binary_with(Opcode::Add, offset, bytes.into()));
        self.copy(&b, [offset].into_iter().chain(rest));
        done.add_incoming(next, body);
        b.branch_if(b.compare(IntPredicate::Ult, next, len), body, after);
    }
}
