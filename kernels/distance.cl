// Squared distances to the nearest 0. It is not generated, since a pixel may depend on any other.
//
// Each column is swept down and up. Then each pixel looks along its row for a short way. Only a row in which that
// does not settle some pixel is swept too, so the work for a pixel is bounded.

#define FAR 0x10000u
#define SHORT_WAY 48
#define GAP(x, y) gaps[((size_t)get_global_id(2) * out_height + (y)) * out_width + (x)]

kernel void sweep_columns(PLANE(out), global uint *gaps, PLANE(in)) {
    const uint x = get_global_id(0);
    if (x >= out_width) return;
    uint gap = FAR;
    for (uint y = 0; y < out_height; y++) GAP(x, y) = gap = AT(uchar, in, get_global_id(2), x, y) == 0 ? 0 : gap + 1;
    for (uint y = out_height; y-- > 0;) GAP(x, y) = gap = min(GAP(x, y), gap + 1);
}

ulong square_of(uint gap) {
    return gap < FAR ? gap * gap : UINT_MAX;
}

kernel void search_rows(PLANE(out), global const uint *gaps, global uint *unsettled) {
    const uint x = get_global_id(0) % out_width, y = get_global_id(0) / out_width;
    if (y >= out_height) return;
    ulong best = square_of(GAP(x, y));
    uint way = 1;
    for (; way <= SHORT_WAY && way * way < best; way++) {
        if (x >= way) best = min(best, square_of(GAP(x - way, y)) + way * way);
        if (x + way < out_width) best = min(best, square_of(GAP(x + way, y)) + way * way);
    }
    if (way > SHORT_WAY) unsettled[get_global_id(2) * out_height + y] = 1;
    AT(uint, out, get_global_id(2), x, y) = best;
}

// Finds the lower envelope of the row's parabolas by Maurer's test. Each is its gap above its column, and they replace
// the row's gaps, of which they never need more room than have been read.
kernel void sweep_rows(PLANE(out), global uint *gaps, global const uint *unsettled) {
    const uint y = get_global_id(0);
    if (y >= out_height || !unsettled[get_global_id(2) * out_height + y]) return;
    uint len = 0;
    for (uint x = 0; x < out_width; x++) {
        const uint gap = GAP(x, y);
        if (gap >= FAR) continue;
        for (; len >= 2; len--) {
            const uint left = GAP(len - 2, y), middle = GAP(len - 1, y);
            const long a = (middle & 0xffff) - (left & 0xffff), b = x - (middle & 0xffff);
            if ((a + b) * ((long)square_of(middle >> 16) - a * b) <= b * (long)square_of(left >> 16) + a * (long)square_of(gap)) break;
        }
        GAP(len, y) = gap << 16 | x;
        len++;
    }
    if (len == 0) return;
    for (uint x = 0, lowest = 0; x < out_width; x++) {
        ulong best = ULONG_MAX;
        for (uint n = lowest; n < len; n++) {
            const ulong height = square_of(GAP(n, y) >> 16) + square_of(abs_diff(GAP(n, y) & 0xffff, x));
            if (height > best) break;
            best = height, lowest = n;
        }
        AT(uint, out, get_global_id(2), x, y) = best;
    }
}
