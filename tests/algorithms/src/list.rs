//! The tests that run on every device. The browser's program has them too, so they are futures.

/// Calls the macro `$then` with the tests that also run at other subgroup widths, and with the rest.
macro_rules! with_tests {
    ($then:ident) => {
        $then!(
            [
                scans::sums_of_words,
                scans::a_users_operator_keeps_its_order,
                scans::elements_of_other_sizes,
                counting::compaction,
                counting::histogram_of_bytes,
                counting::histogram_of_floats,
                sorts::unsigned_keys,
                sorts::pairs_are_stable,
                sorts::wide_keys_with_wide_values,
            ],
            [
                scans::long_inputs,
                scans::least_and_greatest_ignore_nan,
                sorts::signed_and_float_keys,
                sorts::blocks_of_pairs_are_stable,
                sorts::scratch_is_small_and_reused,
                matrices::transposes,
                matrices::products,
                matrices::long_products,
                products::small,
                products::large,
                products::bytes,
                products::shapes_that_do_not_fit,
                attention::small,
                attention::huge_scores,
                attention::large,
                attention::shapes_that_do_not_fit,
                refusals::wrong_lengths,
                refusals::bins_with_no_width,
            ]
        )
    };
}
pub(crate) use with_tests;
