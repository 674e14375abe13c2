//! Numbers held as the sum of two `f32`s, for the steps that need more than 24 bits.

/// The value `high + low`, where `low` is much the smaller.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub high: f32,
    pub low: f32,
}

impl Pair {
    /// `x`, as two parts of 12 bits each, so that products of such parts are exact.
    #[inline]
    pub fn halves(x: f32) -> Self {
        let high = f32::from_bits(x.to_bits() & 0xffff_f000);
        Self { high, low: x - high }
    }

    /// The exact sum.
    #[inline]
    pub fn sum(a: f32, b: f32) -> Self {
        let high = a + b;
        let from_b = high - a;
        Self { high, low: (a - (high - from_b)) + (b - from_b) }
    }

    /// The exact sum, where `larger` is zero or at least `smaller` in magnitude.
    #[inline]
    pub fn ordered_sum(larger: f32, smaller: f32) -> Self {
        let high = larger + smaller;
        Self { high, low: smaller - (high - larger) }
    }

    /// The exact product, by Dekker's method.
    #[inline]
    pub fn product(a: f32, b: f32) -> Self {
        let high = a * b;
        let (a, b) = (Self::halves(a), Self::halves(b));
        let low = ((a.high * b.high - high) + a.high * b.low + a.low * b.high) + a.low * b.low;
        Self { high, low }
    }
}
