// Comes before the kernels that add to a sum of 64 bits, since atomic functions on those are an extension.

void add_wide(global uint *halves, ulong term) {
    const uint low = (uint)term, high = (uint)(term >> 32) + (atomic_add(halves, low) > ~low);
    if (high != 0) atomic_add(halves + 1, high);
}
