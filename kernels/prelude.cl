// Comes before every kernel: what generated and hand-written code share.

// The parameters that stand for one plane of a hand-written kernel. `step` is the bytes of a pixel.
#define PLANE(p) \
    global uchar *p, ulong p##_start, ulong p##_picture, uint p##_pitch, uint p##_step, \
    uint p##_width, uint p##_height

// The sample of type T at column x and row y of picture n.
#define AT(T, p, n, x, y) \
    (*(global T *)(p + p##_start + (n) * p##_picture + (ulong)(y) * p##_pitch + (x) * p##_step))

// Borders: the coordinate in 0..len that stands for `at`, which is read as signed.

uint replicate(uint at, uint len) {
    return min(max((int)at, 0), (int)len - 1);
}

uint reflect(uint at, uint len) {
    const uint phase = ((int)at < 0 ? ~at : at) % (2 * len);
    return min(phase, 2 * len - 1 - phase);
}

uint reflect101(uint at, uint len) {
    const uint period = max(2 * len - 2, 1u);
    const uint phase = abs_diff((int)at, 0) % period;
    return min(phase, period - phase);
}

uint wrap(uint at, uint len) {
    return (int)at < 0 ? len - 1 - ~at % len : at % len;
}

// F16 is stored as bits, since arithmetic on `half` is an extension.

float from_half(uint bits) {
#if PTX
    float value;
    __asm__("{ .reg .b16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, low; }" : "=f"(value) : "r"(bits));
    return value;
#else
    const ushort narrow = bits;
    return vload_half(0, (const half *)&narrow);
#endif
}

uint to_half(float value) {
#if PTX
    uint bits;
    __asm__("{ .reg .b16 low; cvt.rn.f16.f32 low, %1; cvt.u32.u16 %0, low; }" : "=r"(bits) : "f"(value));
    return bits;
#else
    ushort narrow = 0;
    vstore_half_rte(value, 0, (half *)&narrow);
    return narrow;
#endif
}

// Oclgrind's `add_sat` gives 0 for twice the least `long`, so the signed 64-bit forms are spelled out.

ulong saturated_signed_sum(ulong a, ulong b) {
    return (long)((a ^ (a + b)) & ~(a ^ b)) < 0 ? (ulong)LONG_MAX + (a >> 63) : a + b;
}

ulong saturated_signed_difference(ulong a, ulong b) {
    return (long)((a ^ (a - b)) & (a ^ b)) < 0 ? (ulong)LONG_MAX + (a >> 63) : a - b;
}

ulong saturated_product(ulong a, ulong b) {
    return mul_hi(a, b) != 0 ? ULONG_MAX : a * b;
}

ulong saturated_signed_product(ulong a, ulong b) {
    const bool negative = (long)(a ^ b) < 0;
    const ulong size = min(saturated_product(abs_diff((long)a, 0l), abs_diff((long)b, 0l)), (ulong)LONG_MAX + negative);
    return negative ? -size : size;
}
