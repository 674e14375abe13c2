//! Reads a `fmt::Arguments` at compile time, so that the host can format it.
//!
//! It is a constant template, and a local array with the address and the formatter of each argument.
//!
//! ```text
//! store ptr %x, ptr %arguments
//! store ptr @"<f32 as Display>::fmt", ptr %arguments + 8     =>     "x = ", {0:.2} of the f32 at %x
//! call @print(ptr @"\x04x = \xc5..", ptr %arguments)
//! ```
//!
//! That layout is private to `core`, so what does not look as expected is not read. Only loads are added.

use std::collections::HashMap;

use khal_runtime::format::{Count, Format, Piece, Placeholder, Shape, Style};

use crate::llvm::{Builder, Function, Module, Opcode, Type, Value};
use crate::passes::panic_messages::{resolve, string_at};

/// The longest array of `&str` that is formatted. Each of its elements is an argument.
const MOST_STRINGS: u64 = 64;

/// Where an argument's bytes are.
#[derive(Clone, Copy)]
pub enum Source {
    /// In this `i64`.
    Word(Value),
    /// At an address, and so many of them, as a `usize`.
    Memory { address: Value, bytes: Value },
}

/// A message as it is being put together.
pub struct Draft<'a> {
    module: &'a Module,
    pub builder: Builder,
    pub format: Format,
    pub sources: Vec<Source>,
    /// The bytes that are left for arguments, if there is a limit.
    room: Option<usize>,
    /// What the first `{}` stands for, if a value is left out.
    pub left_out: Option<String>,
}

impl<'a> Draft<'a> {
    /// An empty message, whose arguments are loaded before `call`.
    pub fn new(module: &'a Module, call: Value, room: Option<usize>) -> Self {
        let (format, sources) = Default::default();
        Self { module, builder: Builder::before(call), format, sources, room, left_out: None }
    }

    pub fn text(&mut self, text: &str) {
        match self.format.pieces.last_mut() {
            Some(Piece::Text(last)) => *last += text,
            _ => self.format.pieces.push(Piece::Text(text.to_owned())),
        }
    }

    /// Adds `{}` for a value, whose type may be known.
    pub fn gap(&mut self, ty: Option<&str>) {
        let what = ty.map_or("this message".to_owned(), |ty| format!("a value of type `{ty}`"));
        self.left_out.get_or_insert(what);
        self.text("{}");
    }

    /// The offset of `word`, which is 0 or 1, in element `index` of an array of pairs of words.
    fn in_pairs(&self, index: u64, word: u64) -> u64 {
        (2 * index + word) * self.module.pointer_bytes()
    }

    /// Adds an argument, and gives its index.
    fn argument(&mut self, shape: Shape, source: Source) -> Option<usize> {
        if let Some(room) = &mut self.room {
            *room = room.checked_sub(shape.size()?)?;
        }
        self.format.arguments.push(shape);
        self.sources.push(source);
        Some(self.sources.len() - 1)
    }

    /// Adds a `usize` as an argument.
    pub fn word(&mut self, value: Value) -> Option<usize> {
        (value.ty() == self.module.usize()).then_some(())?;
        self.argument(Shape::Unsigned(8), Source::Word(self.builder.resize(value, 64, false)))
    }

    /// Adds a `usize` to the text.
    pub fn number(&mut self, value: Value) {
        match self.word(value) {
            Some(argument) => self.placeholder(Placeholder { argument, ..Default::default() }),
            None => self.gap(None),
        }
    }

    fn placeholder(&mut self, placeholder: Placeholder) {
        self.format.pieces.push(Piece::Value(placeholder));
    }

    /// Adds to the text the value at `address`, of the Rust type `ty`.
    pub fn value(&mut self, ty: &str, address: Value, style: Style) {
        self.value_with(ty, address, Placeholder { style, ..Default::default() });
    }

    /// The same for the type and the trait of the function `formatter`.
    pub fn formatted_by(&mut self, formatter: Option<Function>, address: Value) {
        match formatter.and_then(implementation) {
            Some((ty, style)) => self.value(&ty, address, style),
            None => self.gap(None),
        }
    }

    fn value_with(&mut self, ty: &str, address: Value, placeholder: Placeholder) {
        let is_plain = placeholder.width.is_none() && placeholder.precision.is_none();
        let constant =
            (ty == "&str" && is_plain).then(|| string_at(self.module, address)).flatten();
        if let Some(text) = constant {
            let is_quoted = placeholder.style != Style::Display;
            return self.text(&if is_quoted { format!("{text:?}") } else { text });
        }
        let strings =
            ty.strip_prefix("[&str; ").and_then(|rest| rest.strip_suffix(']')?.parse().ok());
        if let Some(len @ ..=MOST_STRINGS) = strings.filter(|_| !placeholder.alternate) {
            self.text("[");
            for index in 0..len {
                self.text(if index == 0 { "" } else { ", " });
                let element = self.builder.offset(address, Value::u64(self.in_pairs(index, 0)));
                self.value_with("&str", element, placeholder.clone());
            }
            return self.text("]");
        }
        match self.follow(ty, address).and_then(|(shape, source)| self.argument(shape, source)) {
            Some(argument) => self.placeholder(Placeholder { argument, ..placeholder }),
            None => self.gap(Some(ty)),
        }
    }

    /// Loads the references that lead from `address` to a type with none.
    fn follow(&self, ty: &str, address: Value) -> Option<(Shape, Source)> {
        let (b, word) = (&self.builder, self.module.pointer_bytes());
        let Some(target) = ty.strip_prefix("&mut ").or(ty.strip_prefix('&')) else {
            let shape = shape(ty, word)?;
            let bytes = b.usize(shape.size()? as u64);
            return Some((shape, Source::Memory { address, bytes }));
        };
        let start = b.load(Type::pointer(0), address, word as u32);
        let (shape, stride) = match shape(target, word) {
            Some(Shape::Str) => (Shape::Str, 1),
            Some(Shape::Slice(element)) => (Shape::Slice(element.clone()), element.size()?),
            _ => return self.follow(target, start),
        };
        let len = b.load(self.module.usize(), b.offset(address, Value::u64(word)), word as u32);
        let bytes = b.binary_with(Opcode::Mul, len, stride as u128);
        (stride > 0).then_some((shape, Source::Memory { address: start, bytes }))
    }

    /// Adds the `fmt::Arguments` that is made of these two words.
    pub fn arguments(&mut self, template: Value, array: Value) {
        let [template, array] = [template, array].map(|it| resolve(self.module, it));
        let Some(pieces) = pieces(self.module, template, array) else { return self.gap(None) };
        let stored = stored(self.module, array);
        for piece in pieces {
            match piece {
                Piece::Value(placeholder) => {
                    self.element(array, &stored, placeholder).unwrap_or_else(|| self.gap(None));
                }
                Piece::Text(text) => self.text(&text),
                Piece::BadRange => unreachable!("no template has it"),
            }
        }
    }

    fn element(
        &mut self,
        array: Value,
        stored: &HashMap<i64, Option<Value>>,
        mut placeholder: Placeholder,
    ) -> Option<()> {
        let word =
            |word| *stored.get(&(self.in_pairs(placeholder.argument as u64, word) as i64))?;
        let (address, (ty, style)) = (word(0)?, implementation(word(1)?.as_function()?)?);
        for count in [&mut placeholder.width, &mut placeholder.precision] {
            if let Some(Count::Argument(index)) = count {
                let offset = Value::u64(self.in_pairs(*index as u64, 1));
                let (address, bytes) = (self.builder.offset(array, offset), self.builder.usize(2));
                *index = self.argument(Shape::Unsigned(2), Source::Memory { address, bytes })?;
            }
        }
        let is_hexadecimal = placeholder.style != Style::Display && style == Style::Debug;
        placeholder.style = if is_hexadecimal { placeholder.style } else { style };
        self.value_with(&ty, address, placeholder);
        Some(())
    }
}

/// What is stored at each offset of the local `array`, if that is one value.
fn stored(module: &Module, array: Value) -> HashMap<i64, Option<Value>> {
    let mut stored = HashMap::new();
    let mut pointers = Vec::from_iter(array.is(Opcode::Alloca).then_some((array, 0)));
    while let Some((pointer, offset)) = pointers.pop() {
        for user in pointer.users() {
            if user.is(Opcode::GetElementPtr) {
                pointers.push((user, offset + module.element_offset(user).0));
            } else if user.is(Opcode::Store) && user.operand(1) == pointer {
                let value = Some(user.operand(0));
                let known = stored.entry(offset).or_insert(value);
                *known = value.filter(|_| *known == value);
            }
        }
    }
    stored
}

/// The type and the trait that `formatter` is the method `fmt` of.
fn implementation(formatter: Function) -> Option<(String, Style)> {
    let path = formatter.path();
    let names = path.strip_suffix(">::fmt")?;
    let (ty, name) = match names.split_once("<impl core::fmt::") {
        Some((_, names)) => names.split_once(" for ").map(|(name, ty)| (ty, name))?,
        None => names.strip_prefix('<')?.rsplit_once(" as core::fmt::")?,
    };
    use Style::*;
    let mut styles =
        [Display, Debug, LowerHex, UpperHex, Octal, Binary, LowerExp, UpperExp].into_iter();
    Some((ty.to_owned(), styles.find(|style| format!("{style:?}") == name)?))
}

/// The shape of `ty` in a program whose `usize` has `word` bytes.
fn shape(ty: &str, word: u64) -> Option<Shape> {
    if let Some(inner) = ty.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        let sized = |ty| shape(ty, word).filter(|element| element.size().is_some()).map(Box::new);
        return match inner.rsplit_once("; ").map(|(element, len)| (element, len.parse())) {
            Some((element, Ok(len))) => Some(Shape::Array(sized(element)?, len)),
            _ => sized(inner).map(Shape::Slice),
        };
    }
    let size = || match &ty[1..] {
        "size" => Some(word as usize),
        bits => bits.parse::<usize>().ok().map(|bits| bits / 8),
    };
    match ty {
        "bool" => Some(Shape::Bool),
        "char" => Some(Shape::Char),
        "str" => Some(Shape::Str),
        "f32" | "f64" => size().map(Shape::Float),
        _ if ty.starts_with('u') => size().map(Shape::Unsigned),
        _ if ty.starts_with('i') => size().map(Shape::Signed),
        _ => None,
    }
}

/// The pieces of a `fmt::Arguments`: a plain string with its length in `array`, or else a template. Each
/// index is one of the array.
pub fn pieces(module: &Module, template: Value, array: Value) -> Option<Vec<Piece>> {
    if array.is(Opcode::IntToPtr) {
        let tagged = array.operand(0).as_u64()?;
        // An even number is the dangling address of an empty array.
        if tagged & 1 == 1 {
            return Some(vec![Piece::Text(module.constant_string(template, tagged >> 1)?)]);
        }
    }
    let (global, start) = module.constant_address(template)?;
    let memory = module.constant_bytes(global.initializer()?)?;
    let (mut bytes, mut pieces, mut next) = (memory.bytes.get(start as usize..)?, Vec::new(), 0);
    loop {
        let len = match *bytes.split_off_first()? {
            0 => return Some(pieces),
            short @ ..0x80 => short.into(),
            0x80 => u16::from_le_bytes(take(&mut bytes)?),
            kind => {
                let placeholder = placeholder(kind, &mut bytes, next)?;
                next = placeholder.argument + 1;
                pieces.push(Piece::Value(placeholder));
                continue;
            }
        };
        let text = str::from_utf8(bytes.split_off(..usize::from(len))?).ok()?;
        pieces.push(Piece::Text(text.to_owned()));
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

/// The low bits of `kind` say which of the flags, the width, the precision and the index follow.
fn placeholder(kind: u8, bytes: &mut &[u8], next: usize) -> Option<Placeholder> {
    let has = |bit: u8| kind >> bit & 1 == 1;
    let flags = if has(0) { u32::from_le_bytes(take(bytes)?) } else { 3 << 29 };
    let flag = |bit: u32| flags >> bit & 1 == 1;
    let mut number = |bit| if has(bit) { take(bytes).map(u16::from_le_bytes) } else { Some(0) };
    let (width, precision, index) = (number(1)?, number(2)?, number(3)?);
    let count = |number: u16, is_index| match is_index {
        true => Count::Argument(number.into()),
        false => Count::Fixed(number),
    };
    let halves = [Some(0), Some(2), Some(1), None][flags as usize >> 29 & 3];
    Some(Placeholder {
        argument: if has(3) { index.into() } else { next },
        style: match (flag(25), flag(26)) {
            (true, _) => Style::DebugLowerHex,
            (_, true) => Style::DebugUpperHex,
            _ => Style::Display,
        },
        align: char::from_u32(flags & 0x1f_ffff).zip(halves),
        plus: flag(21),
        alternate: flag(23),
        zero: flag(24),
        width: flag(27).then(|| count(width, has(4))),
        precision: flag(28).then(|| count(precision, has(5))),
    })
}
