// Finds the pixels that are above or below zero, as the keys of `PointKeys`. It is not generated, since a
// stage writes one element for each pixel. Keys come in any order, and the host sorts them.

#define NONE ULONG_MAX
#define MOST_PER_CELL 32

// A bit for each sample of a chunk that is a point.
uint points_in(uint4 chunk) {
    if (SIZE == 1) {
        return nonzero_bytes(chunk);
    }
    uint points = 0;
    for (uint n = 0; n < PER_CHUNK; n++) {
        const uint bits = sample_of(chunk, n), size = bits & 0x7fffffff;
        points |= (uint)(FLOAT ? size != 0 && size <= 0x7f800000 : bits != 0) << n;
    }
    return points;
}

ulong key_of(uint bits, uint x, uint y, uint sign, uint column_bits) {
    return upsample(~number_of(bits, sign), y << column_bits | x);
}

// Adds the points of each picture to its count.
kernel void count_points(PLANE(in), global uint *counts) {
    const Picture p = PICTURE(in);
    const uint i = get_global_id(0), chunks = chunks_in_row(&p);
    local uint in_group;
    if (get_local_id(0) == 0) in_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint points = i / chunks < p.height ? points_in(chunk_at(&p, i % chunks, i / chunks)) : 0;
    if (points != 0) atomic_add(&in_group, popcount(points));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && in_group != 0) atomic_add(counts + get_global_id(2), in_group);
}

// Writes the keys of each picture from its start on, and counts its count down to 0 again.
kernel void list_points(PLANE(in), global uint *counts, global const ulong *starts, global ulong *keys,
                        uint sign, uint column_bits) {
    const Picture p = PICTURE(in);
    const uint i = get_global_id(0), chunks = chunks_in_row(&p), column = i % chunks, y = i / chunks;
    local uint in_group, first;
    if (get_local_id(0) == 0) in_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint4 chunk = y < p.height ? chunk_at(&p, column, y) : (uint4)0;
    uint points = points_in(chunk);
    uint slot = points != 0 ? atomic_add(&in_group, popcount(points)) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && in_group != 0) {
        first = atomic_sub(counts + get_global_id(2), in_group) - in_group;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (; points != 0; points &= points - 1) {
        const uint n = position_of(lowest_bit(points));
        keys[starts[get_global_id(2)] + first + slot++] =
            key_of(sample_of(chunk, n), column * PER_CHUNK + n, y, sign, column_bits);
    }
}

// The least key from `least` on, in this work item's share of a cell: left, top, right and bottom.
ulong best_in_share(const Picture *p, uint4 cell, ulong least, uint sign, uint column_bits) {
    const uint first = cell.x / PER_CHUNK, chunks = (cell.z - 1) / PER_CHUNK + 1 - first;
    ulong best = NONE;
    for (uint i = get_local_id(0); i < chunks * (cell.w - cell.y); i += get_local_size(0)) {
        const uint column = first + i % chunks, y = cell.y + i / chunks;
        const uint4 chunk = chunk_at(p, column, y);
        for (uint points = points_in(chunk); points != 0; points &= points - 1) {
            const uint n = position_of(lowest_bit(points)), x = column * PER_CHUNK + n;
            const ulong key = key_of(sample_of(chunk, n), x, y, sign, column_bits);
            if (x >= cell.x && x < cell.z && key >= least) best = min(best, key);
        }
    }
    return best;
}

// A work group fills the slots of one cell, best first. Only the item that won a round looks again.
kernel void best_of_cells(PLANE(in), global ulong *slots, uint side, uint per_cell, uint sign, uint column_bits) {
    const Picture p = PICTURE(in);
    const uint columns = (p.width + side - 1) / side, number = get_group_id(0);
    const uint left = number % columns * side, top = number / columns * side;
    const uint4 cell = (uint4)(left, top, min(left + side, p.width), min(top + side, p.height));
    // Atomics have 32 bits, so the halves of a key are settled one after the other.
    local uint high[MOST_PER_CELL], low[MOST_PER_CELL];
    for (uint n = get_local_id(0); n < per_cell; n += get_local_size(0)) {
        high[n] = low[n] = UINT_MAX;
    }
    ulong own = best_in_share(&p, cell, 0, sign, column_bits);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = 0; n < per_cell; n++) {
        if (own != NONE) atomic_min(high + n, (uint)(own >> 32));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own != NONE && own >> 32 == high[n]) atomic_min(low + n, (uint)own);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own != NONE && own == upsample(high[n], low[n]) && n + 1 < per_cell) {
            own = best_in_share(&p, cell, own + 1, sign, column_bits);
        }
    }
    for (uint n = get_local_id(0); n < per_cell; n += get_local_size(0)) {
        slots[(get_global_id(2) * get_num_groups(0) + number) * per_cell + n] = upsample(high[n], low[n]);
    }
}
