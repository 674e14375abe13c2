//! Copies of sets of blocks.

use std::collections::HashMap;

use super::{Block, Builder, Opcode, Value};

impl Block {
    /// Copies `blocks` to the end of their function, and returns the copies in the same order.
    ///
    /// The copies branch to each other and use each other's values. Each `phi` of a block that they
    /// exit to gets its values from them too, so values must leave `blocks` only through those phis.
    /// The caller adds the edges that enter the copies, from the blocks that enter the originals.
    pub(crate) fn duplicate_all(blocks: &[Self]) -> Vec<Self> {
        let copies: Vec<Self> =
            blocks.iter().map(|block| block.function().append_block()).collect();
        let twin: HashMap<Self, Self> = blocks.iter().copied().zip(copies.clone()).collect();
        let originals: Vec<Value> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let copy = |&original: &Value| {
            let builder = Builder::at_end(twin[&original.block()]);
            match original.is(Opcode::Phi) {
                true => (original, builder.phi(original.ty(), &[])),
                false => (original, builder.copy_here(original)),
            }
        };
        let values: HashMap<Value, Value> = originals.iter().map(copy).collect();
        let value = |original: Value| values.get(&original).copied().unwrap_or(original);
        let block = |original: Self| twin.get(&original).copied().unwrap_or(original);
        for original in originals {
            let copy = value(original);
            if original.is(Opcode::Phi) {
                for (incoming, from) in original.incoming() {
                    copy.add_incoming(value(incoming), block(from));
                }
            } else {
                for (index, operand) in original.operands().into_iter().enumerate() {
                    copy.set_operand(index, value(operand));
                }
            }
        }
        for (&original, &copy) in blocks.iter().zip(&copies) {
            for to in original.successors() {
                if let Some(&inside) = twin.get(&to) {
                    copy.redirect(to, inside);
                    continue;
                }
                for phi in to.phis() {
                    let incoming = phi.incoming().into_iter().find(|pair| pair.1 == original);
                    phi.add_incoming(value(incoming.expect("an edge has a value").0), copy);
                }
            }
        }
        copies
    }

    /// Replaces the jump from `from` to this block, which has no successor, by a copy of its instructions.
    pub(crate) fn copy_into(self, from: Self) {
        from.terminator().erase();
        let (builder, mut values) = (Builder::at_end(from), HashMap::new());
        for original in self.instructions() {
            let copy = if original.is(Opcode::Phi) {
                original
                    .incoming()
                    .into_iter()
                    .find(|it| it.1 == from)
                    .expect("an edge has a value")
                    .0
            } else {
                let copy = builder.copy_here(original);
                for (index, operand) in original.operands().into_iter().enumerate() {
                    copy.set_operand(index, values.get(&operand).copied().unwrap_or(operand));
                }
                copy
            };
            values.insert(original, copy);
        }
        self.forget_edge(from);
    }
}
