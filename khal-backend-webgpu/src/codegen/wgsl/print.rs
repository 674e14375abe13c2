//! Writes the text of a shader.
//!
//! A value is a `let`, unless it is used outside the block that defines it. Then it is a `var`, which like any
//! variable is declared in the innermost block around all its uses.

use std::collections::BTreeSet;
use std::fmt::Write;

use khal_compiler::manifest::Shader;

use super::{Code, Declaration, Expression, Id, Statement, Type};
use crate::abi::{self, binding, block, constant};

/// Words on a line of the tables.
const LINE_WORDS: usize = 12;

pub fn shader(code: &Code, body: &[Statement], shader: &Shader) -> String {
    let scopes = Scopes::of(body, code.local_count());
    let mut printer = Printer { code, scopes: &scopes, blocks: 0, text: String::new() };
    printer.block(body, 1);

    let (mut variables, mut parameters, mut functions) =
        (String::new(), Vec::new(), BTreeSet::new());
    for &index in &scopes.globals {
        match &code.globals[index].declaration {
            Declaration::Variable(line) => variables += line,
            Declaration::Parameter(text) => parameters.push(&**text),
            Declaration::Functions(text) => _ = functions.insert(*text),
        }
    }
    let mut text = preamble(shader) + &variables;
    for line in code.tables.chunks(LINE_WORDS) {
        let words: String = line.iter().map(|word| format!(" {word:x}")).collect();
        _ = writeln!(text, "{}{words}", abi::TABLES_PREFIX);
    }
    text += &entry(shader, &parameters.join(", "), &printer.text);
    functions.into_iter().fold(text, |text, functions| text + "\n" + functions)
}

/// A shader that does nothing, for a kernel that no device can run.
pub fn empty(shader: &Shader) -> String {
    format!(
        "{}// It requires {}.\n{}",
        preamble(shader),
        shader.requirements.join(", "),
        entry(shader, "", "")
    )
}

/// What every shader declares.
fn preamble(shader: &Shader) -> String {
    let mut text = String::new();
    if shader.requires(abi::feature::SUBGROUPS) {
        // The compiler has brought the lanes of a subgroup together, in ways that WGSL's analysis cannot follow.
        text = format!("{}diagnostic(off, subgroup_uniformity);\n", abi::SUBGROUPS_DIRECTIVE);
    }
    let constants = [
        (constant::LAUNCH_SIZED_MEMORY, 1),
        (constant::SUBGROUP_SIZE, 32),
        (constant::FUSED, 0),
        (constant::HALF_CONVERSIONS, 0),
        (constant::GUARD_LOOPS, 0),
        (constant::GROUP_BRANCHES, 1),
    ];
    constants
        .iter()
        .for_each(|(name, default)| _ = writeln!(text, "override {name}: u32 = {default}u;"));
    let (prefix, len) =
        (abi::BINDING_PREFIX, (u64::from(block::ARGUMENTS) + shader.argument_bytes()).div_ceil(16));
    text + &format!("{prefix}{}) var<uniform> launch: array<vec4u, {len}>;\n", binding::LAUNCH)
}

fn entry(shader: &Shader, parameters: &str, body: &str) -> String {
    let lanes = shader.workgroup_size.iter().fold(1u32, |lanes, &size| lanes.saturating_mul(size));
    // A pipeline's automatic layout has only the bindings that its entry point names.
    format!(
        "\n@compute @workgroup_size({lanes})\nfn {}({parameters}) {{\n  _ = launch[0].x;\n{body}}}\n",
        shader.entry
    )
}

/// Where each local is declared. Blocks are numbered in the order of the text.
struct Scopes {
    /// The block around each block.
    parents: Vec<usize>,
    /// For each local, the innermost block around all its uses.
    homes: Vec<Option<(usize, Type)>>,
    /// For each local that is a value, the block that defines it.
    definitions: Vec<Option<usize>>,
    /// For each block, its variables.
    variables: Vec<Vec<(usize, Type)>>,
    globals: BTreeSet<usize>,
}

impl Scopes {
    fn of(body: &[Statement], locals: usize) -> Self {
        let (parents, variables, globals) = Default::default();
        let mut this = Self {
            parents,
            homes: vec![None; locals],
            definitions: vec![None; locals],
            variables,
            globals,
        };
        this.visit(body, 0);
        this.variables = vec![Vec::new(); this.parents.len()];
        for number in 0..locals {
            if let Some((home, ty)) = this.homes[number].filter(|_| !this.is_let(number)) {
                this.variables[home].push((number, ty));
            }
        }
        this
    }

    fn is_let(&self, number: usize) -> bool {
        self.definitions[number] == self.homes[number].map(|(home, _)| home)
    }

    fn visit(&mut self, block: &[Statement], parent: usize) {
        let own = self.parents.len();
        self.parents.push(parent);
        for statement in block {
            match statement {
                Statement::Let(value, expression) => {
                    self.definitions[value.number().expect("a local")] = Some(own);
                    expression.operands.iter().chain([value]).for_each(|&id| self.mention(id, own));
                }
                Statement::Assign(variable, value) => {
                    [*variable, *value].into_iter().for_each(|id| self.mention(id, own))
                }
                Statement::Do(expression) => {
                    expression.operands.iter().for_each(|&id| self.mention(id, own))
                }
                Statement::If(condition, then, otherwise) => {
                    self.mention(*condition, own);
                    self.visit(then, own);
                    self.visit(otherwise, own);
                }
                Statement::Loop(body) => self.visit(body, own),
                Statement::Break | Statement::Return => {}
            }
        }
    }

    fn mention(&mut self, id: Id, mut block: usize) {
        match id {
            Id::Constant(..) => {}
            Id::Global(index) => _ = self.globals.insert(index),
            Id::Local(ty, number) => {
                let mut home = self.homes[number].map_or(block, |(home, _)| home);
                while home != block {
                    (home, block) = (home.min(block), self.parents[home.max(block)]);
                }
                self.homes[number] = Some((home, ty));
            }
        }
    }
}

struct Printer<'a> {
    code: &'a Code,
    scopes: &'a Scopes,
    /// The blocks that have been started.
    blocks: usize,
    text: String,
}

impl Printer<'_> {
    fn block(&mut self, block: &[Statement], depth: usize) {
        let indent = "  ".repeat(depth);
        for &(number, ty) in &self.scopes.variables[self.blocks] {
            _ = writeln!(self.text, "{indent}var v{number}: {};", type_name(ty));
        }
        self.blocks += 1;
        for statement in block {
            self.text += &indent;
            self.statement(statement, depth, &indent);
            self.text.push('\n');
        }
    }

    fn statement(&mut self, statement: &Statement, depth: usize, indent: &str) {
        match statement {
            Statement::Let(value, expression) => {
                self.text += if value.number().is_some_and(|it| self.scopes.is_let(it)) {
                    "let "
                } else {
                    ""
                };
                self.fill("$0 = ", &[*value]);
                self.expression(expression);
            }
            Statement::Assign(variable, value) => self.fill("$0 = $1;", &[*variable, *value]),
            Statement::Do(expression) => self.expression(expression),
            Statement::If(condition, then, otherwise) => {
                self.fill("if $0 {\n", &[*condition]);
                self.block(then, depth + 1);
                if !otherwise.is_empty() {
                    _ = writeln!(self.text, "{indent}}} else {{");
                }
                self.block(otherwise, depth + 1);
                _ = write!(self.text, "{indent}}}");
            }
            Statement::Loop(body) => {
                self.text += "loop {\n";
                self.block(body, depth + 1);
                _ = write!(self.text, "{indent}}}");
            }
            Statement::Break => self.text += "break;",
            Statement::Return => self.text += "return;",
        }
    }

    fn expression(&mut self, expression: &Expression) {
        self.fill(&expression.form, &expression.operands);
        self.text.push(';');
    }

    fn fill(&mut self, form: &str, operands: &[Id]) {
        let mut pieces = form.split('$');
        self.text.extend(pieces.next());
        for piece in pieces {
            self.operand(operands[usize::from(piece.as_bytes()[0] - b'0')]);
            self.text += &piece[1..];
        }
    }

    fn operand(&mut self, id: Id) {
        let text = &mut self.text;
        _ = match id {
            Id::Local(_, number) => write!(text, "v{number}"),
            Id::Global(index) => write!(text, "{}", self.code.globals[index].name),
            Id::Constant(Type::Bool, bit) => write!(text, "{}", bit != 0),
            Id::Constant(Type::F32, bits) => match f32::from_bits(bits) {
                // As an `f64` it has the digits to be read back exactly, however it is rounded on the way.
                value if value.is_normal() => {
                    write!(text, "({:?}f)", f64::from(value))
                }
                // WGSL has no constant that is infinite or NaN, and may flush a denormal, or drop a zero's sign or
                // a sum with it.
                _ => write!(text, "bitcast<f32>(launch[0].y ^ {bits:#x}u)"),
            },
            Id::Constant(_, word) => write!(text, "{word}u"),
        };
    }
}

fn type_name(ty: Type) -> String {
    match ty {
        Type::Bool => "bool".to_owned(),
        Type::U32 => "u32".to_owned(),
        Type::F32 => "f32".to_owned(),
        Type::Vector(len) => format!("vec{len}u"),
        Type::Exchange => unreachable!("its parts are read at once"),
    }
}
