//! Chooses the type of each array's elements, from the accesses that can reach it.
//!
//! An array has one type in WGSL. Wide elements make wide accesses fast, but a store to a part of one may write
//! all of it. So memory that lanes share has them only if every store is of whole ones, and is an array of
//! atomics if any store is of less than a word.

use khal_compiler::llvm::{Module, Opcode, Type, TypeKind, Value};

use super::access::pieces;
use super::memory::{Element, Sharing, aligned};

/// What a kernel does with one array.
#[derive(Clone, Default)]
pub struct Usage {
    has_atomics: bool,
    /// The size of each piece that is loaded, and of each that is stored.
    loads: Vec<u32>,
    stores: Vec<u32>,
}

/// The pointer of `at`, if it accesses memory.
pub fn pointer(at: Value) -> Option<Value> {
    match at.opcode()? {
        Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg => Some(at.operand(0)),
        Opcode::Store => Some(at.operand(1)),
        _ => None,
    }
}

impl Usage {
    pub fn add(&mut self, module: &Module, access: Value) {
        if access.ordering().is_some() || access.is_volatile() {
            self.has_atomics = true;
        } else if access.is(Opcode::Load) {
            add_sizes(module, access.ty(), access.alignment(), &mut self.loads);
        } else {
            add_sizes(module, access.operand(0).ty(), access.alignment(), &mut self.stores);
        }
    }

    pub fn element(&self, sharing: Sharing) -> Element {
        let stores = if sharing == Sharing::ReadOnly { &[][..] } else { &self.stores };
        let narrowest = stores.iter().copied().min().unwrap_or(16);
        if sharing.is_shared() && (self.has_atomics || narrowest < 4) {
            return Element::Atomic;
        }
        // A narrow load from a wide element costs a little more, and a wide one saves much.
        let pays = |&bytes: &u32| {
            let wide = self.loads.iter().chain(stores).filter(|&&size| size >= bytes).count();
            sharing != Sharing::Lane && narrowest >= bytes && 4 * wide > self.loads.len()
        };
        Element::Words([16, 8].into_iter().find(pays).unwrap_or(4) / 4)
    }
}

fn add_sizes(module: &Module, ty: Type, align: u32, sizes: &mut Vec<u32>) {
    if matches!(ty.kind(), TypeKind::Struct(_) | TypeKind::Array(..)) {
        let fields = module.fields(ty).into_iter();
        return fields
            .for_each(|(at, field)| add_sizes(module, field, aligned(align, at as u32), sizes));
    }
    let bytes = module.stored_size_of(ty) as u32;
    let widest =
        [16, 8].into_iter().find(|&unit| bytes.is_multiple_of(unit) && align >= unit).unwrap_or(4);
    sizes.extend(pieces(bytes, align, widest).map(|(_, size)| size));
}
