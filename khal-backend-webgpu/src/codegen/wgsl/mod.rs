//! The body of a shader, as a tree of statements in which every expression is one operation.
//!
//! | File | Job |
//! |---|---|
//! | `code` | adds statements, and shares equal expressions |
//! | `operations` | the operators, with constant folding |
//! | `dead_code` | removes what has no effect |
//! | `nesting` | flattens deep `if`s |
//! | `grouping` | bounds the paths through a loop, for SwiftShader |
//! | `uniformity` | checks the barriers by WGSL's rules |
//! | `print` | gives each name its scope, and writes the text |

mod code;
mod dead_code;
mod grouping;
mod nesting;
mod operations;
mod print;
mod uniformity;

use std::borrow::Cow;

use khal_compiler::manifest::Shader;

pub use self::code::{Code, OpenBlock};
pub use self::operations::Operator;
pub use self::print::empty;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    U32,
    F32,
    /// Of this many `u32`.
    Vector(u32),
    /// What `atomicCompareExchangeWeak` returns. It has no name, so no variable can hold it.
    Exchange,
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    /// A scalar with these bits.
    Constant(Type, u32),
    /// A value or a variable of the function, by its number.
    Local(Type, usize),
    /// One of [`Code::globals`], by its index.
    Global(usize),
}

impl Id {
    pub const ZERO: Self = Self::u32(0);

    pub const fn u32(value: u32) -> Self {
        Self::Constant(Type::U32, value)
    }

    pub const fn bool(value: bool) -> Self {
        Self::Constant(Type::Bool, value as u32)
    }

    pub fn ty(self) -> Type {
        let (Self::Constant(ty, _) | Self::Local(ty, _)) = self else {
            panic!("a global is no value")
        };
        ty
    }

    /// Its bits, if it is a constant.
    pub fn known(self) -> Option<u32> {
        if let Self::Constant(_, bits) = self { Some(bits) } else { None }
    }

    fn number(self) -> Option<usize> {
        if let Self::Local(_, number) = self { Some(number) } else { None }
    }
}

/// Something that is declared outside the function's body, and only if the body uses it.
pub struct Global {
    pub name: String,
    pub declaration: Declaration,
}

pub enum Declaration {
    /// A line before the function.
    Variable(String),
    /// A parameter of the function, with its attribute.
    Parameter(String),
    /// Text after the function, which several globals can share.
    Functions(&'static str),
}

/// What an expression's result depends on, and whether it does more than give one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function of its operands alone.
    Pure,
    /// The present value of the variable that is its operand.
    Variable,
    /// Its result can differ between lanes, or over time.
    Varying,
    /// A load of the element `$0[$1]` of workgroup memory, which could be a `workgroupUniformLoad`.
    WorkgroupLoad,
    /// It must run even if its result is not used.
    Effect,
    /// The same, and all the lanes of the workgroup must run it together.
    Barrier,
}

pub struct Expression {
    /// Its text, with `$0` to `$9` for its operands.
    pub form: Cow<'static, str>,
    pub operands: Vec<Id>,
    pub kind: Kind,
}

pub enum Statement {
    /// Defines a value. Any later statement can use it, even outside this block.
    Let(Id, Expression),
    /// Gives a variable a value. Each starts as zero, whenever the block around all its uses is entered.
    Assign(Id, Id),
    Do(Expression),
    If(Id, Vec<Statement>, Vec<Statement>),
    Loop(Vec<Statement>),
    Break,
    Return,
}

impl Code {
    /// The text of the shader, unless WGSL would refuse one of its barriers.
    pub fn finish(mut self, shader: &Shader) -> Option<String> {
        let mut body = self.take_body();
        dead_code::remove(&mut body, self.local_count());
        let mut body = nesting::limit(&mut self, body);
        grouping::apply(&mut self, &mut body);
        uniformity::satisfy(&mut body, self.local_count())
            .then(|| print::shader(&self, &body, shader))
    }
}
