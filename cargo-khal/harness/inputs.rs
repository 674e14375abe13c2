//! The arguments of every case. They are the same on each run.

/// How many values of `x` a case gets.
const VALUES: usize = 4096;

/// Small numbers in order, the edges of each integer width and of `f32`, then random words.
pub fn values() -> Vec<u32> {
    let powers = (0..32).map(|bit| 1u32 << bit);
    let integers = powers.flat_map(|p| [p - 1, p, p + 1, !p, p.wrapping_neg(), !p.wrapping_sub(2)]);
    let floats = [0.5, 1.0, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN, 2_147_483_648.0];
    let floats = floats.into_iter().flat_map(|float| [float.to_bits(), (-float).to_bits()]);
    let mut seen = std::collections::HashSet::new();
    let all = (0..2048).chain(integers).chain(floats).chain(random(1));
    all.filter(|&x| seen.insert(x)).take(VALUES).collect()
}

/// The 64 words of `data`.
pub fn data() -> Vec<u32> {
    random(2).take(64).collect()
}

/// The high halves of SplitMix64.
fn random(seed: u64) -> impl Iterator<Item = u32> {
    (1u64..).map(move |step| {
        let bits = step.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(seed);
        let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    })
}
