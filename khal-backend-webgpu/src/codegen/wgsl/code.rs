//! Adds statements to a shader's body.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Declaration, Expression, Global, Id, Kind, Statement, Type};

type Key = (Cow<'static, str>, Vec<Id>);

/// A shader that is being written.
#[derive(Default)]
pub struct Code {
    pub globals: Vec<Global>,
    /// The contents of the binding for constants.
    pub tables: Vec<u32>,
    locals: usize,
    /// The innermost open block.
    block: Vec<Statement>,
    /// The pure expressions of the open blocks, and the order in which they were added.
    available: HashMap<Key, Id>,
    added: Vec<Key>,
    /// The operand of each value that is a `bitcast`.
    pub(super) casts: HashMap<Id, Id>,
}

impl Code {
    pub fn local_count(&self) -> usize {
        self.locals
    }

    /// Statements that are added later can go anywhere in the body, so they share none of its expressions.
    pub(super) fn take_body(&mut self) -> Vec<Statement> {
        self.available.clear();
        self.added.clear();
        std::mem::take(&mut self.block)
    }

    /// The global of this name. It is added if there is none.
    pub fn global(&mut self, name: &str, declaration: Declaration) -> Id {
        let known = self.globals.iter().position(|global| global.name == name);
        Id::Global(known.unwrap_or_else(|| {
            self.globals.push(Global { name: name.to_owned(), declaration });
            self.globals.len() - 1
        }))
    }

    /// A new variable.
    pub fn variable(&mut self, ty: Type) -> Id {
        self.locals += 1;
        Id::Local(ty, self.locals - 1)
    }

    pub fn push(&mut self, statement: Statement) {
        self.block.push(statement);
    }

    pub fn get(&mut self, variable: Id) -> Id {
        self.value(Kind::Variable, variable.ty(), "$0", &[variable])
    }

    pub fn set(&mut self, variable: Id, value: Id) {
        self.push(Statement::Assign(variable, value));
    }

    pub fn value(
        &mut self,
        kind: Kind,
        ty: Type,
        form: impl Into<Cow<'static, str>>,
        operands: &[Id],
    ) -> Id {
        let result = self.variable(ty);
        self.push(Statement::Let(
            result,
            Expression { form: form.into(), operands: operands.into(), kind },
        ));
        result
    }

    /// A function of `operands` alone.
    pub fn pure(&mut self, ty: Type, form: impl Into<Cow<'static, str>>, operands: &[Id]) -> Id {
        let mut key = (form.into(), operands.to_vec());
        // WGSL evaluates an expression of constants when it compiles, and refuses one that overflows.
        if !operands.is_empty() && operands.iter().all(|it| it.known().is_some()) {
            key.1[0] = self.at_run_time(operands[0]);
        }
        if let Some(&known) = self.available.get(&key) {
            return known;
        }
        let result = self.value(Kind::Pure, ty, key.0.clone(), &key.1);
        self.available.insert(key.clone(), result);
        self.added.push(key);
        result
    }

    /// The same number, combined with the launch block's zero. A `let` would do for WGSL, but naga evaluates those.
    pub fn at_run_time(&mut self, value: Id) -> Id {
        let bits = Id::u32(value.known().expect("it is a constant"));
        let form = if value.ty() == Type::F32 {
            "bitcast<f32>(launch[0].y ^ $0)"
        } else {
            "launch[0].y ^ $0"
        };
        self.value(Kind::Pure, value.ty(), form, &[bits])
    }

    pub fn effect(&mut self, kind: Kind, form: impl Into<Cow<'static, str>>, operands: &[Id]) {
        self.push(Statement::Do(Expression { form: form.into(), operands: operands.into(), kind }));
    }

    /// Starts a block inside the present one.
    pub fn open(&mut self) -> OpenBlock {
        OpenBlock { outer: std::mem::take(&mut self.block), available: self.added.len() }
    }

    /// Ends that block, and returns its statements.
    pub fn close(&mut self, OpenBlock { outer, available }: OpenBlock) -> Vec<Statement> {
        self.added.drain(available..).for_each(|key| _ = self.available.remove(&key));
        std::mem::replace(&mut self.block, outer)
    }

    /// Ends that block as the body of an `if`.
    pub fn close_if(&mut self, block: OpenBlock, condition: Id) {
        let then = self.close(block);
        self.push(Statement::If(condition, then, Vec::new()));
    }

    pub fn break_if(&mut self, condition: Id) {
        self.push(Statement::If(condition, vec![Statement::Break], Vec::new()));
    }
}

/// The block around the one that is being written.
#[must_use]
pub struct OpenBlock {
    outer: Vec<Statement>,
    available: usize,
}

#[test]
fn an_expression_of_a_finished_body_is_not_shared() {
    let mut code = Code::default();
    let condition = code.variable(Type::Bool);
    let first = code.not(condition);
    assert!(code.not(condition) == first);
    code.take_body();
    assert!(code.not(condition) != first);
}
