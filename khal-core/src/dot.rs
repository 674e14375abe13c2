//! Dot products of four bytes, which most GPUs have an instruction for.

/// `sum + a[0] * b[0] + .. + a[3] * b[3]`, wrapping.
#[inline]
pub fn dot_i8(a: [i8; 4], b: [i8; 4], sum: i32) -> i32 {
    if native::is_present() {
        return native::dot_i8(bytemuck::cast(a), bytemuck::cast(b), sum);
    }
    let product = |at: usize| i32::from(a[at]) * i32::from(b[at]);
    sum.wrapping_add(product(0) + product(1) + product(2) + product(3))
}

/// `sum + a[0] * b[0] + .. + a[3] * b[3]`, wrapping.
#[inline]
pub fn dot_u8(a: [u8; 4], b: [u8; 4], sum: u32) -> u32 {
    if native::is_present() {
        return native::dot_u8(bytemuck::cast(a), bytemuck::cast(b), sum);
    }
    let product = |at: usize| u32::from(a[at]) * u32::from(b[at]);
    sum.wrapping_add(product(0) + product(1) + product(2) + product(3))
}

/// A target with the instruction binds all three of these, by their paths.
mod native {
    #[inline]
    pub fn is_present() -> bool {
        false
    }

    crate::intrinsics! {
        pub fn dot_i8(a: u32, b: u32, sum: i32) -> i32;
        pub fn dot_u8(a: u32, b: u32, sum: u32) -> u32;
    }
}
