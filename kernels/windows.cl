// Windows that are too large for straight-line code.

// Huang's median. A work item slides a histogram down `rows` of one column.
kernel void slide_medians(PLANE(in), PLANE(out), uint rows) {
    const uint x = get_global_id(0) % out_width, top = get_global_id(0) / out_width * rows, picture = get_global_id(2);
    if (top >= out_height) return;
    const uint width = in_width - out_width + 1, height = in_height - out_height + 1, rank = width * height / 2;
    uint counts[256], median = 0, below = 0;
    for (uint bin = 0; bin < 256; bin++) counts[bin] = 0;
    for (uint y = top; y < min(top + rows, out_height) + height - 1; y++) {
        for (uint dx = 0; dx < width; dx++) {
            const uint sample = AT(uchar, in, picture, x + dx, y);
            counts[sample]++, below += sample < median;
        }
        if (y + 1 < top + height) continue;
        while (below > rank) below -= counts[--median];
        while (below + counts[median] <= rank) below += counts[median++];
        AT(uchar, out, picture, x, y + 1 - height) = median;
        for (uint dx = 0; dx < width; dx++) {
            const uint sample = AT(uchar, in, picture, x + dx, y + 1 - height);
            counts[sample]--, below -= sample < median;
        }
    }
}

// A work item has four rows of one column, so that each sample that it loads serves four sums.
kernel void correlate(PLANE(in), PLANE(weights), PLANE(out)) {
    const uint x = get_global_id(0) % out_width, top = get_global_id(0) / out_width * 4, picture = get_global_id(2);
    if (top >= out_height) return;
    long sums[4] = {0, 0, 0, 0};
    for (uint dx = 0; dx < weights_width; dx++) {
        int a = 0, b = 0, c = 0;
        for (uint dy = 0; dy < weights_height + 3; dy++) {
            const int weight = dy < weights_height ? AT(int, weights, picture, dx, dy) : 0;
            const long sample = AT(int, in, picture, x + dx, min(top + dy, in_height - 1));
            sums[0] += sample * weight, sums[1] += sample * a, sums[2] += sample * b, sums[3] += sample * c;
            c = b, b = a, a = weight;
        }
    }
    for (uint n = 0; n < 4; n++) {
        if (top + n < out_height) AT(float, out, picture, x, top + n) = convert_float(sums[n]);
    }
}
