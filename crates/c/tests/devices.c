// Tensors on a GPU, from C. Usage: devices opencl|cuda
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include "support.h"

// A buffer of the caller's that starts with SAMPLES, and a queue.
typedef struct {
    int32_t type;
    void *memory, *queue;
    // Reads six bytes on that queue, and waits for them.
    void (*read)(void *queue, void *memory, uint64_t offset, uint8_t *found);
} Gpu;

static uint8_t SAMPLES[16] = {9, 255, 254, 253, 252, 251, 250};

static void read_opencl(void *queue, void *memory, uint64_t offset, uint8_t *found) {
    CHECK(clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, 6, found, 0, NULL, NULL) == CL_SUCCESS);
}

static Gpu open_opencl(void) {
    cl_platform_id platform;
    cl_device_id device;
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS && clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    const cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    const cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof SAMPLES, SAMPLES, NULL);
    return (Gpu){PIXGRAPH_OPENCL, memory, clCreateCommandQueue(context, device, 0, NULL), read_opencl};
}

// CUDA's driver is loaded by hand, so that this file builds with no toolkit.
static void *cuda;
#define CUDA(name, types, ...) CHECK((__extension__(int(*) types) dlsym(cuda, #name))(__VA_ARGS__) == 0)

static void read_cuda(void *queue, void *memory, uint64_t offset, uint8_t *found) {
    CUDA(cuMemcpyDtoHAsync_v2, (void *, void *, size_t, void *), found, (uint8_t *)memory + offset, 6, queue);
    CUDA(cuStreamSynchronize, (void *), queue);
}

static Gpu open_cuda(int32_t type) {
    enum { NON_BLOCKING = 1, ATTACH_GLOBAL = 1 };
    Gpu gpu = {.type = type, .read = read_cuda};
    void *context;
    CHECK((cuda = dlopen("libcuda.so.1", RTLD_NOW)));
    CUDA(cuInit, (unsigned), 0);
    CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
    CUDA(cuCtxSetCurrent, (void *), context);
    CUDA(cuStreamCreate, (void **, unsigned), &gpu.queue, NON_BLOCKING);
    if (type == PIXGRAPH_CUDA) CUDA(cuMemAlloc_v2, (void **, size_t), &gpu.memory, sizeof SAMPLES);
    else CUDA(cuMemAllocManaged, (void **, size_t, unsigned), &gpu.memory, sizeof SAMPLES, ATTACH_GLOBAL);
    CUDA(cuMemcpyHtoDAsync_v2, (void *, void *, size_t, void *), gpu.memory, SAMPLES, sizeof SAMPLES, gpu.queue);
    return gpu;
}

static void tensors_stay_on(Gpu gpu) {
    pixgraph_call *call = call_of(NOT);
    pixgraph_results *results;
    uint8_t found[6];
    pixgraph_tensor input = bytes(gpu.memory, 3, NUMBERS(2, 1, 3), NUMBERS(-3, 3, 1), 4), out;
    input.device.device_type = gpu.type;
    OK(give(call, input, PIXGRAPH_PICTURE_BGR));
    OK(pixgraph_call_queue(call, gpu.type, gpu.queue));
    OK(pixgraph_call_run(call, NULL, &results));
    OK(pixgraph_results_tensor(results, "out", &out));
    CHECK(out.device.device_type == (gpu.type == PIXGRAPH_OPENCL ? PIXGRAPH_OPENCL : PIXGRAPH_CUDA));
    gpu.read(gpu.queue, out.data, out.byte_offset, found);
    SAME(found, 5, 4, 3, 2, 1, 0);
    pixgraph_results_free(results);

    input.byte_offset = 8 + 3;
    OK(pixgraph_call_output(call, "out", &input));
    OK(pixgraph_call_run(call, NULL, NULL));
    gpu.read(gpu.queue, gpu.memory, 8, found);
    SAME(found, 2, 1, 0, 5, 4, 3);
    out = bytes(found, 3, NUMBERS(2, 1, 3), NUMBERS(1, 1, 2), 0);
    OK(pixgraph_call_output(call, "out", &out));
    OK(pixgraph_call_run(call, NULL, &results));
    SAME(found, 5, 2, 4, 1, 3, 0);
    FAILS(pixgraph_results_tensor(results, "out", &out), INPUT, "`out`");
    pixgraph_results_free(results);

    // OpenCL knows how long a buffer is, and CUDA knows which addresses are its own.
    if (gpu.type == PIXGRAPH_OPENCL) input.byte_offset = 15;
    else input.data = SAMPLES;
    CHECK(give(call, input, PIXGRAPH_ARRAY) == (gpu.type == PIXGRAPH_OPENCL ? PIXGRAPH_ERROR_INPUT : PIXGRAPH_ERROR_DEVICE));
    CHECK(strstr(pixgraph_last_error(), "the input `a`"));
    pixgraph_call_free(call);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    if (strcmp(arguments[1], "cuda") == 0) {
        tensors_stay_on(open_cuda(PIXGRAPH_CUDA));
        tensors_stay_on(open_cuda(PIXGRAPH_CUDA_MANAGED));
    } else {
        tensors_stay_on(open_opencl());
    }
}
