// Comes first on OpenCL. Kernels are written in the part of OpenCL C that `cuda.cu` can also give CUDA, and
// these are the few things that the two spell differently.

// A multiply and an add are fused only where the code says `fma`.
#pragma OPENCL FP_CONTRACT OFF

// Generated code may well compare a value with itself, and some drivers warn on stderr even with `-w`.
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#endif

// A kernel that may be launched in slices ends its parameters with SLICE, and asks SLICED_ID for its row and
// its picture. Here the driver adds a slice's offset by itself.
#define SLICE
#define SLICED_ID(axis) get_global_id(axis)

// What a pointer to local memory is declared with.
#define IN_LOCAL local

#define make_uint2(x, y) ((uint2)(x, y))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))

// A word of the low bytes of four values, or of the low halves of two.
#define pack_bytes(a, b, c, d) as_uint((uchar4)((uchar)(a), (uchar)(b), (uchar)(c), (uchar)(d)))
#define pack_halves(a, b) as_uint((ushort2)((ushort)(a), (ushort)(b)))
