// Draws the items of a list as `Marker::rectangles` does. It is not generated, since it reads no plane.

kernel void clear(PLANE(out)) {
    if (get_global_id(0) < (ulong)out_pitch / 16 * out_height) {
        (&AT(uint4, out, get_global_id(2), 0, 0))[get_global_id(0)] = make_uint4(0, 0, 0, 0);
    }
}

typedef struct {
    global uchar *first;
    long pitch, width, height;
} Canvas;

// Paints every `step`th pixel of a rectangle, from its `first` on. Where marks overlap, all write the same value.
void paint(const Canvas *canvas, long left, long right, long top, long bottom, uint first, uint step) {
    left = max(left, 0l), right = min(right, canvas->width), top = max(top, 0l), bottom = min(bottom, canvas->height);
    if (left >= right || top >= bottom) return;
    const uint width = right - left, area = width * (uint)(bottom - top);
    for (uint i = first; i < area; i += step) canvas->first[(top + i / width) * canvas->pitch + left + i % width] = 255;
}

// How far a disc reaches along the row that is `dy` from its centre, or -1 if it misses the row.
long reach_of(long radius, long dy) {
    if (max(dy, -dy) > radius) return -1;
    const ulong square = radius * radius + radius - dy * dy;
    ulong root = 0;
    for (ulong bit = 1ul << (64 - clz(square)) / 2; bit != 0; bit >>= 1) {
        root |= (root | bit) * (root | bit) <= square ? bit : 0;
    }
    return root;
}

// As `Marker::line`. The items of a work group share its steps.
void paint_line(const Canvas *canvas, long x, long y, long to_x, long to_y, long thickness) {
    const bool is_steep = max(to_y - y, y - to_y) > max(to_x - x, x - to_x);
    const long a = is_steep ? y : x, b = is_steep ? to_y : to_x, at_a = is_steep ? x : y, at_b = is_steep ? to_x : to_y;
    const long first = min(a, b), run = max(max(a, b) - first, 1l), rise = a <= b ? at_b - at_a : at_a - at_b;
    const long end = min(max(a, b) + 1, is_steep ? canvas->height : canvas->width);
    for (long at = max(first, 0l) + get_local_id(0); at < end; at += get_local_size(0)) {
        const long way = (ulong)(2 * (at - first) * max(rise, -rise) + run) / (2 * run);
        const long start = (a <= b ? at_a : at_b) + (rise < 0 ? -way : way) - thickness / 2;
        if (is_steep) paint(canvas, start, start + thickness, at, at + 1, 0, 1);
        else paint(canvas, at, at + 1, start, start + thickness, 0, 1);
    }
}

// A list that was cut short may hold anything, so a number is kept far from overflowing.
#define WHOLE(l, column, item) \
    clamp(FLOAT ? (long)convert_int_sat_rte(FIELD(float, l, column, item)) : FIELD(long, l, column, item), \
          -(1l << 40), 1l << 40)

// A work group has an item at a time. FLOAT says that `x` and `y` are F32.
kernel void paint_marks(PLANE(out), LIST(marks), uint are_boxes, uint are_lines, uint thickness, uint radius) {
    const uint own = get_local_id(0), all = get_local_size(0);
    const long line = thickness, outer = radius;
    for (uint item = get_group_id(0); item < ALL_ITEMS(marks); item += get_num_groups(0)) {
        const Canvas canvas = {&AT(uchar, out, PICTURE_OF(marks, item), 0, 0), out_pitch, out_width, out_height};
        const long x = WHOLE(marks, 0, item), y = WHOLE(marks, 1, item);
        if (are_boxes) {
            const long right = x + WHOLE(marks, 2, item), bottom = y + WHOLE(marks, 3, item);
            paint(&canvas, x, min(x + line, right), y, bottom, own, all);
            paint(&canvas, max(right - line, x), right, y, bottom, own, all);
            paint(&canvas, x, right, y, min(y + line, bottom), own, all);
            paint(&canvas, x, right, max(bottom - line, y), bottom, own, all);
            continue;
        }
        if (are_lines) {
            paint_line(&canvas, x, y, WHOLE(marks, 2, item), WHOLE(marks, 3, item), line);
            continue;
        }
        for (long row = max(y - outer, 0l) + own; row < min(y + outer + 1, canvas.height); row += all) {
            const long disc = reach_of(outer, row - y), hole = reach_of(outer - line, row - y);
            paint(&canvas, x - disc, x - hole, row, row + 1, 0, 1);
            paint(&canvas, x + hole + 1, x + disc + 1, row, row + 1, 0, 1);
        }
    }
}
