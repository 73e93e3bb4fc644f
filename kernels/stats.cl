// The `BlockSums` of a plane. It is not generated, since many pixels give one result. All sums are of
// integers, so their order does not matter.

#define MOST_ITEMS 256

uint exponent_of(uint bits) {
    return max(bits << 1 >> 24, 1u);
}

uint float_bits(uint number) {
    return number >> 31 ? number & 0x7fffffff : ~number;
}

// As `BlockSums::term`.
uint term_of(uint bits, uint top_exponent) {
    const uint leading = (bits & 0x7f800000) != 0 ? 1u << 31 : 0, shift = top_exponent - exponent_of(bits);
    return shift < 32 ? (bits << 9 >> 1 | leading) >> shift : 0;
}

// A work group gives five numbers for its rows: the range, the count of non-zeros, the sum, and the sums of
// the high and of the low halves of the squares.
kernel void sum_blocks(PLANE(in), global ulong *results, uint block_rows, uint sign, uint channel, uint channels) {
    const Picture p = PICTURE(in);
    const uint item = get_local_id(0), items = get_local_size(0), top = get_group_id(0) * block_rows;
    const uint chunks = chunks_in_row(&p), all = chunks * min(block_rows, p.height - top);
    local uint range[2];
    local ulong parts[4][MOST_ITEMS];
    if (item == 0) range[0] = UINT_MAX, range[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint least = UINT_MAX, greatest = 0, nonzero = 0;
    for (uint i = item; i < all; i += items) {
        const uint4 chunk = chunk_at(&p, i % chunks, top + i / chunks);
        for (uint n = 0; n < samples_in_chunk(&p, i % chunks); n++) {
            const uint bits = sample_of(chunk, n), number = number_of(bits, sign);
            least = min(least, number);
            greatest = max(greatest, number);
            nonzero += (FLOAT ? bits << 1 : bits) != 0;
        }
    }
    atomic_min(range, least);
    atomic_max(range + 1, greatest);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint top_exponent = max(exponent_of(float_bits(range[0])), exponent_of(float_bits(range[1])));
    ulong sum = 0, high = 0, low = 0;
    for (uint i = item; i < all; i += items) {
        const uint4 chunk = chunk_at(&p, i % chunks, top + i / chunks);
        for (uint n = 0; n < samples_in_chunk(&p, i % chunks); n++) {
            const uint bits = sample_of(chunk, n), term = FLOAT ? term_of(bits, top_exponent) : bits ^ sign;
            sum += FLOAT && bits >> 31 ? -(ulong)term : term;
            high += SIZE == 4 ? mul_hi(term, term) : 0;
            low += term * term;
        }
    }
    parts[0][item] = nonzero, parts[1][item] = sum, parts[2][item] = high, parts[3][item] = low;
    barrier(CLK_LOCAL_MEM_FENCE);

    global ulong *result = results + 5 * ((get_global_id(2) * channels + channel) * get_num_groups(0) + get_group_id(0));
    if (item == 0) result[0] = upsample(range[1], range[0]);
    for (uint kind = item; kind < 4; kind += items) {
        ulong total = 0;
        for (uint n = 0; n < items; n++) total += parts[kind][n];
        result[1 + kind] = total;
    }
}
