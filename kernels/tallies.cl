// Counts pixels into the rows of a plane that starts as zeros. It is not generated, since a stage cannot scatter.

#define MOST_ITEMS 256

// A work item has 16 pixels, and counts equal neighbours at once.
kernel void count_tiles(PLANE(in), PLANE(out), uint width, uint height) {
    const uint parts = (in_width + 15) / 16, left = get_global_id(0) % parts * 16, y = get_global_id(0) / parts;
    if (y >= in_height) return;
    uint bin = 0, tile = 0, count = 0;
    for (uint x = left; x < min(left + 16, in_width); x++) {
        const uint value = out_width == 256 ? AT(uchar, in, get_global_id(2), x, y) : AT(ushort, in, get_global_id(2), x, y);
        if (count > 0 && (value != bin || x % width == 0)) {
            atomic_add(&AT(uint, out, get_global_id(2), bin, tile), count);
            count = 0;
        }
        bin = value, tile = y / height * (in_width / width) + x / width, count++;
    }
    atomic_add(&AT(uint, out, get_global_id(2), bin, tile), count);
}

// As `Tiles::equalize`. A work group has a tile, and each of its items a run of bins.
kernel void equalize_tiles(PLANE(out), uint pixels, uint clip, uint scale) {
    global uint *counts = &AT(uint, out, get_global_id(2), 0, get_group_id(0));
    const uint own = get_local_id(0), items = get_local_size(0), len = (out_width + items - 1) / items;
    const uint first = min(own * len, out_width), end = min(first + len, out_width);
    local uint parts[MOST_ITEMS];
    uint kept = 0, excess = pixels;
    for (uint bin = first; bin < end; bin++) kept += min(counts[bin], clip);
    parts[own] = kept;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = 0; n < items; n++) {
        if (n == own) kept = pixels - excess;
        excess -= parts[n];
    }
    const uint rest = excess % out_width, step = out_width / max(rest, 1u);
    for (uint bin = first; bin < end; bin++) {
        kept += min(counts[bin], clip);
        const uint sum = kept + excess / out_width * (bin + 1) + min(bin / step + 1, rest);
        counts[bin] = min(convert_uint_sat_rte(convert_float(sum) * as_float(scale)), out_width - 1);
    }
}

kernel void vote(PLANE(in), PLANE(pairs), PLANE(out)) {
    const uint x = get_global_id(0) % in_width, y = get_global_id(0) / in_width, picture = get_global_id(2);
    if (y >= in_height || AT(uchar, in, picture, x, y) == 0) return;
    for (uint n = 0; n < out_height; n++) {
        const float place = convert_float(x) * AT(float, pairs, picture, 2 * n, 0) + convert_float(y) * AT(float, pairs, picture, 2 * n + 1, 0);
        const uint bin = convert_int_sat_rte(place) + (out_width - 1) / 2;
        if (bin < out_width) atomic_inc(&AT(uint, out, picture, bin, n));
    }
}
