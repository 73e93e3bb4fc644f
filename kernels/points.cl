// Finds the pixels that are above or below zero, as the keys of `PointKeys`. It is not generated, since a
// stage writes one element for each pixel.

#define MOST_PER_CELL 32

// A bit for each sample of a chunk that is a point.
uint points_in(uint4 chunk) {
    if (SIZE == 1) {
        return nonzero_bytes(chunk, UINT_MAX);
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

// The chunks of a picture, in raster order, are cut into spans. A work group of any size has one.
#define SPAN 256
#define PART 16

// The number of this work group's span, in the whole batch.
size_t span_number(void) {
    return get_global_id(2) * get_num_groups(0) + get_group_id(0);
}

// Chunk i of this work group's span, and the place of its first sample. Past the picture it is 0.
uint4 chunk_of_span(const Picture *p, uint i, uint2 *at) {
    const uint chunks = chunks_in_row(p), number = get_group_id(0) * SPAN + i;
    *at = make_uint2(number % chunks * PER_CHUNK, number / chunks);
    return at->y < p->height ? chunk_at(p, number % chunks, at->y) : make_uint4(0, 0, 0, 0);
}

kernel void count_points(PLANE(in), global uint *counts) {
    const Picture p = PICTURE(in);
    local uint in_span;
    if (get_local_id(0) == 0) in_span = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint own = 0;
    for (uint i = get_local_id(0); i < SPAN; i += get_local_size(0)) {
        uint2 at;
        own += popcount(points_in(chunk_of_span(&p, i, &at)));
    }
    if (own != 0) atomic_add(&in_span, own);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) counts[span_number()] = in_span;
}

// Adds to the count of each span those before it. A work group has a picture, and each of its items a piece.
kernel void sum_counts(global uint *counts, uint spans, global uint *totals) {
    counts += get_global_id(2) * spans;
    const uint item = get_local_id(0), piece = (spans + get_local_size(0) - 1) / get_local_size(0);
    const uint start = item * piece, end = min(start + piece, spans);
    local uint pieces[SPAN];
    uint sum = 0;
    for (uint i = start; i < end; i++) sum += counts[i];
    pieces[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (uint before = 0; before < item; before++) sum += pieces[before];
    for (uint i = start; i < end; i++) counts[i] = sum += counts[i];
    if (item == get_local_size(0) - 1) totals[get_global_id(2)] = sum;
}

// Writes the keys of each picture from its start on, as many as there is room for. A span with none is not read
// again.
kernel void list_points(PLANE(in), global const uint *ends, STARTS(all), global ulong *keys, uint sign,
                        uint column_bits) {
    const Picture p = PICTURE(in);
    const uint first = get_group_id(0) == 0 ? 0 : ends[span_number() - 1];
    const uint chunks = ends[span_number()] == first ? 0 : SPAN;
    local uint in_chunk[SPAN], in_part[SPAN / PART];
    for (uint i = get_local_id(0); i < SPAN / PART; i += get_local_size(0)) in_part[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < chunks; i += get_local_size(0)) {
        uint2 at;
        in_chunk[i] = popcount(points_in(chunk_of_span(&p, i, &at)));
        if (in_chunk[i] != 0) atomic_add(in_part + i / PART, in_chunk[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < chunks; i += get_local_size(0)) {
        if (in_chunk[i] == 0) continue;
        uint slot = all_starts[get_global_id(2)] + first;
        for (uint before = 0; before < i / PART; before++) slot += in_part[before];
        for (uint before = i / PART * PART; before < i; before++) slot += in_chunk[before];
        uint2 at;
        const uint4 chunk = chunk_of_span(&p, i, &at);
        for (uint points = points_in(chunk); points != 0 && slot < all_starts[get_global_id(2) + 1]; points &= points - 1) {
            const uint n = position_of(lowest_bit(points));
            keys[slot++] = key_of(sample_of(chunk, n), at.x + n, at.y, sign, column_bits);
        }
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
    const uint4 cell = make_uint4(left, top, min(left + side, p.width), min(top + side, p.height));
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
