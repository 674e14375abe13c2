//! Tiles. The factors are small integers, so every sum is exact in whatever order it is taken.

mod matrices;
mod products;
mod registers;
mod streams;

use khal_runtime::Launcher;

use crate::Case;

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    [products::cases(), registers::cases(), streams::cases()].into_iter().flatten().collect()
}
