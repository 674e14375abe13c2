//! `dyn`, function pointers, recursion and the heap.

use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;

use khal::prelude::*;
use khal::{CpuMode, Device, Grid, Result};
use khal_std::prelude::*;

use crate::{fault, is_compiled, mix, words};

/// Checks that `function` gives the host's results.
fn agrees(
    device: &Device,
    function: impl Fn(u32) -> u32 + Copy + Send + Sync + 'static,
) -> Result<()> {
    let (host, mut values) = (words(300), device.upload(&words(300))?);
    values.par_iter_mut().for_each(move |value| *value = function(*value))?;
    assert_eq!(values.to_vec()?, Vec::from_iter(host.into_iter().map(function)));
    Ok(())
}

trait Stage: Sync {
    fn apply(&self, x: u32) -> u32;

    fn parts(&self) -> [u32; 5] {
        [1, 2, 3, 4, self.apply(5)]
    }
}

struct Salt(u32);

struct Rotate;

struct Both<'a>(&'a dyn Stage, &'a dyn Stage);

impl Stage for Salt {
    fn apply(&self, x: u32) -> u32 {
        mix(x, self.0)
    }
}

impl Stage for Rotate {
    fn apply(&self, x: u32) -> u32 {
        x.rotate_left(x & 7)
    }

    fn parts(&self) -> [u32; 5] {
        [9; 5]
    }
}

impl Stage for Both<'_> {
    fn apply(&self, x: u32) -> u32 {
        self.1.apply(self.0.apply(x)) ^ 1
    }
}

static STAGES: [&dyn Stage; 4] =
    [&Salt(3), &Rotate, &Both(&Rotate, &Salt(8)), &Both(&Both(&Salt(1), &Rotate), &Rotate)];

fn through_dyn(x: u32) -> u32 {
    let (own, fixed) = (Salt(x >> 3), STAGES[x as usize % 4]);
    let both = Both(&own, fixed);
    let chosen: [&dyn Stage; 3] = [&own, fixed, &both];
    chosen[x as usize % 3].apply(x) ^ fixed.parts()[x as usize % 5]
}

fn through_pointers(x: u32) -> u32 {
    const TABLE: [fn(u32, u32) -> u32; 4] = [mix, u32::wrapping_add, u32::max, |a, b| a / (b | 1)];
    let mut count = 0;
    let (mut counts, mut salts) = (
        |y: u32| {
            count += 1;
            y + count
        },
        |y: u32| mix(y, x),
    );
    let closure: &mut dyn FnMut(u32) -> u32 = if x & 16 == 0 { &mut counts } else { &mut salts };
    let optional = (x & 32 == 0).then_some(TABLE[x as usize >> 30]);
    let value = TABLE[x as usize % 4](closure(1), closure(2));
    optional.map_or(value, |function| function(value, count))
}

pub fn dyn_and_function_pointers(device: &Device) -> Result<()> {
    agrees(device, through_dyn)?;
    agrees(device, through_pointers)
}

fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { mix(fibonacci(n - 1), fibonacci(n - 2)) }
}

/// Each call has a local that those below it read, and all of them share `visits`.
struct Path<'a> {
    steps: [u8; 3],
    parent: Option<&'a Path<'a>>,
}

fn descend(x: u32, parent: Option<&Path<'_>>, visits: &mut u32) -> (u64, bool) {
    let path = Path { steps: [x as u8, (x >> 8) as u8, *visits as u8], parent };
    *visits += 1;
    let children = (0..x % 3).filter(|_| *visits < 20).count() as u32;
    let above = std::iter::successors(Some(&path), |it| it.parent);
    let mut total = above.fold(0, |total, it| total * 3 + u64::from(it.steps[x as usize % 3]));
    for child in 0..children {
        let (value, is_odd) = turn(mix(x, child), &path, visits);
        total = total.rotate_left(5)
            ^ value
            ^ u64::from(is_odd)
            ^ u64::from(path.steps[child as usize]);
    }
    (total, total % 2 == 1)
}

fn turn(x: u32, path: &Path<'_>, visits: &mut u32) -> (u64, bool) {
    match x % 4 {
        0 => (fibonacci(x % 5).into(), !turn(x | 1, path, visits).1),
        _ => descend(x, Some(path), visits),
    }
}

pub fn recursion(device: &Device) -> Result<()> {
    agrees(device, |x| fibonacci(x % 9) ^ fibonacci(x % 4))?;
    fn walk(x: u32) -> u32 {
        let mut visits = 0;
        let total = descend(x, None, &mut visits).0;
        mix(total as u32, (total >> 32) as u32) ^ visits
    }
    agrees(device, walk)
}

pub fn a_long_slice_is_sorted(device: &Device) -> Result<()> {
    let (mut host, mut values) = (words(2000), device.upload(&words(2000))?);
    values.par_chunks_mut(333).for_each(<[u32]>::sort_unstable)?;
    host.chunks_mut(333).for_each(<[u32]>::sort_unstable);
    assert_eq!(values.to_vec()?, host);
    Ok(())
}

enum Tree {
    Leaf(u32),
    Fork(Box<Tree>, Box<Tree>),
}

impl Tree {
    fn grow(x: u32, depth: u32) -> Self {
        let child = |salt| Box::new(Self::grow(mix(x, salt), depth - 1));
        if depth == 0 || x.is_multiple_of(5) {
            Self::Leaf(x)
        } else {
            Self::Fork(child(1), child(2))
        }
    }

    fn digest(&self) -> u32 {
        match self {
            Self::Leaf(x) => *x,
            Self::Fork(left, right) => mix(left.digest(), right.digest()),
        }
    }
}

fn collections(x: u32) -> u32 {
    let mut values = vec![0; x as usize % 5];
    (0..x % 40).for_each(|at| values.push(mix(x, at)));
    values.retain(|value| value % 3 != 1);
    let stage: Box<dyn Stage> = if x & 1 == 0 { Box::new(Salt(x)) } else { Box::new(Rotate) };
    let (shared, mut heap) = (Rc::new(x), BinaryHeap::from(values));
    let counts = Rc::strong_count(&Rc::clone(&shared)) as u32;
    // It allocates far more in all than the heap has.
    let churn = (0..40).fold(0, |all, at| mix(all, vec![at; 100 + x as usize % 9].iter().sum()));
    std::iter::from_fn(|| heap.pop()).fold(churn ^ counts, |all, value| stage.apply(all ^ value))
}

fn map(x: u32) -> u32 {
    let mut map = BTreeMap::new();
    (0..x % 30).for_each(|at| *map.entry(mix(x, at) % 20).or_insert(0u32) += at);
    map.iter().fold(0, |all, (key, value)| mix(all ^ key, *value))
}

fn text(x: u32) -> u32 {
    format!("{x:>12} {:#x}", x as u8).bytes().fold(0, |all, byte| mix(all, byte.into()))
}

pub fn boxes_and_vectors(device: &Device) -> Result<()> {
    agrees(device, |x| Tree::grow(x, 4).digest())?;
    agrees(device, collections)?;
    agrees(device, map)?;
    agrees(device, text)
}

fn nest(depth: u32) -> u32 {
    if depth == 1 { 1 } else { mix(nest(depth - 1), depth) }
}

#[kernel(workgroup_size = 8, recursion_depth = 10, heap_bytes = 100)]
fn limited<B: Backend>(_: Lane<B>, mut result: Own<u32>, depth: u32, len: usize) {
    *result = nest(depth)
        ^ std::hint::black_box(vec![1u8; len]).iter().map(|&it| u32::from(it)).sum::<u32>();
}

#[kernel(workgroup_size = 8)]
fn unlimited<B: Backend>(_: Lane<B>, mut result: Own<u32>, depth: u32) {
    *result = nest(depth);
}

pub fn limits_are_faults(device: &Device) -> Result<()> {
    let mut result = device.zeros(1)?;
    let mut run = |depth, len| {
        limited::launch(device, Grid::covering(1), &mut result, depth, len)?;
        result.to_vec()
    };
    assert_eq!(run(10, 100)?, [nest(10) ^ 100]);
    if is_compiled(device) {
        for (fault, option) in
            [(fault(run(11, 1)), "recursion_depth"), (fault(run(1, 105)), "heap_bytes")]
        {
            assert!(fault.message.contains(option) && fault.file.ends_with("calls.rs"), "{fault}");
        }
    }
    // With no option a GPU has its default, and the CPU runs the host's code.
    let depth = if device.info().target.is_some() { 64 } else { 1000 };
    unlimited::launch(device, Grid::covering(1), &mut result, depth)?;
    assert_eq!(result.to_vec()?, [nest(depth)]);
    if device.info().backend == "cpu" {
        assert!(matches!(device.cpu_mode::<unlimited>(), Some(CpuMode::Fibers { .. })));
        assert!(matches!(device.cpu_mode::<limited>(), Some(CpuMode::Split { .. })));
    }
    Ok(())
}

pub fn blank_assembly_keeps_its_values(device: &Device) -> Result<()> {
    agrees(device, |x| {
        let (mut a, mut b, bytes) = (x, u64::from(x) << 9, x.to_le_bytes());
        let mut pointer = bytes.as_ptr();
        // SAFETY: there are no instructions, and the pointer is still that of the array.
        unsafe {
            std::arch::asm!("/* {0:e} {1} */", inout(reg) a, inout(reg) b, options(nomem, nostack));
            std::arch::asm!("# {}", inout(reg) pointer);
            std::arch::asm!("");
            mix(a, (b >> 20) as u32) ^ u32::from(*pointer.add(2))
        }
    })
}
