//! Statements: writes, control flow and calls.

use crate::case::{Case, Scope};
use crate::types::{Kind, Scalar, Variable};

/// Blocks nest no deeper than this.
const DEEPEST: usize = 4;
/// Loops and repeated calls nest no deeper than this, which keeps a case quick.
const MOST_REPEATS: usize = 2;

/// Operations on the array `@`, given a `value` for it, and `start <= end <= @.len()`.
const ARRAY: &[&str] = &[
    "@[start..end].fill(value);",
    "@.copy_within(start..end, start / 2);",
    "@.copy_within(..end - start, start);",
    "let copy = @; @[start..end].copy_from_slice(&copy[..end - start]);",
    "@[start..end].reverse();",
    "@[..end].rotate_left(start);",
    "let (head, tail) = @.split_at_mut(start); head.iter_mut().zip(tail).for_each(|(a, b)| core::mem::swap(a, b));",
    "if let [first, .., last] = &mut @[start..end] { *first = core::mem::replace(last, value); }",
    "if let Some(slot) = @.get_mut(start + end) { *slot = value; }",
];

impl Case {
    pub fn statement(&mut self) {
        let nests = self.indent < DEEPEST;
        let repeats = nests && self.scope.repeats < MOST_REPEATS;
        match self.random.below(28) {
            0 | 1 if nests => self.branch(),
            2 if nests => self.switch(),
            3 if nests => self.destructure(),
            4 if nests => self.labelled_block(),
            5 | 6 if nests => self.borrow(),
            7..=9 if repeats => self.repeat(),
            10 if repeats => self.closure(),
            11 if repeats => self.helper(),
            12..=14 => self.jump(),
            15..=17 => self.array_operation(),
            18 => self.declare(),
            19 => self.observe(),
            20 | 21 => self.look_up(),
            22 | 23 if repeats => self.search(),
            _ => self.assign(),
        }
    }

    /// Writes a few statements, one level deeper, in `scope` with `bindings` added.
    fn block_in(&mut self, scope: Scope, bindings: Vec<Variable>) {
        let outer = std::mem::replace(&mut self.scope, scope);
        let first = self.scope.variables.len();
        self.scope.variables.extend(bindings);
        self.indent += 1;
        if self.random.one_in(2) {
            self.assign();
        }
        self.statement();
        if !self.scope.jumps.is_empty() && self.random.one_in(3) {
            self.jump();
            self.assign();
        }
        self.absorb_from(first);
        self.indent -= 1;
        self.scope = outer;
    }

    fn block(&mut self, bindings: Vec<Variable>) {
        self.block_in(self.scope.clone(), bindings);
    }

    fn filled_line(&mut self, template: &str) {
        let text = self.fill_plain(template);
        self.line(text);
    }

    fn mutable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let options: Vec<_> =
            self.scope.variables.iter().filter(|v| v.mutable && wanted(v)).cloned().collect();
        self.random.try_pick(&options)
    }

    fn observe(&mut self) {
        let scalar = self.scalar();
        let value = self.expression(scalar, 2);
        let digest = self.digest(Kind::Scalar(scalar), &value);
        self.line(format!("h = mix(h, {digest});"));
    }

    /// Overwrites a place. Its old value goes into the new one or into the hash, so nothing is lost.
    fn assign(&mut self) {
        let whole = self.mutable(|_| true).filter(|_| !self.random.one_in(3));
        let kind = whole.map_or_else(|| Kind::Scalar(self.scalar()), |variable| variable.kind);
        let Some(place) = self.place(kind, true).map(|place| place.text) else {
            return self.observe();
        };
        let value = self.value(kind, 2);
        let text = match (kind, self.random.below(3)) {
            (Kind::Scalar(scalar), 0) if !scalar.is_float() => format!("{place} ^= {value};"),
            (Kind::Scalar(scalar), 1) if !scalar.is_float() => {
                format!("{place} = {place}.wrapping_add({value});")
            }
            _ => {
                let old = self.digest(kind, &format!("core::mem::replace(&mut {place}, value)"));
                format!("let value = {value}; h = mix(h, {old});")
            }
        };
        self.line(text);
    }

    fn array_operation(&mut self) {
        let Some(Variable { name, kind, length: Some(length), .. }) =
            self.mutable(|v| v.length.is_some())
        else {
            return self.assign();
        };
        let range = self.fill_plain(&format!(
            "let end = {length} - $i % {length}; let start = $i % (end + 1);"
        ));
        let mut operation = self.random.pick(ARRAY).replace('@', &name);
        if operation.contains("value") {
            operation = format!("let value = {}; {operation}", self.value(kind, 1));
        }
        self.line(format!("{range} {operation}"));
    }

    fn jump(&mut self) {
        if !self.random.one_in(4)
            && let Some(jump) = self.random.try_pick(&self.scope.jumps)
        {
            let condition = self.condition(1);
            self.line(format!("if {condition} {{ h = mix(h, 1); {jump}; }}"));
        } else if self.scope.fallible {
            let template =
                self.random.pick(&["h = mix(h, $o?);", "if $c { return Some(h ^ $t); }"]);
            self.filled_line(template);
        } else {
            // A return skips the final digest of the variables, so few lanes take it.
            self.filled_line("if mix(h, x) % 29 == 0 { return mix(h, $t); }");
        }
    }

    fn branch(&mut self) {
        let condition = self.condition(1);
        self.line(format!("if {condition} {{"));
        self.block(Vec::new());
        if self.random.one_in(2) {
            let template = self.random.pick(&["} else {", "} else if $c {"]);
            self.filled_line(template);
            self.block(Vec::new());
        }
        self.line("}");
    }

    fn switch(&mut self) {
        let template =
            self.random.pick(&["match $i % 6 { 0 | 4 => {", "match $i % 8 { 0..=2 if $c => {"]);
        self.filled_line(template);
        self.block(Vec::new());
        self.line("} 1 | 5 => {");
        self.block(Vec::new());
        self.filled_line("} 2 => h ^= $t, 3 => h = mix(h, $t), _ => {} }");
    }

    fn destructure(&mut self) {
        let (name, scalar) = (self.fresh("p"), self.scalar());
        let (kind, pattern, bound) = self.random.pick(&[
            (Kind::Option(scalar), "Some(@)", Kind::Scalar(scalar)),
            (Kind::Shape, "Shape::Two(_, @)", Kind::Scalar(self.palette[2])),
            (Kind::Shape, "Shape::Named { value: @, .. }", Kind::Scalar(self.palette[3])),
            (Kind::Slice, "[_, @, ..]", Kind::Reference),
        ]);
        let value = self.value(kind, 1);
        self.line(format!("if let {} = {value} {{", pattern.replace('@', &name)));
        self.block(vec![Variable::constant(&name, bound)]);
        self.line("}");
    }

    fn labelled_block(&mut self) {
        let (label, mut scope) = (self.fresh("'b"), self.scope.clone());
        scope.jumps.push(format!("break {label}"));
        self.filled_line(&format!("{label}: {{ if $i % 5 == 0 {{ break {label}; }}"));
        self.block_in(scope, Vec::new());
        self.line("}");
    }

    /// Runs a block with a mutable reference chosen at run time. What it may point to is out of reach.
    fn borrow(&mut self) {
        let Some(Variable { kind, .. }) = self.mutable(|_| true) else {
            return self.observe();
        };
        let (name, mut scope) = (self.fresh("m"), self.scope.clone());
        let spare = self.value(kind, 0);
        let mut arms = String::new();
        for arm in 0..3 {
            let place = self.place(kind, true).expect("the scope has a variable of this kind");
            scope.variables.retain(|variable| variable.name != place.root);
            arms += &format!("{arm} => &mut {}, ", place.text);
        }
        self.filled_line(&format!(
            "{{ let mut spare = {spare}; let {name} = match $i % 4 {{ {arms}_ => &mut spare }};"
        ));
        let value = {
            let outer = std::mem::replace(&mut self.scope, scope.clone());
            let value = self.value(kind, 1);
            self.scope = outer;
            value
        };
        let old = self.digest(kind, &format!("core::mem::replace({name}, {value})"));
        self.line(format!("    h = mix(h, {old});"));
        self.block_in(scope, vec![Variable::behind(&name, kind, None)]);
        self.line("}");
    }

    fn repeat(&mut self) {
        let (label, name, mut scope) = (self.fresh("'l"), self.fresh("n"), self.scope.clone());
        scope.jumps.extend([format!("break {label}"), format!("continue {label}")]);
        scope.repeats += 1;
        let word = Kind::Scalar(Scalar::U32);
        let (head, kind) = self.random.pick(&[
            ("#: for @ in 0..$i as u32 % 6 {", word),
            ("#: for @ in (1..=$i as u32 % 9).rev().step_by(2) {", word),
            ("#: for @ in [$t, $t, $t] {", word),
            ("#: for @ in $s.iter().take(5) {", Kind::Reference),
            ("#: for @ in $s.chunks(3) {", Kind::Slice),
            ("let mut @ = $i as u32 % 6; #: while @ > 0 && (@ > 2 || $c) { @ -= 1;", word),
            ("let mut @ = $t | 1; #: loop { if @ == 0 { break; } @ >>= 7;", word),
        ]);
        self.filled_line(&head.replace('#', &label).replace('@', &name));
        self.block_in(scope, vec![Variable::constant(&name, kind)]);
        self.line("}");
    }

    /// A loop that each lane leaves when its data says so, with values of its last iteration, inside
    /// one that lanes go round unequally often: the shape of rejection sampling.
    fn search(&mut self) {
        let (outer, name, scalar) = (self.fresh("'l"), self.fresh("p"), self.scalar());
        let (found, mut scope) = (self.expression(scalar, 1), self.scope.clone());
        let draw = self.random.pick(&["mix(h, tries)", "mix(h, data[h as usize % 64])"]);
        let test = self.random.pick(&[
            "h % 3 == 0",
            "(h & 0xffff) as f32 * 0.5 < 9000.0",
            "h % 4 == 0 || $c",
        ]);
        let other = self.random.pick(&[
            "",
            "",
            "if h % 17 == 1 { break #; } ",
            "if h % 7 == 1 { continue #; } ",
        ]);
        self.filled_line(&format!("{outer}: for _ in 0..$i % 4 {{ let mut tries = 0u32;"));
        let head = self.fill_plain(&format!(
            "h = {draw}; tries += 1; {}if {test} || tries > 9",
            other.replace('#', &outer)
        ));
        self.line(format!(
            "    let {name}: {scalar} = loop {{ {head} {{ break {found}; }} }}; h = mix(h, tries);"
        ));
        scope.jumps.extend([format!("break {outer}"), format!("continue {outer}")]);
        scope.repeats += 1;
        self.block_in(scope, vec![Variable::constant(&name, Kind::Scalar(scalar))]);
        self.line("}");
    }

    /// Defines a closure that writes to what it captures, and calls it twice.
    fn closure(&mut self) {
        let (name, parameter, scalar) = (self.fresh("f"), self.fresh("p"), self.scalar());
        let arguments = self.fill("($t, $t)", scalar, 0);
        self.line(format!("let {name}_of = {arguments}; let mut {name} = |{parameter}: {scalar}| -> Option<u32> {{"));
        let scope = Scope {
            jumps: Vec::new(),
            repeats: self.scope.repeats + 1,
            fallible: true,
            ..self.scope.clone()
        };
        self.block_in(scope, vec![Variable::constant(&parameter, Kind::Scalar(scalar))]);
        self.line(format!(
            "Some(h) }}; let both = {name}({name}_of.0).zip({name}({name}_of.1)); h ^= both.map_or(3, |(a, b)| mix(a, b));"
        ));
    }

    /// Defines a function that writes through a reference, and calls it.
    fn helper(&mut self) {
        let Some(target) = self.mutable(|v| !matches!(v.kind, Kind::Reference | Kind::Slice))
        else {
            return self.closure();
        };
        let (name, parameter, pointer, kind) =
            (self.fresh("helper"), self.fresh("p"), self.fresh("m"), self.kind());
        let (argument, inline) =
            (self.value(kind, 1), self.random.pick(&["", "#[inline(never)] "]));
        self.line(format!(
            "{inline}fn {name}(x: u32, mut h: u32, data: &[u32], frozen: &[u32; 5], {parameter}: {kind}, {pointer}: &mut {}) -> Option<u32> {{",
            target.type_name()
        ));
        let scope = Scope { repeats: self.scope.repeats, fallible: true, ..Scope::default() };
        self.block_in(
            scope,
            vec![
                Variable::constant(&parameter, kind),
                Variable::behind(&pointer, target.kind, target.length),
            ],
        );
        self.line(format!(
            "Some(h) }} h = {name}(x, h, data, frozen, {argument}, &mut {}).unwrap_or(!h);",
            target.name
        ));
    }
}
