// Operations on the bytes of a word, which generated kernels call. Each is one instruction on NVIDIA
// devices (PTX is their compute capability), and has a plain twin with the same result.

// Byte n of the result is the byte of `high:low` that digit n of `order` names.
uint permute(uint low, uint high, uint order) {
    uint result = 0;
#if PTX
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(order));
#else
    const ulong both = upsample(high, low);
    result |= ((uint)(both >> 8 * (order & 7)) & 255);
    result |= ((uint)(both >> 8 * (order >> 4 & 7)) & 255) << 8;
    result |= ((uint)(both >> 8 * (order >> 8 & 7)) & 255) << 16;
    result |= ((uint)(both >> 8 * (order >> 12 & 7)) & 255) << 24;
#endif
    return result;
}

// NVIDIA's compiler would merge a plain shift into a conversion to float, and that one has a quarter of the speed.
#if PTX
#define BYTE(word, n) permute(word, 0, 0x4440 + n)
#define HALF(word, n) permute(word, 0, 0x4410 + 0x22 * n)
#else
#define BYTE(word, n) ((word) >> 8 * n & 255)
#define HALF(word, n) ((word) >> 16 * n & 65535)
#endif

// The four bytes of `high:low` from byte `first` on, which is at most 3.
uint bytes_from(uint low, uint high, uint first) {
#if PTX
    return permute(low, high, 0x3210 + 0x1111 * first);
#else
    return (uint)(upsample(high, low) >> 8 * first);
#endif
}

uint abs_diff4(uint a, uint b) {
    uint result;
#if PTX
    __asm__("vabsdiff4.u32.u32.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(0));
#else
    result = as_uint(abs_diff(as_uchar4(a), as_uchar4(b)));
#endif
    return result;
}

// `sum`, plus the four bytes of `word` times four signed bytes.
uint dot4(uint word, uint weights, uint sum) {
#if PTX >= 61
    __asm__("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sum) : "r"(word), "r"(weights), "r"(sum));
#else
    const int4 terms = convert_int4(as_uchar4(word)) * convert_int4(as_char4(weights));
    sum += terms.x + terms.y + terms.z + terms.w;
#endif
    return sum;
}

// `sum`, plus the two low bytes of `word` times two signed shorts.
uint dot2_low(uint word, uint weights, uint sum) {
#if PTX >= 61
    __asm__("dp2a.lo.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(weights), "r"(word), "r"(sum));
#else
    sum += BYTE(word, 0) * (short)weights + BYTE(word, 1) * ((int)weights >> 16);
#endif
    return sum;
}

// The same for the two high bytes.
uint dot2_high(uint word, uint weights, uint sum) {
#if PTX >= 61
    __asm__("dp2a.hi.s32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(weights), "r"(word), "r"(sum));
    return sum;
#else
    return dot2_low(word >> 16, weights, sum);
#endif
}

// `sum`, plus the two halves of `word` times two unsigned bytes.
uint dot_halves(uint word, uint weights, uint sum) {
#if PTX >= 61
    __asm__("dp2a.lo.u32.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(word), "r"(weights), "r"(sum));
#else
    sum += (word & 65535) * BYTE(weights, 0) + (word >> 16) * BYTE(weights, 1);
#endif
    return sum;
}

// The lesser or the greater of each half of two words.
#if PTX >= 90
#define HALVES(name, pick) \
    uint name(uint a, uint b) { \
        __asm__(#pick ".u16x2 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b)); \
        return a; \
    }
#else
#define HALVES(name, pick) \
    uint name(uint a, uint b) { return pick(a & 65535, b & 65535) | pick(a >> 16, b >> 16) << 16; }
#endif
HALVES(min_halves, min)
HALVES(max_halves, max)

// The value itself, with its origin hidden. NVIDIA's assembler (seen in CUDA 13.0) loses the sign of a
// negated operand when it merges two minima or maxima into one instruction.
#if PTX >= 90
#define OPAQUE(value) permute(value, 0, 0x3210)
#else
#define OPAQUE(value) (value)
#endif

// A product that is computed once. NVIDIA's assembler repeats a plain one in each sum that uses it, on
// the slower of the integer units; it cannot if something that it does not know to be 0 is added.
uint shared_product(uint a, uint b, uint zero) {
#if PTX
    __asm__("mad.lo.u32 %0, %1, %2, %3;" : "=r"(a) : "r"(a), "r"(b), "r"(zero));
    return a;
#else
    return a * b + zero;
#endif
}
