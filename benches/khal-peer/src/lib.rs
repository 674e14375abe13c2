//! The kernels of `../src/cpu/kernels.rs` on khal-std's CPU runtime: a coroutine for each lane of a
//! kernel with barriers, and a plain loop over the lanes of the others. No access is checked.

use khal_std::arch::cpu::{barrier_wait, dispatch_workgroup_threads, dispatch_workgroups};

/// Memory that lanes share.
#[derive(Clone, Copy)]
struct Floats(*mut f32);

// SAFETY: no two lanes reach one element between two barriers, unless both only read it.
unsafe impl Send for Floats {}
// SAFETY: likewise.
unsafe impl Sync for Floats {}

impl Floats {
    fn get(self, index: usize) -> f32 {
        // SAFETY: the caller of `solve` promises the lengths, and the kernels stay within them.
        unsafe { self.0.add(index).read() }
    }

    fn set(self, index: usize, value: f32) {
        // SAFETY: likewise.
        unsafe { self.0.add(index).write(value) }
    }
}

fn without_barriers(workgroups: usize, lane: impl Fn(usize, usize) + Send + Sync) {
    dispatch_workgroups(workgroups, |group| (0..256).for_each(|own| lane(group as usize, own)));
}

fn with_barriers(workgroups: usize, lane: impl Fn(usize, usize, Floats) + Send + Sync) {
    dispatch_workgroups(workgroups, |group| {
        let mut memory = [0.0; 512];
        let shared = Floats(memory.as_mut_ptr());
        dispatch_workgroup_threads(256, |own| lane(group as usize, own as usize, shared));
    });
}

/// Solves the problem with the number `kind`.
///
/// # Safety
/// The three buffers have the lengths that go with `kind` and `size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn solve(kind: u32, size: usize, a: *mut f32, b: *mut f32, out: *mut f32) {
    [saxpy, tree_reduce, block_scan, matmul, stencil, nbody][kind as usize](
        size,
        [a, b, out].map(Floats),
    );
}

fn saxpy(len: usize, [x, _, y]: [Floats; 3]) {
    without_barriers(len / 256, move |group, own| {
        let i = group * 256 + own;
        if i < len {
            y.set(i, 0.75 * x.get(i) + y.get(i));
        }
    });
}

fn tree_reduce(len: usize, [input, _, sums]: [Floats; 3]) {
    with_barriers(len / 256, move |group, own, partial| {
        partial.set(own, input.get(group * 256 + own));
        barrier_wait();
        for stride in [128, 64, 32, 16, 8, 4, 2, 1] {
            if own < stride {
                partial.set(own, partial.get(own) + partial.get(own + stride));
            }
            barrier_wait();
        }
        if own == 0 {
            sums.set(group, partial.get(0));
        }
    });
}

fn block_scan(len: usize, [input, _, output]: [Floats; 3]) {
    with_barriers(len / 256, move |group, own, partial| {
        partial.set(own, input.get(group * 256 + own));
        barrier_wait();
        for step in [1, 2, 4, 8, 16, 32, 64, 128] {
            let before = if own >= step { partial.get(own - step) } else { 0.0 };
            barrier_wait();
            partial.set(own, partial.get(own) + before);
            barrier_wait();
        }
        output.set(group * 256 + own, partial.get(own));
    });
}

fn matmul(side: usize, [a, b, c]: [Floats; 3]) {
    let across = side / 16;
    with_barriers(across * across, move |group, own, tiles| {
        let (x, y, mut sum) = (own % 16, own / 16, 0.0);
        let (column, row) = (group % across * 16 + x, group / across * 16 + y);
        for start in (0..side).step_by(16) {
            tiles.set(own, a.get(row * side + start + x));
            tiles.set(256 + own, b.get((start + y) * side + column));
            barrier_wait();
            for k in 0..16 {
                sum += tiles.get(y * 16 + k) * tiles.get(256 + k * 16 + x);
            }
            barrier_wait();
        }
        c.set(row * side + column, sum);
    });
}

fn stencil(side: usize, [input, _, output]: [Floats; 3]) {
    without_barriers(side * side / 256, move |group, own| {
        let (x, y) = (group % (side / 32) * 32 + own % 32, group / (side / 32) * 8 + own / 32);
        let at = |x: usize, y: usize| input.get(y * side + x);
        let across = at(x.saturating_sub(1), y) + at((x + 1).min(side - 1), y);
        let down = at(x, y.saturating_sub(1)) + at(x, (y + 1).min(side - 1));
        output.set(y * side + x, 0.5 * at(x, y) + 0.125 * (across + down));
    });
}

fn nbody(count: usize, [bodies, _, pulls]: [Floats; 3]) {
    without_barriers(count / 256, move |group, own| {
        let body = |index: usize| [0, 1, 2, 3].map(|part| bodies.get(4 * index + part));
        let ([x, y, z, _], mut pull) = (body(group * 256 + own), [0.0; 4]);
        for other in (0..count).map(body) {
            let (dx, dy, dz) = (other[0] - x, other[1] - y, other[2] - z);
            let inverse = 1.0 / (0.01 + dx * dx + dy * dy + dz * dz).sqrt();
            let strength = other[3] * inverse * inverse * inverse;
            pull[0] += dx * strength;
            pull[1] += dy * strength;
            pull[2] += dz * strength;
        }
        (0..4).for_each(|part| pulls.set(4 * (group * 256 + own) + part, pull[part]));
    });
}
