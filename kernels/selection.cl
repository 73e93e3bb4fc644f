// Chooses among the sorted keys of points, as `Selector::finish` does, and makes their list.

#define MOST_ITEMS 256

#define DROPPED 0
#define UNDECIDED 1
#define KEPT 2

uint2 place_of(uint key, uint column_bits) {
    return make_uint2(key & ((1u << column_bits) - 1), key >> column_bits);
}

// `near` is the least squared distance at which two points may both be kept.
bool is_near(uint dx, uint dy, ulong near) {
    return (ulong)dx * dx + (ulong)dy * dy < near;
}

// Sets the bits from `first` to `last`.
void cover(global uint *covered, uint first, uint last) {
    for (uint word = first / 32; word <= last / 32; word++) {
        const uint from = word == first / 32 ? first % 32 : 0, to = word == last / 32 ? last % 32 : 31;
        atomic_or(covered + word, UINT_MAX << from & UINT_MAX >> (31 - to));
    }
}

// Sets the bit of each pixel that is near a point. `reach` is at least the disc's radius, or the width.
void cover_disc(global uint *covered, uint2 at, uint width, uint height, ulong near, uint reach) {
    for (uint dy = 0; is_near(0, dy, near) && (dy <= at.y || at.y + dy < height); dy++) {
        while (!is_near(reach, dy, near)) reach--;
        const uint left = at.x - min(at.x, reach), right = min(at.x + reach, width - 1);
        if (dy <= at.y) cover(covered, (at.y - dy) * width + left, (at.y - dy) * width + right);
        if (dy > 0 && at.y + dy < height) cover(covered, (at.y + dy) * width + left, (at.y + dy) * width + right);
    }
}

// The first point from `before` on that is near the point `own` and is not dropped, or else `own` itself.
uint first_rival(IN_LOCAL const uint *states, IN_LOCAL const uint *places, uint before, uint own, uint column_bits,
                 ulong near) {
    const uint2 at = place_of(places[own], column_bits);
    for (; before < own; before++) {
        const uint2 other = place_of(places[before], column_bits);
        if (states[before] != DROPPED && is_near(abs_diff(at.x, other.x), abs_diff(at.y, other.y), near)) break;
    }
    return before;
}

// Moves the keys that are chosen to the front of their picture's, and counts them. A `near` of 0 turns spacing
// off, and a `side` of 0 the grid. `covered` has a bit for each pixel, and `in_cells` a count for each cell.
//
// Each choice rests on those before it. So a work group has a picture, and takes a key for each of its items at a
// time. Earlier keys are in the bitmap. Among its own, an item waits until its near forerunners are decided.
kernel void choose(global ulong *keys, STARTS(all), global uint *counts, uint limit, uint width, uint height,
                   uint column_bits, global uint *covered, ulong near, uint reach, global uint *in_cells, uint side,
                   uint per_cell) {
    const uint picture = get_global_id(2), item = get_local_id(0), items = get_local_size(0);
    const uint len = all_starts[picture + 1] - all_starts[picture], columns = side ? (width - 1) / side + 1 : 0;
    keys += all_starts[picture];
    if (near) covered += (ulong)picture * ((width * height - 1) / 32 + 1);
    if (side) in_cells += (ulong)picture * columns * ((height - 1) / side + 1);
    local uint places[MOST_ITEMS], cells[MOST_ITEMS], states[MOST_ITEMS], next_pass;
    uint chosen = 0;
    for (uint done = 0; done < len && chosen < limit; done += items) {
        const ulong key = done + item < len ? keys[done + item] : 0;
        const uint2 at = place_of(key, column_bits);
        const uint bit = at.y * width + at.x, cell = side ? at.y / side * columns + at.x / side : 0;
        uint state = done + item >= len ? DROPPED : near == 0 ? KEPT : UNDECIDED;
        if (state == UNDECIDED && atomic_or(covered + bit / 32, 0u) >> bit % 32 & 1) state = DROPPED;
        uint in_cell = side ? atomic_or(in_cells + cell, 0u) : 0;
        places[item] = key, cells[item] = cell, states[item] = state;
        if (item == 0) next_pass = 0;

        uint before = 0;
        for (uint pass = 1, waiting = 1; waiting == pass; pass++) {
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            if (state == UNDECIDED) {
                before = first_rival(states, places, before, item, column_bits, near);
                state = before == item ? KEPT : states[before] == KEPT ? DROPPED : UNDECIDED;
            }
            barrier(CLK_LOCAL_MEM_FENCE);
            states[item] = state;
            if (state == UNDECIDED) atomic_max(&next_pass, pass + 1);
            barrier(CLK_LOCAL_MEM_FENCE);
            waiting = next_pass;
        }

        if (state == KEPT && near) cover_disc(covered, at, width, height, near, reach);
        if (state == KEPT && side) {
            atomic_inc(in_cells + cell);
            for (uint n = 0; n < item; n++) in_cell += states[n] == KEPT && cells[n] == cell;
            if (in_cell >= per_cell) state = DROPPED;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        states[item] = state;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint slot = 0;
        for (uint n = 0; n < items; n++) {
            if (n == item) slot = chosen;
            chosen += states[n] == KEPT;
        }
        if (state == KEPT) keys[slot] = key;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    if (item == 0) counts[picture] = chosen;
}

// Writes the first keys of each picture as points.
kernel void write_points(global const ulong *keys, STARTS(all), LIST(points), uint sign, uint column_bits) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(points)) return;
    const uint picture = PICTURE_OF(points, item);
    const ulong key = keys[all_starts[picture] + (item - points_starts[picture])];
    const uint2 at = place_of(key, column_bits);
    const uint number = ~key >> 32;
    FIELD(long, points, 0, item) = at.x;
    FIELD(long, points, 1, item) = at.y;
    SET_SAMPLE(points, 2, item, number, sign);
}
