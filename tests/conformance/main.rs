//! The conformance suite: every back end, fused and unfused, gives the bytes of the reference.
//!
//! The binary needs no files, so it can be copied to a machine with a GPU. Each check runs as
//! `cpu::NAME`, `opencl::NAME` and `cuda::NAME`. These variables steer it:
//!
//! | variable | meaning |
//! | --- | --- |
//! | `PIXGRAPH_TEST_SCALE` | Multiplies the number of random graphs and of sampled cases. The default is 1. |
//! | `PIXGRAPH_TEST_SEED` | The first seed. A failure's seed, with a scale of 0, runs that graph alone. |
//! | `PIXGRAPH_TEST_DEVICE` | The number of the OpenCL device. The default, 0, is the best. |
//! | `PIXGRAPH_TEST_PLATFORM` | Text that its platform's name must hold, such as `NVIDIA`. |
//! | `PIXGRAPH_TEST_VERBOSE` | With 1, each graph is printed before it runs, to find one that crashes a driver. |
//! | `PIXGRAPH_NO_SKIP` | Makes a missing OpenCL device, Oclgrind or NVRTC a failure. |
//! | `PIXGRAPH_TEST_CUDA` | Makes a missing CUDA device a failure. |
#![forbid(unsafe_code)]

mod changing;
mod collectives;
mod compare;
mod far;
mod features;
mod fusion;
mod jobs;
mod jpegs;
mod kernel_counts;
mod layouts;
mod lists;
mod nvrtc;
mod objects;
mod oclgrind;
mod on_device;
mod operators;
mod random;
mod streams;
mod subjects;
mod threads;
mod training;
mod values;
mod windows;

/// Makes each check a test of the back end that `$open` gives.
macro_rules! tests_of {
    ($name:ident, $open:expr, $($module:ident::$check:ident,)+) => {
        mod $name {
            use crate::subjects::Subject;

            $(#[test]
            fn $check() {
                if let Some(subject) = $open {
                    crate::$module::$check(&subject);
                }
            })+
        }
    };
}

macro_rules! checks {
    (of_gpus { $($of_gpus:tt)+ } $($of_all:tt)+) => {
        tests_of!(cpu, Some(Subject::cpu()), $($of_all)+);
        tests_of!(opencl, Subject::opencl(), $($of_all)+ $($of_gpus)+);
        tests_of!(cuda, Subject::cuda(), $($of_all)+ $($of_gpus)+);
    };
}

checks! {
    of_gpus {
        on_device::tensors_on_the_device_agree_with_any_strides,
        on_device::pipelines_chain_on_the_device,
        on_device::unlike_items_stay_on_the_device,
        on_device::pictures_and_yuv_frames_convert_on_the_device,
        jpegs::jpeg_files_and_their_parts_have_the_cpus_pixels,
        jpegs::damaged_jpeg_files_have_the_cpus_pixels_or_error,
        jpegs::long_scans_have_the_cpus_pixels,
    }
    operators::cases_give_the_results_worked_out_by_hand,
    operators::samples_agree_on_each_type,
    operators::samples_agree_before_a_move,
    operators::samples_agree_after_a_move,
    random::small_graphs_agree,
    random::large_graphs_agree,
    changing::random_graphs_agree_as_sizes_and_values_change,
    changing::no_special_case_outlives_its_call,
    changing::a_batch_names_its_first_bad_item,
    layouts::every_width_to_70_agrees,
    layouts::strided_inputs_equal_packed_ones,
    layouts::padded_outputs_keep_their_padding,
    layouts::pictures_and_yuv_frames_convert_alike,
    collectives::hard_masks_agree,
    collectives::hard_masks_agree_across_bands,
    collectives::ties_keep_one_order_in_a_complete_list,
    collectives::equal_collectives_are_shared_and_others_are_not,
    collectives::sums_agree_across_bands,
    collectives::every_rule_of_selection_agrees,
    collectives::a_list_that_outgrows_the_one_before_is_whole_and_advances_the_state_once,
    windows::chains_of_windows_agree,
    values::values_and_cycles_agree,
    objects::objects_agree,
    objects::objects_agree_across_bands,
    objects::floods_meet_in_a_winding_corridor,
    features::flow_and_matches_agree,
    features::tracks_agree_from_frame_to_frame,
    features::large_windows_agree,
    lists::lists_and_their_crops_agree,
    lists::the_crops_of_a_batch_are_those_of_its_frames,
    lists::a_hundred_thousand_boxes_are_all_seen,
    lists::a_batch_is_projected_alike,
    lists::many_channels_agree,
    jobs::jobs_agree_and_find_nothing_in_a_blank,
    training::each_item_of_a_recipe_agrees,
    far::sides_of_70_000_agree,
    far::windows_of_hundreds_of_pixels_agree,
    far::rows_more_than_4_gib_apart_are_found,
    threads::eight_threads_share_one_pipeline,
    threads::threads_label_pictures_that_grow,
}
