//! Aligns a buffer to the groups of elements that the kernel accesses, so that a group moves at once.
//!
//! ```text
//! %p = getelementptr [4 x float], %points, %i            ; if %points is a multiple of 16
//! %x = load float, ptr %p, align 4                 =>    %x = load float, ptr %p, align 16
//! %y = load float, ptr (%p + 4), align 4                 %y = load float, ptr (%p + 4), align 4
//! ```
//!
//! A buffer of `[f32; 4]` promises 4 bytes of alignment, but it has 16 unless it was cast from a part of
//! another. An address is the buffer's plus multiples of the group's size, plus a constant.

use khal_runtime::layout::Role;
use khal_runtime::precondition::{Input, Interval, Operator};

use super::forms::Form;
use super::ranges::Ranges;
use super::terms::SAMPLES;
use crate::Kernel;
use crate::llvm::{Opcode, Value};

/// The widest access of a GPU, in bytes.
const WIDEST: u64 = 16;

pub fn raise(kernel: &Kernel<'_>, ranges: &mut Ranges<'_>) {
    let address = |at: Value| match at.opcode()? {
        Opcode::Load => Some((at, Address::new(ranges, at.operand(0)))),
        Opcode::Store => Some((at, Address::new(ranges, at.operand(1)))),
        _ => None,
    };
    let accesses = Vec::from_iter(kernel.entry().instructions().into_iter().filter_map(address));
    for (index, (field, buffer)) in kernel.fields().enumerate() {
        let Role::Address { .. } = field.role else { continue };
        let own = accesses
            .iter()
            .filter_map(|(at, it)| Some((*at, it.first.constant, it.stride(buffer)?)));
        let own = Vec::from_iter(own);
        // An access that is one of several in its group, or one of several elements.
        let element = field.parameter.element_size.max(1);
        let gain = |&(at, offset, stride): &(Value, i64, u64)| {
            let size =
                kernel.module.size_of(if at.is(Opcode::Store) { at.operand(0) } else { at }.ty());
            let has_neighbours = offset % stride as i64 != 0 || size > at.alignment().into();
            (has_neighbours || element.is_multiple_of(stride)).then_some(stride)
        };
        let align = own.iter().filter_map(gain).max().unwrap_or(1);
        if align <= field.parameter.element_align {
            continue;
        }
        let low_byte = Input::Argument(field.offset as u32, 1);
        let low_byte = ranges.terms.input(low_byte, Interval::signed(8), [0; SAMPLES]);
        let mask = ranges.terms.number(align - 1);
        let excess = ranges.terms.apply(Operator::And, &[low_byte, mask]);
        ranges.terms.require(excess, Interval::only(0));
        kernel.entry().add_parameter_attribute(index, "align", align);
        for (at, offset, stride) in own {
            let known = 1 << (align | stride | offset as u64).trailing_zeros();
            at.set_alignment(at.alignment().max(known));
        }
    }
}

/// An address in the first iteration of its loops, and what each iteration adds to it.
struct Address {
    first: Form,
    steps: Vec<Form>,
}

impl Address {
    /// A loop over `chunks_exact` keeps a pointer, which hides the buffer until it is expanded.
    fn new(ranges: &Ranges<'_>, pointer: Value) -> Self {
        let (mut first, mut steps) = (ranges.forms.of(pointer), Vec::new());
        let walk = |&(atom, factor): &(Value, i64)| {
            let it = ranges.recurrence(atom).filter(|_| atom.ty().is_pointer() && factor == 1)?;
            Some((atom, it.first.0, it.step?))
        };
        while let Some((phi, start, step)) = first.atoms.iter().find_map(walk) {
            first = first.plus(-1, &Form::atom(phi)).plus(1, &ranges.forms.of(start));
            steps.push(step);
        }
        Self { first, steps }
    }

    /// The power of two that divides all that varies in it, if it lies in `buffer`.
    fn stride(&self, buffer: Value) -> Option<u64> {
        let is_base = |atom: Value| atom.is(Opcode::AddrSpaceCast) && atom.operand(0) == buffer;
        let (bases, indices): (Vec<_>, Vec<_>) =
            self.first.atoms.iter().partition(|it| is_base(it.0));
        let zeros =
            |(atom, factor): (Value, i64)| factor.trailing_zeros() + atom.known_trailing_zeros();
        let of_step = |step: &Form| {
            step.atoms.iter().copied().map(zeros).fold(step.constant.trailing_zeros(), u32::min)
        };
        let least = indices.into_iter().map(zeros).chain(self.steps.iter().map(of_step)).min()?;
        matches!(bases[..], [(_, 1)]).then(|| 1 << least.min(WIDEST.ilog2()))
    }
}
