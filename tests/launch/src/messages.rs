//! The text of a panic. Compiled code must give each exactly, with `{}` for a value that it cannot send.
//! Fibers run the host's own code, so they check that the texts here are Rust's.

use std::cell::RefCell;
use std::fmt;

use khal::{CpuMode, Device, Error, Grid, Result};
use khal_std::prelude::*;

/// Defines a kernel that runs the statement with the number in its buffer, and their messages.
macro_rules! cases {
    ($x:ident, $words:ident; $($kind:literal => $statement:expr, $message:expr;)*) => {
        #[kernel(workgroup_size = 32)]
        fn fail<B: Backend>(_: Lane<B>, $words: &[u32]) {
            let $x = $words[0];
            match $x {
                $($kind => discard(|| $statement),)*
                old => edition2018::fail(old - 100),
            }
        }

        const MESSAGES: &[(u32, &str)] = &[$(($kind, $message)),*];
    };
}

/// Over the 127 bytes that a template has a short form for.
macro_rules! long {
    () => {
        "A piece of text that goes on and on, well past the length that fits in seven bits, so that \
         its length takes two bytes of its own, and then some more: "
    };
}

cases! { x, words;
    0 => assert!(x != 0, "bad token {x}"), "bad token 0";
    1 => assert!(x > 1), "assertion failed: x > 1";
    2 => panic!("plain"), "plain";
    3 => panic!(), "explicit panic";
    4 => panic!("{x}"), "4";
    5 => panic!("{}", x), "5";
    6 => panic!("{}", "literal"), "literal";
    7 => panic!("{}", NAMED), "a constant";
    8 => panic!("{{{x}}} and {{}}"), "{8} and {}";
    9 => panic!("größe {x} → 大きい 🦀"), "größe 9 → 大きい 🦀";
    10 => panic!(concat!(long!(), "{}, end"), x), concat!(long!(), "10, end");
    11 => panic!("{x:#06x} a {:>w$.p$} b {1:?} c {0:e}", 0.5, x, w = x as usize, p = 3), "0x000b a       0.500 b 11 c 5e-1";
    12 => assert_eq!(x, 5), "assertion `left == right` failed\n  left: 12\n right: 5";
    13 => assert_eq!(x, 5, "at {x}"), "assertion `left == right` failed: at 13\n  left: 13\n right: 5";
    14 => assert_ne!(x, 14), "assertion `left != right` failed\n  left: 14\n right: 14";
    15 => assert_ne!(words, [15], "same"), "assertion `left != right` failed: same\n  left: {}\n right: [15]";
    16 => unreachable!(), "internal error: entered unreachable code";
    17 => unreachable!("state {x}"), "internal error: entered unreachable code: state 17";
    18 => todo!("state {x}"), "not yet implemented: state 18";
    19 => unimplemented!("state {x}"), "not implemented: state 19";
    20 => words.get(x as usize).expect("a word"), "a word";
    21 => u8::try_from(x << 8).expect("a byte"), "a byte: {}";
    22 => u8::try_from(x << 8).unwrap(), "called `Result::unwrap()` on an `Err` value: {}";
    23 => helper(x, x + 1), "helper saw 23 and 24";
    24 => words.iter().for_each(|word| assert!(*word < 9, "closure saw {word}")), "closure saw 24";
    25 => with_text("passed on"), "passed on";
    26 => with_text("passed on too"), "passed on too";
    27 => with_arguments(format_args!("passed {x} on")), "passed 27 on";
    28 => with_text(if words.len() == 1 { "one" } else { "more" }), "{}";
    29 => changed(words.len()), "{}";
    30 => panic!("{}", Named("not its text")), "{}";
    31 => x.clamp(x + 1, 0), "min > max. min = 32, max = 0";
    32 => [0; 4].copy_from_slice(words), "copy_from_slice: source slice length (1) does not match destination slice length (4)";
    33 => (x - 33).ilog2(), "argument of integer logarithm must be positive";
    34 => (-(x as i32)).isqrt(), "argument of integer square root cannot be negative";
    35 => x.strict_sub(36), "attempt to subtract with overflow";
    36 => borrow_twice(x), "RefCell already borrowed";
}

fn discard<T>(statement: impl FnOnce() -> T) {
    statement();
}

/// Those of `edition2018::fail`.
const OLD: [&str; 11] = [
    "std {braces}",
    "core {braces}",
    "std 2",
    "core 3",
    "in a variable",
    "in a variable",
    "internal error: entered unreachable code: old",
    "internal error: entered unreachable code: in a variable",
    "internal error: entered unreachable code: old 8",
    "old 9",
    "in a variable",
];

const NAMED: &str = "a constant";

/// It has the layout of a `&str`.
struct Named(&'static str);

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.len())
    }
}

#[inline(never)]
fn helper(a: u32, b: u32) {
    assert!(a > b, "helper saw {a} and {b}");
}

fn with_text(text: &str) {
    panic!("{}", text)
}

fn with_arguments(arguments: fmt::Arguments<'_>) {
    panic!("{}", arguments)
}

fn changed(len: usize) {
    let mut text = "first";
    if len == 1 {
        text = "second";
    }
    panic!("{}", text)
}

fn borrow_twice(x: u32) {
    let cell = RefCell::new(x);
    let _both = (cell.borrow_mut(), cell.borrow_mut());
}

/// Whether `text` is `pattern` with something in place of each `{}`.
fn fills(text: &str, pattern: &str) -> bool {
    let Some((before, after)) = pattern.split_once("{}") else { return text == pattern };
    let Some(rest) = text.strip_prefix(before) else { return false };
    (1..=rest.len()).any(|len| rest.get(len..).is_some_and(|rest| fills(rest, after)))
}

pub fn keep_their_text(device: &Device) -> Result<()> {
    let is_host_code = device.info().backend == "cpu-fibers";
    let mode = device.cpu_mode::<fail>();
    assert_eq!(matches!(mode, Some(CpuMode::Fibers { .. })), is_host_code, "{mode:?}");
    let mut wrong = Vec::new();
    for (kind, expected) in MESSAGES.iter().copied().chain((100..).zip(OLD)) {
        fail::launch(device, Grid::workgroups(1), &device.upload(&[kind])?)?;
        let Err(Error::Fault(fault)) = device.synchronize() else { panic!("{kind} has no fault") };
        if !(fault.message == expected || is_host_code && fills(&fault.message, expected)) {
            wrong.push((kind, fault.message));
        }
    }
    assert_eq!(wrong, []);
    Ok(())
}
