//! What a launch promises, on every device.

mod alone;
mod arguments;
mod buffers;
mod device_barrier;
mod faults;
mod futures;
mod generics;
mod grids;
mod indirect;
mod inline_ptx;
mod large;
mod limits;
mod locals;
mod loops;
mod messages;
mod pinned;
mod printing;
mod process;
mod profiles;
mod queues;
mod recordings;
mod soak;
mod spellings;
mod tiles;
mod twins;
mod views;
mod waits;

khal::kernels!();

fn main() {
    if std::env::var_os(printing::CHILD).is_some() {
        return printing::child();
    }
    if let Ok(ending) = std::env::var(profiles::CHILD) {
        return profiles::child(&ending).unwrap();
    }
    if let Some(outcome) = alone::child().or_else(process::child) {
        return outcome.unwrap();
    }
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("KHAL_CACHE", env!("CARGO_TARGET_TMPDIR")) };
    let (suite, name) = (khal_test::Suite::new(), "vulkan::device_barrier::gives_up");
    let suite = match device_barrier::roomy_device() {
        Some(device) => suite.test(name, move || {
            device_barrier::gives_up(&device).map_err(|error| error.to_string())
        }),
        None => suite.ignored(name),
    };
    process::add(suite)
        .on(&["vulkan"], khal_test::tests![device_barrier::needs_opting_in])
        .on(&["cuda", "vulkan", "webgpu"], khal_test::tests![loops::a_long_loop_around_a_barrier])
        .on(&["cuda"], khal_test::tests![inline_ptx::bad_text_is_an_error])
        .on(&["vulkan"], khal_test::tests![loops::at_other_widths])
        .on_each_device(khal_test::tests![
            arguments::values_keep_their_layout,
            arguments::structs_in_buffers_keep_their_layout,
            arguments::types_with_no_size_take_no_room,
            arguments::large_values_arrive_whole,
            arguments::a_kernel_may_take_nothing,
            arguments::workgroup_memories_are_apart,
            arguments::a_shader_of_another_layout_never_runs,
            buffers::sub_ranges_are_all_that_a_kernel_sees,
            buffers::bytes_can_start_and_end_anywhere,
            buffers::empty_buffers_do_nothing,
            buffers::work_runs_in_order,
            buffers::a_buffer_in_use_can_be_dropped,
            buffers::a_timer_waits_for_its_launch,
            buffers::foreign_buffers_are_refused,
            buffers::bad_ranges_and_lengths_are_refused,
            faults::each_kind_names_its_line_and_lane,
            faults::a_fault_names_its_workgroup_on_each_axis,
            faults::a_stray_write_reaches_nothing,
            faults::an_empty_slice_cannot_be_read,
            faults::a_far_index_in_every_lane_is_a_fault,
            faults::one_wait_reports_each_faulting_launch,
            faults::faults_beyond_the_record_are_counted,
            faults::a_fault_before_a_barrier_does_not_hang,
            futures::a_read_sees_the_work_of_every_queue,
            futures::a_fault_is_reported_once_and_never_lost,
            futures::iterators_give_their_results,
            futures::a_recording_refuses_them,
            generics::over_element_types,
            generics::over_constants,
            generics::over_operators,
            generics::one_name_in_two_modules,
            grids::ids_in_one_dimension,
            grids::ids_in_two_dimensions,
            grids::ids_in_three_dimensions,
            grids::covering_rounds_up,
            grids::more_than_65535_workgroups,
            grids::empty_grids_do_nothing,
            indirect::a_kernel_chooses_the_grid,
            indirect::large_arguments_arrive,
            indirect::an_empty_grid_does_nothing,
            indirect::a_grid_over_the_limits_is_an_error,
            indirect::a_refusal_and_a_fault_are_both_reported,
            indirect::bad_buffers_are_refused,
            indirect::the_device_barrier_keeps_its_limit,
            inline_ptx::runs_on_cuda_alone,
            limits::of_the_grid,
            limits::of_the_workgroup,
            limits::of_workgroup_memory,
            limits::of_the_arguments,
            limits::of_an_allocation,
            limits::a_large_array_fits_or_is_refused,
            messages::keep_their_text,
            locals::large_arrays_work,
            locals::a_large_grid_has_large_arrays,
            locals::an_indirect_grid_fits_or_is_refused,
            loops::values_outlive_nested_loops,
            loops::a_value_outlives_a_compare_exchange_loop,
            loops::a_long_loop_in_one_lane,
            loops::a_long_inner_loop,
            loops::a_long_search,
            loops::a_long_loop_between_barriers,
            pinned::a_pipeline_keeps_its_order,
            pinned::they_work_as_other_buffers_do,
            pinned::a_fault_comes_with_the_elements,
            pinned::bad_uses_are_refused,
            pinned::long_slices_arrive_whole,
            profiles::every_kind_of_launch_is_counted,
            profiles::the_hosts_own_time_is_not_counted,
            profiles::they_nest_and_end_on_errors,
            profiles::other_queues_keep_their_panics,
            profiles::another_threads_wait_loses_no_launch,
            profiles::the_variable_reports_at_any_exit,
            queues::an_event_orders_two_queues,
            queues::uses_of_one_buffer_keep_their_order,
            queues::a_buffer_in_use_elsewhere_can_be_dropped,
            queues::a_fault_follows_its_results,
            queues::threads_share_buffers,
            queues::bad_queues_and_events_are_refused,
            recordings::each_replay_does_the_work_again,
            recordings::large_arguments_and_grids_are_kept,
            recordings::buffers_live_as_long_as_the_recording,
            recordings::each_replay_reports_its_faults,
            recordings::an_indirect_grid_is_read_each_time,
            recordings::the_device_barrier_replays,
            recordings::other_threads_never_see_half_a_replay,
            recordings::only_this_thread_and_device_are_recorded,
            recordings::what_cannot_be_recorded_is_refused,
            spellings::aliases_and_a_renamed_dependency_work,
            spellings::a_value_gives_a_kernel_its_type,
            spellings::arguments_infer_and_convert,
            tiles::a_missing_matrix_type_is_named,
            tiles::too_much_memory_is_named,
            tiles::their_sizes_can_be_tuned,
            twins::kernels_of_one_name_run_their_own_code,
            views::parts_of_a_view_agree_on_both_sides,
            views::a_write_reaches_only_the_view,
            views::axes_can_be_added_and_the_address_taken,
            views::a_stride_of_zero_repeats,
            views::workgroup_memory_can_be_viewed,
            views::each_axis_is_checked,
            views::bad_shapes_are_refused,
        ])
        .on_each_device(khal_test::tests![alone::a_long_run_leaks_nothing_and_loses_no_error,])
        .on_each_device_alone(khal_test::tests![
            alone::the_device_works_after_running_out_of_memory,
            large::works_or_is_refused_by_name
        ])
        // The checker's driver has the defaults for queues and recordings.
        .on(
            &["check"],
            khal_test::tests![
                queues::an_event_orders_two_queues,
                recordings::an_indirect_grid_is_read_each_time,
                pinned::a_pipeline_keeps_its_order,
                profiles::every_kind_of_launch_is_counted,
            ],
        )
        .test("waits::only_conflicts_wait", || {
            waits::only_conflicts_wait().map_err(|error| error.to_string())
        })
        .on(
            &["cuda", "vulkan", "webgpu"],
            khal_test::tests![printing::a_gpu_names_the_missing_target],
        )
        .test("cpu::printing::a_kernel_prints", printing::a_kernel_prints)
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
