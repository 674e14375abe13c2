//! Keeps NVIDIA's assembler from unrolling the two kinds of loop that it unrolls wrongly.
//!
//! ```text
//! $L_late:                               $L_equal:
//!   st.shared [%base + 4 * %i]             add.s32 %i, %i, 1;
//!   @%last bra $L_end;                     setp.ne.b32 %more, %i, %end;
//!   add.s32 %i, %i, 1;                     @%more bra $L_equal;
//!   bra.uni $L_late;
//! ```
//!
//! It rotates the first, and then gives some of the unrolled accesses a wrong offset. In the second it
//! compares `%i` with `%end` as signed numbers, so the loop runs on if they lie on both sides of the sign bit.
//! That cannot happen if either starts near zero. Each other such loop gets `.pragma "nounroll"`. LLVM can
//! make both as late as its last passes, so this works on the text.

use std::collections::HashSet;

const PRAGMA: &str = "\t.pragma \"nounroll\";\n";

#[derive(Default)]
struct Block<'a> {
    label: Option<&'a str>,
    /// Whether it has an instruction other than a branch.
    has_work: bool,
    /// Where its last instruction may branch to.
    target: Option<&'a str>,
    /// The predicate of that branch.
    guard: Option<&'a str>,
    /// Whether it never goes on to the next block.
    leaves: bool,
}

pub fn keep_rolled(ptx: &str) -> String {
    let blocks = blocks(ptx);
    let headers = risky_headers(ptx, &blocks);
    let mut text = String::new();
    for (line, next) in ptx.split_inclusive('\n').zip(ptx.split_inclusive('\n').skip(1).chain([""]))
    {
        text += line;
        if next != PRAGMA && label(line).is_some_and(|it| headers.contains(it)) {
            text += PRAGMA;
        }
    }
    text
}

fn label(line: &str) -> Option<&str> {
    line.starts_with("$L__BB").then(|| line.split(':').next())?
}

fn blocks(ptx: &str) -> Vec<Block<'_>> {
    let mut blocks = vec![Block::default()];
    for line in ptx.lines().filter(|line| !line.trim_start().starts_with(['.', '/'])) {
        let last = blocks.last_mut().expect("there is a block");
        let words = Vec::from_iter(line.trim_end_matches(';').split_whitespace());
        match (label(line), &words[..]) {
            (label @ Some(_), _) => blocks.push(Block { label, ..Block::default() }),
            (_, [guard @ .., "bra" | "bra.uni", target]) => {
                (last.target, last.leaves) = (Some(*target), guard.is_empty());
                last.guard = guard.first().map(|it| it.trim_start_matches(['@', '!']));
                blocks.push(Block::default());
            }
            (_, ["ret" | "exit"]) => {
                last.leaves = true;
                blocks.push(Block::default());
            }
            _ => last.has_work |= !words.is_empty(),
        }
    }
    blocks
}

/// The headers of both kinds of loop.
fn risky_headers<'a>(ptx: &str, blocks: &[Block<'a>]) -> HashSet<&'a str> {
    let successors = Vec::from_iter(blocks.iter().enumerate().map(|(at, block)| {
        let target = block.target.and_then(|it| blocks.iter().position(|to| to.label == Some(it)));
        let next = (!block.leaves && at + 1 < blocks.len()).then_some(at + 1);
        Vec::from_iter(target.into_iter().chain(next))
    }));
    // In a depth-first search, an edge to a block on the path is a back edge.
    let (mut path, mut seen, mut headers) = (vec![(0, 0)], HashSet::from([0]), HashSet::new());
    while let Some((at, edge)) = path.pop() {
        let Some(&to) = successors[at].get(edge) else { continue };
        path.push((at, edge + 1));
        if seen.insert(to) {
            path.push((to, 0));
        } else if let Some(start) = path.iter().position(|it| it.0 == to) {
            // From the back edge to the last exit test.
            let mut is_risky = false;
            for &(at, _) in path[start..].iter().rev() {
                if let Some(guard) = blocks[at].guard {
                    is_risky |= is_equality_of_variables(ptx, guard);
                    break;
                }
                is_risky |= blocks[at].has_work;
            }
            headers.extend(blocks[to].label.filter(|_| is_risky));
        }
    }
    headers
}

/// The opcode and the other operands of each instruction that writes `register`.
fn definitions<'a>(ptx: &'a str, register: &str) -> impl Iterator<Item = (&'a str, Vec<&'a str>)> {
    ptx.lines().filter(move |line| line.contains(register)).filter_map(move |line| {
        let mut words = line.split([' ', '\t', ',', ';']).filter(|word| !word.is_empty());
        let (opcode, result) = (words.next()?, words.next()?);
        (result == register).then(|| (opcode, words.collect()))
    })
}

/// Whether `predicate` tests two integers for equality, of which neither starts near zero.
fn is_equality_of_variables(ptx: &str, predicate: &str) -> bool {
    let is_small = |word: &str| word.parse::<i16>().is_ok();
    let starts_small = |word: &str| {
        let mut starts = definitions(ptx, word)
            .filter(|(opcode, from)| !(opcode.starts_with("add.") && from.contains(&word)));
        let is_small_move =
            |(opcode, from): (&str, Vec<&str>)| opcode.starts_with("mov.") && is_small(from[0]);
        is_small(word) || (starts.next().is_some_and(is_small_move) && starts.all(is_small_move))
    };
    definitions(ptx, predicate).any(|(opcode, operands)| {
        matches!(opcode.rsplit_once('.'), Some(("setp.ne" | "setp.eq", _)))
            && !operands.into_iter().any(starts_small)
    })
}

#[cfg(test)]
mod tests {
    /// The label that gets the pragma, if one does. Lines end at `|`.
    fn marked(code: &str) -> Option<String> {
        let ptx = super::keep_rolled(&code.replace('|', "\n").replace('#', "$L__BB0_"));
        assert_eq!(super::keep_rolled(&ptx), ptx);
        let before = ptx.split_once(super::PRAGMA)?.0;
        before.lines().last().map(|it| it.replace("$L__BB0_", "#"))
    }

    #[test]
    fn a_step_after_the_exit_test_keeps_its_loop_rolled() {
        let after = "#1:|st;|@%p1 bra #2;|add;|bra.uni #1;|#2:|ret;|";
        let before = "bra.uni #2;|#1:|add;|#2:|st;|@!%p1 bra #1;|ret;|";
        let far = "#1:|st;|@%p1 bra #3;|add;|bra.uni #2;|#3:|ret;|#2:|bra.uni #1;|";
        assert_eq!(
            [after, before, far].map(marked),
            ["#1:", "#2:", "#1:"].map(|it| Some(it.into()))
        );
    }

    #[test]
    fn a_test_for_equality_keeps_its_loop_rolled_unless_an_end_is_near_zero() {
        let is_marked = |start: &str, end: &str| {
            let test = format!("setp.ne.b32 %p1, %r1, {end};|@%p1 bra #1;|ret;|");
            marked(&format!("{start}|#1:|add.s32 %r1, %r1, -1;|{test}")).is_some()
        };
        assert!(is_marked("add.s32 %r1, %r12, 5;", "%r2"));
        assert!(is_marked("mov.b32 %r1, 0;|mov.b32 %r1, %r3;", "%r2"));
        assert!(is_marked("mov.b32 %r1, %r3;", "2147483646"));
        assert!(!is_marked("mov.b32 %r1, 0;", "%r2"));
        assert!(!is_marked("mov.b32 %r1, %r3;", "0"));
    }

    #[test]
    fn a_loop_that_ends_in_its_test_is_left_alone() {
        assert_eq!(marked("#1:|st;|add;|@%p1 bra #1;|ret;|"), None);
        assert_eq!(marked("#1:|st;|add;|@%p1 bra #2;|.loc 1 2 3|bra.uni #1;|#2:|ret;|"), None);
        assert_eq!(marked("bra.uni #2;|#1:|st;|ret;|#2:|add;|bra.uni #1;|"), None);
    }
}
