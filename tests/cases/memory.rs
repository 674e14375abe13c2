// Slices, references chosen at run time, and copies of run-time length.

fn mix(hash: u32, word: u32) -> u32 {
    (hash ^ word).wrapping_mul(0x9e37_79b1).rotate_left(13)
}

/// The `n`th of a run of words that differs for each `x`.
fn word(x: u32, n: u32, data: &[u32]) -> u32 {
    mix(data[(x.wrapping_add(n * 7) % 64) as usize], x ^ n)
}

fn bytes<const N: usize>(x: u32, data: &[u32]) -> [u8; N] {
    core::array::from_fn(|i| word(x, i as u32, data) as u8)
}

fn digest<T: Copy + Into<u32>>(values: &[T]) -> u32 {
    values.iter().fold(1, |h, v| mix(h, (*v).into()))
}

// A reference carried round a loop among buffer, private and constant memory
pub fn case_wandering_reference(x: u32, data: &[u32]) -> u32 {
    static TABLE: [u32; 4] = [0x1234_5678, 99, 0xffff_fffe, 0x8000_0001];
    let (single, several) = (!x, [x, word(x, 0, data), x >> 3]);
    let (mut current, mut previous, mut h) = (&single, &TABLE[0], x);
    for _ in 0..x % 7 + 1 {
        h = mix(h, current.wrapping_sub(*previous));
        let at = (h >> 8) as usize;
        let next = match h % 5 {
            0 => &data[at % 64],
            1 => &TABLE[at % 4],
            2 => &several[at % 3],
            3 => &single,
            _ => previous,
        };
        (previous, current) = (current, next);
    }
    mix(h, *current)
}

// Slices of different memories stored in an array, and copied from
pub fn case_slices_of_slices(x: u32, data: &[u32]) -> u32 {
    const TABLE: [u32; 5] = [2, 3, 5, 7, 11];
    let local = [0, 1, 2, 3].map(|n| word(x, n, data));
    let mut parts: [&[u32]; 4] = [&data[(x % 59) as usize..][..6], &TABLE, &local, &[]];
    parts.swap((x % 4) as usize, (local[0] % 4) as usize);
    let cut = &mut parts[(local[1] % 4) as usize];
    *cut = &cut[cut.len() / 2..];
    let (mut joined, mut length) = ([0; 15], 0);
    for part in &parts[(x / 4 % 2) as usize..] {
        joined[length..][..part.len()].copy_from_slice(part);
        length += part.len();
    }
    digest(&joined) ^ length as u32
}

// Mutable references to separate locals, stored, swapped and written through
pub fn case_mutable_choice(x: u32, data: &[u32]) -> u32 {
    #[inline(never)]
    fn lesser<'a>(a: &'a mut u16, b: &'a mut u16) -> &'a mut u16 {
        if *a < *b { a } else { b }
    }
    let v = word(x, 0, data);
    let (mut single, mut pair, mut row) = (v as u16, (7u8, (v >> 16) as u16), [x as u16; 5]);
    let mut targets = [&mut single, &mut pair.1, &mut row[(v % 5) as usize]];
    targets.swap(0, (x % 3) as usize);
    let handle = &mut targets[(x / 3 % 3) as usize];
    **handle = handle.wrapping_mul(31);
    let [first, second, _] = targets;
    *lesser(first, second) ^= 0x5a5a;
    digest(&row) ^ digest(&[single, pair.0.into(), pair.1])
}

// Overlapping copies in both directions, at every alignment and width
pub fn case_overlapping_copy(x: u32, data: &[u32]) -> u32 {
    fn shuffled<T: Copy, const N: usize>(mut values: [T; N], v: u32) -> [T; N] {
        let length = v as usize % (N + 1);
        let (from, to) =
            ((v >> 8) as usize % (N - length + 1), (v >> 16) as usize % (N - length + 1));
        values.copy_within(from..from + length, to);
        values
    }
    let small = shuffled(bytes::<23>(x, data), word(x, 1, data));
    let halves = shuffled(bytes::<9>(x, data).map(|b| u16::from(b) * 251), word(x, 2, data));
    let longs = shuffled(bytes::<5>(x, data).map(|b| u64::from(b) << 28), word(x, 3, data));
    let triples = shuffled(bytes::<7>(x, data).map(|b| [b, !b, b / 3]), word(x, 4, data));
    digest(&[
        digest(&small),
        digest(&halves),
        digest(&longs.map(|v| (v >> 16) as u32)),
        digest(triples.as_flattened()),
    ])
}

// Fills of run-time length, zero included, that must leave their neighbours alone
pub fn case_fills(x: u32, data: &[u32]) -> u32 {
    let v = word(x, 0, data);
    let (start, length) = ((x % 9) as usize, (x / 9 % 13) as usize);
    let mut small = bytes::<21>(x, data);
    small[start..start + length].fill(v as u8);
    let mut halves = [0x1234u16; 21];
    halves[start..][..length].fill(0);
    halves[length..][..start].fill(v as u16);
    let mut words = [v; 21];
    words[length..][..start].fill(u32::MAX);
    let mut count = 0;
    words[..length / 2].fill_with(|| {
        count += 3;
        count
    });
    digest(&[digest(&small), digest(&halves), digest(&words)])
}

// Equality and order of slices, which become memcmp and bcmp
pub fn case_slice_comparison(x: u32, data: &[u32]) -> u32 {
    let first = bytes::<17>(x, data);
    let mut second = first;
    second[(x % 17) as usize] ^= (x / 17 % 3 * 0x40) as u8;
    let v = word(x, 1, data);
    let (a, b) = (&first[..(v % 18) as usize], &second[..((v ^ v >> 31) % 18) as usize]);
    let local = [data[3], data[4], data[5] ^ (x & 4)];
    let window = &data[(x % 4) as usize..][..3];
    digest(&[
        a.cmp(b) as u32,
        first.cmp(&second) as u32,
        first.map(|b| b as i8).cmp(&second.map(|b| b as i8)) as u32,
        window.cmp(&local) as u32,
        u32::from(first == second),
        u32::from(second.starts_with(a)),
        u32::from(window == local),
        u32::from(first[..3] < b"\x80mz"[..]),
    ])
}

// Rotations, reversals and swaps of sub-slices
pub fn case_permutations(x: u32, data: &[u32]) -> u32 {
    let (mut small, mut words) =
        (bytes::<19>(x, data), [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|n| word(x, n, data)));
    let v = words[0] as usize;
    small[v % 4..].rotate_left(x as usize % 16);
    small[..v % 20].reverse();
    words.rotate_right(v % 10);
    words.swap(x as usize % 9, v % 9);
    words[x as usize % 5..].reverse();
    let (head, tail) = small.split_at_mut(9);
    head[..v % 8].swap_with_slice(&mut tail[1..][..v % 8]);
    digest(&small) ^ digest(&words)
}

// Insertion into a sorted prefix, then binary and linear searches
pub fn case_search(x: u32, data: &[u32]) -> u32 {
    const PRIMES: [u16; 9] = [2, 3, 5, 7, 11, 13, 17, 19, 23];
    let mut sorted = [0u8; 10];
    for (length, value) in bytes::<10>(x, data).into_iter().enumerate() {
        let at = sorted[..length].partition_point(|v| *v <= value % 32);
        sorted.copy_within(at..length, at + 1);
        sorted[at] = value % 32;
    }
    let key = (x % 32) as u8;
    let code = |found: Result<usize, usize>| found.map_or_else(|at| !at as u32, |at| at as u32);
    digest(&[
        digest(&sorted),
        code(PRIMES.binary_search(&key.into())),
        u32::from(sorted.binary_search(&key).is_ok()),
        u32::from(sorted.contains(&key)),
        u32::from(sorted.is_sorted()),
        sorted.iter().rposition(|v| *v < key).map_or(99, |at| at as u32),
    ])
}

// Mutable slice patterns, chunks and disjoint borrows
pub fn case_mutable_patterns(x: u32, data: &[u32]) -> u32 {
    let mut values = bytes::<14>(x, data).map(u32::from);
    let mut rest = &mut values[(x % 4) as usize..(x / 4 % 11 + 4) as usize];
    while let [first, middle @ .., last] = rest {
        (*first, *last) = (*last + 1, *first * 2);
        rest = middle;
    }
    for chunk in values.chunks_mut((x % 5 + 1) as usize) {
        match chunk {
            [only] => *only += 1000,
            [a @ 0..128, b] | [a, _, b] => *a ^= *b,
            [.., last] => *last += 7,
            [] => {}
        }
    }
    if let Ok([a, b]) = values.get_disjoint_mut([(x % 15) as usize, (x / 15 % 15) as usize]) {
        core::mem::swap(a, b);
    }
    let (triples, left) = values.as_chunks::<3>();
    digest(&triples[(x % 4) as usize]) ^ digest(left)
}

// Cells that alias, and a RefCell's borrow flag
pub fn case_cells(x: u32, data: &[u32]) -> u32 {
    use core::cell::{Cell, OnceCell, RefCell};
    #[inline(never)]
    fn add_twice(to: &Cell<u32>, from: &Cell<u32>) {
        to.set(to.get().wrapping_add(from.get()));
        to.set(to.get().wrapping_add(from.get()));
    }
    let mut values = [0, 1, 2].map(|n| word(x, n, data));
    let cells = Cell::from_mut(&mut values[..]).as_slice_of_cells();
    add_twice(&cells[(x % 3) as usize], &cells[(x / 3 % 3) as usize]);
    cells[0].swap(&cells[(x / 9 % 3) as usize]);
    let shared = RefCell::new(x);
    let reader = (x & 32 != 0).then(|| shared.borrow());
    let wrote = shared.try_borrow_mut().map(|mut v| *v ^= cells[1].get()).is_ok();
    drop(reader);
    let once = OnceCell::new();
    if wrote {
        once.get_or_init(|| cells[2].take());
    }
    mix(digest(&values), *once.get_or_init(|| 5)) ^ shared.into_inner()
}

// Raw pointers: unaligned access, distances and uninitialised storage
pub fn case_raw_pointers(x: u32, data: &[u32]) -> u32 {
    use core::mem::MaybeUninit;
    let mut local = bytes::<24>(x, data);
    let mut spare = [MaybeUninit::<u32>::uninit(); 8];
    let (count, part) = ((x % 8 + 1) as usize, &data[(x % 50) as usize..]);
    // SAFETY: every access is inside its array, and only the `count` words that were copied are read.
    unsafe {
        let long =
            data.as_ptr().cast::<u8>().add((x % 249) as usize).cast::<u64>().read_unaligned();
        local.as_mut_ptr().add((x % 17) as usize).cast::<u64>().write_unaligned(long);
        core::ptr::copy_nonoverlapping(part.as_ptr(), spare.as_mut_ptr().cast(), count);
        let copied = core::slice::from_raw_parts(spare.as_ptr().cast::<u32>(), count);
        let distance = part.as_ptr().offset_from(data.as_ptr().add(20));
        digest(&[digest(&local), digest(copied), distance as u32])
    }
}

// Values and references that the optimiser cannot see through
pub fn case_black_box(x: u32, data: &[u32]) -> u32 {
    use core::hint::black_box;
    let mut local = bytes::<6>(x, data);
    black_box(&mut local)[(x % 6) as usize] = black_box(200);
    let (narrow, wide) = black_box((x as i8, u64::from(x) << 30));
    let part = black_box(&data[(x % 60) as usize..]);
    digest(&[
        digest(&local),
        narrow as u32,
        (wide >> 20) as u32,
        part[black_box(2)],
        part.len() as u32,
    ])
}

// A large private array, copied whole and indexed at run time
pub fn case_large_local(x: u32, data: &[u32]) -> u32 {
    let mut grid = [[0u16; 17]; 17];
    for (n, v) in data.iter().enumerate() {
        let v = mix(*v, x) as usize;
        grid[v % 17][(v >> 8) % 17] += n as u16;
    }
    let before = grid;
    grid[(x % 17) as usize] = before[(x / 17 % 17) as usize];
    digest(&grid[(x % 5) as usize])
        ^ before.iter().fold(0, |h, row| mix(h, row[(x % 17) as usize].into()))
}
