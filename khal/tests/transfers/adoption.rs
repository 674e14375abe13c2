//! What is refused of a program's own Vulkan device and buffers. `examples/tour` runs a kernel there.

use ash::vk;
use khal::{Device, Result};

#[track_caller]
fn refused<T>(result: Result<T>, words: &str) {
    let error = result.map(drop).expect_err(words).to_string();
    assert!(error.contains(words), "{error}");
}

/// Makes a device with the features that khal needs, but perhaps for two, and has `test` adopt it.
fn with_own(
    like: &Device,
    is_complete: bool,
    test: impl FnOnce(&dyn Fn((u32, u32)) -> Result<Device>) -> Result<()>,
) -> Result<()> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let core = vk::PhysicalDeviceFeatures::default().shader_int64(is_complete);
    let mut core = vk::PhysicalDeviceFeatures2::default().features(core);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
        .buffer_device_address(true)
        .timeline_semaphore(is_complete)
        .vulkan_memory_model(true)
        .vulkan_memory_model_device_scope(true);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .push_next(&mut v12)
        .push_next(&mut core);
    // SAFETY: khal has opened the device, so it has these features; and `test` drops what it makes.
    unsafe {
        let entry = ash::Entry::load().unwrap();
        let instance = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&instance, None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[like.info().index];
        let own = instance.create_device(physical, &info, None).unwrap();
        let outcome = test(&|queue| Device::from_ash(&instance, physical, &own, &info, queue));
        own.destroy_device(None);
        instance.destroy_instance(None);
        outcome
    }
}

pub fn what_a_device_lacks_is_named(device: &Device) -> Result<()> {
    with_own(device, false, |adopt| {
        refused(adopt((0, 0)), "was made without timelineSemaphore and shaderInt64");
        Ok(())
    })?;
    with_own(device, true, |adopt| {
        refused(adopt((0, 1)), "no queue 1 of family 0");
        refused(adopt((99, 0)), "compute queue");
        let adopted = adopt((0, 0))?;
        let has = |name| adopted.info().features.iter().any(|feature| feature == name);
        assert!(has("shaderInt64") && !has("shaderFloat64") && !has("shaderInt8"));
        let mut copy = adopted.queue(1)?.zeros(2)?;
        copy.copy_from(&adopted.upload(&[1u32, 2])?)?;
        assert_eq!(copy.to_vec()?, [1, 2]);
        Ok(())
    })
}

pub fn bad_buffers_are_refused(device: &Device) -> Result<()> {
    // SAFETY: each call is refused before it looks at the buffer.
    let bytes = |device: &Device, offset, len| unsafe {
        device.adopt_ash::<u8>(vk::Buffer::null(), offset, len)
    };
    refused(bytes(device, 0, 4), "not an adopted Vulkan device");
    refused(bytes(&Device::cpu()?, 0, 4), "not an adopted Vulkan device");
    with_own(device, true, |adopt| {
        let adopted = adopt((0, 0))?;
        refused(bytes(&adopted, 2, 4), "4 bytes at offset 2 are not whole words");
        refused(bytes(&adopted, 0, 5), "5 bytes at offset 0 are not whole words");
        Ok(())
    })
}

pub fn a_lender_is_dropped_with_the_last_recording() -> Result<()> {
    let (device, mut words, lender) = (Device::cpu()?, [1u32; 4], std::sync::Arc::new(()));
    let address = words.as_mut_ptr().expose_provenance() as u64;
    // SAFETY: the CPU's addresses are the host's, and the words are left alone until the end.
    let adopt = |address, len| unsafe { device.adopt::<u32>(address, len, lender.clone()) };
    refused(adopt(address + 1, 2), "alignment 4");
    refused(adopt(0, 2), "address 0x0");
    refused(adopt(address, usize::MAX), "size of an adopted buffer");
    assert!(adopt(0, 0)?.to_vec()?.is_empty());
    let mut middle = adopt(address + 4, 2)?;
    let recording = device.record(|| middle.fill(7))?;
    drop(middle);
    recording.replay()?;
    assert_eq!(std::sync::Arc::strong_count(&lender), 2);
    drop(recording);
    assert_eq!((std::sync::Arc::strong_count(&lender), words), (1, [1, 7, 7, 1]));
    Ok(())
}
