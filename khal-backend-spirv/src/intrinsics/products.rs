//! Products of tiles, on cooperative matrices.

use khal_core::tile::{Factor, Format, Product, TileHardware};
use khal_core::{Geometry, compiled};

use super::{Spirv, built_in};
use crate::abi::MATRIX_LAYOUT;

#[inline]
pub fn hardware() -> TileHardware {
    match compiled::has(MATRIX_LAYOUT) {
        true => TileHardware::default().with(Format::F16).with(Format::Bf16).with(Format::I8),
        false => TileHardware::default(),
    }
}

#[inline]
pub fn multiply(product: Product) -> bool {
    let size = product.format.size();
    // Only 16-bit factors lie in registers as sums do.
    let has_layout = !product.is_swizzled && (size == 2 || !product.is_left_in_registers);
    if !(hardware().multiplies(product.format) && has_layout) {
        return false;
    }
    let Product { rows, columns, left, right, .. } = product;
    let pitch = |len, is_inner_major| product.tile(Factor { is_inner_major, ..left }, len).pitch();
    let per_row = match (product.is_left_in_registers, left.is_inner_major) {
        (true, _) => 0,
        (false, true) => pitch(rows, true),
        (false, false) => size,
    };
    let own = product.first_row(0, Spirv::local_index()).wrapping_mul(per_row);
    built_in::matrix_product(
        product.sums,
        left.start.wrapping_add(own as usize),
        right.start,
        product.format as u32,
        product.slabs,
        columns,
        product.inner.wrapping_mul(size) / 32,
        product.is_left_in_registers,
        left.is_inner_major,
        right.is_inner_major,
        pitch(columns, true),
        pitch(columns, false),
        pitch(rows, false),
        rows / product.slabs,
    );
    true
}
