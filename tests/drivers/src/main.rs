//! What the GPU drivers promise beyond the results of a launch.

mod across;
#[cfg(not(khal_device))]
mod beside_cudarc;
mod features;
mod kernels;
mod loading;
mod losses;
mod memory;
mod openings;
mod process;
mod radv;
mod spy;
mod submissions;
mod webgpu;

use khal_test::{Suite, tests};

khal::kernels!();

fn main() {
    if process::run_if_child() {
        return;
    }
    let suite = webgpu::add_to(radv::add_to(across::add_to(Suite::new())));
    #[cfg(not(khal_device))]
    let suite = beside_cudarc::add_to(suite);
    suite
        .on(&["cuda", "vulkan"], tests![loading::bad_code_names_the_kernel_and_the_device])
        .on(
            &["cuda", "vulkan", "webgpu"],
            tests![
                openings::share_their_buffers_in_order,
                openings::keep_their_own_panics,
                openings::a_finished_buffer_brings_no_panic,
                openings::a_panic_follows_its_results,
                openings::record_only_their_own_buffers,
                process::exit_while_threads_work,
                process::exit_while_the_first_device_opens,
                process::exit_while_a_long_kernel_runs,
                process::handlers_and_destructors_can_launch,
                process::threads_end_while_devices_close,
                process::a_child_of_fork_is_refused,
                memory::small_buffers_keep_their_contents_and_come_back,
            ],
        )
        .on(
            &["vulkan"],
            tests![
                features::each_structure_counts,
                loading::a_refusal_says_what_the_kernel_needs,
                loading::only_users_of_subgroups_are_constrained,
                losses::no_wait_succeeds_after_a_lost_submission,
                losses::a_loss_within_a_batch_is_seen,
                losses::a_loss_reaches_every_queue,
                memory::large_buffers_are_used_again,
                memory::spare_buffers_give_way,
                memory::small_buffers_share_a_few_of_vulkans,
                submissions::unknown_launches_go_alone,
                submissions::short_launches_go_together_until_they_grow,
                submissions::long_launches_go_alone,
                submissions::a_replay_is_split_while_it_may_be_long,
                submissions::large_transfers_are_split,
                submissions::transfers_are_right_across_pieces,
            ],
        )
        .run()
}

/// Checks that `result` is an error whose message has all of `words`, and returns it.
#[track_caller]
fn refused<T>(result: khal::Result<T>, words: &[&str]) -> khal::Error {
    let Err(error) = result else { panic!("it succeeded, and should have said {words:?}") };
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "`{message}` lacks one of {words:?}");
    error
}
