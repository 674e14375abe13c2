//! Translates the control tree.

use khal_compiler::Result;
use khal_compiler::shader::structure::Statement;

use super::state::Emitter;
use crate::codegen::wgsl::{self, Id, Operator};

impl Emitter<'_> {
    pub fn statements(&mut self, statements: &[Statement]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let blocks = &self.graph.blocks;
        match *statement {
            Statement::Block(block) => {
                self.code.set(self.is_next[block], Id::bool(false));
                for instruction in
                    blocks[block].instructions().into_iter().filter(|at| at.next().is_some())
                {
                    let result = self.instruction(instruction)?;
                    self.values.insert(instruction, result);
                }
            }
            // A variable's declaration does this.
            Statement::KillPhis(_) => {}
            Statement::SetPhis { from, to } => {
                blocks[to].phis().into_iter().for_each(|phi| self.set_phi(phi, from))
            }
            Statement::SetNext(block) => self.code.set(self.is_next[block], Id::bool(true)),
            Statement::If(block, ref then, ref otherwise) => {
                let condition = self
                    .get_scalar(blocks[block].terminator().condition().expect("it has two ways"));
                let (then, otherwise) = (self.block(then)?, self.block(otherwise)?);
                self.code.push(wgsl::Statement::If(condition, then, otherwise));
            }
            Statement::IfNext(ref targets, ref then) => {
                let any = targets.iter().fold(Id::bool(false), |any, &block| {
                    let is_next = self.code.get(self.is_next[block]);
                    self.code.binary(Operator::Or, any, is_next)
                });
                let then = self.block(then)?;
                self.code.push(wgsl::Statement::If(any, then, Vec::new()));
            }
            Statement::Once(ref body) if breaks(body) => {
                let body = self.block(body)?;
                self.code.push(wgsl::Statement::Loop(body));
            }
            Statement::Once(ref body) => self.statements(body)?,
            Statement::Loop(ref body) => {
                let open_loop = self.begin_loop();
                self.statements(body)?;
                self.end_loop(open_loop);
            }
            Statement::Break => self.code.push(wgsl::Statement::Break),
            Statement::Return => self.code.push(wgsl::Statement::Return),
        }
        Ok(())
    }

    fn block(&mut self, statements: &[Statement]) -> Result<Vec<wgsl::Statement>> {
        let block = self.code.open();
        self.statements(statements)?;
        Ok(self.code.close(block))
    }
}

/// Whether `body` breaks out of the loop around it.
fn breaks(body: &[Statement]) -> bool {
    body.iter().any(|statement| match statement {
        Statement::If(_, then, otherwise) => breaks(then) || breaks(otherwise),
        Statement::IfNext(_, then) => breaks(then),
        other => matches!(other, Statement::Break),
    })
}
