//! Removes the values and variables that no effect and no branch depends on, such as the high words of an index.

use super::{Id, Kind, Statement};

pub fn remove(body: &mut Vec<Statement>, locals: usize) {
    let (mut inputs, mut todo) = (vec![Vec::new(); locals], Vec::new());
    collect(body, &mut inputs, &mut todo);
    let mut is_live = vec![false; locals];
    while let Some(id) = todo.pop() {
        if let Some(number) = id.number().filter(|&number| !is_live[number]) {
            is_live[number] = true;
            todo.append(&mut inputs[number]);
        }
    }
    sweep(body, &is_live);
}

/// Finds what each local is computed from, and the `roots` that are needed in any case.
fn collect(block: &[Statement], inputs: &mut [Vec<Id>], roots: &mut Vec<Id>) {
    for statement in block {
        match statement {
            Statement::Let(id @ Id::Local(_, number), expression) => {
                inputs[*number].extend(&expression.operands);
                roots.extend((expression.kind == Kind::Effect).then_some(id));
            }
            Statement::Assign(Id::Local(_, number), value) => inputs[*number].push(*value),
            Statement::Do(expression) => roots.extend(&expression.operands),
            Statement::If(condition, then, otherwise) => {
                roots.push(*condition);
                collect(then, inputs, roots);
                collect(otherwise, inputs, roots);
            }
            Statement::Loop(body) => collect(body, inputs, roots),
            _ => {}
        }
    }
}

fn sweep(block: &mut Vec<Statement>, is_live: &[bool]) {
    block.retain_mut(|statement| match statement {
        Statement::Let(id, _) | Statement::Assign(id, _) => {
            id.number().is_some_and(|it| is_live[it])
        }
        Statement::If(_, then, otherwise) => {
            sweep(then, is_live);
            sweep(otherwise, is_live);
            !(then.is_empty() && otherwise.is_empty())
        }
        Statement::Loop(body) => {
            sweep(body, is_live);
            true
        }
        _ => true,
    });
}
