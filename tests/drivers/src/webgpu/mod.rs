//! What is particular to the WebGPU driver.

mod aliasing;
mod futures;
mod interop;
mod limits;
mod transfers;

use khal::{Device, Result};
use khal_test::{Suite, tests};

pub fn add_to(suite: Suite) -> Suite {
    suite.on_each_device(tests![futures::a_device_opens_under_an_executor]).on(
        &["webgpu"],
        tests![
            aliasing::two_outputs_can_meet_within_a_word,
            aliasing::an_input_and_an_output_can_share_a_buffer,
            aliasing::a_grid_can_lie_in_an_outputs_buffer,
            aliasing::several_outputs_can_be_empty,
            futures::many_reads_are_pending_at_once,
            futures::a_kernel_that_prints_reports_its_panic,
            futures::a_fault_follows_its_results_to_another_queue,
            interop::calls_and_submissions_keep_their_order,
            interop::a_buffer_of_any_size_in_words_can_be_adopted,
            interop::what_cannot_be_shared_is_refused,
            interop::a_destroyed_buffer_fails_only_its_own_command,
            interop::a_lost_device_is_an_error,
            interop::a_requested_device_has_both_sides_needs,
            limits::the_baseline_is_that_of_any_browser,
            limits::too_many_buffers_are_named,
            limits::too_large_a_binding_is_named,
            limits::each_size_of_workgroup_memory_works,
            limits::optional_features_change_no_result,
            limits::a_shader_that_does_not_compile_is_named,
            limits::a_timer_works_with_no_timestamp_queries,
            transfers::short_ones_touch_only_their_bytes,
            transfers::long_ones_touch_only_their_bytes,
            transfers::many_writes_keep_their_order,
        ],
    )
}

/// The same adapter, with WebGPU's default limits and no optional feature.
fn baseline(like: &Device) -> Result<Device> {
    Device::open(&format!("webgpu-baseline:{}", like.info().index))
}

/// Bytes with no short period.
fn pattern(len: usize, seed: u32) -> Vec<u8> {
    (0..len as u32).map(|at| ((at + seed).wrapping_mul(0x9e37_79b1) >> 24) as u8).collect()
}
