// The GPU jobs in NPP, for npp_peer.py. A batch is one tall image, so that it takes few calls.
// The linear filter of plain nppiResize samples at corners, and nppiResizeSqrPixel's at centres.
// Each function waits for its work, and returns 0, or NPP's or CUDA's error.

#include <cuda_runtime.h>
#include <npp.h>

#include <algorithm>

#define TRY(call) \
    if (const int status = (call); status < 0) return status

static NppStreamContext describe_device() {
    NppStreamContext context{};
    cudaDeviceProp device{};
    cudaGetDevice(&context.nCudaDeviceId);
    cudaGetDeviceProperties(&device, context.nCudaDeviceId);
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

static const NppStreamContext &context() {
    static const NppStreamContext described = describe_device();
    return described;
}

static NppiRect whole(NppiSize size) { return {0, 0, size.width, size.height}; }

extern "C" int version() {
    const NppLibraryVersion *found = nppGetLibVersion();
    return 100 * found->major + found->minor;
}

extern "C" int peaks(const Npp8u *before, const Npp8u *after, Npp8u *diff, Npp8u *small, Npp8u *spare,
                     Npp8u *out, int width, int height, int batch, int stacked, int filter) {
    for (int first = 0; first < batch; first += stacked) {
        const NppiSize full{width, height * std::min(stacked, batch - first)};
        const NppiSize half{full.width / 2, full.height / 2};
        const size_t at = size_t(first) * width * height;
        const int step = half.width;
        Npp8u *const scaled = small + at / 4;
        TRY(nppiAbsDiff_8u_C1R_Ctx(before + at, width, after + at, width, diff, width, full, context()));
        if (filter == NPPI_INTER_SUPER) {
            TRY(nppiResize_8u_C1R_Ctx(diff, width, full, whole(full), scaled, step, half, whole(half), filter,
                                      context()));
        } else {
            TRY(nppiResizeSqrPixel_8u_C1R_Ctx(diff, full, width, whole(full), scaled, step, whole(half), 0.5,
                                              0.5, 0, 0, filter, context()));
        }
        TRY(nppiDilate3x3Border_8u_C1R_Ctx(scaled, step, half, {0, 0}, spare, step, half,
                                           NPP_BORDER_REPLICATE, context()));
        TRY(nppiCompare_8u_C1R_Ctx(scaled, step, spare, step, diff, step, half, NPP_CMP_EQ, context()));
        TRY(nppiAnd_8u_C1R_Ctx(scaled, step, diff, step, out + at / 4, step, half, context()));
    }
    return cudaDeviceSynchronize();
}

extern "C" int harris_scratch_bytes(int width, int rows) {
    int bytes = 0;
    TRY(nppiFilterHarrisCornersBorderGetBufferSize({width, rows}, &bytes));
    return bytes;
}

extern "C" int harris(const Npp8u *frames, Npp8u *scratch, Npp32f *out, int width, int height, int batch,
                      int stacked, float scale) {
    for (int first = 0; first < batch; first += stacked) {
        const NppiSize size{width, height * std::min(stacked, batch - first)};
        const size_t at = size_t(first) * width * height;
        TRY(nppiFilterHarrisCornersBorder_8u32f_C1R_Ctx(
            frames + at, width, size, {0, 0}, out + at, 4 * width, size, NPP_FILTER_SOBEL,
            NPP_MASK_SIZE_3_X_3, NPP_MASK_SIZE_3_X_3, 0.04f, scale, NPP_BORDER_REPLICATE, scratch, context()));
    }
    return cudaDeviceSynchronize();
}

// The picture is as wide as its box, so each of its planes is one run of the tensor, and one call
// converts a channel of the whole batch. The padding is the caller's.
extern "C" int detector_input(const Npp8u *frames, Npp8u *small, Npp8u *planes, Npp32f *tensor, int width,
                              int height, int batch, int box_width, int box_height, int top, int rows) {
    const NppiSize full{width, height * batch}, scaled{box_width, rows * batch};
    const int picture = box_width * rows, box = box_width * box_height;
    TRY(nppiResizeSqrPixel_8u_C3R_Ctx(frames, full, 3 * width, whole(full), small, 3 * box_width,
                                      whole(scaled), double(box_width) / width, double(rows) / height, 0, 0,
                                      NPPI_INTER_LINEAR, context()));
    Npp8u *const channels[3] = {planes, planes + picture * batch, planes + 2 * picture * batch};
    TRY(nppiCopy_8u_C3P3R_Ctx(small, 3 * box_width, channels, box_width, scaled, context()));
    for (int channel = 0; channel < 3; channel++) {
        TRY(nppiScale_8u32f_C1R_Ctx(channels[channel], picture, tensor + channel * box + top * box_width,
                                    4 * 3 * box, {picture, batch}, 0.f, 1.f, context()));
    }
    return cudaDeviceSynchronize();
}
