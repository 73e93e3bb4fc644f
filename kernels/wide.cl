// Unsigned integers of 256 bits, lowest limb first.

typedef struct {
    ulong limbs[4];
} Wide;

Wide wide_of(ulong high, ulong low) {
    const Wide wide = {{low, high, 0, 0}};
    return wide;
}

Wide wide_product(Wide a, ulong factor) {
    ulong carry = 0;
    for (uint n = 0; n < 4; n++) {
        const ulong low = a.limbs[n] * factor, high = mul_hi(a.limbs[n], factor);
        a.limbs[n] = low + carry;
        carry = high + (a.limbs[n] < low);
    }
    return a;
}

// `a + b + carry`, which wraps.
Wide wide_sum(Wide a, Wide b, bool carry) {
    for (uint n = 0; n < 4; n++) {
        a.limbs[n] += b.limbs[n] + carry;
        carry = carry ? a.limbs[n] <= b.limbs[n] : a.limbs[n] < b.limbs[n];
    }
    return a;
}

Wide wide_difference(Wide a, Wide b) {
    for (uint n = 0; n < 4; n++) b.limbs[n] = ~b.limbs[n];
    return wide_sum(a, b, true);
}

// Both must be below 2^255.
bool wide_exceeds(Wide a, Wide b) {
    return wide_difference(b, a).limbs[3] >> 63;
}
