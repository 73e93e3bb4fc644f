// Sums of rectangles: down each column, then along each row. It is not generated, since each element needs
// the one before it. SAMPLE is the type of a pixel, and SUM that of a result.

#define MOST_ITEMS 64
#define ROWS_AT_ONCE 8

kernel void sum_columns(PLANE(in), PLANE(out)) {
    const uint x = get_global_id(0);
    const size_t n = get_global_id(2);
    if (x >= out_width) return;
    SUM sum = AT(SUM, out, n, x, 0) = 0;
    for (uint top = 0; top < in_height; top += ROWS_AT_ONCE) {
        // With the loads before the stores, they wait for memory together.
        SAMPLE samples[ROWS_AT_ONCE];
        for (uint row = 0; row < ROWS_AT_ONCE; row++) {
            samples[row] = x > 0 && top + row < in_height ? AT(SAMPLE, in, n, x - 1, top + row) : 0;
        }
        for (uint row = 0; row < ROWS_AT_ONCE; row++) {
            if (top + row < in_height) AT(SUM, out, n, x, top + row + 1) = sum += samples[row];
        }
    }
}

// A work group has a row, and each of its items a piece of it.
kernel void sum_rows(PLANE(out)) {
    global SUM *row = &AT(SUM, out, get_global_id(2), 0, get_group_id(0));
    const uint item = get_local_id(0), piece = (out_width + get_local_size(0) - 1) / get_local_size(0);
    const uint start = item * piece, end = min(start + piece, out_width);
    local SUM pieces[MOST_ITEMS];
    SUM sum = 0;
    for (uint x = start; x < end; x++) sum += row[x];
    pieces[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (uint before = 0; before < item; before++) sum += pieces[before];
    for (uint x = start; x < end; x++) row[x] = sum += row[x];
}
