//! NEON's table look-ups, and its loads and stores of several vectors.

use super::elements;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, TypeKind, Value};

pub fn rewrite(b: &Builder, name: &str, arguments: &[Value], ty: Type) -> Option<Value> {
    match (name, arguments) {
        ("tbl1" | "tbl2" | "tbl3" | "tbl4", [tables @ .., indices]) => {
            Some(look_up(b, tables, *indices, Value::zero(ty)))
        }
        ("tbx1" | "tbx2" | "tbx3" | "tbx4", [otherwise, tables @ .., indices]) => {
            Some(look_up(b, tables, *indices, *otherwise))
        }
        ("ld2" | "ld3" | "ld4" | "ld1x2" | "ld1x3" | "ld1x4", &[start]) => {
            let TypeKind::Struct(fields) = ty.kind() else { return None };
            let vector = |index| {
                let places = places(b, name, start, fields[0], index, fields.len())?;
                let element = fields[0].scalar();
                let align = element.bits()? / 8;
                Some(b.vector(&Vec::from_iter(places.map(|at| b.load(element, at, align)))))
            };
            Some(b.aggregate(ty, &(0..fields.len()).map(vector).collect::<Option<Vec<_>>>()?))
        }
        _ => None,
    }
}

pub fn store(b: &Builder, name: &str, arguments: &[Value]) -> Option<()> {
    let ("st2" | "st3" | "st4" | "st1x2" | "st1x3" | "st1x4", [vectors @ .., start]) =
        (name, arguments)
    else {
        return None;
    };
    for (index, &vector) in vectors.iter().enumerate() {
        let places = places(b, name, *start, vector.ty(), index, vectors.len())?;
        for (at, element) in places.zip(elements(b, vector)) {
            b.store(element, at, element.ty().bits()? / 8);
        }
    }
    Some(())
}

/// The addresses of the elements of vector `index` of `count`. They are interleaved, except in the
/// forms `1x`.
fn places(
    b: &Builder,
    name: &str,
    start: Value,
    vector: Type,
    index: usize,
    count: usize,
) -> Option<impl Iterator<Item = Value>> {
    let TypeKind::Vector(element, len) = vector.kind() else { return None };
    let (bytes, len) = (element.bits()? as usize / 8, len as usize);
    let (first, step) = if name.contains("1x") { (index * len, 1) } else { (index, count) };
    Some((0..len).map(move |at| b.offset(start, Value::u64(((first + at * step) * bytes) as u64))))
}

/// An index beyond the `tables` gives its element of `otherwise`.
fn look_up(b: &Builder, tables: &[Value], indices: Value, otherwise: Value) -> Value {
    // A choice among words and a shift take a quarter of the instructions of a choice among bytes.
    let words = tables.iter().map(|&table| b.cast(Opcode::BitCast, table, Type::int(32).vector(4)));
    let words = Vec::from_iter(words.flat_map(|words| elements(b, words)));
    let byte = |(index, otherwise)| {
        let index = b.resize(index, 32, false);
        let is_below = |end: usize| b.compare_with(IntPredicate::Ult, index, 4 * end as u128);
        let later = words.iter().enumerate().skip(1);
        let word =
            later.fold(words[0], |earlier, (at, &word)| b.select(is_below(at), earlier, word));
        let shift = b.binary_with(Opcode::Shl, b.binary_with(Opcode::And, index, 3), 3);
        let byte = b.resize(b.binary(Opcode::LShr, word, shift), 8, false);
        b.select(is_below(words.len()), byte, otherwise)
    };
    b.vector(&Vec::from_iter(
        elements(b, indices).into_iter().zip(elements(b, otherwise)).map(byte),
    ))
}
