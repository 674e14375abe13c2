//! Which device a rank gets.

use khal::{Device, DeviceInfo, Result};

/// The best kind of device on this machine, or those of the backend in `KHAL_DEVICE`, are dealt to its ranks in turn.
pub fn open(local_rank: usize) -> Result<Device> {
    let wanted = std::env::var("KHAL_DEVICE").unwrap_or_default().trim().to_lowercase();
    match pick(&Device::list(), &wanted, local_rank) {
        Some(info) => Device::open(&format!("{}:{}", info.backend, info.index)),
        None => Device::best(),
    }
}

/// `devices` has the best first. It is none if `wanted` names one device, or a backend that is not listed.
fn pick<'a>(devices: &'a [DeviceInfo], wanted: &str, local_rank: usize) -> Option<&'a DeviceInfo> {
    let best = devices.iter().find(|it| wanted.is_empty() || it.backend == wanted)?;
    let alike = devices.iter().filter(|it| (it.backend, it.kind) == (best.backend, best.kind));
    alike.cycle().nth(local_rank)
}

#[test]
fn ranks_take_turns_among_the_best_devices() {
    use khal::DeviceKind::{Cpu, DiscreteGpu, Emulated};
    let devices = [
        ("cuda", 0, DiscreteGpu),
        ("cuda", 1, DiscreteGpu),
        ("vulkan", 1, DiscreteGpu),
        ("cpu", 0, Cpu),
        ("vulkan", 0, Emulated),
    ];
    let devices =
        devices.map(|(backend, index, kind)| DeviceInfo::new(backend, index, String::new(), kind));
    let picks = |wanted| {
        [0, 1, 2].map(|rank| pick(&devices, wanted, rank).map(|it| (it.backend, it.index)))
    };
    assert_eq!(picks(""), [0, 1, 0].map(|index| Some(("cuda", index))));
    assert_eq!(picks("vulkan"), [Some(("vulkan", 1)); 3]);
    assert_eq!(picks("cuda:1"), [None; 3]);
}
