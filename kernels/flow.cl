// One level of optical flow, step by step as in `flow.rs`. It is not generated, since it loops until a point rests.
// SAMPLE is the type of the planes, and SIDE that of the window. A work group has a point, and each item a column.

#define WIDE (SIDE + 3)
#define PIXEL(p, x, y) convert_float(AT(SAMPLE, p, picture, reflect101(x, p##_width), reflect101(y, p##_height)))
#define ALONG_ROW(p, x, y, share) between(PIXEL(p, x, y), PIXEL(p, (x) + 1, y), share)
#define IS_NEAR(p, x, y) (floor(x) >= -SIDE && floor(x) < convert_float(p##_width) && floor(y) >= -SIDE && floor(y) < convert_float(p##_height))

float between(float first, float second, float share) {
    return first + (second - first) * share;
}

// The bilinear sample to the right of a pixel of the window and below it.
float sample_at(IN_LOCAL const float *pixel, float across, float down) {
    return between(between(pixel[0], pixel[1], across), between(pixel[WIDE], pixel[WIDE + 1], across), down);
}

// Scharr's gradient at a pixel of the window, along x or along y.
float slope_at(IN_LOCAL const float *pixel, uint axis) {
    const float falling = pixel[WIDE + 1] - pixel[-WIDE - 1], rising = pixel[1 - WIDE] - pixel[WIDE - 1];
    return axis == 0 ? (falling + rising) * 0.09375f + (pixel[1] - pixel[-1]) * 0.3125f
                     : (falling - rising) * 0.09375f + (pixel[WIDE] - pixel[-WIDE]) * 0.3125f;
}

float total(IN_LOCAL const float *columns) {
    float sums[32];
    for (uint n = 0; n < 32; n++) sums[n] = (n < SIDE ? columns[n] : 0.0f) + (n + 32 < SIDE ? columns[n + 32] : 0.0f);
    for (uint len = 16; len > 0; len /= 2) {
        for (uint n = 0; n < len; n++) sums[n] += sums[n + len];
    }
    return sums[0];
}

// The results start at `column`. Between levels they hold the place so far.
kernel void follow_points(LIST(to), uint column, PLANE(before), PLANE(after), uint level, uint is_first, uint iterations,
                          uint least_step, uint least_eigenvalue) {
    const uint item = get_group_id(0), own = get_local_id(0), items = get_local_size(0);
    const bool is_real = item < ALL_ITEMS(to);
    const uint picture = is_real ? PICTURE_OF(to, item) : 0;
    local float window[WIDE * WIDE], gx[SIDE * SIDE], gy[SIDE * SIDE], sums[3][SIDE];
    const float shrink = as_float((127 - level) << 23), middle = (SIDE - 1) * 0.5f;
    float from[2] = {0.0f, 0.0f}, at[2] = {0.0f, 0.0f};
    for (uint n = 0; n < 2 && is_real; n++) {
        const float given = FIELD(float, to, column - 2 + n, item);
        from[n] = given * shrink - middle;
        at[n] = (is_first ? given * (shrink * 0.5f) : FIELD(float, to, column + n, item)) * 2.0f - middle;
    }
    bool is_found = is_real && IS_NEAR(before, from[0], from[1]);
    const int left = is_found ? (int)floor(from[0]) : 0, top = is_found ? (int)floor(from[1]) : 0;
    const float across = from[0] - floor(from[0]), down = from[1] - floor(from[1]);
    for (uint i = own; i < WIDE * WIDE; i += items) window[i] = PIXEL(before, left - 1 + i % WIDE, top - 1 + i / WIDE);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (uint n = own; n < SIDE; n += items) {
        float xx = 0.0f, xy = 0.0f, yy = 0.0f, above[2] = {0.0f, 0.0f};
        for (uint y = 0; y <= SIDE; y++) {
            IN_LOCAL const float *pixel = window + (y + 1) * WIDE + n + 1;
            float both[2];
            for (uint axis = 0; axis < 2; axis++) {
                const float first = top + y < before_height && left + n < before_width ? slope_at(pixel, axis) : 0.0f;
                const float second = top + y < before_height && left + n + 1 < before_width ? slope_at(pixel + 1, axis) : 0.0f;
                both[axis] = between(above[axis], between(first, second, across), down);
                above[axis] = between(first, second, across);
            }
            if (y == 0) continue;
            const float a = gx[(y - 1) * SIDE + n] = both[0], b = gy[(y - 1) * SIDE + n] = both[1];
            xx += a * a, xy += a * b, yy += b * b;
        }
        sums[0][n] = xx, sums[1][n] = xy, sums[2][n] = yy;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const float xx = total(sums[0]), xy = total(sums[1]), yy = total(sums[2]), determinant = xx * yy - xy * xy;
    const float least = (xx + yy - square_root((xx - yy) * (xx - yy) + 4.0f * xy * xy)) * 0.5f;
    is_found = is_found && least >= as_float(least_eigenvalue) && determinant > 0.0f;

    // After the last step on level 0, one more round finds the error.
    float last[2] = {as_float(0x7fc00000u), 0.0f}, error = 0.0f;
    bool rests = false, goes_on = is_found;
    for (uint round = 1; goes_on; round++) {
        const float x = rests ? at[0] + middle - middle : at[0], y = rests ? at[1] + middle - middle : at[1];
        is_found = IS_NEAR(after, x, y);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint n = own; n < SIDE && is_found; n += items) {
            const int first_x = (int)floor(x) + n, first_y = (int)floor(y);
            float above = ALONG_ROW(after, first_x, first_y, x - floor(x)), along_x = 0.0f, along_y = 0.0f, size = 0.0f;
            for (uint row = 0; row < SIDE; row++) {
                const float below = ALONG_ROW(after, first_x, first_y + row + 1, x - floor(x));
                const float difference = between(above, below, y - floor(y)) - sample_at(window + (row + 1) * WIDE + n + 1, across, down);
                along_x += difference * gx[row * SIDE + n], along_y += difference * gy[row * SIDE + n];
                size += fabs(difference), above = below;
            }
            sums[0][n] = rests ? size : along_x, sums[1][n] = along_y;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const float bx = total(sums[0]), by = total(sums[1]);
        goes_on = is_found && !rests;
        if (is_found && rests) error = divide(bx, (float)(SIDE * SIDE));
        if (goes_on) {
            const float dx = divide(xy * by - yy * bx, determinant), dy = divide(xy * bx - xx * by, determinant);
            at[0] += dx, at[1] += dy;
            const bool is_short = dx * dx + dy * dy <= as_float(least_step);
            const bool swings = !is_short && fabs(dx + last[0]) < 0.01f && fabs(dy + last[1]) < 0.01f;
            if (swings) at[0] -= dx * 0.5f, at[1] -= dy * 0.5f;
            last[0] = dx, last[1] = dy;
            rests = is_short || swings || round == iterations;
            goes_on = !rests || level == 0;
        }
    }
    if (own > 0 || !is_real) return;
    FIELD(float, to, column, item) = at[0] + middle;
    FIELD(float, to, column + 1, item) = at[1] + middle;
    FIELD(float, to, column + 2, item) = is_found ? 1.0f : 0.0f;
    FIELD(float, to, column + 3, item) = error;
}
