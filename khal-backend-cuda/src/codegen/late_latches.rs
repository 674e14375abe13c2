//! Keeps NVIDIA's assembler from unrolling a loop that has instructions after its last exit test.
//!
//! ```text
//! $L_loop:                               $L_loop:
//!   st.shared [%base + 4 * %i]             .pragma "nounroll";
//!   @%last bra $L_end;           =>        st.shared [%base + 4 * %i]
//!   add.s32 %i, %i, 1;                     ...
//!   bra.uni $L_loop;
//! ```
//!
//! The assemblers of CUDA 13.0 and 13.5 rotate such a loop, and then give some of the unrolled accesses a
//! wrong offset. LLVM can move an instruction there as late as its last pass, so this works on the text.

use std::collections::HashSet;

const PRAGMA: &str = "\t.pragma \"nounroll\";\n";

#[derive(Default)]
struct Block<'a> {
    label: Option<&'a str>,
    /// Whether it has an instruction other than a branch.
    has_work: bool,
    /// Where its last instruction may branch to.
    target: Option<&'a str>,
    /// Whether it never goes on to the next block.
    leaves: bool,
}

pub fn keep_rolled(ptx: &str) -> String {
    let blocks = blocks(ptx);
    let headers = late_headers(&blocks);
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

/// The headers that some block with work, and no choice of successor, goes back to.
fn late_headers<'a>(blocks: &[Block<'a>]) -> HashSet<&'a str> {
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
            let mut tail = path[start..].iter().rev().take_while(|it| successors[it.0].len() == 1);
            headers.extend(blocks[to].label.filter(|_| tail.any(|it| blocks[it.0].has_work)));
        }
    }
    headers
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
    fn a_loop_that_ends_in_its_test_is_left_alone() {
        assert_eq!(marked("#1:|st;|add;|@%p1 bra #1;|ret;|"), None);
        assert_eq!(marked("#1:|st;|add;|@%p1 bra #2;|.loc 1 2 3|bra.uni #1;|#2:|ret;|"), None);
        assert_eq!(marked("bra.uni #2;|#1:|st;|ret;|#2:|add;|bra.uni #1;|"), None);
    }
}
