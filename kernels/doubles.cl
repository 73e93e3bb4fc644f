// F64 numbers, held as their bits. Not every device has such arithmetic, and where it is missing it is worked
// out in integers, with the same rounding. No operand or result may be infinite, NaN or denormal.

typedef ulong Double;

#define DOUBLE_SIGN (1ul << 63)
#define DOUBLE_INFINITY (0x7fful << 52)
#define DOUBLE_NAN (0xffful << 51)

// The number nearest to `digits` times 2^power. If anything was cut off after the digits, there are at least
// 56 of them, and the last is odd.
Double nearest_double(ulong sign, ulong digits, int power) {
    if (digits == 0) return sign;
    const int shift = clz(digits);
    const ulong kept = digits << shift >> 11, rest = digits << shift & 2047;
    // The leading digit, and any carry, add into the exponent.
    return sign | (((ulong)(power - shift + 63 + 1022) << 52) + kept + (rest + (kept & 1) > 1024));
}

Double double_of(ulong whole) {
    return nearest_double(0, whole, 0);
}

Double double_of_signed(long whole) {
    return nearest_double(whole & DOUBLE_SIGN, abs_diff(whole, 0l), 0);
}

// Of the 128 bits `high:low`.
Double double_of_wide(ulong high, ulong low) {
    if (high == 0) return double_of(low);
    const int shift = clz(high);
    return nearest_double(0, high << shift | low >> 1 >> (63 - shift) | (low << shift != 0), 64 - shift);
}

// A number is its digits times 2 to its power.
ulong digits_of(Double a) {
    return a << 1 == 0 ? 0 : a << 12 >> 12 | 1ul << 52;
}

int power_of(Double a) {
    return (int)(a << 1 >> 53) - 1075;
}

// These three take any number.

Double double_of_float(uint bits) {
    const ulong sign = (ulong)(bits >> 31) << 63;
    const uint exponent = bits << 1 >> 24, fraction = bits << 9 >> 9;
    if (exponent == 255) return sign | (fraction == 0 ? DOUBLE_INFINITY : DOUBLE_NAN);
    return nearest_double(sign, fraction | (uint)(exponent != 0) << 23, (int)max(exponent, 1u) - 150);
}

// As `ColumnType::hold`.
long nearest_whole(Double a) {
    if (a << 1 > DOUBLE_INFINITY << 1) return 0;
    const int cut = min(-power_of(a), 60);
    const ulong digits = digits_of(a);
    const long size = cut < 0 ? 1ul << 53 : cut == 0 ? digits : (digits + (1ul << (cut - 1)) - 1 + (digits >> cut & 1)) >> cut;
    return a >> 63 ? -size : size;
}

// The bits of the nearest F32.
uint nearest_float_bits(Double a) {
    const uint sign = (uint)(a >> 63) << 31;
    if (a << 1 >> 53 == 2047) return sign | (a << 12 == 0 ? 0x7f800000u : 0x7fc00000u);
    // Below an exponent of 0, the float is denormal and keeps fewer digits.
    const int exponent = power_of(a) + 52 + 126, cut = min(29 + max(-exponent, 0), 60);
    const ulong digits = digits_of(a), kept = (digits + (1ul << (cut - 1)) - 1 + (digits >> cut & 1)) >> cut;
    return sign | (exponent > 253 ? 0x7f800000u : ((uint)max(exponent, 0) << 23) + (uint)kept);
}

// The nearest number that an F32 holds.
Double rounded_to_float(Double a) {
    return (a + (1 << 28) - 1 + (a >> 29 & 1)) >> 29 << 29;
}

#if HAS_DOUBLES

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

Double double_sum(Double a, Double b) { return as_ulong(as_double(a) + as_double(b)); }
Double double_product(Double a, Double b) { return as_ulong(as_double(a) * as_double(b)); }
Double double_quotient(Double a, Double b) { return as_ulong(as_double(a) / as_double(b)); }
Double double_root(Double a) { return as_ulong(sqrt(as_double(a))); }

#else

Double double_sum(Double a, Double b) {
    const Double large = a << 1 >= b << 1 ? a : b, small = a ^ b ^ large;
    if (small << 1 == 0) return large << 1 == 0 ? a & b : large;
    const int gap = min(power_of(large) - power_of(small), 63);
    const ulong first = digits_of(large) << 10, whole = digits_of(small) << 10;
    const ulong second = whole >> gap | (whole >> gap << gap != whole);
    const ulong digits = (a ^ b) >> 63 ? first - second : first + second;
    return nearest_double(digits == 0 ? 0 : large & DOUBLE_SIGN, digits, power_of(large) - 10);
}

Double double_product(Double a, Double b) {
    const ulong first = digits_of(a) << 11, second = digits_of(b) << 11;
    const ulong digits = mul_hi(first, second) | (first * second != 0);
    return nearest_double((a ^ b) & DOUBLE_SIGN, digits, power_of(a) + power_of(b) + 42);
}

Double double_quotient(Double a, Double b) {
    ulong rest = digits_of(a), digits = 0;
    for (uint n = 0; n < 60; n++) {
        const bool fits = rest >= digits_of(b);
        digits = digits << 1 | fits;
        rest = (fits ? rest - digits_of(b) : rest) << 1;
    }
    return nearest_double((a ^ b) & DOUBLE_SIGN, digits | (rest != 0), power_of(a) - power_of(b) - 59);
}

// Takes the digits two at a time, and then pairs of zeros.
Double double_root(Double a) {
    const int odd = power_of(a) & 1;
    ulong waiting = digits_of(a) << (10 + odd), rest = 0, digits = 0;
    for (uint n = 0; n < 57; n++, waiting <<= 2) {
        rest = rest << 2 | waiting >> 62;
        const bool fits = rest > digits << 2;
        rest -= fits ? (digits << 2) + 1 : 0;
        digits = digits << 1 | fits;
    }
    return nearest_double(0, digits | (rest != 0), (power_of(a) - odd - 60) / 2);
}

#endif
