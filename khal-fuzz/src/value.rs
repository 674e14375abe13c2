//! Values of every kind: where they are kept, how they are made, and how they reach the hash.

use crate::case::Case;
use crate::types::{Kind, Scalar};

/// Somewhere that holds a value.
pub struct Place {
    pub text: String,
    /// The variable that it is part of.
    pub root: String,
}

const OPTION: &[&str] =
    &["$c.then_some($t)", "($i % 3 != 0).then(|| $t)", "data.get($i % 90).map(|w| *w as $T)"];

const INTEGER_OPTION: &[&str] =
    &["$t.checked_$a($t)", "$s.iter().find(|w| **w % 3 == 0).map(|w| *w as $T ^ $t)"];

const SHAPE: &str = "(match $i % 4 { 0 => Shape::Empty, 1 => Shape::One(#0), 2 => Shape::Two(#1, #2), _ => Shape::Named { flag: $c, value: #3 } })";

impl Case {
    /// A variable, element or field of this kind, if the scope has one.
    pub fn place(&mut self, kind: Kind, mutable: bool) -> Option<Place> {
        let mut options = Vec::new();
        for variable in self.scope.variables.iter().filter(|variable| variable.mutable || !mutable)
        {
            let [first, second, third, _] = self.palette;
            let fields = match variable.kind {
                Kind::Tuple(first, second) => vec![("@.0", first), ("@.1", second)],
                Kind::Record => {
                    vec![("@.a", first), ("@.b[h as usize % 3]", second), ("@.c", third)]
                }
                Kind::Reference if !mutable => vec![("(*@)", Scalar::U32)],
                _ => Vec::new(),
            };
            let fields = fields.into_iter().map(|(path, scalar)| (path, Kind::Scalar(scalar)));
            let paths = fields.chain([("@", variable.kind)]).filter(|&(_, found)| found == kind);
            options.extend(paths.map(|(path, _)| (variable.clone(), path)));
        }
        let (variable, path) = self.random.try_pick(&options)?;
        let index = variable.length.map(|length| self.fill_plain(&format!("[$i % {length}]")));
        let element = format!("{}{}", variable.name, index.unwrap_or_default());
        Some(Place { text: path.replace('@', &element), root: variable.name })
    }

    /// An expression of this kind.
    pub fn value(&mut self, kind: Kind, depth: usize) -> String {
        let copies = !matches!(kind, Kind::Scalar(_)) && self.random.one_in(2);
        if copies && let Some(place) = self.place(kind, false) {
            return place.text;
        }
        self.define(kind);
        match kind {
            Kind::Scalar(scalar) => self.expression(scalar, depth),
            Kind::Tuple(first, second) => {
                format!("({}, {})", self.expression(first, depth), self.expression(second, 0))
            }
            Kind::Option(scalar) => {
                let templates = if !scalar.is_float() && self.random.one_in(2) {
                    INTEGER_OPTION
                } else {
                    OPTION
                };
                let template = self.random.pick(templates);
                self.fill(template, scalar, 0)
            }
            Kind::Record => self.with_palette("(Record { a: #0, b: [#1, #1, #1], c: #2 })"),
            Kind::Shape => self.with_palette(SHAPE),
            Kind::Reference if depth > 0 => {
                let (first, second) = (self.value(kind, 0), self.value(kind, 0));
                format!("(if {} {{ {first} }} else {{ {second} }})", self.condition(0))
            }
            Kind::Reference => {
                let (source, length) = self.words();
                self.fill_plain(&format!("(&{source}[$i % {length}])"))
            }
            Kind::Slice if depth > 0 => {
                let template = self.random.pick(&[
                    "(if $c { $s } else { $s })",
                    "$s.get($i % 3..).unwrap_or($s)",
                    "$s.split_last().map_or($s, |(_, rest)| rest)",
                    "$s.split_at_checked($i % 5).map_or($s, |(head, _)| head)",
                ]);
                self.fill_plain(template)
            }
            Kind::Slice => {
                let (source, length) = self.words();
                let most = (length - 1).min(12);
                self.fill_plain(&format!(
                    "(&{source}[$i % {}..][..$i % {}])",
                    length - most + 1,
                    most + 1
                ))
            }
        }
    }

    /// An array of words that nothing writes, in buffer, private or constant memory, and its length.
    fn words(&mut self) -> (String, usize) {
        match self.random.below(3) {
            0 => ("data".to_owned(), 64),
            1 => ("frozen".to_owned(), 5),
            _ => (self.table(Scalar::U32), 7),
        }
    }

    /// Fills a template in which `#n` is an expression of the palette's `n`th type.
    fn with_palette(&mut self, template: &str) -> String {
        let mut text = self.fill_plain(template);
        while let Some(at) = text.find('#') {
            let scalar = self.palette[usize::from(text.as_bytes()[at + 1] - b'0')];
            text.replace_range(at..at + 2, &self.expression(scalar, 0));
        }
        text
    }

    /// Defines the type, if it is one of the case's own.
    fn define(&mut self, kind: Kind) {
        let [a, b, c, d] = self.palette;
        let (layouts, definition) = match kind {
            Kind::Record => (
                ["", "#[repr(C)] ", "#[repr(align(16))] "],
                format!("struct Record {{ a: {a}, b: [{b}; 3], c: {c} }}"),
            ),
            Kind::Shape => (
                ["", "", "#[repr(u8)] "],
                format!(
                    "enum Shape {{ Empty, One({a}), Two({b}, {c}), Named {{ flag: bool, value: {d} }} }}"
                ),
            ),
            _ => return,
        };
        let layout = self.random.pick(&layouts);
        self.item(&kind.to_string(), format!("#[derive(Clone, Copy)] {layout}{definition}"));
    }

    /// A `u32` that depends on all of `value`, which is evaluated once.
    pub fn digest(&mut self, kind: Kind, value: &str) -> String {
        let [a, b, c, d] = self.palette.map(Kind::Scalar);
        let body = match kind {
            Kind::Scalar(scalar) if scalar.is_float() => {
                "if v.is_nan() { 1 } else { let b = v.to_bits() as u64; mix((b >> 32) as u32, b as u32) }".to_owned()
            }
            Kind::Scalar(scalar) if scalar.bits() <= 32 => return format!("({value} as u32)"),
            Kind::Scalar(scalar) if scalar.bits() == 64 => "mix((v >> 32) as u32, v as u32)".to_owned(),
            Kind::Scalar(_) => "[32, 64, 96].iter().fold(v as u32, |a, n| mix(a, 0) ^ (v >> n) as u32)".to_owned(),
            Kind::Tuple(first, second) => {
                let (first, second) = (self.digest(Kind::Scalar(first), "a"), self.digest(Kind::Scalar(second), "b"));
                return format!("(match {value} {{ (a, b) => mix({first}, 0) ^ {second} }})");
            }
            Kind::Option(scalar) => return format!("{value}.map_or(77, |v| {})", self.digest(Kind::Scalar(scalar), "v")),
            Kind::Reference => return format!("(*{value})"),
            Kind::Slice => return format!("{value}.iter().copied().fold(1, mix)"),
            Kind::Record => {
                let (a, b, c) = (self.digest(a, "v.a"), self.digest(b, "b"), self.digest(c, "v.c"));
                format!("v.b.into_iter().fold(mix({a}, 0), |s, b| mix(s, {b})) ^ {c}")
            }
            Kind::Shape => {
                let (a, b, c, d) = (self.digest(a, "a"), self.digest(b, "b"), self.digest(c, "c"), self.digest(d, "value"));
                format!(
                    "match v {{ Shape::Empty => 5, Shape::One(a) => {a}, Shape::Two(b, c) => mix({b}, 2) ^ {c}, \
                     Shape::Named {{ flag, value }} => mix({d}, flag as u32) }}"
                )
            }
        };
        let name = format!("digest_{kind}").to_lowercase();
        self.item(&name, format!("fn {name}(v: {kind}) -> u32 {{ {body} }}"));
        format!("{name}({value})")
    }
}
