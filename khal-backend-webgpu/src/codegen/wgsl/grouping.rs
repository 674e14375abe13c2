//! Puts long runs of `if`s within loops into groups, behind a test that is always true.
//!
//! ```text
//! loop { 32 ifs }    =>    loop { if always { 8 ifs } if always { 8 ifs } .. }
//! ```
//!
//! SwiftShader, the software GPU of browsers, follows every shortest path through a loop when it compiles. So its time
//! doubles with each `if` whose arms are equally long, and at about 28 the browser loses the device. The way round a
//! group is the only shortest path. The test is behind an overridable constant, so other drivers drop it.

use super::{Code, Kind, Statement, Type};
use crate::abi::constant::GROUP_BRANCHES;

/// A group has up to two to this power of shortest paths.
const MOST_DOUBLINGS: u32 = 8;

pub fn apply(code: &mut Code, body: &mut Vec<Statement>) {
    visit(code, body, false);
}

/// Gives the number of times that the shortest paths through `block` can double.
fn visit(code: &mut Code, block: &mut Vec<Statement>, is_in_loop: bool) -> u32 {
    let doublings = |statement: &mut Statement| match statement {
        Statement::If(_, then, otherwise) => {
            let [first, second] = [&mut *then, otherwise].map(|arm| visit(code, arm, is_in_loop));
            // The way round a single arm that branches is shorter than any way through it.
            if otherwise.is_empty() && first > 0 { 0 } else { 1 + first.max(second) }
        }
        Statement::Loop(body) => visit(code, body, true),
        _ => 0,
    };
    let doublings = Vec::from_iter(block.iter_mut().map(doublings));
    let total = doublings.iter().sum();
    if !is_in_loop || total <= MOST_DOUBLINGS {
        return total;
    }
    let (mut group, mut in_group) = (Vec::new(), 0);
    let last = doublings.iter().rposition(|&count| count > 0);
    for (at, (statement, count)) in std::mem::take(block).into_iter().zip(doublings).enumerate() {
        in_group += count;
        if in_group == 0 { &mut *block } else { &mut group }.push(statement);
        if in_group >= MOST_DOUBLINGS || Some(at) == last {
            let (open, form) =
                (code.open(), format!("({GROUP_BRANCHES} == 0u) | (launch[0].y == 0u)"));
            let always = code.value(Kind::Pure, Type::Bool, form, &[]);
            code.push(Statement::If(always, std::mem::take(&mut group), Vec::new()));
            block.extend(code.close(open));
            in_group = 0;
        }
    }
    0
}
