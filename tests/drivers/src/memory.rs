//! Many small buffers.

use khal::{Device, Result};

use crate::spy::{spy, with_spy};

pub fn small_buffers_share_a_few_of_vulkans(like: &Device) -> Result<()> {
    with_spy(like, |device| {
        let made = || spy(|spy| spy.buffers_made);
        let before = made();
        for _ in 0..100 {
            device.zeros::<u8>(1).and_then(|_| device.synchronize())?;
        }
        assert_eq!(made() - before, 1, "an empty block is kept");
        let all = (0..8000).map(|_| device.zeros::<u8>(1500)).collect::<Result<Vec<_>>>()?;
        assert!(made() - before <= 4, "{} for {}", made() - before, all.len());
        Ok(())
    })
}

pub fn large_buffers_are_used_again(like: &Device) -> Result<()> {
    with_spy(like, |device| {
        let (made, used) = (spy(|spy| spy.buffers_made), device.allocated_bytes());
        for round in 1..10 {
            let mut buffer = device.zeros::<u32>((5 << 20) + 1000 * round)?;
            assert_eq!(buffer.slice(77..79)?.to_vec()?, [0, 0]);
            buffer.fill(7)?;
            drop(buffer);
            device.synchronize()?;
            assert_eq!(device.allocated_bytes(), used, "a spare buffer is not in use");
        }
        assert_eq!(spy(|spy| spy.buffers_made) - made, 1);
        device.zeros::<u32>(4 << 20)?;
        assert_eq!(spy(|spy| spy.buffers_made) - made, 2, "the spare one is too large for this");
        Ok(())
    })
}

pub fn spare_buffers_give_way(like: &Device) -> Result<()> {
    with_spy(like, |device| {
        let destroyed = || spy(|spy| spy.buffers_destroyed);
        spy(|spy| spy.skips_large_transfers = true);
        device.zeros::<u8>(20 << 20).map(drop).and_then(|()| device.synchronize())?;
        assert_eq!(destroyed(), 0);
        spy(|spy| spy.is_full = true);
        let _pinned = device.pinned::<u8>(100)?;
        assert_eq!(destroyed(), 1);

        // These come to a quarter of the memory.
        let most = like.info().limits.allocation as usize;
        let bytes = (most / 32).min(1 << 30);
        let count = most / 4 / bytes;
        drop((0..count).map(|_| device.zeros::<u8>(bytes)).collect::<Result<Vec<_>>>()?);
        device.synchronize()?;
        let kept = count + 1 - destroyed();
        assert!((1..=count.div_ceil(2)).contains(&kept), "{kept} of {count} are kept");
        Ok(())
    })
}

pub fn small_buffers_keep_their_contents_and_come_back(device: &Device) -> Result<()> {
    let (before, mut held) = (device.allocated_bytes(), Vec::new());
    for round in 0..3000u32 {
        let noise = (round.wrapping_mul(0x9e37_79b1) >> 8) as usize;
        held.push((round, device.upload(&vec![round; 1 + noise % 2000])?));
        if round % 3 == 0 {
            held.swap_remove(noise % held.len());
        }
    }
    for (round, buffer) in held {
        assert_eq!(buffer.address() % 256, 0);
        assert!(buffer.to_vec()? == vec![round; buffer.len()], "that of round {round}");
    }
    device.synchronize()?;
    assert_eq!(device.allocated_bytes(), before);
    Ok(())
}
