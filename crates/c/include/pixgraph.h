// The C API of pixgraph. It is generated from crates/c/src, and docs/c.md is its manual.
//
// Errors: a function that can fail gives a status. It then writes no result, but NULL for a new handle.
// Pointers: NULL is an error, unless a function says otherwise. Text is UTF-8, and ends with a zero.
// Ownership: each handle is freed once, by its own function, in any order. Those functions accept NULL.
// Threads: any number may share a pipeline, or read results. A call or a state serves one thread at a time.

#ifndef PIXGRAPH_H
#define PIXGRAPH_H

#include <stddef.h>
#include <stdint.h>

// How a function has ended. `pixgraph_last_error` says more. Later releases may add errors.
typedef enum pixgraph_status {
  PIXGRAPH_OK = 0,
  // A null pointer, text that is not UTF-8, or a number that is none of its choices.
  PIXGRAPH_ERROR_ARGUMENT = 1,
  // A pipeline file that cannot be read, or has faults.
  PIXGRAPH_ERROR_GRAPH = 2,
  // A name, a tensor or a parameter that does not suit the graph.
  PIXGRAPH_ERROR_INPUT = 3,
  // A picture or a list that cannot be read or written.
  PIXGRAPH_ERROR_FILE = 4,
  // A device that is missing, refuses the work, or has failed.
  PIXGRAPH_ERROR_DEVICE = 5,
  // More memory is needed than there is, or than a run may take.
  PIXGRAPH_ERROR_MEMORY = 6,
  // A fault in pixgraph. Free the call and its state.
  PIXGRAPH_ERROR_INTERNAL = 7,
} pixgraph_status;

// What the samples of an input mean.
typedef enum pixgraph_kind {
  // They have the type and the channels that the input declares.
  PIXGRAPH_ARRAY = 0,
  // Grey, grey and alpha, RGB or RGBA. The run converts them to what the input declares.
  PIXGRAPH_PICTURE = 1,
  // Likewise grey, or BGR as OpenCV has it. The graph sees that as RGB.
  PIXGRAPH_PICTURE_BGR = 2,
} pixgraph_kind;

// DLPack's numbers for where samples lie.
typedef enum pixgraph_device_type {
  PIXGRAPH_CPU = 1,
  PIXGRAPH_CUDA = 2,
  PIXGRAPH_CUDA_HOST = 3,
  PIXGRAPH_OPENCL = 4,
  PIXGRAPH_CUDA_MANAGED = 13,
} pixgraph_device_type;

// DLPack's numbers for kinds of sample. Integers have 8 to 64 bits, and floats 16 or 32.
typedef enum pixgraph_type_code {
  PIXGRAPH_INT = 0,
  PIXGRAPH_UINT = 1,
  PIXGRAPH_FLOAT = 2,
} pixgraph_type_code;

// The inputs, parameters and outputs for runs of a pipeline. Each stays until it is given again.
typedef struct pixgraph_call pixgraph_call;

// A checked graph on a device.
typedef struct pixgraph_pipeline pixgraph_pipeline;

// The outputs of one run. All that they point to lasts until they are freed, and is only to be read.
typedef struct pixgraph_results pixgraph_results;

// What a graph remembers of one sequence of frames, such as a camera's.
typedef struct pixgraph_state pixgraph_state;

// UTF-8 that ends with a zero.
typedef const char *pixgraph_text;

typedef struct pixgraph_device {
  // A `pixgraph_device_type`.
  int32_t device_type;
  // In a result, the number of its GPU. It is ignored in your own tensors, whose GPU the driver knows.
  int32_t device_id;
} pixgraph_device;

typedef struct pixgraph_dtype {
  // A `pixgraph_type_code`.
  uint8_t code;
  uint8_t bits;
  // It must be 1.
  uint16_t lanes;
} pixgraph_dtype;

// It has the fields and the layout of DLPack's `DLTensor`, so a pointer to one of those can be cast to it.
typedef struct pixgraph_tensor {
  // An address, or on OpenCL a `cl_mem`.
  void *data;
  struct pixgraph_device device;
  int32_t ndim;
  struct pixgraph_dtype dtype;
  // (H, W), (H, W, C) or (N, H, W, C). Where the graph says planar, C comes before H.
  const int64_t *shape;
  // In samples, not bytes. A stride may be negative, and that of an input may be 0. With NULL, the samples are packed.
  const int64_t *strides;
  // From `data` to the first sample.
  uint64_t byte_offset;
} pixgraph_tensor;

// Points, boxes or measures, on the host.
typedef struct pixgraph_list {
  // A number for each column, of each item in turn.
  const double *numbers;
  size_t items;
  size_t columns;
  const char *const *column_names;
} pixgraph_list;

// It is called on any thread, for one warning at a time. It must not call pixgraph, or throw.
typedef void (*pixgraph_warning_handler)(const char *message, void *context);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's latest error, or "". It lasts until the thread's next error.
const char *pixgraph_last_error(void);

enum pixgraph_status pixgraph_call_new(const struct pixgraph_pipeline *pipeline, struct pixgraph_call **call);

// Lends an input some samples, of a `pixgraph_kind`. Only their description is copied. Each run reads them, and they must
// not change until its work has ended. If this or the next two functions refuse some data, the input is left with none.
enum pixgraph_status pixgraph_call_input(struct pixgraph_call *call,
                                         pixgraph_text name,
                                         const struct pixgraph_tensor *tensor,
                                         int32_t kind);

// Gives an input a copy of a list. Each of its `items` has a number for each of the `columns` that the input declares, in
// their order. With no items, `numbers` may be NULL.
enum pixgraph_status pixgraph_call_input_list(struct pixgraph_call *call,
                                              pixgraph_text name,
                                              const double *numbers,
                                              size_t items,
                                              size_t columns);

// Gives an input the picture, the array or the list that a file has now. A GPU may leave its decoding to the run.
enum pixgraph_status pixgraph_call_input_file(struct pixgraph_call *call, pixgraph_text name, pixgraph_text path);

// Replaces the default of a parameter.
enum pixgraph_status pixgraph_call_param(struct pixgraph_call *call, pixgraph_text name, double value);

// `pixgraph_call_param`, for a list of numbers.
enum pixgraph_status pixgraph_call_param_list(struct pixgraph_call *call,
                                              pixgraph_text name,
                                              const double *values,
                                              size_t count);

// `pixgraph_call_param`, for a matrix, row by row.
enum pixgraph_status pixgraph_call_param_matrix(struct pixgraph_call *call,
                                                pixgraph_text name,
                                                const double *values,
                                                size_t rows,
                                                size_t columns);

// Asks for an output. Every output is computed, unless some are asked for.
//
// With a `tensor` of its type and shape, each run writes it there, and not to its results. With NULL, it is among those.
enum pixgraph_status pixgraph_call_output(struct pixgraph_call *call,
                                          pixgraph_text name,
                                          const struct pixgraph_tensor *tensor);

// Puts the work of runs with tensors on a GPU on your own `cudaStream_t` or `cl_command_queue`. They then return before
// it has ended, unless a result goes to the host. CUDA's default stream is NULL. With PIXGRAPH_CPU, runs wait again.
enum pixgraph_status pixgraph_call_queue(struct pixgraph_call *call, int32_t device_type, void *queue);

// Runs it. With a `state` this is the next frame of that sequence, and with NULL a first frame. `results` may be NULL if
// every output goes to a tensor of yours.
enum pixgraph_status pixgraph_call_run(struct pixgraph_call *call,
                                       struct pixgraph_state *state,
                                       struct pixgraph_results **results);

void pixgraph_call_free(struct pixgraph_call *call);

// The release, such as "0.1.0".
const char *pixgraph_version(void);

// Reads a pipeline file. `device` is "auto", "cpu", "opencl", "opencl:N", "cuda", "cuda:N" or "reference"; NULL is
// "auto". With 0 `threads`, a run has one for each core.
enum pixgraph_status pixgraph_pipeline_load(pixgraph_text path,
                                            pixgraph_text device,
                                            size_t threads,
                                            struct pixgraph_pipeline **pipeline);

// `pixgraph_pipeline_load`, for the text of such a file.
enum pixgraph_status pixgraph_pipeline_parse(pixgraph_text text,
                                             pixgraph_text device,
                                             size_t threads,
                                             struct pixgraph_pipeline **pipeline);

// Another handle to a pipeline, whose next picture draws its random numbers as the item of this `index` does.
enum pixgraph_status pixgraph_pipeline_seeded(const struct pixgraph_pipeline *pipeline,
                                              uint64_t seed,
                                              uint64_t epoch,
                                              uint64_t index,
                                              struct pixgraph_pipeline **seeded);

void pixgraph_pipeline_free(struct pixgraph_pipeline *pipeline);

// The state before a first frame.
enum pixgraph_status pixgraph_state_new(struct pixgraph_state **state);

// Forgets the frames so far.
enum pixgraph_status pixgraph_state_reset(struct pixgraph_state *state);

void pixgraph_state_free(struct pixgraph_state *state);

// Describes an image, which is packed. It is on the GPU if an input was.
enum pixgraph_status pixgraph_results_tensor(const struct pixgraph_results *results,
                                             pixgraph_text name,
                                             struct pixgraph_tensor *tensor);

// Describes the list of one picture of the batch. With no batch, `picture` is 0.
enum pixgraph_status pixgraph_results_list(const struct pixgraph_results *results,
                                           pixgraph_text name,
                                           size_t picture,
                                           struct pixgraph_list *list);

// Finds the position of a column in the items of a list.
enum pixgraph_status pixgraph_results_column(const struct pixgraph_results *results,
                                             pixgraph_text name,
                                             pixgraph_text column,
                                             size_t *position);

void pixgraph_results_free(struct pixgraph_results *results);

// Writes a picture or an array whose channels come last, whole or not at all, in the format that its name says.
enum pixgraph_status pixgraph_write_image(pixgraph_text path, const struct pixgraph_tensor *tensor);

// Sets the process's handler of warnings, such as that a state has started again. With NULL, as at first, they are dropped.
void pixgraph_on_warning(pixgraph_warning_handler handler,
                         void *context);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PIXGRAPH_H */
