//! Random kernels whose lanes work together.

mod paths;

use crate::random::Random;
use crate::{KERNEL_INPUT, LANE_OUTPUT, tables};

/// The widest set of lanes that is certain to run a statement together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Together {
    Lane,
    Subgroup,
    Workgroup,
}

struct Writer {
    random: Random,
    text: String,
    /// Whether lanes may return early. Then nothing may read a lane that could be gone.
    has_returns: bool,
    /// Whether they may do so at the statement that is being written.
    may_return: bool,
    /// The counters of the loops around the statement, each with the lanes that agree on it.
    loops: Vec<(String, Together)>,
    statements_left: usize,
}

const SIZES: [(usize, usize); 10] =
    [(64, 1), (96, 1), (128, 1), (77, 1), (40, 1), (3, 1), (16, 4), (8, 6), (5, 7), (32, 3)];

/// The text of the kernel `kernel_random_SEED`.
pub fn generate(seed: u64) -> String {
    let mut random = Random(seed ^ 0x6b65_726e_656c);
    let ((width, height), has_returns) = (random.pick(&SIZES), random.one_in(4));
    let (text, loops, may_return) = (String::new(), Vec::new(), has_returns);
    let mut writer = Writer { random, text, has_returns, may_return, loops, statements_left: 14 };
    while writer.statements_left > 0 {
        writer.statement(Together::Workgroup, 1);
    }
    let (body, lanes, defer) = (writer.text, width * height, paths::DEFER);
    format!(
        "#[kernel(workgroup_size = [{width}, {height}])]
pub fn kernel_random_{seed}<B: Backend>(
    lane: Lane<B>, n: u32, data: &[u32], out: SliceMut<B, u32>, shared: WorkgroupArray<B, u32, {lanes}>,
) {{
    const LANES: usize = {lanes};
    {defer}
    let (table, data) = (&data[..{KERNEL_INPUT}], &data[..data.len() / 256]);
    let (workgroup, subgroup, own) = (lane.workgroup(), lane.subgroup(), lane.local_index());
    let (l, [x, y, _], g) = (own as u32, lane.local_id().map(|id| id as u32), lane.workgroup_index() as u32);
    let (mut a, mut b, mut c) = (data[lane.global_index() % 256], l, data[255 - own]);
    let (mut u, mut locals, at) = (n ^ g, [a, 1, 2, c], lane.global_index() * {LANE_OUTPUT} + 4);
    shared.write(own, a);
    workgroup.barrier();
{body}    out.write(at, {DIGEST});
}}
"
    )
}

const DIGEST: &str =
    "a ^ b.rotate_left(7) ^ c.rotate_left(19) ^ u.wrapping_mul(31) ^ locals[(a & 3) as usize]";

impl Writer {
    fn line(&mut self, depth: usize, text: &str) {
        self.text += &format!("{}{text}\n", "    ".repeat(depth));
    }

    fn constant(&mut self) -> u32 {
        self.random.pick(&[
            1,
            2,
            3,
            4,
            5,
            7,
            8,
            12,
            16,
            24,
            31,
            32,
            60,
            250,
            u32::MAX - 5,
            (1 << 31) - 3,
        ])
    }

    /// A `u32` on which the lanes of `together` agree.
    fn value(&mut self, together: Together, depth: usize) -> String {
        if depth == 0 || self.random.one_in(5) {
            let mut names =
                vec!["n".to_owned(), "g".into(), "u".into(), format!("{}u32", self.constant())];
            names.extend(
                self.loops
                    .iter()
                    .filter(|(_, agree)| *agree >= together)
                    .map(|(name, _)| name.clone()),
            );
            match together {
                Together::Lane => {
                    names.extend(["a", "b", "c", "l", "l", "l", "x", "y"].map(String::from))
                }
                Together::Subgroup => {
                    names.extend(["(subgroup.index() as u32)"; 4].map(String::from))
                }
                Together::Workgroup => {}
            }
            return self.random.pick(&names);
        }
        let other = if self.random.one_in(2) { Together::Workgroup } else { together };
        let (p, q, k) =
            (self.value(together, depth - 1), self.value(other, depth - 1), self.constant());
        match self.random.below(20) {
            0..3 => format!("{p}.wrapping_add({q})"),
            3 => format!("{p}.wrapping_sub({q})"),
            4 => format!("{p}.wrapping_mul({k})"),
            5 => format!("({p} {} {q})", self.random.pick(&["^", "|", "&"])),
            6 => format!("({p} {} {k})", self.random.pick(&["/", "%", "&", "|"])),
            7 => format!("({p} {} {})", self.random.pick(&["<<", ">>"]), k % 6),
            8 => format!("{p}.{}({q})", self.random.pick(&["min", "max", "saturating_sub"])),
            9 => format!(
                "({p}.wrapping_add({k}) as {} as u32)",
                self.random.pick(&["u8", "i8", "u16"])
            ),
            10 => {
                format!("(({p} as i32).{}({q} as i32) as u32)", self.random.pick(&["min", "max"]))
            }
            11 => format!("{p}.checked_div({q} & 7).unwrap_or({k})"),
            12 => format!("data[{p} as usize % 256]"),
            13 => format!("data[({p} as usize).min(255)]"),
            14..16 => format!("data.get({p} as usize).copied().unwrap_or({q})"),
            16 => format!("((u64::from({p}) * u64::from({q}) >> 9) as u32)"),
            17 => format!("((({p} & 0xfff) as f32 * 0.75 + 1.5) as u32)"),
            _ => format!("(if {} {{ {p} }} else {{ {q} }})", self.condition(together, depth - 1)),
        }
    }

    fn condition(&mut self, together: Together, depth: usize) -> String {
        let (p, q) = (self.value(together, depth), self.value(Together::Workgroup, 1));
        let order = self.random.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.random.below(5) {
            0 => format!("{p} & {} == 0", self.random.pick(&[1, 2, 3, 8])),
            1 => format!("({p}.wrapping_sub(9) as i32) {order} ({q} % 40) as i32"),
            2 => format!("{p} % 5 {order} {q} % 4"),
            _ => format!("{p} {order} {q} % 70"),
        }
    }

    fn block(&mut self, together: Together, depth: usize) {
        for _ in 0..=self.random.below(3) {
            self.statement(together, depth + 1);
        }
    }

    /// A branch or a loop on something that the lanes of `inner` agree on.
    fn nest(&mut self, inner: Together, depth: usize) {
        if self.random.one_in(2) {
            let condition = self.condition(inner, 1);
            self.line(depth, &format!("if {condition} {{"));
            self.block(inner, depth);
            if self.random.one_in(2) {
                self.line(depth, "} else {");
                self.block(inner, depth);
            }
        } else {
            let (name, rounds) = (format!("i{depth}"), self.value(inner, 1));
            self.line(depth, &format!("'{name}: for {name} in 0..{rounds} % 5 {{"));
            self.loops.push((name, inner));
            self.block(inner, depth);
            self.loops.pop();
        }
        self.line(depth, "}");
    }

    fn statement(&mut self, together: Together, depth: usize) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let (target, value) = (self.random.pick(&["a", "b", "c"]), self.value(Together::Lane, 2));
        let mix = |result: &str| format!("{target} = {target}.rotate_left(5) ^ {result};");
        let text = match self.random.below(22) {
            0..5 if depth < 5 && self.statements_left > 0 => {
                let inner = self.random.pick(&[
                    Together::Lane,
                    Together::Lane,
                    Together::Subgroup,
                    Together::Workgroup,
                ]);
                return self.nest(if inner < together { inner } else { together }, depth);
            }
            5..8 if together == Together::Workgroup => match self.random.one_in(4) {
                true => format!("u = u.wrapping_add({});", self.value(together, 2)),
                false => mix(&self.workgroup_operation(&value)),
            },
            8..10 if together >= Together::Subgroup => mix(&self.subgroup_operation(&value)),
            5..11 if self.loops.last().is_some_and(|(_, agree)| *agree == Together::Lane) => {
                // Only a loop that has no barrier in it may be left by some lanes alone.
                let open = self.loops.iter().filter(|(_, agree)| *agree == Together::Lane);
                let label =
                    self.random.pick(&open.map(|(name, _)| name.clone()).collect::<Vec<_>>());
                let jump = self.random.pick(&["break", "continue"]);
                format!(
                    "if {} {{ {} {jump} '{label}; }}",
                    self.condition(Together::Lane, 1),
                    mix(&value)
                )
            }
            11 if self.may_return => {
                format!("if {value} % 7 == 3 {{ out.write(at, {DIGEST}); return; }}")
            }
            12 => format!("locals[{} as usize % 4] ^= {value};", self.value(Together::Lane, 1)),
            13 => {
                format!("out.atomic({target} as usize % 4).fetch_add({value}, Ordering::Relaxed);")
            }
            14 => format!("{target} = {value}.wrapping_add(l);"),
            15..18 if together >= Together::Subgroup && depth < 4 => {
                return self.closure(together, depth);
            }
            18 | 19 => self.narrow_accesses(target, &value),
            20 => self.computed_accesses(target, &value),
            _ => mix(&value),
        };
        self.line(depth, &text);
    }

    /// Reads the input, or writes the lane's part of the output, at narrow indices.
    fn narrow_accesses(&mut self, target: &str, seed: &str) -> String {
        if self.random.one_in(3) {
            let (key, indices) = tables::indices(&mut self.random, seed, (8, 4, LANE_OUTPUT - 1));
            let write =
                |index: &String| format!(" row.write({index}, {target} ^ {});", index.len());
            let writes: String = indices.iter().map(write).collect();
            return format!("{{ let row = out.slice(at + 1..at + {LANE_OUTPUT}); {key}{writes} }}");
        }
        let bits = self.random.pick(&[8, 16]);
        let (key, indices) = tables::indices(&mut self.random, seed, (bits, 4, KERNEL_INPUT));
        let read =
            |index: &String| format!(" {target} = {target}.rotate_left(3) ^ table[{index}];");
        format!("{{ {key}{} }}", indices.iter().map(read).collect::<String>())
    }

    /// Writes and reads the lane's part of the output, at indices that take 64-bit arithmetic.
    fn computed_accesses(&mut self, target: &str, seed: &str) -> String {
        let ty = self.random.pick(&["u8", "u16", "u32"]);
        let index = self.random.pick(&[
            "wide % 199",
            "wide % (n as usize % 150 + 7)",
            "wide / (usize::MAX / 190)",
            "(wide as i64 % 99 + 99) as usize",
            "wide - wide / 131 * 131",
            "wide >> 57",
            "((wide as u128 * 199) >> 64) as usize",
            "(wide as f64 * 1e-17) as usize",
            "wide.count_ones() as usize",
        ]);
        let other = self.value(Together::Lane, 1);
        format!(
            "{{ let row = out.slice(at + 1..at + {LANE_OUTPUT}).cast::<{ty}>(); let index = |word: u32| {{ let wide = (word as usize + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15); {index} }}; row.write(index({seed}), a as {ty}); row.write(index({other} ^ l), b as {ty}); {target} ^= u32::from(row.read(index(c))); }}"
        )
    }

    fn workgroup_operation(&mut self, value: &str) -> String {
        match self.random.below(if self.has_returns { 1 } else { 4 }) {
            2 => format!("workgroup.sum({value})"),
            3 => format!("workgroup.inclusive_scan({value}, u32::wrapping_add)"),
            _ => format!(
                "{{ shared.write(own, {value}); workgroup.barrier(); let read = shared.read({} as usize % LANES); workgroup.barrier(); read }}",
                self.value(Together::Lane, 1)
            ),
        }
    }

    fn subgroup_operation(&mut self, value: &str) -> String {
        let operation = self.random.pick(&["Add", "Mul", "Min", "Max", "And", "Or", "Xor"]);
        match self.random.below(if self.has_returns { 5 } else { 7 }) {
            0..3 => {
                let method = self.random.pick(&["reduce", "inclusive_scan", "exclusive_scan"]);
                let ty = self.random.pick(&["u32", "i32"]);
                format!("subgroup.{method}(Operation::{operation}, {value} as {ty}) as u32")
            }
            3 => format!("subgroup.ballot({}) as u32", self.condition(Together::Lane, 1)),
            4 => format!(
                "u32::from(subgroup.{}({value} & 3 == 0))",
                self.random.pick(&["any", "all"])
            ),
            5 => format!(
                "subgroup.shuffle_up({value}, {} as usize % 4)",
                self.value(Together::Subgroup, 1)
            ),
            _ => {
                let source = self.value(Together::Lane, 1);
                format!(
                    "subgroup.shuffle({value}, ({source} % subgroup.ballot(true).count_ones()) as usize)"
                )
            }
        }
    }
}
