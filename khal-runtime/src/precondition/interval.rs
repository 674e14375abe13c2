//! Interval arithmetic on integers that wrap.

#[cfg(not(khal_device))]
use serde::{Deserialize, Serialize};

/// The integers from the first to the second, inclusive.
///
/// It *holds* an integer of `bits` bits that is congruent to one of them modulo 2^`bits`. So sums and
/// products hold their results even if those wrap. The other operations need their operands
/// [wrapped](Self::wrapped_into) into a type's range first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(khal_device), derive(Serialize, Deserialize))]
pub struct Interval(pub i128, pub i128);

impl Interval {
    /// It holds nothing.
    pub const EMPTY: Self = Self(1, 0);
    /// It holds every integer of up to 64 bits.
    pub const ANY: Self = Self::signed(64);

    /// Just `value`.
    pub const fn only(value: i128) -> Self {
        Self(value, value)
    }

    /// The range of a signed type.
    pub const fn signed(bits: u8) -> Self {
        Self(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    /// The range of an unsigned type.
    pub const fn unsigned(bits: u8) -> Self {
        Self(0, (1 << bits) - 1)
    }

    /// Whether it holds nothing.
    pub fn is_empty(self) -> bool {
        self.0 > self.1
    }

    /// Whether each of its integers is one of `other`.
    pub fn is_within(self, other: Self) -> bool {
        self.is_empty() || (other.0 <= self.0 && self.1 <= other.1)
    }

    fn width(self) -> i128 {
        self.1 - self.0
    }

    /// Keeps the bounds far from overflowing.
    fn limited(self) -> Self {
        if self.is_within(Self::signed(68)) { self } else { Self::ANY }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1).limited()
    }

    pub(super) fn minus(self, other: Self) -> Self {
        Self(self.0 - other.1, self.1 - other.0).limited()
    }

    pub(super) fn times(self, other: Self) -> Self {
        let [a, b] = [self.0, self.1].map(|x| [other.0, other.1].map(|y| x.saturating_mul(y)));
        Self(a[0].min(a[1]).min(b[0]).min(b[1]), a[0].max(a[1]).max(b[0]).max(b[1])).limited()
    }

    /// The quotient, rounded down, by a divisor that is not negative. Nothing divides by zero.
    pub(super) fn quotient(self, divisor: Self) -> Self {
        let divisors = [divisor.0.max(1), divisor.1.max(1)];
        let [low, high] = [self.0, self.1].map(|x| divisors.map(|by| x.div_euclid(by)));
        Self(low[0].min(low[1]), high[0].max(high[1]))
    }

    /// The remainder, which has the dividend's sign, by a divisor that is not negative.
    pub(super) fn remainder(self, divisor: Self) -> Self {
        let most = divisor.1.max(1) - 1;
        if self.width() == 0 && divisor.width() == 0 {
            Self::only(self.0 % (most + 1))
        } else if self.is_within(Self(0, divisor.0 - 1)) {
            self
        } else {
            Self(self.0.clamp(-most, 0), self.1.clamp(0, most))
        }
    }

    /// The bitwise `and` of two signed integers.
    pub(super) fn and(self, mask: Self) -> Self {
        let rounds_down = mask.width() == 0 && mask.0 < 0 && (-mask.0).count_ones() == 1;
        if rounds_down || (self.width() == 0 && mask.width() == 0) {
            return Self(self.0 & mask.0, self.1 & mask.0);
        }
        let limit = [self, mask].into_iter().filter(|it| it.0 >= 0).map(|it| it.1).min();
        limit.map_or(Self::ANY, |limit| Self(0, limit))
    }

    /// `1 << self`, for the amounts that a shift is defined for.
    pub(super) fn power_of_two(self) -> Self {
        Self(1 << self.0.clamp(0, 63), 1 << self.1.clamp(0, 63))
    }

    /// The least interval that has both.
    pub(super) fn hull(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self(self.0.min(other.0), self.1.max(other.1)),
        }
    }

    /// The values that it holds, as members of a type's `range`.
    pub(super) fn wrapped_into(self, range: Self) -> Self {
        let turns = (self.0 - range.0) & !range.width();
        let moved = Self(self.0 - turns, self.1 - turns);
        if moved.is_within(range) { moved } else { range }
    }

    /// Holds the integers of `bits` bits that both hold.
    pub(super) fn meet(self, other: Self, bits: u8) -> Self {
        let mask = Self::unsigned(bits).1;
        if other.width() >= mask {
            return self;
        }
        if self.width() >= mask {
            return other;
        }
        // Of the copies of `other` at multiples of 2^bits, two can overlap this.
        let start = self.0 - ((self.0 - other.0) & mask);
        let [first, second] = [start, start + mask + 1]
            .map(|low| Self(low.max(self.0), (low + other.width()).min(self.1)));
        let both = first.hull(second);
        if both.width() > other.width() { other } else { both }
    }

    /// How often an integer of `bits` bits that begins at `start` can have moved by `step`, if this
    /// holds it throughout.
    pub(super) fn iterations(self, start: Self, step: Self, bits: u8) -> Self {
        if self.is_empty() || start.is_empty() || step.is_empty() {
            return Self::only(0);
        }
        // In a wider interval, a step could wrap around to its other end.
        let stride = step.1.max(-step.0);
        match step {
            _ if !start.is_within(self) => Self::unsigned(64),
            _ if self.width() + stride > Self::unsigned(bits).1 => Self::unsigned(64),
            Self(least @ 1.., _) => Self(0, (self.1 - start.0) / least),
            Self(_, least @ ..0) => Self(0, (self.0 - start.1) / least),
            _ => Self::unsigned(64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Operator::{self, *};
    use super::*;

    /// Small enough to try every integer.
    const BITS: u8 = 3;

    fn intervals() -> impl Iterator<Item = Interval> {
        (-9..10).flat_map(|low| (0..9).map(move |width| Interval(low, low + width)))
    }

    fn holds(interval: Interval, value: i128) -> bool {
        (value - interval.0).rem_euclid(1 << BITS) <= interval.width()
    }

    /// `operator` has each result that `exact` gives for members of its operands.
    fn check(operator: Operator, exact: fn(i128, i128) -> Option<i128>) {
        for (a, b) in intervals().flat_map(|a| intervals().map(move |b| (a, b))) {
            let result = operator.apply([a, b, a]);
            for (x, y) in (a.0..=a.1).flat_map(|x| (b.0..=b.1).map(move |y| (x, y))) {
                let has = |value| Interval::only(value).is_within(result);
                assert!(exact(x, y).is_none_or(has), "{x} {operator:?} {y}: {a:?} {b:?}");
            }
        }
    }

    #[test]
    fn arithmetic_has_every_result() {
        check(Add, |x, y| Some(x + y));
        check(Subtract, |x, y| Some(x - y));
        check(Multiply, |x, y| Some(x * y));
        check(Divide, |x, y| (y > 0).then(|| x.div_euclid(y)));
        check(Remainder, |x, y| (y > 0).then(|| x % y));
        check(And, |x, y| Some(x & y));
        check(Min, |x, y| Some(x.min(y)));
        check(Max, |x, y| Some(x.max(y)));
        check(PowerOfTwo, |x, _| (x >= 0).then(|| 1 << x));
        check(Unsigned(BITS), |x, _| Some(x & 7));
        check(Signed(BITS), |x, _| Some(((x + 4) & 7) - 4));
    }

    #[test]
    fn a_meet_holds_what_both_hold() {
        for (a, b) in intervals().flat_map(|a| intervals().map(move |b| (a, b))) {
            let both = a.meet(b, BITS);
            let mut shared = (0..8).filter(|&x| holds(a, x) && holds(b, x));
            assert!(shared.all(|x| holds(both, x)), "{a:?} {b:?}");
        }
        assert_eq!(Interval(-1, 99).meet(Interval(0, 49), 64), Interval(0, 49));
        assert_eq!(Interval(0, 99).meet(Interval(1, u64::MAX.into()), 64), Interval(1, 99));
    }

    #[test]
    fn a_counter_that_may_wrap_has_no_limit() {
        for reach in intervals() {
            for (start, step) in (reach.0..=reach.1).flat_map(|x| (-4..4).map(move |y| (x, y))) {
                let most = reach.iterations(Interval::only(start), Interval::only(step), BITS).1;
                let inside = (1..20).take_while(|k| holds(reach, start + k * step)).count();
                assert!(inside as i128 <= most, "{reach:?} from {start} by {step}");
            }
        }
        let (start, step) = (Interval::only(2), Interval::only(4));
        assert_eq!(Interval(2, 13).iterations(start, step, 64), Interval(0, 2));
    }

    #[test]
    fn a_product_beyond_128_bits_holds_anything() {
        assert_eq!(Interval::unsigned(64).times(Interval::unsigned(64)), Interval::ANY);
    }
}
