//! Statements that every lane runs equally often, but by a path of its own: through iterator
//! adapters, destructors, and closures that are called from several places.

use super::{Together, Writer};

/// Iterators of exactly `count` words. `split`, which is at most `count`, and `salt` differ by lane.
const ITERATORS: &[&str] = &[
    "(0..split).chain(split..count)",
    "data[..split as usize].iter().copied().chain(core::iter::repeat(salt)).take(count as usize)",
    "(0..).filter(move |i: &u32| (i ^ salt) % 3 != 0).take(count as usize)",
    "(0..).filter_map(move |i: u32| data.get(((i ^ salt) % 4 * 80) as usize + 20).copied()).take(count as usize)",
    "[0..split, split..count].into_iter().flatten()",
    "(0u32..).flat_map(move |row| 0..(row ^ salt) % 3).take(count as usize)",
    "(0..count + split).skip(split as usize)",
    "(0..count + split).skip_while(move |&i| i < split)",
    "(split..count).chain(0..split).rev()",
    "(0..=split).cycle().take(count as usize)",
    "(split > 0).then_some(salt).into_iter().chain(u32::from(split > 0)..count)",
    "{ let mut it = (0..count).peekable(); if salt % 2 == 0 { it.peek(); } it }",
    "(0..split).chain(split..count).zip(salt % 9..).map(|(i, j)| i ^ j).step_by(1)",
];

/// Ways to run the closure `@` on each word of the iterator `#`, for a word.
const CONSUMERS: &[&str] = &[
    "#.map(@).fold(0, u32::wrapping_add)",
    "#.map(@).reduce(|p, q| p.rotate_left(3) ^ q).unwrap_or(9)",
    "#.map(@).max().unwrap_or(0)",
    "#.map(@).last().unwrap_or(1)",
    "#.map(@).filter(|word| word % 2 == 0).count() as u32",
    "#.try_fold(0, |sum, i| Some(sum ^ @(i))).unwrap_or(2)",
    "{ let mut sum = 0; for i in # { sum ^= @(i); } sum }",
];

/// Ways to run `@` a fixed number of times, for a word. `Defer` runs a closure when it is dropped.
const CALLERS: &[&str] = &[
    "if salt % 2 == 0 { @(split) } else { !@(salt) }",
    "match salt % 3 { 0 => @(1), 1 => @(split) >> 1, _ => @(salt) }",
    "(if salt % 2 == 0 { @(1) } else { 0 }) ^ @(split) ^ (if salt % 2 != 0 { @(2) } else { 0 })",
    "{ let mut sum = 0; 'scope: { let _last = Defer(|| sum = @(split)); if salt % 3 == 0 { break 'scope; } tally ^= salt; } sum }",
    "{ let mut sum = 0; { let last = Defer(|| sum = @(salt)); if salt % 2 == 0 { drop(last); tally ^= 5; } } sum }",
    "{ let mut sum = 0; for i in 0..count { let _last = Defer(|| sum ^= @(i)); if (i ^ salt) % 2 == 0 { continue; } tally ^= i; } sum }",
    "{ let mut sum = 0; let found = (|| { let _last = Defer(|| sum = @(3)); let word = data.get(salt as usize % 400)?; word.checked_mul(split) })(); sum ^ found.unwrap_or(4) }",
];

pub const DEFER: &str = "struct Defer<F: FnMut()>(F); impl<F: FnMut()> Drop for Defer<F> { fn drop(&mut self) { (self.0)() } }";

impl Writer {
    /// A closure with a collective in it, which the lanes of `together` all call equally often.
    pub(super) fn closure(&mut self, together: Together, depth: usize) {
        let (count, salt) = (self.value(together, 1), self.value(Together::Lane, 1));
        self.line(depth, &format!("{{ let (count, salt, mut tally) = ({count} % 4 + 1, {salt} ^ l, 0u32); let split = salt / 2 % (count + 1);"));
        self.line(depth, "let mut step = |item: u32| -> u32 {");
        // No jump can leave a closure.
        let outer =
            (std::mem::take(&mut self.loops), std::mem::replace(&mut self.may_return, false));
        if self.random.one_in(2) {
            self.statement(together, depth + 1);
        }
        let last = match together == Together::Workgroup && self.random.one_in(2) {
            true => self.workgroup_operation("item.wrapping_add(a)"),
            false => self.subgroup_operation("item.wrapping_add(a)"),
        };
        self.line(depth + 1, &format!("let word = {last}; a = a.rotate_left(1) ^ word; word"));
        (self.loops, self.may_return) = outer;

        let call = match self.random.below(5) {
            0..3 => {
                let iterator = format!("({})", self.random.pick(ITERATORS));
                self.random.pick(CONSUMERS).replace('#', &iterator)
            }
            _ => self.random.pick(CALLERS).to_owned(),
        };
        let call = call.replace("(@)", "(&mut step)").replace('@', "step");
        self.line(
            depth,
            &format!("}}; let word = {call}; b = b.rotate_left(9) ^ word ^ tally; }}"),
        );
    }
}
