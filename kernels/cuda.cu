// Comes first on CUDA: the part of OpenCL C that the kernels use, and what `opencl.cl` adds to it. NVRTC is
// told that a function with no qualifier is for the device, and that it may fuse no multiply with an add.

// CUDA's own macro for this attribute would be broken by the one for `global`.
#undef __global__
#define kernel extern "C" __attribute__((__global__))
#define global
#define local __shared__
#define IN_LOCAL
#define restrict __restrict__
#define __asm__ asm

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
static_assert(sizeof(long) == 8, "pixgraph's CUDA kernels need a system on which `long` has 64 bits");

#define UINT_MAX 0xffffffffu
#define LONG_MAX 0x7fffffffffffffffl
#define ULONG_MAX 0xfffffffffffffffful

// Work items.

#define ALONG(vector, axis) ((size_t)((axis) == 0 ? vector.x : (axis) == 1 ? vector.y : vector.z))
#define get_local_id(axis) ALONG(threadIdx, axis)
#define get_local_size(axis) ALONG(blockDim, axis)
#define get_group_id(axis) ALONG(blockIdx, axis)
#define get_num_groups(axis) ALONG(gridDim, axis)
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_size(axis) (get_num_groups(axis) * get_local_size(axis))
#define barrier(fences) __syncthreads()

// A launch has no offset here, so the executor adds two arguments to each.
#define SLICE , uint first_row, uint first_picture
#define SLICED_ID(axis) (get_global_id(axis) + ((axis) == 1 ? first_row : first_picture))

// Atomic functions, all on words.

#define atomic_add(word, value) atomicAdd((uint *)(word), (uint)(value))
#define atomic_inc(word) atomic_add(word, 1)
#define atomic_or(word, value) atomicOr((uint *)(word), (uint)(value))
#define atomic_min(word, value) atomicMin((uint *)(word), (uint)(value))
#define atomic_max(word, value) atomicMax((uint *)(word), (uint)(value))
#define atomic_cmpxchg(word, expected, value) atomicCAS((uint *)(word), expected, value)

// Bits.

float as_float(uint bits) { return __uint_as_float(bits); }
uint as_uint(float value) { return __float_as_uint(value); }
double as_double(ulong bits) { return __longlong_as_double(bits); }
ulong as_ulong(double value) { return __double_as_longlong(value); }
uint popcount(uint bits) { return __popc(bits); }
uint clz(uint bits) { return __clz(bits); }
uint clz(ulong bits) { return __clzll(bits); }
ulong upsample(uint high, uint low) { return (ulong)high << 32 | low; }
uint pack_halves(uint a, uint b) { return __byte_perm(a, b, 0x5410); }
uint pack_bytes(uint a, uint b, uint c, uint d) { return pack_halves(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40)); }

// Integers.

uint mul_hi(uint a, uint b) { return __umulhi(a, b); }
ulong mul_hi(ulong a, ulong b) { return __umul64hi(a, b); }
template <typename T> T clamp(T value, T low, T high) { return min(max(value, low), high); }

uint abs_diff(uint a, uint b) { return __usad(a, b, 0); }
uint abs_diff(int a, int b) { return __sad(a, b, 0); }
ulong abs_diff(ulong a, ulong b) { return a > b ? a - b : b - a; }
ulong abs_diff(long a, long b) { return a > b ? (ulong)a - b : (ulong)b - a; }

uint add_sat(uint a, uint b) { return a + b < a ? UINT_MAX : a + b; }
ulong add_sat(ulong a, ulong b) { return a + b < a ? ULONG_MAX : a + b; }
uint sub_sat(uint a, uint b) { return a > b ? a - b : 0; }
ulong sub_sat(ulong a, ulong b) { return a > b ? a - b : 0; }

int add_sat(int a, int b) {
    __asm__("add.sat.s32 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    return a;
}

int sub_sat(int a, int b) {
    __asm__("sub.sat.s32 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    return a;
}

// Conversions. Those from floats round ties to even, and saturate.

#define convert_float(value) ((float)(value))
#define convert_uint_sat_rte __float2uint_rn
#define convert_int_sat_rte __float2int_rn
#define convert_ulong_sat_rte __float2ull_rn
#define convert_long_sat_rte __float2ll_rn

#define NARROW(name, type) \
    int convert_##name##_sat_rte(float value) { \
        int result; \
        __asm__("cvt.rni.sat." #type ".f32 %0, %1;" : "=r"(result) : "f"(value)); \
        return result; \
    }
NARROW(uchar, u8)
NARROW(char, s8)
NARROW(ushort, u16)
NARROW(short, s16)
