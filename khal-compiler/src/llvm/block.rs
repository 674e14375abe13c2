//! Basic blocks.

use llvm_sys::prelude::LLVMBasicBlockRef;

use super::{Builder, Function, Global, Opcode, Value, context, list};

/// A basic block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    /// The function that holds it.
    pub fn function(self) -> Function {
        Function(Global(Value(llvm!(core::LLVMGetBasicBlockParent(self.0)))))
    }

    /// Its instructions, in order.
    pub fn instructions(self) -> Vec<Value> {
        let first = llvm!(core::LLVMGetFirstInstruction(self.0));
        list(first, |at| llvm!(core::LLVMGetNextInstruction(at)), Value)
    }

    fn walk(self) -> impl Iterator<Item = Value> {
        let first = Value::wrap(llvm!(core::LLVMGetFirstInstruction(self.0)));
        std::iter::successors(first, |at| at.next())
    }

    /// The `phi` instructions at its start.
    pub fn phis(self) -> Vec<Value> {
        self.walk().take_while(|at| at.is(Opcode::Phi)).collect()
    }

    /// Its first instruction that is not a `phi`.
    pub fn start(self) -> Value {
        self.walk().find(|at| !at.is(Opcode::Phi)).expect("a block ends with a terminator")
    }

    /// Its last instruction.
    pub fn terminator(self) -> Value {
        Value::wrap(llvm!(core::LLVMGetBasicBlockTerminator(self.0))).expect("the block is whole")
    }

    /// Where it can go. A conditional branch has the block for true first.
    pub fn successors(self) -> Vec<Self> {
        let end = self.terminator().0;
        let successor = |index| Self(llvm!(core::LLVMGetSuccessor(end, index)));
        (0..llvm!(core::LLVMGetNumSuccessors(end))).map(successor).collect()
    }

    /// The blocks that go here, once for each edge.
    pub fn predecessors(self) -> Vec<Self> {
        let users = Value(llvm!(core::LLVMBasicBlockAsValue(self.0))).users();
        users.into_iter().filter(|user| user.is_instruction()).map(Value::block).collect()
    }

    /// Sends the edges that go to `from` to `to`. It leaves every `phi` as it is.
    pub fn redirect(self, from: Self, to: Self) {
        let successors = self.successors().into_iter().enumerate();
        for (index, _) in successors.filter(|(_, successor)| *successor == from) {
            llvm!(core::LLVMSetSuccessor(self.terminator().0, index as u32, to.0));
        }
    }

    /// Makes each `phi` forget one edge from `from`.
    pub(crate) fn forget_edge(self, from: Self) {
        for phi in self.phis() {
            let mut incoming = phi.incoming();
            incoming.iter().position(|it| it.1 == from).inspect(|&at| _ = incoming.remove(at));
            match &incoming[..] {
                [] => phi.erase(),
                rest => phi.replace(Builder::before(phi).phi(phi.ty(), rest)),
            }
        }
    }

    /// A new, empty block in the same function, placed after this one.
    pub fn new_after(self) -> Self {
        let block = self.function().append_block();
        llvm!(core::LLVMMoveBasicBlockAfter(block.0, self.0));
        block
    }

    /// Splits the block before `instruction`, and returns the first part, which branches to the
    /// second. This handle stays with the second part, so no `phi` of a successor changes.
    pub fn split_before(self, instruction: Value) -> Self {
        let head =
            Self(llvm!(core::LLVMInsertBasicBlockInContext(context(), self.0, c"".as_ptr())));
        for predecessor in self.predecessors() {
            predecessor.redirect(self, head);
        }
        let builder = Builder::at_end(head);
        for moved in self.instructions().into_iter().take_while(|at| *at != instruction) {
            builder.move_here(moved);
        }
        builder.branch(self);
        head
    }
}
