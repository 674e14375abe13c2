//! Instructions on vectors and aggregates, which only pick among their scalars.

use khal_compiler::llvm::{Opcode, Value};

use super::bits::parts;
use super::state::Emitter;
use crate::codegen::wgsl::{Id, Operator};

impl Emitter<'_> {
    /// Translates an insertion, an extraction or a shuffle.
    pub fn rearrange(&mut self, at: Value) -> Vec<Id> {
        let (mut whole, mut ty) = (self.get(at.operand(0)), at.operand(0).ty());
        let size = self.shape(ty.scalar()).len();
        if at.is(Opcode::ShuffleVector) {
            whole.extend(self.get(at.operand(1)));
            let element =
                |index: Option<u32>| whole[index.unwrap_or(0) as usize * size..][..size].to_vec();
            return at.shuffle_mask().into_iter().flat_map(element).collect();
        }
        let inserts = at.is(Opcode::InsertValue) || at.is(Opcode::InsertElement);
        let new = if inserts { self.get_as_address(at.operand(1)) } else { Vec::new() };
        let indices = match ty.is_vector().then(|| at.operand(1 + usize::from(inserts))) {
            None => at.indices(),
            Some(index) => match index.as_u64() {
                Some(index) => vec![(index % parts(ty).len() as u64) as u32],
                None => return self.pick_at_run_time(whole, size, index, &new),
            },
        };
        let mut start = 0;
        for index in indices {
            let fields = parts(ty);
            start += fields[..index as usize]
                .iter()
                .map(|field| self.shape(*field).len())
                .sum::<usize>();
            ty = fields[index as usize];
        }
        let range = start..start + self.shape(ty).len();
        if inserts {
            whole[range].copy_from_slice(&new);
            return whole;
        }
        whole[range].to_vec()
    }

    /// Element `index` of a vector, or with `new` the vector with that element replaced.
    fn pick_at_run_time(
        &mut self,
        mut vector: Vec<Id>,
        size: usize,
        index: Value,
        new: &[Id],
    ) -> Vec<Id> {
        let (index, mut picked) = (self.get_words(index, 0, false)[0], vector[..size].to_vec());
        for (element, number) in vector.chunks_mut(size).zip(0..) {
            let is_it = self.code.binary_with(Operator::Equal, index, number);
            for (at, part) in element.iter_mut().enumerate() {
                match new.get(at) {
                    Some(&new) => *part = self.code.select(is_it, new, *part),
                    None => picked[at] = self.code.select(is_it, *part, picked[at]),
                }
            }
        }
        if new.is_empty() { picked } else { vector }
    }
}
