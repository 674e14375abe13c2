//! Runs a kernel in an `ash` program: on its device, in its queue and on its buffer.
//!
//! It takes the first Vulkan device, or the one of the number in `KHAL_DEVICE=vulkan:N`.

use std::error::Error;

use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Property};
use khal::{Device, Grid};
use khal_std::prelude::*;

khal::kernels!();

const LEN: usize = 1024;

#[kernel(workgroup_size = 256)]
fn square<B: Backend>(lane: Lane<B>, numbers: SliceMut<B, u32>) {
    numbers.update(lane.global_index(), |number| number * number);
}

fn main() -> Result<(), Box<dyn Error>> {
    let chosen = std::env::var("KHAL_DEVICE").unwrap_or_default();
    let index = chosen.strip_prefix("vulkan:").map_or(Ok(0), str::parse::<usize>)?;
    // SAFETY: each object is used as Vulkan asks, and is destroyed after all that was made from it.
    unsafe {
        let entry = ash::Entry::load()?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&info, None)?;
        let physical =
            *instance.enumerate_physical_devices()?.get(index).ok_or("no such device")?;
        let families = instance.get_physical_device_queue_family_properties(physical);
        let family =
            families.iter().position(|it| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family = family.ok_or("the device has no compute queue")? as u32;

        // These are the features that khal needs. A kernel may need more, such as `shader_float64`.
        let core = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
            .buffer_device_address(true)
            .timeline_semaphore(true)
            .vulkan_memory_model(true)
            .vulkan_memory_model_device_scope(true);
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_features(&core)
            .push_next(&mut v12);
        let own = instance.create_device(physical, &info, None)?;
        let (buffer, memory) = visible_buffer(&instance, physical, &own)?;
        let mapped = own.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
        let mapped = mapped.cast::<[u32; LEN]>();
        mapped.write(std::array::from_fn(|n| n as u32));

        let device = Device::from_ash(&instance, physical, &own, &info, (family, 0))?;
        // All but the first quarter of the buffer.
        let mut numbers = device.adopt_ash::<u32>(buffer, LEN as u64, LEN / 4 * 3)?;
        square::launch(&device, Grid::covering(numbers.len()), &mut numbers)?;
        // An event submits khal's work, so that the program's own comes after it.
        device.event()?;
        own.queue_wait_idle(own.get_device_queue(family, 0))?;
        let seen = mapped.read();
        assert!((0..LEN).all(|n| seen[n] as usize == if n < LEN / 4 { n } else { n * n }));
        // Transfers work on it too, and only khal's own waits know of a kernel's panic.
        assert_eq!(numbers.to_vec()?, seen[LEN / 4..]);
        println!("{device:?} squared ash's buffer in place: {:?}", &seen[LEN / 4 - 2..][..4]);

        drop((numbers, device));
        own.destroy_buffer(buffer, None);
        own.free_memory(memory, None);
        own.destroy_device(None);
        instance.destroy_instance(None);
    }
    Ok(())
}

/// A buffer that kernels can reach by its address, in memory that the host can map.
unsafe fn visible_buffer(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    device: &ash::Device,
) -> Result<(vk::Buffer, vk::DeviceMemory), Box<dyn Error>> {
    let usage = Usage::SHADER_DEVICE_ADDRESS | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let info = vk::BufferCreateInfo::default().size(4 * LEN as u64).usage(usage);
    // SAFETY: the device is of that physical one, and has buffer device addresses.
    unsafe {
        let buffer = device.create_buffer(&info, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let types = instance.get_physical_device_memory_properties(physical);
        let suits = |&index: &u32| {
            let properties = types.memory_types[index as usize].property_flags;
            needs.memory_type_bits >> index & 1 == 1
                && properties.contains(Property::HOST_VISIBLE | Property::HOST_COHERENT)
        };
        let mut addressed =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index((0..types.memory_type_count).find(suits).ok_or("no memory suits")?)
            .push_next(&mut addressed);
        let memory = device.allocate_memory(&info, None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        Ok((buffer, memory))
    }
}
