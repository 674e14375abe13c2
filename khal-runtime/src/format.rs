//! Messages whose values come from a device: the compiler keeps the format string, a lane sends the bytes
//! of its arguments, and the host formats them.

use std::fmt::{self, Debug, Display, Formatter};

use bytemuck::pod_read_unaligned as read;
#[cfg(not(khal_device))]
use serde::{Deserialize, Serialize};

macro_rules! stored {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(not(khal_device), derive(Serialize, Deserialize), serde(rename_all = "snake_case"))]
        $item
    )*};
}

stored! {
    /// A format string, and the types of its arguments.
    #[derive(Default)]
    pub struct Format {
        pub pieces: Vec<Piece>,
        pub arguments: Vec<Shape>,
    }

    pub enum Piece {
        Text(String),
        Value(Placeholder),
        /// What `core` says of a range that does not fit a slice. The arguments are its start, its end and
        /// the slice's length.
        BadRange,
    }

    /// What is between a pair of braces.
    #[derive(Default)]
    pub struct Placeholder {
        pub argument: usize,
        pub style: Style,
        /// The fill, and the halves of the padding that go before the value.
        pub align: Option<(char, usize)>,
        pub plus: bool,
        pub alternate: bool,
        pub zero: bool,
        pub width: Option<Count>,
        pub precision: Option<Count>,
    }

    #[derive(Copy)]
    pub enum Count {
        Fixed(u16),
        Argument(usize),
    }

    /// The trait of `core::fmt`.
    #[derive(Copy, Default)]
    pub enum Style {
        #[default]
        Display,
        Debug,
        /// `{:x?}`
        DebugLowerHex,
        DebugUpperHex,
        LowerHex,
        UpperHex,
        Octal,
        Binary,
        LowerExp,
        UpperExp,
    }

    /// A type with no pointer in it.
    pub enum Shape {
        Bool,
        Char,
        Str,
        /// Each number has its size in bytes.
        Unsigned(usize),
        Signed(usize),
        Float(usize),
        Array(Box<Shape>, usize),
        Slice(Box<Shape>),
    }

    /// A `print!` or `eprint!` of a shader.
    pub struct Print {
        /// What its records in the log start with. It fits in 53 bits.
        pub id: u64,
        pub is_error: bool,
        pub format: Format,
    }

    /// The message of some fault sites, whose lanes send its values.
    pub struct FaultFormat {
        pub sites: Vec<u32>,
        pub format: Format,
    }
}

impl Shape {
    /// Its size in bytes, if the type says that.
    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Bool => Some(1),
            Self::Char => Some(4),
            Self::Unsigned(size) | Self::Signed(size) | Self::Float(size) => Some(*size),
            Self::Array(element, len) => element.size()?.checked_mul(*len),
            Self::Str | Self::Slice(_) => None,
        }
    }
}

impl Format {
    /// The message for the bytes of each argument, unless those do not fit their shapes.
    pub fn render(&self, values: &[&[u8]]) -> Option<String> {
        let number = |index: usize| Some(unsigned(values.get(index)?));
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::BadRange => Some(bad_range(number(0)?, number(1)?, number(2)?)),
            Piece::Value(placeholder) => {
                let count = |count| match count {
                    Some(Count::Argument(index)) => number(index).map(|it| Some(it as u16)),
                    Some(Count::Fixed(count)) => Some(Some(count)),
                    None => Some(None),
                };
                let (width, precision) = (count(placeholder.width)?, count(placeholder.precision)?);
                let (shape, bytes) =
                    (self.arguments.get(placeholder.argument)?, values.get(placeholder.argument)?);
                Options { placeholder, width: width.unwrap_or(0), precision }.value(shape, bytes)
            }
        };
        self.pieces.iter().map(piece).collect()
    }

    /// The same for arguments of fixed sizes, which follow each other in `bytes` with no padding.
    pub fn render_packed(&self, mut bytes: &[u8]) -> Option<String> {
        let values = self.arguments.iter().map(|shape| bytes.split_off(..shape.size()?));
        self.render(&values.collect::<Option<Vec<_>>>()?)
    }
}

fn unsigned(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

fn bad_range(start: u128, end: u128, len: u128) -> String {
    if start > len {
        format!("range start index {start} out of range for slice of length {len}")
    } else if end <= len && start > end {
        format!("slice index starts at {start} but ends at {end}")
    } else {
        format!("range end index {end} out of range for slice of length {len}")
    }
}

/// A placeholder, with its counts known.
struct Options<'a> {
    placeholder: &'a Placeholder,
    width: u16,
    precision: Option<u16>,
}

impl Options<'_> {
    fn value(&self, shape: &Shape, bytes: &[u8]) -> Option<String> {
        let (Shape::Array(element, _) | Shape::Slice(element)) = shape else {
            let is_whole = shape.size().is_none_or(|size| size == bytes.len());
            return is_whole.then(|| self.padded(&Scalar(shape, bytes, self.placeholder.style)))?;
        };
        let size = element.size()?;
        let len = match shape {
            Shape::Array(_, len) => *len,
            _ => bytes.len().checked_div(size)?,
        };
        let item = |index: usize| self.value(element, bytes.get(index * size..)?.get(..size)?);
        let items = (0..len).map(item).collect::<Option<Vec<_>>>()?;
        let list = Vec::from_iter(items.iter().map(|text| fmt::from_fn(|f| f.write_str(text))));
        Some(if self.placeholder.alternate { format!("{list:#?}") } else { format!("{list:?}") })
    }

    /// Stable Rust cannot choose a fill at run time, so this moves and replaces the default padding.
    fn padded(&self, value: &Scalar<'_>) -> Option<String> {
        let padded = self.formatted(value, self.width)?;
        let is_number = !matches!(value.0, Shape::Bool | Shape::Char | Shape::Str);
        let Placeholder { align: Some((fill, halves)), zero, .. } = *self.placeholder else {
            return Some(padded);
        };
        if zero && is_number {
            return Some(padded);
        }
        let bare = self.formatted(value, 0)?;
        let padding = padded.len() - bare.len();
        let (before, fill) = (padding * halves.min(2) / 2, fill.to_string());
        Some(fill.repeat(before) + &bare + &fill.repeat(padding - before))
    }

    fn formatted(&self, value: &Scalar<'_>, width: u16) -> Option<String> {
        use fmt::Write;
        let (&Placeholder { plus, alternate, zero, .. }, width) =
            (self.placeholder, usize::from(width));
        let mut text = String::new();
        macro_rules! flags {
            ($($flags:pat => $spelling:literal,)*) => {
                match ((plus, alternate, zero), self.precision.map(usize::from)) {$(
                    ($flags, None) => write!(text, concat!("{0:", $spelling, "1$}"), value, width),
                    ($flags, Some(precision)) => {
                        write!(text, concat!("{0:", $spelling, "1$.2$}"), value, width, precision)
                    }
                )*}
            };
        }
        let written = flags! {
            (false, false, false) => "",
            (false, false, true) => "0",
            (false, true, false) => "#",
            (false, true, true) => "#0",
            (true, false, false) => "+",
            (true, false, true) => "+0",
            (true, true, false) => "+#",
            (true, true, true) => "+#0",
        };
        written.ok().map(|()| text)
    }
}

/// Its `Display` is that trait of the value which the style names.
struct Scalar<'a>(&'a Shape, &'a [u8], Style);

impl Display for Scalar<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(shape, bytes, style) = *self;
        macro_rules! styles {
            ($value:expr $(, $($style:ident)|+ => $trait:ident)*) => {
                match style {
                    $($(Style::$style)|+ => fmt::$trait::fmt(&$value, f),)*
                    Style::Display => Display::fmt(&$value, f),
                    _ => Debug::fmt(&$value, f),
                }
            };
        }
        macro_rules! float {
            ($type:ty) => {
                styles!(read::<$type>(bytes), LowerExp => LowerExp, UpperExp => UpperExp)
            };
        }
        macro_rules! integer {
            ($value:expr) => {
                styles!($value, LowerExp => LowerExp, UpperExp => UpperExp, Octal => Octal,
                    Binary => Binary, LowerHex | DebugLowerHex => LowerHex,
                    UpperHex | DebugUpperHex => UpperHex)
            };
        }
        match shape {
            Shape::Bool => styles!(bytes[0] != 0),
            Shape::Char => styles!(char::from_u32(read(bytes)).ok_or(fmt::Error)?),
            Shape::Str => styles!(String::from_utf8_lossy(bytes)),
            Shape::Float(4) => float!(f32),
            Shape::Float(8) => float!(f64),
            Shape::Unsigned(..=16) => integer!(unsigned(bytes)),
            Shape::Signed(1) => integer!(read::<i8>(bytes)),
            Shape::Signed(2) => integer!(read::<i16>(bytes)),
            Shape::Signed(4) => integer!(read::<i32>(bytes)),
            Shape::Signed(8) => integer!(read::<i64>(bytes)),
            Shape::Signed(16) => integer!(read::<i128>(bytes)),
            _ => Err(fmt::Error),
        }
    }
}
