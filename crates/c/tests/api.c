// The C API as a C program meets it, on the host. `tests/c.sh` runs it under valgrind.
#include <dlpack/dlpack.h>
#include <pthread.h>

#include "support.h"

#define AS_IN_DLPACK(field) _Static_assert(offsetof(pixgraph_tensor, field) == offsetof(DLTensor, field), #field);
AS_IN_DLPACK(data) AS_IN_DLPACK(device.device_type) AS_IN_DLPACK(device.device_id) AS_IN_DLPACK(ndim) AS_IN_DLPACK(dtype.code)
AS_IN_DLPACK(dtype.bits) AS_IN_DLPACK(dtype.lanes) AS_IN_DLPACK(shape) AS_IN_DLPACK(strides) AS_IN_DLPACK(byte_offset)
_Static_assert(sizeof(pixgraph_tensor) == sizeof(DLTensor), "size");
#define EQUAL(ours, theirs) _Static_assert((int)PIXGRAPH_##ours == (int)theirs, #ours);
EQUAL(CPU, kDLCPU) EQUAL(CUDA, kDLCUDA) EQUAL(CUDA_HOST, kDLCUDAHost) EQUAL(OPENCL, kDLOpenCL) EQUAL(CUDA_MANAGED, kDLCUDAManaged)
EQUAL(INT, kDLInt) EQUAL(UINT, kDLUInt) EQUAL(FLOAT, kDLFloat)

// Runs a call, and copies the bytes of its result, of which there must be so many.
static const uint8_t *result(pixgraph_call *call, pixgraph_state *state, int64_t count) {
    static _Thread_local uint8_t copy[64];
    pixgraph_results *results;
    pixgraph_tensor out;
    OK(pixgraph_call_run(call, state, &results));
    OK(pixgraph_results_tensor(results, "out", &out));
    CHECK(out.device.device_type == PIXGRAPH_CPU && out.shape[0] * out.strides[0] * out.dtype.bits == 8 * count);
    memcpy(copy, (uint8_t *)out.data + out.byte_offset, count);
    pixgraph_results_free(results);
    return copy;
}

static void any_strides_are_read(void) {
    pixgraph_call *call = call_of(NOT);
    // On the heap, valgrind sees a read beside them.
    uint8_t *samples = memcpy(malloc(6), BYTES(255, 254, 253, 252, 251, 250), 6);
    OK(give(call, bytes(samples, 2, NUMBERS(2, 3), NULL, 0), PIXGRAPH_ARRAY));
    SAME(result(call, NULL, 6), 0, 1, 2, 3, 4, 5);
    OK(give(call, bytes(samples, 2, NUMBERS(3, 2), NUMBERS(1, 3), 0), PIXGRAPH_ARRAY));
    SAME(result(call, NULL, 6), 0, 3, 1, 4, 2, 5);
    OK(give(call, bytes(samples + 4, 2, NUMBERS(2, 2), NUMBERS(-3, -2), 1), PIXGRAPH_ARRAY));
    SAME(result(call, NULL, 4), 5, 3, 2, 0);
    OK(give(call, bytes(samples, 4, NUMBERS(2, 1, 2, 1), NUMBERS(0, 99, 4, 99), 0), PIXGRAPH_ARRAY));
    SAME(result(call, NULL, 4), 0, 4, 0, 4);
    OK(give(call, bytes(samples, 3, NUMBERS(1, 2, 3), NULL, 0), PIXGRAPH_PICTURE_BGR));
    SAME(result(call, NULL, 6), 2, 1, 0, 5, 4, 3);
    OK(give(call, bytes(NULL, 4, NUMBERS(0, 2, 2, 1), NULL, 0), PIXGRAPH_ARRAY));
    result(call, NULL, 0);
    pixgraph_call_free(call);
    free(samples);
}

static void pictures_are_converted_and_planes_come_first(void) {
    // Grey is 0.299 of red, and 0.114 of blue.
    pixgraph_call *call = call_of(GRAPH("Image(color: Gray)", "Not(input: \"a\")"));
    const pixgraph_tensor red = bytes(BYTES(255, 0, 0), 3, NUMBERS(1, 1, 3), NULL, 0);
    OK(give(call, red, PIXGRAPH_PICTURE));
    SAME(result(call, NULL, 1), 255 - 76);
    OK(give(call, red, PIXGRAPH_PICTURE_BGR));
    SAME(result(call, NULL, 1), 255 - 29);
    pixgraph_call_free(call);

    call = call_of(GRAPH("Image(planar: true)", "Channel(input: \"a\", index: 1)"));
    OK(give(call, bytes(BYTES(1, 2, 3, 4, 5, 6), 3, NUMBERS(3, 1, 2), NULL, 0), PIXGRAPH_ARRAY));
    SAME(result(call, NULL, 2), 3, 4);
    pixgraph_call_free(call);
}

static void any_strides_are_written(void) {
    pixgraph_call *call = call_of(NOT);
    uint8_t samples[] = {255, 254, 253, 252}, out[6] = {9, 9, 9, 9, 9, 9};
    const pixgraph_tensor input = bytes(samples, 2, NUMBERS(2, 2), NULL, 0);
    OK(give(call, input, PIXGRAPH_ARRAY));
    FAILS(pixgraph_call_run(call, NULL, NULL), ARGUMENT, "`results` is NULL");

    // A result has the axes (H, W) if it has one channel.
    pixgraph_tensor target = bytes(out, 2, NUMBERS(2, 2), NUMBERS(3, 1), 0);
    OK(pixgraph_call_output(call, "out", &target));
    OK(pixgraph_call_run(call, NULL, NULL));
    SAME(out, 0, 1, 9, 2, 3, 9);
    target = bytes(out, 2, NUMBERS(2, 2), NUMBERS(1, -3), 3);
    OK(pixgraph_call_output(call, "out", &target));
    OK(pixgraph_call_run(call, NULL, NULL));
    SAME(out, 1, 3, 9, 0, 2, 9);
    OK(pixgraph_call_output(call, "out", &input));
    OK(pixgraph_call_run(call, NULL, NULL));
    SAME(samples, 0, 1, 2, 3);

    target = bytes(out, 2, NUMBERS(2, 3), NULL, 0);
    OK(pixgraph_call_output(call, "out", &target));
    FAILS(pixgraph_call_run(call, NULL, NULL), INPUT, "the output `out`: its tensor is U8 [2, 3], but must be U8 [2, 2]");
    target = bytes(out, 2, NUMBERS(2, 2), NUMBERS(0, 1), 0);
    OK(pixgraph_call_output(call, "out", &target));
    FAILS(pixgraph_call_run(call, NULL, NULL), INPUT, "two samples in one place");
    pixgraph_call_free(call);

    // A refused tensor leaves its output asked for, and the other one left out.
    pixgraph_results *results;
    call = call_of("(inputs: {\"a\": Image()}, nodes: {\"out\": Not(input: \"a\")}, outputs: [\"out\", \"a\"])");
    OK(give(call, input, PIXGRAPH_ARRAY));
    OK(pixgraph_call_output(call, "out", &input));
    target.ndim = 1;
    FAILS(pixgraph_call_output(call, "out", &target), INPUT, "1 axes");
    OK(pixgraph_call_run(call, NULL, &results));
    OK(pixgraph_results_tensor(results, "out", &target));
    SAME(samples, 0, 1, 2, 3);
    FAILS(pixgraph_results_tensor(results, "a", &target), INPUT, "`a`");
    pixgraph_results_free(results);
    pixgraph_call_free(call);
}

static void parameters_are_numbers_lists_and_matrices(void) {
    const pixgraph_tensor row = bytes(BYTES(10, 20, 30), 2, NUMBERS(1, 3), NULL, 0);
    pixgraph_call *call = call_of(GRAPH("Image()", "Crop(input: \"a\", x: \"$p\", y: 0, width: 1, height: 1)"));
    OK(give(call, row, PIXGRAPH_ARRAY));
    SAME(result(call, NULL, 1), 20);
    OK(pixgraph_call_param(call, "p", 2));
    SAME(result(call, NULL, 1), 30);
    pixgraph_results *results;
    OK(pixgraph_call_param(call, "p", 0.5));
    FAILS(pixgraph_call_run(call, NULL, &results), INPUT, "0.5");
    pixgraph_call_free(call);

    call = call_of("(inputs: {\"a\": Image()}, params: {\"m\": [[1, 0, 0], [0, 1, 0]], \"mean\": [0]}, outputs: [\"out\"], nodes: {"
                   "\"moved\": WarpAffine(input: \"a\", matrix: \"$m\"), \"less\": Normalize(input: \"moved\", mean: \"$mean\", std: [1], scale: 1),"
                   "\"out\": Convert(input: \"less\", dtype: U8)})");
    OK(give(call, row, PIXGRAPH_ARRAY));
    OK(pixgraph_call_param_matrix(call, "m", (const double[]){1, 0, 1, 0, 1, 0}, 2, 3));
    OK(pixgraph_call_param_list(call, "mean", (const double[]){3}, 1));
    SAME(result(call, NULL, 3), 0, 7, 17);
    pixgraph_call_free(call);
}

static void lists_go_in_and_out(void) {
    pixgraph_call *call = call_of(GRAPH("List(columns: [\"x\", \"y\"])", "Filter(items: \"a\", formula: \"x > $p\")"));
    pixgraph_results *results;
    pixgraph_list list;
    pixgraph_tensor tensor;
    size_t y;
    FAILS(pixgraph_call_input_list(call, "a", (const double[]){1, 2, 3}, 1, 3), INPUT, "the columns x, y");
    FAILS(pixgraph_call_input_list(call, "a", NULL, 1, 2), ARGUMENT, "`numbers` is NULL");
    FAILS(pixgraph_call_input_list(call, "a", (const double[]){1}, SIZE_MAX, 2), ARGUMENT, "cannot have");
    OK(pixgraph_call_input_list(call, "a", NULL, 0, 2));
    OK(pixgraph_call_input_list(call, "a", (const double[]){0, 7, 2, 8.5, 3, 9}, 3, 2));
    OK(pixgraph_call_run(call, NULL, &results));
    pixgraph_call_free(call);

    OK(pixgraph_results_list(results, "out", 0, &list));
    OK(pixgraph_results_column(results, "out", "y", &y));
    CHECK(list.items == 2 && strcmp(list.column_names[y], "y") == 0 && list.numbers[y] == 8.5 && list.numbers[list.columns + y] == 9);
    FAILS(pixgraph_results_list(results, "out", 1, &list), INPUT, "no picture 1");
    FAILS(pixgraph_results_list(results, "other", 0, &list), INPUT, "`other`");
    FAILS(pixgraph_results_column(results, "out", "z", &y), INPUT, "no column `z`");
    FAILS(pixgraph_results_tensor(results, "out", &tensor), INPUT, "list");
    FAILS(pixgraph_results_list(results, "out", 0, NULL), ARGUMENT, "`list` is NULL");
    FAILS(pixgraph_results_tensor(results, "out", NULL), ARGUMENT, "`tensor` is NULL");
    FAILS(pixgraph_results_column(results, "out", NULL, &y), ARGUMENT, "`column` is NULL");
    pixgraph_results_free(results);
}

static void count_restart(const char *message, void *count) {
    *(int *)count += strstr(message, "starts again") != NULL;
}

static void each_state_is_a_sequence(void) {
    pixgraph_call *call = call_of(GRAPH("Image()", "Previous(input: \"a\")"));
    pixgraph_state *left, *right;
    uint8_t frame[2] = {1, 1};
    int restarts = 0;
    pixgraph_on_warning(count_restart, &restarts);
    OK(pixgraph_state_new(&left));
    OK(pixgraph_state_new(&right));
    OK(give(call, bytes(frame, 2, NUMBERS(1, 1), NULL, 0), PIXGRAPH_ARRAY));
    SAME(result(call, left, 1), 1);
    frame[0] = 2;
    SAME(result(call, right, 1), 2);
    frame[0] = 3;
    SAME(result(call, left, 1), 1);
    SAME(result(call, right, 1), 2);
    frame[0] = 4;
    OK(pixgraph_state_reset(left));
    SAME(result(call, left, 1), 4);
    CHECK(restarts == 0);
    OK(give(call, bytes(frame, 2, NUMBERS(1, 2), NULL, 0), PIXGRAPH_ARRAY));
    SAME(result(call, right, 2), 4, 1);
    CHECK(restarts == 1);
    pixgraph_on_warning(NULL, NULL);
    pixgraph_call_free(call);
    pixgraph_state_free(left);
    pixgraph_state_free(right);
}

static void a_seed_repeats_its_draws(void) {
    pixgraph_pipeline *pipeline;
    uint8_t found[3][16], grey[16];
    OK(pixgraph_pipeline_parse(GRAPH("Image()", "Noise(input: \"a\", sigma: 20)"), "cpu", 1, &pipeline));
    for (int n = 0; n < 3; n++) {
        pixgraph_pipeline *seeded;
        pixgraph_call *call;
        OK(pixgraph_pipeline_seeded(pipeline, n / 2, 0, 0, &seeded));
        OK(pixgraph_call_new(seeded, &call));
        OK(give(call, bytes(memset(grey, 128, 16), 2, NUMBERS(4, 4), NULL, 0), PIXGRAPH_ARRAY));
        memcpy(found[n], result(call, NULL, 16), 16);
        pixgraph_call_free(call);
        pixgraph_pipeline_free(seeded);
    }
    CHECK(memcmp(found[0], found[1], 16) == 0 && memcmp(found[0], found[2], 16) != 0);
    pixgraph_pipeline_free(pipeline);
}

static void null_pointers_are_errors(void) {
    pixgraph_call *call = call_of(NOT), *other = call;
    pixgraph_pipeline *pipeline;
    pixgraph_results *results;
    pixgraph_tensor tensor = bytes("a", 2, NUMBERS(1, 1), NULL, 0);
    pixgraph_list list;
    size_t column;
#define IS_NULL(call, name) FAILS(pixgraph_##call, ARGUMENT, "`" name "` is NULL")
    IS_NULL(pipeline_load(NULL, NULL, 0, &pipeline), "path");
    IS_NULL(pipeline_parse(NULL, NULL, 0, &pipeline), "text");
    IS_NULL(pipeline_parse(NOT, NULL, 0, NULL), "pipeline");
    IS_NULL(pipeline_seeded(NULL, 0, 0, 0, &pipeline), "pipeline");
    IS_NULL(state_new(NULL), "state");
    IS_NULL(state_reset(NULL), "state");
    IS_NULL(call_new(NULL, &other), "pipeline");
    IS_NULL(call_input(NULL, "a", &tensor, 0), "call");
    IS_NULL(call_input(call, NULL, &tensor, 0), "name");
    IS_NULL(call_input(call, "a", NULL, 0), "tensor");
    IS_NULL(call_input_list(NULL, "a", NULL, 0, 0), "call");
    IS_NULL(call_input_file(call, "a", NULL), "path");
    IS_NULL(call_param(NULL, "p", 0), "call");
    IS_NULL(call_param_list(call, "p", NULL, 1), "values");
    IS_NULL(call_param_matrix(call, "p", NULL, 2, 3), "values");
    IS_NULL(call_output(call, NULL, NULL), "name");
    IS_NULL(call_queue(call, PIXGRAPH_OPENCL, NULL), "queue");
    IS_NULL(call_run(NULL, NULL, &results), "call");
    IS_NULL(results_tensor(NULL, "out", &tensor), "results");
    IS_NULL(results_list(NULL, "out", 0, &list), "results");
    IS_NULL(results_column(NULL, "out", "x", &column), "results");
    IS_NULL(write_image(NULL, &tensor), "path");
    IS_NULL(write_image("a.png", NULL), "tensor");
    FAILS(give(call, bytes(NULL, 2, NUMBERS(1, 1), NULL, 0), 0), ARGUMENT, "the input `a`: `data` is NULL");
    FAILS(give(call, bytes("a", 2, NULL, NULL, 0), 0), ARGUMENT, "`shape` is NULL");
    CHECK(!pipeline && !other && !results);
    pixgraph_pipeline_free(NULL);
    pixgraph_call_free(NULL);
    pixgraph_state_free(NULL);
    pixgraph_results_free(NULL);
    pixgraph_call_free(call);
}

static void wrong_shapes_names_and_files_are_errors(void) {
    pixgraph_call *call = call_of(NOT);
    pixgraph_pipeline *pipeline;
    pixgraph_results *results;
    _Alignas(4) const uint8_t data[8] = {0};
    pixgraph_tensor tensor = bytes(data, 2, NUMBERS(1, 1), NULL, 0);
    OK(give(call, tensor, PIXGRAPH_ARRAY));
    FAILS(give(call, bytes(data, 1, NUMBERS(1), NULL, 0), 0), INPUT, "1 axes");
    // The earlier tensor must not stand in for the refused one.
    FAILS(pixgraph_call_run(call, NULL, &results), INPUT, "`a`");
    FAILS(give(call, bytes(data, -1, NUMBERS(1), NULL, 0), 0), INPUT, "-1 axes");
    FAILS(give(call, bytes(data, 2, NUMBERS(1, -1), NULL, 0), 0), INPUT, "negative");
    FAILS(give(call, bytes(data, 2, NUMBERS(0, 1), NULL, 0), 0), INPUT, "the shape [0, 1]");
    FAILS(give(call, bytes(data, 2, NUMBERS(INT64_MAX, INT64_MAX), NULL, 0), 0), INPUT, "the shape");
    FAILS(give(call, bytes(data, 2, NUMBERS(9, 9), NUMBERS(INT64_MAX, 1), 0), 0), INPUT, "outside any memory");
    FAILS(give(call, bytes(data, 2, NUMBERS(9, 9), NUMBERS(INT64_MIN, 1), 0), 0), INPUT, "outside any memory");
    FAILS(give(call, bytes(data, 2, NUMBERS(1, 1), NULL, UINT64_MAX), 0), INPUT, "outside any memory");
    FAILS(give(call, bytes(data, 3, NUMBERS(1, 1, 4), NULL, 0), PIXGRAPH_PICTURE_BGR), INPUT, "BGR has 3");
    FAILS(give(call, tensor, 3), ARGUMENT, "3 is no `pixgraph_kind`");
    FAILS(pixgraph_call_input(call, "b", &tensor, 0), INPUT, "unknown input `b`; use `a`");
    FAILS(pixgraph_call_input(call, "\xff", &tensor, 0), ARGUMENT, "not UTF-8");
    FAILS(pixgraph_call_input_list(call, "a", NULL, 0, 0), INPUT, "takes no list");
    FAILS(pixgraph_call_param(call, "q", 1), INPUT, "unknown parameter `q`");
    FAILS(pixgraph_call_output(call, "a", NULL), INPUT, "unknown output `a`");
    FAILS(pixgraph_call_input_file(call, "a", "missing.png"), FILE, "missing.png");
    FAILS(pixgraph_write_image("missing/a.png", &tensor), FILE, "missing");
    FAILS(pixgraph_pipeline_load("missing.ron", NULL, 0, &pipeline), GRAPH, "missing.ron");
    FAILS(pixgraph_pipeline_parse(GRAPH("Image()", "Nott(input: \"a\")"), NULL, 0, &pipeline), GRAPH, "`Not`");
    FAILS(pixgraph_pipeline_parse(NOT, "abacus", 0, &pipeline), DEVICE, "abacus");
    tensor.device.device_type = 8;
    FAILS(give(call, tensor, 0), ARGUMENT, "device type 8");
    tensor = bytes(data, 2, NUMBERS(1, 1), NULL, 1);
    tensor.dtype = (pixgraph_dtype){PIXGRAPH_FLOAT, 32, 1};
    FAILS(give(call, tensor, 0), INPUT, "align");
    tensor.dtype.bits = 64;
    FAILS(give(call, tensor, 0), INPUT, "64 bits");
    pixgraph_call_free(call);
}

static void *invert_often(void *pipeline) {
    pixgraph_call *call;
    OK(pixgraph_call_new(pipeline, &call));
    for (uint8_t n = 1; n < 30; n++) {
        OK(give(call, bytes(&n, 2, NUMBERS(1, n), NUMBERS(0, 0), 0), PIXGRAPH_ARRAY));
        CHECK(result(call, NULL, n)[n - 1] == 255 - n && *pixgraph_last_error() == 0);
    }
    pixgraph_call_free(call);
    return NULL;
}

static void threads_share_a_pipeline_and_no_error(void) {
    pixgraph_pipeline *pipeline;
    pthread_t threads[4];
    OK(pixgraph_pipeline_parse(NOT, "cpu", 0, &pipeline));
    FAILS(pixgraph_state_new(NULL), ARGUMENT, "NULL");
    for (int n = 0; n < 4; n++) CHECK(pthread_create(&threads[n], NULL, invert_often, pipeline) == 0);
    for (int n = 0; n < 4; n++) pthread_join(threads[n], NULL);
    pixgraph_pipeline_free(pipeline);
}

int main(void) {
    CHECK(strchr(pixgraph_version(), '.') && *pixgraph_last_error() == 0);
    any_strides_are_read();
    pictures_are_converted_and_planes_come_first();
    any_strides_are_written();
    parameters_are_numbers_lists_and_matrices();
    lists_go_in_and_out();
    each_state_is_a_sequence();
    a_seed_repeats_its_draws();
    null_pointers_are_errors();
    wrong_shapes_names_and_files_are_errors();
    threads_share_a_pipeline_and_no_error();
}
