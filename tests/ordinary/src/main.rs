//! Code that was written for the host gives the host's results on every device.

mod atomics;
mod calls;
mod data;
mod iterators;
mod messages;
mod printing;

use khal::{Device, Error, Fault, Result};
use khal_test::{Suite, tests};

khal::kernels!();

fn main() {
    if std::env::var_os(printing::CHILD).is_some() {
        return printing::child().unwrap();
    }
    Suite::new()
        .on_each_device(tests![
            atomics::of_every_width_count_exactly,
            atomics::in_a_lane_act_as_on_the_host,
            calls::dyn_and_function_pointers,
            calls::recursion,
            calls::a_long_slice_is_sorted,
            calls::boxes_and_vectors,
            calls::limits_are_faults,
            calls::blank_assembly_keeps_its_values,
            data::elements_need_not_be_pod,
            data::an_owner_is_not_copied,
            data::a_reference_that_is_not_followed_comes_back,
            data::a_lane_owns_its_element_or_chunk,
            data::fields_are_written_apart,
            data::structs_and_options_are_arguments,
            iterators::for_each_reaches_each_element_once,
            iterators::chunks_and_shared_buffers,
            iterators::totals_are_those_of_the_host,
            iterators::a_reduction_keeps_its_order,
            iterators::collect_keeps_the_order,
            iterators::a_long_filter_keeps_the_order,
            iterators::a_fault_leaves_no_stale_total,
            iterators::mistakes_are_errors,
            messages::have_their_values,
            messages::each_launch_has_its_own,
            printing::has_the_hosts_text,
        ])
        .on(
            &["cuda", "vulkan"],
            tests![printing::overflow_is_counted, iterators::totals_take_no_new_memory],
        )
        .on(
            &["check"],
            tests![data::fields_are_written_apart, data::a_lane_owns_its_element_or_chunk],
        )
        .run()
}

/// Seeded words.
fn words(len: usize) -> Vec<u32> {
    (1..=len as u32).map(|n| mix(n, 7)).collect()
}

fn mix(a: u32, b: u32) -> u32 {
    (a ^ b.rotate_left(11)).wrapping_mul(0x9e37_79b1).rotate_left(15)
}

#[track_caller]
fn fault<T>(result: Result<T>) -> Fault {
    match result {
        Err(Error::Fault(fault)) => *fault,
        Err(other) => panic!("{other}"),
        Ok(_) => panic!("there was no fault"),
    }
}

/// Whether kernels are compiled for `device`, and not run as the host's code.
fn is_compiled(device: &Device) -> bool {
    device.info().backend != "cpu-fibers"
}
