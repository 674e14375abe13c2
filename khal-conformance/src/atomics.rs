//! Atomics on buffers and workgroup memory: what each returns, and that none is lost.

use khal_runtime::{Grid, Launcher};
use khal_std::Integer;
use khal_std::prelude::*;

use crate::case::vulkan::{F64, WIDE_ATOMICS, WIDE_WORKGROUP_ATOMICS};
use crate::case::{case, ensure};
use crate::log::{Log, Rows, same};
use crate::number::Number;
use crate::{Case, Outcome};

use Operation::{Add, And, Max, Min, Mul, Or, Xor};
use Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

pub fn cases<L: Launcher>() -> Vec<Case<L>> {
    const WIDE: &[&str] = &[WIDE_ATOMICS, WIDE_WORKGROUP_ATOMICS];
    const SPECIAL: [f32; 3] = [0.0, -0.0, -3.0];
    let ordered = [
        case!("atomics::u32", check_type::<L, u32, true>),
        case!("atomics::i32", check_type::<L, i32, true>),
        case!("atomics::u64", check_type::<L, u64, true>).needs(WIDE),
        case!("atomics::i64", check_type::<L, i64, true>).needs(WIDE),
        case!("atomics::f32", check_type::<L, f32, true>),
        case!("atomics::f64", check_type::<L, f64, true>).needs(WIDE).needs(&[F64]),
        case!("atomics::nan_and_signed_zero", check_special::<L, _, true>, f32::NAN, SPECIAL),
        case!(
            "atomics::nan_and_signed_zero_f64",
            check_special::<L, _, true>,
            f64::NAN,
            SPECIAL.map(f64::from)
        )
        .needs(WIDE)
        .needs(&[F64]),
        case!("atomics::bitwise_32", check_bitwise::<L, u32, true>),
        case!("atomics::bitwise_64", check_bitwise::<L, i64, true>).needs(WIDE),
    ];
    let relaxed = [
        case!("atomics::relaxed_u32", check_type::<L, u32, false>),
        case!("atomics::relaxed_i32", check_type::<L, i32, false>),
        case!("atomics::relaxed_f32", check_special::<L, _, false>, f32::NAN, SPECIAL),
        case!("atomics::relaxed_bitwise", check_bitwise::<L, u32, false>),
        case!("atomics::tickets", check_tickets),
    ];
    ordered.map(Case::orders_memory).into_iter().chain(relaxed).collect()
}

/// `order` in a case that is `ORDERED`. The others are for a device whose atomics are all relaxed.
fn at_most<const ORDERED: bool>(order: Ordering) -> Ordering {
    if ORDERED { order } else { Relaxed }
}

const SIZE: usize = 45;
const GROUPS: usize = 4;
const LANES: usize = GROUPS * SIZE;

/// A lane's operands: the first value, then those of add, min, max, and two exchanges.
type Operands<T> = [T; 6];

/// The elements that all lanes share: for add, min, max, swap and compare-exchange.
const CONTENDED: usize = 5;

/// Every operation in turn, on an element that no other lane touches.
fn alone<B: Backend, T: Number, const ORDERED: bool>(
    own: SliceMut<B, T>,
    operands: Operands<T>,
    log: &mut Log<B>,
) {
    let ([first, add, min, max, guess, new], cell) = (operands, own.atomic(0));
    let order = at_most::<ORDERED>;
    cell.store(first, order(Release));
    log.put(cell.scope(Scope::Workgroup).fetch_min(min, order(Acquire)));
    log.put(cell.scope(Scope::Subgroup).fetch_max(max, order(Release)));
    log.put(cell.scope(Scope::Invocation).fetch_add(add, order(AcqRel)));
    log.put(cell.swap(first, order(SeqCst)));
    for current in [guess, first] {
        let (Ok(seen) | Err(seen)) = cell.compare_exchange(current, new, order(AcqRel));
        log.put(seen);
    }
    log.put(cell.load(order(Acquire)));
    cell.store(first, Relaxed);
    log.put(own.read(0));
}

fn together<B: Backend, T: Number>(
    cells: SliceMut<B, T>,
    scope: Scope,
    [_, add, min, max, _, new]: Operands<T>,
    start: T,
    log: &mut Log<B>,
) {
    let cell = |index| cells.atomic(index).scope(scope);
    cell(0).fetch_add(add, Relaxed);
    cell(1).fetch_min(min, Relaxed);
    cell(2).fetch_max(max, Relaxed);
    log.put(cell(3).swap(new, Relaxed));
    log.put(cell(4).compare_exchange(start, new, Relaxed).is_ok());
}

/// `buffer` has the contended elements, all `start`, and then one for each lane.
#[kernel(workgroup_size = SIZE)]
fn updates<B: Backend, T: Number, const ORDERED: bool>(
    lane: Lane<B>,
    operands: &[[T; 6]],
    start: T,
    buffer: SliceMut<B, T>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, T, { CONTENDED + SIZE }>,
) {
    let (mut log, operands) = (Log::new(lane, log), operands[lane.global_index()]);
    let me = lane.local_index();
    alone::<B, T, ORDERED>(buffer.slice(CONTENDED + lane.global_index()..), operands, &mut log);
    alone::<B, T, ORDERED>(shared.slice(CONTENDED + me..), operands, &mut log);
    together(buffer, Scope::Device, operands, start, &mut log);
    if me < CONTENDED {
        shared.write(me, start);
    }
    lane.workgroup().barrier();
    together(*shared, Scope::Workgroup, operands, start, &mut log);
    lane.workgroup().barrier();
    log.put(shared.read(me % CONTENDED));
}

/// What [`alone`] logs.
fn expected_alone<T: Number>([first, add, min, max, guess, new]: Operands<T>) -> [T; 8] {
    let least = T::apply(Min, first, min);
    let greatest = T::apply(Max, least, max);
    let second = if guess.encode() == first.encode() { new } else { first };
    [first, least, greatest, T::apply(Add, greatest, add), first, second, new, first]
}

/// Launches [`updates`], and checks the uncontended results. Returns the other rows and the buffer.
async fn check_alone<L: Launcher, T: Number, const ORDERED: bool>(
    device: &L,
    operands: &[Operands<T>],
    start: T,
) -> Outcome<(Rows, Vec<T>)> {
    let inputs = device.context().upload(operands)?;
    let mut buffer = device.context().upload(&[start; CONTENDED + LANES])?;
    let mut rows = Rows::record(device, LANES, 21, |log| {
        updates::<T, ORDERED>::launch(
            device,
            Grid::covering(LANES),
            &inputs,
            start,
            &mut buffer,
            log,
        )
    })
    .await?;
    let steps = ["store", "min", "max", "add", "swap", "one exchange", "two exchanges", "store"];
    for memory in ["a buffer", "workgroup memory"] {
        for (step, name) in steps.into_iter().enumerate() {
            let what = format!("the value in {memory} after {name}");
            rows.expect(&what, |lane| expected_alone(operands[lane])[step])?;
        }
    }
    Ok((rows, buffer.to_vec_async().await?))
}

/// Checks `cells`, after the lanes with `operands` got `swapped` back and `won` the exchange.
fn check_together<T: Number>(
    memory: &str,
    (operands, start): (&[Operands<T>], T),
    (swapped, won): (&[u64], &[u64]),
    cells: &[T],
) -> Outcome {
    let fold =
        |operation, at: usize| operands.iter().fold(start, |a, b| T::apply(operation, a, b[at]));
    let totals = [fold(Add, 1), fold(Min, 2), fold(Max, 3)];
    same(&format!("the sum, least and greatest in {memory}"), &cells[..3], &totals)?;

    let mut put_in: Vec<_> =
        operands.iter().map(|lane| lane[5]).chain([start]).map(T::encode).collect();
    let mut taken_out = [swapped, &[cells[3].encode()]].concat();
    put_in.sort_unstable();
    taken_out.sort_unstable();
    same(&format!("the values that went through a swap in {memory}"), &taken_out, &put_in)?;

    let winners = operands.iter().zip(won).filter(|(_, won)| **won != 0);
    let winners: Vec<_> = winners.map(|(lane, _)| lane[5]).collect();
    same(&format!("the lanes that won an exchange in {memory}"), &winners, &cells[4..5])
}

async fn check_contended<L: Launcher, T: Number, const ORDERED: bool>(
    device: &L,
    operands: &[Operands<T>],
    start: T,
) -> Outcome {
    let (mut rows, buffer) = check_alone::<L, T, ORDERED>(device, operands, start).await?;
    let [swapped, won, shared_swapped, shared_won, shared] = [(); 5].map(|()| rows.take().to_vec());
    check_together("a buffer", (operands, start), (&swapped, &won), &buffer)?;
    (0..LANES).step_by(SIZE).try_for_each(|first| {
        let lanes = first..first + SIZE;
        let cells: Vec<_> = shared[lanes.clone()].iter().map(|&word| T::decode(word)).collect();
        let results = (&shared_swapped[lanes.clone()], &shared_won[lanes.clone()]);
        check_together("workgroup memory", (&operands[lanes], start), results, &cells)
    })
}

fn samples<T: Number>() -> Vec<Operands<T>> {
    (0..LANES).map(|lane| std::array::from_fn(|at| T::sample(Add, lane * 6 + at))).collect()
}

async fn check_type<L: Launcher, T: Number, const ORDERED: bool>(device: &L) -> Outcome {
    check_contended::<L, T, ORDERED>(device, &samples::<T>(), T::neutral(Mul)).await
}

async fn check_special<L: Launcher, T: Number, const ORDERED: bool>(
    device: &L,
    nan: T,
    [zero, minus_zero, x]: [T; 3],
) -> Outcome {
    let mut operands = samples::<T>();
    for (lane, [first, _, min, max, guess, _]) in operands.iter_mut().enumerate() {
        match lane % 5 {
            0 => (*min, *max) = (nan, nan),
            // Compare-exchange compares bits: a NaN matches itself, and the zeros differ.
            1 => (*first, *guess) = (nan, nan),
            2 => (*first, *guess, *min) = (zero, minus_zero, x),
            _ => {}
        }
    }
    check_contended::<L, T, ORDERED>(device, &operands, T::neutral(Mul)).await
}

/// The operations that only integers have, in the order of the elements that they go to.
const BITWISE: [Operation; 5] = [And, Or, Xor, Add, Mul];

#[kernel(workgroup_size = SIZE)]
fn bitwise<B: Backend, T: Number + Integer, const ORDERED: bool>(
    lane: Lane<B>,
    operands: &[[T; 5]],
    start: [T; 5],
    buffer: SliceMut<B, T>,
    log: SliceMut<B, u64>,
    shared: WorkgroupArray<B, T, 5>,
) {
    let (me, [and, or, xor, sub, mul]) = (lane.local_index(), operands[lane.global_index()]);
    let (mut log, order) = (Log::new(lane, log), at_most::<ORDERED>);
    if me < start.len() {
        shared.write(me, start[me]);
    }
    lane.workgroup().barrier();
    let mut apply = |cells: SliceMut<B, T>| {
        log.put(cells.atomic(0).fetch_and(and, Relaxed));
        cells.atomic(1).fetch_or(or, order(Release));
        cells.atomic(2).fetch_xor(xor, order(Acquire));
        cells.atomic(3).fetch_sub(sub, order(SeqCst));
        let product = cells.slice(4..5).as_ptr();
        // SAFETY: it is an element of a view.
        unsafe { B::atomic_update(product, Mul, mul, Relaxed, Scope::Device) };
    };
    apply(buffer.slice(5 * lane.workgroup_index()..));
    apply(*shared);
    lane.workgroup().barrier();
    log.put(shared.read(me % 5));
}

async fn check_bitwise<L: Launcher, T: Number + Integer, const ORDERED: bool>(
    device: &L,
) -> Outcome {
    let start = BITWISE.map(T::neutral);
    let operands: Vec<_> = (0..LANES).map(|lane| BITWISE.map(|op| T::sample(op, lane))).collect();
    let inputs = device.context().upload(&operands)?;
    let mut buffer = device.context().upload(&start.repeat(GROUPS))?;
    let mut rows = Rows::record(device, LANES, 3, |log| {
        bitwise::<T, ORDERED>::launch(
            device,
            Grid::covering(LANES),
            &inputs,
            start,
            &mut buffer,
            log,
        )
    })
    .await?;
    let total = |group: usize, at: usize| {
        let lanes = operands[group * SIZE..][..SIZE].iter();
        let total = lanes.fold(start[at], |total, lane| T::apply(BITWISE[at], total, lane[at]));
        if BITWISE[at] == Add { T::decode(total.encode().wrapping_neg()) } else { total }
    };
    for memory in ["a buffer", "workgroup memory"] {
        // Every operand of the `and` clears a bit, so only the first lane sees the initial value.
        let firsts = rows.take().iter().filter(|&&old| old == start[0].encode()).count();
        ensure!(firsts == GROUPS, "{firsts} lanes of {GROUPS} workgroups came first to {memory}");
    }
    rows.expect("workgroup memory", |lane| total(lane / SIZE, lane % SIZE % 5))?;
    let totals: Vec<_> = (0..5 * GROUPS).map(|at| total(at / 5, at % 5)).collect();
    same("and, or, xor, sub and mul in a buffer", &buffer.to_vec_async().await?, &totals)
}

const DRAWS: usize = 8;

#[kernel(workgroup_size = 64)]
fn tickets<B: Backend>(lane: Lane<B>, counter: SliceMut<B, u32>, log: SliceMut<B, u64>) {
    let mut log = Log::new(lane, log);
    for _ in 0..DRAWS {
        log.put(counter.atomic(0).fetch_add(1, Relaxed));
    }
}

async fn check_tickets<L: Launcher>(device: &L) -> Outcome {
    let (lanes, mut counter) = (32 * 64, device.context().zeros(1)?);
    let launch = |log: &mut _| tickets::launch(device, Grid::covering(lanes), &mut counter, log);
    let mut rows = Rows::record(device, lanes, DRAWS, launch).await?;
    let mut drawn: Vec<_> = (0..DRAWS).flat_map(|_| rows.take().to_vec()).collect();
    drawn.sort_unstable();
    same("the counter", &counter.to_vec_async().await?, &[drawn.len() as u32])?;
    same("the tickets, in order", &drawn, &Vec::from_iter(0..drawn.len() as u64))
}
