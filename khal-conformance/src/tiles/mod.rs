//! Tiles. The factors are small integers, so every sum is exact in whatever order it is taken.

mod matrices;
mod products;
mod registers;
mod streams;

use khal_runtime::Launcher;

use crate::Case;
use crate::case::vulkan::{STORAGE_8, STORAGE_16};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    let groups = [products::cases(), registers::cases(), streams::cases()];
    groups.into_iter().flatten().map(|case| case.needs(&[STORAGE_8, STORAGE_16])).collect()
}
