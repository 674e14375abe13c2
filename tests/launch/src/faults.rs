//! Panics in kernels. A comment in brackets marks each line that a test expects to be named.

use khal::{Device, Error, Fault, Grid, Result};
use khal_std::index::MaybeIndexUnchecked;
use khal_std::prelude::*;

use crate::buffers::still_works;

/// The marks in [`fail`], in the order of its `kind`, each with words of its message.
const KINDS: [(&str, &str); 17] = [
    ("slice index", "out of bounds"),
    ("slice range", "range"),
    ("array index", "out of bounds"),
    ("view read", "out of bounds"),
    ("view write", "out of bounds"),
    ("view atomic", "out of bounds"),
    ("view range", "range"),
    ("workgroup write", "out of bounds"),
    ("at", "out of bounds"),
    ("assert", "the lane is not the culprit"),
    ("assert_eq", "assertion"),
    ("unwrap", "None"),
    ("expect", "there is a word"),
    ("division", "divide by zero"),
    ("remainder", "divisor of zero"),
    ("helper", "out of bounds"),
    ("overflow", "overflow"),
];

/// Fails in one lane, in the way that `kind` picks. The input has four ones.
#[kernel(workgroup_size = 64)]
fn fail<B: Backend>(
    lane: Lane<B>,
    kind: usize,
    culprit: usize,
    input: &[u32],
    output: SliceMut<B, u32>,
    shared: WorkgroupArray<B, u32, 64>,
) {
    let own = lane.global_index();
    let bad = u32::from(own == culprit);
    let far = bad as usize * 1000;
    let mut value = input[0];
    match kind {
        0 => value = input[far],                                   // [slice index]
        1 => value = input[..far + 1].len() as u32,                // [slice range]
        2 => value = [value, 2, 3][far],                           // [array index]
        3 => value += output.read(own + far),                      // [view read]
        4 => output.write(own + far, 5),                           // [view write]
        5 => output.atomic(own + far).store(5, Ordering::Relaxed), // [view atomic]
        6 => value = output.slice(..far + 1).len() as u32,         // [view range]
        7 => shared.write(lane.local_index() + far, 5),            // [workgroup write]
        8 => value = *input.at(far),                               // [at]
        9 => assert!(bad == 0, "the lane is not the culprit"),     // [assert]
        10 => assert_eq!(bad, 0),                                  // [assert_eq]
        11 => value = value.checked_sub(2 * bad).unwrap(),         // [unwrap]
        12 => value = *input.get(far).expect("there is a word"),   // [expect]
        13 => value /= value - bad,                                // [division]
        14 => value += 7 % (value - bad),                          // [remainder]
        15 => value = helper(input, far),
        _ => value = (u32::MAX - value + bad + value).min(1), // [overflow]
    }
    output.write(own, value);
}

#[inline(never)]
fn helper(words: &[u32], at: usize) -> u32 {
    words[at] // [helper]
}

fn line_of(mark: &str) -> u32 {
    let mark = format!("// [{mark}]");
    let index = include_str!("faults.rs").lines().position(|line| line.ends_with(&mark));
    index.expect("the mark is in this file") as u32 + 1
}

#[track_caller]
fn fault<T>(result: Result<T>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => *fault,
        Err(other) => panic!("the error is not a fault: {other}"),
        Ok(_) => panic!("no fault was reported"),
    }
}

#[track_caller]
fn assert_at(fault: &Fault, mark: &str, workgroup: [u32; 3], lane: u32) {
    assert_eq!((fault.file.as_str(), fault.line), (file!(), line_of(mark)), "{mark}: {fault}");
    assert_eq!((fault.workgroup, fault.lane), (workgroup, lane), "{mark}: {fault}");
}

pub fn each_kind_names_its_line_and_lane(device: &Device) -> Result<()> {
    let (grid, input) = (Grid::workgroups(3), device.upload(&[1; 4])?);
    for (kind, (mark, words)) in KINDS.into_iter().enumerate() {
        let mut output = device.zeros(192)?;
        fail::launch(device, grid, kind, 130 + kind, &input, &mut output)?;
        if mark == "overflow" && !cfg!(debug_assertions) {
            assert_eq!(output.to_vec()?[130 + kind], 0, "with no checks, the sum wraps");
            continue;
        }
        let fault = fault(output.to_vec());
        assert_at(&fault, mark, [2, 0, 0], 2 + kind as u32);
        assert_eq!(fault.kernel, "launch::faults::fail");
        assert!(fault.message.contains(words) && fault.later.is_empty(), "{mark}: {fault}");
        assert!(fault.to_string().contains(&format!("{}:{}", file!(), fault.line)));

        output.fill(0)?;
        fail::launch(device, grid, kind, usize::MAX, &input, &mut output)?;
        assert_eq!(output.to_vec()?, [1; 192], "after {mark}");
    }
    Ok(())
}

#[kernel(workgroup_size = [4, 2, 3])]
fn fail_at<B: Backend>(lane: Lane<B>, id: [usize; 3]) {
    assert!(lane.global_id() != id); // [position]
}

pub fn a_fault_names_its_workgroup_on_each_axis(device: &Device) -> Result<()> {
    fail_at::launch(device, Grid::workgroups([3, 4, 5]), [5, 7, 8])?;
    assert_at(&fault(device.synchronize()), "position", [1, 3, 2], 1 + 4 + 2 * 8);
    Ok(())
}

#[kernel(workgroup_size = 32)]
fn copy_one<B: Backend>(_: Lane<B>, input: &[u32], at: usize, output: SliceMut<B, u32>) {
    let value = input[0]; // [first]
    output.atomic(at).store(value, Ordering::Relaxed); // [stray]
}

pub fn a_stray_write_reaches_nothing(device: &Device) -> Result<()> {
    let (input, mut output) = (device.upload(&[9])?, device.zeros(8)?);
    // The third is in bounds if it is cut to 32 bits, and the last two if their offsets wrap.
    for at in [4, 5, 1 << 32, 1 << 62, usize::MAX] {
        copy_one::launch(device, Grid::workgroups(1), &input, at, output.slice_mut(2..6)?)?;
        assert_eq!(fault(device.synchronize()).line, line_of("stray"));
        assert_eq!(output.to_vec()?, [0; 8], "at {at}");
    }
    Ok(())
}

pub fn an_empty_slice_cannot_be_read(device: &Device) -> Result<()> {
    copy_one::launch(device, Grid::workgroups(40), &device.zeros(0)?, 0, &mut device.zeros(0)?)?;
    let fault = fault(device.synchronize());
    assert_eq!((fault.line, fault.later.len(), fault.unrecorded), (line_of("first"), 0, 0));
    still_works(device)
}

#[kernel(workgroup_size = 32)]
fn read_far<B: Backend, const PLACE: u32>(
    _: Lane<B>,
    at: usize,
    output: SliceMut<B, u32>,
    shared: WorkgroupArray<B, u32, 40>,
) {
    static TABLE: [u32; 5] = [3, 1, 4, 1, 5];
    let mut own = [7; 40];
    own[output.len()] = 1;
    output.write(
        0,
        if PLACE == 0 {
            TABLE[at]
        } else if PLACE == 1 {
            own[at]
        } else {
            shared.read(at)
        },
    );
}

/// A driver may run a load that all lanes share even where none gets to it.
pub fn a_far_index_in_every_lane_is_a_fault(device: &Device) -> Result<()> {
    let (grid, mut output) = (Grid::workgroups(2), device.zeros(1)?);
    read_far::<0>::launch(device, grid, 0x1234_5678, &mut output)?;
    read_far::<1>::launch(device, grid, 0x1234_5678, &mut output)?;
    read_far::<2>::launch(device, grid, 0x1234_5678, &mut output)?;
    assert_eq!(fault(device.synchronize()).later.len(), 2);
    still_works(device)
}

pub fn one_wait_reports_each_faulting_launch(device: &Device) -> Result<()> {
    let (grid, input) = (Grid::workgroups(1), device.upload(&[1; 4])?);
    let (mut spoilt, mut good) = (device.zeros(64)?, device.zeros(64)?);
    fail::launch(device, grid, 13, 5, &input, &mut spoilt)?;
    fail::launch(device, grid, 0, usize::MAX, &input, &mut good)?;
    fail_at::launch(device, grid, [1, 0, 0])?;
    fail::launch(device, grid, 0, 63, &input, &mut spoilt)?;

    let first = fault(device.synchronize());
    let [second, third] = &first.later[..] else { panic!("three launches faulted: {first}") };
    assert_at(&first, "division", [0; 3], 5);
    assert_at(second, "position", [0; 3], 1);
    assert_at(third, "slice index", [0; 3], 63);
    assert_eq!(second.kernel, "launch::faults::fail_at");
    assert_eq!(good.to_vec()?, [1; 64]);
    Ok(())
}

pub fn faults_beyond_the_record_are_counted(device: &Device) -> Result<()> {
    for _ in 0..100 {
        fail_at::launch(device, Grid::workgroups(1), [0; 3])?;
    }
    let fault = fault(device.synchronize());
    assert_eq!(1 + fault.later.len() as u32 + fault.unrecorded, 100);
    still_works(device)
}

#[kernel(workgroup_size = 96)]
fn pass_round<B: Backend>(
    lane: Lane<B>,
    rounds: u32,
    [culprit, bad_round]: [u32; 2],
    output: SliceMut<B, u32>,
    shared: WorkgroupArray<B, u32, 96>,
) {
    let mut value = lane.local_index() as u32;
    for round in 0..rounds {
        assert!((lane.global_index() as u32, round) != (culprit, bad_round)); // [round]
        shared.write(lane.local_index(), value);
        lane.workgroup().barrier();
        value = shared.read((lane.local_index() + 1) % 96);
        lane.workgroup().barrier();
    }
    output.write(lane.global_index(), value);
}

pub fn a_fault_before_a_barrier_does_not_hang(device: &Device) -> Result<()> {
    let (grid, mut output) = (Grid::workgroups(4), device.zeros(4 * 96)?);
    for (culprit, round) in [(0, 0), (96 + 37, 3), (4 * 96 - 1, 4)] {
        pass_round::launch(device, grid, 5, [culprit, round], &mut output)?;
        assert_at(&fault(device.synchronize()), "round", [culprit / 96, 0, 0], culprit % 96);
    }
    pass_round::launch(device, grid, 5, [0, 5], &mut output)?;
    assert_eq!(output.to_vec()?, (0..4 * 96).map(|id| (id + 5) % 96).collect::<Vec<_>>());
    Ok(())
}
