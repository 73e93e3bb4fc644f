// Correctly rounded division and square root. OpenCL allows its own to be off by 3 units in the last
// place, so where the device does not promise better they are worked out in integers.

#if DIVIDES_EXACTLY

#define divide(a, b) ((a) / (b))
#define square_root(a) sqrt(a)

#else

bool is_ordinary(float value) {
    return (as_uint(value) & 0x7fffffff) - 1 < 0x7f7fffff;
}

// The size of a float that is finite and not zero, as digits (x) times a power of two (y). The digits
// have their top bit at 23.
int2 split_float(float value) {
    const int exponent = as_uint(value) >> 23 & 255;
    const uint digits = (as_uint(value) & 0x7fffff) | (exponent != 0 ? 0x800000 : 0);
    const int shift = clz(digits) - 8;
    return (int2)(digits << shift, max(exponent, 1) - 150 - shift);
}

// The float nearest to `digits` times 2^power. There are at least 26 digits, and the last is odd if
// anything was cut off after it.
float nearest_float(uint sign, ulong digits, int power) {
    const int top = 63 - (int)clz(digits);
    const int exponent = max(top + power + 127, 1);
    const int cut = min(exponent - 150 - power, 62);
    const ulong odd = digits >> cut & 1;
    const uint kept = (digits + (1ul << (cut - 1)) - 1 + odd) >> cut;
    // The leading digit, and any carry, add into the exponent.
    return as_float(sign | (exponent > 254 ? 0x7f800000 : ((uint)(exponent - 1) << 23) + kept));
}

float divide(float a, float b) {
    const uint sign = (as_uint(a) ^ as_uint(b)) & 0x80000000;
    if (!is_ordinary(a) || !is_ordinary(b)) {
        const bool undefined = isnan(a) || isnan(b) || fabs(a) == fabs(b);
        return undefined ? NAN : as_float(sign | (fabs(a) > fabs(b) ? 0x7f800000u : 0u));
    }
    const int2 above = split_float(a), below = split_float(b);
    const ulong wide = (ulong)above.x << 28;
    const ulong quotient = wide / below.x;
    return nearest_float(sign, quotient | (quotient * below.x != wide), above.y - below.y - 28);
}

float square_root(float a) {
    if (!is_ordinary(a) || a < 0) {
        return a < 0 ? NAN : a;
    }
    const int2 parts = split_float(a);
    const int shift = 30 + (parts.y & 1);
    const ulong wide = (ulong)parts.x << shift;
    ulong root = 0;
    for (ulong bit = 1ul << 27; bit != 0; bit >>= 1) {
        root |= (root | bit) * (root | bit) <= wide ? bit : 0;
    }
    return nearest_float(0, root | (root * root != wide), (parts.y - shift) / 2);
}

#endif
