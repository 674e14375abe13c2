//! Products of tiles, on cooperative matrices.

use khal_core::tile::{Format, Product, TileHardware};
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
    product.for_orientation(|product| {
        let Product { left, right, .. } = product;
        let (left_tile, right_tile) = (product.tile(left, product.rows), product.tile(right, product.columns));
        let offset = |row: u32| match left.is_inner_major {
            true => left_tile.offset(row, 0),
            false => left_tile.offset(0, row.wrapping_mul(size)),
        };
        let own = match product.is_left_in_registers {
            true => 0,
            false => offset(product.first_row(0, Spirv::local_index())),
        };
        built_in::matrix_product(
            product.sums,
            left.start.wrapping_add(own as usize),
            right.start,
            product.format as u32,
            product.slabs,
            product.columns,
            product.inner.wrapping_mul(size) / 32,
            product.is_left_in_registers,
            left.is_inner_major,
            right.is_inner_major,
            right_tile.pitch(),
            left_tile.pitch(),
            offset(product.first_row(1, 0)),
        );
    });
    true
}
