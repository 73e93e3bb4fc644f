// The findings of `survey.rs` but optical flow. They are not generated, since they loop. SAMPLE is the type of the plane.
// A work item has one of the list's, whose operands end, and whose results start, at `column`.

#define REACH 19.0f
#define FAR 0x10000u

#define OWN_ITEM \
    const uint item = get_global_id(0); \
    if (item >= ALL_ITEMS(to)) return; \
    const uint picture = PICTURE_OF(to, item)
#define NEAREST(back, len) (int)replicate(whole_or_zero(FIELD(float, to, column - (back), item)), len)
#define PIXEL(dx, dy) convert_float(AT(SAMPLE, in, picture, reflect101(x + (dx), in_width), reflect101(y + (dy), in_height)))

int whole_or_zero(float number) {
    return number == number ? convert_int_sat_rte(number) : 0;
}

kernel void sum_gradients(LIST(to), uint column, PLANE(in), int radius) {
    OWN_ITEM;
    const int x = NEAREST(2, in_width), y = NEAREST(1, in_height);
    float all[5] = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
    for (int dx = -radius; dx <= radius; dx++) {
        float sums[5] = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
        for (int dy = -radius; dy <= radius; dy++) {
            const float falling = PIXEL(dx + 1, dy + 1) - PIXEL(dx - 1, dy - 1), rising = PIXEL(dx + 1, dy - 1) - PIXEL(dx - 1, dy + 1);
            const float gx = (falling + rising) + (PIXEL(dx + 1, dy) - PIXEL(dx - 1, dy)) * 2.0f;
            const float gy = (falling - rising) + (PIXEL(dx, dy + 1) - PIXEL(dx, dy - 1)) * 2.0f;
            const float along = gx * convert_float(dx) + gy * convert_float(dy);
            sums[0] += gx * gx, sums[1] += gx * gy, sums[2] += gy * gy, sums[3] += gx * along, sums[4] += gy * along;
        }
        for (uint n = 0; n < 5; n++) all[n] += sums[n];
    }
    for (uint n = 0; n < 5; n++) FIELD(float, to, column + n, item) = all[n];
}

kernel void sum_disc(LIST(to), uint column, PLANE(in)) {
    OWN_ITEM;
    const int x = NEAREST(2, in_width), y = NEAREST(1, in_height);
    float along_x = 0.0f, along_y = 0.0f;
    for (int dy = -15; dy <= 15; dy++) {
        for (int dx = -15; dx <= 15; dx++) {
            const float sample = dx * dx + dy * dy <= 15 * 16 ? PIXEL(dx, dy) : 0.0f;
            along_x += sample * convert_float(dx), along_y += sample * convert_float(dy);
        }
    }
    FIELD(float, to, column, item) = along_x;
    FIELD(float, to, column + 1, item) = along_y;
}

int within_reach(float offset) {
    return convert_int_sat_rte(offset > -REACH ? (offset < REACH ? offset : REACH) : -REACH);
}

// Here eight work items have one of the list's, and each makes one word.
kernel void compare_pairs(LIST(to), uint column, PLANE(in), LIST(pairs)) {
    const uint item = get_global_id(0) / 8, word = get_global_id(0) % 8;
    if (item >= ALL_ITEMS(to)) return;
    const uint picture = PICTURE_OF(to, item);
    const int x = NEAREST(4, in_width), y = NEAREST(3, in_height);
    const float cosine = FIELD(float, to, column - 2, item), sine = FIELD(float, to, column - 1, item);
    uint bits = 0;
    for (uint bit = 0; bit < 32; bit++) {
        float samples[2];
        for (uint n = 0; n < 2; n++) {
            const float dx = FIELD(float, pairs, 2 * n, 32 * word + bit), dy = FIELD(float, pairs, 2 * n + 1, 32 * word + bit);
            samples[n] = PIXEL(within_reach(dx * cosine - dy * sine), within_reach(dx * sine + dy * cosine));
        }
        bits |= (uint)(samples[0] < samples[1]) << bit;
    }
    FIELD(long, to, column + word, item) = bits;
}

kernel void find_nearest(LIST(to), uint column, LIST(other), uint other_columns) {
    OWN_ITEM;
    uint words[8], best = FAR, second = FAR;
    for (uint n = 0; n < 8; n++) words[n] = FIELD(long, to, column - 8 + n, item);
    long position = -1;
    for (uint next = other_starts[picture]; next < other_starts[picture + 1]; next++) {
        uint distance = 0;
        for (uint n = 0; n < 8; n++) distance += popcount(words[n] ^ (uint)FIELD(long, other, other_columns - 8 + n, next));
        second = min(second, max(best, distance));
        if (distance < best) best = distance, position = next - other_starts[picture];
    }
    FIELD(long, to, column, item) = position;
    FIELD(long, to, column + 1, item) = best;
    FIELD(long, to, column + 2, item) = second;
}

// The other list has at most 64 columns. `singles` has a bit for each that is F32.
kernel void pick_items(LIST(to), uint column, LIST(other), uint other_columns, ulong singles) {
    OWN_ITEM;
    const uint position = whole_or_zero(FIELD(float, to, column - 1, item)), source = other_starts[picture] + position;
    const bool is_there = position < other_starts[picture + 1] - other_starts[picture];
    for (uint n = 0; n < other_columns; n++) {
        if (singles >> n & 1) FIELD(uint, to, column + n, item) = is_there ? FIELD(uint, other, n, source) : 0;
        else FIELD(ulong, to, column + n, item) = is_there ? FIELD(ulong, other, n, source) : 0;
    }
}
