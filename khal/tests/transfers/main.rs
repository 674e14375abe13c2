//! Memory, timers and the choice of a device: all that needs no kernel.

mod adoption;

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use khal::{Device, Error, Result};
use khal_std::Pod;
use khal_test::{Suite, tests};

/// Makes this program print which device is the best, and nothing else.
const PRINT_BEST: &str = "--print-best";

fn main() {
    if env::args().any(|argument| argument == PRINT_BEST) {
        return println!(
            "{}",
            Device::best().map_or_else(|e| e.to_string(), |best| format!("{best:?}"))
        );
    }
    Suite::new()
        .on_each_device(tests![
            round_trips,
            zeros_in_used_memory,
            ranges,
            bad_ranges,
            copies,
            fills,
            casts,
            empty_buffers,
            large_transfers,
            long_queues_keep_order,
            foreign_buffers,
            too_large,
            timers,
            drop_while_in_use,
            close_while_in_use,
            close_while_another_queue_reads,
            many_threads,
            opens_by_name
        ])
        .on(
            &["vulkan"],
            tests![adoption::what_a_device_lacks_is_named, adoption::bad_buffers_are_refused],
        )
        .test("adoption::a_lender_is_dropped_with_the_last_recording", || {
            adoption::a_lender_is_dropped_with_the_last_recording()
                .map_err(|error| error.to_string())
        })
        .test("lists_best_first", lists_best_first)
        .test("refuses_bad_names", refuses_bad_names)
        .test("follows_khal_device", follows_khal_device)
        .test("starts_with_no_gpu", starts_with_no_gpu)
        .run()
}

/// Bytes with no short period, so that a misplaced chunk shows.
fn pattern(len: usize, seed: u32) -> Vec<u8> {
    (0..len as u32).map(|at| ((at + seed).wrapping_mul(0x9e37_79b1) >> 24) as u8).collect()
}

fn round_trips(device: &Device) -> Result<()> {
    for len in [1, 2, 3, 4, 5, 255, 256, 257, 65_537] {
        let mut buffer = device.upload(&pattern(len, 1))?;
        assert_eq!((buffer.len(), buffer.address() % 256), (len, 0));
        assert_eq!(buffer.to_vec()?, pattern(len, 1));
        let mut data = pattern(len, 2);
        buffer.write(&data)?;
        data.fill(0);
        buffer.read(&mut data)?;
        assert_eq!(data, pattern(len, 2));
    }
    Ok(())
}

fn zeros_in_used_memory(device: &Device) -> Result<()> {
    for len in [1, 7, 4099] {
        drop(device.upload(&vec![0xffu8; len])?);
        device.synchronize()?;
        assert_eq!(device.zeros::<u8>(len)?.to_vec()?, vec![0; len]);
    }
    Ok(())
}

fn ranges(device: &Device) -> Result<()> {
    let mut expected = pattern(100, 0);
    let mut buffer = device.upload(&expected)?;
    for (seed, range) in (1..).zip([0..1, 1..4, 3..98, 99..100, 50..50]) {
        let data = pattern(range.len(), 1000 * seed);
        buffer.slice_mut(range.clone())?.write(&data)?;
        expected[range.clone()].copy_from_slice(&data);
        assert_eq!(buffer.slice(range)?.to_vec()?, data);
        assert_eq!(buffer.to_vec()?, expected);
    }
    assert_eq!(buffer.slice(10..)?.slice(5..=7)?.to_vec()?, expected[15..18]);
    Ok(())
}

fn bad_ranges(device: &Device) -> Result<()> {
    let (mut buffer, longer) = (device.upload(&[1u32, 2, 3])?, device.zeros::<u32>(4)?);
    assert!(matches!(buffer.slice(2..4), Err(Error::Range { start: 2, end: 4, len: 3 })));
    assert!(matches!(buffer.slice(..=usize::MAX), Err(Error::Range { .. })));
    assert!(matches!(buffer.split_at_mut(4), Err(Error::Range { .. })));
    assert!(matches!(buffer.write(&[0; 2]), Err(Error::Length { from: 2, to: 3 })));
    assert!(matches!(buffer.read(&mut [0; 4]), Err(Error::Length { from: 3, to: 4 })));
    assert!(matches!(buffer.copy_from(&longer), Err(Error::Length { from: 4, to: 3 })));
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn copies(device: &Device) -> Result<()> {
    let (data, mut expected) = (pattern(1001, 0), vec![0; 1001]);
    let (source, mut target) = (device.upload(&data)?, device.zeros::<u8>(1001)?);
    target.slice_mut(3..500)?.copy_from(source.slice(2..499)?)?;
    expected[3..500].copy_from_slice(&data[2..499]);
    let (head, mut tail) = target.split_at_mut(501)?;
    tail.copy_from(head.slice(1..)?)?;
    expected.copy_within(1..501, 501);
    assert_eq!(target.to_vec()?, expected);
    Ok(())
}

fn fills(device: &Device) -> Result<()> {
    fn with<T: Pod + PartialEq>(device: &Device, value: T) -> Result<()> {
        const LEN: usize = 70_003;
        for range in [0..LEN, 0..8, 1..2, 3..10, 4..LEN - 3, 5..LEN - 1] {
            let (mut buffer, mut expected) = (device.zeros::<T>(LEN)?, vec![T::zeroed(); LEN]);
            buffer.slice_mut(range.clone())?.fill(value)?;
            expected[range.clone()].fill(value);
            assert!(buffer.to_vec()? == expected, "{range:?} of {buffer:?}");
        }
        Ok(())
    }
    with(device, 0xa5u8)?;
    with(device, 0x1234u16)?;
    with(device, [1u8, 2, 3])?;
    with(device, -1.5f32)?;
    with(device, u64::MAX)?;
    with(device, 0x0102_0304_0506_0708u64)?;
    with(device, [1.0f32, 2.0, 3.0])
}

fn casts(device: &Device) -> Result<()> {
    let mut buffer = device.upload(&[1.0f32, -2.0, 0.5])?;
    assert_eq!(buffer.cast::<u32>()?.to_vec()?, [1.0, -2.0, 0.5].map(f32::to_bits));
    buffer.cast_mut::<u8>()?.slice_mut(4..8)?.write(&8.0f32.to_ne_bytes())?;
    assert_eq!(buffer.cast::<[f32; 3]>()?.to_vec()?, [[1.0, 8.0, 0.5]]);
    assert!(matches!(buffer.cast::<u64>(), Err(Error::Invalid(_))), "a part of an element");
    assert!(matches!(buffer.slice(1..)?.cast::<u64>(), Err(Error::Invalid(_))), "misaligned");
    Ok(())
}

fn empty_buffers(device: &Device) -> Result<()> {
    let (mut empty, other) = (device.upload::<u32>(&[])?, device.zeros::<u32>(0)?);
    empty.write(&[])?;
    empty.fill(7)?;
    empty.copy_from(&other)?;
    assert!(empty.is_empty() && empty.to_vec()?.is_empty());
    assert_eq!(device.upload(&[(); 5])?.to_vec()?, [(); 5]);
    Ok(())
}

/// More than all of Vulkan's staging memory, at an odd offset.
fn large_transfers(device: &Device) -> Result<()> {
    let data = pattern(100_003, 0).repeat(401);
    let mut buffer = device.zeros::<u8>(data.len() + 2)?;
    buffer.slice_mut(1..=data.len())?.write(&data)?;
    assert!(buffer.slice(1..=data.len())?.to_vec()? == data);
    assert!(buffer.to_vec()? == [&[0], &data[..], &[0]].concat());
    Ok(())
}

/// Each command depends on the one before, through more commands than Vulkan's batches hold.
fn long_queues_keep_order(device: &Device) -> Result<()> {
    let (mut cell, mut log) = (device.zeros::<u32>(1)?, device.zeros::<u32>(600)?);
    for at in 0..log.len() {
        if at % 2 == 0 {
            cell.write(&[at as u32])?
        } else {
            cell.fill(at as u32)?
        }
        log.slice_mut(at..=at)?.copy_from(&cell)?;
    }
    assert_eq!(log.to_vec()?, Vec::from_iter(0..600));
    Ok(())
}

fn reopen(device: &Device) -> Result<Device> {
    Device::open(&format!("{}:{}", device.info().backend, device.info().index))
}

fn foreign_buffers(device: &Device) -> Result<()> {
    let mut own = device.upload(&[1u32])?;
    let other = Device::cpu()?;
    let error = own.copy_from(&other.upload(&[2u32])?).unwrap_err();
    assert!(matches!(error, Error::ForeignBuffer { .. }), "{error}");
    assert!(error.to_string().contains(&other.info().to_string()), "{error}");
    assert_eq!(own.to_vec()?, [1]);
    own.copy_from(&device.clone().upload(&[3u32])?)?;
    assert_eq!(own.to_vec()?, [3]);
    Ok(())
}

fn too_large(device: &Device) -> Result<()> {
    let kept = device.upload(&[1u32, 2])?;
    for len in [device.info().limits.allocation as usize / 8 + 1, 1 << 57, usize::MAX] {
        let error = device.zeros::<u64>(len).unwrap_err();
        assert!(
            matches!(error, Error::OutOfMemory { bytes, .. } if bytes == 8 * len as u128),
            "{error}"
        );
        assert_eq!(device.upload(&[3u32])?.to_vec()?, [3]);
    }
    assert_eq!(kept.to_vec()?, [1, 2]);
    Ok(())
}

fn timers(device: &Device) -> Result<()> {
    let mut buffer = device.zeros::<u32>(1 << 16)?;
    drop(device.start_timer()?);
    let (outer, started) = (device.start_timer()?, Instant::now());
    let inner = device.start_timer()?;
    (0..100).try_for_each(|round| buffer.fill(round))?;
    let (inner, around, outer) = (inner.stop()?, started.elapsed(), outer.stop()?);
    assert!(Duration::ZERO < inner && inner <= outer, "{inner:?} within {outer:?}");
    assert!(inner < 2 * around, "{inner:?} on the device, and {around:?} on the host");
    Ok(())
}

fn drop_while_in_use(device: &Device) -> Result<()> {
    let mut target = device.zeros::<u8>(100 * 4096)?;
    let data = pattern(target.len(), 0);
    for (at, chunk) in data.chunks(4096).enumerate() {
        target.slice_mut(4096 * at..4096 * (at + 1))?.copy_from(&device.upload(chunk)?)?;
        device.zeros::<u8>(4096)?.fill(0xff)?;
    }
    assert!(target.to_vec()? == data);
    Ok(())
}

fn close_while_in_use(device: &Device) -> Result<()> {
    let mut buffer = reopen(device)?.upload(&[5u32; 1000])?;
    assert_eq!(buffer.to_vec()?, [5; 1000], "a buffer keeps its device open");
    let mut other = buffer.context().queue(1)?.zeros(1000)?;
    let recording = other.context().clone().record(|| other.copy_from(&buffer))?;
    (0..100).try_for_each(|round| buffer.fill(round).and_then(|()| recording.replay()))
}

/// Queue 0 closes first, with nothing to do but wait for queue 1 and then free the source.
/// An early free is a message of the validation layer, which the suite's next wait reports.
fn close_while_another_queue_reads(device: &Device) -> Result<()> {
    let device = reopen(device)?;
    let (source, mut target) = (device.zeros::<u8>(16 << 20)?, device.queue(1)?.zeros(16 << 20)?);
    device.synchronize()?;
    (0..16).try_for_each(|_| target.copy_from(&source))
}

fn many_threads(device: &Device) -> Result<()> {
    let work = |number: u32| -> Result<()> {
        for round in 0..50 {
            let data = pattern(1 + 37 * round, 100_000 * number);
            let mut copy = device.zeros::<u8>(data.len())?;
            copy.copy_from(&device.upload(&data)?)?;
            assert_eq!(copy.to_vec()?, data);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..4).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

fn opens_by_name(device: &Device) -> Result<()> {
    let info = device.info();
    assert_eq!(reopen(device)?.info().to_string(), info.to_string());
    let is_listed = Device::list().iter().any(|listed| listed.to_string() == info.to_string());
    assert_eq!(is_listed, info.backend != "cpu-fibers", "only its name selects the debugging mode");
    for index in ["99", "first", ""] {
        let error = Device::open(&format!("{}:{index}", info.backend)).unwrap_err();
        assert!(error.to_string().contains(&info.to_string()), "{error}");
    }
    Ok(())
}

fn lists_best_first() -> Result<(), String> {
    let devices = Device::list();
    assert!(devices.is_sorted_by_key(|device| device.kind));
    assert_eq!(devices.iter().filter(|device| device.backend == "cpu").count(), 1);
    assert!(best_with(&[])?.contains(&devices[0].to_string()));
    Ok(())
}

fn refuses_bad_names() -> Result<(), String> {
    for name in ["", "metal", ":0"] {
        let error = Device::open(name).unwrap_err();
        let message = error.to_string();
        assert!(matches!(error, Error::NoDevice(_)), "{error}");
        assert!(message.contains(&format!("`{name}`")) && message.contains("cpu"), "{error}");
    }
    Ok(())
}

/// What `Device::best` gives in a process of its own, with these variables.
fn best_with(variables: &[(&str, &str)]) -> Result<String, String> {
    let mut command = Command::new(env::current_exe().map_err(|error| error.to_string())?);
    command.arg(PRINT_BEST).env_remove("KHAL_DEVICE").envs(variables.iter().copied());
    let output = command.output().map_err(|error| error.to_string())?;
    assert!(output.status.success(), "{output:?}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn follows_khal_device() -> Result<(), String> {
    assert!(best_with(&[("KHAL_DEVICE", " CPU ")])?.contains("cpu:0"));
    assert!(best_with(&[("KHAL_DEVICE", "metal")])?.starts_with("cannot open the device `metal`"));
    Ok(())
}

fn starts_with_no_gpu() -> Result<(), String> {
    let hidden = |device| {
        let drivers = [("VK_DRIVER_FILES", "/none.json"), ("VK_ICD_FILENAMES", "/none.json")];
        best_with(
            &[&drivers[..], &[("CUDA_VISIBLE_DEVICES", "-1"), ("KHAL_DEVICE", device)]].concat(),
        )
    };
    assert!(hidden("")?.contains("cpu:0"));
    for (backend, cause) in [("cuda", "NVIDIA driver"), ("vulkan", "no Vulkan")] {
        let answer = hidden(backend)?;
        assert!(answer.starts_with("cannot open") && answer.contains(cause), "{answer}");
    }
    Ok(())
}
