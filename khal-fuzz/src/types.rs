//! The types that a case uses.

use std::fmt;

/// A number type, by its name in Rust.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar(&'static str);

impl Scalar {
    pub const U32: Self = Self("u32");
    pub const ALL: [Self; 14] = [
        Self("u8"),
        Self("i8"),
        Self("u16"),
        Self("i16"),
        Self("u32"),
        Self("i32"),
        Self("u64"),
        Self("i64"),
        Self("u128"),
        Self("i128"),
        Self("usize"),
        Self("isize"),
        Self("f32"),
        Self("f64"),
    ];

    /// The elements of tables that narrow integers index.
    pub const TABLES: [Self; 5] = [Self("u8"), Self("i16"), Self("u32"), Self("i32"), Self("u64")];

    pub fn bits(self) -> u32 {
        self.0[1..].parse().unwrap_or(64)
    }

    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    pub fn is_signed(self) -> bool {
        self.0.starts_with('i')
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// The type of a variable, or of an array's elements. All are `Copy`.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Scalar(Scalar),
    Tuple(Scalar, Scalar),
    Option(Scalar),
    /// The case's struct.
    Record,
    /// The case's enum.
    Shape,
    Reference,
    /// A slice of at most 12 words, which keeps loops over it short.
    Slice,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => write!(f, "{scalar}"),
            Self::Tuple(first, second) => write!(f, "({first}, {second})"),
            Self::Option(scalar) => write!(f, "Option<{scalar}>"),
            Self::Record => f.write_str("Record"),
            Self::Shape => f.write_str("Shape"),
            Self::Reference => f.write_str("&u32"),
            Self::Slice => f.write_str("&[u32]"),
        }
    }
}

/// A variable in scope.
#[derive(Clone)]
pub struct Variable {
    /// An expression that names it, such as `v1` or `(*m2)`.
    pub name: String,
    pub kind: Kind,
    /// The length, if it is an array.
    pub length: Option<usize>,
    pub mutable: bool,
}

impl Variable {
    pub fn constant(name: &str, kind: Kind) -> Self {
        Self { name: name.to_owned(), kind, length: None, mutable: false }
    }

    /// What the mutable reference `name` points to.
    pub fn behind(name: &str, kind: Kind, length: Option<usize>) -> Self {
        Self { name: format!("(*{name})"), kind, length, mutable: true }
    }

    pub fn type_name(&self) -> String {
        self.length.map_or(self.kind.to_string(), |length| format!("[{}; {length}]", self.kind))
    }
}
