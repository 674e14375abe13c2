//! Random index arithmetic, guards and loops, as specialisation meets them.

use crate::random::Random;

/// The statements in a kernel, and the most blocks around one.
const STATEMENTS: usize = 7;
const MAX_NESTING: usize = 3;

struct Generator {
    random: Random,
    /// The `usize` variables in scope that differ between lanes or iterations.
    variables: Vec<String>,
    names: usize,
    left: usize,
}

pub fn generate(seed: u64) -> String {
    let variables = ["x", "y", "i"].map(String::from).into();
    let mut it = Generator { random: Random(seed), variables, names: 0, left: STATEMENTS };
    let guard = it.random.pick(&["x < n && y < m", "i < n * m", "x < a", "i < a + n", "true"]);
    let mut body = String::new();
    while it.left > 0 {
        body += &it.statement(0);
    }
    let size = it.random.pick(&["[4, 2]", "[8, 1]", "[3, 2]"]);
    format!(
        "indices!(indices_random_{seed}, {size}, |x, y, i, n, m, a, b, d, w, h, data, sum| if {guard} {{\n{body}}});\n"
    )
}

impl Generator {
    fn variable(&mut self) -> String {
        // The innermost is the likeliest.
        let from_end = self.random.below(self.variables.len()).min(self.random.below(4));
        self.variables[self.variables.len() - 1 - from_end].clone()
    }

    /// It is at most 12, so it can count iterations.
    fn count(&mut self) -> String {
        self.random.pick(&["n", "m", "n", "m", "3", "n / 2", "n.min(m)", "x % 5"]).to_owned()
    }

    fn uniform(&mut self) -> String {
        let all =
            ["n", "m", "n", "a", "b", "1", "2", "7", "(w as usize)", "(h as usize)", "(n * m)"];
        self.random.pick(&all).to_owned()
    }

    fn index(&mut self, depth: usize) -> String {
        if depth == 0 || self.random.one_in(5) {
            return self.variable();
        }
        let (e, v, u) = (self.index(depth - 1), self.variable(), self.uniform());
        match self.random.below(30) {
            0..=4 => format!("({e} * {u} + {v})"),
            5..=7 => format!("({e} + {u})"),
            8 => format!("({e} - {u})"),
            9 => format!("({u} - 1 - {e})"),
            10 => format!("({e} + {v})"),
            11 => format!("({e} - {v})"),
            12 => format!("({e} / {u})"),
            13 | 14 => format!("({e} % {u})"),
            15 => format!("{e}.min({u} - 1)"),
            16 => format!("{e}.max({u})"),
            17 => format!("{e}.saturating_sub({u})"),
            18 => format!("({e} as isize + d).clamp(0, ({u} as isize).max(0)).unsigned_abs()"),
            19 => format!("(({e} as isize + d) as usize)"),
            20 => format!(
                "({e} {} {})",
                self.random.pick(&["&", "|", "^"]),
                self.random.pick(&[&*u, "3", "!3"])
            ),
            21 => format!(
                "({e} {} (m % 4 * {}))",
                self.random.pick(&["<<", ">>"]),
                self.random.pick(&[1, 11])
            ),
            22 => format!("(({e} as u32 * w + {v} as u32) as usize)"),
            23 => format!("(({e} as i32 + d as i32) as usize)"),
            24 => format!("(data[{e}] as usize)"),
            25 => {
                format!("(({e} as isize + d) {} 3).unsigned_abs()", self.random.pick(&["/", "%"]))
            }
            26 => format!("(({e} as isize + d).rem_euclid({u} as isize) as usize)"),
            27 => format!("{e}.div_ceil({u})"),
            _ => format!("(if {} {{ {e} }} else {{ {v} }})", self.condition(depth - 1)),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let (e, v, u) = (self.index(depth), self.variable(), self.uniform());
        match self.random.below(14) {
            0..=2 => format!("{e} < {u}"),
            3 => format!("{v} + 1 < {u}"),
            4 => format!("{e} >= {u}"),
            5 => format!("{v} > 0"),
            6 => format!("{e} {} {u} - 1", self.random.pick(&["!=", "==", "<="])),
            7 => format!("{v} <= {e}"),
            8 => format!("{e} as isize + d >= 0 && {v} as isize + d >= 0"),
            9 => format!("({e} as i32) < h as i32"),
            10 => format!("{u} > {}", self.uniform()),
            11 => format!("data[{e}] % 3 == 0"),
            12 => format!("({} || {e} == 0)", self.condition(0)),
            _ => format!("({} && {e} < {u})", self.condition(0)),
        }
    }

    fn statement(&mut self, nesting: usize) -> String {
        self.left = self.left.saturating_sub(1);
        self.names += 1;
        let (k, e, c) = (format!("k{}", self.names), self.index(2), self.count());
        let start = [self.variable(), self.uniform(), "0".into(), "0".into()];
        let (start, step) =
            (self.random.pick(&start), self.random.pick(&["2", "3", "4", "m + 1", "b.max(1)"]));
        let (open, close) = match self.random.below(if nesting < MAX_NESTING { 26 } else { 8 }) {
            0..=3 => return format!("sum = sum * 31 + data[{e}] as usize;\n"),
            4 => return format!("sum = sum * 31 + {e};\n"),
            5 => return format!("sum = sum * 31 + ({e} as f32).to_bits() as usize;\n"),
            6 => {
                return format!("sum = sum * 31 + (data[4 * {e}] ^ data[4 * {e} + 1]) as usize;\n");
            }
            7 => {
                return format!(
                    "sum = sum * 31 + data[{e}..][..{c}].iter().fold(0, |s, &v| s * 3 + v as usize);\n"
                );
            }
            8..=11 => {
                let condition = self.condition(1);
                let (then, otherwise) = (self.statement(nesting + 1), self.statement(MAX_NESTING));
                return format!("if {condition} {{\n{then}}} else {{\n{otherwise}}}\n");
            }
            12 | 13 => (format!("for {k} in {start}..{start} + {c} {{"), String::new()),
            14 => (format!("for {k} in ({start}..{start} + {c}).rev() {{"), String::new()),
            15 => (format!("for {k} in {start}..={start} + {c} {{"), String::new()),
            16 => {
                (format!("for {k} in ({start}..{start} + {c}).step_by({step}) {{"), String::new())
            }
            17 => (
                format!("({start}..{start} + {c}).step_by({step}).for_each(|{k}| {{"),
                "});{".to_owned(),
            ),
            18 => (
                format!(
                    "for ({k}, &v) in data[{start}..{start} + {c}].iter().enumerate() {{ sum += v as usize;"
                ),
                String::new(),
            ),
            19 => {
                (format!("for &v in &data[{e}..{e} + {c}] {{ let {k} = v as usize;"), String::new())
            }
            20 => (
                format!("let mut {k} = {start}; while {k} != {start} + 2 * ({c}) {{"),
                format!("{k} += 2;"),
            ),
            21 => (
                format!(
                    "let (mut {k}, mut fuel) = ({start}, 0); while {k} < {start} + {c} && fuel < 14 {{"
                ),
                format!("{k} += {step}; fuel += 1;"),
            ),
            22 => (format!("let mut {k} = {e} % 40; while {k} > 0 {{"), format!("{k} /= 2;")),
            23 => (
                format!("let mut {k} = {e}; for _ in 0..{c} {{"),
                format!("{k} {}= {step};", self.random.pick(&["+", "-", "*"])),
            ),
            24 => (
                format!(
                    "let (mut low, mut high) = (0, {c}); while low < high {{ let {k} = (low + high) / 2;"
                ),
                format!("if data[{k}] < x as u32 {{ low = {k} + 1 }} else {{ high = {k} }}"),
            ),
            _ => (
                format!("for {k} in 0..{c} {{ if {} {{ break; }}", self.condition(0)),
                String::new(),
            ),
        };
        self.variables.push(k);
        let body = self.statement(nesting + 1) + &self.statement(MAX_NESTING);
        self.variables.pop();
        format!("{{ {open}\n{body}{close} }} }}\n")
    }
}
