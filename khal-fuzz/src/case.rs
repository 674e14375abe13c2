//! One case: its state while it is written, and its frame.
//!
//! Every function in a case has `x`, `data`, a local table `frozen` that is never written, and the
//! running hash `h`. Expressions only read, and statements alone write, so borrows never clash.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::random::Random;
use crate::types::{Kind, Scalar, Variable};

const LINES: RangeInclusive<usize> = 20..=50;

/// The text of the case with this seed.
pub fn generate(seed: u64, may_have_f64: bool) -> String {
    let mut random = Random(seed);
    loop {
        let text = Case::new(Random(random.next())).write(seed);
        if LINES.contains(&text.lines().count()) && (may_have_f64 || !text.contains("f64")) {
            return text;
        }
    }
}

/// What the code being written can name and jump to.
#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// The `break` and `continue` expressions that are allowed here.
    pub jumps: Vec<String>,
    /// How many loops and repeated calls are around this point.
    pub repeats: usize,
    /// Whether the enclosing function or closure returns an `Option`.
    pub fallible: bool,
}

pub struct Case {
    pub random: Random,
    pub scope: Scope,
    /// The few number types that this case favours, so that its variables often share one.
    pub palette: [Scalar; 4],
    /// Functions, types and constants by name, a line each.
    items: BTreeMap<String, String>,
    lines: Vec<String>,
    pub indent: usize,
    names: usize,
}

impl Case {
    fn new(mut random: Random) -> Self {
        let mut palette = [(); 4].map(|()| random.pick(&Scalar::ALL));
        palette[random.below(4)] = Scalar::U32;
        Self {
            random,
            scope: Scope::default(),
            palette,
            items: BTreeMap::new(),
            lines: Vec::new(),
            indent: 1,
            names: 0,
        }
    }

    fn write(mut self, seed: u64) -> String {
        self.item(
            "mix",
            "fn mix(h: u32, v: u32) -> u32 { (h ^ v).wrapping_mul(0x9e37_79b1).rotate_left(13) }",
        );
        self.line("let mut h = mix(x, data[x as usize % 64]);");
        self.line("let frozen = &[h, !x, data[h as usize % 64], x << 9, h >> 7];");
        for _ in 0..4 + self.random.below(3) {
            self.declare();
        }
        let end = self.lines.len() + 12 + self.random.below(12);
        while self.lines.len() < end {
            self.statement();
        }
        self.absorb_from(0);
        self.line("h");

        let mut text = "#[allow(warnings, clippy::all)]\n#[rustfmt::skip]\n".to_owned();
        text += &format!("pub fn case_random_{seed}(x: u32, data: &[u32]) -> u32 {{\n");
        text.extend(self.items.values().map(|item| format!("    {item}\n")));
        text.extend(self.lines);
        text + "}\n"
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.lines.push(format!("{}{}\n", "    ".repeat(self.indent), text.as_ref()));
    }

    /// Defines an item, unless the case has one of that name.
    pub fn item(&mut self, name: &str, text: impl Into<String>) {
        self.items.entry(name.to_owned()).or_insert(text.into());
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn scalar(&mut self) -> Scalar {
        if self.random.one_in(6) {
            self.random.pick(&Scalar::ALL)
        } else {
            self.random.pick(&self.palette)
        }
    }

    pub fn kind(&mut self) -> Kind {
        match self.random.below(12) {
            0 => Kind::Tuple(self.scalar(), self.scalar()),
            1 => Kind::Option(self.scalar()),
            2 => Kind::Record,
            3 => Kind::Shape,
            4 => Kind::Reference,
            5 => Kind::Slice,
            _ => Kind::Scalar(self.scalar()),
        }
    }

    /// Declares a variable, which its block mixes into the hash when it ends.
    pub fn declare(&mut self) {
        let (name, kind) = (self.fresh("v"), self.kind());
        let length = self.random.one_in(3).then(|| 2 + self.random.below(8));
        let value = match length {
            None => self.value(kind, 1),
            Some(2) => format!("[{}, {}]", self.value(kind, 0), self.value(kind, 1)),
            Some(_) => {
                let element = self.value(kind, 1);
                format!(
                    "core::array::from_fn(|i| {{ let (h, x) = (mix(h, i as u32), x ^ i as u32); {element} }})"
                )
            }
        };
        let variable = Variable { name, kind, length, mutable: true };
        self.line(format!("let mut {}: {} = {value};", variable.name, variable.type_name()));
        self.scope.variables.push(variable);
    }

    /// Mixes the variables from this position onwards into the hash, on one line.
    pub fn absorb_from(&mut self, first: usize) {
        let steps: Vec<_> = self
            .scope
            .variables
            .split_off(first)
            .iter()
            .map(|variable| match variable.length {
                None => format!("h = mix(h, {});", self.digest(variable.kind, &variable.name)),
                Some(_) => format!(
                    "for e in {} {{ h = mix(h, {}); }}",
                    variable.name,
                    self.digest(variable.kind, "e")
                ),
            })
            .collect();
        if !steps.is_empty() {
            self.line(steps.join(" "));
        }
    }
}
