//! An adopted Vulkan device whose calls are counted, and can be made to go wrong.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::time::Duration;
use std::{ptr, thread};

use ash::vk;
use khal::{Device, Result};

/// What a command buffer or a submission holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contents {
    pub dispatches: usize,
    /// The bytes of its copies and fills.
    pub bytes: u64,
}

#[derive(Default)]
pub struct Spy {
    pub submissions: Vec<Contents>,
    /// Dispatches that were written to command buffers.
    pub encoded: usize,
    pub buffers_made: usize,
    pub buffers_destroyed: usize,
    /// Whether no buffer can be made until one has been destroyed.
    pub is_full: bool,
    /// Whether each pipeline asked for full subgroups or named their size.
    pub constrained: Vec<bool>,
    /// The index of a submission that signals its semaphore and runs nothing, as after a reset.
    pub loses: Option<usize>,
    /// What each wait takes at least.
    pub delay: Duration,
    /// Copies and fills over a megabyte are counted, and left out.
    pub skips_large_transfers: bool,
    pub refuses_pipelines: Option<vk::Result>,
    contents: HashMap<vk::CommandBuffer, Contents>,
    real: Option<ash::Device>,
}

thread_local! {
    /// khal calls Vulkan on its caller's thread.
    static SPY: RefCell<Spy> = RefCell::default();
}

pub fn spy<T>(work: impl FnOnce(&mut Spy) -> T) -> T {
    SPY.with_borrow_mut(work)
}

/// Has `test` use a new device like `like`, made from `info`. It must drop all that it makes.
pub fn with_features(
    like: &Device,
    info: vk::DeviceCreateInfo<'_>,
    test: impl FnOnce(&Device) -> Result<()>,
) -> Result<()> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let info = info.queue_create_infos(&queues);
    // SAFETY: callers ask for features that the device has, and each hook has its function's type.
    unsafe {
        let entry = ash::Entry::load().unwrap();
        let instance = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = entry.create_instance(&instance, None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[like.info().index];
        let real = instance.create_device(physical, &info, None).unwrap();
        SPY.set(Spy { real: Some(real.clone()), ..Spy::default() });
        let load = |name: &CStr| {
            let own = instance.get_device_proc_addr(real.handle(), name.as_ptr());
            hook(name).or(own.map(|own| own as _)).unwrap_or(ptr::null())
        };
        let hooked = ash::Device::load_with(load, real.handle());
        let adopted = Device::from_ash(&instance, physical, &hooked, &info, (0, 0));
        let outcome = adopted.and_then(|device| test(&device));
        real.destroy_device(None);
        instance.destroy_instance(None);
        outcome
    }
}

/// The same with what khal needs, and control of subgroups.
pub fn with_spy(like: &Device, test: impl FnOnce(&Device) -> Result<()>) -> Result<()> {
    let core = vk::PhysicalDeviceFeatures::default().shader_int64(true);
    let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
        .buffer_device_address(true)
        .timeline_semaphore(true)
        .vulkan_memory_model(true)
        .vulkan_memory_model_device_scope(true);
    let mut v13 = vk::PhysicalDeviceVulkan13Features::default()
        .subgroup_size_control(true)
        .compute_full_subgroups(true);
    let info = vk::DeviceCreateInfo::default().enabled_features(&core);
    with_features(like, info.push_next(&mut v12).push_next(&mut v13), test)
}

fn hook(name: &CStr) -> Option<*const c_void> {
    Some(match name.to_bytes() {
        b"vkBeginCommandBuffer" => begin as _,
        b"vkCmdCopyBuffer" => copy as _,
        b"vkCmdDispatch" => dispatch as _,
        b"vkCmdFillBuffer" => fill as _,
        b"vkCreateBuffer" => create_buffer as _,
        b"vkCreateComputePipelines" => create_pipelines as _,
        b"vkDestroyBuffer" => destroy_buffer as _,
        b"vkQueueSubmit" => submit as _,
        b"vkWaitSemaphores" => wait as _,
        _ => return None,
    })
}

/// Makes the call that a hook stands in for.
macro_rules! forward {
    ($table:ident.$function:ident($($argument:expr),*)) => {{
        let function = spy(|spy| spy.real.as_ref().unwrap().$table().$function);
        // SAFETY: these are the arguments that khal gave.
        unsafe { function($($argument),*) }
    }};
}

extern "system" fn begin(
    buffer: vk::CommandBuffer,
    info: &vk::CommandBufferBeginInfo,
) -> vk::Result {
    spy(|spy| spy.contents.insert(buffer, Contents::default()));
    forward!(fp_v1_0.begin_command_buffer(buffer, info))
}

/// Tells whether to go on with it.
fn note_transfer(buffer: vk::CommandBuffer, bytes: u64) -> bool {
    spy(|spy| {
        spy.contents.get_mut(&buffer).unwrap().bytes += bytes;
        bytes <= 1 << 20 || !spy.skips_large_transfers
    })
}

extern "system" fn copy(
    buffer: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Buffer,
    count: u32,
    region: &vk::BufferCopy,
) {
    if note_transfer(buffer, region.size) {
        forward!(fp_v1_0.cmd_copy_buffer(buffer, from, to, count, region));
    }
}

extern "system" fn fill(buffer: vk::CommandBuffer, to: vk::Buffer, at: u64, bytes: u64, word: u32) {
    if note_transfer(buffer, bytes) {
        forward!(fp_v1_0.cmd_fill_buffer(buffer, to, at, bytes, word));
    }
}

extern "system" fn dispatch(buffer: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    spy(|spy| {
        spy.contents.get_mut(&buffer).unwrap().dispatches += 1;
        spy.encoded += 1;
    });
    forward!(fp_v1_0.cmd_dispatch(buffer, x, y, z));
}

extern "system" fn create_buffer(
    device: vk::Device,
    info: &vk::BufferCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    made: *mut vk::Buffer,
) -> vk::Result {
    if spy(|spy| spy.is_full) {
        return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    }
    spy(|spy| spy.buffers_made += 1);
    forward!(fp_v1_0.create_buffer(device, info, allocator, made))
}

extern "system" fn destroy_buffer(
    device: vk::Device,
    buffer: vk::Buffer,
    allocator: *const vk::AllocationCallbacks,
) {
    spy(|spy| (spy.buffers_destroyed, spy.is_full) = (spy.buffers_destroyed + 1, false));
    forward!(fp_v1_0.destroy_buffer(device, buffer, allocator));
}

extern "system" fn create_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    info: &vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    made: *mut vk::Pipeline,
) -> vk::Result {
    spy(|spy| spy.constrained.push(!info.stage.flags.is_empty() || !info.stage.p_next.is_null()));
    spy(|spy| spy.refuses_pipelines).unwrap_or_else(|| {
        forward!(fp_v1_0.create_compute_pipelines(device, cache, count, info, allocator, made))
    })
}

extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    &(mut info): &vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    assert_eq!(count, 1);
    // SAFETY: a submission of khal's has that many buffers, and at least one.
    let buffers = unsafe {
        std::slice::from_raw_parts(info.p_command_buffers, info.command_buffer_count as usize)
    };
    spy(|spy| {
        let each = buffers.iter().map(|buffer| spy.contents[buffer]);
        let dispatches = each.clone().map(|it| it.dispatches).sum();
        let bytes = each.map(|it| it.bytes).sum();
        if spy.loses == Some(spy.submissions.len()) {
            info.command_buffer_count = 0;
        }
        spy.submissions.push(Contents { dispatches, bytes });
    });
    forward!(fp_v1_0.queue_submit(queue, 1, &info, fence))
}

extern "system" fn wait(
    device: vk::Device,
    info: &vk::SemaphoreWaitInfo,
    limit: u64,
) -> vk::Result {
    thread::sleep(spy(|spy| spy.delay));
    forward!(fp_v1_2.wait_semaphores(device, info, limit))
}
