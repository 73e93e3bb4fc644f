// Writes to a plane in scratch what the host has worked out. It is not generated, since it reads no plane.

kernel void clear(PLANE(out)) {
    if (get_global_id(0) < (ulong)out_pitch / 16 * out_height) {
        (&AT(uint4, out, get_global_id(2), 0, 0))[get_global_id(0)] = 0;
    }
}

// Fills a plane of one row.
kernel void copy_row(PLANE(out), global const uchar *rows, uint row_bytes) {
    const size_t x = get_global_id(0), n = get_global_id(2);
    if (x < row_bytes) (&AT(uchar, out, n, 0, 0))[x] = rows[n * row_bytes + x];
}

typedef struct {
    uint picture, left, top, width, height;
} Rectangle;

// A work group has a rectangle. Where two overlap, both write the same value.
kernel void paint_rectangles(PLANE(out), global const Rectangle *rectangles) {
    const Rectangle own = rectangles[get_group_id(0)];
    for (uint i = get_local_id(0); i < own.width * own.height; i += get_local_size(0)) {
        AT(uchar, out, own.picture, own.left + i % own.width, own.top + i / own.width) = 255;
    }
}
