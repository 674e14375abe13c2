//! Flattens the `if`s that are nested deeper than WGSL's compilers allow.
//!
//! ```text
//! if a { x; if b { y } else { z } }    =>    if a { x; then = b; otherwise = !b }
//!                                            if then { y }
//!                                            if otherwise { z }
//! ```
//!
//! Each arm gets a flag, which is false unless the lane has taken that arm. The statements keep their order,
//! and no loop is added, so each `break` leaves the loop that it left before.

use super::{Code, Id, Statement, Type};

/// Tint allows 127 levels of statements, and counts each `if` and its block. Loops can still add to this.
const MOST_LEVELS: u32 = 32;

pub fn limit(code: &mut Code, body: Vec<Statement>) -> Vec<Statement> {
    nested(code, body, 0)
}

fn nested(code: &mut Code, block: Vec<Statement>, level: u32) -> Vec<Statement> {
    let mut result = Vec::new();
    for statement in block {
        match statement {
            Statement::If(condition, then, otherwise) if level < MOST_LEVELS => {
                let [then, otherwise] = [then, otherwise].map(|arm| nested(code, arm, level + 1));
                result.push(Statement::If(condition, then, otherwise));
            }
            Statement::If(condition, then, otherwise) => {
                let arms = split(code, condition, [then, otherwise], &mut result);
                arms.into_iter()
                    .for_each(|(flag, arm)| flatten(code, flag, arm, level, &mut result));
            }
            Statement::Loop(body) => result.push(Statement::Loop(nested(code, body, level + 1))),
            other => result.push(other),
        }
    }
    result
}

/// Adds to `block` the statements that set a flag for each arm of an `if`.
fn split(
    code: &mut Code,
    condition: Id,
    [then, otherwise]: [Vec<Statement>; 2],
    block: &mut Vec<Statement>,
) -> [(Id, Vec<Statement>); 2] {
    let (flags, open) = ([(); 2].map(|()| code.variable(Type::Bool)), code.open());
    let opposite = code.not(condition);
    code.set(flags[0], condition);
    code.set(flags[1], opposite);
    block.extend(code.close(open));
    [(flags[0], then), (flags[1], otherwise)]
}

/// Adds to `result` the statements of `arm`, which run if `flag` is set.
fn flatten(
    code: &mut Code,
    flag: Id,
    arm: Vec<Statement>,
    level: u32,
    result: &mut Vec<Statement>,
) {
    let mut run = Vec::new();
    for statement in arm {
        match statement {
            Statement::If(condition, then, otherwise) => {
                let arms = split(code, condition, [then, otherwise], &mut run);
                result.push(Statement::If(flag, std::mem::take(&mut run), Vec::new()));
                arms.into_iter().for_each(|(flag, arm)| flatten(code, flag, arm, level, result));
            }
            Statement::Loop(body) => run.push(Statement::Loop(nested(code, body, level + 2))),
            other => run.push(other),
        }
    }
    result.extend((!run.is_empty()).then(|| Statement::If(flag, run, Vec::new())));
}
