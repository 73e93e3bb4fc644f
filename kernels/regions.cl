// Measures labels as `Region` does. It is not generated, since it adds many pixels into one item.
//
// Each run of a label gets a key: the label, above its row and column. Sorting those brings a label's runs together,
// and they are added to the measures of the first. A run ends at each multiple of LONGEST, which bounds an item's work.

#define LONGEST 64

// It starts as zeros, so what is least is kept inverted. The sums are of x, y, x x, x y, y y and the terms.
typedef struct {
    uint inverted_left, right, bottom, area, inverted_least, greatest, sums[6][2];
} Region;

// With no `keys` to write, it only counts.
kernel void key_runs(PLANE(labels), global uint *counts, uint writes, global ulong *keys, STARTS(runs)) {
    const uint x = get_global_id(0) % labels_width, y = get_global_id(0) / labels_width, picture = get_global_id(2);
    if (y >= labels_height) return;
    const uint label = AT(uint, labels, picture, x, y);
    if (label == 0 || (x % LONGEST != 0 && AT(uint, labels, picture, x - 1, y) == label)) return;
    const uint number = atomic_inc(counts + picture);
    if (writes && number < runs_starts[picture + 1] - runs_starts[picture]) {
        keys[runs_starts[picture] + number] = upsample(label, y << 16 | x);
    }
}

// As `SampleOrder::number`. `kind` is the bytes of a sample, and 0 for F32.
uint number_at(global const uchar *sample, uint kind, uint sign) {
    const uint bits = kind == 1 ? *sample : kind == 2 ? *(global const ushort *)sample : *(global const uint *)sample;
    return kind == 0 && (bits & sign) != 0 ? ~bits : bits ^ sign;
}

// The first run of each label gets a new key, with its position in place of its pixel.
kernel void measure_runs(global const ulong *keys, STARTS(runs), global Region *all, global ulong *firsts, PLANE(labels),
                         uint has_samples, PLANE(samples), uint sample_kind, uint sample_sign,
                         PLANE(terms), uint term_kind, uint term_sign) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(runs)) return;
    const uint picture = PICTURE_OF(runs, item), label = keys[item] >> 32, left = keys[item] & 0xffff, y = (uint)keys[item] >> 16;
    uint first = runs_starts[picture];
    for (uint last = item; first < last;) {
        const uint middle = first + (last - first) / 2;
        if (keys[middle] >> 32 < label) first = middle + 1; else last = middle;
    }
    firsts[item] = first == item ? upsample(label, item) : NONE;
    uint x = left, least = UINT_MAX, greatest = 0;
    ulong sum_x = 0, sum_xx = 0, sum = 0;
    do {
        sum_x += x, sum_xx += x * x;
        if (has_samples) {
            const uint number = number_at(&AT(uchar, samples, picture, x, y), sample_kind, sample_sign);
            least = min(least, number), greatest = max(greatest, number);
            sum += number_at(&AT(uchar, terms, picture, x, y), term_kind, term_sign);
        }
    } while (++x % LONGEST != 0 && x < labels_width && AT(uint, labels, picture, x, y) == label);
    global Region *own = all + first;
    const ulong sums[6] = {sum_x, (ulong)y * (x - left), sum_xx, sum_x * y, (ulong)y * y * (x - left), sum};
    for (uint n = 0; n < 6; n++) add_wide(own->sums[n], sums[n]);
    atomic_max(&own->inverted_left, ~left);
    atomic_max(&own->right, x - 1);
    atomic_max(&own->bottom, y);
    atomic_add(&own->area, x - left);
    atomic_max(&own->inverted_least, ~least);
    atomic_max(&own->greatest, greatest);
}

Double mean_of(ulong sum, uint count) {
    return double_quotient(double_of(sum), double_of(count));
}

// As `Region::item`. FLOAT says that the samples are F32.
kernel void write_regions(global const ulong *firsts, STARTS(runs), LIST(to), global const ulong *keys,
                          global const Region *all, uint has_samples, uint sample_sign, uint term_sign) {
    const uint item = get_global_id(0);
    if (item >= ALL_ITEMS(to)) return;
    const uint picture = PICTURE_OF(to, item);
    const ulong first = firsts[runs_starts[picture] + (item - to_starts[picture])];
    // Only in a list that was cut short, which is then made again.
    if (first == NONE) return;
    const Region own = all[(uint)first];
    const ulong least[2] = {~own.inverted_left, (uint)keys[(uint)first] >> 16};
    ulong sums[6], near[2];
    for (uint n = 0; n < 6; n++) sums[n] = upsample(own.sums[n][1], own.sums[n][0]);
    FIELD(long, to, 0, item) = first >> 32;
    FIELD(long, to, 5, item) = own.area;
    for (uint axis = 0; axis < 2; axis++) {
        FIELD(long, to, 1 + axis, item) = least[axis];
        FIELD(long, to, 3 + axis, item) = (axis == 0 ? own.right : own.bottom) - least[axis] + 1;
        FIELD(Double, to, 6 + axis, item) = mean_of(sums[axis], own.area);
        near[axis] = sums[axis] - own.area * least[axis];
    }
    for (uint n = 0; n < 3; n++) {
        const uint a = n / 2, b = (n + 1) / 2;
        const Double means = double_product(mean_of(near[a], own.area), mean_of(near[b], own.area));
        FIELD(Double, to, 8 + n, item) = double_sum(mean_of(sums[2 + n] - least[a] * sums[b] - least[b] * near[a], own.area), means ^ DOUBLE_SIGN);
    }
    if (!has_samples) return;
    SET_SAMPLE(to, 11, item, ~own.inverted_least, sample_sign);
    SET_SAMPLE(to, 12, item, own.greatest, sample_sign);
    FIELD(long, to, 13, item) = nearest_whole(double_of_signed(sums[5] - (ulong)own.area * term_sign));
}
