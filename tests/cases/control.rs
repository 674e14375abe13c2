// Loops, matches, iterators, closures and traits.

fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// The `n`th of a run of words that differs for each `x`.
fn word(x: u32, n: u32, data: &[u32]) -> u32 {
    mix(data[(x.wrapping_add(n * 7) % 64) as usize], x ^ n)
}

// Labelled breaks and continues out of three loops, one carrying a value
pub fn case_labelled_loops(x: u32, data: &[u32]) -> u32 {
    let (mut h, mut rounds) = (x, 0);
    let exit = 'outer: loop {
        rounds += 1;
        if rounds > 4 {
            break 0;
        }
        'rows: for row in 0..4 {
            for column in row..5 {
                h = mix(h, data[row * 8 + column]);
                match h % 23 {
                    0 => break 'outer column as u32 + 1,
                    1 => continue 'outer,
                    2 | 3 => continue 'rows,
                    4 => break 'rows,
                    5 => return !h,
                    6 => break,
                    _ => {}
                }
            }
            h ^= 0x100;
        }
        h = h.rotate_left(1);
    };
    mix(h, exit * 8 + rounds)
}

// A state machine that jump threading turns into a loop with several entries
pub fn case_state_machine(x: u32, data: &[u32]) -> u32 {
    #[derive(Clone, Copy)]
    enum State {
        Scan,
        Skip(u8),
        Sum { total: u32 },
    }
    let mut state = [State::Scan, State::Skip(2), State::Sum { total: x }][(x % 3) as usize];
    let (mut input, mut h) = (data[(x % 40) as usize..].iter().map(|v| v ^ x), 0);
    loop {
        state = match (state, input.next()) {
            (State::Sum { total }, None) => break mix(h, total),
            (_, None) => break h,
            (State::Scan, Some(v)) if v % 4 == 0 => State::Skip(v as u8 >> 6),
            (State::Scan, Some(v)) => State::Sum { total: v },
            (State::Skip(0), _) => State::Scan,
            (State::Skip(n), _) => State::Skip(n - 1),
            (State::Sum { total }, Some(v)) if v % 3 == 0 => {
                h = mix(h, total);
                State::Skip(1)
            }
            (State::Sum { total }, Some(v)) => State::Sum { total: total.wrapping_add(v) },
        };
    }
}

// Dense, sparse, ranged and guarded matches on several widths
pub fn case_match_forms(x: u32, data: &[u32]) -> u32 {
    let v = word(x, 0, data);
    let dense = match v % 9 {
        0 => 17,
        1 => 4,
        2 | 6 => 900,
        3 => 31,
        4 => 5,
        7 => 123_456,
        _ => 0,
    };
    let ranged = match (v >> 8) as i8 {
        i8::MIN => 1,
        n @ -127..=-30 if n & 1 == 0 => n as u32,
        -127..0 => v >> 3,
        0 | 64 | 127 => 4,
        n => u32::from(matches!(n as u8, b'a' | b'e' | b'i' | b'o' | b'u' | b'0'..=b'9')),
    };
    let sparse = match u64::from(x % 4) << (x / 4 % 3 * 31) {
        1 => v,
        0x8000_0000 => 2,
        0x1_8000_0000 => !v,
        0xc000_0000_0000_0000 => 4,
        _ => 5,
    };
    let wide = match (i128::from(x % 5) - 2) << (x % 2 * 100) {
        -2 => v / 3,
        0 => 7,
        0x10_0000_0000_0000_0000_0000_0000 => v % 77,
        _ => 9,
    };
    [dense, ranged, sparse, wide].into_iter().fold(0, mix)
}

// Short circuits with side effects, labelled blocks and let-else
pub fn case_short_circuits(x: u32, data: &[u32]) -> u32 {
    let mut trace = 0;
    let mut test = |n: u32| {
        trace = trace * 8 + n;
        word(x, n, data) & 16 != 0
    };
    let verdict = 'verdict: {
        if (test(1) && test(2)) || (!test(3) && (test(4) || test(5))) {
            break 'verdict 1;
        }
        let Some(v) = data.get((x % 80) as usize) else { break 'verdict 2 };
        if test(6) ^ test(7) { *v } else { 3 }
    };
    mix(trace, verdict)
}

// Loops whose trip counts differ between lanes, with values used after them
pub fn case_divergent_loops(x: u32, data: &[u32]) -> u32 {
    let (mut a, mut b) = (word(x, 0, data) >> 8, word(x, 1, data) >> 12);
    while b != 0 {
        (a, b) = (b, a % b);
    }
    let (mut n, mut steps, mut peak) = (u64::from(x % 1000) + 1, 0, 0);
    while n != 1 && steps < 60 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        peak = peak.max(n);
        steps += 1;
    }
    let triangle: u32 = (0..x % 300).sum();
    let squares: u64 = (1..=u64::from(x % 50)).map(|i| i * i).sum();
    [a, steps, peak as u32, triangle, squares as u32].into_iter().fold(0, mix)
}

// Ranges that end at a type's limit, run backwards, step or are empty
pub fn case_ranges(x: u32, data: &[u32]) -> u32 {
    let v = word(x, 0, data);
    let mut h = (240 + (x % 16) as u8..=u8::MAX).fold(0, |h, n| mix(h, n.into()));
    for n in (i8::MIN..=(v % 40) as i8 - 127).rev().step_by((x % 5 + 1) as usize) {
        h = mix(h, n as u32);
    }
    for n in u64::MAX - u64::from(v % 7)..u64::MAX - 2 {
        h = mix(h, n as u32);
    }
    h = ('\u{d7fd}'..='\u{e001}').skip((x % 6) as usize).fold(h, |h, c| mix(h, c.into()));
    mix(h, (v % 90..60).nth(3).unwrap_or(1) ^ (x % 9..20).len() as u32)
}

// Adapters that keep state between items
pub fn case_stateful_adapters(x: u32, data: &[u32]) -> u32 {
    let part = &data[(x % 50) as usize..][..(x / 50 % 14) as usize];
    let running = part.iter().scan(x, |sum, v| {
        *sum = sum.wrapping_add(*v);
        (*sum % 11 != 0).then_some(*sum)
    });
    let mut h = running
        .skip_while(|v| v & 1 == 0)
        .flat_map(|v| (0..v % 3).map(move |n| v >> n))
        .fold(0, mix);
    let mut items = part.iter().map(|v| (v ^ x) % 3).peekable();
    while let Some(first) = items.next() {
        let mut run = 1;
        while items.next_if_eq(&first).is_some() {
            run += 1;
        }
        h = mix(h, first * 16 + run);
    }
    h = part.iter().copied().cycle().step_by(3).take(5).chain(core::iter::once(x)).fold(h, mix);
    h = part.split(|v| v % 4 == 0).fold(h, |h, piece| mix(h, piece.len() as u32));
    core::iter::successors(Some(h), |v| (*v > 99).then_some(v / 37)).fold(h, mix)
}

// Consumers that stop early, or take from both ends
pub fn case_consumers(x: u32, data: &[u32]) -> u32 {
    let values =
        || data[(x % 52) as usize..][..(x / 52 % 13) as usize].iter().map(|v| mix(*v, x) >> 2);
    let mut ends = values().enumerate();
    let (front, back) = (ends.find(|(_, v)| v % 3 == 0), ends.nth_back(1));
    [
        values().try_fold(0u32, u32::checked_add).unwrap_or(1),
        values().map(|v| (v % 9 != 0).then_some(v % 100)).sum::<Option<u32>>().unwrap_or(2),
        values().min_by_key(|v| v % 4).unwrap_or(3),
        values().max_by(|a, b| (a % 4).cmp(&(b % 4))).unwrap_or(4),
        values().reduce(mix).unwrap_or(5),
        values().position(|v| v % 5 == 0).map_or(6, |at| at as u32),
        values().cmp(values().rev()) as u32,
        u32::from(values().all(|v| v % 8 != 0)),
        front.zip(back).map_or(7, |((i, a), (j, b))| a ^ b ^ (i * 16 + j) as u32),
        ends.len() as u32,
    ]
    .into_iter()
    .fold(0, mix)
}

// Generic traits with associated items, default methods and operators
pub fn case_static_traits(x: u32, data: &[u32]) -> u32 {
    use core::ops::{Add, Index};
    trait Monoid: Copy + Add<Output = Self> {
        const UNIT: Self;
        fn times(self, n: u32) -> Self {
            (0..n).fold(Self::UNIT, |sum, _| sum + self)
        }
    }
    #[derive(Clone, Copy)]
    struct Modular<const M: u32>(u32);
    impl<const M: u32> Add for Modular<M> {
        type Output = Self;
        fn add(self, other: Self) -> Self {
            Self((self.0 + other.0) % M)
        }
    }
    impl<const M: u32> Monoid for Modular<M> {
        const UNIT: Self = Self(0);
    }
    struct Ring<'a>(&'a [u32]);
    impl Index<i32> for Ring<'_> {
        type Output = u32;
        fn index(&self, at: i32) -> &u32 {
            &self.0[at.rem_euclid(self.0.len() as i32) as usize]
        }
    }
    let v = Ring(&data[..(x % 60 + 1) as usize])[(x as i32).wrapping_neg()] >> 4;
    mix(Modular::<65521>(v).times(x % 9).0, Modular::<97>(v).times(3).0)
}

// Trait objects whose type is known once calls are inlined
pub fn case_known_dyn(x: u32, data: &[u32]) -> u32 {
    trait Hasher {
        fn write(&mut self, word: u32);
        fn finish(&self) -> u32;
    }
    impl Hasher for u64 {
        fn write(&mut self, word: u32) {
            *self = self.rotate_left(19) ^ u64::from(word);
        }
        fn finish(&self) -> u32 {
            (*self >> 17) as u32
        }
    }
    impl Hasher for (u8, u32) {
        fn write(&mut self, word: u32) {
            *self = (self.0 + 1, mix(self.1, word));
        }
        fn finish(&self) -> u32 {
            self.1 ^ u32::from(self.0)
        }
    }
    fn hash(
        hasher: &mut dyn Hasher,
        words: &mut dyn Iterator<Item = u32>,
        map: &dyn Fn(u32) -> u32,
    ) -> u32 {
        for word in words {
            hasher.write(map(word));
        }
        hasher.finish() ^ size_of_val(hasher) as u32
    }
    let first = hash(&mut u64::from(x), &mut (0..x % 6), &|n| word(x, n, data));
    hash(&mut (0u8, first), &mut data[..(x % 5) as usize].iter().copied(), &|v| v ^ first)
}

// Function pointers whose target is known once calls are inlined
pub fn case_known_fn_pointers(x: u32, data: &[u32]) -> u32 {
    struct Operation {
        start: u32,
        apply: fn(u32, u32) -> u32,
    }
    const LEAST: Operation = Operation { start: u32::MAX, apply: u32::min };
    static MIX: Operation = Operation { start: 1, apply: mix };
    fn run(operation: &Operation, words: &[u32]) -> u32 {
        words.iter().fold(operation.start, |a, v| (operation.apply)(a, *v))
    }
    let words = &data[(x % 56) as usize..][..(x % 9) as usize];
    let local = Operation { start: x, apply: |a, v| a.rotate_left(v) };
    run(&LEAST, words) ^ run(&MIX, words) ^ run(&local, words)
}

// Destructors that run in order on every way out, after conditional moves
pub fn case_drop_order(x: u32, data: &[u32]) -> u32 {
    use core::cell::Cell;
    struct Guard<'a>(&'a Cell<u32>, u32);
    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.0.set(mix(self.0.get(), self.1));
        }
    }
    fn work(log: &Cell<u32>, v: u32) -> Option<()> {
        let first = Guard(log, 1);
        let mut slot = (v & 1 != 0).then(|| Guard(log, 2));
        if v & 2 != 0 {
            drop(first);
        }
        for guard in [3, 4, 5].map(|n| Guard(log, n)) {
            match v >> (2 * guard.1) & 3 {
                0 => break,
                1 => slot = Some(guard),
                2 => drop(slot.take()?),
                _ => {}
            }
        }
        Some(())
    }
    let log = Cell::new(0);
    let finished = work(&log, word(x, 0, data)).is_some();
    log.get() ^ u32::from(finished)
}

// Checks after a loop that only the values of its last round pass
pub fn case_check_after_loop(x: u32, data: &[u32]) -> u32 {
    let (mut at, mut sum) = (1000 + x as usize % 4096, 0u32);
    loop {
        sum = sum.wrapping_add(data[at % 64]);
        at = at * 2 / 3;
        if at < 40 {
            break;
        }
    }
    let window = &data[..40 + x as usize % 20];
    sum ^ window[at] ^ data[at + window.len() / 4]
}

// Functions that call each other only to start again with a fixed argument
pub fn case_shallow_recursion(x: u32, data: &[u32]) -> u32 {
    fn from_state(state: [u32; 4]) -> [u32; 4] {
        if state.iter().all(|&word| word == 0) { from_seed(1).map(|word| !word) } else { state }
    }
    fn from_seed(seed: u32) -> [u32; 4] {
        from_state(core::array::from_fn(|at| seed.wrapping_mul(0x9e37_79b9 >> at)))
    }
    from_seed(x % 4 * (data[0] >> 8))[x as usize / 4 % 4]
}
