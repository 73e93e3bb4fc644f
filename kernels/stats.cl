// The `BlockSums` of a plane, and their item. It is not generated, since many pixels give one result. The sums of a
// block are of integers, so their order does not matter.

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

// As `Spread` of the host.
typedef struct {
    Double count, sum, scatter;
} Spread;

Spread spread_of(global const ulong *block, ulong count, uint sign) {
    const uint top_exponent = max(exponent_of(float_bits(block[0])), exponent_of(float_bits(block[0] >> 32)));
    const Double unit = nearest_double(0, 1, FLOAT ? (int)top_exponent - 158 : 0);
    const long sum = block[2];
    const Wide squares = wide_sum(wide_of(block[3] >> 32, block[3] << 32), wide_of(0, block[4]), false);
    const Wide scatter = wide_difference(wide_product(squares, count),
                                         wide_product(wide_of(0, abs_diff(sum, 0l)), abs_diff(sum, 0l)));
    Spread own;
    own.count = double_of(count);
    own.sum = double_product(double_of_signed(sum - (FLOAT ? 0 : sign * count)), unit);
    own.scatter = double_quotient(double_of_wide(scatter.limbs[1], scatter.limbs[0]), own.count);
    own.scatter = double_product(double_product(own.scatter, unit), unit);
    return own;
}

Spread absorbed(Spread all, Spread other) {
    const Double count = double_sum(all.count, other.count);
    if (all.count != 0) {
        const Double gap = double_sum(double_quotient(other.sum, other.count),
                                      double_quotient(all.sum, all.count) ^ DOUBLE_SIGN);
        const Double weighed = double_product(double_product(double_product(gap, gap), all.count), other.count);
        all.scatter = double_sum(all.scatter, double_quotient(weighed, count));
    }
    all.count = count;
    all.sum = double_sum(all.sum, other.sum);
    all.scatter = double_sum(all.scatter, other.scatter);
    return all;
}

// As `BlockSums::item`, for one channel of one picture. Floats are added here, so the order is the host's.
kernel void write_stats(global const ulong *blocks, LIST(stats), uint width, uint height, uint block_rows, uint sign,
                        uint channels) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(stats)) return;
    blocks += 5 * (ulong)item * ((height - 1) / block_rows + 1);
    uint least = UINT_MAX, greatest = 0, nonzero = 0;
    Spread all = {0, 0, 0};
    for (uint top = 0; top < height; top += block_rows, blocks += 5) {
        least = min(least, (uint)blocks[0]);
        greatest = max(greatest, (uint)(blocks[0] >> 32));
        nonzero += blocks[1];
        all = absorbed(all, spread_of(blocks, (ulong)width * min(block_rows, height - top), sign));
    }
    Double mean = double_quotient(all.sum, all.count), deviation = double_root(double_quotient(all.scatter, all.count));
    // The numbers of the two infinities. Those of NaNs lie beyond them.
    const uint lowest = 0x007fffff, highest = 0xff800000;
    if (FLOAT && (least < lowest || greatest > highest)) {
        least = greatest = UINT_MAX;
        mean = deviation = DOUBLE_NAN;
    } else if (FLOAT && (least == lowest || greatest == highest)) {
        mean = least != lowest ? DOUBLE_INFINITY : greatest != highest ? DOUBLE_INFINITY | DOUBLE_SIGN : DOUBLE_NAN;
        deviation = DOUBLE_NAN;
    }
    FIELD(long, stats, 0, item) = item % channels;
    SET_SAMPLE(stats, 1, item, least, sign);
    SET_SAMPLE(stats, 2, item, greatest, sign);
    FIELD(Double, stats, 3, item) = mean;
    FIELD(Double, stats, 4, item) = deviation;
    FIELD(long, stats, 5, item) = (long)width * height;
    FIELD(long, stats, 6, item) = nonzero;
}
